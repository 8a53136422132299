"""A notebook's link to the disk: its games, figures, tables and claims.

The command steers a notebook through the environment, so that no machine's details enter the notebook itself:
COMBATLAB_OUT and COMBATLAB_WORKERS stand in for `out` and `workers`, COMBATLAB_SCHEDULER is a Dask scheduler's address,
COMBATLAB_FORMATS lists what to write beside PNG and CSV (`pdf,svg,latex`),
COMBATLAB_NOTEBOOK is the notebook's present name, and COMBATLAB_PUBLISHED is `ignore` (never read the published games),
`require` (play nothing that is not published) or `renew` (this run will be published).
"""

import io
import json
import math
import os
import re
from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import pandas as pd
from filelock import FileLock
from IPython.display import Image, display
from matplotlib.figure import Figure

from combatlab.lab.claims import INCONCLUSIVE, UNDECIDED, Claim, Conclusion, claims_table, conclusions_table
from combatlab.lab.cluster import connect
from combatlab.lab.errors import InputError, check_choice
from combatlab.lab.files import PUBLISHED, prepare_output, write_atomically, write_table
from combatlab.lab.jobs import Job
from combatlab.lab.parameters import SCALES, read_value, resolve, settle
from combatlab.lab.runner import count_workers, run_jobs
from combatlab.lab.store import SUFFIX, Store, check_stored
from combatlab.lab.style import GREY, use_style
from combatlab.lab.tables import as_latex, numbers_behind
from combatlab.lab.teaching import say

FORMAT = 1  # of a record
FORMATS = ("png", "pdf", "svg", "latex")
_TOO_FEW = "The quick scale plays too few games for a verdict."
# Without these a file would differ from one run to the next.
_UNDATED: dict[str, dict[str, None]] = {"png": {"Software": None}, "pdf": {"CreationDate": None}, "svg": {"Date": None}}


@dataclass
class Record:
    """What a notebook last wrote into a paper's folder, as kept in `runs/<notebook>.json`."""

    notebook: str
    settings: dict[str, Any]
    files: list[str] = field(default_factory=list)  # relative to the paper's folder
    claims: list[Claim] = field(default_factory=list)
    conclusions: list[Conclusion] = field(default_factory=list)
    findings: list[str] = field(default_factory=list)  # beyond the paper

    def save(self, folder: Path) -> None:
        """Write the record, and the paper's `claims.csv` and `conclusions.csv` from all its records."""
        text = json.dumps({"format": FORMAT, **asdict(self)}, indent=1) + "\n"
        write_atomically(folder / "runs" / f"{self.notebook}.json", text)
        with FileLock(folder / ".claims.lock"):  # notebooks of one paper may run side by side
            records = read_records(folder)
            write_table(folder / "claims.csv", claims_table(claim for record in records for claim in record.claims))
            if conclusions := [conclusion for record in records for conclusion in record.conclusions]:
                write_table(folder / "conclusions.csv", conclusions_table(conclusions))
            else:
                (folder / "conclusions.csv").unlink(missing_ok=True)


def read_records(folder: Path) -> list[Record]:
    return [_read(file) for file in sorted(folder.glob("runs/*.json"))]


def record_of(folder: Path, notebook: str) -> Record:
    """An empty one, if the notebook has written nothing there."""
    file = folder / "runs" / f"{notebook}.json"
    return _read(file) if file.exists() else Record(notebook, {})


def _read(file: Path) -> Record:
    try:
        content = json.loads(file.read_bytes())
        if content["format"] <= FORMAT:
            claims = [Claim(*claim) for claim in content["claims"]]
            conclusions = [Conclusion(*row) for row in content.get("conclusions", [])]
            findings = content.get("findings", [])
            return Record(content["notebook"], content["settings"], content["files"], claims, conclusions, findings)
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{file} is truncated or damaged: delete it, and run its notebook again") from None
    raise InputError(f"{file} has format {content['format']}, and this version reads {FORMAT}: upgrade combatlab")


class Study:
    """A notebook's parameters, checked and settled in its `globals()`, and its folder, `<out>/figures/<paper>`.

    `limits` are those of `parameters.resolve`. `out` defaults to `results` in the current folder.
    """

    def __init__(self, paper: str, notebook: str, variables: dict[str, Any], /, **limits: Any) -> None:
        self._defaults, values = settle(variables, limits)
        self.notebook = os.environ.get("COMBATLAB_NOTEBOOK", notebook)
        self.scale, self._limits = values["scale"], limits
        self.workers = count_workers(values.pop("workers") or read_value(os.environ.get("COMBATLAB_WORKERS", "None")))
        out = prepare_output(Path(values.pop("out") or os.environ.get("COMBATLAB_OUT") or "results"))
        if not re.fullmatch(r"\w[\w .-]*", paper) or paper == "index":
            raise InputError(f"a study's name becomes a folder's, and {paper!r} cannot: use letters, digits and dashes")
        self.folder = out / "figures" / paper
        check_folder(self.folder)

        self._formats = check_formats(os.environ.get("COMBATLAB_FORMATS", ""))
        self._published = os.environ.get("COMBATLAB_PUBLISHED")
        self._store = Store(self.folder / "data", None if self._published == "ignore" else PUBLISHED / paper / "data")
        self._record = Record(self.notebook, json.loads(json.dumps(values, default=repr)))
        self._record.save(self.folder)
        published = record_of(PUBLISHED / paper, notebook).settings
        self.as_published = self._published == "renew" or self._record.settings == published

        use_style()
        # nbval cannot check what pandas hides behind "...".
        for option in ("max_rows", "max_columns", "max_colwidth"):
            pd.set_option(f"display.{option}", None)
        pd.set_option("display.float_format", lambda x: format(x, ".0f" if abs(x) >= 1e5 else ".5g"))

    def play(self, jobs: Sequence[Job], title: str = "playing") -> pd.DataFrame:
        """The jobs' games, from the store or else played now; `title` heads the progress line."""
        for job in jobs:
            if self._published == "require" and self._store.find(job) is None:
                raise InputError(f"the games {job.key} are not published: run make publish")
        scheduler = os.environ.get("COMBATLAB_SCHEDULER")
        with connect(scheduler) if scheduler else nullcontext((None, self.workers)) as (executor, workers):
            games = run_jobs(jobs, workers=workers, store=self._store, executor=executor, title=title)
        self._note(f"data/{job.key}{SUFFIX}" for job in jobs)
        return games

    def figure(self, name: str, figure: Figure) -> None:
        """Save `<name>.png`, and any vector formats that were asked for, and show it."""
        if self.scale == "quick":
            figure.text(1, 1, "quick scale: few games", ha="right", va="bottom", color=GREY, fontsize=8)
        images = {kind: io.BytesIO() for kind in _UNDATED if kind in ("png", *self._formats)}
        for kind, image in images.items():
            figure.savefig(image, format=kind, bbox_inches="tight", metadata=_UNDATED[kind])
            self.file(f"{name}.{kind}", image.getvalue())
        plt.close(figure)
        display(Image(images["png"].getvalue(), alt=name.replace("_", " ")))

    def table(self, name: str, table: pd.DataFrame, numbers: pd.DataFrame | None = None) -> pd.DataFrame:
        """Save `<name>.csv`, with the index if it has a name, and return the table to be shown.

        `numbers/<name>.csv` gets the summary behind it: `numbers`, or the one from which `tables.grid` made it.
        That file, and the table's LaTeX, carry the parameters.
        """
        write_table(self.folder / f"{name}.csv", table, index=any(table.index.names))
        files = [f"{name}.csv"]
        parameters = " ".join(f"{key}={value}" for key, value in self._record.settings.items())
        if (tidy := numbers_behind(table, numbers)) is not None:
            files.append(f"numbers/{name}.csv")
            tidy.insert(0, "parameters", parameters)
            write_table(self.folder / files[-1], tidy.replace([-math.inf, math.inf], math.nan))
        if "latex" in self._formats:
            self.file(f"{name}.tex", as_latex(table, f"{self.notebook}: {parameters}"))
        self._note(files)
        return table

    def file(self, name: str, content: bytes | str) -> None:
        """Save any other file, such as an animation."""
        write_atomically(self.folder / name, content)
        self._note([name])

    def claims(self, claims: Iterable[Claim]) -> pd.DataFrame:
        """Enter claims in the paper's `claims.csv`, and return them to be shown. A claim entered again is replaced."""
        new = [claim._replace(verdict=INCONCLUSIVE) if self.scale == "quick" else claim for claim in claims]
        self._record.claims = list({(c.claim, c.source): c for c in [*self._record.claims, *new]}.values())
        self._record.save(self.folder)
        return claims_table(new)

    def conclusions(self, conclusions: Iterable[Conclusion]) -> pd.DataFrame:
        """Enter conclusions in the paper's `conclusions.csv`, and return them to be shown."""
        new = [conclusion._replace(notebook=self.notebook) for conclusion in conclusions]
        if self.scale == "quick":
            new = [row._replace(verdict=UNDECIDED, evidence=_TOO_FEW, why="") for row in new]
        self._record.conclusions = list({c.conclusion: c for c in [*self._record.conclusions, *new]}.values())
        self._record.save(self.folder)
        return conclusions_table(new).drop(columns="notebook").set_index("conclusion")

    def parameters(self) -> pd.DataFrame:
        """What each of the notebook's own parameters is in this run, and by default at each scale."""
        runs = {"this run": self._record.settings}
        runs |= {scale: resolve(self._defaults, {"scale": scale}, self._limits) for scale in SCALES}
        words = {run: {name: _in_words(own[name]) for name in runs["this run"]} for run, own in runs.items()}
        return pd.DataFrame(words).drop(index="scale").rename_axis("parameter")

    say = staticmethod(say)

    def remark(self, text: str) -> None:
        """Show prose on the published results, unless this run has other parameters."""
        if self.as_published:
            say(text)

    def finding(self, text: str) -> None:
        """Show a sentence on what was found beyond the paper, and keep it for the report's front page."""
        text = " ".join(text.split())
        if self.scale != "quick":
            self._record.findings = list(dict.fromkeys([*self._record.findings, text]))
            self._record.save(self.folder)
        say(text)

    def _note(self, files: Iterable[str]) -> None:
        self._record.files = sorted({*self._record.files, *files})
        self._record.save(self.folder)


def _in_words(value: object) -> str:
    return ", ".join(map(_in_words, value)) if isinstance(value, list) else "not set" if value is None else str(value)


def check_formats(words: str) -> list[str]:
    return [check_choice("format", word, FORMATS) for word in words.split(",") if word.strip()]


def check_folder(folder: Path) -> None:
    """Refuse a paper's output folder that holds a damaged file, before any long work starts."""
    check_stored(folder / "data")
    read_records(folder)
