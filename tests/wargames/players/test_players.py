import matplotlib.pyplot as plt
import pandas as pd
import pytest

from combatlab import wargames
from combatlab.lab import InputError
from combatlab.wargames import ADVISORS, Agent, Position, Search, explain, load_agent, play_games, replay, win_rate
from tests.untimed import untimed
from tests.wargames.sketch import sketch
from tests.wargames.twin import Battle, Board, War

SILENT = Agent("silent", (0,) * len(ADVISORS))


def heeding(advisor, weight):
    group = advisor.partition(".")[0]
    return SILENT.changed(advisor, {advisor: weight} | ({} if group == "priority" else {f"{group}.weight": 1}))


@pytest.mark.parametrize(
    ("advisor", "weight", "column"),
    [
        ("attack.king", 1, 6),
        ("attack.inverse_range", 1, 2),
        ("safety.terrain", 1, 5),
        ("safety.enemy_range", -1, 2),
        ("safety.enemy_centre", 1, 6),
        ("safety.enemy_attackers", 1, 2),
        ("movement.effort", 1, 6),
        ("movement.effort", 0, 4),
    ],
)
def test_each_advisor_pulls_its_own_way(advisor, weight, column):
    board = "..........." if advisor != "safety.terrain" else ".....f....."
    position = Position.start(sketch("ii..H.....k", board=board, geometry="square"))
    assert explain(position, heeding(advisor, weight)).destination == (0, column)


def test_priority_prefers_the_kill_that_wins():
    game = sketch("kDi", ending="turns: 5, score: 100")
    assert explain(Position.start(game), heeding("priority.value", 100)).target == (0, 0)
    reasons = explain(Position.start(game), heeding("priority.winning", 100))
    assert reasons.target == (0, 2)
    assert reasons.targets.set_index("piece")["priority"].to_dict() == {"infantry": 500, "king": 250}


def test_an_explanation_adds_up_to_the_move_that_was_played():
    played = replay("GUARD", "AGENT1", "TANK")
    for number, step in list(enumerate(played.steps))[28::5]:
        reasons = played.explain(number)
        assert (reasons.destination, reasons.target) == (step.destination, step.target_cell)
        assert reasons.cells.filter(like=".").sum(axis=1).tolist() == reasons.cells["rating"].tolist()
        assert reasons.cells["rating"].iloc[0] == reasons.cells["rating"].max()
        assert (reasons.targets.filter(like=".").sum(axis=1) - reasons.targets["priority"]).between(-1e-6, 1).all()
    with pytest.raises(InputError, match="WAR did not choose step 0"):
        played.explain(0)


@pytest.mark.parametrize("game", ["TANK", sketch(".D...k/I.....")])  # the gunner can neither move nor fire
def test_an_explanation_has_the_twins_ratings(game):
    game, guard = wargames.load_game(game), load_agent("GUARD")
    battle = Battle(Board(game), 0)
    expected = {cell: rating for cell, (rating, _) in War(guard.weights).options(battle, battle.armies[0][0]).items()}
    assert explain(Position.start(game), guard).cells.set_index(["row", "column"])["rating"].to_dict() == expected


def test_search_finds_a_win_that_its_guide_misses():
    # The guide likes the king, but two blows on the infantry would win at once.
    game = sketch("kHi./..I.", geometry="square", ending="turns: 1, score: 100")
    greedy = heeding("priority.value", 100).changed("greedy", {"attack.weight": 1, "attack.highest_priority": 1})
    assert replay(greedy, SILENT, game, opening=0).result == 0.5
    assert replay(Search(100, greedy), SILENT, game, opening=0).result == 1


def test_search_plays_legal_moves_with_dice():
    played = replay(Search(20), "GUARD", "BRIDGE", index=1)
    for number, step in enumerate(played.steps):
        position = played.position(number)
        assert step.destination in position.moves(*step.origin)
        if step.target:
            (target,) = (unit for unit in position.units if unit.cell == step.target_cell)
            assert target.piece.side != position.acting.piece.side
            distance = max(abs(a - b) for a, b in zip(step.destination, step.target_cell, strict=True))
            assert distance <= position.acting.piece.type.range


def test_search_beats_war_which_beats_random():
    assert win_rate(play_games("MCTS", "AGENT1", games=60)).low > 0.6
    assert win_rate(play_games("AGENT1", "RANDOM", games=60)).low > 0.8


@pytest.mark.parametrize(("player", "game"), [("AGENT1", "TANK"), (Search(5), "BRIDGE"), ("GUARD", "SIMPLE")])
def test_games_depend_on_the_seed_alone_and_replay(player, game):
    played = untimed(play_games(player, "GUARD", game, games=21, workers=1, seed=5))
    pd.testing.assert_frame_equal(played, untimed(play_games(player, "GUARD", game, games=40, workers=3, seed=5))[:21])
    assert not played.equals(untimed(play_games(player, "GUARD", game, games=21, seed=6)))
    for index in (0, 7, 20):
        again = replay(player, "GUARD", game, index=index, seed=5)
        assert (abs(index % 2 - again.result), again.steps[-1].ply) == tuple(played.loc[index, ["result", "plies"]])


def test_repeats_are_not_played():
    with pytest.warns(UserWarning, match="only 2 different games"):
        assert len(play_games("AGENT1", "GUARD", opening=0)) == 2
    # Each side's one piece can stay or step forward.
    with pytest.warns(UserWarning, match="only 8 different games"):
        played = play_games("AGENT1", "GUARD", sketch("I....i"))
    assert win_rate(played).n == 4
    openings = {repr(replay("AGENT1", "GUARD", index=index).position(8)) for index in range(0, 300, 2)}
    assert len(openings) == 150
    assert len(play_games("AGENT1", "GUARD", "TANK", games=6, opening=0)) == 6


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: play_games("AGENT1", "GUARD", games=0), "games must be"),
        (lambda: play_games("AGENT1", "GUARD", seed=-1), "seed must be"),
        (lambda: play_games("AGENT1", "GUARD", opening=14), "use up all 14 turns"),
        (lambda: replay("AGENT1", "GUARD", opening=0, index=2), "index must be"),
        (lambda: replay("AGENT1", "GUARD").position(999), "step must be"),
        (lambda: explain(replay("AGENT1", "GUARD").position(-1), "AGENT1"), "the game is over"),
        (lambda: Position.start("SIMPLE").moves(2, 2), "no piece at 2/2"),
        (lambda: wargames.watch("AGENT1", "GUARD"), "a list of two players"),
        (lambda: wargames.watch(replay("AGENT1", "GUARD"), seed=1), "give it to watch alone"),
        (lambda: Search(0), "playouts must be"),
        (lambda: Agent("short", (1, 2)), "21 weights"),
        (lambda: SILENT.changed("x", {"safety.terain": 1}), "did you mean 'safety.terrain'"),
    ],
)
def test_bad_arguments_are_refused(call, cause):
    with pytest.raises(InputError, match=cause):
        call()


@pytest.mark.parametrize(("game", "corners"), [("KING", 6), ("BRIDGE", 4)])
def test_boards_are_drawn_with_their_terrain_and_pieces(game, corners):
    game, (figure, ax) = wargames.load_game(game), plt.subplots()
    cells = wargames.draw_board(game, ax).collections[0]
    assert [len(path.vertices) - 1 for path in cells.get_paths()] == [corners] * game.rows * game.columns
    assert len({tuple(colour) for colour in cells.get_facecolors()}) == 4
    assert len(ax.patches) == len(game.pieces)
    plt.close(figure)


def test_a_game_is_stepped_through_whatever_its_players_are_called():
    agent = load_agent("AGENT1").changed("$\\oops$ <script>", {})
    played = replay(agent, "GUARD")
    page = wargames.step_through(played, 2, 4).page()
    assert [f"ply {ply}," in page for ply in range(1, 6)] == [False, True, True, True, False]
    assert "oops$ <script>" not in page
    assert "http" not in page.replace("http://www.w3.org/2000/svg", "")
    figure = wargames.draw_explanation(played.explain(8))
    assert len(figure.axes) == 1 + 12 + 2  # the rating, the advisors, the priorities and the colour bar
    assert figure.get_suptitle().startswith("\\$")
    plt.close(figure)


def test_watch_takes_the_players_or_their_record():
    played = wargames.record(["AGENT1", "GUARD"], "KING", seed=3)
    assert played.steps == replay("AGENT1", "GUARD", "KING", seed=3).steps
    viewer = wargames.watch(played)
    assert viewer.frames == wargames.watch(["AGENT1", "GUARD"], "KING", seed=3).frames
    assert len(viewer.frames) == played.steps[-1].ply + 1
