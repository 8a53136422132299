"""A game of the class, as data, and the definition file that holds it. A faulty file is refused with its line."""

import functools
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import pydantic

from combatlab.lab.checked import one_of
from combatlab.lab.errors import InputError, check_choice
from combatlab.wargames.rules import documents
from combatlab.wargames.rules.documents import Document, Drawing, Section, Text, one_or_more, quoted, whole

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


Cell = tuple[int, int]  # row and column, from 0
Action = tuple[Cell, Cell | None]  # where the acting piece goes, and the cell that it then attacks

VERDICTS = {1: "the first side wins", 0.5: "a draw", 0: "the second side wins"}


class Unit(NamedTuple):
    """A piece on the board now. `number` is its place in the order of acting."""

    number: int
    piece: Piece
    cell: Cell
    hit_points: int


_DEFINITIONS = Path(__file__).with_name("definitions")

GameLike = Game | str | Path


def load_game(game: GameLike) -> Game:
    """One of `GAMES` by name, or the game in a definition file."""
    if isinstance(game, Game):
        return game
    path = definition_path(game)
    return _shipped(path) if path.parent == _DEFINITIONS else _build(documents.read(path))


@functools.cache
def _shipped(path: Path) -> Game:
    return _build(documents.read(path))


def parse_game(text: str) -> Game:
    """The game that `text`, the contents of a definition file, describes."""
    if not isinstance(text, str):
        raise InputError(f"parse_game takes a definition's text, not {type(text).__name__}: for a file, use load_game")
    return _parsed(text)


@functools.lru_cache(maxsize=32)
def _parsed(text: str) -> Game:
    return _build(documents.parse(text, "the definition"))


def definition_path(game: str | Path) -> Path:
    """Where a game's definition file is."""
    return documents.locate("game", game, _DEFINITIONS)


Points = Annotated[int, whole(0, MAX_POINTS)]
Names = Annotated[list[Text], one_or_more]


def _at_most(limit: int, message: str) -> pydantic.BeforeValidator:
    def check(entries: object) -> object:
        if isinstance(entries, dict | list) and (len(entries) > limit or entries == []):
            raise InputError(message)
        return entries

    return pydantic.BeforeValidator(check)


class _Terrain(Section):
    symbol: Text
    cost: Annotated[int, whole(1, MAX_MOVE, " (or write 'impassable')")] | None = 1
    defence: Points = 0

    @pydantic.field_validator("cost", mode="before")
    @classmethod
    def _impassable(cls, cost: object) -> object:
        return None if isinstance(cost, str) and cost.strip().lower() == "impassable" else cost


class _PieceType(Section):
    symbol: Text
    move: Annotated[int, whole(0, MAX_MOVE)]
    hit_points: Annotated[int, whole(1, MAX_POINTS)]
    score: Annotated[int, whole(0, MAX_SCORE)]
    range: Annotated[int, whole(0, 2 * MAX_SIDE)] = 1
    damage: Annotated[
        tuple[Points, ...],
        _at_most(MAX_FACES, f"damage must be a number, or a list of a die's 1 to {MAX_FACES} faces"),
        one_or_more,
    ] = (1,)
    armour: Points = 0
    cost: Annotated[int, whole(1, MAX_SCORE)] | None = None


class _Ending(Section):
    score: Annotated[int, whole(1, MAX_ARMY * MAX_SCORE)] | None = None
    turns: Annotated[int, whole(1, MAX_TURNS)] | None = None


class _Armies(Section):
    first: Names
    second: Names


class _Definition(documents.File):
    name: Text
    geometry: Text
    diagonals: bool | None = None
    order: Annotated[Text, one_of("order", ORDERS)] = FRONT_FIRST
    terrain: Annotated[dict[str, _Terrain], _at_most(MAX_TERRAINS, f"give 1 to {MAX_TERRAINS} kinds of terrain")]
    board: Drawing
    pieces: Annotated[dict[str, _PieceType], _at_most(MAX_TYPES, f"give 1 to {MAX_TYPES} types of piece")]
    setup: Drawing
    ending: Annotated[_Ending, pydantic.BeforeValidator(lambda entries: entries or {})] = pydantic.Field(
        default_factory=_Ending
    )
    armies: _Armies | None = None
    from_the_thesis: Text = ""  # the key of earlier files
    from_the_paper: Text = ""
    reconstructed: Text = ""

    @pydantic.field_validator("name")
    @classmethod
    def _short(cls, name: str) -> str:
        if not 1 <= len(name) <= 40:
            raise InputError("name must have 1 to 40 characters")
        return name

    @pydantic.field_validator("geometry")
    @classmethod
    def _known(cls, geometry: str) -> str:
        return "offset" if geometry.lower() == "hex" else check_choice("geometry", geometry, ("square", "offset"))


def _build(document: Document) -> Game:
    """pydantic checks each value alone. What is left is whether they fit together."""
    given = document.checked(_Definition)
    if given.diagonals is not None and given.geometry != "square":
        raise document.error("only a square board has diagonals: remove this line", "diagonals")
    diagonals = given.geometry == "square" and given.diagonals is not False
    board = _board(document, given.board, _terrains(document, given))
    types = _piece_types(document, given)
    pieces = _setup(document, given.setup, types, board)
    score, turns = given.ending.score, given.ending.turns
    if turns is None:  # two players who keep their distance would never reach either of the other endings
        raise document.error("the game has no sure ending: give it a turn limit, as in 'ending: {turns: 14}'", "ending")
    most = max(sum(piece.type.score for piece in pieces if piece.side == side) for side in (0, 1))
    if score and score > most:
        cause = f"neither side can score {score}, for no army is worth over {most}: lower it"
        raise document.error(cause, "ending", "score")
    notes = given.from_the_paper or given.from_the_thesis, given.reconstructed
    offers = _offers(document, given, {kind.name: kind for kind in types.values()}, pieces)
    return Game(given.name, given.geometry, diagonals, board, pieces, score, turns, *notes, given.order, offers)


def _terrains(document: Document, given: _Definition) -> dict[str, Terrain]:
    terrains = [Terrain(name, **dict(values)) for name, values in given.terrain.items()]
    for name, symbol, *_ in terrains:
        if len(symbol) != 1:
            cause = f'the symbol of {name} must be one character, in quotes, such as "#"'
            raise document.error(cause, "terrain", name, "symbol")
    return _by_symbol(document, "terrain", terrains)


def _piece_types(document: Document, given: _Definition) -> dict[str, PieceType]:
    types = [
        PieceType(name, values.symbol.upper(), **values.model_dump(exclude={"symbol", "cost"}))
        for name, values in given.pieces.items()
    ]
    for name, symbol, *_ in types:
        if len(symbol) != 1 or not "A" <= symbol <= "Z":
            raise document.error(f"the symbol of {name} must be one letter from A to Z", "pieces", name, "symbol")
    return _by_symbol(document, "pieces", types)


def _by_symbol(document: Document, key: str, things: list[Any]) -> dict[str, Any]:
    by_symbol: dict[str, Any] = {}
    for thing in things:
        if (other := by_symbol.setdefault(thing.symbol, thing)) is not thing:
            cause = f"{thing.name} and {other.name} share the symbol {thing.symbol!r}: change one"
            raise document.error(cause, key, thing.name, "symbol")
    return by_symbol


def _board(document: Document, rows: Drawing, terrains: dict[str, Terrain]) -> tuple[tuple[Terrain, ...], ...]:
    if not rows:
        raise document.error("the board is empty: draw its rows below this line, indented", "board")
    widths = [len(symbols) for _, symbols in rows]
    if max(len(rows), *widths) > MAX_SIDE:
        raise document.error(f"the board is {len(rows)} x {max(widths)}: the limit is {MAX_SIDE} x {MAX_SIDE}", "board")
    usual = max(widths, key=widths.count)
    for row, (line, symbols) in enumerate(rows):
        if len(symbols) != usual:
            cause = f"the board is ragged: row {row} has {len(symbols)} cells, but should have {usual}"
            raise document.error(cause, line=line)
        for column, symbol in enumerate(symbols):
            if symbol not in terrains:
                cause = f"unknown terrain {symbol!r} at {row}/{column}: use one of {' '.join(terrains)} or add it"
                raise document.error(cause, line=line)
    return tuple(tuple(terrains[symbol] for symbol in symbols) for _, symbols in rows)


def _setup(
    document: Document, rows: Drawing, types: dict[str, PieceType], board: tuple[tuple[Terrain, ...], ...]
) -> tuple[Piece, ...]:
    size, pieces = f"{len(board)} x {len(board[0])}", []
    for row, (line, symbols) in enumerate(rows):
        for column, symbol in enumerate(symbols):
            if symbol == EMPTY:
                continue
            if not symbol.isascii() or symbol.upper() not in types:
                cause = f"unknown piece {symbol!r} at {row}/{column}: use one of {' '.join([*types, EMPTY])} or add it"
                raise document.error(cause, line=line)
            piece = Piece(int(symbol.islower()), types[symbol.upper()], row, column)
            place = f"the {piece.type.name} at {row}/{column}"
            if row >= len(board) or column >= len(board[0]):
                cause = f"{place} is off the board, which is {size} and counts from 0/0: move it"
                raise document.error(cause, line=line)
            if board[row][column].cost is None:
                raise document.error(f"{place} stands on impassable {board[row][column].name}: move it", line=line)
            pieces.append(piece)
        if len(symbols) != len(board[0]):
            raise document.error(f"row {row} of the setup has {len(symbols)} cells, but the board is {size}", line=line)
    if len(rows) != len(board):
        cause = f"the setup has {len(rows)} rows, but the board is {size}: draw an empty cell as a dot"
        raise document.error(cause, "setup")
    for side, letters in enumerate(("capital", "small")):
        count = sum(piece.side == side for piece in pieces)
        if not 1 <= count <= MAX_ARMY:
            cause = f"the {SIDES[side]} side ({letters} letters) has {count} pieces: give it 1 to {MAX_ARMY}"
            raise document.error(cause, "setup")
    return tuple(pieces)


def _offers(
    document: Document, given: _Definition, types: dict[str, PieceType], pieces: tuple[Piece, ...]
) -> tuple[Offer, ...]:
    """What `armies` lists. Without it a side may buy the types that it starts with, and those that nobody does, but
    none whose loss ends the game."""
    offers, placed = [], {piece.type for piece in pieces}
    for side, label in enumerate(SIDES):
        if given.armies:
            names = getattr(given.armies, label)
        else:
            foreign = placed - {piece.type for piece in pieces if piece.side == side}
            prize = given.ending.score or MAX_SCORE + 1
            names = [name for name, kind in types.items() if kind not in foreign and kind.score < prize]
        chosen = set()
        for index, name in enumerate(names):
            try:
                chosen.add(check_choice("piece", name, types))
            except InputError as error:
                raise document.error(error, "armies", label, index) from None
        offers += [Offer(side, kind, given.pieces[name].cost) for name, kind in types.items() if name in chosen]
    return tuple(offers)
