"""WAR against WAR: games a second in the engine and in its plain Python twin, and the paper's whole experiment.

Run `python benchmarks/wargames.py` in a checkout. Both sides play the same openings, and must get the same results.
"""

import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from combatlab.wargames import GAMES, evolve, load_agent, load_game, play_games
from combatlab.wargames.games import encode, seeds_of_pairing
from tests.wargames.twin import Battle, Board, War

ENGINE_GAMES = 4000
TWIN_OPENINGS = 30


def compare(name: str) -> tuple[float, float]:
    """Games a CPU second. The engine's time includes finding openings and building the table of results."""
    game, agents = load_game(name), (load_agent("AGENT1"), load_agent("GUARD"))
    play_games(*agents, game, games=2, opening=2, workers=1)
    start = time.process_time()
    played = play_games(*agents, game, games=ENGINE_GAMES, opening=2, workers=1)
    engine = len(played) / (time.process_time() - start)

    board, (player, opponent) = Board(game), (War(agent.weights) for agent in agents)
    seeds = seeds_of_pairing(game, encode(*agents), 2, 0, 0, 2 * TWIN_OPENINGS)
    for _ in range(2):  # the first pass fills the twin's caches
        start, results = time.process_time(), []
        for seed in seeds:
            results.append(Battle(board, seed).play(player, opponent, 2)[0])
            results.append(1 - Battle(board, seed).play(opponent, player, 2)[0])
    twin = len(results) / (time.process_time() - start)
    if results != played["result"][: len(results)].tolist():
        sys.exit(f"the engine and the twin disagree in {name}")
    return engine, twin


def whole_experiment() -> None:
    """Four runs of 100 generations and a play-off for each game, and then the finals."""
    champions = {game: evolve(game, workers=2) for game in GAMES}
    for game, champion in champions.items():
        for rival in ("AGENT1", *champions.values()):
            if rival is not champion:
                play_games(champion, rival, game, games=2, opening=0, workers=2)


def main() -> None:
    print(f"{'game':<10}{'engine games/s':>16}{'twin games/s':>14}{'ratio':>8}")
    for name in GAMES:
        engine, twin = compare(name)
        print(f"{name:<10}{engine:>16,.0f}{twin:>14,.1f}{engine / twin:>8.0f}")
    evolve("SIMPLE", generations=1)
    wall, cpu = time.perf_counter(), time.process_time()
    whole_experiment()
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    print(f"the whole experiment: {wall:.1f} s on two workers, {cpu:.1f} s of CPU")


if __name__ == "__main__":
    main()
