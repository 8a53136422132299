"""Three players to measure others by: greedy, the opponent model on its own, and random."""

import numpy as np

from combatlab.lab.bits import copy_record
from combatlab.lab.jit import kernel
from combatlab.lab.seeds import RandomState, below
from combatlab.wizard_wars.players.scripts import script_turn
from combatlab.wizard_wars.players.seat import GREEDY, RANDOM, SCRIPT, Log, Records, Seat, commit, evaluate
from combatlab.wizard_wars.rules.engine import advance, count_legal
from combatlab.wizard_wars.rules.state import UNDECIDED, Setup, State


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
def play(states: Records, setups: Records, seats: Records, log: Log, count: int, most: int, rng: RandomState) -> int:
    """Greedy and random. See `seat`."""
    state: State = states[0]
    setup: Setup = setups[0]
    count_legal(state, setup)
    while state.outcome == UNDECIDED and count < most:
        seat: Seat = seats[state.player]
        if seat.kind != GREEDY and seat.kind != RANDOM:
            break
        if state.n_legal == 1:
            action = 0
        elif seat.kind == RANDOM:
            action = below(rng, state.n_legal)
        else:
            action = _greedy_action(states, setup, seat, rng)
        commit(state, setup, action, log, count)
        count += 1
    return count


@kernel
def play_script(states: Records, setups: Records, seats: Records, log: Log, count: int, most: int) -> int:
    """The script, which plays whole turns and so can overshoot `most`."""
    state: State = states[0]
    while state.outcome == UNDECIDED and count < most:
        seat: Seat = seats[state.player]
        if seat.kind != SCRIPT:
            break
        count += script_turn(state, setups[0], seat, log[count:], None)
    return count
