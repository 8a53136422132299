"""The readings of TestRobot, and the verdicts on the paper's numbers, statements and conclusions."""

from collections.abc import Collection, Iterable, Mapping
from functools import partial

import pandas as pd

from combatlab.lab.claims import Claim, Conclusion, across_readings, conclusion, statement
from combatlab.lab.readings import Point, combinations
from combatlab.lab.stats import Estimate, difference, estimates, mean, select, summarise
from combatlab.lab.tables import cell
from combatlab.robocode import paper
from combatlab.robocode.paper import FIELDS, MELEE
from combatlab.robocode.players.paper_robot import TestRobot

POINTS = (
    Point("aim", ("arc", "mirrored", "linear"), contradicted=("mirrored", "linear")),
    Point("tree_for", ("its own path", "the opponent's arc")),
    Point("arc", ("half a circle", 100, 30), contradicted=("half a circle",)),
    Point("radius", ("tree", "battle", 30, 120)),
    Point("power", ("by distance", 1, 2, 3)),
)
FIXED_RADIUS = 120  # what the paper's tree really gives
HELPS = 1  # the least gain, in points of the share of the score, that counts as help

per_cent = partial(mean, bounds=(0, 100))
_gap_per_cent = partial(mean, bounds=(-100, 100))


def every_reading() -> dict[int, TestRobot]:
    """The robot of each reading, by its number. An arc that comes from the tree is neither mirrored nor a line."""
    robots = {}
    for reading, choices in combinations(POINTS).items():
        power, arc = (None if isinstance(choices[name], str) else choices[name] for name in ("power", "arc"))
        if (own := choices["tree_for"] == "its own path") or choices["aim"] == "arc":
            robots[reading] = TestRobot(choices["aim"] if own else "tree", choices["radius"], power, arc)
    return robots


def gain(battles: pd.DataFrame, change: str, over: str, opponents: Collection[str]) -> pd.DataFrame:
    """For each reading, the points of share that one change gains over another, averaged over the opponents."""
    met = battles[battles["opponent"].isin(opponents)]
    shares = met.pivot_table("share", ["reading", "battle"], "change", sort=False)
    return summarise((shares[change] - shares[over]).rename("gain").reset_index(), "reading", "gain", _gap_per_cent)


def closest_rival(shares: Mapping[str, Estimate]) -> Claim:
    """From TestRobot's share of the points against each opponent."""
    lead = difference(shares["SpinBot"], min(shares[name] for name in paper.OPPONENTS if name != "SpinBot"))
    text = "SpinBot is the closest rival: TestRobot's share against it, less its lowest against any other"
    return statement(text, "Section IV-A", lead, below=0)


def conclusions(battles: pd.DataFrame) -> list[Conclusion]:
    """The paper's four conclusions, from a row for each `reading`, `change` to it, `opponent` and `battle`."""
    own = select(battles, change="none")
    shares = {
        reading: {name: per_cent(select(rows, opponent=name)["share"]) for name in paper.OPPONENTS}
        for reading, rows in own.groupby("reading", sort=False)
    }
    size = f"{len(shares)} readings, {own['battle'].nunique()} battles of each line-up"
    return [_wins(own, shares, size), _arc_helps(battles, size), _tree_helps(battles, size), _rival(shares, size)]


def _wins(own: pd.DataFrame, shares: Mapping[str, Mapping[str, Estimate]], size: str) -> Conclusion:
    leads = {reading: mean(select(own, reading=reading, opponent=MELEE)["lead"]) for reading in shares}
    verdict = across_readings(
        [statement("", "", leads[reading], above=0), *(statement("", "", s, above=50) for s in duels.values())]
        for reading, duels in shares.items()
    )
    share, opponent = min((share, name) for duels in shares.values() for name, share in duels.items())
    evidence = f"""TestRobot's share of the points in its worst duel, against {opponent}, is {cell(share)} per cent.
        Its smallest lead in the melee is {cell(min(leads.values()), ",.0f")} points ({size})."""
    melee = "it also tops the melee" if min(leads.values()).value > 0 else "it does not always top the melee"
    why = f"In its worst duel the paper's robot takes {share.value:.0f}% of the points, and {melee}."
    return conclusion("TestRobot wins every duel and the melee", "Tables I and II", verdict, evidence, rank=0, why=why)


def _helps(gains: Iterable[Estimate]) -> list[Claim]:
    return [statement("", "", each, above=HELPS) for each in gains]


def _span(gains: Collection[Estimate]) -> str:
    return f"from {cell(min(gains), '+.1f')} to {cell(max(gains), '+.1f')}"


def _arc_helps(battles: pd.DataFrame, size: str) -> Conclusion:
    gains = estimates(gain(battles, "arc", "linear", FIELDS))
    evidence = f"""Aiming along an arc, not a line, adds {_span(gains)} percentage points to TestRobot's share of the
        score; help means over {HELPS} ({size})."""
    verdict = across_readings(_helps([each]) for each in gains)
    return conclusion("Predicting the opponent's arc helps", "Section III", verdict, evidence, rank=1)


def _tree_helps(battles: pd.DataFrame, size: str) -> Conclusion:
    """The two kinds of leaves are readings too. A search must beat both ways of doing without one."""
    over_random, over_fixed = (
        [each for leaves in ("tree", "battle") for each in estimates(gain(battles, leaves, other, FIELDS))]
        for other in ("random", str(FIXED_RADIUS))
    )
    evidence = f"""With random leaves or the battle's, the search adds {_span(over_random)} percentage points to
        TestRobot's share over a random radius, and {_span(over_fixed)} over a fixed one; help means over {HELPS}
        ({size})."""
    verdict = across_readings(_helps(pair) for pair in zip(over_random, over_fixed, strict=True))
    return conclusion("The game tree helps", "Section II-B", verdict, evidence, rank=2)


def _rival(shares: Mapping[str, Mapping[str, Estimate]], size: str) -> Conclusion:
    verdict = across_readings([closest_rival(duels)] for duels in shares.values())
    closest = {reading: min(duels, key=duels.__getitem__) for reading, duels in shares.items()}
    spin_bot = [duels["SpinBot"] for duels in shares.values()]
    evidence = f"""SpinBot comes closest under {list(closest.values()).count("SpinBot")} of the readings, and
        {closest["plain"]} under the plain one. TestRobot's share against SpinBot runs from {cell(min(spin_bot))} to
        {cell(max(spin_bot))} per cent, where the paper has {paper.SHARES["SpinBot"]:.0f} ({size})."""
    return conclusion("SpinBot is TestRobot's closest rival", "Section IV-A", verdict, evidence, rank=3)
