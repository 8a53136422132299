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
from itertools import combinations
from numbers import Integral
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from combatlab import __version__
from combatlab.lab.errors import InputError, check_integer, unknown
from combatlab.lab.files import as_path, prepare_output
from combatlab.lab.fingerprint import fingerprint
from combatlab.lab.progress import progress_line
from combatlab.lab.runner import count_workers, threads
from combatlab.lab.seeds import RandomState, game_seeds
from combatlab.point_costs.lists import budget_lists, checked_budget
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
        self.budget, self.cap = checked_budget(budget), check_integer("cap", cap, 1, MAX_CAP)
        if not 1 <= self.budget <= MAX_BUDGET:
            raise InputError(f"whole-number prices need a budget from 1 to {MAX_BUDGET:,}, not {budget!r}")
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
        lists: list[Any] = [None] * len(armies)
        factions = self.faction_of(armies)
        for faction, columns in enumerate(self.columns):
            rows, names = np.flatnonzero(factions == faction), [self.units[column] for column in columns]
            for row, counts in zip(rows.tolist(), armies[np.ix_(rows, columns)].tolist(), strict=True):
                lists[row] = dict(zip(names, counts, strict=True))
        return lists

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


class Referee:
    """Plays up to `games` of `play`'s games in a `with` block, and may `show` how far it is. `play` gets `options`."""

    def __init__(
        self, play: Any, roster: Roster, seed: int, games: int, workers: Any, out: Any, show: bool, **options: Any
    ) -> None:
        self.roster, self.seed, self.options, self.generator = roster, seed, options, np.random.default_rng(seed)
        self.mirrors = bool(getattr(play, "mirrors", True)) or len(roster.factions) == 1
        self.games = self._seeds_given = 0
        self._play, self._workers = _Caller(play, options), count_workers(workers)
        self._batch = _BATCH if hasattr(play, "many") else _SMALL_BATCH
        self._store = None if out is None else _Store(prepare_output(as_path(out)) / "games", play, self._played)
        self._crew: list[Any] = []
        self._seconds, self._timed = 0.0, 0
        self._line = progress_line("balancing", games) if show else None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: object, *_: object) -> None:
        if self._line is not None:
            self._line.close()
        for process in self._crew:  # at once, since a slow game must not hold up Ctrl-C
            process.close()
        if self._store and not error:
            self._store.finish()

    def seeds(self, count: int) -> RandomState:
        """Seeds that were never given before."""
        self._seeds_given += count
        return game_seeds(self.seed, range(self._seeds_given - count, self._seeds_given), "balance")

    def scores(self, ours: Armies, theirs: Armies, seeds: RandomState | None = None) -> Floats:
        """Our result in a game for each row. We have the first seat in even rows."""
        results = self.results(*seated(ours, theirs), seeds=seeds)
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
        for played in self._store.results(batches) if self._store else self._played(batches):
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
            results = self._play(batch)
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

        self._crew.extend(Process(self._play.attempt) for _ in range(self._workers - len(self._crew)))
        size = max(1, int(min(_CHUNK * self._timed / self._seconds, len(batches) / self._workers)))
        idle = self._crew.copy()
        with threads(self._workers) as pool:
            for played in pool.map(hand_out, (batches[at : at + size] for at in range(0, len(batches), size))):
                if isinstance(played, Exception):
                    raise played
                yield from played


def seated(ours: Armies, theirs: Armies) -> tuple[Armies, Armies]:
    """The lists in the first seat and in the second, when ours lead in even rows."""
    leading = (np.arange(len(ours)) % 2 == 0)[:, None]
    return np.where(leading, ours, theirs), np.where(leading, theirs, ours)


def parameters_of(play: Any) -> inspect.Signature:
    """What `play` takes, or its `many` if it has one."""
    try:
        return inspect.signature(getattr(play, "many", play))
    except (TypeError, ValueError):
        return inspect.Signature()


class _Caller:
    """Plays a batch, however `play` takes its seed."""

    def __init__(self, play: Any, options: dict[str, Any]) -> None:
        self.play, signature = play, parameters_of(play)
        # The seed goes to the parameter that is named for it, or else to a third that has no default.
        given = [each for each in signature.parameters.values() if each.name not in options]
        others = [each for each in given[2:] if each.kind < each.VAR_POSITIONAL]
        others += [each for each in given if each.kind is each.KEYWORD_ONLY]
        takers = [each for each in others if each.name == "seed"]
        takers += [each for each in others if "seed" in each.name.lower() or each.name == "random_state"]
        takers += [each for each in others if each.default is each.empty]
        self.places = sum(each.kind is each.POSITIONAL_ONLY for each in takers[:1])
        names = [each.name for each in takers] + ["seed" for each in given if each.kind is each.VAR_KEYWORD]
        self.keywords = names[: 1 - self.places]
        if not hasattr(play, "many"):
            try:
                signature.bind({}, {}, *[0] * self.places, **dict.fromkeys([*self.keywords, *options]))
            except TypeError:
                advice = "a function of two lists, as in play(first, second, seed), that returns 1, 0.5 or 0"
                raise InputError(f"play must be {advice}") from None

    def __call__(self, batch: Batch) -> list[float]:
        # Luck that is drawn from the global generators comes from the seed too, and they are left as they were.
        states = random.getstate(), np.random.get_state()  # noqa: NPY002
        random.seed(batch.seed)
        np.random.seed(batch.seed)  # noqa: NPY002
        try:
            played = self.play.many(*batch[:4], **batch.options) if hasattr(self.play, "many") else self._singly(batch)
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

    def attempt(self, batches: list[Batch]) -> list[list[float]] | Exception:
        """In a worker, which hands in an error as it does results."""
        try:
            return list(map(self, batches))
        except Exception as error:
            return error

    def _singly(self, batch: Batch) -> list[Any]:
        results, seeds = [], np.random.default_rng(batch.seed).integers(2**31, size=len(batch.first)).tolist()
        for one, other, seed in zip(batch.first, batch.second, seeds, strict=True):
            lists = Counter(one), Counter(other)  # which answer 0 for the units of other factions
            keywords = dict.fromkeys(self.keywords, seed) | batch.options
            results.append(self.play(*lists, *[seed] * self.places, **keywords))
        return results


def _digest(values: object) -> str:
    return hashlib.sha256(json.dumps(values, default=repr).encode()).hexdigest()[:16]


class _Store:
    """A run's results, in a file with a line for each batch: a digest of its lists and seed, and the half points.

    The file is named by the first games, their results and the code. The results reveal a change that the code does
    not show, as in a file that it reads. An unfinished run may go on under mended code that gives the same results.
    """

    def __init__(self, folder: Path, game: Any, play: Callable[[list[Batch]], Iterator[list[float]]]) -> None:
        self.folder, self.code, self.play = folder, _digest([__version__, fingerprint(game)]), play
        self.file: Path | None = None
        self.known: dict[str, list[float]] = {}

    def results(self, batches: list[Batch]) -> Iterator[list[float]]:
        """Each batch's, from the file or else played and added to it."""
        keys, fresh = list(map(_digest, batches)), {}
        if self.file is None:
            probe = batches[: 1 + np.searchsorted(np.cumsum([len(batch.first) for batch in batches]), _PROBE)]
            fresh = dict(zip(keys, results := list(self.play(probe)), strict=False))
            self.file = self._opened(probe, results)
        wanted = [batch for batch, key in zip(batches, keys, strict=True) if key not in self.known and key not in fresh]
        played = self.play(wanted)
        for key in keys:
            if key not in self.known:
                self.known[key] = fresh.get(key) or next(played)
                points = "".join(str(int(2 * result)) for result in self.known[key])
                with self.file.open("a", encoding="ascii") as file:
                    file.write(f"\n{key} {points} {_digest([key, points])}")
            yield self.known[key]

    def _opened(self, probe: list[Batch], results: list[list[float]]) -> Path:
        self.folder.mkdir(exist_ok=True)
        asked, answered = _digest(probe), _digest(results)
        file = self.folder / f"{asked}-{answered}-{self.code}.unfinished"
        earlier = [*self.folder.glob(f"{file.stem}.*"), *self.folder.glob(f"{asked}-{answered}-*.unfinished")]
        same_code = list(self.folder.glob(f"{asked}-*-{self.code}.*"))
        if not earlier and same_code and list(self.play(probe)) != results:  # it has luck of its own
            earlier = same_code
        text = earlier[0].replace(file).read_text("latin-1") if earlier else ""
        for key, points, check in (line.split(" ") for line in text.splitlines() if line.count(" ") == 2):
            if check == _digest([key, points]):  # a line that was cut short or damaged is played again
                self.known[key] = [int(each) / 2 for each in points]
        return file

    def finish(self) -> None:
        if self.file and self.file.exists():
            self.file.replace(self.file.with_suffix(".txt"))
