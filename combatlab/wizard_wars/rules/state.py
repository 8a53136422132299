"""How a game lies in memory, and the instructions that work on it.

One record holds what never changes in a game, and a small one what does. Units are numbered from 0, and a set of units
is the bits of one word. Squares are numbered 5 y + x. There are 65, one too many for a word, so a set of squares is two
words: the second holds square 64.
"""

from collections.abc import Callable, Iterable
from typing import Any, cast

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils, imputils
from numpy.typing import NDArray

from combatlab.lab.bits import lowest_bit
from combatlab.lab.jit import kernel

WIDTH, HEIGHT = 5, 13
SQUARES = WIDTH * HEIGHT
MAX_ARMY = 24  # king included
MAX_UNITS = 2 * MAX_ARMY
MAX_RANGE = 13  # covers the whole board
SPELL = MAX_RANGE + 1
Y, X = np.divmod(np.arange(SQUARES), WIDTH)
GRID = abs(X[:, None] - X) + abs(Y[:, None] - Y)  # [square, square]: their distance on the grid

# The first four leave an effect on their target, and their numbers also index `timers`.
REINFORCE, WAR_CRY, DISARM, CURSE, HEAL, NO_ABILITY = range(6)
EFFECTS = 4
RESTING = 4  # the fifth timer: the unit's ability is not ready
ROUNDS_OF_EFFECT, ROUNDS_OF_CURSE, ROUNDS_OF_REST = 2, 4, 3
HEALING = 3

# A game's outcome is the winning player, or one of these.
DRAW, UNDECIDED = 2, 3

# An action is (kind, unit, square); the kind of a spell is its ability.
MOVE, ATTACK, END = range(6, 9)

Setup = Any  # a record of SETUP
State = Any  # a record of STATE
Records = NDArray[np.void]

_STATISTICS = [(name, "i1", MAX_UNITS) for name in ("health", "action_points", "movement", "damage", "range", "armour")]
SETUP = np.dtype(
    [
        # The rule set, as tables.
        ("reach", "i8", (SQUARES, SPELL + NO_ABILITY + 1, 2)),  # [square, an attack's range or SPELL + an ability]
        ("support_reach", "i8", (SQUARES, 2)),
        ("vertical", "i8"),  # bit s: a step between s and s + 5 is allowed
        ("horizontal", "i8"),  # bit s: a step between s and s + 1 is allowed
        *((rule, "i8") for rule in ("last_round", "reinforcement", "effects_linger", "edge_rule", "limit_first")),
        ("neighbours", "u1", (SQUARES, 4)),  # at x - 1, y + 1, y - 1 and x + 1, or else the square itself
        ("towards", "u1", (SQUARES, SQUARES, 2)),  # [goal, square]: two steps that lead closer, or the square itself
        ("grid_distance", "u1", (SQUARES, SQUARES)),
        # The two armies.
        ("army", "i8", (2,)),
        ("piercers", "i8"),  # units whose attacks ignore armour
        ("casters", "i8"),
        ("helpers", "i8"),  # units whose ability targets friends
        ("supports", "i8"),  # units that the heuristic counts as support
        ("full_health", "f8", (2,)),  # of each army without its king
        ("king", "u1", (2,)),
        ("ability", "u1", (MAX_UNITS,)),
        ("pierces", "i1", (MAX_UNITS,)),
        *_STATISTICS,
    ],
    align=True,
)

STATE = np.dtype(
    [
        ("round", "i8"),
        ("player", "u4"),
        ("outcome", "u4"),
        ("alive", "i8"),
        ("attacked", "i8"),
        ("cried_first", "i8"),  # units whose War Cry is older than their Reinforce
        ("occupied", "i8", (2, 2)),
        ("timers", "i8", (ROUNDS_OF_CURSE, EFFECTS + 1)),  # [k, timer]: the units with more than k rounds left of it
        # The legal actions of the player to move. Each action updates the part that it can change.
        ("n_legal", "i8"),
        ("n_steps", "i8"),
        ("n_deeds", "i8"),  # attacks and spells
        ("movers", "i8", (2,)),
        ("steps", "i8", (4,)),  # by direction; a step's bit is the lower of its two squares
        ("targets", "i8", (NO_ABILITY + 1, 2)),
        ("steps_before", "u1", (4,)),  # how many steps the earlier directions have
        ("aim", "u1", (MAX_UNITS,)),  # a unit's range, or 0 if it cannot attack now
        ("spell", "u1", (MAX_UNITS,)),  # its ability, or none if it cannot cast now
        ("deeds", "i1", (MAX_UNITS,)),
        # The units.
        ("square", "u1", (MAX_UNITS,)),
        *_STATISTICS,
        ("occupant", "u1", (SQUARES,)),
        ("spare", "i8"),  # fills the last cache line
    ],
    align=True,
)
NOBODY = 255


# Sets of squares, and vector instructions.

Squares = NDArray[np.int64]
inlined = kernel(forceinline=True)  # for a small kernel in a hot loop

_WORD = ir.IntType(64)
_BYTES = ir.VectorType(ir.IntType(8), 64)
_intrinsic = cast(Callable[[Any], Any], extending.intrinsic)


def pack(squares: NDArray[np.bool_]) -> Squares:
    """Sets of squares, given as flags along the last axis, as pairs of words."""
    flags = np.zeros((*squares.shape[:-1], 128), bool)
    flags[..., : squares.shape[-1]] = squares
    return np.packbits(flags, axis=-1, bitorder="little").view("<i8")


class _Members(types.SimpleIteratorType):  # type: ignore[misc, name-defined]
    """A loop over a word's bits. Its value points to those that are left, which the compiler keeps in a register."""


def _members(typing: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.bitcast(cgutils.alloca_once_value(builder, args[0]), cgutils.voidptr_t)

    return _Members("members", types.int64)(types.int64), generate


def _next_member(context: Any, builder: Any, signature: Any, args: Any, result: Any) -> None:
    rest = builder.load(place := builder.bitcast(args[0], _WORD.as_pointer()))
    result.set_valid(builder.icmp_unsigned("!=", rest, _WORD(0)))
    result.yield_(builder.cttz(rest, cgutils.true_bit))
    builder.store(builder.and_(rest, builder.sub(rest, _WORD(1))), place)


extending.register_model(_Members)(extending.models.OpaqueModel)
extending.lower_builtin("iternext", _Members)(imputils.iternext_impl(imputils.RefType.UNTRACKED)(_next_member))


def _choose(typing: Any, condition: Any, this: Any, that: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        chosen = builder.select(*args)
        chosen.set_metadata("unpredictable", builder.module.add_metadata([]))
        return chosen

    return types.int64(types.boolean, types.int64, types.int64), generate


def _above(typing: Any, row: Any, value: Any) -> Any:
    """It reads 64 bytes, so other fields must follow a shorter row."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = context.make_array(row)(context, builder, args[0]).data
        values = builder.load(builder.bitcast(data, _BYTES.as_pointer()), align=1)
        one = builder.insert_element(_BYTES(0), args[1], _WORD(0))
        everywhere = builder.shuffle_vector(one, one, ir.VectorType(ir.IntType(32), 64)(0))
        return builder.bitcast(builder.icmp_signed(">", values, everywhere), _WORD)

    return types.int64(row, types.int8), generate


members: Callable[[int], Iterable[int]] = _intrinsic(_members)  # of a set in one word, from the lowest up
choose: Callable[[bool, int, int], int] = _intrinsic(_choose)  # `this if condition else that`, never as a branch
above: Callable[[Any, int], int] = _intrinsic(_above)  # the set of a row's places that hold more than a value; mask it


@inlined
def weakest(state: State, units: int) -> int:
    """The first of these living units with the least health, which is nearly always a small number."""
    health = 1
    while not units & ~above(state.health, health):
        health += 1
    return lowest_bit(units & ~above(state.health, health))


@inlined
def contains(squares: Squares, square: int) -> int:
    return (squares[square >> 6] >> (square & 63)) & 1
