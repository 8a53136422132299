"""`combatlab run --sweep`: a run for each value of one parameter, and one tidy table of them all."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

import pandas as pd

from combatlab.command.catalogue import Notebook, share_parameters
from combatlab.command.execute import run_notebooks
from combatlab.lab.errors import InputError
from combatlab.lab.files import write_table
from combatlab.lab.study import record_of
from combatlab.lab.tables import estimates_last

MAX_VALUES = 1000


def sweep(
    notebooks: Sequence[Notebook], out: Path, parameters: Mapping[str, Any], name: str, words: str, **how: Any
) -> tuple[list[Notebook], str]:
    """Run each value into a folder of its own. Returns the notebooks that failed, and a line on what was made."""
    values = list(dict.fromkeys(word.strip() for word in words.split(",") if word.strip()))
    if not 1 <= len(values) <= MAX_VALUES:
        raise InputError(f"--sweep takes 1 to {MAX_VALUES:,} values, as in --sweep nodes 1000,5000")
    if name in ("out", "workers"):
        raise InputError(f"{name} changes no result: sweep a parameter that `combatlab list` shows, or seed")
    runs = {value: {**parameters, name: value} for value in values}
    for run in runs.values():
        share_parameters(notebooks, run)  # refuse a bad value before the first run starts
    if unaffected := [notebook.name for notebook in notebooks if name not in notebook.defaults]:
        raise InputError(f"{unaffected[0]} has no parameter {name!r}: name only notebooks that have it")

    failed, parts = set(), []
    for value, run in runs.items():
        folder = out / f"{name}={quote(value, safe='')}"
        print(folder.name, flush=True)
        lost = run_notebooks(notebooks, folder, run, **how)
        failed.update(lost)
        done = [notebook for notebook in notebooks if notebook not in lost]
        parts += [_tagged(table, name, run[name]) for notebook in done for table in _numbers(folder, notebook)]
    if parts:
        file = out / f"sweep_{name}.csv"
        write_table(file, estimates_last(pd.concat(parts)))
        return list(failed), f"The combined table is {file}, and each value's report is in its folder"
    if not failed:
        raise InputError(f"these notebooks save no table of estimates to gather: see each value's report in {out}")
    return list(failed), ""


def _numbers(out: Path, notebook: Notebook) -> Iterator[pd.DataFrame]:
    """The tidy twins of a notebook's tables. Labels are read as text, so that they are written as they were."""
    folder = out / "figures" / notebook.paper
    for file in record_of(folder, notebook.name).files:
        if file.startswith("numbers/"):
            table = pd.read_csv(folder / file, dtype=str, keep_default_na=False)
            yield _tagged(_tagged(table, "table", Path(file).stem), "notebook", notebook.name)


def _tagged(table: pd.DataFrame, name: str, value: object) -> pd.DataFrame:
    """With a new first column. A label of the same name is kept as `<name>_in_table`."""
    table = table.rename(columns={name: f"{name}_in_table"})
    table.insert(0, name, value)
    return table
