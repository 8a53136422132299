"""An executed notebook as a page that needs no script and no network: its formulas become MathML."""

import re
from pathlib import Path

import jinja2
import nbformat
from latex2mathml.converter import convert
from nbconvert import HTMLExporter
from nbconvert.filters.markdown_mistune import IPythonRenderer, MarkdownWithMath
from pygments.formatters import HtmlFormatter

from combatlab.lab.files import write_atomically

TEMPLATES = jinja2.Environment(loader=jinja2.PackageLoader("combatlab.report"), autoescape=True, trim_blocks=True)


class _Renderer(IPythonRenderer):
    def inline_math(self, body: str) -> str:
        return convert(body)

    def block_math(self, body: str) -> str:
        return convert(body, display="block")

    def link(self, text: str, url: str, title: str | None = None) -> str:
        return super().link(text, re.sub(r"^([\w-]+)\.ipynb", r"\1.html", url), title)


class _Exporter(HTMLExporter):
    def markdown2html(self, source: str) -> str:
        return MarkdownWithMath(renderer=_Renderer(escape=False, exclude_anchor_links=True)).render(source)


def write_page(notebook: Path) -> None:
    exporter = _Exporter(template_name="basic", exclude_input_prompt=True, exclude_output_prompt=True)
    body, _ = exporter.from_notebook_node(nbformat.read(notebook, as_version=4))
    code_style = HtmlFormatter().get_style_defs(".highlight")
    page = TEMPLATES.get_template("notebook.html").render(title=notebook.stem, body=body, code_style=code_style)
    write_atomically(notebook.with_suffix(".html"), page)
