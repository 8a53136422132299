import numpy as np
import pytest
from scipy.optimize import approx_fprime
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

from combatlab.point_costs import BlackBox, Matches, play_games, synergies
from combatlab.point_costs.likelihood import Design, Form, Objective
from combatlab.point_costs.model import fit_model, folds
from tests.point_costs import invented, twin

FORMS = [
    Form(),
    Form(curve=0.5, dice=4.0),
    Form(curve=1.0, power=0.5),
    Form(dice=12.0),
    Form(curve=1.0, positive=False),
]
MATCHES = play_games(BlackBox(noise=0.3), 40)
ROWS = np.arange(len(MATCHES))
PARAMETERS = np.append(np.random.default_rng(0).normal(0, 0.3, 8), [0.4, 0.2, 0.5])


@pytest.mark.parametrize("form", FORMS, ids=str)
def test_chances_match_the_twin(form):
    objective = Objective(Design(MATCHES, form.power), form)
    strengths = [side**form.power @ objective.worth(PARAMETERS) for side in (MATCHES.first, MATCHES.second)]
    expected = [
        twin.chances(*pair, np.exp(0.4), 0.2, 0.5, form.curve, form.dice) for pair in zip(*strengths, strict=True)
    ]
    chances = objective.chances(PARAMETERS, ROWS, objective.design.table)
    assert chances == pytest.approx(np.array(expected), abs=1e-6)


@pytest.mark.parametrize("form", FORMS, ids=str)
def test_the_gradient_is_the_slope_of_the_value(form):
    objective = Objective(Design(MATCHES, form.power), form)
    slope = approx_fprime(PARAMETERS, lambda parameters: objective.evaluate(parameters, ROWS)[0])
    assert objective.evaluate(PARAMETERS, ROWS)[1] == pytest.approx(slope, abs=1e-3)


@pytest.mark.parametrize("dice", [0.0, 4.0])
def test_the_hessian_of_the_linear_form_is_exact(dice):
    objective = Objective(Design(MATCHES, 1), Form(curve=1.0, positive=False, dice=dice))
    free = np.ix_(objective.free, objective.free)
    slopes = approx_fprime(PARAMETERS, lambda parameters: objective.evaluate(parameters, ROWS)[1])
    assert np.tril(objective.evaluate(PARAMETERS, ROWS)[2][free]) == pytest.approx(np.tril(slopes[free]), abs=1e-3)


def test_a_huge_upset_has_a_finite_loss_and_gradient():
    upsets = Matches(["u"], [[1e5], [1e5], [0]], [[1], [1], [9]], [0, 0.5, 1])
    value, gradient, _ = Objective(Design(upsets, 1), Form(dice=12.0)).evaluate(np.array([0, 6, 0, 0.5]), np.arange(3))
    assert 1e4 < value < np.inf
    assert np.isfinite(gradient).all()


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("size", [300, 2000])
@pytest.mark.parametrize("game", invented.GAMES)
def test_it_predicts_as_well_as_logistic_regression(game, size):
    matches, _ = invented.GAMES[game](size + 3000, seed=50)
    gaps, held_out = matches.first.astype(float) - matches.second, matches[size:]
    peer = LogisticRegression(max_iter=300).fit(gaps[:size], matches.result[:size]).predict_proba(gaps[size:])
    ours = fit_model(matches[:size]).chances(held_out)[:, 2]
    assert log_loss(held_out.result, ours) < log_loss(held_out.result, peer) + 0.003


def test_cross_validation_finds_the_games_own_form():
    assert fit_model(play_games(BlackBox(outcome="diminishing"), 3000, low=0, high=5)).form.power < 1
    assert not fit_model(invented.logistic(2000, 0)[0]).form.positive
    assert fit_model(invented.ratio(2000, 0)[0]).form.curve == 0


def test_the_first_players_advantage_is_measured():
    # Luck is uniform on -0.1 to 0.1, so a lead of 0.05 wins half of the even games and draws the rest.
    assert fit_model(play_games(BlackBox(outcome="first player"), 4000)).first_side_score() == pytest.approx(
        0.75, abs=0.03
    )


def test_rematches_share_a_fold_in_either_seat():
    once = invented.duels(100, 0)[0]
    fold = folds(Matches.join([once, Matches(once.units, once.second, once.first, once.result)]))
    assert (fold[:100] == fold[100:]).all()
    assert len(set(fold)) == 10


def test_a_planted_synergy_is_found_and_none_is_invented():
    planted = synergies(play_games(BlackBox(outcome="synergy"), 3000)).iloc[0]
    assert (planted.unit, planted.partner) == ("Red 1", "Red 2")
    assert planted.low > 0
    assert planted.p_value < 1e-6
    alarms = [synergies(invented.ratio(1000, seed)[0])["p_value"].min() < 0.05 for seed in range(20)]
    assert sum(alarms) <= 3


def test_a_lone_draw_does_not_stall_the_fold_that_holds_it_out():
    games = play_games(BlackBox(noise=0.3), 1200)
    decided = games[games.result != 0.5]
    with_draw = decided.replace(result=np.append(0.5, decided.result[1:]))
    plain, drawn = (fit_model(each).cross_validated.chances for each in (decided, with_draw))
    assert np.abs(drawn - plain).mean() < 0.01
    assert drawn[0, 1] > 1e-6
