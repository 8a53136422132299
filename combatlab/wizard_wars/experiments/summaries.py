"""From played games to win rates and Balance Loss, with intervals."""

import math

import numpy as np
import pandas as pd

from combatlab.lab.stats import Estimate, Z, estimate_at, exact, select, summarise, win_ratio
from combatlab.point_costs import noise_floor
from combatlab.point_costs.matches import loss_interval

# The paper's names for its matchups. The score is the first-named faction's, or in a mirror the first player's.
RIVALRIES = {"EvD": ("elf", "dwarf"), "EvO": ("elf", "orc"), "OvD": ("orc", "dwarf")}
MIRROR_MATCHES = {"DvD": "dwarf", "EvE": "elf", "OvO": "orc"}
UNKNOWN = Estimate(math.nan, -math.inf, math.inf, 0)


def _rate(games: pd.DataFrame, scores: pd.Series) -> Estimate:
    """The mean score in per cent. Training plays each of its `pairs` of lists several times, which is one sample."""
    if "pairs" not in games or games["pairs"].isna().any():
        return win_ratio(scores).percent()
    means = scores.groupby(games["game"] % games["pairs"]).mean()
    estimate = win_ratio(means).percent()
    shift = 100 * scores.mean() - estimate.value if len(scores) else 0  # pairs may have unequal numbers of games
    value, low, high = np.clip(np.add(estimate[:3], shift), 0, 100).tolist()
    return Estimate(value, low, high, len(scores))


def _matchup(games: pd.DataFrame, one: str, other: str) -> Estimate:
    """The score of the faction `one` in both seats, or in a mirror match that of the first player."""
    first, second = games["faction_1"], games["faction_2"]
    met = games[((first == one) & (second == other)) | ((first == other) & (second == one))]
    return _rate(met, met["result"].where(met["faction_1"] == one, 1 - met["result"]))


def matchup_scores(games: pd.DataFrame) -> dict[str, Estimate]:
    """Each matchup's win rate in per cent, with a draw as half a win, and what sums them up.

    `BL` is Balance Loss, and `floor` the loss that luck alone gives so many games. Draws pull it towards 0, so `draws`
    gives their share between different factions, and `BL, no draws` the loss over the other games. `mirrors` is the
    first player's win rate within a faction.
    """
    games = games.filter(["game", "pairs", "faction_1", "faction_2", "result"])
    mirrors, rivals = (games[(games["faction_1"] == games["faction_2"]) == same] for same in (True, False))
    rates = {name: _matchup(rivals, *pair) for name, pair in RIVALRIES.items()}
    loss, decided = loss_estimate(list(rates.values())), rivals[rivals["result"] != 0.5]
    like_so_many_games = [max(1, (100 * Z / (rate.high - rate.low)) ** 2) for rate in rates.values()]
    return {
        **rates,
        "BL": loss,
        "floor": exact(noise_floor(like_so_many_games), loss.n) if loss.n else UNKNOWN,
        "draws": _rate(rivals, (rivals["result"] == 0.5).astype(float)),
        "BL, no draws": loss_estimate([_matchup(decided, *pair) for pair in RIVALRIES.values()]),
        **{name: _matchup(mirrors, one, one) for name, one in MIRROR_MATCHES.items()},
        "mirrors": _rate(mirrors, mirrors["result"]),
    }


def loss_estimate(rates: list[Estimate]) -> Estimate:
    """Balance Loss with a 95% interval, if every matchup was played."""
    return loss_interval(rates) if all(rate.n for rate in rates) else UNKNOWN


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


def loss_in_words(summary: pd.DataFrame, costs: str) -> str:
    """A Balance Loss for a sentence, with what it takes to judge it."""
    loss, draws = (found(summary, costs=costs, measure=measure) for measure in ("BL", "draws"))
    if not loss.n:
        return "unknown (the fit failed)"
    return f"{loss.value:.1f} ({loss.low:.1f} to {loss.high:.1f}; {loss.n:,} games, {draws.value:.0f}% drawn)"


def duel_summary(games: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """The win rate in per cent of the side that sat in `seat`, for each group."""
    scored = games.assign(score=games["result"].where(games["seat"] == 0, 1 - games["result"]))
    return summarise(scored, by, "score", lambda scores: win_ratio(scores).percent())


def duel_draws(games: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """The share of draws in per cent, for each group."""
    return summarise(games, by, "result", lambda results: win_ratio(results == 0.5).percent())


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
