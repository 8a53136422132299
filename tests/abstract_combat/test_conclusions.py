"""The claims and the conclusions, on made-up games whose verdict is known."""

import ast
import itertools
import json

import numpy as np
import pandas as pd
import pytest

from combatlab.abstract_combat import conclusions, paper
from combatlab.lab.files import CHECKOUT
from combatlab.lab.parameters import declared_in

TEAMS = ("3v3", "4v4")


def games(percent, count=1000, **labels):
    """So many games, of which this share is won, in an order that the labels decide."""
    won = np.random.default_rng(list(repr(labels).encode())).permutation(count) < percent * count / 100
    return pd.DataFrame(
        {**labels, "game": range(count), "result": won.astype(float), "first_hp": won, "second_hp": ~won}
    )


def defined_in(number, **parameters):
    """A notebook's functions and constants, without playing its games."""
    (notebook,) = (CHECKOUT / "notebooks").glob(f"{number}_*.ipynb")
    cells = [
        "".join(cell["source"]) for cell in json.loads(notebook.read_text())["cells"] if cell["cell_type"] == "code"
    ]
    names = {"nodes": 1}  # an argument's default
    for node in ast.parse("\n".join(cells)).body:
        constant = isinstance(node, ast.Assign) and isinstance(node.value, ast.Constant)
        if constant or isinstance(node, ast.Import | ast.ImportFrom | ast.FunctionDef):
            exec(ast.unparse(node), names)
    names.update(parameters)
    return names


def duels(schedule="pass", **by_reading):
    return pd.concat(
        games(scores[defensive], reading=name, schedule=schedule, team=team, defensive=defensive)
        for name, scores in by_reading.items()
        for team, defensive in itertools.product(TEAMS, (False, True))
    )


@pytest.mark.parametrize(
    ("plain", "fit", "best", "rises"),
    [
        ((56, 70), (56, 70), "holds", "holds"),
        ((42, 30), (45, 35), "fails", "fails"),
        ((30, 44), (30, 44), "fails", "holds"),
        ((42, 30), (56, 70), "depends on the reading", "depends on the reading"),
        ((50, 51), (50, 51), "undecided", "undecided"),
    ],
)
def test_the_conclusions_on_rab(plain, fit, best, rises):
    tests = duels(plain=plain, fit=fit)
    assert (conclusions.rab_is_best(tests).verdict, conclusions.score_rises(tests).verdict) == (best, rises)
    assert f"scores {fit[0]:.1f}%" in conclusions.rab_is_best(tests).evidence


def test_rab_fails_only_under_its_kindest_schedule():
    tests = pd.concat([duels("depth", plain=(20, 10), fit=(20, 10)), duels("pass", plain=(56, 70), fit=(56, 70))])
    assert (conclusions.rab_is_best(tests).verdict, conclusions.score_rises(tests).verdict) == ("holds", "holds")
    assert "70%" in conclusions.rab_is_best(tests).why


def test_the_two_statements_on_defence_are_judged_apart():
    played = pd.concat(
        games(score, team=team, defence=level).assign(decisive=np.arange(1000) < 10 * decisive)
        for team in TEAMS
        for level, score, decisive in [("none", 50, 20), ("high", 40, 60)]
    )
    assert {claim.verdict for claim in conclusions.interdependence(played, "result")} == {"not replicated"}
    assert conclusions.decisive_share_rises(played).verdict == "holds"


def test_very_few_nodes_are_the_fewest_on_which_rab_tosses_a_coin():
    played = pd.concat(
        games(50, team=team, defence=level, budget=budget, first_depth=depth, second_depth=3)
        for team, level in itertools.product(TEAMS, ("none", "high"))
        for budget, depth in [(100, 1), (1000, 2), (9000, 2)]
    )
    claims = defined_in(12, battles=list(itertools.product(TEAMS, ("none", "high"))))["strict_constraints"](played)
    assert {claim.note for claim in claims if "very few" in claim.claim} == {"1,000"}


def test_a_summary_carries_its_share_of_stalemates():
    played = pd.concat([games(50, 10, match="b").assign(first_hp=1, second_hp=[1] * 7 + [0] * 3), games(50, match="a")])
    assert list(conclusions.win_ratios(played, "match")["stalemates"]) == [0.7, 0]


@pytest.mark.parametrize(("percent", "verdict"), [(50, "holds"), (35, "fails"), (45, "undecided")])
def test_the_conclusion_on_depth(percent, verdict):
    played = pd.concat(games(percent, team=team, defence="none", depth=d) for team in TEAMS for d in (1, 2))
    assert conclusions.depth_is_not_crucial(played).verdict == verdict


@pytest.mark.parametrize(("scores", "verdict"), [((60, 60), "holds"), ((60, 40), "holds in part"), ((40, 40), "fails")])
def test_the_conclusion_on_the_square_root(scores, verdict):
    played = pd.concat(games(score, team=team) for team, score in zip(TEAMS, scores, strict=True))
    assert conclusions.square_root_is_better(played).verdict == verdict


def tournament(score):
    return pd.concat(
        games(score(pair, level != "none"), 400, defence=level, first_player=pair[0], second_player=pair[1])
        for pair in paper.TABLE_3
        for level in ("none", "small")
    )


def test_the_papers_own_table_replicates_and_its_mirror_image_does_not():
    same = tournament(lambda pair, defensive: paper.TABLE_3[pair][defensive])
    mirrored = tournament(lambda pair, defensive: 100 - paper.TABLE_3[pair][defensive])
    table_3 = defined_in(11, defence="small", fitted=True)["table_3"]
    assert {claim.verdict for claim in table_3(same)} == {"replicated"}
    assert "replicated" not in {claim.verdict for claim in table_3(mirrored)}
    assert [next(conclusions.search_plays_well(played)).verdict for played in (same, mirrored)] == ["holds", "fails"]
    fitted = [claim.claim for claim in table_3(same) if "no evidence" in claim.note]
    assert len(fitted) == 12
    assert not any("RAB" in claim for claim in fitted)


@pytest.mark.parametrize(("percent", "verdict"), [(45, "replicated"), (8, "not replicated"), (58, "not replicated")])
def test_a_small_advantage_has_bounds_on_both_sides(percent, verdict):
    played = pd.concat(games(percent, team=team, budget=budget) for team in TEAMS for budget in (1000, 9000))
    assert next(defined_in(12)["sticking"](played)).verdict == verdict


def published(name):
    return CHECKOUT / "figures/abstract-combat" / name


def games_of(number):
    (record,) = published("runs").glob(f"{number}_*.json")
    return {name for name in json.loads(record.read_text())["files"] if name.startswith("data/rab_ab")}


@pytest.mark.parametrize("number", [11, 12])
def test_the_notebooks_default_to_the_best_fit_and_share_its_games(number):
    best = pd.read_csv(published("extra_readings_ranked.csv")).nsmallest(1, "misfit, full budget").iloc[0]
    (notebook,) = (CHECKOUT / "notebooks").glob(f"{number}_*.ipynb")
    defaults = declared_in("".join(json.loads(notebook.read_text())["cells"][1]["source"]))
    assert all(best[name] == defaults[name] == choice for name, choice in conclusions.FITTED.items())
    assert len(games_of(number) & games_of(15)) >= 2


def test_every_point_of_fig_4_is_a_real_contest():
    points = pd.read_csv(published("extra_budget_contests.csv")).query("figure.str.startswith('Fig. 4')")
    assert (points["games"] >= points["team"].map({"3v3": 1000, "4v4": 400})).all()
    assert points["stalemates (%)"].max() <= 5
