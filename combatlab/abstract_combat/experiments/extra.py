"""The experiments that go beyond the paper, as jobs, and their summaries."""

import itertools
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from combatlab.abstract_combat.experiments import replication
from combatlab.abstract_combat.experiments.measures import (
    exploit_starts,
    judge_decisions,
    solve_positions,
    solve_starts,
    time_games,
)
from combatlab.abstract_combat.games import match
from combatlab.abstract_combat.players.ranking import EVALUATIONS
from combatlab.abstract_combat.players.roster import complete_for, stored
from combatlab.abstract_combat.players.turns import MAX_NODES, NO_BUDGET, PAPER_PLAYERS, PLAYERS, Player
from combatlab.abstract_combat.rules.combat import DEFENCE_LEVELS, PATIENCE
from combatlab.abstract_combat.rules.scenario import SKIRMISH, Scenario
from combatlab.abstract_combat.settings import DEFENSIVE, Readings, Solved, Stronger
from combatlab.abstract_combat.solver.best_response import STATES
from combatlab.lab import stats, tables
from combatlab.lab.jobs import MAX_GAMES, Job

# A shorter patience keeps the states of a battle with defence few enough.
SHORT_PATIENCE = 3
SAMPLES = 4

EXPLOITED_CASES = (("3v3", "none"), ("skirmish", "medium"))
STRENGTH_CASES = (("4v4", "none"), *(("3v3", level) for level in DEFENSIVE), ("4v4", "medium"))
RATING_CASES = (("4v4", "none"), ("3v3", "medium"))
BASELINES = ("WEAKEST", "VALUE", "NOK")
SEARCHERS = ("RAB", "AB", "MC")

# What NET's budget is divided by, without defence and with it. Without, alpha-beta often sees the end and stops early.
_NET_DIVISORS = {"skirmish": (2, 2), "3v3": (6, 3), "4v4": (12, 5)}


def solver_effort(settings: Solved) -> list[Job]:
    """Where the solver may run out of memory, it gets an eighth of the starts."""
    easy = [("2v2", "none"), ("3v3", "none"), *(("skirmish", level) for level in DEFENSIVE), ("2v2", "small")]
    hard = [("4v4", "none"), ("2v2", "medium"), ("3v3", "small")]
    sizes = dict.fromkeys(easy, settings.starts) | dict.fromkeys(hard, -(-settings.starts // 8))
    return [
        _job(solve_starts, *case, games, settings.seed, 1, patience=_patience(*case), memory=settings.memory)
        for case, games in sizes.items()
    ]


def sampled_positions(settings: Solved) -> list[Job]:
    cases = [*(("skirmish", level) for level in DEFENCE_LEVELS), ("3v3", "none")]
    return [_job(solve_positions, *case, settings.games, settings.seed, 4, patience=_patience(*case)) for case in cases]


def skirmish_duels(settings: Solved) -> list[Job]:
    """RAB against AB in the battle whose interdependence is measured, on the largest budget."""
    games, nodes = min(5 * settings.games, MAX_GAMES), max(settings.budgets)
    return [
        match("RAB", "AB", games, nodes, SKIRMISH, level, settings.seed, labels={"defence": level})
        for level in DEFENCE_LEVELS
    ]


def judged_decisions(settings: Readings) -> list[Job]:
    """AB and RAB at equal depth and on an equal budget, in positions that the solver knows."""
    limits = {"two rounds deep": {"nodes": MAX_NODES, "depth": 2}, "equal budget": {"nodes": settings.fit_nodes}}
    return [
        _job(
            judge_decisions,
            *case,
            settings.positions,
            settings.seed,
            4,
            patience=_patience(*case),
            samples=16,
            players={
                terms: [stored(complete_for(_scenario(*case), Player(name, **limit), 1)) for name in ("AB", "RAB")]  # type: ignore[arg-type]
                for terms, limit in limits.items()
            },
        )
        for case in EXPLOITED_CASES
    ]


def exploitabilities(settings: Solved) -> list[Job]:
    """The skirmish has far more states, so it gets a fifth of the starts. Beyond the largest budget few starts can be
    exploited, so there NET, which concedes least, gets five times as many.
    """
    jobs = []
    for case, name in itertools.product(EXPLOITED_CASES, (*PAPER_PLAYERS, "EQ", "NET")):
        starts = settings.starts if case[0] == "3v3" else -(-settings.starts // 5)
        for budget in _budgets(settings, case, name):
            games = 5 * starts if name == "NET" and budget not in settings.budgets else starts
            nodes = 1 if name in NO_BUDGET else _share(name, budget, *case)
            # Each new position costs a sampled player several decisions, so its limit falls as its budget grows.
            states = (
                max(1, min(50_000, 50_000_000 // nodes) // (5 if name == "MC" else 1))
                if name in ("RAB", "MC", "RAND")
                else STATES
            )
            limits: dict[str, Any] = {"samples": SAMPLES, "patience": _patience(*case), "states": states}
            labels = {"player": name, "budget": budget, "limit": states}
            player = stored(complete_for(_scenario(*case), name, nodes))
            jobs.append(_job(exploit_starts, *case, games, settings.seed, 1, labels, player=player, **limits))
    return jobs


def exploited_times(settings: Solved) -> list[Job]:
    """NET's time for a decision beside each searching player's, in the battles and on the budgets above."""
    return [
        _timing("NET", name, case, budget, -(-settings.games // 2), settings.seed)
        for case, name in itertools.product(EXPLOITED_CASES, SEARCHERS)
        for budget in _budgets(settings, case, name)
    ]


def challenges(settings: Stronger, challenger: str = "EQ") -> list[Job]:
    """One of our players against each of the paper's."""
    return [
        _match(
            Player(challenger, _share(challenger, settings.nodes, *case)),
            name,
            settings.games,
            settings,
            *case,
            opponent=name,
        )
        for case, name in itertools.product(STRENGTH_CASES, PAPER_PLAYERS)
    ]


def uneven_challenges(settings: Stronger) -> list[Job]:
    """NET on its usual budget against RAB and AB on twenty times theirs, which by default is the paper's 200k."""
    return [
        _match(
            Player("NET", _share("NET", settings.nodes, *case)),
            Player(name, min(20 * settings.nodes, MAX_NODES)),
            -(-settings.games // 5),
            settings,
            *case,
            opponent=f"{name}, 20 times the nodes",
        )
        for case, name in itertools.product(STRENGTH_CASES, ("RAB", "AB"))
    ]


def league(settings: Stronger) -> list[Job]:
    return [
        _match(first, second, -(-settings.games // 10), settings, *case, first_player=first, second_player=second)
        for case in RATING_CASES
        for first, second in itertools.combinations(PLAYERS, 2)
    ]


def large_battles(settings: Stronger) -> list[Job]:
    return [
        _match("PGS", name, -(-settings.games // 10), settings, f"{size}v{size}", "none", size=size, opponent=name)
        for size in sorted(set(settings.sizes))
        for name in BASELINES
    ]


def decision_times(settings: Stronger, challenger: str = "EQ") -> list[Job]:
    """Each challenge of a searching player, and each large battle, timed on both sides."""
    small = [(challenger, name, case) for case in STRENGTH_CASES for name in SEARCHERS]
    large = [("PGS", "NOK", (f"{size}v{size}", "none")) for size in sorted(set(settings.sizes))]
    return [_timing(*pair, settings.nodes, -(-settings.games // 10), settings.seed) for pair in small + large]


def _share(name: str, nodes: int, team: str, defence: str) -> int:
    """A node of EQ's or NET's takes longer than the others', so they get fewer, to take about as long as those do."""
    if name == "NET":
        return max(1, nodes // _NET_DIVISORS[team][defence != "none"])
    return nodes // (4 if team == "4v4" else 2) if name == "EQ" else nodes


def _budgets(settings: Solved, case: tuple[str, str], name: str) -> list[int]:
    """Where it is cheap, the two best players whose figures are exact also get ten times the largest budget."""
    budgets = sorted(set(settings.budgets))
    return budgets + [min(10 * budgets[-1], MAX_NODES)] * (case[0] == "3v3" and name in ("AB", "NET"))


def _patience(team: str, defence: str) -> int:
    return PATIENCE if defence == "none" and team != "skirmish" else SHORT_PATIENCE


def _scenario(team: str, defence: str) -> Scenario:
    return Scenario(SKIRMISH if team == "skirmish" else team, None, defence, "weapon")


def _match(
    first: Player | str, second: Player | str, games: int, settings: Stronger, team: str, defence: str, **labels: Any
) -> Job:
    labels = {"battle": f"{team}, defence: {defence}", **labels}
    return match(first, second, games, settings.nodes, team, defence, settings.seed + 1, labels=labels)


def _timing(first: str, second: str, case: tuple[str, str], nodes: int, games: int, seed: int) -> Job:
    scenario = _scenario(*case)
    players = [stored(complete_for(scenario, name, _share(name, nodes, *case))) for name in (first, second)]
    labels = {"size": scenario.size, "player": first, "opponent": second, "budget": nodes}
    return _job(time_games, *case, games, seed, 25, labels, players=players)


def _job(
    function: Callable[..., pd.DataFrame],
    team: str,
    defence: str,
    games: int,
    seed: int,
    batch: int,
    labels: dict[str, Any] | None = None,
    **parameters: Any,
) -> Job:
    labels = {"battle": f"{team}, defence: {defence}", "team": team, "defence": defence, **(labels or {})}
    parameters |= _scenario(team, defence).stored()
    return Job(f"{function.__name__} {team} {defence}", function, parameters, games, seed, batch, labels)


def effort_table(solved: pd.DataFrame) -> pd.DataFrame:
    groups = solved.rename(columns={"cpu_seconds": "seconds"}).groupby("battle", sort=False)
    table = groups.agg(starts=("game", "size"), solved=("value", "count"))
    for column in ("states", "seconds"):
        table[f"median {column}"], table[f"most {column}"] = groups[column].median(), groups[column].max()
    return table.astype({"median states": int}).round(3)


def interdependence_measures(positions: pd.DataFrame) -> dict[str, pd.DataFrame]:
    by, gaps = ["battle", "team", "defence"], positions.assign(gap=positions["most"] - positions["least"])
    return {
        "positions that need mixing": stats.summarise(positions, by, "mixed", replication.percent),
        "gap between the serialised values": stats.summarise(gaps, by, "gap", replication.percent),
    }


def evaluation_accuracy(positions: pd.DataFrame) -> pd.DataFrame:
    """How each function's order of the positions agrees with their true values (Spearman), and the difference."""
    from scipy.stats import spearmanr  # takes half a second to load

    def correlation(rows: np.ndarray, column: int) -> float:
        alike = np.ptp(rows[:, 0]) == 0 or np.ptp(rows[:, column]) == 0
        return 0.0 if alike else float(spearmanr(rows[:, 0], rows[:, column]).statistic)

    measures = {
        "function 1": lambda rows: correlation(rows, 1),
        "function 2": lambda rows: correlation(rows, 2),
        "2 less 1": lambda rows: correlation(rows, 2) - correlation(rows, 1),
    }
    rows = [
        (battle, name, *stats.bootstrap(measure, group[["value", *EVALUATIONS]], resamples=200))
        for battle, group in positions.groupby("battle", sort=False)
        for name, measure in measures.items()
    ]
    return pd.DataFrame(rows, columns=["battle", "measure", *stats.Estimate._fields])


def exploitability_summary(responses: pd.DataFrame, column: str) -> pd.DataFrame:
    """In points of win ratio, from 0 to 50. Often every start gives 50, where only Wilson's interval keeps a width."""

    def points(values: pd.Series) -> stats.Estimate:
        value, low, high, n = stats.win_ratio(2 * values.clip(lower=0)).scaled(50)
        luck = 100 * values.clip(upper=0).mean()  # a few fresh games can end below an even score
        return stats.Estimate(value + luck, low + luck, high + luck, n)

    return stats.summarise(responses, ["battle", "player", "budget"], column, points)


def exploitability_table(responses: pd.DataFrame) -> pd.DataFrame:
    """Both estimates, and the number of starts on which the response reached its limit of states."""
    keys = ["battle", "player", "budget"]
    bounds = replication.stack({column: exploitability_summary(responses, column) for column in ("lower", "upper")})
    cut_short = (responses["states"] >= responses["limit"]).groupby([responses[key] for key in keys]).sum()
    return tables.grid(bounds, keys, "measure", n=True).assign(**{"starts cut short": cut_short})


def exploitability_gaps(responses: pd.DataFrame, player: str, rival: str, column: str) -> pd.DataFrame:
    """How many points more `player` concedes than `rival`, start by start, on each budget that both have."""
    points = 100 * responses.pivot_table(column, ["battle", "budget", "game"], "player")
    return stats.summarise(
        (points[player] - points[rival]).dropna().reset_index(name="gap"), ["battle", "budget"], "gap"
    )


def time_shares(times: pd.DataFrame, *by: str) -> pd.DataFrame:
    """The first player's time for a decision as a share of the second's, in the same games."""

    def share(rows: np.ndarray) -> float:
        return rows[:, 0].sum() / rows[:, 1].sum()

    rows = [
        (*key, *stats.bootstrap(share, group[["first_seconds", "second_seconds"]], resamples=200))
        for key, group in times.groupby(list(by), sort=False)
    ]
    return pd.DataFrame(rows, columns=[*by, *stats.Estimate._fields])


def milliseconds(times: pd.DataFrame, *by: str) -> pd.DataFrame:
    sides = {"own time": "first_seconds", "opponent's time": "second_seconds"}
    return replication.stack(
        {
            name: stats.summarise(times, by, column, lambda x: stats.mean(x).scaled(1000))
            for name, column in sides.items()
        }
    )
