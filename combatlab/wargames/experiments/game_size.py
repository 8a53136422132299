"""The games themselves: what is in them, and how large they are."""

import dataclasses
import math
from collections.abc import Iterable

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from combatlab.lab import stats
from combatlab.lab.jobs import Job
from combatlab.wargames.census import census
from combatlab.wargames.games import encode, load_player
from combatlab.wargames.model import Position
from combatlab.wargames.rules.definition import GAMES, Game, Piece, load_game
from combatlab.wargames.settings import GameClass


def describe(games: Iterable[Game]) -> pd.DataFrame:
    rows = [
        {
            "game": game.name,
            "board": f"{game.rows} x {game.columns} {game.geometry}",
            "pieces": " v ".join(str(sum(piece.side == side for piece in game.pieces)) for side in (0, 1)),
            "types": len(game.piece_types),
            "combat": "deterministic" if game.deterministic else "dice",
            "winning score": str(game.winning_score or "none"),
            "turns": game.turns,
            "from the paper": game.notes["from_the_paper"],
            "reconstructed": game.notes["reconstructed"],
        }
        for game in games
    ]
    return pd.DataFrame(rows).set_index("game")


def figure_3_5_position() -> Position:
    """A scout car at 7/5 on TANK's board, with a friend and an enemy in its way."""
    tank = load_game("TANK")
    kinds = {kind.symbol: kind for kind in tank.piece_types}
    pieces = Piece(0, kinds["M"], 6, 3), Piece(0, kinds["S"], 7, 5), Piece(1, kinds["H"], 9, 5)
    return Position.start(dataclasses.replace(tank, pieces=pieces))


def census_jobs(settings: GameClass) -> list[Job]:
    """Random play from the setup, and AGENT1 against itself from random openings."""
    return [
        Job(
            f"census {game} {player}",
            census,
            {"definition": load_game(game).text(), "player": encode(load_player(player))[0], "opening": opening},
            settings.games,
            settings.seed,
            batch=2000,
            labels={"war_game": game, "player": player},
        )
        for game in GAMES
        for player, opening in (("RANDOM", 0), ("AGENT1", 1))
    ]


def branching(games: NDArray[np.float64]) -> float:
    """The options a ply, from a row for each game with its options in all and its plies."""
    return games[:, 0].sum() / games[:, 1].sum()


def sizes(counted: pd.DataFrame) -> pd.DataFrame:
    """For each game and player: the plies, the options a ply by each way of counting, and the size of the tree."""

    def log10_tree(games: NDArray[np.float64]) -> float:
        return games[:, 1].mean() * math.log10(branching(games))

    rows = []
    for labels, games in counted.groupby(["war_game", "player"], sort=False):
        resamples = min(1000, 2 * len(games))  # few games do not repay more
        measures = {"plies": stats.mean(games["plies"])}
        for count in ("at_outset", "in_turn", "with_attacks"):
            measures[count] = stats.bootstrap(branching, games[[count, "plies"]], resamples=resamples)
        measures["log10_tree"] = stats.bootstrap(log10_tree, games[["at_outset", "plies"]], resamples=resamples)
        rows += [(*labels, measure, *estimate) for measure, estimate in measures.items()]
    return pd.DataFrame(rows, columns=["war_game", "player", "measure", *stats.Estimate._fields])
