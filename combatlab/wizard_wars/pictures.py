"""The board as SVG or as a figure. The first player is blue, and on the left."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from combatlab.lab.style import BLACK, BLUE, GREY, VERMILION, legend_beside
from combatlab.lab.viewer import Viewer, element
from combatlab.wizard_wars.rules.state import HEIGHT, WIDTH
from combatlab.wizard_wars.rules.units import Rules, UnitState

if TYPE_CHECKING:
    from matplotlib.axes import Axes

CELL, _MARGIN = 48, 18
_COLOURS = (BLUE, VERMILION)
_EFFECTS = {"reinforce": "Rf", "war_cry": "WC", "disarm": "Da", "curse": "Cs"}  # as in Table I
_KEY = "K king, M melee, R ranged, S support, E elite; then the id, and below it health and effects"
_MARKERS = {"king": "*", "melee": "s", "ranged": "^", "support": "o", "elite": "D"}


def centre(x: int, y: int) -> tuple[int, int]:
    """Where a square lies on the canvas. The board's y runs to the right."""
    return _MARGIN + y * CELL + CELL // 2, _MARGIN + x * CELL + CELL // 2


def viewer(frames: Sequence[Sequence[str]], captions: Sequence[str], result: str) -> Viewer:
    """These frames of `shapes` on the board."""
    left, top, right, bottom = _MARGIN, _MARGIN, _MARGIN + HEIGHT * CELL, _MARGIN + WIDTH * CELL
    lines = [f"M{left} {at}H{right}" for at in range(top, bottom + 1, CELL)]
    lines += [f"M{at} {top}V{bottom}" for at in range(left, right + 1, CELL)]
    board = [
        element("path", d="".join(lines), stroke="#CCCCCC", fill="none"),
        *(element("text", y or "y = 0", x=centre(0, y)[0], y=top - 5, fill=GREY) for y in range(HEIGHT)),
        *(element("text", x, x=left // 2, y=centre(x, 0)[1] + 4, fill=GREY) for x in range(WIDTH)),
        element("text", _KEY, x=(left + right) // 2, y=bottom + 15, fill=GREY),
    ]
    size = right + 1, bottom + _MARGIN + 2
    return Viewer(frames, captions, result, "A game of Wizard Wars", size=size, background=board, seconds=0.25)


def _condition(unit: UnitState) -> str:
    return " ".join([str(unit.health), *(short for effect, short in _EFFECTS.items() if getattr(unit, effect))])


def shapes(rules: Rules, units: Sequence[UnitState]) -> list[str]:
    types, drawn = rules.units, []
    for unit in units:
        across, down = centre(unit.x, unit.y)
        label = f"{types[unit.type].role[0].upper()}{unit.id}"
        drawn += [
            element("circle", cx=across, cy=down - 6, r=15, fill=_COLOURS[unit.player], tip=unit.type),
            element("text", label, x=across, y=down - 2, fill="white", pointer_events="none"),
            element("text", _condition(unit), x=across, y=down + 20, font_size=10),
        ]
    return drawn


def trace(action: Sequence[Any], units: Sequence[UnitState]) -> list[str]:
    """A line from where the unit stood to where it stepped or aimed."""
    if len(action) < 3:
        return []
    places = {unit.id: (unit.x, unit.y) for unit in units}
    goal, colour = (action[2:], GREY) if action[0] == "move" else (places[action[2]], BLACK)
    (x1, y1), (x2, y2) = centre(*places[action[1]]), centre(*goal)
    return [element("path", d=f"M{x1} {y1 - 6}L{x2} {y2 - 6}", stroke=colour, stroke_width=4)]


def figure(rules: Rules, units: Sequence[UnitState], title: str, ax: "Axes | None") -> "Axes":
    import matplotlib.pyplot as plt  # slow to load

    ax = ax or plt.subplots(figsize=(8, 3.6))[1]
    for unit in units:
        role = rules.units[unit.type].role
        size = 16 if role == "king" else 11
        ax.plot(unit.y, unit.x - 0.14, marker=_MARKERS[role], color=_COLOURS[unit.player], markersize=size)
        ax.text(unit.y, unit.x + 0.32, _condition(unit), ha="center", va="center", fontsize=8)
    for role, marker in _MARKERS.items():
        ax.plot([], [], marker=marker, color=GREY, linestyle="none", markersize=8, label=role)
    legend_beside(ax)
    ax.hlines([x - 0.5 for x in range(WIDTH + 1)], -0.5, HEIGHT - 0.5, color="#CCCCCC", linewidth=0.8, clip_on=False)
    ax.vlines([y - 0.5 for y in range(HEIGHT + 1)], -0.5, WIDTH - 0.5, color="#CCCCCC", linewidth=0.8, clip_on=False)
    ax.spines[:].set_visible(False)
    ax.tick_params(length=0)
    ax.set(xlim=(-0.5, HEIGHT - 0.5), ylim=(WIDTH - 0.5, -0.5), xticks=range(HEIGHT), yticks=range(WIDTH))
    ax.set(xlabel="y", ylabel="x", aspect="equal", title=title)
    return ax
