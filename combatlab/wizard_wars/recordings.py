"""Recorded games: reading them, and replaying them with every action checked."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from combatlab.lab.errors import InputError, check_choice, check_integer
from combatlab.wizard_wars.rules.position import MAX_ID, STATISTICS, Action, IllegalAction, Position, checked_action
from combatlab.wizard_wars.rules.state import HEIGHT, MAX_ARMY, MAX_RANGE, ROUNDS_OF_CURSE, ROUNDS_OF_EFFECT, WIDTH
from combatlab.wizard_wars.rules.units import LIMITS, Piece, Rules, get_rules

Record = Mapping[str, Any]

FORMAT = 1
_ROW = {
    "id": (0, MAX_ID),
    "x": (0, WIDTH - 1),
    "y": (0, HEIGHT - 1),
    "health": LIMITS["health"],
    **{name: (0, LIMITS[name][1] + 3) for name in STATISTICS[1:]},
    "damage": (-1, LIMITS["damage"][1] + 1),
    "range": (-1, MAX_RANGE),
    **dict.fromkeys(("rounds of Reinforce", "rounds of War Cry", "rounds of Disarm"), (0, ROUNDS_OF_EFFECT)),
    "rounds of Curse": (0, ROUNDS_OF_CURSE),
}


def replay(record: Record) -> list[dict[str, Any]]:
    """Play a recording's actions again: for each step, `n_legal` before its action and the living `units` after it.

    It reads `rules`, `factions`, `roster`, `start` and each step's `action`, and `unit_changes` if there are any.
    An illegal action is an `InputError` that names the step and the reason.
    """
    return [{"n_legal": step["n_legal"], "units": step["units"]} for step in replayed_steps(record)]


def replayed_steps(record: Record, position: Position | None = None) -> Iterator[dict[str, Any]]:
    """Each step of a recording in full, as the engine finds it. `position` is its `starting_position`, to play on."""
    position = position or starting_position(record)
    steps = _rows(record, "steps")
    for index, step in enumerate(steps):
        place = f"step {index} (action {index + 1} of {len(steps)})"
        if not isinstance(step, Mapping) or "action" not in step:
            raise InputError(f"{place} has no action")
        action = _checked_action(step["action"], place)
        try:
            yield play_step(position, action)
        except IllegalAction as reason:
            raise InputError(f"{place}: {json.dumps(action)} is illegal: {reason}") from None


def starting_position(record: Record) -> Position:
    if not isinstance(record, Mapping):
        raise InputError(f"a recording is a dict, such as json.loads makes of one line, not {type(record).__name__}")
    if missing := [key for key in ("rules", "factions", "roster", "start", "steps") if key not in record]:
        raise InputError(f"the recording lacks {', '.join(missing)}")
    if check_integer("format", record.get("format", FORMAT), 1, MAX_ID) > FORMAT:
        raise InputError(
            f"the recording has format {record['format']}, and this version reads {FORMAT}: upgrade combatlab"
        )
    rules = get_rules(record["rules"], record.get("unit_changes"))
    roster = _checked_roster(record, rules)
    start = [_checked_row(row) for row in _rows(record, "start", len(_ROW))]
    squares = {number: y * WIDTH + x for number, x, y, *_ in start}
    if sorted(row[0] for row in start) != sorted(roster):
        raise InputError("start must have one row for each unit of the roster")
    if len(set(squares.values())) < len(squares):
        raise InputError("start has two units on one square")
    ids = sorted(roster, key=lambda number: roster[number][0])
    position = Position(rules, [Piece(*roster[number], squares[number]) for number in ids], ids)
    position.restore(start)
    return position


def play_step(position: Position, action: Action) -> dict[str, Any]:
    """Play an action, and return it as a step of a recording."""
    step = {"round": position.round, "player": position.player, "n_legal": position.n_legal, "action": action}
    position.play(action)
    return step | {"units": position.units()}


def _rows(record: Record, key: str, width: int | None = None) -> Sequence[Any]:
    rows = record[key]
    if not isinstance(rows, list | tuple):
        raise InputError(f"the recording's {key} must be a list, not {type(rows).__name__}")
    for row in rows if width else ():
        if not isinstance(row, list | tuple) or len(row) != width:
            raise InputError(f"each row of {key} must be a list of {width} values, not {row!r}")
    return rows


def _checked_roster(record: Record, rules: Rules) -> dict[int, tuple[int, str]]:
    factions = [check_choice("faction", name, rules.factions) for name in _rows(record, "factions")]
    if len(factions) != 2:
        raise InputError(f"the recording must name two factions, not {len(factions)}")
    roster: dict[int, tuple[int, str]] = {}
    for number, player, name in _rows(record, "roster", 3):
        number, player = check_integer("a unit's id", number, 0, MAX_ID), check_integer("a player", player, 0, 1)
        name = check_choice("unit", name, rules.units)
        if number in roster:
            raise InputError(f"the roster has two units with id {number}")
        if name not in ("king", *rules.roster(factions[player])):
            raise InputError(f"unit {number} is a {name}, but player {player}'s faction is {factions[player]}")
        roster[number] = player, name
    for player in (0, 1):
        army = [name for owner, name in roster.values() if owner == player]
        if army.count("king") != 1 or len(army) > MAX_ARMY:
            raise InputError(f"player {player} needs one king and at most {MAX_ARMY - 1} other units")
    return roster


def _checked_row(row: Sequence[Any]) -> list[int]:
    return [
        check_integer(f"in start, unit {row[0]}'s {name}", value, *limits)
        for value, (name, limits) in zip(row, _ROW.items(), strict=True)
    ]


def _checked_action(action: Any, place: str) -> Action:
    try:
        return checked_action(action)
    except InputError as error:
        raise InputError(f"{place}: {error}") from None
