"""TestRobot with one part changed at a time."""

from collections.abc import Mapping

import pandas as pd

from combatlab.lab.jobs import Job
from combatlab.lab.stats import Estimate, difference, estimate_at, mean, summarise
from combatlab.robocode.experiments.battles import FIELDS
from combatlab.robocode.games import battles_job
from combatlab.robocode.players.paper_robot import TestRobot
from combatlab.robocode.settings import Ablations


def aim_variants() -> dict[str, TestRobot]:
    return {aim: TestRobot(aim=aim) for aim in ("arc", "linear", "head-on", "tree")}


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
