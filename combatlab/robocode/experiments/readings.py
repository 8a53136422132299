"""Every reading of TestRobot: which fit the paper's duels, and what the conclusions come to under those that do."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from combatlab.lab import readings
from combatlab.lab.jobs import Job, simulation
from combatlab.lab.readings import Point
from combatlab.lab.stats import Z, summarise
from combatlab.robocode import paper
from combatlab.robocode.experiments.battles import FIELDS
from combatlab.robocode.games import play_battle
from combatlab.robocode.lineup import Lineup, battle_seeds
from combatlab.robocode.players.paper_robot import TestRobot
from combatlab.robocode.rules.state import POINT_COLUMNS, RULES_VERSION
from combatlab.robocode.settings import Readings

POINTS = (
    Point("aim", ("arc", "mirrored", "linear"), contradicted=("mirrored", "linear")),
    Point("tree_for", ("its own path", "the opponent's arc")),
    Point("arc", ("half a circle", 100, 30), contradicted=("half a circle",)),
    Point("radius", ("tree", "battle", 30, 120)),
    Point("power", ("by distance", 1, 2, 3)),
)

# No conclusion but the plainest rests on these duels. SpinBot and the melee are kept for the tests.
FITTED = tuple(name for name in paper.OPPONENTS if name != "SpinBot")

# None of the six leads its shots. These two do, and drive the radius that the paper's tree really gives.
FIXED_RADIUS = 120
LEADING_GUNS = {f"{aim} gun": TestRobot(aim=aim, radius=FIXED_RADIUS) for aim in ("linear", "arc")}
RADIUS_RULES = ("tree", "battle", "best", "random", FIXED_RADIUS)

_COLUMNS = ("game", "total", "all_total", "best_other", "firsts", "damage", "damage_taken", "shots", "bullet_hits")


def every_reading(sample: int | None = None, seed: int = 0) -> dict[int, TestRobot]:
    """The robot of each reading, by its number: all of them, or the plain one and others at random."""
    # An arc that comes from the tree is neither mirrored nor a line.
    every = {
        number: _robot(**choices)
        for number, choices in readings.combinations(POINTS).items()
        if choices["aim"] == "arc" or choices["tree_for"] == "its own path"
    }
    others = np.random.default_rng(seed).permutation(list(every)[1:])[: sample and sample - 1]
    return {number: every[number] for number in [readings.PLAIN, *sorted(others.tolist())]}


def _robot(aim: str, tree_for: str, arc: Any, radius: Any, power: Any) -> TestRobot:
    power, arc = (None if isinstance(choice, str) else choice for choice in (power, arc))
    return TestRobot(aim if tree_for == "its own path" else "tree", radius, power, arc)


def screening(robots: Mapping[int, TestRobot], settings: Readings) -> list[Job]:
    """A few battles of every reading in the six duels, on seeds that the tests do not use."""
    duels = {name: FIELDS[name] for name in paper.OPPONENTS}
    return _jobs("screening", list(robots.values()), duels, settings.screening_games, settings.seed)


def screened(played: pd.DataFrame, robots: Mapping[int, TestRobot]) -> pd.DataFrame:
    return _with_rates(played, len(robots)).assign(reading=np.array(list(robots))[played["game"] % len(robots)])


def fingerprints(battles: pd.DataFrame) -> pd.DataFrame:
    """Damage done, damage taken and rounds won in the five fitted duels; the rest of Table I follows from these.

    The paper played one battle, so its margin is the spread of single battles. That is pooled over the readings, or
    an erratic robot would fit best.
    """
    table = paper.TABLE_1.set_index(["opponent", "robot"])
    parts = []
    for opponent in FITTED:
        own, other = table.loc[opponent, "TestRobot"], table.loc[opponent, opponent]
        reported = {"damage": own["bullet_damage"], "damage_taken": other["bullet_damage"], "firsts": own["firsts"]}
        for column, value in reported.items():
            ours = battles[battles["opponent"] == opponent].groupby("reading")[column]
            margin = Z * np.sqrt(ours.var().fillna(0).mean()) + 0.5
            means = ours.mean().rename("value").reset_index()
            parts.append(means.assign(opponent=opponent, fingerprint=column, paper=value, margin=margin))
    return pd.concat(parts, ignore_index=True)


def to_test(ranked: pd.DataFrame, best: int) -> dict[str, int]:
    """Names for the plain reading, the `best` that fit, and the best that the text allows."""
    names = {readings.PLAIN: "plain"}
    for place, number in enumerate(ranked["reading"].head(best), 1):
        names.setdefault(number, f"fit {place}")
    for number in ranked.loc[~ranked["contradicted"], "reading"].head(1):
        names.setdefault(number, "best within the text")
    return {name: number for number, name in names.items()}


def changes(tested: Mapping[str, TestRobot]) -> pd.DataFrame:
    """A row for each `reading` and `change` to its `robot`: none, the aim with and without an arc, each radius rule."""
    rows = []
    for name, robot in tested.items():
        changed = {
            "none": robot,
            "arc": robot if robot.aim == "tree" else replace(robot, aim="arc"),
            "linear": replace(robot, aim="linear"),
            **{str(rule): replace(robot, radius=rule) for rule in RADIUS_RULES},
        }
        rows += [(name, change, variant) for change, variant in changed.items()]
    plan = pd.DataFrame(rows, columns=["reading", "change", "robot"])
    return plan.assign(variant=pd.factorize(plan["robot"])[0])


def tests(plan: pd.DataFrame, settings: Readings) -> list[Job]:
    """Each robot of the plan in the paper's seven line-ups, and against the guns that lead."""
    fields = {**FIELDS, **{name: (robot.described(),) for name, robot in LEADING_GUNS.items()}}
    return _jobs("test", plan["robot"].drop_duplicates().tolist(), fields, settings.games, settings.seed)


def tested(played: pd.DataFrame, plan: pd.DataFrame) -> pd.DataFrame:
    return plan.drop(columns="robot").merge(_with_rates(played, plan["variant"].nunique()), on="variant")


def gain(battles: pd.DataFrame, change: str, over: str, opponents: Collection[str]) -> pd.DataFrame:
    """For each reading, the points of share that one change gains over another, averaged over the opponents."""
    shares = battles[battles["opponent"].isin(opponents)].pivot_table(
        "share", ["reading", "battle"], "change", sort=False
    )
    return summarise((shares[change] - shares[over]).rename("gain").reset_index(), "reading", "gain")


def _with_rates(played: pd.DataFrame, variants: int) -> pd.DataFrame:
    return played.assign(
        variant=played["game"] % variants,
        battle=played["game"] // variants,
        share=100 * played["total"] / played["all_total"],
        lead=played["total"] - played["best_other"],
    )


def _jobs(stage: str, robots: Sequence[TestRobot], fields: Mapping[str, Any], games: int, seed: int) -> list[Job]:
    shared = {"variants": [robot.described() for robot in robots], "stream": f"robocode {stage}"}
    return [
        Job(
            f"{stage} {name}",
            trials,
            shared | {"others": others},
            games * len(robots),
            seed,
            60 // len(others),
            {"opponent": name},
        )
        for name, others in fields.items()
    ]


@simulation("robocode.trials", version=RULES_VERSION)
def trials(games: range, seed: int, variants: list[dict[str, Any]], others: list[Any], stream: str) -> pd.DataFrame:
    """Battles of 30 rounds, in whole numbers. The variants of TestRobot take turns, each with the same seeds."""
    opponents = [other if isinstance(other, str) else TestRobot(**other) for other in others]
    rows = []
    for game in games:
        battle, variant = divmod(game, len(variants))
        lineup, (bits,) = (
            Lineup([TestRobot(**variants[variant]), *opponents]),
            battle_seeds(seed, range(battle, battle + 1), stream),
        )
        scores = play_battle(lineup, paper.ROUNDS, bits)["robots"]["score"][: len(lineup.names)]
        totals, own = np.sum([scores[name] for name in POINT_COLUMNS], axis=0), scores[0]
        damage = (own["bullet_damage"], scores["bullet_damage"][1:].sum())
        rows.append(
            (game, totals[0], totals.sum(), totals[1:].max(), own["firsts"], *damage, own["shots"], own["bullet_hits"])
        )
    return pd.DataFrame(np.round(rows).astype(np.int64), columns=list(_COLUMNS))
