"""Games between any players, a user's own among them: played, recorded and watched."""

import itertools
import math
import threading
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import pandas as pd

from combatlab.lab import match
from combatlab.lab.contest import Columns, Duel, Played, refuse_idle, turns
from combatlab.lab.errors import InputError, check_choice, check_integer
from combatlab.lab.model import BuiltIn, Ledger, OwnPlayer, budget_for
from combatlab.lab.seeds import MAX_SEED, RandomState, game_seed, next_bits
from combatlab.lab.viewer import Viewer
from combatlab.wizard_wars import pictures
from combatlab.wizard_wars.games import Series, checked_options
from combatlab.wizard_wars.model import FORMAT, Action, Record, State, replayed, start_of, unit_rows
from combatlab.wizard_wars.players.seat import HEURISTICS
from combatlab.wizard_wars.players.table import LONGEST_TURN, MAX_CALLS, PAPER_CALLS, PLAYERS, Player, Table

if TYPE_CHECKING:
    from matplotlib.axes import Axes

AnyPlayer = str | OwnPlayer
_USUAL = ("balanced", "balanced")
_MEASURES = ("rounds", "actions", "calls", "first_calls")
# The built-in players that each option of the players is for.
_USERS = {"calls": {*HEURISTICS, "strong"}, "search": {*HEURISTICS}}
_USERS |= {option: {*HEURISTICS, "script"} for option in ("opponent_model", "mended")}


def play_games(
    first: AnyPlayer = "balanced",
    second: AnyPlayer = "balanced",
    *,
    games: int = 120,
    seed: int = 0,
    workers: match.Workers = None,
    out: match.Out = None,
    **options: Any,
) -> pd.DataFrame:
    """A row for each game, seen from the first player. docs/agents.md has `workers`, `out` and the shared columns.

    A player is a search with the heuristic `defensive`, `balanced` or `aggressive`, or else `strong`, `greedy`,
    `script` or `random`, or a function from a state to an action. The options are:

    - `steps`: in place of `calls`, a budget for each decision to which every player is held.
    - `share_seats`: two different players play each start from both seats, with that seat's army, unless it is False.
    - `search`: `paper`, the default, is MCTS as the paper's text has it, and `author` as the author's code does.
    - `opponent_model`: what the search expects, and what `script` does. `weakest`, the default, and `opportunist` are
      two readings of the text; `author` is the author's code.
    - `mended`: faults of that code to mend, from `first_child`, `few_attack`, `own_goal` and `retreat`.
    - `calls`: a search's forward-model calls for a decision, 4,000 by default; or a pair, one for each player.
    - `factions`: a pair, such as `("elf", "orc")`. By default the games go through all matchups in turn.
    - `costs` and `budget`: buy each list for 60 points, at these costs or those of a `PriceList`.
      By default lists have 0 to 3 of each type.
    - `armies`: a pair of fixed lists, such as `({"elf_elite": 2}, None)`; None leaves that side's list to be drawn.
    - `rules`: `paper`, the default, or `author`.
    - `units`: units to change, add or remove, such as `{"elf_ranged": {"damage": 1}, "elf_support": None}`.
      A unit of a new faction adds that faction.
    """
    return match.play_games(Wars(**options), [first, second], games, seed, workers, out)


class Wars(Duel):
    """A built-in player whose `calls` are 0 has been given none of its own."""

    name, most_steps, example = "wizard_wars", MAX_CALLS, ("balanced", "script")

    def __init__(self, /, steps: int | None = None, share_seats: bool = True, **options: Any) -> None:
        checked = checked_options(options)
        self.series = series = Series("games", **checked)
        self._given = [name for name in _USERS if options.get(name)]
        if steps and "calls" in options:
            raise refuse_idle("calls", "beside steps")
        if "budget" in options and series.costs is None:
            raise refuse_idle("budget", "without costs")
        if series.costs is not None and None not in series.armies[0]:
            raise refuse_idle("costs", "when both armies are given")
        super().__init__(checked, steps, share_seats)

    def player(self, given: Any) -> Any:
        return given if callable(given) else self.series.players([check_choice("player", given, PLAYERS)] * 2)[0]

    def equip(self, players: list[Any], league: bool) -> list[Any]:
        for option in self._given:
            if not any(not callable(player) and player.name in _USERS[option] for player in players):
                raise refuse_idle(option, f"without one of the players {', '.join(sorted(_USERS[option]))}")
        calls = self.series.calls if "calls" in self._given else (0, 0)
        if league and calls[0] != calls[1]:
            raise InputError("a round robin takes one number of calls: give a player its own with built_in")
        return [each if callable(each) else each._replace(calls=calls[n % 2]) for n, each in enumerate(players)]

    def function(self, player: Any) -> OwnPlayer:
        return player if callable(player) else BuiltIn(player.name, State, _Thinker([player] * 2), None)

    def deal(self, players: Sequence[Any], game: int, seed: int) -> tuple[State, int, Sequence[int]]:
        start, side = self.seating(game)
        fixture = self.series.draw_up(start, seed)
        return start_of(fixture), side, [game_seed(fixture.seed & MAX_SEED, n, "players") for n in (side, 1 - side)]

    def describe(self, players: Sequence[Any], game: int, seed: int, played: Played) -> Columns:
        fixture, names = self.series.draw_up(self.seating(game)[0], seed), list(map(self.name_of, players))
        own, other = (seat.steps for seat in played.seats)
        row = fixture.row(played.side, names, played.end.round, len(played.actions), own + other, own)
        return {name: [value] for name, value in zip(self.series.columns(*_MEASURES), row, strict=True)}

    def play_in_kernels(self, players: Sequence[Any], games: range, seed: int, table: Table | None = None) -> Columns:
        table, names = table or _desk.table, [player.name for player in players]
        _desk.left_for = ()  # these games overwrite what a search has left
        pair = [player._replace(calls=player.calls or PAPER_CALLS) for player in players]
        rows: list[list[Any]] = []
        for game in games:
            start, side = self.seating(game)
            if side == 0 or not rows:  # else it is the last start again, from the other seat
                fixture = self.series.draw_up(start, seed)
            outcome = table.play(fixture.rules, fixture.pieces, pair[::-1] if side else pair, fixture.seed)
            own, other = table.calls[side], table.calls[1 - side]
            row = fixture.row(side, names, outcome.rounds, outcome.actions, outcome.calls, own)
            rows.append([abs(side - outcome.result), own, other, *row])
        columns = ["result", "steps", "opponent_steps", *self.series.columns(*_MEASURES)]
        return dict(zip(columns, zip(*rows, strict=True), strict=True))


round_robin = match.round_robin_of(Wars, 120)


def record(players: Sequence[AnyPlayer] = _USUAL, *, game: int = 0, seed: int = 0, **options: Any) -> dict[str, Any]:
    """The recording of game number `game` of `play_games` with the same two players, seed and options."""
    wars, players = Wars.between(players, **options)
    game, seed = check_integer("game", game, 0, 2**40), check_integer("seed", seed, 0, MAX_SEED)
    state, side, seats = wars.seated(players, game, seed)
    if wars.in_bulk(players):
        table = Table(logged_actions=2 * state.rules.last_round * LONGEST_TURN)
        (count,) = wars.play_in_kernels(players, range(game, game + 1), seed, table)["actions"]
        moves = _logged_turns(state, table.log[:count, :3].tolist())
    else:
        moves = turns(state, seats)
    recording = {
        "format": FORMAT,
        "rules": state.rules.name,
        **({"unit_changes": state.rules.changes} if state.rules.changes else {}),
        "factions": list(state.factions),
        "policy": " against ".join(wars.name_of(players[n]) for n in (side, 1 - side)),
        "roster": [[unit.id, unit.player, unit.type] for unit in state.units],
        "start": unit_rows(state),
    }
    steps = []
    for action, after in moves:
        step = {"round": state.round, "player": state.player, "n_legal": len(state.legal_actions())}
        steps.append(step | {"action": list(state.checked(action)), "units": unit_rows(after)})
        state = after
    return recording | {"steps": steps, "winner": {1: 0, 0: 1}.get(state.result)}


def _logged_turns(state: State, log: Sequence[Sequence[int]]) -> Iterator[tuple[Action, State]]:
    """As `turns`, from the log of a game that a kernel has played."""
    for chosen in log:
        action = state.in_words(*chosen)
        state = state.step(action)
        yield action, state


def record_game(first: AnyPlayer = "balanced", second: AnyPlayer = "balanced", **options: Any) -> dict[str, Any]:
    """The `record` of a game between these two."""
    return record([first, second], **options)


def watch(players: Sequence[AnyPlayer] | Record = _USUAL, *, seed: int = 0, **options: Any) -> Viewer:
    """A recording in the viewer, or else the game that `record` gives for these arguments."""
    if isinstance(players, Mapping):
        return _viewer(*replayed(players, **options))
    return show_game(record(players, seed=seed, **options))


def show_game(record: Record) -> Viewer:
    """The game in a viewer that plays, pauses and steps both ways. A line shows each action."""
    return _viewer(*replayed(record))


def _viewer(states: Sequence[State], actions: Sequence[Action]) -> Viewer:
    rules, living = states[0].rules, [state.units for state in states]
    names = {unit.id: f"{unit.type.replace('_', ' ')} {unit.id}" for unit in living[0]}
    blue, red = sides = f"{states[0].factions[0]} (blue)", f"{states[0].factions[1]} (red)"
    frames, captions = [pictures.shapes(rules, living[0])], ["Deployment."]
    for state, action, (before, after) in zip(states, actions, itertools.pairwise(living), strict=False):
        dead = sorted({unit.id for unit in before} - {unit.id for unit in after})
        deaths = "".join(f"; {names[number]} dies" for number in dead)
        frames.append(pictures.trace(action, before) + pictures.shapes(rules, after))
        captions.append(f"Round {state.round}, {sides[state.player]}: {_told(action, names)}{deaths}.")
    endings = {1: f"{blue} wins", 0.5: "a draw", 0: f"{red} wins", None: "the recording ends before the game does"}
    return pictures.viewer(frames, captions, endings[states[-1].result])


def _told(action: Action, names: Mapping[int, str]) -> str:
    if action[0] == "end":
        return "end of turn"
    target = f" to {tuple(action[2:])}" if action[0] == "move" else "".join(f" on {names[n]}" for n in action[2:])
    return f"{names[action[1]]}, {action[0].replace('_', ' ')}{target}"


def draw_board(record: Record, step: int = 0, ax: "Axes | None" = None) -> "Axes":
    """The position after `step` actions, with the first player on the left. Under each unit: health and effects."""
    states, actions = replayed(record)
    step = check_integer("step", step, 0, len(actions))
    state = states[step]
    when = f"round {states[step - 1].round}, after {step} actions" if step else "deployment"
    title = f"{state.factions[0]} (blue) against {state.factions[1]} (red): {when}"
    return pictures.figure(state.rules, state.units, title, ax)


def built_in(name: str, seed: int | None = None, **options: Any) -> BuiltIn:
    """A player of `play_games` as a function from a state to an action. It plays by the rules of that state.

    `options` are those of `play_games`. Without `calls` a search spends what the state has left, or else 4,000.
    Its luck comes from the state's seed, unless it has its own.
    """
    name = check_choice("player", name, PLAYERS)
    seats = Series("games", **checked_options(options)).players([name, name])
    seats = [seat if "calls" in options else seat._replace(calls=0) for seat in seats]
    return BuiltIn(name, State, _Thinker(seats), seed)


class _Desk(threading.local):
    """A thread's search memory, and who left it there for which position."""

    def __init__(self) -> None:
        self.table, self.uncharged = Table(), Ledger(0)
        self.left_for: tuple[object, ...] = ()


_desk = _Desk()


class _Thinker:
    """Makes a built-in player's decisions. Asked about the state that its last one led to, it goes on with its work."""

    def __init__(self, by_seat: Sequence[Player]) -> None:
        self.by_seat = by_seat

    def __call__(self, state: State, luck: RandomState) -> tuple[Action, int]:
        setting, states = state.records()
        player = self.by_seat[state.player]
        player = player._replace(calls=budget_for(state, player.calls, PAPER_CALLS), strict=state.left < math.inf)
        # Under an equal budget, the player that plans whole turns gets its steps for each action too, and plans anew.
        again = _desk.left_for == (self, setting, states.tobytes()) and not (player.strict and player.name == "strong")
        _desk.left_for = ()  # an interrupted search leaves nothing to go on with
        chosen, calls = _desk.table.decide(states, setting.setups, player, int(next_bits(luck)), again)
        action = state.in_words(*chosen)
        if action != ["end"]:
            _desk.left_for = self, setting, state.handed(_desk.uncharged, 0).step(action).records()[1].tobytes()
        return action, calls
