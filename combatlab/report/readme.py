"""The README's answers, which are written from the published conclusions so that they cannot fall behind."""

import re
from pathlib import Path

from combatlab.report.papers import PAPERS, Results


def with_answers(readme: str, figures: Path) -> str:
    """The README with what lies between its markers written anew."""
    papers = [Results(figures / name) for name in PAPERS]
    answers = [
        f"### {results.paper.question}\n\n*{results.paper.title}.* {headline.conclusion.rstrip('.')}: "
        f"**{headline.verdict}**. {headline.evidence} ({_link(headline.notebook)})\n\n"
        f'<img src="figures/{results.name}/{results.paper.figure}" alt="{results.paper.caption}" width="620">\n'
        for results in papers
        if (headline := results.headline)
    ]
    others = [
        f"| [{results.paper.short}](figures/{results.name}/conclusions.csv) | {conclusion.conclusion} "
        f"| [{conclusion.verdict}](notebooks/{conclusion.notebook}.ipynb) |"
        for results in papers
        for conclusion in results.conclusions
        if conclusion is not results.headline
    ]
    findings = [f"- {text} ({_link(notebook)})" for results in papers for text, notebook in results.findings]
    parts = {
        "answers": answers,
        "conclusions": ["| paper | conclusion | verdict |", "| --- | --- | --- |", *others],
        "findings": findings,
    }
    between_markers = r"(?s)(<!-- (\w+): written by make publish -->\n).*?(<!-- end -->)"
    return re.sub(between_markers, lambda match: "\n".join([match[1], *parts[match[2]], "", match[3]]), readme)


def _link(notebook: str) -> str:
    return f"[notebook {notebook.partition('_')[0]}](notebooks/{notebook}.ipynb)"
