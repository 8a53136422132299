"""The paper's numbers and statements, each beside what we measured."""

import math

import numpy as np
import pandas as pd

from combatlab.lab.claims import Claim, number, statement
from combatlab.lab.stats import Estimate, Z, difference, exact, mean, select
from combatlab.robocode import paper
from combatlab.robocode.experiments.battles import MELEE
from combatlab.robocode.experiments.measures import tangents
from combatlab.robocode.experiments.trees import APPENDIX_LEAVES
from combatlab.robocode.players.geometry import radar_offset
from combatlab.robocode.players.tree import node_at, search_tree

_TREE_NOTES = {
    (3, 4): "a max node with the children 100 and 140",
    (5, 1): "the root is a max node, and the paper itself gives its right child 120",
}
_APPENDIX_NOTES = {
    15: "the radii from small to large, on the tree of Fig. 2",
    16: "the radii from large to small; the paper does not list the leaves, and other orders give 100",
    17: "no order of the nine radii gives 160 on the tree of Fig. 2",
}


def tree_claims(orders: pd.DataFrame) -> list[Claim]:
    values = search_tree(paper.LEAVES)["value"]
    claims = [
        number(
            f"value of node {place[1]} of layer {place[0]}",
            f"Fig. {figure}",
            reported,
            exact(values[node_at(*place)]),
            margin=0,
            note=_TREE_NOTES.get(place, ""),
        )
        for place, (reported, figure) in paper.NODE_VALUES.items()
    ]
    for figure, reported in paper.APPENDIX_ROOTS.items():
        root = exact(search_tree(APPENDIX_LEAVES[figure])["value"][0])
        claims.append(
            number("the path chosen", f"Fig. {figure}", reported, root, margin=0, note=_APPENDIX_NOTES[figure])
        )
    changed = exact(int((orders["alpha_beta"] != orders["minimax"]).sum()), len(orders))
    return [*claims, number("pruning is safe: orders whose root it changes", "Section II-B", 0, changed, margin=0)]


def geometry_claims(arcs: pd.DataFrame, heading: float, bearing: float, radar_heading: float) -> list[Claim]:
    """`arcs` is from `steady_arcs`; the angles, in degrees, are those of Fig. 10."""
    figures = [tangents(100.0, math.radians(degrees)) for degrees in range(1, 180)]
    gap = exact(round(max(abs(f.angle("BAC") - f.angle("CED")) for f in figures), 9), len(figures))
    misfit = exact(100 * (arcs["radius"] / arcs["fitted_radius"] - 1).abs().max(), len(arcs))
    turn_left = -math.degrees(radar_offset(*np.radians([heading, bearing, radar_heading])))
    return [
        number("angle BAC equals angle CED: largest gap in radians", "Fig. 11", 0, gap, margin=1e-9),
        statement("R = arc / angle: largest error on driven arcs, in per cent", "Fig. 11", misfit, below=1),
        number(
            "the radar's turn back is radar heading - heading + bearing, in degrees",
            "Fig. 10",
            radar_heading - heading + bearing,
            exact(turn_left),
            margin=1e-9,
            note="the paper's bearing is negative; its formula holds with the sign of the bearing reversed",
        ),
    ]


def table_claims(compared: pd.DataFrame, source: str) -> list[Claim]:
    """Each number of Table I or II. It is one battle's, so its own margin is the spread of single battles."""
    claims = []
    for row in compared.itertuples():
        duel = row.opponent != MELEE
        setting = f"against {row.opponent if row.robot == 'TestRobot' else 'TestRobot'}" if duel else "in the melee"
        claims.append(
            number(
                f"{row.robot}'s {row.column.replace('_', ' ')} {setting}",
                source,
                row.paper,
                Estimate(row.value, row.low, row.high, row.n),
                margin=Z * row.deviation + 0.5,
                neutral={"firsts": paper.ROUNDS / 2, "survival": 50 * paper.ROUNDS / 2}.get(row.column)
                if duel
                else None,
                note=f"percentile {row.percentile:.1f} of our battles",
            )
        )
    return claims


def _by_robot(played: pd.DataFrame, opponent: str, column: str) -> pd.DataFrame:
    return select(played, opponent=opponent).pivot_table(column, "game", "robot")


def duel_claims(played: pd.DataFrame) -> list[Claim]:
    source, claims, shares = "Section IV-A", [], {}
    for opponent, reported in paper.SCORE_RATIOS.items():
        shares[opponent] = mean(_by_robot(played, opponent, "share")["TestRobot"])
        claims.append(statement(f"TestRobot beats {opponent}: share of the score", source, shares[opponent], above=50))
        # Ratios are skewed, so they are averaged as logarithms. A robot that scored nothing counts as 1 point.
        logs = np.log(_by_robot(played, opponent, "total").clip(lower=1))
        ratios = logs["TestRobot"] - logs[opponent]
        logged = mean(ratios)
        low, high = (math.exp(bound) if math.isfinite(bound) else bound for bound in (logged.low, logged.high))
        ours = Estimate(math.exp(logged.value), low, high, logged.n)
        margin = reported * abs(math.expm1(math.copysign(Z * ratios.std(), ours.value - reported)))
        claims.append(number(f"ratio of scores against {opponent}", source, reported, ours, margin=margin, neutral=1))
    spin_bot = shares.pop("SpinBot")
    lead = difference(spin_bot, min(shares.values()))
    text = "SpinBot is the closest rival: TestRobot's share against it, less its lowest against any other"
    return [*claims, statement(text, source, lead, below=0)]


def melee_claims(played: pd.DataFrame) -> list[Claim]:
    source = "Section IV-B"
    total, survival, hit_rate = (_by_robot(played, MELEE, column) for column in ("total", "survival", "hit_rate"))
    top_three = select(played, opponent=MELEE, robot="TestRobot")[["firsts", "seconds", "thirds"]].sum(axis="columns")
    gap = survival["TestRobot"] - survival["SpinBot"]
    reported = paper.TABLE_2.set_index("robot")["survival"]
    weak = ["Fire", "MyFirstRobot"]
    next_weakest = survival.drop(columns=weak).mean().idxmin()
    weak_lead = mean(survival[survival[weak].mean().idxmax()] - survival[next_weakest])

    def lead(table: pd.DataFrame) -> Estimate:
        return mean(table["TestRobot"] - table[table.drop(columns="TestRobot").mean().idxmax()])

    def one_battle(claim: str, value: float, ours: pd.Series, neutral: float) -> Claim:
        return number(claim, source, value, mean(ours), margin=Z * ours.std() + 0.5, neutral=neutral)

    return [
        statement("TestRobot wins the melee: its score less the runner-up's", source, lead(total), above=0),
        statement("TestRobot hits most often: its rate less the next, in points", source, lead(hit_rate), above=0),
        one_battle("TestRobot's rounds in the top three", paper.TOP_THREE_ROUNDS, top_three, paper.ROUNDS * 3 / 7),
        one_battle("TestRobot's survival less SpinBot's", reported["TestRobot"] - reported["SpinBot"], gap, 0),
        statement("Fire and MyFirstRobot survive least: the better one less the next", source, weak_lead, below=0),
    ]
