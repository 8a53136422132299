"""The paper's game tree over circling radii, and the alpha-beta search that both its figures and its robot use."""

import itertools
import math
from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from combatlab.lab.errors import InputError
from combatlab.lab.jit import kernel
from combatlab.robocode.rules.state import ROOT, SEARCH, TREE_LEAVES, TREE_NODES, Record, inlined

RADII = (20.0, 30.0, 40.0, 70.0, 80.0, 100.0, 120.0, 140.0, 160.0)

# Nodes are numbered from the root down, left to right. The paper counts layers from the leaves (1) up to the root (5).
PARENT = np.array([-1, 0, 0, 1, 1, 2, 2, 3, 3, 4, 5, 6, 6, 7, 7, 8, 9, 9, 10, 11, 12, 12])
LAYER = np.repeat([5, 4, 3, 2, 1], [1, 2, 4, 6, TREE_LEAVES])
FIRST_LEAF = TREE_NODES - TREE_LEAVES
_CHILDREN = np.bincount(PARENT[1:], minlength=TREE_NODES)
_FIRST_CHILD = np.searchsorted(PARENT, np.arange(TREE_NODES))


@inlined
def _enter(search: Record, node: int, alpha: float, beta: float) -> None:
    search.node = node
    search.alpha[node], search.beta[node], search.children_seen[node] = alpha, beta, 0
    if node >= FIRST_LEAF:
        search.value[node] = search.leaves[node - FIRST_LEAF]
    else:
        search.value[node] = -math.inf if LAYER[node] % 2 else math.inf


@inlined
def alpha_beta(search: Record, stop_at: int) -> float:
    """Search `search.leaves` until node `stop_at` is settled, and return its value. Odd layers maximize."""
    _enter(search, ROOT, -math.inf, math.inf)
    while True:
        node = search.node
        if search.children_seen[node] < _CHILDREN[node] and search.alpha[node] < search.beta[node]:
            search.children_seen[node] += 1
            _enter(search, _FIRST_CHILD[node] + search.children_seen[node] - 1, search.alpha[node], search.beta[node])
        elif node in (stop_at, ROOT):
            return search.value[node]
        else:
            search.node = parent = PARENT[node]
            if LAYER[parent] % 2:
                search.value[parent] = max(search.value[parent], search.value[node])
                search.alpha[parent] = max(search.alpha[parent], search.value[node])
            else:
                search.value[parent] = min(search.value[parent], search.value[node])
                search.beta[parent] = min(search.beta[parent], search.value[node])


def node_at(layer: int, position: int) -> int:
    """The node that the paper calls number `position` (from 1) of `layer`."""
    return int(np.flatnonzero(layer == LAYER)[position - 1])


def checked_leaves(leaves: Sequence[float]) -> NDArray[np.float64]:
    try:
        values = np.array(leaves, dtype=float)
    except (TypeError, ValueError):
        values = np.array([])
    if values.shape != (TREE_LEAVES,) or not np.isfinite(values).all():
        raise InputError(f"leaves must be a list of {TREE_LEAVES} numbers, not {leaves!r}")
    return values


def search_tree(leaves: Sequence[float], stop_at: int = 0) -> pd.DataFrame:
    """The search at the moment when node `stop_at` is settled: a row per node, with its window, value and status.

    A node is "settled", "open" (being searched), "pruned", or "waiting" (not reached yet).
    """
    values = checked_leaves(leaves)
    search = np.zeros(1, SEARCH)[0]
    search["leaves"] = values
    search["alpha"] = search["beta"] = search["value"] = np.nan
    alpha_beta(search, stop_at)

    status = np.where(np.isnan(search["value"]), "waiting", "settled")
    node = search["node"]
    while (node := PARENT[node]) >= 0:
        status[node] = "open"
    for node in range(1, TREE_NODES):
        if status[node] == "waiting" and status[PARENT[node]] in ("settled", "pruned"):
            status[node] = "pruned"
    search["value"][FIRST_LEAF:] = values
    columns = {name: search[name] for name in ("alpha", "beta", "value")}
    return pd.DataFrame({"layer": LAYER, "parent": PARENT, **columns, "status": status})


@kernel
def _search_each(search: Record, orders: NDArray[np.float64], roots: NDArray[np.float64]) -> None:
    for row in range(len(orders)):
        for leaf in range(TREE_LEAVES):
            search.leaves[leaf] = orders[row, leaf]
        roots[row] = alpha_beta(search, ROOT)


def minimax(orders: NDArray[np.float64], node: int = 0) -> NDArray[np.float64]:
    """A node's value without pruning, for each row of leaves."""
    if node >= FIRST_LEAF:
        return orders[:, node - FIRST_LEAF]
    children = [minimax(orders, int(child)) for child in np.flatnonzero(node == PARENT)]
    return np.max(children, axis=0) if LAYER[node] % 2 else np.min(children, axis=0)


def every_order() -> pd.DataFrame:
    """The root's value by alpha-beta and by plain minimax, for each of the 9! orders of the radii."""
    orders = np.array(list(itertools.permutations(RADII)))
    roots = np.empty(len(orders))
    _search_each(np.zeros(1, SEARCH)[0], orders, roots)
    return pd.DataFrame({"alpha_beta": roots, "minimax": minimax(orders)})
