"""What only the notebooks of version 0.2.0 call. They reach it through the table of aliases."""

import pandas as pd

from combatlab.abstract_combat.experiments import replication
from combatlab.abstract_combat.players.player import PAPER_PLAYERS, Player
from combatlab.abstract_combat.rules.combat import DEFENCE_LEVELS, DEFEND_RULES
from combatlab.abstract_combat.settings import Budgets, Solved, Tournament
from combatlab.lab import stats, tables
from combatlab.lab.jobs import Job


def as_table(summary: pd.DataFrame, rows: str | list[str], columns: str, digits: int = 1) -> pd.DataFrame:
    return tables.grid(summary, rows, columns, f".{digits}f", n=True).rename_axis(columns=columns)


def round_robin(settings: Tournament) -> list[Job]:
    return replication.tournament(settings, DEFENCE_LEVELS)


def readings(settings: Budgets) -> list[Job]:
    """RAB against AB in 3v3 under each rule of defence, on equal budgets and at equal depth."""
    limits = {"equal budget": (settings.nodes // 4, Player("AB").depth), "equal depth": (1_000_000, 2)}
    return [
        replication.duel(
            Player("RAB", nodes, depth=depth),
            Player("AB", nodes, depth=depth),
            {**dict(settings), "defend_rule": rule},
            "3v3",
            defence,
            settings.games,
            nodes,
            settings.seed,
            terms=terms,
            defend_rule=rule,
        )
        for terms, (nodes, depth) in limits.items()
        for rule in DEFEND_RULES
        for defence in DEFENCE_LEVELS
    ]


def paper_interdependence(settings: Solved) -> list[Job]:
    """The games of Fig. 4 E and F under the solver's rules."""
    rules = {"aim": "none", "defend_rule": "weapon", "defence": "medium"}
    return replication.interdependence(Budgets.parse({"seed": settings.seed, "games": settings.games, **rules}))


def exploitability_lead(responses: pd.DataFrame) -> pd.DataFrame:
    """NET beside the paper's least exploitable player, whose lower estimate is taken."""
    rows = []
    for (battle, budget), group in responses.groupby(["battle", "budget"], sort=False):
        points = 100 * group.pivot(index="game", columns="player", values="lower")
        points["NET"] = 100 * stats.select(group, player="NET").set_index("game")["upper"]
        rival = points.filter(PAPER_PLAYERS).mean().idxmin()
        margin = stats.mean(points[rival] / 2 - points["NET"])
        rows.append((battle, budget, rival, points[rival].mean(), points["NET"].mean(), f"{margin:.1f}, n={margin.n}"))
    columns = ["battle", "budget", "safest of the paper's", "its points", "NET's points", "half of its, less NET's"]
    return pd.DataFrame(rows, columns=columns).set_index(["battle", "budget"]).sort_index().round(1)
