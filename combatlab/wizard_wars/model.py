"""The forward model of Wizard Wars: a state that can be read, stepped and kept, from a seed or from a recording."""

import functools
import itertools
import json
import math
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NoReturn

import numpy as np

from combatlab.lab.errors import InputError, check_choice, check_integer
from combatlab.lab.kernels import HEAD, IllegalAction
from combatlab.lab.model import GameState, Ledger, Mask, Observation, Vocabulary, check_index, check_side
from combatlab.lab.seeds import MAX_SEED, game_seed
from combatlab.wizard_wars import kernels, pictures
from combatlab.wizard_wars.games import Fixture, Series, checked_options
from combatlab.wizard_wars.players.seat import HEURISTICS
from combatlab.wizard_wars.rules import state as layout
from combatlab.wizard_wars.rules.state import HEIGHT, MAX_ARMY, MAX_UNITS, WIDTH, Records
from combatlab.wizard_wars.rules.units import LIMITS, SPELLS, Placed, Rules, UnitState, get_rules, set_up

Record = Mapping[str, Any]

FORMAT = 1  # of a recording
_MAX_ID = 2**31
_WORDS = kernels.MEMORY.itemsize // 8
_PLAIN = Series("games")
# The numbers that follow each kind of action.
_ARGUMENTS = {"end": (), "move": ("id", "x", "y"), "war_cry": ("id",)}
_ARGUMENTS |= dict.fromkeys(("attack", "reinforce", "heal", "disarm", "curse"), ("id", "target"))
# A unit's row in a recording, and the limits of each value. Effects can take a statistic past its type's own.
_ROW = {
    "id": (0, _MAX_ID),
    "x": (0, WIDTH - 1),
    "y": (0, HEIGHT - 1),
    **{name: (0, high + 3) for name, (_, high) in LIMITS.items()},
    "health": LIMITS["health"],
    "damage": (-1, LIMITS["damage"][1] + 1),
    "range": (-1, layout.MAX_RANGE),
    **dict.fromkeys(("rounds of Reinforce", "rounds of War Cry", "rounds of Disarm"), (0, layout.ROUNDS_OF_EFFECT)),
    "rounds of Curse": (0, layout.ROUNDS_OF_CURSE),
}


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


@functools.lru_cache(maxsize=4)
def _vocabulary(ids: tuple[int, ...]) -> Vocabulary:
    """Of the units with these ids, in order of rank."""

    def spell(code: int) -> Action:
        kind, rank, goal = map(int, np.unravel_index(code, kernels.NUMBERS))
        if kind == layout.END:
            return Action(["end"])
        if kind == layout.MOVE:
            return Action(["move", ids[rank], goal % WIDTH, goal // WIDTH])
        if kind == layout.WAR_CRY:
            return Action(["war_cry", ids[rank]])
        return Action(["attack" if kind == layout.ATTACK else SPELLS[kind], ids[rank], ids[goal]])

    return Vocabulary(math.prod(kernels.NUMBERS), spell)


class Setting:
    """What stays the same through a game. The first player's pieces come first, and each piece has one of the `ids`."""

    def __init__(self, rule_set: Rules, pieces: Placed, ids: Sequence[int], factions: Sequence[str]) -> None:
        self._given = rule_set, pieces, ids, factions
        self.rule_set, self.factions = rule_set, tuple(factions)
        self.start, self.setups = set_up(rule_set, pieces)
        ranked = sorted(zip(pieces[:, 0].tolist(), ids, pieces[:, 1].tolist(), range(len(ids)), strict=True))
        self.roster = [(number, player, rule_set.types[kind][0]) for player, number, kind, _ in ranked]
        ranks = np.zeros(MAX_UNITS, np.int64)
        for rank, (_, _, _, piece) in enumerate(ranked):
            ranks[piece] = rank
        self.rules = np.concatenate([self.setups.view(np.uint8), ranks.view(np.uint8)])
        # With the unused ranks filled in, armies of all sizes share one vocabulary if their ids are their ranks.
        self.vocabulary = _vocabulary((*[unit[0] for unit in self.roster], *range(len(ids), MAX_UNITS)))

    def __reduce__(self) -> tuple[Any, ...]:
        return Setting, self._given

    @functools.cached_property
    def key(self) -> str:
        return repr((self.rule_set, self.roster))


class State(GameState):
    """A position in Wizard Wars. A player takes one action at a time, and keeps the turn until its `["end"]`.

    An action is `["move", id, x, y]`, `["war_cry", id]`, `[name, id, target]` for an attack or a spell, or `["end"]`.
    """

    __slots__ = ()
    _engine = kernels.ENGINE

    def __init__(self, setting: Setting, seed: int) -> None:
        self._setting, self._ledger, self._memory = setting, Ledger(seed), np.zeros(_WORDS, np.uint64)
        self._memory[HEAD:] = setting.start.view(np.uint64)[: _WORDS - HEAD]
        kernels.begin(setting.rules, self._memory)

    def records(self) -> tuple[Setting, Records]:
        """For the built-in players: the setting, and the engine's record of this position."""
        return self._setting, self._memory[HEAD:].view(layout.STATE)

    def in_words(self, kind: int, unit: int, square: int) -> Action:
        """An action that a built-in player has chosen here."""
        return self._setting.vocabulary[kernels.code_of(self._setting.rules, self._memory, kind, unit, square)]

    @property
    def round(self) -> int:
        return int(self.records()[1]["round"][0])

    @property
    def rules(self) -> Rules:
        """The rule set, with each type of unit's statistics in `rules.units`."""
        return self._setting.rule_set

    @property
    def factions(self) -> tuple[str, ...]:
        return self._setting.factions

    @property
    def units(self) -> tuple[UnitState, ...]:
        """The living units of both sides, in order of id."""
        roster, units = self._setting.roster, []
        rows = np.zeros((len(roster), 14), np.int64)
        kernels.list_units(self._setting.rules, self._memory, rows)
        for known, row in zip(roster, rows.tolist(), strict=True):
            if row[2]:  # its health
                row[-1] = bool(row[-1])
                units.append(tuple.__new__(UnitState, known + tuple(row)))
        return tuple(sorted(units))

    def observe(self, player: int) -> Observation:
        """23 numbers for each of 24 own and 24 enemy slots; then the round, whose turn it is, and the seat."""
        seen = np.zeros(kernels.FEATURES, np.float32)
        kernels.fill_observation(self._setting.rules, self._memory, check_side(player), seen)
        return seen

    def action_mask(self, player: int) -> Mask:
        """For each own slot: four steps, an attack on each enemy slot, and its ability on each slot. `end` is last."""
        mask = np.zeros(kernels.END_INDEX + 1, np.int8)
        if check_side(player) == self.player:
            kernels.fill_mask(self._setting.rules, self._memory, mask)
        return mask

    def action_at(self, index: int, player: int) -> Action:
        code = kernels.code_of_index(self._setting.rules, self._memory, check_index(index, kernels.END_INDEX + 1))
        if code < 0 or check_side(player) != self.player:
            raise IllegalAction.because(index, "the mask has 0 at this index")
        return self._setting.vocabulary[code]

    def _plain(self, action: Any) -> list[Any]:
        try:
            if not isinstance(action, list | tuple) or not action:
                raise InputError('an action is a list such as ["end"]')
            name = check_choice("action", action[0], _ARGUMENTS)
            if len(action) != 1 + len(_ARGUMENTS[name]):
                raise InputError(f"this action has the form [{', '.join([json.dumps(name), *_ARGUMENTS[name]])}]")
            numbers = zip(_ARGUMENTS[name], action[1:], strict=True)
            return [name, *(check_integer(what, number, -_MAX_ID, _MAX_ID) for what, number in numbers)]
        except InputError as error:
            raise IllegalAction.because(action, str(error)) from None

    def _objection(self, action: Any) -> str:
        name, living = action[0], {unit.id: unit for unit in self.units}
        named = action[1:2] if name == "move" else action[1:]
        for number in named:
            if number not in living:
                fielded = any(known[0] == number for known in self._setting.roster)
                return f"unit {number} is dead" if fielded else f"there is no unit {number}"
        unit, target = living[named[0]], living[named[-1]]
        actor, is_spell, is_friend = f"unit {unit.id}", name in SPELLS, target.player == unit.player
        is_able = not is_spell or name == self.rules.units[unit.type].ability
        objections: dict[str, object] = {
            f"{actor} belongs to player {unit.player}, whose turn it is not": unit.player != self.player,
            f"{actor} ({unit.type}) does not have this ability": not is_able,
            f"{actor} has no action point left": unit.action_points < 1,
        }
        if name == "move":
            x, y = action[2:]
            objections |= {
                f"{actor} has no movement point left": unit.movement < 1,
                f"({x}, {y}) is off the board": not (0 <= x < WIDTH and 0 <= y < HEIGHT),
                f"({x}, {y}) is not one step from ({unit.x}, {unit.y})": abs(x - unit.x) + abs(y - unit.y) != 1,
                f"({x}, {y}) is occupied": any((other.x, other.y) == (x, y) for other in living.values()),
                "under the author's rules no step goes along an edge": True,
            }
        else:
            helps = name in ("reinforce", "heal", "war_cry")
            objections |= {
                f"unit {target.id} is {'a friend' if is_friend else 'an enemy'}": is_friend != helps,
                f"{actor} has already attacked in this round": unit.attacked and not is_spell,
                f"{actor}'s ability is not ready until round {self.round + unit.resting}": is_spell and unit.resting,
                f"unit {target.id} already has this effect": getattr(target, name, 0) > 0,
                f"unit {target.id} is out of range": True,
            }
        return next(reason for reason, holds in objections.items() if holds)

    def _key(self) -> Hashable:
        # The memory itself also holds the dead, and counts whose form depends on the way to the position.
        return self._setting.key, self.result, self.observe(0).tobytes()

    def _picture(self) -> tuple[str, str, int]:
        return pictures.viewer([pictures.shapes(self.rules, self.units)], [""], "").picture(0), repr(self), 640

    def __repr__(self) -> str:
        sides = [unit.player for unit in self.units]
        armies = " against ".join(f"{sides.count(side)} {faction}" for side, faction in enumerate(self.factions))
        now = {None: f"player {self.player} to act", 1: "won by player 0", 0.5: "drawn", 0: "won by player 1"}
        return f"<Wizard Wars, round {self.round}: {armies} units, {now[self.result]}>"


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
    states, _ = replayed(record, **options)
    return states[-1].handed(Ledger(game_seed(check_integer("seed", seed, 0, MAX_SEED), 0)), 0)


def new_games(seed: int = 0, **options: Any) -> Iterator[State]:
    """The start of each game of `play_games` in turn, without end."""
    seed = check_integer("seed", seed, 0, MAX_SEED)
    series = Series("games", **checked_options(options)) if options else _PLAIN
    # The pieces are listed as the author's players need them, who may be asked about a state under his rules.
    series = replace(series, search="author") if series.rules == "author" else series
    return (start_of(series.draw_up(game, seed)) for game in itertools.count())


def start_of(fixture: Fixture) -> State:
    """Its pieces are numbered in their order, but under the author's rules over the board, row by row."""
    squares = fixture.pieces[:, 2]
    ids = squares.argsort().argsort().tolist() if fixture.rules.name == "author" else range(len(squares))
    return State(Setting(fixture.rules, fixture.pieces, ids, fixture.factions), fixture.seed)


def replay(record: Record) -> list[dict[str, Any]]:
    """Play a recording's actions again: for each step, `n_legal` before its action and the living `units` after it.

    It reads `rules`, `factions`, `roster`, `start` and each step's `action`, and `unit_changes` if there are any.
    An illegal action is an `InputError` that names the step and the reason.
    """
    steps = itertools.pairwise(replayed(record)[0])
    return [{"n_legal": len(before.legal_actions()), "units": unit_rows(after)} for before, after in steps]


def unit_rows(state: State) -> list[list[Any]]:
    """The living units as a recording holds them."""
    return [[unit.id, *unit[3:-2]] for unit in state.units]


def replayed(record: Record, /, **options: Any) -> tuple[list[State], list[Action]]:
    """A recording's states from first to last, and the actions between them. It refuses a game's `options`."""
    if given := [name for name, value in options.items() if value is not None]:
        raise InputError(f"a recording brings its own rules and armies: leave out {', '.join(given)}")
    states, actions = [_recorded_start(record)], []
    steps = _rows(record, "steps")
    for index, step in enumerate(steps):
        place = f"step {index} (action {index + 1} of {len(steps)})"
        if not isinstance(step, Mapping) or "action" not in step:
            raise InputError(f"{place} has no action")
        try:
            actions.append(states[-1].checked(step["action"]))
        except IllegalAction as error:
            raise InputError(f"{place}: {error}") from None
        states.append(states[-1].step(actions[-1]))
    return states, actions


def _recorded_start(record: Record) -> State:
    if not isinstance(record, Mapping):
        raise InputError(f"a recording is a dict, such as json.loads makes of one line, not {type(record).__name__}")
    if missing := [key for key in ("rules", "factions", "roster", "start", "steps") if key not in record]:
        raise InputError(f"the recording lacks {', '.join(missing)}")
    if (version := check_integer("format", record.get("format", FORMAT), 1, _MAX_ID)) > FORMAT:
        raise InputError(f"the recording has format {version}, and this version reads {FORMAT}: upgrade combatlab")
    rules = get_rules(record["rules"], record.get("unit_changes"))
    factions = [check_choice("faction", name, rules.rosters) for name in _rows(record, "factions")]
    if len(factions) != 2:
        raise InputError(f"the recording must name two factions, not {len(factions)}")
    roster = _checked_roster(_rows(record, "roster", 3), rules, factions)
    rows = [_checked_row(row) for row in _rows(record, "start", len(_ROW))]
    if sorted(row[0] for row in rows) != sorted(roster):
        raise InputError("start must have one row for each unit of the roster")
    squares = {number: y * WIDTH + x for number, x, y, *_ in rows}
    if len(set(squares.values())) < len(squares):
        raise InputError("start has two units on one square")
    ids = sorted(roster, key=lambda number: roster[number][0])
    setting = Setting(rules, np.array([(*roster[number], squares[number]) for number in ids]), ids, factions)
    start = setting.start[0]
    for number, _, _, *values in rows:  # units may begin with wounds and effects
        unit = ids.index(number)
        for name, value in zip(LIMITS, values, strict=False):
            start[name][unit] = value
        for effect, left in enumerate(values[len(LIMITS) :]):
            start["timers"][:left, effect] |= 1 << unit
            if effect == layout.WAR_CRY and left:  # its caster is the unit itself, which must still be resting
                start["timers"][: left + 1, layout.RESTING] |= 1 << unit
    return State(setting, 0)


def _rows(record: Record, key: str, width: int | None = None) -> Sequence[Any]:
    rows = record[key]
    if not isinstance(rows, list | tuple):
        raise InputError(f"the recording's {key} must be a list, not {type(rows).__name__}")
    for row in rows if width else ():
        if not isinstance(row, list | tuple) or len(row) != width:
            raise InputError(f"each row of {key} must be a list of {width} values, not {row!r}")
    return rows


def _checked_roster(rows: Sequence[Any], rules: Rules, factions: Sequence[str]) -> dict[int, tuple[int, int]]:
    """By id, each unit's player and its type's number."""
    roster: dict[int, tuple[int, int]] = {}
    for number, player, name in rows:
        number, player = check_integer("a unit's id", number, 0, _MAX_ID), check_integer("a player", player, 0, 1)
        name = check_choice("unit", name, rules.units)
        if number in roster:
            raise InputError(f"the roster has two units with id {number}")
        if name not in ("king", *rules.rosters[factions[player]]):
            raise InputError(f"unit {number} is a {name}, but player {player}'s faction is {factions[player]}")
        roster[number] = player, list(rules.units).index(name)
    for player in (0, 1):
        army = [kind for owner, kind in roster.values() if owner == player]
        if army.count(0) != 1 or len(army) > MAX_ARMY:
            raise InputError(f"player {player} needs one king and at most {MAX_ARMY - 1} other units")
    return roster


def _checked_row(row: Sequence[Any]) -> list[int]:
    values = zip(_ROW, row, strict=True)
    return [check_integer(f"in start, unit {row[0]}'s {name}", value, *_ROW[name]) for name, value in values]
