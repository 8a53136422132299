"""The opponent model as the paper's text describes it. `author_script` is the one in the author's code."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from combatlab.lab.bits import lowest_bit
from combatlab.lab.jit import kernel
from combatlab.wizard_wars.players.seat import note
from combatlab.wizard_wars.rules.bits import contains, inlined, least
from combatlab.wizard_wars.rules.engine import attack_range, pass_turn, strike, walk
from combatlab.wizard_wars.rules.state import ATTACK, END, MOVE, NOBODY, UNDECIDED, Setup, State


@inlined
def _weakest_in_reach(state: State, reach: NDArray[np.int64]) -> int:
    enemies = state.occupied[state.player ^ 1]
    squares = reach[0] & enemies[0]
    key = state.health[state.occupant[64]] * 64 + state.occupant[64] if reach[1] & enemies[1] else 1 << 30
    while squares:
        unit = state.occupant[lowest_bit(squares)]
        key = min(key, state.health[unit] * 64 + unit)
        squares &= squares - 1
    return key & 63 if key < 1 << 30 else NOBODY


@kernel
def play_script(state: State, setup: Setup, opportunist: int, log: Any) -> int:
    """Play a whole turn as the opponent model does; return the number of actions, which go to `log` unless it is None.

    Each unit in turn walks towards the weakest enemy until it has it in range or gets no closer, and attacks it if
    it can. An opportunist that cannot attacks the weakest enemy that it does have in range.
    """
    enemies = setup.army[state.player ^ 1]
    units = setup.army[state.player] & state.alive
    prey = least(state.health, enemies & state.alive)
    calls = 0
    while units:
        unit = lowest_bit(units)
        units &= units - 1
        origin, goal, reach = state.square[unit], state.square[prey], attack_range(state, unit)
        arrived = setup.attack_reach[reach, goal]
        square, steps = origin, 0
        while steps < state.movement[unit] and not contains(arrived, square):
            first, second = setup.towards[goal, square, 0], setup.towards[goal, square, 1]
            if max(state.occupant[first], state.occupant[second]) != NOBODY:  # the highest number there is
                break
            square = first if state.occupant[first] == NOBODY else second
            note(log, calls + steps, MOVE, unit, square)
            steps += 1
        walk(state, unit, origin, square, steps)
        calls += steps
        target = prey if contains(arrived, square) else NOBODY
        if opportunist and target == NOBODY:
            target = _weakest_in_reach(state, setup.attack_reach[reach, square])
        if target != NOBODY:
            note(log, calls, ATTACK, unit, state.square[target])
            calls += 1
            if strike(state, setup, unit, target):
                if state.outcome != UNDECIDED:
                    return calls
                prey = least(state.health, enemies & state.alive)
            elif state.health[target] * 64 + target < state.health[prey] * 64 + prey:
                prey = target
    note(log, calls, END, 0, 0)
    pass_turn(state, setup)
    return calls + 1
