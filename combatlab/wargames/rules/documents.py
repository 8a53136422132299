"""The YAML that definitions and weights are written in: pydantic checks it, and each fault is traced to its line."""

import contextlib
import functools
import json
import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, TypeVar
from unicodedata import normalize

import pydantic
import yaml

from combatlab.lab.errors import InputError, unknown
from combatlab.lab.files import as_path, read_text, write_atomically

FORMAT = 1
MAX_BYTES = 100_000

_SPELLINGS = {"defense": "defence", "armor": "armour", "hitpoints": "hit_points", "hp": "hit_points"}
# What word processors make of quotes, minus signs and spaces.
_PUNCTUATION = str.maketrans("\u2018\u2019\u201c\u201d\u2212\u2013\u00a0", "''\"\"-- ")
_QUOTED_OR_NOT = re.compile(r'("(?:[^"\\\n]|\\.)*")|[^"]+')
_GROUP = "must be made of 'name: value' entries, with a space after each colon"
_COMPLAINTS = {"model": _GROUP, "dict": _GROUP, "bool": "must be yes or no"}  # by the type that pydantic wanted


class Block(str):
    """Text that was drawn below a `|`, from `line` on."""

    line: int


def _text(value: object, info: pydantic.ValidationInfo) -> str:
    if not isinstance(value, str):
        raise InputError(f"{info.field_name} must be a single value, not a list or a group")
    return _tidy(value)


def _drawing(value: object, info: pydantic.ValidationInfo) -> list[tuple[int, str]]:
    if not isinstance(value, Block):
        raise InputError(f"write '{info.field_name}: |' and draw the rows below it, indented")
    rows = enumerate(value.split("\n"), start=value.line)
    return [(line, _tidy(row).replace(" ", "")) for line, row in rows if row.strip()]


def whole(low: int, high: int, hint: str = "") -> pydantic.BeforeValidator:
    """For `Annotated[int, whole(1, 10)]`. It refuses 1.000, which may mean one or a thousand."""

    def read(value: object, info: pydantic.ValidationInfo) -> int:
        text = _text(value, info)
        if not re.fullmatch(r"[-+]?[0-9]{1,12}(\.0{1,2})?", text) or not low <= float(text) <= high:
            raise InputError(f"{info.field_name} must be a whole number from {low} to {high}, not {text[:40]!r}{hint}")
        return int(float(text))

    return pydantic.BeforeValidator(read)


single = pydantic.BeforeValidator(_text)
Text = Annotated[str, single]
# The line and the symbols of each row of a map. Spaces and blank lines are only for the eye.
Drawing = Annotated[list[tuple[int, str]], pydantic.BeforeValidator(_drawing)]
one_or_more = pydantic.BeforeValidator(lambda value: value if isinstance(value, list) else [value])


class Section(pydantic.BaseModel):
    """A mapping with fixed keys, which may be typed in any case, with spaces or hyphens."""

    model_config = pydantic.ConfigDict(frozen=True, defer_build=True)

    @pydantic.model_validator(mode="before")
    @classmethod
    def _known_keys(cls, entries: object) -> object:
        if not isinstance(entries, dict):
            return entries
        for key in entries:
            if plain(key) not in cls.model_fields:
                raise InputError(unknown("key", key[:40], cls.model_fields), key)  # the key leads to its line
        return {plain(key): value for key, value in entries.items()}


class File(Section):
    format: Annotated[int, whole(1, FORMAT)] = FORMAT
    about: Any = ""


Model = TypeVar("Model", bound=File)


@dataclass(frozen=True)
class Document:
    """A YAML text. A place in it is a path of keys, and of indices in lists."""

    root: yaml.Node
    source: str
    lines: bool  # whether the user can see them

    def error(self, cause: object, *path: str | int, line: int | None = None) -> InputError:
        """The error at a line, or else at as much of the path as exists."""
        node, found = self.root, self.root
        for step in path:
            if isinstance(node, yaml.MappingNode):
                entries = {plain(key.value): (key, value) for key, value in node.value}
                if plain(str(step)) not in entries:
                    break
                found, node = entries[plain(str(step))]
            elif isinstance(node, yaml.SequenceNode) and isinstance(step, int):
                found = node = node.value[step]
        place = f"line {line or found.start_mark.line + 1}" if self.lines else " ".join(map(str, path[:2]))
        return InputError(f"{self.source}, {place}: {cause}")

    def checked(self, model: type[Model]) -> Model:
        try:
            values = self._values(self.root, "the file", {})
        except RecursionError:
            raise self.error("an entry contains itself: write it out, without * and &") from None
        for key, version in values.items() if isinstance(values, dict) else ():
            numbered = plain(key) == "format" and isinstance(version, str) and re.fullmatch("[0-9]{1,9}", version)
            if numbered and int(version) > FORMAT:
                cause = f"format {version} is newer than this combatlab, which reads {FORMAT}: upgrade it"
                raise self.error(cause, key)
        try:
            return model.model_validate(values)
        except pydantic.ValidationError as error:
            problem = error.errors(include_url=False, include_input=False)[0]
        path, kind = problem["loc"], problem["type"].partition("_")[0]
        names = ["the file", *(step for step in path if isinstance(step, str))]
        if ours := problem.get("ctx", {}).get("error"):
            raise self.error(ours.args[0], *path, *ours.args[1:])
        if kind == "missing":
            raise self.error(f"{names[-2]} has no {names[-1]!r}: add it", *path)
        raise self.error(f"{names[-1]} {_COMPLAINTS.get(kind, 'must be a single value')}", *path)

    def _values(self, node: yaml.Node, label: str, done: dict[yaml.Node, Any]) -> Any:
        """Dicts, lists and text. `done` keeps the time linear when aliases name a node many times."""
        if node in done:
            return done[node]
        if isinstance(node, yaml.MappingNode):
            value: Any = {}
            seen = set()
            for key, member in node.value:
                line = key.start_mark.line + 1
                if not isinstance(key, yaml.ScalarNode):
                    raise self.error("a name must be a single value, not a list or a group", line=line)
                if plain(name := _tidy(key.value)) in seen:
                    raise self.error(f"{name!r} is given twice in {label}: remove one", line=line)
                seen.add(plain(name))
                value[name] = self._values(member, name, done)
        elif isinstance(node, yaml.SequenceNode):
            value = [self._values(member, label, done) for member in node.value]
        elif getattr(node, "style", None) == "|":
            value = Block(node.value)
            value.line = node.start_mark.line + 2
        else:
            value = node.value
        done[node] = value
        return value


def parse(text: str, source: str, lines: bool = True) -> Document:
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
    return Document(node, source, lines)


def read(path: Path) -> Document:
    with contextlib.suppress(OSError):  # reading it will say why
        if path.stat().st_size > MAX_BYTES or path.is_char_device():
            raise InputError(f"{path} is too long: the limit is {MAX_BYTES:,} bytes")
    return parse(read_text(path), str(path))


def write(path: str | Path, text: str) -> None:
    if len(text.encode()) > MAX_BYTES:
        raise InputError(f"a file of over {MAX_BYTES:,} bytes could not be read again: shorten its names and notes")
    if not as_path(path).name or "\0" in str(path):
        raise InputError(f"give the path of a file to write, not {path!r:.40}")
    write_atomically(as_path(path), text)


class _Dumper(yaml.SafeDumper):  # type: ignore[misc]
    """Writes maps as they are drawn."""


_Dumper.add_representer(Block, lambda dumper, text: dumper.represent_scalar("tag:yaml.org,2002:str", str(text), "|"))


def dump(values: dict[str, Any]) -> str:
    return yaml.dump(values, Dumper=_Dumper, default_flow_style=None, sort_keys=False, allow_unicode=True, width=120)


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


def plain(key: str) -> str:
    """A key as the code spells it."""
    key = re.sub(r"[\s-]+", "_", _tidy(key).lower()).replace("center", "centre")
    return _SPELLINGS.get(key, key)
