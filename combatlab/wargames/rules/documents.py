"""The YAML that definitions and weights are written in, read so that every value remembers its line."""

import codecs
import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import yaml

from combatlab.lab.errors import InputError, unknown

FORMAT = 1
MAX_BYTES = 100_000

_SPELLINGS = {"defense": "defence", "armor": "armour", "hitpoints": "hit_points", "hp": "hit_points"}
_PUNCTUATION = str.maketrans("\u2018\u2019\u201c\u201d\u2212\u2013\u00a0", "''\"\"-- ")
_SWITCHES = {"yes": True, "true": True, "on": True, "no": False, "false": False, "off": False}


@dataclass(frozen=True)
class Entry:
    """A value in a file: `label` names it, and `source` and `line` place it."""

    node: yaml.Node
    label: str
    source: str
    line: int

    def error(self, cause: object, line: int | None = None) -> InputError:
        return InputError(f"{self.source}, line {line or self.line}: {cause}")

    def named(self) -> dict[str, "Entry"]:
        """The entries of a mapping whose keys the user chooses."""
        if not isinstance(self.node, yaml.MappingNode):
            raise self.error(f"{self.label} must be made of 'name: value' entries, with a space after each colon")
        entries: dict[str, Entry] = {}
        for key, value in self.node.value:
            line = key.start_mark.line + 1
            name = Entry(key, "a name", self.source, line).text()
            if _plain(name) in map(_plain, entries):
                raise self.error(f"{name!r} is given twice in {self.label}: remove one", line)
            entries[name] = Entry(value, name, self.source, line)
        return entries

    def fields(self, required: Collection[str], optional: Collection[str] = ()) -> dict[str, "Entry"]:
        """The entries of a mapping with fixed keys, which may be typed in any case, with spaces or hyphens."""
        entries = {_plain(name): entry for name, entry in self.named().items()}
        for key, entry in entries.items():
            if key not in required and key not in optional:
                raise entry.error(unknown("key", entry.label, [*required, *optional]))
        for key in required:
            if key not in entries:
                raise self.error(f"{self.label} has no {key!r}: add it")
        return entries

    def items(self) -> list["Entry"]:
        """The members of a list; a single value is a list of one."""
        if not isinstance(self.node, yaml.SequenceNode):
            return [self]
        return [Entry(node, self.label, self.source, node.start_mark.line + 1) for node in self.node.value]

    def text(self) -> str:
        if not isinstance(self.node, yaml.ScalarNode):
            raise self.error(f"{self.label} must be a single value, not a list or a group")
        return " ".join(self.node.value.split())

    def integer(self, low: int, high: int) -> int:
        text = self.text()
        if not re.fullmatch(r"[-+]?[0-9]{1,12}(\.0{1,2})?", text) or not low <= float(text) <= high:
            raise self.error(f"{self.label} must be a whole number from {low} to {high}, not {text[:40]!r}")
        return int(float(text))

    def switch(self) -> bool:
        if self.text().lower() not in _SWITCHES:
            raise self.error(f"{self.label} must be yes or no, not {self.text()[:40]!r}")
        return _SWITCHES[self.text().lower()]

    def drawing(self) -> list[tuple[int, str]]:
        """The line and the symbols of each row of a map. Spaces and blank lines are only for the eye."""
        if not isinstance(self.node, yaml.ScalarNode) or self.node.style != "|":
            raise self.error(f"write '{self.label}: |' and draw the rows below it, indented")
        rows = enumerate(self.node.value.split("\n"), start=self.node.start_mark.line + 2)
        return [(line, "".join(row.split())) for line, row in rows if row.strip()]


def parse(text: str, source: str) -> Entry:
    """The whole document, once its format version has been checked."""
    if len(text) > MAX_BYTES:
        raise InputError(f"{source} is too long: the limit is {MAX_BYTES:,} bytes")
    cure = "indent with spaces, not tabs" if "\t" in text else "check the indentation"
    text = re.sub(r"\r+\n?", "\n", text.lstrip("\ufeff").rstrip("\x1a")).translate(_PUNCTUATION).expandtabs(4)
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
    except (yaml.YAMLError, RecursionError):
        raise InputError(f"{source} is not a YAML text file: save it as plain text") from None
    if node is None:
        raise InputError(f"{source} is empty")
    document = Entry(node, "the file", source, node.start_mark.line + 1)
    for name, entry in document.named().items():
        if _plain(name) == "format" and entry.integer(1, 999) > FORMAT:
            raise entry.error(f"format {entry.text()} is newer than this combatlab, which reads {FORMAT}: upgrade it")
    return document


def read(path: Path) -> Entry:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    if len(data) > MAX_BYTES:
        raise InputError(f"{path} is too long: the limit is {MAX_BYTES:,} bytes")
    return parse(_decode(data), str(path))


def locate(kind: str, name: object, shipped: Path, also: Collection[str] = ()) -> Path:
    """The file that `name` stands for: one of those in the folder `shipped`, in any case, or a path."""
    files = {path.stem.upper(): path for path in sorted(shipped.glob("*.yaml"))}
    if isinstance(name, str) and name.strip().upper() in files:
        return files[name.strip().upper()]
    if isinstance(name, str | Path) and not {"\n", "\0"} & set(str(name)) and len(str(name)) < 4096:
        path = Path(name).expanduser()
        if isinstance(name, Path) or path.suffix or len(path.parts) > 1 or (len(name) < 256 and path.is_file()):
            return path
    raise InputError(f"{unknown(kind, str(name)[:40], [*files, *also])} (or give the path of a file)")


def _decode(data: bytes) -> str:
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.decode("utf-16", errors="replace")
    if b"\0" in data[:2]:
        return data.decode("utf-16-be" if data[0] == 0 else "utf-16-le", errors="replace")
    try:
        return data.decode("utf-8")
    except UnicodeDecodeError:
        return data.decode("cp1252", errors="replace")


def _plain(key: str) -> str:
    key = re.sub(r"[\s-]+", "_", key.lower()).replace("center", "centre")
    return _SPELLINGS.get(key, key)
