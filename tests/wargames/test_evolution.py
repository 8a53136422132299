import itertools
import os
import signal
import threading

import numpy as np
import pandas as pd
import pytest

from combatlab.lab import InputError, stats
from combatlab.lab.runner import run_jobs
from combatlab.wargames import (
    ADVISORS,
    GAMES,
    Agent,
    Search,
    evolution,
    evolve,
    load_agent,
    load_game,
    play_games,
    win_rate,
)
from combatlab.wargames.evolution import Training, best_of, breed, cma_es, genetic_algorithm, knockout, league, train
from combatlab.wargames.games import duels, play_pairs
from combatlab.wargames.paper import CHAMPIONS, FINALISTS
from tests.wargames.sketch import notebook

STARTS = "the setup", "random openings"
GENES = len(ADVISORS)
FOUNDERS = np.array([[1000] * GENES, [5000] * GENES])
AGENT1 = np.array(load_agent("AGENT1").weights)
COWARD = np.array(load_agent("AGENT1").changed("coward", {"attack.weight": -100}).weights)


def test_children_are_one_point_crossovers_with_a_fifth_of_their_genes_mutated():
    children = breed(np.array([FOUNDERS] * 2000), 4000, np.random.default_rng(0))
    inherited = np.where(children > 3000, 5000, 1000)
    assert ((np.diff(inherited) != 0).sum(axis=1) == 1).all()
    assert (inherited[::2] + inherited[1::2] == 6000).all()
    assert set((children - inherited).ravel()) == set(range(-20, 21))
    assert (children != inherited).mean() == pytest.approx(0.2 * 40 / 41, abs=0.005)


def test_the_population_is_as_the_paper_describes():
    seen = []

    def tournament(population):
        seen.append(population)
        return np.arange(16)[::-1]

    winners = list(itertools.islice(genetic_algorithm(FOUNDERS, 100, tournament, np.random.default_rng(0)), 30))
    assert (seen[0][:2] == FOUNDERS).all()
    assert (abs(seen[0][2:9]) <= 100).all()
    assert (seen[0][9:] >= 980).all()
    for before, after, winner in zip(seen, seen[1:], winners, strict=False):
        assert after.shape == (16, GENES)
        assert (winner == before[15]).all()
        assert (after[:8] == before[:7:-1]).all()
        assert (abs(after[8:10] - winner).min(axis=0) <= 20).all()  # its two children share all its genes


@pytest.mark.parametrize("games_per_match", [1, 2])
def test_the_only_fighter_wins_the_knockout(games_per_match):
    tournament = knockout(load_game("SIMPLE"), np.random.default_rng(0), games_per_match)
    for place in (0, 9):
        ranking = tournament(np.array([AGENT1 if n == place else COWARD for n in range(16)]))
        assert ranking[0] == place
        assert sorted(ranking) == list(range(16))


def test_equal_players_win_by_lot():
    tournament = knockout(load_game("SIMPLE"), np.random.default_rng(0))
    assert len({tournament(np.array([AGENT1] * 16))[0] for _ in range(200)}) == 16


@pytest.mark.parametrize("optimise", [genetic_algorithm, cma_es])
def test_both_optimisers_climb_with_one_tournament_a_generation(optimise):
    calls = []

    def tournament(population):
        calls.append(len(population))
        return np.argsort(((population - 60) ** 2).sum(axis=1))

    bests = optimise(np.zeros((2, GENES), int), 100, tournament, np.random.default_rng(0))
    assert abs(list(itertools.islice(bests, 100))[-1] - 60).mean() < 8
    assert calls == [16] * 100


def test_the_play_off_goes_by_games_then_score_then_hit_points():
    pairs, drawn = [(0, 1), (0, 2), (1, 2)], [1, 0, 0]
    assert best_of(3, pairs, np.array([[1, 900, 9], drawn, drawn, [0, -1, 0], drawn, drawn])) == 2
    assert best_of(3, pairs, np.array([[1, -1, 9], drawn, drawn, drawn, drawn, drawn])) == 1
    assert best_of(3, pairs, np.array([drawn, drawn, drawn, drawn, drawn, [1, 0, -1]])) == 2


def test_the_play_off_picks_the_best_of_each_group():
    rows = pd.DataFrame([COWARD, AGENT1, COWARD, COWARD, COWARD, AGENT1], columns=ADVISORS)

    def play(jobs, title):
        return run_jobs(jobs) if title == "play-offs" else rows.assign(game=range(6), generation=1)

    winners, _ = train("test", load_game("SIMPLE"), Training(generations=1), 3, 2, 0, play)
    assert [winner.name for winner in winners] == ["run 1, generation 1", "run 5, generation 1"]


@pytest.mark.parametrize("method", ["GA", "cma-es", "league"])
def test_evolution_is_the_same_on_any_number_of_workers(method):
    one, three, other = (
        evolve("BRIDGE", method=method, generations=5, workers=workers, seed=seed)
        for workers, seed in [(1, 0), (3, 0), (1, 1)]
    )
    assert one == three != other


def test_evolution_learns_a_users_game():
    champion = evolve("BRIDGE", opening=1)
    assert win_rate(play_games(champion, "AGENT1", "BRIDGE", games=1000)).low > 0.5


def test_the_finals_count_the_games_that_were_played():
    rivals = {"AGENT1": "AGENT1", "CHAMP1": "GUARD", "CHAMP3": "CHAMP3", "CHAMP4": "CHAMP4"}
    pairings = [("CHAMP2", agent, {"repeat": 0, "opponent": name}) for name, agent in rivals.items()]
    played = run_jobs([duels("finals", load_game("KING"), pairings, 2, 0, opening=0)])
    row = notebook(42, four=GAMES).wins_in(played).loc["KING"]
    results = np.array([play_games("CHAMP2", rival, "KING", games=2, opening=0)["result"] for rival in rivals.values()])
    assert row[list(rivals)].tolist() == (results == 0).sum(axis=1).tolist()
    assert (row["CHAMP2"], row["drawn"]) == ((results == 1).sum(), (results == 0.5).sum())
    assert [claim.n for claim in notebook(42).about_finals(played)] == [1]


def test_a_champion_that_loses_to_one_rival_is_not_the_best():
    rows = [
        (game, start, rival, *((0.3, 0.2, 0.4) if (game, rival) == ("KING", "CHAMP4") else (0.9, 0.8, 1)), 20)
        for game, start, rival in itertools.product(GAMES, STARTS, FINALISTS)
        if rival != CHAMPIONS[game]
    ]
    results = pd.DataFrame(rows, columns=["war_game", "start", "opponent", *stats.Estimate._fields]).assign(
        stalemates=0
    )
    about = notebook(42).about_champion
    judged = [claim for case in itertools.product(GAMES, STARTS) for claim in about(results, *case)]
    failed = [claim.claim for claim in judged if claim.verdict != "replicated"]
    assert failed == [f"KING: the champion is best at its own game, from {start}" for start in STARTS]


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: evolve("SIMPLE", method="CMA"), "did you mean 'CMA-ES'"),
        (lambda: evolve("SIMPLE", generations=0), "generations must be"),
        (lambda: evolve("SIMPLE", runs=0), "runs must be"),
        (lambda: evolve("nowhere.yaml"), "cannot read nowhere.yaml"),
    ],
)
def test_bad_arguments_are_refused(call, cause):
    with pytest.raises(InputError, match=cause):
        call()


@pytest.mark.parametrize("game", GAMES)
def test_the_shipped_champions_are_what_evolution_makes(game):
    assert load_agent(CHAMPIONS[game]).weights == evolve(game).weights


def test_the_league_keeps_to_its_games_and_beats_a_founder_that_flees(monkeypatch):
    game, played = load_game("SIMPLE"), []

    def play(*given):
        played.append(len(given[2]))
        return play_pairs(*given)

    monkeypatch.setattr(evolution, "play_pairs", play)
    champion = league(game, np.array([AGENT1 // 10, COWARD]), 3200, np.random.default_rng(0))
    assert sum(played) == 3200
    assert win_rate(play_games(Agent("cured", champion), Agent("coward", COWARD), games=200)).low > 0.7


@pytest.mark.parametrize(
    "call",
    [lambda: evolve("TANK", generations=10_000), lambda: play_games(Search(1_000_000), "AGENT1", "TANK", games=2)],
)
def test_ctrl_c_stops_hours_of_work(call):
    evolve("SIMPLE", generations=1)
    play_games(Search(1), "AGENT1", games=2)  # compiled, so that the signal finds the kernels running
    timer = threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT))
    timer.start()
    with pytest.raises(KeyboardInterrupt):
        call()
    timer.join()
