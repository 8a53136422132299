"""Seeded batches of games between built-in players, as jobs."""

import itertools
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from combatlab.abstract_combat.players import NO_BUDGET, Mind, Player, Turn, as_player, complete, restored, stored
from combatlab.abstract_combat.players.search import COUNTS, PENALTIES, SCHEDULES
from combatlab.abstract_combat.rules.combat import DEFENCE_LEVELS, DEFEND_RULES, TENTHS, advance
from combatlab.abstract_combat.rules.scenario import AIMS, RULE_OPTIONS, SKIRMISH, STALEMATES, Scenario, Team
from combatlab.lab.jit import kernel
from combatlab.lab.jobs import Job, simulation
from combatlab.lab.seeds import game_seeds

STREAMS = ("first player", "second player")  # of their luck
_NODES_A_BATCH = 3_000_000  # of budget for one move; a batch then takes some tenths of a second
# What the paper leaves open, and the choices. "defence" is the level of its defensive games.
READINGS: dict[str, Any] = {
    "aim": AIMS,
    "defend_rule": DEFEND_RULES,
    "defence": tuple(DEFENCE_LEVELS)[1:],
    "stalemate": STALEMATES,
    "schedule": SCHEDULES,
    "count": COUNTS,
    "samples": range(1, 1001),
    "penalty": PENALTIES,
}
_READ = {"RAB": ("count", "schedule", "samples", "penalty"), "AB": ("count", "schedule")}


def duel(
    first: Player | str,
    second: Player | str,
    reading: Mapping[str, Any],
    team: Team,
    defence: str,
    games: int,
    nodes: int,
    seed: int,
    /,
    **labels: Any,
) -> Job:
    """So many games of two players who keep their sides, under a `reading`; what that leaves out is plain.

    With defence the budget is half as much again, like the paper's 300k. The games are labelled by team and defence.
    """
    rules = {name: reading[name] for name in ("aim", "defend_rule", "stalemate") if name in reading}
    scenario, players = Scenario(team, defence=defence, **rules), []
    for player in map(as_player, (first, second)):
        settings = {name: reading[name] for name in _READ.get(player.name, ()) if name in reading}
        players.append(complete(replace(player, **settings), scenario, nodes if defence == "none" else nodes * 3 // 2))
    parameters = {"first": stored(players[0]), "second": stored(players[1]), **scenario.stored()}
    name = f"{players[0].name} {players[1].name} {team if isinstance(team, str) else 'own teams'} {defence}"
    budget = sum(player.nodes or 0 for player in players if player.name not in NO_BUDGET)
    batch = max(1, _NODES_A_BATCH * (4 if defence == "none" else 1) // max(budget, 5000))
    labels = {"team": team if isinstance(team, str) else "own", "defence": defence, **labels}
    return Job(name, play_batch, parameters, games, seed, batch, labels)


def measurement(function: Any, team: str, defence: str, games: int, seed: int, labels: Any = (), **options: Any) -> Job:
    """A job of a simulation that measures something other than who wins. The team may also be "skirmish".

    The options are the simulation's own, and any other rules.
    """
    rules = {name: options.pop(name) for name in RULE_OPTIONS if name in options}
    scenario = Scenario(SKIRMISH if team == "skirmish" else team, defence=defence, **rules)
    labels = {"battle": f"{team}, defence: {defence}", "team": team, "defence": defence, **dict(labels)}
    name, batch = f"{function.__name__} {team} {defence}", 1 + games // 40
    return Job(name, function, {**options, **scenario.stored()}, games, seed, batch, labels)


@simulation("abstract_combat.batch", version=2)
def play_batch(games: range, seed: int, first: dict[str, Any], second: dict[str, Any], **rules: Any) -> pd.DataFrame:
    scenario = Scenario(**rules)
    minds = [Mind(restored(player), scenario) for player in (first, second)]
    columns, _ = play_through(scenario, minds, first_turns(scenario.starts(seed, games), games, seed))
    return pd.DataFrame({"game": games, **columns})


@simulation("abstract_combat.time_games", version=3)
def time_games(games: range, seed: int, players: list[dict[str, Any]], **rules: Any) -> pd.DataFrame:
    """Processor time for a decision, averaged over each game."""
    scenario, rows = Scenario(**rules), []
    minds = [Mind(restored(player), scenario) for player in players]
    for game in (games[0], *games):  # the first time round compiles
        one = range(game, game + 1)
        columns, seconds = play_through(scenario, minds, first_turns(scenario.starts(seed, one), one, seed))
        rounds = columns["rounds"].item()
        rows.append((game, rounds, *np.round(seconds / rounds, 6)))
    return pd.DataFrame(rows[1:], columns=["game", "rounds", "first_seconds", "second_seconds"])


def first_turns(starts: tuple[np.ndarray, np.ndarray], games: range, seed: int) -> list[Turn]:
    return [Turn.first(side, *starts, game_seeds(seed, games, stream)) for side, stream in enumerate(STREAMS)]


def play_through(scenario: Scenario, minds: Sequence[Mind], turns: Sequence[Turn]) -> tuple[dict[str, Any], np.ndarray]:
    """Play a batch of games in step, to their ends. Returns their columns, and each player's seconds in all."""
    first, second = turns
    rounds, depths = np.zeros_like(first.nodes), np.zeros((2, len(first.nodes)), np.int64)
    seconds = np.zeros(2)
    for number in itertools.count(1):
        for mind, turn in zip(minds, turns, strict=True):
            started = time.thread_time()
            mind.take(turn)
            seconds[turn.side] += time.thread_time() - started
        if number <= 2:  # the first move stands in for the second of a game that has none
            depths[:] = first.depths, second.depths
        if not _advance_all(first.battles, first.positions, rounds):
            break
    first_hp, second_hp = first.positions["hp"].sum(axis=2).T / TENTHS
    return {
        "result": results(first_hp, second_hp, scenario.stalemate),
        "rounds": rounds,
        "nodes": first.nodes + second.nodes,
        "first_nodes": first.nodes,
        "first_hp": first_hp,
        "second_hp": second_hp,
        "first_depth": depths[0],
        "second_depth": depths[1],
    }, seconds


def results(first_hp: Any, second_hp: Any, stalemate: str) -> Any:
    """The first player's results, from the hit points that are left at the end."""
    lead = np.sign(first_hp - second_hp) if stalemate == "points" else np.sign(first_hp) - np.sign(second_hp)
    return 0.5 + 0.5 * lead


@kernel
def _advance_all(battles: np.ndarray, positions: np.ndarray, rounds: np.ndarray) -> int:
    """Play a round of each game that is not over, and return how many go on."""
    going = 0
    for game in range(len(battles)):
        if positions[game].quiet < battles[game].patience:
            rounds[game] += 1
            going += advance(battles[game], positions[game])
    return going
