"""A job: a number of seeded games of one kind. Its description decides the games completely."""

import contextlib
import hashlib
import json
import pkgutil
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import field
from functools import cached_property
from typing import Annotated, Any, TypeVar

import pandas as pd
import pydantic

from combatlab.lab.checked import checked, whole
from combatlab.lab.errors import InputError
from combatlab.lab.seeds import MAX_SEED

MAX_GAMES = 10_000_000

Simulation = TypeVar("Simulation", bound=Callable[..., pd.DataFrame])
_versions: dict[str, tuple[Callable[..., pd.DataFrame], int]] = {}
_paths: dict[Callable[..., pd.DataFrame], str] = {}


def simulation(*, version: int, moved_from: str | None = None) -> Callable[[Simulation], Simulation]:
    """Mark a module-level `function(games: range, seed: int, **parameters)` as one whose games can be stored.

    It returns one or more rows for each game, with the game's index in the column `game`, and a game's rows must not
    depend on which other games are in the range. Raise `version` with any change that alters a game.
    Stored games are keyed by the function's module, so a function that moves names its first one in `moved_from`.
    """

    def register(function: Simulation) -> Simulation:
        _paths[function] = f"{moved_from or function.__module__}:{function.__qualname__}"
        _versions[_paths[function]] = function, version
        return function

    return register


def _as_stored(parameters: Mapping[str, Any]) -> dict[str, Any]:
    """The function gets its parameters as a replay from the stored file would give them."""
    return json.loads(json.dumps(dict(parameters), default=lambda value: value.tolist()))


@checked
class Job:
    """Games 0 to `games` - 1 of `function`, called with `parameters`, which must be plain JSON values.

    `name` starts the stored file's name. `labels` become extra columns of the result. `batch` games are played in one
    call; aim at 0.2 to 1 s, which is what an interruption loses. Neither `labels` nor `batch` affects a game.
    """

    name: str
    function: Callable[..., pd.DataFrame]
    parameters: Annotated[Mapping[str, Any], pydantic.PlainValidator(_as_stored)]
    games: Annotated[int, whole(1, MAX_GAMES)]
    seed: Annotated[int, whole(0, MAX_SEED)]
    batch: int = 100
    labels: Mapping[str, Any] = field(default_factory=dict)

    @cached_property
    def description(self) -> dict[str, Any]:
        """Everything that decides the games."""
        path = _paths[self.function]
        return {
            "function": path,
            "version": _versions[path][1],
            "parameters": self.parameters,
            "games": self.games,
            "seed": self.seed,
        }

    @cached_property
    def key(self) -> str:
        digest = hashlib.sha256(json.dumps(self.description).encode()).hexdigest()
        return f"{re.sub(r'[^a-z0-9]+', '_', self.name.lower()).strip('_')[:80]}-{digest[:12]}"

    def play(self, games: range) -> pd.DataFrame:
        return self.function(games, self.seed, **self.parameters)

    @classmethod
    def from_description(cls, name: str, description: Mapping[str, Any]) -> "Job":
        """The job that stored games came from, if today's code still plays the same games."""
        path = description["function"]
        if path.startswith("combatlab."):
            with contextlib.suppress(ImportError, AttributeError):
                pkgutil.resolve_name(path)  # loads its module, wherever it has moved
        function, version = _versions.get(path, (None, None))
        if function is None or version != description["version"]:
            raise InputError(f"{name} was played by another version of the rules or players: run its notebook again")
        return cls(name, function, description["parameters"], description["games"], description["seed"])


Play = Callable[[Sequence[Job], str], pd.DataFrame]  # plays jobs under a title, as `Study.play` does
