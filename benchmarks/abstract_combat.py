"""Nodes a second of AB, RAB and MC, beside the same alpha-beta in plain C and in the Python twin.

Run it from the checkout: .venv/bin/python benchmarks/abstract_combat.py. It needs a C compiler, as `cc`.
"""

import ctypes
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np

from combatlab.abstract_combat import Player, play_games
from combatlab.abstract_combat.players import MAX_NODES, Mind, Turn, complete
from combatlab.abstract_combat.players.ranking import worth_table
from combatlab.abstract_combat.rules.combat import DEFENCE_LEVELS, TENTHS
from combatlab.abstract_combat.rules.scenario import Scenario
from combatlab.lab.seeds import game_seeds

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.abstract_combat import twin

# Team, defence, and a depth that takes about the paper's budget.
CASES = [("3v3", "none", 5), ("3v3", "medium", 3), ("4v4", "none", 3), ("4v4", "medium", 2)]
STARTS = 20
REPEATS = 5


def build_baseline():
    if not shutil.which("cc"):
        sys.exit("the baseline needs a C compiler: install one as cc")
    with tempfile.TemporaryDirectory() as folder:
        library = f"{folder}/baseline.so"
        source = Path(__file__).with_suffix(".c")
        subprocess.run(["cc", "-O3", "-march=native", "-shared", "-fPIC", source, "-o", library], check=True)
        deepen = ctypes.CDLL(library).deepen
    deepen.restype = ctypes.c_int64
    return deepen


def timed(function):
    started = time.process_time()
    result = function()
    return result, time.process_time() - started


def compare(baseline, team, defence, depth):
    """Nodes a second of each implementation, on the same opening searches."""
    scenario = Scenario(team, None, defence, "weapon")
    size, worth = scenario.size, worth_table("sqrt")
    battles, positions = scenario.starts(0, range(STARTS))
    teams = [
        np.stack([p["hp"][0] // TENTHS, b["attack"][0] // TENTHS, b["cooldown"][0]], 1)[:size].astype(np.int64)
        for b, p in zip(battles, positions, strict=True)
    ]
    player = complete(Player("AB", depth=depth), scenario, MAX_NODES)

    lots = (
        (game_seeds(0, range(STARTS * (REPEATS + 1)), team + defence) >> np.uint64(1) | np.uint64(1))
        .reshape(-1, STARTS)
        .tolist()
    )

    turns = [Turn.first(0, battles[n : n + 1], positions[n : n + 1], np.zeros(1, np.uint64)) for n in range(STARTS)]

    def ours(mind, lots):
        results = []
        for game, turn in enumerate(turns):
            mind.search["known_lot"], turn.nodes[0] = lots[game], 0
            mind.take(turn)
            results.append((int(turn.nodes[0]), int(mind.search["value"])))
        return results

    def in_c(lots, depth=depth):
        nodes, results = ctypes.c_int64(), []
        for units, lot in zip(teams, lots, strict=False):
            arguments = (
                *DEFENCE_LEVELS[defence],
                player.top_n,
                depth,
                ctypes.c_uint64(lot),
                worth.ctypes,
                ctypes.byref(nodes),
            )
            value = baseline(units.ctypes, size, *arguments)
            results.append((nodes.value, value))
        return results

    def in_python(lot, depth):
        searcher, state = twin.Searcher(0, twin.Rules(defence), player.top_n, lot), twin.start(*[teams[0].tolist()] * 2)
        values = [searcher.root_value(state, rounds) for rounds in range(1, depth + 1)]
        return [(searcher.nodes, values[-1])]

    def speed(runs):
        return max(sum(nodes for nodes, _ in results) / seconds for results, seconds in runs)

    mind = Mind(player, scenario, MAX_NODES)
    assert ours(mind, lots[0]) == in_c(lots[0]), "the baseline searches another tree"
    # In turns, so that noise hits both, and with new lots, so that neither remembers the last search.
    pairs = [(timed(partial(ours, mind, drawn)), timed(partial(in_c, drawn))) for drawn in lots[1:]]
    speeds = {"AB": speed(pair[0] for pair in pairs), "C": speed(pair[1] for pair in pairs)}
    shallow = 2 if (size, defence) == (3, "none") else 1
    python = timed(partial(in_python, lots[0][0], shallow))
    assert python[0] == in_c(lots[0][:1], shallow), "the twin searches another tree"
    speeds["twin"] = speed([python])
    for name in ("RAB", "MC"):
        other = Mind(name, scenario, 200_000)
        speeds[name] = speed(timed(partial(ours, other, drawn)) for drawn in lots[1:])
    return speeds


def wall_time(workers):
    started = time.perf_counter()
    play_games("RAB", "AB", games=300, workers=workers)
    return time.perf_counter() - started


def peak_memory(games):
    play_games("RAB", "AB", games=games, nodes=1000)
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def main():
    baseline = build_baseline()
    print("Million nodes a second on one core")
    print(f"{'':12}{'AB':>7}{'RAB':>7}{'MC':>7}{'C':>7}{'twin':>9}{'AB/C':>7}{'AB/twin':>9}")
    for team, defence, depth in CASES:
        s = {name: speed / 1e6 for name, speed in compare(baseline, team, defence, depth).items()}
        ratios = f"{s['AB'] / s['C']:7.2f}{s['AB'] / s['twin']:9.0f}"
        print(f"{team} {defence:8}{s['AB']:7.1f}{s['RAB']:7.1f}{s['MC']:7.1f}{s['C']:7.1f}{s['twin']:9.4f}{ratios}")
    if "--one-core" not in sys.argv:
        one, two = np.min([[wall_time(1), wall_time(2)] for _ in range(3)], axis=0)
        print(f"Two threads play {one / two:.2f} times as fast as one")
        print(f"Peak memory: {peak_memory(2_000):.0f} MB after 2,000 games, {peak_memory(20_000):.0f} MB after 20,000")


if __name__ == "__main__":
    main()
