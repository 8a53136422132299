"""The claims, the conclusions and the fit, on made-up games whose verdict is known."""

import itertools

import numpy as np
import pandas as pd
import pytest

from combatlab.abstract_combat import claims, paper
from combatlab.abstract_combat.experiments import fitting, replication
from combatlab.abstract_combat.settings import FITTED, Budgets, Readings, Tournament
from combatlab.lab import readings

TEAMS = ("3v3", "4v4")


def games(percent, count=1000, **labels):
    """So many games, of which this share is won, in an order that the labels decide."""
    won = np.random.default_rng(list(repr(labels).encode())).permutation(count) < percent * count / 100
    return pd.DataFrame({**labels, "game": range(count), "result": won.astype(float)})


def duels(**by_reading):
    return pd.concat(
        games(scores[defensive], reading=name, team=team, defensive=defensive)
        for name, scores in by_reading.items()
        for team, defensive in itertools.product(TEAMS, (False, True))
    )


@pytest.mark.parametrize(
    ("plain", "fit", "best", "grows"),
    [
        ((56, 70), (56, 70), "holds", "holds"),
        ((42, 30), (45, 35), "fails", "fails"),
        ((30, 44), (30, 44), "fails", "holds in part"),
        ((42, 30), (56, 70), "depends on the reading", "depends on the reading"),
        ((50, 51), (50, 51), "undecided", "undecided"),
    ],
)
def test_the_conclusions_on_rab(plain, fit, best, grows):
    tests = duels(plain=plain, fit=fit)
    assert (claims.rab_is_best(tests).verdict, claims.edge_grows(tests).verdict) == (best, grows)
    assert f"scores {fit[0]:.1f}%" in claims.rab_is_best(tests).evidence


@pytest.mark.parametrize(("percent", "verdict"), [(50, "holds"), (35, "fails"), (45, "undecided")])
def test_the_conclusion_on_depth(percent, verdict):
    played = pd.concat(games(percent, team=team, defence="none", depth=d) for team in TEAMS for d in (1, 2))
    assert claims.depth_is_not_crucial(played).verdict == verdict


@pytest.mark.parametrize(("scores", "verdict"), [((60, 60), "holds"), ((60, 40), "holds in part"), ((40, 40), "fails")])
def test_the_conclusion_on_the_square_root(scores, verdict):
    played = pd.concat(games(score, team=team) for team, score in zip(TEAMS, scores, strict=True))
    assert claims.square_root_is_better(played).verdict == verdict


def tournament(score):
    return pd.concat(
        games(score(pair, level != "none"), 400, defence=level, first_player=pair[0], second_player=pair[1])
        for pair in paper.TABLE_3
        for level in ("none", "small")
    )


def test_the_papers_own_table_replicates_and_its_mirror_image_does_not():
    same = tournament(lambda pair, defensive: paper.TABLE_3[pair][defensive])
    mirrored = tournament(lambda pair, defensive: 100 - paper.TABLE_3[pair][defensive])
    assert {claim.verdict for claim in claims.table_3(same, "small")} == {"replicated"}
    assert "replicated" not in {claim.verdict for claim in claims.table_3(mirrored, "small")}
    assert [next(claims.search_plays_well(played)).verdict for played in (same, mirrored)] == ["holds", "fails"]
    fitted = [claim.claim for claim in claims.table_3(same, "small", fitted=True) if "no evidence" in claim.note]
    assert len(fitted) == 12
    assert not any("RAB" in claim for claim in fitted)


@pytest.mark.parametrize(("percent", "verdict"), [(45, "replicated"), (8, "not replicated"), (58, "not replicated")])
def test_a_small_advantage_has_bounds_on_both_sides(percent, verdict):
    played = pd.concat(games(percent, team=team, budget=budget) for team in TEAMS for budget in (1000, 9000))
    assert next(claims.sticking(played)).verdict == verdict


def test_the_fit_finds_the_rules_that_gave_the_papers_numbers_and_never_sees_rab():
    settings, truth = Readings.parse({"fit_games": 100}), {"aim": "free", "defend_rule": "alternate", "defence": "high"}
    played = []
    for job in fitting.fingerprint_matches(settings):
        pair, defensive = tuple(job.labels["pairing"].split(" v ")), job.labels["defence"] != "none"
        assert "RAB" not in pair
        right = all(job.labels[name] == truth[name] for name in (truth if defensive else ["aim"]))
        rows = games(paper.TABLE_3.get(pair, (50, 50))[defensive] - 20 * (not right), 100, **job.labels)
        played.append(rows.assign(first_hp=rows["result"], second_hp=1 - rows["result"], rounds=6))
    named = fitting.tested(readings.rank(fitting.fingerprints(pd.concat(played), settings), fitting.RULES))
    assert truth.items() <= named["fit 1"].items()
    assert not truth.items() <= named["fit 2"].items()


def test_the_tests_are_the_games_of_the_tournament_and_of_fig_4():
    tests = {job.key for job in fitting.tests({"fit": {**fitting.PLAIN, **FITTED}}, Readings.parse({}))}
    assert tests <= {job.key for job in replication.interdependence(Budgets.parse({}))}
    assert len(tests & {job.key for job in replication.tournament(Tournament.parse({}))}) == 2


def test_a_notebook_that_names_no_aim_starts_unaimed():
    assert (Tournament.from_notebook({}).aim, Tournament.parse({}).aim) == ("none", FITTED["aim"])
