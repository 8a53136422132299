"""What the text of one cell or heading holds: words, a number, or a list of units."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from math import nan

NOTHING = ("", "-", "\N{EN DASH}", "\N{EM DASH}")  # a dash is a spreadsheet's way to show 0
GROUPED = {mark: re.compile(rf"[+-]?[1-9]\d{{0,2}}(?:[{mark}]\d{{3}})+") for mark in ".,"}
_INVISIBLE = re.compile(r"\x1b\[[0-9;]*m|[\0-\10\16-\37\x7f-\x9f\u200b\u200e-\u200f\u202a-\u202e\u2060\ufeff]")
_NUMBER = re.compile(r"[+-]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[+-]?\d+)?", re.IGNORECASE | re.ASCII)
_PLAIN_NUMBER = re.compile(r"-?\d+(?:\.(?!\d{3}$)\d+)?", re.ASCII)
_TIMES = "[x*\N{MULTIPLICATION SIGN}]"
_COUNT = r"(?P<count>[-\N{MINUS SIGN}]?\d+(?:[.' ]\d{3}(?!\d))*(?:\.\d+)?)"
_ITEMS = (
    rf"{_COUNT}(?:{_TIMES}(?: |(?!\d))| {_TIMES} | ?[*\N{{MULTIPLICATION SIGN}}]|(?P<bare> ))(?P<unit>.+)",  # 3x Orc
    rf"{_TIMES}{_COUNT} (?P<unit>.+)",  # x3 Orc
    rf"(?P<unit>.+?)(?: {_TIMES} ?| ?[*\N{{MULTIPLICATION SIGN}}:=] ?){_COUNT}",  # Orc x3, or Orc: 3
    rf"(?P<unit>.+?) ?\((?:{_TIMES}|(?P<bare>)){_COUNT}\)",  # Orc (3)
)
_BETWEEN_ITEMS = re.compile(r"[,;|\n\uff0c\u3001 ](?:(?<! ) ?|\+ |(?=\d+[x\N{MULTIPLICATION SIGN}] ))")
_MAY_GROUP = re.compile(r",\d{3}")
# The comma of "1,000 Archers" and of "Archers x1,000", but not that of "Marine x3,100 Tanks".
_THOUSANDS = re.compile(
    r"(?:^|(?<=[,;|\n+] )|(?<=[;|\n])|(?<=\D,))\d{1,3}(?:,\d{3})+(?!\d)"
    r"|(?<=[x*:=( ])\d{1,3}(?:,\d{3})+(?=\)?(?:$|[,;|\n]))"
)


def clean(cell: object) -> str:
    """A cell's text without stray spaces and invisible characters. Line breaks stay: they part a list's items."""
    text = str(cell)
    if text.isascii() and text.isprintable() and "  " not in text:
        return text.strip()
    lines = unicodedata.normalize("NFC", _INVISIBLE.sub("", text.encode(errors="ignore").decode())).splitlines()
    return "\n".join(" ".join(line.split()) for line in lines).strip()


@lru_cache(maxsize=10_000)
def fold(name: str) -> str:
    """What two spellings of one name have in common."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().replace("_", " ").split())


@lru_cache(maxsize=10_000)
def words(name: str) -> tuple[str, ...]:
    """`Player1Won` gives player, 1, won. Each Chinese character is a word."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", name)
    return tuple(re.findall(r"\d+|[\u4e00-\u9fff]|[^\W\d_\u4e00-\u9fff]+", fold(spaced)))


def stem(name: str) -> str:
    """What `pick_1` and `Pick 2` have in common."""
    return " ".join(word for word in words(name) if not word.isdigit())


def read_number(text: str, dot_groups: bool = False, comma_groups: bool = True) -> float:
    """A number as people type it, or NaN. The flags say whether 1.234 and 1,234 are over a thousand."""
    if _PLAIN_NUMBER.fullmatch(text):
        return float(text)
    if len(text) > 40 or text[:1].isalpha():
        return {"true": 1.0, "false": 0.0}.get(text.lower(), nan)
    text = unicodedata.normalize("NFKC", text).replace("\N{MINUS SIGN}", "-").replace("\N{EN DASH}", "-")
    text = re.sub(r"^\(([\d.,]+)\)$|^([\d.,]+)-$", r"-\1\2", text)
    text = re.sub(r"(?<=\d)[ '\N{RIGHT SINGLE QUOTATION MARK}](?=\d{3}(?!\d))", "", text)
    text = re.sub(r'^="(.*)"$|^\'(.*)$', r"\1\2", text)  # the two ways to make a spreadsheet keep text
    for mark, other, groups in ((".", ",", dot_groups), (",", ".", comma_groups)):
        whole, has_fraction, fraction = text.partition(other)
        if GROUPED[mark].fullmatch(whole) and (groups or has_fraction or whole.count(mark) > 1):
            text = whole.replace(mark, "") + has_fraction + fraction
            break
    return float(text.replace(",", ".")) if _NUMBER.fullmatch(text) else nan


def split_list(text: str, separator: str) -> list[str]:
    """A list's items. With the separator `usual`, any of the usual ones parts them; with `none`, nothing does."""
    if separator == "counts":  # as in "3 Orc 2 Elf" and "Orc x3 Elf x2"
        return re.split(r"(?<=\D) (?=\d)" if text[:1].isdigit() else r"(?<=\d) (?=\D)", text)
    if separator != "usual":
        return [text] if separator == "none" else text.split(separator)
    text = text[1:-1] if text[:1] + text[-1:] in ("[]", "{}") else text
    if _MAY_GROUP.search(text):
        text = _THOUSANDS.sub(lambda number: number[0].replace(",", ""), text)
    return _BETWEEN_ITEMS.split(text)


@lru_cache(maxsize=10_000)
def read_item(text: str) -> tuple[str, float, bool]:
    """A unit, its count, and whether that number stands bare, so that it could be part of the name."""
    if len(text) > 200:
        return text, nan, False
    for form in _ITEMS:
        if match := re.fullmatch(form, text, re.IGNORECASE):
            is_bare = match.groupdict().get("bare") is not None
            return clean(match["unit"]), read_number(match["count"], dot_groups=True), is_bare
    return text, 1.0, False


def listing(things: Iterable[object], most: int = 6) -> str:
    texts = list(dict.fromkeys(map(str, things)))
    return ", ".join(texts[:most]) + (f" and {len(texts) - most:,} more" if len(texts) > most else "")
