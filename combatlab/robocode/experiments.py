"""The battles that the notebooks play, and the summaries that are made of them."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from combatlab.lab.jobs import Job
from combatlab.lab.stats import Estimate, difference, estimate_at, grid, mean, select, summarise
from combatlab.robocode import paper, recordings
from combatlab.robocode.games import battles_job
from combatlab.robocode.paper_robot import AIMS, TestRobot
from combatlab.robocode.settings import Ablations, Arena, Battles
from combatlab.robocode.tree import RADII, node_at

MELEE = "melee"
FIELDS = {**{name: (name,) for name in paper.OPPONENTS}, MELEE: paper.OPPONENTS}

# The node that has just been settled in each of Figs. 3 to 8.
FIGURE_STOPS = {3: node_at(2, 1), 4: node_at(2, 2), 5: node_at(3, 1), 6: node_at(4, 1), 7: node_at(3, 3), 8: 0}

# The leaves of Figs. 15 to 17. The third leaf is the only child of the tree's first single branch.
APPENDIX_LEAVES = {15: RADII, 16: RADII[::-1], 17: (*RADII[:2], RADII[-1], *RADII[2:-1])}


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


def aim_variants() -> dict[str, TestRobot]:
    return {aim: TestRobot(aim=aim) for aim in AIMS}


def radius_variants(settings: Ablations) -> dict[str, TestRobot]:
    fixed = {f"{radius:g}": TestRobot(radius=radius) for radius in settings.radii}
    return {"tree": TestRobot(), "random": TestRobot(radius="random"), **fixed}


def power_variants(settings: Ablations) -> dict[str, TestRobot]:
    return {"by distance": TestRobot(), **{f"{power:g}": TestRobot(power=power) for power in settings.powers}}


def ablation(variants: Mapping[str, TestRobot], settings: Ablations) -> list[Job]:
    """Each variant of TestRobot in the six duels and the melee."""
    size = (settings.games, settings.rounds, settings.seed)
    return [
        battles_job([robot, *others], *size, brief=True, variant=variant, opponent=name)
        for variant, robot in variants.items()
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
    rows = []
    for (opponent, robot), reported in table.set_index(["opponent", "robot"]).iterrows():
        battles = select(played, opponent=opponent, robot=robot)
        for column, value in reported.items():
            ours = battles[column]
            percentile = 100 * ((ours < value).mean() + (ours == value).mean() / 2)
            spread = (ours.std(), *ours.quantile([0.025, 0.975]), percentile)
            rows.append((opponent, robot, column, value, *mean(ours), *spread))
    spread_columns = ["deviation", "battle_low", "battle_high", "percentile"]
    return pd.DataFrame(rows, columns=["opponent", "robot", "column", "paper", *Estimate._fields, *spread_columns])


def side_by_side(compared: pd.DataFrame) -> pd.DataFrame:
    """The paper's layout, with each cell as "paper | our mean (middle 95% of our battles)"."""
    cells = [
        f"{row.paper:g} | {row.value:.{int(row.value < 100)}f} ({row.battle_low:.0f} to {row.battle_high:.0f})"
        for row in compared.itertuples()
    ]
    return grid(compared, cells, ["opponent", "robot"], "column")


def rate_summary(played: pd.DataFrame, column: str) -> pd.DataFrame:
    """The mean of a rate for each opponent and variant, over the battles in which it is defined."""
    return summarise(played, ["opponent", "variant"], column, lambda rates: mean(rates.dropna()))


def lead_over_others(summary: pd.DataFrame, variant: str) -> pd.DataFrame:
    """`variant` less each other variant, against each opponent."""
    rows = [
        (opponent, other, *difference(estimate_at(summary, opponent=opponent, variant=variant), Estimate(*estimate)))
        for opponent, other, *estimate in summary.itertuples(index=False)
        if other != variant
    ]
    return pd.DataFrame(rows, columns=summary.columns)


def estimates_table(summary: pd.DataFrame) -> pd.DataFrame:
    """A row per variant and a column per opponent; each cell is a mean and the half-width of its 95% interval."""
    cells = [f"{row.value:.1f} ± {(row.high - row.low) / 2:.1f}" for row in summary.itertuples()]
    return grid(summary, cells, "variant", "opponent")


def radius_shares(orders: pd.DataFrame) -> pd.DataFrame:
    """How often each radius is the root's value."""
    counts = orders["alpha_beta"].value_counts().reindex(RADII, fill_value=0).to_numpy()
    shares = {"orders": counts, "per_cent": np.round(100 * counts / len(orders), 1)}
    return pd.DataFrame(shares, pd.Index(np.array(RADII, dtype=int), name="radius"))
