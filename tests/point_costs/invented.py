"""Invented games with known unit values, shaped like the tables that designers keep."""

import random
from types import SimpleNamespace

import numpy as np
import pandas as pd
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


def _product(units):
    return units.health**0.6 * units.damage**0.5 * 1.12**units.armour * 1.4**units.flies


def _sum(units):
    return units.health + units.damage + 2.5 * units.armour + 5 * units.flies + 4 * (units.kind == "archer")


def _square_law(units):
    return np.sqrt(units.health / (1 - 0.2 * units.armour) * units.damage * (1 + units.flies * units.damage / 6))


WORTHS = {"product": _product, "sum": _sum, "square law": _square_law}


def random_units(count, seed):
    generator = np.random.default_rng([seed, 7])
    numbers = {"health": (2, 21), "damage": (1, 9), "armour": (0, 4), "banner": (1, 6)}  # the last does nothing
    columns = {name: generator.integers(*span, count).astype(float) for name, span in numbers.items()}
    columns |= {"flies": generator.random(count) < 0.35, "kind": generator.choice(["archer", "beast", "spear"], count)}
    return pd.DataFrame(columns, pd.Index([f"unit{index}" for index in range(count)], name="unit"))


def described(matches, seed, worth="product", played=40, unseen=20, allowance=0.05, values=None):
    """Matches of up to four types a side, and the statistics and values of their units and of `unseen` more."""
    generator, units = np.random.default_rng(seed), random_units(played + unseen, seed)
    if values is None:
        values = WORTHS[worth](units) * generator.lognormal(0, allowance, len(units))
    own = values.to_numpy()[:played]
    first, second = _few_types(generator, matches, played, 4) * generator.integers(1, 5, (2, matches, played))
    found, _ = _finish(generator, first, second, 5 * np.log((first @ own) / (second @ own)), own)
    return found, units, values


def varying(worth):
    """A `play` that takes statistics, in which the ratio of the lists' worths decides."""

    def play(first, second, seed, stats):
        ours, theirs = (
            sum(count * WORTHS[worth](SimpleNamespace(**stats[unit])) for unit, count in (+side).items())
            for side in (first, second)
        )
        return random.Random(seed).random() < ours**6 / (ours**6 + theirs**6)

    return play


GAMES = {game.__name__: game for game in (ratio, draft, hordes, duels, logistic)}
