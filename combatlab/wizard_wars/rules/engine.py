"""The forward model: what actions do, and which are legal.

The legal actions are never listed. The state keeps their count, and `play_nth` finds the n-th from bit masks, so a
random action costs about as much as applying it. Their order is: steps (by direction, then by square), then each
unit's attacks and spells (by the target's square), then `end`.
"""

import numpy as np

from combatlab.lab.bits import copy_row, count_bits, int64, natural, nth_bit
from combatlab.lab.jit import kernel
from combatlab.wizard_wars.rules import state as layout
from combatlab.wizard_wars.rules.state import NOBODY, WIDTH, Setup, Squares, State, choose, contains, inlined, members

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
    if unit == setup.king[player]:  # curses can take both kings at once
        state.outcome = 1 - player if state.outcome == layout.UNDECIDED else layout.DRAW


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
def has(state: State, unit: int, timer: int) -> int:
    return (state.timers[0, timer] >> unit) & 1


@inlined
def _apply_effects(state: State, setup: Setup, unit: int) -> None:
    """Work out a unit's statistics after it has gained or lost an effect."""
    damage, reach, armour = setup.damage[unit], setup.range[unit], setup.armour[unit]
    crying, disarmed = has(state, unit, layout.WAR_CRY), has(state, unit, layout.DISARM)
    if setup.effects_linger:
        damage = min(max(state.damage[unit], 0), damage)
        reach = min(max(state.range[unit], 0), reach)
        state.movement[unit] = min(state.movement[unit], setup.movement[unit]) + crying
    state.damage[unit] = damage + crying - disarmed
    state.range[unit] = reach - disarmed
    state.armour[unit] = armour + setup.reinforcement * has(state, unit, layout.REINFORCE)


@inlined
def cast(state: State, setup: Setup, unit: int, target: int) -> None:
    ability = setup.ability[unit]
    state.action_points[unit] -= 1
    for left in range(layout.ROUNDS_OF_REST):
        state.timers[left, layout.RESTING] |= 1 << unit
    if ability == layout.HEAL:
        state.health[target] = min(state.health[target] + layout.HEALING, setup.health[target])
        return
    for left in range(layout.ROUNDS_OF_CURSE):
        state.timers[left, ability] |= ((left < layout.ROUNDS_OF_EFFECT) | (ability == layout.CURSE)) << target
    cries = ability == layout.WAR_CRY
    state.cried_first |= (cries & ~has(state, target, layout.REINFORCE)) << target
    state.movement[target] += cries & ~setup.effects_linger
    _apply_effects(state, setup, target)


@kernel
def _expire_oldest_first(state: State, setup: Setup, unit: int) -> None:
    """Of effects that end together, a curse was cast rounds earlier, and the rest in the players' order."""
    older = layout.WAR_CRY if (state.cried_first >> unit) & 1 else layout.REINFORCE
    newer = layout.REINFORCE if older == layout.WAR_CRY else layout.WAR_CRY
    recent = (older, newer, layout.DISARM) if (setup.army[0] >> unit) & 1 else (layout.DISARM, older, newer)
    for effect in (layout.CURSE, *recent):
        if ((state.timers[0, effect] & ~state.timers[1, effect]) >> unit) & 1:
            state.timers[0, effect] ^= 1 << unit
            _apply_effects(state, setup, unit)


@kernel
def _upkeep(state: State, setup: Setup) -> None:
    expiring = several = 0
    for effect in range(layout.EFFECTS):
        ending = state.timers[0, effect] & ~state.timers[1, effect] & state.alive
        several |= expiring & ending
        expiring |= ending
    several &= -setup.effects_linger  # the order matters only if they linger
    for unit in members(several):
        _expire_oldest_first(state, setup, unit)
    for timer in range(layout.EFFECTS + 1):
        for left in range(layout.ROUNDS_OF_CURSE - 1):
            state.timers[left, timer] = state.timers[left + 1, timer]
        state.timers[layout.ROUNDS_OF_CURSE - 1, timer] = 0
    for unit in members(expiring & ~several):
        _apply_effects(state, setup, unit)

    state.attacked = 0
    state.cried_first &= state.timers[0, layout.WAR_CRY]
    copy_row(state.action_points, setup.action_points)
    copy_row(state.movement, setup.movement)
    for unit in members(0 if setup.effects_linger else state.timers[0, layout.WAR_CRY]):
        state.movement[unit] += 1

    for unit in members(state.timers[0, layout.CURSE] & state.alive):
        state.health[unit] -= 1
        if state.health[unit] <= 0:
            _remove(state, setup, unit, (setup.army[1] >> unit) & 1)
    if state.round == setup.last_round and (state.outcome == layout.UNDECIDED or setup.limit_first):
        state.outcome = layout.DRAW
    state.round += state.outcome == layout.UNDECIDED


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
def ready_casters(state: State, setup: Setup) -> int:
    return setup.army[state.player] & state.alive & setup.casters & ~state.timers[0, layout.RESTING]


@inlined
def _arm(state: State, setup: Setup, unit: int) -> bool:
    """Note how a unit can now attack and cast; true if it can step."""
    active = state.action_points[unit] > 0
    state.aim[unit] = attack_range(state, unit)
    state.spell[unit] = choose(active > has(state, unit, layout.RESTING), setup.ability[unit], layout.NO_ABILITY)
    return active & (state.movement[unit] > 0)


@inlined
def _rearm(state: State, setup: Setup, unit: int) -> None:
    square = state.square[unit]
    _flip(state.movers, square, contains(state.movers, square) ^ _arm(state, setup, unit))


@inlined
def _deeds_of(state: State, setup: Setup, unit: int) -> int:
    reach, spell = setup.reach[state.square[unit]], state.spell[unit]
    attacks = _count_common(reach[state.aim[unit]], state.occupied[state.player ^ 1])
    return attacks + _count_common(reach[layout.SPELL + spell], state.targets[spell])


@inlined
def _recount(state: State, setup: Setup, units: int) -> None:
    for unit in members(units):
        deeds = _deeds_of(state, setup, unit)
        state.n_deeds += deeds - state.deeds[unit]
        state.deeds[unit] = deeds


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
def find_targets(state: State, setup: Setup) -> None:
    """The squares on which each ability may be cast. An effect cannot be put on a unit that has it."""
    player, enemy, targets = state.player, state.player ^ 1, state.targets
    for word in range(2):
        targets[layout.REINFORCE, word] = targets[layout.HEAL, word] = state.occupied[player, word]
        targets[layout.DISARM, word] = targets[layout.CURSE, word] = state.occupied[enemy, word]
    reinforced = setup.army[player] & state.timers[0, layout.REINFORCE]
    disarmed = setup.army[enemy] & state.timers[0, layout.DISARM]
    cursed = setup.army[enemy] & state.timers[0, layout.CURSE]
    for unit in members(state.alive & (reinforced | disarmed | cursed)):
        _flip(targets[layout.REINFORCE], state.square[unit], reinforced >> unit & 1)
        _flip(targets[layout.DISARM], state.square[unit], disarmed >> unit & 1)
        _flip(targets[layout.CURSE], state.square[unit], cursed >> unit & 1)
    # War Cry reaches only its caster, and wears off before it is ready again.
    targets[layout.WAR_CRY, 0], targets[layout.WAR_CRY, 1] = -1, 1


@kernel(forceinline=False)
def count_legal(state: State, setup: Setup) -> None:
    """Count the legal actions from nothing."""
    find_targets(state, setup)
    movers = last_mover = n_deeds = 0
    for unit in members(setup.army[state.player] & state.alive):
        square, moves = state.square[unit], _arm(state, setup, unit)
        movers |= (moves & (square < 64)) << (square & 63)
        last_mover |= moves & (square >> 6)
        state.deeds[unit] = deeds = _deeds_of(state, setup, unit)
        n_deeds += deeds
    state.movers[0], state.movers[1], state.n_deeds = movers, last_mover, n_deeds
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
        deeds = state.deeds[unit]
        beyond += deeds
        passed -= beyond >> 63
        n -= deeds & beyond >> 63
    unit = nth_bit(units, passed)
    reach, spell = setup.reach[state.square[unit]], state.spell[unit]
    attacks = _count_common(reach[state.aim[unit]], state.occupied[state.player ^ 1])
    if n < attacks:
        return layout.ATTACK, unit, _nth_common(reach[state.aim[unit]], state.occupied[state.player ^ 1], n)
    return int64(spell), unit, _nth_common(reach[layout.SPELL + spell], state.targets[spell], n - attacks)


@inlined
def nth_action(state: State, setup: Setup, n: int) -> tuple[int, int, int]:
    """The n-th legal action as (kind, unit, square)."""
    if n < state.n_steps:
        origin, square = _nth_step(state, n)
        return layout.MOVE, int64(state.occupant[origin]), square
    if n < state.n_legal - 1:
        return _nth_deed(state, setup, n - state.n_steps)
    return layout.END, 0, 0


@inlined
def _play_step(state: State, setup: Setup, n: int) -> None:
    origin, square = _nth_step(state, n)
    unit = state.occupant[origin]
    _flip(state.movers, origin, 1)
    _flip(state.movers, square, state.movement[unit] > 1)
    walk(state, unit, origin, square, 1)
    helpers = ready_casters(state, setup) & setup.helpers
    if helpers:
        for changed in (origin, square):
            _flip(state.targets[layout.HEAL], changed, 1)
            _flip(state.targets[layout.REINFORCE], changed, has(state, unit, layout.REINFORCE) ^ 1)
    _recount(state, setup, helpers | 1 << unit)
    _count_steps(state, setup)


@kernel
def play_deed(state: State, setup: Setup, n: int) -> None:
    """Play the n-th attack or spell. The steps are left to be counted."""
    kind, unit, square = _nth_deed(state, setup, n)
    unit, target = natural(unit), state.occupant[natural(square)]
    if kind == layout.ATTACK:
        if strike(state, setup, unit, target):
            count_legal(state, setup)
            return
        changed = 1 << unit
    else:
        changed = ready_casters(state, setup)
        cast(state, setup, unit, target)
        _flip(state.targets[natural(kind)], square, (kind != layout.HEAL) & (kind != layout.WAR_CRY))
        if setup.effects_linger & (kind == layout.REINFORCE):  # which can change its target's range and movement
            _rearm(state, setup, target)
            changed |= 1 << target
    _rearm(state, setup, unit)
    _recount(state, setup, changed)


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
