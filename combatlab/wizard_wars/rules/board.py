"""From rules and armies to the engine's records: the board's geometry as tables, and deployment."""

import functools
import operator
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse.csgraph import shortest_path

from combatlab.lab.errors import InputError
from combatlab.wizard_wars.rules import state as layout
from combatlab.wizard_wars.rules.state import HEIGHT, MAX_ARMY, MAX_RANGE, SETUP, SQUARES, STATE, WIDTH
from combatlab.wizard_wars.rules.units import SPELLS, Rules

Army = Mapping[str, int]  # how many of each unit, king aside
Records = NDArray[np.void]

STATISTICS = ("health", "action_points", "movement", "damage", "range", "armour")
_statistics = operator.attrgetter(*STATISTICS)
_ROWS = {"king": 0, "support": 1, "ranged": 2, "elite": 3, "melee": 4}  # counted from the player's own edge
_Y, _X = np.divmod(np.arange(SQUARES), WIDTH)
_GRID = abs(_X[:, None] - _X) + abs(_Y[:, None] - _Y)
_SQUARED = (_X[:, None] - _X) ** 2 + (_Y[:, None] - _Y) ** 2


class Piece(NamedTuple):
    player: int
    type: str
    square: int


def deploy(rules: Rules, armies: Sequence[Army], rng: np.random.Generator) -> list[Piece]:
    """Each army in its rows, on random squares; listed from the front row back, which is the order the script uses.

    Added units can overfill a row. Those left over take the nearest free squares.
    """
    pieces = []
    for player, army in enumerate(armies):
        if (size := sum(army.values())) >= MAX_ARMY:
            raise InputError(f"an army holds at most {MAX_ARMY - 1} units beside its king, not {size}")
        free = [rng.permutation(WIDTH).tolist() for _ in _ROWS]
        free[0].remove(WIDTH // 2)
        placed, left_over = [(0, WIDTH // 2, "king")], []
        for name, unit in rules.types:
            row = _ROWS[unit.role]
            for _ in range(army.get(name, 0)):
                if free[row]:
                    placed.append((row, free[row].pop(), name))
                else:
                    left_over.append((row, name))
        for wanted, name in left_over:
            _, row = min((abs(row - wanted), row) for row in _ROWS.values() if free[row])
            placed.append((row, free[row].pop(), name))
        for row, x, name in sorted(placed, key=lambda place: (-place[0], place[1])):
            pieces.append(Piece(player, name, (HEIGHT - 1 - row if player else row) * WIDTH + x))
    return pieces


def set_up(rules: Rules, pieces: Sequence[Piece]) -> tuple[Records, Records]:
    """The engine's states (the position, and scratch space) and setup. The first player's pieces must come first."""
    setups, states = _tables(replace(rules, types=())).copy().view(SETUP), np.zeros(2, STATE)
    setup, state = setups[0], states[0]
    types = rules.units
    units = [types[piece.type] for piece in pieces]
    count = len(units)
    for name, values in zip(STATISTICS, zip(*map(_statistics, units), strict=True), strict=True):
        setup[name][:count] = state[name][:count] = values
    setup["ability"][:count] = [SPELLS.index(u.ability) if u.ability in SPELLS else layout.NO_ABILITY for u in units]
    setup["pierces"][:count] = [unit.ability == "armour_piercing" for unit in units]
    setup["piercers"] = _bits(index for index, unit in enumerate(units) if unit.ability == "armour_piercing")
    setup["casters"] = _bits(index for index, unit in enumerate(units) if unit.ability in SPELLS)
    helpers = [index for index, unit in enumerate(units) if unit.ability in ("reinforce", "heal")]
    setup["helpers"] = _bits(helpers)
    setup["supports"] = _bits(index for index in helpers if units[index].role == "support")

    squares = [int(piece.square) for piece in pieces]
    state["round"], state["outcome"], state["alive"] = 1, layout.UNDECIDED, (1 << count) - 1
    state["square"][:count] = squares
    state["occupant"].fill(layout.NOBODY)
    state["occupant"][squares] = np.arange(count)
    for player in (0, 1):
        army = [index for index, piece in enumerate(pieces) if piece.player == player]
        setup["army"][player] = _bits(army)
        setup["king"][player] = next(index for index in army if units[index].role == "king")
        setup["full_health"][player] = max(1, sum(units[index].health for index in army if units[index].role != "king"))
        state["occupied"][player].view(np.uint64)[:] = divmod(_bits(squares[index] for index in army), 2**64)[::-1]
    return states, setups


def _bits(indices: Iterable[int]) -> int:
    return sum(1 << index for index in indices)


def _pack(squares: NDArray[np.bool_]) -> NDArray[np.int64]:
    """Sets of squares, given as flags along the last axis, as pairs of words."""
    flags = np.zeros((*squares.shape[:-1], 128), bool)
    flags[..., : squares.shape[-1]] = squares
    return np.packbits(flags, axis=-1, bitorder="little").view("<i8")


@functools.lru_cache(maxsize=16)
def _tables(rules: Rules) -> NDArray[np.uint8]:
    """A setup that lacks only the armies, as bytes, which are quicker to copy."""
    neighbours = _GRID == 1
    if rules.edge_rule:
        for edge in (_X == 0, _X == WIDTH - 1, _Y == 0, _Y == HEIGHT - 1):
            neighbours &= ~(edge[:, None] & edge)
    steps = shortest_path(neighbours.astype(float), unweighted=True)

    setups = np.zeros(1, SETUP)
    setup = setups[0]
    setup["last_round"], setup["reinforcement"] = rules.last_round, rules.reinforcement
    setup["effects_linger"], setup["edge_rule"] = rules.effects_linger, rules.edge_rule
    setup["limit_first"] = rules.limit_first
    setup["vertical"], setup["horizontal"] = _pack(neighbours.diagonal(WIDTH))[0], _pack(neighbours.diagonal(1))[0]
    setup["grid_distance"], setup["support_reach"] = _GRID, _pack(_GRID <= 3)
    for reach in range(1, MAX_RANGE + 1):
        setup["attack_reach"][reach] = _pack((reach**2 >= _SQUARED) & ((steps <= 3) | (not rules.edge_rule)))
    for ability, reach in ((layout.REINFORCE, 3), (layout.HEAL, 3), (layout.DISARM, 2), (layout.CURSE, 3)):
        setup["ability_reach"][ability] = _pack(steps <= 2 if rules.edge_rule else reach**2 >= _SQUARED)
    setup["ability_reach"][layout.WAR_CRY] = _pack(_GRID == 0)

    for square in range(SQUARES):
        around = np.flatnonzero(neighbours[square]).tolist()
        setup["neighbours"][square] = [square + s * (square + s in around) for s in (-1, WIDTH, -WIDTH, 1)]
        for goal in range(SQUARES):
            closer = [step for step in around if steps[goal, step] < steps[goal, square]]
            # The straighter step first, and of two as straight the one along the board.
            closer.sort(key=lambda step: (_SQUARED[goal, step], _X[step] != _X[square]))
            # With no way closer, the script finds its own square occupied, and stays.
            setup["towards"][goal, square] = [*closer, *closer, square, square][:2]
    return setups.view(np.uint8)
