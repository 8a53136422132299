"""The one match: budgets, seats, workers, stored games and forfeits."""

import contextlib
import os
import time
import traceback

import pandas as pd
import pytest

from combatlab import abstract_combat, wargames, wizard_wars
from combatlab.lab import InputError, OutOfSteps, PlayerError, match, read_games
from tests.agents.test_forward_models import AUTHOR, actions_for, at_random, each_game
from tests.untimed import untimed

COLUMNS = ["game", "start", "side", "result", "steps", "opponent_steps", "seconds", "opponent_seconds", "forfeit"]
play = abstract_combat.play_games


def same(one, other):
    pd.testing.assert_frame_equal(untimed(one), untimed(other))


class Counter:
    """Its count is kept outside it, so that it stays the same player."""

    def __init__(self, monkeypatch):
        self.games, original = [], abstract_combat.match.Combat.play

        def counted(contest, players, games, *rest):
            self.games += games
            return original(contest, players, games, *rest)

        monkeypatch.setattr(abstract_combat.match.Combat, "play", counted)


@each_game
def test_a_step_past_the_budget_raises_and_forfeits_if_it_escapes(study, options, script):
    def careful(state):
        assert (state.left, state.spent) == (90, 0)
        with contextlib.suppress(OutOfSteps):
            while True:
                state.playout()
        assert (state.left, state.spent) == (0, 90)
        return at_random(state)

    def greedy(state):
        while True:
            state.step(*actions_for(state))

    played = study.play_games(careful, greedy, games=2, steps=90, **options)
    assert list(played)[:9] == COLUMNS and played["forfeit"].all()
    assert (played["result"].tolist(), played["opponent_steps"].tolist()) == ([1, 1], [90, 90])
    assert "OutOfSteps" in played["fault"][0] and study.new_game(**options).left == float("inf")


def test_steps_from_a_kept_state_are_charged_to_the_present_decision():
    kept = []

    def hoarder(state):
        kept.append(state)
        kept[0].step(*actions_for(kept[0]))
        assert state.left == 8
        return at_random(state)

    played = play(hoarder, "RAND", 3, steps=10)
    assert (played["steps"] == 2 * played["rounds"]).all()
    assert kept[0].left == float("inf")


SEARCHES = [
    *((abstract_combat, name, {}) for name in ("RAB", "AB", "MC", "MCTS", "EQ")),
    *((wizard_wars, *each) for each in [("balanced", {}), ("balanced", AUTHOR), ("strong", {})]),
    (wargames, "MCTS", {}),
]


@pytest.mark.parametrize(("study", "name", "options"), SEARCHES)
def test_our_searches_spend_the_budget_and_no_more(study, name, options):
    search, spent = study.built_in(name, **options), []

    def watched(state):
        action = search(state)
        spent.append(state.spent)
        return action

    for steps in (1, 700):
        played = study.play_games(watched, name, games=2, steps=steps, **options)
        assert not played["forfeit"].any() and 0.9 * steps - 1 < max(spent) <= steps
    assert 0.2 < played["opponent_steps"].sum() / played["steps"].sum() < 5


def test_two_different_players_share_the_seats_and_their_armies():
    armies = {"orc_elite": 5}, {}
    played = wizard_wars.play_games("script", "greedy", games=4, armies=armies)
    assert played[["start", "side", "first_orc_elite"]].values.tolist() == [
        [start, *seat] for start in (0, 1) for seat in (["first", 5], ["second", 0])
    ]
    assert (played["result"][::2] == 1).all() and (played["result"][1::2] < 1).all()
    for players, options in [(("script", "script"), {}), (("script", "greedy"), {"share_seats": False})]:
        fixed = wizard_wars.play_games(*players, games=4, armies=armies, **options)
        assert set(fixed["side"]) == {"first"} and list(fixed["start"]) == [0, 1, 2, 3]


@pytest.mark.parametrize("player", ["WEAKEST", at_random])
def test_sharing_the_seats_cancels_the_stronger_team(player):
    teams = {"team": [(500, 50)], "second_team": [(10, 1)] * 2}
    assert play(player, "NOK", 4, **teams)["result"].tolist() == [1, 0, 1, 0]
    table = abstract_combat.round_robin([player, "NOK", "VALUE"], 9, **teams)
    assert list(table["rating"]) == pytest.approx([0, 0, 0], abs=1e-6) and set(table["n"]) == {10}


@each_game
def test_processes_play_the_same_games(study, options, script):
    here = os.getpid()

    def away(state):
        assert os.getpid() != here
        return at_random(state)

    away.__name__ = "at_random"
    same(*(study.play_games(own, script, games=5, workers=n, **options) for own, n in ((at_random, None), (away, 2))))


def test_where_there_is_no_fork_a_local_player_travels_whole(monkeypatch):
    monkeypatch.setattr(match, "_UNFORKABLE", {"numpy"})
    players = lambda state: state.random.choice(state.legal_actions()), "NOK"
    same(*(play(*players, 4, workers=workers) for workers in (1, 2)))


def test_a_cluster_plays_the_same_games():
    distributed = pytest.importorskip("distributed")
    quiet = {"dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with distributed.LocalCluster(1, processes=False, host="127.0.0.1", protocol="tcp://", **quiet) as cluster:
        players = lambda state: state.random.choice(state.legal_actions()), "NOK"
        same(*(play(*players, 6, workers=workers) for workers in (1, cluster.scheduler_address)))


def test_stored_games_are_extended_and_never_given_to_a_changed_player(tmp_path, monkeypatch):
    def nth(n):
        return lambda state: state.legal_actions()[n]

    count, whole = Counter(monkeypatch), play(nth(0), "RAND", 9)
    for games, played in [(5, range(5)), (9, range(5, 9)), (3, [])]:
        count.games.clear()
        same(play(nth(0), "RAND", games, out=tmp_path), whole[:games])
        assert count.games == list(played)
    (file,) = tmp_path.rglob("*.gz")
    same(read_games(file)[1], whole)
    for player, options in [(nth(-1), {}), (nth(0), {"seed": 1}), (nth(0), {"steps": 5}), (nth(0), {"aim": "free"})]:
        count.games.clear()
        play(player, "RAND", 2, out=tmp_path, **options)
        assert count.games == [0, 1]


def test_overlapping_files_of_two_runs_give_each_game_once(tmp_path):
    play("RAND", "NOK", 3, out=tmp_path)
    (short,) = tmp_path.rglob("*.gz")
    content = short.read_bytes()
    play("RAND", "NOK", 5, out=tmp_path)
    short.write_bytes(content)
    same(play("RAND", "NOK", 7, out=tmp_path), play("RAND", "NOK", 7))
    assert [file.name for file in tmp_path.rglob("*.gz")] == ["0-7.csv.gz"]


@each_game
def test_built_in_players_games_are_extended_too(study, options, script, tmp_path):
    study.play_games(script, script, games=3, out=tmp_path, **options)
    same(*(study.play_games(script, script, games=40, out=out, workers=2, **options) for out in (tmp_path, None)))


@pytest.mark.parametrize(("stop", "workers"), [(KeyError, 1), (KeyError, 2), (KeyboardInterrupt, 1)])
def test_an_error_keeps_the_games_so_far(stop, workers, tmp_path, monkeypatch):
    *_, fourth = zip(range(4), abstract_combat.model.new_games(), strict=False)
    fatal, switch = repr(fourth[1]), tmp_path / "mended"

    def fragile(state):
        if repr(state) == fatal and not switch.exists():
            raise stop("here")
        return state.legal_actions()[0]

    with pytest.raises(PlayerError if stop is KeyError else stop) as error:
        play(fragile, "RAND", 8, workers=workers, out=tmp_path)
    assert 'raise stop("here")' in "".join(traceback.format_exception(error.value))
    kept = list(error.value.games["game"])
    assert kept[:3] == [0, 1, 2] and 3 not in kept
    switch.touch()
    count = Counter(monkeypatch)
    resumed = play(fragile, "RAND", 8, out=tmp_path)
    assert sorted(count.games + kept) == list(range(8))
    same(resumed, play(fragile, "RAND", 8))


def test_in_a_league_every_fault_forfeits_only_that_game():
    def sometimes(fault):
        return lambda state: fault() if state == abstract_combat.new_game() else at_random(state)

    faults = {"raises": lambda: 1 / 0, "errs": str, "hangs": lambda: time.sleep(600), "exits": lambda: os._exit(3)}
    players = {"NOK": "NOK"} | {name: sometimes(fault) for name, fault in faults.items()}
    for name, words in zip(faults, ("1 / 0", "illegal", "more than 0.5 seconds", "code 3"), strict=True):
        with pytest.warns(UserWarning, match=f"{name} forfeited 1 games"):
            table = abstract_combat.round_robin({n: players[n] for n in ("NOK", name)}, 3, time_limit=0.5)
        assert dict(table["forfeits"]) == {"NOK": 0, name: 1} and words in table.faults[name]
        assert table.games["forfeit"].tolist() == [True, False, False] and table.games["result"][0] == 1


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: wizard_wars.play_games(budget=30), "budget would do nothing without costs"),
        (lambda: wizard_wars.play_games("greedy", at_random, calls=9), "calls would do nothing"),
        (lambda: wizard_wars.play_games(calls=9, steps=9), "calls would do nothing beside steps"),
        (lambda: wizard_wars.play_games("strong", "script", search="author"), "search would do nothing"),
        (lambda: wizard_wars.play_games(steps=0), "steps must be"),
        (lambda: wizard_wars.round_robin(["greedy", "script"], share_seats=False), "always shares"),
        (lambda: play("LP", at_random, nodes=9), "nodes would do nothing"),
        (lambda: play("LP", "AB", defend_rule="free"), "defend_rule would do nothing"),
        (lambda: play("LP", "AB", step=5), "did you mean 'steps'"),
        (lambda: wargames.round_robin(["AGENT1", "GUARD"], time_limit=1), "time_limit would do nothing"),
        *((lambda few=few: abstract_combat.round_robin(few), "two or more") for few in (["AB"], "AB", ["AB", "AB"])),
    ],
)
def test_an_option_that_would_do_nothing_is_refused(call, words):
    with pytest.raises(InputError, match=words):
        call()


@each_game
def test_a_class_is_refused_as_a_player_before_it_forfeits_everything(study, options, script):
    with pytest.raises(InputError, match=r"as in Counter\(\)"):
        study.round_robin([Counter, script], games=2, **options)


def test_any_key_of_a_dict_names_a_player():
    table = wargames.round_robin({("depth", 1): at_random, ("depth", 2): "RANDOM", None: "GUARD"}, games=2)
    assert set(table.index) == {"('depth', 1)", "('depth', 2)", "None"}
