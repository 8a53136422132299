"""The options for reading a table, as flags and as keywords, and advice that is written in either."""

import shlex
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from combatlab.lab.checked import Checked, Switch, one_of, whole
from combatlab.lab.errors import InputError

Choice = Mapping[str, Any]


def _as_text(value: object) -> str | None:
    """A column's number, a list of columns, or a result such as 0 or True may be given as it is."""
    return None if value is None else ",".join(map(str, value)) if isinstance(value, list | tuple) else str(value)


Text = Annotated[str | None, BeforeValidator(_as_text)]


def _flag(takes: str, meaning: str) -> Any:
    return Field(None, title=takes, description=meaning)


class Options(Checked):
    """How to read the table."""

    result: Text = _flag("COLUMN", "who won: a column's name or number, or two scores as A,B")
    first: Text = _flag("COLUMNS", "the first side: a prefix or suffix, a range such as 2-9, or a column of lists")
    second: Text = _flag("COLUMNS", "the second side, likewise")
    signed: Switch = Field(False, description="one column for each unit, positive for the first side")
    numbers: Annotated[str, one_of("meaning of numbers", ("counts", "ids"))] | None = _flag("counts|ids", "of units")
    unit: Text = _flag("COLUMN", "the column, or the key of a JSON object, that names the unit")
    amount: Text = _flag("COLUMN", "the one that says how many there are of it")
    separator: Text = _flag("TEXT", "what parts the units of a list; or none, usual or counts")
    match: Text = _flag("COLUMNS", "the match's id, if a match has several rows; such as game, or series,game")
    side: Text = _flag("COLUMN", "whose row it is, in a table with a row for each player or unit")
    repeats: Annotated[int, whole(1, 1000)] | None = _flag("N", "each match stands N times, and no id says so")
    winner: Annotated[str, one_of("winner", ("first", "second"))] | None = _flag("first|second", "who won every match")
    tallies: Text = _flag("WINS,LOSSES[,DRAWS]", "the first side's tallies, in a table with a row for each pairing")
    played: Text = _flag("COLUMN", "how many matches a row stands for; with --tallies, it replaces the losses")
    first_wins: Text = _flag("VALUE", "the result that means that the first side won; or the higher or lower score")
    draw: Text = _flag("VALUE", "the result that means a draw")
    ignore: Text = _flag("COLUMNS", "columns or names that are not units, such as id,3-5")
    keep: Text = _flag("COLUMNS", "columns or names that are units, just as they stand")
    conditions: Text = _flag("COLUMNS", "what is no unit but bears on the result, such as morale or the map")
    sheet: Text = _flag("NAME", "the sheet of a workbook")
    encoding: Text = _flag("NAME", "the text's encoding, such as cp1251 (default: detected)")
    skip_bad_rows: Switch = Field(False, description="leave out and list the rows with a bad cell, instead of stopping")

    def adding(self, names: Iterable[str], *flags: str) -> list[Choice]:
        """For each of these options, the choice that adds some columns or names to it."""
        names = list(dict.fromkeys(names))
        return [{flag: ",".join(filter(None, [getattr(self, flag), *names]))} for flag in flags]

    @model_validator(mode="after")
    def _sides_are_named_once(self) -> Self:
        if (self.first is None) != (self.second is None) or (self.signed and self.first is not None):
            raise InputError("give --first and --second together, or else --signed")
        return self


class UnclearError(InputError):
    """A table that more options would make readable. Each choice adds some, and `readings` says what they come to."""

    def __init__(self, cause: str, choices: Sequence[Choice] = (), readings: Sequence[Sequence[str]] = ()) -> None:
        super().__init__(cause)
        self.cause, self.choices, self.readings = cause, choices, readings

    def told(self) -> list[str]:
        """Each reading by its two rows in words, and by whatever else sets it apart."""
        shared = set.intersection(*map(set, self.readings)) if self.readings[1:] else set()
        return ["\n  ".join(one for one in each if one[:4] == "Row " or one not in shared) for each in self.readings]

    def offering(self, written: Callable[[Choice], str], wording: Callable[[str], str] = str) -> Self:
        """The same error, with each reading in its message, and under it the choice as `written`."""
        offers = zip(self.told(), map(written, self.choices), strict=True)
        self.args = (wording(self.cause) + "".join(f"\n\n  {wording(what)}\n    {how}" for what, how in offers),)
        return self


def flag_of(name: str) -> str:
    return "--round" if name == "round_to" else f"--{name.replace('_', '-')}"


def as_command(file: object, options: Choice) -> str:
    words = ["combatlab", "costs", f"./{file}" if str(file).startswith("-") else str(file)]
    for name, given in options.items():
        for value in given if isinstance(given, list) else [given]:
            if value is True:
                words.append(flag_of(name))
            elif value is not None and value is not False:
                words += [f"{flag_of(name)}={value}"] if str(value).startswith("-") else [flag_of(name), str(value)]
    return shlex.join(words)


def as_keywords(options: Choice) -> str:
    return ", ".join(f"{name}={value!r}" for name, value in options.items())
