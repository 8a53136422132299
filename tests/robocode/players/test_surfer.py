"""Surfer: what it reads from scans, that it learns, and how strong it is."""

import numpy as np
import pytest

from combatlab import robocode
from combatlab.robocode import TestRobot, games, paper
from combatlab.robocode.arena import Battle
from combatlab.robocode.players.extra import MIND, SURFER_VERSION


def share(opponent, battles=4, rounds=30):
    played = robocode.play_battles(["Surfer", opponent], battles, rounds, seed=77, workers=1)
    return 100 * played["total"][::2].sum() / played["total"].sum()


@pytest.mark.parametrize("opponent", [*paper.OPPONENTS, "SittingDuck"])
def test_it_takes_95_per_cent_from_a_sample_robot(opponent):
    assert share(opponent) > 95


@pytest.mark.parametrize("opponent", [TestRobot(), TestRobot("linear", 120, 3), TestRobot("tree", 120, 3, 30)])
def test_it_takes_80_per_cent_from_the_papers_robot(opponent):
    assert share(opponent) > 80


def test_what_it_learns_lasts_for_a_battle_and_no_longer():
    assert share("TestRobot", 120, rounds=1) + 2 < share("TestRobot")
    together, alone = (
        games.battles(some, 0, [{"surfer": SURFER_VERSION}, "Walls"], 3) for some in (range(3), range(2, 3))
    )
    assert together.tail(2).to_numpy().tolist() == alone.to_numpy().tolist()


def test_its_waves_are_the_enemys_bullets():
    battle = Battle(["Surfer", TestRobot()], np.uint64(0), [(150, 150, 0), (650, 450, 0)])
    battle.start_round()
    arena = battle.arena
    theirs = arena["robots"][0]["memory"][: MIND.itemsize].view(MIND)[0]["theirs"]
    waves, shots, heat, enemy = set(), set(), 3, arena["robots"][1]
    while battle.play_tick():
        waves |= set(theirs["waves"][: theirs["count"]][["tick", "speed"]].astype("i8,f4").tolist())
        if enemy["gun_heat"] > heat:
            power = 5 * (enemy["gun_heat"] + 0.1 - 1)
            shots.add((arena["tick"] - 1, float(np.float32(20 - 3 * power))))
        heat = enemy["gun_heat"]
    assert waves <= shots
    assert len(waves) >= len(shots) - 1 > 5


def test_a_full_field_of_surfers_plays_to_the_end():
    scores = robocode.battle(["Surfer"] * 16, rounds=2)
    assert scores["firsts"].sum() >= 2
    assert np.isfinite(scores["total"]).all()
