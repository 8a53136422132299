"""What only the notebooks of version 0.2.0 call. They reach it through the table of aliases."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import pandas as pd

from combatlab.lab import tables
from combatlab.lab.claims import Claim
from combatlab.lab.jobs import Job, Play
from combatlab.point_costs import PAPER_ESTIMATORS, Matches, tune_factions
from combatlab.wizard_wars import paper
from combatlab.wizard_wars.claims import balance_findings, bias_found, cost_numbers, expert_findings, score_numbers
from combatlab.wizard_wars.experiments.costs import fit_costs, price_list
from combatlab.wizard_wars.experiments.jobs import at_prices, biased, labelled, series, training, trials, uncosted
from combatlab.wizard_wars.experiments.summaries import as_matches, score_summary
from combatlab.wizard_wars.paper import TABLE_VIII, UNCOSTED
from combatlab.wizard_wars.rules.units import FACTIONS, RIVALS, get_rules
from combatlab.wizard_wars.settings import STRONGER, Beyond, Costing, Variations

# A point of cost is worth about a point of win rate, and one per cent of the budget is 0.6 points.
_TUNING_SLOPE = 0.6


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


def price_and_try_biased(settings: Variations, play: Play) -> Priced:
    first = uncosted(biased(settings), settings.biased_games, settings.seed)
    fitted = fit_costs(play([first], "biased training"), PAPER_ESTIMATORS, settings.unplayed)
    jobs = trials(biased(settings), price_list(fitted), settings.biased_test_games, settings.seed)
    return Priced(fitted, score_summary(play([first, *jobs], "biased testing")))


def training_by_model(settings: Costing, models: Sequence[str]) -> list[Job]:
    return [job for model in models for job in labelled([training(settings, opponent_model=model)], model=model)]


def stronger(settings: Beyond) -> Job:
    """The first training games again, with the same lists and deployments, between players with ten times the calls."""
    return series(settings, calls=[STRONGER * settings.calls] * 2).job(
        settings.stronger_games, settings.seed, costs=UNCOSTED
    )


def tuned(settings: Beyond, costs: pd.Series, play: Play) -> pd.Series:
    """`costs` with one factor for each faction, found in five rounds of games; to a tenth of a point."""
    base, rules = series(settings), get_rules(settings.rules, settings.units)

    def play_round(prices: pd.Series, round_: int) -> Matches:
        bought = replace(base, stream=f"tuning {round_}", matchups=RIVALS, costs=prices.round(1).to_dict())
        return as_matches(play([bought.job(settings.tuning_games, settings.seed)], "tuning"))

    if at_prices(base, costs) is None:
        return costs
    rosters = {faction: rules.roster(faction) for faction in FACTIONS}
    return tune_factions(costs, rosters, play_round, slope=_TUNING_SLOPE).round(1)


def grid(summary: pd.DataFrame, rows: str, columns: str) -> pd.DataFrame:
    return tables.grid(summary, rows, columns, missing="none")


def biased_findings(fitted: pd.DataFrame, ordinary: pd.DataFrame, summary: pd.DataFrame) -> list[Claim]:
    return bias_found(fitted, ordinary)


def biased_numbers(fitted: pd.DataFrame, summary: pd.DataFrame) -> list[Claim]:
    """Our biased units are not the paper's, so its numbers are no claims on them."""
    return []


def numbers_under(rules: str, fitted: pd.DataFrame, summary: pd.DataFrame) -> list[Claim]:
    """The main tables again, from games under another rule set with LS's, ELS's and the experts' costs."""
    return [
        *cost_numbers(fitted, paper.TABLE_III, f"Table III, {rules} rules"),
        *score_numbers(summary, paper.TABLE_IV, f"Table IV, {rules} rules", [UNCOSTED, "LS", "ELS"]),
        *score_numbers(summary, paper.TABLE_V, f"Table V, {rules} rules", [UNCOSTED]),
        *score_numbers(summary, paper.TABLE_IX, f"Table IX, {rules} rules"),
    ]


def findings_under(rules: str, summary: pd.DataFrame) -> list[Claim]:
    return [
        *balance_findings(summary, f"Section VI-B, {rules} rules"),
        *expert_findings(summary, (), f"Section VI-D, {rules} rules"),
    ]
