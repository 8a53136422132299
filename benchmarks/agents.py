"""Steps a second from Python, for the forward models, the environments and the batch, each beside a peer.

Every contestant plays whole games of uniformly random legal actions, and its time includes choosing them, and an
environment's resets. They take turns in short slices, so that a busy machine slows them alike; the median slice counts.
It needs the extras `benchmarks` and `envs`. Run it from the checkout: python benchmarks/agents.py
"""

import itertools
import random
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

import numpy as np
import pyspiel
from pettingzoo.classic import connect_four_v3

from combatlab import abstract_combat, envs, wargames, wizard_wars

SLICES, SECONDS = 7, 0.08
WARM_UP = 20_000  # steps, in which kernels compile and each game meets its actions
BATCH = 1024

Games = Iterator[int]  # plays a game, and yields its number of steps


def chess() -> Games:
    game = pyspiel.load_game("chess")
    while True:
        state, steps = game.new_initial_state(), 0
        while not state.is_terminal():
            state.apply_action(random.choice(state.legal_actions()))  # in place, which spares it our copy
            steps += 1
        yield steps


def forward_model(new_game: Callable, **options: object) -> Games:
    """A searcher's load: many games from one state. A simultaneous step lists both sides' actions."""
    starts = [new_game(seed=seed, **options) for seed in range(24)]
    for state in itertools.cycle(starts):
        steps = 0
        while state.result is None:
            if state.simultaneous:
                state = state.step(random.choice(state.legal_actions()), random.choice(state.swapped().legal_actions()))
            else:
                state = state.step(random.choice(state.legal_actions()))
            steps += 1
        yield steps


def in_turns(env) -> Games:
    env.reset(seed=0)
    while True:
        steps = 0
        for _ in env.agent_iter():
            seen, _, terminated, truncated, _ = env.last()
            env.step(None if terminated or truncated else random.choice(seen["action_mask"].nonzero()[0]))
            steps += 1
        env.reset()
        yield steps


def at_once(env) -> Games:
    """A step moves both agents. These environments take any action, so the actions are drawn beforehand."""
    draws = [{agent: env.action_space(agent).sample() for agent in env.possible_agents} for _ in range(1009)]
    actions = itertools.cycle(draws)
    env.reset(seed=0)
    while True:
        steps = 0
        while env.agents:
            env.step(next(actions))
            steps += 1
        env.reset()
        yield steps


def batch() -> Games:
    games = abstract_combat.Batch(BATCH)
    draws = np.random.default_rng(0).integers(games.masks.shape[-1], size=(101, *games.masks.shape[:-1]))
    for actions in itertools.cycle(draws):
        games.step(actions)
        yield BATCH


def rates(contestants: dict[str, Games]) -> dict[str, float]:
    slices: dict[str, list[float]] = {name: [] for name in contestants}
    for games in contestants.values():
        steps = 0
        while steps < WARM_UP:
            steps += next(games)
    for _, (name, games) in itertools.product(range(SLICES), contestants.items()):
        steps, started = 0, time.process_time()
        while (seconds := time.process_time() - started) < SECONDS:
            steps += next(games)
        slices[name].append(steps / seconds)
    return {name: statistics.median(each) for name, each in slices.items()}


def report(contestants: dict[str, Games]) -> dict[str, float]:
    """The first contestant is the peer."""
    found = rates(contestants)
    peer = next(iter(found))
    print(f"{'':36}{'steps a second':>16}  times {peer}")
    for name, rate in found.items():
        print(f"{name:36}{rate:16,.0f}  {rate / found[peer]:.1f}")
    print()
    return found


def main() -> None:
    random.seed(0)
    report(
        {
            "OpenSpiel's chess": chess(),
            "abstract combat, 3v3": forward_model(abstract_combat.new_game),
            "abstract combat, 4v4 with defence": forward_model(abstract_combat.new_game, team="4v4", defence="high"),
            "Wizard Wars": forward_model(wizard_wars.new_game),
            **{f"war game {game}": forward_model(wargames.new_game, game=game) for game in wargames.GAMES},
        }
    )
    found = report(
        {
            "PettingZoo's connect_four": in_turns(connect_four_v3.env()),
            "abstract_combat": at_once(envs.make("abstract_combat")),
            "wizard_wars": in_turns(envs.make("wizard_wars")),
            "wargames": in_turns(envs.make("wargames")),
            "robocode": at_once(envs.make("robocode")),
            "batch": batch(),
        }
    )
    print(f"The batch of {BATCH:,} is {found['batch'] / found['abstract_combat']:.0f} times our own abstract_combat.")


if __name__ == "__main__":
    main()
