"""One round, recorded in tables, and drawn for the viewer in SVG or for a GIF in pixels."""

import io
import itertools
import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from PIL import Image, ImageColor, ImageDraw, ImageFont

from combatlab.lab.errors import InputError
from combatlab.lab.files import as_path, write_atomically
from combatlab.lab.style import BLACK, BLUE, GREEN, GREY, ORANGE, PURPLE, SKY, VERMILION
from combatlab.lab.viewer import Viewer, element
from combatlab.robocode.arena import ROBOTS, Battle, Robots, battle_seeds, checked_robots
from combatlab.robocode.games import score_columns
from combatlab.robocode.players.paper_robot import along_arc
from combatlab.robocode.rules.state import HALF_SIZE, HEIGHT, RADAR_RANGE, STATE_COLUMNS, WIDTH

MAX_FRAMES = 200
_GIF_SCALE = 0.6
_MILLISECONDS_PER_TICK = 30
_COLOURS = dict(zip(ROBOTS, (BLUE, GREEN, ORANGE, PURPLE, SKY, VERMILION, GREY, BLACK), strict=False))
_WASH = 0.2  # the strength of a radar's colour

Point = tuple[float, float]


class Recording(NamedTuple):
    """One round in full.

    trace: a row per tick and robot. scores: a row per robot, with the `last_tick` on which it stood.
    bullets: a row per tick and bullet in the air.
    aims: a row for each tick on which a TestRobot made a forecast, with what it saw and where it aimed.
    """

    trace: pd.DataFrame
    scores: pd.DataFrame
    bullets: pd.DataFrame
    aims: pd.DataFrame


def trace(robots: Robots, starts: Any = None, seed: int = 0) -> pd.DataFrame:
    """One round, a row per tick and robot; angles are radians. `attrs["scores"]` holds a dict of scores per robot.

    `starts` has an (x, y, heading in degrees) for each robot, or is None to draw them from `seed`. Robots move in the
    order given and bullets in the order fired.
    """
    recording = record(robots, starts, seed)
    recording.trace.attrs["scores"] = recording.scores.to_dict("records")
    return recording.trace


def record(robots: Robots, starts: Any = None, seed: int = 0) -> Recording:
    """The round that `trace` plays, with its scores, bullets and forecasts."""
    battle = Battle(checked_robots(robots), battle_seeds(seed, range(1))[0], starts)
    arena, names = battle.arena, battle.names
    arena["shuffled"] = False
    battle.start_round()
    states, bullets, aims, standing = [], [], [], []
    # Views are made once: finding a record's fields costs far more than a tick.
    entered = arena["robots"][: len(names)]
    alive, shown, pilots = entered["alive"], entered[list(STATE_COLUMNS)], entered["pilot"]
    flying, aimed = arena["bullets"][["owner", "x", "y", "heading", "power"]], pilots["aimed"]
    seen, motion = pilots["target"][["tick", "x", "y", "heading"]], pilots[["velocity", "turn_rate"]]
    aim = pilots["aim"][["robot", "tick", "x", "y"]]
    for tick in itertools.count():
        standing.append(alive.tolist())
        states += shown.tolist()
        bullets += [(tick, names[owner], *rest) for owner, *rest in flying[: arena["bullet_count"]].tolist()]
        for slot, aiming in enumerate(aimed.tolist()):
            if aiming and alive[slot]:
                target, *point = aim[slot].item()
                aims.append((tick, names[slot], names[target], *seen[slot].item(), *motion[slot].item(), *point))
        if sum(standing[-1]) <= 1:
            break
        battle.play_tick()

    labels = {"tick": np.repeat(np.arange(tick + 1), len(names)), "robot": names * (tick + 1)}
    scores = score_columns(names, [arena]) | {"last_tick": np.minimum(np.sum(standing, axis=0), tick)}
    seen_columns = ["seen_tick", "x", "y", "heading", "velocity", "turn_rate"]
    return Recording(
        pd.DataFrame(labels | dict(zip(STATE_COLUMNS, np.transpose(states), strict=True))),
        pd.DataFrame(scores),
        pd.DataFrame(bullets, columns=["tick", "robot", "x", "y", "heading", "power"]),
        pd.DataFrame(aims, columns=["tick", "robot", "target", *seen_columns, "aim_tick", "aim_x", "aim_y"]),
    )


class Animation(Viewer):
    """The viewer of a round. It can also be saved as a GIF."""

    def __init__(self, recording: Recording) -> None:
        if not isinstance(recording, Recording):
            raise InputError(f"an Animation is made from what robocode.record returns, not {type(recording).__name__}")
        last = int(recording.trace["tick"].max())
        stride = max(2, math.ceil(last / (MAX_FRAMES - 1)))
        self._scenes = scenes(recording, [*range(0, last, stride), last])
        first = recording.scores.loc[recording.scores["firsts"] > 0, "robot"].tolist()
        super().__init__(
            [list(map(_as_element, marks)) for marks in self._scenes.values()],
            [f"tick {tick}" for tick in self._scenes],
            f"{first[0]} wins" if len(first) == 1 else f"{' and '.join(first)} die together",
            "A round of Robocode",
            size=(WIDTH, HEIGHT),
            background=[element("rect", width=WIDTH, height=HEIGHT, fill="none", stroke=GREY, stroke_width=2)],
            seconds=stride * _MILLISECONDS_PER_TICK / 1000,
            still=len(self._scenes) // 3,
        )

    def save(self, path: str | Path) -> None:
        kind = as_path(path).suffix.lower()
        if kind == ".html":
            return super().save(path)
        if kind != ".gif":
            raise InputError(f"an animation is saved as a GIF or a page: end the name {str(path)!r} in .gif or .html")
        first, *rest = (as_bitmap(marks, tick, _GIF_SCALE) for tick, marks in self._scenes.items())
        file, durations = io.BytesIO(), [round(1000 * self.seconds)] * len(rest) + [1500]
        first.save(file, "GIF", save_all=True, append_images=rest, duration=durations, loop=0)
        write_atomically(as_path(path), file.getvalue())


def watch(robots: Robots | Recording, starts: Any = None, seed: int = 0) -> Animation:
    """A recording, or the round that `trace` plays, in at most 200 frames."""
    return Animation(robots if isinstance(robots, Recording) else record(robots, starts, seed))


class Mark(NamedTuple):
    """A "polygon", "line", "disc", "ring" or "text", in the field's own coordinates."""

    kind: str
    points: Sequence[Point]
    colour: str
    detail: Any  # the strength of a polygon's colour, a line's width, a circle's radius, or the words


def scenes(recording: Recording, ticks: Sequence[int]) -> dict[int, list[Mark]]:
    """What each of these ticks shows: radars lowest, then tanks, predicted paths and bullets."""
    colours, last_ticks = colours_of(recording.scores["robot"]), recording.scores["last_tick"].tolist()
    states = recording.trace[["x", "y", "heading", "gun_heading", "radar_heading", "energy"]].to_numpy()
    states = states.reshape(-1, len(colours), states.shape[1])
    bullets, aims, made = defaultdict(list), {}, {}
    for tick, name, x, y, power in recording.bullets[["tick", "robot", "x", "y", "power"]].itertuples(index=False):
        bullets[tick].append(Mark("disc", [(x, y)], colours[name], 2.5 + power))
    for aim in recording.aims.itertuples():
        aims.update({(tick, aim.robot): aim for tick in range(aim.tick, aim.aim_tick + 1)})
    for tick in ticks:
        radars, tanks, paths = [], [], []
        for slot, (name, colour) in enumerate(colours.items()):
            x, y, heading, gun, radar, energy = states[tick, slot].tolist()
            if tick <= last_ticks[slot]:
                radars.append(_radar_mark(x, y, states[max(0, tick - 1), slot, 4], radar, colour))
                tanks += _tank_marks(x, y, heading, gun, f"{name} {energy:.0f}", colour)
            if (tick, name) in aims:
                path = _predicted_path(aims[tick, name])
                paths += [Mark("line", path, colour, 2), Mark("ring", path[-1:], BLACK, 7)]
        made[tick] = radars + tanks + paths + bullets[tick]
    return made


def colours_of(names: Iterable[str]) -> dict[str, str]:
    """The own colour of each of the paper's robots; other robots take the colours that are left."""
    names = list(names)
    spare = [colour for name, colour in _COLOURS.items() if name not in names] or [BLACK]
    others = {name: spare[n % len(spare)] for n, name in enumerate(n for n in names if n not in _COLOURS)}
    return {name: others.get(name) or _COLOURS[name] for name in names}


def _towards(x: float, y: float, heading: float, distance: float) -> Point:
    return x + distance * math.sin(heading), y + distance * math.cos(heading)


def _radar_mark(x: float, y: float, before: float, heading: float, colour: str) -> Mark:
    """The sector that a radar swept in one tick."""
    edges = [before, before + math.remainder(heading - before, math.tau) / 2, heading]
    return Mark("polygon", [(x, y), *(_towards(x, y, edge, RADAR_RANGE) for edge in edges)], colour, _WASH)


def _tank_marks(x: float, y: float, heading: float, gun: float, label: str, colour: str) -> list[Mark]:
    corners = [_towards(x, y, heading + math.radians(angle), 23) for angle in (40, 140, 220, 320)]
    beside = x, y + 2.5 * HALF_SIZE if y < 3 * HALF_SIZE else y - 1.3 * HALF_SIZE
    barrel = Mark("line", [(x, y), _towards(x, y, gun, 28)], BLACK, 4)
    return [Mark("polygon", corners, colour, 1), barrel, Mark("text", [beside], BLACK, label)]


def _predicted_path(aim: Any) -> list[Point]:
    """The target's path as it was forecast in a row of `Recording.aims`."""
    motion = aim.x, aim.y, aim.heading + aim.turn_rate / 2, aim.velocity, aim.turn_rate
    path = [along_arc(*motion, float(ticks)) for ticks in range(0, aim.aim_tick - aim.seen_tick, 3)]
    inside = np.clip(np.reshape(path, (-1, 2)), HALF_SIZE, (WIDTH - HALF_SIZE, HEIGHT - HALF_SIZE))
    return [*inside.tolist(), (aim.aim_x, aim.aim_y)]


def _as_element(mark: Mark) -> str:
    """In SVG, to the whole pixel."""
    kind, points, colour, detail = mark
    x, y = points[0][0], HEIGHT - points[0][1]
    if kind == "text":
        half = 4.5 * len(detail)
        return element("text", detail, x=round(min(max(x, half), WIDTH - half)), y=round(y + 14), font_size=16)
    look: dict[str, Any] = {"fill": colour} if kind in ("polygon", "disc") else {"fill": "none", "stroke": colour}
    if kind in ("disc", "ring"):
        return element("circle", cx=round(x), cy=round(y), r=round(detail), **look)
    path = " ".join(f"{round(x)},{round(HEIGHT - y)}" for x, y in points)
    if kind == "line":
        return element("polyline", points=path, **look, stroke_width=detail)
    return element("polygon", points=path, **look, opacity=detail)


def as_bitmap(marks: Iterable[Mark], tick: int, scale: float) -> Image.Image:
    """In pixels, with one small palette for all frames."""
    image = Image.new("P", (round(WIDTH * scale), round(HEIGHT * scale)))
    shades = [_rgb(colour, strength) for colour in _COLOURS.values() for strength in (1, _WASH)]
    image.putpalette([part for shade in (_rgb("white"), *shades) for part in shade])
    pen, font = ImageDraw.Draw(image), ImageFont.load_default(max(11, 13 * scale))
    for kind, points, colour, detail in [*marks, Mark("text", [(0, HEIGHT - 3)], BLACK, f"tick {tick}")]:
        pixels, ink = [(x * scale, (HEIGHT - y) * scale) for x, y in points], _rgb(colour)
        if kind == "polygon":
            pen.polygon(pixels, _rgb(colour, detail), _rgb(colour, detail))
        elif kind == "line":
            pen.line(pixels, ink, max(1, round(detail * scale)))
        elif kind == "text":
            (x, y), half = pixels[0], pen.textlength(detail, font) / 2
            pen.text((min(max(x, half + 3), image.width - half - 3) - half, y), detail, ink, font)
        else:
            pen.circle(pixels[0], detail * scale, ink if kind == "disc" else None, ink, max(1, round(1.5 * scale)))
    pen.rectangle([0, 0, image.width - 1, image.height - 1], outline=_rgb(GREY))
    return image


def _rgb(colour: str, strength: float = 1) -> tuple[int, ...]:
    return tuple(round(255 - (255 - part) * strength) for part in ImageColor.getrgb(colour))
