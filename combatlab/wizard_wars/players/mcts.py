"""MCTS as the paper's text describes it. `author_search` is the one in the author's code."""

import math
from typing import Any

import numpy as np

from combatlab.lab.bits import copy_record, int64, natural
from combatlab.lab.interrupts import heed_interrupt
from combatlab.lab.jit import kernel
from combatlab.lab.seeds import RandomState, below
from combatlab.wizard_wars.players.scripts import script_turn
from combatlab.wizard_wars.players.seat import ROLLOUT, Log, Seat, commit, draw, evaluate
from combatlab.wizard_wars.rules.engine import count_legal, play_nth
from combatlab.wizard_wars.rules.state import UNDECIDED, Records, Setup, State, inlined

EXPLORATION = math.sqrt(2)
TREE_SIZE = 2**21  # memory is touched only as far as the tree grows

# A node's children lie side by side, one place for each legal action. They are tried in turn from a random one.
NODE = np.dtype(
    [("mean", "f8"), ("doubt", "f8"), ("visits", "i4"), ("children", "i4"), ("tried", "i4"), ("first_action", "i4")]
)
MEMORY = np.dtype([("tree", NODE, TREE_SIZE), ("path", "i8", ROLLOUT + 1), ("size", "i8"), ("root", "i8")])


@inlined
def _clear(node: Any) -> None:
    node.mean, node.visits, node.children, node.tried = 0.0, 0, 0, 0


@inlined
def _most_promising(tree: Records, parent: Any) -> int:
    """UCB1's choice among children that have all been tried."""
    # Single precision hides the last digit of the logarithm, in which maths libraries differ.
    bonus = EXPLORATION * math.sqrt(np.float64(np.float32(math.log(parent.visits))))
    best, best_score = 0, -np.inf
    for child in range(parent.tried):
        node: Any = tree[natural(parent.children + child)]
        score = node.mean + bonus * node.doubt
        if score > best_score:
            best, best_score = child, score
    return best


@inlined
def _action_of(parent: Any, child: int, n_legal: int) -> int:
    action = int64(parent.first_action) + child
    return action - n_legal * (action >= n_legal)


@kernel
def _grow_tree(memory: Any, states: Records, setup: Setup, seat: Seat, rng: RandomState) -> None:
    """Search from `states[0]` until the budget is spent."""
    tree, path, size, root = memory.tree, memory.path, memory.size, memory.root
    position: State = states[0]
    state: State = states[1]
    calls = 0
    luck = draw(rng)  # drawn an action ahead, so that a mispredicted branch does not wait for it
    while calls < seat.budget:
        if tree[natural(root)].visits & 1023 == 0:
            heed_interrupt()
        copy_record(state, position)
        path[0] = root
        node, length, in_tree = tree[natural(root)], 1, True
        for _ in range(ROLLOUT):
            if in_tree and node.children == 0:
                in_tree = size + state.n_legal <= TREE_SIZE
                if in_tree:
                    node.children, node.first_action = size, below(rng, state.n_legal)
                    size += state.n_legal
            if in_tree:
                in_tree = node.tried == state.n_legal
                child = _most_promising(tree, node) if in_tree else node.tried
                action = _action_of(node, child, state.n_legal)
                path[length] = node.children + child
                node.tried += not in_tree
                node = tree[natural(path[length])]
                length += 1
                if not in_tree:
                    _clear(node)
            else:
                action = (luck * state.n_legal) >> 32
                luck = draw(rng)
            calls += 1
            if play_nth(state, setup, action):
                calls += script_turn(state, setup, seat, None, None)
                count_legal(state, setup)
            if state.outcome != UNDECIDED:
                break
        if seat.strict and calls > seat.budget:
            calls = seat.budget
            if length > 1 and node.visits == 0:
                tree[natural(path[length - 2])].tried -= 1
            break
        value = evaluate(state, setup, position.player, seat.weights)
        for depth in range(length):
            node = tree[natural(path[depth])]
            node.visits += 1
            node.mean += (value - node.mean) / node.visits
            node.doubt = 1 / math.sqrt(node.visits)
    seat.calls += calls
    memory.size = size


@kernel
def _best_child(tree: Any, root: Any) -> int:
    """The most visited child, and of several such the one with the best mean."""
    best = root.children
    for child in range(root.children, root.children + root.tried):
        if (tree[child].visits, tree[child].mean) > (tree[best].visits, tree[best].mean):
            best = child
    return best - root.children


@kernel
def play(memory: Any, states: Records, setup: Setup, seat: Seat, log: Log, count: int, rng: RandomState) -> int:
    """See `seat`."""
    state: State = states[0]
    heed_interrupt()
    action = 0
    if state.n_legal > 1:
        if not seat.resumes or memory.size > TREE_SIZE // 2:
            memory.size, memory.root = 1, 0
            _clear(memory.tree[0])
        _grow_tree(memory, states, setup, seat, rng)
        root = memory.tree[memory.root]
        child = _best_child(memory.tree, root)
        action, memory.root = _action_of(root, child, state.n_legal), root.children + child
    return commit(state, setup, seat, action, log, count)
