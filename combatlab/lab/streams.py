"""numpy's seeding and shuffling as kernels, bit for bit, where making its objects would take longer than a game.

SeedSequence and PCG64 are Melissa O'Neill's designs. The tests hold these against numpy's own.
"""

import zlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from combatlab.lab.jit import kernel
from combatlab.lab.kernels import int64, on_stack, uint64
from combatlab.lab.seeds import RandomState, next_bits

_WORK = np.dtype([("pool", "u8", 4), ("words", "u8", 4), ("factor", "u8", 1)])
_LOW, _HALF = np.uint64(0xFFFFFFFF), np.uint64(32)
_PCG_HIGH, _PCG_LOW = np.uint64(0x2360ED051FC65DA4), np.uint64(0x4385DF649FCCF645)


def game_seed(seed: int, game: int, stream: str = "") -> int:
    """One of `seeds.game_seeds`, at a tenth of the cost."""
    return _game_seed(seed, game, zlib.crc32(stream.encode()))


@kernel
def _game_seed(seed: int, game: int, stream: int) -> Any:
    work = on_stack(_WORK)
    _sow(work, uint64(seed), stream)
    work.words[0] += uint64(0x9E3779B97F4A7C15) * uint64(game)
    return next_bits(work.words)


@kernel
def _hashed(work: Any, value: Any, growth: Any) -> Any:
    value ^= work.factor[0]
    work.factor[0] = work.factor[0] * growth & _LOW
    value = value * work.factor[0] & _LOW
    return value ^ value >> uint64(16)


@kernel
def _sow(work: Any, seed: Any, key: int) -> None:
    """Fill `work.words` as `SeedSequence(seed, spawn_key=(key,))` would; a key under 0 is none."""
    work.factor[0], growth = 0x43B0D7E5, uint64(0x931E8875)
    for at in range(4):
        work.pool[at] = _hashed(work, seed >> uint64(32 * at) & _LOW if at < 2 else uint64(0), growth)
    for source in range(4 + (key >= 0)):
        for at in range(4):
            if at != source:
                added = _hashed(work, work.pool[source] if source < 4 else uint64(key), growth)
                mixed = uint64(0xCA01F9DD) * work.pool[at] - uint64(0x4973F715) * added & _LOW
                work.pool[at] = mixed ^ mixed >> uint64(16)
    work.factor[0], growth = 0x8B51F9DD, uint64(0x58F38DED)
    for at in range(4):
        low = _hashed(work, work.pool[2 * at & 3], growth)
        work.words[at] = low | _hashed(work, work.pool[2 * at + 1 & 3], growth) << _HALF


@kernel
def _advanced(high: Any, low: Any, add_high: Any, add_low: Any) -> tuple[Any, Any]:
    """PCG64's step, on 128 bits in two halves."""
    across = (low >> _HALF) * (_PCG_LOW & _LOW) + ((low & _LOW) * (_PCG_LOW & _LOW) >> _HALF)
    other = (low & _LOW) * (_PCG_LOW >> _HALF) + (across & _LOW)
    high = high * _PCG_LOW + low * _PCG_HIGH + (low >> _HALF) * (_PCG_LOW >> _HALF) + (across >> _HALF)
    low = low * _PCG_LOW + add_low
    return high + (other >> _HALF) + add_high + uint64(low < add_low), low


@kernel
def permute_rows(seed: RandomState, rows: NDArray[np.int64]) -> None:
    """Make each row the next `permutation` of its length from `default_rng(seed[0])`."""
    work, one = on_stack(_WORK), uint64(1)
    _sow(work, seed[0], int64(-1))
    add_high, add_low = work.words[2] << one | work.words[3] >> uint64(63), work.words[3] << one | one
    low = work.words[1] + add_low
    high, low = _advanced(work.words[0] + add_high + uint64(low < add_low), low, add_high, add_low)
    bits, draws = uint64(0), 0
    for row in rows:
        for at in range(len(row)):
            row[at] = at
        for at in range(len(row) - 1, 0, -1):
            mask, other = 1, at + 1
            while mask < at:
                mask = 2 * mask + 1
            while other > at:
                bits >>= _HALF
                if draws & 1 == 0:
                    high, low = _advanced(high, low, add_high, add_low)
                    bits = (high ^ low) >> (high >> uint64(58)) | (high ^ low) << uint64(
                        -int64(high >> uint64(58)) & 63
                    )
                other, draws = int64(bits & _LOW) & mask, draws + 1
            row[at], row[other] = row[other], row[at]
