"""The teams and the rules of a match."""

from typing import NamedTuple

import numpy as np

from combatlab.abstract_combat.rules.combat import (
    BATTLE,
    DEFENCE_LEVELS,
    DEFEND_RULES,
    NEVER,
    POSITION,
    Battle,
    Position,
    enlist,
)
from combatlab.abstract_combat.rules.teams import PlainTeam, Team, check_team, draw_units, unit_ranges
from combatlab.lab.errors import check_choice, check_integer
from combatlab.lab.jit import kernel
from combatlab.lab.jobs import MAX_GAMES
from combatlab.lab.seeds import MAX_SEED, game_seeds


class Scenario(NamedTuple):
    """Its fields are plain values, so that it can be stored with its games."""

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

    def start(self, seed: int, game: int) -> tuple[Battle, Position]:
        game = check_integer("game", game, 0, MAX_GAMES)
        (battle,), (position,) = self.starts(check_integer("seed", seed, 0, MAX_SEED), range(game, game + 1))
        return battle, position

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
