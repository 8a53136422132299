"""The parameters of the Simple War Games notebooks."""

from typing import Annotated, Any, Self

import pydantic

from combatlab.lab.errors import InputError
from combatlab.lab.jobs import MAX_GAMES
from combatlab.lab.settings import Games, Settings, one_of, whole
from combatlab.wargames.evolution import MAX_GENERATIONS, MAX_RUNS, METHODS, RUNS
from combatlab.wargames.games import check_opening
from combatlab.wargames.players.extra.search import MAX_PLAYOUTS
from combatlab.wargames.players.war import MAX_WEIGHT, load_agent
from combatlab.wargames.rules.definition import MAX_TURNS, load_game

Playouts = Annotated[int, whole(1, MAX_PLAYOUTS)]
Generations = Annotated[int, whole(1, MAX_GENERATIONS)]
Repeats = Annotated[int, whole(1, 1000)]
GamesAPairing = Annotated[int, whole(1, 100_000)]

GA = "GA"
# Each way of training, as its difference from the paper's.
VARIANTS: dict[str, dict[str, Any]] = {
    GA: {},
    "CMA-ES": {"method": "CMA-ES"},
    "GA from openings": {"opening": 1},
    "CMA-ES from openings": {"method": "CMA-ES", "opening": 1},
    "GA with single games": {"games_per_match": 1},
}


class _WarGames(Settings):
    paper = "simple-war-games"


class GameClass(_WarGames):
    notebook = "40_wargames_games"
    scales = {
        "quick": {"games": 100},
        "standard": {"games": 2000},
        "paper": {"games": 20_000},
    }
    games: Games


class Players(_WarGames):
    notebook = "41_wargames_players"
    scales = {
        "quick": {"games": 60, "search_games": 4, "playouts": (3, 10)},
        "standard": {"games": 1000, "search_games": 100},
        "paper": {"games": 4000, "search_games": 1000},
    }
    games: GamesAPairing
    search_games: GamesAPairing
    playouts: tuple[Playouts, ...] = (3, 10, 30, 100)


class Evolution(_WarGames):
    notebook = "42_wargames_evolution"
    scales = {
        "quick": {
            "repeats": 2,
            "runs": 2,
            "generations": 5,
            "variants": (GA, "GA from openings"),
            "games": 10,
            "search_games": 2,
            "playouts": (10,),
        },
        "standard": {"repeats": 20, "games": 50, "search_games": 6},
        "paper": {"repeats": 100, "games": 200, "search_games": 20},
    }
    repeats: Repeats
    runs: Annotated[int, whole(1, MAX_RUNS)] = RUNS
    generations: Generations = 100
    weight_range: Annotated[int, whole(1, MAX_WEIGHT)] = 100
    variants: tuple[Annotated[str, one_of("variant", VARIANTS)], ...] = tuple(VARIANTS)
    games: GamesAPairing
    search_games: GamesAPairing
    playouts: tuple[Playouts, ...] = (10, 100, 500)

    @pydantic.field_validator("variants")
    @classmethod
    def _with_the_ga(cls, variants: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(dict.fromkeys((GA, *variants)))

    @pydantic.model_validator(mode="after")
    def _fits_in_jobs(self) -> Self:
        if self.repeats * 10 * max(self.games, self.search_games, 40 * self.runs) > MAX_GAMES:
            raise InputError(f"that is over {MAX_GAMES:,} games in one experiment: lower repeats, runs or games")
        return self


class YourGame(_WarGames):
    notebook = "43_wargames_your_game"
    scales = {
        "quick": {"games": 20, "generations": 10, "playouts": 10},
        "standard": {"games": 200},
        "paper": {"games": 2000},
    }
    definition: str | None = None
    weights: str | None = None
    method: Annotated[str, one_of("method", METHODS)] = "GA"
    generations: Generations = 100
    opening: Annotated[int, whole(0, MAX_TURNS - 1)] = 1
    games: GamesAPairing
    playouts: Playouts = 100

    @pydantic.model_validator(mode="after")
    def _readable_files(self) -> Self:
        check_opening(load_game(self.definition or "BRIDGE"), self.opening)
        load_agent(self.weights or "AGENT1")
        return self


class Readings(_WarGames):
    notebook = "44_wargames_readings"
    scales = {
        "quick": {
            "games": 10,
            "readings": 5,
            "repeats": 2,
            "test_repeats": 3,
            "members": 2,
            "member_repeats": 2,
            "cure_repeats": 2,
            "cure_games": 10,
            "runs": 2,
            "generations": 5,
        },
        "standard": {},
        "paper": {
            "games": 4000,
            "readings": 200,
            "repeats": 10,
            "test_repeats": 100,
            "members": 100,
            "cure_repeats": 100,
        },
    }
    games: GamesAPairing = 400
    readings: Annotated[int, whole(1, 648)] = 18
    repeats: Repeats = 2
    test_repeats: Repeats = 8
    members: Repeats = 8
    member_repeats: Repeats = 2
    cure_repeats: Repeats = 10
    cure_games: Annotated[int, whole(1, 500)] = 200
    runs: Annotated[int, whole(1, MAX_RUNS)] = RUNS
    generations: Generations = 100

    def evolution(self) -> Evolution:
        """The settings of the cures. The GA's champions are those of notebook 42, whose games they share."""
        shared = self.model_dump(include={"scale", "seed", "runs", "generations"})
        variants = (GA, "GA from openings")
        repeats = max(self.cure_repeats, Evolution.scales[self.scale]["repeats"])
        return Evolution.parse(shared | {"repeats": repeats, "games": self.cure_games, "variants": variants})

    @pydantic.model_validator(mode="after")
    def _fits_in_jobs(self) -> Self:
        self.evolution()
        return self
