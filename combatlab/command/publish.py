"""`python -m combatlab.command.publish [NAME ...]`: bring the checkout's notebooks and figures up to date.

Each notebook runs at the standard scale into `results/publish/<notebook>`, playing only the games that are not yet
published. What it wrote then replaces what it published before, and the README's answers are written anew.
"""

import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

from combatlab.command.catalogue import Notebook, find_notebooks
from combatlab.command.cli import guarded
from combatlab.command.execute import run_notebooks
from combatlab.command.report import published_pages
from combatlab.lab.errors import InputError
from combatlab.lab.files import CHECKOUT, write_atomically
from combatlab.lab.study import read_records


def publish(names: Sequence[str]) -> int:
    if CHECKOUT is None:
        raise InputError("publishing needs a checkout of combatlab, not an installed copy")
    for notebook in find_notebooks(names):
        out = CHECKOUT / "results" / "publish" / notebook.name
        if run_notebooks([notebook], out, {}, published="renew"):
            return 1
        copy_results(notebook, out, CHECKOUT)
    for page, text in published_pages(CHECKOUT).items():
        write_atomically(page, text)
    return 0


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


if __name__ == "__main__":
    sys.exit(guarded(lambda: publish(sys.argv[1:])))
