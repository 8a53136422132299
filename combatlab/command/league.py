"""`combatlab league`: rate a folder of robots or players, and write a page with the table and games to watch."""

import argparse
import ast
import contextlib
import importlib
import inspect
import itertools
import re
import sys
import traceback
import types
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cloudpickle
import jinja2

from combatlab.lab.errors import InputError, check_choice
from combatlab.lab.files import prepare_output, write_atomically, write_table
from combatlab.lab.fingerprint import fingerprint
from combatlab.lab.match import Process
from combatlab.lab.parameters import read_value
from combatlab.lab.runner import count_workers

GAMES = ("robocode", "abstract_combat", "wizard_wars", "wargames")
_PATIENCE = 30  # seconds to load a file, or to record a game
_WATCHED = 8


def define(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(action=_league)
    add = parser.add_argument
    add("folder", type=Path, metavar="FOLDER", help="has a .py file for each player, or a .yaml file for a WAR agent")
    add("--game", metavar="|".join(GAMES), help="default: the one that the files import")
    add("--against", action="append", default=[], metavar="NAME", help="enter a built-in player too; may be repeated")
    add("--games", type=read_value, default=20, metavar="N", help="for each pair (default: 20)")
    add("--steps", type=read_value, metavar="N", help="each player's budget for a decision (default: none)")
    add("--time-limit", type=read_value, default=2, metavar="SECONDS", help="for a decision (default: 2)")
    add("--seed", type=read_value, default=0, metavar="N", help="decides every game (default: 0)")
    add("--workers", type=read_value, metavar="N", help="cores to use (default: all)")
    add("--out", type=Path, default="results", metavar="DIR", help="where to write, and to resume (default: results)")
    add("-p", dest="options", nargs=2, action="append", default=[], metavar=("NAME", "VALUE"), help="a game's option")


def _league(arguments: argparse.Namespace) -> None:
    if not arguments.folder.is_dir():
        raise InputError(f"{arguments.folder} is not a folder: give one with a .py file for each player")
    folder = arguments.folder.resolve()
    files = [file for file in sorted(folder.iterdir()) if file.is_file() and file.name[0] not in "._"]
    game = _game(arguments.game, files)
    room, out = importlib.import_module(f"combatlab.{game}"), prepare_output(arguments.out)
    options = {name: read_value(value) for name, value in arguments.options}
    options |= {"seed": arguments.seed} | ({} if arguments.steps is None else {"steps": arguments.steps})
    takes = inspect.signature(room.round_robin).parameters
    for name in () if "options" in takes else options:  # else it checks the names itself
        check_choice(f"option of {game}", name, list(takes)[2:])
    if own := options.keys() & {"players", "games", "workers", "out", "time_limit"}:
        raise InputError(f"{min(own)} is no option of a game: see combatlab league --help")

    files = [file for file in files if file.suffix.lower() in (".py", *(".yaml", ".yml") * (game == "wargames"))]
    left_out = {file.name: why for file in files if (why := _apart(lambda each: fingerprint(_load(each, game)), file))}
    for name, why in left_out.items():
        print(f"combatlab: {name} is left out: {why.splitlines()[-1]}", file=sys.stderr)
    entries: dict[str, Any] = {name: name for name in arguments.against}
    for file in (file for file in files if file.name not in left_out):
        entries[_text(file.name if _text(file.stem) in entries else file.stem)] = file
    if len(entries) < 2:
        raise InputError(f"a league needs two players or more: add files to {arguments.folder}, or give --against NAME")
    players = {name: _load(entry, game) for name, entry in entries.items()}
    limit = arguments.time_limit if any(map(_is_code, entries.values())) else None
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".* forfeited ")  # the table says so
        workers = count_workers(arguments.workers)
        table = room.round_robin(players, arguments.games, workers=workers, out=out, time_limit=limit, **options)

    def record(pair: tuple[str, str], page: str) -> None:
        both = {name: _load(entries[name], game) for name in pair}
        for name, player in both.items():  # the viewer is to show the table's names
            if _is_code(entries[name]):
                with contextlib.suppress(AttributeError, TypeError):
                    (player if hasattr(player, "__name__") else type(player)).__name__ = name
        room.watch([*both.values()], **options).save(out / page)

    options.pop("rounds", None)  # one round is watched
    pairs = list(itertools.pairwise(name for name in table.index if name not in table.faults))[:_WATCHED]
    pages = {f"league/game_{number}.html": pair for number, pair in enumerate(pairs, 1)}
    for page, pair in list(pages.items()):
        if why := _apart(record, pair, page):
            print(f"combatlab: no game of {' and '.join(pair)} is shown: {why.splitlines()[-1]}", file=sys.stderr)
            del pages[page]
    templates = jinja2.Environment(loader=jinja2.PackageLoader("combatlab.command"), autoescape=True)
    title = f"The league of {folder.name}"
    page = templates.get_template("league.html").render(title=title, table=table, pages=pages, left_out=left_out)
    write_atomically(out / "league.html", _text(page))
    write_table(out / "league.csv", table, index=True)
    print(table.round({"win_ratio": 3, "rating": 0, "low": 0, "high": 0}).to_string())
    print(f"The league's page is {arguments.out / 'league.html'}")


def _game(given: str | None, files: list[Path]) -> str:
    if given:
        return check_choice("game", given.replace("-", "_"), GAMES)
    imports = [line for file in filter(_is_code, files) for line in re.findall(rb".*\bimport\b.*", file.read_bytes())]
    found = [game for game in GAMES if any(game.encode() in line for line in imports)]
    if len(found) != 1:
        raise InputError(f"the files' imports do not tell their game: give --game and one of {', '.join(GAMES)}")
    return found[0]


def _text(words: str) -> str:
    """The bytes of a file's name that are not UTF-8, as from an old archive, are spelt out."""
    return words.encode(errors="backslashreplace").decode()


def _is_code(entry: Path | str) -> bool:
    return isinstance(entry, Path) and entry.suffix.lower() == ".py"


def _load(entry: Path | str, game: str) -> Any:
    """A file's `player` or `robot`, or else its one function or class that none of the others uses."""
    if isinstance(entry, str) or not _is_code(entry):
        return entry if isinstance(entry, str) else importlib.import_module("combatlab.wargames").load_agent(entry)
    sys.path.append(str(entry.parent))  # for modules that the players share
    # Pickle and numba's cache look a module up by its name. A fresh worker cannot, so it is sent the code.
    module = types.ModuleType(f"entrant_{fingerprint(entry.name)}")
    sys.modules[module.__name__], module.__file__, names = module, str(entry), vars(module)
    cloudpickle.register_pickle_by_value(module)
    tree = ast.parse(entry.read_bytes(), entry)
    with contextlib.chdir("."):  # comes back, if the file goes elsewhere
        exec(compile(tree, entry, "exec"), names)
    found = [
        names[name] for name in ("player", "robot") if callable(names.get(name)) or hasattr(names.get(name), "act")
    ]
    if not found:
        own = {name: each for name, each in names.items() if getattr(each, "__module__", "") == module.__name__}
        plays = [name for name, each in own.items() if name[0] != "_" and _takes_a_state(each)]
        plays = [name for name in plays if hasattr(own[name], "act")] or plays
        parts = [part for part in tree.body if not ast.unparse(part).startswith("if __name__")]
        reads = [(part, node) for part in parts for node in ast.walk(part) if isinstance(node, ast.Name)]
        used = {node.id for part, node in reads if type(node.ctx) is ast.Load and node.id != getattr(part, "name", "")}
        found = [own[name] for name in plays if len(plays) == 1 or name not in used]
    if len(found) != 1:
        raise InputError("it is not clear which function or class plays: add a line such as player = my_function")
    if game == "robocode":
        return importlib.import_module("combatlab.robocode.arena").checked_entrant(found[0])
    if not callable(player := found[0]() if isinstance(found[0], type) else found[0]):
        raise InputError(f"a player of {game} is called with a state: give it a method __call__(self, state)")
    return player


def _takes_a_state(thing: Any) -> bool:
    if isinstance(thing, type):
        return any(vars(base).keys() & {"act", "__call__"} for base in thing.__mro__)
    parameters = inspect.signature(thing).parameters.values() if callable(thing) else ()
    return sum(parameter.default is parameter.empty for parameter in parameters) == 1


def _apart(task: Callable[..., object], *arguments: Any) -> str:
    """Run players' code in a process of its own, where it may hang or exit. Returns what went wrong, if anything."""

    def attempt() -> str:
        try:
            task(*arguments)
        except BaseException as error:
            return str(error) if isinstance(error, InputError) else "".join(traceback.format_exception(error, limit=-1))
        return ""

    with contextlib.closing(Process(attempt)) as process:
        try:
            return process.call(patience=_PATIENCE)
        except (EOFError, OSError) as end:
            return f"it takes more than {_PATIENCE} seconds" if isinstance(end, TimeoutError) else "it ends the program"
