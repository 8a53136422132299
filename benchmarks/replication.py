"""The CPU time of playing every published game again, estimated from a seeded sample.

Each simulation's jobs are drawn in proportion to their games, and a stretch of each is timed, long enough to hide the
cost of a call. Compiling and the notebooks' own work are left out. Given the Python of another install, it times the
same stretches there too, turn about; both versions must be able to play the games in --figures.

    python benchmarks/replication.py [--figures FOLDER] [--against PYTHON]
"""

import argparse
import contextlib
import gzip
import json
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
from numba.core import event

from combatlab.lab.errors import InputError
from combatlab.lab.jobs import Job

LEAST_SECONDS, LEAST_DRAWS = 0.1, 3


def description(file: Path) -> dict:
    with gzip.open(file, "rt") as lines:
        return json.loads(lines.readline().removeprefix("#"))["job"]


def sample(figures: Path, draws: int) -> pd.DataFrame:
    """A row per draw: a job, a place in it from 0 to 1, and the number of games that the draw stands for."""
    files = sorted(figures.glob("*/data/*.csv.gz"))
    jobs = pd.DataFrame([{"file": file, "paper": file.parts[-3], **description(file)} for file in files])
    jobs["function"] = jobs["function"].str.replace(r"^.*[:.]", "", regex=True)  # a job's name, in any version
    kinds, rng, parts = jobs.groupby(["paper", "function"]), np.random.default_rng(0), []
    weights = np.sqrt(kinds["games"].sum())
    for kind, own in kinds:
        count, ends = max(LEAST_DRAWS, round(draws * weights[kind] / weights.sum())), own["games"].cumsum().to_numpy()
        evenly = (np.arange(count) + rng.random(count)) * ends[-1] / count
        drawn = own.iloc[np.searchsorted(ends, evenly, "right")]
        parts.append(drawn.assign(place=rng.random(count), stands_for=ends[-1] / count))
    return pd.concat(parts, ignore_index=True)


def seconds(file: Path, start: int, stop: int) -> float:
    """CPU seconds for these games, played twice if a module, a kernel or fresh memory can have taken much of them."""
    job, times = Job.from_description(file.name, description(file)), []
    for _ in range(2):
        with event.install_recorder("numba:compiler_lock") as compiler:
            modules, started = len(sys.modules), time.process_time()
            job.play(range(start, stop))
            times.append(time.process_time() - started)
        if not compiler.buffer and modules == len(sys.modules) and not LEAST_SECONDS <= times[0] < 1:
            break
    return min(times)


def serve() -> None:
    """Time what another process asks for."""
    for line in sys.stdin:
        file, start, stop = json.loads(line)
        print(seconds(Path(file), start, stop), flush=True)


def measure(draw: pd.Series, other: subprocess.Popen | None) -> dict[str, float]:
    """The seconds that a draw stands for, in this version and in the other."""
    file, games, length = draw["file"], draw["games"], 1
    while True:
        start = int(draw["place"] * (games - length + 1))
        taken = seconds(file, start, start + length)
        if taken >= LEAST_SECONDS or length == games:
            break
        length = min(games, 3 * length)
    times = {"this": taken}
    if other:
        print(json.dumps([str(file), start, start + length]), file=other.stdin, flush=True)
        times["other"] = float(other.stdout.readline())
    return {name: value / length * draw["stands_for"] for name, value in times.items()}


def report(timed: pd.DataFrame) -> None:
    """Intervals come from resampling each simulation's draws, and leave out the machine's own changes of pace."""
    versions, rng = [name for name in ("this", "other") if name in timed], np.random.default_rng(0)
    for paper, own in [*timed.groupby("paper"), ("all", timed)]:
        kinds = [kind[versions].to_numpy() / 60 for _, kind in own.groupby(["paper", "function"])]
        totals = sum(kind.sum(axis=0) for kind in kinds)
        again = sum(kind[rng.integers(len(kind), size=(2000, len(kind)))].sum(axis=1) for kind in kinds)
        found = [(f"{name} version, core-minutes", totals[i], again[:, i], ".0f") for i, name in enumerate(versions)]
        if len(versions) == 2:
            found.append(("this over the other", totals[0] / totals[1], again[:, 0] / again[:, 1], ".2f"))
        print(f"{paper}: {own['stands_for'].sum():,.0f} games, {len(own)} draws")
        for name, value, resampled, spec in found:
            low, high = np.percentile(resampled, [2.5, 97.5])
            print(f"  {name:30}{value:{spec}} ({low:{spec}} to {high:{spec}})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--figures", type=Path, default=Path(__file__).parents[1] / "figures")
    parser.add_argument("--against", metavar="PYTHON")
    parser.add_argument("--draws", type=int, default=150)
    parser.add_argument("--serve", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.serve:
        return serve()
    if not any(options.figures.glob("*/data/*.csv.gz")):
        parser.error(f"{options.figures} holds no published games")
    command, pipes = [options.against, __file__, "--serve"], {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    rows, gone = [], []
    with subprocess.Popen(command, **pipes, text=True) if options.against else contextlib.nullcontext() as other:
        for _, draw in sample(options.figures, options.draws).iterrows():
            try:
                rows.append({**draw, **measure(draw, other)})
            except InputError:
                gone.append(draw["function"])
            print(f"\r{len(rows) + len(gone)} draws timed", end="", file=sys.stderr)
    print(file=sys.stderr)
    report(pd.DataFrame(rows))
    if gone:
        print(f"Left out: {len(gone)} draws of games that this version does not play ({', '.join(sorted(set(gone)))})")


if __name__ == "__main__":
    main()
