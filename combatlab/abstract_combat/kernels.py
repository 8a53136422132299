"""Abstract combat for compiled code: the kernels of `lab.kernels`, and those that the state and the batch add.

A step is one side's move, which is one node. `evaluate` is a side's share of both sides' strength by function 2.
"""

from typing import Any

import numpy as np

from combatlab.abstract_combat.players.ranking import strength, worth_table
from combatlab.abstract_combat.rules import combat
from combatlab.abstract_combat.rules.combat import BATTLE, DEFEND, POSITION, Battle, Position, can_defend, living
from combatlab.lab.bits import as_record, count_bits, int64, natural, nth_bit, on_stack, uint64
from combatlab.lab.jit import kernel
from combatlab.lab.kernels import COUNT, ENDING, HEAD, MANY, PLAYER, Bytes, Words, charge, engine

# Side 0 of the head is the rules' side `own`.
MEMORY = combat.layout(head=("u8", HEAD), own="i8", position=POSITION)

# A team's size; and a bit for each of its living units, for each of those that may defend, and for each living enemy.
Choices = tuple[int, int, int, int]

_UNIT_FEATURES, _GAME_FEATURES = 6, 3
_HALF = np.float32(500)  # tenths of a point that are observed as 0.5
float32: Any = np.float32
_WORTH = worth_table("sqrt")


def observation_size(units: int) -> int:
    return 2 * units * (_UNIT_FEATURES + units) + _GAME_FEATURES


@kernel(forceinline=True)
def _mover(memory: Words) -> int:
    """The rules' side that is to act."""
    return (int64(memory[PLAYER]) ^ as_record(memory, MEMORY).own) & 1


@kernel(forceinline=True)
def _play_round(battle: Battle, memory: Words) -> None:
    game = as_record(memory, MEMORY)
    if not combat.advance(battle, game.position):
        memory[ENDING] = 2 + combat.final_value(battle, game.position) * (1 - 2 * game.own)


@kernel(forceinline=True)
def _count_moves(battle: Battle, memory: Words) -> None:
    position, stick = as_record(memory, MEMORY).position, combat.boolean(False)
    memory[COUNT] = 0 if memory[ENDING] else combat.count_moves(battle, position, _mover(memory), stick)


@kernel(forceinline=True)
def _spell_out(battle: Battle, position: Position, side: int, place: int, orders: Any) -> None:
    """The move at a place, whose digits are the living units' orders, with the last unit's lowest."""
    rest, enemies = natural(place), living(battle, position, side ^ 1)
    for unit in range(int64(battle.size[side]) - 1, -1, -1):
        alive, aims = position.hp[side, natural(unit)] > 0, count_bits(enemies)
        base = natural(aims + can_defend(battle, position, side, natural(unit)) if alive else 1)
        rest, digit = natural(int64(rest // base)), int64(rest % base)
        orders[natural(unit)] = DEFEND if digit == aims else nth_bit(enemies, digit)


@kernel
def _play(rules: Bytes, memory: Words, place: int) -> None:
    battle, position, side = as_record(rules, BATTLE), as_record(memory, MEMORY).position, _mover(memory)
    _spell_out(battle, position, side, place, position.orders[side])
    if memory[PLAYER]:
        _play_round(battle, memory)
    memory[PLAYER] ^= uint64(1)
    _count_moves(battle, memory)


@kernel
def _play_on(rules: Bytes, memory: Words, meter: Words, steps: int) -> None:
    battle, position = as_record(rules, BATTLE), as_record(memory, MEMORY).position
    memory[COUNT] = MANY  # an error on the way leaves no stale count
    while steps and not memory[ENDING]:
        charge(meter, int64(1))
        combat.random_orders(battle, position, _mover(memory), combat.boolean(False), meter)
        if memory[PLAYER]:
            _play_round(battle, memory)
        memory[PLAYER] ^= uint64(1)
        steps -= 1
    _count_moves(battle, memory)


@kernel
def _code_at(rules: Bytes, memory: Words, place: int) -> int:
    """The living units' orders as digits, which wrap round in teams of more than 15."""
    battle, position, side = as_record(rules, BATTLE), as_record(memory, MEMORY).position, _mover(memory)
    orders, enemies, code = on_stack(POSITION).orders[0], int64(battle.size[side ^ 1]), 0
    _spell_out(battle, position, side, place, orders)
    for unit in range(battle.size[side]):
        code = code * (enemies + 1) + min(int64(orders[unit]), enemies) * (position.hp[side, unit] > 0)
    return code


@kernel
def _value(rules: Bytes, memory: Words, side: int) -> float:
    battle, game = as_record(rules, BATTLE), as_record(memory, MEMORY)
    own = strength(battle, game.position, side ^ game.own, _WORTH)
    return own / (own + strength(battle, game.position, 1 ^ side ^ game.own, _WORTH))


ENGINE = engine(BATTLE.itemsize, _play, _code_at, _value, _play_on)
globals().update(ENGINE.public)
__all__ = list(ENGINE.public)


@kernel
def face(rules: Bytes, memory: Words, own: int) -> None:
    """Make a state's memory that of a position whose side 0 is `own`."""
    as_record(memory, MEMORY).own = own
    if own and memory[ENDING]:
        memory[ENDING] = 4 - int64(memory[ENDING])
    _count_moves(as_record(rules, BATTLE), memory)


@kernel
def play_orders(rules: Bytes, memory: Words, meter: Words, side: int, orders: bytes, own: int) -> Any:
    """Play a round: the `own` orders of `side`, and then its enemy's.

    Returns None if one is illegal, and else the new `choices`, which spares Python another call.
    """
    battle, position = as_record(rules, BATTLE), as_record(memory, MEMORY).position
    if memory[ENDING] or own != battle.size[side] or len(orders) - own != battle.size[1 - side]:
        return None
    for index in range(len(orders)):
        mover, unit = (side, index) if index < own else (1 - side, index - own)
        order = int64(orders[index]) if position.hp[mover, unit] else 0
        if position.hp[mover, unit] and not combat.is_legal(battle, position, mover, unit, order):
            return None
        position.orders[mover, unit] = order
    charge(meter, int64(2))
    _play_round(battle, memory)
    return choices(rules, memory)


@kernel
def choices(rules: Bytes, memory: Words) -> tuple[Choices, Choices]:
    """Those of the rules' two sides. Once the game is over, they have no enemies."""
    battle, position = as_record(rules, BATTLE), as_record(memory, MEMORY).position
    return _choices_of(battle, position, int64(0)), _choices_of(battle, position, int64(1))


@kernel
def _choices_of(battle: Battle, position: Position, side: int) -> Choices:
    units, defenders = living(battle, position, side), 0
    for unit in range(int64(battle.size[side])):
        defenders |= can_defend(battle, position, side, unit) << unit
    enemies = living(battle, position, 1 - side) if position.quiet < battle.patience else 0
    return int64(battle.size[side]), units, defenders & units, enemies


@kernel
def list_units(rules: Bytes, memory: Words, side: int, rows: Any) -> None:
    """A row for each unit as in `UnitState`, with its hit points in tenths."""
    battle, position = as_record(rules, BATTLE), as_record(memory, MEMORY).position
    for unit in range(len(rows)):
        row, hp = rows[unit], position.hp[side, unit]
        row[0], row[1], row[2] = hp, battle.attack[side, unit] // combat.TENTHS, battle.cooldown[side, unit]
        row[3], row[4] = position.wait[side, unit] * (hp > 0), position.target[side, unit]
        row[5] = hp > 0 and can_defend(battle, position, side, unit)


@kernel(forceinline=True)
def observe(battle: Battle, position: Position, side: int, units: int, out: Any) -> None:
    """Fill `out`, which is all 0, as `State.observe` describes; each side has room for so many `units`."""
    width, one = uint64(_UNIT_FEATURES + units), float32(1)
    for half in range(2):
        seen = (side ^ half) & 1
        for unit in range(battle.size[seen]):
            if position.hp[seen, unit]:
                hp, attack = float32(position.hp[seen, unit]), float32(battle.attack[seen, unit])
                cooldown, wait = float32(battle.cooldown[seen, unit]), float32(position.wait[seen, unit])
                target, at = position.target[seen, unit], (uint64(half * units) + unit) * width
                out[at], out[at + uint64(1)] = hp / (hp + _HALF), attack / (attack + _HALF)
                out[at + uint64(2)], out[at + uint64(3)] = cooldown / (cooldown + one), wait / (wait + one)
                out[at + uint64(4)] = can_defend(battle, position, seen, unit)
                out[at + uint64(5)] = target == combat.ANY_TARGET
                if target >= 0:
                    out[at + uint64(_UNIT_FEATURES + target)] = 1
    out[-3] = float32(battle.shield[0, 0]) / float32(2 * battle.attack[0, 0])
    out[-2] = float32(battle.counter[0, 0]) / float32(battle.attack[0, 0])
    out[-1] = float32(position.quiet) / float32(battle.patience)


@kernel(forceinline=True)
def mirror(seen: Any, out: Any) -> None:
    """Turn one side's observation into the other's, in which the two teams change places."""
    team = uint64((len(seen) - _GAME_FEATURES) // 2)
    for at in range(team):
        out[at], out[team + at] = seen[team + at], seen[at]
    for at in range(team + team, uint64(len(seen))):
        out[at] = seen[at]


@kernel(forceinline=True)
def mask(battle: Battle, position: Position, side: int, out: Any) -> None:
    """Fill `out`, a row for each unit and a column for each enemy and for defending. A destroyed unit may give 0."""
    side &= 1
    enemies = uint64(out.shape[1] - 1)
    for unit in range(uint64(out.shape[0])):
        alive = position.hp[side, unit] > 0
        for enemy in range(enemies):
            out[unit, enemy] = alive & (position.hp[side ^ 1, enemy] > 0)
        out[unit, enemies] = alive & can_defend(battle, position, side, unit)
        out[unit, 0] |= not alive


@kernel(forceinline=True)
def order_at(battle: Battle, position: Position, side: int, unit: int, column: int, enemies: int) -> int:
    """The order in a column of `mask`; in place of an illegal one, the unit's target or else the first living enemy."""
    order = DEFEND if column == enemies else column if column < enemies else -1
    if combat.is_legal(battle, position, side, unit, order):
        return order
    target = position.target[side, unit]
    return target if target >= 0 else combat.first_living(battle, position, 1 - side)


@kernel
def observe_state(rules: Bytes, memory: Words, side: int, units: int, out: Any) -> None:
    observe(as_record(rules, BATTLE), as_record(memory, MEMORY).position, side, units, out)


@kernel
def mask_state(rules: Bytes, memory: Words, side: int, out: Any) -> None:
    mask(as_record(rules, BATTLE), as_record(memory, MEMORY).position, side, out)


@kernel
def orders_at(rules: Bytes, memory: Words, side: int, columns: Any) -> None:
    """Replace each column by its order, or by -1 for a destroyed unit."""
    battle, position = as_record(rules, BATTLE), as_record(memory, MEMORY).position
    for unit in range(len(columns)):
        order = order_at(battle, position, side, unit, columns[unit], int64(battle.size[1 - side]))
        columns[unit] = order if position.hp[side, unit] else -1
