"""Invented games with known unit values, shaped like the tables that designers keep."""

import numpy as np
from scipy.special import expit

from combatlab.point_costs import Matches


def _finish(generator, first, second, margin, values):
    units = [f"unit{index}" for index in range(first.shape[1])]
    return Matches(units, first, second, generator.random(len(margin)) < expit(margin)), values


def _few_types(generator, matches, units, most):
    order = generator.random((2, matches, units)).argsort(axis=2)
    return order < generator.integers(1, most + 1, (2, matches, 1))


def ratio(matches, seed, units=6, sharpness=6.0):
    """0 to 3 of each type, and the ratio of strengths decides."""
    generator = np.random.default_rng(seed)
    values = np.geomspace(1, 5, units)
    first, second = generator.integers(0, 4, (2, matches, units))
    margin = sharpness * np.log((first @ values + 1e-3) / (second @ values + 1e-3))
    return _finish(generator, first, second, margin, values)


def draft(matches, seed, units=60):
    """Five different heroes a side, whose small effects add up."""
    generator = np.random.default_rng(seed)
    values = generator.normal(0, 0.3, units)
    order = generator.random((matches, units)).argsort(axis=1)
    first, second = order < 5, (order >= 5) & (order < 10)
    return _finish(generator, first, second, first @ values - second @ values + 0.1, values)


def hordes(matches, seed, units=24):
    """Battles of every size, with counts from 1 to 100,000."""
    generator = np.random.default_rng(seed)
    values = np.geomspace(1, 1000, units)
    size = 10 ** generator.uniform(2, 4.5, (1, matches, 1)) * generator.lognormal(0, 0.8, (2, matches, units))
    first, second = np.clip(np.round(size / values**0.8), 1, 100_000) * _few_types(generator, matches, units, 4)
    return _finish(generator, first, second, 2 * np.log((first @ values) / (second @ values)) - 0.3, values)


def duels(matches, seed, units=50):
    """Up to three types a side, bought at rough prices, with counters, swarming, and a few miswritten results."""
    generator = np.random.default_rng(seed)
    values = generator.lognormal(1.5, 0.9, units)
    prices = values * generator.lognormal(0, 0.35, units)
    shares = _few_types(generator, matches, units, 3) * generator.uniform(0.3, 1, (2, matches, units))
    shares /= shares.sum(axis=2, keepdims=True)
    first, second = np.ceil(shares * generator.uniform(40, 160, (1, matches, 1)) / prices)
    counters = generator.normal(0, 1, (units, units))
    margin = 3 * np.log((first**1.1 @ values) / (second**1.1 @ values))
    margin += np.einsum("mu,uv,mv->m", shares[0], counters - counters.T, shares[1], optimize=True)
    return _finish(generator, first, second, np.where(generator.random(matches) < 0.03, -margin, margin), values)


def logistic(matches, seed, units=30):
    """Exactly logistic regression's own model, in which some units harm their side."""
    generator = np.random.default_rng(seed)
    values = generator.normal(0.15, 0.25, units)
    first, second = generator.poisson(0.8, (2, matches, units))
    return _finish(generator, first, second, (first - second) @ values, values)


def priced(matches, seed, values, sharpness=6.0, rematches=1, ratio=True):
    """0 to 3 of each type at known values. A pairing's rematches share an edge that no costs explain."""
    generator = np.random.default_rng(seed)
    lists = generator.integers(0, 4, (2, matches // rematches, len(values)))
    ours, theirs = lists @ values + 1e-3
    margin = sharpness * (np.log(ours / theirs) if ratio else (ours - theirs) / ours.mean())
    margin += generator.normal(0, 1.5, len(margin)) * (rematches > 1)
    return _finish(generator, *np.repeat(lists, rematches, axis=1), np.repeat(margin, rematches), values)


GAMES = {game.__name__: game for game in (ratio, draft, hordes, duels, logistic)}
