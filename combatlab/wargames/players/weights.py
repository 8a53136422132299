"""WAR's weights, one for each advisor, and the text files that hold them."""

import json
from dataclasses import dataclass
from pathlib import Path

from combatlab.lab.errors import InputError, check_integer, unknown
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


@dataclass(frozen=True)
class Agent:
    """WAR with one set of weights, in the order of `ADVISORS`."""

    name: str
    weights: tuple[int, ...]

    def __post_init__(self) -> None:
        if len(self.weights) != len(ADVISORS):
            raise InputError(f"an agent has {len(ADVISORS)} weights, not {len(self.weights)}")
        pairs = zip(ADVISORS, self.weights, strict=True)
        object.__setattr__(self, "weights", tuple(check_integer(*pair, -MAX_WEIGHT, MAX_WEIGHT) for pair in pairs))

    def changed(self, name: str, weights: dict[str, int]) -> "Agent":
        """A copy with some weights replaced, such as `{"safety.terrain": 80}`."""
        for advisor in weights:
            if advisor not in ADVISORS:
                raise unknown("advisor", advisor, ADVISORS)
        return Agent(name, tuple((dict(zip(ADVISORS, self.weights, strict=True)) | weights).values()))

    def text(self) -> str:
        """The contents of its weights file."""
        lines, weights = (
            [f"format: {documents.FORMAT}", f"name: {json.dumps(self.name, ensure_ascii=False)}"],
            iter(self.weights),
        )
        for group, advisors in GROUPS.items():
            lines += [f"{group}:", *(f"  {advisor}: {next(weights)}" for advisor in advisors)]
        return "\n".join(lines) + "\n"

    def save(self, path: str | Path) -> None:
        try:
            Path(path).expanduser().write_text(self.text(), encoding="utf-8")
        except OSError as error:
            raise InputError(f"cannot write {path}: {error.strerror}") from None


def load_agent(agent: Agent | str | Path) -> Agent:
    """A shipped agent by name (AGENT1, GUARD, CHAMP1 to CHAMP4), or the agent in a weights file."""
    if isinstance(agent, Agent):
        return agent
    path = documents.locate("agent", agent, AGENTS)
    entries = documents.read(path).fields(GROUPS, ["format", "name", "about"])
    weights = []
    for group, advisors in GROUPS.items():
        values = entries[group].fields(advisors)
        weights += [values[advisor].integer(-MAX_WEIGHT, MAX_WEIGHT) for advisor in advisors]
    return Agent((entries["name"].text() if "name" in entries else "") or path.stem, tuple(weights))
