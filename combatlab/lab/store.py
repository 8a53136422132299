"""Games on disk: a gzipped CSV file for each finished job, and one for each batch of an unfinished job.

A file's first line is `# ` and a JSON header with the format version and the job's description. gzip's checksum
reveals a truncated file, and the header's range of games and count of rows one that was edited.
"""

import contextlib
import gzip
import io
import json
import shutil
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from combatlab.lab.errors import InputError
from combatlab.lab.files import as_path, write_atomically
from combatlab.lab.jobs import Job

FORMAT = 1
SUFFIX = ".csv.gz"
_TYPES = {"b": "bool", "i": "int64", "u": "int64", "f": "float64"}


class Store:
    """Reads and writes games in `folder`; finished jobs are also looked for in `published`, which is never written."""

    def __init__(self, folder: Path, published: Path | None = None) -> None:
        self.folder = folder
        self.published = published

    def find(self, job: Job) -> Path | None:
        files = (folder / (job.key + SUFFIX) for folder in (self.folder, self.published) if folder)
        return next((file for file in files if file.exists()), None)

    def load(self, job: Job) -> pd.DataFrame | None:
        file = self.find(job)
        if file is None:
            return None
        rows = _read_job(file, job)[1]
        shutil.rmtree(self._batches(job), ignore_errors=True)  # a run may have been killed before it cleared them
        return rows

    def load_batches(self, job: Job) -> Iterator[tuple[range, pd.DataFrame]]:
        for file in sorted(self._batches(job).glob(f"*{SUFFIX}")):
            # Another run of the same job may have finished it, and cleared its batches, since the listing.
            with contextlib.suppress(FileNotFoundError):
                header, rows = _read_job(file, job)
                yield range(*header["range"]), rows

    def save_batch(self, job: Job, games: range, rows: pd.DataFrame) -> None:
        try:
            write_games(self._batches(job) / f"{games.start}-{games.stop}{SUFFIX}", job.description, games, rows)
        except InputError:
            if self.find(job) is None:  # else another run cleared the folder under us, and nothing is lost
                raise

    def save(self, job: Job, rows: pd.DataFrame) -> None:
        write_games(self.folder / (job.key + SUFFIX), job.description, range(job.games), rows)
        shutil.rmtree(self._batches(job), ignore_errors=True)

    def _batches(self, job: Job) -> Path:
        return self.folder / f"{job.key}.batches"


def check_stored(folder: Path) -> None:
    """Refuse to go on if any stored file under `folder` is damaged or too new."""
    for file in sorted(folder.rglob(f"*{SUFFIX}")):
        with contextlib.suppress(FileNotFoundError):
            _open(file)


def read_games(file: Path | str) -> tuple[dict[str, Any], pd.DataFrame]:
    """A stored file's header and rows."""
    header, table = _open(as_path(file))
    blanks = {column: [""] for column, kind in header["columns"].items() if kind == "float64"}
    try:
        rows = pd.read_csv(io.BytesIO(table), dtype=header["columns"], keep_default_na=False, na_values=blanks)
        # 0.2.0 did not count the rows, so of its files only a missing game can be noticed.
        whole = len(rows) == header.get("rows", len(rows)) and set(rows["game"]) == set(range(*header["range"]))
    except (ValueError, KeyError, TypeError):
        whole = False
    if not whole:
        raise InputError(f"{file} has rows missing or damaged: delete it, and its games will be played again")
    return header, rows


def plain(rows: pd.DataFrame) -> pd.DataFrame:
    """`rows` in the four types that a file can hold, so that played and loaded games are alike."""
    return rows.astype({column: _TYPES.get(kind.kind, "str") for column, kind in rows.dtypes.items()})


def _read_job(file: Path, job: Job) -> tuple[dict[str, Any], pd.DataFrame]:
    header, rows = read_games(file)
    if header["job"] != job.description:
        raise InputError(f"{file} holds other games than its name says: delete it, and they will be played again")
    return header, rows


def _open(file: Path) -> tuple[dict[str, Any], bytes]:
    try:
        first_line, _, table = gzip.decompress(file.read_bytes()).partition(b"\n")
        header = json.loads(first_line.removeprefix(b"#"))
        too_new = header["format"] > FORMAT
    except (EOFError, gzip.BadGzipFile, zlib.error, ValueError, KeyError, TypeError):
        raise InputError(f"{file} is truncated or damaged: delete it, and its games will be played again") from None
    if too_new:
        raise InputError(f"{file} has format {header['format']}, and this version reads {FORMAT}: upgrade combatlab")
    return header, table


def write_games(file: Path, description: dict[str, Any], games: range, rows: pd.DataFrame) -> None:
    header = {
        "format": FORMAT,
        "job": description,
        "range": [games.start, games.stop],
        "rows": len(rows),
        "columns": {column: _TYPES.get(kind.kind, "str") for column, kind in rows.dtypes.items()},
    }
    text = f"# {json.dumps(header)}\n" + rows.to_csv(index=False, lineterminator="\n")
    write_atomically(file, gzip.compress(text.encode(), mtime=0))
