"""Games between any players, a user's own among them, their recordings, and the built-in players as functions."""

import threading
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from combatlab.lab import match
from combatlab.lab.contest import Columns, Duel, Played, refuse_idle, turns
from combatlab.lab.errors import InputError, check_choice, check_integer
from combatlab.lab.model import BuiltIn, Ledger, OwnPlayer, budget_for
from combatlab.lab.seeds import MAX_SEED, RandomState, game_seed, next_bits
from combatlab.lab.viewer import Viewer
from combatlab.wizard_wars.games import Fixture, Series, checked_options
from combatlab.wizard_wars.model import Action, State, start_of
from combatlab.wizard_wars.pictures import show_game
from combatlab.wizard_wars.players.seat import HEURISTICS
from combatlab.wizard_wars.players.table import LONGEST_TURN, MAX_CALLS, PAPER_CALLS, PLAYERS, Player, Table
from combatlab.wizard_wars.recordings import FORMAT, Record, play_step
from combatlab.wizard_wars.rules.position import Position, checked_action, in_words
from combatlab.wizard_wars.rules.state import END, MOVE
from combatlab.wizard_wars.rules.units import get_rules, unit_names

AnyPlayer = str | OwnPlayer
_USUAL = ("balanced", "balanced")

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
        checked = checked_options("random", "random", options)
        self.series = series = Series("games", **checked)
        self.rules, self._given = get_rules(series.rules, series.units), [name for name in _USERS if options.get(name)]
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

    def fixture(self, game: int, seed: int) -> tuple[Fixture, int]:
        """A game's start, and the first player's seat."""
        start, seat = self.seating(game)
        return self.series.draw_up(self.rules, start, seed), seat

    def deal(self, players: Sequence[Any], game: int, seed: int) -> tuple[State, int, Sequence[int]]:
        fixture, seat = self.fixture(game, seed)
        return start_of(fixture), seat, [game_seed(fixture.seed & MAX_SEED, n, "players") for n in (seat, 1 - seat)]

    def describe(self, players: Sequence[Any], game: int, seed: int, played: Played) -> Columns:
        lengths = [[played.end.round, len(played.actions), *(seat.steps for seat in played.seats)]]
        return self._columns(players, [self.fixture(game, seed)[0]], np.array([played.side]), np.array(lengths))

    def _columns(self, players: Sequence[Any], fixtures: Sequence[Fixture], seats: Any, lengths: Any) -> Columns:
        """`lengths` has each game's rounds and actions, and the two players' calls."""
        rows, names = np.arange(len(seats)), [[self.name_of(player)] * len(seats) for player in players]
        factions = np.array([each.factions for each in fixtures], object)
        counts = np.array([each.counts for each in fixtures])
        columns = {"faction_1": factions[rows, seats], "faction_2": factions[rows, 1 - seats]}
        columns |= {"player_1": names[0], "player_2": names[1], "rounds": lengths[:, 0], "actions": lengths[:, 1]}
        columns |= {"calls": lengths[:, 2] + lengths[:, 3], "first_calls": lengths[:, 2]}
        for whose, army in (("first", counts[rows, seats]), ("second", counts[rows, 1 - seats])):
            columns |= {f"{whose}_{unit}": army[:, self.rules.numbers[unit]] for unit in unit_names(self.rules)}
        return columns

    def play_in_kernels(self, players: Sequence[Any], games: range, seed: int, table: Table | None = None) -> Columns:
        table, _desk.left_for = table or _desk.table, ()
        pair = [player._replace(calls=player.calls or PAPER_CALLS) for player in players]
        (starts, seats), fixtures, rows = self.seating(np.arange(games.start, games.stop)), [], []  # type: ignore[var-annotated]
        for start, seat in zip(starts.tolist(), seats.tolist(), strict=True):
            fixtures.append(each := fixtures[-1] if seat and fixtures else self.series.draw_up(self.rules, start, seed))
            result, rounds, actions, _ = table.play(each.rules, each.placed, pair[:: 1 - 2 * seat], each.seed)
            rows.append((int(2 * abs(seat - result)), rounds, actions, table.calls[seat], table.calls[1 - seat]))
        numbers = np.array(rows)
        shared = {"result": numbers[:, 0] / 2, "steps": numbers[:, 3], "opponent_steps": numbers[:, 4]}
        return shared | self._columns(players, fixtures, seats, numbers[:, 1:])


round_robin = match.round_robin_of(Wars, 120)


def record(players: Sequence[AnyPlayer] = _USUAL, *, game: int = 0, seed: int = 0, **options: Any) -> dict[str, Any]:
    """The recording of game number `game` of `play_games` with the same two players, seed and options."""
    wars, players = Wars.between(players, **options)
    game, seed = check_integer("game", game, 0, 2**40), check_integer("seed", seed, 0, MAX_SEED)
    fixture, seat = wars.fixture(game, seed)
    position = Position(fixture.rules, fixture.pieces, fixture.ids)
    if wars.in_bulk(players):
        table = Table(logged_actions=2 * fixture.rules.last_round * LONGEST_TURN)
        (count,) = wars.play_in_kernels(players, range(game, game + 1), seed, table)["actions"]
        actions: Iterable[Any] = map(position.in_words, *table.log[:count, :3].T.tolist())
    else:
        start, _, seats = wars.seated(players, game, seed)
        actions = (checked_action([*action]) for action, _ in turns(start, seats))
    record = {
        "format": FORMAT,
        "rules": fixture.rules.name,
        **({"unit_changes": wars.series.units} if wars.series.units else {}),
        "factions": list(fixture.factions),
        "policy": " against ".join(map(wars.name_of, players[:: 1 - 2 * seat])),
        "roster": sorted([number, *piece[:2]] for number, piece in zip(fixture.ids, fixture.pieces, strict=True)),
        "start": position.units(),
        "steps": [play_step(position, action) for action in actions],
    }
    return record | {"winner": position.winner}


def record_game(first: AnyPlayer = "balanced", second: AnyPlayer = "balanced", **options: Any) -> dict[str, Any]:
    """The `record` of a game between these two."""
    return record([first, second], **options)


def watch(players: Sequence[AnyPlayer] | Record = _USUAL, *, seed: int = 0, **options: Any) -> Viewer:
    """A recording in the viewer, or else the game that `record` gives for these arguments."""
    if not isinstance(players, Mapping):
        return show_game(record(players, seed=seed, **options))
    if options:
        raise InputError(f"a recording brings its own rules and armies: leave out {', '.join(options)}")
    return show_game(players)


def built_in(name: str, seed: int | None = None, **options: Any) -> BuiltIn:
    """A player of `play_games` as a function from a state to an action. It plays by the rules of that state.

    `options` are those of `play_games`. Without `calls` a search spends what the state has left, or else 4,000.
    Its luck comes from the state's seed, unless it has its own.
    """
    series = Series.chosen(name, name, options)
    seats = [seat._replace(calls=seat.calls * ("calls" in options)) for seat in series.players(series.pairings[0])]
    return BuiltIn(seats[0].name, State, _Thinker(seats), seed)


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
        (first, states), player = state.records(), self.by_seat[state.player]
        player = player._replace(calls=budget_for(state, player.calls, PAPER_CALLS), strict=state.left < float("inf"))
        # Under an equal budget, the player that plans whole turns gets its steps for each action too, and plans anew.
        again = _desk.left_for == (self, first, states.tobytes()) and not (player.strict and player.name == "strong")
        _desk.left_for = ()  # an interrupted search leaves nothing to go on with
        (kind, unit, square), calls = _desk.table.decide(states, first.setups, player, int(next_bits(luck)), again)
        action = Action(in_words(first.ids, kind, unit, square if kind == MOVE else states["occupant"].item(0, square)))
        if kind != END:
            _desk.left_for = self, first, state.handed(_desk.uncharged, 0).step(action).records()[1].tobytes()
        return action, calls
