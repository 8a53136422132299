"""What one cell or heading holds: its text without the dirt, its words, its number, or an item such as `3x Marine`."""

import re
import tomllib
import unicodedata
from collections.abc import Iterable
from pathlib import Path

import numpy as np

NOTHING = ("", "-", "\N{EN DASH}", "\N{EM DASH}")  # a dash is a spreadsheet's way to show 0
GROUPED = {mark: re.compile(rf"[+-]?[1-9]\d{{0,2}}(?:[{mark}]\d{{3}})+") for mark in ".,"}

_VOCABULARY = tomllib.loads(Path(__file__).with_name("words.toml").read_text(encoding="utf-8"))
WORDS: dict[str, set[str]] = {kind: set(text.split()) for kind, text in _VOCABULARY.items()}
SIDES = [tuple(pair.split("/")) for pair in _VOCABULARY["sides"].split()]
_BOOKS = {word for kind in ("books", "measures", "results", "scores", "matches", "amounts") for word in WORDS[kind]}

_INVISIBLE = re.compile(r"\x1b\[[0-9;]*m|[\0-\10\16-\37\x7f-\x9f\u200b\u200e-\u200f\u202a-\u202e\u2060\ufeff]")
_NUMBER = re.compile(r"[+-]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[+-]?\d+)?", re.IGNORECASE | re.ASCII)
_TIMES = "[x*\N{MULTIPLICATION SIGN}]"
_COUNT = r"(?P<count>[-\N{MINUS SIGN}]?\d+(?:[.' ]\d{3}(?!\d))*(?:\.\d+)?)"
_ITEMS = (
    rf"{_COUNT}(?:{_TIMES}(?: |(?!\d))| {_TIMES} | ?[*\N{{MULTIPLICATION SIGN}}]|(?P<bare> ))(?P<unit>.+)",
    rf"{_TIMES}{_COUNT} (?P<unit>.+)",
    rf"(?P<unit>.+?)(?: {_TIMES} ?| ?[*\N{{MULTIPLICATION SIGN}}:=] ?){_COUNT}",
    rf"(?P<unit>.+?) ?\((?:{_TIMES}|(?P<bare>)){_COUNT}\)",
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
    if (text := str(cell)).isascii() and text.isprintable() and "  " not in text:
        return text.strip()
    lines = unicodedata.normalize("NFC", _INVISIBLE.sub("", text.encode(errors="ignore").decode())).splitlines()
    return "\n".join(" ".join(line.split()) for line in lines).strip()


def fold(name: str) -> str:
    """What two spellings of one name have in common."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().replace("_", " ").split())


def words(name: str) -> list[str]:
    """`Player1Won` gives player, 1, won. Each Chinese character is a word."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", name)
    return re.findall(r"\d+|[\u4e00-\u9fff]|[^\W\d_\u4e00-\u9fff]+", fold(spaced))


def stem(name: str) -> str:
    """What `pick_1` and `Pick 2` have in common."""
    return " ".join(word for word in words(name) if not word.isdigit())


def says(name: str, *kinds: str) -> bool:
    return any(WORDS[kind].intersection(words(name)) for kind in kinds)


def side_word(mark: str) -> str:
    """What is left of a side's mark without its fillers: `Team A` gives a, and `p1_` gives 1."""
    return " ".join([word for word in words(mark) if word not in WORDS["fillers"]] or words(mark)[:1])


def is_bookkeeping(name: str) -> bool:
    """Whether a heading says that it is no unit's, as `match_id`, `total points` and `tower hp` do."""
    said = stem(name).split()
    return name == "#" or (
        len("".join(said)) > 1 and (set(said) <= _BOOKS or said[-1] in WORDS["measures"] | WORDS["bans"])
    )


def read_number(text: str, dot_groups: bool = False, comma_groups: bool = True) -> float:
    """A number as people type it, or NaN. The flags say whether 1.234 and 1,234 are over a thousand."""
    if len(text) > 40 or text.lower() in ("true", "false"):
        return {"true": 1.0, "false": 0.0}.get(text.lower(), np.nan)
    text = unicodedata.normalize("NFKC", text).replace("\N{MINUS SIGN}", "-").replace("\N{EN DASH}", "-")
    text = re.sub(r"^\(([\d.,]+)\)$|^([\d.,]+)-$", r"-\1\2", text)
    text = re.sub(r"(?<=\d)[ '\N{RIGHT SINGLE QUOTATION MARK}](?=\d{3}(?!\d))", "", text)
    text = re.sub(r'^="(.*)"$|^\'(.*)$', r"\1\2", text)  # the two ways to make a spreadsheet keep text
    for mark, other, groups in ((".", ",", dot_groups), (",", ".", comma_groups)):
        whole, has_fraction, fraction = text.partition(other)
        if GROUPED[mark].fullmatch(whole) and (groups or has_fraction or whole.count(mark) > 1):
            text = whole.replace(mark, "") + has_fraction + fraction
            break
    return float(text.replace(",", ".")) if _NUMBER.fullmatch(text) else np.nan


def split_list(text: str, separator: str | None) -> list[str]:
    """A list's items. With no separator named, any of the usual ones parts them; with `none`, nothing does."""
    if separator not in (None, "usual"):
        return [text] if separator == "none" else text.split(separator)
    text = text[1:-1] if text[:1] + text[-1:] in ("[]", "{}") else text
    if _MAY_GROUP.search(text):
        text = _THOUSANDS.sub(lambda number: number[0].replace(",", ""), text)
    return _BETWEEN_ITEMS.split(text)


def read_item(text: str) -> tuple[str, float, bool]:
    """A unit, its count, and whether that number stands bare, so that it could be part of the name."""
    for form in _ITEMS if len(text := text.strip()) <= 200 else ():
        if match := re.fullmatch(form, text, re.IGNORECASE):
            is_bare = match.groupdict().get("bare") is not None
            return clean(match["unit"]), read_number(match["count"], dot_groups=True), is_bare
    return text, 1.0 if len(text) <= 200 else np.nan, False


def listing(things: Iterable[object], most: int = 6) -> str:
    texts = list(dict.fromkeys(map(str, things)))
    return ", ".join(texts[:most]) + (f" and {len(texts) - most:,} more" if len(texts) > most else "")
