"""MCTS as the author's published code has it, with a switch for its fault.

`FIRST_CHILD`: after a child is added, the rollout starts from, and is credited to, its parent's first child. With more
than about ten legal actions no other child catches up, so the first is played, and it was picked at random.

Nodes hold states, so only adding a child and rolling out cost calls.

Most of a game's time goes to rollouts. On a board that `fits_a_word`, `_wander` and `_open_turn` stand in for the
engine's `play_nth` and `count_legal`. They pick the very same actions, with half of the work.
"""

import math
from typing import Any

import numpy as np

from combatlab.lab.bits import copy_record, count_bits, int64, natural, nth_bit
from combatlab.lab.interrupts import heed_interrupt
from combatlab.lab.jit import kernel
from combatlab.lab.seeds import RandomState, below
from combatlab.wizard_wars.players.scripts import ABILITY_RANK, ATTACK_RANK, MEMO, script_turn
from combatlab.wizard_wars.players.seat import FIRST_CHILD, ROLLOUT, Log, Seat, commit, draw, evaluate
from combatlab.wizard_wars.rules import engine
from combatlab.wizard_wars.rules import state as layout
from combatlab.wizard_wars.rules.state import STATE, UNDECIDED, WIDTH, Records, Setup, State, choose, inlined

EPSILON = 0.01  # added to visits and scores, and the width of the noise
MOST_REPEATS = 21  # the search stops when it has picked one leaf so many times running
POSITIONS, TREE_SIZE = 2**15, 2**19  # memory is touched only as far as the tree grows

# A node's children lie side by side, one place for each legal action; the first `tried` of them have been added.
NODE = np.dtype(
    [(name, "f8") for name in ("total", "mean", "doubt")]
    + [(name, "i4") for name in ("visits", "action", "position", "width", "children", "tried")]
)
# Rollouts are played in `state`. The last three count the places in the tree, the nodes and the positions in use.
_LARGE = [("state", STATE), ("memo", MEMO), ("positions", STATE, POSITIONS), ("tree", NODE, TREE_SIZE)]
MEMORY = np.dtype([*_LARGE, ("path", "i8", ROLLOUT + 1), ("places", "i8"), ("nodes", "i8"), ("stored", "i8")])
_NO_ACTION, _END = -1, -2
_UNKNOWN = -1  # the width of a node whose position has not been needed yet

# The two factors of UCB1's bonus, by visits. Single precision hides the last digit of the logarithm, in which maths
# libraries differ.
_TABULATED = 2**15
_URGE = np.sqrt(2 * np.log(np.arange(_TABULATED) + 1).astype(np.float32).astype(np.float64))
_DOUBT = 1 / np.sqrt(np.arange(_TABULATED) + EPSILON)


@kernel(forceinline=False)
def _play_and_reply(state: State, setup: Setup, seat: Seat, memo: Any, action: int) -> int:
    """Play an action, and after an `end` the opponent model's turn, whose calls it returns."""
    calls = 0
    if engine.play_nth(state, setup, action):
        calls = script_turn(state, setup, seat, None, memo)
        engine.count_legal(state, setup)
    return calls


@inlined
def _wander(state: State, setup: Setup, depth: int, luck: int, rng: RandomState) -> tuple[int, int, int]:
    """Pick random actions, and play them for as long as they are steps.

    Returns the depth, the luck and the action that was no step: its number among the deeds, `_END` or `_NO_ACTION`.
    """
    along, across = setup.vertical, setup.horizontal
    movers, enemies = state.movers[0], state.occupied[state.player ^ 1, 0]
    empty, deeds, deed = ~(state.occupied[state.player, 0] | enemies), state.n_deeds, _NO_ACTION
    helpers = engine.ready_casters(state, setup) & setup.helpers
    while depth < ROLLOUT:
        up, down = movers & (empty >> WIDTH) & along, movers & (empty & along) << WIDTH
        right, left = movers & (empty >> 1) & across, movers & (empty & across) << 1
        ups = count_bits(up)
        straight = ups + count_bits(down)
        rights = straight + count_bits(right)
        steps = rights + count_bits(left)
        n = (luck * (steps + deeds + 1)) >> 32
        luck = draw(rng)  # an action ahead, so that a mispredicted branch does not wait for it
        depth += 1
        if n == steps + deeds:  # a test of its own spares the processor a second wrong guess
            deed = _END
            break
        if n >= steps:
            deed = n - steps
            break
        origins = choose(n < straight, choose(n < ups, up, down), choose(n < rights, right, left))
        way = choose(n < straight, choose(n < ups, WIDTH, -WIDTH), choose(n < rights, 1, -1))
        origin = nth_bit(origins, n - choose(n < straight, ups * (n >= ups), choose(n < rights, straight, rights)))
        unit, square = state.occupant[origin], natural(origin + way)
        movement, moved = state.movement[unit] - 1, 1 << origin | 1 << square
        movers ^= choose(movement > 0, moved, 1 << origin)
        empty ^= moved
        deeds += _recount(state, setup, int64(unit), square, enemies)
        state.movement[unit], state.square[unit] = movement, square
        state.occupant[origin], state.occupant[square] = layout.NOBODY, unit
        if helpers:
            state.targets[layout.HEAL, 0] ^= moved
            state.targets[layout.REINFORCE, 0] ^= moved & (engine.has(state, unit, layout.REINFORCE) - 1)
            for helper in layout.members(helpers):
                deeds += _recount(state, setup, helper, natural(state.square[helper]), enemies)
    state.movers[0], state.occupied[state.player, 0], state.n_deeds = movers, ~empty ^ enemies, deeds
    return depth, luck, deed


@inlined
def _recount(state: State, setup: Setup, unit: int, square: int, enemies: int) -> int:
    """Count a unit's deeds within the first word of squares, and return by how many they have grown."""
    spell, before = state.spell[unit], state.deeds[unit]
    deeds = count_bits(setup.reach[square, state.aim[unit], 0] & enemies)
    deeds += count_bits(setup.reach[square, layout.SPELL + spell, 0] & state.targets[spell, 0])
    state.deeds[unit] = deeds
    return deeds - before


@inlined
def _open_turn(state: State, setup: Setup) -> None:
    """Count the deeds of a player who has not yet acted in this round, and find the units that can step."""
    ready, enemies = engine.ready_casters(state, setup), state.occupied[state.player ^ 1, 0]
    engine.find_targets(state, setup)
    movers = deeds = 0
    for unit in layout.members(setup.army[state.player] & state.alive):
        square = natural(state.square[unit])
        state.aim[unit], state.deeds[unit] = max(state.range[unit], 0), 0
        state.spell[unit] = choose(ready >> unit & 1 != 0, setup.ability[unit], layout.NO_ABILITY)
        movers |= (state.movement[unit] > 0) << square
        deeds += _recount(state, setup, unit, square, enemies)
    state.movers[0], state.n_deeds = movers, deeds


@inlined
def _roll_out(state: State, setup: Setup, seat: Seat, memo: Any, depth: int, rng: RandomState) -> int:
    """Play on until the search is `ROLLOUT` own actions deep; return the calls. `n_legal` is then stale."""
    calls, luck = -depth, draw(rng)
    while depth < ROLLOUT and state.outcome == UNDECIDED:
        if engine.fits_a_word(state, setup):
            depth, luck, deed = _wander(state, setup, depth, luck, rng)
            if deed == _END:
                engine.pass_turn(state, setup)
                calls += script_turn(state, setup, seat, None, memo)
                _open_turn(state, setup)
            elif deed >= 0:
                engine.play_deed(state, setup, deed)
        else:
            calls += _play_and_reply(state, setup, seat, memo, (luck * state.n_legal) >> 32)
            luck = draw(rng)
            depth += 1
    return calls + depth


@inlined
def _best_child(tree: Any, parent: Any, urge: float, by_visits: bool, luck: int) -> int:
    """The child with the best UCB1 score, or the most visits, after a little noise. `luck` is 32 random bits."""
    best, best_score = 0, -np.inf
    for child in range(parent.children, parent.children + parent.tried):
        node = tree[natural(child)]
        value = node.visits if by_visits else node.mean + urge * node.doubt
        score = (value + EPSILON) * ((1 - EPSILON / 2) + luck * (EPSILON / 2**32))
        luck = (luck * 1664525 + 1013904223) & 0xFFFF_FFFF  # random enough among one node's children
        best, best_score = choose(score > best_score, child, best), max(score, best_score)
    return best


@kernel
def _engine_rank(state: State, setup: Setup, action: int) -> int:
    """Units by id, each with its moves, attacks and ability, and `end` last."""
    kind, unit, square = engine.nth_action(state, setup, action)
    origin = state.square[unit]
    if kind == layout.END:
        return layout.MAX_UNITS << 10
    if kind == layout.MOVE:
        way = 0
        while setup.neighbours[origin, way] != square:
            way += 1
        return unit << 10 | way
    if kind == layout.ATTACK:
        return unit << 10 | 256 + ATTACK_RANK[origin, square]
    return unit << 10 | 512 + ABILITY_RANK[origin, square]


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


@inlined
def _work_out(memory: Any, setup: Setup, seat: Seat, parent: Any, node: Any) -> int:
    """Play a node's action to get its position; return the calls of the opponent model's reply."""
    node.position = memory.stored
    memory.stored += 1
    state: State = memory.positions[natural(node.position)]
    copy_record(state, memory.positions[natural(parent.position)])
    calls = _play_and_reply(state, setup, seat, memory.memo, int64(node.action))
    node.width = state.n_legal * (state.outcome == UNDECIDED)
    return calls


@kernel
def _search(memory: Any, setup: Setup, seat: Seat, rng: RandomState) -> int:
    """Grow the tree under `path[0]`, and return the number of iterations.

    Children are added in a random order, except that a turn's first root has them in the engine's.
    """
    tree, path = memory.tree, memory.path
    root = tree[path[0]]
    player = memory.positions[root.position].player
    calls = iterations = repeats = last_leaf = 0
    while calls < seat.budget and iterations < seat.budget and repeats < MOST_REPEATS:
        if iterations & 1023 == 0:
            heed_interrupt()
        node, depth = root, 0
        while node.width and node.tried == node.width and depth < ROLLOUT:
            visits = natural(node.visits)
            urge = _URGE[visits] if visits < _TABULATED else math.sqrt(2 * np.float64(np.float32(math.log(visits + 1))))
            depth += 1
            path[depth] = _best_child(tree, node, urge, False, draw(rng))
            node = tree[natural(path[depth])]

        if node.width == _UNKNOWN:
            _work_out(memory, setup, seat, tree[natural(path[depth - 1])], node)
        if node.width and depth < ROLLOUT and memory.places + node.width <= TREE_SIZE and memory.nodes < POSITIONS - 1:
            if not node.children:
                node.children = memory.places
                memory.places += node.width
                for action in range(node.width):
                    tree[natural(node.children + action)].action = action
            added = node.children + node.tried
            child = tree[natural(added)]
            if depth or seat.resumes:
                other = tree[natural(added + below(rng, node.width - node.tried))]
                child.action, other.action = other.action, child.action
            node.tried += 1
            _start(child)
            memory.nodes += 1
            calls += 1
            # Most children are never visited. Only an `end` must be played at once, since its reply costs calls.
            if node.tried == 1 or child.action == node.width - 1 or seat.mended & FIRST_CHILD:
                calls += _work_out(memory, setup, seat, node, child)
            depth += 1
            path[depth] = added if seat.mended & FIRST_CHILD else node.children

        leaf = path[depth]
        copy_record(memory.state, memory.positions[natural(tree[natural(leaf)].position)])
        calls += _roll_out(memory.state, setup, seat, memory.memo, depth, rng)
        if seat.strict and calls > seat.budget:
            calls = seat.budget
            break
        value = evaluate(memory.state, setup, player, seat.weights)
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
    """See `seat`. It plays the most visited child; their means decide only if all have been visited equally."""
    tree, path = memory.tree, memory.path
    state: State = states[0]
    action = iterations = child = 0
    if state.n_legal > 1:
        if not seat.resumes or memory.places > TREE_SIZE // 2 or memory.nodes > POSITIONS // 2:
            _start(tree[0])
            path[0] = 0
            memory.places = memory.nodes = memory.stored = 1
        root = tree[path[0]]
        copy_record(memory.positions[root.position], state)
        root.width = state.n_legal
        if not seat.resumes:
            _list_in_engine_order(state, setup, tree[1:])
            root.children, memory.places = 1, 1 + root.width
        iterations = _search(memory, setup, seat, rng)
        uneven = False
        for other in range(root.children, root.children + root.tried):
            uneven |= tree[other].visits != tree[root.children].visits
        path[0] = _best_child(tree, root, 0.0, uneven, draw(rng))
        action, child = tree[path[0]].action, path[0] - root.children
    if count < len(log):
        log[count, 3], log[count, 4], log[count, 5] = state.n_legal, iterations, child
    return commit(state, setup, seat, action, log, count)
