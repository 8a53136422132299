"""The `combatlab` command."""

import argparse
import errno
import functools
import os
import pkgutil
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NoReturn

from combatlab import __version__
from combatlab.command.catalogue import all_notebooks, find_notebooks, share_parameters
from combatlab.lab.errors import InputError, check_choice, check_integer
from combatlab.lab.files import CHECKOUT, PUBLISHED, prepare_output, write_atomically
from combatlab.lab.parameters import COMMON, MAX_SEED, SCALES, read_value

REPLAYS = 3  # games of each notebook that a run on the published games plays again
# Each is defined by a function that is loaded only when it is chosen, since its libraries take a second.
_TOOLS = {
    "league": ("league:define", "rate a folder of robots or players against each other"),
    "costs": ("prices:define_costs", "price the units of your own game from its match results"),
    "balance": ("prices:define_balance", "find or judge the prices of a game by playing it"),
}
FAILED, BAD_INPUT, INTERRUPTED = 1, 2, 130


def main(arguments: Sequence[str] | None = None) -> int:
    """The exit status. Anything that a user can cause is told in one line."""
    words = sys.argv[1:] if arguments is None else list(arguments)
    try:
        options = _parser(words).parse_args(words)
        return options.action(options) or 0
    except BrokenPipeError:  # the reader of our output, such as `head`, has had enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return FAILED
    except InputError as error:
        print(f"combatlab: {error}", file=sys.stderr)
        return BAD_INPUT
    except OSError as error:
        print(f"combatlab: {_explained(error)}", file=sys.stderr)
        return BAD_INPUT
    except KeyboardInterrupt:
        print("\ncombatlab: interrupted; the same command resumes from the games stored so far", file=sys.stderr)
        return INTERRUPTED


def _explained(error: OSError) -> str:
    if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        place = error.filename or f"to the output, or to the temporary folder {tempfile.gettempdir()}"
        return f"cannot write {place} ({error.strerror}): free some space or raise the limit, and run again"
    if error.filename:
        return f"cannot use {error.filename} ({error.strerror}): check its name and rights"
    return str(error)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see {self.prog} --help)")


def _parser(words: Sequence[str]) -> argparse.ArgumentParser:
    parser = _Parser(prog="combatlab", description="Replicate four papers on game combat by playing the games.")
    parser.add_argument("--version", action="version", version=f"combatlab {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)

    commands.add_parser("list", help="list the notebooks and their parameters").set_defaults(action=_list)

    run = commands.add_parser("run", help="run notebooks, and write a report")
    run.set_defaults(action=_run)
    _add_run_arguments(run)

    init = commands.add_parser("init", help="copy the notebooks into a folder, to edit them")
    init.set_defaults(action=_init)
    init.add_argument("folder", type=Path, metavar="DIR")

    verify = commands.add_parser("verify", help="check the published games, tables and claims")
    verify.set_defaults(action=_verify)
    verify.add_argument("names", nargs="*", metavar="NAME", help="as for run")
    verify.add_argument("--sample", type=read_value, default=5, metavar="N", help="games to replay for each notebook")
    verify.add_argument("--seed", type=read_value, metavar="N", help="chooses them (default: at random)")

    if CHECKOUT:
        publish = commands.add_parser("publish", help="bring this checkout's notebooks and figures up to date")
        publish.set_defaults(action=_publish)
        publish.add_argument("names", nargs="*", metavar="NAME", help="as for run")

    for name, (definition, purpose) in _TOOLS.items():
        tool = commands.add_parser(name, help=purpose)
        if name in words[:1]:
            pkgutil.resolve_name(f"{__package__}.{definition}")(tool)
    return parser


def _add_run_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    repeated = functools.partial(add, action="append", default=[])
    add("names", nargs="*", metavar="NAME", help="a notebook's file, name or number, or a paper (default: all)")
    add("--published", action="store_true", help="read the published games, and play only a sample again")
    add("--scale", metavar="|".join(SCALES), help="how many games (default: quick)")
    add("--out", default="results", metavar="DIR", help="where to write (default: results)")
    add("--seed", metavar="N", help="decides every game (default: 0)")
    add("--workers", metavar="N", help="cores to use (default: all)")
    add("--scheduler", metavar="ADDRESS", help="play on this Dask cluster, such as tcp://host:8786")
    repeated("--format", metavar="pdf|svg|latex", help="also write the figures or the tables so; may be repeated")
    repeated("--sweep", nargs=2, metavar=("NAME", "VALUES"), help="run for each of a,b,c, and gather the numbers")
    repeated("-p", nargs=2, metavar=("NAME", "VALUE"), help="set a parameter in each notebook with it; a list is a,b,c")


def _list(_: argparse.Namespace) -> None:
    paper = None
    for notebook in all_notebooks():
        if notebook.paper != paper:
            print(paper := notebook.paper)
        print(f"  {notebook.name}: {notebook.title}")
        if own := [name for name in notebook.defaults if name not in COMMON]:
            print(f"      -p {', '.join(own)}")


def _run(options: argparse.Namespace) -> int:
    from combatlab.lab.study import check_formats

    notebooks, formats = find_notebooks(options.names), check_formats(",".join(options.format))
    given = {name: getattr(options, name) for name in COMMON if getattr(options, name) is not None}
    parameters = {"scale": "standard" if options.published else "quick"} | given | dict(options.p)
    out, workers = Path(parameters.pop("out")), read_value(parameters.pop("workers", "None"))
    parameters["scale"] = check_choice("scale", parameters["scale"], SCALES)
    how: dict[str, Any] = {"workers": workers, "scheduler": options.scheduler, "formats": formats}
    changes = share_parameters(notebooks, parameters)  # refuse bad ones before loading papermill, which takes seconds
    made, problems = f"The report is {out / 'index.html'}", list[str]()
    if len(options.sweep) > 1:
        raise InputError("--sweep varies one parameter: give it once, and fix the others with -p")
    if options.published and (options.sweep or any(changes.values())):
        raise InputError("the published games have the published parameters: leave out --published to change one")
    from combatlab.command.execute import run_notebooks, sweep
    from combatlab.command.published import run_published

    if options.published:
        failed, problems = run_published(notebooks, out, REPLAYS, **how)
    elif options.sweep:
        failed, made = sweep(notebooks, out, parameters, *options.sweep[0], **how)
    else:
        failed = run_notebooks(notebooks, out, parameters, **how)
    if failed:
        problems.append(f"{len(failed)} of {len(notebooks)} notebooks failed: {', '.join(n.name for n in failed)}")
    for problem in problems:
        print(f"combatlab: {problem}", file=sys.stderr)
    if not problems:
        print(made)
    return FAILED if problems else 0


def _init(options: argparse.Namespace) -> None:
    folder = prepare_output(options.folder)
    copies = {folder / notebook.path.name: notebook.path.read_bytes() for notebook in all_notebooks()}
    for copy, content in copies.items():
        if copy.exists() and copy.read_bytes() != content:
            raise InputError(f"{copy} exists and has been changed: move it away, or choose another folder")
    for copy, content in copies.items():
        write_atomically(copy, content)
    print(f"Copied {len(copies)} notebooks to {options.folder}; start with 00_tour.ipynb")


def _verify(options: argparse.Namespace) -> int:
    from combatlab.command.published import verify

    seed = None if options.seed is None else check_integer("seed", options.seed, 0, MAX_SEED)
    problems = verify(find_notebooks(options.names), check_integer("sample", options.sample, 0, 10_000), seed)
    print(*problems or ["No difference found"], sep="\n")
    return FAILED if problems else 0


def _publish(options: argparse.Namespace) -> int:
    from combatlab.command.published import publish

    return 0 if publish(find_notebooks(options.names), PUBLISHED.parent) else FAILED
