"""`combatlab costs`."""

import argparse
import sys
from pathlib import Path

from combatlab.lab.errors import InputError
from combatlab.lab.files import prepare_output
from combatlab.point_costs.pricing.from_matches import price_units
from combatlab.point_costs.pricing.options import NAMES, UnclearError, as_command
from combatlab.point_costs.pricing.price_list import FILES


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.description = "Price the units of your own game from a table with a row for each match."
    parser.add_argument("file", metavar="FILE", type=Path, help="CSV, TSV, xlsx or JSON")

    add = parser.add_argument_group("layout", "Needed only where the table is not plain.").add_argument
    add("--result", metavar="COLUMN", help="who won: a column's name or number, or two scores as A,B")
    add(
        "--first",
        metavar="PREFIX",
        help="the first side: a prefix or suffix, a range such as 2-9, or a column of lists",
    )
    add("--second", metavar="PREFIX", help="the second side, likewise")
    add("--signed", action="store_true", help="one column for each unit, positive for the first side")
    add("--numbers", metavar="counts|ids", help="whether the sides' numbers count units or name them")
    add("--winner", metavar="first|second", help="the side that won every match, in a table with no result")
    add("--match", metavar="COLUMN", help="the match's number, in a table with a row for each side")
    add("--ignore", metavar="COLUMNS", help="columns that are not units, such as id,3-5")
    add("--keep", metavar="COLUMNS", help="columns that are units, though they were left out")
    add("--conditions", metavar="COLUMNS", help="what is no unit but bears on the result, such as morale or the map")
    add("--first-wins", metavar="VALUE", help="the result that means that the first side won")
    add("--draw", metavar="VALUE", help="the result that means a draw")
    add("--sheet", metavar="NAME", help="the sheet of a workbook (default: the fullest)")
    add("--encoding", metavar="NAME", help="the text's encoding, such as cp1251 (default: detected)")
    add("--skip-bad-rows", action="store_true", help="leave out and list the rows with a bad cell, instead of stopping")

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
    add("--out", type=Path, metavar="DIR", help=f"also write {', '.join(FILES)} here")


def run(args: argparse.Namespace) -> None:
    if args.out is not None:
        for given in filter(None, (args.file, args.prices, args.stats)):
            if given.expanduser().resolve() in [(args.out.expanduser() / name).resolve() for name in FILES]:
                raise InputError(f"--out would overwrite {given}: choose another folder")
        prepare_output(args.out)
    given = {name: getattr(args, name) for name in NAMES if getattr(args, name) is not None}
    try:
        price_list = price_units(args.file, **given)
    except UnclearError as error:
        output = {"json": args.json, "out": args.out}
        raise error.offering(lambda choice: as_command(args.file, {**given, **choice, **output})) from None
    if args.out is not None:
        price_list.save(args.out)
    text = price_list.to_json() if args.json else str(price_list)
    if args.out is not None and not args.json:
        text += f"\n\nWrote {', '.join(FILES)} in {args.out}; the HTML page is the one to print."
    # A console that cannot show a unit's name should still show its price.
    encoding = sys.stdout.encoding or "utf-8"
    print(text.encode(encoding, "backslashreplace").decode(encoding))
