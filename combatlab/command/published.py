"""The published results: running on their games, checking that the code still gives them, and renewing them."""

import random
import shutil
import tempfile
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from pathlib import Path
from typing import Any

import pandas as pd

from combatlab.command.catalogue import Notebook
from combatlab.command.execute import run_notebooks
from combatlab.command.report import note_replay, published_pages, write_index
from combatlab.lab.errors import InputError
from combatlab.lab.files import PUBLISHED, write_atomically
from combatlab.lab.jobs import Job
from combatlab.lab.store import SUFFIX, plain, read_games
from combatlab.lab.study import read_records, record_of


def run_published(
    notebooks: Sequence[Notebook], out: Path, sample: int, seed: int | None = None, **how: Any
) -> tuple[list[Notebook], list[str]]:
    """Run the notebooks on the published games, while up to `sample` games of each are played again.

    Returns the notebooks that failed, and each game that came out differently.
    """
    seed = random.randrange(10**6) if seed is None else seed
    replays: Future[dict[str, list[str]]] = Future()

    def replay() -> None:
        try:
            replays.set_result({n.name: list(replay_sample(PUBLISHED, n, sample, seed)) for n in notebooks})
        except BaseException as error:
            replays.set_exception(error)

    threading.Thread(target=replay, daemon=True).start()  # a daemon, so that Ctrl-C need not wait for the compiler
    failed = run_notebooks(notebooks, out, {}, published="require", **how)
    outcomes = [outcome for own in replays.result().values() for outcome in own]
    note_replay(out, replays.result())
    write_index(out)
    print(f"Played {len(outcomes)} of the published games again, chosen with seed {seed}", flush=True)
    return failed, [problem for problem in outcomes if problem]


def verify(notebooks: Sequence[Notebook], sample: int, seed: int | None) -> list[str]:
    """Every difference between the published results and a run on the published games."""
    with tempfile.TemporaryDirectory() as scratch:
        failed, problems = run_published(notebooks, Path(scratch), sample, seed)
        for notebook in notebooks:
            if notebook in failed:
                problems.append(f"{notebook.name} does not run on the published games")
            else:
                problems += compare_tables(PUBLISHED, Path(scratch) / "figures", notebook)
    return problems


def replay_sample(figures: Path, notebook: Notebook, sample: int, seed: int) -> Iterator[str]:
    """Play one game each of a few of the notebook's files again. Gives what is wrong with each; nothing, if nothing."""
    folder, chance = figures / notebook.paper, random.Random(f"{seed} {notebook.name}")
    files = [folder / name for name in record_of(folder, notebook.name).files if name.endswith(SUFFIX)]
    for file in chance.sample(files, min(sample, len(files))):
        try:
            header, rows = read_games(file)
            job = Job.from_description(file.name, header["job"])
        except (InputError, OSError) as error:
            yield str(error)
            continue
        game = chance.randrange(job.games)
        same = _same(rows[rows["game"] == game], plain(job.play(range(game, game + 1))))
        yield "" if same else f"game {game} of {file.name} comes out differently now"


def compare_tables(published: Path, recomputed: Path, notebook: Notebook) -> Iterator[str]:
    old, new = published / notebook.paper, recomputed / notebook.paper
    before, now = record_of(old, notebook.name), record_of(new, notebook.name)
    for name in sorted(set(before.files) ^ set(now.files)):
        yield f"{old / name} is {'no longer made' if name in before.files else 'not published'}"
    for name in before.files:
        if name.endswith(".csv") and name in now.files and not _same_table(old / name, new / name):
            yield f"{old / name} differs from the recomputed table"
    for name, key in ("claims", "claim"), ("conclusions", "conclusion"):
        if rows := [*getattr(before, name), *getattr(now, name)]:
            files = [file for file in (old / f"{name}.csv", new / f"{name}.csv") if file.exists()]
            tables = [pd.read_csv(file, dtype={"source": str, "paper": str}) for file in files]
            own = [table[table[key].isin({row[0] for row in rows})] for table in tables]
            if len(own) < 2 or not _same(*own):
                yield f"{old / name}.csv differs from the recomputed {name} of {notebook.name}"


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


def publish(notebooks: Sequence[Notebook], checkout: Path) -> bool:
    """Run each notebook at the standard scale, playing only the games that are not yet published. False if one fails.

    What it wrote then replaces what it published before, and the README's answers are written anew.
    """
    for notebook in notebooks:
        out = checkout / "results" / "publish" / notebook.name
        if run_notebooks([notebook], out, {}, published="renew"):
            return False
        copy_results(notebook, out, checkout)
    for page, text in published_pages(checkout).items():
        write_atomically(page, text)
    return True


def copy_results(notebook: Notebook, out: Path, checkout: Path) -> None:
    source, target = (root / "figures" / notebook.paper for root in (out, checkout))
    before = _files_in_use(target)
    for record in read_records(source):  # one, or none if the notebook saves nothing
        for name in record.files:
            if (source / name).exists():  # else these games were read from the published ones
                (target / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(source / name, target / name)
        record.save(target)
    for name in before - _files_in_use(target):
        (target / name).unlink(missing_ok=True)
    shutil.copyfile(out / "notebooks" / notebook.path.name, checkout / "notebooks" / notebook.path.name)


def _files_in_use(folder: Path) -> set[str]:
    return {name for record in read_records(folder) for name in record.files}
