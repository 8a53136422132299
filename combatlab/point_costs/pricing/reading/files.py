"""CSV, TSV, xlsx and JSON, as people really save them, as a table. A file's kind is told by its content."""

import csv
import io
import json
import re
import warnings
import zipfile
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from combatlab.lab.errors import InputError, check_choice
from combatlab.lab.files import as_path, decode
from combatlab.point_costs.pricing.reading.cells import GROUPED, clean, fold, read_number
from combatlab.point_costs.pricing.reading.columns import NAMES, NUMBERS, SEEN, Column
from combatlab.point_costs.pricing.reading.words import RESULT_VALUES

Source: TypeAlias = str | Path | pd.DataFrame

MAX_BYTES, MAX_UNPACKED_BYTES = 4 * 10**9, 300 * 10**6
MAX_ROWS, MAX_COLUMNS, MAX_CELLS = 5_000_000, 2_500, 420_000_000

_HEAD_ROWS, _BLOCK = 60, 8_000_000  # cells that are held as text at once
_JSON_COMMENT = re.compile(r"^[ \t]*(?://|#|```).*", re.MULTILINE)
_JSON_VALUE = re.compile(r"[^\s,\ufeff\x1a]")
_SUMMARY = re.compile(r"#+ \D.*|(?:grand |sub)?(?:totals?|sum|average|mean):?", re.IGNORECASE)
_NUMBER_LIST = re.compile(r"""[\[({]?[\d'" ,;|]*[\])}]?|\d{3}(?:\.\d{3})+""")
_SAVE_AS = "save it as CSV, TSV, xlsx or JSON lines"


class Table(NamedTuple):
    source: str
    columns: list[Column]
    notes: list[str]
    skipped: dict[int, str]  # the rows that hold no match, by number, each with the reason
    faults: dict[int, str]  # likewise, those that should hold one and do not


def read_table(source: Source, sheet: str | None = None, encoding: str | None = None) -> Table:
    if isinstance(source, pd.DataFrame):
        return _from_frame("the table", source.set_axis(range(1, len(source) + 1)), [])
    if not (path := as_path(source)).is_file():
        raise InputError(f"{path} {'is not a file' if path.exists() else 'does not exist'}: name a table's file")
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path.name} is over the limit of {MAX_BYTES / 1e9:g} GB: use a part of it")
    if zipfile.is_zipfile(path):
        return _read_workbook(path, sheet)
    text, used = decode(path, encoding, f"give its --encoding, or {_SAVE_AS}")
    if re.search(r"[\0-\x08]{2}", text[:4096].replace("\0" * 3, "")) or text[:4] == "PK\x03\x04":
        raise InputError(f"{path.name} is not a table, or is damaged: {_SAVE_AS}")
    if sheet is not None:
        raise InputError(f"{path.name} is not a workbook: leave out --sheet")
    note = f"The file is not UTF-8, and is read as {used}; if names look wrong, give --encoding."
    notes = [] if encoding or used.startswith(("utf", "ascii")) else [note]
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n").replace("\0", "")
    if re.match(r'\s*(?:\{\s*["}]|\[\s*[{\]])', _JSON_COMMENT.sub("", text[:4096])):
        return _from_frame(path.name, _read_json(path.name, _JSON_COMMENT.sub("", text)), notes)
    content, text = text.encode(errors="replace"), ""  # one copy is enough, of what may be gigabytes
    return _read_delimited(path.name, content, notes)


def _read_delimited(source: str, content: bytes, notes: list[str]) -> Table:
    def widths(mark: str) -> Iterator[int]:
        return map(len, csv.reader(map(bytes.decode, io.BytesIO(content)), delimiter=mark, skipinitialspace=True))

    def agreement(mark: str) -> tuple[int, int]:
        """How many of the first lines it cuts into the same number of cells, and that number."""
        found = Counter(width for width in islice(widths(mark), _HEAD_ROWS) if width > 1)
        return max(((count, width) for width, count in found.items()), default=(0, 1))

    lengths: list[int] = []
    try:
        if hint := re.match(rb'"?sep=([!#-~\t])"?[ \t]*(?=\n)', content):
            mark, content = hint[1].decode(), content[hint.end() :]
        elif not agreement(mark := max(",;\t|", key=agreement))[0]:
            mark = " "
        _check_size(source, content.count(b"\n") - _HEAD_ROWS, usual := agreement(mark)[1])
        lengths.extend(widths(mark))  # pandas fills a short row with blanks, which would count as zeros
        _check_size(source, len(lengths) - _HEAD_ROWS, width := max([1, *lengths]))
        form = {"sep": mark, "names": range(width), "skipinitialspace": True, "skip_blank_lines": False}
        blocks = pd.read_csv(io.BytesIO(content), dtype=object, na_filter=False, chunksize=_BLOCK // width, **form)
        pieces = [[pd.Categorical(cells) for _, cells in block.items()] for block in blocks]
    except (csv.Error, pd.errors.ParserError) as error:
        row = len(lengths) + isinstance(error, csv.Error)
        raise InputError(f"{source}, row {row}: a quote is never closed, or a cell is far too long") from None
    columns = map(pd.api.types.union_categoricals, zip(*pieces, strict=True))
    table = _under_header(source, pd.DataFrame(dict(enumerate(columns))), notes)
    # A cell too many or too few shifts the others. A line that starts with # may be a comment.
    named = max((each.position for each in table.columns if each.name != str(each.position)), default=usual)
    cells = np.array(lengths)[(rows := table.columns[0].rows) - 1]
    beyond = [each.where(map(bool, each.texts)) for each in table.columns if each.position > max(named, usual)]
    short = (cells > 1) & (cells < named) & table.columns[0].where(text[:1] != "#" for text in table.columns[0].texts)
    if (wrong := np.any([short, *beyond], axis=0)).any():
        found = f"row {rows[wrong][0]} has {cells[wrong][0]} cells, and the table has {max(named, usual)} columns"
        raise InputError(f"{source}, {found}: look for a missing or stray {mark!r}")
    return table


def _read_workbook(path: Path, sheet: str | None) -> Table:
    as_typed = {"header": None, "dtype": object, "na_values": [""], "keep_default_na": False}
    try:
        with zipfile.ZipFile(path) as archive, warnings.catch_warnings(action="ignore"):  # of unknown styles
            if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise InputError(f"{path.name} unpacks to over {MAX_UNPACKED_BYTES // 10**6} MB: save the sheet as CSV")
            file = pd.ExcelFile(content := io.BytesIO(path.read_bytes()), "openpyxl")
            visible = [page.title for page in file.book.worksheets if page.sheet_state == "visible"]
            title = sheet or max(visible, key=lambda title: file.parse(title, nrows=500, **as_typed).count().sum())
            cells = file.parse(title := check_choice("sheet", title, file.sheet_names), **as_typed)
            if any(re.search(rb"<(?:\w+:)?f[ >]", archive.read(name)) for name in archive.namelist()):
                # A formula that was never calculated has no value. Its text is better than a blank, which counts as 0.
                formulas = pd.read_excel(content, title, engine_kwargs={"data_only": False}, **as_typed)
                cells = cells.combine_first(formulas)
    except InputError:
        raise
    except Exception:  # a damaged archive or sheet fails in many ways
        raise InputError(f"{path.name} is not an xlsx workbook, or is damaged: {_SAVE_AS}") from None
    note = f"Of {len(visible)} sheets the fullest, {title!r}, is read; --sheet chooses another."
    return _under_header(path.name, cells, [note] * (len(visible) > 1 and not sheet))


def _read_json(source: str, text: str) -> pd.DataFrame:
    """Values one after another, or one that holds all the matches. `{"a": {"Marine": 3}}` gives a column `a.Marine`."""
    records, rows, names = list[dict[str, Any]](), list[int](), dict[str, str]()
    spelt = cache(lambda name: names.setdefault(fold(name), name))  # the first spelling of each key
    decoder, line, counted, end = json.JSONDecoder(), 1, 0, 0
    while start := _JSON_VALUE.search(text, end):
        line, counted = line + text.count("\n", counted, start.start()), start.start()
        try:
            value, end = decoder.raw_decode(text, counted)
        except (ValueError, RecursionError) as error:
            row = line if records else getattr(error, "lineno", line)
            raise InputError(f"{source}, row {row} is not valid JSON: mend or remove that line") from None
        if isinstance(value, dict) and not records and not _JSON_VALUE.search(text, end):
            value = _as_records(value)
        for row, record in enumerate(value, line) if isinstance(value, list) else [(line, value)]:
            if not isinstance(record, dict):
                raise InputError(f"{source}, row {row}: each match must be a JSON object, in curly brackets")
            records.append({spelt(name): cell for name, cell in _flattened(record)})
            rows.append(row)
        _check_size(source, len(rows), len(names))
    return pd.DataFrame(records, rows, list(names.values()))


def _flattened(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in record.items():
        yield from _flattened(value, f"{prefix}{key}.") if type(value) is dict else [(f"{prefix}{key}", value)]


def _as_records(whole: dict[str, Any]) -> list[Any]:
    """The rows of a table that is one object, as in each form of pandas' `to_json`. A saved price list is one row."""
    parts, tables = list(whole.values()), [part for part in whole.values() if isinstance(part, list) and part[1:]]
    with suppress(ValueError, TypeError):  # not a table after all
        if "columns" in whole and "data" in whole:
            return pd.DataFrame(whole["data"], columns=whole["columns"]).to_dict("records")
        if isinstance(whole.get("costs"), dict):
            return [whole["costs"]]
        if len(tables) == 1 and isinstance(tables[0][0], dict):
            return tables[0]
        if parts[1:] and all(isinstance(part, dict | list) for part in parts):
            by_row = all(map(str.isdigit, whole)) and not all(str(key).isdigit() for key in parts[0])
            return parts if by_row else pd.DataFrame(whole).to_dict("records")
    return [whole]


def _under_header(source: str, cells: pd.DataFrame, notes: list[str]) -> Table:
    """The rows under the header, which is the first that fills most columns. A title or a remark fills few."""
    head = [["" if pd.isna(cell) else clean(cell) for cell in row] for row in cells[:_HEAD_ROWS].to_numpy(object)]
    filled = [sum(map(bool, row)) + (len(row) > 2 and not row[0] and all(row[1:])) for row in head]  # pandas' index
    first = next((at for at, count in enumerate(filled) if count >= 0.75 * max(filled)), 0)
    cells.index += 1
    if not any(filled) or not _is_header(head[first], [row for row in head[first:] if row != head[first]]):
        notes.append("There is no header, so columns are named by their numbers, from 1.")
        return _from_frame(source, cells.set_axis([""] * cells.shape[1], axis=1), notes)
    if above := [str(at + 1) for at in range(first) if filled[at]]:
        notes.append(f"The header is row {first + 1}; what stands above it is not read (row {', '.join(above)}).")
    return _from_frame(source, cells[first + 1 :].set_axis(head[first], axis=1), notes)


def _is_header(row: list[str], below: list[list[str]]) -> bool:
    def kind(cell: str) -> int:
        return 2 if not np.isnan(read_number(cell)) else int(fold(cell) in RESULT_VALUES)

    numbers = [read_number(cell) for cell in row if kind(cell) == 2]
    columns = [(cell, [other[at] for other in below if other[at]]) for at, cell in enumerate(row) if cell]
    are_numbered = len(numbers) >= 4 and np.mean(np.diff(numbers) == 1) >= 0.8
    are_new = not numbers and not any(cell in under for cell, under in columns)
    differs = any(under and np.mean([kind(each) > kind(cell) for each in under]) > 0.8 for cell, under in columns)
    return bool(are_numbered or are_new or differs)


def _check_size(source: str, rows: int, columns: int) -> None:
    if rows > MAX_ROWS or columns > MAX_COLUMNS or rows * columns > MAX_CELLS:
        raise InputError(
            f"{source} is too large, with {rows:,} rows of {columns:,} columns or more: the limits are {MAX_ROWS:,} "
            f"rows, {MAX_COLUMNS:,} columns and {MAX_CELLS:,} cells, so use a part of it"
        )


def _columns(source: str, frame: pd.DataFrame, notes: list[str]) -> Iterator[Column]:
    """The columns of a frame whose index numbers its rows, less the blank, nameless ones."""
    _check_size(source, *frame.shape)
    different, rows = [_different(cells) for _, cells in frame.items()], frame.index.to_numpy(np.int64)
    dots, commas = (_groups_thousands([cell for _, cells in different for cell in cells], mark) for mark in ".,")
    notes += ["A dot in a number is read as a thousands mark: 1.234 is 1234."] * dots
    for at, (heading, (codes, cells)) in enumerate(zip(frame.columns, different, strict=True), 1):
        texts = [cell if isinstance(cell, str) else f"{cell:.15g}" for cell in cells]
        values = np.array([read_number(cell, dots, commas) if isinstance(cell, str) else cell for cell in cells])
        if (name := " ".join(clean(heading).split())) or any(texts):
            yield Column(at, name or str(at), name or str(at), rows, codes, texts, values)


def _from_frame(source: str, frame: pd.DataFrame, notes: list[str]) -> Table:
    """Blank rows are left out, and so are repeated headers, and the totals and remarks that people add."""
    columns, rows = list(_columns(source, frame, notes)), frame.index.to_numpy(np.int64)
    if len(columns) == 1 < len(rows):
        raise InputError(f"{source} has only one column: part its cells with commas, semicolons or tabs")
    (filled, headings), (summary, remark) = (np.zeros((2, len(rows)), kind) for kind in (np.int16, bool))
    for each in columns:
        if (is_first := filled == 0).any():
            summary |= is_first & each.where(bool(_SUMMARY.fullmatch(text)) for text in each.texts)
            remark |= is_first & each.where(bool(re.match(r"[^\d+-]", text)) for text in each.texts)
        headings += each.where(text.lower() == each.name.lower() and not text.isdigit() for text in each.texts)
        filled += each.where(map(bool, each.texts))
    again = (headings >= 2) & (headings >= filled / 2)
    kinds = {"the header again": again, "a total or a comment": summary, "a remark": remark & (filled == 1)}
    if not (kept := np.flatnonzero(~np.any([filled == 0, *kinds.values()], axis=0))).size:
        raise InputError(f"{source} has no rows of data: it needs a header, and then a row for each match")
    skipped, left = {int(row): kind for kind, are in kinds.items() for row in rows[are]}, rows[kept]
    columns = [each.take(kept, left) for each in columns] if len(left) < len(rows) else columns
    return Table(source, columns, notes, skipped, {})


def _different(cells: pd.Series) -> tuple[np.ndarray, list[str | float]]:
    if cells.dtype == object:
        cells = cells.map(lambda cell: json.dumps(cell, default=str) if isinstance(cell, list | dict) else cell)
        cells = cells.map(lambda cell: cell if pd.api.types.is_scalar(cell) else str(np.array([*cell]).tolist()))
    codes, different = pd.factorize(cells, use_na_sentinel=False)
    found = ["" if pd.isna(cell) else cell if isinstance(cell, float) else clean(cell) for cell in different]
    return codes.astype(np.min_scalar_type(len(found))), found


def _groups_thousands(cells: list[str | float], mark: str) -> bool:
    """Whether every number with this mark has it before three digits. 0.5 or 0.000 shows a decimal mark."""
    with_mark = re.compile(rf"[+-]?\d+[{mark}]\d+|{GROUPED[mark].pattern}")
    marked = [cell for cell in cells if isinstance(cell, str) and with_mark.fullmatch(cell)]
    has_fractions = mark == "." and any(isinstance(cell, float) and cell % 1 > 0 for cell in cells)
    return bool(marked) and all(map(GROUPED[mark].fullmatch, marked)) and not has_fractions


def unpacked(column: Column) -> list[Column]:
    """A list of numbers in each cell becomes a column for each place, and `Orc/Elf` becomes `Orc, Elf`."""
    seen = sorted(set(column.texts[:SEEN]) - {""})
    are_scores = 2 * sum(bool(re.fullmatch(r"\d+ ?[-/] ?\d+", text)) for text in seen) > len(seen)
    for mark in ("/", "+", "&", "-", " ") if column.kind == NAMES and not are_scores else ():
        # A mark parts a list's items if it cuts many different cells into a few words that come in any order.
        first, last = ({text.split(mark)[end].strip() for text in seen} for end in (0, -1))
        if len(first) < 2 * len(first & last) and len(first | last) < 0.8 * len(seen):
            return unpacked(replace(column, texts=[text.replace(mark, ",") for text in column.texts]))
    if sum(bool(_NUMBER_LIST.fullmatch(text)) for text in seen) <= 0.9 * len(seen) or _are_numbers(column, seen):
        return [column]
    items = pd.DataFrame(re.findall(r"\d+", text) if _NUMBER_LIST.fullmatch(text) else [text] for text in column.texts)
    _check_size(f"column {column}", len(column.codes), items.shape[1])
    parts = [each.take(column.codes, column.rows) for each in _columns("", items, [])]
    for part in parts:
        part.position, part.name, part.heading = column.position, f"{column.name}.{part.position}", column.name
    return parts


def _are_numbers(column: Column, seen: list[str]) -> bool:
    """`122,189,148` is a list, though, if the groups of digits are all alike. A large number's first group is not."""
    groups = [re.split("[,. ]", text) for text in seen]
    first, later = [each[0] for each in groups], [group for each in groups for group in each[1:]]
    if len(later) < max(10, 0.8 * len(seen)) or not all(re.fullmatch(r"0|[1-9]\d*", each) for each in first + later):
        return column.kind == NUMBERS
    return column.kind == NUMBERS and not 0.3 < np.array(first, float).mean() / (np.array(later, float).mean() + 1) < 3
