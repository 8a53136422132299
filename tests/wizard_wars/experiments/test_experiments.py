"""The experiments' plumbing and statistics."""

import numpy as np
import pandas as pd
import pytest

from combatlab import point_costs
from combatlab.lab import InputError
from combatlab.lab.runner import run_jobs
from combatlab.lab.stats import win_ratio
from combatlab.point_costs import balance_loss
from combatlab.wizard_wars import paper, released
from combatlab.wizard_wars.experiments import beyond, readings, summaries
from combatlab.wizard_wars.experiments import jobs as experiments
from combatlab.wizard_wars.experiments.costs import fit_costs, price_list
from combatlab.wizard_wars.games import Series
from combatlab.wizard_wars.rules.units import get_rules
from combatlab.wizard_wars.settings import Beyond, Costs, Strength, Variations

SCRIPTED = Series("test", pairings=[("script", "script")])


@pytest.mark.parametrize("table", [paper.TABLE_IV, paper.TABLE_VII, paper.TABLE_IX])
def test_the_papers_tables_are_copied_consistently(table):
    for _, rows in table.groupby("costs"):
        *rates, loss = rows["value"]
        assert balance_loss(rates) == pytest.approx(loss, abs=0.4)


def test_scores_pool_both_seats_and_count_a_draw_as_half():
    rows = [("elf", "dwarf", 1), ("dwarf", "elf", 0.5), ("orc", "elf", 1), ("dwarf", "orc", 0), ("orc", "orc", 0.5)]
    scores = summaries.matchup_scores(pd.DataFrame(rows, columns=["faction_1", "faction_2", "result"]))
    assert [scores[name].value for name in ("EvD", "EvO", "OvD", "OvO", "mirrors")] == [75, 0, 100, 50, 50]
    assert scores["BL"].value == balance_loss([75, 0, 100])


@pytest.mark.parametrize("rates", [(50, 50, 50), (48, 48, 43), (53, 39, 59)])
def test_the_interval_of_balance_loss_covers_the_truth_and_is_narrow(rates):
    rng, truth = np.random.default_rng(0), balance_loss(rates)
    estimates = [
        summaries.loss_estimate([win_ratio(rng.random(720) < rate / 100).percent() for rate in rates])
        for _ in range(400)
    ]
    assert 0.92 < np.mean([each.low <= truth <= each.high for each in estimates]) < 0.99
    assert np.median([each.high - each.low for each in estimates]) < 5


def test_costs_make_an_overpowered_unit_its_factions_dearest():
    series = Series("test", units={"orc_support": {"health": 40, "damage": 9}}, pairings=SCRIPTED.pairings)
    fitted = fit_costs(run_jobs([series.job(600, seed=0)]), ["LS", "ML"])
    assert (price_list(fitted).filter(like="orc", axis="index").idxmax() == "orc_support").all()
    assert ((fitted["low"] <= fitted["value"]) & (fitted["value"] < fitted["high"])).all()


def test_equal_prices_share_their_games_and_a_failed_fit_gets_none():
    prices = paper.TABLE_III[["LS", "E", "BE"]].assign(failed=[5] * 8 + [0] * 4)
    jobs = experiments.trials(SCRIPTED, prices, games=6, seed=0)
    assert [job.labels["costs"] for job in jobs] == ["LS", "E", "BE"]
    assert [job.games for job in experiments.trials(SCRIPTED, prices, dict.fromkeys(prices, 6) | {"E": 12}, 0)] == [
        6,
        12,
        12,
    ]
    assert jobs[0].key != jobs[1].key == jobs[2].key
    assert summaries.found(summaries.score_summary(run_jobs(jobs)), costs="failed", measure="BL").n == 0


def test_stronger_players_get_the_training_lists():
    settings = Beyond.parse({"games": 4, "stronger_games": 4, "calls": 10})
    usual, strong = (run_jobs([job(settings)]) for job in (experiments.training, released.stronger))
    pd.testing.assert_frame_equal(usual.filter(regex="first_|second_"), strong.filter(regex="first_|second_"))
    assert strong["calls"].sum() > usual["calls"].sum()


def test_strength_gives_the_budget_to_the_right_seat():
    jobs = experiments.strength(Strength.parse({"games": 3, "budgets": [7], "calls": 9}))
    seats = [(job.games, job.parameters["pairings"], job.parameters["calls"]) for job in jobs[:2]]
    assert seats == [(2, [["balanced", "random"]], [7, 9]), (1, [["random", "balanced"]], [9, 7])]


def test_the_search_finds_an_underpriced_unit():
    settings = Beyond.parse(
        {"search_games": 60, "opponent_model": "weakest", "units": {"elf_support": {"health": 60, "damage": 20}}}
    )
    prices = pd.DataFrame({"flat": 30}, paper.UNITS)

    def play_by_script(jobs, title):
        scripted = [Series(**{**job.parameters, "pairings": SCRIPTED.pairings}).job(job.games, 0) for job in jobs]
        return run_jobs(scripted)

    best = beyond.best_lists(settings, prices, play_by_script).set_index("faction").loc["elf"]
    assert "support" in best["best list"]
    assert best["value"] > 60


def test_only_the_papers_scale_announces_its_time(capsys):
    for scale in ("standard", "paper"):
        experiments.announce(Costs.parse({"scale": scale, "workers": 2}))
    assert capsys.readouterr().err.count("minutes") == 1


def test_units_can_be_given_as_text_and_are_checked():
    settings = Variations.parse({"units": "{elf_ranged: {range: 3}}"})
    assert settings.all_biased_units()["elf_ranged"] == {"range": 3, "health": 2, "movement": 2, "damage": 1}
    with pytest.raises(InputError, match="range must be a whole number"):
        Costs.parse({"units": "{elf_ranged: {range: 30}}"})
    with pytest.raises(InputError, match="need the paper's factions and units"):
        Costs.parse({"units": "{elf_ranged: null}"})


def test_a_pair_of_lists_that_is_played_again_is_one_sample():
    once = pd.DataFrame({"faction_1": "elf", "faction_2": "elf", "result": [1, 0] * 50})
    again = pd.concat([once] * 9, ignore_index=True).rename_axis("game").reset_index().assign(pairs=100)
    one, nine = (summaries.matchup_scores(games)["EvE"] for games in (once, again))
    assert (nine[:3], nine.n) == (pytest.approx(one[:3]), 900)


def test_the_papers_whole_design_gives_each_pair_of_lists_all_nine_pairings():
    job = experiments.training(Costs.parse({"games": 129_600}))
    series, rules = Series(**job.parameters), get_rules("author")
    fixtures = [series.draw_up(rules, game, job.seed) for game in range(14_399, job.games, job.labels["pairs"])]
    assert all(fixture.armies == fixtures[0].armies for fixture in fixtures)
    assert len({tuple(fixture.players) for fixture in fixtures}) == len(fixtures) == 9
    assert {(player.search, player.opponent_model) for player in fixtures[0].players} == {("author", "author")}


def test_more_pairings_keep_the_games_before():
    short, long = (Costs.parse({"games": games, "calls": 5}) for games in (14_400, 30_000))
    first, second, third = experiments.laps(long)
    assert (first.key, second.games, third.games) == (experiments.training(short).key, 14_400, 1200)
    whole = experiments.training(long).play(range(28_803, 28_805))
    pd.testing.assert_frame_equal(third.play(range(3, 5)), whole.assign(game=[3, 4]))


def test_the_parameters_of_an_older_notebook_still_choose_the_described_player():
    assert Costs.parse({"rules": "paper", "opponent_model": "weakest"}).options()["search"] == "paper"


def test_the_plain_reading_is_the_released_estimator():
    games = run_jobs([SCRIPTED.job(240, seed=0)])
    released = 100 * point_costs.estimate_costs(summaries.as_matches(games), ["LS", "ELS"])
    assert readings.costs_by_reading(games)[0].to_numpy() == pytest.approx(released.to_numpy())


def test_readings_are_ranked_in_each_methods_own_errors_and_unplayable_costs_come_last():
    printed = paper.TABLE_III[["LS", "ELS"]]
    tidy = printed.rename_axis(index="unit", columns="costs").stack().rename("value").reset_index()
    fitted = tidy.assign(high=tidy["value"] + tidy["costs"].map({"LS": 0.3, "ELS": 9}))
    candidates = {0: printed.add([2, 0]), 1: printed.add([0, 4]), 2: printed.mul([1, 0]), 3: printed}
    ranked = readings.ranked(pd.concat(candidates, axis="columns", names=["reading", "costs"]), fitted)
    assert ranked["reading"].tolist() == [3, 1, 0, 2]
    assert ranked["misfit"].iloc[[0, -1]].tolist() == [0, np.inf]
