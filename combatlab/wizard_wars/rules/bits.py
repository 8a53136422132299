"""Sets of squares, and the vector instructions that this game needs.

The board has 65 squares, one too many for a word, so a set of squares is two int64 words: the second holds square 64.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numpy.typing import NDArray

from combatlab.lab.bits import count_bits, nth_bit
from combatlab.lab.jit import kernel

Squares = NDArray[np.int64]
Function = TypeVar("Function", bound=Callable[..., Any])

_WORD = ir.IntType(64)
_BYTES = ir.VectorType(ir.IntType(8), 64)
_intrinsic = cast(Callable[[Any], Any], extending.intrinsic)


def inlined(function: Function) -> Function:
    """A small kernel in a hot loop."""
    return kernel(forceinline=True)(function)


def _highest_bit(typing: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.xor(builder.ctlz(args[0], cgutils.true_bit), _WORD(63))

    return types.int64(types.int64), generate


def _choose(typing: Any, condition: Any, this: Any, that: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        chosen = builder.select(*args)
        chosen.set_metadata("unpredictable", builder.module.add_metadata([]))
        return chosen

    return types.int64(types.boolean, types.int64, types.int64), generate


def _copy_record(typing: Any, target: Any, source: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        block = ir.VectorType(_WORD, target.size // 8).as_pointer()
        into, out_of = (builder.bitcast(record, block) for record in args)
        builder.store(builder.load(out_of, align=8), into, align=8)

    return types.none(target, target), generate


def _lanes(context: Any, builder: Any, kind: Any, row: Any) -> Any:
    """A row of bytes as one vector of 64. It reads past a shorter row, so other fields must follow that."""
    data = context.make_array(kind)(context, builder, row).data
    return builder.load(builder.bitcast(data, _BYTES.as_pointer()), align=1)


def _positive(typing: Any, row: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.bitcast(builder.icmp_signed(">", _lanes(context, builder, row, args[0]), _BYTES(0)), _WORD)

    return types.int64(row), generate


def _least(typing: Any, row: Any, among: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        chosen = builder.bitcast(args[1], ir.VectorType(ir.IntType(1), 64))
        values = builder.select(chosen, _lanes(context, builder, row, args[0]), _BYTES(127))
        kind = ir.FunctionType(_BYTES.element, [_BYTES])
        reduce = cgutils.get_or_insert_function(builder.module, kind, "llvm.vector.reduce.umin.v64i8")
        lowest = builder.insert_element(_BYTES(0), builder.call(reduce, [values]), ir.IntType(32)(0))
        everywhere = builder.shuffle_vector(lowest, lowest, ir.VectorType(ir.IntType(32), 64)(0))
        return builder.cttz(builder.bitcast(builder.icmp_signed("==", values, everywhere), _WORD), cgutils.true_bit)

    return types.int64(row, types.int64), generate


wide = cast(Callable[[Any], int], np.int64)  # a callee is compiled again for each type of number that it is given
highest_bit: Callable[[int], int] = _intrinsic(_highest_bit)  # of a word that is not 0
choose: Callable[[bool, int, int], int] = _intrinsic(_choose)  # `this if condition else that`, never as a branch
positive: Callable[[Any], int] = _intrinsic(_positive)  # the set of a row's places that hold more than 0; mask it
least: Callable[[Any, int], int] = _intrinsic(_least)  # the first place of a set that holds its least value, 0 to 126
copy_record: Callable[[Any, Any], None] = _intrinsic(_copy_record)  # unrolled, which a state is small enough for


@inlined
def flip(squares: Squares, square: int, condition: int) -> None:
    """Add or remove a square if `condition` is 1; do nothing, without a branch, if it is 0."""
    last = square >> 6
    squares[0] ^= (condition & ~last) << (square & 63)
    squares[1] ^= condition & last


@inlined
def contains(squares: Squares, square: int) -> int:
    return (squares[square >> 6] >> (square & 63)) & 1


@inlined
def count_common(these: Squares, those: Squares) -> int:
    return count_bits(these[0] & those[0]) + (these[1] & those[1])


@inlined
def nth_common(these: Squares, those: Squares, n: int) -> int:
    common = these[0] & those[0]
    return nth_bit(common, n) if n < count_bits(common) else 64


@inlined
def from_second_square(low: int, high: int) -> int:
    """Squares 1 to 64 as one word."""
    return ((low >> 1) & 0x7FFF_FFFF_FFFF_FFFF) | (high << 63)
