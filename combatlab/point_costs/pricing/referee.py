"""The user's game: who may buy what, and the one door to its `play`, which checks, counts and stores the games.

In this package an array of `Armies` has a row per list: a count of every unit, and then a 1 in its faction's column.
"""

import hashlib
import inspect
import json
import random
import time
import traceback
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, suppress
from functools import partial
from itertools import combinations
from numbers import Integral
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from combatlab import __version__
from combatlab.lab.errors import InputError, check_integer, check_number, unknown
from combatlab.lab.files import as_path, prepare_output
from combatlab.lab.fingerprint import fingerprint
from combatlab.lab.progress import progress_line
from combatlab.lab.runner import count_workers, threads
from combatlab.lab.seeds import MAX_SEED, RandomState, game_seeds
from combatlab.point_costs.lists import budget_lists
from combatlab.point_costs.matches import Floats, Matches, Rows, checked_results

Armies = NDArray[np.int64]
Games = tuple[Armies, Armies, Floats]  # the first lists, the second, and the first ones' results
Factions = Mapping[str, Iterable[str]]

MAX_FACTIONS, MAX_UNITS, MAX_CAP, MAX_BUDGET = 8, 100, 100, 100_000
RAISED_IN_PLAY = "raised in play, at "  # begins a note on the user's own error

_BATCH, _SMALL_BATCH = 500, 10  # a slow simulator should still show progress
_SEED_BITS = np.uint64(33)  # 31 are left, which every library takes as a seed
_ALONE, _CHUNK = 0.5, 0.1  # seconds: of play before workers are worth starting, and of the work that one is handed
_PROBE = 100  # games that are always played anew, to tell whether the stored ones are of the same game


class Roster:
    """Factions and their units. A list costs at most `budget`, and has at most `cap` of a type and `room` in all."""

    def __init__(self, factions: Factions, budget: float, cap: int, room: int | Mapping[str, int] | None) -> None:
        members = checked_factions(factions)
        self.members, self.factions = members, list(members)
        self.units = list(dict.fromkeys(unit for units in members.values() for unit in units))
        if not all(isinstance(unit, str) for unit in self.units):
            raise InputError("each unit needs a name in text, such as 'archer' or '7'")
        if len(self.factions) > MAX_FACTIONS or len(self.units) > MAX_UNITS:
            raise InputError(f"at most {MAX_FACTIONS} factions and {MAX_UNITS} units can be balanced at once")
        self.columns = [np.array([self.units.index(unit) for unit in units]) for units in members.values()]
        self.pairs = list(combinations(range(len(members)), 2))
        self.budget, self.cap = check_number("budget", budget, 1, MAX_BUDGET), check_integer("cap", cap, 1, MAX_CAP)
        rooms = room if isinstance(room, Mapping) else dict.fromkeys(members, room)
        if strangers := [name for name in rooms if name not in members]:
            raise unknown("faction", strangers[0], members)
        most = (10**6 if rooms.get(name) is None else check_integer("room", rooms[name], 1, 10**6) for name in members)
        self.room = [min(self.cap * len(own), limit) for own, limit in zip(self.columns, most, strict=True)]

    def armies(self, faction: int, counts: ArrayLike) -> Armies:
        """Lists of one faction, from the counts of its own units."""
        own = np.asarray(counts)
        armies = np.zeros((len(own), len(self.units) + len(self.factions)), np.int64)
        armies[:, self.columns[faction]], armies[:, len(self.units) + faction] = own, 1
        return armies

    def faction_of(self, armies: Armies) -> Rows:
        return armies[:, len(self.units) :].argmax(axis=1)

    def buy(self, faction: int, prices: Floats, seeds: RandomState, tastes: ArrayLike = 1.0) -> Armies:
        """A list for each seed, bought at random as in the paper."""
        own = prices[self.columns[faction]]
        return self.armies(faction, budget_lists(seeds, own, self.budget, self.cap, tastes, self.room[faction]))

    def named(self, armies: Armies) -> list[dict[str, int]]:
        """Each list as the count of every unit of its faction."""
        places = [[(self.units[column], column) for column in own.tolist()] for own in self.columns]
        rows = zip(armies.tolist(), self.faction_of(armies).tolist(), strict=True)
        return [{unit: counts[column] for unit, column in places[faction]} for counts, faction in rows]

    def as_matches(self, first: Armies, second: Armies, results: Floats) -> Matches:
        names, units = np.array(self.factions), len(self.units)
        sides = (names[self.faction_of(side)] for side in (first, second))
        return Matches(self.units, first[:, :units], second[:, :units], results, *sides)

    def from_matches(self, matches: Matches) -> Games:
        if missing := [unit for unit in self.units if unit not in matches.units]:
            raise unknown("unit", missing[0], matches.units)
        if strangers := sorted({*matches.first_faction.tolist(), *matches.second_faction.tolist()} - {*self.factions}):
            known = ", ".join(self.factions)
            raise InputError(f"each match must name its factions, from {known}; not {strangers[0]!r}")
        columns = [matches.units.index(unit) for unit in self.units]
        first, second = (
            np.column_stack([counts[:, columns], names[:, None] == self.factions]).astype(np.int64)
            for counts, names in ((matches.first, matches.first_faction), (matches.second, matches.second_faction))
        )
        return first, second, matches.result


def checked_factions(factions: Any) -> dict[str, list[str]]:
    advice = "factions must give each faction's units by name, as in {'Elves': ['archer', 'rider'], 'Orcs': ['brute']}"
    if not isinstance(factions, Mapping) or not factions:
        raise InputError(advice)
    if any(isinstance(units, str) or not isinstance(units, Iterable) for units in factions.values()):
        raise InputError(advice)
    # A set has another order in every process, and the same seed must give the same games.
    members = {
        name: sorted(units, key=str) if isinstance(units, set | frozenset) else list(units)
        for name, units in factions.items()
    }
    for name, units in members.items():
        if not units or not isinstance(name, str) or not all(isinstance(unit, str | Integral) for unit in units):
            raise InputError(advice)
        if len(set(units)) < len(units):
            raise InputError(f"the faction {name!r} lists a unit twice: give each name once")
    return members


class Batch(NamedTuple):
    """The arguments of one call of `many`."""

    first: list[dict[str, int]]
    second: list[dict[str, int]]
    factions: list[tuple[str, str]]
    seed: int
    options: dict[str, Any]


class Referee(ExitStack):
    """Plays up to `games` of `play`'s games in a `with` block, and may `show` how far it is. `play` gets `options`."""

    def __init__(
        self, play: Any, roster: Roster, seed: int, games: int, workers: Any, out: Any, show: bool, **options: Any
    ) -> None:
        super().__init__()
        self.roster, self.options, self.seed = roster, options, check_integer("seed", seed, 0, MAX_SEED)
        self.generator, self._workers = np.random.default_rng(self.seed), count_workers(workers)
        self.mirrors = bool(getattr(play, "mirrors", True)) or len(roster.factions) == 1
        self._many = play.many if hasattr(play, "many") else _as_many(play, options)
        self._batch = _BATCH if hasattr(play, "many") else _SMALL_BATCH
        self._results: Callable[[list[Batch]], Iterator[list[float]]] = self._played
        if out is not None:
            store = _Store(prepare_output(as_path(out)) / "games", play, self._played)
            self._results = self.enter_context(store).results
        self._line = self.enter_context(progress_line("balancing", games)) if show else None
        self._crew: list[Any] = []
        self.games = self._seeds_given = self._timed = 0
        self._seconds = 0.0

    def seeds(self, count: int) -> RandomState:
        """Seeds that were never given before."""
        self._seeds_given += count
        return game_seeds(self.seed, range(self._seeds_given - count, self._seeds_given), "balance")

    def lopsided_lists(self, games: int, prices: Floats, spread: float, buyers: int = 200) -> tuple[Armies, Armies]:
        """For both seats. They say most about each unit, as their buyers each have a purse and tastes of their own."""
        roster, generator = self.roster, self.generator
        pairs = generator.permutation(roster.pairs or [(0, 0)])
        factions = pairs[np.arange(games) // 2 % len(pairs)].T.ravel()
        armies = np.zeros((2 * games, len(roster.units) + len(roster.factions)), np.int64)
        seeds = self.seeds(2 * games)
        for faction, own in enumerate(roster.columns):
            rows = generator.permutation(np.flatnonzero(factions == faction))
            for some in np.array_split(rows, max(1, min(len(rows), 2 * buyers))):
                dearer = np.minimum(prices * generator.lognormal(0, spread), roster.budget)
                armies[some] = roster.buy(faction, dearer, seeds[some], generator.lognormal(0, 1, len(own)))
        return _seated(armies[:games], armies[games:])

    def at_random(self, prices: Floats, games: int) -> Games:
        """Games between lists bought at random: an even number for each pair of factions in turn."""
        each = max(1, games // len(self.roster.pairs) // 2) * 2
        ours, theirs = (
            np.vstack([self.roster.buy(pair[side], prices, self.seeds(each)) for pair in self.roster.pairs])
            for side in (0, 1)
        )
        return ours, theirs, self.scores(ours, theirs)

    def scores(self, ours: Armies, theirs: Armies, seeds: RandomState | None = None) -> Floats:
        """Our result in a game for each row. We have the first seat in even rows."""
        results = self.results(*_seated(ours, theirs), seeds=seeds)
        results[1::2] = 1 - results[1::2]
        return results

    def results(
        self, first: Armies, second: Armies, options: Sequence[dict[str, Any]] = ({},), seeds: RandomState | None = None
    ) -> Floats:
        """The first seat's result for each row, in a fresh game unless `seeds` are given.

        The rows are shared evenly, in order, among the `options`.
        """
        roster, names, batches = self.roster, np.array(self.roster.factions, object), list[Batch]()
        numbers = ((self.seeds(len(first)) if seeds is None else seeds) >> _SEED_BITS).tolist()
        ours, theirs = roster.named(first), roster.named(second)
        factions = list(zip(names[roster.faction_of(first)], names[roster.faction_of(second)], strict=True))
        for at, own in enumerate(options):
            start, end = (len(first) * each // len(options) for each in (at, at + 1))
            while start < end:
                size = self._batch if self.games or batches else min(self._batch, _PROBE)
                rows = slice(start, min(end, start + size))
                batches.append(Batch(ours[rows], theirs[rows], factions[rows], numbers[start], self.options | own))
                start = rows.stop
        results: list[float] = []
        for played in self._results(batches):
            results += played
            self.games += len(played)
            if self._line is not None:
                self._line.update(len(played))
        return np.array(results)

    def _played(self, batches: list[Batch]) -> Iterator[list[float]]:
        for at, batch in enumerate(batches):
            if self._workers > 1 and self._seconds > _ALONE:
                yield from self._shared(batches[at:])
                return
            began = time.perf_counter()
            results = _play(self._many, batch)
            self._seconds, self._timed = self._seconds + time.perf_counter() - began, self._timed + 1
            yield results

    def _shared(self, batches: list[Batch]) -> Iterator[list[float]]:
        from combatlab.lab.match import Process

        def hand_out(chunk: list[Batch]) -> Any:
            try:
                played = (process := idle.pop()).call(chunk)
            except (EOFError, OSError):
                raise InputError("a worker ended in the middle of a game: try one worker, to see why") from None
            idle.append(process)
            return played

        while len(self._crew) < self._workers:
            self._crew.append(Process(partial(_attempt, self._many)))
            self.callback(self._crew[-1].close)  # at once, since a slow game must not hold up Ctrl-C
        size = max(1, int(min(_CHUNK * self._timed / self._seconds, len(batches) / self._workers)))
        idle = self._crew.copy()
        with threads(self._workers) as pool:
            for played in pool.map(hand_out, (batches[at : at + size] for at in range(0, len(batches), size))):
                if isinstance(played, Exception):
                    raise played
                yield from played


def _seated(ours: Armies, theirs: Armies) -> tuple[Armies, Armies]:
    """The lists in the first seat and in the second, when ours lead in even rows."""
    leading = (np.arange(len(ours)) % 2 == 0)[:, None]
    return np.where(leading, ours, theirs), np.where(leading, theirs, ours)


def parameters_of(play: Any) -> inspect.Signature:
    """What `play` takes, or its `many` if it has one."""
    try:
        return inspect.signature(getattr(play, "many", play))
    except (TypeError, ValueError):
        return inspect.Signature()


def _as_many(play: Any, options: dict[str, Any]) -> Callable[..., list[Any]]:
    """A function of one game as a function of a batch, however it takes its seed."""
    signature = parameters_of(play)
    given = [each for each in signature.parameters.values() if each.name not in options]
    spare = [each for at, each in enumerate(given) if at >= 2 or each.kind > each.VAR_POSITIONAL]
    # The seed goes to the parameter that is named for it, or else to a third that has no default, or to `**keywords`.
    takers = [each for each in spare if each.name == "seed"]
    takers += [each for each in spare if "seed" in each.name.lower() or each.name == "random_state"]
    takers += [each for each in spare if each.default is each.empty and each.kind != each.VAR_POSITIONAL]

    def call(function: Any, first: Any, second: Any, seed: int, options: dict[str, Any]) -> Any:
        if takers and takers[0].kind == inspect.Parameter.POSITIONAL_ONLY:
            return function(first, second, seed, **options)
        keywords = {"seed" if each.kind == each.VAR_KEYWORD else each.name: seed for each in takers[:1]}
        return function(first, second, **keywords, **options)

    def many(first: list[Any], second: list[Any], factions: object, seed: int, **options: Any) -> list[Any]:
        games = zip(first, second, np.random.default_rng(seed).integers(2**31, size=len(first)).tolist(), strict=True)
        # A Counter answers 0 for the units of other factions.
        return [call(play, Counter(one), Counter(other), luck, options) for one, other, luck in games]

    try:
        call(signature.bind, {}, {}, 0, options)
    except TypeError:
        advice = "a function of two lists, as in play(first, second, seed), that returns 1, 0.5 or 0"
        raise InputError(f"play must be {advice}") from None
    return many


def _play(many: Callable[..., Any], batch: Batch) -> list[float]:
    # Luck that is drawn from the global generators comes from the seed too, and they are left as they were.
    states = random.getstate(), np.random.get_state()  # noqa: NPY002
    random.seed(batch.seed)
    np.random.seed(batch.seed)  # noqa: NPY002
    try:
        played = many(batch.first, batch.second, batch.factions, batch.seed, **batch.options)
    except SystemExit as error:  # or the run would end without a word, and perhaps as a success
        raise InputError(f"play ended the program with exit({error.code!r}): let it return a result") from None
    except Exception as error:
        place = traceback.extract_tb(error.__traceback__)[-1]
        error.add_note(f"{RAISED_IN_PLAY}{place.filename}, line {place.lineno}")
        raise
    finally:
        random.setstate(states[0])
        np.random.set_state(states[1])  # noqa: NPY002
    return checked_results(played, len(batch.first)).tolist()


def _attempt(many: Callable[..., Any], batches: list[Batch]) -> list[list[float]] | Exception:
    """In a worker, which hands in an error as it does results."""
    try:
        return [_play(many, batch) for batch in batches]
    except Exception as error:
        return error


def _digest(values: object) -> str:
    return hashlib.sha256(json.dumps(values, default=repr).encode()).hexdigest()[:16]


class _Store(AbstractContextManager["_Store"]):
    """A run's results, in a file with a line of JSON for each batch, under a digest of its lists and seed.

    The file is named by the first games, their results and the code. The results reveal a change that the code does
    not show, as in a file that it reads. An unfinished run may go on under mended code that gives the same results.
    """

    def __init__(self, folder: Path, game: Any, play: Callable[[list[Batch]], Iterator[list[float]]]) -> None:
        self.folder, self.code, self.play = folder, _digest([__version__, fingerprint(game)]), play
        self.known: dict[str, list[float]] = {}

    def results(self, batches: list[Batch]) -> Iterator[list[float]]:
        """Each batch's, from the file or else played and added to it."""
        if not self.known:
            self._open(batches[: 1 + np.searchsorted(np.cumsum([len(batch.first) for batch in batches]), _PROBE)])
        keys = list(map(_digest, batches))
        played = self.play([batch for batch, key in zip(batches, keys, strict=True) if key not in self.known])
        for key in keys:
            if key not in self.known:
                self._keep({key: next(played)})
            yield self.known[key]

    def _open(self, probe: list[Batch]) -> None:
        self.folder.mkdir(exist_ok=True)
        results = list(self.play(probe))
        asked, answered = _digest(probe), _digest(results)
        self.file = self.folder / f"{asked}-{answered}-{self.code}.unfinished"
        earlier = [*self.folder.glob(f"{self.file.stem}.*"), *self.folder.glob(f"{asked}-{answered}-*.unfinished")]
        same_code = list(self.folder.glob(f"{asked}-*-{self.code}.*"))
        if not earlier and same_code and list(self.play(probe)) != results:  # it has luck of its own
            earlier = same_code
        for line in earlier[0].replace(self.file).read_bytes().splitlines() if earlier else ():
            with suppress(ValueError, TypeError):  # a line that was cut short is played again
                self.known |= json.loads(line)
        if not self.known:
            self._keep(dict(zip(map(_digest, probe), results, strict=True)))

    def _keep(self, results: dict[str, list[float]]) -> None:
        self.known |= results
        with self.file.open("a", encoding="ascii") as file:
            file.write(f"\n{json.dumps(results)}")

    def __exit__(self, error: object, *_: object) -> None:
        if not error and self.file.exists():
            self.file.replace(self.file.with_suffix(".jsonl"))
