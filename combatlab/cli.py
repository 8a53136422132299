"""The `combatlab` command."""

import argparse
import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NoReturn

from combatlab import __version__
from combatlab.catalogue import all_notebooks, find_notebooks
from combatlab.lab.errors import InputError
from combatlab.lab.settings import SCALES, Settings, read_value

FAILED, BAD_INPUT, INTERRUPTED = 1, 2, 130


def main(arguments: Sequence[str] | None = None) -> int:
    words = sys.argv[1:] if arguments is None else list(arguments)

    def act() -> int:
        options = _parser(words).parse_args(words)
        return options.action(options) or 0

    return guarded(act)


def guarded(action: Callable[[], int]) -> int:
    """The action's exit status, with anything that a user can cause told in one line."""
    try:
        return action()
    except BrokenPipeError:  # the reader of our output, such as `head`, has had enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return FAILED
    except (InputError, OSError) as error:
        print(f"combatlab: {error}", file=sys.stderr)
        return BAD_INPUT
    except KeyboardInterrupt:
        print("\ncombatlab: interrupted; the same command resumes from the games stored so far", file=sys.stderr)
        return INTERRUPTED


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see {self.prog} --help)")


def _parser(words: Sequence[str]) -> argparse.ArgumentParser:
    parser = _Parser(prog="combatlab", description="Replicate four papers on game combat by playing the games.")
    parser.add_argument("--version", action="version", version=f"combatlab {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)

    commands.add_parser("list", help="list the notebooks and their parameters").set_defaults(action=_list)

    run = commands.add_parser("run", help="run notebooks, playing all their games")
    run.set_defaults(action=_run)
    run.add_argument("names", nargs="*", metavar="NAME", help="a notebook, its number, or a paper (default: all)")
    run.add_argument("--scale", default="quick", metavar="|".join(SCALES), help="how many games (default: quick)")
    run.add_argument("--out", default="results", metavar="DIR", help="where to write (default: results)")
    run.add_argument("--seed", type=read_value, default=0, metavar="N", help="decides every game (default: 0)")
    run.add_argument("--workers", type=read_value, metavar="N", help="threads (default: one for each core)")
    run.add_argument(
        "-p",
        dest="parameters",
        nargs=2,
        action="append",
        default=[],
        metavar=("NAME", "VALUE"),
        help="set a parameter in each chosen notebook that has it; write a list as a,b,c",
    )

    costs = commands.add_parser("costs", help="price the units of your own game from its match results")
    if "costs" in words[:1]:  # its libraries take a second to load
        from combatlab.point_costs import command

        command.add_arguments(costs)
        costs.set_defaults(action=command.run)
    return parser


def _list(_: argparse.Namespace) -> None:
    paper = None
    for notebook in all_notebooks():
        if notebook.paper != paper:
            print(paper := notebook.paper)
        print(f"  {notebook.name}: {notebook.title}")
        if own := [name for name in notebook.settings.model_fields if name not in Settings.model_fields]:
            print(f"      -p {', '.join(own)}")


def _run(options: argparse.Namespace) -> int:
    from combatlab.execute import run_notebooks  # papermill is slow to load

    notebooks = find_notebooks(options.names)
    parameters = {"scale": options.scale, "seed": options.seed, "workers": options.workers, "out": options.out}
    parameters |= {name: text if name == "out" else read_value(text) for name, text in options.parameters}
    out, workers = Path(parameters.pop("out")), parameters.pop("workers")
    failed = run_notebooks(notebooks, out, parameters, workers=workers)
    if failed:
        names = ", ".join(notebook.name for notebook in failed)
        print(f"combatlab: {len(failed)} of {len(notebooks)} notebooks failed: {names}", file=sys.stderr)
        return FAILED
    print(f"The notebooks, figures, tables and claims are in {out}")
    return 0
