"""Writing files so that a crash leaves the old one or the new one, never half of one."""

import os
import re
import tempfile
import uuid
from pathlib import Path
from typing import TYPE_CHECKING

from combatlab.lab.errors import InputError

if TYPE_CHECKING:  # the command lists its notebooks without waiting for pandas
    import pandas as pd

PACKAGE = Path(__file__).resolve().parents[1]

# The source tree that this package runs from, with its published notebooks and figures; None in an installed wheel.
CHECKOUT = PACKAGE.parent if (PACKAGE.parent / "pyproject.toml").is_file() else None
NOTEBOOKS = (CHECKOUT or PACKAGE) / "notebooks"
PUBLISHED = (CHECKOUT or PACKAGE) / "figures"

# What editors and spreadsheets save. Among all of Python's codecs, a short file often fits a rare one best.
_ENCODINGS = "ascii utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 cp1250 cp1251 cp1252 cp932 gb18030 cp949"

UNFINISHED = ".unfinished"
_NUMBER = r"[+-]?([\d.,]+(e[+-]?\d+)?|inf)%?"
_ESTIMATE = re.compile(rf"{_NUMBER}( \({_NUMBER} to {_NUMBER}\))?")


def as_path(path: object) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"expected the name of a file, not {path!r:.80}")
    return Path(path).expanduser()


def read_text(path: Path) -> str:
    """A user's text file, in whichever encoding it was saved."""
    return decode(path)[0]


def decode(path: Path, encoding: str | None = None, cure: str = "save it as UTF-8") -> tuple[str, str]:
    """A file's text, and the encoding in which it was read: the one given, or else the likeliest."""
    try:
        content = path.read_bytes()
        if used := encoding or _likeliest_encoding(content):
            return content.decode(used), used
    except OSError as error:
        raise InputError(f"cannot read {path} ({error.strerror}): check its name") from None
    except LookupError:
        raise InputError(f"unknown encoding {encoding!r}: try utf-8, cp1252 or gb18030") from None
    except UnicodeError:
        pass
    raise InputError(f"{path} is not a text file that can be read: {cure}")


def _likeliest_encoding(content: bytes) -> str | None:
    import chardet

    telling = re.sub(rb"(?m)^[\a-~]+$", b"", content)  # plain rows of numbers would drown the few accented names
    return chardet.detect(telling, max_bytes=2**32, include_encodings=_ENCODINGS.split())["encoding"]


def write_atomically(path: Path, content: bytes | str) -> None:
    draft = path.with_name(f".{uuid.uuid4().hex}{UNFINISHED}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("wb") as file:
                file.write(content.encode() if isinstance(content, str) else content)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(
            f"cannot write {path} ({error.strerror}): free some space or choose another output folder"
        ) from None


def write_table(path: Path, table: "pd.DataFrame", *, index: bool = False) -> None:
    """Write a CSV file in which no text can become a spreadsheet's formula."""
    safe = table.map(_as_text).rename(index=_as_text, columns=_as_text)
    write_atomically(path, safe.to_csv(index=index, lineterminator="\n", float_format="%.6g"))


def _as_text(cell: object) -> object:
    risky = (
        isinstance(cell, str) and cell.startswith(("=", "+", "-", "@", "\t", "\r")) and not _ESTIMATE.fullmatch(cell)
    )
    return f"'{cell}" if risky else cell


def prepare_output(folder: Path) -> Path:
    """Make the output folder, and refuse one that cannot be written or that holds the published results."""
    folder = folder.expanduser().resolve()
    if folder == PUBLISHED.parent:
        raise InputError(f"{folder} holds the published results: choose another output folder, such as results")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise InputError(f"cannot write to {folder} ({error.strerror}): choose another output folder") from None
    return folder
