"""The claims, the readings of TestRobot, and the conclusions on made-up battles whose verdict is known."""

import itertools

import numpy as np
import pandas as pd
import pytest

from combatlab.lab import readings
from combatlab.lab.runner import run_jobs
from combatlab.robocode import TestRobot, conclusions, games, paper, play_battles
from combatlab.robocode.paper import FIELDS
from tests.robocode.notebooks import defined_in


def test_the_copied_tables_agree_with_the_papers_own_ratios_and_shares():
    totals = paper.TABLE_1.groupby("opponent")["total"]
    assert (totals.first() / totals.last()).round(2).to_dict() == paper.SCORE_RATIOS
    assert (100 * paper.TABLE_2["total"] / paper.TABLE_2["total"].sum()).round().tolist() == paper.TABLE_2[
        "share"
    ].tolist()


def test_a_number_replicates_if_one_of_our_battles_could_have_given_it():
    totals = np.random.default_rng(0).normal(1000, 50, 2000)
    played = pd.DataFrame({"opponent": "Fire", "robot": "TestRobot", "total": totals, "survival": totals, "firsts": 30})
    table = pd.DataFrame([{"opponent": "Fire", "robot": "TestRobot", "total": 1080, "survival": 880, "firsts": 10}])
    compared = beside_paper(played, table)
    assert compared["percentile"].tolist() == pytest.approx([94.5, 0.8, 0], abs=1)
    verdicts = [claim.verdict for claim in defined_in(33).table_claims(compared, "Table I")]
    assert verdicts == ["replicated", "same direction", "not replicated"]


def beside_paper(played, table):
    return pd.DataFrame(defined_in(33, played=played).beside_paper(table))


def papers_jobs(count, robot="TestRobot", brief=False):
    return [games.battles_job([robot, *FIELDS[name]], count, 30, 0, brief=brief, opponent=name) for name in FIELDS]


@pytest.mark.filterwarnings("error", "ignore::ResourceWarning")  # those come from earlier tests' garbage
def test_one_battle_settles_no_claim_and_no_two_claims_are_named_alike():
    played = games.with_rates(run_jobs(papers_jobs(1), workers=1)).assign(rank=1)
    tables = defined_in(33).table_claims(beside_paper(played, paper.TABLE_2), "Table II")
    claims = [*tables, *defined_in(33, played=played).duel_claims(), *defined_in(33, played=played).melee_claims()]
    assert {claim.verdict for claim in claims} == {"inconclusive"}
    names = [claim.claim for claim in [*claims, *defined_in(31).tree_claims()]]
    assert len(set(names)) == len(names)


def test_an_ablations_baseline_is_the_papers_battles():
    full, brief = (games.with_rates(run_jobs(papers_jobs(2, brief=brief), workers=1)) for brief in (False, True))
    rates = ["share", "hit_rate", "forecasts"]
    np.testing.assert_allclose(brief[rates], full.loc[full["robot"] == "TestRobot", rates], atol=0.03)


def test_whole_numbers_and_floats_name_the_same_games():
    def key(radius, power):
        return papers_jobs(1, TestRobot(radius=radius, power=power))[0].key

    assert key(30, 2) == key(30.0, 2.0) != key(31, 2)


@pytest.mark.parametrize(("gap", "verdict"), [(500, "replicated"), (-500, "replicated"), (5237, "not replicated")])
def test_survival_is_comparable_only_within_its_bounds(gap, verdict):
    played = pd.concat([paper.TABLE_2.assign(game=game, hit_rate=50.0) for game in range(20)])
    played.loc[played["robot"] == "TestRobot", "survival"] = 6100 + gap + 50 * (-1) ** np.arange(20)
    assert [claim.verdict for claim in defined_in(33, played=played).melee_claims() if "comparably" in claim.claim] == [
        verdict
    ]


def test_every_reading_is_another_robot_and_the_first_is_ours():
    every = conclusions.every_reading()
    assert len(set(every.values())) == len(every) == 192
    assert every[readings.PLAIN] == TestRobot()


def test_a_trial_is_the_variants_own_battle():
    variants = [TestRobot(power=3), TestRobot("linear", 30, arc=30)]
    rows = games.trials(range(2, 4), 7, [robot.described() for robot in variants], ["Fire", "Walls"], "robocode")
    for robot, row in zip(variants, rows.itertuples(), strict=True):
        scores = play_battles([robot, "Fire", "Walls"], 2, seed=7).tail(3)
        own, others = scores.iloc[0], scores.iloc[1:]
        expected = [own["total"], others["total"].max(), own["firsts"], others["bullet_damage"].sum()]
        assert [row.total, row.best_other, row.firsts, row.damage_taken] == pytest.approx(expected, abs=0.5)


def test_the_tests_play_other_battles_than_the_screening():
    jobs = [games.trial_jobs(stage, [TestRobot()], FIELDS, 1, 0)[0] for stage in ("screening", "test")]
    assert run_jobs(jobs, workers=1)["total"].nunique() == 2


def test_the_reading_that_gives_table_1_fits_best_whatever_it_does_against_spinbot():
    table, rows = paper.TABLE_1.set_index(["opponent", "robot"]), []
    for reading, opponent, noise in itertools.product((0, 1), paper.OPPONENTS, (-1, 1)):
        own, other = table.loc[opponent, "TestRobot"], table.loc[opponent, opponent]
        off = noise + (500 if (reading == 1) == (opponent == "SpinBot") else 0)
        rows.append((reading, opponent, own["bullet_damage"] + off, other["bullet_damage"] + off, own["firsts"]))
    battles = pd.DataFrame(rows, columns=["reading", "opponent", "damage", "damage_taken", "firsts"])
    fingerprints_of = defined_in(35, screened=battles).fingerprints_of
    fingerprints = [part for name in paper.OPPONENTS if name != "SpinBot" for part in fingerprints_of(name)]
    ranked = readings.rank(pd.concat(fingerprints, ignore_index=True), conclusions.POINTS)
    assert ranked.loc[0, ["reading", "misfit"]].tolist() == [1, 0]


def verdicts(share, battles=20, lead=500):
    changes = ["none", "arc", "linear", "tree", "battle", "best", "random", "120"]
    keys = list(itertools.product(["plain", "fit 1"], changes, FIELDS, range(battles)))
    made_up = pd.DataFrame(keys, columns=["reading", "change", "opponent", "battle"])
    noise = np.random.default_rng(0).normal(0, 0.1, len(keys))
    made_up = made_up.assign(share=[share(*key[:3]) for key in keys] + noise, lead=lead + noise)
    return [conclusion.verdict for conclusion in conclusions.conclusions(made_up)]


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
