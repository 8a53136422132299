"""The experiments that go beyond the paper."""

import itertools
import time
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd
import scipy.stats

from combatlab.abstract_combat import experiments
from combatlab.abstract_combat.best_response import exploit
from combatlab.abstract_combat.evaluation import EVALUATIONS, VALUE_SCALE, evaluate, worth_table
from combatlab.abstract_combat.exact import Solver, TooLargeError
from combatlab.abstract_combat.games import first_turns, match, play_rounds
from combatlab.abstract_combat.players import NO_BUDGET, PAPER_PLAYERS, PLAYERS, Player
from combatlab.abstract_combat.rules import DEFENCE_LEVELS, PATIENCE, Battle, Position, advance, new_position
from combatlab.abstract_combat.scenario import Scenario
from combatlab.abstract_combat.settings import DEFENSIVE, Budgets, Solved, Stronger
from combatlab.abstract_combat.teams import PlainTeam
from combatlab.abstract_combat.turns import Mind, Turn
from combatlab.lab import stats
from combatlab.lab.jobs import Job, simulation
from combatlab.lab.seeds import game_seeds

# Hitting back chips away hit points in many small steps, which multiplies the states. Two light units with equal
# attack keep them few enough to solve at every level of defence, and so does a shorter patience.
SKIRMISH: PlainTeam = [[11, 20, 20, 20, 0]] * 2
SHORT_PATIENCE = 3
SAMPLES = 4

STRENGTH_CASES = (("4v4", "none"), *(("3v3", level) for level in DEFENSIVE), ("4v4", "medium"))
RATING_CASES = (("4v4", "none"), ("3v3", "medium"))
BASELINES = ("WEAKEST", "VALUE", "NOK")


def solver_effort(settings: Solved) -> list[Job]:
    """Where the solver may run out of memory, it gets a quarter of the starts."""
    easy = [("2v2", "none"), ("3v3", "none"), *(("skirmish", level) for level in DEFENSIVE), ("2v2", "small")]
    hard = [("4v4", "none"), ("2v2", "medium"), ("3v3", "small")]
    sizes = dict.fromkeys(easy, settings.starts) | dict.fromkeys(hard, -(-settings.starts // 4))
    return [_job(solve_starts, *case, games, settings.seed, 1, memory=settings.memory) for case, games in sizes.items()]


def sampled_positions(settings: Solved) -> list[Job]:
    cases = [*(("skirmish", level) for level in DEFENCE_LEVELS), ("3v3", "none")]
    return [_job(solve_positions, *case, settings.games, settings.seed, 4) for case in cases]


def paper_interdependence(settings: Solved) -> list[Job]:
    """The games of Fig. 4 E and F; at a scale's own size, the very ones that their notebook plays."""
    games = None if settings.games == settings.scales[settings.scale]["games"] else settings.games
    return experiments.interdependence(Budgets.parse({"scale": settings.scale, "seed": settings.seed, "games": games}))


def exploitabilities(settings: Solved) -> list[Job]:
    """A response costs most against a player that scatters its moves, so those and the skirmish get fewer starts."""
    jobs = []
    budgets, few = sorted(set(settings.budgets)), -(-settings.starts // 2)
    for (team, defence), name in itertools.product([("3v3", "none"), ("skirmish", "medium")], (*PAPER_PLAYERS, "EQ")):
        dear = team == "skirmish" or name in ("MC", "RAND")
        for budget in budgets[: 2 if dear else None]:
            scenario = _scenario(team, defence)
            player = asdict(scenario.complete(name, 1 if name in NO_BUDGET else _share(name, budget, team)))
            games, labels = few if dear else settings.starts, {"player": name, "budget": budget}
            jobs.append(_job(exploit_starts, team, defence, games, settings.seed, 1, labels, player=player))
    return jobs


def challenges(settings: Stronger) -> list[Job]:
    """EQ against the paper's players, on the next seed: EQ's constants were chosen on games of seeds 0 and 77."""
    jobs = []
    for team, defence in STRENGTH_CASES:
        challenger = Player("EQ", _share("EQ", settings.nodes, team))
        jobs += [
            _match(challenger, name, settings.games, settings, team, defence, opponent=name) for name in PAPER_PLAYERS
        ]
        if team == "3v3":  # the close contests are also played without EQ's handicap
            jobs += [
                _match("EQ", name, settings.games, settings, team, defence, opponent=f"{name}, equal nodes")
                for name in ("RAB", "AB")
            ]
    return jobs


def league(settings: Stronger) -> list[Job]:
    return [
        _match(first, second, -(-settings.games // 20), settings, *case, first_player=first, second_player=second)
        for case in RATING_CASES
        for first, second in itertools.combinations(PLAYERS, 2)
    ]


def large_battles(settings: Stronger) -> list[Job]:
    return [
        _match("PGS", name, -(-settings.games // 20), settings, f"{size}v{size}", "none", size=size, opponent=name)
        for size in sorted(set(settings.sizes))
        for name in BASELINES
    ]


def decision_times(settings: Stronger) -> list[Job]:
    """Each challenge of a searching player, and each large battle, timed on both sides."""
    small = [("EQ", name, *case) for case in STRENGTH_CASES for name in ("RAB", "AB", "MC")]
    large = [("PGS", "NOK", f"{size}v{size}", "none") for size in sorted(set(settings.sizes))]
    jobs = []
    for first, second, team, defence in small + large:
        scenario = _scenario(team, defence)
        players = [asdict(scenario.complete(name, _share(name, settings.nodes, team))) for name in (first, second)]
        labels = {"size": scenario.size, "player": first, "opponent": second}
        games = -(-settings.games // 50)
        jobs.append(_job(time_games, team, defence, games, settings.seed, 10, labels, players=players))
    return jobs


def _share(name: str, nodes: int, team: str) -> int:
    """A node of EQ's takes longer than the others', so it gets fewer, to use no more time than they do."""
    return nodes // (4 if team == "4v4" else 2) if name == "EQ" else nodes


def _scenario(team: str, defence: str) -> Scenario:
    return Scenario(SKIRMISH if team == "skirmish" else team, None, defence, "weapon")


def _match(
    first: Player | str, second: str, games: int, settings: Stronger, team: str, defence: str, **labels: Any
) -> Job:
    labels = {"battle": f"{team}, defence: {defence}", **labels}
    return match(first, second, games, settings.nodes, team, defence, settings.seed + 1, labels=labels)


def _job(
    function: Any,
    team: str,
    defence: str,
    games: int,
    seed: int,
    batch: int,
    labels: dict[str, Any] | None = None,
    **parameters: Any,
) -> Job:
    labels = {"battle": f"{team}, defence: {defence}", "team": team, "defence": defence, **(labels or {})}
    parameters |= _scenario(team, defence)._asdict()
    if function is not time_games:
        parameters["patience"] = PATIENCE if defence == "none" and team != "skirmish" else SHORT_PATIENCE
    return Job(f"{function.__name__} {team} {defence}", function, parameters, games, seed, batch, labels)


@simulation(version=1)
def solve_starts(games: range, seed: int, patience: int, memory: int, **rules: Any) -> pd.DataFrame:
    Solver((start := Scenario("1v1", None, "none", "weapon").start(0, 0))[0]).solution(start[1])  # compile, untimed
    rows = []
    for game, battle, position in zip(games, *Scenario(**rules).starts(seed, games), strict=True):
        solver, started = Solver(battle, patience, memory), time.thread_time()
        try:
            value = round(solver.solution(position).value, 9)
        except TooLargeError:
            value = np.nan
        rows.append((game, value, solver.states, round(time.thread_time() - started, 4)))
    return pd.DataFrame(rows, columns=["game", "value", "states", "cpu_seconds"])


@simulation(version=1)
def solve_positions(games: range, seed: int, patience: int, **rules: Any) -> pd.DataFrame:
    """One position from each game, solved and evaluated. Values are win ratios."""
    scenario, rows = Scenario(**rules), []
    minds = [Mind(scenario.complete(name, 1), scenario.size) for name in ("RAND", "GUARD")]
    for game, own_seed in zip(games, game_seeds(seed, games, "positions"), strict=True):
        random = np.random.default_rng(own_seed)
        visited = list(_wander(minds, first_turns(scenario, range(game, game + 1), seed), random, patience))
        battle, position, quiet = visited[random.integers(len(visited))]
        solver = Solver(battle, patience)
        values = (1 + np.array([*solver.bounds(position, quiet), solver.value(position, quiet)])) / 2
        scores = [evaluate(battle, position, 0, worth_table(name)) / VALUE_SCALE for name in EVALUATIONS]
        rows.append((game, solver.needs_mixing(position, quiet), *np.round([*values, *scores], 6)))
    return pd.DataFrame(rows, columns=["game", "mixed", "least", "most", "value", *EVALUATIONS])


def _wander(
    minds: list[Mind], turns: list[Turn], random: np.random.Generator, patience: int
) -> Iterator[tuple[Battle, Position, int]]:
    """The states of a game in which a coin gives each move to one of two players."""
    (battle,), (position,), quiet = turns[0].battles, turns[0].positions, 0
    while quiet < patience:
        yield battle, position.copy(), quiet
        for turn in turns:
            minds[random.integers(2)].take(turn)
        quiet = advance(battle, position, new_position(), quiet, patience)


@simulation(version=1)
def exploit_starts(games: range, seed: int, player: dict[str, Any], patience: int, **rules: Any) -> pd.DataFrame:
    scenario = Scenario(**rules)
    return exploit(scenario, Mind(Player(**player), scenario.size), games, seed, SAMPLES, patience)


class _TimedMind(Mind):
    seconds = 0.0

    def take(self, turn: Turn) -> None:
        started = time.thread_time()
        super().take(turn)
        self.seconds += time.thread_time() - started


@simulation(version=1)
def time_games(games: range, seed: int, players: list[dict[str, Any]], **rules: Any) -> pd.DataFrame:
    """Processor time for a decision, averaged over each game."""
    scenario, rows = Scenario(**rules), []
    minds = [_TimedMind(Player(**player), scenario.size) for player in players]
    for game in (games[0], *games):  # the first time round compiles
        minds[0].seconds = minds[1].seconds = 0
        rounds = sum(1 for _ in play_rounds(minds, first_turns(scenario, range(game, game + 1), seed)))
        rows.append((game, rounds, *(round(mind.seconds / rounds, 6) for mind in minds)))
    return pd.DataFrame(rows[1:], columns=["game", "rounds", "first_seconds", "second_seconds"])


def effort_table(solved: pd.DataFrame) -> pd.DataFrame:
    groups = solved.rename(columns={"cpu_seconds": "seconds"}).groupby("battle", sort=False)
    table = groups.agg(starts=("game", "size"), solved=("value", "count"))
    for column in ("states", "seconds"):
        table[f"median {column}"], table[f"most {column}"] = groups[column].median(), groups[column].max()
    return table.astype({"median states": int}).round(3)


def interdependence_measures(positions: pd.DataFrame) -> dict[str, pd.DataFrame]:
    by, gaps = ["battle", "team", "defence"], positions.assign(gap=positions["most"] - positions["least"])
    return {
        "positions that need mixing": stats.summarise(positions, by, "mixed", experiments.percent),
        "gap between the serialised values": stats.summarise(gaps, by, "gap", experiments.percent),
    }


def evaluation_accuracy(positions: pd.DataFrame) -> pd.DataFrame:
    """How each function's order of the positions agrees with their true values (Spearman), and the difference."""

    def correlation(rows: np.ndarray, column: int) -> float:
        alike = np.ptp(rows[:, 0]) == 0 or np.ptp(rows[:, column]) == 0
        return 0.0 if alike else np.corrcoef(scipy.stats.rankdata(rows[:, [0, column]], axis=0).T)[0, 1]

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
        value, low, high, n = experiments.percent(values + 0.5)
        return stats.Estimate(value - 50, min(value - 50, max(0, low - 50)), high - 50, n)

    return stats.summarise(responses, ["battle", "player", "budget"], column, points)


def milliseconds(times: pd.DataFrame, *by: str) -> pd.DataFrame:
    sides = {"own time": "first_seconds", "opponent's time": "second_seconds"}
    return experiments.stack(
        {
            name: stats.summarise(times, by, column, lambda x: stats.mean(x).scaled(1000))
            for name, column in sides.items()
        }
    )
