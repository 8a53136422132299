"""The field at one tick, drawn as SVG or in pixels: the robots, their radar, the bullets and any predicted arcs."""

import math
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from PIL import Image, ImageColor, ImageDraw, ImageFont

from combatlab.lab.style import BLACK, BLUE, GREEN, GREY, ORANGE, PURPLE, SKY, VERMILION
from combatlab.lab.viewer import Viewer, element
from combatlab.robocode.rules.state import HALF_SIZE, HEIGHT, RADAR_RANGE, WIDTH, Record

_COLOURS = {"TestRobot": BLUE, "Crazy": GREEN, "Fire": ORANGE, "MyFirstRobot": PURPLE, "VelociRobot": SKY}
_COLOURS |= {"SpinBot": VERMILION, "Walls": GREY, "SittingDuck": BLACK}
_WASH = 0.2  # the strength of a radar's colour
BORDER = element("rect", width=WIDTH, height=HEIGHT, fill="none", stroke=GREY, stroke_width=2)

Point = tuple[float, float]


class Scene(NamedTuple):
    """One tick. A tank is a name, x, y, the three headings, energy, and the radar's heading a tick before."""

    tick: int
    tanks: list[tuple[Any, ...]]
    bullets: list[tuple[str, float, float, float]]
    arcs: list[tuple[str, list[Point]]]


def colours_of(names: Iterable[str]) -> dict[str, str]:
    """The own colour of each of the paper's robots; other robots take the colours that are left."""
    names = list(names)
    spare = [colour for name, colour in _COLOURS.items() if name not in names] or [BLACK]
    others = {name: spare[n % len(spare)] for n, name in enumerate(n for n in names if n not in _COLOURS)}
    return {name: others.get(name) or _COLOURS[name] for name in names}


def picture_of(arena: Record, names: Sequence[str]) -> str:
    """A round that is being played, as an SVG image."""
    shown = ["x", "y", "heading", "gun_heading", "radar_heading", "energy", "last_radar_heading"]
    tanks = [
        (name, *robot[shown].item()) for name, robot in zip(names, arena["robots"], strict=False) if robot["alive"]
    ]
    flying = arena["bullets"][: arena["bullet_count"]][["owner", "x", "y", "power"]].tolist()
    scene = Scene(int(arena["tick"]), tanks, [(names[owner], x, y, power) for owner, x, y, power in flying], [])
    frames = [as_shapes(scene, colours_of(names))]
    return Viewer(frames, [""], "", size=(WIDTH, HEIGHT), background=[BORDER]).picture(0)


def as_shapes(scene: Scene, colours: dict[str, str]) -> list[str]:
    _draw(scene, colours, canvas := _Svg())
    return canvas.elements


def as_bitmap(scene: Scene, colours: dict[str, str], scale: float) -> Image.Image:
    _draw(scene, colours, canvas := _Bitmap(scale))
    canvas.text(0, HEIGHT - 3, f"tick {scene.tick}")
    canvas.pen.rectangle([0, 0, canvas.image.width - 1, canvas.image.height - 1], outline=_rgb(GREY))
    return canvas.image


def _towards(x: float, y: float, heading: float, distance: float) -> Point:
    return x + distance * math.sin(heading), y + distance * math.cos(heading)


def _draw(scene: Scene, colours: dict[str, str], canvas: "_Svg | _Bitmap") -> None:
    for name, x, y, _, _, radar, _, before in scene.tanks:
        edges = [before, before + math.remainder(radar - before, math.tau) / 2, radar]
        canvas.shape([(x, y), *(_towards(x, y, edge, RADAR_RANGE) for edge in edges)], colours[name], _WASH)
    for name, x, y, heading, gun, _, energy, _ in scene.tanks:
        corners = [heading + math.radians(angle) for angle in (40, 140, 220, 320)]
        canvas.shape([_towards(x, y, corner, 23) for corner in corners], colours[name], 1)
        canvas.line([(x, y), _towards(x, y, gun, 28)], BLACK, 4)
        canvas.text(x, y + 2.5 * HALF_SIZE if y < 3 * HALF_SIZE else y - 1.3 * HALF_SIZE, f"{name} {energy:.0f}")
    for name, path in scene.arcs:
        canvas.line(path, colours[name], 2)
        canvas.circle(*path[-1], 7, BLACK, filled=False)
    for name, x, y, power in scene.bullets:
        canvas.circle(x, y, 2.5 + power, colours[name], filled=True)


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
        look = {"fill": "none", "stroke": colour, "stroke_width": str(width)}
        self.elements.append(element("polyline", points=self._points(points), **look))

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
        shades = [_rgb(colour, strength) for colour in _COLOURS.values() for strength in (1, _WASH)]
        self.image.putpalette([part for shade in (_rgb("white"), *shades) for part in shade])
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
