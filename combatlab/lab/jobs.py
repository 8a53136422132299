"""A job: a number of seeded games of one kind. Its description decides the games completely."""

import hashlib
import importlib
import json
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import field
from functools import cached_property
from typing import Annotated, Any, TypeVar

import pandas as pd
import pydantic

from combatlab.lab.checked import checked, whole
from combatlab.lab.errors import InputError
from combatlab.lab.files import PACKAGE
from combatlab.lab.fingerprint import fingerprint
from combatlab.lab.parameters import MAX_GAMES as MAX_GAMES
from combatlab.lab.parameters import MAX_SEED

Simulation = TypeVar("Simulation", bound=Callable[..., pd.DataFrame])
_registered: dict[str, tuple[Callable[..., pd.DataFrame], int]] = {}
_names: dict[Callable[..., pd.DataFrame], str] = {}

# Format 1 knows these simulations by the modules that first held them. A file's name is a hash of its description, so
# they are still described that way, and the games that users have stored are found.
_IN_FORMAT_1 = {
    "abstract_combat.batch": "combatlab.abstract_combat.games:play_batch",
    "abstract_combat.exploit_starts": "combatlab.abstract_combat.extra_experiments:exploit_starts",
    "abstract_combat.judge_decisions": "combatlab.abstract_combat.experiments.measures:judge_decisions",
    "abstract_combat.solve_positions": "combatlab.abstract_combat.extra_experiments:solve_positions",
    "abstract_combat.solve_starts": "combatlab.abstract_combat.extra_experiments:solve_starts",
    "abstract_combat.time_games": "combatlab.abstract_combat.extra_experiments:time_games",
    "point_costs.best_list_runs": "combatlab.point_costs.experiments:best_list_runs",
    "point_costs.estimator_runs": "combatlab.point_costs.experiments:estimator_runs",
    "robocode.battles": "combatlab.robocode.games:battles",
    "robocode.brief_battles": "combatlab.robocode.games:brief_battles",
    "robocode.trials": "combatlab.robocode.experiments.readings:trials",
    "wargames.census": "combatlab.wargames.complexity:census",
    "wargames.charges": "combatlab.wargames.experiments:charges",
    "wargames.cured": "combatlab.wargames.experiments.evolution:cured",
    "wargames.evolutions": "combatlab.wargames.evolution:evolutions",
    "wargames.matches": "combatlab.wargames.games:matches",
    "wargames.whole_experiments": "combatlab.wargames.experiments.readings:whole_experiments",
    "wizard_wars.lap": "combatlab.wizard_wars.games:play_lap",
    "wizard_wars.series": "combatlab.wizard_wars.games:play_series",
}


def simulation(name: str | None = None, *, version: int = 1) -> Callable[[Simulation], Simulation]:
    """Mark a `function(games: range, seed: int, **parameters)` as one whose games can be stored.

    It returns one or more rows for each game, with the game's index in the column `game`, and a game's rows must not
    depend on which other games are in the range. Raise `version` with any change that alters a game.
    The package's own have a permanent `name`, such as `robocode.battles`, which begins with their room. One without a
    name, as in a user's notebook, is known by its code too, so that an edit never gets the old games.
    """

    def register(function: Simulation) -> Simulation:
        stored = _IN_FORMAT_1.get(name, name) if name else f"{function.__module__}:{function.__qualname__}"
        _names[function], _registered[stored] = stored, (function, version)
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
        name = _names[self.function]
        named = name in _IN_FORMAT_1.values() or ":" not in name
        return {
            "function": name,
            "version": _registered[name][1],
            **({} if named else {"code": fingerprint(self.function)}),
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
        stored = description["function"]
        if stored not in _registered:
            _load_room(stored.removeprefix("combatlab.").partition(".")[0])
        function, version = _registered.get(stored, (None, None))
        if function is None or version != description["version"]:
            raise InputError(f"{name} was played by another version of the rules or players: run its notebook again")
        return cls(name, function, description["parameters"], description["games"], description["seed"])


def _load_room(room: str) -> None:
    """Import every module of one of the package's rooms, which registers its simulations."""
    for file in sorted(PACKAGE.glob(f"{room}/**/[a-z]*.py")) if room.isidentifier() else ():
        importlib.import_module(".".join(file.relative_to(PACKAGE.parent).with_suffix("").parts))


Play = Callable[[Sequence[Job], str], pd.DataFrame]  # plays jobs under a title, as `Study.play` does
