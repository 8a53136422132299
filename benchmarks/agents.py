"""Users' agents: steps a second beside a peer, notebook 50's UCT beside each game's own search, and the match's costs.

Contestants take turns in short slices, so that a busy machine slows them alike; the median slice counts. Times are the
processor's, except for `workers`, which needs two idle cores. `peers` needs the extras `benchmarks` and `envs`.
Run it from the checkout: python benchmarks/agents.py [peers] [search] [overheads] [workers]
"""

import itertools
import json
import math
import random
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

import numba
import numpy as np

from combatlab import abstract_combat, envs, wargames, wizard_wars
from combatlab.lab.contest import Seat, turns

SLICES, SECONDS = 7, 0.08
WARM_UP = 20_000  # steps, in which kernels compile and each game meets its actions
BATCH = 1024
BUDGET = 20_000  # steps for a decision

Games = Iterator[int]  # plays a game, and yields its number of steps


def chess() -> Games:
    import pyspiel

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


def rates(contestants: dict[str, Games], warm_up: int = WARM_UP) -> dict[str, float]:
    slices: dict[str, list[float]] = {name: [] for name in contestants}
    for games in contestants.values():
        steps = 0
        while steps < warm_up:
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


def peers() -> None:
    """Whole games of random actions from Python, with the choosing and an environment's resets."""
    from pettingzoo.classic import connect_four_v3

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


def notebooks_uct() -> Callable:
    cells = json.loads((Path(__file__).parents[1] / "notebooks/50_your_own_agent.ipynb").read_bytes())["cells"]
    source = "\n".join("".join(cell["source"]) for cell in cells if "uct" in cell["metadata"].get("tags", ()))
    exec(source, names := {"numba": numba, "np": np})
    return names["uct"]


class Node:
    def __init__(self, action: int, mine: bool) -> None:
        self.action, self.mine, self.children, self.visits, self.points = action, mine, [], 0, 0.0

    def most_promising(self, count: int, exploration: float):
        urge = exploration * math.sqrt(math.log(self.visits + 1))
        children = (child for child in self.children if child.action < count)
        return max(children, key=lambda child: child.points / child.visits + urge / child.visits**0.5, default=None)


def plain_uct(root, horizon: int = 20, exploration: float = 0.3):
    """The same search on the Python state. In abstract combat a first move waits for the second."""
    tree, shift = Node(0, True), random.randrange(1 << 20)
    while root.left > 1:
        state, waiting, path, steps = root.reseeded(), None, [tree], horizon
        while steps and root.left > 1 and state.result is None:
            actions, node = (state.swapped() if waiting else state).legal_actions(), path[-1]
            if node.visits or node is tree:
                wide_enough = len(node.children) >= len(actions) or len(node.children) ** 2 > 16 * node.visits
                child = node.most_promising(len(actions), exploration) if wide_enough else None
                if not child:
                    mine = state.player == root.player and not waiting
                    node.children.append(child := Node((shift + 7919 * len(node.children)) % len(actions), mine))
                path.append(child)
                action = actions[child.action]
            else:
                action, steps = random.choice(actions), steps - 1
            if state.simultaneous:
                state, waiting = (state.step(waiting, action), None) if waiting else (state, action)
            else:
                state = state.step(action)
        value = state.evaluate(root.player)
        for node in path:
            node.visits, node.points = node.visits + 1, node.points + (value if node.mine else 1 - value)
    return root.legal_actions()[tree.most_promising(len(root.legal_actions()), 0).action]


def decisions(player: Callable, states: list) -> Games:
    for state in itertools.cycle(states):
        seat = Seat(player, 0, BUDGET)
        seat.choose(state)
        yield seat.steps


def search() -> None:
    """Each search decides in the same positions, from games of a quick built-in player."""
    uct, author = notebooks_uct(), {"rules": "author", "search": "author", "opponent_model": "author"}
    for game, own, options, quick in [
        (abstract_combat, "AB", {}, "NOK"),
        (abstract_combat, "MC", {}, "NOK"),
        (abstract_combat, "AB", {"team": "4v4"}, "NOK"),
        (abstract_combat, "RAB", {"defence": "medium"}, "GUARD"),
        (wizard_wars, "balanced", {}, "greedy"),
        (wizard_wars, "balanced", author, "greedy"),
        (wargames, "MCTS", {"game": "SIMPLE"}, "AGENT1"),
        (wargames, "MCTS", {"game": "TANK"}, "AGENT1"),
    ]:
        seats = [Seat(game.built_in(quick), seed) for seed in (0, 1)]
        states = [state for seed in range(8) for _, state in turns(game.new_game(seed, **options), seats)]
        states = random.Random(0).sample([state for state in states if len(state.legal_actions()) > 1], 8)
        players = {"own": game.built_in(own, **options), "compiled": uct(game.kernels), "plain": plain_uct}
        found = rates({name: decisions(player, states) for name, player in players.items()}, 2 * BUDGET)
        print(
            f"{game.__name__:26} UCT {found['compiled']:11,.0f} steps a second: {found['compiled'] / found['own']:.2f} "
            f"times {own}, {found['compiled'] / found['plain']:.0f} times plain Python {options}"
        )


def calls(function: Callable, count: int = 1) -> Games:
    for number in itertools.count():
        function(number)
        yield count


def overheads() -> None:
    for game, name in ((abstract_combat, "RAND"), (wizard_wars, "random"), (wargames, "RANDOM")):
        _overheads(game, name)
    agents = {n: wargames.load_agent("AGENT1").changed(str(n), {"safety.terrain": n}) for n in range(60)}
    began = time.process_time()
    wargames.round_robin(agents, games=2, workers=1)
    print(f"a round robin of 60 quick players, 2 games a pair: {time.process_time() - began:.1f} s")


def _overheads(game, name: str) -> None:
    states = [game.new_game(seed) for seed in range(24)]
    moves = [(state, (state.legal_actions()[0],) * (1 + state.simultaneous)) for state in states]
    units = "own" if states[0].simultaneous else "units"
    contestants = {
        "step": calls(lambda _: [state.step(*move).legal_actions() for state, move in moves], len(moves)),
        "units": calls(lambda _: [getattr(state.step(*move), units) for state, move in moves], len(moves)),
        "playout": calls(lambda _: [state.playout() for state in states], len(states)),
        "new_game": calls(game.new_game),
        "many": calls(lambda seed: game.play_games(name, name, games=1000, seed=seed, workers=1), 1000),
        "one": calls(lambda seed: game.play_games(name, name, games=1, seed=seed)),
    }
    rate = rates(contestants, 2)
    print(
        f"{game.__name__:26} new_game {rate['step'] / rate['new_game']:.0f} steps; a step and its units "
        f"{rate['step'] / rate['units']:.1f} steps; a random game {rate['playout'] / rate['many']:.1f} playouts; "
        f"play_games(games=1) {1000 / rate['one']:.1f} ms"
    )


def workers() -> None:
    seconds: dict[int, list[float]] = {1: [], 2: []}
    for count in (1, 2) * 3:
        began = time.perf_counter()
        abstract_combat.play_games(plain_uct, "NOK", games=200, steps=1000, workers=count)
        seconds[count].append(time.perf_counter() - began)
    print(f"two workers are {statistics.median(seconds[1]) / statistics.median(seconds[2]):.2f} times as fast as one")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (peers, search, overheads, workers)}
    for part in sys.argv[1:] or parts:
        parts[part]()
