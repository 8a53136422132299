"""A round robin in any game: Elo ratings with intervals, the head-to-head table, and their plot."""

import itertools
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import special

from combatlab.lab import stats, tables
from combatlab.lab.errors import InputError, check_integer
from combatlab.lab.jobs import MAX_GAMES

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Player = TypeVar("Player")
Numbers = NDArray[np.float64]

MAX_PLAYERS = 64
_ELO = 400 / np.log(10)
_RESAMPLES = 1000


class Ratings(pd.DataFrame):  # type: ignore[misc]
    """A row for each player, best first.

    Its columns are the `win_ratio` against the field, and the Elo `rating` (mean 0) with its 95% interval `low` to
    `high`, from `n` games against each opponent.

    pairings: a row for each `player` and `opponent`, with the player's win ratio as value, low, high and n (starts).
    games: every game, with `first_player` and `second_player`.
    """

    _metadata = ["games", "pairings"]  # noqa: RUF012
    games: pd.DataFrame
    pairings: pd.DataFrame

    @property
    def head_to_head(self) -> pd.DataFrame:
        """The win ratio in percent of the player in each row against the player in each column."""
        percents = self.pairings.assign(**{end: 100 * self.pairings[end] for end in ("value", "low", "high")})
        return tables.grid(percents, "player", "opponent", ".0f").loc[self.index, list(self.index)]

    def draw(self, ax: "Axes | None" = None) -> "Axes":
        """Plot the ratings with their intervals."""
        import matplotlib.pyplot as plt

        return plot_ratings(self, ax or plt.subplots(figsize=(6, 1.2 + 0.3 * len(self)))[1])


def round_robin(
    players: Iterable[Player] | Mapping[str, Player],
    games: int,
    play: Callable[[Player, Player, int], pd.DataFrame],
    name: Callable[[Player], str],
    *,
    swap_seats: bool,
) -> Ratings:
    """Let each player meet each other in `games` games, and rate them. A dict names the players itself.

    play: gives a row for each of so many games, with `game` and the first player's `result`. Games that share a start
        are one sample; a column `start` says which they are, if `game` does not.
    name: names a player, and refuses an unknown one.
    swap_seats: play each start from both seats, which rounds `games` up to an even number. It is for games in which the
        seat matters, unless `play` swaps them itself.
    """
    named, games = _named(players, name), check_integer("games", games, 1, MAX_GAMES)
    pairs = (itertools.permutations if swap_seats else itertools.combinations)(named, 2)
    each = (games + 1) // 2 if swap_seats else games
    played = [
        play(named[one], named[other], each).assign(first_player=one, second_player=other) for one, other in pairs
    ]
    return rate(pd.concat(played, ignore_index=True))


def _named(players: Any, name: Callable[[Any], str]) -> dict[str, Any]:
    if isinstance(players, str) or not isinstance(players, Iterable):
        players = [players]
    entrants = list(players.values() if isinstance(players, Mapping) else players)
    if len(entrants) > MAX_PLAYERS:
        raise InputError(f"a round robin takes at most {MAX_PLAYERS} players, not {len(entrants)}")
    names = [name(player) for player in entrants]  # refuses an unknown one before any game is played
    named = dict(players) if isinstance(players, Mapping) else dict(zip(names, entrants, strict=True))
    if len(named) < max(2, len(entrants)):
        raise InputError("a round robin needs two or more players with different names: a dict can name them")
    return named


def rate(games: pd.DataFrame) -> Ratings:
    """Bradley-Terry ratings from rows with `game`, `first_player`, `second_player` and `result`.

    Each pairing gets half a win and half a loss besides its games (Jeffreys's prior), which keeps a perfect score
    finite. The interval is a Bayesian bootstrap of whole starts, since all pairings play the same ones. It weighs the
    added halves at random too, so it keeps a width when every game ends alike.
    """
    if missing := [column for column in ("game", "first_player", "second_player", "result") if column not in games]:
        raise InputError(f"the games to rate lack {', '.join(missing)}")
    if games.empty or not games["result"].between(0, 1).all():
        raise InputError("ratings need one or more games, each with a result from 0 to 1")
    seats, labels = pd.factorize(games[["first_player", "second_player"]].to_numpy().ravel())
    names, first, second = list(labels), seats[::2], seats[1::2]
    folded = pd.DataFrame(
        {
            "start": games["start" if "start" in games else "game"].to_numpy(),
            "one": np.minimum(first, second),
            "other": np.maximum(first, second),
            "result": np.where(first < second, games["result"], 1 - games["result"]),
        }
    )[first != second]
    results = folded.pivot_table("result", "start", ["one", "other"])
    pairs = np.array(list(results.columns), np.int64).reshape(-1, 2)
    signs = np.eye(len(names))[pairs[:, 0]] - np.eye(len(names))[pairs[:, 1]]
    if not len(pairs) or np.linalg.matrix_rank(signs) < len(names) - 1:
        raise InputError("ratings need games that link every player to every other, at least through third players")

    rating, low, high = _ratings(results.to_numpy(), signs)
    counts = folded.groupby(["one", "other"]).size().to_numpy()
    columns = {
        "win_ratio": 0.5 + signs.T @ (results.mean().to_numpy() - 0.5) / abs(signs).sum(axis=0),
        "rating": rating,
        "low": np.minimum(low, rating),
        "high": np.maximum(high, rating),
        "n": [counts[met != 0].min() for met in signs.T],
    }
    ranked = pd.DataFrame(columns, pd.Index(names, name="player")).sort_values("rating", ascending=False, kind="stable")
    table = Ratings(ranked)
    table.games = games
    table.pairings = pd.DataFrame(
        [
            (names[player], names[opponent], *stats.win_ratio(scores.dropna()))
            for (one, other), column in results.items()
            for player, opponent, scores in ((one, other, column), (other, one, 1 - column))
        ],
        columns=["player", "opponent", *stats.Estimate._fields],
    )
    return table


def _ratings(results: Numbers, signs: Numbers) -> tuple[Numbers, Numbers, Numbers]:
    """The ratings and the ends of their intervals, from a row for each start and a column for each pairing."""
    # Starts that went alike are weighed together. A pairing that did not play a start has neither won nor lost it.
    kinds, counts = np.unique(np.nan_to_num(np.hstack([results, 1 - results])), axis=0, return_counts=True)
    generator = np.random.default_rng(0)
    points = [counts @ kinds + 0.5] + [
        generator.standard_gamma(counts) @ kinds + generator.standard_gamma(0.5, kinds.shape[1])
        for _ in range(_RESAMPLES)
    ]
    fitted = _ELO * np.array([_strengths(each[: len(signs)], each[len(signs) :], signs) for each in points])
    low, high = np.quantile(fitted[1:], [0.025, 0.975], axis=0)
    return fitted[0], low, high


def _strengths(won: Numbers, lost: Numbers, signs: Numbers) -> Numbers:
    """The likeliest strengths with a mean of 0, by Newton's method in steps short enough not to overshoot."""
    strengths = np.zeros(signs.shape[1])
    for _ in range(100):
        chances = special.expit(signs @ strengths)
        slope = signs.T @ (won - (won + lost) * chances)
        curvature = (signs.T * ((won + lost) * chances * (1 - chances) + 1e-9)) @ signs
        step = np.linalg.solve(curvature + 1, slope)  # the 1 holds the mean still
        longest = abs(step).max()
        strengths += step / max(1, 2 * longest)
        if longest < 1e-6:
            break
    return strengths


def plot_ratings(table: pd.DataFrame, ax: "Axes") -> "Axes":
    """Draw a table of ratings, best at the top."""
    lengths = [table["rating"] - table["low"], table["high"] - table["rating"]]
    ax.errorbar(table["rating"], range(len(table)), xerr=lengths, fmt="o", capsize=2)
    ax.set_yticks(range(len(table)), [str(name) for name in table.index], parse_math=False)
    ax.set(xlabel="Elo rating", ylabel="player", ylim=(len(table) - 0.5, -0.5))
    ax.grid(visible=True)
    return ax
