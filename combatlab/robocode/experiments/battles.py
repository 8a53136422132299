"""The paper's duels and melee, and our battles beside its tables."""

import pandas as pd

from combatlab.lab.jobs import Job
from combatlab.lab.stats import Estimate, mean, select
from combatlab.lab.tables import grid
from combatlab.robocode import paper
from combatlab.robocode.experiments import recordings
from combatlab.robocode.games import battles_job
from combatlab.robocode.settings import Arena, Battles

MELEE = "melee"
FIELDS = {**{name: (name,) for name in paper.OPPONENTS}, MELEE: paper.OPPONENTS}


def recorded_lineups(settings: Arena) -> list[Job]:
    """The line-ups for which there are scores from the real engine."""
    lineups = recordings.real_scores()["lineup"].unique()
    return [
        battles_job(lineup.split("+"), settings.games, recordings.ROUNDS, settings.seed, lineup=lineup)
        for lineup in lineups
    ]


def paper_battles(settings: Battles) -> list[Job]:
    """The six duels of Table I and the melee of Table II."""
    return [
        battles_job([settings.robot, *others], settings.games, paper.ROUNDS, settings.seed, opponent=name)
        for name, others in FIELDS.items()
    ]


def with_rates(played: pd.DataFrame) -> pd.DataFrame:
    """Add each battle's share of the score and hit rate (in per cent) and its mean forecast error (in pixels)."""
    if "all_total" not in played:
        totals = played.groupby(["opponent", "game"])["total"]
        played = played.assign(all_total=totals.transform("sum"), rank=totals.rank(ascending=False))
    return played.assign(
        share=100 * played["total"] / played["all_total"],
        hit_rate=100 * played["bullet_hits"] / played["shots"],
        error=played["forecast_error"] / played["forecasts"],
    )


def beside_paper(played: pd.DataFrame, table: pd.DataFrame) -> pd.DataFrame:
    """A row for each number in one of the paper's tables, with our battles' mean and spread.

    `battle_low` to `battle_high` holds the middle 95% of single battles. `percentile` is the share of our battles that
    lie below the paper's, with ties counted half.
    """
    from scipy.stats import percentileofscore  # slow to import

    rows = []
    for (opponent, robot), reported in table.set_index(["opponent", "robot"]).iterrows():
        battles = select(played, opponent=opponent, robot=robot)
        for column, value in reported.items():
            ours = battles[column]
            spread = (ours.std(), *ours.quantile([0.025, 0.975]), percentileofscore(ours.to_numpy(), value, "mean"))
            rows.append((opponent, robot, column, value, *mean(ours), *spread))
    spread_columns = ["deviation", "battle_low", "battle_high", "percentile"]
    return pd.DataFrame(rows, columns=["opponent", "robot", "column", "paper", *Estimate._fields, *spread_columns])


def side_by_side(compared: pd.DataFrame) -> pd.DataFrame:
    """The paper's layout, with each cell as "paper | our mean (middle 95% of our battles)"."""
    cells = [
        f"{row.paper:g} | {row.value:.{int(row.value < 100)}f} ({row.battle_low:.0f} to {row.battle_high:.0f})"
        for row in compared.itertuples()
    ]
    return grid(compared, ["opponent", "robot"], "column", texts=cells)
