"""The rules: two teams give their orders at once, and every shot lands at once.

A unit's order is an enemy's index, or DEFEND. Naming the enemy that it aims at fires, or waits if the weapon is still
cooling; naming another spends the round on aiming. A move is an order for each unit. Searches, whose teams are small,
pack it into one integer, with a byte for each.

Kernels work on numpy records, which numba passes as one pointer. Hit points and damage are kept in tenths, in which
all the paper's defence factors are exact.
"""

from typing import Any

import numpy as np

from combatlab.lab.bits import count_bits, int64, lowest_bit, nth_bit, on_stack, uint64
from combatlab.lab.jit import kernel
from combatlab.lab.kernels import MANY
from combatlab.lab.seeds import RandomState, below

MAX_UNITS = 64  # on a side
MAX_POINTS = 10_000  # hit points, or attack
TENTHS = 10

# The paper's games end only when a team is destroyed, but two players can defend or re-aim for ever.
# This many rounds in a row without damage are a draw.
PATIENCE = 10

NO_TARGET = -1
ANY_TARGET = -2  # of a unit whose next shot needs no aim
DEFEND = MAX_UNITS

# Tenths of a defender's attack value that shield it, and that hit back at each attacker.
DEFENCE_LEVELS = {"none": (0, 0), "small": (5, 1), "medium": (10, 2), "high": (13, 3)}

# Readings of the defend action, which `play_games` describes. Each after ALTERNATE adds to the one before it.
DEFEND_RULES = ("weapon", "free", "alternate", "aimed", "parry")
WEAPON, FREE, ALTERNATE, AIMED, PARRY = range(5)
NEVER = -1

_EACH_UNIT = (2, MAX_UNITS)


def layout(**fields: Any) -> np.dtype:
    """A kind of record. Each field has a type, or a type and a shape."""
    return np.dtype(list(fields.items()), align=True)


def blank(kind: np.dtype) -> Any:
    """A new record, all 0."""
    return np.zeros(1, kind)[0]


# What stays the same through a game. `weight` is the damage per round, times 840 so that it is a whole number.
BATTLE = layout(
    size=("u8", 2),
    defend_rule="i8",
    by_points="i8",  # whether a stalemate goes to the side with more hit points
    patience="i8",
    weight=("i8", _EACH_UNIT),
    attack=("i4", _EACH_UNIT),
    shield=("i4", _EACH_UNIT),
    counter=("i4", _EACH_UNIT),
    cooldown=("i1", _EACH_UNIT),
)
WEIGHT_SCALE = 840

# A destroyed unit has 0 hit points, and nobody aims at it. `wait` is the rounds until the weapon is ready.
POSITION = layout(
    hp=("i4", _EACH_UNIT),
    wait=("i1", _EACH_UNIT),
    target=("i1", _EACH_UNIT),
    defended=("i1", _EACH_UNIT),
    orders=("i1", _EACH_UNIT),
    quiet="i8",  # the rounds in a row without damage; the battle's patience in any game that is over
)

Battle = Any
Position = Any

# A cast inside kernels, like `int64`: numba compiles a callee anew for each literal that it is given.
boolean: Any = np.bool_


@kernel(forceinline=True)
def living(battle: Battle, position: Position, side: int) -> int:
    """A bit for each of a side's units that is not destroyed."""
    units = 0
    for unit in range(battle.size[side]):
        units |= int64(position.hp[side, unit] > 0) << int64(unit)
    return units


@kernel(forceinline=True)
def can_defend(battle: Battle, position: Position, side: int, unit: int) -> bool:
    rule = battle.defend_rule
    if rule == NEVER:
        return False
    rested = (rule < ALTERNATE) | (position.defended[side, unit] == 0)
    aimed = (rule < AIMED) | (position.target[side, unit] != NO_TARGET)
    return (rule == FREE) | (position.wait[side, unit] == 0) & rested & aimed


@kernel(forceinline=True)
def can_fire(position: Position, side: int, unit: int) -> bool:
    """Whether a unit is aimed, with its weapon ready."""
    return (position.target[side, unit] >= 0) & (position.wait[side, unit] == 0)


@kernel(forceinline=True)
def is_legal(battle: Battle, position: Position, side: int, unit: int, order: int) -> bool:
    if order == DEFEND:
        return can_defend(battle, position, side, unit)
    return 0 <= order < DEFEND and position.hp[1 - side, order] > 0


@kernel(forceinline=True)
def pooled_shield(battle: Battle, side: int, unit: int) -> int:
    """What a defender takes off the sum of a round's shots at it."""
    return 0 if battle.defend_rule == PARRY else battle.shield[side, unit]


@kernel(forceinline=True)
def parried(battle: Battle, side: int, unit: int, attack: int) -> int:
    """What a defender takes off each shot at it."""
    return min(attack, battle.shield[side, unit]) if battle.defend_rule == PARRY else 0


@kernel(forceinline=True)
def fires(position: Position, side: int, unit: int) -> bool:
    """Whether a unit shoots under its present order. A destroyed unit has no target, so it never does."""
    order, target = position.orders[side, unit], position.target[side, unit]
    return ((order == target) | (target == ANY_TARGET) & (order != DEFEND)) & (position.wait[side, unit] == 0)


@kernel(forceinline=True)
def count_moves(battle: Battle, position: Position, side: int, stick: bool) -> int:
    """The number of legal moves, up to MANY. With `stick`, a unit that has a target aims at no other."""
    side &= 1  # tells the compiler that no index is negative
    enemies, count = count_bits(living(battle, position, side ^ 1)), 1
    for unit in range(battle.size[side]):
        aims = 1 if stick & (position.target[side, unit] >= 0) else enemies
        orders = aims + can_defend(battle, position, side, unit)
        count = min(count * (orders if position.hp[side, unit] else 1), MANY)
    return count


@kernel(forceinline=True)
def random_orders(battle: Battle, position: Position, side: int, stick: bool, random: RandomState) -> None:
    """Give each unit one of its legal orders, which makes every move equally likely."""
    enemies = living(battle, position, side ^ 1)
    for unit in range(battle.size[side]):
        target = position.target[side, unit]
        aims = 1 << int64(target) if stick and target >= 0 else enemies
        choice = below(random, count_bits(aims) + can_defend(battle, position, side, unit))
        position.orders[side, unit] = DEFEND if choice == count_bits(aims) else nth_bit(aims, choice)


@kernel(forceinline=True)
def carry_on(battle: Battle, position: Position, side: int) -> None:
    """Order each unit to keep to its target. These stand in for orders that are not known yet."""
    anyone = first_living(battle, position, side ^ 1)
    for unit in range(battle.size[side]):
        target = position.target[side, unit]
        position.orders[side, unit] = anyone if target == ANY_TARGET else max(target, 0)


@kernel(forceinline=True)
def first_living(battle: Battle, position: Position, side: int) -> int:
    return lowest_bit(living(battle, position, side) or 1)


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
def resolve(battle: Battle, position: Position, after: Position) -> bool:
    """Carry out `position.orders` into `after`, another record. Returns whether both sides still have units.

    Every unit needs an order; that of a destroyed unit may be any enemy's index.
    """
    # Any store might change any field, as far as the compiler knows, so each is read once, before the stores.
    sizes, defending_is_a_shot = (battle.size[0], battle.size[1]), battle.defend_rule == WEAPON
    for side in range(2):
        for unit in range(sizes[side]):
            defends = position.orders[side, unit] == DEFEND
            after.hp[side, unit] = position.hp[side, unit] + pooled_shield(battle, side, unit) * defends
    for side in range(2):
        for unit in range(sizes[side]):
            order, target, wait = position.orders[side, unit], position.target[side, unit], position.wait[side, unit]
            shoots, defends = fires(position, side, unit), order == DEFEND
            if shoots:
                victim = order & (MAX_UNITS - 1)
                after.hp[1 - side, victim] -= battle.attack[side, unit]
                if position.orders[1 - side, victim] == DEFEND:
                    after.hp[1 - side, victim] += parried(battle, 1 - side, victim, battle.attack[side, unit])
                    after.hp[side, unit] -= battle.counter[1 - side, victim]
            spent = shoots | (defends & defending_is_a_shot)
            after.wait[side, unit] = battle.cooldown[side, unit] if spent else wait - (wait > 0)
            after.target[side, unit] = target if defends else order
            after.defended[side, unit] = defends
    standing = fallen = 0
    for side in range(2):
        for unit in range(sizes[side]):
            hp = min(after.hp[side, unit], position.hp[side, unit])  # what is left of a shield is lost
            after.hp[side, unit] = hp if hp >= TENTHS else 0
            standing |= (hp >= TENTHS) << side
            fallen |= hp < TENTHS
    if not fallen:
        return True
    for side in range(2):
        for unit in range(sizes[side]):
            target = after.target[side, unit]
            gone = (after.hp[side, unit] == 0) | (target >= 0) & (after.hp[1 - side, target & (MAX_UNITS - 1)] == 0)
            after.target[side, unit] = NO_TARGET if gone else target
    return standing == 3


@kernel
def copy_position(battle: Battle, position: Position, copy: Position) -> None:
    """All but the orders."""
    copy.quiet = position.quiet
    for side in range(2):
        for unit in range(battle.size[side]):
            copy.hp[side, unit] = position.hp[side, unit]
            copy.wait[side, unit] = position.wait[side, unit]
            copy.target[side, unit] = position.target[side, unit]
            copy.defended[side, unit] = position.defended[side, unit]


@kernel
def total_hp(battle: Battle, position: Position, side: int) -> int:
    total = 0
    for unit in range(battle.size[side]):
        total += position.hp[side, unit]
    return total


@kernel
def final_value(battle: Battle, position: Position) -> int:
    """A game's result: 1 if side 0 has won, -1 if side 1 has, and else 0."""
    first, second = total_hp(battle, position, int64(0)), total_hp(battle, position, int64(1))
    return np.sign(first - second) if battle.by_points else np.sign(first) - np.sign(second)


@kernel
def play_round(battle: Battle, position: Position, after: Position) -> bool:
    """`resolve`, and count the quiet rounds, as the players' searches do not. Returns whether the game goes on."""
    standing = resolve(battle, position, after)
    after.quiet = position.quiet + 1
    for side in range(2):
        if total_hp(battle, position, side) != total_hp(battle, after, side):
            after.quiet = 0 if standing else battle.patience
    return after.quiet < battle.patience


@kernel
def advance(battle: Battle, position: Position) -> bool:
    """`play_round` in place."""
    after = on_stack(POSITION)
    going = play_round(battle, position, after)
    copy_position(battle, after, position)
    return going


@kernel(forceinline=True)
def unit_code(battle: Battle, position: Position, side: int, unit: int) -> int:
    """24 bits that hold all of a unit's state that can still matter."""
    defended = position.defended[side, unit] * (battle.defend_rule >= ALTERNATE)
    code = position.hp[side, unit] << 7 | position.wait[side, unit] << 4 | (position.target[side, unit] & 7) << 1
    return (code | defended) * (position.hp[side, unit] > 0)


@kernel(forceinline=True)
def position_hash(battle: Battle, position: Position, salt: int) -> int:
    key = uint64(salt)
    for side in range(2):
        for unit in range(battle.size[side]):
            key = (key ^ uint64(unit_code(battle, position, side, unit))) * uint64(0x9E3779B97F4A7C15)
            key ^= key >> uint64(29)
    return key


@kernel(forceinline=True)
def mixed(key: int, word: int) -> int:
    """A hash with one more word stirred in."""
    key = (key ^ uint64(word)) * uint64(0x9E3779B97F4A7C15)
    return key ^ key >> uint64(32)
