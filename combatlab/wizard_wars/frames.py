"""A position as SVG, for the viewer and for a state that shows itself. The first player is blue, and on the left."""

from collections.abc import Sequence

from combatlab.lab.style import BLUE, GREY, VERMILION
from combatlab.lab.viewer import Viewer, element
from combatlab.wizard_wars.rules.position import Position
from combatlab.wizard_wars.rules.state import HEIGHT, WIDTH

CELL, _MARGIN = 48, 18
SIZE = (_MARGIN + HEIGHT * CELL + 1, 2 * _MARGIN + WIDTH * CELL + 2)

_EFFECTS = ("Rf", "WC", "Da", "Cs")  # as in Table I
_KEY = "K king, M melee, R ranged, S support, E elite; then the id, and below it health and effects"


def centre(x: int, y: int) -> tuple[int, int]:
    """Where a square lies on the canvas. The board's y runs to the right."""
    return _MARGIN + y * CELL + CELL // 2, _MARGIN + x * CELL + CELL // 2


def background() -> list[str]:
    left, top, right, bottom = _MARGIN, _MARGIN, _MARGIN + HEIGHT * CELL, _MARGIN + WIDTH * CELL
    lines = [f"M{left} {at}H{right}" for at in range(top, bottom + 1, CELL)]
    lines += [f"M{at} {top}V{bottom}" for at in range(left, right + 1, CELL)]
    return [
        element("path", d="".join(lines), stroke="#CCCCCC", fill="none"),
        *(element("text", y or "y = 0", x=centre(0, y)[0], y=top - 5, fill=GREY) for y in range(HEIGHT)),
        *(element("text", x, x=left // 2, y=centre(x, 0)[1] + 4, fill=GREY) for x in range(WIDTH)),
        element("text", _KEY, x=(left + right) // 2, y=bottom + 15, fill=GREY),
    ]


def shapes(position: Position, units: Sequence[Sequence[int]]) -> list[str]:
    """A frame of this game, with its units as in the rows of `Position.units` and of a recording."""
    pieces, types, drawn = dict(zip(position.ids, position.pieces, strict=True)), position.rules.units, []
    for number, x, y, health, *values in units:
        piece, (across, down) = pieces[number], centre(x, y)
        effects = [name for name, left in zip(_EFFECTS, values[-len(_EFFECTS) :], strict=True) if left]
        label, colour = f"{types[piece.type].role[0].upper()}{number}", (BLUE, VERMILION)[piece.player]
        drawn += [
            element("circle", cx=across, cy=down - 6, r=15, fill=colour, tip=piece.type),
            element("text", label, x=across, y=down - 2, fill="white", pointer_events="none"),
            element("text", " ".join([str(health), *effects]), x=across, y=down + 20, font_size=10),
        ]
    return drawn


def picture(position: Position) -> str:
    return Viewer([shapes(position, position.units())], [""], "", size=SIZE, background=background()).picture(0)
