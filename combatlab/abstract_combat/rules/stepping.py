"""The rules as the forward model and the batch call them, one round at a time.

Python hands over a record's bytes, since passing the record itself would take longer than the round.
"""

from typing import Any

import numpy as np

from combatlab.abstract_combat.rules.combat import (
    ANY_TARGET,
    BATTLE,
    DEFEND,
    PATIENCE,
    POSITION,
    Battle,
    Position,
    advance,
    boolean,
    can_defend,
    copy_position,
    final_value,
    first_living,
    int64,
    random_orders,
    uint64,
)
from combatlab.lab.interrupts import heed_interrupt
from combatlab.lab.jit import kernel

ILLEGAL = -1
FEW = 4  # units a side, up to which a side's choices fit a short code
_UNIT_FEATURES, _GAME_FEATURES = 6, 3
_HALF = np.float32(500)  # tenths of a point that are observed as 0.5
float32: Any = np.float32
Played = tuple[int, int, int]


def observation_size(units: int) -> int:
    return 2 * units * (_UNIT_FEATURES + units) + _GAME_FEATURES


@kernel
def play_orders(rules: Any, before: Any, after: Any, side: int, orders: bytes, own: int, quiet: int) -> Played:
    """Play the `own` orders of `side`, and then its enemy's, into `after`, which has room for two positions.

    Returns ILLEGAL, or the new count of quiet rounds; once the game is over, PATIENCE + 1 + its final value.
    Then come the `short_choices` of the kernels' two sides, which spares Python two more calls.
    """
    battle, positions = rules.view(BATTLE)[0], after.view(POSITION)
    position = positions[0]
    if own != battle.size[side] or len(orders) - own != battle.size[1 - side]:
        return ILLEGAL, 0, 0
    copy_position(battle, before.view(POSITION)[0], position)
    for index in range(len(orders)):
        mover, unit = (side, index) if index < own else (1 - side, index - own)
        if position.hp[mover, unit]:
            if not _is_legal(battle, position, mover, unit, int64(orders[index])):
                return ILLEGAL, 0, 0
            position.orders[mover, unit] = orders[index]
    quiet = advance(battle, position, positions[1], quiet, int64(PATIENCE))
    if quiet < PATIENCE:
        return quiet, short_choices(battle, position, int64(0)), short_choices(battle, position, int64(1))
    return PATIENCE + 1 + final_value(battle, position), 0, 0


@kernel(forceinline=True)
def _is_legal(battle: Battle, position: Position, side: int, unit: int, order: int) -> bool:
    if order == DEFEND:
        return can_defend(battle, position, side, unit)
    return 0 <= order < DEFEND and position.hp[1 - side, order] > 0


@kernel
def choices(rules: Any, memory: Any, side: int) -> tuple[int, int, int]:
    """A bit for each living unit of `side`, for each of those that may defend, and for each living enemy."""
    return _choices(rules.view(BATTLE)[0], memory.view(POSITION)[0], side)


@kernel
def short_choices(battle: Battle, position: Position, side: int) -> int:
    """The size of the team and its `choices`, in FEW bits each; 0 if a team is too large for that."""
    if max(battle.size[0], battle.size[1]) > FEW:
        return 0
    living, defenders, enemies = _choices(battle, position, side)
    return ((int64(battle.size[side]) << FEW | living) << FEW | defenders) << FEW | enemies


@kernel
def _choices(battle: Battle, position: Position, side: int) -> tuple[int, int, int]:
    living = defenders = enemies = 0
    for unit in range(int64(battle.size[side])):
        living |= (position.hp[side, unit] > 0) << unit
        defenders |= can_defend(battle, position, side, unit) << unit
    for enemy in range(int64(battle.size[1 - side])):
        enemies |= (position.hp[1 - side, enemy] > 0) << enemy
    return living, defenders & living, enemies


@kernel
def play_at_random(rules: Any, before: Any, room: Any, quiet: int, random: Any) -> tuple[int, int]:
    """The final value and the rounds of a game of random orders. `room` holds three positions."""
    battle, positions, rounds = rules.view(BATTLE)[0], room.view(POSITION), 0
    position = positions[0]
    copy_position(battle, before.view(POSITION)[0], position)
    while quiet < PATIENCE:
        for side in range(2):
            random_orders(battle, position, side, boolean(False), positions[2].orders[0], random)
        quiet = advance(battle, position, positions[1], quiet, int64(PATIENCE))
        rounds += 1
        if rounds & 1023 == 0:
            heed_interrupt()
    return final_value(battle, position), rounds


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
                out[at + uint64(4)], out[at + uint64(5)] = (
                    can_defend(battle, position, seen, unit),
                    target == ANY_TARGET,
                )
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
def observe_state(rules: Any, memory: Any, side: int, quiet: int, units: int, out: Any) -> None:
    observe(rules.view(BATTLE)[0], memory.view(POSITION)[0], side, quiet, units, out)


@kernel
def mask_state(rules: Any, memory: Any, side: int, out: Any) -> None:
    mask(rules.view(BATTLE)[0], memory.view(POSITION)[0], side, out)


@kernel
def orders_at(rules: Any, memory: Any, side: int, columns: Any) -> None:
    """Replace each column by its order, or by -1 for a destroyed unit."""
    battle, position = rules.view(BATTLE)[0], memory.view(POSITION)[0]
    for unit in range(len(columns)):
        order = order_at(battle, position, side, unit, columns[unit], int64(battle.size[1 - side]))
        columns[unit] = order if position.hp[side, unit] else -1
