"""Matches between the same two lists. They share whatever the costs miss about that pairing, so each counts less."""

import numpy as np

from combatlab.point_costs.estimators.extra.model import Design, Form, Objective
from combatlab.point_costs.matches import Floats, Matches, Rows, totals

_FREE_FORM = Form(spread=2.0)
_PRESUMED, _PRESUMPTION = 0.5, 4  # few pairings cannot show their correlation: add this one, with this many pairings
_WORTH_HEEDING = 1.25  # rematches that would widen a variance by less than this factor count as independent


def pairings(matches: Matches, generator: np.random.Generator) -> tuple[Rows, Floats]:
    """Each match's pairing, and 1 or -1 for its seat order.

    Numbering by first appearance makes the pairings the same in any order of the columns.
    """
    key = generator.integers(1, 2**20, len(matches.units)).astype(np.float64)
    first, second = (np.einsum("mu,u->m", side, key) for side in (matches.first, matches.second))
    codes = np.minimum(first, second) + 1j * np.maximum(first, second)
    _, first_seen, pairing = np.unique(codes, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first_seen))[pairing], np.where(first <= second, 1.0, -1.0)


def rematch_weights(matches: Matches) -> Floats:
    """What each match counts for: 1 / (1 + (m - 1) r) in a pairing of m whose results have the correlation r."""
    pairing, seat = pairings(matches, np.random.default_rng(0))
    sizes, whole = np.bincount(pairing), np.ones(len(matches))
    if sizes[pairing].mean() < _WORTH_HEEDING:
        return whole
    objective, rows = Objective(Design(matches, 1.0), _FREE_FORM), np.arange(len(matches))
    surprise = seat * objective.per_row(objective.minimise(rows, objective.start(), 0.02)[0], rows)[:, 1]
    squares = totals(pairing, surprise**2)
    # The fit takes up this share of each pairing's surprise.
    fitted = min(0.9, (np.count_nonzero(matches.lists_with()) + 1) / len(sizes))
    shared = (totals(pairing, surprise) ** 2 / (1 - fitted) - squares).sum() / max(squares @ (sizes - 1), 1e-12)
    evidence = (1 - fitted) * np.count_nonzero(sizes > 1)
    correlation = np.clip((evidence * shared + _PRESUMPTION * _PRESUMED) / (evidence + _PRESUMPTION), 0, 1)
    widening = 1 + (sizes[pairing] - 1) * correlation
    return 1 / widening if widening.mean() >= _WORTH_HEEDING else whole
