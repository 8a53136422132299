"""WAR's weights, one for each advisor, and the text files that hold them."""

import functools
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any

import pydantic

from combatlab.lab.checked import checked
from combatlab.lab.errors import InputError, check_integer, unknown
from combatlab.lab.files import write_atomically
from combatlab.wargames.rules import documents

# A group's "weight" multiplies the sum of its advisors. Piece Priority has none: Highest Priority is its weight.
GROUPS = {
    "attack": ("weight", "king", "inverse_range", "highest_priority"),
    "priority": ("value", "wounds", "location", "scarcity", "damage", "winning"),
    "safety": (
        "weight",
        "terrain",
        "friend_range",
        "enemy_range",
        "friend_centre",
        "enemy_centre",
        "enemy_attackers",
        "friend_attackers",
    ),
    "movement": ("weight", "effort", "room"),
}
# The order of the genes, which matters to one-point crossover.
ADVISORS = tuple(f"{group}.{advisor}" for group, advisors in GROUPS.items() for advisor in advisors)
MAX_WEIGHT = 10_000

AGENTS = Path(__file__).with_name("agents")


def _checked_weights(weights: Any) -> tuple[int, ...]:
    if isinstance(weights, str | Mapping) or not isinstance(weights, Iterable):
        raise InputError(
            f"an agent has a list of {len(ADVISORS)} weights, in the order of ADVISORS, not {weights!r:.40}"
        )
    if len(weights := list(weights)) != len(ADVISORS):
        raise InputError(f"an agent has {len(ADVISORS)} weights, not {len(weights)}")
    return tuple(check_integer(*pair, -MAX_WEIGHT, MAX_WEIGHT) for pair in zip(ADVISORS, weights, strict=True))


@checked
class Agent:
    """WAR with one set of weights, in the order of `ADVISORS`."""

    name: Annotated[str, pydantic.PlainValidator(lambda name: str(name))]
    weights: Annotated[tuple[int, ...], pydantic.PlainValidator(_checked_weights)]

    def changed(self, name: str, weights: dict[str, int]) -> "Agent":
        """A copy with some weights replaced, such as `{"safety.terrain": 80}`."""
        if not hasattr(weights, "keys"):
            raise InputError(f"give the changes as a dict, such as {{'safety.terrain': 80}}, not {weights!r:.40}")
        for advisor in (weights := dict(weights)):
            if advisor not in ADVISORS:
                raise unknown("advisor", advisor, ADVISORS)
        return Agent(name, tuple((dict(zip(ADVISORS, self.weights, strict=True)) | weights).values()))

    def text(self) -> str:
        """The contents of its weights file."""
        lines, weights = [f"format: {documents.FORMAT}", f"name: {documents.quoted(self.name)}"], iter(self.weights)
        for group, advisors in GROUPS.items():
            lines += [f"{group}:", *(f"  {advisor}: {next(weights)}" for advisor in advisors)]
        return "\n".join(lines) + "\n"

    def save(self, path: str | Path) -> None:
        if not isinstance(path, str | Path) or not Path(path).name or "\0" in str(path):
            raise InputError(f"give the path of a file to write, not {path!r:.40}")
        if len(content := self.text().encode()) > documents.MAX_BYTES:
            raise InputError(f"a weights file may have {documents.MAX_BYTES:,} bytes: give the agent a shorter name")
        write_atomically(Path(path).expanduser(), content)


_Weight = Annotated[int, documents.whole(-MAX_WEIGHT, MAX_WEIGHT)]


def _section(name: str, base: type[documents.Section], /, **fields: Any) -> Any:
    return pydantic.create_model(name, __base__=base, **fields)


_File = _section(
    "Weights",
    documents.File,
    name=(Any, None),
    **{
        group: (_section(group, documents.Section, **dict.fromkeys(advisors, (_Weight, ...))), ...)
        for group, advisors in GROUPS.items()
    },
)


def load_agent(agent: Agent | str | Path) -> Agent:
    """A shipped agent by name (AGENT1, GUARD, CHAMP1 to CHAMP4), or the agent in a weights file."""
    if isinstance(agent, Agent):
        return agent
    path = documents.locate("agent", agent, AGENTS)
    return _shipped(path) if path.parent == AGENTS else _read(path)


def _read(path: Path) -> Agent:
    document = documents.read(path)
    given = document.checked(_File)
    if not isinstance(given.name, str | None):
        raise document.error("name must be a single value, not a list or a group", "name")
    weights = [getattr(getattr(given, group), advisor) for group, advisors in GROUPS.items() for advisor in advisors]
    return Agent(given.name or path.stem, tuple(weights))


_shipped = functools.cache(_read)
