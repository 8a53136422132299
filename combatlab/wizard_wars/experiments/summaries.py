"""From played games to win rates and Balance Loss, with intervals."""

import math

import numpy as np
import pandas as pd
from scipy import special

from combatlab.lab.stats import Estimate, Z, estimate_at, proportion, select, summarise, win_ratio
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


def _rivalries(games: pd.DataFrame) -> dict[str, Estimate]:
    return {
        name: win_ratio([*_results(games, one, other), *(1 - _results(games, other, one))]).percent()
        for name, (one, other) in RIVALRIES.items()
    }


def matchup_scores(games: pd.DataFrame) -> dict[str, Estimate]:
    """Each matchup's win rate in per cent, with a draw as half a win, and what sums them up.

    `BL` is Balance Loss. Draws pull it towards 0, so `draws` gives their share between different factions, and
    `BL, no draws` the loss over the other games. `mirrors` is the first player's win rate within a faction.
    """
    mirror, drawn = games["faction_1"] == games["faction_2"], games["result"] == 0.5
    rivalries = _rivalries(games)
    return {
        **rivalries,
        "BL": loss_estimate(list(rivalries.values())),
        "draws": proportion(drawn[~mirror]).percent(),
        "BL, no draws": loss_estimate(list(_rivalries(games[~drawn]).values())),
        **{name: win_ratio(_results(games, one, one)).percent() for name, one in MIRROR_MATCHES.items()},
        "mirrors": win_ratio(games["result"][mirror]).percent(),
    }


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
    errors = np.array([(rate.high - rate.low) / 2 for rate in rates]) / Z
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


def by_army_size(games: pd.DataFrame) -> pd.DataFrame:
    """`game_lengths` by the number of units in the smaller army."""
    size = np.minimum(*(games.filter(regex=f"^{side}_").sum(axis="columns") for side in ("first", "second")))
    bands = pd.cut(size, [-1, 3, 5, 7, 9, np.inf], labels=["0 to 3", "4 or 5", "6 or 7", "8 or 9", "10 or more"])
    banded = games.assign(**{"smaller army": bands}).sort_values("smaller army")
    return game_lengths(banded.astype({"smaller army": str}), "smaller army")


def game_lengths(games: pd.DataFrame, by: str) -> pd.DataFrame:
    """How the games of each group went."""
    table = games.assign(draw=100 * (games["result"] == 0.5), millions=games["calls"] / 1e6).groupby(by, sort=False)
    columns = {
        "games": table.size(),
        "draws, %": table["draw"].mean(),
        "median rounds": table["rounds"].median(),
        "median actions": table["actions"].median(),
        "actions a turn": table["actions"].sum() / (2 * table["rounds"].sum()),
        "mean calls, millions": table["millions"].mean(),
    }
    return pd.DataFrame(columns).round(1)
