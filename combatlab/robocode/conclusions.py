"""The readings of TestRobot, and the verdicts on the paper's numbers, statements and conclusions."""

import math
from collections.abc import Collection, Iterable, Mapping
from functools import partial

import numpy as np
import pandas as pd

from combatlab.lab.claims import Claim, Conclusion, across_readings, conclusion, number, statement
from combatlab.lab.readings import Point, combinations
from combatlab.lab.stats import Estimate, Z, difference, estimates, exact, mean, select, summarise
from combatlab.lab.tables import cell
from combatlab.robocode import paper
from combatlab.robocode.paper import FIELDS, MELEE
from combatlab.robocode.players.paper_robot import RADII, TestRobot, node_at, search_tree

POINTS = (
    Point("aim", ("arc", "mirrored", "linear"), contradicted=("mirrored", "linear")),
    Point("tree_for", ("its own path", "the opponent's arc")),
    Point("arc", ("half a circle", 100, 30), contradicted=("half a circle",)),
    Point("radius", ("tree", "battle", 30, 120)),
    Point("power", ("by distance", 1, 2, 3)),
)
FIXED_RADIUS = 120  # what the paper's tree really gives

# The leaves of Figs. 15 to 17, which the paper does not list. The third is the only child of the first single branch.
APPENDIX_LEAVES = {15: RADII, 16: RADII[::-1], 17: (*RADII[:2], RADII[-1], *RADII[2:-1])}

_TREE_NOTES = {
    (3, 4): "a max node with the children 100 and 140",
    (5, 1): "the root is a max node, and the paper itself gives its right child 120",
}
_APPENDIX_NOTES = {
    15: "the radii from small to large, on the tree of Fig. 2",
    16: "the radii from large to small; the paper does not list the leaves, and other orders give 100",
    17: "no order of the nine radii gives 160 on the tree of Fig. 2",
}
# What a robot gets if all are equally strong, in a duel (True) and in the melee of seven.
_NEUTRAL = {
    True: {"firsts": paper.ROUNDS / 2, "survival": 25 * paper.ROUNDS},
    False: {"firsts": paper.ROUNDS / 7, "survival": 150 * paper.ROUNDS, "rank": 4, "share": 100 / 7},
}
COMPARABLE_SURVIVAL = 30 * paper.ROUNDS  # a tenth of the most that a robot can get in the melee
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


def tree_claims() -> list[Claim]:
    values = search_tree(paper.LEAVES)["value"]
    claims = []
    for (layer, position), (reported, figure) in paper.NODE_VALUES.items():
        text, ours = f"value of node {position} of layer {layer}", exact(values[node_at(layer, position)])
        note = _TREE_NOTES.get((layer, position), "")
        claims.append(number(text, f"Fig. {figure}", reported, ours, margin=0, note=note))
    for figure, reported in paper.APPENDIX_ROOTS.items():
        text, root = f"the path chosen in Fig. {figure}", exact(search_tree(APPENDIX_LEAVES[figure])["value"][0])
        claims.append(number(text, f"Fig. {figure}", reported, root, margin=0, note=_APPENDIX_NOTES[figure]))
    return claims


def table_claims(compared: pd.DataFrame, source: str) -> list[Claim]:
    """Each number of Table I or II. It is one battle's, so its own margin is the spread of single battles."""
    claims = []
    for row in compared.itertuples():
        duel = row.opponent != MELEE
        setting = f"against {row.opponent if row.robot == 'TestRobot' else 'TestRobot'}" if duel else "in the melee"
        text, ours = f"{row.robot}'s {row.column.replace('_', ' ')} {setting}", (row.value, row.low, row.high, row.n)
        margin = max(Z * row.deviation + 0.5, 25 * (row.column == "survival"))  # survival comes in steps of 50
        neutral, note = _NEUTRAL[duel].get(row.column), f"percentile {row.percentile:.1f} of our battles"
        claims.append(number(text, source, row.paper, Estimate(*ours), margin=margin, neutral=neutral, note=note))
    return claims


def _by_robot(played: pd.DataFrame, opponent: str, column: str) -> pd.DataFrame:
    return select(played, opponent=opponent).pivot_table(column, "game", "robot")


def duel_claims(played: pd.DataFrame) -> list[Claim]:
    source, claims, shares = "Section IV-A", [], {}
    for opponent, reported in paper.SCORE_RATIOS.items():
        shares[opponent] = per_cent(_by_robot(played, opponent, "share")["TestRobot"])
        claims.append(statement(f"TestRobot beats {opponent}: share of the score", source, shares[opponent], above=50))
        # Ratios are skewed, so they are averaged as logarithms. A robot that scored nothing counts as 1 point.
        logs = np.log(_by_robot(played, opponent, "total").clip(lower=1))
        ratios = logs["TestRobot"] - logs[opponent]
        ours = Estimate(*np.exp(mean(ratios)[:3]), len(ratios))  # type: ignore[call-arg]
        margin = reported * abs(math.expm1(math.copysign(Z * ratios.std(), ours.value - reported)))
        claims.append(number(f"ratio of scores against {opponent}", source, reported, ours, margin=margin, neutral=1))
    text = "SpinBot is comparable to TestRobot: neither scores twice the other, by TestRobot's share"
    return [*claims, statement(text, source, shares["SpinBot"], above=100 / 3, below=200 / 3), _closest_rival(shares)]


def _closest_rival(shares: Mapping[str, Estimate]) -> Claim:
    lead = difference(shares["SpinBot"], min(shares[name] for name in paper.OPPONENTS if name != "SpinBot"))
    text = "SpinBot is the closest rival: TestRobot's share against it, less its lowest against any other"
    return statement(text, "Section IV-A", lead, below=0)


def melee_claims(played: pd.DataFrame) -> list[Claim]:
    source = "Section IV-B"
    total, survival, hit_rate = (_by_robot(played, MELEE, column) for column in ("total", "survival", "hit_rate"))
    top_three = select(played, opponent=MELEE, robot="TestRobot")[["firsts", "seconds", "thirds"]].sum(axis="columns")
    gap = mean(survival["TestRobot"] - survival["SpinBot"])
    reported = paper.TABLE_2.set_index("robot")["survival"]
    weak = ["Fire", "MyFirstRobot"]
    next_weakest = survival.drop(columns=weak).mean().idxmin()
    weak_lead = mean(survival[survival[weak].mean().idxmax()] - survival[next_weakest])

    def lead(table: pd.DataFrame) -> Estimate:
        return mean(table["TestRobot"] - table[table.drop(columns="TestRobot").mean().idxmax()])

    rounds, spread = mean(top_three, (0, paper.ROUNDS)), Z * top_three.std() + 0.5
    placed, alike = "TestRobot's rounds in the top three", "TestRobot and SpinBot survive comparably: the gap"
    note = f"the paper's gap is {reported['TestRobot'] - reported['SpinBot']}"
    return [
        statement("TestRobot wins the melee: its score less the runner-up's", source, lead(total), above=0),
        statement("TestRobot hits most often: its rate less the next, in points", source, lead(hit_rate), above=0),
        number(placed, source, paper.TOP_THREE_ROUNDS, rounds, margin=spread, neutral=paper.ROUNDS * 3 / 7),
        statement(alike, source, gap, above=-COMPARABLE_SURVIVAL, below=COMPARABLE_SURVIVAL, note=note),
        statement("Fire and MyFirstRobot survive least: the better one less the next", source, weak_lead, below=0),
    ]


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
    verdict = across_readings([_closest_rival(duels)] for duels in shares.values())
    closest = {reading: min(duels, key=duels.__getitem__) for reading, duels in shares.items()}
    spin_bot = [duels["SpinBot"] for duels in shares.values()]
    evidence = f"""SpinBot comes closest under {list(closest.values()).count("SpinBot")} of the readings, and
        {closest["plain"]} under the plain one. TestRobot's share against SpinBot runs from {cell(min(spin_bot))} to
        {cell(max(spin_bot))} per cent, where the paper has {paper.SHARES["SpinBot"]:.0f} ({size})."""
    return conclusion("SpinBot is TestRobot's closest rival", "Section IV-A", verdict, evidence, rank=3)
