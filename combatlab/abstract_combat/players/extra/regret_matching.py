"""MCTS for simultaneous moves, with regret matching at each position (Lanctot, Lisý and Winands, 2013).

Each side draws its move in proportion to its positive regrets, with some exploration, and learns from the sampled
outcome alone. The tree holds the paper's top N moves and the script's, and new positions are played out by script.
"""

from typing import Any

import numpy as np

from combatlab.abstract_combat.players.extra.scripts import outcome, playout_value, prepare_playouts, scripted_move
from combatlab.abstract_combat.players.ranking import rank_moves
from combatlab.abstract_combat.players.search import MAX_DEPTH, Search, draw_lot, draw_orders, heed_now_and_then
from combatlab.abstract_combat.rules import combat
from combatlab.abstract_combat.rules.combat import Battle, Position, layout
from combatlab.lab.bits import int64, uint64
from combatlab.lab.jit import kernel
from combatlab.lab.matrix_game import draw

WIDTH = 64
EXPLORATION = 0.2
# After a few hundred iterations, a move with under this share of the likeliest one's chance is mostly noise.
_RARE = 0.5
MOST_POSITIONS = 1 << 14

TREE_NODE = layout(
    key="u8",
    stamp="u8",  # of the decision that made it
    visits="i8",
    mean="f8",
    count=("i8", 2),
    moves=("i8", (2, WIDTH)),
    regrets=("f8", (2, WIDTH)),
)
TREE = layout(
    stamp="u8",
    path=("i8", MAX_DEPTH),
    chosen=("i8", (MAX_DEPTH, 2)),
    chance=("f8", (MAX_DEPTH, 2)),
    strategy=("f8", WIDTH),
    nodes=(TREE_NODE, MOST_POSITIONS),
)
Tree = Any


@kernel
def regret_matching(battle: Battle, search: Search, tree: Tree) -> None:
    """Draw from the root's average strategy, in which later iterations weigh more, less its rare moves."""
    tree.stamp += uint64(1)
    draw_lot(search)
    prepare_playouts(battle, search)
    root, mix = tree.nodes[_node_of(battle, search.positions[0], int64(0), tree)], search.mix
    _list_moves(battle, search, search.positions[0], root)
    root.visits, mix.count = 1, root.count[search.side]
    for index in range(mix.count):
        mix.moves[index], mix.chances[index] = root.moves[search.side, index], 1.0 * (index == 0)
    while search.nodes + 2 * (search.plan.limit + search.depth + 1) <= search.budget and mix.count > 1:
        heed_now_and_then(search)
        _iterate(battle, search, tree)
        _match_regrets(root, search.side, 0.0, tree.strategy)
        for index in range(mix.count):
            mix.chances[index] += root.visits * tree.strategy[index]
    rare, total = _RARE * max(mix.chances[: mix.count]), 0.0
    for index in range(mix.count):
        mix.chances[index] *= mix.chances[index] >= rare
        total += mix.chances[index]
    for index in range(mix.count):
        mix.chances[index] /= total
    draw_orders(battle, search)


@kernel
def _iterate(battle: Battle, search: Search, tree: Tree) -> None:
    level = 0
    while True:
        position = search.positions[level]
        slot = _node_of(battle, position, level, tree) if level < MAX_DEPTH else -1
        if slot < 0 or tree.nodes[slot].visits == 0:
            value = playout_value(battle, search, position)
            if slot >= 0:
                tree.nodes[slot].visits, tree.nodes[slot].mean = 1, value
            break
        node, tree.path[level] = tree.nodes[slot], slot
        if node.count[0] == 0:
            _list_moves(battle, search, position, node)
        for side in range(2):
            _match_regrets(node, side, EXPLORATION, tree.strategy)
            choice = draw(tree.strategy, node.count[side], search.random)
            tree.chosen[level, side], tree.chance[level, side] = choice, tree.strategy[choice]
            combat.give_orders(battle, position, side, node.moves[side, choice])
        search.nodes += 2
        level += 1
        if not combat.resolve(battle, position, search.positions[level]):
            value = outcome(battle, search, search.positions[level], combat.boolean(True))
            break
    search.depth = max(search.depth, level)
    for step in range(level):
        node = tree.nodes[tree.path[step]]
        for side in range(2):
            # Measured from the position's mean, the sampled gain has far less variance than the outcome itself.
            gain = (value - node.mean) * (1 - 2 * side)
            for index in range(node.count[side]):
                node.regrets[side, index] -= gain
            node.regrets[side, tree.chosen[step, side]] += gain / tree.chance[step, side]
        node.visits += 1
        node.mean += (value - node.mean) / node.visits


@kernel
def _match_regrets(node: Any, side: int, exploration: float, strategy: np.ndarray) -> None:
    count, total = node.count[side], 0.0
    for index in range(count):
        total += max(node.regrets[side, index], 0.0)
    scale, floor = ((1 - exploration) / total, exploration / count) if total > 0 else (0.0, 1 / count)
    for index in range(count):
        strategy[index] = floor + scale * max(node.regrets[side, index], 0.0)


@kernel
def _node_of(battle: Battle, position: Position, level: int, tree: Tree) -> int:
    """The position's slot in the tree, made if need be; -1 if the tree has no room near its hash."""
    key = combat.position_hash(battle, position, level)
    for probe in range(8):
        slot = int64(key + uint64(probe) & uint64(MOST_POSITIONS - 1))
        node = tree.nodes[slot]
        if node.stamp != tree.stamp:
            node.stamp, node.key, node.visits, node.mean, node.count[0] = tree.stamp, key, 0, 0.0, 0
        if node.key == key:
            return slot
    return -1


@kernel
def _list_moves(battle: Battle, search: Search, position: Position, node: Any) -> None:
    ranking = search.plies[0].ranking
    for side in range(2):
        scripted = scripted_move(battle, search, position, side)
        combat.carry_on(battle, position, 1 - side)
        rank_moves(battle, position, side, search.scorer, min(search.top_n, WIDTH - 1), ranking)
        node.moves[side, 0], count = scripted, 1
        for index in range(ranking.count):
            if ranking.moves[index] != scripted:
                node.moves[side, count] = ranking.moves[index]
                count += 1
        node.count[side], node.regrets[side, :count] = count, 0
