import numpy as np
import pytest
from scipy.optimize import lsq_linear
from threadpoolctl import threadpool_info, threadpool_limits

from combatlab.lab import InputError
from combatlab.point_costs import ESTIMATORS, BlackBox, Matches, cost_intervals, estimate_costs, play_games
from combatlab.point_costs.estimators import (
    average_weights,
    elastic_net,
    equilibrate,
    least_squares,
    seat_weights,
    solve_zero_sum,
)

BOX = BlackBox()


def test_least_squares_is_the_papers_bounded_problem_averaged_over_seats():
    matches, expected = play_games(BOX, 300), np.zeros(8)
    for seat, order in ((0, np.arange(8)), (1, np.roll(np.arange(8), 4))):
        games = matches[seat::2]
        design = np.hstack([games.first[:, order[:4]], games.second[:, order[4:]]]).astype(float)
        bounds = [0] * 4 + [-np.inf] * 4, [np.inf] * 4 + [0] * 4
        expected[order] += np.abs(lsq_linear(design, games.result, bounds, method="bvls").x) / 2
    assert estimate_costs(matches, "LS")["LS"].to_numpy() == pytest.approx(expected)


def test_least_squares_takes_the_smallest_of_equal_fits():
    assert least_squares(np.array([[1.0, 1, 2, -1]]), np.array([6.0])) == pytest.approx([1, 1, 2, 0], abs=1e-12)
    assert list(least_squares(np.array([[-1.0, -2]]), np.array([1.0]))) == [0, 0]


@pytest.mark.parametrize("solver", [least_squares, elastic_net])
@pytest.mark.parametrize(("games", "seed", "unplayed"), [(20, 14, 0.5), (131, 49, 0.5), (131, 58, 0), (600, 8, 0)])
def test_rounding_errors_do_not_choose_among_equal_fits(solver, games, seed, unplayed):
    """They differ between processors. Equilibration leaves so few of these matches that several fits tie."""
    matchups = [equilibrate(each, unplayed) for each in play_games(BOX, games, seed=seed).matchups()]
    random = np.random.default_rng(0)

    def shaken(design, result):
        return solver(design * (1 + 4e-16 * random.normal(size=design.shape)), result)

    for _ in range(3):
        assert seat_weights(matchups, shaken) == pytest.approx(seat_weights(matchups, solver), abs=1e-9, nan_ok=True)


def test_every_estimator_finds_the_true_strengths_from_enough_games():
    matches = play_games(BOX, 12_000)
    costs = estimate_costs(matches, ESTIMATORS)
    assert (costs.corrwith(BOX.strengths) > 0.9).all()
    assert costs["ML"].to_numpy() == pytest.approx(BOX.strengths / 42, rel=0.05)
    assert costs["ML"] @ matches.average_list() == pytest.approx(1)
    assert not np.allclose(costs["LS"], costs["ELS"])


def test_bounded_elastic_net_clips_before_averaging_and_elastic_net_after():
    weights = np.array([[3.0, -3.0, np.nan, np.nan], [-1.0, 1.0, 2.0, np.nan]])
    assert average_weights(weights, clip_first=True).tolist() == [1.5, 0.5, 2, 0]
    assert average_weights(weights, clip_first=False).tolist() == [1, 0, 2, 0]


def test_the_zero_sum_solver_on_a_game_with_a_dominated_row():
    rows, columns = solve_zero_sum(np.array([[3.0, -1.0], [-2.0, 1.0], [-3.0, -3.0]]))
    assert rows == pytest.approx([3 / 7, 4 / 7, 0])
    assert columns == pytest.approx([2 / 7, 5 / 7])


def test_equilibration_keeps_the_matches_of_lists_that_are_worth_choosing():
    first, second = np.divmod(np.arange(9), 3)
    matches = Matches(["u"], first[:, None], second[:, None], 0.5 + np.sign(first - second) / 2)
    kept = equilibrate(matches)
    assert len(kept) == 5
    assert (np.maximum(kept.first, kept.second) == 2).all()


@pytest.mark.parametrize("games", [2, 3, 7])
def test_a_handful_of_games_gives_finite_costs(games):
    assert np.isfinite(estimate_costs(play_games(BOX, games, seed=1), ESTIMATORS)).all(axis=None)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: estimate_costs(play_games(BOX, 10), "LSS"), "did you mean 'LS'"),
        (lambda: estimate_costs(play_games(BOX, 10)[:0]), "no matches"),
        (lambda: estimate_costs(Matches("a", [[1], [2]], [[1], [1]], [0.5, 0.5])), "not a draw"),
        (lambda: Matches("a", [[1]], [[-1]], [1]), "from 0 up"),
        (lambda: Matches("a", [[1]], [[1]], [2]), "1, 0.5 or 0"),
        (lambda: Matches("ab", [[1]], [[1]], [1]), "column per unit"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_cost_intervals_are_mls_costs_on_the_budget_and_narrow_with_more_matches():
    matches = play_games(BOX, 3200)
    few, many = cost_intervals(matches[:200], 60), cost_intervals(matches, 60)
    assert many["value"].to_numpy() == pytest.approx(60 * estimate_costs(matches)["ML"])
    assert ((many["low"] < many["value"]) & (many["value"] < many["high"])).all()
    assert (many["high"] - many["low"] < (few["high"] - few["low"]) / 2).all()


def test_a_fit_keeps_to_one_thread_since_others_would_only_spin(monkeypatch):
    threads, lstsq = [], np.linalg.lstsq

    def counted(*arguments, **options):
        threads.extend(pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas")
        return lstsq(*arguments, **options)

    monkeypatch.setattr(np.linalg, "lstsq", counted)
    with threadpool_limits(2):
        estimate_costs(play_games(BOX, 50), "LS")
    assert set(threads) == {1}
