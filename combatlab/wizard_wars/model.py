"""The forward model of Wizard Wars: a state that can be read, stepped and kept."""

import functools
import itertools
import math
from collections.abc import Hashable, Iterator, Sequence
from typing import Any, NamedTuple, NoReturn

import numpy as np
from numpy.typing import NDArray

from combatlab.lab.errors import InputError, check_choice, check_integer
from combatlab.lab.kernels import COUNT, HEAD, Bytes, IllegalAction
from combatlab.lab.model import GameState, Ledger, Mask, Observation, Vocabulary, check_index, check_side
from combatlab.lab.seeds import MAX_SEED, game_seeds
from combatlab.wizard_wars import kernels
from combatlab.wizard_wars.games import Fixture, Series
from combatlab.wizard_wars.kernels import CHOICES, END_INDEX, FIRST_ATTACK, FIRST_SPELL
from combatlab.wizard_wars.pictures import picture
from combatlab.wizard_wars.players.seat import HEURISTICS
from combatlab.wizard_wars.recordings import Record, replayed_steps, starting_position
from combatlab.wizard_wars.rules import state as layout
from combatlab.wizard_wars.rules.position import Position, checked_action, in_words, set_up
from combatlab.wizard_wars.rules.state import STATE, WIDTH
from combatlab.wizard_wars.rules.units import SPELLS, Rules

_SQUARES_AT = 8 * HEAD + STATE.fields["square"][1]  # type: ignore[index]
_WORDS = kernels.MEMORY.itemsize // 8
_PLAIN = Series.chosen("random", "random", {})
_OF_PLAYERS = ("calls", "opponent_model", "search", "mended")  # the options that do not shape a game


class Action(list[Any]):
    """An action as a recording gives it, such as `["move", 3, 2, 5]`. It cannot be changed, so it can be a key."""

    __slots__ = ()

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(tuple(self))

    def __reduce__(self) -> tuple[Any, ...]:
        return Action, (list(self),)

    def _refuse(self, *arguments: Any, **options: Any) -> NoReturn:
        raise TypeError("an action cannot be changed: list(action) gives a copy that can")

    __setitem__ = __delitem__ = __iadd__ = __imul__ = _refuse
    append = extend = insert = pop = remove = clear = sort = reverse = _refuse


class UnitState(NamedTuple):
    """A living unit. From `reinforce` to `curse` are the rounds left of each effect on it."""

    id: int
    player: int
    type: str
    x: int
    y: int
    health: int
    action_points: int
    movement: int
    damage: int
    range: int
    armour: int
    reinforce: int
    war_cry: int
    disarm: int
    curse: int
    resting: int  # the rounds until its ability is ready
    attacked: bool  # in this round


@functools.lru_cache(maxsize=4)
def _vocabulary(ids: tuple[int, ...]) -> Vocabulary:
    """Of the units with these ids, in order of rank."""

    def spell(code: int) -> Action:
        return Action(in_words(ids, *map(int, np.unravel_index(code, kernels.NUMBERS))))

    return Vocabulary(math.prod(kernels.NUMBERS), spell)


_USUAL = _vocabulary(tuple(range(layout.MAX_UNITS)))  # armies of all sizes share it, if their ids are their ranks
_RANKS = np.arange(layout.MAX_UNITS, dtype=np.int64)


class _Setting:
    """`ids` are those of the pieces, unless they count from 0."""

    def __init__(self, rule_set: Rules, pieces: Any, ids: Sequence[int] | None, factions: Sequence[str]) -> None:
        self._given, self.factions = (rule_set, pieces, ids), tuple(factions)
        (self.start, self.setups), ranks, self.vocabulary = set_up(rule_set, pieces), _RANKS, _USUAL
        if ids is not None:
            ranks = _RANKS.copy()
            ranks[[*itertools.chain(*self.armies)]] = range(len(ids))
            if (ranked := tuple(known[0] for known in self.roster)) != tuple(range(len(ids))):
                self.vocabulary = _vocabulary(ranked)
        self.rules: Bytes = np.concatenate([self.setups.view(np.uint8), ranks.view(np.uint8)])

    def __reduce__(self) -> tuple[Any, ...]:
        return _Setting, (*self._given, self.factions)

    @functools.cached_property
    def position(self) -> Position:
        return Position(*self._given)

    @functools.cached_property
    def armies(self) -> list[list[int]]:
        """Each side's units in order of rank."""
        pieces, ids = self.position.pieces, self.position.ids
        return [
            sorted((n for n in range(len(ids)) if pieces[n].player == side), key=ids.__getitem__) for side in (0, 1)
        ]

    @functools.cached_property
    def roster(self) -> list[tuple[Any, ...]]:
        return [(self.position.ids[unit], *self.position.pieces[unit][:2]) for army in self.armies for unit in army]

    @functools.cached_property
    def key(self) -> str:
        return repr((self.position.rules, self.roster))


class State(GameState):
    """A position in Wizard Wars. A player takes one action at a time, and keeps the turn until its `["end"]`.

    An action is `["move", id, x, y]`, `["war_cry", id]`, `[name, id, target]` for an attack or a spell, or `["end"]`.
    """

    __slots__ = ()
    _engine = kernels.ENGINE

    def __init__(self, setting: _Setting, seed: int | np.uint64, states: NDArray[np.void] | None = None) -> None:
        self._setting, self._ledger, self._memory = setting, Ledger(seed), np.zeros(_WORDS, np.uint64)
        self._memory[HEAD:] = (setting.start if states is None else states).view(np.uint64)[: _WORDS - HEAD]
        kernels.begin(self._setting.rules, self._memory)

    def records(self) -> tuple[Position, NDArray[np.void]]:
        """As the built-in players take it: the game's first position, and the engine's record of this one."""
        return self._setting.position, self._memory[HEAD:].view(STATE)

    @property
    def round(self) -> int:
        return int(self.records()[1]["round"][0])

    @property
    def rules(self) -> Rules:
        """The rule set, with each type of unit's statistics in `rules.units`."""
        return self._setting.position.rules

    @property
    def factions(self) -> tuple[str, ...]:
        return self._setting.factions

    @property
    def units(self) -> tuple[UnitState, ...]:
        """The living units of both sides, in order of id."""
        setting, new = self._setting, tuple.__new__
        rows = np.zeros((len(setting.roster), 14), np.int64)
        kernels.list_units(setting.rules, self._memory, rows)
        units = []
        for known, row in zip(setting.roster, rows.tolist(), strict=True):
            if row[2]:
                row[13] = row[13] == 1
                units.append(new(UnitState, known + tuple(row)))
        return tuple(units if setting.vocabulary is _USUAL else sorted(units))

    def _plain(self, action: Any) -> Any:
        try:
            return checked_action(action)
        except InputError as error:
            raise IllegalAction.because(action, str(error)) from None

    def _objection(self, action: Any) -> str:
        return self._position().objection(action)

    def observe(self, player: int) -> Observation:
        """23 numbers for each of 24 own and 24 enemy slots; then the round, whose turn it is, and the seat."""
        seen = np.zeros(kernels.FEATURES, np.float32)
        kernels.fill_observation(self._setting.rules, self._memory, check_side(player), seen)
        return seen

    def action_mask(self, player: int) -> Mask:
        """For each own slot: four steps, an attack on each enemy slot, and its ability on each slot. `end` is last."""
        mask = np.zeros(END_INDEX + 1, np.int8)
        if check_side(player) == self.player and self._memory[COUNT]:
            kernels.fill_mask(self._setting.rules, self._memory, mask)
        return mask

    def action_at(self, index: int, player: int) -> Action:
        if (index := check_index(index, END_INDEX + 1)) == END_INDEX:
            return Action(["end"])
        position, armies = self._setting.position, self._setting.armies
        own, enemies = armies[check_side(player)], armies[1 - player]
        slot, choice = divmod(index, CHOICES)
        try:
            unit = own[slot]
            if choice < FIRST_ATTACK:
                y, x = divmod(self._memory.view(np.uint8).item(_SQUARES_AT + unit), WIDTH)
                across, along = kernels.STEPS[choice]
                return Action(["move", position.ids[unit], x + across, y - along if player else y + along])
            if choice < FIRST_SPELL:
                return Action(["attack", position.ids[unit], position.ids[enemies[choice - FIRST_ATTACK]]])
            spell = position.setups["ability"].item(unit)
            target = (enemies if SPELLS[spell] in ("disarm", "curse") else own)[choice - FIRST_SPELL]
        except IndexError:
            raise IllegalAction.because(index, "it names a unit or an ability that this game lacks") from None
        if spell == layout.WAR_CRY and target != unit:
            raise IllegalAction.because(index, "a War Cry reaches only its caster")
        return Action(in_words(position.ids, spell, unit, target))

    def _key(self) -> Hashable:
        # The memory itself also holds the dead, and counts whose form depends on the way to the position.
        return self._setting.key, self.result, self.observe(0).tobytes()

    def _position(self) -> Position:
        return self._setting.position.at(self.records()[1])

    def _picture(self) -> tuple[str, str, int]:
        return picture(self._position()), repr(self), 640

    def __repr__(self) -> str:
        sides = [unit.player for unit in self.units]
        armies = " against ".join(f"{sides.count(side)} {faction}" for side, faction in enumerate(self.factions))
        now = {None: f"player {self.player} to act", 0.5: "drawn"}.get(self.result)
        return f"<Wizard Wars, round {self.round}: {armies} units, {now or f'won by player {int(not self.result)}'}>"


def evaluate(state: State, player: int, heuristic: str = "balanced") -> float:
    """What a position is worth to player 0 or 1 by a heuristic of Table II: 1000 if won, -1000 if lost or drawn."""
    if not isinstance(state, State):
        raise InputError(f"expected a state from wizard_wars.new_game, not {type(state).__name__}")
    weights = np.array(HEURISTICS[check_choice("heuristic", heuristic, HEURISTICS)], float)
    return kernels.heuristic(state._setting.rules, state._memory, check_side(player), weights)


def new_game(seed: int = 0, *, record: Record | None = None, **options: Any) -> State:
    """The start of game 0 of `play_games` with this seed and these options, or the position after a recording's steps.

    A recording brings its own rules and armies. The seed then only serves playouts and players.
    """
    if record is None:
        return next(new_games(seed, **options))
    position = starting_position(record)
    series = Series.chosen("random", "random", options)
    shaping = [name for name, value in options.items() if name not in _OF_PLAYERS and value is not None]
    if set(shaping) - {"rules"} or (shaping and series.rules != position.rules.name):
        raise InputError(f"a recording brings its own rules and armies: leave out {', '.join(shaping)}")
    factions = [name.strip().lower() for name in record["factions"]]
    start = State(_Setting(position.rules, position.pieces, position.ids, factions), 0, position.states)
    state = functools.reduce(State.step, (step["action"] for step in replayed_steps(record)), start)
    return state.handed(Ledger(game_seeds(check_integer("seed", seed, 0, MAX_SEED), range(1))[0]), 0)


def new_games(seed: int = 0, **options: Any) -> Iterator[State]:
    """The start of each game of `play_games` in turn, without end."""
    series = Series.chosen("random", "random", options) if options else _PLAIN
    return map(_start, series.fixtures(itertools.count(), check_integer("seed", seed, 0, MAX_SEED)))


def _start(fixture: Fixture) -> State:
    # The author's players, who may be asked about this state, break ties by id.
    placed = fixture.placed[fixture.placed[:, 2].argsort()] if fixture.rules.name == "author" else fixture.placed
    return State(_Setting(fixture.rules, placed, None, fixture.factions), fixture.seed)


def start_of(fixture: Fixture) -> State:
    """With the pieces in the order in which the fixture's own players know them."""
    ids = None if isinstance(fixture.ids, range) else fixture.ids
    return State(_Setting(fixture.rules, fixture.placed, ids, fixture.factions), fixture.seed)
