"""Drawing boards, moves, whole games and WAR's reasons."""

import itertools
import math
import statistics
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import PolyCollection
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Circle, Patch
from numpy.typing import NDArray

from combatlab.lab.errors import InputError, check_integer
from combatlab.lab.style import BLACK, BLUE, GREY, VERMILION, YELLOW, legend_beside
from combatlab.lab.viewer import Viewer, element
from combatlab.wargames.rules.definition import SIDES, Game, Terrain
from combatlab.wargames.rules.position import Cell, Position
from combatlab.wargames.rules.reading import GameLike
from combatlab.wargames.walkthrough import Explanation, Replay, Step, check_position

SIDE_COLOURS = (BLUE, VERMILION)
MAX_FRAMES = 300

_CELL = 40.0  # the width of a cell in the viewer
_NARROWEST = 12  # columns

_ROW_HEIGHT = math.sqrt(3) / 2
_HEXAGON = np.array([(math.sin(k * math.pi / 3), math.cos(k * math.pi / 3)) for k in range(6)]) / math.sqrt(3)
_SQUARE = np.array([(-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5)])
# Terrain is coloured by what it does, so that a definition needs no colours. The key is (slows, shields).
_GROUND = {(False, False): "#F7F4EC", (True, False): "#D9D2E9", (False, True): "#D8BE96", (True, True): "#A9CF9B"}
_IMPASSABLE = "#A8CDE8"


def draw_board(position: Position | GameLike, ax: Axes | None = None, legend: bool = True) -> Axes:
    """Draw a position, or a game's setup, with its terrain. A wounded piece shows the hit points that it has left."""
    position = position if isinstance(position, Position) else Position.start(position)
    game, ax = position.game, ax or plt.gca()
    cells = list(itertools.product(range(game.rows), range(game.columns)))
    _draw_cells(ax, position, cells)
    _frame(ax, game, cells)
    _number_cells(ax, game, cells)
    if legend:
        legend_beside(ax, top=True, handles=_key(game), fontsize=8)
    return ax


def _draw_cells(ax: Axes, position: Position, cells: Sequence[Cell]) -> None:
    game = position.game
    _fill(ax, game, {(row, column): _colour(game.board[row][column]) for row, column in cells}, zorder=0)
    usual = statistics.mode(terrain for row in game.board for terrain in row)
    for row, column in cells:
        if (terrain := game.board[row][column]) != usual:
            _write(ax, _centre(game, (row, column)), terrain.symbol, color=GREY, fontsize=8, zorder=1)
    for _, piece, cell, hit_points in position.units:
        if cell in cells:
            centre, wounded = _centre(game, cell), hit_points < piece.type.hit_points
            ax.add_artist(Circle(tuple(centre), 0.37, color=SIDE_COLOURS[piece.side], linewidth=0, zorder=3))
            label = piece.type.symbol + str(hit_points) * wounded
            _write(ax, centre, label, color="white", fontsize=7 if wounded else 9, fontweight="bold", zorder=4)


def _number_cells(ax: Axes, game: Game, cells: Sequence[Cell]) -> None:
    rows, columns = (sorted(set(numbers)) for numbers in zip(*cells, strict=True))
    ax.set(xlabel="column", ylabel="row", xticks=columns)
    ax.set_yticks([_centre(game, (row, 0))[1] for row in rows], map(str, rows))
    ax.tick_params(length=0, labelsize=8)


def draw_moves(position: Position, row: int, column: int, ax: Axes | None = None) -> Axes:
    """Mark where the piece at row/column may go, with the movement points that it would spend."""
    check_position(position)
    ax, moves = draw_board(position, ax, legend=False), position.moves(row, column)
    for cell, spent in moves.items():
        centre = _centre(position.game, cell)
        ax.add_artist(Circle(tuple(centre), 0.25 if spent else 0.46, facecolor=YELLOW, edgecolor=BLACK, zorder=2))
        if spent:
            _write(ax, centre, str(spent), fontsize=8, zorder=4)
    mark = Line2D(
        [], [], marker="o", color=YELLOW, markeredgecolor=BLACK, linestyle="", label="legal move, and its cost"
    )
    legend_beside(ax, top=True, handles=[mark, *_key(position.game)], fontsize=8)
    return ax


def draw_ply(played: Replay, ply: int, ax: Axes | None = None) -> Axes:
    """The board after a ply, counted from 1, with an arrow for each move in it and a dotted line for each attack."""
    ply = check_integer("ply", ply, 1, _check_replay(played))
    numbers = [number for number, step in enumerate(played.steps) if step.ply == ply]
    ax = draw_board(played.position(numbers[-1] + 1), ax, legend=False)
    _draw_steps(ax, played.game, [played.steps[number] for number in numbers])
    ax.set_title(_literal(f"ply {ply}: {_mover(played, ply)}"), color=SIDE_COLOURS[(ply - 1) % 2], fontsize=10)
    return ax


def step_through(played: Replay, first: int = 1, last: int | None = None) -> Viewer:
    """The viewer, with a frame before ply `first` and one after each ply. `.save(path)` writes a page."""
    plies = _check_replay(played)
    first = check_integer("first", first, 1, plies)
    latest = min(plies, first + MAX_FRAMES - 1)
    last = latest if last is None else check_integer("last", last, first, latest)
    done = sum(step.ply < first for step in played.steps)
    frames, captions = [_pieces(played.position(done))], ["the setup" if first == 1 else f"before ply {first}"]
    for ply, group in itertools.groupby(played.steps[done:], lambda step: step.ply):
        if ply > last:
            break
        steps = list(group)
        position = played.position(done := done + len(steps))
        frames.append([shape for step in steps for shape in _trace(played.game, step)] + _pieces(position))
        losses = "".join(f"; takes the {step.target}" for step in steps if step.eliminated)
        score = "score {} to {}".format(*position.scores)
        captions.append(f"ply {ply}, {steps[0].side} side ({_mover(played, ply)}){losses}; {score}")
    size, board = _canvas(played.game)
    title, _, result = repr(played).rpartition(": ")
    return _Page(frames, captions, result, title, size=size, background=board, seconds=0.9)


class _Page(Viewer):
    @property
    def data(self) -> str:
        """The page as text, which is how released programs save it."""
        return self.page()


def picture(position: Position) -> str:
    """A position as an SVG image, with a ring round the piece whose go it is."""
    size, board = _canvas(position.game)
    shapes = _pieces(position)
    if position.result is None:
        x, y = _point(position.game, position.acting.cell)
        shapes.append(element("circle", cx=x, cy=y, r=0.44 * _CELL, fill="none", stroke=BLACK, stroke_width=2))
    return Viewer([shapes], [""], "", size=size, background=board).picture(0)


def _check_replay(played: Replay) -> int:
    """Its plies."""
    if not isinstance(played, Replay):
        raise InputError(f"give a game from wargames.replay, not {type(played).__name__}")
    return played.steps[-1].ply


def _mover(played: Replay, ply: int) -> str:
    return "opening" if ply <= 2 * played.opening else played.players[(ply - 1) % 2].name


def _point(game: Game, cell: Cell) -> list[float]:
    # A small board is centred on a wider canvas, which keeps it from filling the screen.
    x, y = _centre(game, cell).tolist()
    return [_CELL * (x + 1.1 + max(0, _NARROWEST - game.columns) / 2), _CELL * (y + 1.1)]


def _canvas(game: Game) -> tuple[tuple[float, float], list[str]]:
    """The size of a game's picture, and the shapes of its board."""
    shapes = []
    for row, column in itertools.product(range(game.rows), range(game.columns)):
        terrain, (x, y) = game.board[row][column], _point(game, (row, column))
        corners = _CELL * (_HEXAGON if game.geometry == "offset" else _SQUARE) + (x, y)
        points = " ".join(f"{across:.0f},{down:.0f}" for across, down in corners)
        tip = f"{row}/{column}: {terrain.name}"
        shapes.append(element("polygon", points=points, fill=_colour(terrain), stroke="#BBBBBB", tip=tip))
        if column == 0:
            shapes.append(element("text", row, x=_point(game, (0, 0))[0] - 0.8 * _CELL, y=y + 4, fill=GREY))
        if row == 0:
            shapes.append(element("text", column, x=x, y=y - 0.7 * _CELL, fill=GREY))
    return (_CELL * (max(game.columns, _NARROWEST) + 1.3), _point(game, (game.rows - 1, 0))[1] + 0.7 * _CELL), shapes


def _pieces(position: Position) -> list[str]:
    shapes = []
    for _, (side, kind, *_), cell, hit_points in position.units:
        (x, y), tip = _point(position.game, cell), f"{kind.name}, {hit_points} of {kind.hit_points} hit points"
        label = kind.symbol + str(hit_points) * (hit_points < kind.hit_points)
        shapes.append(element("circle", cx=x, cy=y, r=0.37 * _CELL, fill=SIDE_COLOURS[side], tip=tip))
        shapes.append(element("text", label, x=x, y=y + 5, fill="white", font_size=15, font_weight="bold", tip=tip))
    return shapes


def _trace(game: Game, step: Step) -> list[str]:
    """A line from where the piece stood, a dotted one to its target, and a cross if that fell."""
    (from_x, from_y), (x, y), shapes = _point(game, step.origin), _point(game, step.destination), []
    if step.origin != step.destination:
        shapes.append(element("line", x1=from_x, y1=from_y, x2=x, y2=y, stroke=GREY, stroke_width=3))
    if step.target_cell:
        to_x, to_y = _point(game, step.target_cell)
        shapes.append(element("line", x1=x, y1=y, x2=to_x, y2=to_y, stroke=BLACK, stroke_width=3, stroke_dasharray=3))
        if step.eliminated:
            shapes.append(element("text", "\u2715", x=to_x, y=to_y + 8, font_size=24))
    return shapes


def draw_explanation(explanation: Explanation) -> Figure:
    """A board for the whole rating and one for each advisor, coloured by how much better than staying put each
    destination looks, and beside them each target's priority."""
    if not isinstance(explanation, Explanation):
        raise InputError(f"give what explain returns, not {type(explanation).__name__}")
    position, game, here = explanation.position, explanation.position.game, explanation.position.acting.cell
    cells = explanation.cells.set_index(["row", "column"]).drop(columns="chosen")
    gains = (cells - cells.loc[here]) / 1e6
    limit = max(float(gains.abs().to_numpy().max()), 1e-6)
    scale = ScalarMappable(Normalize(-limit, limit), "PRGn")
    concerned = np.array([*gains.index, *explanation.targets[["row", "column"]].to_numpy()], int)
    (top, left), (bottom, right) = concerned.min(axis=0).tolist(), concerned.max(axis=0).tolist()
    near = list(
        itertools.product(
            range(max(0, top - 1), min(game.rows, bottom + 2)), range(max(0, left - 1), min(game.columns, right + 2))
        )
    )
    figure = plt.figure(figsize=(11.5, 7), layout="none")  # an automatic layout of so many panels takes seconds
    grid, panels = figure.add_gridspec(3, 5, left=0.04, right=0.9, bottom=0.07, top=0.9, wspace=0.08, hspace=0.3), []
    for number, advisor in enumerate(gains):
        ax = figure.add_subplot(grid[number])
        _draw_cells(ax, position, near)
        _fill(ax, game, dict(zip(gains.index, scale.to_rgba(gains[advisor].to_numpy()), strict=True)), BLACK, 2)
        ax.add_artist(Circle(tuple(_centre(game, here)), 0.4, fill=False, color=BLACK, linewidth=1.5, zorder=4))
        _frame(ax, game, near)
        ax.set_title(advisor.replace(".", ": ").replace("_", " "), fontsize=9, y=1)
        if number:
            ax.set_axis_off()
        panels.append(ax)
    _number_cells(panels[0], game, near)
    panels[0].set_xlabel("")
    _draw_action(panels[0], game, here, explanation.destination, explanation.target)
    panels[0].set_title("whole rating, and the choice", fontsize=9, fontweight="bold", y=1)
    figure.colorbar(scale, cax=figure.add_axes((0.92, 0.4, 0.012, 0.48)), label="gain over staying put (millions)")
    _draw_priorities(explanation, figure.add_axes((0.66, 0.08, 0.22, 0.2)))
    figure.suptitle(_literal(f"{explanation.agent.name}'s {position.acting.piece.type.name} at {here[0]}/{here[1]}"))
    return figure


def _draw_priorities(explanation: Explanation, ax: Axes) -> None:
    targets = explanation.targets
    ax.set_title("piece priority" if len(targets) else "piece priority: no enemy is within reach", fontsize=9)
    if targets.empty:
        ax.set_axis_off()
        return
    above, below = np.zeros(len(targets)), np.zeros(len(targets))
    for advisor, part in targets.filter(like="priority.").items():
        ax.barh(targets.index, part, left=np.where(part > 0, above, below), label=advisor.partition(".")[2])
        above, below = above + part.clip(lower=0), below + part.clip(upper=0)
    names = [_literal(f"{row.piece} {row.row}/{row.column}") for row in targets.itertuples()]
    ax.set_yticks(targets.index, names, fontsize=8)
    ax.set(xlabel="each advisor's part of the priority", ylabel="target")
    legend_beside(ax, top=True, fontsize=8)


def _draw_steps(ax: Axes, game: Game, steps: Sequence[Step]) -> None:
    for step in steps:
        _draw_action(ax, game, step.origin, step.destination, step.target_cell)
        if step.eliminated and step.target_cell:
            ax.plot(*_centre(game, step.target_cell), marker="x", color=BLACK, markersize=9, zorder=2)


def _draw_action(ax: Axes, game: Game, origin: Cell, destination: Cell, target: Cell | None) -> None:
    start, end = _centre(game, origin), _centre(game, destination)
    if origin != destination:
        reach = (end - start) * (1 - 0.3 / np.hypot(*(end - start)))
        ax.arrow(*start, *reach, width=0.03, head_width=0.2, length_includes_head=True, color=BLACK, lw=0, zorder=2.8)
    if target is not None:
        ax.plot(*np.array([end, _centre(game, target)]).T, linestyle=":", color=BLACK, linewidth=2, zorder=2.5)


def _centre(game: Game, cell: Cell) -> NDArray[np.float64]:
    row, column = cell
    return np.array((column + row % 2 / 2, row * _ROW_HEIGHT) if game.geometry == "offset" else (column, row), float)


def _fill(ax: Axes, game: Game, colours: Mapping[Cell, Any], edge: str = "#BBBBBB", zorder: float = 0) -> None:
    outline = _HEXAGON if game.geometry == "offset" else _SQUARE
    shapes = [outline + _centre(game, cell) for cell in colours]
    ax.add_collection(PolyCollection(shapes, facecolors=list(colours.values()), edgecolors=edge, lw=0.6, zorder=zorder))


def _frame(ax: Axes, game: Game, cells: Iterable[Cell]) -> None:
    centres = np.array([_centre(game, cell) for cell in cells])
    (left, top), (right, bottom) = centres.min(axis=0) - 0.62, centres.max(axis=0) + 0.62
    ax.set(xlim=(left, right), ylim=(bottom, top), aspect="equal", frame_on=False)


def _write(ax: Axes, centre: NDArray[np.float64], text: str, **style: Any) -> None:
    ax.text(centre[0], centre[1], text, ha="center", va="center_baseline", parse_math=False, in_layout=False, **style)


def _literal(text: str) -> str:
    """A user's text, safe from being read as mathematics."""
    return text.replace("$", r"\$")


def _colour(terrain: Terrain) -> str:
    return _IMPASSABLE if terrain.cost is None else _GROUND[terrain.cost > 1, terrain.defence > 0]


def _key(game: Game) -> list[Any]:
    handles: list[Any] = [
        Line2D([], [], marker="o", markersize=9, color=colour, linestyle="", label=f"{side} side")
        for side, colour in zip(SIDES, SIDE_COLOURS, strict=True)
    ]
    handles += [
        Line2D([], [], linestyle="", label=_literal(f"{kind.symbol}: {kind.name}")) for kind in game.piece_types
    ]
    for terrain in dict.fromkeys(cell for row in game.board for cell in row):
        effect = "impassable" if terrain.cost is None else f"cost {terrain.cost}"
        effect += f", defence {terrain.defence}" if terrain.defence else ""
        handles.append(
            Patch(
                facecolor=_colour(terrain),
                edgecolor=GREY,
                label=_literal(f"{terrain.name} ({terrain.symbol}): {effect}"),
            )
        )
    return handles
