"""The experiments, as jobs. Those that choose their next games by the last ones take a function that plays jobs."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from combatlab.lab.jobs import Job, Play
from combatlab.lab.runner import count_workers
from combatlab.point_costs import PAPER_ESTIMATORS, Matches, best_list, can_field, tune_factions
from combatlab.wizard_wars.experiments.costs import budget_prices, fit_costs, price_list
from combatlab.wizard_wars.experiments.summaries import as_matches, score_summary
from combatlab.wizard_wars.games import PAIRS_OF_LISTS, Series
from combatlab.wizard_wars.paper import TABLE_VIII, UNCOSTED
from combatlab.wizard_wars.players.table import PAPER_CALLS
from combatlab.wizard_wars.rules.units import (
    BUDGET,
    FACTIONS,
    MIRRORS,
    MOST_BOUGHT,
    RIVALS,
    UnitChanges,
    get_rules,
    unit_names,
)
from combatlab.wizard_wars.settings import STRONGER, Beyond, Costing, Strength, Variations, WizardWars

OPPONENTS = ("random", "greedy", "script", "balanced")
_SECONDS_A_GAME = 0.025  # at the paper's budget, on the machine of docs/wizard-wars.md
# A point of cost is worth about a point of win rate, and one per cent of the budget is 0.6 points.
_TUNING_SLOPE = 0.6


def announce(settings: WizardWars) -> None:
    """At the paper's scale, say how long the notebook will take."""
    if settings.scale == "paper":
        minutes = settings.workload() * settings.calls / PAPER_CALLS * _SECONDS_A_GAME / 60
        workers = count_workers(settings.workers)
        print(
            f"{settings.notebook} takes about {minutes:,.0f} minutes of one fast core, or {minutes / workers:,.0f} on "
            f"{workers}. If it is interrupted, it goes on from where it stopped.",
            file=sys.stderr,
        )


def series(settings: WizardWars, **changes: Any) -> Series:
    """The paper's training games under these settings; every other series is a change to them."""
    calls = settings.calls, settings.calls
    training = Series("training", settings.rules, settings.units, calls=calls, opponent_model=settings.opponent_model)
    return replace(training, **{"pairs_of_lists": PAIRS_OF_LISTS, **changes})


def training(settings: WizardWars, **changes: Any) -> Job:
    return series(settings, **changes).job(settings.games, settings.seed, costs=UNCOSTED)


def trials(base: Series, prices: pd.DataFrame, games: int, seed: int, mirror_games: int = 0) -> list[Job]:
    """Fresh games at each column of prices. Prices at which a faction can field nothing are a failed fit, and get none.

    Equal prices get the very same games, so that noise cannot seem to tell two methods apart.
    """
    jobs = []
    for name, costs in prices.items():
        if (bought := _at_prices(base, costs)) is not None:
            jobs.append(replace(bought, stream="test", matchups=RIVALS).job(games, seed, costs=name))
            if mirror_games:
                jobs.append(replace(bought, stream="mirror test", matchups=MIRRORS).job(mirror_games, seed, costs=name))
    return jobs


def _at_prices(base: Series, costs: pd.Series) -> Series | None:
    rules = get_rules(base.rules, base.units)
    costs = costs.reindex(unit_names(rules), fill_value=0)  # the experts did not price a user's own units
    if not all(can_field(costs[rules.roster(faction)], BUDGET) for faction in FACTIONS):
        return None
    return replace(base, costs=costs.astype(float).to_dict(), pairs_of_lists=None)


class Priced(NamedTuple):
    """Costs from a training run, and the scores of that run and of the trials at those costs."""

    fitted: pd.DataFrame
    summary: pd.DataFrame


def price_and_try(settings: Costing, play: Play, experts: bool = True, **changes: Any) -> Priced:
    """Train, fit LS and ELS, and try their costs and the experts'."""
    base, first = series(settings, **changes), training(settings, **changes)
    fitted = fit_costs(play([first], "training"), ("LS", "ELS"), settings.unplayed)
    jobs = trials(base, price_list(fitted), settings.test_games, settings.seed)
    jobs += trials(base, TABLE_VIII, settings.test_games, settings.seed) if experts else []
    return Priced(fitted, score_summary(play([first, *jobs], "testing")))


def biased(settings: Variations) -> Series:
    """The paper's biased experiment: changed units, the balanced heuristic alone, and new lists for every game."""
    pairings = [("balanced", "balanced")]
    return series(settings, units=settings.all_biased_units(), pairings=pairings, pairs_of_lists=None)


def price_and_try_biased(settings: Variations, play: Play) -> Priced:
    first = biased(settings).job(settings.biased_games, settings.seed, costs=UNCOSTED)
    fitted = fit_costs(play([first], "biased training"), PAPER_ESTIMATORS, settings.unplayed)
    jobs = trials(biased(settings), price_list(fitted), settings.biased_test_games, settings.seed)
    return Priced(fitted, score_summary(play([first, *jobs], "biased testing")))


def training_by_model(settings: Costing, models: Sequence[str]) -> list[Job]:
    return [_labelled(training(settings, opponent_model=model), model=model) for model in models]


def _labelled(job: Job, **labels: Any) -> Job:
    return replace(job, labels={**job.labels, **labels})


def strength(settings: Strength) -> list[Job]:
    """Balanced MCTS at each budget against each opponent, with one of each unit on both sides."""
    rules = get_rules(settings.rules, settings.units)
    armies = [[dict.fromkeys(rules.roster(faction), 1)] * 2 for faction in FACTIONS]
    jobs = []
    for opponent in OPPONENTS:
        for budget in dict.fromkeys(settings.budgets):
            duel = series(settings, stream="strength", matchups=MIRRORS, armies=armies)
            duel = replace(duel, pairings=[("balanced", opponent)], calls=(budget, settings.calls))
            jobs += _in_both_seats(duel, settings, opponent=opponent, budget=budget)
    return jobs


def outnumbered(settings: WizardWars, units: UnitChanges, unit: str, foe: str, counts: Sequence[int]) -> list[Job]:
    """One `unit` against each number of `foe`, kings included, under the balanced player."""
    types = get_rules(settings.rules, units).units
    duel = series(settings, stream="outnumbered", units=units, pairings=[("balanced", "balanced")])
    duel = replace(duel, matchups=[(types[unit].faction, types[foe].faction)])
    duels = {count: replace(duel, armies=[({unit: 1}, {foe: count})]) for count in counts}
    return [job for count, each in duels.items() for job in _in_both_seats(each, settings, unit=unit, foes=count)]


def _in_both_seats(duel: Series, settings: WizardWars, **labels: Any) -> list[Job]:
    """Half of the games as they are, and half with the sides swapped; `seat` is where the first side sits."""
    sides = {name: [pair[::-1] for pair in getattr(duel, name)] for name in ("matchups", "pairings", "armies")}
    swapped = replace(duel, calls=duel.calls[::-1], **sides)  # type: ignore[arg-type]
    halves = (duel, (settings.games + 1) // 2), (swapped, settings.games // 2)
    return [
        replace(half, stream=f"{duel.stream} {seat}", pairs_of_lists=None).job(
            games, settings.seed, seat=seat, **labels
        )
        for seat, (half, games) in enumerate(halves)
        if games
    ]


def stronger(settings: Beyond) -> Job:
    """The first training games again, with the same lists and deployments, between players with ten times the calls."""
    return series(settings, calls=[STRONGER * settings.calls] * 2).job(
        settings.stronger_games, settings.seed, costs=UNCOSTED
    )


def learning_curve(settings: Beyond, games: pd.DataFrame, prices: pd.DataFrame) -> list[Job]:
    """Trials of the costs from the first so many training games; `prices` are those from all of them."""
    jobs, methods = [], list(dict.fromkeys(settings.curve_methods))
    for size in sorted({size for size in settings.sizes if size < len(games)} | {len(games)}):
        fitted = prices[methods] if size == len(games) else budget_prices(games[:size], methods, settings.unplayed)
        for job in trials(series(settings), fitted, settings.test_games, settings.seed):
            jobs.append(_labelled(job, training_games=size))
    return jobs


def tuned(settings: Beyond, costs: pd.Series, play: Play) -> pd.Series:
    """`costs` with one factor for each faction, found in five rounds of games; to a tenth of a point."""
    base, rules = series(settings), get_rules(settings.rules, settings.units)

    def play_round(prices: pd.Series, round_: int) -> Matches:
        bought = replace(base, stream=f"tuning {round_}", matchups=RIVALS, costs=prices.round(1).to_dict())
        return as_matches(play([bought.job(settings.tuning_games, settings.seed)], "tuning"))

    if _at_prices(base, costs) is None:
        return costs
    rosters = {faction: rules.roster(faction) for faction in FACTIONS}
    return tune_factions(costs, rosters, play_round, slope=_TUNING_SLOPE).round(1)


def best_lists(settings: Beyond, prices: pd.DataFrame, play: Play) -> pd.DataFrame:
    """For each column of prices and each faction: the best list found, and its score against its own faction."""
    rules, rows = get_rules(settings.rules, settings.units), []
    for name, costs in prices.items():
        if (bought := _at_prices(series(settings), costs)) is None:
            continue
        for faction in FACTIONS:
            roster = rules.roster(faction)
            contest = _contest(replace(bought, matchups=[(faction, faction)]), roster, settings, play)
            games = settings.search_games
            best = best_list(costs[roster], BUDGET, contest, games, games // 4, MOST_BOUGHT, settings.seed)
            units = zip(best.counts, roster, strict=True)
            army = ", ".join(f"{count} {unit.removeprefix(f'{faction}_')}" for count, unit in units if count)
            rows.append((name, faction, army, best.candidates, best.win_rate, best.low, best.high, best.games))
    return pd.DataFrame(rows, columns=["costs", "faction", "best list", "lists tried", "value", "low", "high", "n"])


def _contest(base: Series, roster: list[str], settings: Costing, play: Play) -> Callable[[np.ndarray, int], np.ndarray]:
    def results(lists: np.ndarray, stage: int) -> np.ndarray:
        armies = [dict(zip(roster, counts, strict=True)) for counts in lists.tolist()]
        seated = [(None, army) if row % 2 else (army, None) for row, army in enumerate(armies)]
        contest = replace(base, stream=f"best list {stage}", armies=seated)
        result = play([contest.job(len(lists), settings.seed)], "best list")["result"].to_numpy()
        return np.where(np.arange(len(lists)) % 2, 1 - result, result)

    return results
