"""Playing games between two players."""

from dataclasses import asdict
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from combatlab.abstract_combat.players import MAX_NODES, Mind, Player, complete, decide
from combatlab.abstract_combat.rules import (
    BATTLE,
    DEFENCE_LEVELS,
    DEFEND_RULES,
    NEVER,
    POSITION,
    TENTHS,
    Battle,
    Position,
    copy_position,
    enlist,
    resolve,
    total_hp,
)
from combatlab.abstract_combat.teams import PlainTeam, Team, check_team, draw_units, unit_ranges
from combatlab.lab.errors import check_choice, check_integer
from combatlab.lab.jit import kernel
from combatlab.lab.jobs import Job, simulation
from combatlab.lab.runner import run_jobs
from combatlab.lab.seeds import game_seeds

# The paper's games end only when a team is destroyed, but two players can defend or re-aim for ever.
# This many rounds in a row without damage are a draw.
PATIENCE = 10

_COLUMNS = ("rounds", "nodes", "first_nodes", "first_hp", "second_hp", "first_depth", "second_depth")
_NODES_A_BATCH = 1_000_000  # of budget for one move; a batch then takes some tenths of a second


def play_games(
    first: Player | str,
    second: Player | str,
    games: int = 200,
    nodes: int = 200_000,
    team: Team = "3v3",
    defence: str = "none",
    seed: int = 0,
    workers: int | None = None,
    *,
    second_team: Team | None = None,
    defend_rule: str = "weapon",
) -> pd.DataFrame:
    """Play `games` games and return a row for each.

    first, second: "RAB", "AB", "MC", "LP", "RAND", or a `Player` with settings of its own.
    nodes: each player's budget for one move. A node is one side's move applied in a search.
    team: "3v3" or "4v4" for the paper's random teams, or a list of `Unit`s and of type names such as "tank".
        Both sides get the same units, unless `second_team` is given.
    defence: "none", "small", "medium" or "high".
    defend_rule: when a unit may defend. "weapon": in place of a shot, so it needs a ready weapon and starts the
        cooldown. "alternate": with a ready weapon, which stays ready, but never twice running.
        "free": always, and at no cost.

    Columns: `game`; `result` (1, 0.5 or 0 for the first player); `rounds`; `nodes` (of both players) and
    `first_nodes`; `first_hp` and `second_hp` (left at the end; both above 0 after a stalemate); `first_depth` and
    `second_depth` (the rounds that each looked ahead for its second move, the first with a shot to weigh).
    """
    job = match(first, second, games, nodes, team, defence, seed, second_team=second_team, defend_rule=defend_rule)
    return run_jobs([job], workers=workers)


def match(
    first: Player | str,
    second: Player | str,
    games: int,
    nodes: int,
    team: Team,
    defence: str,
    seed: int,
    *,
    second_team: Team | None = None,
    defend_rule: str = "weapon",
    labels: dict[str, Any] | None = None,
) -> Job:
    """The job that `play_games` runs."""
    scenario = Scenario.checked(team, second_team, defence, defend_rule)
    players = [scenario.complete(player, nodes) for player in (first, second)]
    parameters = {"first": asdict(players[0]), "second": asdict(players[1]), **scenario._asdict()}
    name = f"{players[0].name} {players[1].name} {team if isinstance(team, str) else 'own teams'} {scenario.defence}"
    budget = sum(player.nodes or 0 for player in players if player.name not in ("LP", "RAND"))
    batch = max(1, _NODES_A_BATCH * (4 if scenario.defence == "none" else 1) // max(budget, 5000))
    return Job(name, play_batch, parameters, games, seed, batch, labels or {})


class Scenario(NamedTuple):
    """The teams and the rules of a match, as plain values."""

    team: PlainTeam
    second_team: PlainTeam | None
    defence: str
    defend_rule: str

    @classmethod
    def checked(cls, team: Team, second_team: Team | None, defence: str, defend_rule: str) -> "Scenario":
        defence = check_choice("defence", defence, DEFENCE_LEVELS)
        defend_rule = check_choice("defend_rule", defend_rule, DEFEND_RULES)
        second = None if second_team is None else check_team(second_team)
        # Without defence the rule changes nothing, so those games are stored once.
        return cls(check_team(team), second, defence, DEFEND_RULES[0] if defence == "none" else defend_rule)

    @property
    def size(self) -> int:
        return max(len(unit_ranges(team)) for team in (self.team, self.second_team) if team)

    def complete(self, player: Player | str, nodes: int) -> Player:
        return complete(player, check_integer("nodes", nodes, 1, MAX_NODES), self.size, self.defence != "none")

    def starts(self, seed: int, games: range) -> tuple[np.ndarray, np.ndarray]:
        """The battle and the first position of each game. They depend on the teams and the seed, not the players."""
        battles, positions = np.zeros(len(games), BATTLE), np.zeros(len(games), POSITION)
        battles["defend_rule"] = NEVER if self.defence == "none" else DEFEND_RULES.index(self.defend_rule)
        for side, team in enumerate((self.team, self.second_team or self.team)):
            seeds = game_seeds(seed, games, "second team" if side and self.second_team else "team")
            ranges = unit_ranges(team)
            units = np.zeros((len(ranges), 3), np.int64)
            _enlist_all(
                battles, positions, side, ranges, isinstance(team, str), seeds, units, *DEFENCE_LEVELS[self.defence]
            )
        return battles, positions


def player_seeds(seed: int, games: range) -> np.ndarray:
    return np.stack([game_seeds(seed, games, stream) for stream in ("first player", "second player")], axis=1)


@simulation(version=1)
def play_batch(games: range, seed: int, first: dict[str, Any], second: dict[str, Any], **rules: Any) -> pd.DataFrame:
    scenario = Scenario(**rules)
    battles, positions = scenario.starts(seed, games)
    minds = tuple(Mind.of(Player(**player), scenario.size) for player in (first, second))
    rows = np.zeros((len(games), len(_COLUMNS)), np.int64)
    _play_all(battles, positions, minds, player_seeds(seed, games), np.zeros(1, POSITION)[0], rows)

    played = dict(zip(_COLUMNS, rows.T, strict=True))
    result = 0.5 + 0.5 * (np.sign(played["first_hp"]) - np.sign(played["second_hp"]))
    hit_points = {column: played[column] / TENTHS for column in ("first_hp", "second_hp")}
    return pd.DataFrame({"game": games, "result": result, **played, **hit_points})


@kernel
def _enlist_all(
    battles: np.ndarray,
    positions: np.ndarray,
    side: int,
    ranges: np.ndarray,
    shuffle: bool,
    seeds: np.ndarray,
    units: np.ndarray,
    shield: int,
    counter: int,
) -> None:
    for game in range(len(battles)):
        draw_units(ranges, shuffle, seeds[game : game + 1], units)
        enlist(battles[game], positions[game], side, units, shield, counter)


@kernel
def _play_all(
    battles: np.ndarray,
    positions: np.ndarray,
    minds: tuple[Mind, ...],
    seeds: np.ndarray,
    spare: Position,
    rows: np.ndarray,
) -> None:
    for game in range(len(battles)):
        battle, position, row = battles[game], positions[game], rows[game]
        for side in range(2):
            minds[side].search.random[0] = seeds[game, side]
        quiet = 0
        while quiet < PATIENCE:
            row[0] += 1
            for side in range(2):
                nodes = decide(minds[side], battle, position, side)
                row[1] += nodes
                row[2] += nodes * (side == 0)
                if row[0] == 2:
                    row[5 + side] = minds[side].search.depth
            quiet = advance(battle, position, spare, quiet)
        for side in range(2):
            row[3 + side] = total_hp(battle, position, side)


@kernel
def advance(battle: Battle, position: Position, spare: Position, quiet: int) -> int:
    """Play a round in place. Returns the new count of rounds without damage, which is PATIENCE if the game is over."""
    going = resolve(battle, position, spare)
    damage = 0
    for side in range(2):
        damage += total_hp(battle, position, side) - total_hp(battle, spare, side)
    copy_position(battle, spare, position)
    return PATIENCE if not going else 0 if damage else quiet + 1
