"""The readings of TestRobot, and the conclusions on made-up battles whose verdict is known."""

import itertools

import numpy as np
import pandas as pd
import pytest

from combatlab.lab import readings as curves
from combatlab.lab.runner import run_jobs
from combatlab.robocode import TestRobot, claims, paper, play_battles
from combatlab.robocode.experiments import readings
from combatlab.robocode.experiments.battles import FIELDS
from combatlab.robocode.settings import Readings


def test_every_reading_is_another_robot_and_the_first_is_ours():
    every, few = readings.every_reading(), readings.every_reading(5, seed=1)
    assert len(set(every.values())) == len(every) == Readings.parse({}).sample
    assert every[curves.PLAIN] == few[curves.PLAIN] == TestRobot()
    assert len(few) == 5
    assert len(readings.every_reading(1)) == 1


def test_a_trial_is_the_variants_own_battle():
    variants = [TestRobot(power=3), TestRobot("linear", 30, arc=30)]
    rows = readings.trials(range(2, 4), 7, [robot.described() for robot in variants], ["Fire", "Walls"], "robocode")
    for robot, row in zip(variants, rows.itertuples(), strict=True):
        scores = play_battles([robot, "Fire", "Walls"], 2, seed=7).tail(3)
        own, others = scores.iloc[0], scores.iloc[1:]
        expected = [own["total"], others["total"].max(), own["firsts"], others["bullet_damage"].sum()]
        assert [row.total, row.best_other, row.firsts, row.damage_taken] == pytest.approx(expected, abs=0.5)


def test_the_tests_play_other_battles_than_the_screening():
    settings = Readings.parse({"games": 1, "screening_games": 1})
    plan = readings.changes({"plain": TestRobot()}).head(1)
    jobs = [readings.screening({0: TestRobot()}, settings)[0], readings.tests(plan, settings)[0]]
    assert run_jobs(jobs, workers=1)["total"].nunique() == 2


def test_the_reading_that_gives_table_1_fits_best_whatever_it_does_against_spinbot():
    table, rows = paper.TABLE_1.set_index(["opponent", "robot"]), []
    for reading, opponent, noise in itertools.product((0, 1), paper.OPPONENTS, (-1, 1)):
        own, other = table.loc[opponent, "TestRobot"], table.loc[opponent, opponent]
        off = noise + (500 if (reading == 1) == (opponent == "SpinBot") else 0)
        rows.append((reading, opponent, own["bullet_damage"] + off, other["bullet_damage"] + off, own["firsts"]))
    battles = pd.DataFrame(rows, columns=["reading", "opponent", "damage", "damage_taken", "firsts"])
    ranked = curves.rank(readings.fingerprints(battles), readings.POINTS)
    assert ranked.loc[0, ["reading", "misfit"]].tolist() == [1, 0]
    assert readings.to_test(ranked, 1) == {"plain": 0, "fit 1": 1}


def verdicts(share, battles=20, lead=500):
    changes = ["none", "arc", "linear", *map(str, readings.RADIUS_RULES)]
    keys = list(itertools.product(["plain", "fit 1"], changes, FIELDS, range(battles)))
    made_up = pd.DataFrame(keys, columns=["reading", "change", "opponent", "battle"])
    noise = np.random.default_rng(0).normal(0, 0.1, len(keys))
    made_up = made_up.assign(share=[share(*key[:3]) for key in keys] + noise, lead=lead + noise)
    return [conclusion.verdict for conclusion in claims.conclusions(made_up)]


def as_the_paper_says(reading, change, opponent):
    return (60 if opponent == "SpinBot" else 80) + 3 * (change in ("arc", "tree", "battle"))


def test_the_conclusions_hold_in_battles_that_bear_them_out():
    assert verdicts(as_the_paper_says) == ["holds"] * 4
    assert verdicts(as_the_paper_says, lead=-500)[0] == "holds in part"
    assert verdicts(as_the_paper_says, battles=1) == ["undecided"] * 4


def test_the_conclusions_fail_in_battles_that_refute_them():
    def share(reading, change, opponent):
        return (30 if opponent == "Walls" else 40) + 0.5 * (change in ("arc", "tree", "battle"))

    assert verdicts(share, lead=-500) == ["fails"] * 4


def test_readings_that_disagree_settle_nothing():
    def share(reading, change, opponent):
        return as_the_paper_says(reading, change, opponent) if reading == "plain" else 40 - (opponent == "Fire")

    assert verdicts(share) == ["depends on the reading"] * 4
