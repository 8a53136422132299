"""The field at one tick, drawn as SVG or in pixels: the robots, their radar, the bullets and any predicted arcs."""

import math
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from PIL import Image, ImageColor, ImageDraw, ImageFont

from combatlab.lab.style import BLACK, BLUE, GREEN, GREY, ORANGE, PURPLE, SKY, VERMILION
from combatlab.lab.viewer import element
from combatlab.robocode.rules.state import HALF_SIZE, HEIGHT, RADAR_RANGE, WIDTH

_COLOURS = {"TestRobot": BLUE, "Crazy": GREEN, "Fire": ORANGE, "MyFirstRobot": PURPLE, "VelociRobot": SKY}
_COLOURS |= {"SpinBot": VERMILION, "Walls": GREY, "SittingDuck": BLACK}
_WASH = 0.2  # the strength of a radar's colour
BORDER = element("rect", width=WIDTH, height=HEIGHT, fill="none", stroke=GREY, stroke_width=2)

Point = tuple[float, float]


class Mark(NamedTuple):
    """A "polygon", "line", "disc", "ring" or "text", in the field's own coordinates."""

    kind: str
    points: Sequence[Point]
    colour: str
    detail: Any  # the strength of a polygon's colour, a line's width, a circle's radius, or the words


def colours_of(names: Iterable[str]) -> dict[str, str]:
    """The own colour of each of the paper's robots; other robots take the colours that are left."""
    names = list(names)
    spare = [colour for name, colour in _COLOURS.items() if name not in names] or [BLACK]
    others = {name: spare[n % len(spare)] for n, name in enumerate(n for n in names if n not in _COLOURS)}
    return {name: others.get(name) or _COLOURS[name] for name in names}


def _towards(x: float, y: float, heading: float, distance: float) -> Point:
    return x + distance * math.sin(heading), y + distance * math.cos(heading)


def radar_mark(x: float, y: float, before: float, heading: float, colour: str) -> Mark:
    """The sector that a radar swept in one tick."""
    edges = [before, before + math.remainder(heading - before, math.tau) / 2, heading]
    return Mark("polygon", [(x, y), *(_towards(x, y, edge, RADAR_RANGE) for edge in edges)], colour, _WASH)


def tank_marks(x: float, y: float, heading: float, gun: float, label: str, colour: str) -> list[Mark]:
    corners = [_towards(x, y, heading + math.radians(angle), 23) for angle in (40, 140, 220, 320)]
    beside = x, y + 2.5 * HALF_SIZE if y < 3 * HALF_SIZE else y - 1.3 * HALF_SIZE
    barrel = Mark("line", [(x, y), _towards(x, y, gun, 28)], BLACK, 4)
    return [Mark("polygon", corners, colour, 1), barrel, Mark("text", [beside], BLACK, label)]


def as_element(mark: Mark) -> str:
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
