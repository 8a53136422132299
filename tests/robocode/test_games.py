"""The public functions: their tables, their seeds, users' robots, and bad input."""

import math
import os
import re
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from combatlab import robocode
from combatlab.lab import stats
from combatlab.lab.errors import InputError
from combatlab.robocode import Orders, RobotError, TestRobot
from tests.robocode.notebooks import DATA

DUEL = ["TestRobot", "SpinBot"]


def test_a_battle_has_the_real_engines_columns_in_the_order_given():
    scores = robocode.battle(["walls", "sample.Crazy", TestRobot], rounds=4)
    assert scores.columns.tolist() == [*pd.read_csv(DATA / "scores.csv").loc[:, "robot":].columns, "ticks"]
    assert scores["robot"].tolist() == ["Walls", "Crazy", "TestRobot"]
    assert scores["survival"].sum() == 4 * 150
    assert scores["total"].tolist() == pytest.approx(scores.loc[:, "survival":"ram_bonus"].sum(axis="columns").tolist())


def test_the_seed_alone_decides_the_battles():
    one, three = (robocode.play_battles(DUEL, 7, rounds=3, seed=5, workers=workers) for workers in (1, 3))
    pd.testing.assert_frame_equal(one, three)
    first = robocode.battle(DUEL, rounds=3, seed=5)
    pd.testing.assert_frame_equal(one[first.columns].head(2), first, check_dtype=False)
    assert one["ticks"].nunique() > 4
    assert not first.equals(robocode.battle(DUEL, rounds=3, seed=6))


def test_a_second_process_gets_the_same_battle_from_the_cache():
    code = f"from combatlab import robocode; print(robocode.battle({DUEL}, 2).to_csv())"
    expected = robocode.battle(DUEL, 2).to_csv()
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == expected.split()


def test_a_full_field_of_one_robot_is_numbered_and_scored():
    scores = robocode.battle([TestRobot(power=0.1)] * 16, rounds=2)
    assert scores["robot"].tolist() == [f"TestRobot ({number})" for number in range(1, 17)]
    assert scores["last_survivor_bonus"].sum() == 2 * 150


class Idle:
    def act(self, me):
        return None


def test_an_idle_python_robot_is_a_sitting_duck():
    ours, duck = (robocode.play_battles(["SpinBot", idle], 2, rounds=2) for idle in (Idle, "SittingDuck"))
    pd.testing.assert_frame_equal(ours.drop(columns="robot"), duck.drop(columns="robot"), check_dtype=False)


def test_a_class_starts_afresh_each_round_and_an_object_remembers():
    class Counter:
        made = rounds = 0

        def __init__(self):
            Counter.made += 1

        def act(self, me):
            self.rounds += me.tick == 0

    kept = Counter()
    robocode.battle([Counter, kept, "TestRobot"], rounds=3)
    assert (Counter.made, kept.rounds) == (4, 3)


class Learner:
    """Plays by what it remembers in all three ways."""

    rounds = 0

    def act(self, me):
        self.rounds += me.tick == 0
        me.memory["ticks"] = me.memory.get("ticks", 0) + 1
        return Orders(ahead=me.memory["ticks"] % 90 - 40, turn=self.rounds + me.random.normal(), fire=3)


def test_memory_lasts_for_a_battle_and_no_longer():
    seen = []

    def counter(me):
        if me.tick == 0:
            me.memory["rounds"] = me.memory.get("rounds", 0) + 1
            seen.append(me.memory["rounds"])

    robocode.play_battles([counter, "TestRobot"], 2, rounds=3)
    assert seen == [1, 2, 3] * 2


def test_the_seed_repeats_the_battles_of_a_robot_that_learns():
    learner = Learner()
    one, again = (robocode.play_battles([learner, "TestRobot"], 3, rounds=2, workers=workers) for workers in (1, 2))
    pd.testing.assert_frame_equal(one, again)
    assert learner.rounds == 0
    first = robocode.battle([learner, "TestRobot"], rounds=2)
    pd.testing.assert_frame_equal(one[first.columns].head(2), first)


class Witness:
    def __init__(self, orders=None):
        self.views, self.orders = [], orders

    def act(self, me):
        self.views.append(me)
        return self.orders if me.result is None else "not looked at"

    def ending(self):
        assert [me.tick for me in self.views] == list(range(len(self.views)))
        assert {me.result for me in self.views[:-1]} == {None}
        last = self.views[-1]
        return last.result, last.others, [event.kind for event in last.events]


def test_a_robot_is_shown_the_tick_that_decides_its_round():
    gunner, victim, bystander = Witness(Orders(fire=3)), Witness(), Witness()
    played = robocode.record([gunner, victim], [(100, 100, 0), (100, 300, 0)])
    assert gunner.ending() == (1, 0, ["robot_death", "bullet_hit"])
    assert victim.ending() == (0, 1, ["hit_by_bullet"])
    assert (victim.views[-1].tick, victim.views[-1].energy) == (played.trace["tick"].max(), 0)

    victim = Witness()
    robocode.record([Witness(Orders(fire=3)), victim, bystander], [(100, 100, 0), (100, 300, 0), (700, 300, 0)])
    assert victim.ending() == (0, 2, ["hit_by_bullet"])
    assert bystander.ending()[:2] == (1, 0)


def test_robots_that_kill_each_other_both_see_their_hits():
    pair = [Witness(Orders(fire=3)), Witness(Orders(fire=3))]
    robocode.record(pair, [(100, 100, 0), (110, 200, 180)])
    assert [robot.ending() for robot in pair] == [(0.5, 0, ["bullet_hit", "hit_by_bullet"])] * 2


def test_the_documented_robot_beats_fire():
    page = (Path(__file__).parents[2] / "docs" / "robocode.md").read_text(encoding="utf-8")
    (example,) = [code for code in re.findall(r"```python\n(.*?)```", page, re.DOTALL) if "class Orbiter" in code]
    exec(example, names := {})
    assert names["scores"]["total"].idxmax() == 0


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: 1 / 0, r"raised ZeroDivisionError at tick 7: division by zero \(line \d+, in act\)"),
        (lambda: sys.exit(3), "raised SystemExit at tick 7"),
        (lambda: Orders(turn=math.nan), "returned NaN for turn at tick 7"),
        (lambda: Orders(fire=math.nan), "returned NaN for fire at tick 7"),
        (lambda: Orders(ahead="far"), "returned 'far' for ahead at tick 7"),
        (lambda: Orders(speed_limit=-1), "returned -1 for speed_limit at tick 7"),
        (lambda: Orders(spin=1), "raised TypeError at tick 7"),
        (lambda: math.nan, "returned nan at tick 7: act must return robocode.Orders"),
    ],
)
def test_a_mistake_names_the_robot_and_the_tick(mistake, message):
    class Clumsy:
        def act(self, me):
            return mistake() if me.tick == 7 else None

    with pytest.raises(RobotError, match=f"^robot Clumsy {message}"):
        robocode.battle(["Walls", Clumsy])


def test_a_robot_that_cannot_be_made_is_named():
    class Needy(Idle):
        def __init__(self, colour):
            self.colour = colour

    with pytest.raises(RobotError, match=r"robot Needy raised TypeError at tick 0.*colour"):
        robocode.trace([Needy, "Walls"])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: robocode.battle(["Spinbott", "Walls"]), "did you mean 'SpinBot'"),
        (lambda: robocode.battle("Walls"), "must be a list"),
        (lambda: robocode.battle(["Walls"]), "from 2 to 16 robots"),
        (lambda: robocode.battle(["Walls"] * 17), "from 2 to 16 robots"),
        (lambda: robocode.battle(["Walls", 3]), "3 is not a robot"),
        (lambda: robocode.battle(DUEL, rounds=0), "rounds must be"),
        (lambda: robocode.battle(DUEL, seed=-1), "seed must be"),
        (lambda: robocode.play_battles([Idle, "Walls"], games=0), "games must be"),
        (lambda: robocode.trace(DUEL, [(100, 100, 0)]), "for each of the 2 robots"),
        (lambda: robocode.trace(DUEL, [(100, 100), (200, 200, 0)]), "for each of the 2 robots"),
        (lambda: robocode.trace(DUEL, [(100, 100, 0), (783, 100, 0)]), r"SpinBot starts outside the field at \(783"),
        (lambda: robocode.trace(DUEL, [(100, math.nan, 0), (700, 100, 0)]), "TestRobot starts outside"),
        (lambda: robocode.trace(DUEL, [(100, 100, math.inf), (700, 100, 0)]), "heading inf"),
        (lambda: robocode.trace(DUEL, [(100, 100, 0), (135, 135, 0)]), "TestRobot and SpinBot overlap"),
        (lambda: TestRobot(aim="circular"), "unknown aim"),
        (lambda: TestRobot(radius=0), "radius must be"),
        (lambda: TestRobot(power=4), "power must be"),
        (lambda: TestRobot(power=True), "power must be"),
        (lambda: TestRobot(radius=None), "radius must be"),
        (lambda: TestRobot(arc="short"), "arc must be"),
        (lambda: TestRobot(pwer=1), "did you mean 'power'"),
        (lambda: robocode.battle([None, "Walls"]), "None is not a robot"),
        (lambda: robocode.Animation("round"), "robocode.record"),
        (lambda: robocode.round_robin(["Walls", "walls"]), "different names"),
        (lambda: robocode.round_robin(["Walls", "Spinbott"]), "did you mean 'SpinBot'"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_robots_may_start_touching_each_other_and_the_wall():
    start = robocode.trace(DUEL, [(18, 18, -90), (54, 18, 360)]).head(2)
    assert start[["x", "heading"]].to_numpy().tolist() == [[18, 1.5 * math.pi], [54, 0]]


def test_a_round_can_be_watched(tmp_path):
    animation = robocode.watch(["TestRobot", Idle], [(100, 100, 0), (300, 200, 0)])
    assert robocode.watch(robocode.record(["TestRobot", Idle], [(100, 100, 0), (300, 200, 0)])).html == animation.html
    assert "Idle 100" in "".join(ElementTree.fromstring(animation.picture(0)).itertext())
    animation.save(tmp_path / "round.gif")
    with Image.open(tmp_path / "round.gif") as movie:
        assert 50 < movie.n_frames <= len(animation.frames) <= 200
    animation.save(tmp_path / "round.html")
    assert "TestRobot wins" in (tmp_path / "round.html").read_text(encoding="utf-8")
    assert (tmp_path / "round.gif").stat().st_size < 500_000
    with pytest.raises(InputError, match=r"\.gif"):
        animation.save(tmp_path / "round.mp4")


def test_numpy_numbers_are_taken_as_plain_ones():
    robot = TestRobot(np.str_("arc"), np.int64(30), np.float32(2), np.uint8(50))
    assert repr(robot) == "TestRobot(aim='arc', radius=30.0, power=2.0, arc=50.0)"
    ours = robocode.play_battles([robot, np.str_("Walls")], np.int32(2), np.int8(2), np.uint64(3))
    pd.testing.assert_frame_equal(ours, robocode.play_battles([TestRobot("arc", 30, 2, 50), "Walls"], 2, 2, 3))


def test_the_highest_total_wins_a_battle():
    played = robocode.play_battles(["Fire", "TestRobot", "Crazy"], 3, rounds=5)
    assert played["result"].tolist() == [0, 1, 0] * 3
    assert (stats.win_rate(played).value, stats.win_rate(played, "TestRobot")[::3]) == (0, (1, 3))
    assert robocode.play_battles(["SittingDuck"] * 3, 1, rounds=1)["result"].tolist() == [0.5] * 3


def test_a_round_robin_rates_every_kind_of_robot():
    def asleep(me):
        return None

    rated = robocode.round_robin([asleep, "walls", TestRobot(power=2)], games=3, rounds=2)
    assert rated.index.tolist() == ["TestRobot(power=2.0)", "Walls", "asleep"]
    assert rated["n"].tolist() == [3] * 3
    assert (rated["low"] < rated["high"]).all()


class Crasher:
    def act(self, me):
        return 1 / 0


def test_in_a_league_a_fault_forfeits_the_battle():
    def confused(me):
        return Orders(turn=math.nan)

    def stuck(me):
        time.sleep(60)

    with pytest.warns(UserWarning, match="forfeited"):
        rated = robocode.round_robin([Crasher, "SittingDuck"], games=2, rounds=1)
        assert "NaN for turn at tick 0" in robocode.round_robin(["Walls", confused], 1, 1).faults["confused"]
        assert "took more" in robocode.round_robin(["Walls", stuck], 1, 1, time_limit=0.05).faults["stuck"]
    assert rated[["win_ratio", "forfeits"]].T.to_dict("list") == {"SittingDuck": [1, 0], "Crasher": [0, 2]}
    assert "ZeroDivisionError" in rated.faults["Crasher"]
    with pytest.raises(RobotError, match="robot Crasher raised ZeroDivisionError at tick 0"):
        robocode.play_battles([Crasher, "Walls"], 2, workers=2)


def test_battles_are_stored_and_extended(tmp_path):
    robots = [Learner(), TestRobot(power=2), "Surfer"]
    robocode.play_battles(robots, 2, rounds=1, out=tmp_path)
    stored = robocode.play_battles(robots, 3, rounds=1, out=tmp_path)
    pd.testing.assert_frame_equal(stored, robocode.play_battles(robots, 3, rounds=1), check_dtype=False)
    assert [file.name[:3] for file in tmp_path.glob("games/*/*")] == ["0-3"]
    robots[0].rounds = 5
    assert not stored.equals(robocode.play_battles(robots, 3, rounds=1, out=tmp_path))


def test_duels_have_the_columns_of_the_other_games():
    played, battles = robocode.play_games(Idle, "TestRobot", 2, 1), robocode.play_battles([Idle, "TestRobot"], 2, 1)
    assert played[["side", "result", "steps", "opponent_steps", "forfeit"]].iloc[1].tolist() == [
        "first",
        0,
        0,
        0,
        False,
    ]
    assert played[["total", "opponent_total"]].to_numpy().ravel().tolist() == battles["total"].tolist()
    assert (played["seconds"] > played["opponent_seconds"]).all()


def test_a_robot_that_cannot_be_copied_is_refused_with_the_cure():
    robot = Idle()
    robot.lock = threading.Lock()
    with pytest.raises(InputError, match=r"Idle cannot be copied .*give its class"):
        robocode.play_battles([robot, "Walls"], 1)


@pytest.mark.parametrize("play", [robocode.battle, robocode.play_battles])
def test_ctrl_c_stops_the_longest_battle(play):
    play(DUEL, rounds=1)
    threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT)).start()
    began = time.process_time()
    with pytest.raises(KeyboardInterrupt):
        play(["TestRobot"] * 16, rounds=100_000)
    assert time.process_time() - began < 5  # the battle would take many minutes
