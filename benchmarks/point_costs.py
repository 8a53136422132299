"""The black box against its twin, our model against logistic regression and the truth, the loop, and a million matches.

python benchmarks/point_costs.py [games] [prediction] [coverage] [balance] [large]
"""

import json
import os
import subprocess
import sys
import tempfile
import time
import warnings
from functools import partial
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

from combatlab import point_costs, wizard_wars
from combatlab.lab.seeds import game_seeds
from combatlab.point_costs import EXAMPLE, BlackBox, cost_intervals, play_games, read_matches
from combatlab.point_costs.model import fit_model
from tests.point_costs import invented, twin

BLOCK = 50_000


def games() -> None:
    box = BlackBox()
    costs = box.strengths / 42
    play_games(box, 10, costs)
    start = time.process_time()
    play_games(box, 500_000, costs)
    ours = 500_000 / (time.process_time() - start)
    prices, strengths, even = costs.tolist(), box.strengths.tolist(), [1.0] * 4
    start = time.process_time()
    for red, blue, luck in game_seeds(0, range(30_000)).reshape(-1, 3):
        first = twin.budget_list(red, prices[:4], 1, 5, even) + [0] * 4
        second = [0] * 4 + twin.budget_list(blue, prices[4:], 1, 5, even)
        twin.result(luck, first, second, strengths, 0.05, 0.1)
    plain = 10_000 / (time.process_time() - start)
    print(f"black box, lists included: {ours:,.0f} games a second; twin {plain:,.0f}; ratio {ours / plain:.0f}")


def prediction(tables: int = 5, test: int = 2000) -> None:
    battles = read_matches(EXAMPLE).matches
    sources = {
        **{name: (lambda size, seed, game=game: game(size, seed)[0]) for name, game in invented.GAMES.items()},
        "StarCraft II": lambda size, seed: battles[np.random.default_rng(seed).permutation(len(battles))[:size]],
    }
    rows = []
    warnings.simplefilter("ignore")  # logistic regression does not converge on counts of 100,000
    for name, source in sources.items():
        for size in (300, 3000):
            for seed in range(100, 100 + tables):
                matches = source(size + test, seed)
                gaps, training, held_out = matches.first.astype(float) - matches.second, matches[:size], matches[size:]
                peer = LogisticRegression(max_iter=5000).fit(gaps[:size], training.result).predict_proba(gaps[size:])
                ours = fit_model(training).chances(held_out)[:, 2]
                losses = [log_loss(held_out.result, chances) for chances in (peer[:, 1], ours)]
                hits = [np.mean((chances > 0.5) == held_out.result) for chances in (peer[:, 1], ours)]
                rows.append((name, size, *losses, *hits))
    columns = ["game", "matches", "logistic loss", "our loss", "logistic accuracy", "our accuracy"]
    print(pd.DataFrame(rows, columns=columns).groupby(columns[:2], sort=False).mean().round(3).to_string())


def coverage(tables: int = 200, first_seed: int = 10_000) -> None:
    """How often the 95% intervals hold the true costs, in per cent."""
    usual, wide = np.array([5, 8, 12, 18, 25, 35]), np.geomspace(1, 50, 6)
    kinds = {
        "costs 5 to 35": {"values": usual},
        "more luck": {"values": usual, "sharpness": 3},
        "difference decides": {"values": usual, "ratio": False},
        "fiftyfold": {"values": wide},
        "ten rematches": {"values": usual, "rematches": 10},
    }
    for name, kind in kinds.items():
        for size in (100, 300, 2000):
            hits, widths = [], []
            for seed in range(first_seed, first_seed + tables):
                matches, values = invented.priced(size, seed, **kind)
                found = cost_intervals(matches, values @ matches.average_list())
                hits.append((found["low"] <= values) & (values <= found["high"]))
                widths.append((found["high"] - found["low"]) / values.mean())
            each = 100 * np.mean(hits, axis=0)
            width = f"width {np.mean(widths):.2f} of the mean cost"
            print(f"{name:18} {size:5} matches: {each.mean():.1f}, by unit {each.round(1)}; {width}", flush=True)


def balance() -> None:
    """Wizard Wars under `greedy`, tuned against the equilibrium."""
    market = wizard_wars.Market("greedy", workers=1)
    start = time.process_time()
    print(point_costs.balance(market, market.factions, games=250_000, against="equilibrium"))
    print(f"{time.process_time() - start:.0f} CPU seconds")


def _counts(generator: np.random.Generator, values: np.ndarray) -> bytes:
    """Every unit in three lists of four, the slowest case."""
    counts = generator.integers(4, size=(2, BLOCK, len(values)))
    cells = np.full((BLOCK, 4 * len(values) + 2), ord(","), np.uint8)
    cells[:, ::2], cells[:, -1] = np.column_stack([*counts, _won(generator, *counts @ values)]) + ord("0"), ord("\n")
    return cells.tobytes()


def _lists(generator: np.random.Generator, values: np.ndarray, item: str, row: str) -> bytes:
    """Ten types to a list."""
    picks = generator.random((2, BLOCK, len(values)), np.float32).argpartition(10)[:, :, :10]
    counts = generator.integers(1, 4, picks.shape)
    items = np.array([[item % {"unit": unit, "n": n} for n in range(4)] for unit in range(len(values))], object)
    rows = zip(*items[picks, counts], _won(generator, *(values[picks] * counts).sum(axis=2)), strict=True)
    return "".join(row % (", ".join(first), ", ".join(second), won) for first, second, won in rows).encode()


def _won(generator: np.random.Generator, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return generator.random(BLOCK) < expit(8 * np.log(first / second))


def _write_matches(path: Path, matches: int, units: int, form: str) -> None:
    generator, values = np.random.default_rng(0), np.geomspace(1, 10, units)
    columns = ",".join(f"{side}_unit{unit}" for side in "ab" for unit in range(units))
    header, block = {
        "counts": (f"{columns},won\n", _counts),
        "text": ("a,b,won\n", partial(_lists, item="%(n)dx unit%(unit)d", row='"%s","%s",%d\n')),
        "JSON": ("", partial(_lists, item='"unit%(unit)d": %(n)d', row='{"a": {%s}, "b": {%s}, "won": %d}\n')),
    }[form]
    with path.open("wb") as file:
        file.write(header.encode())
        file.writelines(block(generator, values) for _ in range(matches // BLOCK))


def large(units: int = 100) -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "matches"
        for matches, form in ((1_000_000, "counts"), *((250_000, form) for form in ("counts", "text", "JSON"))):
            _write_matches(path, matches, units, form)
            command = [
                sys.executable,
                "-c",
                "from combatlab.command.cli import main; main()",
                "costs",
                str(path),
                "--json",
            ]
            process = subprocess.Popen(command, stdout=subprocess.PIPE)
            costs = json.load(process.stdout)["costs"]
            usage = os.wait4(process.pid, 0)[2]
            errors = np.log([costs[f"unit{unit}"] for unit in range(units)] / np.geomspace(1, 10, units))
            print(
                f"{matches:,} matches of {units} units as {form}: "
                f"{usage.ru_utime + usage.ru_stime:.0f} CPU seconds, {usage.ru_maxrss / 1e6:.1f} GB, "
                f"costs off by {errors.std():.1%}"
            )


if __name__ == "__main__":
    for part in (games, prediction, coverage, balance, large):
        if part.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            part()
