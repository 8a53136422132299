"""Every documented function and command beside its floor, on a small input and on one ten times the usual size.

    python benchmarks/breadth.py [WORD ...]     only the cases that hold one of these words, such as `draw_` or `$`

A case is `what | its sizes n | its floor`. A floor is a sum, with ` & ` between the parts: other code or commands,
`kernels`, which is the case's own time in kernels, or one of `NAMED_FLOORS`. Times are the processor's, the least of up
to three. The peak is what Python and numpy allocate, or all of a command's memory. All cases take some 12 minutes.
Whole runs (`make`, the standard scale, a cluster, training NET) are left to `replication.py` and the manual.
"""

# ruff: noqa: F401, E501  (the cases use these names, and each keeps to its line)

import contextlib
import copy
import io
import os
import pickle
import random
import re
import shlex
import subprocess
import sys
import tempfile
import time
import tracemalloc
import warnings
from functools import cache
from pathlib import Path

import gymnasium
import matplotlib.pyplot as plt
import nbformat
import numba
import numpy as np
import pandas as pd
import yaml
from scipy.optimize import linprog
from sklearn.linear_model import ElasticNetCV, LinearRegression, LogisticRegression

from combatlab import abstract_combat, envs, lab, point_costs, robocode, wargames, wizard_wars
from combatlab.lab import tables
from combatlab.lab.chart import chart
from combatlab.lab.files import PUBLISHED
from combatlab.lab.jit import Kernel
from combatlab.robocode.stepping import Round

# GAME stands for each game in turn.
EVERY_GAME = """
GAME.play_games(*PLAYERS[GAME][:2], games=n)                          | 2 1000   | kernels & table
GAME.play_games(*PLAYERS[GAME][:2], games=n, out=fresh())             | 2 1000   | kernels & played(GAME, n).to_csv("games.gz")
GAME.round_robin(PLAYERS[GAME], games=n)                              | 2 200    | kernels & table
png(rated(GAME, n).draw())                                            | 2 200    | plot(3)
lab.win_rate(played(GAME, n))                                         | 2 1000   | played(GAME, n).groupby("start")["result"].mean()
walk(envs.make(NAMES[GAME], opponent=PLAYERS[GAME][0]), n)            | 10 10000 | kernels & walk(gymnasium.make("CartPole-v1"), n)
walk(gymnasium.make(f"combatlab/{NAMES[GAME]}-v0"), n)                | 10 10000 | kernels & walk(gymnasium.make("CartPole-v1"), n)
$ python -c "from combatlab import GAME; GAME.play_games(*{PLAYERS[GAME][:2]}, games={n})" | 1 | imports
"""
GAMES_OF_TURNS = """
[GAME.new_game(seed) for seed in range(n)]                            | 1 1000   | stepped(GAME, 10 * n)
stepped(GAME, n)                                                      | 10 10000 | kernels & [np.zeros(99).copy().tolist() for _ in range(n)]
[state.evaluate(0) for state in stepped(GAME, n)]                     | 10 10000 | stepped(GAME, n)
[(state.observe(0), state.action_mask(0)) for state in stepped(GAME, n)] | 10 10000 | stepped(GAME, n)
[(hash(state), state.reseeded(), state.compiled()) for state in stepped(GAME, n)] | 10 10000 | stepped(GAME, 3 * n)
[(copy.deepcopy(state), pickle.dumps(state)) for state in stepped(GAME, n)] | 10 1000 | stepped(GAME, n) & [copy.deepcopy(pickle.loads(pickle.dumps(ROW))) for _ in range(n)]
[getattr(state, "own", None) or state.units for state in stepped(GAME, n)] | 10 10000 | stepped(GAME, n)
[state.playout() for state in stepped(GAME, n)]                       | 10 1000  | kernels & stepped(GAME, n)
list(map(GAME.built_in(PLAYERS[GAME][0]), stepped(GAME, n)))          | 10 1000  | kernels & stepped(GAME, n)
searcher(GAME)(GAME.new_game(5).compiled(), n)                        | 10 10000 | GAME.new_game(5) & [state.playout() for state, _ in moves(GAME, 1) * n]
GAME.play_games(first_listed, PLAYERS[GAME][0], games=n, steps=4000)  | 2 100    | kernels & table & stepped(GAME, decisions(GAME, n))
GAME.play_games(first_listed, PLAYERS[GAME][0], games=n, workers=2)   | 2 100    | GAME.play_games(first_listed, PLAYERS[GAME][0], games=n)
"""
OTHERS = """
abstract_combat.record(["NOK", "WEAKEST"], team=["marine"] * n)       | 3 30     | kernels & pd.DataFrame(fight(n).to_dict("list"))
abstract_combat.transcript("NOK", "WEAKEST", team=["marine"] * n)     | 3 30     | kernels & pd.DataFrame(fight(n).to_dict("list"))
abstract_combat.watch(fight(n)).save("game.html")                     | 3 30     | fight(n).to_html("table.html")
abstract_combat.play_games(abstract_combat.Player("AB", nodes=n), "LP", games=2, team=[abstract_combat.Unit(50, 12)] * 3) | 100 1000000 | kernels & table
abstract_combat.solve(f"{n}v{n}", game=5)                             | 2 3      | kernels & table
abstract_combat.exploitability("NOK", games=n)                        | 2 200    | kernels & table
batch_rounds(abstract_combat.Batch(n, opponent="NOK"), 100)           | 10 10240 | kernels & table
wizard_wars.play_games("aggressive", "defensive", games=2, calls=n)   | 100 40000 | kernels & table
wizard_wars.as_matches(played(wizard_wars, n))                        | 2 12000  | played(wizard_wars, n).to_numpy()
[wizard_wars.evaluate(state, 0, "balanced") for state in stepped(wizard_wars, n)] | 10 10000 | stepped(wizard_wars, n)
wizard_wars.record([PACES[n]] * 2)                                    | 1 10     | kernels & stepped(wizard_wars, len(war(n)["steps"]))
wizard_wars.record_game(PACES[n], PACES[n])                           | 1 10     | kernels & stepped(wizard_wars, len(war(n)["steps"]))
wizard_wars.replay(war(n))                                            | 1 10     | stepped(wizard_wars, len(war(n)["steps"])) & table
wizard_wars.watch(war(n)).html                                        | 1 10     | pd.DataFrame(war(n)["steps"]).to_html()
wizard_wars.show_game(war(n)).html                                    | 1 10     | pd.DataFrame(war(n)["steps"]).to_html()
png(wizard_wars.draw_board(war(n), step=20))                          | 1 10     | plot(64)
wizard_wars.unit_table()                                              | 1        | table
point_costs.balance(market := wizard_wars.Market("greedy"), market.factions, games=n) | 2000 20000 | kernels & regression(LOGISTIC, matches(n))
robocode.battle([robocode.TestRobot(), "Walls"], rounds=n)            | 1 300    | kernels & table
robocode.play_battles(["Surfer", "Walls"], games=n, rounds=1)         | 1 1000   | kernels & table
robocode.battle([spinner, "Walls"], rounds=n)                         | 1 100    | round_ticks(Round([None, "Walls"]), spun(n))
round_ticks(Round([None, "SpinBot"]), n)                              | 10 100000 | kernels & [np.zeros(22).copy() for _ in range(n)]
robocode.trace(["Crazy"] * n)                                         | 2 10     | kernels & pd.DataFrame(melee(n).trace.to_dict("list"))
robocode.record(["Crazy"] * n)                                        | 2 10     | kernels & pd.DataFrame(melee(n).trace.to_dict("list"))
robocode.watch(melee(n)).save("round.html")                           | 2 10     | melee(n).trace.head(200 * n).to_html("table.html")
robocode.Animation(melee(n)).save("round.gif")                        | 2        | [plot(n) for _ in range(20)]
wargames.play_games(wargames.Search(playouts=n), "AGENT1", "TANK", games=2) | 10 1000 | kernels & table
wargames.evolve("SIMPLE", generations=n, runs=1)                      | 1 1000   | kernels & table
wargames.evolve("SIMPLE", generations=n, runs=1, method="CMA-ES")     | 1 1000   | kernels & table
wargames.evolve("SIMPLE", generations=n, runs=1, method="league")     | 1 1000   | kernels & table
wargames.parse_game(f"{definition(n)}# {time.time_ns()} defeats the cache") | 6 24 | yaml.safe_load(definition(n))
wargames.load_game(wargames.definition_path("BRIDGE"))                | 1        | yaml.safe_load(Path(wargames.definition_path("BRIDGE")).read_text())
field(n).changed(costs={"knight": 9}).save("game.yaml")               | 6 24 | yaml.safe_dump(yaml.safe_load(definition(n)))
wargames.load_agent("AGENT1").changed("mine", {"safety.terrain": 80}).save("agent.yaml") | 1 | yaml.safe_dump(dict.fromkeys(map(str, range(20)), 1))
wargames.Position.start(field(n)).legal_actions()                     | 6 24     | kernels & stepped(wargames, 10)
wargames.record(["AGENT1", "GUARD"], field(n)).table()                | 6 24     | kernels & stepped(wargames, len(duel(n).table())) & table
wargames.replay("AGENT1", "GUARD", field(n)).position(1)              | 6 24     | kernels & stepped(wargames, len(duel(n).table()))
wargames.explain(duel(n).position(1), "AGENT1")                       | 6 24     | kernels & table & table
wargames.watch(duel(n)).save("game.html")                             | 6 24     | duel(n).table().to_html("table.html")
wargames.step_through(duel(n), 1, 5).html                             | 6 24     | duel(n).table().head(5 * n).to_html()
png(wargames.draw_board(field(n)))                                    | 6 24     | plot(n * n)
png(wargames.draw_moves(wargames.Position.start(field(n)), 0, 0))     | 6 24     | plot(n * n)
png(wargames.draw_ply(duel(n), 2))                                    | 6 24     | plot(n * n)
png(wargames.draw_explanation(duel(n).explain(2 * n)))                | 6 24     | plot(n * n, panels=12)
point_costs.balance(market := wargames.Market("BRIDGE"), market.factions, games=n) | 1000 20000 | kernels & regression(LOGISTIC, matches(n))
point_costs.play_games(point_costs.BlackBox(), n, COSTS)              | 200 100000 | kernels & table
point_costs.play_match(BOX, {"Red 1": 2}, {"Blue 1": 1})              | 1        | table
point_costs.Matches.join([matches(n), matches(n)[::2]])               | 200 21000 | np.vstack([matches(n).first, matches(n).second] * 2) & table
point_costs.estimate_costs(matches(n), "LS")                          | 200 21000 | regression(LinearRegression(), matches(n)) & table
point_costs.estimate_costs(matches(n), ["E", "BE"])                   | 200 21000 | regression(ElasticNetCV(l1_ratio=[0.1, 0.5, 0.9, 1], alphas=30), matches(n))
point_costs.estimate_costs(matches(n), "ML")                          | 200 21000 | regression(LOGISTIC, matches(n)) & table
point_costs.equilibrate(matches(n)[::2])                              | 200 21000 | linprog(-np.ones(81), np.random.default_rng(0).random((81, 81)), np.ones(81))
point_costs.cost_intervals(matches(n))                                | 200 21000 | point_costs.estimate_costs(matches(n))
point_costs.synergies(matches(n))                                     | 200 21000 | point_costs.estimate_costs(matches(n))
point_costs.balance_loss(point_costs.win_rates(matches(n))["win_rate"]) | 200 100000 | pd.Series(matches(n).result).groupby(matches(n).first_faction).mean()
point_costs.noise_floor([500] * n), point_costs.can_field([1] * n, 5) | 3 30     | table
point_costs.random_lists(np.arange(n), 4), point_costs.budget_lists(np.arange(n), [3, 4, 5, 7], 42) | 200 100000 | kernels & table
point_costs.best_list([3, 4, 5, 7], 42, lambda lists, _: lists[:, 0] > 2, n) | 200 20000 | table
point_costs.tune_factions(COSTS, BOX.factions, lambda costs, _: point_costs.play_games(BOX, n, costs)) | 200 20000 | [point_costs.play_games(BOX, n, COSTS) for _ in range(5)]
point_costs.whole_prices(matches(n), BOX.factions, lambda costs, _: point_costs.play_games(BOX, n, costs, budget=60)) | 200 20000 | [point_costs.estimate_costs(point_costs.play_games(BOX, n, COSTS)) for _ in range(5)]
point_costs.balance(BOX, BOX.factions, games=n)                       | 1000 200000 | point_costs.estimate_costs(point_costs.play_games(BOX, n, COSTS))
point_costs.balance(BOX, BOX.factions, games=n, against="equilibrium") | 1000 200000 | point_costs.estimate_costs(point_costs.play_games(BOX, n, COSTS))
point_costs.price_formula(brawl, {"all": list(UNITS)}, stats=UNITS, games=n) | 2000 200000 | point_costs.estimate_costs(matches(n)) & [brawl(ARMY, ARMY, seed, UNITS) for seed in range(n)]
formula().prices(pd.DataFrame([UNITS["ogre"]] * n)), formula().price(health=7, damage=2), formula().solve("ogre", "health", 12) | 3 300 | pd.DataFrame([UNITS["ogre"]] * n).eval("health * damage")
formula().save("prices")                                              | 1        | plot(20)
point_costs.read_matches(battles(n))                                  | 500 50000 | pd.read_csv(battles(n))
point_costs.price_units(battles(n))                                   | 500 50000 | pd.read_csv(battles(n)) & regression(LOGISTIC, reading(n).matches)
point_costs.price_units(reading(n), stats=statistics(n))              | 500 50000 | point_costs.price_units(reading(n))
priced(n).save("prices"), str(priced(n))                              | 500 50000 | plot(len(priced(n).costs))
balanced(n).save("prices"), str(balanced(n))                          | 1000 20000 | plot(8)
lab.read_games(STORED[n])                                             | 0 -1     | pd.read_csv(STORED[n], skiprows=1)
tables.grid(lab.stats.summarise(played(wargames, n), "side", "result", lab.stats.win_ratio), "side") | 2 10000 | played(wargames, n).pivot_table("result", "side")
png(chart(lab.stats.summarise(played(wargames, 1000).head(2 * n), "start", "result"), "start")) | 3 100 | plot(n)
$ combatlab --help                                                    | 1        | imports
$ combatlab list                                                      | 1        | imports
$ combatlab init {fresh()}                                            | 1        | imports
$ combatlab costs {battles(n)} --anchor Marine=50 --out prices        | 500 50000 | imports & point_costs.price_units(battles(n)).save("prices")
$ combatlab balance BRIDGE --games {n} --out {fresh()}                | 1000 20000 | imports & point_costs.balance(market := wargames.Market("BRIDGE"), market.factions, games=n)
$ combatlab league {league()} --against SpinBot --games {n} -p rounds 2 --out {fresh()} | 4 200 | imports & robocode.round_robin([spinner, "SpinBot"], games=n, rounds=2)
$ combatlab run {recipe()} -p games {n} --out {fresh()}               | 20 10000 | $ papermill {recipe()} out.ipynb -p games {n} -p out {fresh()}
$ combatlab run {recipe()} --sweep sides 6,20 --format pdf --out {fresh()} | 1   | $ papermill {recipe()} out.ipynb & $ papermill {recipe()} out.ipynb
$ combatlab run {n} --published --out {fresh()}                       | 20       | $ papermill {CHECKOUT}/notebooks/20_step_method.ipynb out.ipynb
$ combatlab verify {n}                                                | 20       | $ papermill {CHECKOUT}/notebooks/20_step_method.ipynb out.ipynb
"""
NAMED_FLOORS = {
    "imports": '$ python -c "import numba, pandas"',
    "table": "pd.DataFrame(dict.fromkeys(map(str, range(20)), ROW))",
}

# The inputs. Most are made when first asked for, which is before the clock starts.
CHECKOUT = Path(__file__).resolve().parents[1]
PLAYERS = {
    abstract_combat: ["NOK", "WEAKEST", "RAND"],
    wizard_wars: ["script", "greedy", "random"],
    wargames: ["AGENT1", "GUARD", "RANDOM"],
    robocode: ["Crazy", "Walls", "Fire"],
}
NAMES = {game: game.__name__.removeprefix("combatlab.") for game in PLAYERS}
PACES = {1: "script", 10: "random"}  # a short game of Wizard Wars, and a long one
BOX = point_costs.BlackBox()
COSTS = BOX.strengths / 42
LOGISTIC = LogisticRegression(max_iter=1000)
UNITS = {"pike": {"health": 4, "damage": 1}, "bow": {"health": 2, "damage": 3}, "ogre": {"health": 9, "damage": 4}}
ARMY, ROW = dict.fromkeys(UNITS, 2), np.zeros(99)
STORED = sorted(PUBLISHED.glob("step/data/*.gz"), key=lambda file: file.stat().st_size)

played = cache(lambda game, n: game.play_games(*PLAYERS[game][:2], games=n))
rated = cache(lambda game, n: game.round_robin(PLAYERS[game], games=n))
fight = cache(lambda n: abstract_combat.record(["NOK", "WEAKEST"], team=["marine"] * n))
war = cache(lambda n: wizard_wars.record([PACES[n]] * 2))
melee = cache(lambda n: robocode.record(["Crazy"] * n))
spun = cache(lambda n: int(robocode.battle([spinner, "Walls"], rounds=n)["ticks"].iloc[0]))
field = cache(lambda n: wargames.parse_game(definition(n)))
duel = cache(lambda n: wargames.record(["AGENT1", "GUARD"], field(n)))
matches = cache(lambda n: point_costs.play_games(BOX, n, seed=5))
reading = cache(lambda n: point_costs.read_matches(battles(n)))
priced = cache(lambda n: point_costs.price_units(reading(n)))
balanced = cache(lambda n: point_costs.balance(BOX, BOX.factions, games=n))
formula = cache(lambda: point_costs.price_formula(brawl, {"all": list(UNITS)}, stats=UNITS, games=2000))


def fresh():
    return tempfile.mkdtemp(dir=".")


def first_listed(state):
    return state.legal_actions()[0]


def spinner(me):
    return robocode.Orders(turn=10, fire=1)


def brawl(first, second, seed, stats):
    ours, theirs = (sum(stats[unit]["health"] * n for unit, n in side.items()) for side in (first, second))
    return ours * random.Random(seed).uniform(0.5, 1.5) > theirs


@cache
def moves(game, n):
    """States of random games, each with the arguments of a step that does not end its game."""
    found, state, luck = [], game.new_game(5), random.Random(5)
    while len(found) < n:
        views = (state, state.swapped()) if game is abstract_combat else (state,)
        actions = [luck.choice(view.legal_actions()) for view in views]
        if (after := state.step(*actions)).result is None:
            found.append((state, actions))
        state = after if after.result is None else game.new_game(len(found))
    return found


def stepped(game, n):
    """New states, with their actions listed: `n` of what the manual calls a step."""
    states = [state.step(*actions) for state, actions in moves(game, n)]
    return [state for state in states if state.legal_actions()]


@cache
def decisions(game, n):
    seen = []
    game.play_games(lambda state: seen.append(1) or first_listed(state), PLAYERS[game][0], games=n, steps=4000)
    return len(seen)


@cache
def searcher(game):
    kernels = game.kernels

    @numba.njit
    def playouts(position, n):
        for _ in range(n):
            kernels.playout(kernels.copy(position), 10**6)

    return playouts


def walk(env, steps):
    """Steps of a Gymnasium environment, by the first action that is allowed."""
    _, info = env.reset(seed=5)
    anything = env.action_space.sample()
    for _ in range(steps):
        *_, ended, cut, info = env.step(np.argmax(info["action_mask"], -1) if "action_mask" in info else anything)
        if ended or cut:
            _, info = env.reset()


def batch_rounds(batch, rounds):
    actions = np.zeros_like(batch.masks[:, 0, :, 0])
    for _ in range(rounds):
        batch.step(actions)


def round_ticks(game, ticks):
    game.reset(seed=5)
    for tick in range(ticks):
        if game.over:
            game.reset(seed=tick)
        game.step([[1, 0.5, 0, 1, 0]])


@cache
def definition(n):
    """A war game on a board of n by n, with n pieces a side."""
    board, setup = f"  {'.' * n}\n" * n, f"  K{'.' * (n - 2)}k\n" * n
    return f"""format: 1
name: FIELD
geometry: square
terrain: {{clear: {{symbol: "."}}}}
pieces: {{knight: {{symbol: K, move: 2, hit_points: 4, score: 100, damage: [0, 2, 3]}}}}
ending: {{turns: {2 * n}}}
board: |\n{board}setup: |\n{setup}"""


@cache
def battles(n):
    pd.read_csv(point_costs.EXAMPLE).sample(n, replace=n > 5000, random_state=5).to_csv(f"{n}.csv", index=False)
    return f"{n}.csv"


@cache
def statistics(n):
    return {unit: {"health": cost, "range": len(unit)} for unit, cost in priced(n).costs.items()}


@cache
def league():
    source = "from combatlab.robocode import Orders\n\ndef spinner(me): return Orders(turn=10, fire=1)"
    Path(folder := fresh(), "spinner.py").write_text(source)
    return folder


@cache
def recipe():
    """The manual's example of a notebook of one's own."""
    first, *others = re.findall(r"(?ms)^```py\n(.*?)^```", (CHECKOUT / "docs/architecture.md").read_text())
    cells = [
        nbformat.v4.new_code_cell(first, metadata={"tags": ["parameters"]}),
        *map(nbformat.v4.new_code_cell, others),
    ]
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": kernel}), "mine.ipynb")
    return "mine.ipynb"


def regression(model, matches):
    return model.fit(matches.first - matches.second, matches.result > 0.5)


def png(drawing):
    drawing.figure.savefig(io.BytesIO())
    plt.close("all")


def plot(points, panels=1):
    for ax in plt.subplots(panels, squeeze=False)[1].flat:
        ax.scatter(range(points), range(points))
    png(ax)


# The measuring.


def cpu() -> float:
    return time.process_time() + os.times().children_user + os.times().children_system


def least(measure):
    """The least of three measurements, or of fewer once they have taken a second."""
    found, start = [], cpu()
    while len(found) < 3 and cpu() - start < 1:
        found.append(measure())
    return min(found)


def seconds(call) -> float:
    start = cpu()
    call()
    return cpu() - start


def in_kernels(call) -> float:
    spent, plain = [], Kernel.__call__

    def timed(*arguments, **options):
        start = time.thread_time()
        result = plain(*arguments, **options)
        spent.append(time.thread_time() - start)
        return result

    Kernel.__call__ = timed
    try:
        call()
    finally:
        del Kernel.__call__
    clock = np.median([-(time.thread_time() - time.thread_time()) for _ in range(1000)])  # what reading it costs
    return max(0, sum(spent) - clock * len(spent))


def peak(call) -> float:
    tracemalloc.start()
    call()
    most = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return most / 2**20


# A child's peak memory starts at its parent's, so a small process stands between.
_MEASURE = """import os, subprocess, sys
child = subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
_, status, usage = os.wait4(child.pid, 0)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
sys.exit(status != 0)"""


def process(command: str, n: int) -> list[float]:
    """The seconds and the megabytes of a command, in which braces hold Python."""
    program, *words = shlex.split(eval(f"f'''{command[2:]} '''", globals() | {"n": n}))
    words = [sys.executable, *([] if program == "python" else ["-m", program]), *words]
    return [float(word) for word in subprocess.check_output([sys.executable, "-c", _MEASURE, *words]).split()]


def function(code: str, n: int):
    return eval(f"lambda: ({code})", globals() | {"n": n})


@cache
def timed(code: str, n: int) -> float:
    if code.startswith("$"):
        return least(lambda: process(code, n))[0]
    call = function(code, n)
    call()  # makes the inputs, and loads the kernels
    return least(lambda: seconds(call))


def cases() -> list[list[str]]:
    texts = [EVERY_GAME.replace("GAME", name) for name in NAMES.values()]
    texts += [GAMES_OF_TURNS.replace("GAME", name) for name in NAMES.values() if name != "robocode"]
    lines = filter(None, "".join([*texts, OTHERS]).splitlines())
    return [[cell.strip() for cell in line.split(" | ")] for line in lines]


def row(code: str, n: int, floor: str) -> str:
    if code.startswith("$"):
        taken, megabytes = least(lambda: process(code, n))
    else:
        taken, megabytes = timed(code, n), peak(function(code, n))

    def part(name: str) -> float:
        if name == "kernels":
            return in_kernels(function(code, n))
        return timed(NAMED_FLOORS[name], 0) if name in NAMED_FLOORS else timed(name, n)

    ratio = taken / sum(map(part, floor.split(" & ")))
    return f"| `{code}` | {n} | {1000 * taken:.2f} | {ratio:.1f} | {megabytes:.1f} | `{floor}` |"


def main(words: list[str]) -> None:
    print("| case | n | ms | times its floor | peak MB | floor |\n| --- | --- | --- | --- | --- | --- |")
    for code, sizes, floor in cases():
        if not words or any(word in code for word in words):
            for n in sizes.split():
                print(row(code, int(n), floor), flush=True)


if __name__ == "__main__":
    plt.switch_backend("agg")
    warnings.simplefilter("ignore")  # small inputs draw warnings that there are too few games
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        main(sys.argv[1:])
