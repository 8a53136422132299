"""The summaries and claims that the notebooks make of their battles."""

import numpy as np
import pandas as pd
import pytest

from combatlab.lab.errors import InputError
from combatlab.lab.runner import run_jobs
from combatlab.robocode import claims, paper
from combatlab.robocode.experiments import ablations, battles
from combatlab.robocode.settings import Ablations, Battles, GameTree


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
    compared = battles.beside_paper(played, table)
    assert compared["percentile"].tolist() == pytest.approx([94.5, 0.8, 0], abs=1)
    verdicts = [claim.verdict for claim in claims.table_claims(compared, "Table I")]
    assert verdicts == ["replicated", "same direction", "not replicated"]


@pytest.mark.filterwarnings("error")
def test_one_battle_settles_no_claim():
    played = battles.with_rates(run_jobs(battles.paper_battles(Battles.parse({"games": 1})), workers=1))
    tables = claims.table_claims(battles.beside_paper(played, paper.TABLE_2), "Table II")
    assert {claim.verdict for claim in [*tables, *claims.duel_claims(played), *claims.melee_claims(played)]} == {
        "inconclusive"
    }


def test_an_ablations_baseline_is_the_papers_battles():
    full = battles.with_rates(run_jobs(battles.paper_battles(Battles.parse({"games": 2})), workers=1))
    jobs = ablations.ablation({"arc": ablations.aim_variants()["arc"]}, Ablations.parse({"games": 2}))
    brief, rates = battles.with_rates(run_jobs(jobs, workers=1)), ["share", "hit_rate", "error"]
    np.testing.assert_allclose(brief[rates], full.loc[full["robot"] == "TestRobot", rates], atol=0.03)


def test_whole_numbers_and_floats_name_the_same_games():
    def keys(values):
        return [job.key for job in battles.paper_battles(Battles.parse(values))]

    assert keys({"radius": 30, "power": 2}) == keys({"radius": 30.0, "power": 2.0}) != keys({"radius": 31, "power": 2})


@pytest.mark.parametrize(
    ("settings", "values", "message"),
    [
        (Battles, {"aim": "lineer"}, "did you mean 'linear'"),
        (Battles, {"radius": -3}, "radius must be"),
        (Ablations, {"powers": "1,5"}, "power must be"),
        (Ablations, {"radii": "30,30"}, "given twice"),
        (GameTree, {"leaves": "1,2,3"}, "9 numbers"),
    ],
)
def test_bad_parameters_are_refused(settings, values, message):
    with pytest.raises(InputError, match=message):
        settings.parse(values)


@pytest.mark.parametrize(("gap", "verdict"), [(500, "replicated"), (-500, "replicated"), (5237, "not replicated")])
def test_survival_is_comparable_only_within_its_bounds(gap, verdict):
    played = pd.concat([paper.TABLE_2.assign(game=game, hit_rate=50.0) for game in range(3)])
    played.loc[played["robot"] == "TestRobot", "survival"] = 6100 + gap
    assert [claim.verdict for claim in claims.melee_claims(played) if "comparably" in claim.claim] == [verdict]
