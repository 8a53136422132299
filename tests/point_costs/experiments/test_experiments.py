import numpy as np
import pandas as pd
import pytest

from combatlab.lab.runner import run_jobs
from combatlab.point_costs import BlackBox, claims
from combatlab.point_costs.experiments import jobs as experiments
from combatlab.point_costs.experiments import summaries
from combatlab.point_costs.experiments.runs import judge_costs
from combatlab.point_costs.settings import BetterCosts, Stochastic, Variance


def test_the_standard_scale_is_at_least_the_papers():
    variance, stochastic = experiments.variance(Variance.parse({})), experiments.stochastic(Stochastic.parse({}))
    assert [job.parameters["training_games"] for job in variance] == list(range(100, 10_101, 1000))
    assert [job.parameters["rules"]["noise"] for job in stochastic] == [level / 2 for level in range(21)]
    assert variance[0].games >= 20
    assert stochastic[0].games >= 5


def test_costs_that_buy_nothing_are_a_failed_fit_and_not_perfect_balance():
    box = BlackBox()
    assert np.isnan(judge_costs(box, box.strengths / 42 * np.repeat([0, 1], 4), 100, 0)["balance_loss"])


def test_runs_are_the_same_on_any_number_of_workers():
    jobs = experiments.variance(Variance.parse({"games": 300, "sizes": 1, "runs": 2, "test_games": 200}))
    pd.testing.assert_frame_equal(run_jobs(jobs, workers=1), run_jobs(jobs, workers=2))


@pytest.mark.parametrize("games", [1, 4])
def test_the_smallest_experiments_still_give_their_tables(games):
    tiny = {"games": games, "runs": 1, "test_games": 1}
    variance = run_jobs(experiments.variance(Variance.parse(tiny)))
    assert len(list(claims.variance_claims(variance))) == 29
    assert (
        len(list(claims.stochastic_claims(run_jobs(experiments.stochastic(Stochastic.parse({**tiny, "levels": 2}))))))
        == 19
    )
    better = BetterCosts.parse({**tiny, "variant_runs": 1})
    assert len(summaries.share_of_best(run_jobs(experiments.variants(better)), "variant", ["ML"])) == 8
    assert len(run_jobs(experiments.best_lists(better))) == 10


def test_games_needed_interpolates_and_says_when_a_loss_is_out_of_range():
    runs = pd.DataFrame({"game": [0, 0, 1, 1], "method": "LS", "games": [100, 10_000] * 2, "balance_loss": [20, 5] * 2})
    assert summaries.games_needed(runs, ["LS"], [30, 10, 1]).loc["LS"].tolist() == ["under 100", "1,000", "over 10,000"]
