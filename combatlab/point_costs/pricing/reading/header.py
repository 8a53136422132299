"""Find the header among the first rows of a sheet or a delimited file."""

from collections.abc import Sequence

import numpy as np

from combatlab.point_costs.pricing.reading.table import clean, fold, read_number
from combatlab.point_costs.pricing.reading.words import RESULT_VALUES

HEAD_ROWS = 60


def find_header(head: Sequence[Sequence[object]], notes: list[str]) -> tuple[list[str], int]:
    """The columns' names, which are empty if there is no header, and how many rows come before the data."""
    rows = [["" if cell is None else clean(cell) for cell in row] for row in head]
    filled = [sum(map(bool, row)) for row in rows]
    if not any(filled):
        return [], 0
    # A title or a remark fills few cells.
    first = next(index for index, count in enumerate(filled) if count >= 0.75 * max(filled))
    if _is_header(rows[first], rows[first + 1 :]):
        if above := [str(index + 1) for index in range(first) if filled[index]]:
            notes.append(f"The header is row {first + 1}; what stands above it is not read (row {', '.join(above)}).")
        return rows[first], first + 1
    notes.append("There is no header, so columns are named by their numbers, from 1.")
    return [], 0


def _is_number(cell: str) -> bool:
    return not np.isnan(read_number(cell))


def _is_value(cell: str) -> bool:
    return _is_number(cell) or fold(cell) in RESULT_VALUES


def _is_header(row: list[str], below: list[list[str]]) -> bool:
    if not any(map(_is_value, row)) or (not any(map(any, below)) and not any(map(_is_number, row))):
        return True
    numbers = [read_number(cell) for cell in row if _is_number(cell)]
    if len(numbers) >= 4 and np.mean(np.diff(numbers) == 1) >= 0.8:  # the columns are numbered
        return True
    for index, cell in enumerate(row):
        under = [other[index] for other in below if index < len(other) and other[index]]
        kind = _is_number if under and np.mean([_is_number(each) for each in under]) > 0.8 else _is_value
        if cell and not kind(cell) and under and np.mean([kind(each) for each in under]) > 0.8:
            return True
    return False
