import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from combatlab.lab import InputError
from combatlab.lab.seeds import game_seeds
from combatlab.point_costs import BlackBox, budget_lists, play_games, play_match, random_lists, win_rates
from combatlab.point_costs.black_box import OUTCOMES
from tests.point_costs import twin

quick = settings(max_examples=40, deadline=None, derandomize=True)
SEEDS = st.integers(0, 2**32)
TASTES = st.lists(st.floats(0.1, 10), min_size=4, max_size=4)


def test_the_papers_worked_example():
    box = BlackBox({"Red": {"Red 1": 2, "Red 2": 3}, "Blue": {"Blue 1": 5}})
    result, outcome = play_match(box, {"Red 1": 2, "Red 2": 1}, {"Blue 1": 3})
    assert (result, round(outcome, 2)) == (0, -0.36)
    assert outcome == pytest.approx(-8 / 22)


@pytest.mark.parametrize(("red", "expected"), [(5, 0.5), (5.01, 1), (1.8, 0.5), (1.79, 0)])
def test_the_draw_range_includes_its_bounds(red, expected):
    box = BlackBox({"Red": {"r": red}, "Blue": {"b": 15 / 5}}, draw_range=0.25, noise=0)
    assert play_match(box, {"r": 1}, {"b": 1})[0] == expected


def test_empty_lists_draw_and_an_own_outcome_function_is_used():
    assert play_match(BlackBox(noise=0), {}, {}) == (0.5, 0)
    fewest_wins = BlackBox(outcome=lambda first, second, _: (second - first).sum(axis=1))
    assert play_match(fewest_wins, {"Red 1": 1}, {"Blue 4": 3}) == (1, 2)


@pytest.mark.parametrize(
    ("name", "ours", "theirs"),
    [("linear", 10, 8), ("head count", 30, 8), ("diminishing", 3 * 2**0.6 + 4, 8), ("synergy", 17, 8)],
)
def test_outcome_functions(name, ours, theirs):
    _, outcome = play_match(BlackBox(outcome=name), {"Red 1": 2, "Red 2": 1}, {"Blue 4": 1})
    assert outcome == pytest.approx((ours - theirs) / (ours + theirs))


@quick
@given(SEEDS, st.floats(0, 0.3), st.floats(0, 2))
def test_results_match_the_twin(seed, draw_range, noise):
    box, seeds = BlackBox(draw_range=draw_range, noise=noise), game_seeds(seed, range(30))
    first, second = np.random.default_rng(seed).integers(0, 3, (2, 30, 8)).astype(float)
    games = zip(seeds, first, second, strict=True)
    assert box.results(first, second, seeds).tolist() == [
        twin.result(*game, box.strengths, draw_range, noise) for game in games
    ]


@quick
@given(SEEDS, st.integers(0, 3), st.integers(0, 4), TASTES)
def test_random_lists_match_the_twin(seed, low, more, bias):
    seeds = game_seeds(seed, range(20))
    assert random_lists(seeds, 4, low, low + more, bias).tolist() == [
        twin.random_list(each, low, low + more, bias) for each in seeds
    ]


@quick
@given(SEEDS, st.lists(st.integers(-2, 70), min_size=3, max_size=3), st.integers(1, 6), TASTES)
def test_budget_lists_match_the_twin_and_are_legal_and_full(seed, others, cap, bias):
    seeds, costs = game_seeds(seed, range(20)), np.array([7, *others])
    lists = budget_lists(seeds, costs, 60, cap, bias)
    assert lists.tolist() == [twin.budget_list(each, costs, 60, cap, bias) for each in seeds]
    left = 60 - lists @ costs
    assert left.min() >= 0
    assert lists.max() <= cap
    assert not lists[:, costs <= 0].any()
    assert not ((costs > 0) & (costs <= left[:, None]) & (lists < cap)).any()


def test_a_budget_is_not_lost_to_rounding():
    assert budget_lists(game_seeds(0, range(1)), [0.2], 0.6).tolist() == [[3]]


def test_bias_shifts_what_is_fielded():
    seeds = game_seeds(0, range(20_000))
    assert random_lists(seeds, 2, 0, 3, [1, 2]).mean(axis=0) == pytest.approx([1.5, 34 / 16], abs=0.03)
    assert budget_lists(seeds, [1, 1], 4, bias=[1, 3]).mean(axis=0) == pytest.approx([1, 3], abs=0.03)


@pytest.mark.parametrize("outcome", OUTCOMES)
def test_a_longer_run_starts_with_the_same_games(outcome):
    box = BlackBox(outcome=outcome)
    short, long, other = play_games(box, 51, seed=3), play_games(box, 200, seed=3)[:51], play_games(box, 51, seed=4)
    assert (short.first == long.first).all()
    assert (short.result == long.result).all()
    assert (short.first != other.first).any()


def test_true_strengths_balance_the_game():
    box = BlackBox()
    uncosted, costed = (win_rates(play_games(box, 20_000, costs)).iloc[0] for costs in (None, box.strengths / 42))
    assert (uncosted.faction, round(uncosted.win_rate, -1)) == ("Blue", 70)
    assert costed.win_rate == pytest.approx(50, abs=1.5)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: play_match(BlackBox(), {"Red 9": 1}, {}), "unknown unit"),
        (lambda: play_match(BlackBox(), {"Red 1": -1}, {}), "from 0 up"),
        (lambda: play_games(BlackBox(), 10, {"Red 1": 1}), "has no cost"),
        (lambda: play_games(BlackBox(), 10, 0 * BlackBox().strengths), "buys nothing"),
        (lambda: play_games(BlackBox(), 10, bias={"Red 1": 0}), "bias"),
        (lambda: BlackBox(outcome="liner"), "linear"),
        (lambda: BlackBox(noise=-1), "noise"),
        (lambda: BlackBox({"a": {"x": 1}, "b": {"x": 2}}), "same name"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(InputError, match=message):
        call()
