"""A position as SVG or as a figure, and a recording in the viewer. The first player is blue, and on the left."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from combatlab.lab.errors import check_integer
from combatlab.lab.style import BLACK, BLUE, GREY, VERMILION, legend_beside
from combatlab.lab.viewer import Viewer, element
from combatlab.wizard_wars.recordings import Record, replayed_steps, starting_position
from combatlab.wizard_wars.rules.position import Position
from combatlab.wizard_wars.rules.state import HEIGHT, WIDTH

if TYPE_CHECKING:
    from matplotlib.axes import Axes

CELL, _MARGIN = 48, 18
SIZE = (_MARGIN + HEIGHT * CELL + 1, 2 * _MARGIN + WIDTH * CELL + 2)

_EFFECTS = ("Rf", "WC", "Da", "Cs")  # as in Table I
_KEY = "K king, M melee, R ranged, S support, E elite; then the id, and below it health and effects"
_MARKERS = {"king": "*", "melee": "s", "ranged": "^", "support": "o", "elite": "D"}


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


def draw_board(record: Record, step: int = 0, ax: "Axes | None" = None) -> "Axes":
    """The position after `step` actions, with the first player on the left. Under each unit: health and effects."""
    import matplotlib.pyplot as plt  # slow to load

    position, steps = starting_position(record), list(replayed_steps(record))
    step = check_integer("step", step, 0, len(steps))
    pieces = dict(zip(position.ids, position.pieces, strict=True))
    ax = ax or plt.subplots(figsize=(8, 3.6))[1]
    for number, x, y, health, *values in steps[step - 1]["units"] if step else position.units():
        role, colour = position.rules.units[pieces[number].type].role, (BLUE, VERMILION)[pieces[number].player]
        ax.plot(y, x - 0.14, marker=_MARKERS[role], color=colour, markersize=16 if role == "king" else 11)
        effects = [name for name, left in zip(_EFFECTS, values[-len(_EFFECTS) :], strict=True) if left]
        ax.text(y, x + 0.32, " ".join([str(health), *effects]), ha="center", va="center", fontsize=8)
    for role, marker in _MARKERS.items():
        ax.plot([], [], marker=marker, color=GREY, linestyle="none", markersize=8, label=role)
    legend_beside(ax)
    ax.hlines([x - 0.5 for x in range(WIDTH + 1)], -0.5, HEIGHT - 0.5, color="#CCCCCC", linewidth=0.8, clip_on=False)
    ax.vlines([y - 0.5 for y in range(HEIGHT + 1)], -0.5, WIDTH - 0.5, color="#CCCCCC", linewidth=0.8, clip_on=False)
    ax.spines[:].set_visible(False)
    ax.tick_params(length=0)
    when = f"round {steps[step - 1]['round']}, after {step} actions" if step else "deployment"
    title = f"{record['factions'][0]} (blue) against {record['factions'][1]} (red): {when}"
    ax.set(xlim=(-0.5, HEIGHT - 0.5), ylim=(WIDTH - 0.5, -0.5), xticks=range(HEIGHT), yticks=range(WIDTH))
    ax.set(xlabel="y", ylabel="x", aspect="equal", title=title)
    return ax


def show_game(record: Record) -> Viewer:
    """The game in a viewer that plays, pauses and steps both ways. A line shows each action."""
    position = starting_position(record)
    names = {
        number: f"{p.type.replace('_', ' ')} {number}" for number, p in zip(position.ids, position.pieces, strict=True)
    }
    sides = [f"{faction} ({colour})" for faction, colour in zip(record["factions"], ("blue", "red"), strict=True)]
    before = position.units()
    pictures, captions = [shapes(position, before)], ["Deployment."]
    for step in replayed_steps(record, position):
        dead = sorted({row[0] for row in before} - {row[0] for row in step["units"]})
        deaths = "".join(f"; {names[number]} dies" for number in dead)
        pictures.append([*_trace(step["action"], before), *shapes(position, step["units"])])
        captions.append(f"Round {step['round']}, {sides[step['player']]}: {_told(step['action'], names)}{deaths}.")
        before = step["units"]
    ending = "a draw" if position.winner is None else f"{sides[position.winner]} wins"
    result = ending if position.over else "the recording ends before the game does"
    look: dict[str, Any] = {"size": SIZE, "background": background(), "seconds": 0.25}
    return Viewer(pictures, captions, result, "A game of Wizard Wars", **look)


def _trace(action: Sequence[Any], units: Sequence[Sequence[int]]) -> list[str]:
    """A line from where the unit stood to where it stepped or aimed."""
    if len(action) < 3:
        return []
    places = {number: (x, y) for number, x, y, *_ in units}
    goal = action[2:] if action[0] == "move" else places[action[2]]
    (x1, y1), (x2, y2) = centre(*places[action[1]]), centre(*goal)
    return [
        element(
            "path", d=f"M{x1} {y1 - 6}L{x2} {y2 - 6}", stroke=GREY if action[0] == "move" else BLACK, stroke_width=4
        )
    ]


def _told(action: Sequence[Any], names: Mapping[int, str]) -> str:
    if action[0] == "end":
        return "end of turn"
    target = f" to {tuple(action[2:])}" if action[0] == "move" else "".join(f" on {names[n]}" for n in action[2:])
    return f"{names[action[1]]}, {action[0].replace('_', ' ')}{target}"
