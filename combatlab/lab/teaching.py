"""What a notebook shows beside its results: computed prose, links to the source, and sliders."""

import base64
import inspect
import io
from collections.abc import Callable
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
from IPython.display import HTML, display

from combatlab.lab.progress import in_live_notebook


def say(text: str) -> None:
    """Show prose whose numbers were computed, as Markdown."""
    text = inspect.cleandoc(text)
    display({"text/markdown": text, "text/plain": text}, raw=True)


def source_link(function: Callable[..., Any]) -> str:
    """A Markdown link from a notebook to a function's file. It names no line, which any edit would move."""
    file = Path(*function.__module__.split(".")).with_suffix(".py").as_posix()
    return f"[`{function.__name__}` in `{file}`](../{file})"


# A saved widget has no model behind it, and JupyterLab would print an error in its empty place. So a still picture is
# saved beside it, and is hidden only while the widget lives.
_STYLE = """<style>
.jp-OutputArea-output.jupyter-widgets:not(:has(*)),
.jp-OutputArea:has(.combatlab-sliders) .combatlab-still { display: none }
.combatlab-sliders.jupyter-widgets-disconnected::after { content: "Run this cell again for its sliders." }
</style>"""


def sliders(draw: Callable[..., None], **controls: tuple[float, float, float] | list[str]) -> None:
    """Show what `draw` plots with its defaults. In a live notebook each control, a (least, most, step) or a list of
    choices, gets a slider that draws it anew.
    """
    if not in_live_notebook():  # nobody is there to slide
        draw()
        return plt.show()

    import ipywidgets

    widgets = {}
    for name, control in controls.items():
        default = inspect.signature(draw).parameters[name].default
        options = {"description": name, "value": default, "continuous_update": False}
        if isinstance(control, list):
            widgets[name] = ipywidgets.SelectionSlider(options=control, **options)
        else:
            slider = ipywidgets.IntSlider if isinstance(control[2], int) else ipywidgets.FloatSlider
            widgets[name] = slider(min=control[0], max=control[1], step=control[2], **options)

    def picture() -> bytes:
        draw(**{name: widget.value for name, widget in widgets.items()})
        image = io.BytesIO()
        plt.savefig(image, format="png", bbox_inches="tight")
        plt.close()
        return image.getvalue()

    # The picture is a widget too, since only widgets find their kernel again when the page is reloaded.
    shown = ipywidgets.Image(value=picture(), format="png", layout={"width": "fit-content", "max_width": "100%"})
    for widget in widgets.values():
        widget.observe(lambda _: setattr(shown, "value", picture()), "value")
    box = ipywidgets.VBox([*widgets.values(), shown]).add_class("combatlab-sliders")
    display(box._repr_mimebundle_() | {"text/plain": "Run this cell for its sliders."}, raw=True)
    still = f'<img src="data:image/png;base64,{base64.b64encode(shown.value).decode()}" alt="">'
    display(HTML(f'{_STYLE}<div class="combatlab-still">{still}<p>Run this cell for its sliders.</p></div>'))
    return None
