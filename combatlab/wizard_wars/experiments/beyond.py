"""Experiments beyond the paper. The searches choose their next games by the last ones, and take a `play` function.

`changes` are those of `jobs.series`, such as `STRONG`.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from combatlab.lab.jobs import Job, Play
from combatlab.point_costs import Matches, best_list, whole_prices
from combatlab.wizard_wars.experiments.costs import budget_prices
from combatlab.wizard_wars.experiments.jobs import at_prices, in_both_seats, labelled, series, trials
from combatlab.wizard_wars.games import Series, as_matches
from combatlab.wizard_wars.paper import TABLE_III
from combatlab.wizard_wars.rules.state import MAX_ARMY
from combatlab.wizard_wars.rules.units import BUDGET, FACTIONS, MOST_BOUGHT, RIVALS, get_rules
from combatlab.wizard_wars.settings import STRONGER, Beyond

STRONG: dict[str, Any] = {"pairings": [("strong", "strong")], "pairs_of_lists": None}
MENDED: dict[str, Any] = {"search": "author", "mended": ["first_child"]}


def duels(settings: Beyond) -> list[Job]:
    """The strong player against others, and with ten times the calls against itself; at the paper's LS costs."""
    bought, calls = at_prices(series(settings, stream="duel"), TABLE_III["LS"]), settings.calls
    assert bought is not None
    rows = {
        "against greedy": ("greedy", calls, settings.duel_games),
        "against the paper's player": ("balanced", calls, settings.duel_games),
        "with ten times the calls, against itself": ("strong", STRONGER * calls, max(1, settings.duel_games // 4)),
    }
    jobs = []
    for name, (opponent, own_calls, games) in rows.items():
        duel = replace(bought, pairings=[("strong", opponent)], calls=(own_calls, calls))
        jobs += in_both_seats(duel, games, settings.seed, match=name)
    return jobs


def whole_number_prices(
    settings: Beyond, training: pd.DataFrame, play: Play, games: int, leeway: float, **changes: Any
) -> pd.Series:
    """Prices that even out the factions, found in rounds of `games` games from those of least squares, marked up."""
    base, rules = series(settings, **changes), get_rules(settings.rules, settings.units)

    def play_round(prices: pd.Series, round_: int) -> Matches:
        costs = prices.astype(float).to_dict()
        bought = replace(base, stream=f"tuning {round_}", matchups=RIVALS, costs=costs, pairs_of_lists=None)
        return as_matches(play([bought.job(games, settings.seed)], "tuning"))

    rosters = {faction: rules.roster(faction) for faction in FACTIONS}
    start = (settings.markup * budget_prices(training, ["LS"])["LS"]).clip(1, BUDGET)
    return whole_prices(
        as_matches(training),
        rosters,
        play_round,
        BUDGET,
        settings.tuning_rounds,
        costs=start,
        room=MAX_ARMY - 1,
        seed=settings.seed,
        leeway=leeway,
    )


def learning_curve(settings: Beyond, games: pd.DataFrame, prices: pd.DataFrame, **changes: Any) -> list[Job]:
    """Trials of the costs from the first so many training games; `prices` are those from all of them."""
    jobs, methods = [], list(dict.fromkeys(settings.curve_methods))
    for size in sorted({size for size in settings.sizes if size < len(games)} | {len(games)}):
        fitted = prices[methods] if size == len(games) else budget_prices(games[:size], methods, settings.unplayed)
        tests = trials(series(settings, **changes), fitted, settings.other_games, settings.seed)
        jobs += labelled(tests, training_games=size)
    return jobs


def best_lists(settings: Beyond, prices: pd.DataFrame, play: Play, **changes: Any) -> pd.DataFrame:
    """For each column of prices and each faction: the best list found, and its score against its own faction."""
    rules, rows = get_rules(settings.rules, settings.units), []
    for name, costs in prices.items():
        if (bought := at_prices(series(settings, **changes), costs)) is None:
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


def _contest(base: Series, roster: list[str], settings: Beyond, play: Play) -> Callable[[np.ndarray, int], np.ndarray]:
    def results(lists: np.ndarray, stage: int) -> np.ndarray:
        armies = [dict(zip(roster, counts, strict=True)) for counts in lists.tolist()]
        seated = [(None, army) if row % 2 else (army, None) for row, army in enumerate(armies)]
        contest = replace(base, stream=f"best list {stage}", armies=seated)
        result = play([contest.job(len(lists), settings.seed)], "best list")["result"].to_numpy()
        return np.where(np.arange(len(lists)) % 2, 1 - result, result)

    return results
