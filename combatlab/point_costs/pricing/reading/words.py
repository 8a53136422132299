"""What headings say. The words themselves are in words.toml."""

import re
import tomllib
from collections import Counter
from collections.abc import Iterable
from functools import reduce
from pathlib import Path

from combatlab.point_costs.pricing.reading.cells import fold

_LISTS = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
WORDS: dict[str, frozenset[str]] = {name: frozenset(text.split()) for name, text in _LISTS.items()}
SIDES = [(pair.split("/")[0], pair.split("/")[1]) for pair in _LISTS["sides"].split()]
SIDE_WORDS = frozenset(word for pair in SIDES for word in pair)
WINS, LOSSES = WORDS["winning"] | {"w", "victory", "victor"}, WORDS["losing"] | {"l"}
RESULTS = WORDS["winning"] | {"result", "results", "outcome"}
RESULT_VALUES = (SIDE_WORDS | WINS | LOSSES | WORDS["draws"] | WORDS["yes"] | WORDS["no"]) - {"winner", "loser"}


def words(name: str) -> list[str]:
    """`Player1Won` gives player, 1, won. Each Chinese character is a word."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", name)
    return re.findall(r"\d+|[\u4e00-\u9fff]|[^\W\d_\u4e00-\u9fff]+", fold(spaced))


def says(name: str, kind: str) -> bool:
    return not WORDS[kind].isdisjoint(words(name))


def side_word(mark: str) -> str:
    """What is left of a side's mark without its fillers: `Team A` gives a, and `p1_` gives 1."""
    return " ".join([word for word in words(mark) if word not in WORDS["fillers"]] or words(mark)[:1])


def marks_of(first: Iterable[str], second: Iterable[str]) -> tuple[str, str]:
    """What a table calls its sides: the words that are in all of one side's headings, and not in the other's."""
    ours, theirs = (reduce(Counter.__and__, map(Counter, map(words, side))) for side in (first, second))
    return side_word(" ".join(ours - theirs)), side_word(" ".join(theirs - ours))


def are_winner_and_loser(first: str, second: str) -> bool:
    return bool(WINS & set(first.split()) and LOSSES & set(second.split()))


def is_bookkeeping(name: str) -> bool:
    """Whether a column's name says that it is not a unit, as `match_id`, `total points` and `tower hp` do."""
    only = bool(words(name)) and set(words(name)) <= WORDS["not_units"] | WORDS["scores"] | WORDS["prices"]
    is_measure = "".join([word for word in words(name) if word.isalpha()][-1:]) in WORDS["measures"]
    return only or is_measure or says(name, "never_units") or name == "#" or "%" in name[-2:]
