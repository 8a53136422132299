"""A seed for every game, and a generator that is cheap enough to call inside a search.

A game's seed depends only on the run's seed and the game's own index, so it is the same in any batch on any worker.
The generator is SplitMix64 (Steele, Lea and Flood, 2014); its whole state is one element of a uint64 array.
"""

import zlib

import numpy as np
from numpy.typing import NDArray

from combatlab.lab.jit import kernel

RandomState = NDArray[np.uint64]

MAX_SEED = 2**63 - 1
_STEP = np.uint64(0x9E3779B97F4A7C15)


def game_seeds(seed: int, games: range, stream: str = "") -> NDArray[np.uint64]:
    """The seed of each game. Each `stream` name gives an independent series, such as "training" and "test".

    `seeds[i : i + 1]` serves as game i's state for the kernels below, and `np.random.default_rng(seeds[i])` in Python.
    """
    start = np.random.SeedSequence(seed, spawn_key=(zlib.crc32(stream.encode()),)).generate_state(1, np.uint64)[0]
    states = start + _STEP * np.arange(games.start, games.stop, games.step, dtype=np.uint64)
    _scramble_all(states)
    return states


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
    return np.int64(((next_bits(state) >> np.uint64(32)) * np.uint64(count)) >> np.uint64(32))  # type: ignore[return-value]


@kernel
def uniform(state: RandomState) -> float:
    """A number in [0, 1)."""
    return np.int64(next_bits(state) >> np.uint64(11)) * 2.0**-53


@kernel
def _scramble_all(states: NDArray[np.uint64]) -> None:
    for game in range(len(states)):
        states[game] = next_bits(states[game : game + 1])
