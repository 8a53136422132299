"""The players' kernels: the heuristic, the script that attacks the weakest enemy, MCTS, and the loop of a game."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from combatlab.lab.jit import kernel
from combatlab.lab.seeds import RandomState, below, next_bits
from combatlab.wizard_wars.rules.bits import contains, copy_record, count_bits, inlined, internal, lowest_bit, natural
from combatlab.wizard_wars.rules.engine import (
    advance,
    attack_range,
    count_legal,
    nth_action,
    pass_turn,
    play_nth,
    strike,
    walk,
)
from combatlab.wizard_wars.rules.state import ATTACK, END, MOVE, NOBODY, UNDECIDED, Setup, State

MCTS, GREEDY, SCRIPT, RANDOM = range(4)

ROLLOUT = 20  # own actions, those in the tree included
EXPLORATION = math.sqrt(2)
WIN = 1000.0  # any other ending, a draw too, is worth as much less than 0
TREE_SIZE = 2**21  # memory is touched only as far as the tree grows

Player = Any  # a record of PLAYER
Records = NDArray[np.void]

PLAYER = np.dtype([("kind", "i8"), ("budget", "i8"), ("opportunist", "i8"), ("weights", "f8", (8,)), ("calls", "i8")])
# A node's children lie side by side, one place for each legal action. They are tried in turn from a random one.
NODE = np.dtype(
    [("mean", "f8"), ("doubt", "f8"), ("visits", "i4"), ("children", "i4"), ("tried", "i4"), ("first_action", "i4")],
    align=True,
)


@internal
def evaluate(state: State, setup: Setup, player: int, weights: NDArray[np.float64]) -> float:
    """Table II's heuristic, from `player`'s side."""
    if state.outcome != UNDECIDED:
        return WIN if state.outcome == player else -WIN
    enemy = player ^ 1
    own, enemies = setup.army[player] & state.alive, setup.army[enemy] & state.alive
    king, enemy_king = setup.king[player], setup.king[enemy]

    covered = last_covered = 0
    units = own & setup.supports
    while units:
        reach = setup.support_reach[state.square[lowest_bit(units)]]
        covered, last_covered = covered | reach[0], last_covered | reach[1]
        units &= units - 1
    supported = count_bits(covered & state.occupied[player, 0]) + (last_covered & state.occupied[player, 1])
    supported -= count_bits(own & setup.supports)

    health = enemy_health = distance = 0
    to_enemy_king = setup.grid_distance[state.square[enemy_king]]
    for unit in range(lowest_bit(setup.army[player]), lowest_bit(setup.army[player]) + count_bits(setup.army[player])):
        lives = -((own >> unit) & 1)
        health += state.health[unit] & lives
        distance += (to_enemy_king[state.square[unit]] - state.range[unit]) & lives
    for unit in range(lowest_bit(setup.army[enemy]), lowest_bit(setup.army[enemy]) + count_bits(setup.army[enemy])):
        enemy_health += max(state.health[unit], 0)

    total = weights[0] * (count_bits(own) / count_bits(setup.army[player]))
    total += weights[1] * ((health - state.health[king]) / setup.full_health[player])
    total += weights[2] * (state.health[king] / setup.health[king])
    total += weights[3] * (1 - count_bits(enemies) / count_bits(setup.army[enemy]))
    total += weights[4] * (1 - (enemy_health - state.health[enemy_king]) / setup.full_health[enemy])
    total += weights[5] * (1 - state.health[enemy_king] / setup.health[enemy_king])
    total += weights[6] * (supported / count_bits(setup.army[player] & ~setup.supports))
    total += weights[7] * (1 - distance / count_bits(own) / 16)
    return total / 8


@inlined
def _weakest(state: State, units: int) -> int:
    least = 1 << 30
    while units:
        unit = lowest_bit(units)
        least = min(least, state.health[unit] * 64 + unit)
        units &= units - 1
    return least & 63


@inlined
def _weakest_in_reach(state: State, reach: NDArray[np.int64]) -> int:
    enemies = state.occupied[state.player ^ 1]
    squares = reach[0] & enemies[0]
    least = state.health[state.occupant[64]] * 64 + state.occupant[64] if reach[1] & enemies[1] else 1 << 30
    while squares:
        unit = state.occupant[lowest_bit(squares)]
        least = min(least, state.health[unit] * 64 + unit)
        squares &= squares - 1
    return least & 63 if least < 1 << 30 else NOBODY


@inlined
def _note(log: Any, count: int, kind: int, unit: int, square: int) -> None:
    if log is not None and count < len(log):
        log[count, 0], log[count, 1], log[count, 2] = kind, unit, square


@internal
def play_script(state: State, setup: Setup, opportunist: int, log: Any) -> int:
    """Play a whole turn as the opponent model does; return the number of actions, which go to `log` unless it is None.

    Each unit in turn walks towards the weakest enemy until it has it in range or gets no closer, and attacks it if
    it can. An opportunist that cannot attacks the weakest enemy that it does have in range.
    """
    enemies = setup.army[state.player ^ 1]
    units = setup.army[state.player] & state.alive
    prey = _weakest(state, enemies & state.alive)
    calls = 0
    while units:
        unit = lowest_bit(units)
        units &= units - 1
        origin, goal, reach = state.square[unit], state.square[prey], attack_range(state, unit)
        arrived = setup.attack_reach[goal, reach]
        square, steps = origin, 0
        while steps < state.movement[unit] and not contains(arrived, square):
            first, second = setup.towards[goal, square, 0], setup.towards[goal, square, 1]
            if max(state.occupant[first], state.occupant[second]) != NOBODY:  # the highest number there is
                break
            square = first if state.occupant[first] == NOBODY else second
            _note(log, calls + steps, MOVE, unit, square)
            steps += 1
        walk(state, unit, origin, square, steps)
        calls += steps
        target = prey if contains(arrived, square) else NOBODY
        if opportunist and target == NOBODY:
            target = _weakest_in_reach(state, setup.attack_reach[square, reach])
        if target != NOBODY:
            _note(log, calls, ATTACK, unit, state.square[target])
            calls += 1
            if strike(state, setup, unit, target):
                if state.outcome != UNDECIDED:
                    return calls
                prey = _weakest(state, enemies & state.alive)
            elif state.health[target] * 64 + target < state.health[prey] * 64 + prey:
                prey = target
    _note(log, calls, END, 0, 0)
    pass_turn(state, setup)
    return calls + 1


@inlined
def _draw(rng: RandomState) -> int:
    return np.int64(next_bits(rng) >> np.uint64(32))  # type: ignore[return-value]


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
    action = np.int64(parent.first_action) + child
    return action - n_legal * (action >= n_legal)  # type: ignore[return-value]


@internal
def _grow_tree(
    states: Records, setup: Setup, player: Player, tree: Any, root: int, size: int, path: Any, rng: RandomState
) -> int:
    """Search from `states[0]` until the budget is spent; return the new size of the tree."""
    position: State = states[0]
    state: State = states[1]
    calls = 0
    luck = _draw(rng)  # drawn an action ahead, so that a mispredicted branch does not wait for it
    while calls < player.budget:
        copy_record(state, position)
        path[0] = root
        node, length, in_tree = tree[natural(root)], 1, True
        for _ in range(ROLLOUT):
            if in_tree and node.children == 0:
                in_tree = size + state.n_legal <= len(tree)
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
                luck = _draw(rng)
            calls += 1
            if play_nth(state, setup, action):
                if state.outcome == UNDECIDED:
                    calls += play_script(state, setup, player.opportunist, None)
                count_legal(state, setup)
            if state.outcome != UNDECIDED:
                break
        value = evaluate(state, setup, position.player, player.weights)
        for depth in range(length):
            node = tree[natural(path[depth])]
            node.visits += 1
            node.mean += (value - node.mean) / node.visits
            node.doubt = 1 / math.sqrt(node.visits)
    player.calls += calls
    return size


@internal
def _best_child(tree: Any, root: Any) -> int:
    """The most visited child, and of several such the one with the best mean."""
    best = root.children
    for child in range(root.children, root.children + root.tried):
        if (tree[child].visits, tree[child].mean) > (tree[best].visits, tree[best].mean):
            best = child
    return best - root.children


@internal
def _greedy_action(states: Records, setup: Setup, player: Player, rng: RandomState) -> int:
    """The action after which the heuristic is highest. Ties are broken at random."""
    position: State = states[0]
    best, best_score, ties = 0, -np.inf, 0
    for action in range(position.n_legal):
        copy_record(states[1], position)
        advance(states[1], setup, action)
        score = evaluate(states[1], setup, position.player, player.weights)
        if score > best_score:
            best, best_score, ties = action, score, 1
        elif score == best_score:
            ties += 1
            if below(rng, ties) == 0:
                best = action
    player.calls += position.n_legal
    return best


@kernel
def play_game(
    states: Records, setups: Records, players: Records, tree: Any, path: Any, log: Any, rng: RandomState
) -> int:
    """Play `states[0]` to its end, with `states[1]` as scratch space; return the number of actions.

    The actions go to `log`, as far as it has room.
    """
    state: State = states[0]
    setup: Setup = setups[0]
    actions = root = size = 0
    count_legal(state, setup)
    while state.outcome == UNDECIDED:
        player: Player = players[state.player]
        if player.kind == SCRIPT:
            actions += play_script(state, setup, player.opportunist, log[actions:])
            count_legal(state, setup)
            continue
        if state.n_legal == 1:
            action = 0
        elif player.kind == RANDOM:
            action = below(rng, state.n_legal)
        elif player.kind == GREEDY:
            action = _greedy_action(states, setup, player, rng)
        else:
            if not 0 < size <= len(tree) // 2:
                root, size = 0, 1
                _clear(tree[0])
            size = _grow_tree(states, setup, player, tree, root, size, path, rng)
            child = _best_child(tree, tree[root])
            action = _action_of(tree[root], child, state.n_legal)
            root = tree[root].children + child
        kind, unit, square = nth_action(state, setup, action)
        _note(log, actions, kind, unit, square)
        actions += 1
        if advance(state, setup, action):
            size = 0  # the tree is kept only within a turn
    return actions
