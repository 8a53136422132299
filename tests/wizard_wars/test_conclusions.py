"""Claims and conclusions on made-up games, whose verdicts are known."""

import numpy as np
import pandas as pd
import pytest

from combatlab.lab.claims import DEPENDS, FAILS, HOLDS, HOLDS_IN_PART, NOT_REPLICATED, REPLICATED, UNDECIDED
from combatlab.wizard_wars import conclusions, paper
from combatlab.wizard_wars.costing import score_summary
from tests.robocode.notebooks import defined_in

UNEVEN, EVEN = (53, 39, 59), (48, 48, 45)


def scores(costs, rates, draws=0.0, first_player=57, games=4000):
    """`rates` are those of the games that are not drawn."""
    matchups = [*zip(paper.RIVALRIES.values(), rates, strict=True)]
    matchups += [((faction, faction), first_player) for faction in ("dwarf", "elf", "orc")]
    parts, drawn = [], round(draws * games)
    for (one, other), rate in matchups:
        won = round((games - drawn) * rate / 100)
        results = np.repeat([0.5, 1, 0], [drawn, won, games - drawn - won])
        parts.append(pd.DataFrame({"costs": costs, "faction_1": one, "faction_2": other, "result": results}))
    return score_summary(pd.concat(parts, ignore_index=True))


def verdicts(printed, *refitted, **game):
    """Of the headline, the printed costs, the method, plain regression and the first player.

    `printed` and each reading in `refitted` is ELS's rates, its share of draws, and LS's rates.
    """
    uncosted = scores(paper.UNCOSTED, UNEVEN, **game)
    first, *others = (
        pd.concat([uncosted, scores("ELS", rates, draws), scores("LS", plain)])
        for rates, draws, plain in (printed, *refitted)
    )
    first = pd.concat([first, *(scores(expert, (48, 30, 62)) for expert in paper.TABLE_VIII)])
    return [conclusion.verdict for conclusion in conclusions.conclusions(first, dict(enumerate(others)))]


AS_PRINTED, REVERSED, BORDERLINE = (EVEN, 0, UNEVEN), ((48, 25, 66), 0, EVEN), ((52, 42, 56), 0, (52, 40, 56))


def test_the_papers_own_results_hold():
    assert verdicts(AS_PRINTED, AS_PRINTED) == [HOLDS] * 5


def test_the_opposite_results_fail():
    assert verdicts(REVERSED, REVERSED, first_player=45) == [FAILS] * 5


def test_the_printed_costs_and_the_method_are_judged_apart():
    assert verdicts(AS_PRINTED, REVERSED)[:4] == [HOLDS_IN_PART, HOLDS, FAILS, DEPENDS]


def test_the_method_fails_only_if_it_fails_under_the_kindest_reading():
    assert verdicts(AS_PRINTED, REVERSED, BORDERLINE)[:3] == [HOLDS_IN_PART, HOLDS, UNDECIDED]
    assert verdicts(AS_PRINTED, REVERSED, AS_PRINTED)[:3] == [HOLDS_IN_PART, HOLDS, DEPENDS]


def test_a_refit_that_cannot_decide_leaves_plain_regressions_conclusion_holding_in_part():
    assert verdicts(AS_PRINTED, BORDERLINE)[3] == HOLDS_IN_PART


def test_a_low_loss_that_comes_from_draws_supports_nothing():
    drawn = (48, 22, 70), 0.9, UNEVEN
    assert scores("ELS", *drawn[:2]).set_index("measure")["value"]["BL"] < 3
    assert verdicts(drawn, drawn)[:3] == [FAILS] * 3


def test_a_failed_fit_decides_nothing():
    printed = pd.concat([scores(name, UNEVEN) for name in (paper.UNCOSTED, *paper.TABLE_VIII)])
    headline = conclusions.conclusions(printed, {"plain reading": scores(paper.UNCOSTED, UNEVEN)})[0]
    assert headline.verdict == UNDECIDED
    assert "nan" not in headline.evidence + headline.why


def fit(costs):
    rows = {"costs": "LS", "unit": costs.index, "value": costs, "low": costs - 0.5, "high": costs + 0.5, "n": 1000}
    return pd.DataFrame(rows).reset_index(drop=True)


@pytest.mark.parametrize(
    ("costs", "pattern", "level"),
    [
        (paper.TABLE_III["LS"] + np.tile([0.6, -0.6], 6), REPLICATED, REPLICATED),
        (paper.TABLE_III["LS"] - 3, REPLICATED, NOT_REPLICATED),
        (20.7 - paper.TABLE_III["LS"], NOT_REPLICATED, REPLICATED),
    ],
)
def test_costs_are_judged_by_pattern_and_by_level(costs, pattern, level):
    assert [claim.verdict for claim in defined_in(27).pattern_and_level(fit(costs), "LS")] == [pattern, level]


def test_a_bias_is_found_only_if_the_costs_move_its_way():
    usual, biased = (
        pd.concat([fit(table["LS"]), fit(table["ELS"]).assign(costs="ELS")])
        for table in (paper.TABLE_III, paper.TABLE_VI)
    )
    assert conclusions.bias_found(biased, usual)[1].verdict == HOLDS
    assert conclusions.bias_found(usual, biased)[1].verdict == FAILS
