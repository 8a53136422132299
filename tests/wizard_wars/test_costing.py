"""The jobs, fits and statistics of STEP's experiment."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from combatlab import point_costs
from combatlab.lab import InputError
from combatlab.lab.runner import run_jobs
from combatlab.lab.stats import select, win_ratio
from combatlab.point_costs import balance_loss
from combatlab.point_costs.matches import loss_interval
from combatlab.wizard_wars import as_matches, costing, paper
from combatlab.wizard_wars.costing import found
from combatlab.wizard_wars.games import Series, duel_summary
from tests.robocode.notebooks import defined_in

NOTEBOOK = defined_in(27)
SCRIPTED = Series("test", pairings=[("script", "script")])
AUTHORS = costing.design("author", "author", "author", None, 5)
PLAIN = {"seats": "both", "a draw is": "half a win", "unplayed": 0.5, "games": costing.KEPT[0]}


@pytest.mark.parametrize("table", [paper.TABLE_IV, paper.TABLE_VII, paper.TABLE_IX])
def test_the_papers_tables_are_copied_consistently(table):
    for _, rows in table.groupby("costs"):
        *rates, loss = rows["value"]
        assert balance_loss(rates) == pytest.approx(loss, abs=0.4)


def test_scores_pool_both_seats_and_count_a_draw_as_half():
    rows = [("elf", "dwarf", 1), ("dwarf", "elf", 0.5), ("orc", "elf", 1), ("dwarf", "orc", 0), ("orc", "orc", 0.5)]
    scores = costing.score_summary(pd.DataFrame(rows, columns=["faction_1", "faction_2", "result"]).assign(costs=""))
    assert [found(scores, "", name).value for name in ("EvD", "EvO", "OvD", "OvO", "mirrors")] == [75, 0, 100, 50, 50]
    assert found(scores, "").value == balance_loss([75, 0, 100])
    assert (scores["stalemates"] == 0.25).all()
    assert not np.isinf(scores[["low", "high"]]).any(axis=None)


@pytest.mark.parametrize("rates", [(50, 50, 50), (48, 48, 43), (53, 39, 59)])
def test_the_interval_of_balance_loss_covers_the_truth_and_is_narrow(rates):
    rng, truth = np.random.default_rng(0), balance_loss(rates)
    estimates = [
        loss_interval([win_ratio(rng.random(720) < rate / 100).percent() for rate in rates]) for _ in range(400)
    ]
    assert 0.92 < np.mean([each.low <= truth <= each.high for each in estimates]) < 0.99
    assert np.median([each.high - each.low for each in estimates]) < 5


def made_up(rates, games, rng):
    """For each row of `rates`, a price list's games at those three win rates."""
    first, second = np.tile(np.array(list(paper.RIVALRIES.values())).T, len(rates)).repeat(games, axis=1)
    won = rng.random(len(first)) < np.repeat(rates, games) / 100
    samples = np.arange(len(rates)).repeat(3 * games)
    return pd.DataFrame(
        {"costs": "ELS", "sample": samples, "faction_1": first, "faction_2": second, "result": 1.0 * won}
    )


@pytest.mark.parametrize(("centre", "spread"), [((44, 41, 51), 1), ((50, 44, 52), 9), ((50, 48, 50), 4)])
def test_luck_in_few_games_a_list_neither_raises_the_mean_loss_nor_changes_how_often_it_halves(centre, spread):
    rng = np.random.default_rng(0)
    rates = centre + spread * rng.normal(size=(600, 3))
    uncosted = pd.DataFrame(
        [("BL", 10, 9, 11, 999), ("draws", 0, 0, 1, 999)], columns=["measure", "value", "low", "high", "n"]
    )
    summary = NOTEBOOK.refit_summary(made_up(rates, 72, rng), 1200, uncosted.assign(costs=paper.UNCOSTED))
    truth = np.array([balance_loss(each) for each in rates])
    assert found(summary, "ELS").value == pytest.approx(truth.mean(), abs=0.75)  # four standard errors
    assert found(summary, "ELS", "halved").value == pytest.approx(100 * (truth <= 5).sum() / 1200, abs=5)


@pytest.mark.parametrize(("centre", "spread"), [((44, 41, 51), 1.5), ((50, 44, 52), 9)])
def test_the_interval_of_a_mean_loss_covers_the_truth(centre, spread):
    rng = np.random.default_rng(0)
    truth = np.mean([balance_loss(each) for each in centre + spread * rng.normal(size=(3000, 3))])
    shares = rng.binomial(72, (centre + spread * rng.normal(size=(200, 30, 3))) / 100) / 72
    estimates = map(NOTEBOOK.mean_loss, 100 * np.stack([shares, np.sqrt(shares * (1 - shares) / 71)], axis=2))
    assert 0.9 < np.mean([each.low <= truth <= each.high for each in estimates]) < 0.995


@pytest.fixture(scope="module")
def training():
    series = replace(SCRIPTED, units={"orc_support": {"health": 40, "damage": 9}}, pairs_of_lists=30)
    return run_jobs(costing.uncosted(series, 600, seed=0))


def test_costs_make_an_overpowered_unit_its_factions_dearest(training):
    fitted = costing.cost_summary(run_jobs([costing.fitting(training, 3, 0, methods=["LS"], unplayed=0.5)]), 600)
    assert costing.price_list(fitted)["LS"].filter(like="orc").idxmax() == "orc_support"
    assert ((fitted["low"] >= 0) & (fitted["low"] <= fitted["value"]) & (fitted["value"] < fitted["high"])).all()


def test_the_plain_reading_is_the_packages_estimator_on_the_games_and_on_each_resample(training):
    plain = costing.fitting(training, 2, 0, methods=["LS", "ELS"], unplayed=0.5).play(range(3))
    direct = 100 * point_costs.estimate_costs(as_matches(training), ["LS", "ELS"])
    assert select(plain, game=0)["value"].to_numpy() == pytest.approx(direct.to_numpy().T.ravel(), abs=1e-4)
    assert plain.groupby("game")["value"].sum().is_unique
    by_reading = costing.fitting(training, 2, 0, readings={0: PLAIN}).play(range(2, 3))
    pd.testing.assert_frame_equal(by_reading, select(plain, game=2).reset_index(drop=True), atol=1e-3)


def test_each_reading_gives_costs_of_its_own(training):
    changes = [{}, {"seats": "first"}, {"unplayed": 0}, *({"games": kept} for kept in costing.KEPT[1:])]
    readings = {number: PLAIN | change for number, change in enumerate(changes)}
    fits = select(costing.fitting(training, 0, 0, readings=readings).play(range(1)), costs="ELS")
    assert fits.groupby("reading")["value"].sum().nunique() == len(changes)


def test_equal_prices_share_their_games_and_a_failed_fit_gets_none():
    prices = paper.TABLE_III[["LS", "E", "BE"]].assign(failed=[5] * 8 + [0] * 4)
    jobs = costing.trials(SCRIPTED, prices, games=6, seed=0)
    assert [job.labels["costs"] for job in jobs] == ["LS", "E", "BE"]
    assert jobs[0].key != jobs[1].key == jobs[2].key
    assert found(costing.score_summary(run_jobs(jobs)), "failed").n == 0


def test_another_player_gets_the_same_training_lists():
    strong = replace(AUTHORS, pairings=[("strong", "strong")], pairs_of_lists=None)
    assert all(AUTHORS.draw_up(game, 0).armies == strong.draw_up(game, 0).armies for game in range(4))


def test_a_duel_gives_the_budget_and_the_score_to_the_right_seat():
    jobs = replace(AUTHORS, pairings=[("balanced", "random")], calls=(7, 9)).in_both_seats(3, 0)
    seats = [(job.games, job.parameters["pairings"], job.parameters["calls"]) for job in jobs]
    assert seats == [(2, [["balanced", "random"]], [7, 9]), (1, [["random", "balanced"]], [9, 7])]
    summary = duel_summary(pd.DataFrame({"duel": 1, "seat": [0, 1, 1, 1], "result": [1, 0, 0, 0.5]}), ["duel"])
    assert summary[["value", "stalemates"]].to_numpy().tolist() == [[87.5, 0.25]]


def test_matches_are_seen_from_the_first_seat():
    lists = {"first_elf_elite": 2, "second_elf_elite": 0, "first_orc_elite": 0, "second_orc_elite": 1}
    rows = pd.DataFrame({"side": ["first", "second"], "faction_1": "elf", "faction_2": "orc", "result": 1, **lists})
    matches = as_matches(rows)
    assert (matches.result.tolist(), matches.first_faction.tolist()) == ([1, 0], ["elf", "orc"])
    assert (matches.first.tolist(), matches.second.tolist()) == ([[2, 0], [0, 1]], [[0, 1], [2, 0]])


def test_units_can_be_given_as_text_and_are_checked():
    assert costing.design("paper", "paper", "weakest", "{elf_ranged: {range: 3}}", 9).units == {
        "elf_ranged": {"range": 3}
    }
    for units, words in [
        ("{elf_ranged: {range: 30}}", "range must be a whole number"),
        ("{elf_ranged: null}", "need the paper's factions and units"),
        ("{elf_ranged", "give units as in"),
    ]:
        with pytest.raises(InputError, match=words):
            costing.design("paper", "paper", "weakest", units, 9)


def test_a_pair_of_lists_that_is_played_again_is_one_sample():
    once = pd.DataFrame({"costs": "", "faction_1": "elf", "faction_2": "elf", "result": [1, 0] * 50})
    again = pd.concat([once] * 9, ignore_index=True).rename_axis("game").reset_index().assign(pairs=100)
    one, nine = (found(costing.score_summary(games), "", "EvE") for games in (once, again))
    assert (nine[:3], nine.n) == (pytest.approx(one[:3]), 900)


def test_the_papers_whole_design_gives_each_pair_of_lists_all_nine_pairings():
    fixtures = [AUTHORS.draw_up(game, 0) for game in range(14_399, 129_600, 14_400)]
    assert all(fixture.armies == fixtures[0].armies for fixture in fixtures)
    assert len({fixture.pairing for fixture in fixtures}) == len(fixtures) == 9
    assert {(player.search, player.opponent_model) for player in AUTHORS.players(fixtures[0].pairing)} == {
        ("author", "author")
    }


def test_more_pairings_keep_the_games_before():
    first, second, third = costing.uncosted(AUTHORS, 30_000, 0)
    assert (first.key, second.games, third.games) == (costing.uncosted(AUTHORS, 14_400, 0)[0].key, 14_400, 1200)
    whole = AUTHORS.job(30_000, 0).play(range(28_803, 28_805))
    pd.testing.assert_frame_equal(third.play(range(3, 5)), whole.assign(game=[3, 4]))
