"""The rules: two teams give their orders at once, and every shot lands at once.

A unit's order is an enemy's index, or DEFEND. Naming the enemy that it aims at fires, or waits if the weapon is still
cooling; naming another spends the round on aiming.

Kernels work on numpy records, which numba passes as one pointer. Hit points and damage are kept in tenths, in which
all the paper's defence factors are exact.
"""

from typing import Any

import numpy as np

from combatlab.lab.jit import kernel
from combatlab.lab.seeds import below

MAX_UNITS = 64  # on a side
MAX_POINTS = 10_000  # hit points, or attack
MAX_COOLDOWN = 7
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

# Readings of how units start aimed, and of what a stalemate counts as.
AIMS = ("none", "random", "opposite", "free")
UNAIMED, RANDOM_AIM, OPPOSITE_AIM, FREE_AIM = range(4)
STALEMATES = ("draw", "points")

_EACH_UNIT = (2, MAX_UNITS)

# What stays the same through a game. `weight` is the damage per round, times 840 so that it is a whole number.
BATTLE = np.dtype(
    [
        ("size", "u8", (2,)),
        ("defend_rule", "i8"),
        ("by_points", "i8"),  # whether a stalemate goes to the side with more hit points
        ("weight", "i8", _EACH_UNIT),
        ("attack", "i4", _EACH_UNIT),
        ("shield", "i4", _EACH_UNIT),
        ("counter", "i4", _EACH_UNIT),
        ("cooldown", "i1", _EACH_UNIT),
    ],
    align=True,
)
WEIGHT_SCALE = 840

# A destroyed unit has 0 hit points, and nobody aims at it. `wait` is the rounds until the weapon is ready.
POSITION = np.dtype(
    [
        ("hp", "i4", _EACH_UNIT),
        ("wait", "i1", _EACH_UNIT),
        ("target", "i1", _EACH_UNIT),
        ("defended", "i1", _EACH_UNIT),
        ("orders", "i1", _EACH_UNIT),
    ],
    align=True,
)

Battle = Any
Position = Any

# Casts inside kernels, untyped for mypy. numba adds a signed to an unsigned integer as floats, checks a signed index
# for being negative, and compiles a callee anew for each literal that it is given.
int64: Any = np.int64
uint64: Any = np.uint64
boolean: Any = np.bool_


def new_position() -> Position:
    return np.zeros(1, POSITION)[0]


@kernel
def enlist(
    battle: Battle, position: Position, side: int, units: np.ndarray, size: int, shield: int, counter: int
) -> None:
    """Set up one side for the start of a game; `units` has a row of hit points, attack and cooldown for each."""
    battle.size[side] = size
    for unit in range(size):
        hp, attack, cooldown = units[unit, 0], units[unit, 1], units[unit, 2]
        battle.attack[side, unit] = attack * TENTHS
        battle.shield[side, unit] = attack * shield
        battle.counter[side, unit] = attack * counter
        battle.cooldown[side, unit] = cooldown
        battle.weight[side, unit] = attack * WEIGHT_SCALE // (cooldown + 1)
        position.hp[side, unit] = hp * TENTHS
        position.wait[side, unit] = 0
        position.target[side, unit] = NO_TARGET
        position.defended[side, unit] = False


@kernel(forceinline=True)
def can_defend(battle: Battle, position: Position, side: int, unit: int) -> bool:
    rule = battle.defend_rule
    if rule == NEVER:
        return False
    rested = (rule < ALTERNATE) | (position.defended[side, unit] == 0)
    aimed = (rule < AIMED) | (position.target[side, unit] != NO_TARGET)
    return (rule == FREE) | (position.wait[side, unit] == 0) & rested & aimed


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
def first_living(battle: Battle, position: Position, side: int) -> int:
    for unit in range(battle.size[side]):
        if position.hp[side, unit]:
            return int64(unit)
    return 0


@kernel(forceinline=True)
def random_orders(battle: Battle, position: Position, side: int, stick: bool, living: Any, random: Any) -> None:
    """Give each unit one of its legal orders, which makes every move equally likely. `living` is room to work.

    With `stick`, a unit that has a target aims at no other.
    """
    enemies = uint64(0)
    for enemy in range(battle.size[side ^ 1]):
        living[enemies] = enemy
        enemies += uint64(position.hp[side ^ 1, enemy] > 0)
    for unit in range(battle.size[side]):
        target = position.target[side, unit]
        stuck = stick and target >= 0
        aims = 1 if stuck else int64(enemies)
        choice = below(random, aims + can_defend(battle, position, side, unit))
        order = target if stuck else living[uint64(choice)]
        position.orders[side, unit] = DEFEND if choice == aims else order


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
def quiet_after(battle: Battle, position: Position, after: Position, quiet: int) -> int:
    """The count of rounds in a row without damage, one round on."""
    for side in range(2):
        if total_hp(battle, position, side) != total_hp(battle, after, side):
            return 0
    return quiet + 1


@kernel
def advance(battle: Battle, position: Position, spare: Position, quiet: int, patience: int) -> int:
    """Play a round in place. Returns the new count of quiet rounds, which is `patience` once the game is over."""
    quiet = quiet_after(battle, position, spare, quiet) if resolve(battle, position, spare) else patience
    copy_position(battle, spare, position)
    return quiet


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
