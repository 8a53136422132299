"""A list written in one cell, such as `3x Marine, 2 Tank`."""

import json
import re
from functools import lru_cache

from combatlab.point_costs.pricing.reading.table import MAX_COUNT, clean, read_number

Item = tuple[str, float]

_TIMES = "[x*\N{MULTIPLICATION SIGN}]"
_COUNT = r"(?P<count>[-\N{MINUS SIGN}]?\d+(?:[.' ]\d{3}(?!\d))*(?:\.\d+)?)"
_FORMS = tuple(
    re.compile(form, re.IGNORECASE)
    for form in (
        rf"{_COUNT}(?:{_TIMES}(?: |(?!\d))| {_TIMES} | ?[*\N{{MULTIPLICATION SIGN}}]| )(?P<unit>.+)",
        rf"{_TIMES}{_COUNT} (?P<unit>.+)",
        rf"(?P<unit>.+?)(?: {_TIMES} ?| ?[*\N{{MULTIPLICATION SIGN}}:=] ?){_COUNT}",
        rf"(?P<unit>.+?) ?\({_TIMES}?{_COUNT}\)",
    )
)
_BETWEEN_ITEMS = re.compile(r"[,;|\n\N{FULLWIDTH COMMA}]| \+ | (?=\d+[x\N{MULTIPLICATION SIGN}] )")
_MAY_GROUP = re.compile(r",\d{3}")
# The comma of "1,000 Archers" and of "Archers x1,000", but not that of "Marine x3,100 Tanks".
_GROUPED = re.compile(
    r"(?:^|(?<=[,;|\n+] )|(?<=[;|\n])|(?<=\D,))\d{1,3}(?:,\d{3})+(?!\d)"
    r"|(?<=[x*:=( ])\d{1,3}(?:,\d{3})+(?=\)?(?:$|[,;|\n]))"
)
_NO_NAME = re.compile(rf"[-\d.\s]*{_TIMES}?|\?+|n/a|#.*[!?]|#n/a|null|nan|.*\b\d+x .*", re.IGNORECASE)
_NOTHING = ("", "-", "none")
_MAX_ITEM = 200


def read_list(text: str) -> list[Item] | None:
    """Each unit with its count, or None if the text is not a list. A name alone counts once."""
    parts = [read_piece(piece) for piece in pieces(text)]
    return None if None in parts else [item for part in parts for item in part or ()]


def pieces(text: str) -> list[str]:
    """A quick cut at commas. Pieces recur where whole lists do not, so a large table has few to read."""
    if text[:1] in "[{" and text[-1:] in "]}":
        return [text]
    if _MAY_GROUP.search(text):
        text = _GROUPED.sub(lambda number: number[0].replace(",", ""), text)
    return text.split(",")


def read_piece(text: str) -> list[Item] | None:
    if text[:1] in "[{" and text[-1:] in "]}":
        try:
            return _from_json(json.loads(text))
        except (ValueError, RecursionError):  # as Python prints it, or brackets of the writer's own
            text = re.sub(r"""(?<!\w)['"]|['"](?!\w)""", "", text[1:-1])
    return _joined([_read_item(part) for part in _BETWEEN_ITEMS.split(text)])


def has_counts(text: str) -> bool:
    """Whether the text looks like a list, and not just like a name."""
    items = read_list(text) or []
    return len(items) > 1 or (len(items) == 1 and items[0][0] != text)


def _joined(items: list[Item | None]) -> list[Item] | None:
    return None if None in items else [item for item in items if item and item[0]]


@lru_cache(maxsize=2**16)
def _read_item(text: str) -> Item | None:
    text = text.strip()
    if text.lower() in _NOTHING:
        return "", 0.0
    if len(text) > _MAX_ITEM:
        return None
    for form in _FORMS:
        if match := form.fullmatch(text):
            return _checked(match["unit"], read_number(match["count"], dot_groups=True))
    return _checked(text, 1.0)


def _checked(unit: object, count: object) -> Item | None:
    name, number = clean(unit), count if isinstance(count, float) else read_number(str(count))
    return (name, number) if 0 <= number <= MAX_COUNT and not _NO_NAME.fullmatch(name) else None


def _from_json(value: object) -> list[Item] | None:
    if isinstance(value, dict):
        return _joined([_checked(unit, count) for unit, count in value.items()])
    return _joined([_json_item(each) for each in value]) if isinstance(value, list) else None


def _json_item(value: object) -> Item | None:
    """`"3x Marine"`, `["Marine", 3]` or `{"unit": "Marine", "count": 3}`."""
    if isinstance(value, str):
        return _read_item(value)
    parts = list(value.values()) if isinstance(value, dict) else value if isinstance(value, list) else []
    names = [part for part in parts if isinstance(part, str)]
    counts = [part for part in parts if not isinstance(part, str)]
    return _checked(names[0], counts[0] if counts else 1) if len(names) == 1 and len(counts) <= 1 else None
