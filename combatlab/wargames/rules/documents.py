"""The YAML that definitions and weights are written in. A faulty value is refused with its line."""

import contextlib
import functools
import json
import re
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

import yaml

from combatlab.lab.errors import InputError, check_choice, unknown
from combatlab.lab.files import PACKAGE, as_path, read_text, write_atomically

FORMAT = 1
MAX_BYTES = 100_000

_SPELLINGS = {"defense": "defence", "armor": "armour", "hitpoints": "hit_points", "hp": "hit_points"}
# What word processors make of quotes, minus signs and spaces.
_PUNCTUATION = str.maketrans("\u2018\u2019\u201c\u201d\u2212\u2013\u00a0", "''\"\"-- ")
_QUOTED_OR_NOT = re.compile(r'("(?:[^"\\\n]|\\.)*")|[^"]+')


class Entry(NamedTuple):
    """A named value in a file. Each method reads it as one kind of value, and refuses it if it is not."""

    name: str
    node: yaml.Node
    source: str
    line: int

    def error(self, cause: object) -> InputError:
        return InputError(f"{self.source}, line {self.line}: {cause}")

    def as_typed(self) -> str:
        if not isinstance(self.node, yaml.ScalarNode):
            raise self.error(f"{self.name} must be a single value, not a list or a group")
        return self.node.value

    def text(self, pattern: str = ".*", demand: str = "") -> str:
        """Tidied text. If it does not match the pattern, the message says that it must meet the `demand`."""
        if not re.fullmatch(pattern, text := _tidy(self.as_typed())):
            raise self.error(f"{self.name} must {demand}")
        return text

    def note(self) -> str:
        """Free text, even where YAML has taken it for a list or a group."""
        return _tidy(self.node.value if isinstance(self.node, yaml.ScalarNode) else yaml.serialize(self.node))

    def whole(self, low: int, high: int, hint: str = "") -> int:
        """It refuses 1.000, which may mean one or a thousand."""
        text = self.text()
        if not re.fullmatch(r"[-+]?[0-9]{1,12}(\.0{1,2})?", text) or not low <= float(text) <= high:
            raise self.error(f"{self.name} must be a whole number from {low} to {high}, not {text[:40]!r}{hint}")
        return int(float(text))

    def choice(self, kind: str, choices: Collection[str]) -> str:
        text = self.text()
        try:
            return check_choice(kind, text, choices)
        except InputError as error:
            raise self.error(error) from None

    def one_or_more(self) -> list["Entry"]:
        if not isinstance(self.node, yaml.SequenceNode):
            return [self]
        return [self._replace(node=node, line=node.start_mark.line + 1) for node in self.node.value]

    def group(self) -> list["Entry"]:
        """Entries with names of the user's choice."""
        if not isinstance(self.node, yaml.MappingNode):
            raise self.error(f"{self.name} must be made of 'name: value' entries, with a space after each colon")
        entries = {}
        for key, node in self.node.value:
            label = Entry("a name", key, self.source, key.start_mark.line + 1)
            name = label.text()
            if _plain(name) in entries:
                raise label.error(f"{name!r} is given twice in {self.name}: remove one")
            entries[_plain(name)] = label._replace(name=name, node=node)
        return list(entries.values())

    def section(self, required: Collection[str], optional: Collection[str] = ()) -> dict[str, "Entry"]:
        """Entries with fixed keys, which may be typed in any case, with spaces or hyphens."""
        entries, keys = {}, [*required, *optional]
        for entry in self.group():
            if (key := _plain(entry.name)) not in keys:
                raise entry.error(unknown("key", entry.name[:40], keys))
            entries[key] = entry._replace(name=key)
        for key in required:
            if key not in entries:
                raise self.error(f"{self.name} has no {key!r}: add it")
        return entries

    def drawing(self) -> list[tuple["Entry", str]]:
        """Each row of a map, and its symbols. Spaces and blank lines are only for the eye."""
        if getattr(self.node, "style", None) != "|":
            raise self.error(f"write '{self.name}: |' and draw the rows below it, indented")
        rows = enumerate(self.node.value.split("\n"), start=self.node.start_mark.line + 2)
        return [(self._replace(line=line), _tidy(row).replace(" ", "")) for line, row in rows if row.strip()]


def parse(text: str, source: str) -> Entry:
    """A whole file as one entry."""
    if len(text) > MAX_BYTES:
        raise InputError(f"{source} is too long: the limit is {MAX_BYTES:,} bytes")
    cure = "indent with spaces, not tabs" if "\t" in text else "check the indentation"
    text = re.sub(r"\r+\n?", "\n", text.lstrip("\ufeff").rstrip("\x1a")).expandtabs(4)
    text = _QUOTED_OR_NOT.sub(lambda part: part[1] or part[0].translate(_PUNCTUATION), normalize("NFC", text))
    try:
        # Composing stops short of building objects, so tags run nothing and "no" or "010" stay as they were typed.
        node = yaml.compose(text, yaml.BaseLoader)
    except yaml.MarkedYAMLError as error:
        marks = [mark.line + 1 for mark in (error.context_mark, error.problem_mark) if mark]
        place = " to ".join(map(str, sorted(set(marks))))
        raise InputError(
            f"{source}, line {place}: not valid YAML ({error.problem}): {cure}, close any brackets, "
            "and put symbols such as # or * in quotes"
        ) from None
    except (yaml.YAMLError, RecursionError, ValueError):
        raise InputError(f"{source} is not a YAML text file: save it as plain text") from None
    if node is None:
        raise InputError(f"{source} is empty")
    file = Entry("the file", node, source, node.start_mark.line + 1)
    for entry in file.group():
        if _plain(entry.name) == "format" and (version := entry.whole(1, 9999)) > FORMAT:
            raise entry.error(f"format {version} is newer than this combatlab, which reads {FORMAT}: upgrade it")
    return file


def read(path: Path) -> Entry:
    with contextlib.suppress(OSError):  # reading it will say why
        if path.stat().st_size > MAX_BYTES or path.is_char_device():
            raise InputError(f"{path} is too long: the limit is {MAX_BYTES:,} bytes")
        if path.is_relative_to(PACKAGE):  # ours are UTF-8, and loading the detector would delay the first game
            return parse(path.read_text("utf-8"), str(path))
    return parse(read_text(path), str(path))


def write(path: str | Path, text: str) -> None:
    if len(text.encode()) > MAX_BYTES:
        raise InputError(f"a file of over {MAX_BYTES:,} bytes could not be read again: shorten its names and notes")
    if not as_path(path).name or "\0" in str(path):
        raise InputError(f"give the path of a file to write, not {path!r:.40}")
    write_atomically(as_path(path), text)


def quoted(value: object) -> str:
    """A value as YAML that reads back as it was."""
    return "".join(c if c.isprintable() else f"\\U{ord(c):08x}" for c in json.dumps(value, ensure_ascii=False))


def locate(kind: str, name: object, shipped: Path, also: Collection[str] = ()) -> Path:
    """The file that `name` stands for: one of those in the folder `shipped`, in any case, or a path."""
    files = _by_name(shipped)
    if isinstance(name, str) and name.strip().upper() in files:
        return files[name.strip().upper()]
    if isinstance(name, str | Path) and not {"\n", "\0"} & set(str(name)) and len(str(name)) < 4096:
        path = Path(name).expanduser()
        if isinstance(name, Path) or path.suffix or len(path.parts) > 1 or (len(name) < 256 and path.is_file()):
            return path
    raise InputError(f"{unknown(kind, str(name)[:40], [*files, *also])} (or give the path of a file)")


@functools.cache
def _by_name(folder: Path) -> dict[str, Path]:
    return {path.stem.upper(): path for path in sorted(folder.glob("*.yaml"))}


def _tidy(text: str) -> str:
    return " ".join(text.translate(_PUNCTUATION).split())


def _plain(key: str) -> str:
    """A key as the code spells it."""
    key = re.sub(r"[\s-]+", "_", _tidy(key).lower()).replace("center", "centre")
    return _SPELLINGS.get(key, key)
