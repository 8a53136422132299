"""The viewer of every game: play, pause and step through pictures, in a notebook or a page, with no network."""

import base64
import html
from collections.abc import Sequence
from importlib import resources
from pathlib import Path

import jinja2

from combatlab.lab.files import as_path, write_atomically


def element(tag: str, text: object = "", *, tip: str = "", **attributes: object) -> str:
    """An SVG element on one line, with its text escaped. `stroke_width` is `stroke-width`; `tip` shows on pointing."""
    pairs = "".join(f' {name.replace("_", "-")}="{_escaped(value)}"' for name, value in attributes.items())
    return f"<{tag}{pairs}>{f'<title>{_escaped(tip)}</title>' if tip else ''}{_escaped(text)}</{tag}>"


def _escaped(value: object) -> str:
    return html.escape(f"{round(value, 2):g}" if isinstance(value, float) else str(value)).replace("\n", " ")


class Viewer:
    """A game as pictures. A notebook shows it, and `save` writes a page of its own.

    Each of `frames` is a list of SVG elements from `element`, drawn over `background` on a canvas of `size`, y down.
    An element that several frames share is stored once. `captions` has a text for each frame, and `result` says who
    won. A frame is shown for `seconds`. Where scripts may not run, the frame numbered `still` stands in.
    """

    def __init__(
        self,
        frames: Sequence[Sequence[str]],
        captions: Sequence[str],
        result: str,
        title: str = "A game",
        *,
        size: tuple[float, float],
        background: Sequence[str] = (),
        seconds: float = 0.5,
        still: int = 0,
    ) -> None:
        self.frames, self.captions, self.result, self.title = frames, captions, result, title
        self.size, self.background, self.seconds, self.still = size, background, seconds, still

    def __repr__(self) -> str:
        return f"<{self.title}, in {len(self.frames)} frames: {self.result}>"

    def picture(self, frame: int) -> str:
        """One frame as an SVG image."""
        return (
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {self.size[0]:g} {self.size[1]:g}" role="img" '
            'font-family="sans-serif" font-size="12" text-anchor="middle" style="background:white;display:block">'
            f"{''.join(self.background)}<g>{''.join(self.frames[frame])}</g></svg>"
        )

    @property
    def html(self) -> str:
        """A page of its own."""
        return self.page()

    def page(self) -> str:
        head = '<meta charset="utf-8"><meta name="viewport" content="width=device-width">'
        title = f"<title>{html.escape(self.title)}</title>"
        return f'<!doctype html><html lang="en">{head}{title}{self._repr_html_()}</html>\n'

    def save(self, path: str | Path) -> None:
        write_atomically(as_path(path), self.page())

    def _repr_html_(self) -> str:
        numbers: dict[str, int] = {}
        frames = [[numbers.setdefault(shape, len(numbers)) for shape in frame] for frame in self.frames]
        game = {"shapes": list(numbers), "frames": frames, "captions": list(self.captions), "seconds": self.seconds}
        environment = jinja2.Environment(autoescape=True)
        environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
        template = environment.from_string((resources.files(__package__) / "viewer.html").read_text(encoding="utf-8"))
        still = base64.b64encode(self.picture(self.still).encode()).decode()
        return template.render(viewer=self, game=game, still=still)
