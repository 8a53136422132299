"""From played games to win rates and Balance Loss, with intervals."""

import math

import numpy as np
import pandas as pd
from scipy import special

from combatlab.lab.stats import Estimate, estimate_at, select, summarise, win_ratio
from combatlab.point_costs import Matches, balance_loss

# The paper's names for its matchups. The score is the first-named faction's, or in a mirror the first player's.
RIVALRIES = {"EvD": ("elf", "dwarf"), "EvO": ("elf", "orc"), "OvD": ("orc", "dwarf")}
MIRROR_MATCHES = {"DvD": "dwarf", "EvE": "elf", "OvO": "orc"}
UNKNOWN = Estimate(math.nan, -math.inf, math.inf, 0)


def as_matches(games: pd.DataFrame) -> Matches:
    """The rows of `play_games` in the form that `point_costs.estimate_costs` takes."""
    units = [column.removeprefix("first_") for column in games.columns if column.startswith("first_")]
    first, second = (games[[f"{side}_{unit}" for unit in units]] for side in ("first", "second"))
    return Matches(units, first, second, games["result"], games["faction_1"].tolist(), games["faction_2"].tolist())


def _results(games: pd.DataFrame, first: str, second: str) -> pd.Series:
    return games["result"][(games["faction_1"] == first) & (games["faction_2"] == second)]


def matchup_scores(games: pd.DataFrame) -> dict[str, Estimate]:
    """Each matchup's win rate in per cent (a draw is half a win), `BL`, and the first player's in all `mirrors`."""
    scores = {
        name: win_ratio([*_results(games, one, other), *(1 - _results(games, other, one))]).percent()
        for name, (one, other) in RIVALRIES.items()
    }
    scores["BL"] = loss_estimate(list(scores.values()))
    scores |= {name: win_ratio(_results(games, one, one)).percent() for name, one in MIRROR_MATCHES.items()}
    return scores | {"mirrors": win_ratio(games["result"][games["faction_1"] == games["faction_2"]]).percent()}


def loss_estimate(rates: list[Estimate]) -> Estimate:
    """Balance Loss with a 95% interval.

    The loss is a distance from 50%, so noise can only inflate a small one, and a bootstrap never reaches 0. Its square
    over its variance is noncentral chi-squared, and the interval holds the true losses under which ours is not rare.
    """
    if not all(rate.n for rate in rates):
        return UNKNOWN
    loss, error = balance_loss([rate.value for rate in rates]), _loss_error(rates)
    observed = (loss / error) ** 2

    def bound(chance: float) -> float:
        possible = special.chdtr(len(rates), observed) > chance
        return error * math.sqrt(special.chndtrinc(observed, len(rates), chance)) if possible else 0.0

    worst = balance_loss([100] * len(rates))
    return Estimate(loss, min(loss, bound(0.975)), min(worst, max(loss, bound(0.025))), sum(rate.n for rate in rates))


def _loss_error(rates: list[Estimate]) -> float:
    """A matchup's standard error, on the scale of Balance Loss."""
    errors = np.array([(rate.high - rate.low) / 2 for rate in rates]) / special.ndtri(0.975)
    return math.sqrt(np.mean(errors**2) * 2 / (2 * len(rates) - 1))


def score_summary(games: pd.DataFrame, by: str | list[str] = "costs") -> pd.DataFrame:
    """`matchup_scores` for each group of games: a row per group and `measure`."""
    keys = [by] if isinstance(by, str) else by
    rows = [
        (*key, measure, *estimate)
        for key, group in games.groupby(keys, sort=False)
        for measure, estimate in matchup_scores(group).items()
    ]
    return pd.DataFrame(rows, columns=[*keys, "measure", *Estimate._fields])


def found(summary: pd.DataFrame, **labels: object) -> Estimate:
    """The estimate with these labels. Costs from a failed fit were not played, and have none."""
    return estimate_at(summary, **labels) if len(select(summary, **labels)) else UNKNOWN


def duel_summary(games: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """The win rate in per cent of the side that sat in `seat`, for each group."""
    scored = games.assign(score=games["result"].where(games["seat"] == 0, 1 - games["result"]))
    return summarise(scored, by, "score", lambda scores: win_ratio(scores).percent())


def curve_summary(games: pd.DataFrame) -> pd.DataFrame:
    """Balance Loss for each method and number of `training_games`; games without that label are left out."""
    if "training_games" not in games:
        return pd.DataFrame(columns=["costs", "training_games", "measure", *Estimate._fields])
    tried = games.dropna(subset="training_games").astype({"training_games": int})
    return select(score_summary(tried, ["costs", "training_games"]), measure="BL")


def game_lengths(games: pd.DataFrame, by: str) -> pd.DataFrame:
    """How the games of each group went."""
    table = games.assign(draw=100 * (games["result"] == 0.5), millions=games["calls"] / 1e6).groupby(by, sort=False)
    columns = {
        "games": table.size(),
        "draws, %": table["draw"].mean(),
        "median rounds": table["rounds"].median(),
        "median actions": table["actions"].median(),
        "mean calls, millions": table["millions"].mean(),
    }
    return pd.DataFrame(columns).round(1)
