"""Steps a second of the forward model and of a batch, beside OpenSpiel's chess and PettingZoo's connect_four.

Install the peers with: .venv/bin/pip install -c constraints.txt -e '.[benchmarks]'
"""

import random
import time

import numpy as np
import pyspiel
from pettingzoo.classic import connect_four_v3

from combatlab.abstract_combat import Batch
from combatlab.abstract_combat.model import new_games

STEPS, REPEATS = 5000, 5


def model(defence):
    starts, choose = new_games(defence=defence), random.Random(0).choice
    state = next(starts)
    for _ in range(STEPS):
        state = state.step(choose(state.legal_actions()), choose(state.swapped().legal_actions()))
        if state.result is not None:
            state = next(starts)
    return STEPS


def chess():
    game, choose = pyspiel.load_game("chess"), random.Random(0).choice
    state = game.new_initial_state()
    for _ in range(STEPS):
        state = state.child(choose(state.legal_actions()))
        if state.is_terminal():
            state = game.new_initial_state()
    return STEPS


def connect_four():
    env, choose = connect_four_v3.env(), random.Random(0).choice
    env.reset()
    for _ in range(STEPS // 5):
        env.step(choose(np.flatnonzero(env.last()[0]["action_mask"])))
        if any(env.terminations.values()):
            env.reset()
    return STEPS // 5


def batch(games, actions):
    for orders in actions:
        games.step(orders)
    return len(actions) * len(games.masks)


def main():
    games, actions = Batch(1024, defence="medium"), np.random.default_rng(0).integers(4, size=(100, 1024, 2, 3))
    runs = {
        "3v3, both sides' moves listed": lambda: model("none"),
        "the same with defence": lambda: model("medium"),
        "OpenSpiel's chess": chess,
        "a batch of 1,024 games": lambda: batch(games, actions),
        "PettingZoo's connect_four": connect_four,
    }
    rates = dict.fromkeys(runs, 0.0)
    for _ in range(REPEATS):  # in turns, so that noise hits all; the first time round compiles
        for name, run in runs.items():
            started = time.process_time()
            rates[name] = max(rates[name], run() / (time.process_time() - started))
    peers = ["OpenSpiel's chess"] * 3 + ["PettingZoo's connect_four"] * 2
    for (name, rate), peer in zip(rates.items(), peers, strict=True):
        print(f"{name:32}{rate:12,.0f} steps a second, {rate / rates[peer]:6.1f} times {peer}")


if __name__ == "__main__":
    main()
