"""The legal actions as a list, for callers in Python."""

import numpy as np
from numpy.typing import NDArray

from combatlab.lab.jit import kernel
from combatlab.wizard_wars.rules.engine import advance, count_legal, nth_action
from combatlab.wizard_wars.rules.state import Setup, State

Records = NDArray[np.void]


@kernel
def _list_actions(state: State, setup: Setup, actions: NDArray[np.int64]) -> int:
    for n in range(state.n_legal):
        actions[n, 0], actions[n, 1], actions[n, 2] = nth_action(state, setup, n)
    return state.n_legal


@kernel
def list_actions(states: Records, setups: Records, actions: NDArray[np.int64]) -> int:
    """Count the legal actions from nothing, and write them to `actions` as rows of (kind, unit, square)."""
    count_legal(states[0], setups[0])
    return _list_actions(states[0], setups[0], actions)


@kernel
def play_action(states: Records, setups: Records, n: int, actions: NDArray[np.int64]) -> int:
    """Play the n-th legal action, then list those that follow."""
    advance(states[0], setups[0], n)
    return _list_actions(states[0], setups[0], actions)
