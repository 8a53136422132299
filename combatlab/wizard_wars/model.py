"""The forward model of Wizard Wars: a state that can be read, stepped and kept."""

import functools
import itertools
from collections.abc import Hashable, Iterator, Sequence
from typing import Any, NamedTuple, NoReturn, Self

import numpy as np
from numpy.typing import NDArray

from combatlab.lab.errors import InputError, check_integer
from combatlab.lab.model import GameState, IllegalAction, Ledger, Mask, Observation, check_index, check_side
from combatlab.lab.seeds import MAX_SEED, RandomState, game_seeds
from combatlab.wizard_wars.games import Fixture, Series
from combatlab.wizard_wars.pictures import picture
from combatlab.wizard_wars.recordings import Record, replayed_steps, starting_position
from combatlab.wizard_wars.rules import state as layout
from combatlab.wizard_wars.rules import stepping
from combatlab.wizard_wars.rules.position import Position, checked_action, in_words
from combatlab.wizard_wars.rules.state import DRAW, STATE, UNDECIDED, WIDTH
from combatlab.wizard_wars.rules.stepping import CHOICES, END_INDEX, FIRST_ATTACK, FIRST_SPELL, Bytes
from combatlab.wizard_wars.rules.units import SPELLS, Rules

_RESULTS = {0: 1.0, 1: 0.0, DRAW: 0.5, UNDECIDED: None}
_SQUARES_AT = STATE.fields["square"][1]  # type: ignore[index]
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
def _vocabulary(ids: tuple[int, ...]) -> tuple[NDArray[np.object_], dict[tuple[Any, ...], int]]:
    """Every action of units with these ids by its number in the kernels, and each number by its action."""
    words, units = np.empty(np.prod(stepping.NUMBERS), object), range(len(ids))
    numbers: dict[tuple[Any, ...], int] = {}
    for number, (kind, unit, goal) in enumerate(itertools.product(*map(range, stepping.NUMBERS))):
        goals = {layout.MOVE: range(layout.SQUARES), layout.WAR_CRY: [unit], layout.END: [0]}.get(kind, units)
        if unit in units and goal in goals and kind != layout.NO_ABILITY:
            words[number] = action = Action(in_words(ids, kind, unit, goal))
            numbers.setdefault(tuple(action), number)
    return words, numbers


class _Game:
    """What stays the same through a game."""

    def __init__(self, position: Position, factions: Sequence[str]) -> None:
        self.position, self.factions = position, tuple(factions)
        pieces, ids = position.pieces, position.ids
        self.ranked = sorted(range(len(ids)), key=lambda unit: (pieces[unit].player, ids[unit]))
        self.armies = [[unit for unit in self.ranked if pieces[unit].player == side] for side in (0, 1)]
        tables = np.zeros(1, stepping.GAME)
        tables["setup"].view(np.uint8)[:] = position.setups.view(np.uint8)
        tables["rank"][0, self.ranked] = range(len(ids))
        self.setup: Bytes = tables.view(np.uint8)
        in_order = [ids[unit] for unit in self.ranked]
        usual = in_order == list(range(len(ids)))  # then armies of all sizes can share one vocabulary
        self.words, self.numbers = _vocabulary(tuple(range(layout.MAX_UNITS) if usual else in_order))

    def __reduce__(self) -> tuple[Any, ...]:
        return _Game, (self.position, self.factions)

    @functools.cached_property
    def key(self) -> str:
        position = self.position
        return repr((position.rules, [(position.ids[unit], *position.pieces[unit][:2]) for unit in self.ranked]))


class State(GameState):
    """A position in Wizard Wars. A player takes one action at a time, and keeps the turn until its `["end"]`."""

    __slots__ = ("_game", "_memory", "_n_legal", "_outcome", "_player")

    def __init__(self, game: _Game, memory: Bytes, player: int, outcome: int, n_legal: int, ledger: Ledger) -> None:
        self._game, self._memory, self._ledger = game, memory, ledger
        self._player, self._outcome, self._n_legal = player, outcome, n_legal if outcome == UNDECIDED else 0

    @classmethod
    def of(cls, position: Position, factions: Sequence[str], seed: int | np.uint64) -> Self:
        outcome, memory = int(position.states["outcome"][0]), position.states[:1].view(np.uint8).copy()
        return cls(_Game(position, factions), memory, position.player, outcome, position.n_legal, Ledger(seed))

    @property
    def player(self) -> int:
        return self._player

    @property
    def result(self) -> float | None:
        return _RESULTS[self._outcome]

    @property
    def round(self) -> int:
        return int(self._memory.view(STATE)["round"][0])

    @property
    def rules(self) -> Rules:
        """The rule set, with each type of unit's statistics in `rules.units`."""
        return self._game.position.rules

    @property
    def factions(self) -> tuple[str, ...]:
        return self._game.factions

    @property
    def units(self) -> tuple[UnitState, ...]:
        """The living units of both sides, in order of id."""
        position, record = self._position(), self._memory.view(STATE)[0]
        resting, attacked = record["timers"][:, layout.RESTING].tolist(), int(record["attacked"])
        units = []
        for number, *values in position.units():
            unit = position.ids.index(number)
            piece, rest = position.pieces[unit], sum(timer >> unit & 1 for timer in resting)
            units.append(UnitState._make((number, piece.player, piece.type, *values, rest, bool(attacked >> unit & 1))))
        return tuple(units)

    def legal_actions(self) -> list[Action]:
        """`["move", id, x, y]`, `["war_cry", id]`, `[name, id, target]` for attacks and other spells, and `["end"]`."""
        game, numbers = self._game, np.empty(self._n_legal, np.int64)
        stepping.list_numbers(self._memory, game.setup, numbers)
        return game.words[numbers].tolist()

    def step(self, action: Sequence[Any]) -> "State":
        """The state after an action."""
        game, memory = self._game, self._memory.copy()
        try:
            number = game.numbers[tuple(action)]
        except (KeyError, TypeError):
            number = game.numbers[tuple(self._checked(action))]
        player, outcome, n_legal = stepping.play_number(memory, game.setup, number)
        if n_legal < 0 or self._outcome != UNDECIDED:
            self._checked(list(action))
        self._ledger.steps += 1
        return State(game, memory, player, outcome, n_legal, self._ledger)

    def _checked(self, action: Any) -> list[Any]:
        try:
            plain = checked_action(action)
        except InputError as error:
            raise IllegalAction.because(action, str(error)) from None
        if plain not in self.legal_actions():
            raise IllegalAction.because(plain, self._position().objection(plain))
        return plain

    def observe(self, player: int) -> Observation:
        """23 numbers for each of 24 own and 24 enemy slots; then the round, whose turn it is, and the seat."""
        seen = np.zeros(stepping.FEATURES, np.float32)
        stepping.fill_observation(self._memory, self._game.setup, check_side(player), seen)
        return seen

    def action_mask(self, player: int) -> Mask:
        """For each own slot: four steps, an attack on each enemy slot, and its ability on each slot. `end` is last."""
        mask = np.zeros(END_INDEX + 1, np.int8)
        if check_side(player) == self._player and self._n_legal:
            stepping.fill_mask(self._memory, self._game.setup, mask)
        return mask

    def action_at(self, index: int, player: int) -> Action:
        if (index := check_index(index, END_INDEX + 1)) == END_INDEX:
            return Action(["end"])
        position, armies = self._game.position, self._game.armies
        own, enemies = armies[check_side(player)], armies[1 - player]
        slot, choice = divmod(index, CHOICES)
        try:
            unit = own[slot]
            if choice < FIRST_ATTACK:
                (y, x), (across, along) = divmod(self._memory.item(_SQUARES_AT + unit), WIDTH), stepping.STEPS[choice]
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

    def _playout(self, bits: RandomState) -> tuple[float, int]:
        outcome, steps = stepping.play_out(self._memory.copy(), self._game.setup, bits)
        return 0.5 if outcome == DRAW else 1.0 - outcome, steps

    def _with(self, ledger: Ledger, dice: int) -> Self:
        return type(self)(self._game, self._memory, self._player, self._outcome, self._n_legal, ledger)

    def _key(self) -> Hashable:
        # The memory itself also holds the dead, and counts whose form depends on the way to the position.
        return self._game.key, self._outcome, self.observe(0).tobytes()

    def _position(self) -> Position:
        return self._game.position.at(self._memory.view(STATE))

    def _picture(self) -> str:
        return picture(self._position())

    def __repr__(self) -> str:
        living = int(self._memory.view(STATE)["alive"][0])
        sizes = [sum(living >> unit & 1 for unit in army) for army in self._game.armies]
        sides = " against ".join(f"{size} {faction}" for size, faction in zip(sizes, self.factions, strict=True))
        now = {UNDECIDED: f"player {self._player} to act", DRAW: "drawn"}.get(self._outcome)
        return f"<Wizard Wars, round {self.round}: {sides} units, {now or f'won by player {self._outcome}'}>"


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
    start = State.of(position, factions, 0)
    state = functools.reduce(State.step, (step["action"] for step in replayed_steps(record)), start)
    return state._with(Ledger(game_seeds(check_integer("seed", seed, 0, MAX_SEED), range(1))[0]), 0)


def new_games(seed: int = 0, **options: Any) -> Iterator[State]:
    """The start of each game of `play_games` in turn, without end."""
    series, seed = Series.chosen("random", "random", options), check_integer("seed", seed, 0, MAX_SEED)
    return map(_start, series.fixtures(itertools.count(), seed))


def _start(fixture: Fixture) -> State:
    # The author's players, who may be asked about this state, break ties by id.
    pieces = [piece for _, piece in sorted(zip(fixture.ids, fixture.pieces, strict=True))]
    return State.of(Position(fixture.rules, pieces), fixture.factions, fixture.seed)
