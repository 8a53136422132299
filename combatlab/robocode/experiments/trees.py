"""The trees of the paper's figures, and what the search makes of every order of the leaves."""

import numpy as np
import pandas as pd

from combatlab.robocode.players.tree import RADII, node_at

# The node that has just been settled in each of Figs. 3 to 8.
FIGURE_STOPS = {3: node_at(2, 1), 4: node_at(2, 2), 5: node_at(3, 1), 6: node_at(4, 1), 7: node_at(3, 3), 8: 0}

# The leaves of Figs. 15 to 17. The third leaf is the only child of the tree's first single branch.
APPENDIX_LEAVES = {15: RADII, 16: RADII[::-1], 17: (*RADII[:2], RADII[-1], *RADII[2:-1])}


def radius_shares(orders: pd.DataFrame) -> pd.DataFrame:
    """How often each radius is the root's value."""
    counts = orders["alpha_beta"].value_counts().reindex(RADII, fill_value=0).to_numpy()
    shares = {"orders": counts, "per_cent": np.round(100 * counts / len(orders), 1)}
    return pd.DataFrame(shares, pd.Index(np.array(RADII, dtype=int), name="radius"))
