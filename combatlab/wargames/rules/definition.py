"""A game of the class, as data, and the definition file that holds it. A faulty file is refused with its line."""

import functools
import itertools
import math
import textwrap
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from combatlab.lab.errors import InputError, check_choice, check_integer
from combatlab.wargames.rules import documents
from combatlab.wargames.rules.documents import Entry, quoted

GAMES = ("SIMPLE", "KING", "CHESSLIKE", "TANK")
SIDES = ("first", "second")
ORDERS = ("front first", "back first", "by score")
VERDICTS = {1: "the first side wins", 0.5: "a draw", 0: "the second side wins"}

MAX_SIDE = 24  # rows, and columns
MAX_ARMY = 32
MAX_TERRAINS = 16
MAX_TYPES = 26
MAX_FACES = 36
MAX_MOVE = 24
MAX_POINTS = 100  # hit points, damage, armour and defence
MAX_SCORE = 100_000
MAX_TURNS = 500
LIMITS = {  # of a piece's statistics
    "move": (0, MAX_MOVE),
    "hit_points": (1, MAX_POINTS),
    "range": (0, 2 * MAX_SIDE),
    "armour": (0, MAX_POINTS),
    "score": (0, MAX_SCORE),
}
EMPTY = "."

_DEFINITIONS = Path(__file__).with_name("definitions")
_YES, _NO = ("yes", "y", "true", "t", "on", "1"), ("no", "n", "false", "f", "off", "0")
_SHARED = "{} and {} share the symbol {!r}: change one"

Cell = tuple[int, int]  # row and column, from 0
Action = tuple[Cell, Cell | None]  # where the acting piece goes, and the cell that it then attacks
Board = tuple[tuple["Terrain", ...], ...]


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
    range: int = 1
    damage: tuple[int, ...] = (1,)  # the faces of a die; a single face is deterministic combat
    armour: int = 0


class Piece(NamedTuple):
    side: int
    type: PieceType
    row: int
    column: int

    @property
    def cell(self) -> Cell:
        return self.row, self.column


class Unit(NamedTuple):
    """A piece on the board now. `number` is its place in the order of acting."""

    number: int
    piece: Piece
    cell: Cell
    hit_points: int


class Step(NamedTuple):
    """One piece's go. `ply` counts from 1."""

    ply: int
    side: str
    piece: str
    origin: Cell
    destination: Cell
    target: str = ""
    target_cell: Cell | None = None
    damage: int = 0
    eliminated: bool = False


@dataclass(frozen=True, repr=False)
class Game:
    """One Simple War Game. Make it with `load_game` or `parse_game`, which check it."""

    name: str
    geometry: str
    diagonals: bool
    board: Board
    pieces: tuple[Piece, ...]
    winning_score: int | None
    turns: int
    order: str = ORDERS[0]  # in which a side's pieces act
    # The rest decides no game between the pieces of the setup.
    types: tuple[PieceType, ...] = field(default=(), compare=False)  # all that are defined, in the setup or not
    costs: Mapping[str, int] = field(default_factory=dict, compare=False)
    factions: Mapping[str, list[str]] = field(default_factory=dict, compare=False)  # the types that each may buy
    armies: Mapping[str, list[str]] = field(default_factory=dict, compare=False)  # the same, for each of SIDES
    terrains: tuple[Terrain, ...] = field(default=(), compare=False)
    notes: Mapping[str, str] = field(default_factory=dict, compare=False)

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

    def for_sale(self, side: int) -> list[PieceType]:
        """What the side may buy: any faction's types, or what `armies` lists. Failing both, the types that it starts
        with, and those that nobody does, but none whose loss ends the game."""
        if self.factions or self.armies:
            lists = self.factions.values() or [self.armies[SIDES[side]]]
            return [kind for kind in self.types if any(kind.name in names for names in lists)]
        foreign = {piece.type for piece in self.pieces} - {piece.type for piece in self.pieces if piece.side == side}
        return [kind for kind in self.types if kind not in foreign and kind.score < (self.winning_score or math.inf)]

    def changed(self, *, costs: Any) -> "Game":
        """A copy in which `costs`, a dict or a PriceList, replace those of the pieces that they name."""
        names, priced = [kind.name for kind in self.types], dict(self.costs)
        for name, cost in costs_in(costs).items():
            priced[check_choice("piece", name, names)] = check_integer(f"the cost of {name}", cost, 1, MAX_SCORE)
        return replace(self, costs=priced)

    def save(self, path: str | Path) -> None:
        """Write a definition file with all that was read, but for its comments."""
        extras = {"factions": self.factions, "armies": self.armies, **self.notes}
        lines = [f"{key}: {quoted(value)}\n" for key, value in extras.items() if value]
        documents.write(path, self._written(self.terrains, self.types, self.costs) + "".join(lines))

    def text(self) -> str:
        """A definition of no more than decides the game, which is what identifies it among stored games."""
        return self._written([], [], {})

    def _written(self, terrains: Iterable[Terrain], types: Iterable[PieceType], costs: Mapping[str, int]) -> str:
        """A definition with these costs, and with these terrains and types beside those in use."""
        lines = [f"format: {documents.FORMAT}", f"name: {quoted(self.name)}", f"geometry: {self.geometry}"]
        if self.geometry == "square":
            lines.append(f"diagonals: {quoted(self.diagonals)}")
        if self.order != ORDERS[0]:
            lines.append(f"order: {self.order}")
        lines.append("terrain:")
        for name, symbol, cost, defence in dict.fromkeys(itertools.chain(terrains, *self.board)):
            values = {"symbol": symbol, "cost": cost or "impassable", "defence": defence}
            lines.append(f"  {quoted(name)}: {quoted(values)}")
        lines += ["board: |", textwrap.indent(self.drawn({}), "  "), "pieces:"]
        for kind in {kind.name: kind for kind in [*types, *self.piece_types]}.values():
            values = kind._asdict() | ({"cost": costs[kind.name]} if kind.name in costs else {})
            lines.append(f"  {quoted(values.pop('name'))}: {quoted(values)}")
        setup = self.drawn({piece.cell: piece for piece in self.pieces}, ground=EMPTY)
        ending = {"turns": self.turns} | ({"score": self.winning_score} if self.winning_score else {})
        return "\n".join([*lines, "setup: |", textwrap.indent(setup, "  "), f"ending: {quoted(ending)}\n"])

    def drawn(self, pieces: Mapping[Cell, Piece], ground: str = "") -> str:
        """A map with these pieces. Other cells show their terrain, or else the symbol `ground`."""
        symbols = [[ground or terrain.symbol for terrain in row] for row in self.board]
        for (row, column), piece in pieces.items():
            symbols[row][column] = piece.type.symbol.lower() if piece.side else piece.type.symbol
        shift = " " * (self.geometry == "offset")
        return "\n".join(shift * (row % 2) + " ".join(cells) for row, cells in enumerate(symbols))

    def __repr__(self) -> str:
        return f"<Game {self.name}: {self.rows} x {self.columns} {self.geometry}, {len(self.pieces)} pieces>"


def costs_in(costs: Any) -> dict[str, Any]:
    """The prices in a dict, a Series or a PriceList, by the pieces' names."""
    given = costs if hasattr(costs, "keys") else getattr(costs, "costs", costs)
    if given is not None and not hasattr(given, "keys"):
        raise InputError(f"costs must be a dict by the pieces' names, or a PriceList, not {costs!r:.40}")
    return {} if given is None else dict(given)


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


@functools.lru_cache(maxsize=32)  # each batch of a job asks for its game
def _parsed(text: str) -> Game:
    return _build(documents.parse(text, "the definition"))


def definition_path(game: str | Path) -> Path:
    """Where a game's definition file is."""
    return documents.locate("game", game, _DEFINITIONS)


def _build(file: Entry) -> Game:
    # Stored definitions may say `from_the_thesis` for `from_the_paper`.
    notes = ("about", "from_the_thesis", "from_the_paper", "reconstructed")
    optional = ("format", "diagonals", "order", "ending", "armies", "factions", *notes)
    given = file.section(("name", "geometry", "terrain", "board", "pieces", "setup"), optional)
    name = given["name"].text(".{1,40}", "have 1 to 40 characters")
    order = given["order"].choice("order", ORDERS) if "order" in given else ORDERS[0]
    geometry, diagonals = _geometry(given)
    terrains = _terrains(given["terrain"])
    types, costs = _types(given["pieces"])
    board = _board(given["board"], terrains)
    pieces = _setup(given["setup"], types, board)
    winning_score, turns = _ending(file, given.get("ending"), pieces)
    if "armies" in given and "factions" in given:
        raise given["factions"].error("armies belong to the sides, and factions to neither: remove one of the two")
    armies = given["armies"].section(SIDES).values() if "armies" in given else []
    factions = _few(given["factions"], MAX_TYPES, "factions") if "factions" in given else []
    game = Game(name, geometry, diagonals, board, pieces, winning_score, turns, order)
    return replace(
        game,
        types=tuple(types.values()),
        costs=costs,
        factions={faction.name: _offers(faction, types) for faction in factions},
        armies={army.name: _offers(army, types) for army in armies},
        terrains=tuple(terrains.values()),
        notes={key.replace("thesis", "paper"): given[key].note() for key in notes if key in given},
    )


def _geometry(given: dict[str, Entry]) -> tuple[str, bool]:
    """The geometry, and whether it has diagonals."""
    square = given["geometry"].choice("geometry", ("square", "offset", "hex")) == "square"
    if "diagonals" not in given:
        return "square" if square else "offset", square
    answer = given["diagonals"].text(f"(?i){'|'.join(_YES + _NO)}", "be yes or no")
    if not square:
        raise given["diagonals"].error("only a square board has diagonals: remove this line")
    return "square", answer.lower() in _YES


def _few(entry: Entry, most: int, things: str) -> list[Entry]:
    if len(entries := entry.group()) > most:
        raise entry.error(f"give 1 to {most} {things}")
    return entries


def _terrains(entry: Entry) -> dict[str, Terrain]:
    """By their symbols."""
    terrains: dict[str, Terrain] = {}
    for terrain in _few(entry, MAX_TERRAINS, "kinds of terrain"):
        given = terrain.section(["symbol"], ["cost", "defence"])
        symbol = given["symbol"].text(".", 'be one character, in quotes, such as "#"')
        if symbol in terrains:
            raise given["symbol"].error(_SHARED.format(terrain.name, terrains[symbol].name, symbol))
        cost: int | None = 1
        if "cost" in given:
            impassable = given["cost"].text().lower() == "impassable"
            cost = None if impassable else given["cost"].whole(1, MAX_MOVE, " (or write 'impassable')")
        defence = given["defence"].whole(0, MAX_POINTS) if "defence" in given else 0
        terrains[symbol] = Terrain(terrain.name, symbol, cost, defence)
    return terrains


def _types(entry: Entry) -> tuple[dict[str, PieceType], dict[str, int]]:
    """The types by their symbols, and the costs by their names."""
    types: dict[str, PieceType] = {}
    costs = {}
    for kind in _few(entry, MAX_TYPES, "types of piece"):
        given = kind.section(["symbol", "move", "hit_points", "score"], ["range", "damage", "armour", "cost"])
        symbol = given["symbol"].text("[A-Za-z]", "be one letter from A to Z").upper()
        if symbol in types:
            raise given["symbol"].error(_SHARED.format(kind.name, types[symbol].name, symbol))
        stats: dict[str, Any] = {key: given[key].whole(*limits) for key, limits in LIMITS.items() if key in given}
        if "damage" in given:
            stats["damage"] = tuple(face.whole(0, MAX_POINTS) for face in given["damage"].one_or_more())
            if not 1 <= len(stats["damage"]) <= MAX_FACES:
                raise given["damage"].error(f"damage must be a number, or a list of a die's 1 to {MAX_FACES} faces")
        if "cost" in given:
            costs[kind.name] = given["cost"].whole(1, MAX_SCORE)
        types[symbol] = PieceType(kind.name, symbol, **stats)
    return types, costs


def _board(entry: Entry, terrains: dict[str, Terrain]) -> Board:
    if not (rows := entry.drawing()):
        raise entry.error("the board is empty: draw its rows below this line, indented")
    widths = [len(symbols) for _, symbols in rows]
    if max(len(rows), *widths) > MAX_SIDE:
        raise entry.error(f"the board is {len(rows)} x {max(widths)}: the limit is {MAX_SIDE} x {MAX_SIDE}")
    usual = max(widths, key=widths.count)
    for row, (line, symbols) in enumerate(rows):
        if len(symbols) != usual:
            raise line.error(f"the board is ragged: row {row} has {len(symbols)} cells, but should have {usual}")
        for column, symbol in enumerate(symbols):
            if symbol not in terrains:
                known = " ".join(terrains)
                raise line.error(f"unknown terrain {symbol!r} at {row}/{column}: use one of {known} or add it")
    return tuple(tuple(terrains[symbol] for symbol in symbols) for _, symbols in rows)


def _setup(entry: Entry, types: dict[str, PieceType], board: Board) -> tuple[Piece, ...]:
    rows, size, pieces = entry.drawing(), f"{len(board)} x {len(board[0])}", []
    for row, (line, symbols) in enumerate(rows):
        for column, symbol in enumerate(symbols):
            if symbol == EMPTY:
                continue
            if not symbol.isascii() or symbol.upper() not in types:
                known = " ".join([*types, EMPTY])
                raise line.error(f"unknown piece {symbol!r} at {row}/{column}: use one of {known} or add it")
            piece = Piece(int(symbol.islower()), types[symbol.upper()], row, column)
            place = f"the {piece.type.name} at {row}/{column}"
            if row >= len(board) or column >= len(board[0]):
                raise line.error(f"{place} is off the board, which is {size} and counts from 0/0: move it")
            if board[row][column].cost is None:
                raise line.error(f"{place} stands on impassable {board[row][column].name}: move it")
            pieces.append(piece)
        if len(symbols) != len(board[0]):
            raise line.error(f"row {row} of the setup has {len(symbols)} cells, but the board is {size}")
    if len(rows) != len(board):
        raise entry.error(f"the setup has {len(rows)} rows, but the board is {size}: draw an empty cell as a dot")
    for side, letters in enumerate(("capital", "small")):
        count = sum(piece.side == side for piece in pieces)
        if not 1 <= count <= MAX_ARMY:
            raise entry.error(f"the {SIDES[side]} side ({letters} letters) has {count} pieces: give it 1 to {MAX_ARMY}")
    return tuple(pieces)


def _ending(file: Entry, entry: Entry | None, pieces: Iterable[Piece]) -> tuple[int | None, int]:
    """The winning score and the turn limit."""
    given = entry.section([], ["score", "turns"]) if entry and entry.node.value else {}
    if "turns" not in given:  # two players who keep their distance would reach no other ending
        raise (entry or file).error("the game has no sure ending: give it a turn limit, as in 'ending: {turns: 14}'")
    score = given["score"].whole(1, MAX_ARMY * MAX_SCORE) if "score" in given else None
    most = max(sum(piece.type.score for piece in pieces if piece.side == side) for side in (0, 1))
    if score and score > most:
        raise given["score"].error(f"neither side can score {score}, for no army is worth over {most}: lower it")
    return score, given["turns"].whole(1, MAX_TURNS)


def _offers(buyer: Entry, types: dict[str, PieceType]) -> list[str]:
    """The types that a faction or a side may buy, in the order of their definitions."""
    names = [kind.name for kind in types.values()]
    chosen = [entry.choice("piece", names) for entry in buyer.one_or_more()]
    if not chosen and buyer.name not in SIDES:
        raise buyer.error(f"the faction {buyer.name} has no pieces: list some")
    return [name for name in names if name in chosen]
