"""An executed notebook as a page that needs no network: its formulas become MathML, and links stay in the report."""

import functools
import re
from pathlib import Path

import jinja2
import nbformat
import pygments
from bs4 import BeautifulSoup, Tag
from latex2mathml.converter import convert
from nbconvert import HTMLExporter
from nbconvert.filters.markdown_mistune import IPythonRenderer, MarkdownWithMath
from pygments.formatters import HtmlFormatter
from pygments.lexers.python import PythonLexer

from combatlab.command.catalogue import all_notebooks
from combatlab.lab.files import PACKAGE, write_atomically
from combatlab.lab.study import record_of

TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("combatlab.command"), autoescape=jinja2.select_autoescape(), trim_blocks=True
)
TEMPLATES.filters["text"] = lambda text: text.replace("<", "&lt;").replace("|", "&#124;")  # for Markdown
TEMPLATES.globals["code_style"] = HtmlFormatter().get_style_defs(".highlight")
_LONGEST_LABEL = 48  # characters; a longer cell is prose, and may wrap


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


def write_missing_pages(folder: Path) -> None:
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
