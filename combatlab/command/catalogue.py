"""Finding notebooks by name, and reading what they declare without running them."""

import ast
import contextlib
import functools
import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from combatlab.lab.errors import InputError, unknown
from combatlab.lab.files import NOTEBOOKS
from combatlab.lab.parameters import declared_in, resolve

TOUR = "tour"  # in place of a paper, for the notebooks that visit all four


@dataclass(frozen=True)
class Notebook:
    path: Path
    title: str
    paper: str
    parameters_cell: str = ""
    code: tuple[str, ...] = ()

    @classmethod
    def read(cls, path: Path) -> "Notebook":
        try:
            content = json.loads(path.read_bytes())
            cells = [(cell, "".join(cell["source"])) for cell in content["cells"]]
            code = tuple(text for cell, text in cells if cell["cell_type"] == "code")
            tagged = [text for cell, text in cells if "parameters" in cell["metadata"].get("tags", ())]
            titles = [text for cell, text in cells if cell["cell_type"] == "markdown"]
        except (ValueError, LookupError, TypeError):
            raise InputError(f"{path} is not a Jupyter notebook: restore it, or move it elsewhere") from None
        title = titles[0].partition("\n")[0].lstrip("# ") if titles else path.stem
        papers = re.findall(r"""\bStudy\(\s*["'](.+?)["']""", "\n".join(code))
        paper = papers[0] if papers else content.get("metadata", {}).get("combatlab", {}).get("paper", "other")
        return cls(path, title, paper, "".join(tagged[:1]), code)

    @property
    def name(self) -> str:
        return self.path.stem

    @property
    def defaults(self) -> dict[str, Any]:
        return declared_in(self.parameters_cell)

    def limits(self) -> dict[str, Any]:
        """Those that the notebook gives its `Study`, if its imports alone can tell; else it checks them itself."""
        names: dict[str, Any] = {}
        limits: dict[str, Any] = {}
        for cell in self.code:
            with contextlib.suppress(Exception):  # the notebook's own faults are reported when it runs
                for node in ast.walk(ast.parse(cell)):
                    if isinstance(node, ast.ImportFrom) and str(node.module).startswith("combatlab"):
                        exec(ast.unparse(node), names)
                    elif isinstance(node, ast.Call) and ast.unparse(node.func) == "Study":
                        limits |= {
                            str(word.arg): eval(ast.unparse(word.value), names) for word in node.keywords if word.arg
                        }
            if "Study(" in cell:
                break
        return limits


def all_notebooks() -> list[Notebook]:
    """The numbered notebooks, in order. Users' scratch notebooks and JupyterLab's copies may lie beside them."""
    paths = sorted(NOTEBOOKS.glob("[0-9][0-9]_*.ipynb"))
    return [_read_once(path, path.stat().st_mtime_ns) for path in paths if "-Copy" not in path.stem]


@functools.cache
def _read_once(path: Path, changed: int) -> Notebook:
    return Notebook.read(path)


def find_notebooks(names: Sequence[str]) -> list[Notebook]:
    """The notebooks meant by `names`, in order; all that ship with the package if there is none.

    A name is any notebook's file, or a paper, or one of our notebooks' name, number, or name without the number.
    """
    notebooks = all_notebooks()
    meanings: dict[str, list[Notebook]] = {}
    for notebook in notebooks:
        number, _, words = notebook.name.partition("_")
        for spelling in (notebook.paper, notebook.name, number, words):
            meanings.setdefault(_plain(spelling), []).append(notebook)
    chosen = set() if names else set(notebooks)
    for name in names:
        if (file := Path(name)).suffix == ".ipynb" and file.is_file():
            chosen.add(Notebook.read(file.resolve()))
        elif _plain(name) in meanings:
            chosen.update(meanings[_plain(name)])
        elif file.suffix == ".ipynb":
            raise InputError(f"there is no file {name}: check its name and its folder")
        else:
            raise unknown("notebook", name, [word for n in notebooks for word in (n.paper, n.name)])
    if len({notebook.name for notebook in chosen}) < len(chosen):
        raise InputError("two of these notebooks have one name, and would overwrite each other's results: rename one")
    return sorted(chosen, key=lambda notebook: notebook.name)


def share_parameters(notebooks: Sequence[Notebook], parameters: Mapping[str, Any]) -> dict[Notebook, dict[str, Any]]:
    """For each notebook, those of `parameters` that it has and that differ from its defaults, checked."""
    known = {"scale", *(name for notebook in notebooks for name in notebook.defaults)}
    for name in parameters:
        if name not in known:
            if len(known) == 1:
                raise InputError(f"{notebooks[0].name} has no parameters: tag the cell that sets them `parameters`")
            raise unknown("parameter", name, sorted(known))
    plans = {}
    for notebook in notebooks:
        defaults = notebook.defaults
        given = {name: value for name, value in parameters.items() if name in defaults}
        checked = resolve(defaults, given, notebook.limits() if given.keys() - {"scale", "seed"} else {})
        # With nothing to change, papermill adds no cell, and the notebook comes out as it is published.
        plans[notebook] = {name: checked[name] for name in given if checked[name] != defaults[name]}
    return plans


def _plain(name: str) -> str:
    return Path(name).name.lower().removesuffix(".ipynb").replace("-", "_")
