"""Players that the paper does not have: random, greedy, the opponent model on its own, and a strong one.

The strong player searches whole turns. A plan is an order for each unit, and the sequence in which they act. It is
judged by playing it, and then a few turns in which both sides obey plain orders. Hill climbing improves the plan until
the calls are spent. So one budget serves a whole turn, where the paper's player has one for each action.

An order is a unit's whole turn (go, strike, go on, cast) as one number. Its lowest two bits are a stance, and the rest
is luck, which varies the target and the squares. Order 0 is the plain one: hit what is most worth hitting, or else
advance. No order leads onto square 64.
"""

import math
from typing import Any

import numpy as np

from combatlab.lab.bits import as_record, copy_record, copy_row, count_bits, int64, lowest_bit, natural, nth_bit
from combatlab.lab.interrupts import heed_interrupt
from combatlab.lab.jit import kernel
from combatlab.lab.seeds import RandomState, below
from combatlab.wizard_wars.players.scripts import script_turn
from combatlab.wizard_wars.players.seat import RANDOM, Log, Seat, commit, draw, evaluate, note
from combatlab.wizard_wars.rules import state as layout
from combatlab.wizard_wars.rules.engine import advance, attack_range, cast, harm, pass_turn, ready_casters, strike, walk
from combatlab.wizard_wars.rules.state import NOBODY, UNDECIDED, WIDTH, Records, Setup, State, choose, contains, members

# Chosen after a few hundred games of each of a dozen variants, which all played about equally well.
_TURNS_AHEAD, _WIN, _A_SQUARE, _IMPATIENCE = 3, 200.0, 0.2, 0.03

PLAIN, HOLD, FALL_BACK, ROAM = range(4)
_BELOW_64 = 2**63 - 1  # the steps across that do not touch square 64
_KING = 30.0  # an unhurt king's worth; an elite's is about 20

# A plan has a row (unit, order) for each unit. Many plans lead to one position, whose judgement is then recalled
# by a 64-bit hash of the state's parts.
_RECALLED = 128
MEMORY = np.dtype(
    [(plan, "i8", (layout.MAX_ARMY, 2)) for plan in ("best", "trial", "plain")]
    + [("keys", "i8", _RECALLED), ("values", "f8", _RECALLED), ("calls", "i8", _RECALLED)]
)
_PARTS = np.dtype([("parts", "u2", layout.STATE.itemsize // 2)])
_FACTORS = np.random.SeedSequence(0).generate_state(layout.STATE.itemsize // 2, np.uint64).view(np.int64) | 1

# [farthest, goal]: sets that narrow squares down to those nearest to the goal, or farthest from it, a bit of the
# distance at a time. Of squares as near, the middle files leave most ways open.
_RANKS = np.array([layout.GRID, layout.GRID.max() - layout.GRID]) * 4 + abs(layout.X - 2)
_PREFERRED = layout.pack(_RANKS[:, :, None] >> np.arange(6, -1, -1)[:, None] & 1 == 0)[..., 0].copy()


@kernel
def _greedy_action(states: Records, setup: Setup, seat: Seat, rng: RandomState) -> int:
    """The action after which the heuristic is highest. Ties are broken at random."""
    position: State = states[0]
    best, best_score, ties = 0, -np.inf, 0
    for action in range(position.n_legal):
        copy_record(states[1], position)
        advance(states[1], setup, action)
        score = evaluate(states[1], setup, position.player, seat.weights)
        if score > best_score:
            best, best_score, ties = action, score, 1
        elif score == best_score:
            ties += 1
            if below(rng, ties) == 0:
                best = action
    seat.calls += position.n_legal
    return best


@kernel
def play_simply(memory: Any, states: Records, setup: Setup, seat: Seat, log: Log, count: int, rng: RandomState) -> int:
    """Greedy and random. See `seat`."""
    state: State = states[0]
    action = 0
    if state.n_legal > 1:
        action = below(rng, state.n_legal) if seat.kind == RANDOM else _greedy_action(states, setup, seat, rng)
    return commit(state, setup, seat, action, log, count)


@kernel
def play_script(memory: Any, states: Records, setup: Setup, seat: Seat, log: Log, count: int, rng: RandomState) -> int:
    return count + script_turn(states[0], setup, seat, log[count:], None)


@kernel
def _worth(state: State, setup: Setup, unit: int, health: int) -> float:
    """What a unit is worth at this health. The square root makes one kill better than two wounds."""
    if health <= 0:
        return 0.0
    if unit == setup.king[0] or unit == setup.king[1]:
        return _KING * math.sqrt(health / setup.health[unit])
    armed = state.range[unit] > 0 and state.damage[unit] > 0
    force = state.damage[unit] * (0.75 + 0.25 * state.range[unit]) if armed else 0.5
    return force * math.sqrt(health * (1 + 0.3 * setup.armour[unit]))


@kernel
def _spread(state: State, setup: Setup, squares: int) -> int:
    """These squares, and the empty ones a step from them."""
    along, across = setup.vertical & _BELOW_64 >> WIDTH - 1, setup.horizontal & _BELOW_64
    near = (squares & along) << WIDTH | (squares >> WIDTH) & along | (squares & across) << 1 | (squares >> 1) & across
    return squares | near & ~(state.occupied[0, 0] | state.occupied[1, 0])


@kernel
def _area(state: State, setup: Setup, square: int, steps: int) -> int:
    squares = 1 << square
    for _ in range(steps):
        squares = _spread(state, setup, squares)
    return squares


@kernel
def _options(state: State, setup: Setup, unit: int) -> int:
    """The squares on which the unit can stand."""
    return _area(state, setup, int64(state.square[unit]), state.movement[unit] * (state.action_points[unit] > 0))


@kernel
def _closest(squares: int, goal: int, farthest: bool) -> int:
    """The first of these squares that is nearest to the goal, or `farthest` from it."""
    for preferred in _PREFERRED[natural(farthest), natural(goal)]:
        squares = choose(squares & preferred != 0, squares & preferred, squares)
    return lowest_bit(squares)


@kernel
def _go(state: State, setup: Setup, unit: int, goal: int, log: Log, count: int) -> int:
    origin = int64(state.square[unit])
    squares, steps = 1 << origin, 0
    while not squares >> goal & 1:
        squares, steps = _spread(state, setup, squares), steps + 1
    if len(log):
        square = origin
        for step in range(steps):
            square = lowest_bit(_spread(state, setup, 1 << square) & _area(state, setup, goal, steps - 1 - step))
            note(log, count + step, layout.MOVE, unit, square)
    walk(state, unit, origin, goal, steps)
    return count + steps


@kernel
def _nearest_foe(state: State, setup: Setup, unit: int) -> int:
    """The square of the nearest enemy, with those that the unit cannot hurt coming last."""
    best, distance = 1 << 30, setup.grid_distance[state.square[unit]]
    for enemy in members(setup.army[state.player ^ 1] & state.alive):
        square, harmless = state.square[enemy], harm(state, setup, unit, enemy) == 0
        best = min(best, (distance[square] + 32 * harmless) * 128 + square)
    return best & 127


@kernel
def _attack(state: State, setup: Setup, unit: int, luck: int, log: Log, count: int) -> int:
    aim, area = natural(attack_range(state, unit)), _options(state, setup, unit)
    enemies, best, most = setup.army[state.player ^ 1] & state.alive, NOBODY, 0.0
    for enemy in members(enemies):
        if setup.reach[state.square[enemy], aim, 0] & area:
            health = int64(state.health[enemy])
            left = health - harm(state, setup, unit, enemy)
            gain = _worth(state, setup, enemy, health) - _worth(state, setup, enemy, left)
            gain *= 1 + ((luck * (2 * enemy + 1)) >> 12 & 7) * (luck >> 1 & 1)
            gain += 1000 * (left <= 0 and enemy == setup.king[state.player ^ 1])
            if gain > most:
                best, most = enemy, gain
    if best == NOBODY:
        return count
    spots = setup.reach[state.square[best], aim, 0] & area
    spot = _closest(spots, int64(state.square[unit]), False)
    count = _go(state, setup, unit, nth_bit(spots, (luck >> 4) % count_bits(spots)) if luck & 1 else spot, log, count)
    note(log, count, layout.ATTACK, unit, int64(state.square[best]))
    strike(state, setup, unit, best)
    return count + 1


@kernel
def _cast_best(state: State, setup: Setup, unit: int, log: Log, count: int) -> int:
    """Heal the friend who gains most by it, or put the effect on the dearest unit that lacks it."""
    if not ready_casters(state, setup) >> unit & 1 or state.action_points[unit] < 1:
        return count
    ability = int64(setup.ability[unit])
    friendly = ability in (layout.REINFORCE, layout.WAR_CRY, layout.HEAL)
    targets = setup.army[state.player ^ (not friendly)] & state.alive
    targets &= ~state.timers[0, ability] if ability != layout.HEAL else -1
    best, most = NOBODY, 0.0
    for target in members(targets):
        if contains(setup.reach[state.square[unit], layout.SPELL + ability], int64(state.square[target])):
            gain = _worth(state, setup, target, int64(state.health[target]))
            if ability == layout.HEAL:
                gain = _worth(state, setup, target, int64(setup.health[target])) - gain
            elif ability != layout.CURSE and target == setup.king[state.player ^ (not friendly)]:
                gain = 1.0
            if gain > most:
                best, most = target, gain
    if best == NOBODY:
        return count
    note(log, count, ability, unit, int64(state.square[best]))
    cast(state, setup, unit, best)
    return count + 1


@kernel
def _obey(state: State, setup: Setup, unit: int, order: int, log: Log, count: int) -> int:
    """Carry out an order; return `count` plus the number of actions, which go to `log` if it has room."""
    if state.square[unit] == 64:
        return count
    stance, luck, foe = order & 3, order >> 2, _nearest_foe(state, setup, unit)
    distance = setup.grid_distance[state.square[unit], foe]
    if setup.ability[unit] == layout.WAR_CRY and state.action_points[unit] > 1 and distance <= state.movement[unit] + 2:
        count = _cast_best(state, setup, unit, log, count)
    if stance < FALL_BACK or luck & 12:  # a unit that is to leave may keep all its steps for that
        count = _attack(state, setup, unit, luck, log, count)
        if not state.alive >> setup.king[state.player ^ 1] & 1:
            return count

    guarded = unit == setup.king[state.player] and count_bits(setup.army[state.player] & state.alive) > 1
    if stance == ROAM:
        area = _options(state, setup, unit)
        count = _go(state, setup, unit, nth_bit(area, (luck >> 10) % count_bits(area)), log, count)
    elif stance == FALL_BACK or (stance == (HOLD if guarded else PLAIN) and not state.attacked >> unit & 1):
        count = _go(state, setup, unit, _closest(_options(state, setup, unit), foe, stance == FALL_BACK), log, count)
    if setup.ability[unit] != layout.WAR_CRY and setup.grid_distance[state.square[unit], foe] <= 6:
        count = _cast_best(state, setup, unit, log, count)
    return count


@kernel
def _plain_plan(state: State, setup: Setup, plan: Any) -> int:
    """The units, nearest to the enemy's king first; returns their number."""
    units = setup.army[state.player] & state.alive
    distance = setup.grid_distance[state.square[setup.king[state.player ^ 1]]]
    for index in range(count_bits(units)):
        unit, place = nth_bit(units, index), index
        while place and distance[state.square[plan[place - 1, 0]]] > distance[state.square[unit]]:
            plan[place, 0] = plan[place - 1, 0]
            place -= 1
        plan[place, 0], plan[index, 1] = unit, 0
    return count_bits(units)


@kernel
def _play_plan(state: State, setup: Setup, plan: Any, size: int, log: Log, count: int) -> int:
    for index in range(size):
        count = _obey(state, setup, plan[index, 0], plan[index, 1], log, count)
        if state.outcome != UNDECIDED:
            return count
    note(log, count, layout.END, 0, 0)
    pass_turn(state, setup)
    return count + 1


@kernel
def _value(state: State, setup: Setup, player: int) -> float:
    """The armies' worth. As the rounds pass it cares less for its own, and more for closing in, so as not to draw."""
    if state.outcome != UNDECIDED:
        return 0.0 if state.outcome == layout.DRAW else _WIN if state.outcome == player else -_WIN
    urge, goal = 1 + _IMPATIENCE * state.round, state.square[setup.king[player ^ 1]]
    total = 0.0
    for unit in members(state.alive):
        doomed = (state.timers[1, layout.CURSE] >> unit & 1) + (state.timers[2, layout.CURSE] >> unit & 1)
        health = max(1, state.health[unit] - doomed)
        if setup.army[player] >> unit & 1:
            total += _worth(state, setup, unit, health) / urge
            total -= _A_SQUARE * urge * setup.grid_distance[goal, state.square[unit]] * (unit != setup.king[player])
        else:
            total -= _worth(state, setup, unit, health)
    return total


@kernel
def _judge(memory: Any, states: Records, setup: Setup, seat: Seat, size: int, silent: Log) -> float:
    """The sum of the values after each of the plain turns that follow the plan on trial."""
    state: State = states[1]
    copy_record(state, states[0])
    player, key = int64(state.player), 0
    seat.calls += _play_plan(state, setup, memory.trial, size, silent, int64(0))
    for part in range(len(_FACTORS)):
        key += as_record(states[1:], _PARTS).parts[part] * _FACTORS[part]
    place = (key >> 32) % _RECALLED
    if memory.keys[place] != key:
        total, calls = 0.0, 0
        for _ in range(_TURNS_AHEAD):
            if state.outcome == UNDECIDED:
                calls = _play_plan(state, setup, memory.plain, _plain_plan(state, setup, memory.plain), silent, calls)
            total += _value(state, setup, player)
        memory.keys[place], memory.values[place], memory.calls[place] = key, total, calls
    seat.calls += memory.calls[place]
    return memory.values[place]


@kernel
def play_strong(memory: Any, states: Records, setup: Setup, seat: Seat, log: Log, count: int, rng: RandomState) -> int:
    """See `seat`. It plays a whole turn: the best plan that it finds."""
    best, trial = memory.best, memory.trial
    size, best_value, limit, trials = _plain_plan(states[0], setup, best), -np.inf, seat.calls + seat.budget, 0
    memory.keys[:] = 0
    while seat.calls < limit:
        heed_interrupt()
        copy_row(trial, best)
        if trials in (HOLD, FALL_BACK):  # after the plain plan, the whole army tries each of these stances
            for index in range(size):
                trial[index, 1] = trials | 16 if trial[index, 0] != setup.king[states[0]["player"]] else 0
        elif trials:
            for _ in range(1 + (below(rng, 3) == 0)):
                one, other = below(rng, size), below(rng, size)
                trial[one, 1] = draw(rng)
                if below(rng, 4) == 0:
                    for part in range(2):
                        trial[one, part], trial[other, part] = trial[other, part], trial[one, part]
        value = _judge(memory, states, setup, seat, size, log[:0])
        if seat.strict and seat.calls > limit:
            seat.calls = limit
        elif value >= best_value:
            best_value = value
            copy_row(best, trial)
        trials += 1
    return _play_plan(states[0], setup, best, size, log, count)
