"""Watching a round: frames with the robots, their radar, the bullets and TestRobot's predicted arc."""

import io
import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np
from PIL import Image, ImageColor, ImageDraw, ImageFont

from combatlab.lab.errors import InputError
from combatlab.lab.files import as_path, write_atomically
from combatlab.lab.style import BLACK, BLUE, GREEN, GREY, ORANGE, PURPLE, SKY, VERMILION
from combatlab.lab.viewer import Viewer, element
from combatlab.robocode.games import Recording, record
from combatlab.robocode.lineup import ROBOTS, Entrant
from combatlab.robocode.players.geometry import predict
from combatlab.robocode.rules.state import HALF_SIZE, HEIGHT, RADAR_RANGE, SIGHTING, WIDTH, Record

ROBOT_COLOURS = dict(zip(ROBOTS, (BLUE, GREEN, ORANGE, PURPLE, SKY, VERMILION, GREY, BLACK), strict=True))
MAX_FRAMES = 200
_GIF_SCALE = 0.6
_MILLISECONDS_PER_TICK = 30
_WASH = 0.2  # the strength of a radar's colour
_BORDER = element("rect", width=WIDTH, height=HEIGHT, fill="none", stroke=GREY, stroke_width=2)

Point = tuple[float, float]
Canvas = TypeVar("Canvas", bound="_Svg | _Bitmap")


class _Scene(NamedTuple):
    """One tick. A tank is a name, x, y, the three headings, energy, and the radar's heading a tick before."""

    tick: int
    tanks: list[tuple[Any, ...]]
    bullets: list[tuple[str, float, float, float]]
    arcs: list[tuple[str, list[Point]]]


class Animation(Viewer):
    """A round to play, pause and step through. A notebook shows it; `save` writes a page or a GIF."""

    def __init__(self, recording: Recording) -> None:
        if not isinstance(recording, Recording):
            raise InputError(f"an Animation is made from what robocode.record returns, not {type(recording).__name__}")
        last = int(recording.trace["tick"].max())
        self._stride = max(2, math.ceil(last / (MAX_FRAMES - 1)))
        self._scenes = _scenes(recording, [*range(0, last, self._stride), last])
        self._colours = colours_of(recording.scores["robot"])
        first = recording.scores.loc[recording.scores["firsts"] > 0, "robot"].tolist()
        super().__init__(
            [_draw(scene, self._colours, _Svg()).elements for scene in self._scenes],
            [f"tick {scene.tick}" for scene in self._scenes],
            f"{first[0]} wins" if len(first) == 1 else f"{' and '.join(first)} die together",
            "A round of Robocode",
            size=(WIDTH, HEIGHT),
            background=[_BORDER],
            seconds=self._stride * _MILLISECONDS_PER_TICK / 1000,
            still=len(self._scenes) // 3,
        )

    def gif(self) -> bytes:
        first, *rest = (_bitmap(scene, self._colours, _GIF_SCALE) for scene in self._scenes)
        file, durations = io.BytesIO(), [self._stride * _MILLISECONDS_PER_TICK] * len(rest) + [1500]
        first.save(file, "GIF", save_all=True, append_images=rest, duration=durations, loop=0)
        return file.getvalue()

    def save(self, path: str | Path) -> None:
        file = as_path(path)
        if file.suffix.lower() not in (".gif", ".html"):
            raise InputError(f"an animation is saved as a GIF or a page: end the name {str(path)!r} in .gif or .html")
        write_atomically(file, self.gif() if file.suffix.lower() == ".gif" else self.page())


def watch(robots: Iterable[Entrant], starts: Any = None, seed: int = 0) -> Animation:
    """The round that `trace` plays, in at most 200 frames."""
    return Animation(record(robots, starts, seed))


def colours_of(names: Iterable[str]) -> dict[str, str]:
    """Each built-in robot's own colour; other robots take the colours that are left."""
    names = list(names)
    spare = [colour for name, colour in ROBOT_COLOURS.items() if name not in names] or [BLACK]
    others = {name: spare[n % len(spare)] for n, name in enumerate(n for n in names if n not in ROBOT_COLOURS)}
    return {name: others.get(name) or ROBOT_COLOURS[name] for name in names}


def draw_frame(recording: Recording, tick: int, scale: float) -> Image.Image:
    """The field at one tick."""
    return _bitmap(_scenes(recording, [tick])[0], colours_of(recording.scores["robot"]), scale)


def picture_of(arena: Record, names: Sequence[str]) -> str:
    """A round that is being played, as an SVG image."""
    shown = ["x", "y", "heading", "gun_heading", "radar_heading", "energy", "last_radar_heading"]
    tanks = [
        (name, *robot[shown].item()) for name, robot in zip(names, arena["robots"], strict=False) if robot["alive"]
    ]
    flying = arena["bullets"][: arena["bullet_count"]][["owner", "x", "y", "power"]].tolist()
    scene = _Scene(int(arena["tick"]), tanks, [(names[owner], x, y, power) for owner, x, y, power in flying], [])
    frame = _draw(scene, colours_of(names), _Svg()).elements
    return Viewer([frame], [""], "", size=(WIDTH, HEIGHT), background=[_BORDER]).picture(0)


def predicted_path(aim: Any) -> list[Point]:
    """The target's path, tick by tick, as it was forecast in a row of `Recording.aims`."""
    target = np.zeros(1, SIGHTING)[0]
    target["x"], target["y"], target["heading"] = aim.x, aim.y, aim.heading
    return [predict(target, aim.velocity, aim.turn_rate, float(n)) for n in range(aim.aim_tick - aim.seen_tick + 1)]


def _scenes(recording: Recording, ticks: Sequence[int]) -> list[_Scene]:
    names, last_ticks = recording.scores["robot"].tolist(), recording.scores["last_tick"].tolist()
    states = recording.trace[["x", "y", "heading", "gun_heading", "radar_heading", "energy"]].to_numpy()
    states = states.reshape(-1, len(names), states.shape[1])
    bullets = defaultdict(list)
    for tick, *bullet in recording.bullets[["tick", "robot", "x", "y", "power"]].itertuples(index=False):
        bullets[tick].append(tuple(bullet))
    aims, scenes = list(recording.aims.itertuples()), []
    for tick in ticks:
        now, radars = states[tick].tolist(), states[max(0, tick - 1), :, 4].tolist()
        tanks = [(name, *now[slot], radars[slot]) for slot, name in enumerate(names) if tick <= last_ticks[slot]]
        latest = {aim.robot: aim for aim in aims if aim.tick <= tick <= aim.aim_tick}
        scenes.append(_Scene(tick, tanks, bullets[tick], [(name, predicted_path(aim)) for name, aim in latest.items()]))
    return scenes


def _towards(x: float, y: float, heading: float, distance: float) -> Point:
    return x + distance * math.sin(heading), y + distance * math.cos(heading)


def _draw(scene: _Scene, colours: dict[str, str], canvas: Canvas) -> Canvas:
    for name, x, y, _, _, radar, _, before in scene.tanks:
        edges = [before, before + math.remainder(radar - before, math.tau) / 2, radar]
        canvas.shape([(x, y), *(_towards(x, y, edge, RADAR_RANGE) for edge in edges)], colours[name], _WASH)
    for name, x, y, heading, gun, _, energy, _ in scene.tanks:
        corners = [heading + math.radians(angle) for angle in (40, 140, 220, 320)]
        canvas.shape([_towards(x, y, corner, 23) for corner in corners], colours[name], 1)
        canvas.line([(x, y), _towards(x, y, gun, 28)], BLACK, 4)
        canvas.text(x, y + 2.5 * HALF_SIZE if y < 3 * HALF_SIZE else y - 1.3 * HALF_SIZE, f"{name} {energy:.0f}")
    for name, path in scene.arcs:
        canvas.line([*path[::3], path[-1]], colours[name], 2)
        canvas.circle(*path[-1], 7, BLACK, filled=False)
    for name, x, y, power in scene.bullets:
        canvas.circle(x, y, 2.5 + power, colours[name], filled=True)
    return canvas


class _Svg:
    """Draws in the field's own coordinates, to the whole pixel."""

    def __init__(self) -> None:
        self.elements: list[str] = []

    @staticmethod
    def _points(points: Iterable[Point]) -> str:
        return " ".join(f"{round(x)},{round(HEIGHT - y)}" for x, y in points)

    def shape(self, points: Iterable[Point], colour: str, strength: float) -> None:
        self.elements.append(element("polygon", points=self._points(points), fill=colour, opacity=strength))

    def line(self, points: Iterable[Point], colour: str, width: float) -> None:
        self.elements.append(
            element("polyline", points=self._points(points), fill="none", stroke=colour, stroke_width=width)
        )

    def circle(self, x: float, y: float, radius: float, colour: str, *, filled: bool) -> None:
        look = {"fill": colour} if filled else {"fill": "none", "stroke": colour}
        self.elements.append(element("circle", cx=round(x), cy=round(HEIGHT - y), r=round(radius), **look))

    def text(self, x: float, y: float, words: str) -> None:
        half = 4.5 * len(words)
        x = min(max(x, half), WIDTH - half)
        self.elements.append(element("text", words, x=round(x), y=round(HEIGHT - y + 14), font_size=16))


def _rgb(colour: str, strength: float = 1) -> tuple[int, ...]:
    return tuple(round(255 - (255 - part) * strength) for part in ImageColor.getrgb(colour))


class _Bitmap:
    """The same drawing in pixels, with one small palette for all frames."""

    def __init__(self, scale: float) -> None:
        self.scale = scale
        self.image = Image.new("P", (round(WIDTH * scale), round(HEIGHT * scale)))
        shades = [
            _rgb("white"),
            *(_rgb(colour, strength) for colour in ROBOT_COLOURS.values() for strength in (1, _WASH)),
        ]
        self.image.putpalette([part for shade in shades for part in shade])
        self.pen, self.font = ImageDraw.Draw(self.image), ImageFont.load_default(max(11, 13 * scale))

    def _pixels(self, points: Iterable[Point]) -> list[Point]:
        return [(x * self.scale, (HEIGHT - y) * self.scale) for x, y in points]

    def shape(self, points: Iterable[Point], colour: str, strength: float) -> None:
        self.pen.polygon(self._pixels(points), fill=_rgb(colour, strength), outline=_rgb(colour, strength))

    def line(self, points: Iterable[Point], colour: str, width: float) -> None:
        self.pen.line(self._pixels(points), fill=_rgb(colour), width=max(1, round(width * self.scale)))

    def circle(self, x: float, y: float, radius: float, colour: str, *, filled: bool) -> None:
        box = self._pixels([(x - radius, y + radius), (x + radius, y - radius)])
        self.pen.ellipse(box, _rgb(colour) if filled else None, _rgb(colour), max(1, round(1.5 * self.scale)))

    def text(self, x: float, y: float, words: str) -> None:
        half = self.pen.textlength(words, self.font) / 2
        ((left, top),) = self._pixels([(x, y)])
        left = min(max(left, half + 3), self.image.width - half - 3) - half
        self.pen.text((left, top), words, fill=_rgb(BLACK), font=self.font)


def _bitmap(scene: _Scene, colours: dict[str, str], scale: float) -> Image.Image:
    canvas = _draw(scene, colours, _Bitmap(scale))
    canvas.text(0, HEIGHT - 3, f"tick {scene.tick}")
    canvas.pen.rectangle([0, 0, canvas.image.width - 1, canvas.image.height - 1], outline=_rgb(GREY))
    return canvas.image
