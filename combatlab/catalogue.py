"""The notebooks that ship with the package, and finding them by name."""

import functools
import importlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from combatlab.lab.errors import InputError, unknown
from combatlab.lab.files import NOTEBOOKS
from combatlab.lab.parameters import COMMON, declared_in, resolve
from combatlab.lab.settings import Settings

TOUR = "tour"  # in place of a paper, for the notebooks that visit all four


@dataclass(frozen=True)
class Notebook:
    path: Path
    title: str
    paper: str
    settings_path: str  # "module:Class"
    cell: str

    @classmethod
    def read(cls, path: Path) -> "Notebook":
        try:
            content = json.loads(path.read_bytes())
            about = content["metadata"]["combatlab"]
            title = "".join(content["cells"][0]["source"]).partition("\n")[0].lstrip("# ")
            return cls(
                path,
                title,
                about["paper"],
                about.get("settings", ""),
                next("".join(c["source"]) for c in content["cells"] if "parameters" in c["metadata"].get("tags", ())),
            )
        except (ValueError, LookupError):
            raise InputError(f"{path} is not a combatlab notebook: restore it, or move it elsewhere") from None

    @property
    def name(self) -> str:
        return self.path.stem

    @property
    def defaults(self) -> dict[str, Any]:
        return declared_in(self.cell)

    @property
    def settings(self) -> type[Settings]:
        module, _, name = self.settings_path.partition(":")
        return getattr(importlib.import_module(module), name)


def all_notebooks() -> list[Notebook]:
    """The numbered notebooks, in order. Users' scratch notebooks and JupyterLab's copies may lie beside them."""
    paths = sorted(NOTEBOOKS.glob("[0-9][0-9]_*.ipynb"))
    return [_read_once(path, path.stat().st_mtime_ns) for path in paths if "-Copy" not in path.stem]


@functools.cache
def _read_once(path: Path, changed: int) -> Notebook:
    return Notebook.read(path)


def find_notebooks(names: Sequence[str]) -> list[Notebook]:
    """The notebooks meant by `names`, in order; all of them if there is none.

    A name is a paper, or a notebook's name, number or file, or its name without the number.
    """
    notebooks = all_notebooks()
    meanings: dict[str, list[Notebook]] = {}
    for notebook in notebooks:
        number, _, words = notebook.name.partition("_")
        for spelling in (notebook.paper, notebook.name, number, words):
            meanings.setdefault(_plain(spelling), []).append(notebook)
    chosen = set()
    for name in names:
        if _plain(name) not in meanings:
            raise unknown("notebook", name, [word for n in notebooks for word in (n.paper, n.name)])
        chosen.update(meanings[_plain(name)])
    return [notebook for notebook in notebooks if notebook in chosen or not names]


def share_parameters(notebooks: Sequence[Notebook], parameters: Mapping[str, Any]) -> dict[Notebook, dict[str, Any]]:
    """For each notebook, those of `parameters` that it has, checked."""
    known = {name for notebook in notebooks for name in notebook.defaults}
    for name in parameters:
        if name not in known:
            raise unknown("parameter", name, sorted(known))
    plans = {}
    for notebook in notebooks:
        values = {name: value for name, value in parameters.items() if name in notebook.defaults}
        old = notebook.settings_path and "from_notebook" in notebook.path.read_text()
        checked = (
            notebook.settings.parse(values).model_dump(mode="json") if old else resolve(notebook.defaults, values, {})
        )
        # With nothing to change, papermill adds no cell, and the notebook comes out as it is published.
        plans[notebook] = {name: checked[name] for name in values if checked[name] != COMMON.get(name)}
    return plans


def _plain(name: str) -> str:
    return Path(name).name.lower().removesuffix(".ipynb").replace("-", "_")
