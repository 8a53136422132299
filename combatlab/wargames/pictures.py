"""A position, drawn: with matplotlib for figures, and as SVG for notebooks and the viewer."""

from __future__ import annotations

import itertools
import math
import statistics
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from combatlab.lab.errors import InputError
from combatlab.lab.style import BLACK, BLUE, GREY, VERMILION, YELLOW, legend_beside
from combatlab.lab.viewer import Viewer, element
from combatlab.wargames.rules.definition import SIDES, Cell, Game, GameLike, Step, Terrain, Unit, load_game

if TYPE_CHECKING:
    from matplotlib.axes import Axes

SIDE_COLOURS = (BLUE, VERMILION)

_CELL = 40.0  # the width of a cell in the viewer
_NARROWEST = 12  # columns
_ROW_HEIGHT = math.sqrt(3) / 2
_OUTLINES = {
    "offset": np.array([(math.sin(k * math.pi / 3), math.cos(k * math.pi / 3)) for k in range(6)]) / math.sqrt(3),
    "square": np.array([(-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5)]),
}
# Terrain is coloured by what it does, so that a definition needs no colours. The key is (slows, shields).
_GROUND = {(False, False): "#F7F4EC", (True, False): "#D9D2E9", (False, True): "#D8BE96", (True, True): "#A9CF9B"}
_IMPASSABLE, _EDGE = "#A8CDE8", "#BBBBBB"


@runtime_checkable
class Scene(Protocol):
    """What a picture needs of a position."""

    @property
    def game(self) -> Game: ...
    @property
    def units(self) -> list[Unit]: ...
    def moves(self, row: int, column: int) -> dict[Cell, int]: ...


def check_position(position: object) -> None:
    if not isinstance(position, Scene):
        raise InputError(f"give a position, such as new_game() or replay(...).position(8), not {position!r:.40}")


def draw_board(position: Scene | GameLike, ax: Axes | None = None, legend: bool = True) -> Axes:
    """Draw a position, or a game's setup, with its terrain. A wounded piece shows the hit points that it has left."""
    import matplotlib.pyplot as plt

    if isinstance(position, Scene):
        game, units = position.game, position.units
    else:
        game = load_game(position)
        units = [Unit(n, piece, piece.cell, piece.type.hit_points) for n, piece in enumerate(game.pieces)]
    ax = ax or plt.gca()
    draw_cells(ax, game, units, range(game.rows), range(game.columns))
    if legend:
        _draw_key(ax, game)
    return ax


def draw_moves(position: Scene, row: int, column: int, ax: Axes | None = None) -> Axes:
    """Mark where the piece at row/column may go, with the movement points that it would spend."""
    check_position(position)
    moves, ax = position.moves(row, column), draw_board(position, ax, legend=False)
    for cell, spent in moves.items():
        draw_disc(ax, position.game, cell, 0.25 if spent else 0.46, facecolor=YELLOW, edgecolor=BLACK, zorder=2)
        _write(ax, position.game, cell, str(spent or ""), fontsize=8, zorder=4)
    ax.plot([], [], "o", color=YELLOW, markeredgecolor=BLACK, label="legal move, and its cost")
    _draw_key(ax, position.game)
    return ax


def draw_cells(ax: Axes, game: Game, units: Sequence[Unit], rows: range, columns: range) -> None:
    """A part of the board, with its pieces and the numbers of its rows and columns."""
    terrains = {(row, column): game.board[row][column] for row in rows for column in columns}
    fill(ax, game, {cell: _colour(terrain) for cell, terrain in terrains.items()})
    usual = statistics.mode(terrain for row in game.board for terrain in row)
    for cell, terrain in terrains.items():
        if terrain != usual:
            _write(ax, game, cell, terrain.symbol, color=GREY, fontsize=8, zorder=1)
    for unit in units:
        if unit.cell in terrains:
            draw_disc(ax, game, unit.cell, 0.37, color=SIDE_COLOURS[unit.piece.side], linewidth=0, zorder=3)
            size = 9 if len(label := _label(unit)) == 1 else 7
            _write(ax, game, unit.cell, label, color="white", fontsize=size, fontweight="bold", zorder=4)
    centres = np.array([centre(game, cell) for cell in terrains])
    (left, top), (right, bottom) = centres.min(axis=0) - 0.62, centres.max(axis=0) + 0.62
    ax.set(xlabel="column", ylabel="row", xticks=columns, aspect="equal", frame_on=False)
    ax.set_yticks([centre(game, (row, 0))[1] for row in rows], map(str, rows))
    ax.set(xlim=(left, right), ylim=(bottom, top))
    ax.tick_params(length=0, labelsize=8)


def fill(ax: Axes, game: Game, colours: Mapping[Cell, Any], edge: str = _EDGE, zorder: float = 0) -> None:
    from matplotlib.collections import PolyCollection

    shapes = [_OUTLINES[game.geometry] + centre(game, cell) for cell in colours]
    ax.add_collection(PolyCollection(shapes, facecolors=list(colours.values()), edgecolors=edge, lw=0.6, zorder=zorder))


def draw_disc(ax: Axes, game: Game, cell: Cell, radius: float, **style: Any) -> None:
    from matplotlib.patches import Circle

    ax.add_artist(Circle(tuple(centre(game, cell)), radius, **style))


def draw_action(ax: Axes, game: Game, origin: Cell, destination: Cell, target: Cell | None) -> None:
    """An arrow for the move, and a dotted line for the attack."""
    start, end = centre(game, origin), centre(game, destination)
    if origin != destination:
        reach = (end - start) * (1 - 0.3 / np.hypot(*(end - start)))
        ax.arrow(*start, *reach, width=0.03, head_width=0.2, length_includes_head=True, color=BLACK, lw=0, zorder=2.8)
    if target is not None:
        ax.plot(*np.array([end, centre(game, target)]).T, linestyle=":", color=BLACK, linewidth=2, zorder=2.5)


def _write(ax: Axes, game: Game, cell: Cell, text: str, **style: Any) -> None:
    x, y = centre(game, cell)
    ax.text(x, y, text, ha="center", va="center_baseline", parse_math=False, in_layout=False, **style)


def _draw_key(ax: Axes, game: Game) -> None:
    for side, colour in zip(SIDES, SIDE_COLOURS, strict=True):
        ax.plot([], [], "o", markersize=9, color=colour, label=f"{side} side")
    for kind in game.piece_types:
        ax.plot([], [], linestyle="", label=literal(f"{kind.symbol}: {kind.name}"))
    for terrain in dict.fromkeys(cell for row in game.board for cell in row):
        effect = "impassable" if terrain.cost is None else f"cost {terrain.cost}"
        effect += f", defence {terrain.defence}" if terrain.defence else ""
        label = literal(f"{terrain.name} ({terrain.symbol}): {effect}")
        ax.plot([], [], "s", markersize=10, color=_colour(terrain), markeredgecolor=GREY, label=label)
    legend_beside(ax, top=True, fontsize=8)


def literal(text: str) -> str:
    """A user's text, safe from being read as mathematics."""
    return text.replace("$", r"\$")


def centre(game: Game, cell: Cell) -> NDArray[np.float64]:
    row, column = cell
    return np.array((column + row % 2 / 2, row * _ROW_HEIGHT) if game.geometry == "offset" else (column, row), float)


def _colour(terrain: Terrain) -> str:
    return _IMPASSABLE if terrain.cost is None else _GROUND[terrain.cost > 1, terrain.defence > 0]


def _label(unit: Unit) -> str:
    return unit.piece.type.symbol + str(unit.hit_points) * (unit.hit_points < unit.piece.type.hit_points)


def picture(position: Scene, acting: Cell | None) -> str:
    """A position as an SVG image, with a ring round the piece whose go it is."""
    shapes = piece_shapes(position)
    if acting:
        x, y = _point(position.game, acting)
        shapes.append(element("circle", cx=x, cy=y, r=0.44 * _CELL, fill="none", stroke=BLACK, stroke_width=2))
    return viewer(position.game, [shapes], [""]).picture(0)


def viewer(game: Game, frames: list[list[str]], captions: list[str], result: str = "", title: str = "") -> Viewer:
    """Frames of shapes, over the game's board."""
    board = []
    for row, column in itertools.product(range(game.rows), range(game.columns)):
        terrain, (x, y) = game.board[row][column], _point(game, (row, column))
        points = " ".join(f"{across:.0f},{down:.0f}" for across, down in _CELL * _OUTLINES[game.geometry] + (x, y))
        tip = f"{row}/{column}: {terrain.name}"
        board.append(element("polygon", points=points, fill=_colour(terrain), stroke=_EDGE, tip=tip))
        if column == 0:
            board.append(element("text", row, x=_point(game, (0, 0))[0] - 0.8 * _CELL, y=y + 4, fill=GREY))
        if row == 0:
            board.append(element("text", column, x=x, y=y - 0.7 * _CELL, fill=GREY))
    size = _CELL * (max(game.columns, _NARROWEST) + 1.3), _point(game, (game.rows - 1, 0))[1] + 0.7 * _CELL
    return Viewer(frames, captions, result, title, size=size, background=board, seconds=0.9)


def piece_shapes(position: Scene) -> list[str]:
    shapes, font = [], {"fill": "white", "font_size": 15, "font_weight": "bold"}
    for unit in position.units:
        (x, y), (side, kind, *_) = _point(position.game, unit.cell), unit.piece
        tip = f"{kind.name}, {unit.hit_points} of {kind.hit_points} hit points"
        shapes.append(element("circle", cx=x, cy=y, r=0.37 * _CELL, fill=SIDE_COLOURS[side], tip=tip))
        shapes.append(element("text", _label(unit), x=x, y=y + 5, tip=tip, **font))
    return shapes


def action_shapes(game: Game, step: Step) -> list[str]:
    """A line from where a piece stood, a dotted one to its target, and a cross if that fell."""
    (from_x, from_y), (x, y), shapes = _point(game, step.origin), _point(game, step.destination), []
    if step.origin != step.destination:
        shapes.append(element("line", x1=from_x, y1=from_y, x2=x, y2=y, stroke=GREY, stroke_width=3))
    if step.target_cell:
        to_x, to_y = _point(game, step.target_cell)
        shapes.append(element("line", x1=x, y1=y, x2=to_x, y2=to_y, stroke=BLACK, stroke_width=3, stroke_dasharray=3))
        if step.eliminated:
            shapes.append(element("text", "\u2715", x=to_x, y=to_y + 8, font_size=24))
    return shapes


def _point(game: Game, cell: Cell) -> list[float]:
    # A small board is centred on a wider canvas, which keeps it from filling the screen.
    x, y = centre(game, cell).tolist()
    return [_CELL * (x + 1.1 + max(0, _NARROWEST - game.columns) / 2), _CELL * (y + 1.1)]
