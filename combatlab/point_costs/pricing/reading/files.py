"""CSV, TSV, xlsx and JSON, as people really save them, as tables: of matches, old prices or statistics."""

import ast
import csv
import io
import json
import re
import warnings
import zipfile
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from combatlab.lab.errors import InputError, check_choice
from combatlab.lab.files import as_path, decode
from combatlab.point_costs.pricing.reading.cells import GROUPED, clean, fold, listing, read_number, words
from combatlab.point_costs.pricing.reading.table import WORDS, Column, Table, says

Source: TypeAlias = str | Path | pd.DataFrame

MAX_BYTES, MAX_UNPACKED_BYTES = 4 * 10**9, 300 * 10**6
MAX_ROWS, MAX_COLUMNS, MAX_CELLS = 5_000_000, 2_500, 420_000_000

_HEAD_ROWS = 60
_JSON_VALUE = re.compile(r"(?:[\s,\ufeff\x1a]|(?://|#|```).*)*+(?=.)")  # up to the next value, past any comment
_SUMMARY = re.compile(r"#+ \D.*|(?:grand |sub)?(?:totals?|sum|average|mean):?", re.IGNORECASE)
_MARKED = re.compile(r"[+-]?\d+(?:[.,]\d+|(?:\.\d{3})+|(?:,\d{3})+)")
_NUMBERS = re.compile(r"[\[({]? ?-?\d+(?:(?:[,;| ] ?-?\d+)*|(?:[-/+_]\d+){2,}|(?:\.\d{3})+)[,;| ]?[\])}]?")
_SAVE_AS = "save it as CSV, TSV, xlsx or JSON lines"
_MONEY = r"[$€£¥₹₽]|(?:US|CA|AU|R)\$|pts?\.?|points|gold|[gs]?p|g|eur|usd|gbp|chf|kr"
_CURRENCY = re.compile(rf"(?<![^-(+])(?:{_MONEY}) ?(?=[\d.-])|(?<=\d) ?(?:{_MONEY})$", re.IGNORECASE)


def read_tables(source: Source, sheet: str | None = None, encoding: str | None = None) -> dict[str, Table]:
    """The tables of a workbook's visible sheets, by title; or of any other file, its one table."""
    if isinstance(source, pd.DataFrame):
        columns = [_column(str(name), cells.array) for name, cells in source.items()]
        return {"": _table("the table", columns, np.arange(len(source)) + 1, [])}
    path = as_path(source)
    if not path.is_file():
        raise InputError(f"{path} {'is not a file' if path.exists() else 'does not exist'}: name a table's file")
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path.name} is over the limit of {MAX_BYTES / 1e9:g} GB: use a part of it")
    if zipfile.is_zipfile(path):
        sheets = dict(_read_workbook(path, sheet))
        filled = [title for title, cells in sheets.items() if (cells.count(axis=1) > 1).sum() > 1] or [*sheets][:1]
        return {title: _under_header(path.name, sheets[title], []) for title in filled}
    text, used = decode(path, encoding, f"if it is not damaged, give its --encoding, or {_SAVE_AS}")
    if sheet is not None:
        raise InputError(f"{path.name} is not a workbook: leave out --sheet")
    note = f"The file is not UTF-8, and is read as {used}; if names look wrong, give --encoding."
    notes = [] if encoding or used.lower().startswith(("utf", "ascii")) else [note]
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n").replace("\0", "")
    if re.match(_JSON_VALUE.pattern + r'(?:\{\s*["}]|\[\s*[{\]])', text):
        return {"": _read_json(path.name, text, notes)}
    content = text.encode(errors="replace")
    del text  # one copy is enough, of what may be gigabytes
    return {"": _read_delimited(path.name, content, notes)}


def _read_delimited(source: str, content: bytes, notes: list[str]) -> Table:
    def widths(mark: str) -> Iterator[int]:
        return map(len, csv.reader(map(bytes.decode, io.BytesIO(content)), delimiter=mark, skipinitialspace=True))

    def agreement(mark: str) -> tuple[int, int]:
        """How many of the first lines it cuts into the same number of cells, and that number."""
        found = Counter(width for width in islice(widths(mark), _HEAD_ROWS) if width > 1)
        return max(((count, width) for width, count in found.items()), default=(0, 1))

    try:
        # The sniffers of csv, clevercsv and DuckDB are all misled by a title line, or by the commas of a list.
        mark = max(",;\t|", key=agreement)
        mark = mark if agreement(mark)[0] else " "
        usual, widest = agreement(mark)[1], max(islice(widths(mark), _HEAD_ROWS), default=0)
        _check_size(source, content.count(b"\n") - _HEAD_ROWS, usual)
        kind = "category" if usual > 20 and len(content) > 10**6 else object  # less memory, but more time a column
        form = {"names": range(widest + 8), "skipinitialspace": True, "skip_blank_lines": False, "na_filter": False}
        table = _under_header(source, pd.read_csv(io.BytesIO(content), sep=mark, dtype=kind, **form), notes)
        # A cell too many or too few shifts the others, and pandas fills a short row with blanks, which count as zeros.
        headed = max((each.position for each in table.columns if each.name != str(each.position)), default=usual)
        width, last = max(headed, usual), [each for each in table.columns if each.position >= headed]
        if any("" in each.texts or each.position > width for each in last):
            found = np.array([*widths(mark)])[table.rows - 1]
            too_long = [each.where(each.texts) for each in last if each.position > width]
            for at in np.flatnonzero(np.any([(found > 1) & (found < headed), *too_long], axis=0)):
                cause = f"row {table.rows[at]} has {found[at]} cells, and the table has {width} columns"
                raise InputError(f"{source}, {cause}: look for a missing or stray {mark!r}")
    except (csv.Error, pd.errors.ParserError) as error:
        where = [f", row {int(row) + (word == 'row')}" for word, row in re.findall(r"(line|row) (\d+)", str(error))]
        raise InputError(f"{source}{''.join(where)}: a quote is never closed, or the row is far too long") from None
    return table


def _read_workbook(path: Path, sheet: str | None) -> Iterator[tuple[str, pd.DataFrame]]:
    """An error such as #N/A stays text, as does a formula that was never calculated: a blank would count as 0."""
    from openpyxl import load_workbook

    def value_of(cell: Any, formula: object) -> object:
        return formula if cell.value is None and cell.data_type == "n" else cell.value

    try:
        with zipfile.ZipFile(path) as archive, warnings.catch_warnings(action="ignore"):  # of unknown styles
            if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise InputError(f"{path.name} unpacks to over {MAX_UNPACKED_BYTES // 10**6} MB: save the sheet as CSV")
            book, typed = (load_workbook(io.BytesIO(path.read_bytes()), True, data_only=each) for each in (True, False))
            visible = [page.title for page in book.worksheets if page.sheet_state == "visible"]
            for title in [check_choice("sheet", sheet, book.sheetnames)] if sheet else visible:
                for page in book[title], typed[title]:
                    page.reset_dimensions()  # some programs write wrong ones
                rows = zip(book[title].rows, typed[title].values, strict=True)
                yield title, pd.DataFrame([list(map(value_of, *row)) for row in rows], dtype=object)
    except InputError:
        raise
    except Exception:  # a damaged archive or sheet fails in many ways
        raise InputError(f"{path.name} is not an xlsx workbook, or is damaged: {_SAVE_AS}") from None


def _json_records(source: str, text: str) -> Iterator[tuple[int, Any]]:
    """Each match with its row: values one after another, or the parts of one value that holds them all."""
    decoder = json.JSONDecoder()
    line, start, end = 1, 0, 0
    while gap := _JSON_VALUE.match(text, end):
        line += text.count("\n", start, gap.end())
        start, is_first = gap.end(), not end
        try:
            value, end = decoder.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            row = getattr(error, "lineno", line) if is_first else line
            raise InputError(f"{source}, row {row} is not valid JSON: mend or remove that line") from None
        if isinstance(value, dict) and is_first and not _JSON_VALUE.match(text, end):
            value = _as_records(value)
        for row, record in enumerate(value if isinstance(value, list) else [value], line):
            if not isinstance(record, dict):
                raise InputError(f"{source}, row {row}: each match must be a JSON object, in curly brackets")
            yield row, record


def _as_records(whole: dict[str, Any]) -> list[Any]:
    """The rows of a table that is one object, as in each form of pandas' `to_json`. A saved price list is one row."""
    parts = list(whole.values())
    tables = [part for part in parts if isinstance(part, list) and part[1:]]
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


def _read_json(source: str, text: str, notes: list[str]) -> Table:
    """One list of objects for both sides, such as the players of a match, gives a row for each object."""
    records, rows = _json_records(source, text), list[int]()
    head = list(islice(records, _HEAD_ROWS))
    outer = {key for _, record in head for key, part in record.items() if re.match(r"\{.*\[\{", repr(part))}
    wrapper = outer.pop() if len(outer) == 1 else ""  # it holds no one side, so its keys are the match's

    def flat(shared: str) -> Iterator[dict[str, Any]]:
        for row, record in chain(head, records):
            record |= record.pop(wrapper, {}) | {"match number": row} if shared else {}
            for part in record.pop(shared, None) or [{}]:
                rows.append(row)
                yield record | part if part else record

    try:
        keys = defaultdict[str, list[str]](list)
        for key, part in chain.from_iterable((one | one.get(wrapper, {})).items() for _, one in head):
            keys[key] += chain.from_iterable(part) if repr(part).startswith("[{") else ()
        longest, second, *_ = *sorted(keys, key=lambda key: -len(keys[key])), "", ""
        ours, theirs = set(keys[longest]), set(keys[second])  # two sides' lists would hold objects with the same keys
        is_fuller = ours > theirs and len(keys[longest]) > 3 * len(keys[second])  # as the players are than the teams
        is_shared = is_fuller or 2 * len(ours & theirs) < len(ours | theirs)
        columns = list(_spread(source, flat(longest if is_shared else ""), ""))
    except TypeError:
        raise InputError(f"{source}: its matches differ in shape: give each the same lists and objects") from None
    return _table(source, columns, np.array(rows), notes)


def _spread(source: str, values: Iterable[Any], name: str) -> Iterator[Column]:
    """A column for each key and place: `{"a": {"Marine": 3}}` gives `a.Marine`, and `{"a": ["Orc"]}` gives `a.1`."""
    found: dict[tuple[Any, ...], dict[Any, list[Any]]] = defaultdict(lambda: defaultdict(list))

    def put(value: Any, path: tuple[Any, ...]) -> None:
        if path[1:] and type(value) is not dict and [*map(type, value)] == [str, int]:
            value = {"unit": value[0], "count": value[1]}
        cells = found[path]
        for key, part in value.items() if type(value) is dict else enumerate(value, 1):
            if type(part) in (dict, list, tuple) and len(path) < 20:
                put(part, (*path, key))
            else:
                cells[key] += size, part  # a row and its cell, by turns: pairs would take thrice the memory

    size, columns = 0, dict[str, tuple[list[Any], list[Any]]]()
    for size, value in enumerate(values, 1):
        put(value, (name,))
        if size % 1000 == 0:
            _check_size(source, size, sum(map(len, found.values())))
    for path, parts in found.items():
        for key in list(parts):  # two spellings of a key share a column
            keys = [each for each in (*path, key) if each != ""]
            columns.setdefault(fold(".".join(map(str, keys))), (keys, []))[1].extend(parts.pop(key))
    _check_size(source, size, len(columns))
    for keys, cells in columns.values():
        column = _column(".".join(map(str, keys)), np.fromiter([*cells[1::2], None], object))
        codes = np.full(size + 1, column.codes[-1])  # a blank, where the key is missing
        codes[cells[::2]] = column.codes[:-1]
        texts = column.texts if (codes[1:] == codes[0]).any() else column.texts[:-1]
        heading = " ".join(clean(".".join(each for each in keys if isinstance(each, str))).split())
        yield replace(column, heading=heading, codes=codes[1:], texts=texts, is_slot=heading not in column.name)


def _under_header(source: str, cells: pd.DataFrame, notes: list[str]) -> Table:
    """The rows under the header, which is the first that fills most columns. A title or a remark fills few."""
    _check_size(source, len(cells) - _HEAD_ROWS, cells.shape[1])
    head = [list(map(clean, row)) for row in cells[:_HEAD_ROWS].to_numpy(object, na_value="").tolist()]
    filled = [sum(map(bool, row)) + (len(row) > 2 and not row[0] and all(row[1:])) for row in head]  # pandas' index
    first = next((at for at, count in enumerate(filled) if count >= 0.75 * max(filled)), 0)
    if above := [at + 1 for at in range(first) if filled[at] and not head[at][0].startswith("sep=")]:
        notes.append(f"What stands above the table is not read: row {listing(above)}.")
    if any(filled) and _is_header(head[first], [row for row in head[first:] if row != head[first]]):
        names = head[first]
        first += 1
    else:
        names = [""] * cells.shape[1]
        notes.append("There is no header, so columns are named by their numbers.")
    rows, arrays = np.arange(first, len(cells)) + 1, [column.values[first:] for _, column in cells.items()]
    del cells  # so that each array is freed once it is a column
    return _table(source, [_column(name, arrays.pop(0)) for name in names], rows, notes)


def _is_header(row: list[str], below: list[list[str]]) -> bool:
    def kind(cell: str) -> int:
        """A number is plainer data than a code, and a code than a word."""
        is_code = len(cell) == 1 or (cell.isalpha() and says(cell, "yes", "no", "draws"))
        return int(is_code) if np.isnan(read_number(cell)) else 2

    numbers = [read_number(cell) for cell in row if kind(cell) == 2]
    columns = [(cell, [other[at] for other in below if other[at]]) for at, cell in enumerate(row) if cell]
    are_numbered = len(numbers) >= 4 and np.mean(np.diff(numbers) == 1) >= 0.8
    are_new = not numbers and not any(cell in under for cell, under in columns)
    differ = (under and np.mean([kind(each) > kind(cell) for each in under]) > 0.8 for cell, under in columns)
    return bool(are_numbered or are_new or any(differ))


def _check_size(source: str, rows: int, columns: int) -> None:
    if rows > MAX_ROWS or columns > MAX_COLUMNS or rows * columns > MAX_CELLS:
        limits = f"the limits are {MAX_ROWS:,} rows, {MAX_COLUMNS:,} columns and {MAX_CELLS:,} cells"
        raise InputError(f"{source} has {rows:,} rows of {columns:,} columns or more, and {limits}: use a part of it")


def _column(name: str, cells: Any) -> Column:
    """An array of cells as a column of text, which has no position and no row numbers yet."""

    def as_text(cell: object) -> str:
        if not isinstance(cell, float):
            return clean(cell)
        text = str(cell).removesuffix(".0")
        return text + "0" if GROUPED["."].fullmatch(text) else text  # so that 1.234 cannot pass for 1234

    if pd.api.types.is_object_dtype(cells) and not {*map(type, np.array(cells))} <= {str, int, float, bool, type(None)}:
        plain = (cell if pd.api.types.is_scalar(cell) else pd.Series([cell]).to_json()[5:-1] for cell in cells)
        cells = np.fromiter(plain, object)
    codes, different = pd.factorize(cells)
    texts = [*map(as_text, different.tolist()), *[""] * bool((codes < 0).any())]  # a missing cell has the code -1
    codes, name = (codes % max(len(texts), 1)).astype(np.min_scalar_type(len(texts))), " ".join(clean(name).split())
    return Column(0, name, name, np.arange(0), codes, texts)


def _table(source: str, columns: list[Column], rows: np.ndarray, notes: list[str]) -> Table:
    """Blank rows and columns are left out, and so are repeated headers, and the totals and remarks that people add."""
    _check_size(source, len(rows), len(columns))
    # A dot or a comma marks thousands only if it always stands before three digits.
    marked = [text for each in columns for text in each.texts if _MARKED.fullmatch(text)]
    groups = tuple({bool(GROUPED[mark].fullmatch(each)) for each in marked if mark in each} == {True} for mark in ".,")
    notes += ["A dot in a number is read as a thousands mark: 1.234 is 1234."] * groups[0]
    columns = [
        Column(at, each.name or str(at), each.heading or str(at), rows, each.codes, each.texts, each.is_slot, groups)
        for at, each in enumerate(columns, 1)
        if each.name or any(each.texts)
    ]
    if len(columns) == 1 < len(rows):
        raise InputError(f"{source} has only one column: part its cells with commas, semicolons or tabs")
    filled, headings = np.zeros((2, len(rows)), np.int16)
    summary, remark = np.zeros((2, len(rows)), bool)
    for each in columns:
        if (is_first := filled == 0).any():
            summary |= is_first & each.where(map(_SUMMARY.fullmatch, each.texts))
            remark |= is_first & each.where(re.match(r"[^\d+-]", text) for text in each.texts)
        if each.name.lower() in map(str.lower, each.texts) and not each.name.isdigit():
            headings += each.where(text.lower() == each.name.lower() for text in each.texts)
        filled += each.where(each.texts) if "" in each.texts else 1
    is_header = (headings >= 2) & (headings >= filled / 2)
    kinds = {"the header again": is_header, "a total or a comment": summary, "a remark": remark & (filled == 1)}
    kept = np.flatnonzero(~np.any([filled == 0, *kinds.values()], axis=0))
    if not kept.size:
        raise InputError(f"{source} has no rows of data: it needs a header, and then a row for each match")
    left = rows[kept]
    columns = [each.take(kept, left) for each in columns] if len(left) < len(rows) else columns
    return Table(source, columns, notes, {int(row): kind for kind, are in kinds.items() for row in rows[are]})


def unpacked(column: Column) -> list[Column]:
    """A column for each place in cells such as `["Orc", "Elf"]`, `{"Orc": 2}` or `122,189,148`; or else the column."""

    def parsed(text: str) -> Any:
        if _NUMBERS.fullmatch(text):
            return re.findall(r"(?:(?<!\d)-)?\d+", text)
        for parse in (json.loads, ast.literal_eval) if text.startswith(("[", "{", "(")) else ():
            with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                return value if isinstance(value := parse(text), list | tuple | dict) else [text]
        return [text]

    head = [text for text in column.texts[:200] if text]
    seen = [parts for text in head if not text.isdigit() and (parts := parsed(text)) != [text]]
    if 2 * len(seen) <= len(head):
        return [column]
    if all(text[0].isdigit() for text in head):
        # A list's first numbers are like its last. Those of a large number, a fraction or a date are not.
        first, last = ({parts[end] for parts in seen if parts[1:]} for end in (0, -1))
        is_plain = not column.is_numeric and re.search("[,;|]", "".join(head))
        if not is_plain and len(first & last) <= max(2, len(first | last) / 3):
            return [column]
    parts = list(_spread(f"column {column}", map(parsed, column.texts), column.name))
    _check_size(f"column {column}", len(column.rows), len(parts))
    return [replace(each.take(column.codes, column.rows), position=column.position) for each in parts]


def read_frame(source: Source) -> pd.DataFrame:
    """A table by its rows' numbers. A column of numbers is of floats, with NaN for a blank; any other is of text."""
    tables, cells = read_tables(source), {}
    priced = [each for each in tables.values() if any(column.says("prices") for column in each.columns)]
    table, *others = priced or tables.values()
    if others:
        raise InputError(f"{table.source} has several tables, {listing(map(repr, tables))}: save the right one alone")
    for each in table.columns:
        amounts = [read_number(_CURRENCY.sub("", text)) for text in each.texts]
        each.values = np.where(np.isnan(each.values), amounts, each.values)
        if each.is_numeric or fold(each.name) in WORDS["prices"]:
            fault, wrong = "not a number", ~np.isfinite(each.numbers) & each.filled
        else:  # a workbook's error must not pass for a name or a category
            fault, wrong = "an error", each.where(re.fullmatch(r"#N/A|#[A-Z/0]+[!?]", text) for text in each.texts)
        if wrong.any():
            cell = f"row {each.rows[wrong][0]}, column {each}: {each.texts[each.codes[wrong][0]][:60]!r}"
            raise InputError(f"{table.source}, {cell} is {fault}: mend it")
        # An apostrophe is how a name such as =SUM(A1) was kept as text when a price list was saved.
        texts = np.array([re.sub(r"^'(?=[=+\-@])", "", text) for text in each.texts], object)
        name = f"{each.name} {each.position}" if each.name in cells else each.name
        cells[name] = (each.values if each.is_numeric else texts)[each.codes]
    return pd.DataFrame(cells, table.rows)


def read_prices(source: Source) -> dict[str, float]:
    """Prices from a table with a column of names and a column of prices, or from one JSON object of them."""
    numbers = (frame := read_frame(source)).select_dtypes("number")
    if frame.shape == numbers.shape and len(frame) == 1:
        return frame.iloc[0].dropna().to_dict()
    names = min(frame, key=lambda name: (name in numbers, not {"unit", "name"} & {*words(name)}))
    costs = [name for name in numbers if name != names]
    costs = [name for name in costs if says(name, "prices")] or costs
    if len(costs := [name for name in costs if fold(name) in WORDS["prices"]] or costs) != 1:
        raise InputError("the old prices need a column of units and one of prices: head them 'unit' and 'cost'")
    prices: dict[str, float] = {}
    for row, unit, price in frame[[names, *costs]].dropna().itertuples():
        if not (name := unit if isinstance(unit, str) else f"{unit:.15g}"):
            raise InputError(f"the old prices, row {row}: {name!r} is no unit's name: mend it")
        if prices.setdefault(name, price) != price:
            raise InputError(f"the old prices, row {row}: {name!r} has two different prices; keep one")
    return prices
