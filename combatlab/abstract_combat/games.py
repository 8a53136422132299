"""Seeded batches of games between built-in players, as jobs."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from combatlab.abstract_combat.players.roster import complete_for, mind_for, restored, stored
from combatlab.abstract_combat.players.search import COUNTS, PENALTIES, SCHEDULES
from combatlab.abstract_combat.players.turns import NO_BUDGET, Player, TakesTurns, Turn
from combatlab.abstract_combat.rules.combat import (
    AIMS,
    DEFENCE_LEVELS,
    DEFEND_RULES,
    PATIENCE,
    STALEMATES,
    TENTHS,
    Position,
    advance,
    int64,
    new_position,
)
from combatlab.abstract_combat.rules.scenario import SKIRMISH, Scenario, Team
from combatlab.lab.jit import kernel
from combatlab.lab.jobs import Job, simulation
from combatlab.lab.seeds import game_seeds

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


def match(
    first: Player | str,
    second: Player | str,
    games: int,
    nodes: int,
    team: Team,
    defence: str,
    seed: int,
    *,
    labels: dict[str, Any] | None = None,
    **rules: Any,
) -> Job:
    """So many games of two built-in players, who keep their sides."""
    scenario = Scenario.checked(team, defence=defence, **rules)
    players = [complete_for(scenario, player, nodes) for player in (first, second)]
    parameters = {"first": stored(players[0]), "second": stored(players[1]), **scenario.stored()}
    name = f"{players[0].name} {players[1].name} {team if isinstance(team, str) else 'own teams'} {scenario.defence}"
    budget = sum(player.nodes or 0 for player in players if player.name not in NO_BUDGET)
    batch = max(1, _NODES_A_BATCH * (4 if scenario.defence == "none" else 1) // max(budget, 5000))
    return Job(name, play_batch, parameters, games, seed, batch, labels or {})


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
    """A match under a `reading` of the rules and of the search; what it leaves out is plain.

    With defence the budget is half as much again, like the paper's 300k. The games are labelled by team and defence.
    """

    def as_read(player: Player | str) -> Player:
        player = Player(player) if isinstance(player, str) else player
        return replace(player, **{name: reading[name] for name in _READ.get(player.name, ()) if name in reading})

    rules = {name: reading[name] for name in ("aim", "defend_rule", "stalemate") if name in reading}
    labels = {"team": team if isinstance(team, str) else "own", "defence": defence, **labels}
    nodes = nodes if defence == "none" else nodes * 3 // 2
    return match(as_read(first), as_read(second), games, nodes, team, defence, seed, labels=labels, **rules)


def measurement(
    function: Callable[..., pd.DataFrame],
    team: str,
    defence: str,
    games: int,
    seed: int,
    parameters: Mapping[str, Any],
    rules: Mapping[str, Any] | None = None,
    /,
    **labels: Any,
) -> Job:
    """A job of a simulation that measures something other than who wins. The team may also be "skirmish"."""
    scenario = Scenario.checked(SKIRMISH if team == "skirmish" else team, None, defence, **(rules or {}))
    labels = {"battle": f"{team}, defence: {defence}", "team": team, "defence": defence, **labels}
    name, batch = f"{function.__name__} {team} {defence}", 1 + games // 40
    return Job(name, function, {**parameters, **scenario.stored()}, games, seed, batch, labels)


@simulation("abstract_combat.batch", version=2)
def play_batch(games: range, seed: int, first: dict[str, Any], second: dict[str, Any], **rules: Any) -> pd.DataFrame:
    scenario = Scenario(**rules)
    minds = [mind_for(scenario, restored(player), 1) for player in (first, second)]
    return pd.DataFrame({"game": games, **outcomes(scenario, minds, first_turns(scenario, games, seed))})


def first_turns(scenario: Scenario, games: range, seed: int) -> list[Turn]:
    starts, streams = scenario.starts(seed, games), ("first player", "second player")
    return [Turn.first(side, *starts, game_seeds(seed, games, stream)) for side, stream in enumerate(streams)]


def play_rounds(minds: Sequence[TakesTurns], turns: Sequence[Turn]) -> Iterator[np.ndarray]:
    """Play a batch of games in step. Each round, once orders are given, yields the games that are still going."""
    going, battles, positions = turns[0].games, turns[0].battles, turns[0].positions
    quiet, spare = np.zeros(len(battles), np.int64), new_position()
    while len(going):
        for mind, turn in zip(minds, turns, strict=True):
            mind.take(turn._replace(games=going, quiet=quiet))
        yield going
        _advance_all(battles, positions, spare, going, quiet)
        going = np.flatnonzero(quiet < PATIENCE)


def results(first_hp: Any, second_hp: Any, stalemate: str) -> Any:
    """The first player's results, from the hit points that are left at the end."""
    lead = np.sign(first_hp - second_hp) if stalemate == "points" else np.sign(first_hp) - np.sign(second_hp)
    return 0.5 + 0.5 * lead


def outcomes(scenario: Scenario, minds: Sequence[TakesTurns], turns: Sequence[Turn]) -> dict[str, np.ndarray]:
    """Play a batch of games to their ends."""
    first, second = turns
    rounds, depths = np.zeros(len(first.games), np.int64), np.zeros((2, len(first.games)), np.int64)
    for number, going in enumerate(play_rounds(minds, turns), 1):
        rounds[going] = number
        if number == 2:
            depths[:] = first.depths, second.depths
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
    }


@kernel
def _advance_all(
    battles: np.ndarray, positions: np.ndarray, spare: Position, games: np.ndarray, quiet: np.ndarray
) -> None:
    for game in games:
        quiet[game] = advance(battles[game], positions[game], spare, quiet[game], int64(PATIENCE))


class _TimedMind:
    def __init__(self, mind: TakesTurns) -> None:
        self.mind, self.seconds = mind, 0.0

    def take(self, turn: Turn) -> None:
        started = time.thread_time()
        self.mind.take(turn)
        self.seconds += time.thread_time() - started


@simulation("abstract_combat.time_games", version=3)
def time_games(games: range, seed: int, players: list[dict[str, Any]], **rules: Any) -> pd.DataFrame:
    """Processor time for a decision, averaged over each game."""
    scenario, rows = Scenario(**rules), []
    minds = [_TimedMind(mind_for(scenario, restored(player), 1)) for player in players]
    for game in (games[0], *games):  # the first time round compiles
        minds[0].seconds = minds[1].seconds = 0
        rounds = sum(1 for _ in play_rounds(minds, first_turns(scenario, range(game, game + 1), seed)))
        rows.append((game, rounds, *(round(mind.seconds / rounds, 6) for mind in minds)))
    return pd.DataFrame(rows[1:], columns=["game", "rounds", "first_seconds", "second_seconds"])
