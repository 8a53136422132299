"""The paper's experiments as jobs, and their summaries. A win ratio is in per cent, and is the first player's."""

import itertools
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from combatlab.abstract_combat import paper
from combatlab.abstract_combat.games import match
from combatlab.abstract_combat.players.turns import Player
from combatlab.abstract_combat.rules.combat import DEFENCE_LEVELS
from combatlab.abstract_combat.rules.scenario import Team
from combatlab.abstract_combat.settings import Budgets, Game, Tournament
from combatlab.lab import stats, tables
from combatlab.lab.jobs import Job
from combatlab.lab.stats import Estimate

TEAMS = ("3v3", "4v4")


def duel(
    first: Player | str,
    second: Player | str,
    choices: Mapping[str, Any],
    team: Team,
    defence: str,
    games: int,
    nodes: int,
    seed: int,
    /,
    batch: int | None = None,
    **labels: Any,
) -> Job:
    """A match under a reading's `choices`. With defence the budget is half as much again, like the paper's 300k."""
    one, other = (
        _as_read(Player(player) if isinstance(player, str) else player, choices) for player in (first, second)
    )
    rules = {name: choices[name] for name in ("aim", "defend_rule", "stalemate")}
    labels = {"team": team if isinstance(team, str) else "own", "defence": defence, **labels}
    job = match(
        one, other, games, nodes if defence == "none" else nodes * 3 // 2, team, defence, seed, labels=labels, **rules
    )
    return replace(job, batch=batch) if batch else job


def _as_read(player: Player, choices: Mapping[str, Any]) -> Player:
    options = {"RAB": ("count", "samples", "penalty"), "AB": ("count",)}.get(player.name, ())
    return replace(player, **{name: choices[name] for name in options if name in choices})


def evaluation_duel(settings: Game) -> list[Job]:
    """Each player with function 2 against itself with function 1."""
    return [
        match(
            name,
            Player(name, evaluation="linear"),
            settings.games,
            settings.nodes,
            team,
            "none",
            settings.seed,
            labels={"team": team, "player": name},
        )
        for team in TEAMS
        for name in ("RAB", "AB", "LP")
    ]


def tournament(settings: Tournament, levels: Iterable[str] = ()) -> list[Job]:
    """Tables 2 and 3: without defence and at the chosen level of it, unless other `levels` are given."""
    return [
        _job(
            settings,
            first,
            second,
            "3v3",
            defence,
            more={first, second} == {"RAB", "AB"},
            first_player=first,
            second_player=second,
        )
        for defence in levels or ("none", settings.defence)
        for first, second in itertools.combinations(settings.players, 2)
    ]


def varying_rab_budget(settings: Budgets) -> list[Job]:
    """Fig. 4 A and B. At the default `nodes`, AB has the paper's 100k, 50k and 200k."""
    jobs = []
    for team, defence in _scenarios(settings):
        fixed = settings.nodes // (1 if team == "4v4" else 2 if defence == "none" else 4)
        for budget in (settings.nodes * sixteenths // 16 for sixteenths in (1, 4, 16, 32)):
            players = Player("RAB", budget), Player("AB", fixed)
            jobs.append(_job(settings, *players, team, defence, budget=budget, ab_budget=fixed))
    return jobs


def strict_constraints(settings: Budgets) -> list[Job]:
    """Fig. 4 C and D: both players on the same small budget."""
    return [
        _job(settings, Player("RAB", budget), Player("AB", budget), team, defence, budget=budget)
        for team, defence in _scenarios(settings)
        for budget in sorted(set(settings.strict_nodes))
    ]


def interdependence(settings: Budgets) -> list[Job]:
    """Fig. 4 E and F."""
    return [
        _job(settings, "RAB", "AB", team, defence, more=defence in ("none", settings.defence))
        for team in TEAMS
        for defence in DEFENCE_LEVELS
    ]


def sticking(settings: Budgets) -> list[Job]:
    """Fig. 5: RAB that may re-aim against RAB that sticks to its targets."""
    return [
        _job(settings, Player("RAB", budget), Player("RAB", budget, stick=True), team, "none", budget=budget)
        for team in TEAMS
        for budget in sorted({*settings.strict_nodes, settings.nodes})
    ]


def shallow_search(settings: Budgets) -> list[Job]:
    """AB that stops at a fixed depth against AB that does not, both on a quarter of the usual budget."""
    quarter = settings.replace(nodes=max(100, settings.nodes // 4))
    return [
        _job(quarter, Player("AB", depth=depth), "AB", team, defence, depth=depth)
        for team, defence in _scenarios(settings)
        for depth in (1, 2, 3)
    ]


def _scenarios(settings: Budgets) -> list[tuple[str, str]]:
    return list(itertools.product(TEAMS, ("none", settings.defence)))


def _job(
    settings: Tournament | Budgets,
    first: Player | str,
    second: Player | str,
    team: str,
    defence: str,
    *,
    more: bool = False,
    **labels: Any,
) -> Job:
    games = settings.more_games if more else settings.games
    return duel(first, second, dict(settings), team, defence, games, settings.nodes, settings.seed, **labels)


def percent(results: Any) -> Estimate:
    return stats.win_ratio(results).percent()


def win_ratios(games: pd.DataFrame, *by: str) -> pd.DataFrame:
    return stats.summarise(games, by, "result", percent)


def decisive_shares(games: pd.DataFrame, *by: str) -> pd.DataFrame:
    return stats.summarise(games.assign(decisive=games["result"] != 0.5), by, "decisive", percent)


def stalemate_shares(games: pd.DataFrame, *by: str) -> pd.DataFrame:
    stalemates = games.assign(stalemate=(games["first_hp"] > 0) & (games["second_hp"] > 0))
    return stats.summarise(stalemates, by, "stalemate", percent)


def both_views(games: pd.DataFrame) -> pd.DataFrame:
    """A round robin's games twice: once for each `player`, with its `opponent` and its own `result`."""
    first = games.assign(player=games["first_player"], opponent=games["second_player"])
    second = games.assign(player=games["second_player"], opponent=games["first_player"], result=1 - games["result"])
    return pd.concat([first, second], ignore_index=True)


def results_by_start(games: pd.DataFrame) -> pd.DataFrame:
    """Each player's mean result over its opponents. All pairings play the same starts, so a start is one sample."""
    shared = games.groupby(["defence", "first_player", "second_player"])["game"].max().groupby("defence").min()
    games = games[games["game"] <= games["defence"].map(shared)]
    return both_views(games).groupby(["defence", "player", "game"], sort=False, as_index=False)[["result"]].mean()


def table_2(games: pd.DataFrame) -> pd.DataFrame:
    summary = win_ratios(results_by_start(games), "defence", "player")
    return summary.assign(paper=list(map(paper.cumulative, summary["player"], summary["defence"])))


def table_3(games: pd.DataFrame) -> pd.DataFrame:
    summary = win_ratios(games, "defence", "first_player", "second_player")
    first, second = summary.pop("first_player"), summary.pop("second_player")
    summary.insert(1, "pairing", first + " v " + second)
    return summary.assign(paper=list(map(paper.head_to_head, first, second, summary["defence"])))


def beside_paper(summary: pd.DataFrame, rows: str) -> pd.DataFrame:
    """Table 2 or 3 to be read, with the paper's two columns among ours."""
    table = tables.grid(summary, rows, "defence", n=True)
    reported = summary.pivot(index=rows, columns="defence", values="paper")
    reported = reported.map(lambda value: "" if pd.isna(value) else f"{value:g}")
    table.insert(0, "paper, no defence", reported["none"])
    table.insert(2, "paper, defence", reported.drop(columns="none").iloc[:, 0])
    return table


def stack(summaries: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """Several summaries as one, told apart by the column `measure`."""
    return pd.concat([summary.assign(measure=name) for name, summary in summaries.items()], ignore_index=True)
