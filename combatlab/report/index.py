"""`index.html`, with each paper's answer, and a page for each paper with its figures, tables and claims."""

import contextlib
import json
import platform
from importlib.metadata import version
from pathlib import Path
from typing import Any

from combatlab import __version__
from combatlab.catalogue import TOUR, Notebook
from combatlab.lab.files import write_atomically
from combatlab.report.pages import TEMPLATES, write_missing_pages
from combatlab.report.papers import Results

FORMAT = 1


def note_run(out: Path, notebook: Notebook, *, scale: str, seed: int, seconds: float, problem: str | None) -> None:
    """Enter a notebook's run in `runs.json`, which outlasts the command so that later runs add to the report."""
    libraries = ", ".join(f"{name} {version(name)}" for name in ("numba", "numpy", "pandas", "scipy"))
    runs = _read_runs(out)
    runs[notebook.name] = {
        "title": notebook.title,
        "paper": notebook.paper,
        "scale": scale,
        "seed": seed,
        "seconds": round(seconds, 1),
        "problem": problem,
        "versions": f"combatlab {__version__}, Python {platform.python_version()}, {libraries}",
    }
    write_atomically(
        out / "runs.json", json.dumps({"format": FORMAT, "notebooks": dict(sorted(runs.items()))}, indent=1)
    )


def _read_runs(out: Path) -> dict[str, Any]:
    # The file only describes runs, so one that is missing or damaged is begun again.
    with contextlib.suppress(FileNotFoundError, ValueError, KeyError, TypeError):
        return dict(json.loads((out / "runs.json").read_bytes())["notebooks"])
    return {}


def write_index(out: Path) -> None:
    runs = _read_runs(out)
    names = dict.fromkeys(run["paper"] for run in runs.values() if run["paper"] != TOUR)
    papers = [Results(out / "figures" / name) for name in names]

    def write(page: str, template: str, runs: dict[str, Any], **values: Any) -> None:
        few = any(run["scale"] == "quick" for run in runs.values())
        write_atomically(out / page, TEMPLATES.get_template(template).render(runs=runs, few=few, **values))

    write("index.html", "index.html", runs, papers=papers)
    for results in papers:
        own = {notebook: run for notebook, run in runs.items() if run["paper"] == results.name}
        write(f"{results.name}.html", "paper.html", own, results=results)
    write_missing_pages(out / "notebooks")
