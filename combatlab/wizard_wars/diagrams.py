"""A recorded game to look at: one position as a figure, or all of them in the viewer."""

from collections.abc import Mapping, Sequence
from typing import Any

import matplotlib.pyplot as plt
from matplotlib.axes import Axes

from combatlab.lab.errors import check_integer
from combatlab.lab.style import BLACK, BLUE, GREY, VERMILION, legend_beside
from combatlab.lab.viewer import Viewer, element
from combatlab.wizard_wars import frames
from combatlab.wizard_wars.rules.state import HEIGHT, WIDTH
from combatlab.wizard_wars.walkthrough import Record, replayed_steps, starting_position

_EFFECTS = ("Rf", "WC", "Da", "Cs")  # as in Table I
_MARKERS = {"king": "*", "melee": "s", "ranged": "^", "support": "o", "elite": "D"}


def draw_board(record: Record, step: int = 0, ax: Axes | None = None) -> Axes:
    """The position after `step` actions, with the first player on the left. Under each unit: health and effects."""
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


class GameView(Viewer):
    @property
    def html(self) -> str:
        """A whole page that needs no other file."""
        return self.page()


def show_game(record: Record) -> GameView:
    """The game in a viewer that plays, pauses and steps both ways. A line shows each action."""
    position = starting_position(record)
    names = {
        number: f"{p.type.replace('_', ' ')} {number}" for number, p in zip(position.ids, position.pieces, strict=True)
    }
    sides = [f"{faction} ({colour})" for faction, colour in zip(record["factions"], ("blue", "red"), strict=True)]
    before = position.units()
    pictures, captions = [frames.shapes(position, before)], ["Deployment."]
    for step in replayed_steps(record, position):
        dead = sorted({row[0] for row in before} - {row[0] for row in step["units"]})
        deaths = "".join(f"; {names[number]} dies" for number in dead)
        pictures.append([*_trace(step["action"], before), *frames.shapes(position, step["units"])])
        captions.append(f"Round {step['round']}, {sides[step['player']]}: {_told(step['action'], names)}{deaths}.")
        before = step["units"]
    ending = "a draw" if position.winner is None else f"{sides[position.winner]} wins"
    result = ending if position.over else "the recording ends before the game does"
    look: dict[str, Any] = {"size": frames.SIZE, "background": frames.background(), "seconds": 0.25}
    return GameView(pictures, captions, result, "A game of Wizard Wars", **look)


def _trace(action: Sequence[Any], units: Sequence[Sequence[int]]) -> list[str]:
    """A line from where the unit stood to where it stepped or aimed."""
    if len(action) < 3:
        return []
    places = {number: (x, y) for number, x, y, *_ in units}
    goal = action[2:] if action[0] == "move" else places[action[2]]
    (x1, y1), (x2, y2) = frames.centre(*places[action[1]]), frames.centre(*goal)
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
