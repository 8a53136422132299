"""A game of the class, as data, and the definition file that holds it. A faulty file is refused with its line."""

import functools
import itertools
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import numpy as np
import pydantic

from combatlab.lab.checked import one_of
from combatlab.lab.errors import InputError, check_choice, unknown
from combatlab.wargames.rules import documents
from combatlab.wargames.rules.documents import Document, Drawing, Section, Text, one_or_more, quoted, single, whole

GAMES = ("SIMPLE", "KING", "CHESSLIKE", "TANK")
SIDES = ("first", "second")
ORDERS = (FRONT_FIRST := "front first", "back first", "by score")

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
    order: str = FRONT_FIRST  # in which a side's pieces act
    # The rest decides no game between the pieces of the setup.
    types: tuple[PieceType, ...] = field(default=(), compare=False)  # all that are defined, in the setup or not
    costs: Mapping[str, int] = field(default_factory=dict, compare=False)
    factions: Mapping[str, list[str]] = field(default_factory=dict, compare=False)  # the types that each may buy
    armies: Mapping[str, list[str]] = field(default_factory=dict, compare=False)  # the same, for each of SIDES
    terrains: tuple[Terrain, ...] = field(default=(), compare=False)
    notes: Mapping[str, Any] = field(default_factory=dict, compare=False)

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
        if lists := list(self.factions.values()) or (self.armies and [self.armies[SIDES[side]]]):
            return [kind for kind in self.types if any(kind.name in names for names in lists)]
        foreign = {piece.type for piece in self.pieces} - {piece.type for piece in self.pieces if piece.side == side}
        return [kind for kind in self.types if kind not in foreign and kind.score < (self.winning_score or math.inf)]

    def changed(self, pieces: Mapping[str, Mapping[str, Any]] | None = None, *, costs: Any = None) -> "Game":
        """A checked copy with other statistics, such as `{"rider": {"hit_points": 6}}`, or `costs` (a dict or a
        PriceList). A new name with a `symbol` defines a new type."""
        pieces = {} if pieces is None else pieces
        values, priced = self._values(self.types, self.terrains), costs_in(costs)
        if not isinstance(pieces, Mapping) or not all(isinstance(changes, Mapping) for changes in pieces.values()):
            raise InputError(f"give the changes as a dict, such as {{'rider': {{'move': 2}}}}, not {pieces!r:.40}")
        for name, changes in [*pieces.items(), *((name, {"cost": cost}) for name, cost in priced.items())]:
            if name not in values["pieces"] and "symbol" not in changes:
                raise unknown("piece", name, values["pieces"])
            for key, value in changes.items():
                typed = np.array(value, object).astype(str).tolist()
                values["pieces"].setdefault(str(name), {})[documents.plain(str(key))] = typed
        return _build(documents.parse(self._file(values), f"the changed {self.name}", lines=False))

    def save(self, path: str | Path) -> None:
        """Write a definition file with all that was read, but for its comments."""
        documents.write(path, self._file(self._values(self.types, self.terrains)))

    def _file(self, values: dict[str, Any]) -> str:
        for name, cost in self.costs.items():
            values["pieces"][name].setdefault("cost", cost)
        lists = {key: dict(names) for key, names in (("factions", self.factions), ("armies", self.armies)) if names}
        return documents.dump({"format": documents.FORMAT, "name": self.name, **self.notes, **values, **lists})

    def text(self) -> str:
        """A definition of no more than decides the game, which is what identifies it among stored games."""
        lines = []
        for key, value in self._values().items():
            if isinstance(value, documents.Block):
                lines += [f"{key}: |", *(f"  {row}" for row in value.splitlines())]
            elif key in ("terrain", "pieces"):
                lines += [f"{key}:", *(f"  {quoted(name)}: {quoted(entry)}" for name, entry in value.items())]
            else:
                lines.append(f"{key}: {value if key in ('geometry', 'order') else quoted(value)}")
        return "\n".join(lines) + "\n"

    def _values(self, types: Sequence[PieceType] = (), terrains: Sequence[Terrain] = ()) -> dict[str, Any]:
        """The entries of a definition, with these types and terrains beside those in use."""

        def entries(things: Iterable[Any]) -> dict[str, Any]:
            return {thing.name: dict(zip(thing._fields[1:], thing[1:], strict=True)) for thing in things}

        placed = {(p.row, p.column): p.type.symbol.lower() if p.side else p.type.symbol for p in self.pieces}
        setup = [[placed.get((row, column), EMPTY) for column in range(self.columns)] for row in range(self.rows)]
        ground = entries(itertools.chain(terrains, *self.board))
        return {
            "format": documents.FORMAT,
            "name": self.name,
            "geometry": self.geometry,
            **({"diagonals": self.diagonals} if self.geometry == "square" else {}),
            **({"order": self.order} if self.order != FRONT_FIRST else {}),
            "terrain": {name: entry | {"cost": entry["cost"] or "impassable"} for name, entry in ground.items()},
            "board": documents.Block(self.drawn([[cell.symbol for cell in row] for row in self.board]) + "\n"),
            "pieces": entries([*types, *self.piece_types]),
            "setup": documents.Block(self.drawn(setup) + "\n"),
            "ending": {"turns": self.turns} | ({"score": self.winning_score} if self.winning_score else {}),
        }

    def drawn(self, symbols: list[list[str]]) -> str:
        """A symbol for each cell, as lines of text."""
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


def _matching(pattern: str, message: str) -> pydantic.AfterValidator:
    def check(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise InputError(message)
        return text

    return pydantic.AfterValidator(check)


_die = _at_most(MAX_FACES, f"damage must be a number, or a list of a die's 1 to {MAX_FACES} faces")
_impassable = pydantic.BeforeValidator(lambda cost: None if cost.lower() == "impassable" else cost)
_hex = pydantic.BeforeValidator(lambda geometry: "offset" if geometry.lower() == "hex" else geometry)


class _Terrain(Section):
    symbol: Annotated[Text, _matching(".", 'a terrain\'s symbol must be one character, in quotes, such as "#"')]
    cost: Annotated[Annotated[int, whole(1, MAX_MOVE, " (or write 'impassable')")] | None, _impassable, single] = 1
    defence: Points = 0


class _PieceType(Section):
    symbol: Annotated[Text, _matching("[A-Za-z]", "a piece's symbol must be one letter from A to Z")]
    move: Annotated[int, whole(*LIMITS["move"])]
    hit_points: Annotated[int, whole(*LIMITS["hit_points"])]
    score: Annotated[int, whole(*LIMITS["score"])]
    range: Annotated[int, whole(*LIMITS["range"])] = 1
    damage: Annotated[tuple[Points, ...], _die, one_or_more] = (1,)
    armour: Annotated[int, whole(*LIMITS["armour"])] = 0
    cost: Annotated[int, whole(1, MAX_SCORE)] | None = None


class _Ending(Section):
    score: Annotated[int, whole(1, MAX_ARMY * MAX_SCORE)] | None = None
    turns: Annotated[int, whole(1, MAX_TURNS)] | None = None


class _Armies(Section):
    first: Names
    second: Names


class _Definition(documents.File):
    name: Annotated[Text, _matching(".{1,40}", "name must have 1 to 40 characters")]
    geometry: Annotated[str, one_of("geometry", ("square", "offset")), _hex, single]
    diagonals: bool | None = None
    order: Annotated[str, one_of("order", ORDERS), single] = FRONT_FIRST
    terrain: Annotated[dict[str, _Terrain], _at_most(MAX_TERRAINS, f"give 1 to {MAX_TERRAINS} kinds of terrain")]
    board: Drawing
    pieces: Annotated[dict[str, _PieceType], _at_most(MAX_TYPES, f"give 1 to {MAX_TYPES} types of piece")]
    setup: Drawing
    ending: Annotated[_Ending | None, pydantic.BeforeValidator(lambda entries: entries or None)] = None
    armies: _Armies | None = None
    factions: Annotated[dict[str, Names], _at_most(MAX_TYPES, f"give 1 to {MAX_TYPES} factions")] | None = None
    from_the_thesis: Text = ""  # the key of earlier files
    from_the_paper: Text = ""
    reconstructed: Text = ""


def _build(document: Document) -> Game:
    """pydantic checks each value alone. What is left is whether they fit together."""
    given = document.checked(_Definition)
    if given.diagonals is not None and given.geometry != "square":
        raise document.error("only a square board has diagonals: remove this line", "diagonals")
    diagonals = given.geometry == "square" and given.diagonals is not False
    terrains = [Terrain(name, **dict(entry)) for name, entry in given.terrain.items()]
    types = [
        PieceType(name, entry.symbol.upper(), **entry.model_dump(exclude={"symbol", "cost"}))
        for name, entry in given.pieces.items()
    ]
    board = _board(document, given.board, _by_symbol(document, "terrain", terrains))
    pieces = _setup(document, given.setup, _by_symbol(document, "pieces", types), board)
    if not given.ending or not given.ending.turns:  # two players who keep their distance would reach no other ending
        raise document.error("the game has no sure ending: give it a turn limit, as in 'ending: {turns: 14}'", "ending")
    score, turns = given.ending.score, given.ending.turns
    most = max(sum(piece.type.score for piece in pieces if piece.side == side) for side in (0, 1))
    if score and score > most:
        cause = f"neither side can score {score}, for no army is worth over {most}: lower it"
        raise document.error(cause, "ending", "score")
    if given.armies and given.factions:
        raise document.error("armies belong to the sides, and factions to neither: remove one of the two", "factions")
    from_the_paper = given.from_the_paper or given.from_the_thesis
    notes = {"about": given.about, "from_the_paper": from_the_paper, "reconstructed": given.reconstructed}
    return Game(
        *(given.name, given.geometry, diagonals, board, pieces, score, turns, given.order),
        types=tuple(types),
        costs={name: values.cost for name, values in given.pieces.items() if values.cost},
        factions=_lists(document, "factions", given.factions or {}, given.pieces),
        armies=_lists(document, "armies", dict(given.armies or {}), given.pieces),
        terrains=tuple(terrains),
        notes={key: note for key, note in notes.items() if note},
    )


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


def _lists(document: Document, key: str, given: dict[str, list[str]], types: dict[str, Any]) -> dict[str, list[str]]:
    """The types that each faction or side may buy, in the order of their definitions."""
    chosen = set()
    for buyer, names in given.items():
        if not names and key == "factions":
            raise document.error(f"the faction {buyer} has no pieces: list some", key, buyer)
        for index, name in enumerate(names):
            try:
                chosen.add((buyer, check_choice("piece", name, types)))
            except InputError as error:
                raise document.error(error, key, buyer, index) from None
    return {buyer: [name for name in types if (buyer, name) in chosen] for buyer in given}
