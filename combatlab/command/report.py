"""The report's `index.html` and its page for each paper. The README's table and `docs/results.md` share its text."""

import contextlib
import json
import platform
import re
import tomllib
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

import mistune

from combatlab import __version__
from combatlab.command.catalogue import TOUR, Notebook
from combatlab.command.pages import TEMPLATES, write_missing_pages
from combatlab.lab.claims import OUTCOMES, Claim, Conclusion
from combatlab.lab.files import PUBLISHED, write_atomically
from combatlab.lab.study import read_records

FORMAT = 1  # of runs.json
PAPERS = tomllib.loads(Path(__file__).with_name("papers.toml").read_text(encoding="utf-8"))
_ROMAN = ("", "I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX")


class Exhibit(NamedTuple):
    """The files of one figure or table. What goes beyond the paper has no `number`."""

    stem: str
    number: str
    subject: str
    notebook: str
    files: dict[str, str]  # by what they hold, such as "picture"


class Results:
    """What the notebooks wrote into one paper's folder."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.name, self.records = folder, folder.name, read_records(folder)
        self.paper = PAPERS.get(self.name, {"short": self.name.capitalize()})
        self.files = {file: record.notebook for record in self.records for file in record.files}
        self.claims: list[Claim] = [claim for record in self.records for claim in record.claims]
        self.findings = [(text, record.notebook) for record in self.records for text in record.findings]
        conclusions = (conclusion for record in self.records for conclusion in record.conclusions)
        self.conclusions: list[Conclusion] = sorted(conclusions, key=lambda conclusion: conclusion.rank)
        # It is missing where only some of the paper's notebooks were run.
        self.headline = next((conclusion for conclusion in self.conclusions if conclusion.rank == 0), None)

    def stored_games(self) -> list[str]:
        """Those in this folder; a run on the published games leaves them where they are."""
        return [file for file in self.files if file.startswith("data/") and (self.folder / file).exists()]

    def exhibits(self) -> list[Exhibit]:
        found: dict[str, Exhibit] = {}
        for file, notebook in self.files.items():
            path = Path(file)
            if path.parent.name != "data":
                exhibit = found.setdefault(path.stem, Exhibit(path.stem, *self._title(path.stem), notebook, {}))
                kind = {".png": "picture", ".csv": "table", ".tex": "LaTeX"}.get(path.suffix, path.suffix[1:].upper())
                exhibit.files["numbers" if path.parent.name == "numbers" else kind] = file
        return [found[stem] for stem in sorted(found)]

    def _title(self, stem: str) -> tuple[str, str]:
        """`fig_04ab_rab_budget` is ("Figure 4 A, B", "rab budget"), and `fig_3_05_moves` is Figure 3.5."""
        match = re.match(r"(fig|table)_(\d+(?:_\d+)?)([a-z]*)_(.*)", stem)
        if not match:
            return "", stem.removeprefix("extra_").replace("_", " ")
        kind, digits, panels, subject = match.groups()
        number = ".".join(str(int(part)) for part in digits.split("_"))
        if kind == "table" and self.paper.get("roman") and number in map(str, range(len(_ROMAN))):
            number = _ROMAN[int(number)]
        title = f"{'Figure' if kind == 'fig' else 'Table'} {number} {', '.join(panels.upper())}"
        return title.strip(), subject.replace("_", " ")


def note_run(out: Path, notebook: Notebook, given: Mapping[str, Any], seconds: float, problem: str | None) -> None:
    """Enter a notebook's run in `runs.json`, which outlasts the command so that later runs add to the report."""
    libraries = ", ".join(f"{name} {version(name)}" for name in ("numba", "numpy", "pandas", "scipy"))
    runs = _read_runs(out)
    runs[notebook.name] = {
        "title": notebook.title,
        "paper": notebook.paper,
        "scale": given["scale"],
        "seed": given["seed"],
        "seconds": round(seconds, 1),
        "problem": problem,
        "versions": f"combatlab {__version__}, Python {platform.python_version()}, {libraries}",
    }
    _write_runs(out, runs)


def note_replay(out: Path, outcomes: Mapping[str, list[str]]) -> None:
    """Enter, for each notebook that ran on the published games, what was wrong with each game that was played again."""
    runs = _read_runs(out)
    _write_runs(out, runs | {name: runs[name] | {"replayed": own} for name, own in outcomes.items()})


def _write_runs(out: Path, runs: dict[str, Any]) -> None:
    content = {"format": FORMAT, "notebooks": dict(sorted(runs.items()))}
    write_atomically(out / "runs.json", json.dumps(content, indent=1))


def _read_runs(out: Path) -> dict[str, Any]:
    # The file only describes runs, so one that is missing or damaged is begun again.
    with contextlib.suppress(FileNotFoundError, ValueError, KeyError, TypeError):
        return dict(json.loads((out / "runs.json").read_bytes())["notebooks"])
    return {}


def answers(part: str, papers: list[Results], root: str, pages: str = "ipynb") -> str:
    """The `table` of answers, or their `details`, in Markdown. Links lead through `root` to the notebooks."""
    return str(getattr(TEMPLATES.get_template("answers.md").make_module({"root": root, "pages": pages}), part)(papers))


def published_pages(checkout: Path) -> dict[Path, str]:
    """The README and the page of results, with what lies between their markers written anew."""
    papers = [Results(checkout / "figures" / name) for name in PAPERS]
    pages = {}
    for name, part, root in ("README.md", "table", ""), ("docs/results.md", "details", "../"):
        page = (checkout / name).read_text(encoding="utf-8")
        before, _, after = re.split(r"(?s)(?<=<!-- written by make publish -->\n)(.*?)(?=<!-- end -->)", page)
        pages[checkout / name] = f"{before}\n{answers(part, papers, root).strip()}\n\n{after}"
    return pages


def write_index(out: Path) -> None:
    runs = _read_runs(out)
    names = dict.fromkeys(run["paper"] for run in runs.values() if run["paper"] != TOUR)
    papers = [Results(out / "figures" / name) for name in names]
    watch = [name for name in runs if _has_viewer(out / "notebooks" / f"{name}.html")]

    def as_html(part: str, papers: list[Results]) -> str:
        text = str(mistune.html(answers(part, papers, "", "html")))
        return re.sub(f"<strong>({'|'.join(OUTCOMES)})</strong>", r'<b class="verdict \1">\1</b>', text)

    def write(page: str, template: str, runs: dict[str, Any], **values: Any) -> None:
        values |= {"runs": runs, "as_html": as_html, "watch": [name for name in watch if name in runs]}
        values["few"] = any(run["scale"] == "quick" for run in runs.values())
        write_atomically(out / page, TEMPLATES.get_template(template).render(values))

    published = {name: Results(PUBLISHED / name) for name in names}
    write("index.html", "index.html", runs, papers=papers, published=list(published.values()))
    for results in papers:
        own = {notebook: run for notebook, run in runs.items() if run["paper"] == results.name}
        write(f"{results.name}.html", "paper.html", own, results=results, published=published[results.name])
    write_missing_pages(out / "notebooks")


def _has_viewer(page: Path) -> bool:
    return page.exists() and b'id="watch"' in page.read_bytes()
