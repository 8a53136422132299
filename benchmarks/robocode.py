"""Ticks a second on one core, beside the real engine if Debian's `robocode` is installed, or else the Python twin.

python benchmarks/robocode.py [--twin | --against PYTHON]
"""

import argparse
import itertools
import json
import statistics
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from combatlab import robocode
from tests.robocode import twin
from tests.robocode.real_engine import driver

SAMPLES = ["Crazy", "Fire", "MyFirstRobot", "VelociRobot", "SpinBot", "Walls"]
LINEUPS = [["Crazy", "SpinBot"], ["Crazy", "Walls"], ["Fire", "SpinBot"], SAMPLES]
OURS_ONLY = [["TestRobot", "SpinBot"], ["TestRobot", "Walls"], ["TestRobot", *SAMPLES]]
REPEATS = 3  # of which the fastest counts, for every engine


def arena_speed(robots: Sequence[str]) -> float:
    robocode.battle(robots, rounds=1)
    speeds = []
    for seed in range(REPEATS):
        began = time.process_time()
        ticks = robocode.battle(robots, rounds=2000 // len(robots), seed=seed)["ticks"][0]
        speeds.append(ticks / (time.process_time() - began))
    return max(speeds)


def twin_speed(robots: Sequence[str]) -> float:
    speeds = []
    for seed in range(REPEATS):
        starts = [(100 + 120 * slot, 100 + 70 * slot + seed, 50 * slot + 7) for slot in range(len(robots))]
        game, began = twin.Round(robots, starts), time.process_time()
        game.play()
        speeds.append(game.tick / (time.process_time() - began))
    return max(speeds)


def real_speeds() -> list[float]:
    """By the wall clock from a battle's first round, after a battle that warms up Java's compiler.

    The 150 ticks that the engine plays after each round count in its favour.
    """
    jobs = [(robots, 8 // len(robots), None) for robots in LINEUPS for _ in range(REPEATS)]
    speeds = [battle["ticks"] / battle["seconds"] for battle in driver.run([(SAMPLES, 4, None), *jobs])[1:]]
    return [max(speeds[first : first + REPEATS]) for first in range(0, len(speeds), REPEATS)]


_SERVER = """
import json, sys, time
from combatlab import robocode
exec(sys.argv[1])
for line in sys.stdin:
    robots, rounds, seed = json.loads(line)
    began = time.process_time()
    scores = robocode.battle([globals().get(name, name) for name in robots], rounds, seed)
    print(json.dumps([time.process_time() - began, scores.to_numpy().tolist()]), flush=True)
"""


def compare_versions(python: str, battles: int = 11) -> None:
    """Both versions play each battle in turn, so that a busy machine slows them alike."""
    manual = (Path(__file__).parents[1] / "docs" / "robocode.md").read_text(encoding="utf-8")
    orbiter = manual[manual.index("def turn_to") : manual.index("scores = ")]  # the robot in Python that it shows
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with (
        subprocess.Popen([python, "-P", "-c", _SERVER, orbiter], **pipes) as other,
        subprocess.Popen([sys.executable, "-P", "-c", _SERVER, orbiter], **pipes) as ours,
    ):

        def play(server: subprocess.Popen, robots: Sequence[str], seed: int) -> list:
            rounds = 10 if "Orbiter" in robots else 4000 // len(robots) ** 2
            print(json.dumps([robots, rounds, seed]), file=server.stdin, flush=True)
            return json.loads(server.stdout.readline())

        print(f"{'times the other version':<24}{'median':>8}{'quartiles':>14}  same scores")
        for robots in [*LINEUPS, *OURS_ONLY, ["Orbiter", "SpinBot"]]:
            pairs = [(play(other, robots, seed), play(ours, robots, seed)) for seed in range(battles)]
            low, median, high = statistics.quantiles(theirs[0] / mine[0] for theirs, mine in pairs)
            same = all(theirs[1] == mine[1] for theirs, mine in pairs)
            print(f"{name_of(robots):<24}{median:>8.2f}{low:>6.2f} to {high:.2f}  {same}")


def name_of(robots: Sequence[str]) -> str:
    return " v ".join(robots) if len(robots) == 2 else f"melee of {len(robots)}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--twin", action="store_true", help="compare with the twin even if Robocode is installed")
    parser.add_argument("--against", metavar="PYTHON", help="compare with the combatlab of another environment")
    options = parser.parse_args()
    if options.against:
        return compare_versions(options.against)
    real = not options.twin and driver.installed()
    peers = real_speeds() if real else [twin_speed(robots) for robots in LINEUPS]
    print(f"{'ticks a second':<22}{'arena':>12}{'real engine' if real else 'Python twin':>14}{'ratio':>8}")
    for robots, peer in itertools.zip_longest([*LINEUPS, *OURS_ONLY, ["Surfer", "TestRobot"]], peers):
        name, speed = name_of(robots), arena_speed(robots)
        print(f"{name:<22}{speed:>12,.0f}" + (f"{peer:>14,.0f}{speed / peer:>8,.0f}" if peer else ""))


if __name__ == "__main__":
    main()
