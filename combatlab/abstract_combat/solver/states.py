"""What both exact searches do with a state: keep it in a hash table, and put its moves in order.

The table is an array of records whose `key` is four words. Keys are whole states, so none collide. The order changes a
search's speed, and never its values.
"""

import numpy as np

from combatlab.abstract_combat.players.extra.scripts import GUARD, NOK, PLAYOUT_ROUNDS, Plan, play_out
from combatlab.abstract_combat.players.moves import MAX_TOP_N, give_orders
from combatlab.abstract_combat.players.ranking import Ranking, Scorer, rank_moves, worth_table
from combatlab.abstract_combat.rules.combat import NEVER, Battle, Position, int64, resolve, uint64, unit_code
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


@kernel
def rank_by_playout(battle: Battle, position: Position, side: int, plan: Plan, scorer: Scorer, moves: Ranking) -> None:
    """All moves of up to four units, best first by how they play out after the enemy's present orders."""
    rank_moves(battle, position, side, scorer, int64(MAX_TOP_N), moves)
    for index in range(moves.count if moves.count > 1 else 0):
        move, score = moves.moves[index], moves.scores[index]
        give_orders(battle, position, side, move)
        if resolve(battle, position, plan.positions[1]):
            score = play_out(battle, plan.positions[1], side, plan, scorer.worth)
        place = index
        while place and moves.scores[place - 1] < score:
            moves.moves[place], moves.scores[place] = moves.moves[place - 1], moves.scores[place - 1]
            place -= 1
        moves.moves[place], moves.scores[place] = move, score


def equip(battle: Battle, plan: Plan, scorer: Scorer) -> None:
    """Ready blank records for `rank_by_playout`."""
    plan["scripts"], plan["limit"] = NOK if battle["defend_rule"] == NEVER else GUARD, PLAYOUT_ROUNDS
    scorer["worth"] = worth_table("sqrt")
