"""Monte Carlo tree search, the yardstick that the paper lacked.

A whole turn has too many options to be an edge, so an edge is one piece's move and attack, and the tree branches again
on the damage rolled. Edges are added in the order in which a guiding agent rates them, more as a node is visited more
(progressive widening). A playout follows the guide to the end of the enemy's reply, and is valued by the material left.
The k-th playout of every root edge rolls the same dice, so that luck cancels when edges are compared.
"""

import math
from typing import Annotated, Any

import numpy as np
import pydantic
from numpy.typing import NDArray

from combatlab.lab.bits import copy_record
from combatlab.lab.checked import checked, whole
from combatlab.lab.interrupts import heed_interrupt
from combatlab.lab.jit import kernel
from combatlab.lab.seeds import RandomState, next_bits
from combatlab.wargames.players.war import METHOD, Table, load_agent, rate, survey, war_action
from combatlab.wargames.rules import engine
from combatlab.wargames.rules.definition import MAX_TURNS
from combatlab.wargames.rules.engine import NOBODY, ONGOING, Integers, Record, act, find_moves, signed

MAX_PLAYOUTS = 1_000_000
HORIZON = 2  # plies: the rest of this turn, and the reply. Longer playouts were no stronger, and weaker with dice.
WIDENING = 2  # a node visited n times may have WIDENING * sqrt(n) edges
EXPLORATION = 0.2

_NONE = 0  # node 0 is the root, which is nobody's child

# Positions and actions alternate down the tree, each with its children in a linked list.
NODE = np.dtype(
    [
        ("parent", "u4"),
        ("child", "u4"),
        ("sibling", "u4"),
        ("visits", "i4"),
        ("total", "f8"),  # of the values for the first side
        ("cell", "u2"),  # of an action
        ("target", "u2"),  # of an action
        ("damage", "u2"),  # that led to a position
        ("edges", "u2"),  # of a position
        ("complete", "u2"),  # a position that has all its edges
    ],
    align=True,
)
Tree = NDArray[np.void]


@checked
class Search:
    """Monte Carlo tree search, with `playouts` for each piece's action, which follow the agent `guide`."""

    playouts: Annotated[int, whole(1, MAX_PLAYOUTS)] = 100
    guide: Annotated[Any, pydantic.PlainValidator(load_agent)] = pydantic.Field("AGENT1", validate_default=True)

    @property
    def name(self) -> str:
        return f"MCTS({self.playouts}, {self.guide.name})"


def new_tree(playouts: int) -> Tree:
    """Room for a search: each playout adds at most an action and a position."""
    return np.zeros(2 * playouts + 1, NODE)


@kernel
def search_action(
    rules: Record, table: Table, tree: Record, guide: Integers, most: int, random: RandomState
) -> tuple[int, int, int]:
    """The best cell and target for the table's acting piece, and the steps taken. `guide` is the encoded search.

    A playout that would pass `most` steps is thrown away, and ends the search.
    """
    states, moves, outlook = table
    state: Record = states[1]
    _clear(tree[0])
    size, steps = signed(1), 0
    dice = next_bits(random)
    resume = random[0]
    for playout in range(guide[METHOD]):
        if playout & 7 == 0:
            heed_interrupt()
        copy_record(state, states[0])
        horizon = state.ply + HORIZON
        node, known, sample = signed(0), size, signed(0)
        while size == known and state.ending == ONGOING and state.ply < horizon and steps < most:
            action = signed(_NONE)
            if not tree[node].complete and tree[node].edges <= WIDENING * math.sqrt(tree[node].visits):
                cell, target = _untried(rules, state, guide, moves, outlook, tree, node)
                if cell < 0:
                    tree[node].complete = 1
                else:
                    action = _attach(tree, node, size)
                    tree[action].cell, tree[action].target = cell, target
                    size += 1
            if action == _NONE:
                action = _select(tree, node, state.ply & 1)
            if node == 0:
                sample = signed(tree[action].visits)
            _load_die(state, dice, sample, random)
            damage = act(rules, state, signed(tree[action].cell), signed(tree[action].target), random)
            steps += 1
            node = signed(tree[action].child)
            while node != _NONE and tree[node].damage != damage:
                node = signed(tree[node].sibling)
            if node == _NONE:
                node = _attach(tree, action, size)
                tree[node].damage = damage
                size += 1
        while state.ending == ONGOING and state.ply < horizon and steps < most:
            cell, target = war_action(rules, state, guide, moves, outlook)
            _load_die(state, dice, sample, random)
            act(rules, state, cell, target, random)
            steps += 1
        if state.ending == ONGOING and state.ply < horizon:
            break
        _back_up(tree, node, value(rules, state))
        if tree[0].complete and tree[0].edges == 1:
            break
    random[0] = resume
    best = _most_visited(tree, states[0]["ply"] & 1)
    return signed(tree[best].cell), signed(tree[best].target), steps


@kernel
def value(rules: Record, state: Record) -> float:
    """From -1 to 1, for the first side. A piece's worth is half its being alive and half its hit points."""
    lead = total = 0.0
    for piece in range(rules.army[2]):
        worth = rules.score[piece] + 1.0
        total += worth
        if state.hit_points[piece] > 0:
            worth *= 0.5 + 0.5 * state.hit_points[piece] / rules.hit_points[piece]
            lead += worth if piece < rules.army[1] else -worth
    if state.ending == ONGOING:
        return 0.5 * lead / total
    return 0.5 * lead / total + 0.5 * (engine.half_points(state) - 1)


@kernel
def _load_die(state: Record, dice: np.uint64, sample: int, random: RandomState) -> None:
    """Make the next roll depend only on the search, the playout's number, the ply and the piece."""
    random[0] = dice + np.uint64((sample * 2 * MAX_TURNS + state.ply) * engine.PIECES + state.piece)


@kernel
def _untried(
    rules: Record, state: Record, guide: Integers, moves: Record, outlook: Record, tree: Record, node: int
) -> tuple[int, int]:
    """The guide's favourite among the actions that the node lacks, or a cell of -1. No attack is ever passed up."""
    survey(rules, state, guide, outlook)
    best, best_cell, best_target = 0, -1, 0
    for index in range(find_moves(rules, state, state.piece, moves)):
        cell = signed(moves.cell[index])
        rating = rate(rules, state, guide, outlook, cell, signed(moves.spent[index]))
        for choice in range(1 if outlook.aim == NOBODY else outlook.targets):
            target = NOBODY if outlook.aim == NOBODY else signed(outlook.target[choice])
            merit = 2 * rating + (target == outlook.aim)
            if best_cell >= 0 and merit <= best:
                continue
            if target != NOBODY and not engine.can_attack(rules, state, state.piece, cell, target):
                continue
            edge = tree[node].child
            while edge != _NONE and (tree[edge].cell != cell or tree[edge].target != target):
                edge = tree[edge].sibling
            if edge == _NONE:
                best, best_cell, best_target = merit, cell, target
    return best_cell, best_target


@kernel
def _select(tree: Record, node: int, side: int) -> int:
    """The edge with the best upper bound. The bound uses square roots alone, which every machine rounds alike."""
    best, best_bound = _NONE, -math.inf
    urge = EXPLORATION * math.sqrt(math.sqrt(tree[node].visits))
    edge = signed(tree[node].child)
    while edge != _NONE:
        bound = (1 - 2 * side) * tree[edge].total / tree[edge].visits + urge / math.sqrt(tree[edge].visits)
        if bound >= best_bound:  # the list runs from the newest edge, so a tie goes to the guide's favourite
            best, best_bound = edge, bound
        edge = signed(tree[edge].sibling)
    return best


@kernel
def _most_visited(tree: Record, side: int) -> int:
    """The root's most visited edge; among equals, the one with the best value."""
    best = edge = signed(tree[0].child)
    while edge != _NONE:
        gain = (1 - 2 * side) * (tree[edge].total - tree[best].total)
        if tree[edge].visits > tree[best].visits or (tree[edge].visits == tree[best].visits and gain >= 0):
            best = edge
        edge = signed(tree[edge].sibling)
    return best


@kernel
def _attach(tree: Record, parent: int, node: int) -> int:
    _clear(tree[node])
    tree[node].parent = parent
    tree[node].sibling = tree[parent].child
    tree[parent].child = node
    tree[parent].edges += 1
    return node


@kernel
def _clear(node: Record) -> None:
    node.child = node.visits = node.edges = node.complete = 0
    node.total = 0.0


@kernel
def _back_up(tree: Record, node: int, outcome: float) -> None:
    while True:
        tree[node].visits += 1
        tree[node].total += outcome
        if node == 0:
            return
        node = tree[node].parent
