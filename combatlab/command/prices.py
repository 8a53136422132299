"""The designers' commands: `combatlab costs`, and `combatlab balance`, which joins a game to the pricing."""

import argparse
import importlib
import json
import re
import sys
import traceback
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

import pandas as pd

from combatlab.lab.errors import InputError, check_choice
from combatlab.lab.files import prepare_output
from combatlab.point_costs.pricing.balance_report import Balance
from combatlab.point_costs.pricing.balancing import balance, price_formula
from combatlab.point_costs.pricing.formula import read_targets
from combatlab.point_costs.pricing.price_list import PriceList, price_units
from combatlab.point_costs.pricing.reading import fold, read_frame
from combatlab.point_costs.pricing.reading.options import Choice, Options, UnclearError, as_command, flag_of
from combatlab.point_costs.pricing.referee import RAISED_IN_PLAY, checked_factions

_FUNCTION = re.compile(r"(?P<module>.+):(?P<name>[^\W\d]\w*)")
_COSTS = ("pts", "points", "price", "cost")  # of two such columns, the later counts


def define_costs(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(action=_costs)
    parser.description = "Price the units of your own game from a table of its matches."
    parser.add_argument("file", metavar="FILE", type=Path, help="CSV, TSV, xlsx or JSON")

    add = parser.add_argument_group("layout", "Needed only where the table is not plain.").add_argument
    for name, field in Options.model_fields.items():
        takes: dict[str, Any] = {"metavar": field.title} if field.title else {"action": "store_true"}
        takes |= {"type": int} if name == "repeats" else {}
        add(flag_of(name), help=field.description, **takes)

    add = parser.add_argument_group("prices").add_argument
    add("--budget", type=float, metavar="POINTS", help="what the average list costs (default: as before, or 100)")
    add("--anchor", metavar="UNIT[=COST]", help="scale to this unit (default cost: its old price, or 10)")
    add("--round", dest="round_to", metavar="STEP", help="such as 1 or 5, or nice: 1-6, 8, 10, 12, 15, 20, then fives")
    add("--prices", type=Path, metavar="FILE", help="the old prices: a table of unit and cost")
    add("--new", action="append", default=[], metavar="UNIT", help="price only this unit, and keep the other --prices")
    add("--stats", type=Path, metavar="FILE", help="a row of statistics for each unit: learn a formula for the price")
    add("--target", action="append", default=[], metavar="UNIT=POINTS", help="which --stats would give it that price")

    add = parser.add_argument_group("output").add_argument
    add("--test-fraction", type=float, metavar="F", help="hold out this share of the rows, from the end")
    add("--json", action="store_true", help="print one JSON object")
    add("--out", type=Path, metavar="DIR", help=f"also write {', '.join(PriceList.files)} here")


def _costs(args: argparse.Namespace) -> None:
    if args.out:
        _output_folder(args.out, PriceList.files, [args.file, args.prices, args.stats])
    others = "action", "file", "json", "out"
    given = {name: value for name, value in vars(args).items() if name not in others and value is not None}
    try:
        price_list = price_units(args.file, **given)
    except UnclearError as error:

        def written(choice: Choice) -> str:
            return as_command(args.file, {**given, **choice, "json": args.json, "out": args.out})

        if not (error.choices and sys.stdin and sys.stdin.isatty() and sys.stderr.isatty()):
            raise error.offering(written) from None
        price_list = price_units(args.file, **given | dict(_asked(error, written)))
    files = price_list.save(args.out) if args.out else []
    _show(price_list.to_json() if args.json else str(price_list), [] if args.json else files)


def _output_folder(out: Path, names: Collection[str], inputs: list[Path | None]) -> Path:
    """The folder, made ready, if files with these `names` would replace none of the `inputs`."""
    folder = prepare_output(out)
    for given in filter(None, inputs):
        if given.expanduser().resolve() in [(folder / name).resolve() for name in names]:
            raise InputError(f"the results would overwrite {given}: choose another folder with --out")
    return folder


def _show(text: str, written: list[Path]) -> None:
    if written:
        names = ", ".join(path.name for path in written)
        text += f"\n\nWrote {names} in {written[0].parent}; the HTML is to print."
    # A console that cannot show a unit's name should still show its price.
    encoding = sys.stdout.encoding or "utf-8"
    print(text.encode(encoding, "backslashreplace").decode(encoding))


def _asked(question: UnclearError, written: Callable[[Choice], str]) -> Choice:
    """The choice that the user makes at the terminal."""
    choices = {str(number): choice for number, choice in enumerate(question.choices, 1)}
    offers = (f"{at}. {told}\n    {written(choices[at])}" for at, told in zip(choices, question.told(), strict=True))
    print(question.cause, *offers, sep="\n\n", file=sys.stderr)
    while True:
        print(f"\nWhich is right (1 to {len(choices)}, or Enter to stop)? ", end="", file=sys.stderr, flush=True)
        if not (answer := sys.stdin.readline().strip(" .\r\n")):
            raise InputError("no answer was given: run one of the commands above") from None
        if answer in choices:
            return choices[answer]


def define_balance(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(action=_balance)
    parser.description = "Find whole-number prices for a game by playing it, or judge the prices that it has."
    add = parser.add_argument_group("the game").add_argument
    add("game", metavar="GAME", help="a war game in YAML, wizard-wars, or module:function")
    add("--units", type=Path, metavar="FILE", help="for wizard-wars: a row for each unit to change or add")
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


def _balance(arguments: argparse.Namespace) -> None:
    game, definition = _load(arguments)
    ranges = dict(map(_range, arguments.vary))
    names = Balance.files[:2] if arguments.judge else Balance.files
    out = _output_folder(arguments.out, names, [arguments.prices, arguments.units])
    read_targets(arguments.target, [str(unit) for own in checked_factions(game["factions"]).values() for unit in own])
    game |= {name: getattr(arguments, name) for name in ("budget", "cap", "room", "seed", "workers", "out")}
    game["prices"] = arguments.prices or game.get("prices") or None
    formula = None
    try:
        if arguments.formula or ranges or arguments.target:
            formula = price_formula(**game, ranges=ranges, games=2 * arguments.games)
        found = balance(**game, **{name: getattr(arguments, name) for name in ("games", "against", "new", "judge")})
    except Exception as error:
        places = [note for note in getattr(error, "__notes__", ()) if note.startswith(RAISED_IN_PLAY)]
        if not places or isinstance(error, InputError):
            raise
        cure = "the games so far are stored, so mend it and give the same command"
        raise InputError(f"{type(error).__name__}: {error} ({places[0]}): {cure}") from None
    written = found.save(out)
    if definition and not arguments.judge:
        written.append(out / f"{Path(arguments.game).stem}_priced.yaml")
        definition.changed(costs={unit: max(1, round(cost)) for unit, cost in found.costs.items()}).save(written[-1])
    if formula:
        formula = formula.scaled_to(found.costs).aiming(arguments.target)
        written += formula.save(out)
    if arguments.json:
        _show(json.dumps(found.to_dict() | ({"formula": formula.to_dict()} if formula else {}), indent=2), [])
    else:
        _show(f"{found}\n\n{formula}" if formula else str(found), written)


def _load(arguments: argparse.Namespace) -> tuple[dict[str, Any], Any]:
    """The game as keywords of `balance`, and its definition if it is a war game."""
    second = arguments.second_player or ""
    players: dict[str, Any] = {"second_player": None if second.lower() == "none" else second}
    players |= {"player": arguments.player} if arguments.player else {}
    if re.fullmatch(r"wizard[-_ ]?wars", arguments.game, re.IGNORECASE):
        from combatlab import wizard_wars

        units = _read_units(arguments.units) if arguments.units else {}
        prices = {name: row.pop(key) for name, row in units.items() for key in _COSTS if key in row}
        market = wizard_wars.Market(**players, workers=1, units=units or None)
        return {"play": market, "factions": market.factions, "prices": prices}, None
    if arguments.units:
        raise InputError("this game's units are in its own file: leave out --units")
    if (named := _FUNCTION.fullmatch(arguments.game)) and not Path(arguments.game).exists():
        if arguments.player or second:
            raise InputError("a function is its own player: leave out --player and --second-player")
        return _own_game(named["module"], named["name"]), None
    from combatlab import wargames

    board = wargames.Market(arguments.game, **players)
    prices = {name: cost for name, cost in board.game.costs.items() if name in board.stats}
    return {"play": board, "factions": board.factions, "prices": prices}, board.game


def _own_game(module: str, name: str) -> dict[str, Any]:
    """`name` in a module or a file, with the `FACTIONS` and `STATS` beside it."""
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
    if not (factions := getattr(play, "factions", None) or getattr(loaded, "FACTIONS", None)):
        example = "FACTIONS = {'Elves': ['archer', 'rider'], 'Orcs': ['brute']}"
        raise InputError(f"{module} does not say who buys what: write {example} in it")
    return {"play": play, "factions": factions, "stats": getattr(loaded, "STATS", None)}


def _read_units(path: Path) -> dict[str, dict[Any, Any]]:
    """Each unit's entries, spelt as in Wizard Wars: `War Cry` is `war_cry`. A blank cell is no entry."""

    def spelt(cell: Any) -> Any:
        return re.sub(r"[\s-]+", "_", fold(cell)) if isinstance(cell, str) else cell

    table = read_frame(path).rename(columns=spelt).map(spelt)
    if (naming := "unit" if "unit" in table else "name") not in table:
        raise InputError(f"{path} needs a column headed 'unit', and one row for each unit")
    if (bad := table[naming].duplicated() | (table[naming].fillna("") == "")).any():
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
