import collections
import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize, stats

from combatlab.abstract_combat import Player
from combatlab.abstract_combat.games import first_turns
from combatlab.abstract_combat.players import MAX_NODES, PAPER_PLAYERS, PLAYERS, Mind
from combatlab.abstract_combat.players.ranking import INFINITY, MAX_TOP_N
from combatlab.abstract_combat.players.search import COUNTS, candidate_value, deepen
from combatlab.abstract_combat.rules.combat import DEFEND
from combatlab.abstract_combat.rules.scenario import Scenario
from combatlab.lab.matrix_game import MatrixGame, draw, solve_matrix_game
from combatlab.lab.seeds import below, game_seeds, next_bits
from tests.abstract_combat import twin
from tests.abstract_combat.positions import Both, rule_sets, seeds

sides = st.integers(0, 1)


def think(game, side, name, nodes=MAX_NODES, **options):
    player = Player(name, stick=game.rules.stick, evaluation=game.rules.evaluation, **options)
    mind = Mind(player, game.scenario, nodes)
    game.turns[side].random[0] = 0
    mind.take(game.turns[side])
    return mind


def candidates(mind):
    ranking = mind.search["plies"][0]["ranking"]
    return ranking["moves"][: ranking["count"]].tolist()


def highs_value(payoffs):
    rows, columns = payoffs.shape
    bounds = [(0, None)] * rows + [(None, None)]
    guarantees = np.c_[-payoffs.T, np.ones(columns)]
    total = [[1] * rows + [0]]
    return -optimize.linprog([0] * rows + [-1], guarantees, np.zeros(columns), total, [1], bounds, method="highs").fun


def lot_of(mind):
    return int(mind.search["scorer"]["lot"])


@settings(max_examples=60)
@given(rule_sets, seeds, sides, st.sampled_from([1, 3, 10, MAX_TOP_N]))
def test_move_selection_matches_the_twin(rules, seed, side, top_n):
    game = Both(rules, seed, largest=4 if rules.defence == "none" else 3).wander()
    mind = think(game, side, "AB", nodes=1, top_n=top_n)
    moves = [game.unpack(side, move) for move in candidates(mind)]
    assert moves == twin.top_moves(game.state, side, None, rules, top_n, lot_of(mind))


@settings(max_examples=30)
@given(rule_sets, seeds, sides, st.sampled_from([(1, 16), (2, 3), (3, 2)]))
def test_alpha_beta_gives_the_minimax_value(rules, seed, side, shape):
    depth, top_n = shape
    game = Both(rules, seed, largest=3).wander()
    mind = think(game, side, "AB", top_n=top_n, depth=depth)
    deepen(game.battle, mind.search, False)  # a turn does not search a forced move
    assert mind.search["value"] == twin.minimax(game.state, side, rules, top_n, lot_of(mind), depth)


@settings(max_examples=50)
@given(rule_sets, seeds, sides, st.booleans(), st.sampled_from(COUNTS))
def test_a_search_has_the_twins_value_and_nodes(rules, seed, side, randomised, count):
    game = Both(rules, seed, largest=3 if seed % 3 == 0 else 2).wander()
    mind = think(game, side, "RAB", top_n=3, depth=1, count=count)
    mind.search["nodes"], mind.search["random"] = 0, seed
    coins = np.array([seed], np.uint64)
    searcher = twin.Searcher(side, rules, 3, lot_of(mind), (lambda: below(coins, 2)) if randomised else None, count)
    for depth, (index, move) in itertools.product((1, 2, 3), enumerate(candidates(mind))):
        expected = searcher.value(game.state, 1 - side, game.unpack(side, move), depth, -np.inf, np.inf)
        assert candidate_value(game.battle, mind.search, index, depth, -INFINITY, randomised) == expected
        assert mind.search["nodes"] == searcher.nodes


@pytest.mark.parametrize("defence", ["none", "medium"])
def test_subtrees_from_the_memo_count_the_twins_nodes(defence):
    """A doomed unit's aims all lead to one position, so the search meets it again with the same window."""
    rules = twin.Rules(defence, "parry", aim="opposite")
    game = Both(rules, 0, teams=[[(90, 9, 0), (5, 5, 1), (70, 9, 1)], [(5, 5, 1), (80, 9, 0), (60, 9, 1)]])
    mind = think(game, 0, "AB", top_n=3, depth=3)
    searcher = twin.Searcher(0, rules, 3, lot_of(mind))
    values = [searcher.root_value(game.state, depth) for depth in (1, 2, 3)]
    assert (mind.search["value"], mind.search["nodes"]) == (values[-1], searcher.nodes)


@pytest.mark.parametrize(("penalty", "share"), [("deviation", 1), ("error", 10**-0.5), ("none", 0)])
def test_rab_takes_the_best_mean_less_its_penalty(penalty, share):
    game = Both(twin.Rules("medium", aim="opposite"), 0, teams=[[(36, 30, 0)], [(9, 20, 0), (25, 10, 0)]])
    mind = think(game, 0, "RAB", top_n=4, depth=2, samples=5, penalty=penalty)
    coins = np.zeros(1, np.uint64)
    next_bits(coins)  # the lot
    searcher = twin.Searcher(0, game.rules, 4, lot_of(mind), lambda: below(coins, 2))
    moves = twin.top_moves(game.state, 0, None, game.rules, 4, lot_of(mind))
    samples = np.array([[searcher.value(game.state, 1, m, 2, -np.inf, np.inf) for m in moves] for _ in range(10)])

    scores = samples.mean(axis=0) - share * samples.std(axis=0)
    assert samples.std(axis=0)[scores.argmax()] > 0
    assert mind.search["value"] == pytest.approx(scores.max())
    assert game.orders(0) == moves[scores.argmax()]


@pytest.mark.parametrize(("schedule", "passes"), [("depth", 4), ("pass", 1), ("move", 0)])
def test_a_depth_decides_for_rab_once_its_schedule_is_met(schedule, passes):
    game = Both(twin.Rules("medium", aim="opposite"), 19, largest=3)
    mind, coins = think(game, 0, "RAB", depth=1, top_n=3), np.zeros(1, np.uint64)
    next_bits(coins)  # the lot
    searcher = twin.Searcher(0, game.rules, 3, lot_of(mind), lambda: below(coins, 2))
    moves = twin.top_moves(game.state, 0, None, game.rules, 3, lot_of(mind))
    for move in moves * passes or moves[:1]:
        searcher.value(game.state, 1, move, 2, -np.inf, np.inf)
    needed = int(mind.search["nodes"]) + searcher.nodes
    minds = [think(game, 0, "RAB", nodes, top_n=3, schedule=schedule) for nodes in (needed - 1, needed)]
    assert [mind.search["depth"] for mind in minds] == [1, 2]


@pytest.mark.parametrize("name", ["LP", "AB"])
def test_moves_that_tie_are_chosen_equally_often(name):
    """One round ahead, all 27 opening moves tie."""
    scenario = Scenario([(30, 10, 0)] * 3)
    turn = first_turns(scenario.starts(0, range(2700)), range(2700), 0)[0]
    Mind(Player(name, depth=1), scenario, 1000).take(turn)
    counts = np.unique(turn.positions["orders"][:, 0, :3], axis=0, return_counts=True)[1]
    assert len(counts) == 27
    assert stats.chisquare(counts).pvalue > 0.001


@given(rule_sets, seeds, sides, st.sampled_from(PLAYERS), st.sampled_from([1, 50, 3000]))
def test_orders_are_legal_and_blind_to_the_enemys(rules, seed, side, name, nodes):
    rules = rules if name in PAPER_PLAYERS else rules._replace(stick=False)
    game = Both(rules, seed).wander()
    chosen = set()
    for _ in range(2):
        game.position["orders"][1 - side, : len(game.state[1 - side])] = game.random_moves()[1 - side]
        think(game, side, name, nodes)
        chosen.add(tuple(o if unit.tenths else 0 for o, unit in zip(game.orders(side), game.state[side], strict=True)))
    (move,) = chosen
    assert move in twin.legal_moves(game.state, side, rules)


def test_rand_plays_every_move_equally_often():
    game = Both(twin.Rules("small"), 5, largest=3)
    mind, counts = think(game, 0, "RAND"), collections.Counter()
    for _ in range(3000):
        mind.take(game.turns[0])
        counts[game.orders(0)] += 1
    assert set(counts) == set(twin.legal_moves(game.state, 0, game.rules))
    assert any(DEFEND in move for move in counts)
    assert stats.chisquare(list(counts.values())).pvalue > 0.001


def test_mcs_samples_match_the_twins_playouts():
    game = Both(twin.Rules("small"), 3, largest=2).wander()
    mind = think(game, 0, "MC", nodes=400_000)
    move, values = game.unpack(0, candidates(mind)[0]), []
    for _ in range(1500):
        state = twin.play_round(game.state, (move, game.random_moves()[1]), game.rules)
        while not twin.is_over(state):
            moves = [game.random.choice(twin.legal_moves(state, side, game.rules)) for side in (0, 1)]
            state = twin.play_round(state, moves, game.rules)
        values.append(twin.evaluate(state, 0, game.rules))
    assert mind.search["nodes"] == 400_000
    assert mind.search["mean"][0] == pytest.approx(np.mean(values), abs=4 * stats.sem(values))
    assert np.sqrt(mind.search["squares"][0] / mind.search["count"][0]) == pytest.approx(np.std(values), rel=0.15)


@settings(max_examples=40)
@given(rule_sets, seeds, sides)
def test_lp_has_the_value_of_the_full_matrix(rules, seed, side):
    game = Both(rules, seed, largest=3).wander()
    own, theirs = (twin.legal_moves(game.state, s, rules) for s in (side, 1 - side))
    rounds = [[twin.play_round(game.state, twin.pair(side, a, b), rules) for b in theirs] for a in own]
    payoffs = np.array([[twin.evaluate(state, side, rules) for state in row] for row in rounds]) / 1e8
    assert think(game, side, "LP").search["value"] / 1e8 == pytest.approx(highs_value(payoffs), abs=1e-6)


@given(seeds, st.integers(1, 40), st.integers(1, 40), st.sampled_from([2, 3, 1000]))
def test_matrix_games_match_highs(seed, rows, columns, levels):
    payoffs = np.random.default_rng(seed).integers(levels, size=(rows, columns)) / levels  # few levels: degenerate
    game = MatrixGame.empty(40)
    game.payoffs[:rows, :columns] = payoffs
    value = solve_matrix_game(game, rows, columns)
    mine, theirs = game.row_strategy[:rows], game.column_strategy[:columns]
    assert value == pytest.approx(highs_value(payoffs), abs=1e-7)
    assert (mine.sum(), theirs.sum(), (mine @ payoffs).min(), (payoffs @ theirs).max()) == pytest.approx(
        (1, 1, value, value), abs=1e-7
    )


def test_a_mixed_strategy_is_drawn_with_its_probabilities():
    state = game_seeds(0, range(1))
    counts = np.bincount([draw(np.array([0.2, 0, 0.8, 0]), 4, state) for _ in range(4000)], minlength=4)
    assert counts[[1, 3]].sum() == 0
    assert stats.binomtest(counts[0], 4000, 0.2).pvalue > 0.001
