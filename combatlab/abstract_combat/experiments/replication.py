"""The paper's experiments as jobs, and their summaries. A win ratio is in per cent, and is the first player's."""

import itertools
from typing import Any

import pandas as pd

from combatlab.abstract_combat import paper
from combatlab.abstract_combat.games import match
from combatlab.abstract_combat.players.player import Player
from combatlab.abstract_combat.rules.combat import DEFENCE_LEVELS, DEFEND_RULES
from combatlab.abstract_combat.settings import DEFENSIVE, Budgets, Game, Tournament
from combatlab.lab import stats
from combatlab.lab.jobs import Job
from combatlab.lab.stats import Estimate

TEAMS = ("3v3", "4v4")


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


def round_robin(settings: Tournament) -> list[Job]:
    """Tables 2 and 3, at every level of defence."""
    return [
        _job(
            settings,
            first,
            second,
            "3v3",
            defence,
            more=defence == settings.defence,
            first_player=first,
            second_player=second,
        )
        for defence in DEFENCE_LEVELS
        for first, second in itertools.combinations(settings.players, 2)
    ]


def varying_rab_budget(settings: Budgets) -> list[Job]:
    """Fig. 4 A and B. At the default `nodes`, AB has the paper's 100k, 50k and 200k."""
    jobs = []
    for team, defence in _scenarios(settings):
        fixed = settings.nodes // (1 if team == "4v4" else 2 if defence == "none" else 4)
        for budget in (settings.nodes * sixteenths // 16 for sixteenths in (1, 4, 16, 64)):
            players = Player("RAB", budget), Player("AB", fixed)
            jobs.append(_job(settings, *players, team, defence, more=team == "3v3", budget=budget, ab_budget=fixed))
    return jobs


def strict_constraints(settings: Budgets) -> list[Job]:
    """Fig. 4 C and D: both players on the same small budget."""
    return [
        _job(settings, Player("RAB", budget), Player("AB", budget), team, defence, more=True, budget=budget)
        for team, defence in _scenarios(settings)
        for budget in sorted(set(settings.strict_nodes))
    ]


def interdependence(settings: Budgets) -> list[Job]:
    """Fig. 4 E and F."""
    return [
        _job(settings, "RAB", "AB", team, defence, more=(team, defence) == ("3v3", settings.defence))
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


def readings(settings: Budgets) -> list[Job]:
    """RAB against AB in 3v3 under each reading of the defend action, on equal budgets and at equal depth."""
    limits: dict[str, dict[str, Any]] = {
        "equal budget": {"nodes": settings.nodes // 4},
        "equal depth": {"nodes": 1_000_000, "depth": 2},
    }
    return [
        _job(
            settings.model_copy(update={"defend_rule": rule}),
            Player("RAB", **limit),
            Player("AB", **limit),
            "3v3",
            defence,
            more=terms == "equal depth",
            terms=terms,
            defend_rule=rule,
        )
        for terms, limit in limits.items()
        for rule in DEFEND_RULES
        for defence in ("none", *DEFENSIVE)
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
    games = settings.more_games if more or defence == "none" else settings.games
    nodes = settings.nodes if defence == "none" else settings.nodes * 3 // 2  # the paper's 200k and 300k
    labels = {"team": team, "defence": defence, **labels}
    return match(
        first, second, games, nodes, team, defence, settings.seed, defend_rule=settings.defend_rule, labels=labels
    )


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
    table = as_table(summary, rows, "defence")
    reported = summary.pivot(index=rows, columns="defence", values="paper")
    table.insert(0, "paper, no defence", reported["none"])
    table.insert(2, "paper, defence", reported["medium"])
    return table


def as_table(summary: pd.DataFrame, rows: str | list[str], columns: str, digits: int = 1) -> pd.DataFrame:
    """A summary laid out to be read: each cell is a value, its interval and its number of games."""
    cells = [f"{estimate:.{digits}f}, n={estimate.n}" for estimate in stats.estimates(summary)]
    return stats.grid(summary, cells, rows, columns).rename_axis(columns=columns)


def stack(summaries: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """Several summaries as one, told apart by the column `measure`."""
    return pd.concat([summary.assign(measure=name) for name, summary in summaries.items()], ignore_index=True)
