"""What one cell holds: its text without the dirt, the number that it spells, or a list such as `3x Marine, 2 Tank`."""

import json
import re
import unicodedata
from functools import lru_cache

import numpy as np

MAX_COUNT = 1e9
NOTHING = ("", "-", "\N{EN DASH}", "\N{EM DASH}")  # a dash is a spreadsheet's way to show 0
GROUPED = {mark: re.compile(rf"[+-]?[1-9]\d{{0,2}}(?:[{mark}]\d{{3}})+") for mark in ".,"}

Item = tuple[str, float]

_INVISIBLE = re.compile(r"\x1b\[[0-9;]*m|[\0-\10\16-\37\x7f-\x9f\u200b\u200e-\u200f\u202a-\u202e\u2060\ufeff]")
_NUMBER = re.compile(r"[+-]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[+-]?\d+)?", re.IGNORECASE | re.ASCII)
_TIMES = "[x*\N{MULTIPLICATION SIGN}]"
_COUNT = r"(?P<count>[-\N{MINUS SIGN}]?\d+(?:[.' ]\d{3}(?!\d))*(?:\.\d+)?)"
_FORMS = (
    rf"{_COUNT}(?:{_TIMES}(?: |(?!\d))| {_TIMES} | ?[*\N{{MULTIPLICATION SIGN}}]| )(?P<unit>.+)",
    rf"{_TIMES}{_COUNT} (?P<unit>.+)",
    rf"(?P<unit>.+?)(?: {_TIMES} ?| ?[*\N{{MULTIPLICATION SIGN}}:=] ?){_COUNT}",
    rf"(?P<unit>.+?) ?\({_TIMES}?{_COUNT}\)",
)
_BETWEEN_ITEMS = re.compile(r"[,;|\n\uff0c\u3001]| \+ | (?=\d+[x\N{MULTIPLICATION SIGN}] )")
# The comma of "1,000 Archers" and of "Archers x1,000", but not that of "Marine x3,100 Tanks".
_THOUSANDS = re.compile(
    r"(?:^|(?<=[,;|\n+] )|(?<=[;|\n])|(?<=\D,))\d{1,3}(?:,\d{3})+(?!\d)"
    r"|(?<=[x*:=( ])\d{1,3}(?:,\d{3})+(?=\)?(?:$|[,;|\n]))"
)
_NO_NAME = re.compile(rf"[-\d.\s]*{_TIMES}?|\?+|n/a|#.*[!?]|#n/a|null|nan|.*\b\d+x .*", re.IGNORECASE)


def clean(cell: object) -> str:
    """A cell's text without stray spaces and invisible characters. Line breaks stay: they part a list's items."""
    if (text := str(cell)).isascii() and text.isprintable() and "  " not in text:
        return text.strip()
    lines = unicodedata.normalize("NFC", _INVISIBLE.sub("", text.encode(errors="ignore").decode())).splitlines()
    return "\n".join(" ".join(line.split()) for line in lines).strip()


def fold(name: str) -> str:
    """What two spellings of one name have in common."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().replace("_", " ").split())


def label(text: str, number: float | None = None) -> str:
    """What two ways to write one value have in common: `12` and `12.0`, or `Orc` and `ORC`."""
    number = read_number(text := clean(text)) if number is None else number
    return fold(text) if np.isnan(number) else f"{number + 0:.15g}"


def read_number(text: str, dot_groups: bool = False, comma_groups: bool = True) -> float:
    """A number as people type it, or NaN. The flags say whether 1.234 and 1,234 are over a thousand."""
    if len(text) > 40 or text.lower() in ("true", "false"):
        return {"true": 1.0, "false": 0.0}.get(text.lower(), np.nan)
    if text.isascii() and text.isdigit():
        return float(text)
    text = unicodedata.normalize("NFKC", text).replace("\N{MINUS SIGN}", "-").replace("\N{EN DASH}", "-")
    text = re.sub(r'^="(.*)"$|^\'(.*)$', r"\1\2", text)  # the two ways to make a spreadsheet keep text
    text = re.sub(r"^\(([\d.,]+)\)$|^([\d.,]+)-$", r"-\1\2", text)
    text = re.sub(r"(?<=\d)[ '\N{RIGHT SINGLE QUOTATION MARK}](?=\d{3}(?!\d))", "", text)
    for mark, other, groups in ((".", ",", dot_groups), (",", ".", comma_groups)):
        whole, has_fraction, fraction = text.partition(other)
        if GROUPED[mark].fullmatch(whole) and (groups or has_fraction or whole.count(mark) > 1):
            text = whole.replace(mark, "") + has_fraction + fraction
            break
    return float(text.replace(",", ".")) if _NUMBER.fullmatch(text) else np.nan


def read_list(text: str) -> list[Item] | None:
    """Each unit with its count, or None if the text is not a list. A name alone counts once."""
    if text[:1] in "[{" and text[-1:] in "]}":
        try:
            value = json.loads(text)
            return checked(list(map(_json_item, value.items() if isinstance(value, dict) else value)))
        except (ValueError, RecursionError):  # as Python prints it, or brackets of the writer's own
            text = re.sub(r"""(?<!\w)['"]|['"](?!\w)""", "", text[1:-1])
    if re.search(r",\d{3}", text):
        text = _THOUSANDS.sub(lambda number: number[0].replace(",", ""), text)
    return checked(list(map(_read_item, _BETWEEN_ITEMS.split(text))))


def checked(items: list[Item]) -> list[Item] | None:
    """The items that are not blank, or None if one has no name or no count that a unit could have."""
    items = [(unit, count) for unit, count in items if unit.lower() not in (*NOTHING, "none")]
    return items if all(0 <= count <= MAX_COUNT and not _NO_NAME.fullmatch(unit) for unit, count in items) else None


@lru_cache(maxsize=2**16)
def _read_item(text: str) -> Item:
    for form in _FORMS if len(text := text.strip()) <= 200 else ():
        if match := re.fullmatch(form, text, re.IGNORECASE):
            return clean(match["unit"]), read_number(match["count"], dot_groups=True)
    return clean(text), 1.0 if len(text) <= 200 else np.nan


def _json_item(value: object) -> Item:
    """`"3x Marine"`, `["Marine", 3]`, `{"unit": "Marine", "count": 3}`, or an entry of `{"Marine": 3}`."""
    if isinstance(value, str | tuple):
        return _read_item(value) if isinstance(value, str) else (clean(value[0]), read_number(str(value[1])))
    parts = list(value.values()) if isinstance(value, dict) else value if isinstance(value, list) else []
    names, counts = ([part for part in parts if isinstance(part, str) == is_name] for is_name in (True, False))
    return _json_item((names[0], *counts, 1)) if len(names) == 1 and len(counts) <= 1 else ("?", np.nan)
