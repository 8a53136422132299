"""Simulations that measure something other than who wins: exact values, exploitability and time."""

import time
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from combatlab.abstract_combat.games import first_turns, play_rounds
from combatlab.abstract_combat.players.moves import pack_orders
from combatlab.abstract_combat.players.ranking import EVALUATIONS, VALUE_SCALE, all_moves, evaluate, worth_table
from combatlab.abstract_combat.players.roster import mind_for, restored
from combatlab.abstract_combat.players.turns import TakesTurns, Turn
from combatlab.abstract_combat.rules.combat import Battle, Position, advance, new_position
from combatlab.abstract_combat.rules.scenario import Scenario
from combatlab.abstract_combat.solver import Solver, TooLargeError
from combatlab.abstract_combat.solver.best_response import exploit
from combatlab.lab.jobs import simulation
from combatlab.lab.seeds import game_seeds


@simulation("abstract_combat.solve_starts", version=1)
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


@simulation("abstract_combat.solve_positions", version=1)
def solve_positions(games: range, seed: int, patience: int, **rules: Any) -> pd.DataFrame:
    """One position from each game, solved and evaluated. Values are win ratios."""
    rows = []
    for game, battle, position, quiet in _sampled(Scenario(**rules), games, seed, patience):
        solver = Solver(battle, patience)
        values = (1 + np.array([*solver.bounds(position, quiet), solver.value(position, quiet)])) / 2
        scores = [evaluate(battle, position, 0, worth_table(name)) / VALUE_SCALE for name in EVALUATIONS]
        rows.append((game, solver.needs_mixing(position, quiet), *np.round([*values, *scores], 6)))
    return pd.DataFrame(rows, columns=["game", "mixed", "least", "most", "value", *EVALUATIONS])


@simulation("abstract_combat.judge_decisions", version=1)
def judge_decisions(
    games: range, seed: int, patience: int, samples: int, players: dict[str, list[dict[str, Any]]], **rules: Any
) -> pd.DataFrame:
    """What each player's choice gives away in a position from each game, if the enemy knows its chances.

    `loss` is the position's value less that of `samples` decisions against the best reply, as a win ratio.
    """
    scenario, rows = Scenario(**rules), []
    minds = [
        (terms, each["name"], mind_for(scenario, restored(each), 1)) for terms in players for each in players[terms]
    ]
    for game, battle, position, quiet in _sampled(scenario, games, seed, patience):
        solver, replies = Solver(battle, patience), all_moves(battle, position, 1)
        value = solver.value(position, quiet)
        cells: dict[int, list[float]] = {}
        for terms, name, mind in minds:
            seeds = game_seeds(seed, range(game * samples, (game + 1) * samples), "decisions")
            mind.take(turn := Turn.first(0, np.array([battle] * samples), np.array([position] * samples), seeds))
            moves = [pack_orders(battle, ordered, 0) for ordered in turn.positions]
            for move in set(moves) - cells.keys():
                cells[move] = [solver.value_after(position, quiet, move, reply) for reply in replies]
            loss = (value - np.mean([cells[move] for move in moves], axis=0).min()) / 2
            rows.append((game, terms, name, round(loss, 6) + 0.0, turn.nodes.mean(), turn.depths.mean()))
    return pd.DataFrame(rows, columns=["game", "terms", "player", "loss", "nodes", "depth"])


def _sampled(scenario: Scenario, games: range, seed: int, patience: int) -> Iterator[tuple[int, Battle, Position, int]]:
    """Each game's number, and one of its states at random."""
    minds = [mind_for(scenario, name, 1) for name in ("RAND", "GUARD")]
    for game, own_seed in zip(games, game_seeds(seed, games, "positions"), strict=True):
        random = np.random.default_rng(own_seed)
        visited = list(_wander(minds, first_turns(scenario, range(game, game + 1), seed), random, patience))
        yield game, *visited[random.integers(len(visited))]


def _wander(
    minds: Sequence[TakesTurns], turns: list[Turn], random: np.random.Generator, patience: int
) -> Iterator[tuple[Battle, Position, int]]:
    """The states of a game in which a coin gives each move to one of two players."""
    (battle,), (position,), quiet = turns[0].battles, turns[0].positions, 0
    while quiet < patience:
        yield battle, position.copy(), quiet
        for turn in turns:
            minds[int(random.integers(2))].take(turn)
        quiet = advance(battle, position, new_position(), quiet, patience)


@simulation("abstract_combat.exploit_starts", version=3)
def exploit_starts(
    games: range, seed: int, player: dict[str, Any], samples: int, patience: int, states: int, **rules: Any
) -> pd.DataFrame:
    scenario = Scenario(**rules)
    return exploit(scenario, mind_for(scenario, restored(player), 1), games, seed, samples, patience, states)


class _TimedMind:
    def __init__(self, mind: TakesTurns) -> None:
        self.mind, self.seconds = mind, 0.0

    def take(self, turn: Turn) -> None:
        started = time.thread_time()
        self.mind.take(turn)
        self.seconds += time.thread_time() - started


@simulation("abstract_combat.time_games", version=2)
def time_games(games: range, seed: int, players: list[dict[str, Any]], **rules: Any) -> pd.DataFrame:
    """Processor time for a decision, averaged over each game."""
    scenario, rows = Scenario(**rules), []
    minds = [_TimedMind(mind_for(scenario, restored(player), 1)) for player in players]
    for game in (games[0], *games):  # the first time round compiles
        minds[0].seconds = minds[1].seconds = 0
        rounds = sum(1 for _ in play_rounds(minds, first_turns(scenario, range(game, game + 1), seed)))
        rows.append((game, rounds, *(round(mind.seconds / rounds, 6) for mind in minds)))
    return pd.DataFrame(rows[1:], columns=["game", "rounds", "first_seconds", "second_seconds"])
