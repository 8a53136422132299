"""Read CSV, TSV, xlsx and JSON lines, as people really save them, into a table."""

import codecs
import csv
import io
import json
import re
import warnings
import zipfile
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any, TextIO

import numpy as np
import pandas as pd

from combatlab.lab.errors import InputError, check_choice
from combatlab.point_costs.pricing.reading.header import HEAD_ROWS, find_header
from combatlab.point_costs.pricing.reading.table import Table, TableBuilder, check_size, clean, fold

MAX_BYTES = 4 * 10**9
MAX_WHOLE_BYTES = 300 * 10**6  # of a workbook's unpacked sheets, or of one JSON value: neither can be read quickly

_BLOCK_CHARACTERS = 8_000_000
_BLOCK_ROWS = 10_000
_DELIMITERS = ",;\t|"
_THREE_DECIMALS = re.compile(r"\.\d{3}(?!\d)")
_JSON_START = re.compile(r'(?:(?://|#|```).*+\s++)*+(?:\{\s*["}]|\[\s*[{\]])')  # perhaps after comments
_MARKS = (
    *((codecs.BOM_UTF32_LE, "utf-32"), (codecs.BOM_UTF32_BE, "utf-32")),
    *((codecs.BOM_UTF16_LE, "utf-16"), (codecs.BOM_UTF16_BE, "utf-16")),
)
_SAVE_AS = "save it as CSV, TSV, xlsx or JSON lines"


def read_table(source: str | Path | pd.DataFrame, sheet: str | None = None, encoding: str | None = None) -> Table:
    """A file's table. Its kind is told by its content, not by its name."""
    if isinstance(source, pd.DataFrame):
        builder = TableBuilder("the table")
        builder.add_columns(
            range(1, len(source) + 1), {at: source.iloc[:, at].to_numpy() for at in range(source.shape[1])}
        )
        return builder.finish([str(name) for name in source.columns], [])
    path = Path(source).expanduser()
    try:
        if not path.is_file():
            raise InputError(f"{path} {'is not a file' if path.exists() else 'does not exist'}: name a table's file")
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path.name} is over the limit of {MAX_BYTES / 1e9:g} GB: use a part of it")
        with path.open("rb") as file:
            start = file.read(4096)
        if start.startswith(b"PK\x03\x04"):
            return _read_workbook(path, sheet)
        if sheet is not None:
            raise InputError(f"{path.name} is not a workbook: leave out --sheet")
        return _read_text(path, start, encoding)
    except OSError as error:
        raise InputError(f"cannot read {path} ({error.strerror}): check its name and permissions") from None


def _read_text(path: Path, start: bytes, encoding: str | None) -> Table:
    def read(encoding: str, notes: list[str]) -> Table:
        with path.open(encoding=encoding, newline="") as file:
            opening = file.read(4096).lstrip("\ufeff \t\r\n")
            if "\0" in opening:
                raise InputError(f"{path.name} is not a table that can be read: {_SAVE_AS}")
            file.seek(0)
            if file.read(1) != "\ufeff":
                file.seek(0)
            is_json = _JSON_START.match(opening) or path.suffix.lower() in (".json", ".jsonl")
            return _read_json(path, file, notes) if is_json else _read_delimited(path, file, notes)

    try:
        try:
            return read(encoding or _unicode_encoding(start), [])
        except UnicodeError:
            if encoding:
                raise
            guess = _legacy_encoding(path)
            return read(
                guess, [f"The file is not UTF-8, and is read as {guess}; if names look wrong, give --encoding."]
            )
    except UnicodeError:
        raise InputError(f"{path.name} is not {encoding or 'UTF-8'} text: give its --encoding, or {_SAVE_AS}") from None
    except LookupError as error:
        if type(error) is not LookupError:
            raise
        raise InputError(f"unknown encoding {encoding!r}: try utf-8, cp1252 or gb18030") from None


def _unicode_encoding(start: bytes) -> str:
    for mark, encoding in _MARKS:
        if start.startswith(mark):
            return encoding
    for offset, encoding in ((1, "utf-16-le"), (0, "utf-16-be")):
        if start[offset::2].count(0) > len(start) / 3 and 0 not in start[1 - offset : 200 : 2]:
            return encoding
    return "utf-8"


def _legacy_encoding(path: Path) -> str:
    from charset_normalizer import from_bytes

    with path.open("rb") as file:
        sample = b"".join(islice((line[:10_000] for line in file if not line.isascii()), 200))
    runs = [len(run) for run in re.findall(rb"[\x80-\xff]+", sample)]
    # Lone accents are Western European, which a detector often gets wrong on a few names.
    best = from_bytes(sample).best() if runs and np.mean(runs) > 1.5 else None
    return best.encoding if best else "cp1252"


def _delimiter(lines: list[str]) -> str:
    """The one that cuts the most lines into the same number of cells."""

    def agreement(delimiter: str) -> tuple[int, int]:
        try:
            widths = Counter(
                len(row) for row in csv.reader(lines, delimiter=delimiter, skipinitialspace=True) if len(row) > 1
            )
        except csv.Error:
            return 0, 0
        return max(((count, width) for width, count in widths.items()), default=(0, 0))

    best = max(_DELIMITERS, key=agreement)
    return best if agreement(best)[0] or not agreement(" ")[0] else " "


def _read_delimited(path: Path, file: TextIO, notes: list[str]) -> Table:
    lines = list(islice(file, HEAD_ROWS))
    hint = re.fullmatch(r'"?sep=(.)"?\s*', lines[0]) if lines else None
    delimiter = hint[1] if hint else _delimiter(lines)
    if hint:
        lines[0] = "\n"
    builder, done = TableBuilder(path.name), 0

    def records(block: list[str]) -> list[list[str]]:
        """The block's rows. The last may run on into the file, inside quotes."""
        rows: list[list[str]] = []
        ending = iter(["\0"])  # reached only from inside a quote that never closes
        reader = csv.reader(chain(block, file, ending), delimiter=delimiter, skipinitialspace=True)
        try:
            while reader.line_num < len(block):
                rows.append(next(reader))
            if next(ending, None):
                return rows
            rows.pop()
        except csv.Error:
            pass
        raise InputError(f"{path.name}, row {done + len(rows) + 1}: a quote is never closed, or a cell is far too long")

    def add(rows: list[list[str]]) -> None:
        for number, row in enumerate(rows, done + 1):
            # A cell too many or too few shifts the others. A lone remark is dealt with later.
            if (len(row) < named and sum(map(bool, row)) > 1 and row[0][:1] != "#") or any(map(clean, row[width:])):
                raise InputError(
                    f"{path.name}, row {number} has {len(row)} cells, and the table has {width} columns: "
                    f"look for a missing or stray {delimiter!r}"
                )
        builder.add_rows(range(done + 1, done + 1 + len(rows)), rows)

    head = records(lines)
    names, done = find_header(head, notes)
    usual = Counter(len(row) for row in head[done:] if len(row) > 1).most_common(1)
    width = len(names) or (usual[0][0] if usual else 1)
    named = max((at + 1 for at, name in enumerate(names) if name), default=width)
    if path.stat().st_size > 20 * _BLOCK_CHARACTERS:
        with path.open("rb") as raw:
            check_size(path.name, sum(part.count(b"\n") for part in iter(lambda: raw.read(2**24), b"")) - done, width)
    add(head[done:])
    done = len(head)
    while block := file.readlines(_BLOCK_CHARACTERS):
        text = "".join(block)
        regular = delimiter != " " and width > 1 and all(line.count(delimiter) == width - 1 for line in block)
        if regular and '"' not in text and "\0" not in text and not _THREE_DECIMALS.search(text):
            # pandas is several times faster, and on such a block can read nothing differently.
            frame = pd.read_csv(
                io.BytesIO(text.encode()), sep=delimiter, header=None, skip_blank_lines=False, low_memory=False,
                keep_default_na=False, na_values=[""],
            )  # fmt: skip
            builder.add_columns(range(done + 1, done + 1 + len(frame)), {at: frame[at].to_numpy() for at in frame})
            done += len(frame)
        else:
            add(rows := records(block))
            done += len(rows)
    return builder.finish(names, notes)


def _read_workbook(path: Path, sheet: str | None) -> Table:
    builder, notes = TableBuilder(path.name), list[str]()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # openpyxl warns of styles that it does not know
        rows = _sheet_rows(path, sheet, notes)
        block = list(islice(rows, HEAD_ROWS))
        names, done = find_header(block, notes)
        block = block[done:]
        while block := block or list(islice(rows, _BLOCK_ROWS)):
            builder.add_rows(range(done + 1, done + 1 + len(block)), block)
            done, block = done + len(block), []
    return builder.finish(names, notes)


def _sheet_rows(path: Path, sheet: str | None, notes: list[str]) -> Iterator[Sequence[object]]:
    from openpyxl import load_workbook

    try:
        with zipfile.ZipFile(path) as archive:
            if sum(part.file_size for part in archive.infolist()) > MAX_WHOLE_BYTES:
                raise InputError(f"{path.name} unpacks to over {MAX_WHOLE_BYTES // 10**6} MB: save the sheet as CSV")
            sheets = [name for name in archive.namelist() if name.startswith("xl/worksheets/")]
            has_formulas = any(re.search(rb"<(?:\w+:)?f[ >]", archive.read(name)) for name in sheets)
        content = path.read_bytes()
        books = [
            load_workbook(io.BytesIO(content), read_only=True, data_only=each)
            for each in (True, False)[: 1 + has_formulas]
        ]
        title = check_choice("sheet", sheet, books[0].sheetnames) if sheet else _fullest_sheet(books[0], notes)
        for book in books:
            book[title].reset_dimensions()  # some programs write them wrong
        for values, *formulas in zip(*(book[title].iter_rows(values_only=True) for book in books), strict=True):
            # A formula that was never calculated has no value. Its text is better than a blank, which would count as 0.
            row = (
                [formula if value is None else value for value, formula in zip(values, *formulas, strict=True)]
                if formulas
                else list(values)
            )
            while row and row[-1] is None:
                row.pop()
            yield row
    except InputError:
        raise
    except Exception:  # a damaged archive or sheet fails in many ways
        raise InputError(f"{path.name} is not an xlsx workbook, or is damaged: {_SAVE_AS}") from None


def _fullest_sheet(book: Any, notes: list[str]) -> str:
    def cells(sheet: Any) -> int:
        sheet.reset_dimensions()
        return sum(cell is not None for row in islice(sheet.iter_rows(values_only=True), 500) for cell in row)

    visible = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"] or book.worksheets
    if len(visible) == 1:
        return visible[0].title
    title = max(visible, key=cells).title
    notes.append(f"Of {len(visible)} sheets the fullest, {title!r}, is read; --sheet chooses another.")
    return title


def _read_json(path: Path, file: TextIO, notes: list[str]) -> Table:
    builder, records = TableBuilder(path.name), _json_records(path, file)
    names: list[str] = []
    by_folded_name: dict[str, int] = {}
    while block := list(islice(records, _BLOCK_ROWS)):
        found: dict[str, dict[int, object]] = defaultdict(dict)
        for row, (number, record) in enumerate(block):
            if not isinstance(record, dict):
                raise InputError(f"{path.name}, row {number}: each match must be a JSON object, in curly brackets")
            _flatten(record.items(), "", row, found)
        check_size(path.name, builder.length + len(block), len(found))
        columns: dict[int, Any] = {}
        for name, cells in found.items():
            index = by_folded_name.setdefault(fold(clean(name)), len(names))
            if index == len(names):
                names.append(name)
            columns.setdefault(index, np.full(len(block), None, object))[list(cells)] = list(cells.values())
        builder.add_columns([number for number, _ in block], columns)
    return builder.finish(names, notes)


def _flatten(items: Iterable[tuple[Any, Any]], prefix: str, row: int, found: dict[str, dict[int, object]]) -> None:
    """`{"a": {"Marine": 3}}` becomes the column `a.Marine`. An array that holds more than numbers stays one cell."""
    for key, value in items:
        if type(value) is dict:
            _flatten(value.items(), f"{prefix}{key}.", row, found)
        elif type(value) is not list:
            found[f"{prefix}{key}"][row] = value
        elif all(isinstance(each, int | float) for each in value):
            _flatten(enumerate(value, 1), f"{prefix}{key}.", row, found)
        else:
            found[f"{prefix}{key}"][row] = json.dumps(value)


def _json_records(path: Path, file: TextIO) -> Iterator[tuple[int, object]]:
    """Each value with its line's number. Values may also be spread over lines, or stand in one array."""
    for number, line in enumerate(file, 1):
        if not (text := line.strip("\ufeff\x1a \t\r\n")) or text.startswith(("#", "//", "```")):
            continue
        try:
            record = json.loads(text.removesuffix(","))
        except (ValueError, RecursionError):
            if text[-1] in "{[" or text[0] == "[":
                yield from _spread_records(path, number, line, file)
                return
            raise InputError(f"{path.name}, row {number} is not valid JSON: mend or remove that line") from None
        yield from enumerate(record, 1) if isinstance(record, list) and number == 1 else [(number, record)]


def _spread_records(path: Path, number: int, line: str, file: TextIO) -> Iterator[tuple[int, object]]:
    if path.stat().st_size > MAX_WHOLE_BYTES:
        raise InputError(f"{path.name}, row {number} is not a whole JSON object: write one match on each line")
    text, place, values = (line + file.read()).strip(), 0, []
    spaces = re.compile(r"\s*")
    try:
        while place < len(text):
            value, place = json.JSONDecoder().raw_decode(text, place)
            values += value if isinstance(value, list) else [value]
            place += len(spaces.findall(text, place, place + 1000)[0])
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"{path.name}, row {number + getattr(error, 'lineno', 1) - 1} is not valid JSON: mend that line"
        ) from None
    yield from enumerate(values, number)
