"""`combatlab costs`."""

import argparse
import sys
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

from combatlab.lab.errors import InputError
from combatlab.lab.files import prepare_output
from combatlab.point_costs.pricing.options import Choice, Options, UnclearError, as_command, flag_of
from combatlab.point_costs.pricing.price_list import PriceList, price_units


def add_arguments(parser: argparse.ArgumentParser) -> None:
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


def run(args: argparse.Namespace) -> None:
    if args.out:
        output_folder(args.out, PriceList.files, [args.file, args.prices, args.stats])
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
    show(price_list.to_json() if args.json else str(price_list), [] if args.json else files)


def output_folder(out: Path, names: Collection[str], inputs: list[Path | None]) -> Path:
    """The folder, made ready, if files with these `names` would replace none of the `inputs`."""
    folder = prepare_output(out)
    for given in filter(None, inputs):
        if given.expanduser().resolve() in [(folder / name).resolve() for name in names]:
            raise InputError(f"the results would overwrite {given}: choose another folder with --out")
    return folder


def show(text: str, written: list[Path]) -> None:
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
