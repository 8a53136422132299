"""The price formula on units that it never saw, beside the best rule of health times damage.

python benchmarks/price_formula.py [tables] [invented] [wizards] [war_game] [harmless]

Each part prints the mean error of both, and how often the formula's 95% intervals hold the true worth. The rule is
`a * (health * damage) ** b + c`, fitted to the very units on which it is judged, which flatters it.
"""

import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

import numpy as np
import pandas as pd
from scipy.optimize import least_squares

from combatlab import point_costs, wargames, wizard_wars
from combatlab.lab import stats
from combatlab.wizard_wars.paper import TABLE_VIII
from tests.point_costs import invented as games

WAR_RANGES = {"hit_points": (2, 8), "damage": (2, 4), "move": (1, 3), "range": (1, 3), "armour": (0, 1)}
WAR_GAME = """
format: 1
name: FIELD
geometry: square
terrain: {clear: {symbol: "."}}
board: |
  . . . . . . .
  . . . . . . .
  . . . . . . .
  . . . . . . .
  . . . . . . .
  . . . . . . .
  . . . . . . .
pieces:
  a: {symbol: A, move: 2, hit_points: 4, score: 100, damage: [1, 2, 3]}
  b: {symbol: B, move: 1, hit_points: 2, score: 100, damage: [1, 2, 3], range: 3}
  c: {symbol: C, move: 3, hit_points: 6, score: 100, damage: [1, 2, 3]}
  d: {symbol: D, move: 1, hit_points: 8, score: 100, damage: [1, 2, 3], armour: 1}
  e: {symbol: E, move: 2, hit_points: 3, score: 100, damage: [1, 2, 3], range: 2}
  f: {symbol: F, move: 2, hit_points: 5, score: 100, damage: [2, 4, 6]}
setup: |
  . A B C D E F
  . . . . . . .
  . . . . . . .
  . . . . . . .
  . . . . . . .
  . . . . . . .
  f e d c b a .
ending: {turns: 20}
"""


def rule_errors(units: pd.DataFrame, health: str) -> pd.Series:
    """The best rule's errors. As for the formula, each `roster` has a scale of its own."""

    def gaps(numbers: np.ndarray) -> pd.Series:
        gap = np.log((units[health] * units["damage"]) ** numbers[0] + np.exp(numbers[1])) - np.log(units["truth"])
        return gap - gap.groupby(units["roster"].to_numpy()).transform("mean")

    return np.expm1(gaps(least_squares(gaps, [0.5, 0]).x)).abs()


def report(name: str, units: pd.DataFrame, health: str = "health") -> None:
    """Units of one roster share their luck, so a roster is one sample."""
    scores = {
        "formula off by": (units["value"] / units["truth"] - 1).abs(),
        "rule off by": rule_errors(units, health),
        "intervals cover": units["truth"].between(units["low"], units["high"]),
    }
    means = {
        key: stats.mean(100 * each.groupby(units["roster"].to_numpy()).mean(), (0, 100)) for key, each in scores.items()
    }
    print(f"{name}, {len(units)} units: " + "; ".join(f"{key} {mean:.1f}%" for key, mean in means.items()), flush=True)


def on_scale(formula: point_costs.Formula, units: pd.DataFrame, truth: pd.Series, roster: int) -> pd.DataFrame:
    """A roster's worths are known only in proportion to each other."""
    priced = formula.prices(units).join(units)
    return priced.assign(truth=truth * np.exp(np.log(priced["value"] / truth).mean()), roster=roster)


def tables(count: int = 10) -> None:
    """From a table of matches. Each unit strays from its game's formula by 5%."""
    for worth in games.WORTHS:
        for played, size in ((40, 4000), (15, 1000)):
            rows = []
            for seed in range(1000, 1000 + count):
                matches, units, values = games.described(size, seed, worth, played)
                found = point_costs.price_units(matches, stats=units, budget=values[:played] @ matches.average_list())
                priced = found.table.rename(columns={"estimate": "value"}).join(units).assign(truth=values, roster=seed)
                rows.append(priced[priced["lists"] == 0])
            report(f"{worth}, {size:,} matches of {played} units", pd.concat(rows, ignore_index=True))


def invented() -> None:
    """From a `play` of our own, with no allowances."""
    own = games.random_units(12, 0)
    for worth, truth in games.WORTHS.items():
        formula = point_costs.price_formula(games.varying(worth), {"all": list(own.index)}, stats=own, progress=False)
        rosters = [games.random_units(12, seed) for seed in range(1, 21)]
        rows = [on_scale(formula, units, truth(units), at) for at, units in enumerate(rosters)]
        report(worth, pd.concat(rows, ignore_index=True))


def measured(market: object, formula: point_costs.Formula, units: pd.DataFrame, games: int, seed: int) -> pd.Series:
    """The worths in a roster's own games, between lists of mixed tastes and purses. Its luck counts as our error."""
    generator, names, prices = np.random.default_rng(seed), list(market.factions), formula.prices(units)["value"]
    prices = {faction: 10 * prices[own].to_numpy() / prices.mean() for faction, own in market.factions.items()}
    sides = generator.integers(len(names), size=games)
    sides = np.stack([sides, (sides + generator.integers(1, max(2, len(names)), games)) % len(names)])

    def bought(faction: str) -> dict[str, int]:
        own = market.factions[faction]
        dearer = np.minimum(prices[faction] * generator.lognormal(0, 0.2), 60)
        tastes, room = (
            generator.lognormal(0, 1, len(own)),
            market.room[faction] if isinstance(market.room, dict) else None,
        )
        counts = point_costs.budget_lists(generator.integers(2**62, size=1), dearer, 60, 5, tastes, room)[0]
        return dict(zip(own, counts.tolist(), strict=True))

    lists = [[bought(names[faction]) for faction in side] for side in sides]
    results = market.many(*lists, None, seed, stats=units.to_dict("index"))
    counts = [[[army.get(unit, 0) for unit in units.index] for army in side] for side in lists]
    return point_costs.estimate_costs(point_costs.Matches(units.index, *counts, results))["ML"]


def new_units(formula: point_costs.Formula, generator: np.random.Generator, size: int) -> pd.DataFrame:
    """Each statistic is drawn on its own from those that the formula saw, so these units are new."""
    return pd.DataFrame({key: generator.choice(seen, size) for key, seen in formula.seen.items()})


def least_error(market: object, formula: point_costs.Formula, pool: int = 36, rosters: int = 18) -> None:
    """What even a perfect formula would be off by: how far one unit's worth moves from roster to roster."""
    generator, size, logs = np.random.default_rng(2), len(formula.units), []
    units = new_units(formula, generator, pool)
    drawn = np.concatenate([generator.permutation(pool) for _ in range(rosters * size // pool)]).reshape(rosters, size)
    for roster, rows in enumerate(drawn):
        logs += list(
            np.log(measured(market, formula, units.iloc[rows].set_axis(formula.units.index), 5000, 200 + roster))
        )
    design = np.hstack([np.eye(pool)[drawn.ravel()], np.eye(rosters).repeat(size, axis=0)])
    fitted, _, rank, _ = np.linalg.lstsq(design, logs)
    # Fitting each unit's usual worth hides a part of the gaps, which the degrees of freedom restore.
    gaps = (logs - design @ fitted) * np.sqrt((len(logs) - rosters) / (len(logs) - rank))
    error = stats.mean(100 * np.abs(np.expm1(gaps)).reshape(rosters, size).mean(axis=1), (0, 100))
    print(f"The same {pool} units in {rosters} rosters are off their own usual worth by {error:.1f}%", flush=True)


def simulated(name: str, market: object, health: str, ranges: dict, rosters: int) -> point_costs.Formula:
    start = time.process_time()
    formula = point_costs.price_formula(market, market.factions, ranges=ranges, progress=False)
    print(
        f"{name}, in {time.process_time() - start:.0f} CPU seconds: {formula.text}\nIts own error: {formula.error:.1f}"
    )
    generator, rows = np.random.default_rng(1), []
    for roster in range(rosters):
        units = new_units(formula, generator, len(formula.units)).set_axis(formula.units.index)
        rows.append(on_scale(formula, units, measured(market, formula, units, 5000, roster), roster))
    report(name, pd.concat(rows, ignore_index=True), health)
    return formula


def wizards() -> None:
    """Wizard Wars under `greedy`; and STEP's twelve units, which are in none of the rosters, beside its experts."""
    market = wizard_wars.Market("greedy", workers=1)
    formula = simulated("Wizard Wars", market, "health", {}, 24)
    truth = measured(market, formula, formula.units, 10_000, 99)
    prices = TABLE_VIII.assign(formula=pd.Series(formula.costs))
    gaps = np.log(prices.div(truth, axis=0))
    print(prices.assign(measured=truth * 10 / truth.mean()).round(1).to_string())
    print("Off the measured worth, in per cent:", (100 * np.expm1(gaps - gaps.mean()).abs().mean()).round(1).to_dict())
    print("Rank correlation with the formula:", prices.corr("spearman")["formula"].round(2).to_dict())
    least_error(market, formula)


def war_game() -> None:
    simulated("A war game", wargames.Market(wargames.parse_game(WAR_GAME)), "hit_points", WAR_RANGES, 16)


def harmless() -> None:
    """The same game with pieces that cannot get through armour, whose worth depends on the enemy alone."""
    ranges = WAR_RANGES | {"damage": (1, 4)}
    simulated("With harmless pieces", wargames.Market(wargames.parse_game(WAR_GAME)), "hit_points", ranges, 16)


if __name__ == "__main__":
    for part in (tables, invented, wizards, war_game, harmless):
        if part.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            part()
