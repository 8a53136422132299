"""A seed for every game, and a generator that is cheap enough to call inside a search.

A game's seed depends only on the run's seed and the game's own index, so it is the same in any batch on any worker.
The generator is SplitMix64 (Steele, Lea and Flood, 2014); its whole state is one element of a uint64 array.
numpy's SeedSequence and PCG64, which are Melissa O'Neill's designs, are here as kernels too, bit for bit, since making
its objects would take longer than a game. The tests hold them against numpy's own.
"""

import zlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from combatlab.lab.bits import int64, on_stack, uint64
from combatlab.lab.jit import kernel

RandomState = NDArray[np.uint64]

MAX_SEED = 2**63 - 1
_WORK = np.dtype([("pool", "u8", 4), ("words", "u8", 4), ("factor", "u8", 1)])
_LOW, _HALF = np.uint64(0xFFFFFFFF), np.uint64(32)
_PCG_HIGH, _PCG_LOW = np.uint64(0x2360ED051FC65DA4), np.uint64(0x4385DF649FCCF645)
_STEP = np.uint64(0x9E3779B97F4A7C15)


def game_seeds(seed: int, games: range, stream: str = "") -> NDArray[np.uint64]:
    """The seed of each game. Each `stream` name gives an independent series, such as "training" and "test".

    `seeds[i : i + 1]` serves as game i's state for the kernels below, and `np.random.default_rng(seeds[i])` in Python.
    """
    start = np.random.SeedSequence(seed, spawn_key=(zlib.crc32(stream.encode()),)).generate_state(1, np.uint64)[0]
    states = start + _STEP * np.arange(games.start, games.stop, games.step, dtype=np.uint64)
    _scramble_all(states)
    return states


def game_seed(seed: int, game: int, stream: str = "") -> int:
    """One of `game_seeds`, at a tenth of the cost."""
    return _seed_of(seed, game, zlib.crc32(stream.encode()))


@kernel
def next_bits(state: RandomState) -> np.uint64:
    """64 random bits; advances `state[0]`."""
    state[0] += _STEP
    bits = state[0]
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@kernel
def below(state: RandomState, count: int) -> int:
    """A whole number from 0 to `count` - 1. The bias is under `count` / 2**32."""
    return int64(((next_bits(state) >> _HALF) * uint64(count)) >> _HALF)


@kernel
def uniform(state: RandomState) -> float:
    """A number in [0, 1)."""
    return np.int64(next_bits(state) >> np.uint64(11)) * 2.0**-53


@kernel
def _seed_of(seed: int, game: int, stream: int) -> Any:
    work = on_stack(_WORK)
    _sow(work, uint64(seed), stream)
    work.words[0] += _STEP * uint64(game)
    return next_bits(work.words)


@kernel
def _scramble_all(states: NDArray[np.uint64]) -> None:
    for game in range(len(states)):
        states[game] = next_bits(states[game : game + 1])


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
                    bits, turn = high ^ low, high >> uint64(58)
                    bits = bits >> turn | bits << uint64(-int64(turn) & 63)
                other, draws = int64(bits & _LOW) & mask, draws + 1
            row[at], row[other] = row[other], row[at]
