"""Claims and conclusions on made-up games, whose verdicts are known."""

import numpy as np
import pandas as pd
import pytest

from combatlab.lab.claims import DEPENDS, FAILS, HOLDS, HOLDS_IN_PART, NOT_REPLICATED, REPLICATED, UNDECIDED
from combatlab.wizard_wars import conclusions as claims
from combatlab.wizard_wars import paper
from combatlab.wizard_wars.experiments.summaries import RIVALRIES, score_summary

UNEVEN, EVEN = (53, 39, 59), (48, 48, 45)


def scores(costs, rates, draws=0.0, first_player=57, games=4000):
    """`rates` are those of the games that are not drawn."""
    matchups = [*zip(RIVALRIES.values(), rates, strict=True)]
    matchups += [((faction, faction), first_player) for faction in ("dwarf", "elf", "orc")]
    parts, drawn = [], round(draws * games)
    for (one, other), rate in matchups:
        won = round((games - drawn) * rate / 100)
        results = np.repeat([0.5, 1, 0], [drawn, won, games - drawn - won])
        parts.append(pd.DataFrame({"costs": costs, "faction_1": one, "faction_2": other, "result": results}))
    return score_summary(pd.concat(parts, ignore_index=True))


def verdicts(printed, refitted, **game):
    """Each of `printed` and `refitted` is ELS's rates, its share of draws, and LS's rates."""
    uncosted = scores(paper.UNCOSTED, UNEVEN, **game)
    first, second = (
        pd.concat([uncosted, scores("ELS", rates, draws), scores("LS", plain)])
        for rates, draws, plain in (printed, refitted)
    )
    first = pd.concat([first, *(scores(expert, (48, 30, 62)) for expert in paper.TABLE_VIII)])
    return [conclusion.verdict for conclusion in claims.conclusions(first, {"plain reading": second})]


AS_PRINTED, REVERSED = (EVEN, 0, UNEVEN), ((48, 25, 66), 0, EVEN)


def test_the_papers_own_results_hold():
    assert verdicts(AS_PRINTED, AS_PRINTED) == [HOLDS] * 3


def test_the_opposite_results_fail():
    assert verdicts(REVERSED, REVERSED, first_player=45) == [FAILS] * 3


def test_a_gain_at_the_printed_costs_alone_depends_on_the_reading():
    assert verdicts(AS_PRINTED, REVERSED)[:2] == [DEPENDS] * 2


def test_a_refit_that_cannot_decide_leaves_a_conclusion_holding_in_part():
    borderline = (51, 41, 54), 0, (52, 40, 56)
    assert verdicts(AS_PRINTED, borderline)[:2] == [HOLDS_IN_PART] * 2


def test_a_low_loss_that_comes_from_draws_supports_nothing():
    drawn = (48, 22, 70), 0.9, UNEVEN
    assert scores("ELS", *drawn[:2]).set_index("measure")["value"]["BL"] < 3
    assert verdicts(drawn, drawn)[0] == FAILS


def test_a_failed_fit_decides_nothing():
    printed = pd.concat([scores(name, UNEVEN) for name in (paper.UNCOSTED, *paper.TABLE_VIII)])
    headline = claims.conclusions(printed, {"plain reading": scores(paper.UNCOSTED, UNEVEN)})[0]
    assert headline.verdict == UNDECIDED
    assert "nan" not in headline.evidence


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
    assert [claim.verdict for claim in claims.cost_numbers(fit(costs), paper.TABLE_III, "")] == [pattern, level]


def test_a_bias_is_found_only_if_the_costs_move_its_way():
    usual, biased = fit(paper.TABLE_III["LS"]), fit(paper.TABLE_VI["LS"])
    assert (claims.bias_conclusion(biased, usual).verdict, claims.bias_conclusion(usual, biased).verdict) == (
        HOLDS,
        FAILS,
    )
