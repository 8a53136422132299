"""The forward model: a game as a state that never changes, and that gives the next one when it is stepped."""

import dataclasses
import functools
import itertools
import math
from collections.abc import Hashable, Iterator, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from combatlab.abstract_combat import kernels
from combatlab.abstract_combat.kernels import MEMORY, Choices
from combatlab.abstract_combat.pictures import picture
from combatlab.abstract_combat.players import Player
from combatlab.abstract_combat.rules import combat
from combatlab.abstract_combat.rules.combat import DEFEND, MAX_UNITS, POSITION, Battle, Position
from combatlab.abstract_combat.rules.scenario import RULE_OPTIONS, Scenario
from combatlab.lab.errors import InputError, check_integer, unknown
from combatlab.lab.kernels import ENDING, Bytes, IllegalAction, Words
from combatlab.lab.model import RESULTS, GameState, Ledger, Mask, Observation, check_side
from combatlab.lab.seeds import MAX_SEED, game_seed

Order = int | str | None  # an enemy's index, "defend", or None for a destroyed unit
Move = tuple[Order, ...]

MAX_LISTED = 200_000  # moves; six units a side with defence have 117,649
_POSITION = slice(-POSITION.itemsize // 8, None)  # the words that end the memory; its last is the count of quiet rounds
_OF_PLAYERS = [field.name for field in dataclasses.fields(Player)[1:]]
_FEW = 4  # units a side, up to which the lists of moves are kept

_CODES: dict[Order, int] = {**{index: index for index in range(MAX_UNITS)}, "defend": DEFEND, None: 255}
_ORDERS: list[Order] = [*range(MAX_UNITS), "defend", None]
_PLAIN_TYPES = frozenset([int, str, type(None)])


def _encoded(orders: object) -> bytes:
    """Orders as the kernels take them; none if they are not plain, since 1.0 and True would pass for 1."""
    if isinstance(orders, tuple | list) and _PLAIN_TYPES.issuperset(map(type, orders)):
        return bytes([_CODES.get(order, 255) for order in orders])
    return b""


# Small teams' moves are handed out from this stock, so that a step knows one by its identity and need not read it.
_STOCK = {
    move: move for size in range(1, _FEW + 1) for move in itertools.product([*range(_FEW), "defend", None], repeat=size)
}
_ENCODED = {id(move): _encoded(move) for move in _STOCK}


class UnitState(NamedTuple):
    """A unit in a game. It is destroyed if `hp` is 0, and can fire at `target` if `wait` is 0."""

    hp: float
    attack: int
    cooldown: int
    wait: int
    target: int | None
    can_defend: bool


class _Setting(NamedTuple):
    scenario: Scenario
    rules: Bytes  # the battle
    sizes: list[int]
    few: bool


class State(GameState):
    """A game as one side sees it: its `own` units and its `enemies`, which keep their indices all game.

    A move is an order for each unit: an enemy's index, or "defend". Orders to destroyed units are ignored. Naming a
    unit's target fires at it, and naming another enemy aims. A step adds two nodes to `spent`, as in a search.
    """

    __slots__ = ("_choices", "_side", "_teams")
    _choices: Sequence[Choices]  # of the rules' two sides
    _side: int  # which of the rules' sides is `own`
    _teams: tuple[tuple[UnitState, ...], ...] | None

    _engine = kernels.ENGINE
    simultaneous = True

    def __init__(self, scenario: Scenario, battles: np.ndarray, positions: np.ndarray, seed: int = 0) -> None:
        """The first of the rules' records, as side 0 sees it."""
        rules, sizes = battles[:1].view(np.uint8).copy(), battles["size"][0].tolist()
        self._setting = _Setting(scenario, rules, sizes, max(sizes) <= _FEW)
        self._memory = np.zeros(MEMORY.itemsize // 8, np.uint64)
        self._memory[_POSITION] = positions[:1].view(np.uint64)
        self._ledger, self._side, self._teams = Ledger(seed), 0, None
        self._choices = kernels.choices(rules, self._memory)

    def _with(self, memory: Words, ledger: Ledger, side: int, choices: Sequence[Choices]) -> Self:
        state = object.__new__(type(self))
        state._setting, state._memory, state._ledger = self._setting, memory, ledger
        state._side, state._choices, state._teams = side, choices, None
        return state

    def handed(self, ledger: Ledger, dice: int | np.uint64) -> Self:
        return self._with(self._memory, ledger, self._side, self._choices)

    def records(self) -> tuple[Scenario, np.ndarray, np.ndarray, int]:
        """As the built-in players take it: the scenario, the battle and a copy of the position, and its own side."""
        scenario, rules, *_ = self._setting
        return scenario, rules.view(combat.BATTLE), self._memory[_POSITION].copy().view(POSITION), self._side

    @property
    def own(self) -> tuple[UnitState, ...]:
        return self._units()[0]

    @property
    def enemies(self) -> tuple[UnitState, ...]:
        return self._units()[1]

    @property
    def defence(self) -> str:
        return self._setting.scenario.defence

    @property
    def defend_rule(self) -> str:
        return self._setting.scenario.defend_rule

    @property
    def quiet(self) -> int:
        """The rounds in a row without damage; ten end the game. It is ten in any game that is over."""
        return self._memory.item(-1)

    @property
    def result(self) -> float | None:
        """None until the game ends; then 1, 0.5 or 0 for the `own` side."""
        return RESULTS[-self._memory.item(ENDING) if self._side else self._memory.item(ENDING)]

    def swapped(self) -> Self:
        """The same position as the enemy sees it."""
        return self._with(self._memory, self._ledger, 1 - self._side, self._choices)

    def legal_orders(self) -> tuple[tuple[Order, ...], ...]:
        """Each unit's orders, of which a move takes any one. Unlike `legal_actions` it serves teams of any size."""
        return _orders(self._choices[self._side])

    def legal_actions(self) -> list[Move]:
        return (_few_moves if self._setting.few else _moves)(self._choices[self._side]).copy()

    def step(self, orders: Sequence[Order], enemy_orders: Sequence[Order]) -> Self:  # type: ignore[override]
        """The state after one round. The enemy's orders are a move of `swapped()`."""
        memory, own = self._memory.copy(), _ENCODED.get(id(orders)) or _encoded(orders)
        codes = own + (_ENCODED.get(id(enemy_orders)) or _encoded(enemy_orders))
        choices = kernels.play_orders(self._setting.rules, memory, self._ledger.meter, self._side, codes, len(own))
        if choices is None:  # illegal, or in a form that only the slow path reads
            return self.step(self.checked(orders), self.swapped().checked(enemy_orders, "the enemy's "))
        return self._with(memory, self._ledger, self._side, choices)

    def checked(self, action: Any, whose: str = "") -> Move:
        if problem := "the game is over" if self.result is not None else self._objection(action):
            raise IllegalAction.because(action, whose + problem)
        pairs = zip(action, self.legal_orders(), strict=True)
        return tuple(None if legal == (None,) else legal[legal.index(order)] for order, legal in pairs)

    def _objection(self, action: Any) -> str:
        legal_orders = self.legal_orders()
        is_list = isinstance(action, list | tuple) or (isinstance(action, np.ndarray) and action.ndim == 1)
        if not is_list or len(action) != len(legal_orders):
            return f"move must be a list with an order for each of its {len(legal_orders)} units"
        for index, (order, legal) in enumerate(zip(action, legal_orders, strict=True)):
            readable = isinstance(order, int | str | np.integer) and not isinstance(order, bool)
            if legal != (None,) and not (readable and order in legal):
                return f"unit {index} must be given one of {list(legal)}"
        return ""

    def observe(self, player: int) -> Observation:
        """The units of `player`, then its enemies', then the shield, the hit back and the quiet rounds.

        A unit is its hit points, attack, cooldown and wait, each squeezed to under 1; whether it may defend; whether
        its shot needs no aim; and a 1 at its target's index. Both sides have room for the larger team.
        """
        units = max(self._setting.sizes)
        out = np.zeros(kernels.observation_size(units), np.float32)
        kernels.observe_state(self._setting.rules, self._memory, self._seat(player), units, out)
        return out

    def action_mask(self, player: int) -> Mask:
        """A row for each unit, with a column for each enemy and a last one to defend. A destroyed unit may give 0."""
        side, sizes = self._seat(player), self._setting.sizes
        out = np.zeros((sizes[side], sizes[1 - side] + 1), np.int8)
        if self.result is None:
            kernels.mask_state(self._setting.rules, self._memory, side, out)
        return out

    def action_at(self, index: Any, player: int) -> Move:
        """The move with a column of the mask for each unit. A unit whose column is illegal keeps to its target."""
        side, columns = self._seat(player), np.asarray(index)
        if columns.shape != (self._setting.sizes[side],) or columns.dtype.kind not in "iu":
            raise IllegalAction.because(index, f"give a whole number for each of the {self._setting.sizes[side]} units")
        columns = columns.astype(np.int64)
        kernels.orders_at(self._setting.rules, self._memory, side, columns)
        move = tuple([_ORDERS[order] for order in columns.tolist()])
        return _STOCK.get(move, move)

    def _seat(self, player: int) -> int:
        return self._side ^ check_side(player)

    def _units(self) -> tuple[tuple[UnitState, ...], ...]:
        if self._teams is None:
            self._teams = self._team(self._side), self._team(1 - self._side)
        return self._teams

    def _team(self, side: int) -> tuple[UnitState, ...]:
        rows, units = np.empty((self._setting.sizes[side], 6), np.int64), []
        kernels.list_units(self._setting.rules, self._memory, side, rows)
        for hp, attack, cooldown, wait, target, defends in rows.tolist():
            values = hp / combat.TENTHS, attack, cooldown, wait, target if target >= 0 else None, defends == 1
            units.append(tuple.__new__(UnitState, values))
        return tuple(units)

    def _own_view(self) -> Words:
        memory = self._memory.copy()
        kernels.face(self._setting.rules, memory, self._side)
        return memory

    def _key(self) -> Hashable:
        scenario, _, position, side = self.records()
        free_shots = (position["target"][0, :: 1 - 2 * side] == combat.ANY_TARGET).tobytes()
        return self._units(), self.defence, self.defend_rule, scenario.stalemate, self.quiet, free_shots

    def _picture(self) -> tuple[str, str, int]:
        ended = "" if self.result is None else f"; result for blue: {self.result:g}"
        return picture(self.own, self.enemies), f"Own units in blue. Defence: {self.defence}{ended}", 360

    def __repr__(self) -> str:
        return f"State(own={self.own}, enemies={self.enemies}, defence={self.defence!r})"


def new_game(seed: int = 0, **options: Any) -> State:
    """The start of game 0 of `play_games` with this seed, as the first player sees it.

    The options are the rules of `play_games`: team, second_team, defence, defend_rule, aim and stalemate. Those of
    its players, such as `nodes`, are allowed too, and change nothing.
    """
    return next(new_games(seed, **options))


def new_games(seed: int = 0, **options: Any) -> Iterator[State]:
    """The starts of games 0, 1, 2 and so on, without end."""
    settings, scenario = parted(options)
    if settings:
        Player("AB", **settings)
    return _starts(scenario, check_integer("seed", seed, 0, MAX_SEED))


def parted(options: dict[str, Any]) -> tuple[dict[str, Any], Scenario]:
    """The options of a player, and the scenario that the others make."""
    settings = {name: options.pop(name) for name in _OF_PLAYERS if name in options}
    for name in options.keys() - RULE_OPTIONS:
        raise unknown("option", name, [*_OF_PLAYERS, *RULE_OPTIONS])
    return settings, Scenario(**options)


def _starts(scenario: Scenario, seed: int) -> Iterator[State]:
    games = range(1)
    while True:
        battles, positions = scenario.starts(seed, games)
        for index, game in enumerate(games):
            yield State(scenario, battles[index:], positions[index:], game_seed(seed, game, "model"))
        games = range(games.stop, games.stop + min(2 * len(games), 256))


def readable_move(battle: Battle, position: Position, side: int) -> Move:
    """The orders that a kernel has given to a side."""
    orders, hp = position["orders"][side].tolist(), position["hp"][side].tolist()
    return tuple(_ORDERS[orders[unit]] if hp[unit] else None for unit in range(battle["size"][side]))


@functools.lru_cache(4096)
def _orders(choices: Choices) -> tuple[tuple[Order, ...], ...]:
    size, living, defenders, enemies = choices
    if not enemies:
        return ((),) * size
    aims = tuple(enemy for enemy in range(MAX_UNITS) if enemies >> enemy & 1)
    return tuple(
        ((*aims, "defend") if defenders >> unit & 1 else aims) if living >> unit & 1 else (None,)
        for unit in range(size)
    )


def _moves(choices: Choices) -> list[Move]:
    if (count := math.prod(map(len, orders := _orders(choices)))) > MAX_LISTED:
        raise InputError(f"there are {count:.3g} moves, and {MAX_LISTED:,} can be listed: choose from legal_orders()")
    return list(itertools.product(*orders))


@functools.cache
def _few_moves(choices: Choices) -> list[Move]:
    return [_STOCK[move] for move in _moves(choices)]
