"""`combatlab balance`: it joins a game to the pricing, which knows no game."""

import argparse
import importlib
import json
import re
import sys
import traceback
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
import yaml

from combatlab.lab.errors import InputError, check_choice
from combatlab.lab.files import prepare_output, read_text
from combatlab.point_costs.pricing.balancing import balance, price_formula
from combatlab.point_costs.pricing.formula import read_targets
from combatlab.point_costs.pricing.price_list import BALANCE_FILES
from combatlab.point_costs.pricing.reading import fold, read_frame
from combatlab.point_costs.pricing.referee import RAISED_IN_PLAY, checked_factions

_FUNCTION = re.compile(r"(?P<module>.+):(?P<name>[^\W\d]\w*)")
_COSTS = ("pts", "points", "price", "cost")  # of two such columns, the later counts


class _Game(NamedTuple):
    play: Any
    factions: Any
    prices: dict[str, float]
    stats: Any = None
    definition: Any = None


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.description = "Find whole-number prices for a game by playing it, or judge the prices that it has."
    add = parser.add_argument_group("the game").add_argument
    add("game", metavar="GAME", help="a war game in YAML, wizard-wars, or module:function")
    add("--units", "--stats", type=Path, metavar="FILE", help="a row for each unit: its faction, cost and statistics")
    add("--player", metavar="NAME", help="who plays our own games (default: AGENT1, or greedy)")
    add("--second-player", metavar="NAME", help="who shows which prices depend on the player, or none")
    add("--budget", type=float, default=60, metavar="POINTS", help="what a list may cost (default: 60)")
    add("--cap", type=int, default=5, metavar="N", help="the most of one unit in a list (default: 5)")
    add("--room", type=int, metavar="N", help="the most units in a list")

    add = parser.add_argument_group("the question").add_argument
    several: dict[str, Any] = {"action": "append", "default": []}
    add("--prices", type=Path, metavar="FILE", help="the old prices (default: the game's own costs)")
    add("--judge", action="store_true", help="test the old prices, and change none")
    add("--new", **several, metavar="UNIT", help="price only this unit, and keep the other prices")
    add("--against", default="random lists", metavar="AIM", help="'random lists' (the default), or equilibrium")
    add("--formula", action="store_true", help="also learn a formula from the statistics, in twice as many games")
    add("--vary", **several, metavar="STAT=RANGE", help="for it, as in health=1:12 or role=melee,elite")
    add("--target", **several, metavar="UNIT=POINTS", help="which statistics would give it that price")

    add = parser.add_argument_group("the run").add_argument
    add("--games", type=float, default=20_000, metavar="N", help="the most games for the prices (default: 20000)")
    add("--seed", type=int, default=0, metavar="N")
    add("--workers", type=int, metavar="N", help="processes (default: one for each core)")
    add("--out", type=Path, default=Path("results"), metavar="DIR", help="for the pages and games (default: results)")
    add("--json", action="store_true", help="print one JSON object")


def run(arguments: argparse.Namespace) -> None:
    game, ranges = _load(arguments), dict(map(_range, arguments.vary))
    out, wants_formula = prepare_output(arguments.out), arguments.formula or ranges or arguments.target
    priced = out / f"{Path(arguments.game).stem}_priced.yaml"
    for given in filter(None, (arguments.prices, arguments.units)):
        if given.expanduser().resolve() in [out / name for name in BALANCE_FILES[: 2 if arguments.judge else 3]]:
            raise InputError(f"the results would overwrite {given}: choose another folder with --out")
    read_targets(arguments.target, [str(unit) for own in checked_factions(game.factions).values() for unit in own])
    shared = {name: getattr(arguments, name) for name in ("budget", "cap", "room", "seed", "workers")}
    shared |= {"stats": game.stats, "out": out, "prices": arguments.prices or game.prices or None}
    asked = {name: getattr(arguments, name) for name in ("games", "against", "new", "judge")}
    formula = None
    try:
        if wants_formula:
            formula = price_formula(game.play, game.factions, ranges=ranges, games=2 * arguments.games, **shared)
        found = balance(game.play, game.factions, **shared, **asked)
    except Exception as error:
        places = [note for note in getattr(error, "__notes__", ()) if note.startswith(RAISED_IN_PLAY)]
        if not places or isinstance(error, InputError):
            raise
        cure = "the games so far are stored, so mend it and give the same command"
        raise InputError(f"{type(error).__name__}: {error} ({places[0]}): {cure}") from None
    written = found.save(out)
    if game.definition and not arguments.judge:
        game.definition.changed(costs={unit: max(1, round(cost)) for unit, cost in found.costs.items()}).save(priced)
        written.append(priced)
    if formula:
        formula = formula.scaled_to(found.costs).aiming(arguments.target)
        written += formula.save(out)
    if arguments.json:
        text = json.dumps(found.to_dict() | ({"formula": formula.to_dict()} if formula else {}), indent=2)
    else:
        wrote = f"Wrote {', '.join(path.name for path in written)} in {arguments.out}; the HTML is to print."
        text = "\n\n".join(map(str, filter(None, [found, formula, wrote])))
    # A console that cannot show a unit's name should still show its price.
    encoding = sys.stdout.encoding or "utf-8"
    print(text.encode(encoding, "backslashreplace").decode(encoding))


def _load(arguments: argparse.Namespace) -> _Game:
    second = arguments.second_player or ""
    players = {"second_player": None if second.lower() == "none" else second}
    players |= {"player": arguments.player} if arguments.player else {}
    units = _read_units(arguments.units) if arguments.units else {}
    prices = {name: row.pop(key) for name, row in units.items() for key in _COSTS if row and key in row}
    if re.fullmatch(r"wizard[-_ ]?wars", arguments.game, re.IGNORECASE):
        from combatlab import wizard_wars

        units, prices = ({_key(name): value for name, value in each.items()} for each in (units, prices))
        for row in filter(None, units.values()):
            row |= {key: _key(value) for key, value in row.items() if isinstance(value, str)}
        market = wizard_wars.Market(**players, workers=1, units=units or None)  # type: ignore[arg-type]
        return _Game(market, market.factions, prices)
    if (named := _FUNCTION.fullmatch(arguments.game)) and not Path(arguments.game).exists():
        if arguments.player or second:
            raise InputError("a function is its own player: leave out --player and --second-player")
        return _own_game(named["module"], named["name"], units, prices)
    if units:
        raise InputError("a war game's pieces are in its definition: leave out --units")
    from combatlab import wargames

    board = wargames.Market(arguments.game, **players)  # type: ignore[arg-type]
    costs = {name: float(cost) for name, cost in board.game.costs.items() if name in board.stats}
    return _Game(board, board.factions, costs, definition=board.game)


def _own_game(module: str, name: str, units: dict[str, Any], prices: dict[str, float]) -> _Game:
    """`name` in a module or a file. Its factions and statistics are in `units`, or on it, or beside it."""
    path = Path(module).expanduser()
    sys.path.insert(0, str((path.parent if path.suffix == ".py" else Path()).resolve()))
    try:
        loaded = importlib.import_module(path.stem if path.suffix == ".py" else module)
    except (Exception, SystemExit) as error:
        place = traceback.extract_tb(error.__traceback__)[-1]
        where = "" if place.filename.startswith("<") else f", at {place.filename}, line {place.lineno}"
        cause = f"{type(error).__name__}: {error}{where}"
        raise InputError(f"cannot import {module} ({cause}): mend it or its name") from None
    play = getattr(loaded, check_choice(f"name in {module}", name, [each for each in dir(loaded) if each[0] != "_"]))

    def offered(key: str) -> Any:
        found = getattr(play, key, None), getattr(loaded, key.upper(), None), getattr(loaded, key, None)
        return next((each for each in found if isinstance(each, dict)), None)

    # `play` knows units and statistics as its module spells them.
    stats, declared = offered("stats") or {}, offered("factions")
    names = [*stats, *(unit for own in checked_factions(declared).values() for unit in own)] if declared else [*stats]
    headings = [key for row in stats.values() if isinstance(row, dict) for key in row]
    units = {
        _as_in(names, unit): {_as_in(["faction", *headings], key): value for key, value in (row or {}).items()}
        for unit, row in units.items()
    }
    prices = {_as_in(names, unit): price for unit, price in prices.items()}
    factions: dict[str, list[str]] = {}
    for unit, row in units.items():
        for faction in str(row.pop("faction")).split(";") if "faction" in row else ():
            factions.setdefault(_as_in(factions, faction.strip()), []).append(unit)
    if factions and (lost := [unit for unit in units if not any(unit in own for own in factions.values())]):
        raise InputError(f"{lost[0]} has no faction in the file of units: give each unit one")
    if not (factions := factions or declared or ({"all": list(units)} if units else {})):
        example = "FACTIONS = {'Elves': ['archer', 'rider'], 'Orcs': ['brute']}"
        raise InputError(f"{module} does not say who buys what: write {example} in it, or give --units")
    return _Game(play, factions, prices, units if any(units.values()) else stats or None)


def _key(name: object) -> str:
    return re.sub(r"[\s-]+", "_", fold(str(name)))


def _as_in(known: Iterable[Any], name: str) -> str:
    """`name` as one of the `known` spells it, or else as it stands."""
    alike = [each for each in known if isinstance(each, str) and _key(each) == _key(name)]
    return alike[0] if alike and name not in alike else name


def _read_units(path: Path) -> dict[str, Any]:
    """Each unit's entries by its name, from a table or from YAML. A blank cell is no entry."""
    if path.suffix.lower() in (".yaml", ".yml", ".json"):
        try:
            units = yaml.safe_load(read_text(path.expanduser()))
        except yaml.YAMLError as error:
            raise InputError(f"{path} cannot be read: {' '.join(str(error).split())}") from None
        if isinstance(units, dict) and all(isinstance(row, dict | None) for row in units.values()):
            return {str(name): row for name, row in units.items()}
        if path.suffix.lower() != ".json":
            raise InputError(f"{path} must give each unit's statistics by name, as in 'troll: {{health: 12}}'")
    table = read_frame(path).rename(columns=_key)
    naming = next((column for column in ("unit", "name") if column in table), None)
    if naming is None:
        raise InputError(f"{path} needs a column headed 'unit', and one row for each unit")
    if (bad := (keys := table[naming].fillna("").map(_key)).duplicated() | (keys == "")).any():
        raise InputError(f"{path}, row {bad.idxmax()}: each unit needs one row and a name")
    return {
        str(name): {key: value for key, value in row.items() if pd.notna(value) and value != ""}
        for name, row in table.set_index(naming).to_dict("index").items()
    }


def _range(text: str) -> tuple[str, list[Any]]:
    name, _, values = text.partition("=")
    if ends := re.fullmatch(r"\s*(-?\d*\.?\d+)\s*(?:(?::|-|,|\.\.)\s*(-?\d*\.?\d+))?\s*", values):
        return name, [float(end) for end in ends.groups() if end]
    if not values:
        raise InputError(f"--vary takes a statistic and its range, such as health=1:12, not {text!r}")
    return name, [{"yes": True, "no": False}.get(word.strip().lower(), word.strip()) for word in values.split(",")]
