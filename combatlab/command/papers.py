"""The four papers as the report and the README introduce them, and what a folder of results says of each."""

import re
import tomllib
from pathlib import Path
from typing import NamedTuple

from combatlab.lab.claims import Claim, Conclusion
from combatlab.lab.study import read_records

PAPERS = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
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
