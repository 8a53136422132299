"""`index.html`: each paper's headline figure and claims, and how each notebook in the folder was run."""

import contextlib
import json
import platform
from collections import Counter
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

from combatlab import __version__
from combatlab.catalogue import Notebook
from combatlab.lab import claims
from combatlab.lab.files import write_atomically
from combatlab.lab.records import read_records
from combatlab.report.pages import TEMPLATES

FORMAT = 1


class _Paper(NamedTuple):
    title: str
    headline: str
    caption: str


_PAPERS = {
    "abstract-combat": _Paper(
        "Kovarsky and Buro: Heuristic Search Applied to Abstract Combat Games",
        "table_2_cumulative_win_ratios.png",
        "Each player's win ratio in the round robin, beside the paper's.",
    ),
    "step": _Paper(
        "Long, Perez-Liebana and Samothrakis: STEP, A Framework for Automated Point Cost Estimation",
        "table_4_wizard_wars_balance_loss.png",
        "The Balance Loss of Wizard Wars under each estimator's costs.",
    ),
    "robocode": _Paper(
        "Lu: Analysis of Robocode Robot Adaptive Confrontation Based on Zero-Sum Game",
        "fig_12_duels.png",
        "The paper's robot against its six opponents.",
    ),
    "simple-war-games": _Paper(
        "Kaiser: Learning to Play Complex Games",
        "extra_cross_play.png",
        "How each game's champion does at every game.",
    ),
}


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
    runs, sections = _read_runs(out), []
    for name in dict.fromkeys(run["paper"] for run in runs.values()):
        records = read_records(out / "figures" / name)
        files = sorted({file for record in records for file in record.files})
        judged = [claim for record in records for claim in record.claims]
        paper = _PAPERS.get(name, _Paper(name.capitalize(), "", ""))
        if paper.headline not in files:  # only some of the paper's notebooks were run
            first = next((file for file in files if file.endswith(".png")), "")
            paper = paper._replace(headline=first, caption=first)
        counts = Counter(claim.verdict for claim in judged)
        sections.append(
            {
                "name": name,
                "paper": paper,
                "runs": {notebook: run for notebook, run in runs.items() if run["paper"] == name},
                "claims": judged,
                "counts": {verdict: counts[verdict] for verdict in claims.VERDICTS},
                "files": [file for file in files if not file.startswith("data/")],
                "data": [file for file in files if file.startswith("data/")],
            }
        )
    page = TEMPLATES.get_template("index.html").render(sections=sections, runs=list(runs.values()))
    write_atomically(out / "index.html", page)
