"""What the model adds to a price list: conditions, playtests, the check against guessing, and the charts."""

import re
import shutil

import numpy as np
import pytest
from matplotlib.figure import Figure
from playwright.sync_api import sync_playwright
from scipy.special import expit

from combatlab.point_costs import Matches, balance, likelihood, price_formula, price_units
from combatlab.point_costs.model import fit_model
from tests.point_costs import invented

MATCHES, VALUES = invented.ratio(2000, seed=0)
BROWSER = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)


def doubted(matches):
    return any("no better than guessing" in warning for warning in price_units(matches).to_dict()["warnings"])


def test_a_condition_is_worth_the_points_that_would_do_as_much():
    generator = np.random.default_rng(0)
    conditions = np.column_stack([generator.integers(-30, 31, 2000), generator.random(2000) < 0.3])
    lead = (MATCHES.first - MATCHES.second) @ VALUES + conditions @ [0.2, 0]
    matches = MATCHES.replace(result=generator.random(2000) < expit(lead / 3), conditions=conditions)
    budget = VALUES @ MATCHES.average_list()
    found, without = (price_units(each, budget=budget) for each in (matches, matches.replace(conditions=None)))
    morale, weather = found.to_dict()["conditions"].values()
    assert 0.15 < morale["low"] < 0.2 < morale["high"] < 0.25
    assert weather["low"] < 0 < weather["high"]
    assert found.to_dict()["cv_log_loss"] < without.to_dict()["cv_log_loss"] - 0.04


def test_results_that_the_lists_do_not_explain_always_say_so():
    generator = np.random.default_rng(0)
    for size in (30, 100, 400) * 5:
        assert doubted(MATCHES[:size].replace(result=generator.random(size) < 0.6))
    morale = generator.normal(0, 2, (2000, 1))
    assert doubted(MATCHES.replace(result=generator.random(2000) < expit(morale[:, 0]), conditions=morale))
    tallies = MATCHES[np.arange(2000) % 20]
    assert doubted(tallies.replace(result=generator.random(2000) < generator.random(20)[np.arange(2000) % 20]))
    assert not doubted(MATCHES[:100])


def test_the_report_ends_with_playtests_for_the_unit_least_known():
    rare = np.arange(2000)[:, None] < [2000, 2000, 2000, 2000, 2000, 6]
    first, second = MATCHES.first * rare, MATCHES.second * rare
    won = np.random.default_rng(0).random(2000) < expit(6 * np.log((first @ VALUES + 0.1) / (second @ VALUES + 0.1)))
    found = price_units(Matches(MATCHES.units, first, second, won))
    best, *_ = playtests = found.to_dict()["playtests"]
    assert len({str([each["first"], each["second"]]) for each in playtests}) == 5
    assert best["unit"] == "unit5"
    assert best["first"].get("unit5") != best["second"].get("unit5")
    assert best["narrowing"] > 0.2
    assert all(" against " in line for line in str(found).splitlines()[-5:])
    assert str(found).splitlines()[1].startswith("  Match 1: ")


@pytest.mark.parametrize("matches", [MATCHES[:8], invented.hordes(60, 0)[0]])
def test_the_charts_show_the_whole_of_each_interval(matches):
    found = price_units(matches)
    left, right = found.plot(Figure().subplots()).get_xlim()
    assert left <= found.table["low"].min() < found.table["high"].max() <= right
    spans = np.array(re.findall(r"left:([\d.]+)%;width:([\d.]+)%", found.page()), float)
    ends, highs = spans.sum(axis=1), found.drawn["high"]
    assert ends.max() == pytest.approx(100, abs=0.2)
    assert max(np.corrcoef(ends, each)[0, 1] for each in (highs, np.log(highs))) > 0.9999


@pytest.mark.skipif(BROWSER is None, reason="neither Chromium nor Chrome is installed")
def test_each_page_fits_a_phone_with_no_table_to_scroll():
    units = invented.random_units(6, 0).rename(lambda name: f"Veteran_of_the_northern_marches_{name}")
    game = invented.varying("sum"), {"The Northern Kingdom": units.index[:3], "Horde": units.index[3:]}
    found = balance(*game, stats=units, games=1500, prices=dict.fromkeys(units.index, 10))
    with sync_playwright() as playwright:
        phone = playwright.chromium.launch(executable_path=BROWSER).new_page(viewport={"width": 375, "height": 700})
        for report in (found, found.prices, price_formula(*game, stats=units, games=500)):
            phone.set_content(report.page())
            assert phone.evaluate("document.documentElement.scrollWidth") <= 375
            assert phone.evaluate("Math.max(...[...document.querySelectorAll('table')].map(t => t.offsetWidth))") <= 351


def test_a_large_table_reuses_its_hessian_and_gets_the_same_costs(monkeypatch):
    plain = fit_model(MATCHES).costs()
    monkeypatch.setattr(likelihood, "_LARGE", 0)
    quick = fit_model(MATCHES).costs()
    assert quick / quick.sum() == pytest.approx(plain / plain.sum(), rel=1e-3)
