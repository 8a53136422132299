"""A notebook's parameters: their types, their limits and what each scale makes of them."""

import ast
from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Self, get_origin

import pydantic
import yaml

from combatlab.lab.checked import Checked
from combatlab.lab.checked import one_of as one_of
from combatlab.lab.checked import whole as whole
from combatlab.lab.errors import InputError, check_choice, unknown
from combatlab.lab.jobs import MAX_GAMES
from combatlab.lab.runner import MAX_WORKERS
from combatlab.lab.seeds import MAX_SEED

SCALES = ("quick", "standard", "paper")


Games = Annotated[int, whole(1, MAX_GAMES)]


class Settings(Checked):
    """The base of each notebook's settings. A parameter left as None takes its value from `scales`, or its default."""

    model_config = pydantic.ConfigDict(coerce_numbers_to_str=True)

    paper: ClassVar[str]
    notebook: ClassVar[str]
    scales: ClassVar[Mapping[str, Mapping[str, Any]]] = {}

    scale: Annotated[str, one_of("scale", SCALES)] = "standard"
    seed: Annotated[int, whole(0, MAX_SEED)] = 0
    workers: Annotated[int, whole(1, MAX_WORKERS)] | None = None
    out: str | None = None

    @classmethod
    def parse(cls, values: Mapping[str, Any]) -> Self:
        """Checked settings, or an InputError that names the first bad value."""
        for name in values:
            if name not in cls.model_fields:
                raise unknown("parameter", name, cls.model_fields)
        given = {name: cls._as_field(name, value) for name, value in values.items() if value is not None}
        scale = check_choice("scale", given.get("scale", "standard"), SCALES)
        return cls(**{**cls.scales.get(scale, {}), **given})

    @classmethod
    def from_notebook(cls, variables: Mapping[str, Any]) -> Self:
        """The settings in a notebook's `globals()`."""
        names = [*cls.model_fields, *_injected_names(variables.get("In", []))]
        return cls.parse({name: variables.get(name) for name in names})

    def in_words(self) -> str:
        """What it takes to repeat the run: the scale, the seed, and each parameter that is not as its scale sets it."""
        values = self.model_dump(mode="json", exclude={"workers", "out"})
        usual = self.parse({"scale": self.scale}).model_dump(mode="json", exclude={"scale", "seed"})
        return " ".join(f"{name}={value}" for name, value in values.items() if (name, value) not in usual.items())

    @classmethod
    def _as_field(cls, name: str, value: Any) -> Any:
        """Lists arrive from a command line as text, such as `a,b` or `[1e3, 1e4]`, or as a single item."""
        if get_origin(cls.model_fields[name].annotation) not in (list, tuple):
            return value
        if isinstance(value, str):
            try:
                items = yaml.safe_load(value if value.lstrip().startswith("[") else f"[{value}]")
            except yaml.YAMLError:
                raise InputError(f"{name} must be a list such as a,b,c, not {value!r}") from None
            value = [read_value(item) if isinstance(item, str) else item for item in items]
        if not isinstance(value, list | tuple):
            return [value]
        if not value:
            raise InputError(f"{name} must hold at least one item")
        return value


def read_value(text: str) -> Any:
    """A command line's word as the value that papermill's -p makes of it."""
    for convert in (int, float):
        try:
            return convert(text)
        except ValueError:
            pass
    return {"True": True, "False": False, "None": None}.get(text, text)


def _injected_names(cells: list[str]) -> list[str]:
    """The parameters that papermill was given. It only warns of a misspelt one, and would run with the default."""
    injected = [cell for cell in cells if cell.startswith("# Parameters\n")][-1:]
    nodes = [node for cell in injected for node in ast.walk(ast.parse(cell))]
    return [node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)]
