import numpy as np
import pandas as pd
import pytest

from combatlab.lab import tables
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
    assert len(list(claims.variance_claims(variance))) == 32
    assert (
        len(list(claims.stochastic_claims(run_jobs(experiments.stochastic(Stochastic.parse({**tiny, "levels": 2}))))))
        == 19
    )
    better = BetterCosts.parse({**tiny, "variant_runs": 1})
    assert len(summaries.share_of_best(run_jobs(experiments.variants(better)), "variant", ["ML"])) == 8
    assert len(run_jobs(experiments.best_lists(better))) == 10


def _made_up(loss, error, runs=8):
    wobble = np.linspace(0.9, 1.1, runs)
    rows = {"games": 2100, "game": range(runs), "balance_loss": loss * wobble, "mse": (error * wobble) ** 2}
    return pd.concat(
        [pd.DataFrame({**rows, "method": method}) for method in ("uncosted", "LS", "E", "BE")], ignore_index=True
    )


@pytest.mark.parametrize(
    ("ours", "others", "verdict"),
    [
        ((4, 0.03), (5, 0.05), "holds"),
        ((20, 0.03), (20, 0.05), "holds in part"),
        ((4, 0.03), (20, 0.3), "depends on the reading"),
        ((20, 0.3), (20, 0.3), "fails"),
        ((10, 0.1), (10, 0.1), "undecided"),
    ],
)
def test_the_conclusion_on_made_up_runs(ours, others, verdict):
    found = claims.recovery_conclusion(_made_up(*ours), _made_up(*others))
    assert (found.verdict, found.rank) == (verdict, 2)
    assert f"Balance Loss of {others[0]:.1f} (" in found.evidence


def test_other_rule_sets_are_as_unbalanced_as_the_papers():
    settings = Variance.parse({"games": 20, "rule_sets": 3, "test_games": 4000})
    uncosted = run_jobs(experiments.other_rule_sets(settings)).query("method == 'uncosted'")
    assert uncosted["balance_loss"].between(22, 38).all()
    assert (uncosted["red_score"] < 50).all()


def test_a_table_counts_failed_fits_and_keeps_its_numbers():
    runs = pd.DataFrame({"games": 9, "method": ["LS"] * 3 + ["E"] * 3, "balance_loss": [4, 4.2, *[np.nan] * 4]})
    table = summaries.grid(runs, "games", ["E", "LS"], floor=0.56)
    assert table.loc[9].tolist() == ["all failed", "4.1 (2.8 to 5.4), 1 failed", "0.6"]
    assert tables.numbers_behind(table)[["method", "n"]].to_numpy().tolist() == [["E", 0], ["LS", 2]]
    assert summaries.comparison(runs, {"balance_loss": 0}).loc["LS"].tolist() == [3, 1, "4 (3 to 5)"]


def test_games_needed_interpolates_and_says_when_a_loss_is_out_of_range():
    runs = pd.DataFrame({"game": [0, 0, 1, 1], "method": "LS", "games": [100, 10_000] * 2, "balance_loss": [20, 5] * 2})
    assert summaries.games_needed(runs, ["LS"], [30, 10, 1]).loc["LS"].tolist() == ["under 100", "1,000", "over 10,000"]
