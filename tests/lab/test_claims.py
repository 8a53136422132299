"""Verdicts, conclusions and readings, on made-up numbers whose answer is known."""

import pandas as pd
import pytest
from scipy.stats import binomtest

from combatlab.lab import claims, readings
from combatlab.lab.stats import Estimate, exact, win_ratio
from tests.toy import toy_study


@pytest.mark.parametrize(
    ("ours", "verdict"),
    [((45, 32, 59), "inconclusive"), ((50, 40, 60), "inconclusive"), ((49, 48.5, 49.5), "not replicated")],
)
def test_a_reversed_winner_is_never_replicated(ours, verdict):
    for flip in (lambda x: x, lambda x: 100 - x):
        value, *ends = map(flip, ours)
        estimate, margin = Estimate(value, *sorted(ends), 30), claims.percent_margin(flip(60), 30)
        assert claims.number("", "", flip(60), estimate, margin=margin, neutral=50).verdict == verdict


@pytest.mark.parametrize(("wins", "games"), [(8, 8), (0, 8), (7, 8), (120, 200)])
def test_the_papers_margin_is_the_exact_binomial_interval(wins, games):
    percent, interval = 100 * wins / games, binomtest(wins, games).proportion_ci()
    down, up, _ = claims.percent_margin(percent, games, rounding=0)
    assert (percent - down, percent + up) == pytest.approx((100 * interval.low, 100 * interval.high))


def test_eight_wins_of_eight_allow_a_true_rate_of_63_per_cent():
    margin = claims.percent_margin(100, 8, rounding=0)
    verdicts = [claims.number("", "", 100, exact(rate), margin=margin).verdict for rate in (64, 62)]
    assert verdicts == ["replicated", "not replicated"]


def test_too_few_samples_decide_nothing():
    assert claims.statement("", "", Estimate(2, 1, 3, 4), above=0).verdict == "inconclusive"
    margin = claims.percent_margin(100, 32, rounding=0)
    verdicts = [claims.number("", "", 100, win_ratio([1] * n).percent(), margin=margin).verdict for n in (20, 32)]
    assert verdicts == ["inconclusive", "replicated"]


YES, NO, MAYBE = (claims.statement("", "", Estimate(*x, 10), above=0) for x in [(2, 1, 3), (-2, -3, -1), (0, -1, 1)])


@pytest.mark.parametrize(
    ("judged", "verdict"),
    [([YES, YES], "holds"), ([YES, NO], "holds in part"), ([NO, MAYBE], "fails"), ([MAYBE], "undecided")],
)
def test_a_conclusion_follows_from_its_claims(judged, verdict):
    assert claims.verdict_of(judged) == verdict


@pytest.mark.parametrize(
    ("readings", "verdict"),
    [
        ([[YES], [YES]], "holds"),
        ([[YES], [NO]], "depends on the reading"),
        ([[MAYBE], [NO]], "fails"),
        ([[YES], [MAYBE]], "holds in part"),
        ([[YES, YES], [YES, NO]], "depends on the reading"),
        ([[YES, YES], [YES, MAYBE]], "holds in part"),
        ([[YES, NO], [YES, NO]], "holds in part"),
        ([[MAYBE]], "undecided"),
    ],
)
def test_a_conclusion_across_readings(readings, verdict):
    assert claims.across_readings(map(iter, readings)) == verdict


def test_conclusions_of_several_notebooks_are_gathered_with_the_headline_first():
    for notebook, text, rank in ("01_dice", "minor", 1), ("02_more", "headline", 0):
        study = toy_study(notebook)
        study.conclusions([claims.conclusion(text, "p. 1", claims.FAILS, "It\n lost.", rank=rank)])
    assert (study.folder / "conclusions.csv").read_text().splitlines() == [
        "conclusion,source,verdict,evidence,notebook",
        "headline,p. 1,fails,It lost.,02_more",
        "minor,p. 1,fails,It lost.,01_dice",
    ]


POINTS = [readings.Point("aim", ["arc", "line"], ["line"]), readings.Point("power", [1, 2, 3])]


def test_a_sample_of_readings_holds_the_plain_one_and_any_smaller_sample():
    every, four, two = (readings.combinations(POINTS, sample, seed=1) for sample in (None, 4, 2))
    assert (len({tuple(reading.values()) for reading in every.values()}), len(four)) == (6, 4)
    assert two[readings.PLAIN] == {"aim": "arc", "power": 1}
    assert two.items() <= four.items() <= every.items()


def test_readings_are_ranked_in_the_papers_standard_errors():
    values = {0: (53, 30), 1: (50, 40), 4: (51, 20)}
    rows = [(n, *row) for n, pair in values.items() for row in zip(pair, (50, 20), (1.96, 19.6), strict=True)]
    ranked = readings.rank(pd.DataFrame(rows, columns=["reading", "value", "paper", "margin"]), POINTS)
    assert list(ranked["misfit"]) == pytest.approx([0.5**0.5, 2**0.5, 5**0.5], rel=1e-4)
    assert list(ranked["contradicted"]) == [True, False, False]
    assert readings.to_test(ranked, 1) == [0, 4]

    headline = pd.DataFrame({"reading": [0, 1, 4], "value": [3, 1, 2], "low": 0, "high": 4})
    choices = readings.figure(headline, ranked, POINTS, "wins", paper=2, best=1).axes[2]
    names = dict(zip(choices.get_yticks(), (label.get_text() for label in choices.get_yticklabels()), strict=True))
    marks = {(x, names[y]) for line in choices.lines for x, y in line.get_xydata()}
    assert marks == {
        (0, "aim: arc"),
        (0, "power: 2"),
        (1, "aim: line*"),
        (1, "power: 2"),
        (2, "aim: arc"),
        (2, "power: 1"),
    }
