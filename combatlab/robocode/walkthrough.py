"""Watching a round: frames with the robots, their radar, the bullets and TestRobot's predicted arc."""

import io
import math
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageColor, ImageDraw, ImageFont

from combatlab.lab.errors import InputError
from combatlab.lab.files import write_atomically
from combatlab.lab.style import BLACK, BLUE, GREEN, GREY, ORANGE, PURPLE, SKY, VERMILION
from combatlab.robocode.games import Recording, record
from combatlab.robocode.lineup import ROBOTS, Entrant
from combatlab.robocode.players.geometry import predict
from combatlab.robocode.rules.plane import relative
from combatlab.robocode.rules.state import HALF_SIZE, HEIGHT, RADAR_RANGE, SIGHTING, WIDTH

ROBOT_COLOURS = dict(zip(ROBOTS, (BLUE, GREEN, ORANGE, PURPLE, SKY, VERMILION, GREY, BLACK), strict=True))
MAX_FRAMES = 200
_SCALE = 0.6
_MILLISECONDS_PER_TICK = 30

Point = tuple[float, float]


class Animation:
    """A round as a moving picture. A notebook shows it; `save` writes a GIF."""

    def __init__(self, recording: Recording) -> None:
        last = int(recording.trace["tick"].max())
        self._stride = max(2, math.ceil(last / (MAX_FRAMES - 1)))
        self._frames = [draw_frame(recording, tick, _SCALE) for tick in [*range(0, last, self._stride), last]]

    def __repr__(self) -> str:
        return f"<Animation of {len(self._frames)} frames>"

    def gif(self) -> bytes:
        return self._encoded("GIF")

    def save(self, path: str | Path) -> None:
        if Path(path).suffix.lower() != ".gif":
            raise InputError(f"an animation is saved as a GIF: end the name {str(path)!r} in .gif")
        write_atomically(Path(path).expanduser(), self.gif())

    def _repr_png_(self) -> bytes:
        # An animated PNG plays wherever a notebook is shown, which a GIF does not.
        return self._encoded("PNG")

    def _encoded(self, kind: str) -> bytes:
        file, (first, *rest) = io.BytesIO(), self._frames
        durations = [self._stride * _MILLISECONDS_PER_TICK] * len(rest) + [1500]
        first.save(file, kind, save_all=True, append_images=rest, duration=durations, loop=0)
        return file.getvalue()


def watch(robots: Iterable[Entrant], starts: Any = None, seed: int = 0) -> Animation:
    """The round that `trace` plays, in at most 200 frames."""
    return Animation(record(robots, starts, seed))


def colours_of(names: Iterable[str]) -> dict[str, str]:
    """Each built-in robot's own colour; other robots take the colours that are left."""
    names = list(names)
    spare = [colour for name, colour in ROBOT_COLOURS.items() if name not in names] or [BLACK]
    others = {name: spare[n % len(spare)] for n, name in enumerate(n for n in names if n not in ROBOT_COLOURS)}
    return {name: others.get(name) or ROBOT_COLOURS[name] for name in names}


def _rgb(colour: str, strength: float = 1) -> tuple[int, ...]:
    return tuple(round(255 - (255 - part) * strength) for part in ImageColor.getrgb(colour))


def _towards(x: float, y: float, heading: float, distance: float) -> Point:
    return x + distance * math.sin(heading), y + distance * math.cos(heading)


_WASH = 0.2
_PALETTE = [
    *_rgb("white"),
    *(part for colour in ROBOT_COLOURS.values() for strength in (1, _WASH) for part in _rgb(colour, strength)),
]


class _Canvas:
    """Draws in the field's own coordinates, with one small palette for all frames."""

    def __init__(self, scale: float) -> None:
        self.scale = scale
        self.image = Image.new("P", (round(WIDTH * scale), round(HEIGHT * scale)))
        self.image.putpalette(_PALETTE)
        self.pen, self.font = ImageDraw.Draw(self.image), ImageFont.load_default(max(11, 13 * scale))

    def pixels(self, points: Iterable[Point]) -> list[Point]:
        return [(x * self.scale, (HEIGHT - y) * self.scale) for x, y in points]

    def shape(self, points: Iterable[Point], colour: tuple[int, ...]) -> None:
        self.pen.polygon(self.pixels(points), fill=colour, outline=colour)

    def line(self, points: Iterable[Point], colour: tuple[int, ...], width: float) -> None:
        self.pen.line(self.pixels(points), fill=colour, width=max(1, round(width * self.scale)))

    def circle(self, x: float, y: float, radius: float, **style: Any) -> None:
        self.pen.ellipse(self.pixels([(x - radius, y + radius), (x + radius, y - radius)]), **style)

    def text(self, x: float, y: float, words: str) -> None:
        half = self.pen.textlength(words, self.font) / 2
        ((left, top),) = self.pixels([(x, y)])
        left = min(max(left, half + 3), self.image.width - half - 3) - half
        self.pen.text((left, top), words, fill=_rgb(BLACK), font=self.font)


def draw_frame(recording: Recording, tick: int, scale: float) -> Image.Image:
    """The field at one tick."""
    canvas, colours = _Canvas(scale), colours_of(recording.scores["robot"])
    size = len(colours)
    now, before = (recording.trace.iloc[size * t : size * (t + 1)].itertuples() for t in (tick, max(0, tick - 1)))
    robots = zip(now, before, recording.scores["last_tick"], strict=True)
    standing = [(robot, earlier) for robot, earlier, last_tick in robots if tick <= last_tick]
    for robot, earlier in standing:
        middle = earlier.radar_heading + relative(robot.radar_heading - earlier.radar_heading) / 2
        edges = [earlier.radar_heading, middle, robot.radar_heading]
        sector = [(robot.x, robot.y), *(_towards(robot.x, robot.y, edge, RADAR_RANGE) for edge in edges)]
        canvas.shape(sector, _rgb(colours[robot.robot], _WASH))
    for robot, _ in standing:
        corners = [robot.heading + math.radians(angle) for angle in (40, 140, 220, 320)]
        canvas.shape([_towards(robot.x, robot.y, corner, 23) for corner in corners], _rgb(colours[robot.robot]))
        canvas.line([(robot.x, robot.y), _towards(robot.x, robot.y, robot.gun_heading, 28)], _rgb(BLACK), 4)
        above = robot.y + 2.5 * HALF_SIZE if robot.y < 3 * HALF_SIZE else robot.y - 1.3 * HALF_SIZE
        canvas.text(robot.x, above, f"{robot.robot} {robot.energy:.0f}")
    aims = recording.aims[(recording.aims["tick"] <= tick) & (recording.aims["aim_tick"] >= tick)]
    for aim in aims.drop_duplicates("robot", keep="last").itertuples():
        canvas.line(predicted_path(aim), _rgb(colours[aim.robot]), 2)
        canvas.circle(aim.aim_x, aim.aim_y, 7, outline=_rgb(BLACK), width=max(1, round(1.5 * scale)))
    for bullet in recording.bullets[recording.bullets["tick"] == tick].itertuples():
        canvas.circle(bullet.x, bullet.y, 2.5 + bullet.power, fill=_rgb(colours[bullet.robot]))
    canvas.text(0, HEIGHT - 3, f"tick {tick}")
    canvas.pen.rectangle([0, 0, canvas.image.width - 1, canvas.image.height - 1], outline=_rgb(GREY))
    return canvas.image


def predicted_path(aim: Any) -> list[Point]:
    """The target's path, tick by tick, as it was forecast in a row of `Recording.aims`."""
    target = np.zeros(1, SIGHTING)[0]
    target["x"], target["y"], target["heading"] = aim.x, aim.y, aim.heading
    return [predict(target, aim.velocity, aim.turn_rate, float(n)) for n in range(aim.aim_tick - aim.seen_tick + 1)]
