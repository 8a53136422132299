"""A game of the class, as data."""

from dataclasses import dataclass, field
from typing import NamedTuple

from combatlab.wargames.rules import documents
from combatlab.wargames.rules.documents import quoted

GAMES = ("SIMPLE", "KING", "CHESSLIKE", "TANK")
SIDES = ("first", "second")
ORDERS = FRONT_FIRST, BACK_FIRST, BY_SCORE = ("front first", "back first", "by score")

MAX_SIDE = 24  # rows, and columns
MAX_ARMY = 32
MAX_TERRAINS = 16
MAX_TYPES = 26
MAX_FACES = 36
MAX_MOVE = 24
MAX_POINTS = 100  # hit points, damage, armour and defence
MAX_SCORE = 100_000
MAX_TURNS = 500

EMPTY = "."


class Terrain(NamedTuple):
    name: str
    symbol: str
    cost: int | None  # of entering it; None where it is impassable
    defence: int


class PieceType(NamedTuple):
    name: str
    symbol: str
    move: int
    hit_points: int
    score: int
    range: int
    damage: tuple[int, ...]  # the faces of a die; a single face is deterministic combat
    armour: int


class Piece(NamedTuple):
    side: int
    type: PieceType
    row: int
    column: int


class Offer(NamedTuple):
    """A type of piece that a side may buy."""

    side: int
    type: PieceType
    cost: int | None


@dataclass(frozen=True, repr=False)
class Game:
    """One Simple War Game. Make it with `load_game` or `parse_game`, which check it."""

    name: str
    geometry: str
    diagonals: bool
    board: tuple[tuple[Terrain, ...], ...]
    pieces: tuple[Piece, ...]
    winning_score: int | None
    turns: int
    from_the_thesis: str = field(default="", compare=False)
    reconstructed: str = field(default="", compare=False)
    order: str = FRONT_FIRST  # in which a side's pieces act
    offers: tuple[Offer, ...] = field(default=(), compare=False)

    @property
    def rows(self) -> int:
        return len(self.board)

    @property
    def columns(self) -> int:
        return len(self.board[0])

    @property
    def piece_types(self) -> list[PieceType]:
        return sorted({piece.type for piece in self.pieces}, key=lambda kind: (-kind.score, kind.name))

    @property
    def deterministic(self) -> bool:
        return all(len(set(piece.type.damage)) == 1 for piece in self.pieces)

    def text(self) -> str:
        """A definition of the game without its notes and offers, which is what identifies it among stored games."""
        terrains = dict.fromkeys(cell for row in self.board for cell in row)
        placed = {(p.row, p.column): p.type.symbol.lower() if p.side else p.type.symbol for p in self.pieces}
        setup = [[placed.get((row, column), EMPTY) for column in range(self.columns)] for row in range(self.rows)]
        ending = {"turns": self.turns} | ({"score": self.winning_score} if self.winning_score else {})
        lines = [
            f"format: {documents.FORMAT}",
            f"name: {quoted(self.name)}",
            f"geometry: {self.geometry}",
            *([f"diagonals: {quoted(self.diagonals)}"] if self.geometry == "square" else []),
            *([f"order: {self.order}"] if self.order != FRONT_FIRST else []),
            "terrain:",
            *(_entry(terrain._asdict() | {"cost": terrain.cost or "impassable"}) for terrain in terrains),
            "board: |",
            *(f"  {row}" for row in self.drawn([[cell.symbol for cell in row] for row in self.board])),
            "pieces:",
            *(_entry(kind._asdict()) for kind in self.piece_types),
            "setup: |",
            *(f"  {row}" for row in self.drawn(setup)),
            f"ending: {quoted(ending)}",
        ]
        return "\n".join(lines) + "\n"

    def drawn(self, symbols: list[list[str]]) -> list[str]:
        """A symbol for each cell, as lines of text."""
        return [" " * (self.geometry == "offset" and row % 2) + " ".join(cells) for row, cells in enumerate(symbols)]

    def __repr__(self) -> str:
        return f"<Game {self.name}: {self.rows} x {self.columns} {self.geometry}, {len(self.pieces)} pieces>"


def _entry(values: dict[str, object]) -> str:
    return f"  {quoted(values.pop('name'))}: {quoted(values)}"
