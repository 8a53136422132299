"""A position: set up from rules and pieces, and played one action at a time in the words of a recording."""

import copy
import functools
import json
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse.csgraph import shortest_path

from combatlab.lab.bits import as_record
from combatlab.lab.errors import InputError, check_choice, check_integer
from combatlab.lab.jit import kernel
from combatlab.wizard_wars.rules import state as layout
from combatlab.wizard_wars.rules.engine import advance, count_legal, nth_action
from combatlab.wizard_wars.rules.state import GRID, HEIGHT, SETUP, SQUARES, STATE, WIDTH, Records, X, Y, pack
from combatlab.wizard_wars.rules.units import ABILITIES, ROWS, SPELLS, Piece, Placed, Rules, as_pieces

STATISTICS = ("health", "action_points", "movement", "damage", "range", "armour")
_PIERCING, _SUPPORT, _KING = ABILITIES.index("armour_piercing"), ROWS["support"], ROWS["king"]
_SQUARED = (X[:, None] - X) ** 2 + (Y[:, None] - Y) ** 2


def set_up(rules: Rules, pieces: Sequence[Piece] | Placed) -> tuple[Records, Records]:
    """The engine's states (the position, and scratch space) and setup. The first player's pieces must come first."""
    if not isinstance(pieces, np.ndarray):
        pieces = np.array([(player, rules.numbers[kind], square) for player, kind, square in pieces], np.int64)
    setup, states = _tables(rules.without_units).copy(), np.zeros(2 * STATE.itemsize, np.uint8)
    _muster(states, setup, rules.kinds, pieces)
    return states.view(STATE), setup.view(SETUP)


@kernel
def _muster(memory: Any, tables: Any, kinds: Any, pieces: Placed) -> None:
    state, setup = as_record(memory, STATE), as_record(tables, SETUP)
    state.round, state.outcome, state.alive = 1, layout.UNDECIDED, (1 << len(pieces)) - 1
    for square in range(SQUARES):
        state.occupant[square] = layout.NOBODY
    for unit in range(len(pieces)):
        player, kind, square = pieces[unit, 0], kinds[pieces[unit, 1]], pieces[unit, 2]
        state.health[unit] = setup.health[unit] = kind[0]
        state.action_points[unit] = setup.action_points[unit] = kind[1]
        state.movement[unit] = setup.movement[unit] = kind[2]
        state.damage[unit] = setup.damage[unit] = kind[3]
        state.range[unit] = setup.range[unit] = kind[4]
        state.armour[unit] = setup.armour[unit] = kind[5]
        ability, row = kind[6], kind[7]
        helps = ability in (layout.REINFORCE, layout.HEAL)
        setup.ability[unit], setup.pierces[unit] = min(ability, layout.NO_ABILITY), ability == _PIERCING
        setup.piercers |= (ability == _PIERCING) << unit
        setup.casters |= (ability < layout.NO_ABILITY) << unit
        setup.helpers |= helps << unit
        setup.supports |= (helps and row == _SUPPORT) << unit
        setup.army[player] |= 1 << unit
        if row == _KING:
            setup.king[player] = unit
        else:
            setup.full_health[player] += kind[0]
        state.square[unit], state.occupant[square] = square, unit
        state.occupied[player, square >> 6] |= 1 << (square & 63)
    for player in range(2):
        setup.full_health[player] = max(1.0, setup.full_health[player])


@functools.lru_cache(maxsize=16)
def _tables(rules: Rules) -> NDArray[np.uint8]:
    """A setup that lacks only the armies, as bytes, which are quicker to copy."""
    neighbours = GRID == 1
    if rules.edge_rule:
        for edge in (X == 0, X == WIDTH - 1, Y == 0, Y == HEIGHT - 1):
            neighbours &= ~(edge[:, None] & edge)
    steps = shortest_path(neighbours.astype(float), unweighted=True)

    setups = np.zeros(1, SETUP)
    setup = setups[0]
    setup["last_round"], setup["reinforcement"] = rules.last_round, rules.reinforcement
    setup["effects_linger"], setup["edge_rule"] = rules.effects_linger, rules.edge_rule
    setup["limit_first"] = rules.limit_first
    setup["vertical"], setup["horizontal"] = pack(neighbours.diagonal(WIDTH))[0], pack(neighbours.diagonal(1))[0]
    setup["grid_distance"], setup["support_reach"] = GRID, pack(GRID <= 3)
    for reach in range(1, layout.MAX_RANGE + 1):
        setup["attack_reach"][reach] = pack((reach**2 >= _SQUARED) & ((steps <= 3) | (not rules.edge_rule)))
    for ability, reach in ((layout.REINFORCE, 3), (layout.HEAL, 3), (layout.DISARM, 2), (layout.CURSE, 3)):
        setup["ability_reach"][ability] = pack(steps <= 2 if rules.edge_rule else reach**2 >= _SQUARED)
    setup["ability_reach"][layout.WAR_CRY] = pack(GRID == 0)
    reaches = np.concatenate([setup["attack_reach"], setup["ability_reach"]])
    setup["word_reach"][:, : len(reaches)] = reaches[:, :64, 0].T

    for square in range(SQUARES):
        around = np.flatnonzero(neighbours[square]).tolist()
        setup["neighbours"][square] = [square + s * (square + s in around) for s in (-1, WIDTH, -WIDTH, 1)]
        for goal in range(SQUARES):
            closer = [step for step in around if steps[goal, step] < steps[goal, square]]
            # The straighter step first, and of two as straight the one along the board.
            closer.sort(key=lambda step: (_SQUARED[goal, step], X[step] != X[square]))
            # With no way closer, the script finds its own square occupied, and stays.
            setup["towards"][goal, square] = [*closer, *closer, square, square][:2]
    return setups.view(np.uint8)


@kernel
def _play_and_list(states: Records, setups: Records, played: int, actions: NDArray[np.int64]) -> int:
    """Play the legal action of that number, unless it is -1. List those that follow as (kind, unit, square)."""
    state: layout.State = states[0]
    if played < 0:
        count_legal(state, setups[0])
    else:
        advance(state, setups[0], played)
    for n in range(state.n_legal):
        actions[n, 0], actions[n, 1], actions[n, 2] = nth_action(state, setups[0], n)
    return state.n_legal


Action = list[Any]

_MOST_ACTIONS = layout.MAX_ARMY * (4 + 2 * layout.MAX_ARMY) + 1
_EFFECTS = SPELLS[: layout.EFFECTS]
MAX_ID = 2**31
# The numbers that follow each kind of action.
_ARGUMENTS = {"end": (), "move": ("id", "x", "y"), "war_cry": ("id",)} | dict.fromkeys(
    ("attack", "reinforce", "heal", "disarm", "curse"), ("id", "target")
)


def checked_action(action: Any) -> Action:
    """A well-formed action in its plain spelling. It need not be legal."""
    if not isinstance(action, list | tuple) or not action:
        raise InputError(f'an action is a list such as ["end"], not {action!r:.200}')
    name = check_choice("action", action[0], _ARGUMENTS)
    if len(action) != 1 + len(_ARGUMENTS[name]):
        form = ", ".join([json.dumps(name), *_ARGUMENTS[name]])
        raise InputError(f"this action has the form [{form}], not {action!r:.200}")
    numbers = zip(_ARGUMENTS[name], action[1:], strict=True)
    return [name, *(check_integer(what, number, -MAX_ID, MAX_ID) for what, number in numbers)]


def in_words(ids: Sequence[int], kind: int, unit: int, goal: int) -> Action:
    """One of the engine's actions as a recording gives it. `goal` is a move's square, or else the target."""
    if kind == layout.END:
        return ["end"]
    if kind == layout.MOVE:
        return ["move", ids[unit], goal % WIDTH, goal // WIDTH]
    if kind == layout.WAR_CRY:
        return ["war_cry", ids[unit]]
    return ["attack" if kind == layout.ATTACK else SPELLS[kind], ids[unit], ids[goal]]


class Position:
    """The engine's state, with each unit known by its id. The first player's pieces come first."""

    def __init__(self, rules: Rules, pieces: Sequence[Piece] | Placed, ids: Sequence[int] | None = None) -> None:
        self.rules, self.pieces = rules, as_pieces(rules, pieces)
        self.ids = list(range(len(pieces)) if ids is None else ids)
        self.states, self.setups = set_up(rules, pieces)
        self._update()

    def _update(self, played: int = -1) -> None:
        self._actions = np.empty((_MOST_ACTIONS, 3), np.int64)
        self.n_legal = _play_and_list(self.states, self.setups, played, self._actions)

    @property
    def _state(self) -> layout.State:
        return self.states[0]

    def at(self, states: Records) -> "Position":
        """The same game in the position `states[0]`, which it copies."""
        other = copy.copy(self)
        other.states = np.repeat(states[:1], len(self.states))
        other._update()
        return other

    @property
    def round(self) -> int:
        return int(self._state["round"])

    @property
    def player(self) -> int:
        return int(self._state["player"])

    @property
    def over(self) -> bool:
        return bool(self._state["outcome"] != layout.UNDECIDED)

    @property
    def winner(self) -> int | None:
        return int(self._state["outcome"]) if self._state["outcome"] in (0, 1) else None

    def units(self) -> list[list[int]]:
        """The living units in order of id: id, x, y, `STATISTICS`, then the rounds left of each effect."""
        state, units = self._state, np.arange(len(self.ids))
        y, x = np.divmod(state["square"][units], WIDTH)
        left = (state["timers"][:, : layout.EFFECTS, None] >> units & 1).sum(axis=0)
        rows = np.column_stack([x, y, *(state[name][units] for name in STATISTICS), *left]).tolist()
        return sorted([self.ids[unit], *rows[unit]] for unit in range(len(rows)) if state["alive"] >> unit & 1)

    def restore(self, rows: Sequence[Sequence[int]]) -> None:
        """Give the units the statistics and effects of these rows, which are as `units` returns them."""
        for number, _, _, *values in rows:
            unit = self.ids.index(number)
            for name, value in zip(STATISTICS, values, strict=False):
                self._state[name][unit] = value
            for effect, left in enumerate(values[len(STATISTICS) :]):
                self._state["timers"][:left, effect] |= 1 << unit
                if effect == layout.WAR_CRY and left:  # its caster is the unit itself, which must still be resting
                    self._state["timers"][: left + 1, layout.RESTING] |= 1 << unit
        self._update()

    def legal_actions(self) -> list[Action]:
        return [] if self.over else [self.in_words(*action) for action in self._actions[: self.n_legal].tolist()]

    def in_words(self, kind: int, unit: int, square: int) -> Action:
        """One of the engine's actions, as a recording gives it."""
        return in_words(self.ids, kind, unit, square if kind == layout.MOVE else self._state["occupant"][square])

    def play(self, action: Action) -> None:
        """Play an action, or raise `IllegalAction` with the reason."""
        legal = self.legal_actions()
        if action not in legal:
            raise IllegalAction(self.objection(action))
        self._update(legal.index(action))

    def objection(self, action: Action) -> str:
        """Why a well-formed action is not among the legal ones."""
        if self.over:
            return "the game is over"
        name, actor = action[:2]
        living = {row[0]: row for row in self.units()}
        for number in action[1:2] if name == "move" else action[1:]:
            if number not in living:
                return f"unit {number} is dead" if number in self.ids else f"there is no unit {number}"
        unit = self.ids.index(actor)
        if self.pieces[unit].player != self.player:
            return f"unit {actor} belongs to player {1 - self.player}, and it is player {self.player}'s turn"
        if name in SPELLS and name != self.rules.units[self.pieces[unit].type].ability:
            return f"unit {actor} ({self.pieces[unit].type}) does not have this ability"
        if self._state["action_points"][unit] < 1:
            return f"unit {actor} has no action point left"
        if name == "move":
            return self._objection_to_move(unit, *action[2:])
        target = self.ids.index(action[-1])
        is_friend = self.pieces[target].player == self.player
        if is_friend != (name in ("reinforce", "heal", "war_cry")):
            return f"unit {action[-1]} is {'a friend' if is_friend else 'an enemy'}"
        if name == "attack" and self._state["attacked"] >> unit & 1:
            return f"unit {actor} has already attacked in this round"
        if name != "attack" and (rest := (self._state["timers"][:, layout.RESTING] >> unit & 1).sum()):
            return f"unit {actor}'s ability is not ready until round {self.round + rest}"
        if name in _EFFECTS and self._state["timers"][0, SPELLS.index(name)] >> target & 1:
            return f"unit {action[-1]} already has this effect"
        return f"unit {action[-1]} is out of range"

    def _objection_to_move(self, unit: int, x: int, y: int) -> str:
        from_y, from_x = divmod(int(self._state["square"][unit]), WIDTH)
        if self._state["movement"][unit] < 1:
            return f"unit {self.ids[unit]} has no movement point left"
        if not (0 <= x < WIDTH and 0 <= y < HEIGHT):
            return f"({x}, {y}) is off the board"
        if abs(x - from_x) + abs(y - from_y) != 1:
            return f"({x}, {y}) is not one step from ({from_x}, {from_y})"
        if self._state["occupant"][y * WIDTH + x] != layout.NOBODY:
            return f"({x}, {y}) is occupied"
        return "under the author's rules no step goes along an edge"


class IllegalAction(Exception):
    """Its message is the reason."""
