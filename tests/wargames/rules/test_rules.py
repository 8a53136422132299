import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from combatlab.wargames import ADVISORS, GAMES, Agent, Position, load_agent, load_game, parse_game, play_games, replay
from combatlab.wargames.conclusions import options
from combatlab.wargames.games import census, encode, play_out, play_pairs
from combatlab.wargames.players.war import Random
from combatlab.wargames.replays import Replay
from combatlab.wargames.rules.definition import ORDERS, Game, Piece, PieceType, Terrain
from combatlab.wargames.rules.engine import ENDINGS
from tests.wargames.sketch import notebook, sketch
from tests.wargames.twin import Battle, Board, War, random_player


@st.composite
def any_game(draw):
    rows, columns = draw(st.integers(1, 6)), draw(st.integers(2, 6))
    terrains = [Terrain("clear", ".", 1, 0), Terrain("wall", "#", None, 0)] + [
        Terrain(symbol, symbol, draw(st.integers(1, 3)), draw(st.integers(0, 2))) for symbol in "fm"
    ]
    types = [
        PieceType(
            symbol,
            symbol,
            move=draw(st.integers(0, 5)),
            hit_points=draw(st.integers(1, 4)),
            score=draw(st.sampled_from([0, 100, 100_000])),
            range=draw(st.sampled_from([1, 2, 3, 0])),
            damage=tuple(draw(st.lists(st.integers(0, 5), min_size=1, max_size=4))),
            armour=draw(st.integers(0, 1)),
        )
        for symbol in "ABC"
    ]
    cells = [(row, column) for row in range(rows) for column in range(columns)]
    taken = draw(st.permutations(cells))[: draw(st.integers(2, 9))]
    pieces = [Piece(n % 2, draw(st.sampled_from(types)), *cell) for n, cell in enumerate(taken)]
    ground = {cell: draw(st.sampled_from([t for t in terrains if t.cost or cell not in taken])) for cell in cells}
    geometry, diagonals = draw(st.sampled_from([("offset", False), ("square", False), ("square", True)]))
    board = tuple(tuple(ground[row, column] for column in range(columns)) for row in range(rows))
    pieces.sort(key=lambda piece: (piece.row, piece.column))
    score = draw(st.sampled_from([None, max(piece.type.score for piece in pieces) or None]))
    return Game(
        "ANY",
        geometry,
        diagonals,
        board,
        tuple(pieces),
        score,
        draw(st.integers(2, 12)),
        order=draw(st.sampled_from(ORDERS)),
    )


weights = st.tuples(*[st.integers(-100, 100) | st.sampled_from([-10_000, 0, 10_000])] * len(ADVISORS))
any_player = st.builds(Agent, st.just("any"), weights) | st.sampled_from([Random(), load_agent("AGENT1")])


def assert_twin_agrees(game, players, opening, seed):
    played = Replay(game, players, opening, *play_out(game, players, opening, np.uint64(seed)))
    battle = Battle(Board(game), seed)
    ending = battle.play(*(War(p.weights) if isinstance(p, Agent) else random_player for p in players), opening)
    end = played.states[-1]
    assert [(step.destination, step.target_cell, step.damage) for step in played.steps] == battle.log
    assert (played.result, ENDINGS[end["ending"]]) == ending
    assert (end["score"].tolist(), end["ply"]) == (battle.score, battle.plies)
    # A batch skips the rest of a stand-off, which must change nothing.
    (row,) = play_pairs(game, encode(*players), np.array([[0, 1]]), np.array([0]), opening, np.array([seed], np.uint64))
    health = [sum(unit.hit_points for unit in army) for army in battle.armies]
    assert row[:4].tolist() == [2 * ending[0], battle.score[0] - battle.score[1], health[0] - health[1], battle.plies]


@settings(max_examples=150)
@given(any_game(), any_player, any_player, st.integers(0, 1), st.integers(0, 2**64 - 1))
def test_the_engine_plays_any_game_as_the_twin_does(game, first, second, opening, seed):
    assert_twin_agrees(game, (first, second), opening, seed)
    assert parse_game(game.text()) == game


@pytest.mark.parametrize("name", [*GAMES, "BRIDGE"])
def test_the_engine_plays_the_shipped_games_as_the_twin_does(name):
    players = [load_agent("GUARD"), load_agent("AGENT1"), Random(), load_agent("GUARD")]
    for seed in range(3):
        assert_twin_agrees(load_game(name), tuple(players[seed : seed + 2]), 1, seed)


def test_simple_starts_with_30_options():
    start = Position.start("SIMPLE")
    assert [len(start.moves(*cell)) for cell in [(0, 0), (0, 1), (1, 0), (1, 1)]] == [1, 2, 3, 5]
    assert options(start) == 30


def test_pieces_that_make_way_for_each_other_have_more_turns():
    # The soldier steps aside and the king follows, which the product of their first options misses.
    position = Position.start(sketch("K I . . i", geometry="square"))
    assert (options(position), len(notebook(40).formations(position.game))) == (2, 3)


def test_a_horse_in_the_centre_has_18_destinations():
    position = Position.start(sketch("....k/...../..H../...../....."))
    assert len(position.moves(2, 2).keys() - {(2, 2)}) == 18


def test_a_middle_game_of_simple_has_3234_options():
    position = Position.start(sketch("k..../...H./..K../I..I./....."))
    assert sorted(len(position.moves(*unit.cell)) for unit in position.units[:4]) == [6, 7, 7, 11]
    assert options(position) == 3234


def test_random_games_of_simple_average_near_305_options():
    """305 is itself the mean of 500 random games, and the paper says "approximately 300"."""
    sizes = census(range(2000), 0, load_game("SIMPLE").text(), encode(Random())[0].tolist(), 0)
    assert sizes["in_turn"].sum() / sizes["plies"].sum() == pytest.approx(305, rel=0.1)
    assert sizes["at_outset"].sum() / sizes["plies"].sum() == pytest.approx(305, rel=0.2)
    assert sizes["most_options"].max() > 1100
    assert sizes["most_targets"].max() == 4


def test_the_census_counts_what_a_replay_shows():
    played = replay("RANDOM", "RANDOM", opening=0)
    outsets = {step.ply: number for number, step in reversed(list(enumerate(played.steps)))}
    counts = [options(played.position(number)) for number in outsets.values()]
    size = census(range(1), 0, played.game.text(), encode(Random())[0].tolist(), 0).iloc[0]
    assert (size["plies"], size["at_outset"], size["most_options"]) == (len(counts), sum(counts), max(counts))


@pytest.mark.parametrize(
    ("geometry", "neighbours"), [("offset", 6), ("square", 8), ("square\ndiagonals: no", 4), ("hex", 6)]
)
def test_each_geometry_has_its_neighbours(geometry, neighbours):
    assert len(Position.start(sketch("..../.I../...k", geometry=geometry)).moves(1, 1)) == 1 + neighbours


def test_terrain_costs_movement_and_blocks_it():
    position = Position.start(sketch("..H..k", board="f.f.~.", geometry="square"))
    assert position.moves(0, 2) == {(0, 2): 0, (0, 1): 1, (0, 3): 1}


@pytest.mark.parametrize(
    ("setup", "board", "ending", "expected"),
    [
        ("Hi", "..", "turns: 9", (1, 3, "no pieces")),  # two hits remove infantry
        ("Hk~i", "..~.", "turns: 9, score: 900", (1, 7, "score")),  # and four a king
        ("Hi~i", "..~.", "turns: 9", (1, 18, "turn limit")),
        ("H~h", ".~.", "turns: 9", (0.5, 18, "turn limit")),
        ("Hi", ".f", "turns: 9", (0, 8, "no pieces")),  # the woods' defence stops every blow
    ],
)
def test_the_three_endings(setup, board, ending, expected):
    game = sketch(setup.replace("~", "."), board=board, ending=ending)
    row = play_games("AGENT1", "AGENT1", game, games=1, opening=0).iloc[0]
    assert (row["result"], row["plies"], row["ending"]) == expected


def test_each_face_of_a_die_is_as_likely_as_another():
    game = sketch("Dk", ending="turns: 1")
    played = play_games("AGENT1", "AGENT1", game, games=12_000, opening=0).query("side == 'first'")
    # The king has 4 hit points and hits back for 1 of the gunner's 5, unless the roll of 4 has removed it.
    shares = played["hit_point_lead"].value_counts(normalize=True).to_dict()
    assert shares == pytest.approx({0: 0.5, 2: 0.25, 5: 0.25}, abs=0.02)


def test_the_largest_game_plays():
    rows = ["H" * 16 + "." * 8] * 2 + ["." * 24] * 20 + ["." * 8 + "h" * 16] * 2
    played = replay("AGENT1", "RANDOM", sketch("/".join(rows), ending="turns: 30"))
    assert len(played.position(0).units) == 64
    assert played.result == 1
