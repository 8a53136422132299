"""A side's moves, and the lot that settles ties between them.

A move is an order for each unit, packed a byte each into one integer. Within one round a unit fires, defends or is
idle (it aims or waits), and the evaluation is blind to aim. So only the *distinct* moves need scores, those with one
way of being idle for each unit, and each stands for all its variants.
"""

from typing import Any

import numpy as np

from combatlab.abstract_combat.rules.combat import (
    ANY_TARGET,
    DEFEND,
    NEVER,
    Battle,
    Position,
    can_defend,
    first_living,
    int64,
    uint64,
)
from combatlab.lab.bits import lowest_bit
from combatlab.lab.jit import kernel

MAX_SEARCH_UNITS = 6  # on a side: with defence that is 117,649 moves a round
MAX_FREE_AIM_UNITS = 4  # a shot that needs no aim is a distinct order for each enemy
MAX_TOP_N = 1024
MOST_VARIANTS = MAX_SEARCH_UNITS**MAX_SEARCH_UNITS
INFINITY = 1 << 62

# Which distinct orders to list: all, those that can be best against some orders of the enemy, or against its present.
ALL, UNDOMINATED, REPLIES = map(int64, range(3))

# Each unit's distinct orders, and a bit for each other enemy that it could aim at when idle.
MENU = np.dtype(
    [("count", "u1", (8,)), ("orders", "i1", (8, 8)), ("idle_order", "i1", (8,)), ("other_aims", "u1", (8,))],
    align=True,
)
Menu = Any


@kernel(forceinline=True)
def list_orders(battle: Battle, position: Position, side: int, stick: bool, which: int, menu: Menu) -> None:
    """Each unit's distinct orders: fire, idle, defend. An idle unit keeps a cooling weapon on its target, or else aims
    at the first other enemy. With `stick`, a unit that has a target aims at no other.

    One round ahead, to be idle is never better than to defend, or than to fire at a unit that does not defend.
    """
    side &= 1  # tells the compiler that no index is negative
    living = attacked = 0
    for enemy in range(battle.size[side ^ 1]):
        living |= (position.hp[side ^ 1, enemy] > 0) << int64(enemy)
        attacked |= (position.wait[side ^ 1, enemy] == 0) << (position.orders[side ^ 1, enemy] & 7)
    for unit in range(battle.size[side]):
        target, alive = position.target[side, unit], position.hp[side, unit] > 0
        aimed = target >= 0
        can_fire = aimed & (position.wait[side, unit] == 0)
        aims = (living & ~(aimed << (target & 7))) * (alive & (not (stick & aimed)))
        holds = aimed & (not can_fire)
        idle_order = target if holds else lowest_bit(aims | 1 << 8) & 7
        menu.idle_order[unit] = idle_order
        menu.other_aims[unit] = aims if holds else aims & (aims - 1)

        idles, defends = (aims != 0) | (not can_fire), alive & can_defend(battle, position, side, unit)
        if which != ALL:
            unopposed = (which == REPLIES) & (position.orders[side ^ 1, target & 7] != DEFEND)
            free_shot = can_fire & (unopposed | (battle.defend_rule == NEVER))
            defends &= (which != REPLIES) | (not free_shot) | (attacked >> int64(unit) & 1 != 0)
            idles &= not (defends | free_shot)
        menu.orders[unit, 0] = target
        count = uint64(can_fire)
        menu.orders[unit, count] = idle_order
        count += uint64(idles)
        if target == ANY_TARGET:  # it fires at whichever enemy it names
            count = uint64(0)
            menu.other_aims[unit] = 0
            while aims:
                menu.orders[unit, count] = lowest_bit(aims)
                count += uint64(1)
                aims &= aims - 1
        menu.orders[unit, count] = DEFEND
        menu.count[unit] = count + uint64(defends)


@kernel(forceinline=True)
def count_moves(battle: Battle, position: Position, side: int, stick: bool) -> int:
    """The number of legal moves."""
    side &= 1
    enemies, count = 0, 1
    for enemy in range(battle.size[side ^ 1]):
        enemies += position.hp[side ^ 1, enemy] > 0
    for unit in range(battle.size[side]):
        orders = (1 if stick & (position.target[side, unit] >= 0) else enemies) + can_defend(
            battle, position, side, unit
        )
        count *= orders if position.hp[side, unit] else 1
    return count


@kernel(forceinline=True)
def list_variants(battle: Battle, side: int, menu: Menu, move: int, variants: np.ndarray) -> int:
    """List the moves that a distinct move stands for, the first unit's aim turning fastest. Returns their number."""
    variants[0], count = move, uint64(1)
    for unit in range(battle.size[side]):
        shift, idle_order, so_far = 8 * int64(unit), int64(menu.idle_order[unit]), count
        aims = int64(menu.other_aims[unit]) * (move >> shift & 0xFF == idle_order)
        while aims:
            change = (idle_order ^ lowest_bit(aims)) << shift
            for variant in range(so_far):
                variants[count + variant] = variants[variant] ^ change
            count += so_far
            aims &= aims - 1
    return int64(count)


@kernel(forceinline=True)
def ticket(move: int, side: int, lot: int) -> int:
    """Of two moves that tie, the one with the lower ticket comes first. A `lot` of 0 leaves them as they are listed.

    A player draws one lot for each decision, so that all the searches behind that decision see the same tree.
    """
    mixed = (uint64(move << 1 | side) ^ uint64(lot)) * uint64(0x9E3779B97F4A7C15)
    return int64((mixed ^ mixed >> uint64(32)) * uint64(lot))


@kernel
def nth_move(battle: Battle, side: int, menu: Menu, index: int) -> int:
    """The distinct moves are listed like an odometer, with the first unit's order turning fastest."""
    move = 0
    for unit in range(battle.size[side]):
        index, place = divmod(index, int64(menu.count[unit]))
        move |= int64(menu.orders[unit, place]) << 8 * int64(unit)
    return move


@kernel(forceinline=True)
def give_orders(battle: Battle, position: Position, side: int, move: int) -> None:
    for unit in range(battle.size[side]):
        position.orders[side, unit] = move & 0xFF
        move >>= 8


@kernel(forceinline=True)
def pack_orders(battle: Battle, position: Position, side: int) -> int:
    """The present orders as a move. A destroyed unit's order is 0, here as in the listed moves."""
    side &= 1
    move = 0
    for unit in range(battle.size[side]):
        move |= position.orders[side, unit] * (position.hp[side, unit] > 0) << 8 * int64(unit)
    return move


@kernel(forceinline=True)
def carry_on(battle: Battle, position: Position, side: int) -> None:
    """Order each unit to keep to its target. These stand in for orders that are not known yet."""
    anyone = first_living(battle, position, side ^ 1)
    for unit in range(battle.size[side]):
        target = position.target[side, unit]
        position.orders[side, unit] = anyone if target == ANY_TARGET else max(target, 0)
