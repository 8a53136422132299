"""A game of the class, and the definition file that describes it."""

import functools
import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from combatlab.lab.errors import InputError, check_choice
from combatlab.wargames.rules import documents
from combatlab.wargames.rules.documents import Entry

GAMES = ("SIMPLE", "KING", "CHESSLIKE", "TANK")
SIDES = ("first", "second")

MAX_SIDE = 24  # rows, and columns
MAX_ARMY = 32
MAX_TERRAINS = 16
MAX_FACES = 36
MAX_MOVE = 24
MAX_POINTS = 100  # hit points, damage, armour and defence
MAX_SCORE = 100_000
MAX_TURNS = 500

_DEFINITIONS = Path(__file__).with_name("definitions")
_EMPTY = "."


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
    from_the_thesis: str = field(default="", compare=False)
    reconstructed: str = field(default="", compare=False)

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
        """A definition of the game without its notes, which is what identifies it among stored games."""
        terrains = dict.fromkeys(cell for row in self.board for cell in row)
        placed = {(p.row, p.column): p.type.symbol.lower() if p.side else p.type.symbol for p in self.pieces}
        setup = [[placed.get((row, column), _EMPTY) for column in range(self.columns)] for row in range(self.rows)]
        ending = {"turns": self.turns} | ({"score": self.winning_score} if self.winning_score else {})
        lines = [
            f"format: {documents.FORMAT}",
            f"name: {_quoted(self.name)}",
            f"geometry: {self.geometry}",
            *([f"diagonals: {_quoted(self.diagonals)}"] if self.geometry == "square" else []),
            "terrain:",
            *(_entry(terrain._asdict() | {"cost": terrain.cost or "impassable"}) for terrain in terrains),
            "board: |",
            *(f"  {row}" for row in self.drawn([[cell.symbol for cell in row] for row in self.board])),
            "pieces:",
            *(_entry(kind._asdict()) for kind in self.piece_types),
            "setup: |",
            *(f"  {row}" for row in self.drawn(setup)),
            f"ending: {_quoted(ending)}",
        ]
        return "\n".join(lines) + "\n"

    def drawn(self, symbols: list[list[str]]) -> list[str]:
        """A symbol for each cell, as lines of text."""
        return [" " * (self.geometry == "offset" and row % 2) + " ".join(cells) for row, cells in enumerate(symbols)]

    def __repr__(self) -> str:
        return f"<Game {self.name}: {self.rows} x {self.columns} {self.geometry}, {len(self.pieces)} pieces>"


GameLike = Game | str | Path


def load_game(game: GameLike) -> Game:
    """One of `GAMES` by name, or the game in a definition file."""
    if isinstance(game, Game):
        return game
    return _build(documents.read(definition_path(game)))


@functools.lru_cache(maxsize=32)
def parse_game(text: str) -> Game:
    """The game that `text`, the contents of a definition file, describes."""
    return _build(documents.parse(text, "the definition"))


def definition_path(game: str | Path) -> Path:
    """Where a game's definition file is."""
    return documents.locate("game", game, _DEFINITIONS)


def _quoted(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def _entry(values: dict[str, object]) -> str:
    return f"  {_quoted(values.pop('name'))}: {_quoted(values)}"


def _build(document: Entry) -> Game:
    entries = document.fields(
        ["name", "geometry", "terrain", "board", "pieces", "setup"],
        ["ending", "format", "diagonals", "about", "from_the_thesis", "reconstructed"],
    )
    name = entries["name"].text()
    if not 1 <= len(name) <= 40:
        raise entries["name"].error("name must have 1 to 40 characters")
    geometry = _geometry(entries["geometry"])
    if "diagonals" in entries and geometry != "square":
        raise entries["diagonals"].error("only a square board has diagonals: remove this line")
    diagonals = entries["diagonals"].switch() if "diagonals" in entries else geometry == "square"
    board = _board(entries["board"], _terrains(entries["terrain"]))
    pieces = _setup(entries["setup"], _piece_types(entries["pieces"]), board)
    winning_score, turns = _ending(document, entries.get("ending"), pieces)
    notes = [entries[key].text() if key in entries else "" for key in ("from_the_thesis", "reconstructed")]
    return Game(name, geometry, diagonals, board, pieces, winning_score, turns, *notes)


def _geometry(entry: Entry) -> str:
    text = entry.text()
    try:
        return "offset" if text.lower() == "hex" else check_choice("geometry", text, ("square", "offset"))
    except InputError as error:
        raise entry.error(error) from None


def _terrains(group: Entry) -> dict[str, Terrain]:
    terrains: dict[str, Terrain] = {}
    for name, entry in group.named().items():
        values = entry.fields(["symbol"], ["cost", "defence"])
        symbol = values["symbol"].text()
        if len(symbol) != 1:
            raise values["symbol"].error(f'the symbol of {name} must be one character, in quotes, such as "#"')
        if symbol in terrains:
            raise values["symbol"].error(f"{name} and {terrains[symbol].name} share the symbol {symbol!r}: change one")
        if len(terrains) == MAX_TERRAINS:
            raise entry.error(f"too many kinds of terrain: the limit is {MAX_TERRAINS}")
        terrains[symbol] = Terrain(name, symbol, _cost(values.get("cost")), _optional(values, "defence", 0))
    return terrains


def _cost(entry: Entry | None) -> int | None:
    if entry is None:
        return 1
    if entry.text().lower() == "impassable":
        return None
    try:
        return entry.integer(1, MAX_MOVE)
    except InputError as error:
        raise InputError(f"{error} (or write 'impassable')") from None


def _piece_types(group: Entry) -> dict[str, PieceType]:
    types: dict[str, PieceType] = {}
    for name, entry in group.named().items():
        values = entry.fields(["symbol", "move", "hit_points", "score"], ["range", "damage", "armour"])
        symbol = values["symbol"].text().upper()
        if len(symbol) != 1 or not "A" <= symbol <= "Z":
            raise values["symbol"].error(f"the symbol of {name} must be one letter from A to Z")
        if symbol in types:
            raise values["symbol"].error(f"{name} and {types[symbol].name} share the symbol {symbol!r}: change one")
        damage = tuple(face.integer(0, MAX_POINTS) for face in values["damage"].items()) if "damage" in values else (1,)
        if not 1 <= len(damage) <= MAX_FACES:
            raise values["damage"].error(f"damage must be a number, or a list of a die's 1 to {MAX_FACES} faces")
        types[symbol] = PieceType(
            name,
            symbol,
            move=values["move"].integer(0, MAX_MOVE),
            hit_points=values["hit_points"].integer(1, MAX_POINTS),
            score=values["score"].integer(0, MAX_SCORE),
            range=_optional(values, "range", 1, 2 * MAX_SIDE),
            damage=damage,
            armour=_optional(values, "armour", 0),
        )
    return types


def _optional(values: dict[str, Entry], key: str, default: int, high: int = MAX_POINTS) -> int:
    return values[key].integer(0, high) if key in values else default


def _board(entry: Entry, terrains: dict[str, Terrain]) -> tuple[tuple[Terrain, ...], ...]:
    rows = entry.drawing()
    if not rows:
        raise entry.error("the board is empty: draw its rows below this line, indented")
    widths = [len(symbols) for _, symbols in rows]
    if max(len(rows), *widths) > MAX_SIDE:
        raise entry.error(f"the board is {len(rows)} x {max(widths)}: the limit is {MAX_SIDE} x {MAX_SIDE}")
    usual = max(widths, key=widths.count)
    for row, (line, symbols) in enumerate(rows):
        if len(symbols) != usual:
            raise entry.error(f"the board is ragged: row {row} has {len(symbols)} cells, but should have {usual}", line)
        for column, symbol in enumerate(symbols):
            if symbol not in terrains:
                known = " ".join(terrains)
                raise entry.error(f"unknown terrain {symbol!r} at {row}/{column}: use one of {known} or add it", line)
    return tuple(tuple(terrains[symbol] for symbol in symbols) for _, symbols in rows)


def _setup(entry: Entry, types: dict[str, PieceType], board: tuple[tuple[Terrain, ...], ...]) -> tuple[Piece, ...]:
    rows, size = entry.drawing(), f"{len(board)} x {len(board[0])}"
    pieces = []
    for row, (line, symbols) in enumerate(rows):
        for column, symbol in enumerate(symbols):
            if symbol == _EMPTY:
                continue
            if not symbol.isascii() or symbol.upper() not in types:
                known = " ".join([*types, _EMPTY])
                raise entry.error(f"unknown piece {symbol!r} at {row}/{column}: use one of {known} or add it", line)
            piece = Piece(int(symbol.islower()), types[symbol.upper()], row, column)
            place = f"the {piece.type.name} at {row}/{column}"
            if row >= len(board) or column >= len(board[0]):
                raise entry.error(f"{place} is off the board, which is {size} and counts from 0/0: move it", line)
            if board[row][column].cost is None:
                raise entry.error(f"{place} stands on impassable {board[row][column].name}: move it", line)
            pieces.append(piece)
        if len(symbols) != len(board[0]):
            raise entry.error(f"row {row} of the setup has {len(symbols)} cells, but the board is {size}", line)
    if len(rows) != len(board):
        raise entry.error(f"the setup has {len(rows)} rows, but the board is {size}: draw an empty cell as a dot")
    for side, letters in enumerate(("capital", "small")):
        count = sum(piece.side == side for piece in pieces)
        if not 1 <= count <= MAX_ARMY:
            raise entry.error(f"the {SIDES[side]} side ({letters} letters) has {count} pieces: give it 1 to {MAX_ARMY}")
    return tuple(pieces)


def _ending(document: Entry, entry: Entry | None, pieces: tuple[Piece, ...]) -> tuple[int | None, int]:
    # Two players who keep their distance would never reach either of the other endings.
    cure = "the game has no sure ending: give it a turn limit, as in 'ending: {turns: 14}'"
    if entry is None or not entry.node.value:
        raise (entry or document).error(cure)
    values = entry.fields([], ["score", "turns"])
    if "turns" not in values:
        raise entry.error(cure)
    score = None
    if "score" in values:
        score = values["score"].integer(1, MAX_ARMY * MAX_SCORE)
        most = max(sum(piece.type.score for piece in pieces if piece.side == side) for side in (0, 1))
        if score > most:
            raise values["score"].error(f"neither side can score {score}, for no army is worth over {most}: lower it")
    return score, values["turns"].integer(1, MAX_TURNS)
