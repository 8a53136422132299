"""Other games that fit all that the paper says of KING, CHESSLIKE and TANK, drawn from a seed."""

import itertools
import math
from collections.abc import Sequence

import numpy as np
import pandas as pd

from combatlab.lab.jobs import simulation
from combatlab.lab.seeds import game_seeds
from combatlab.wargames.census import census_job
from combatlab.wargames.games import VERSION
from combatlab.wargames.rules.definition import Game, Piece, PieceType, Terrain, load_game

TANK_OPTIONS = 9, 11  # powers of ten, for the paper's "around 10^10"
TANK_PLIES = 13, 19  # for its "around 16"
_MEASURED_GAMES = 12

_CLEAR = Terrain("clear", ".", 1, 0)
_ROUGH = (
    Terrain("woods", "f", 2, 1),
    Terrain("hill", "^", 1, 1),
    Terrain("marsh", "m", 3, 0),
    Terrain("lake", "~", None, 0),
)


@simulation("wargames.family", version=VERSION)
def family(games: range, seed: int) -> pd.DataFrame:
    """Each `game` here is a member of the family, with a row for each of its three definitions."""
    rows = []
    for member, member_seed in zip(games, game_seeds(seed, games, "family"), strict=True):
        random = np.random.default_rng(member_seed)
        drawn = [king(random), chesslike(random), next(filter(_of_tanks_size, map(tank, itertools.repeat(random))))]
        rows += [(member, game.name, game.text()) for game in drawn]
    return pd.DataFrame(rows, columns=["game", "war_game", "definition"])


def king(random: np.random.Generator) -> Game:
    """Only the name is known: any small game that is won by taking the king."""
    dice = random.random() < 0.5

    def kind(name: str, move: int, score: int, reach: int) -> PieceType:
        blow = _between(random, 1, 3)
        faces = (blow - 1, blow, blow + 1) if dice else (blow,)
        return PieceType(name, name[0].upper(), move, _between(random, 2, 6), score, reach, faces, 0)

    army = [kind("king", 1, 3000, _between(random, 0, 1))]
    army += [kind("infantry", 1, 100, 1)] * _between(random, 2, 4)
    army += [kind("horse", _between(random, 2, 4), 300, 1)] * _between(random, 1, 3)
    army += [kind("archer", 1, 200, _between(random, 2, 3))] * _between(random, 0, 2)
    size = 2 * _between(random, 3, 5), _between(random, 6, 10)
    return _on_a_board("KING", army, size, 2, 3000, _between(random, 14, 20), random)


def chesslike(random: np.random.Generator) -> Game:
    """The board, the army and the one hit point of chess, with any moves that keep the pieces' rough order."""
    chess = load_game("CHESSLIKE")
    limits = {"K": (1, 1), "P": (1, 2), "N": (2, 3), "B": (2, 4), "R": (2, 5), "Q": (4, 7)}
    moves = {symbol: _between(random, *limit) for symbol, limit in limits.items()}
    pieces = tuple(piece._replace(type=piece.type._replace(move=moves[piece.type.symbol])) for piece in chess.pieces)
    diagonals, turns = bool(random.random() < 0.5), _between(random, 14, 30)
    return Game(chess.name, "square", diagonals, chess.board, pieces, chess.winning_score, turns)


def tank(random: np.random.Generator) -> Game:
    """14 pieces of 7 types, some immobile, whose attacks can do nothing or kill; no winning score, and 14 turns."""
    immobile, kinds = _between(random, 1, 3), []
    for number, symbol in enumerate("ABCDEFG"):
        move = 0 if number < immobile else _between(random, 1, 4)
        faces = (0, *sorted(random.integers(0, 6, 4).tolist()), 6)
        hit_points, score, reach = _between(random, 1, 4), 100 * _between(random, 1, 5), _between(random, 1, 4)
        name = f"{'tank' if move else 'gun'} {symbol}"
        kinds.append(
            PieceType(name, symbol, move, hit_points, score, reach + 2 * (not move), faces, _between(random, 0, 1))
        )
    army = kinds + [kinds[number] for number in random.integers(len(kinds), size=7)]
    return _on_a_board("TANK", army, (2 * _between(random, 5, 7), _between(random, 9, 13)), 3, None, 14, random)


def _of_tanks_size(game: Game) -> bool:
    """Measured as notebook 40 measures TANK: the options in random play, and the length of AGENT1's games."""

    wandering, fighting = (
        census_job("", game, player, _MEASURED_GAMES, 0).play(range(_MEASURED_GAMES)).mean()
        for player in ("RANDOM", "AGENT1")
    )
    wide = TANK_OPTIONS[0] <= math.log10(wandering["at_outset"] / wandering["plies"]) <= TANK_OPTIONS[1]
    return wide and bool(TANK_PLIES[0] <= fighting["plies"] <= TANK_PLIES[1])


def _on_a_board(
    name: str,
    army: Sequence[PieceType],
    size: tuple[int, int],
    home_rows: int,
    winning_score: int | None,
    turns: int,
    random: np.random.Generator,
) -> Game:
    """A random board with the army on it, its first piece hindmost. The second side's half is the first's, turned."""
    rows, columns = size
    rough = random.uniform(0, 0.3)
    half = [
        [_ROUGH[random.integers(len(_ROUGH))] if random.random() < rough else _CLEAR for _ in range(columns)]
        for _ in range(rows // 2)
    ]
    cells = random.permutation(home_rows * columns)[: len(army)].tolist()
    cells.insert(0, cells.pop(cells.index(min(cells, key=lambda cell: cell // columns))))
    pieces = []
    for kind, cell in zip(army, cells, strict=True):
        row, column = divmod(cell, columns)
        half[row][column] = _CLEAR
        pieces += [Piece(0, kind, row, column), Piece(1, kind, rows - 1 - row, columns - 1 - column)]
    board = tuple(map(tuple, half + [row[::-1] for row in half[::-1]]))
    geometry = "offset" if random.random() < 0.5 else "square"
    pieces.sort(key=lambda piece: (piece.row, piece.column))
    return Game(
        name, geometry, geometry == "square" and random.random() < 0.5, board, tuple(pieces), winning_score, turns
    )


def _between(random: np.random.Generator, low: int, high: int) -> int:
    return int(random.integers(low, high, endpoint=True))
