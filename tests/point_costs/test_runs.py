import numpy as np
import pandas as pd
import pytest

from combatlab.lab import InputError, Job, stats, tables
from combatlab.lab.files import PUBLISHED
from combatlab.lab.runner import run_jobs
from combatlab.point_costs import ESTIMATORS, BlackBox, conclusions
from combatlab.point_costs.black_box import BLUE, OUTCOMES, RED
from combatlab.point_costs.games import AS_LOSSES, TRAININGS, best_list_runs, estimator_runs, judge_costs

RULES = {"red": RED, "blue": BLUE}


def job(runs, games, test_games, methods, rules=RULES, function=estimator_runs, **more):
    options = {"rules": rules, "training_games": games, "test_games": test_games, "methods": methods}
    return Job("test", function, options | more, runs, 0, batch=1, labels={"games": games})


def test_the_published_runs_are_at_least_the_papers():
    variance, stochastic = (
        pd.read_csv(PUBLISHED / "step" / "numbers" / f"{name}.csv").query("method == 'uncosted'")
        for name in ("fig_02a_balance_loss_by_games", "fig_03a_balance_loss_by_noise")
    )
    assert variance["games"].tolist() == list(range(100, 10_101, 1000))
    assert stochastic["noise"].tolist() == [level / 2 for level in range(21)]
    assert variance["n"].min() >= 20
    assert stochastic["n"].min() >= 5


@pytest.mark.parametrize("red", [[3], [1] * 7, [3, 0]])
def test_strengths_that_cannot_be_run_are_refused(red):
    with pytest.raises(InputError, match="red must hold 2 to 6 strengths above 0"):
        run_jobs([job(1, 10, 10, ["LS"], RULES | {"red": red})])


def test_costs_that_buy_nothing_are_a_failed_fit_and_not_perfect_balance():
    box = BlackBox()
    assert np.isnan(judge_costs(box, box.strengths / 42 * np.repeat([0, 1], 4), 100, 0)["balance_loss"])


def test_runs_are_the_same_on_any_number_of_workers():
    jobs = [job(2, 300, 200, ["uncosted", "LS", "BE", "ELS", "EE0"])]
    pd.testing.assert_frame_equal(run_jobs(jobs, workers=1), run_jobs(jobs, workers=2))


@pytest.mark.parametrize("games", [1, 4])
def test_the_smallest_experiments_still_give_their_tables(games):
    methods = ["uncosted", *ESTIMATORS, *AS_LOSSES, "ML tuned"]
    jobs = [job(1, games, 1, methods, training=training, rescale=True) for training in TRAININGS]
    jobs += [job(1, games, 1, methods, RULES | {"outcome": outcome}, random_rules=True) for outcome in OUTCOMES]
    runs = run_jobs(jobs)
    assert conclusions.comparison(runs, {"balance_loss": ".1f"})["runs"].to_dict() == dict.fromkeys(methods, 9)
    assert len(list(conclusions.recovery_claims(runs))) == 6
    best = job(1, games, 1, ["true", "ML", "LS", "wrong", "wrong, tuned"], function=best_list_runs)
    assert len(run_jobs([best])) == 5


def _made_up(loss, error, runs=12):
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
    found = conclusions.recovery_conclusion(_made_up(*ours), _made_up(*others))
    assert (found.verdict, found.rank) == (verdict, 4)
    assert f"Balance Loss of {others[0]:.1f} (" in found.evidence


def test_other_rule_sets_are_as_unbalanced_as_the_papers():
    uncosted = run_jobs([job(3, 20, 4000, ["uncosted"], random_rules=True, uncosted_loss=30)])
    assert uncosted["balance_loss"].between(22, 38).all()
    assert (uncosted["red_score"] < 50).all()


def test_a_table_counts_failed_fits_and_keeps_its_numbers():
    runs = pd.DataFrame({"games": 9, "method": ["LS"] * 3 + ["E"] * 3, "balance_loss": [4, 4.2, *[np.nan] * 4]})
    table = conclusions.table_of(conclusions.means(runs, ["games"]), "games", "method")
    assert table.loc[9].tolist() == ["4.1 (2.8 to 5.4), 1 failed", "all failed"]
    assert tables.numbers_behind(table)[["method", "n"]].to_numpy().tolist() == [["LS", 2], ["E", 0]]
    assert conclusions.comparison(runs, {"balance_loss": ".0f"}).loc["LS"].tolist() == [3, 1, "4 (3 to 5)"]


@pytest.mark.parametrize("losses", [[70.0, 2.0], [0.0] * 6, [70.0, 0.1, 69.0, 0.3], [1.0, 70.0, 70.0, 1.0]])
def test_intervals_of_few_or_equal_runs_have_a_width_and_stay_in_range(losses):
    pairs = len(losses) // 2
    runs = pd.DataFrame({"game": np.repeat(range(pairs), 2), "noise": [0, 0.5] * pairs, "balance_loss": losses})
    runs["method"] = "LS"
    for mean in stats.estimates(conclusions.means(runs, ["noise"])):
        assert 0 <= mean.low < mean.high <= conclusions.WORST_LOSS
    slope = conclusions.trend(runs, "LS", "noise")
    assert slope.value == pytest.approx(2 * (np.mean(losses[1::2]) - np.mean(losses[::2])))
    assert -2 * conclusions.WORST_LOSS <= slope.low < slope.high <= 2 * conclusions.WORST_LOSS


def test_each_reading_gets_the_plain_estimators_and_its_own_equilibrated_ones():
    summary = pd.DataFrame({"method": ["LS", "ELS", "ELS0", "EE0"], "value": [1, 2, 3, np.nan], "n": [5, 5, 5, 0]})
    assert conclusions.by_reading(summary)[["method", "value"]].to_numpy().tolist() == [
        ["LS", 1],
        ["ELS", 3],
        ["LS", 1],
        ["ELS", 2],
    ]
