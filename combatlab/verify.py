"""Checking the published results: are the games today's games, and do the tables and claims follow from them?"""

import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from combatlab.catalogue import Notebook
from combatlab.execute import run_notebooks
from combatlab.lab.errors import InputError
from combatlab.lab.files import CHECKOUT
from combatlab.lab.jobs import Job
from combatlab.lab.records import Record, read_records
from combatlab.lab.store import SUFFIX, plain, read_games


def verify(notebooks: Sequence[Notebook], sample: int, seed: int | None) -> list[str]:
    """Every difference found. `sample` games are replayed for each notebook."""
    if CHECKOUT is None:
        raise InputError("an installed copy holds no published results: run verify in a checkout of combatlab")
    seed = int(np.random.default_rng().integers(10**6)) if seed is None else seed
    print(f"Replaying up to {sample} games of each notebook, chosen with --seed {seed}", flush=True)
    problems: list[str] = []
    random = np.random.default_rng(seed)
    for notebook in notebooks:
        problems += replay_sample(CHECKOUT / "figures", notebook, sample, random)
    print("Recomputing the tables and claims from the published games", flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        failed = run_notebooks(notebooks, Path(scratch), {}, published="require")
        for notebook in notebooks:
            if notebook in failed:
                problems.append(f"{notebook.name} does not run on the published games")
            else:
                problems += compare_tables(CHECKOUT / "figures", Path(scratch) / "figures", notebook)
    return problems


def replay_sample(figures: Path, notebook: Notebook, sample: int, random: np.random.Generator) -> Iterator[str]:
    """Check that all the notebook's stored games are of today's version, and replay one game each of a few files."""
    folder = figures / notebook.paper
    files = [folder / name for name in _record(folder, notebook).files if name.endswith(SUFFIX)]
    chosen = set(random.permutation(len(files))[:sample].tolist())
    for index, file in enumerate(files):
        try:
            header, rows = read_games(file)
            job = Job.from_description(file.name, header["job"])
        except (InputError, OSError) as error:
            yield str(error)
            continue
        if index in chosen:
            game = int(random.choice(rows["game"].unique()))
            if not _same(rows[rows["game"] == game], plain(job.play(range(game, game + 1)))):
                yield f"game {game} of {file} comes out differently now"


def compare_tables(published: Path, recomputed: Path, notebook: Notebook) -> Iterator[str]:
    old, new = published / notebook.paper, recomputed / notebook.paper
    before, now = _record(old, notebook), _record(new, notebook)
    for name in sorted(set(before.files) ^ set(now.files)):
        yield f"{old / name} is {'no longer made' if name in before.files else 'not published'}"
    for name in before.files:
        if name.endswith(".csv") and name in now.files and not _same_table(old / name, new / name):
            yield f"{old / name} differs from the recomputed table"
    for name, key in ("claims", "claim"), ("conclusions", "conclusion"):
        if rows := [*getattr(before, name), *getattr(now, name)]:
            tables = [pd.read_csv(file) for file in (old / f"{name}.csv", new / f"{name}.csv") if file.exists()]
            own = [table[table[key].isin({row[0] for row in rows})] for table in tables]
            if len(own) < 2 or not _same(*own):
                yield f"{old / name}.csv differs from the recomputed {name} of {notebook.name}"


def _record(folder: Path, notebook: Notebook) -> Record:
    records = (record for record in read_records(folder) if record.notebook == notebook.name)
    return next(records, Record(notebook.name, {}))


def _same_table(old: Path, new: Path) -> bool:
    return old.exists() and _same(pd.read_csv(old), pd.read_csv(new))


def _same(stored: pd.DataFrame, fresh: pd.DataFrame) -> bool:
    """Equal but for the last digits of floats, which differ between machines, and for measured times."""
    tables = (table.filter(regex=r"(?<!_seconds)$").reset_index(drop=True) for table in (stored, fresh))
    try:
        pd.testing.assert_frame_equal(*tables, check_dtype=False, check_exact=False, rtol=1e-6, atol=1e-9)
    except AssertionError:
        return False
    return True
