import numpy as np
import pandas as pd
import pytest

from combatlab.lab import stats
from combatlab.lab.readings import combinations
from combatlab.lab.runner import run_jobs
from combatlab.wargames import (
    ADVISORS,
    GAMES,
    Agent,
    Position,
    conclusions,
    evolution,
    explain,
    load_agent,
    load_game,
    parse_game,
    play_games,
)
from combatlab.wargames.evolution import genetic_algorithm, knockout
from tests.wargames.sketch import notebook, sketch

readings = notebook(44, runs=4, generations=100, seed=0)
PLAIN = combinations(readings.POINTS, 1)[0]
AGENT1 = np.array(load_agent("AGENT1").weights)


def test_the_plain_reading_keeps_the_games_and_a_free_horse_can_move():
    assert [readings.game_under(PLAIN, load_game(name)) for name in GAMES] == list(map(load_game, GAMES))
    free = Position.start(readings.game_under(PLAIN | {"cavalry": "free", "order": "by score"}, load_game("SIMPLE")))
    assert [unit.piece.type.name for unit in free.units] == ["king", "horse", "infantry", "infantry"] * 2
    assert all(len(free.moves(*unit.cell)) > 8 for unit in free.units if unit.piece.type.name == "horse")


def test_raw_answers_count_whole_cells_pieces_and_hundreds_of_points():
    game = sketch("I.H.k", board="..f..", geometry="square")
    genes = np.ones((1, ADVISORS.index("movement.weight")), np.int64)
    reasons = explain(Position.start(game), Agent("raw", genes[0] @ evolution.expression(genes.size, "raw", game)))
    staying = reasons.cells.set_index("column").loc[2] / 1000
    assert staying[["safety.terrain", "safety.friend_range", "safety.enemy_attackers"]].tolist() == [1, 2, 1]
    assert (staying["attack.king"], staying["movement.room"]) == (0.5, 0)
    assert reasons.targets["priority.value"].item() == 9 * 1000 / 100


def test_each_rule_for_a_drawn_match():
    # In one turn nobody can score, so every game is drawn. Only AGENT1 moves, and wounds what cannot strike back.
    game = sketch("H..k/..../..../K..h", geometry="square", ending="turns: 1")
    game = parse_game(game.text().replace('"score": 900, "range": 1', '"score": 900, "range": 0'))
    population = np.zeros((16, len(ADVISORS)), np.int64)
    population[9] = AGENT1

    def winners(ties):
        tournament = knockout(game, np.random.default_rng(0), ties=ties)
        return {tournament(population)[0] for _ in range(100)}

    assert (winners("score, then hit points"), winners("the elder stays")) == ({9}, {0})
    assert len(winners("lot")) > 12


def test_random_weights_can_be_kept_from_being_negative():
    seen = []

    def tournament(population):
        seen.append(population[2:9])
        return np.arange(16)

    next(genetic_algorithm(np.array([AGENT1] * 2), 100, tournament, np.random.default_rng(0), negative=False))
    assert 0 <= seen[0].min() < 5 and 95 < seen[0].max() <= 100


def test_a_whole_experiment_counts_its_finals_as_play_games_does(monkeypatch):
    made = {"SIMPLE": "GUARD", "KING": "CHAMP2", "CHESSLIKE": "CHAMP3", "TANK": "AGENT1"}
    monkeypatch.setattr(evolution, "_champion", lambda game, *_, **__: np.array(load_agent(made[game.name]).weights))
    played = run_jobs(
        [readings.experiment("test", map(load_game, GAMES), PLAIN | {"primary_advisors": "three"}, 1, reading=5)]
    )
    rivals = {"AGENT1": "AGENT1", "CHAMP1": "GUARD", "itself": "CHAMP2", "CHAMP3": "CHAMP3", "CHAMP4": "AGENT1"}
    for name, rival in rivals.items():
        results = play_games("CHAMP2", rival, "KING", games=2, opening=0)["result"].tolist()
        counts = stats.select(played, war_game="KING", opponent=name)[["wins", "draws", "losses"]]
        assert counts.iloc[0].tolist() == [results.count(result) for result in (1, 0.5, 0)]
    finals = played[~played["opponent"].isin(["itself", "RANDOM"])]
    assert finals[["wins", "draws", "losses"]].sum().sum() == 32
    assert readings.by_repeat(played, "reading")[["wins", "stalemates"]].iloc[0].tolist() == [
        finals["wins"].sum(),
        finals["draws"].sum() / 32,
    ]


def test_the_familys_games_fit_the_text():
    random = np.random.default_rng(0)
    for _ in range(8):
        king, chess, tank = (
            parse_game(draw(random).text()) for draw in (readings.king, readings.chesslike, readings.tank)
        )
        assert (len(tank.pieces), len(tank.piece_types), tank.turns, tank.winning_score) == (28, 7, 14, None)
        assert 0 < sum(kind.move == 0 for kind in tank.piece_types) < 7
        toughest = max(kind.hit_points + kind.armour for kind in tank.piece_types)
        assert all(min(kind.damage) == 0 and max(kind.damage) >= toughest for kind in tank.piece_types)
        assert {kind.hit_points for kind in chess.piece_types} == {1}
        others = sum(piece.type.score for piece in king.pieces if piece.side == 0 and piece.type.name != "king")
        assert others < king.winning_score == king.piece_types[0].score
        assert all(game.board == tuple(row[::-1] for row in game.board[::-1]) for game in (king, tank))


def repeats(reading, wins, at_home):
    wobble = np.tile([-1, 0, 1], 6)
    return pd.DataFrame({"reading": reading, "wins": np.minimum(32, wins + wobble), "at_home": at_home + wobble / 100})


@pytest.mark.parametrize(
    ("results", "verdict"),
    [
        ([(32, 0.98), (31, 0.97)], "holds"),
        ([(16, 0.65), (20, 0.7)], "holds in part"),
        ([(10, 0.45), (9, 0.5)], "fails"),
        ([(16, 0.65), (32, 0.98)], "depends on the reading"),
    ],
)
def test_the_verdict_on_specialists(results, verdict):
    tested = pd.concat([repeats(reading, *result) for reading, result in enumerate(results)])
    found = conclusions.on_specialists(tested, [repeats(9, 32, 1)[:2]])
    assert found.verdict == verdict
    assert (
        f"Of 38 evolutions under any reading or set of games, {(tested['wins'] == 32).sum() + 1} won" in found.evidence
    )


@pytest.mark.parametrize(("results", "verdict"), [([0.8] * 4, "holds"), ([0.2] * 4, "fails"), ([0.5] * 4, "undecided")])
def test_the_verdict_on_search_rests_on_its_largest_budget(results, verdict):
    rows = [("AGENT1", 500, game, r, r - 0.1, r + 0.1, 20) for game, r in zip(GAMES, results, strict=True)]
    rows += [("AGENT1", 10, game, 0.9, 0.8, 1, 20) for game in GAMES]
    summary = pd.DataFrame(rows, columns=["guide", "playouts", "war_game", *stats.Estimate._fields])
    assert conclusions.on_search(summary).verdict == verdict


@pytest.mark.parametrize(
    ("options", "tree", "verdict"), [(1e10, 400, "holds"), (1e10, 166, "holds in part"), (300, 34, "fails")]
)
def test_the_verdict_on_size(options, tree, verdict):
    rows = [
        (game, player, measure, *stats.exact(value))
        for game in GAMES
        for player in ("RANDOM", "AGENT1")
        for measure, value in {
            "at_outset": options,
            "log10_options": np.log10(options),
            "log10_tree": tree,
            "plies": 16,
        }.items()
    ]
    sizes = pd.DataFrame(rows, columns=["war_game", "player", "measure", *stats.Estimate._fields])
    assert conclusions.on_size(sizes).verdict == verdict
    judge = notebook(40, measured=sizes).comparable
    comparable = [judge(*pair).verdict == "replicated" for pair in (("SIMPLE", "checkers"), ("TANK", "chess"))]
    assert comparable == [tree == 34, tree == 166]


@pytest.mark.parametrize(("tank", "verdict"), [(0.9, "holds"), (0.3, "holds in part")])
def test_the_verdict_on_one_program_for_every_game(tank, verdict):
    rows = [(game, result + member / 100) for game, result in (("KING", 0.9), ("TANK", tank)) for member in range(10)]
    assert conclusions.on_generality(pd.DataFrame(rows, columns=["war_game", "result"])).verdict == verdict


def test_readings_share_one_spread():
    summary = readings.mean_wins(pd.DataFrame({"reading": [7, 7, 3, 3], "wins": [20, 20, 8, 12], "stalemates": 0}))
    # The pooled variance is 8 / 2, and Student's t for two degrees of freedom is 4.303.
    assert summary["low"].tolist() == pytest.approx([10 - 4.303 * 2**0.5, 20 - 4.303 * 2**0.5], abs=0.01)
    assert readings.mean_wins(pd.DataFrame({"reading": 0, "wins": [1, 30], "stalemates": 0})).loc[
        0, ["low", "high"]
    ].tolist() == [0, 32]


@pytest.mark.parametrize("wins", [[20, 12, 27], [20] * 40, [12, 20, 28] * 4, [32] * 3])
def test_a_clean_sweep_is_not_replicated_by_fewer_wins_or_few_repeats(wins):
    _, sweep = conclusions.about_specialists(pd.DataFrame({"wins": wins, "at_home": 0.7}))
    assert sweep.verdict != "replicated"
    assert 0 <= sweep.low < sweep.high <= 32
