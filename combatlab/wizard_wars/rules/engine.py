"""The forward model: what actions do, and which are legal.

The legal actions are never listed. The state keeps their count, and `play_nth` finds the n-th from bit masks, so a
random action costs about as much as applying it. Their order is: steps (by direction, then by square), then each
unit's attacks and spells (by the target's square), then `end`.
"""

import numpy as np

from combatlab.lab.bits import copy_row, count_bits, natural, nth_bit
from combatlab.lab.jit import kernel
from combatlab.wizard_wars.rules.state import (
    ATTACK,
    CURSE,
    DISARM,
    DRAW,
    EFFECTS,
    END,
    HEAL,
    HEALING,
    MOVE,
    NO_ABILITY,
    NOBODY,
    REINFORCE,
    RESTING,
    ROUNDS_OF_CURSE,
    ROUNDS_OF_EFFECT,
    ROUNDS_OF_REST,
    UNDECIDED,
    WAR_CRY,
    WIDTH,
    Setup,
    Squares,
    State,
    contains,
    inlined,
    members,
)

# Where a step in each direction (+y, -y, +x, -x) starts and ends, counted from the lower of its two squares.
_STEP_FROM = np.array([0, WIDTH, 0, 1], np.uint8)
_STEP_TO = np.array([WIDTH, 0, 1, 0], np.uint8)


@inlined
def _flip(squares: Squares, square: int, condition: int) -> None:
    """Add or remove a square if `condition` is 1; do nothing, without a branch, if it is 0."""
    last = square >> 6
    squares[0] ^= (condition & ~last) << (square & 63)
    squares[1] ^= condition & last


@inlined
def _count_common(these: Squares, those: Squares) -> int:
    return count_bits(these[0] & those[0]) + (these[1] & those[1])


@inlined
def _nth_common(these: Squares, those: Squares, n: int) -> int:
    common = these[0] & those[0]
    return nth_bit(common, n) if n < count_bits(common) else 64


@inlined
def _from_second_square(low: int, high: int) -> int:
    """Squares 1 to 64 as one word."""
    return ((low >> 1) & 0x7FFF_FFFF_FFFF_FFFF) | (high << 63)


# What actions do. These trust their arguments, and leave the count of legal actions to their caller.


@inlined
def walk(state: State, unit: int, origin: int, square: int, steps: int) -> None:
    own = state.occupied[state.player]
    _flip(own, origin, 1)
    _flip(own, square, 1)
    state.movement[unit] -= steps
    state.square[unit] = square
    state.occupant[origin] = NOBODY
    state.occupant[square] = unit


@inlined
def _remove(state: State, setup: Setup, unit: int, player: int) -> None:
    state.alive &= ~(1 << unit)
    state.occupant[state.square[unit]] = NOBODY
    _flip(state.occupied[player], state.square[unit], 1)
    if unit == setup.king[player]:
        state.outcome = 1 - player if state.outcome == UNDECIDED else DRAW  # curses can take both kings at once


@inlined
def harm(state: State, setup: Setup, unit: int, target: int) -> int:
    return max(0, state.damage[unit] - state.armour[target] * (1 - setup.pierces[unit]))


@inlined
def strike(state: State, setup: Setup, unit: int, target: int) -> bool:
    """Attack; true if the target dies."""
    state.action_points[unit] -= 1
    state.attacked |= 1 << unit
    state.health[target] -= harm(state, setup, unit, target)
    if state.health[target] > 0:
        return False
    _remove(state, setup, target, state.player ^ 1)
    return True


@inlined
def _has(state: State, unit: int, timer: int) -> int:
    return (state.timers[0, timer] >> unit) & 1


@inlined
def _apply_effects(state: State, setup: Setup, unit: int) -> None:
    """Work out a unit's statistics after it has gained or lost an effect."""
    damage, reach, armour = setup.damage[unit], setup.range[unit], setup.armour[unit]
    crying, disarmed = _has(state, unit, WAR_CRY), _has(state, unit, DISARM)
    if setup.effects_linger:
        damage = min(max(state.damage[unit], 0), damage)
        reach = min(max(state.range[unit], 0), reach)
        state.movement[unit] = min(state.movement[unit], setup.movement[unit]) + crying
    state.damage[unit] = damage + crying - disarmed
    state.range[unit] = reach - disarmed
    state.armour[unit] = armour + setup.reinforcement * _has(state, unit, REINFORCE)


@inlined
def cast(state: State, setup: Setup, unit: int, target: int) -> None:
    ability = setup.ability[unit]
    state.action_points[unit] -= 1
    for left in range(ROUNDS_OF_REST):
        state.timers[left, RESTING] |= 1 << unit
    if ability == HEAL:
        state.health[target] = min(state.health[target] + HEALING, setup.health[target])
        return
    for left in range(ROUNDS_OF_CURSE):
        state.timers[left, ability] |= ((left < ROUNDS_OF_EFFECT) | (ability == CURSE)) << target
    cries = ability == WAR_CRY
    state.cried_first |= (cries & ~_has(state, target, REINFORCE)) << target
    state.movement[target] += cries & ~setup.effects_linger
    _apply_effects(state, setup, target)


@kernel
def _expire_oldest_first(state: State, setup: Setup, unit: int) -> None:
    """Of effects that end together, a curse was cast rounds earlier, and the rest in the players' order."""
    older, newer = (WAR_CRY, REINFORCE) if (state.cried_first >> unit) & 1 else (REINFORCE, WAR_CRY)
    order = (CURSE, older, newer, DISARM) if (setup.army[0] >> unit) & 1 else (CURSE, DISARM, older, newer)
    for effect in order:
        if ((state.timers[0, effect] & ~state.timers[1, effect]) >> unit) & 1:
            state.timers[0, effect] ^= 1 << unit
            _apply_effects(state, setup, unit)


@kernel
def _upkeep(state: State, setup: Setup) -> None:
    expiring = several = 0
    for effect in range(EFFECTS):
        ending = state.timers[0, effect] & ~state.timers[1, effect] & state.alive
        several |= expiring & ending
        expiring |= ending
    several &= -setup.effects_linger  # the order matters only if they linger
    for unit in members(several):
        _expire_oldest_first(state, setup, unit)
    for timer in range(EFFECTS + 1):
        for left in range(ROUNDS_OF_CURSE - 1):
            state.timers[left, timer] = state.timers[left + 1, timer]
        state.timers[ROUNDS_OF_CURSE - 1, timer] = 0
    for unit in members(expiring & ~several):
        _apply_effects(state, setup, unit)

    state.attacked = 0
    state.cried_first &= state.timers[0, WAR_CRY]
    copy_row(state.action_points, setup.action_points)
    copy_row(state.movement, setup.movement)
    for unit in members(0 if setup.effects_linger else state.timers[0, WAR_CRY]):
        state.movement[unit] += 1

    for unit in members(state.timers[0, CURSE] & state.alive):
        state.health[unit] -= 1
        if state.health[unit] <= 0:
            _remove(state, setup, unit, (setup.army[1] >> unit) & 1)
    if state.round == setup.last_round and (state.outcome == UNDECIDED or setup.limit_first):
        state.outcome = DRAW
    state.round += state.outcome == UNDECIDED


@inlined
def pass_turn(state: State, setup: Setup) -> None:
    if state.player == 1:
        _upkeep(state, setup)
    state.player ^= 1


# Which actions are legal.


@inlined
def fits_a_word(state: State, setup: Setup) -> bool:
    """Whether square 64 is empty and will stay so, as it nearly always is under the edge rule."""
    return setup.edge_rule != 0 and state.occupant[64] == NOBODY


@inlined
def attack_range(state: State, unit: int) -> int:
    """The unit's range, or 0 if it cannot attack now."""
    able = (state.action_points[unit] > 0) & ~(state.attacked >> unit)
    return natural(max(state.range[unit], 0) * able)


@inlined
def _count_attacks(state: State, setup: Setup, unit: int, square: int) -> None:
    state.aim[unit] = aim = attack_range(state, unit)
    count = _count_common(setup.attack_reach[aim, square], state.occupied[state.player ^ 1])
    state.n_deeds += count - state.n_attacks[unit]
    state.n_attacks[unit] = count


@inlined
def _count_spells(state: State, setup: Setup, unit: int, square: int) -> None:
    ability = setup.ability[unit]
    count = _count_common(setup.ability_reach[ability, square], state.targets[ability]) & -((state.ready >> unit) & 1)
    state.n_deeds += count - state.n_spells[unit]
    state.n_spells[unit] = count


@inlined
def _count_spells_of(state: State, setup: Setup, units: int) -> None:
    for unit in members(units):
        _count_spells(state, setup, unit, state.square[unit])


@inlined
def _count_steps(state: State, setup: Setup) -> None:
    """Find all steps at once, by shifting the empty squares onto the units that can move. This completes `n_legal`."""
    empty = ~(state.occupied[0, 0] | state.occupied[1, 0])
    empty_above = _from_second_square(empty, ~(state.occupied[0, 1] | state.occupied[1, 1]))
    movers = state.movers[0]
    movers_above = _from_second_square(movers, state.movers[1])
    by_direction = (
        movers & (empty_above >> (WIDTH - 1)) & setup.vertical,
        (movers_above >> (WIDTH - 1)) & empty & setup.vertical,
        movers & empty_above & setup.horizontal,
        movers_above & empty & setup.horizontal,
    )
    count = 0
    for direction in range(4):
        state.steps[direction] = by_direction[direction]
        state.steps_before[direction] = count
        count += count_bits(by_direction[direction])
    state.n_steps = count
    state.n_legal = count + state.n_deeds + 1


@inlined
def _count_unit(state: State, setup: Setup, unit: int) -> None:
    """Bring a unit's steps and attacks up to date, and whether it can cast."""
    square, active = state.square[unit], state.action_points[unit] > 0
    _flip(state.movers, square, contains(state.movers, square) ^ (active & (state.movement[unit] > 0)))
    state.ready &= ~((_has(state, unit, RESTING) | (not active)) << unit)
    _count_attacks(state, setup, unit, square)


@inlined
def find_all_targets(state: State, setup: Setup) -> None:
    player, enemy, affected = state.player, state.player ^ 1, state.timers[0]
    for word in range(2):
        state.targets[REINFORCE, word] = state.targets[HEAL, word] = state.occupied[player, word]
        state.targets[DISARM, word] = state.targets[CURSE, word] = state.occupied[enemy, word]
    own, enemies = setup.army[player] & state.alive, setup.army[enemy] & state.alive
    for unit in members(own & affected[REINFORCE] | enemies & (affected[DISARM] | affected[CURSE])):
        _flip(state.targets[REINFORCE], state.square[unit], own >> unit & 1)
        _flip(state.targets[DISARM], state.square[unit], (enemies & affected[DISARM]) >> unit & 1)
        _flip(state.targets[CURSE], state.square[unit], (enemies & affected[CURSE]) >> unit & 1)
    # War Cry reaches only its caster, and wears off before it is ready again.
    state.targets[WAR_CRY, 0], state.targets[WAR_CRY, 1] = -1, 1


@kernel
def count_legal(state: State, setup: Setup) -> None:
    """Count the legal actions from nothing."""
    own, enemy = setup.army[state.player] & state.alive, state.player ^ 1
    find_all_targets(state, setup)
    ready = movers = last_mover = deeds = 0
    for unit in members(own):
        square, ability, active = state.square[unit], setup.ability[unit], state.action_points[unit] > 0
        moves = active & (state.movement[unit] > 0)
        movers |= (moves & (square < 64)) << (square & 63)
        last_mover |= moves & (square >> 6)
        casts = active & (ability != NO_ABILITY) & ~_has(state, unit, RESTING)
        ready |= casts << unit
        state.aim[unit] = aim = attack_range(state, unit)
        attacks = _count_common(setup.attack_reach[aim, square], state.occupied[enemy])
        spells = _count_common(setup.ability_reach[ability, square], state.targets[ability]) & -casts
        state.n_attacks[unit], state.n_spells[unit] = attacks, spells
        deeds += attacks + spells
    state.ready, state.n_deeds = ready, deeds
    state.movers[0], state.movers[1] = movers, last_mover
    _count_steps(state, setup)


@inlined
def _nth_step(state: State, n: int) -> tuple[int, int]:
    direction = (n >= state.steps_before[1]) + (n >= state.steps_before[2]) + (n >= state.steps_before[3])
    lower = nth_bit(state.steps[direction], n - state.steps_before[direction])
    return lower + _STEP_FROM[direction], lower + _STEP_TO[direction]


@inlined
def _nth_deed(state: State, setup: Setup, n: int) -> tuple[int, int, int]:
    units, beyond, passed = setup.army[state.player] & state.alive, -1 - n, 0
    for unit in members(units):  # all of them, since the processor cannot guess where to stop
        deeds = state.n_attacks[unit] + state.n_spells[unit]
        beyond += deeds
        passed -= beyond >> 63
        n -= deeds & beyond >> 63
    unit = nth_bit(units, passed)
    square, ability = state.square[unit], setup.ability[unit]
    if n < state.n_attacks[unit]:
        reach = setup.attack_reach[natural(state.range[unit]), square]
        return ATTACK, unit, _nth_common(reach, state.occupied[state.player ^ 1], n)
    reach = setup.ability_reach[ability, square]
    return ability + 0, unit, _nth_common(reach, state.targets[ability], n - state.n_attacks[unit])


@inlined
def nth_action(state: State, setup: Setup, n: int) -> tuple[int, int, int]:
    """The n-th legal action as (kind, unit, square)."""
    if n < state.n_steps:
        origin, square = _nth_step(state, n)
        return MOVE, state.occupant[origin] + 0, square
    if n < state.n_legal - 1:
        return _nth_deed(state, setup, n - state.n_steps)
    return END, 0, 0


@inlined
def _play_step(state: State, setup: Setup, n: int) -> None:
    origin, square = _nth_step(state, n)
    unit = state.occupant[origin]
    moves_on = state.movement[unit] > 1
    _count_attacks(state, setup, unit, square)
    _flip(state.movers, origin, 1)
    _flip(state.movers, square, moves_on)
    walk(state, unit, origin, square, 1)
    if state.ready:
        exposed = _has(state, unit, REINFORCE) ^ 1
        for changed in (origin, square):
            _flip(state.targets[HEAL], changed, 1)
            _flip(state.targets[REINFORCE], changed, exposed)
        _count_spells(state, setup, unit, square)
        _count_spells_of(state, setup, state.ready & setup.helpers)
    _count_steps(state, setup)


@kernel
def play_deed(state: State, setup: Setup, n: int) -> None:
    """Play the n-th attack or spell. The steps are left to be counted."""
    kind, unit, square = _nth_deed(state, setup, n)
    unit, target = natural(unit), state.occupant[natural(square)]
    if kind == ATTACK:
        if strike(state, setup, unit, target):
            count_legal(state, setup)
            return
        _count_unit(state, setup, unit)
        _count_spells(state, setup, unit, state.square[unit])
    else:
        casters = state.ready
        cast(state, setup, unit, target)
        _flip(state.targets[natural(kind)], square, (kind != HEAL) & (kind != WAR_CRY))
        _count_unit(state, setup, unit)
        if setup.effects_linger & (kind == REINFORCE):  # which can change its target's range and movement
            _count_unit(state, setup, target)
        _count_spells_of(state, setup, casters)


@inlined
def play_nth(state: State, setup: Setup, n: int) -> bool:
    """Play the n-th legal action. True if it was `end`: the next player's actions are then not yet counted."""
    if n < state.n_steps:
        _play_step(state, setup, n)
    elif n < state.n_legal - 1:
        play_deed(state, setup, n - state.n_steps)
        _count_steps(state, setup)
    else:
        pass_turn(state, setup)
        return True
    return False


@kernel
def advance(state: State, setup: Setup, n: int) -> bool:
    """Play the n-th legal action, and count those that follow. True if it was `end`."""
    ended = play_nth(state, setup, n)
    if ended:
        count_legal(state, setup)
    return ended
