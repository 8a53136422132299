"""The documented functions and commands, each beside its floor, on a small input and on ten times the usual one.

A function's floor is the time that it spends in kernels plus pandas' making of one table, or else the library call that
is named. A command's floor is `python -c "import numba, pandas"`. Times are the processor's, the least of three; the
peak is of the memory that Python and numpy allocate. Run it from the checkout: python benchmarks/breadth.py [WORD ...]
"""

import subprocess
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import yaml
from sklearn.linear_model import LinearRegression, LogisticRegression

from combatlab import abstract_combat, point_costs, robocode, wargames, wizard_wars
from combatlab.lab import read_games
from combatlab.lab.files import PUBLISHED
from combatlab.lab.jit import Kernel


class Case(NamedTuple):
    name: str
    sizes: tuple[Any, ...]
    call: Callable[[Any], object]
    floor: Callable[[Any], object] | None = None


def seconds(call: Callable[[], object]) -> float:
    def once() -> float:
        start = time.process_time()
        call()
        return time.process_time() - start

    return min(once() for _ in range(3))


def in_kernels(call: Callable[[], object]) -> float:
    spent, plain = [], Kernel.__call__

    def timed(*arguments: Any, **options: Any) -> Any:
        start = time.thread_time()
        result = plain(*arguments, **options)
        spent.append(time.thread_time() - start)
        return result

    Kernel.__call__ = timed
    try:
        call()
    finally:
        del Kernel.__call__
    return sum(spent)


def games() -> Iterator[Case]:
    duels = {
        abstract_combat: (["AB", "NOK"], ["LP", "WEAKEST"], {"nodes": 3000}),
        wizard_wars: (["aggressive", "greedy"], ["script", "random"], {}),
        wargames: (["AGENT1", "GUARD"], ["RANDOM"], {"game": "KING"}),
        robocode: (["Crazy", "Walls"], ["TestRobot", "Fire"], {}),
    }
    for game, (pair, others, options) in duels.items():
        name, usual = game.__name__.partition(".")[2], 10 if game in (wizard_wars, robocode) else 100

        def play(n, game=game, pair=pair, options=options):
            return game.play_games(*pair, games=n, seed=5, **options)

        def rate(n, game=game, players=pair + others, options=options):
            return game.round_robin(players, games=n, seed=5, **options)

        yield Case(f"{name}.play_games", (2, 100 * usual), play)
        yield Case(f"{name}.round_robin", (2, 10 * usual), rate)
        for verb in "record", "watch":
            show = getattr(game, verb)
            yield Case(f"{name}.{verb}", ("one game",), lambda _, show=show, a=pair, k=options: show(a, seed=5, **k))
        if game is not robocode:
            start = game.new_game(seed=5)
            yield Case(f"{name}.new_game", (1, 1000), lambda n, game=game: [game.new_game(seed=s) for s in range(n)])
            yield Case(f"{name} playout", (1, 10_000), lambda n, start=start: [start.playout() for _ in range(n)])
    yield Case("abstract_combat.solve", ("2v2", "3v3"), lambda team: abstract_combat.solve(team, game=5))
    yield Case("abstract_combat.exploitability", (2, 20), lambda n: abstract_combat.exploitability("NOK", games=n))
    yield Case("robocode.battle", (1, 300), lambda n: robocode.battle(["TestRobot", "Walls"], rounds=n, seed=5))
    yield Case("wargames.evolve", (1, 50), lambda n: wargames.evolve("SIMPLE", generations=n, seed=5))
    file = wargames.definition_path("BRIDGE")
    text = Path(file).read_text()  # a comment that differs defeats the cache of parsed games
    yield Case(
        "wargames.parse_game",
        ("BRIDGE",),
        lambda _: wargames.parse_game(f"{text}\n# {time.time_ns()}"),
        lambda _: yaml.safe_load(text),
    )


def prices(folder: Path) -> Iterator[Case]:
    box, sizes = point_costs.BlackBox(), (200, 20_000)
    played = {n: point_costs.play_games(box, n, seed=5) for n in sizes}
    table, files = pd.read_csv(point_costs.EXAMPLE), {n: folder / f"{n}.csv" for n in (500, 50_000)}
    for n, file in files.items():
        table.sample(n, replace=n > len(table), random_state=5).to_csv(file, index=False)

    def regress(model, matches):
        return model.fit(matches.first - matches.second, matches.result > 0.5)

    def read_and_fit(n):
        pd.read_csv(files[n])
        return regress(LogisticRegression(max_iter=1000), read[n])

    read = {n: point_costs.read_matches(file).matches for n, file in files.items()}
    yield Case("point_costs.play_games", sizes, lambda n: point_costs.play_games(box, n, seed=5))
    for method, model in ("LS", LinearRegression()), ("ML", LogisticRegression(max_iter=1000)):
        yield Case(
            f"estimate_costs {method}, against scikit-learn",
            sizes,
            lambda n, method=method: point_costs.estimate_costs(played[n], [method]),
            lambda n, model=model: regress(model, played[n]),
        )
    yield Case(
        "read_matches, against read_csv",
        tuple(files),
        lambda n: point_costs.read_matches(files[n]),
        lambda n: pd.read_csv(files[n]),
    )
    yield Case("price_units, against both", tuple(files), lambda n: point_costs.price_units(files[n]), read_and_fit)
    stored = sorted(PUBLISHED.glob("step/data/*.gz"), key=lambda file: file.stat().st_size)
    yield Case(
        "read_games, against read_csv",
        (0, -1),
        lambda index: read_games(stored[index]),
        lambda index: pd.read_csv(stored[index], skiprows=1),
    )


# A child's peak memory starts at its parent's, so a small process stands between.
_MEASURE = """import os, subprocess, sys
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL).pid, 0)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
sys.exit(status != 0)"""


def process(*words: str) -> list[float]:
    """The seconds and the megabytes of a new Python process."""
    command = [sys.executable, "-c", _MEASURE, sys.executable, *words]
    return min([float(word) for word in subprocess.check_output(command).split()] for _ in range(3))


def commands(folder: Path) -> Iterator[tuple[str, list[str]]]:
    for words in ["--help"], ["list"], ["init", str(folder / "copies")], ["costs", str(point_costs.EXAMPLE)]:
        yield f"combatlab {words[0]}", ["-m", "combatlab", *words]
    pairs = {"abstract_combat": "'AB', 'RAND'", "wizard_wars": "'random', 'random'", "wargames": "'AGENT1', 'GUARD'"}
    for game, pair in (pairs | {"robocode": "'Crazy', 'Walls'"}).items():
        yield f"a first game of {game}", ["-c", f"from combatlab import {game}; {game}.play_games({pair}, games=1)"]


def main(words: list[str]) -> None:
    def wanted(name: str) -> bool:
        return not words or any(word in name for word in words)

    def show(name: str, size: object, taken: float, floor: float, peak: float) -> None:
        print(f"{name:42} {size!s:>9} {1000 * taken:9.1f} ms {taken / floor:7.1f} x floor {peak:7.1f} MB", flush=True)

    one_table = seconds(lambda: pd.DataFrame({str(column): np.zeros(2) for column in range(20)}))
    with tempfile.TemporaryDirectory() as scratch:
        imports = process("-c", "import numba, pandas")[0]
        for name, arguments in commands(Path(scratch)):
            if wanted(name):
                taken, peak = process(*arguments)
                show(name, "", taken, imports, peak)
        for case in filter(lambda case: wanted(case.name), [*games(), *prices(Path(scratch))]):
            for size in case.sizes:

                def call(case=case, size=size):
                    return case.call(size)

                taken = seconds(call)
                floor = seconds(lambda c=case, s=size: c.floor(s)) if case.floor else in_kernels(call) + one_table
                tracemalloc.start()
                call()
                peak = tracemalloc.get_traced_memory()[1] / 2**20
                tracemalloc.stop()
                show(case.name, size, taken, floor, peak)


if __name__ == "__main__":
    main(sys.argv[1:])
