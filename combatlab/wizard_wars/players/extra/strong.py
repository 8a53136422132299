"""A strong player, which searches whole turns.

A plan is an order for each unit, and the sequence in which they act. It is judged by playing it, and then a few turns
in which both sides obey plain orders. Hill climbing improves the plan until the calls are spent. So one budget serves a
whole turn, where the paper's player has one for each action.
"""

from typing import Any

import numpy as np

from combatlab.lab.bits import count_bits, lowest_bit, nth_bit
from combatlab.lab.interrupts import heed_interrupt
from combatlab.lab.jit import kernel
from combatlab.lab.seeds import RandomState, below
from combatlab.wizard_wars.players.extra.tactics import FALL_BACK, HOLD, obey, worth
from combatlab.wizard_wars.players.seat import STRONG, Log, Records, Seat, draw, note
from combatlab.wizard_wars.rules.bits import copy_record, wide
from combatlab.wizard_wars.rules.engine import pass_turn
from combatlab.wizard_wars.rules.state import CURSE, DRAW, END, MAX_ARMY, UNDECIDED, Setup, State

# Chosen after a few hundred games of each of a dozen variants, which all played about equally well.
_TURNS_AHEAD, _WIN, _A_SQUARE, _IMPATIENCE = 3, 200.0, 0.2, 0.03
PLANS = (3, MAX_ARMY, 2)  # the shape of its memory: the best plan, the one on trial and the plain one; (unit, order)


@kernel
def _plain_plan(state: State, setup: Setup, plan: Any) -> int:
    """The units, nearest to the enemy's king first; returns their number."""
    units, distance = (
        setup.army[state.player] & state.alive,
        setup.grid_distance[state.square[setup.king[state.player ^ 1]]],
    )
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
        count = obey(state, setup, plan[index, 0], plan[index, 1], log, count)
        if state.outcome != UNDECIDED:
            return count
    note(log, count, END, 0, 0)
    pass_turn(state, setup)
    return count + 1


@kernel
def _value(state: State, setup: Setup, player: int) -> float:
    """The armies' worth. As the rounds pass it cares less for its own, and more for closing in, so as not to draw."""
    if state.outcome != UNDECIDED:
        return 0.0 if state.outcome == DRAW else _WIN if state.outcome == player else -_WIN
    urge, goal = 1 + _IMPATIENCE * state.round, state.square[setup.king[player ^ 1]]
    total, units = 0.0, state.alive
    while units:
        unit = lowest_bit(units)
        units &= units - 1
        doomed = (state.timers[1, CURSE] >> unit & 1) + (state.timers[2, CURSE] >> unit & 1)
        health = max(1, state.health[unit] - doomed)
        if setup.army[player] >> unit & 1:
            total += worth(state, setup, unit, health) / urge
            total -= _A_SQUARE * urge * setup.grid_distance[goal, state.square[unit]] * (unit != setup.king[player])
        else:
            total -= worth(state, setup, unit, health)
    return total


@kernel
def _judge(states: Records, setup: Setup, seat: Seat, plans: Any, size: int, silent: Log) -> float:
    """The sum of the values after each of the plain turns that follow the plan on trial."""
    state: State = states[1]
    copy_record(state, states[0])
    player, total = wide(state.player), 0.0
    calls = _play_plan(state, setup, plans[1], size, silent, wide(0))
    for _ in range(_TURNS_AHEAD):
        if state.outcome == UNDECIDED:
            calls = _play_plan(state, setup, plans[2], _plain_plan(state, setup, plans[2]), silent, calls)
        total += _value(state, setup, player)
    seat.calls += calls
    return total


@kernel
def _copy_plan(target: Any, source: Any, size: int) -> None:
    for index in range(size):
        target[index, 0], target[index, 1] = source[index, 0], source[index, 1]


@kernel
def _improve(states: Records, setup: Setup, seat: Seat, plans: Any, silent: Log, rng: RandomState) -> int:
    """Leave the best plan found in `plans[0]`, and return its size."""
    best, trial = plans[0], plans[1]
    size, best_value, limit, trials = _plain_plan(states[0], setup, best), -np.inf, seat.calls + seat.budget, 0
    while seat.calls < limit:
        heed_interrupt()
        _copy_plan(trial, best, size)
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
        value = _judge(states, setup, seat, plans, size, silent)
        if value >= best_value:
            best_value = value
            _copy_plan(best, trial, size)
        trials += 1
    return size


@kernel
def play(
    states: Records, setups: Records, seats: Records, plans: Any, log: Log, count: int, most: int, rng: RandomState
) -> int:
    """See `seat`. It plays whole turns, and so can overshoot `most`."""
    state: State = states[0]
    while state.outcome == UNDECIDED and count < most:
        seat: Seat = seats[state.player]
        if seat.kind != STRONG:
            break
        size = _improve(states, setups[0], seat, plans, log[:0], rng)
        count = _play_plan(state, setups[0], plans[0], size, log, count)
    return count
