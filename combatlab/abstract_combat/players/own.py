"""Players written in plain Python: a function from a `State` to an order for each unit."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from numbers import Integral
from typing import NamedTuple

import numpy as np

from combatlab.abstract_combat.players.turns import Turn
from combatlab.abstract_combat.rules.combat import DEFEND, NO_TARGET, TENTHS, Battle, Position, can_defend
from combatlab.lab.errors import InputError
from combatlab.lab.seeds import next_bits

Order = int | str | None  # an enemy's index, "defend", or None for a destroyed unit
Move = tuple[Order, ...]


class UnitState(NamedTuple):
    """A unit in a game. It is destroyed if `hp` is 0, and can fire at `target` if `wait` is 0."""

    hp: float
    attack: int
    cooldown: int
    wait: int
    target: int | None
    can_defend: bool


@dataclass(frozen=True)
class State:
    """What a player sees. Units keep their indices all game. Draw from `random`, and the seed repeats your games."""

    own: tuple[UnitState, ...]
    enemies: tuple[UnitState, ...]
    random: np.random.Generator = field(repr=False, compare=False)


OwnPlayer = Callable[[State], Sequence[Order]]


def name_of(player: OwnPlayer) -> str:
    return getattr(player, "__name__", type(player).__name__)


class OwnMind:
    """Takes the turns of a plain Python player."""

    def __init__(self, player: OwnPlayer) -> None:
        self.player, self.name = player, name_of(player)

    def take(self, turn: Turn) -> None:
        for game in turn.games:
            random = np.random.default_rng(next_bits(turn.random[game : game + 1]))
            _ask(self.player, turn.battles[game], turn.positions[game], turn.side, random)


def _ask(player: OwnPlayer, battle: Battle, position: Position, side: int, random: np.random.Generator) -> None:
    """Set the orders of `side` to the player's."""
    state = State(_team(battle, position, side), _team(battle, position, 1 - side), random)
    try:
        orders = player(state)
    except Exception as error:
        raise InputError(f"player {name_of(player)} raised {error!r} in {state}") from error
    if problem := _find_problem(orders, state):
        raise InputError(f"player {name_of(player)} returned {orders!r}, but {problem}, in {state}")
    for index, (unit, order) in enumerate(zip(state.own, orders, strict=True)):
        position["orders"][side, index] = 0 if not unit.hp else DEFEND if order == "defend" else order


def _find_problem(orders: object, state: State) -> str | None:
    if not isinstance(orders, list | tuple | np.ndarray) or len(orders) != len(state.own):
        return f"it must return a list with an order for each of its {len(state.own)} units"
    living = [index for index, enemy in enumerate(state.enemies) if enemy.hp]
    for index, (unit, order) in enumerate(zip(state.own, orders, strict=True)):
        legal = [*living, "defend"] if unit.can_defend else living
        if unit.hp and not (isinstance(order, Integral | str) and not isinstance(order, bool) and order in legal):
            return f"unit {index} must be given one of {legal}"
    return None


def _team(battle: Battle, position: Position, side: int) -> tuple[UnitState, ...]:
    size = battle["size"][side]
    attacks, cooldowns = (battle[name][side, :size].tolist() for name in ("attack", "cooldown"))
    hps, waits, targets = (position[name][side, :size].tolist() for name in ("hp", "wait", "target"))
    return tuple(
        UnitState(
            hp / TENTHS,
            attacks[unit] // TENTHS,
            cooldowns[unit],
            waits[unit] if hp else 0,
            None if targets[unit] == NO_TARGET else targets[unit],
            hp > 0 and can_defend(battle, position, side, unit),
        )
        for unit, hp in enumerate(hps)
    )


def readable_move(battle: Battle, position: Position, side: int, move: int) -> Move:
    orders = [(int(move) >> 8 * unit & 0xFF, position["hp"][side, unit]) for unit in range(battle["size"][side])]
    return tuple(None if not hp else "defend" if order == DEFEND else order for order, hp in orders)
