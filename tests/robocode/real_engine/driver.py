"""Runs Debian's `robocode` package, the real engine. Nothing in the test suite needs it.

python -m tests.robocode.real_engine.driver 100 20    # compare 100 random rounds, and 20 from a grid of starts
"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

HERE = Path(__file__).parent
JAR = Path("/usr/share/java/robocode.jar")
HOME = Path("/usr/share/games/robocode")
STATE = ["x", "y", "heading", "gun_heading", "radar_heading", "velocity", "energy", "gun_heat"]
SAMPLES = ["Crazy", "Fire", "MyFirstRobot", "VelociRobot", "SpinBot", "Walls", "SittingDuck"]


def installed():
    return JAR.is_file() and HOME.is_dir() and shutil.which("javac") is not None


def run(jobs):
    """Play each (robots, rounds, starts or None); return dicts of trace, scores (rounded), ticks and seconds."""
    with tempfile.TemporaryDirectory() as name:
        home = Path(name)
        shutil.copytree(HOME / "robots" / "sample", home / "robots" / "sample")
        # On a busy machine the engine would make a slow robot skip its turn; allow each a second.
        (home / "config").mkdir()
        (home / "config" / "robocode.properties").write_text("robocode.cpu.constant=1000000000\n")
        (home / "jobs").write_text("".join(job_line(*job) for job in jobs))
        opened = ["sun.net.www.protocol.jar", "java.lang.reflect", "java.lang"]
        java = ["java", "-Djava.awt.headless=true", "-Djava.security.manager=allow"]
        java += [f"--add-opens=java.base/{package}=ALL-UNNAMED" for package in opened]
        for command in (
            ["javac", "-cp", JAR, "-d", home, HERE / "Recorder.java"],
            ["javac", "-cp", JAR, "-d", home / "robots", HERE / "Probe.java"],
            [*java, "-cp", f"{JAR}:{home}", "Recorder", home, "jobs", "out"],
        ):
            subprocess.run(command, cwd=home, check=True, capture_output=True)
        return list(read((home / "out").read_text()))


def job_line(robots, rounds, starts):
    names = ",".join(f"sample.{name}" if name in SAMPLES else "probe.Probe*" for name in robots)
    places = "" if starts is None else " " + ",".join(str(number) for start in starts for number in start)
    return f"{names} {rounds}{places}\n"


def read(text):
    rows = {"tick": [], "score": []}
    for line in text.splitlines():
        kind, *words = line.split()
        numbers = [float(word) for word in words]
        if kind == "end":
            trace = pd.DataFrame(rows["tick"], columns=["tick", "slot", *STATE])
            yield {"trace": trace, "scores": np.array(rows["score"]), "ticks": numbers[0], "seconds": numbers[1]}
            rows = {"tick": [], "score": []}
        else:
            rows[kind].append(numbers)


def random_round(seed, names):
    """Two to seven robots, some crowded together so that they ram."""
    rng = np.random.default_rng(seed)
    robots = [str(name) for name in rng.choice(names, rng.choice([2, 2, 2, 3, 4, 7]))]
    width, height = (764, 564) if rng.random() < 0.6 else (260, 260)
    starts = []
    while len(starts) < len(robots):
        x, y, heading = (int(number) for number in rng.integers([36, 36, 0], [width, height, 360]))
        if all(max(abs(x - other[0]), abs(y - other[1])) > 36 for other in starts):
            starts.append((x, y, heading))
    return robots, 1, starts


def grid_round(seed):
    """Round numbers for starts, so that robots, beams and bullets line up exactly and rounding decides."""
    rng = np.random.default_rng([seed, 1])
    robots = [str(name) for name in rng.choice(SAMPLES, rng.choice([2, 2, 2, 3]))]
    places = rng.permutation([(x, y) for x in (100, 400, 700) for y in (100, 300, 500)])[: len(robots)]
    return robots, 1, [(int(x), int(y), 90 * int(rng.integers(4))) for x, y in places]


def first_difference(job, real):
    """What first differs between a round of the real engine and the arena's, or None."""
    from combatlab import robocode
    from combatlab.robocode.rules.state import SCORE_COLUMNS
    from tests.robocode.probe import Probe

    ours = robocode.record([Probe if name == "Probe" else name for name in job[0]], job[2])
    rows = min(len(ours.trace), len(real["trace"]))
    wrong = np.argwhere(np.abs(ours.trace[STATE].to_numpy()[:rows] - real["trace"][STATE].to_numpy()[:rows]) > 1e-6)
    if len(wrong):
        row, column = wrong[0]
        return f"{STATE[column]} of {ours.trace.robot[row]} at tick {ours.trace.tick[row]}"
    if len(ours.trace) != len(real["trace"]):
        return "the last tick"
    if np.abs(ours.scores[list(SCORE_COLUMNS)].to_numpy() - real["scores"]).max() > 0.5 + 1e-6:
        return "the scores"
    return None


if __name__ == "__main__":
    jobs = [random_round(seed, [*SAMPLES, "Probe"]) for seed in range(int(sys.argv[1]))]
    jobs += [grid_round(seed) for seed in range(int(sys.argv[2]))]
    differences = [first_difference(job, real) for job, real in zip(jobs, run(jobs), strict=True)]
    for job, difference in zip(jobs, differences, strict=True):
        if difference:
            print(difference, job)
    print(f"{differences.count(None)} of {len(jobs)} rounds agree to the last tick and in their scores")
