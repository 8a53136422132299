"""The report, which needs no network: `index.html`, and a page for each paper and for each notebook.

The README's table and `docs/results.md` share its text.
"""

import contextlib
import functools
import json
import platform
import re
import tomllib
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
import mistune
import nbformat
import pygments
from bs4 import BeautifulSoup, Tag
from latex2mathml.converter import convert
from nbconvert import HTMLExporter
from nbconvert.filters.markdown_mistune import IPythonRenderer, MarkdownWithMath
from pygments.formatters import HtmlFormatter
from pygments.lexers.python import PythonLexer

from combatlab import __version__
from combatlab.command.catalogue import TOUR, Notebook, all_notebooks
from combatlab.lab.claims import OUTCOMES, Claim, Conclusion
from combatlab.lab.files import PACKAGE, PUBLISHED, write_atomically
from combatlab.lab.study import read_records, record_of

FORMAT = 1  # of runs.json
PAPERS = tomllib.loads(Path(__file__).with_name("papers.toml").read_text(encoding="utf-8"))
_ROMAN = ("", "I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX")

TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("combatlab.command"), autoescape=jinja2.select_autoescape(), trim_blocks=True
)
TEMPLATES.filters["text"] = lambda text: text.replace("<", "&lt;").replace("|", "&#124;")  # for Markdown
TEMPLATES.globals["code_style"] = HtmlFormatter().get_style_defs(".highlight")
_LONGEST_LABEL = 48  # characters; a longer cell is prose, and may wrap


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
    _write_missing_pages(out / "notebooks")


def _has_viewer(page: Path) -> bool:
    return page.exists() and b'id="watch"' in page.read_bytes()


class _Renderer(IPythonRenderer):
    def inline_math(self, body: str) -> str:
        return _mathml(body, "inline")

    def block_math(self, body: str) -> str:
        return _mathml(body, "block")


def _mathml(tex: str, display: str) -> str:
    """The converter sets a name such as cos with no space around it, and keeps the backslash of those it lacks."""
    return re.sub(
        r"<m[io]>\\?([a-z]{2,})</m[io]>", r'<mo lspace="0.17em" rspace="0.17em">\1</mo>', convert(tex, display=display)
    )


class _Exporter(HTMLExporter):
    def markdown2html(self, source: str) -> str:
        return MarkdownWithMath(renderer=_Renderer(escape=False, exclude_anchor_links=True)).render(source)


@functools.cache
def _exporter() -> _Exporter:  # it compiles its templates once
    return _Exporter(template_name="basic", exclude_input_prompt=True, exclude_output_prompt=True)


def write_page(notebook: Path) -> None:
    """An executed notebook as a page: its formulas become MathML, and its links stay in the report."""
    body = BeautifulSoup(_exporter().from_notebook_node(nbformat.read(notebook, as_version=4))[0], "html.parser")
    for table in body.find_all("table"):
        _tidy_table(table)
    for link in body.find_all("a", href=True):
        _keep_in_report(link, notebook.parent.parent)
    _add_anchors(body, notebook)
    names = [shipped.name for shipped in all_notebooks()]
    page = TEMPLATES.get_template("notebook.html").render(
        title=body.h1.get_text() if body.h1 else notebook.stem,
        name=notebook.stem,
        previous=max((name for name in names if name < notebook.stem), default=None),
        next=min((name for name in names if name > notebook.stem), default=None),
        body=str(body),
    )
    write_atomically(notebook.with_suffix(".html"), page)


def _write_missing_pages(folder: Path) -> None:
    """A page for each notebook that was not run, so that no link between pages is dead."""
    for notebook in all_notebooks():
        if not (page := folder / f"{notebook.name}.html").exists():
            write_atomically(page, TEMPLATES.get_template("not_run.html").render(notebook=notebook))


def _add_anchors(body: Tag, notebook: Path) -> None:
    """Let a link land on the first game to watch, on a figure, or on the cell that names a table."""
    folders = notebook.parents[1].glob("figures/*/")
    files = {file for folder in folders for file in record_of(folder, notebook.stem).files}
    places = {"watch": body.select_one(".combatlab-viewer")}
    cells = {cell.get_text(): cell for cell in body.select(".code_cell")}
    for stem in sorted({Path(file).stem for file in files if "/" not in file}):
        # A name may be put together in the code, so its longest beginning is looked for.
        naming = (cell for end in range(len(stem), 5, -1) for text, cell in cells.items() if f'"{stem[:end]}' in text)
        places[stem] = body.find("img", alt=stem.replace("_", " ")) or next(naming, None)
    for name, place in places.items():
        if place:
            place.insert_before(Tag(name="div", attrs={"id": name}))


def _tidy_table(table: Tag) -> None:
    if style := table.find_previous_sibling("style"):  # pandas sets headings to the right of their numbers
        style.decompose()
    for cell in table.find_all(["td", "th"]):
        text = cell.get_text()
        if len(text) > _LONGEST_LABEL:
            cell["class"] = "prose"
        elif text in ("NaN", "<NA>"):
            cell.string = ""
        elif re.fullmatch(r"-?\d+\.\d{6}", text):  # pandas pads a column to six decimals
            cell.string = f"{float(text):.6g}" if abs(float(text)) < 1e6 else text.partition(".")[0]


def _keep_in_report(link: Tag, out: Path) -> None:
    target = str(link["href"])
    if re.match(r"[\w-]+\.ipynb", target):
        link["href"] = target.replace(".ipynb", ".html", 1)
    elif (code := re.fullmatch(r"\.\./combatlab/([\w/]+\.py)", target)) and (PACKAGE / code[1]).is_file():
        listing = pygments.highlight((PACKAGE / code[1]).read_text(encoding="utf-8"), PythonLexer(), HtmlFormatter())
        name = f"{code[1].replace('/', '.')}.html"
        page = TEMPLATES.get_template("source.html").render(title=f"combatlab/{code[1]}", body=listing)
        write_atomically(out / "source" / name, page)
        link["href"] = f"../source/{name}"
    elif target.startswith("../") and not target.startswith("../figures/"):  # the manual is no part of a report
        link.unwrap()
