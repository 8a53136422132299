"""The teams and the rules of a match, and dealing its games."""

from typing import Any, NamedTuple

import numpy as np

from combatlab.abstract_combat.rules.combat import (
    AIMS,
    ANY_TARGET,
    BATTLE,
    DEFENCE_LEVELS,
    DEFEND_RULES,
    FREE_AIM,
    MAX_UNITS,
    NEVER,
    OPPOSITE_AIM,
    POSITION,
    RANDOM_AIM,
    STALEMATES,
    Battle,
    Position,
    enlist,
)
from combatlab.abstract_combat.rules.teams import PlainTeam, Team, check_team, draw_units, unit_ranges
from combatlab.lab.errors import check_choice, check_integer, unknown
from combatlab.lab.jit import kernel
from combatlab.lab.jobs import MAX_GAMES
from combatlab.lab.seeds import MAX_SEED, below, game_seeds

# A scenario as `deal` needs it, with room for the units that it draws.
DECK = np.dtype(
    [
        ("size", "i8", (2,)),
        ("shuffle", "i8", (2,)),
        ("defend_rule", "i8"),
        ("by_points", "i8"),
        ("aim", "i8"),
        ("factors", "i8", (2,)),
        ("ranges", "i8", (2, MAX_UNITS, 5)),
        ("units", "i8", (MAX_UNITS, 3)),
    ]
)
Deck = Any


class Scenario(NamedTuple):
    """Its fields are plain values, so that it can be stored with its games."""

    team: PlainTeam
    second_team: PlainTeam | None
    defence: str
    defend_rule: str
    aim: str = AIMS[0]
    stalemate: str = STALEMATES[0]

    @classmethod
    def checked(
        cls,
        team: Team = "3v3",
        second_team: Team | None = None,
        defence: str = "none",
        defend_rule: str = DEFEND_RULES[0],
        aim: str = AIMS[0],
        stalemate: str = STALEMATES[0],
        **others: object,
    ) -> "Scenario":
        for name in others:
            raise unknown("option", name, cls._fields)
        defence = check_choice("defence", defence, DEFENCE_LEVELS)
        defend_rule = check_choice("defend_rule", defend_rule, DEFEND_RULES)
        second = None if second_team is None else check_team(second_team)
        # Without defence the rule changes nothing, so those games are stored once.
        defend_rule = DEFEND_RULES[0] if defence == "none" else defend_rule
        aim, stalemate = check_choice("aim", aim, AIMS), check_choice("stalemate", stalemate, STALEMATES)
        return cls(check_team(team), second, defence, defend_rule, aim, stalemate)

    @property
    def size(self) -> int:
        return max(len(unit_ranges(team)) for team in (self.team, self.second_team) if team)

    def stored(self) -> dict[str, Any]:
        """The fields that key its games. One that has its default is left out, so that adding a rule keeps old keys."""
        return {name: value for name, value in self._asdict().items() if self._field_defaults.get(name, ()) != value}

    def deck(self) -> Deck:
        deck = np.zeros(1, DECK)[0]
        deck["defend_rule"] = NEVER if self.defence == "none" else DEFEND_RULES.index(self.defend_rule)
        deck["by_points"], deck["aim"] = STALEMATES.index(self.stalemate), AIMS.index(self.aim)
        deck["factors"] = DEFENCE_LEVELS[self.defence]
        for side, team in enumerate((self.team, self.second_team or self.team)):
            ranges = unit_ranges(team)
            deck["size"][side], deck["shuffle"][side] = len(ranges), isinstance(team, str)
            deck["ranges"][side, : len(ranges)] = ranges
        return deck

    def seeds(self, seed: int, games: range) -> np.ndarray:
        """A row for each game, with a seed for each side. Equal seeds make the sides alike."""
        first = game_seeds(seed, games, "team")
        return np.column_stack([first, game_seeds(seed, games, "second team") if self.second_team else first])

    def start(self, seed: int, game: int) -> tuple[Battle, Position]:
        game = check_integer("game", game, 0, MAX_GAMES)
        (battle,), (position,) = self.starts(check_integer("seed", seed, 0, MAX_SEED), range(game, game + 1))
        return battle, position

    def starts(self, seed: int, games: range) -> tuple[np.ndarray, np.ndarray]:
        """The battle and the first position of each game. They depend on the teams and the seed, not the players."""
        battles, positions = np.zeros(len(games), BATTLE), np.zeros(len(games), POSITION)
        _deal_all(battles, positions, self.deck(), self.seeds(seed, games))
        return battles, positions


@kernel
def deal(battle: Battle, position: Position, deck: Deck, seeds: np.ndarray) -> None:
    """Set up a game. `seeds` is its row of `Scenario.seeds`, which is used up."""
    battle.defend_rule, battle.by_points = deck.defend_rule, deck.by_points
    for side in range(2):
        size, enemies, random = deck.size[side], deck.size[1 - side], seeds[side : side + 1]
        draw_units(deck.ranges[side], size, deck.shuffle[side], random, deck.units)
        enlist(battle, position, side, deck.units, size, deck.factors[0], deck.factors[1])
        for unit in range(size):
            if deck.aim == RANDOM_AIM:
                position.target[side, unit] = below(random, enemies)
            elif deck.aim == OPPOSITE_AIM:
                position.target[side, unit] = unit % enemies
            elif deck.aim == FREE_AIM:
                position.target[side, unit] = ANY_TARGET


@kernel
def _deal_all(battles: np.ndarray, positions: np.ndarray, deck: Deck, seeds: np.ndarray) -> None:
    for game in range(len(battles)):
        deal(battles[game], positions[game], deck, seeds[game])
