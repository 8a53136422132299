"""Rating the players of any game: Elo ratings with intervals, the head-to-head table, and their plot."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from combatlab.lab import stats, tables
from combatlab.lab.errors import InputError

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Numbers = NDArray[np.float64]

_ELO = 400 / np.log(10)
_RESAMPLES = 1000
_CELLS_AT_ONCE = 80_000  # of the resamples that are fitted together, which then stay in the cache


class Ratings(pd.DataFrame):  # type: ignore[misc]
    """A row for each player, best first.

    Its columns are the `win_ratio` against the field, and the Elo `rating` (mean 0) with its 95% interval `low` to
    `high`, from `n` games against each opponent. A round robin adds the `forfeits`.

    pairings: a row for each `player` and `opponent`, with the player's win ratio as value, low, high and n (starts).
    games: every game, with `first_player` and `second_player`.
    faults: for each player that forfeited, its first fault with the traceback.
    """

    _metadata = ["faults", "games", "pairings"]  # noqa: RUF012
    faults: dict[str, str]
    games: pd.DataFrame
    pairings: pd.DataFrame

    @property
    def head_to_head(self) -> pd.DataFrame:
        """The win ratio in percent of the player in each row against the player in each column."""
        percents = self.pairings.assign(**{end: 100 * self.pairings[end] for end in ("value", "low", "high")})
        return tables.grid(percents, "player", "opponent", ".0f").loc[self.index, list(self.index)]

    def draw(self, ax: "Axes | None" = None) -> "Axes":
        """Plot the ratings with their intervals, best at the top."""
        import matplotlib.pyplot as plt

        ax = ax or plt.subplots(figsize=(6, 1.2 + 0.3 * len(self)))[1]
        lengths = [self["rating"] - self["low"], self["high"] - self["rating"]]
        ax.errorbar(self["rating"], range(len(self)), xerr=lengths, fmt="o", capsize=2)
        ax.set_yticks(range(len(self)), [str(name) for name in self.index], parse_math=False)
        ax.set(xlabel="Elo rating", ylabel="player", ylim=(len(self) - 0.5, -0.5))
        ax.grid(visible=True)
        return ax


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

    rating, low, high = _ratings(results.to_numpy(), pairs, len(names))
    counts = folded.groupby(["one", "other"]).size().to_numpy()
    columns = {
        "win_ratio": 0.5 + signs.T @ (results.mean().to_numpy() - 0.5) / abs(signs).sum(axis=0),
        "rating": rating,
        "low": np.minimum(low, rating),
        "high": np.maximum(high, rating),
        "n": [counts[met != 0].min() for met in signs.T],
    }
    faults: dict[str, str] = {}
    if "forfeit" in games:
        lost, culprits = games["forfeit"].to_numpy(bool), np.where(games["result"] == 0, first, second)
        columns["forfeits"] = np.bincount(culprits[lost], minlength=len(names))
        for culprit, fault in zip(culprits[lost], games["fault"][lost], strict=True):
            faults.setdefault(names[culprit], fault)
    ranked = pd.DataFrame(columns, pd.Index(names, name="player")).sort_values("rating", ascending=False, kind="stable")
    table = Ratings(ranked)
    table.games, table.faults = games, faults
    table.pairings = pd.DataFrame(
        [
            (names[player], names[opponent], *stats.win_ratio(scores[~np.isnan(scores)]))
            for (one, other), column in zip(pairs, results.to_numpy().T, strict=True)
            for player, opponent, scores in ((one, other, column), (other, one, 1 - column))
        ],
        columns=["player", "opponent", *stats.Estimate._fields],
    )
    return table


def _ratings(results: Numbers, pairs: NDArray[np.int64], players: int) -> tuple[Numbers, Numbers, Numbers]:
    """The ratings and the ends of their intervals, from a row for each start and a column for each pairing."""
    # Starts that went alike are weighed together. A pairing that did not play a start has neither won nor lost it.
    kinds, counts = np.unique(np.nan_to_num(np.hstack([results, 1 - results])), axis=0, return_counts=True)
    generator, cells = np.random.default_rng(0), tuple(np.vstack([pairs, pairs[:, ::-1]]).T)

    def fit(weights: Numbers, halves: Numbers | float, start: Numbers) -> Numbers:
        won = np.zeros((len(weights), players, players))
        won[:, *cells] = weights @ kinds + halves
        return _strengths(won, start)

    best, fitted = fit(counts[None].astype(float), 0.5, np.zeros((1, players))), []
    shapes = np.concatenate([counts, np.full(kinds.shape[1], 0.5)])
    at_once = max(1, _CELLS_AT_ONCE // max(players**2, len(shapes)))
    for done in range(0, _RESAMPLES, at_once):
        draws = generator.standard_gamma(shapes, (min(at_once, _RESAMPLES - done), len(shapes)))
        fitted.append(fit(draws[:, : len(counts)], draws[:, len(counts) :], best))
    low, high = _ELO * np.quantile(np.vstack(fitted), [0.025, 0.975], axis=0)
    return _ELO * best[0], low, high


def _strengths(won: Numbers, strengths: Numbers) -> Numbers:
    """The likeliest strengths with a mean of 0 for each table of wins, by Newton's method in steps that are short."""
    met, wins, own = won + won.transpose(0, 2, 1), won.sum(axis=2), np.arange(won.shape[1])
    for _ in range(100):
        powers = np.exp(strengths)[:, :, None]
        chances = powers / (powers + powers.transpose(0, 2, 1))
        expected = met * chances
        curvature = expected * (chances - 1) - 1e-9
        curvature[:, own, own] -= curvature.sum(axis=2)
        step = np.linalg.solve(curvature + 1, (wins - expected.sum(axis=2))[..., None])[..., 0]  # the 1 holds the mean
        longest = abs(step).max(axis=1, keepdims=True)
        strengths = strengths + step / np.maximum(1, 2 * longest)
        if longest.max() < 1e-6:
            break
    return strengths
