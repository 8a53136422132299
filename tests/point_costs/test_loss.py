import numpy as np
import pandas as pd
import pytest

from combatlab.lab import InputError, stats
from combatlab.point_costs import BlackBox, Matches, balance_loss, play_games, tune_factions, win_rates
from combatlab.point_costs.matches import loss_interval, noise_floor
from combatlab.wizard_wars import paper

PRINTED = pd.concat({"IV": paper.TABLE_IV, "VII": paper.TABLE_VII, "IX": paper.TABLE_IX}, names=["table", None])
PRINTED = PRINTED.pivot_table("value", ["table", "costs"], "measure")[["EvD", "EvO", "OvD", "BL"]]


@pytest.mark.parametrize("row", PRINTED.index, ids=" ".join)
def test_balance_loss_gives_each_printed_value_within_the_rounding_of_its_win_rates(row):
    *rates, printed = PRINTED.loc[row]
    assert balance_loss(rates) == pytest.approx(printed, abs=0.011 if row[0] == "IX" else 0.4)
    assert np.std(rates, ddof=1) != pytest.approx(printed, abs=0.3)


def test_balance_loss_of_plain_cases():
    assert balance_loss([50, 50]) == 0
    assert balance_loss([100]) == pytest.approx(50 * 2**0.5)
    assert balance_loss([60, 60, 60]) == balance_loss([40, 60, 40]) == pytest.approx(120**0.5)


@pytest.mark.parametrize("rates", [[], [101], [-1], [np.nan], ["high"], 53, [[50, 50]]])
def test_balance_loss_refuses_what_is_not_win_rates(rates):
    with pytest.raises(InputError, match="per cent"):
        balance_loss(rates)


def test_win_rates_pool_both_seats_halve_draws_and_skip_mirrors():
    none = np.zeros((5, 1))
    rates = win_rates(Matches(["u"], none, none, [1, 0.5, 0, 1, 1], list("aabba"), list("bbaaa")))
    assert rates[["faction", "opponent", "games", "win_rate"]].to_numpy().tolist() == [["a", "b", 4, 62.5]]


def test_tuning_balances_three_factions_and_keeps_the_ratios_within_each():
    box = BlackBox({name: {f"{name}1": 2.1, f"{name}2": 3.4, f"{name}3": 5.3} for name in "abc"})
    costs = box.strengths / 25 * np.repeat([1.2, 1, 0.85], 3)
    tuned = tune_factions(costs, box.factions, lambda prices, turn: play_games(box, 1500, prices, seed=turn))
    before, after = (
        balance_loss(win_rates(play_games(box, 9000, each, seed=99))["win_rate"]) for each in (costs, tuned)
    )
    assert before > 25
    assert after < 5
    assert tuned["a2"] / tuned["a1"] == pytest.approx(3.4 / 2.1)


@pytest.mark.parametrize(("games", "draws"), [([400], 0.0), ([756] * 3, 0.0), ([100, 400, 900], 0.6)])
def test_the_noise_floor_is_the_mean_loss_of_a_balanced_game(games, draws):
    generator, chances = np.random.default_rng(0), [(1 - draws) / 2, draws, (1 - draws) / 2]
    rates = np.column_stack([generator.multinomial(n, chances, 4000) @ [0, 50, 100] / n for n in games])
    assert noise_floor(games, draws) == pytest.approx(np.mean([balance_loss(row) for row in rates]), rel=0.04)


@pytest.mark.parametrize("arguments", [([],), ([0],), ("many",), ([10, 10], [0.1] * 3), ([10], 1.5), ([np.nan],)])
def test_a_noise_floor_needs_games(arguments):
    with pytest.raises(InputError):
        noise_floor(*arguments)


@pytest.mark.parametrize("truth", [[50, 50, 50], [52, 49, 50], [60, 35, 50], [53]])
def test_the_interval_of_a_loss_covers_the_truth_even_at_zero(truth):
    games = np.random.default_rng(1).random((400, len(truth), 300)) < np.array(truth)[:, None] / 100
    found = [loss_interval([stats.win_ratio(matchup).percent() for matchup in run]) for run in games]
    assert 0.93 <= np.mean([each.low <= balance_loss(truth) <= each.high for each in found]) < 1
