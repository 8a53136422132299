"""Forward-model calls a second inside MCTS, for the kernels and for their plain Python twin.

A call is one action applied, by the search or by its opponent model. The time is all of a game's: finding legal
actions, the tree, the heuristic, lists and deployment. Run it from the checkout: python benchmarks/wizard_wars.py
"""

import resource
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from combatlab.wizard_wars import play_games
from combatlab.wizard_wars.games import Series
from combatlab.wizard_wars.players.seat import HEURISTICS
from tests.wizard_wars import twin

GAMES = 108  # every matchup with every pairing of heuristics
TWIN_GAMES, TWIN_ACTIONS = 3, 2
WORKERS = 8


def series(rules: str, player: str) -> Series:
    return Series("benchmark", rules, search=player, opponent_model="author" if player == "author" else "weakest")


def kernel_speed(rules: str, player: str) -> tuple[float, float]:
    """Calls a second, and seconds a game."""
    job = series(rules, player).job(GAMES, seed=0)
    job.play(range(1))  # compiles
    started = time.process_time()
    games = job.play(range(GAMES))
    seconds = time.process_time() - started
    return games["calls"].sum() / seconds, seconds / GAMES


def twin_speed(rules: str, player: str) -> float:
    """Calls a second over the first decisions of the same games; a whole one would take minutes."""
    calls, started = 0, time.process_time()
    for game in range(TWIN_GAMES):
        fixture = series(rules, player).draw_up(game, seed=0)
        players = [(HEURISTICS[seat.name], *seat) for seat in series(rules, player).players(fixture.pairing)]
        calls += twin.play_game(twin.Game(fixture.rules, fixture.pieces), players, fixture.seed, TWIN_ACTIONS)[1]
    return calls / (time.process_time() - started)


def peak_megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def main() -> None:
    print(f"{'rules':8}{'player':8}{'calls a second':>16}{'Python twin':>14}{'ratio':>9}{'ms a game':>11}")
    speeds = []
    for rules, player in (("paper", "paper"), ("author", "paper"), ("author", "author")):
        (fast, seconds), plain = kernel_speed(rules, player), twin_speed(rules, player)
        print(f"{rules:8}{player:8}{fast:16,.0f}{plain:14,.0f}{fast / plain:9,.0f}{1000 * seconds:11.1f}")
        speeds.append(fast)
    print(f"the author's player makes {speeds[2] / max(speeds[:2]):.2f} times the calls of the faster other row")
    alone = peak_megabytes()
    play_games(games=2 * WORKERS, workers=WORKERS, rules="author", search="author", opponent_model="author")
    each = (peak_megabytes() - alone) / (WORKERS - 1)
    print(f"memory: {alone:.0f} MB for the process with its libraries, and {each:.1f} MB for each further worker")


if __name__ == "__main__":
    main()
