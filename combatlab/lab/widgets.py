"""Sliders for readers who run a notebook, and a picture for those who only read it."""

import inspect
import os
from collections.abc import Callable
from typing import Any

import matplotlib.pyplot as plt


def sliders(draw: Callable[..., None], **controls: tuple[float, float, float] | list[str]) -> None:
    """Show what `draw` plots with its defaults. In a live notebook each control, a (least, most, step) or a list of
    choices, gets a slider that draws it anew.
    """

    def show(**values: Any) -> None:
        draw(**values)
        plt.show()

    # Runs that are saved to be read get the picture: a widget is dead without its kernel.
    if "COMBATLAB_OUT" in os.environ or "JPY_SESSION_NAME" not in os.environ:
        return show()

    import ipywidgets

    widgets = {}
    for name, control in controls.items():
        options = {"value": inspect.signature(draw).parameters[name].default, "continuous_update": False}
        if isinstance(control, list):
            widgets[name] = ipywidgets.SelectionSlider(options=control, **options)
        else:
            slider = ipywidgets.IntSlider if isinstance(control[2], int) else ipywidgets.FloatSlider
            widgets[name] = slider(min=control[0], max=control[1], step=control[2], **options)
    ipywidgets.interact(show, **widgets)
    return None
