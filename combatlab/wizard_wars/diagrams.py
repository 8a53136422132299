"""A recorded game to look at: one position as a figure, or all of them in a page with a slider."""

import html
import json
from importlib import resources
from typing import Any

import matplotlib.pyplot as plt
from matplotlib.axes import Axes

from combatlab.lab.errors import check_integer
from combatlab.lab.style import BLUE, GREY, VERMILION, legend_beside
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


class GameView:
    """A notebook shows it. `html` is a whole page that needs no other file."""

    def __init__(self, page: str) -> None:
        self.html = page

    def __repr__(self) -> str:
        return "<a game of Wizard Wars, to step through in a browser>"

    def _repr_html_(self) -> str:
        frame = 'title="A game of Wizard Wars" sandbox="allow-scripts" style="width:100%;height:440px;border:0"'
        return f'<iframe {frame} srcdoc="{html.escape(self.html)}"></iframe>'


def show_game(record: Record) -> GameView:
    """The game with a slider and buttons to step through it."""
    position = starting_position(record)
    before, steps = position.units(), []
    game: dict[str, Any] = {
        "factions": record["factions"],
        "roster": {
            number: [piece.player, piece.type, position.rules.units[piece.type].role]
            for number, piece in zip(position.ids, position.pieces, strict=True)
        },
        "start": before,
    }
    for step in replayed_steps(record):  # only what changes is sent, which is a tenth of the size
        changed = [row for row in step["units"] if row not in before]
        dead = sorted({row[0] for row in before} - {row[0] for row in step["units"]})
        steps.append([step["round"], step["player"], step["action"], changed, dead])
        before = step["units"]
    data = json.dumps(game | {"steps": steps}, separators=(",", ":")).replace("<", "\\u003c")
    page = (resources.files(__package__) / "viewer.html").read_text(encoding="utf-8")
    return GameView(page.replace("GAME_DATA", data))
