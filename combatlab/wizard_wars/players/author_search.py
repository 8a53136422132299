"""MCTS as the author's published code has it, with a switch for its fault.

`FIRST_CHILD`: after a child is added, the rollout starts from, and is credited to, its parent's first child. With more
than about ten legal actions no other child catches up, so the first is played, and it was picked at random.

Nodes hold states, so only adding a child and rolling out cost calls.

Nearly all of a game's time goes to rollouts. On a board that `fits_a_word`, `_wander` and `_open_turn` stand in for the
engine's `play_nth` and `count_legal`. They pick the very same actions, with half of the work.
"""

import math
from typing import Any

import numpy as np

from combatlab.lab.bits import copy_record, count_bits, natural, nth_bit
from combatlab.lab.interrupts import heed_interrupt
from combatlab.lab.jit import kernel
from combatlab.lab.seeds import RandomState, below
from combatlab.wizard_wars.players.scripts import ABILITY_RANK, ATTACK_RANK, script_turn
from combatlab.wizard_wars.players.seat import FIRST_CHILD, ROLLOUT, Log, Seat, commit, draw, evaluate
from combatlab.wizard_wars.rules import engine
from combatlab.wizard_wars.rules.state import (
    ATTACK,
    END,
    HEAL,
    MAX_UNITS,
    MOVE,
    NOBODY,
    REINFORCE,
    RESTING,
    SPELL,
    UNDECIDED,
    WIDTH,
    Records,
    Setup,
    State,
    choose,
    inlined,
    members,
    wide,
)

EPSILON = 0.01  # added to visits and scores, and the width of the noise
MOST_REPEATS = 21  # the search stops when it has picked one leaf so many times running
POSITIONS, TREE_SIZE = 2**15, 2**19  # memory is touched only as far as the tree grows

# A node's children lie side by side, one place for each legal action; the first `tried` of them have been added.
NODE = np.dtype(
    [(name, "f8") for name in ("total", "mean", "doubt")]
    + [(name, "i4") for name in ("visits", "action", "position", "width", "children", "tried")],
    align=True,
)
_NO_ACTION, _END = -1, -2
_UNKNOWN = -1  # the width of a node whose position has not been needed yet

# The two factors of UCB1's bonus, by visits. Single precision hides the last digit of the logarithm, in which maths
# libraries differ.
_TABULATED = 2**15
_URGE = np.sqrt(2 * np.log(np.arange(_TABULATED) + 1).astype(np.float32).astype(np.float64))
_DOUBT = 1 / np.sqrt(np.arange(_TABULATED) + EPSILON)


@inlined
def reply(state: State, setup: Setup, seat: Seat, memo: Any) -> int:
    """The opponent model's turn after an `end`; returns its calls."""
    return script_turn(state, setup, seat, None, memo) if state.outcome == UNDECIDED else 0


@inlined
def _spells(state: State, setup: Setup, unit: int, square: int, ready: int) -> int:
    ability = setup.ability[unit]
    targets = choose(ready >> unit & 1 != 0, state.targets[ability, 0], 0)
    return count_bits(setup.word_reach[square, SPELL + ability] & targets)


@inlined
def _recount_spells(state: State, setup: Setup, units: int) -> int:
    """Count the spells of units that are ready, and return by how many they have grown."""
    more = 0
    for unit in members(units):
        spells = _spells(state, setup, unit, natural(state.square[unit]), wide(-1))
        more += spells - state.n_spells[unit]
        state.n_spells[unit] = spells
    return more


@inlined
def _open_turn(state: State, setup: Setup) -> None:
    """Count the attacks and spells of a player who has not yet acted in this round."""
    units, enemies = setup.army[state.player] & state.alive, state.occupied[state.player ^ 1, 0]
    state.ready = ready = units & setup.casters & ~state.timers[0, RESTING]
    engine.find_all_targets(state, setup)
    movers = deeds = 0
    for unit in members(units):
        square, aim = natural(state.square[unit]), natural(max(state.range[unit], 0))
        attacks = count_bits(setup.word_reach[square, aim] & enemies)
        spells = _spells(state, setup, unit, square, ready)
        state.aim[unit], state.n_attacks[unit], state.n_spells[unit] = aim, attacks, spells
        movers |= (state.movement[unit] > 0) << square
        deeds += attacks + spells
    state.movers[0], state.n_deeds = movers, deeds


@inlined
def _wander(state: State, setup: Setup, depth: int, luck: int, rng: RandomState) -> tuple[int, int, int]:
    """Pick random actions, and play them for as long as they are steps.

    Returns the depth, the luck and the action that was no step: its number among the deeds, `_END` or `_NO_ACTION`.
    """
    along, across = setup.vertical, setup.horizontal
    movers, enemies = state.movers[0], state.occupied[state.player ^ 1, 0]
    empty, deeds, ready, deed = ~(state.occupied[state.player, 0] | enemies), state.n_deeds, state.ready, _NO_ACTION
    helpers = ready & setup.helpers
    while depth < ROLLOUT:
        up, down = movers & (empty >> WIDTH) & along, movers & (empty & along) << WIDTH
        right, left = movers & (empty >> 1) & across, movers & (empty & across) << 1
        ups = count_bits(up)
        straight = ups + count_bits(down)
        steps = straight + count_bits(right) + count_bits(left)
        n = (luck * (steps + deeds + 1)) >> 32
        luck = draw(rng)  # an action ahead, so that a mispredicted branch does not wait for it
        depth += 1
        if n == steps + deeds:  # a test of its own spares the processor a second wrong guess
            deed = _END
            break
        if n >= steps:
            deed = n - steps
            break
        rights = straight + count_bits(right)
        origins = choose(n < straight, choose(n < ups, up, down), choose(n < rights, right, left))
        way = choose(n < straight, choose(n < ups, WIDTH, -WIDTH), choose(n < rights, 1, -1))
        origin = nth_bit(origins, n - choose(n < straight, ups * (n >= ups), choose(n < rights, straight, rights)))
        unit, square = state.occupant[origin], natural(origin + way)
        movement, moved = state.movement[unit] - 1, 1 << origin | 1 << square
        attacks = count_bits(setup.word_reach[square, state.aim[unit]] & enemies)
        spells = _spells(state, setup, wide(unit), square, ready)
        deeds += attacks + spells - state.n_attacks[unit] - state.n_spells[unit]
        state.n_attacks[unit], state.n_spells[unit] = attacks, spells
        movers ^= choose(movement > 0, moved, 1 << origin)
        empty ^= moved
        state.movement[unit], state.square[unit] = movement, square
        state.occupant[origin], state.occupant[square] = NOBODY, unit
        if helpers:
            state.targets[HEAL, 0] ^= moved
            state.targets[REINFORCE, 0] ^= moved & ((state.timers[0, REINFORCE] >> unit & 1) - 1)
            deeds += _recount_spells(state, setup, helpers)
    state.movers[0], state.occupied[state.player, 0], state.n_deeds = movers, ~empty ^ enemies, deeds
    return depth, luck, deed


@inlined
def roll_out(state: State, setup: Setup, seat: Seat, memo: Any, depth: int, rng: RandomState) -> int:
    """Play on until the search is `ROLLOUT` own actions deep; return the calls. `n_legal` is then stale."""
    calls, luck = -depth, draw(rng)
    while depth < ROLLOUT and state.outcome == UNDECIDED:
        if engine.fits_a_word(state, setup):
            depth, luck, deed = _wander(state, setup, depth, luck, rng)
            if deed == _END:
                engine.pass_turn(state, setup)
                calls += reply(state, setup, seat, memo)
                _open_turn(state, setup)
            elif deed >= 0:
                engine.play_deed(state, setup, deed)
        else:
            action, luck, depth = (luck * state.n_legal) >> 32, draw(rng), depth + 1
            if engine.advance(state, setup, action):
                calls += reply(state, setup, seat, memo)
                engine.count_legal(state, setup)
    return calls + depth


@inlined
def _noisy(value: float, luck: int) -> float:
    """`luck` is 32 random bits."""
    return (value + EPSILON) * ((1 - EPSILON / 2) + luck * (EPSILON / 2**32))


@inlined
def _next_luck(luck: int) -> int:
    """A linear congruential step, which is random enough among one node's children."""
    return (luck * 1664525 + 1013904223) & 0xFFFF_FFFF


@inlined
def _most_promising(tree: Any, parent: Any, luck: int) -> int:
    visits = natural(parent.visits)
    urge = _URGE[visits] if visits < _TABULATED else math.sqrt(2 * np.float64(np.float32(math.log(visits + 1))))
    best, best_score = 0, -np.inf
    for child in range(parent.children, parent.children + parent.tried):
        node = tree[natural(child)]
        score = _noisy(node.mean + urge * node.doubt, luck)
        luck = _next_luck(luck)
        best, best_score = choose(score > best_score, child, best), max(score, best_score)
    return best


@kernel
def _most_visited(tree: Any, parent: Any, luck: int) -> int:
    """The child to play. Their means decide only if all have been visited equally."""
    children = range(parent.children, parent.children + parent.tried)
    level = True
    for child in children:
        level &= tree[child].visits == tree[parent.children].visits
    best, best_score = 0, -np.inf
    for child in children:
        score = _noisy(tree[child].mean if level else np.float64(tree[child].visits), luck)
        luck = _next_luck(luck)
        if score > best_score:
            best, best_score = child, score
    return best


@kernel
def _engine_rank(state: State, setup: Setup, action: int) -> int:
    """Units by id, each with its moves, attacks and ability, and `end` last."""
    kind, unit, square = engine.nth_action(state, setup, action)
    origin = state.square[unit]
    if kind == END:
        return MAX_UNITS << 10
    if kind == MOVE:
        way = 0
        while setup.neighbours[origin, way] != square:
            way += 1
        return unit << 10 | way
    return unit << 10 | (256 + ATTACK_RANK[origin, square] if kind == ATTACK else 512 + ABILITY_RANK[origin, square])


@kernel
def _list_in_engine_order(state: State, setup: Setup, nodes: Any) -> None:
    """An insertion sort, with the ranks held in `visits` until the children are added."""
    for action in range(state.n_legal):
        rank, place = _engine_rank(state, setup, action), action
        while place and nodes[place - 1].visits > rank:
            nodes[place].visits, nodes[place].action = nodes[place - 1].visits, nodes[place - 1].action
            place -= 1
        nodes[place].visits, nodes[place].action = rank, action


@inlined
def _start(node: Any) -> None:
    node.total, node.mean, node.doubt = 0.0, 0.0, _DOUBT[0]
    node.visits, node.children, node.tried = 0, 0, 0
    node.position, node.width = 0, _UNKNOWN


@kernel
def _work_out(positions: Records, setup: Setup, seat: Seat, memo: Any, used: Any, parent: Any, node: Any) -> int:
    """Play a node's action to get its position; return the calls of the opponent model's reply."""
    node.position = used[2]
    used[2] += 1
    state: State = positions[len(positions) - 1]
    copy_record(state, positions[natural(parent.position)])
    calls = 0
    if engine.play_nth(state, setup, wide(node.action)):
        calls = reply(state, setup, seat, memo)
        engine.count_legal(state, setup)
    copy_record(positions[natural(node.position)], state)
    node.width = state.n_legal * (state.outcome == UNDECIDED)
    return calls


@kernel
def _search(memory: Any, setup: Setup, seat: Seat, ordered: bool, rng: RandomState) -> int:
    """Grow the tree under `path[0]`, and return the number of iterations.

    `used` counts the places for nodes, the nodes and the positions that are taken. The last position is scratch space.
    The root's children are added as they stand if `ordered`, and all others in a random order.
    """
    positions, tree, memo, used, path = memory
    state: State = positions[len(positions) - 1]
    root = tree[path[0]]
    player = wide(positions[root.position]["player"])
    calls = iterations = repeats = last_leaf = 0
    while calls < seat.budget and iterations < seat.budget and repeats < MOST_REPEATS:
        if iterations & 1023 == 0:
            heed_interrupt()
        node, depth, known = root, 0, used[2]
        while node.width and node.tried == node.width and depth < ROLLOUT:
            depth += 1
            path[depth] = _most_promising(tree, node, draw(rng))
            node = tree[natural(path[depth])]

        if node.width == _UNKNOWN:
            _work_out(positions, setup, seat, memo, used, tree[natural(path[depth - 1])], node)
        if node.width and depth < ROLLOUT and used[0] + node.width <= len(tree) and used[1] < len(positions) - 1:
            if not node.children:
                node.children = used[0]
                used[0] += node.width
                for action in range(node.width):
                    tree[natural(node.children + action)].action = action
            added = node.children + node.tried
            child = tree[natural(added)]
            if depth or not ordered:
                other = tree[natural(added + below(rng, node.width - node.tried))]
                child.action, other.action = other.action, child.action
            node.tried += 1
            _start(child)
            used[1] += 1
            calls += 1
            # Most children are never visited. Only an `end` must be played at once, since its reply costs calls.
            if node.tried == 1 or child.action == node.width - 1 or seat.mended & FIRST_CHILD:
                calls += _work_out(positions, setup, seat, memo, used, node, child)
            depth += 1
            path[depth] = added if seat.mended & FIRST_CHILD else node.children

        leaf = path[depth]
        position = tree[natural(leaf)].position
        if position < known or position != used[2] - 1:  # else it was just worked out, in the scratch space
            copy_record(state, positions[natural(position)])
        calls += roll_out(state, setup, seat, memo, depth, rng)
        if seat.strict and calls > seat.budget:
            calls = seat.budget
            break
        value = evaluate(state, setup, player, seat.weights)
        for level in range(depth + 1):
            node = tree[natural(path[level])]
            node.visits += 1
            node.total += value
            visits = natural(node.visits)
            node.mean = node.total / (visits + EPSILON)
            node.doubt = _DOUBT[visits] if visits < _TABULATED else 1 / math.sqrt(visits + EPSILON)
        repeats, last_leaf = repeats * (leaf == last_leaf) + 1, leaf
        iterations += 1
    seat.calls += calls
    return iterations


@kernel
def play(memory: Any, states: Records, setup: Setup, seat: Seat, log: Log, count: int, rng: RandomState) -> int:
    """See `seat`. `used[0]` is 0 at the start of a turn; otherwise the tree under `path[0]` is this position's."""
    positions, tree, _, used, path = memory
    state: State = states[0]
    action = iterations = child = 0
    if state.n_legal > 1:
        ordered = used[0] == 0
        if not 0 < used[0] <= len(tree) // 2 or used[1] > len(positions) // 2:
            _start(tree[0])
            path[0], used[0], used[1], used[2] = 0, 1, 1, 1
        root = tree[path[0]]
        copy_record(positions[root.position], state)
        root.width = state.n_legal
        if ordered:
            _list_in_engine_order(state, setup, tree[1:])
            root.children, used[0] = 1, 1 + root.width
        iterations = _search(memory, setup, seat, ordered, rng)
        path[0] = _most_visited(tree, root, draw(rng))
        action, child = tree[path[0]].action, path[0] - root.children
    if count < len(log):
        log[count, 3], log[count, 4], log[count, 5] = state.n_legal, iterations, child
    if commit(state, setup, action, log, count):
        used[0] = 0
    return count + 1
