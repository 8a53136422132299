"""The few machine instructions that kernels need and numba does not expose."""

from collections.abc import Callable
from typing import Any, cast

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

_WORD = ir.IntType(64)
_intrinsic = cast(Callable[[Any], Any], extending.intrinsic)


def _count_bits(typing: Any, word: Any) -> Any:
    return types.int64(types.int64), lambda context, builder, signature, args: builder.ctpop(args[0])


def _lowest_bit(typing: Any, word: Any) -> Any:
    return types.int64(types.int64), lambda context, builder, signature, args: builder.cttz(args[0], cgutils.true_bit)


def _nth_bit(typing: Any, word: Any, n: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        word, n = args
        if "+bmi2" in context.codegen().magic_tuple()[2]:
            kind = ir.FunctionType(_WORD, [_WORD, _WORD])
            deposit = cgutils.get_or_insert_function(builder.module, kind, "llvm.x86.bmi.pdep.64")
            return builder.cttz(builder.call(deposit, [builder.shl(_WORD(1), n), word]), cgutils.true_bit)
        rest = cgutils.alloca_once_value(builder, word)
        with cgutils.for_range(builder, n):
            bits = builder.load(rest)
            builder.store(builder.and_(bits, builder.sub(bits, _WORD(1))), rest)
        return builder.cttz(builder.load(rest), cgutils.true_bit)

    return types.int64(types.int64, types.int64), generate


def _copy_record(typing: Any, target: Any, source: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        cgutils.raw_memcpy(builder, args[0], args[1], _WORD(target.size), 1)

    return types.none(target, target), generate


def _copy_row(typing: Any, target: Any, source: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        into, out_of = (context.make_array(target)(context, builder, row).data for row in args)
        cgutils.raw_memcpy(builder, into, out_of, _WORD(target.nitems), target.size)

    return types.none(target, target), generate


def _natural(typing: Any, number: Any) -> Any:
    return types.uint32(types.int64), lambda context, builder, signature, args: builder.trunc(args[0], ir.IntType(32))


def _as_record(typing: Any, array: Any, dtype: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = context.make_array(array)(context, builder, args[0]).data
        return builder.bitcast(data, context.get_value_type(dtype.dtype))

    return dtype.dtype(array, dtype), generate


def _on_stack(typing: Any, dtype: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        room = cgutils.alloca_once(builder, cgutils.intp_t, size=-(-dtype.dtype.size // 8))
        return builder.bitcast(room, context.get_value_type(dtype.dtype))

    return dtype.dtype(dtype), generate


count_bits: Callable[[int], int] = _intrinsic(_count_bits)
lowest_bit: Callable[[int], int] = _intrinsic(_lowest_bit)  # of a word that is not 0
nth_bit: Callable[[int, int], int] = _intrinsic(_nth_bit)  # from 0; the word has more than n bits set
copy_record: Callable[[Any, Any], None] = _intrinsic(_copy_record)  # numba's own assignment goes byte by byte
copy_row: Callable[[Any, Any], None] = _intrinsic(_copy_row)  # between two array fields of one shape
natural: Callable[[int], int] = _intrinsic(_natural)  # an index known not to be negative needs no wrap-around test
on_stack: Callable[[Any], Any] = _intrinsic(_on_stack)  # scratch of a dtype, not cleared
# Python hands over plain arrays, which numba accepts several times as fast as records.
as_record: Callable[[Any, Any], Any] = _intrinsic(_as_record)

# Casts inside a kernel, where the results are plain numbers and not numpy's, as mypy would have them.
int64: Any = np.int64
uint64: Any = np.uint64
