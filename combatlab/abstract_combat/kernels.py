"""Abstract combat for compiled code: the kernels of `lab.kernels`, and those that the state and the batch add.

A step is one side's move, which is one node. `evaluate` is a side's share of both sides' strength by function 2.
"""

from typing import Any

import numpy as np

from combatlab.abstract_combat.players.ranking import strength, worth_table
from combatlab.abstract_combat.rules.combat import (
    ANY_TARGET,
    BATTLE,
    DEFEND,
    PATIENCE,
    POSITION,
    TENTHS,
    Battle,
    Position,
    advance,
    boolean,
    can_defend,
    final_value,
    first_living,
    int64,
    random_orders,
    uint64,
)
from combatlab.lab.bits import as_record, count_bits, natural, nth_bit, on_stack
from combatlab.lab.jit import kernel
from combatlab.lab.kernels import COUNT, ENDING, HEAD, MANY, PLAYER, Bytes, Words, charge, engine

# Side 0 of the head is the rules' side `own`. `quiet` counts the rounds in a row without damage.
MEMORY = np.dtype([("head", "u8", HEAD), ("own", "i8"), ("quiet", "i8"), ("position", POSITION)], align=True)

# A team's size; and a bit for each of its living units, for each of those that may defend, and for each living enemy.
Choices = tuple[int, int, int, int]

_UNIT_FEATURES, _GAME_FEATURES = 6, 3
_HALF = np.float32(500)  # tenths of a point that are observed as 0.5
float32: Any = np.float32
_WORTH = worth_table("sqrt")


def observation_size(units: int) -> int:
    return 2 * units * (_UNIT_FEATURES + units) + _GAME_FEATURES


@kernel(forceinline=True)
def _play_round(battle: Battle, memory: Words) -> None:
    game = as_record(memory, MEMORY)
    game.quiet = advance(battle, game.position, on_stack(POSITION), game.quiet, int64(PATIENCE))
    if game.quiet == PATIENCE:
        memory[ENDING] = 2 + final_value(battle, game.position) * (1 - 2 * game.own)


@kernel(forceinline=True)
def _count_moves(battle: Battle, memory: Words) -> None:
    game = as_record(memory, MEMORY)
    side, count = (int64(memory[PLAYER]) ^ game.own) & 1, int64(memory[ENDING] == 0)
    aims = count_bits(_living(battle, game.position, side ^ 1))
    for unit in range(battle.size[side]):
        orders = aims + can_defend(battle, game.position, side, unit)
        count = min(count * (orders if game.position.hp[side, unit] else 1), MANY)
    memory[COUNT] = count


@kernel(forceinline=True)
def _living(battle: Battle, position: Position, side: int) -> int:
    units = 0
    for unit in range(battle.size[side]):
        units |= int64(position.hp[side, unit] > 0) << int64(unit)
    return units


@kernel(forceinline=True)
def _spell_out(battle: Battle, memory: Words, place: int, orders: Any) -> None:
    """The move at a place, whose digits are the living units' orders, with the last unit's lowest."""
    game = as_record(memory, MEMORY)
    side, rest = (int64(memory[PLAYER]) ^ game.own) & 1, natural(place)
    enemies = _living(battle, game.position, side ^ 1)
    for unit in range(int64(battle.size[side]) - 1, -1, -1):
        alive, aims = game.position.hp[side, natural(unit)] > 0, count_bits(enemies)
        base = natural(aims + can_defend(battle, game.position, side, natural(unit)) if alive else 1)
        rest, digit = natural(int64(rest // base)), int64(rest % base)
        orders[natural(unit)] = DEFEND if digit == aims else nth_bit(enemies, digit)


@kernel
def _play(rules: Bytes, memory: Words, place: int) -> None:
    battle, game = as_record(rules, BATTLE), as_record(memory, MEMORY)
    side = (int64(memory[PLAYER]) ^ game.own) & 1
    _spell_out(battle, memory, place, game.position.orders[side])
    if memory[PLAYER]:
        _play_round(battle, memory)
    memory[PLAYER] ^= uint64(1)
    _count_moves(battle, memory)


@kernel
def _play_on(rules: Bytes, memory: Words, meter: Words, steps: int) -> None:
    battle, game, room = as_record(rules, BATTLE), as_record(memory, MEMORY), on_stack(POSITION).orders[0]
    memory[COUNT] = MANY  # an error on the way leaves no stale count
    while steps and not memory[ENDING]:
        charge(meter, int64(1))
        random_orders(battle, game.position, (int64(memory[PLAYER]) ^ game.own) & 1, boolean(False), room, meter)
        if memory[PLAYER]:
            _play_round(battle, memory)
        memory[PLAYER] ^= uint64(1)
        steps -= 1
    _count_moves(battle, memory)


@kernel
def _code_at(rules: Bytes, memory: Words, place: int) -> int:
    """The living units' orders as digits, which wrap round in teams of more than 15."""
    battle, game, orders = as_record(rules, BATTLE), as_record(memory, MEMORY), on_stack(POSITION).orders[0]
    side, code = (int64(memory[PLAYER]) ^ game.own) & 1, 0
    _spell_out(battle, memory, place, orders)
    enemies = int64(battle.size[side ^ 1])
    for unit in range(battle.size[side]):
        code = code * (enemies + 1) + min(int64(orders[unit]), enemies) * (game.position.hp[side, unit] > 0)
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
        if position.hp[mover, unit] and not _is_legal(battle, position, mover, unit, order):
            return None
        position.orders[mover, unit] = order
    charge(meter, int64(2))
    _play_round(battle, memory)
    return choices(rules, memory)


@kernel(forceinline=True)
def _is_legal(battle: Battle, position: Position, side: int, unit: int, order: int) -> bool:
    if order == DEFEND:
        return can_defend(battle, position, side, unit)
    return 0 <= order < DEFEND and position.hp[1 - side, order] > 0


@kernel
def choices(rules: Bytes, memory: Words) -> tuple[Choices, Choices]:
    """Those of the rules' two sides. Once the game is over, they have no enemies."""
    battle, position = as_record(rules, BATTLE), as_record(memory, MEMORY).position
    size, living, defenders = _team(battle, position, int64(0))
    other_size, others, other_defenders = _team(battle, position, int64(1))
    going = int64(memory[ENDING] == 0)
    return (size, living, defenders, others * going), (other_size, others, other_defenders, living * going)


@kernel
def _team(battle: Battle, position: Position, side: int) -> tuple[int, int, int]:
    living, defenders = _living(battle, position, side), 0
    for unit in range(int64(battle.size[side])):
        defenders |= can_defend(battle, position, side, unit) << unit
    return int64(battle.size[side]), int64(living), int64(defenders & living)


@kernel
def list_units(rules: Bytes, memory: Words, side: int, rows: Any) -> None:
    """A row for each unit as in `UnitState`, with its hit points in tenths."""
    battle, position = as_record(rules, BATTLE), as_record(memory, MEMORY).position
    for unit in range(len(rows)):
        row, hp = rows[unit], position.hp[side, unit]
        row[0], row[1], row[2] = hp, battle.attack[side, unit] // TENTHS, battle.cooldown[side, unit]
        row[3], row[4] = position.wait[side, unit] * (hp > 0), position.target[side, unit]
        row[5] = hp > 0 and can_defend(battle, position, side, unit)


@kernel(forceinline=True)
def observe(battle: Battle, position: Position, side: int, quiet: int, units: int, out: Any) -> None:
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
                out[at + uint64(5)] = target == ANY_TARGET
                if target >= 0:
                    out[at + uint64(_UNIT_FEATURES + target)] = 1
    out[-3] = float32(battle.shield[0, 0]) / float32(2 * battle.attack[0, 0])
    out[-2] = float32(battle.counter[0, 0]) / float32(battle.attack[0, 0])
    out[-1] = float32(quiet) / float32(PATIENCE)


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
    if _is_legal(battle, position, side, unit, order):
        return order
    return position.target[side, unit] if position.target[side, unit] >= 0 else first_living(battle, position, 1 - side)


@kernel
def observe_state(rules: Bytes, memory: Words, side: int, quiet: int, units: int, out: Any) -> None:
    observe(as_record(rules, BATTLE), as_record(memory, MEMORY).position, side, quiet, units, out)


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
