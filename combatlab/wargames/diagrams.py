"""Drawing boards, moves, whole games and WAR's reasons."""

import itertools
import math
import statistics
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
from IPython.display import HTML
from matplotlib.animation import FuncAnimation
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import PolyCollection
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Circle, Patch
from numpy.typing import NDArray

from combatlab.lab.errors import check_integer
from combatlab.lab.style import BLACK, BLUE, GREY, VERMILION, YELLOW, legend_beside
from combatlab.wargames.rules.definition import SIDES, Game, GameLike, Terrain
from combatlab.wargames.walkthrough import Cell, Explanation, Position, Replay, Step

SIDE_COLOURS = (BLUE, VERMILION)
MAX_FRAMES = 300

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
    _fill(ax, game, {(row, column): _colour(game.board[row][column]) for row, column in cells}, zorder=0)
    usual = statistics.mode(terrain for row in game.board for terrain in row)
    for row, column in cells:
        if (terrain := game.board[row][column]) != usual:
            _write(ax, _centre(game, (row, column)), terrain.symbol, color=GREY, fontsize=8, zorder=1)
    for _, piece, cell, hit_points in position.units:
        centre = _centre(game, cell)
        ax.add_patch(Circle(tuple(centre), 0.37, color=SIDE_COLOURS[piece.side], linewidth=0, zorder=3))
        wounded = hit_points < piece.type.hit_points
        label = piece.type.symbol + str(hit_points) * wounded
        _write(ax, centre, label, color="white", fontsize=7 if wounded else 9, fontweight="bold", zorder=4)
    _frame(ax, game, cells)
    ax.set(xlabel="column", ylabel="row")
    ax.set_xticks(range(game.columns))
    ax.set_yticks([_centre(game, (row, 0))[1] for row in range(game.rows)], map(str, range(game.rows)))
    ax.tick_params(length=0, labelsize=8)
    if legend:
        legend_beside(ax, top=True, handles=_key(game), fontsize=8)
    return ax


def draw_moves(position: Position, row: int, column: int, ax: Axes | None = None) -> Axes:
    """Mark where the piece at row/column may go, with the movement points that it would spend."""
    ax, moves = draw_board(position, ax, legend=False), position.moves(row, column)
    for cell, spent in moves.items():
        centre = _centre(position.game, cell)
        ax.add_patch(Circle(tuple(centre), 0.25 if spent else 0.46, facecolor=YELLOW, edgecolor=BLACK, zorder=2))
        if spent:
            _write(ax, centre, str(spent), fontsize=8, zorder=4)
    mark = Line2D(
        [], [], marker="o", color=YELLOW, markeredgecolor=BLACK, linestyle="", label="legal move, and its cost"
    )
    legend_beside(ax, top=True, handles=[mark, *_key(position.game)], fontsize=8)
    return ax


def draw_ply(played: Replay, ply: int, ax: Axes | None = None) -> Axes:
    """The board after a ply, counted from 1, with an arrow for each move in it and a dotted line for each attack."""
    ply = check_integer("ply", ply, 1, played.steps[-1].ply)
    numbers = [number for number, step in enumerate(played.steps) if step.ply == ply]
    ax = draw_board(played.position(numbers[-1] + 1), ax, legend=False)
    _draw_steps(ax, played.game, [played.steps[number] for number in numbers])
    who = "opening" if ply <= 2 * played.opening else played.players[(ply - 1) % 2].name
    ax.set_title(_literal(f"ply {ply}: {who}"), color=SIDE_COLOURS[(ply - 1) % 2], fontsize=10)
    return ax


def step_through(played: Replay, first: int = 1, last: int | None = None) -> HTML:
    """Buttons and a slider that step through a game's plies in a notebook, or in a browser if `.data` is saved."""
    plies = played.steps[-1].ply
    first = check_integer("first", first, 1, plies)
    latest = min(plies, first + MAX_FRAMES - 1)
    last = latest if last is None else check_integer("last", last, first, latest)
    figure = Figure((1.5 + 0.35 * played.game.columns, 1.5 + 0.35 * played.game.rows), dpi=90, layout="constrained")
    ax = figure.subplots()

    def show(ply: int) -> list[Axes]:
        ax.clear()
        return [draw_ply(played, ply, ax)]

    with mpl.rc_context({"animation.embed_limit": 200}):
        return HTML(FuncAnimation(figure, show, range(first, last + 1)).to_jshtml(fps=1, default_mode="once"))


def draw_explanation(explanation: Explanation) -> Figure:
    """A board for the whole rating and one for each advisor, coloured by how much better than staying put each
    destination looks, and beside them each target's priority."""
    position, game, here = explanation.position, explanation.position.game, explanation.position.acting.cell
    cells = explanation.cells.set_index(["row", "column"]).drop(columns="chosen")
    gains = (cells - cells.loc[here]) / 1e6
    limit = max(float(gains.abs().to_numpy().max()), 1e-6)
    scale = ScalarMappable(Normalize(-limit, limit), "PRGn")
    figure = plt.figure(figsize=(11.5, 7), layout="constrained")
    grid, panels = figure.add_gridspec(3, 5), []
    for number, advisor in enumerate(gains):
        ax = draw_board(position, figure.add_subplot(grid[number]), legend=False)
        _fill(ax, game, dict(zip(gains.index, scale.to_rgba(gains[advisor].to_numpy()), strict=True)), BLACK, 2)
        ax.add_patch(Circle(tuple(_centre(game, here)), 0.4, fill=False, color=BLACK, linewidth=1.5, zorder=4))
        _frame(ax, game, [*gains.index, *explanation.targets[["row", "column"]].itertuples(index=False)], margin=1)
        ax.tick_params(labelsize=7)
        ax.label_outer()
        ax.set_title(advisor.replace(".", ": ").replace("_", " "), fontsize=9)
        panels.append(ax)
    _draw_action(panels[0], game, here, explanation.destination, explanation.target)
    panels[0].set_title("whole rating, and the choice", fontsize=9, fontweight="bold")
    figure.colorbar(scale, ax=panels, shrink=0.6, label="gain over staying put (millions)")
    _draw_priorities(explanation, figure.add_subplot(grid[2, 3:]))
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


def _frame(ax: Axes, game: Game, cells: Iterable[Cell], margin: float = 0.62) -> None:
    centres = np.array([_centre(game, cell) for cell in cells])
    (left, top), (right, bottom) = centres.min(axis=0) - margin, centres.max(axis=0) + margin
    ax.set(xlim=(left, right), ylim=(bottom, top), aspect="equal", frame_on=False)


def _write(ax: Axes, centre: NDArray[np.float64], text: str, **style: Any) -> None:
    ax.text(centre[0], centre[1], text, ha="center", va="center_baseline", parse_math=False, clip_on=True, **style)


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
    for kind in game.piece_types:
        handles.append(
            Line2D(
                [],
                [],
                marker=rf"$\mathsf{{{kind.symbol}}}$",
                color=BLACK,
                markersize=7,
                markeredgewidth=0,
                linestyle="",
                label=_literal(kind.name),
            )
        )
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
