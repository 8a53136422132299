"""Zero-sum games with many strategies and small equilibria (McMahan, Gordon and Blum, 2003)."""

import numpy as np

from combatlab.point_costs.matches import Floats, totals

_TINY = 1e-9
_REPLIES = 4  # added at a time, which takes fewer rounds than one


def double_oracle(scores: Floats) -> tuple[Floats, Floats]:
    """Optimal mixes of the row player and of the column player, where `scores`, from 0 to 1, are the row player's.

    It solves the game between a few strategies, adds each side's best replies to the other's mix, and ends when neither
    side has a reply that gains.
    """
    rows, columns = np.argsort(-scores.mean(axis=1))[:_REPLIES], np.argsort(scores.mean(axis=0))[:_REPLIES]
    while True:
        ours, theirs = _simplex(scores[np.ix_(rows, columns)])
        gains, losses = scores[:, columns] @ theirs, ours @ scores[rows]
        more_rows = np.union1d(rows, np.argsort(-gains)[:_REPLIES])
        more_columns = np.union1d(columns, np.argsort(losses)[:_REPLIES])
        if gains.max() - losses.min() < _TINY or len(more_rows) + len(more_columns) == len(rows) + len(columns):
            return totals(rows, ours, scores.shape[0]), totals(columns, theirs, scores.shape[1])
        rows, columns = more_rows, more_columns


def _simplex(scores: Floats) -> tuple[Floats, Floats]:
    """Both mixes of a small game. A search solves 100,000 of them, for which `linprog` takes too long to start."""
    rows, columns = scores.shape
    # Maximise sum(y) where (scores + 1) y <= 1. Then y is the column mix and the duals are the row mix, but for scale.
    tableau = np.zeros((rows + 1, columns + rows + 1))
    tableau[:-1, :columns], tableau[:-1, columns:-1], tableau[-1, :columns] = scores + 1, np.eye(rows), -1
    tableau[:-1, -1] = 1 + 1e-11 * np.sqrt(np.arange(rows))  # no two rows tie, so the pivots cannot cycle
    basis = np.arange(columns, columns + rows)
    while tableau[-1, entering := tableau[-1, :-1].argmin()] < -_TINY:
        column = tableau[:, entering].copy()
        usable = np.flatnonzero(column[:-1] > _TINY)
        leaving = usable[(tableau[usable, -1] / column[usable]).argmin()]
        pivot_row = tableau[leaving] / column[leaving]
        tableau -= column[:, None] * pivot_row
        tableau[leaving], basis[leaving] = pivot_row, entering
    ours, theirs = tableau[-1, columns:-1], totals(basis, tableau[:-1, -1], columns + rows)[:columns]
    ours, theirs = np.where(ours > _TINY, ours, 0), np.where(theirs > _TINY, theirs, 0)
    return ours / ours.sum(), theirs / theirs.sum()
