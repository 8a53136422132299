"""CSV, TSV, xlsx and JSON, as people really save them, as a table. A file's kind is told by its content."""

import csv
import io
import json
import re
import warnings
import zipfile
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from combatlab.lab.errors import InputError, check_choice
from combatlab.lab.files import as_path, decode
from combatlab.point_costs.pricing.reading.cells import clean, fold, read_number
from combatlab.point_costs.pricing.reading.table import Table, check_size, from_frame
from combatlab.point_costs.pricing.reading.words import RESULT_VALUES

Source: TypeAlias = str | Path | pd.DataFrame

MAX_BYTES, MAX_UNPACKED_BYTES = 4 * 10**9, 300 * 10**6

_HEAD_ROWS, _BLOCK = 60, 8_000_000  # cells that are held as text at once
_JSON_COMMENT = re.compile(r"^[ \t]*(?://|#|```).*", re.MULTILINE)
_JSON_VALUE = re.compile(r"[^\s,\ufeff\x1a]")
_SAVE_AS = "save it as CSV, TSV, xlsx or JSON lines"


def read_table(source: Source, sheet: str | None = None, encoding: str | None = None) -> Table:
    if isinstance(source, pd.DataFrame):
        table = from_frame("the table", source.set_axis(range(1, len(source) + 1)), [])
    elif not (path := as_path(source)).is_file():
        raise InputError(f"{path} {'is not a file' if path.exists() else 'does not exist'}: name a table's file")
    elif path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path.name} is over the limit of {MAX_BYTES / 1e9:g} GB: use a part of it")
    else:
        table = _read_workbook(path, sheet) if zipfile.is_zipfile(path) else _read_text(path, sheet, encoding)
    table.keep(table.filled() > 0)
    return table


def _read_text(path: Path, sheet: str | None, encoding: str | None) -> Table:
    text, used = decode(path, encoding, f"give its --encoding, or {_SAVE_AS}")
    if re.search(r"[\0-\x08]{2}", text[:4096].replace("\0" * 3, "")) or text[:4] == "PK\x03\x04":
        raise InputError(f"{path.name} is not a table, or is damaged: {_SAVE_AS}")
    if sheet is not None:
        raise InputError(f"{path.name} is not a workbook: leave out --sheet")
    note = f"The file is not UTF-8, and is read as {used}; if names look wrong, give --encoding."
    notes = [] if encoding or used.startswith(("utf", "ascii")) else [note]
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n").replace("\0", "")
    if re.match(r'\s*(?:\{\s*["}]|\[\s*[{\]])', _JSON_COMMENT.sub("", text[:4096])):
        return from_frame(path.name, _read_json(path.name, _JSON_COMMENT.sub("", text)), notes)
    content, text = text.encode(errors="replace"), ""  # one copy is enough, of what may be gigabytes
    return _read_delimited(path.name, content, notes)


def _under_header(source: str, cells: pd.DataFrame, notes: list[str]) -> Table:
    """The rows under the header, which is the first that fills most columns. A title or a remark fills few."""
    head = [["" if pd.isna(cell) else clean(cell) for cell in row] for row in cells[:_HEAD_ROWS].to_numpy(object)]
    filled = [sum(map(bool, row)) + (len(row) > 2 and not row[0] and all(row[1:])) for row in head]  # pandas' index
    first = next((at for at, count in enumerate(filled) if count >= 0.75 * max(filled)), 0)
    cells.index += 1
    if not any(filled) or not _is_header(head[first], [row for row in head[first:] if row != head[first]]):
        notes.append("There is no header, so columns are named by their numbers, from 1.")
        return from_frame(source, cells.set_axis([""] * cells.shape[1], axis=1), notes)
    if above := [str(at + 1) for at in range(first) if filled[at]]:
        notes.append(f"The header is row {first + 1}; what stands above it is not read (row {', '.join(above)}).")
    return from_frame(source, cells[first + 1 :].set_axis(head[first], axis=1), notes)


def _is_header(row: list[str], below: list[list[str]]) -> bool:
    def kind(cell: str) -> int:
        return 2 if not np.isnan(read_number(cell)) else int(fold(cell) in RESULT_VALUES)

    numbers = [read_number(cell) for cell in row if kind(cell) == 2]
    columns = [(cell, [other[at] for other in below if other[at]]) for at, cell in enumerate(row) if cell]
    are_numbered = len(numbers) >= 4 and np.mean(np.diff(numbers) == 1) >= 0.8
    are_new = not numbers and not any(cell in under for cell, under in columns)
    differs = any(under and np.mean([kind(each) > kind(cell) for each in under]) > 0.8 for cell, under in columns)
    return bool(are_numbered or are_new or differs)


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
        check_size(source, content.count(b"\n") - _HEAD_ROWS, usual := agreement(mark)[1])
        lengths.extend(widths(mark))  # pandas fills a short row with blanks, which would count as zeros
        check_size(source, len(lengths) - _HEAD_ROWS, width := max([1, *lengths]))
        form = {"sep": mark, "names": range(width), "skipinitialspace": True, "skip_blank_lines": False}
        blocks = pd.read_csv(io.BytesIO(content), dtype=object, na_filter=False, chunksize=_BLOCK // width, **form)
        pieces = [[pd.Categorical(cells) for _, cells in block.items()] for block in blocks]
    except (csv.Error, pd.errors.ParserError) as error:
        row = len(lengths) + isinstance(error, csv.Error)
        raise InputError(f"{source}, row {row}: a quote is never closed, or a cell is far too long") from None
    columns = map(pd.api.types.union_categoricals, zip(*pieces, strict=True))
    table = _under_header(source, pd.DataFrame(dict(enumerate(columns))), notes)
    # A cell too many or too few shifts the others. A lone remark, or a comment, is dealt with later.
    named = max((each.position for each in table.columns if each.name != str(each.position)), default=usual)
    cells = np.array(lengths, np.int64)[table.rows - 1]
    wrong = (cells < named) & (table.filled() > 1)
    for column in table.columns:
        if column.position == 1:
            wrong &= column.where(text[:1] != "#" for text in column.texts)
        elif column.position > max(named, usual):
            wrong |= column.where(map(bool, column.texts))
    if wrong.any():
        found = f"row {table.rows[wrong][0]} has {cells[wrong][0]} cells, and the table has {max(named, usual)} columns"
        raise InputError(f"{source}, {found}: look for a missing or stray {mark!r}")
    return table


def _read_workbook(path: Path, sheet: str | None) -> Table:
    def sheets(formulas: bool, **which: Any) -> Any:
        how = {"header": None, "dtype": object, "na_values": [""], "keep_default_na": False, **which}
        return pd.read_excel(io.BytesIO(content), engine="openpyxl", engine_kwargs={"data_only": not formulas}, **how)

    try:
        with zipfile.ZipFile(path) as archive, warnings.catch_warnings(action="ignore"):  # of unknown styles
            if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise InputError(f"{path.name} unpacks to over {MAX_UNPACKED_BYTES // 10**6} MB: save the sheet as CSV")
            pages = pd.ExcelFile(io.BytesIO(content := path.read_bytes()), "openpyxl").book.worksheets
            visible = [page.title for page in pages if page.sheet_state == "visible"]
            starts = sheets(False, sheet_name=visible, nrows=500)
            title = sheet or max(starts, key=lambda title: starts[title].count().sum())
            cells = sheets(False, sheet_name=(title := check_choice("sheet", title, [page.title for page in pages])))
            if any(re.search(rb"<(?:\w+:)?f[ >]", archive.read(name)) for name in archive.namelist()):
                # A formula that was never calculated has no value. Its text is better than a blank, which counts as 0.
                cells = cells.combine_first(sheets(True, sheet_name=title))
    except InputError:
        raise
    except Exception:  # a damaged archive or sheet fails in many ways
        raise InputError(f"{path.name} is not an xlsx workbook, or is damaged: {_SAVE_AS}") from None
    note = f"Of {len(starts)} sheets the fullest, {title!r}, is read; --sheet chooses another."
    return _under_header(path.name, cells, [note] * (len(starts) > 1 and not sheet))


def _read_json(source: str, text: str) -> pd.DataFrame:
    """Values one after another, or one that holds all the matches. `{"a": {"Marine": 3}}` gives a column `a.Marine`."""
    records, rows, names = list[dict[str, Any]](), list[int](), dict[str, str]()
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
            records.append({names.setdefault(name, name): cell for name, cell in _flattened(record)})
            rows.append(row)
        check_size(source, len(rows), len(names))
    frame = pd.DataFrame(records, rows, list(names))
    spelling = {fold(name): name for name in reversed(names)}
    return frame if len(spelling) == len(names) else frame.T.groupby(lambda name: spelling[fold(name)]).first().T


def _flattened(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in record.items():
        yield from _flattened(value, f"{prefix}{key}.") if type(value) is dict else [(f"{prefix}{key}", value)]


def _as_records(whole: dict[str, Any]) -> list[Any]:
    """The rows of a table that is one object, as in each form of pandas' `to_json`. A saved price list is one row."""
    parts, tables = list(whole.values()), [part for part in whole.values() if isinstance(part, list) and part[1:]]
    try:
        if "columns" in whole and "data" in whole:
            return pd.DataFrame(whole["data"], columns=whole["columns"]).to_dict("records")
        if isinstance(whole.get("costs"), dict):
            return [whole["costs"]]
        if len(tables) == 1 and isinstance(tables[0][0], dict):
            return tables[0]
        if parts[1:] and all(isinstance(part, dict | list) for part in parts):
            by_row = all(map(str.isdigit, whole)) and not all(str(key).isdigit() for key in parts[0])
            return parts if by_row else pd.DataFrame(whole).to_dict("records")
    except (ValueError, TypeError):  # not a table after all
        pass
    return [whole]
