"""Ticks a second on one core, beside the real engine if Debian's `robocode` is installed, or else the Python twin.

python benchmarks/robocode.py [--twin]
"""

import argparse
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--twin", action="store_true", help="compare with the twin even if Robocode is installed")
    real = not parser.parse_args().twin and driver.installed()
    peers = real_speeds() if real else [twin_speed(robots) for robots in LINEUPS]
    print(f"{'ticks a second':<22}{'arena':>12}{'real engine' if real else 'Python twin':>14}{'ratio':>8}")
    for robots, peer in zip([*LINEUPS, *OURS_ONLY], [*peers, *[None] * len(OURS_ONLY)], strict=True):
        name, speed = " v ".join(robots) if len(robots) == 2 else f"melee of {len(robots)}", arena_speed(robots)
        print(f"{name:<22}{speed:>12,.0f}" + (f"{peer:>14,.0f}{speed / peer:>8,.0f}" if peer else ""))


if __name__ == "__main__":
    main()
