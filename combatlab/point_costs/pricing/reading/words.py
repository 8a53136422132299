"""The words by which tables name their sides, their results and their other columns."""

import re

from combatlab.point_costs.pricing.reading.table import fold

# The first side's mark, then the second's. Colours have no order of their own, so they stand both ways round.
SIDES = (
    *(("a", "b"), ("l", "r"), ("1", "2"), ("0", "1"), ("x", "y"), ("left", "right"), ("first", "second")),
    *(("one", "two"), ("home", "away"), ("attacker", "defender"), ("attack", "defence"), ("attack", "defense")),
    *(
        ("att", "def"),
        ("atk", "def"),
        ("white", "black"),
        ("red", "blue"),
        ("blue", "red"),
        ("radiant", "dire"),
        ("us", "them"),
    ),
    *(("our", "their"), ("my", "opp"), ("my", "enemy"), ("ally", "enemy"), ("player", "opponent"), ("player", "enemy")),
)
SIDE_WORDS = frozenset(word for pair in SIDES for word in pair)
# Words that come with a side's mark and say nothing more, as in "Player 1 army".
_FILLERS = frozenset(["p", "t", "player", "team", "side", "army", "list", "units", "deck", "force", "roster"])

RESULTS = frozenset(["result", "results", "outcome", "winner", "winning", "won", "win", "wins"])
WEAKER_RESULTS = frozenset(["victor", "victory", "margin", "score", "label", "target", "y"])
AROUND_RESULTS = SIDE_WORDS | _FILLERS | {"match", "game", "battle", "final", "is", "did", "who", "diff", "difference"}
SCORES = frozenset(["score", "vp", "vps", "victory points", "goals"])
PRICES = frozenset(["cost", "costs", "price", "prices", "points", "pts"])

DRAWS = frozenset(
    ["draw", "drawn", "drew", "d", "tie", "tied", "0.5", "1/2", "1/2-1/2", "1\N{FRACTION SLASH}2", "=", "stalemate"]
)
WINS_AND_LOSSES = (
    (frozenset(["win", "won", "wins", "w", "victory"]), frozenset(["loss", "lost", "lose", "loses", "l", "defeat"])),
    (frozenset(["yes", "y", "t", "1"]), frozenset(["no", "n", "f", "0"])),
)
RESULT_VALUES = SIDE_WORDS.union(DRAWS, *(words for pair in WINS_AND_LOSSES for words in pair), ["true", "false"])

_NOT_UNITS = frozenset(
    """id index unnamed no nr number row seed date time timestamp year duration length seconds round rounds turn turns
    match game battle map mode type version patch cluster season player name race faction elo rating mmr rank budget
    total sum size value supply survivors remaining casualties losses kills note notes comment comments""".split()  # noqa: SIM905
).union(RESULTS, SCORES, PRICES, ["margin"])
_NEVER_IN_UNITS = frozenset(
    ["id", "unnamed", "elo", "mmr", "score", "survivors", "remaining", "casualties", "duration"]
)


def words(name: str) -> list[str]:
    """`Player1Won` gives player, 1, won."""
    return re.findall(r"\d+|[^\W\d_]+", fold(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)))


def side_word(mark: str) -> str:
    """What is left of a side's mark without its fillers: `Team A` gives a, and `p1_` gives 1."""
    parts = words(mark)
    return " ".join([word for word in parts if word not in _FILLERS] or parts[:1])


def is_bookkeeping(name: str) -> bool:
    """Whether a column's name says that it is not a unit, as `match_id` and `total points` do."""
    parts = words(name)
    return name == "#" or (bool(parts) and (_NOT_UNITS.issuperset(parts) or not _NEVER_IN_UNITS.isdisjoint(parts)))
