"""Sliders for readers who run a notebook, and a picture for those who only read it."""

import inspect
import io
import os
from collections.abc import Callable
from typing import Any

import matplotlib.pyplot as plt
from IPython.display import HTML, Image, display

# A saved widget has no model behind it, and JupyterLab would print an error in its empty place.
_HIDE_DEAD_WIDGETS = "<style>.jp-OutputArea-output.jupyter-widgets:not(:has(*)) { display: none }</style>"


def sliders(draw: Callable[..., None], **controls: tuple[float, float, float] | list[str]) -> None:
    """Show what `draw` plots with its defaults. In a live notebook each control, a (least, most, step) or a list of
    choices, gets a slider that draws it anew.
    """
    if "COMBATLAB_OUT" in os.environ or "JPY_SESSION_NAME" not in os.environ:  # nobody is there to slide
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

    def picture() -> Any:
        draw(**{name: widget.value for name, widget in widgets.items()})
        image = io.BytesIO()
        plt.savefig(image, format="png", bbox_inches="tight")
        plt.close()
        return Image(image.getvalue())

    # The picture is an output of the cell and no part of a widget, so a saved notebook keeps it.
    box = ipywidgets.VBox(list(widgets.values()))
    display(box._repr_mimebundle_() | {"text/plain": "Run this cell for its sliders."}, raw=True)
    display(HTML(_HIDE_DEAD_WIDGETS))
    shown = display(picture(), display_id=True)
    for widget in widgets.values():
        widget.observe(lambda _: shown.update(picture()), "value")
    return None
