"""The experiments' plumbing and statistics."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from combatlab import point_costs
from combatlab.lab import InputError
from combatlab.lab.runner import run_jobs
from combatlab.lab.stats import win_ratio
from combatlab.point_costs import balance_loss
from combatlab.wizard_wars import paper
from combatlab.wizard_wars.experiments import jobs as experiments
from combatlab.wizard_wars.experiments import summaries
from combatlab.wizard_wars.experiments.costs import fit_costs, price_list
from combatlab.wizard_wars.games import Series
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
    assert jobs[0].key != jobs[1].key == jobs[2].key
    assert summaries.found(summaries.score_summary(run_jobs(jobs)), costs="failed", measure="BL").n == 0


def test_stronger_players_get_the_training_lists():
    settings = Beyond.parse({"games": 4, "stronger_games": 4, "calls": 10})
    usual, strong = (run_jobs([job(settings)]) for job in (experiments.training, experiments.stronger))
    pd.testing.assert_frame_equal(usual.filter(regex="first_|second_"), strong.filter(regex="first_|second_"))
    assert strong["calls"].sum() > usual["calls"].sum()


def test_strength_gives_the_budget_to_the_right_seat():
    jobs = experiments.strength(Strength.parse({"games": 3, "budgets": [7], "calls": 9}))
    seats = [(job.games, job.parameters["pairings"], job.parameters["calls"]) for job in jobs[:2]]
    assert seats == [(2, [["balanced", "random"]], [7, 9]), (1, [["random", "balanced"]], [9, 7])]


def test_the_search_finds_an_underpriced_unit():
    settings = Beyond.parse({"search_games": 60, "units": {"elf_support": {"health": 60, "damage": 20}}})
    prices = pd.DataFrame({"flat": 30}, paper.UNITS)

    def play_by_script(jobs, title):
        scripted = [Series(**{**job.parameters, "pairings": SCRIPTED.pairings}).job(job.games, 0) for job in jobs]
        return run_jobs(scripted)

    best = experiments.best_lists(settings, prices, play_by_script).set_index("faction").loc["elf"]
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


def test_only_the_public_names_of_point_costs_are_used():
    source = "".join(file.read_text() for file in Path(paper.__file__).parent.rglob("*.py"))
    imports = re.findall(r"from combatlab\.point_costs(\S*) import (\([^)]*|.*)", source)
    assert {module for module, _ in imports} == {""}
    assert {name for _, names in imports for name in re.findall(r"\w+", names)} <= set(point_costs.__all__)
