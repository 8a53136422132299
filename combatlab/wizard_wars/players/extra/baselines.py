"""Three players to measure others by: greedy, the opponent model on its own, and random."""

from typing import Any

import numpy as np

from combatlab.lab.bits import copy_record
from combatlab.lab.jit import kernel
from combatlab.lab.seeds import RandomState, below
from combatlab.wizard_wars.players.scripts import script_turn
from combatlab.wizard_wars.players.seat import RANDOM, Log, Seat, commit, evaluate
from combatlab.wizard_wars.rules.engine import advance
from combatlab.wizard_wars.rules.state import Records, Setup, State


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
def play(memory: Any, states: Records, setup: Setup, seat: Seat, log: Log, count: int, rng: RandomState) -> int:
    """Greedy and random. See `seat`."""
    state: State = states[0]
    action = 0
    if state.n_legal > 1:
        action = below(rng, state.n_legal) if seat.kind == RANDOM else _greedy_action(states, setup, seat, rng)
    commit(state, setup, action, log, count)
    return count + 1


@kernel
def play_script(memory: Any, states: Records, setup: Setup, seat: Seat, log: Log, count: int, rng: RandomState) -> int:
    return count + script_turn(states[0], setup, seat, log[count:], None)
