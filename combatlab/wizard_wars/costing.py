"""STEP's experiment: games between random lists, costs fitted to them, and the balance of games at those costs."""

import functools
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from combatlab.lab import stats, tables
from combatlab.lab.errors import InputError
from combatlab.lab.jobs import Job, simulation
from combatlab.lab.seeds import game_seeds
from combatlab.lab.stats import Estimate, Z
from combatlab.point_costs import EQUILIBRATED_ESTIMATORS, Matches, can_field, estimate_costs, noise_floor
from combatlab.point_costs.estimators import average_weights, least_squares, solve_zero_sum
from combatlab.point_costs.matches import loss_interval
from combatlab.wizard_wars.games import BUDGET, RIVALS, Series, as_matches, checked_options, play_lap
from combatlab.wizard_wars.paper import MIRROR_MATCHES, PAIRS_OF_LISTS, RIVALRIES, UNCOSTED, UNITS
from combatlab.wizard_wars.rules.units import FACTIONS

BALANCE = (*RIVALRIES, "BL", "floor", "draws", "BL, no draws")
UNKNOWN = Estimate(math.nan, math.nan, math.nan, 0)

# Readings of the method: what a draw counts as, and which games equilibration leaves.
DRAWS = {"half a win": 0.5, "left out": math.nan, "a first-seat loss": 0.0}
KEPT = ("either list in the mix", "both in the mix", "generated from the mix", "undominated lists")

_POINTS = 100  # the paper's tables give its regressions' weights times this
_IN_THE_MIX = 1e-9


def design(rules: str, search: str, opponent_model: str, units: Any, calls: int) -> Series:
    """The paper's training games, of which every other series is a variation. `units` may be a command line's text."""
    import yaml

    try:
        units = yaml.safe_load(units) if isinstance(units, str) else units
    except yaml.YAMLError:
        raise InputError(f"give units as in {{elf_ranged: {{damage: 1}}}}, not {units!r}") from None
    options = {"rules": rules, "search": search, "opponent_model": opponent_model, "units": units, "calls": calls}
    checked = checked_options(options)
    series = Series("training", pairs_of_lists=PAIRS_OF_LISTS, **{name: checked[name] for name in options})
    rosters = series.rule_set.rosters
    if tuple(rosters) != FACTIONS or not all(name in rosters[name.partition("_")[0]] for name in UNITS):
        raise InputError("the notebooks need the paper's factions and units: to add or remove one, call play_games")
    return series


def uncosted(series: Series, games: int, seed: int) -> list[Job]:
    """Games between random lists, a job for each time through the `pairs` of them, so a longer run keeps the first."""
    pairs = series.pairs_of_lists * len(series.matchups) if series.pairs_of_lists else games
    first = series.job(min(pairs, games), seed, costs=UNCOSTED, pairs=pairs)
    return [first] + [
        replace(first, function=play_lap, parameters={**first.parameters, "skip": skip}, games=min(pairs, games - skip))
        for skip in range(pairs, games, pairs)
    ]


def at_prices(series: Series, costs: pd.Series) -> Series | None:
    """The series between rival factions that buy their lists; None if one can field nothing, which is a failed fit."""
    costs = costs.reindex(series.rule_set.names, fill_value=0)  # the paper did not price a user's own units
    if not all(can_field(costs[roster], BUDGET) for roster in series.rule_set.rosters.values()):
        return None
    return replace(series, stream="test", matchups=RIVALS, costs=costs.astype(float).to_dict(), pairs_of_lists=None)


def trials(
    series: Series, prices: pd.DataFrame, games: int, seed: int, labels: Mapping[str, Any] | None = None, **changes: Any
) -> list[Job]:
    """Fresh games at each column of prices, but a failed fit's. Equal prices get the same games."""
    bought = {name: at_prices(series, costs) for name, costs in prices.items()}
    return [
        replace(each, **changes).job(games, seed, costs=name, **labels or {}) for name, each in bought.items() if each
    ]


def fitting(games: pd.DataFrame, resamples: int, seed: int, **how: Any) -> Job:
    """Fits to the `uncosted` games, as sample 0, and to each resample. They are slow, so they are stored as games are.

    `how` is the `methods` and `unplayed` of `estimate_costs`, or else `readings`, each with its choices.
    """
    lists = games.head(int(games["pairs"].iloc[0])).filter(regex="^(faction|first|second)_")
    parameters = {"lists": lists.to_dict("list"), "results": games["result"].tolist(), **how}
    return Job("wizard wars fits", fit_samples, parameters, 1 + resamples, seed, batch=4)


@simulation("wizard_wars.fits", version=1)
def fit_samples(samples: range, seed: int, lists: Any, results: Sequence[float], **how: Any) -> pd.DataFrame:
    """A row per sample (`game`), `reading`, method (`costs`) and `unit`, with the cost in points as `value`.

    The results go through the pairs of `lists` again and again. A resample draws pairs, each with all its games.
    """
    pairs, rows = pd.DataFrame(lists), []
    pair = np.arange(len(results)) % len(pairs)
    matches = as_matches(pairs.iloc[pair].assign(result=results))
    for sample, luck in zip(samples, game_seeds(seed, samples, "resample").tolist(), strict=True):
        drawn = np.random.default_rng(luck).integers(len(pairs), size=len(pairs)) if sample else range(len(pairs))
        resample = matches[np.repeat(np.arange(len(pair)), np.bincount(drawn, minlength=len(pairs))[pair])]
        if "readings" in how:
            fits = list(_by_reading(resample, how["readings"]))
        else:
            methods = [method for method in how["methods"] if not sample or method in ("LS", "ELS")]
            fits = [(0, name, fit) for name, fit in estimate_costs(resample, methods, how["unplayed"]).items()]
        for reading, method, weights in fits:
            costs = zip(matches.units, np.round(_POINTS * weights, 4), strict=True)
            rows += [(sample, reading, method, unit, cost) for unit, cost in costs]
    return pd.DataFrame(rows, columns=["game", "reading", "costs", "unit", "value"])


def _by_reading(matches: Matches, readings: Mapping[str, Mapping[str, Any]]) -> Iterator[tuple[int, Any, Any]]:
    matchups = list(matches.matchups())

    @functools.cache
    def fits(draw: str, unplayed: float) -> np.ndarray:
        return np.array([_fit_each_way(matchup, DRAWS[draw], unplayed) for matchup in matchups])

    for number, choices in readings.items():
        weights = fits(choices["a draw is"], choices["unplayed"])[:, :, : 2 if choices["seats"] == "both" else 1]
        for method, way in (("LS", -1), ("ELS", KEPT.index(choices["games"]))):
            yield int(number), method, average_weights(weights[:, way].reshape(-1, len(matches.units)), False)


def _fit_each_way(matchup: Matches, draw: float, unplayed: float) -> list[np.ndarray]:
    """The `_weights` of the games that each of `KEPT` leaves, and last of all games."""
    coded = np.where(matchup.result == 0.5, draw, matchup.result)
    first, second, result = (column[~np.isnan(coded)] for column in (matchup.first, matchup.second, coded))
    if not len(result):
        return [_weights(first, second, result)] * (len(KEPT) + 1)
    row, column = (pd.DataFrame(side).groupby([*range(side.shape[1])]).ngroup().to_numpy() for side in (first, second))
    firsts, seconds = first[np.unique(row, return_index=True)[1]], second[np.unique(column, return_index=True)[1]]
    payoff = pd.Series(result).groupby([row, column]).mean().unstack(fill_value=unplayed).sort_index(axis=1).to_numpy()
    rows, columns = (mix > _IN_THE_MIX for mix in solve_zero_sum(payoff))
    undominated = _undominated(payoff)[row] & _undominated(-payoff.T)[column]
    either, both, left, every = (
        _weights(first[kept], second[kept], result[kept])
        for kept in (rows[row] | columns[column], rows[row] & columns[column], undominated, slice(None))
    )
    one, other = np.nonzero(np.outer(rows, columns))
    return [either, both, _weights(firsts[one], seconds[other], payoff[one, other]), left, every]


def _weights(first: np.ndarray, second: np.ndarray, result: np.ndarray) -> np.ndarray:
    """A row of least squares weights for each seat; NaN where it never fielded the unit."""
    counts = np.hstack([first, -second], dtype=np.float64)
    fielded, weights = counts.any(axis=0), np.full(counts.shape[1], np.nan)
    if fielded.any():
        weights[fielded] = least_squares(counts[:, fielded], result)
    return weights.reshape(2, -1)


def _undominated(payoff: np.ndarray) -> np.ndarray:
    """The rows that no other row equals or beats everywhere, and beats somewhere."""
    at_least = np.array([(payoff >= row).all(axis=1) for row in payoff])  # [i, j]: row j is as good as row i
    return ~(at_least & ~at_least.T).any(axis=1)


def cost_summary(fits: pd.DataFrame, games: int) -> pd.DataFrame:
    """Each method's cost of each unit. The elastic nets borrow the error that LS or ELS has over the resamples."""
    whole = fits.loc[fits["game"] == 0, ["costs", "unit", "value"]].reset_index(drop=True)
    errors = fits[fits["game"] > 0].groupby(["costs", "unit"])["value"].std()
    like = np.where(whole["costs"].isin(EQUILIBRATED_ESTIMATORS), "ELS", "LS")
    margin = Z * errors[list(zip(like, whole["unit"], strict=True))].to_numpy()
    margin[margin == 0] = 0.5  # a cost that is 0 in every resample is known no better than it is rounded for play
    return whole.assign(low=(whole["value"] - margin).clip(lower=0), high=whole["value"] + margin, n=games)


def price_list(costs: pd.DataFrame, by: str | list[str] = "costs") -> pd.DataFrame:
    """A row per unit and a column for each of `by`, in whole points as the paper plays them."""
    return costs.pivot_table("value", "unit", by, sort=False).round().astype(int)


def scored(games: pd.DataFrame) -> pd.DataFrame:
    """The games with the paper's name for their `matchup`, and its `score`."""
    matchup, score = np.full(len(games), "", object), games["result"].to_numpy(float, copy=True)
    first, second = ({name: (games[f"faction_{seat}"] == name).to_numpy() for name in FACTIONS} for seat in (1, 2))
    for name, (one, other) in (RIVALRIES | MIRROR_MATCHES).items():
        swapped = first[other] & second[one] & (one != other)
        matchup[swapped | first[one] & second[other]] = name
        score[swapped] = 1 - score[swapped]
    return games.filter(["game", "pairs", "costs", "sample"]).assign(matchup=matchup, score=score)


def _rate(games: pd.DataFrame, column: str = "score") -> Estimate:
    """A mean in per cent. Training plays each of its `pairs` of lists several times, which is one sample."""
    if games.empty:
        return UNKNOWN
    if "pairs" not in games or games["pairs"].isna().any():
        return stats.win_ratio(games[column]).percent()
    estimate = stats.win_ratio(games[column].groupby(games["game"] % games["pairs"]).mean()).percent()
    shift = 100 * games[column].mean() - estimate.value  # pairs may have unequal numbers of games
    value, low, high = np.clip(np.add(estimate[:3], shift), 0, 100).tolist()
    return Estimate(value, low, high, len(games))


def score_summary(games: pd.DataFrame) -> pd.DataFrame:
    """For each of `costs`, a row per `measure`: the matchups' win rates in per cent, and what sums them up.

    `BL` is Balance Loss, and `floor` the loss that luck alone gives so many games. Draws pull it towards 0, so `draws`
    gives their share between different factions, and `BL, no draws` the loss over the other games. `mirrors` is the
    first player's win rate within a faction.
    """

    def rates(games: pd.DataFrame, matchups: Iterable[str] = RIVALRIES) -> dict[str, Estimate]:
        return {name: _rate(games[games["matchup"] == name]) for name in matchups}

    def loss(rates: Mapping[str, Estimate]) -> Estimate:
        return loss_interval(list(rates.values())) if all(rate.n for rate in rates.values()) else UNKNOWN

    rows = []
    for costs, group in scored(games).eval("drawn = score == 0.5").groupby("costs", sort=False):
        rivals, mirrors = (group[group["matchup"].isin(names)] for names in (RIVALRIES, MIRROR_MATCHES))
        scores = rates(rivals)
        like_so_many_games = [max(1, (100 * Z / (rate.high - rate.low)) ** 2) for rate in scores.values()]
        scores["BL"] = loss(scores)
        scores["floor"] = stats.exact(noise_floor(like_so_many_games), len(rivals)) if scores["BL"].n else UNKNOWN
        scores |= {"draws": _rate(rivals, "drawn"), "BL, no draws": loss(rates(rivals[~rivals["drawn"]]))}
        scores |= rates(mirrors, MIRROR_MATCHES) | {"mirrors": _rate(mirrors)}
        rows += [(costs, measure, *estimate, rivals["drawn"].mean()) for measure, estimate in scores.items()]
    return pd.DataFrame(rows, columns=["costs", "measure", *Estimate._fields, "stalemates"])


def found(summary: pd.DataFrame, costs: str, measure: str = "BL") -> Estimate:
    """One estimate of a summary. Costs from a failed fit were not played, and have none."""
    return next(iter(stats.estimates(summary[(summary["costs"] == costs) & (summary["measure"] == measure)])), UNKNOWN)


def loss_in_words(summary: pd.DataFrame, costs: str, samples: str = "games") -> str:
    """A Balance Loss for a sentence, with what it takes to judge it."""
    loss, draws = found(summary, costs), found(summary, costs, "draws")
    if not loss.n:
        return "unknown (the fit failed)"
    return f"{loss.value:.1f} ({loss.low:.1f} to {loss.high:.1f}; {loss.n:,} {samples}, {draws.value:.0f}% drawn)"


def beside_paper(table: pd.DataFrame, printed: pd.DataFrame) -> pd.DataFrame:
    """The table, with each of the paper's columns after ours of the same name."""
    for name in printed.columns.intersection(table.columns):
        texts = printed[name].map("{:g}".format).reindex(table.index, fill_value="")
        table.insert(list(table.columns).index(name) + 1, f"{name}, paper", texts)
    return table


def score_table(
    summary: pd.DataFrame, names: Iterable[str], papers: pd.DataFrame | None = None, measures: Sequence[str] = BALANCE
) -> pd.DataFrame:
    """Tables IV, V, VII and IX: a row for each of the named costs. Those of a failed fit read "none"."""
    rows = [(name, measure, *found(summary, name, measure)) for name in names for measure in measures]
    tidy = pd.DataFrame(rows, columns=["costs", "measure", *Estimate._fields])
    table = tables.grid(tidy, "costs", "measure")
    table.insert(0, "games", tidy[tidy["measure"].isin(measures[:3])].groupby("costs")["n"].sum())  # three matchups
    return table if papers is None else beside_paper(table, papers.pivot_table("value", "costs", "measure"))
