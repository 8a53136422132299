"""A hash table of states: an array of records whose `key` is four words. Keys are whole states, so none collide."""

import numpy as np

from combatlab.abstract_combat.rules.combat import Battle, Position, int64, uint64, unit_code
from combatlab.lab.interrupts import heed_interrupt
from combatlab.lab.jit import kernel

MAX_SOLVER_UNITS = 4  # on a side, which is what a key holds
KEY = ("key", "u8", (4,))


@kernel(forceinline=True)
def write_key(battle: Battle, position: Position, side: int, tag: int, key: np.ndarray) -> None:
    """The position as `side` sees it, and a `tag` above 0 for whatever else sets states apart. A free slot has 0."""
    for word in range(4):
        key[word] = 0
    for half in range(2):
        for unit in range(int64(battle.size[side ^ half])):
            code = unit_code(battle, position, side ^ half, unit)
            key[2 * half + (unit >> 1)] |= uint64(code << 24 * (unit & 1))
    key[0] |= uint64(tag << 48)


@kernel(forceinline=True)
def hash_key(key: np.ndarray) -> int:
    mixed = uint64(0)
    for word in range(4):
        mixed = (mixed ^ key[word]) * uint64(0x9E3779B97F4A7C15)
        mixed ^= mixed >> uint64(32)
    return mixed


@kernel
def find_slot(table: np.ndarray, key: np.ndarray) -> int:
    """The slot that holds the key, or else a free one. The table's length is a power of 2."""
    mixed, mask = hash_key(key), uint64(len(table) - 1)
    while True:
        held = table[mixed & mask].key
        if held[0] == 0 or (held[0] == key[0] and held[1] == key[1] and held[2] == key[2] and held[3] == key[3]):
            return int64(mixed & mask)
        mixed += uint64(1)


def doubled(table: np.ndarray) -> np.ndarray:
    larger = np.zeros(2 * len(table), table.dtype)
    _move_entries(table, larger)
    return larger


@kernel
def _move_entries(table: np.ndarray, larger: np.ndarray) -> None:
    for slot in range(len(table)):
        if slot & 0xFFFF == 0:
            heed_interrupt()
        if table[slot].key[0]:
            larger[find_slot(larger, table[slot].key)] = table[slot]
