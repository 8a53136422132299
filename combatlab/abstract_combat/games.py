"""Playing games between two players."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from combatlab.abstract_combat.players.player import NO_BUDGET, Player
from combatlab.abstract_combat.players.roster import AnyPlayer, complete_for, mind_for, player_name, restored, stored
from combatlab.abstract_combat.players.turns import TakesTurns, Turn
from combatlab.abstract_combat.rules.combat import PATIENCE, TENTHS, Position, advance, int64, new_position
from combatlab.abstract_combat.rules.scenario import Scenario
from combatlab.abstract_combat.rules.teams import Team
from combatlab.lab import ratings
from combatlab.lab.errors import check_integer, unknown
from combatlab.lab.jit import kernel
from combatlab.lab.jobs import MAX_GAMES, Job, simulation
from combatlab.lab.ratings import Ratings
from combatlab.lab.runner import count_workers, run_jobs
from combatlab.lab.seeds import MAX_SEED, game_seeds

_NODES_A_BATCH = 3_000_000  # of budget for one move; a batch then takes some tenths of a second


def play_games(
    first: AnyPlayer,
    second: AnyPlayer,
    games: int = 200,
    nodes: int = 200_000,
    team: Team = "3v3",
    defence: str = "none",
    seed: int = 0,
    workers: int | None = None,
    *,
    second_team: Team | None = None,
    defend_rule: str = "weapon",
    aim: str = "none",
    stalemate: str = "draw",
) -> pd.DataFrame:
    """Play `games` games and return a row for each.

    first, second: a name such as "RAB", "AB", "MC", "LP" or "RAND", a `Player` with settings of its own, or a
        function from a `State` to orders, whose games are played on one thread.
    nodes: each player's budget for one move. A node is one side's move applied in a search.
    team: "3v3" or "4v4" for the paper's random teams, or a list of `Unit`s and of type names such as "tank".
        Both sides get the same units, unless `second_team` is given.
    defence: "none", "small", "medium" or "high".
    defend_rule: when a unit may defend. "weapon": in place of a shot, so it needs a ready weapon and starts the
        cooldown. "alternate": with a ready weapon, which stays ready, but never twice running.
        "free": always, and at no cost.
    aim: how units start. "none": unaimed. "random": each at a random enemy, alike on both sides. "opposite": each at
        the enemy with its own index. "free": unaimed, but a unit's first shot needs no aim.
    stalemate: what ten rounds in a row without damage count as: a "draw", or a win on "points" for the side with more
        hit points.

    Columns: `game`; `result` (1, 0.5 or 0 for the first player); `rounds`; `nodes` (of both players; a function spends
    two on each step that it takes) and `first_nodes`; `first_hp` and `second_hp` (left at the end; both above 0 after a
    stalemate); `first_depth` and `second_depth` (the rounds that each looked ahead for its second move).
    """
    rules: dict[str, Any] = {"second_team": second_team, "defend_rule": defend_rule, "aim": aim, "stalemate": stalemate}
    if callable(first) or callable(second):
        count_workers(workers)
        games, seed = check_integer("games", games, 1, MAX_GAMES), check_integer("seed", seed, 0, MAX_SEED)
        scenario = Scenario.checked(team, defence=defence, **rules)
        minds = [mind_for(scenario, player, nodes) for player in (first, second)]
        batches = (range(games)[start : start + 20] for start in range(0, games, 20))
        return pd.concat([_play(scenario, minds, batch, seed) for batch in batches], ignore_index=True)
    job = match(first, second, games, nodes, team, defence, seed, **rules)
    return run_jobs([job], workers=workers)


def round_robin(players: Sequence[AnyPlayer] | Mapping[str, AnyPlayer], games: int = 200, **match: Any) -> Ratings:
    """Let each player meet each other in `games` games, and rate them; `match` goes to `play_games`.

    Returns a row for each player, best first: its `win_ratio` against the field, and its Elo `rating` (mean 0) with
    the 95% interval `low` to `high`; see also its `head_to_head` and `draw()`. A dict names the players.
    With a `second_team`, each start is played from both seats.
    """
    known = ["nodes", "seed", "workers", *Scenario._fields]
    for name in match.keys() - known:
        raise unknown("option", name, known)

    def play(first: AnyPlayer, second: AnyPlayer, count: int) -> pd.DataFrame:
        return play_games(first, second, count, **match)

    return ratings.round_robin(players, games, play, player_name, swap_seats=match.get("second_team") is not None)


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
    """The job that `play_games` runs."""
    scenario = Scenario.checked(team, defence=defence, **rules)
    players = [complete_for(scenario, player, nodes) for player in (first, second)]
    parameters = {"first": stored(players[0]), "second": stored(players[1]), **scenario.stored()}
    name = f"{players[0].name} {players[1].name} {team if isinstance(team, str) else 'own teams'} {scenario.defence}"
    budget = sum(player.nodes or 0 for player in players if player.name not in NO_BUDGET)
    batch = max(1, _NODES_A_BATCH * (4 if scenario.defence == "none" else 1) // max(budget, 5000))
    return Job(name, play_batch, parameters, games, seed, batch, labels or {})


@simulation("abstract_combat.batch", version=2)
def play_batch(games: range, seed: int, first: dict[str, Any], second: dict[str, Any], **rules: Any) -> pd.DataFrame:
    scenario = Scenario(**rules)
    return _play(scenario, [mind_for(scenario, restored(player), 1) for player in (first, second)], games, seed)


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


def _play(scenario: Scenario, minds: Sequence[TakesTurns], games: range, seed: int) -> pd.DataFrame:
    first, second = turns = first_turns(scenario, games, seed)
    rounds, depths = np.zeros(len(games), np.int64), np.zeros((2, len(games)), np.int64)
    for number, going in enumerate(play_rounds(minds, turns), 1):
        rounds[going] = number
        if number == 2:
            depths[:] = first.depths, second.depths
    first_hp, second_hp = first.positions["hp"].sum(axis=2).T / TENTHS
    return pd.DataFrame(
        {
            "game": games,
            "result": results(first_hp, second_hp, scenario.stalemate),
            "rounds": rounds,
            "nodes": first.nodes + second.nodes,
            "first_nodes": first.nodes,
            "first_hp": first_hp,
            "second_hp": second_hp,
            "first_depth": depths[0],
            "second_depth": depths[1],
        }
    )


@kernel
def _advance_all(
    battles: np.ndarray, positions: np.ndarray, spare: Position, games: np.ndarray, quiet: np.ndarray
) -> None:
    for game in games:
        quiet[game] = advance(battles[game], positions[game], spare, quiet[game], int64(PATIENCE))
