"""Players as functions from a state to an action: the built-in ones in that form, and games with a user's own."""

import threading
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from combatlab.lab import ratings
from combatlab.lab.errors import InputError, check_choice, check_integer
from combatlab.lab.jobs import MAX_GAMES
from combatlab.lab.model import Ledger, Match, OwnPlayer, check_side, name_of
from combatlab.lab.runner import count_workers, run_jobs
from combatlab.lab.seeds import MAX_SEED, game_seeds, next_bits
from combatlab.lab.viewer import Viewer
from combatlab.wizard_wars.games import Fixture, Series, checked_pair, tabulate
from combatlab.wizard_wars.model import Action, State
from combatlab.wizard_wars.pictures import show_game
from combatlab.wizard_wars.players.seat import HEURISTICS, value
from combatlab.wizard_wars.players.table import LONGEST_TURN, PLAYERS, Outcome, Player, Table
from combatlab.wizard_wars.recordings import FORMAT, Record, play_step
from combatlab.wizard_wars.rules.position import Position, checked_action, in_words
from combatlab.wizard_wars.rules.state import END, MOVE, STATE

AnyPlayer = str | OwnPlayer


class _Desk(threading.local):
    """A thread's search memory, and who left it there for which position."""

    def __init__(self) -> None:
        self.table = Table()
        self.left_for: tuple[object, ...] = ()


_desk = _Desk()


class BuiltIn:
    """A built-in player as a function. Asked about the state that its last action led to, it goes on with its work."""

    def __init__(self, seats: Sequence[Player], seed: int | None = None) -> None:
        self.__name__, self._seats = seats[0].name, seats
        self._luck = None if seed is None else Ledger(check_integer("seed", seed, 0, MAX_SEED))

    def __call__(self, state: State) -> Action:
        if _checked_state(state).result is not None:
            raise InputError(f"{self.__name__} has no action to choose: the game is over")
        game, states = state._game, state._memory.view(STATE)
        seed = int(next_bits((self._luck or state._ledger).bits))
        again = _desk.left_for == (self, game, state._memory.tobytes())
        _desk.left_for = ()  # an interrupted search leaves nothing to go on with
        (kind, unit, square), calls = _desk.table.decide(
            states, game.position.setups, self._seats[state.player], seed, again
        )
        goal = square if kind == MOVE else states["occupant"].item(0, square)
        action = Action(in_words(game.position.ids, kind, unit, goal))
        if kind != END:
            _desk.left_for = self, game, state.step(action)._memory.tobytes()
            calls -= 1  # that step was no part of its search
        state._ledger.steps += calls
        return action

    def __repr__(self) -> str:
        return f"<the built-in player {self.__name__} of Wizard Wars>"


def built_in(name: str, seed: int | None = None, **options: Any) -> BuiltIn:
    """A player of `play_games` as a function from a state to an action. It plays by the rules of that state.

    `options` are those of `play_games`, such as `calls`. Its luck comes from the state's seed, unless it has its own.
    """
    series = Series.chosen(name, name, options)
    return BuiltIn(series.players(series.pairings[0]), seed)


def evaluate(state: State, player: int, heuristic: str = "balanced") -> float:
    """What a position is worth to player 0 or 1 by a heuristic of Table II: 1000 if won, -1000 if lost or drawn."""
    weights = np.array(HEURISTICS[check_choice("heuristic", heuristic, HEURISTICS)], float)
    return value(_checked_state(state)._memory.view(STATE), state._game.position.setups, check_side(player), weights)


def _checked_state(state: object) -> State:
    if not isinstance(state, State):
        raise InputError(f"expected a state from wizard_wars.new_game, not {type(state).__name__}")
    return state


def play_games(
    first: str | OwnPlayer = "balanced",
    second: str | OwnPlayer = "balanced",
    *,
    games: int = 120,
    seed: int = 0,
    workers: int | None = None,
    **options: Any,
) -> pd.DataFrame:
    """A row per game; `result` is 1, 0.5 or 0 for the first player.

    A player is a search with the heuristic `defensive`, `balanced` or `aggressive`, or else `strong`, `greedy`,
    `script` or `random`, or a function from a state to an action. Games with a function are played on one thread, and
    add the column `first_calls`: the first player's part of `calls`. The options are:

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
    if callable(first) or callable(second):
        count_workers(workers)
        return Referee(first, second, options).play_games(games, seed)
    return run_jobs([Series.chosen(first, second, options).job(games, seed)], workers=workers)


def record_game(
    first: str | OwnPlayer = "balanced",
    second: str | OwnPlayer = "balanced",
    *,
    game: int = 0,
    seed: int = 0,
    **options: Any,
) -> dict[str, Any]:
    """The recording of game number `game` of `play_games` with the same players, seed and options."""
    referee = Referee(first, second, options)
    series = referee.series
    game, seed = check_integer("game", game, 0, 2**40), check_integer("seed", seed, 0, MAX_SEED)
    (fixture,) = series.fixtures([game], seed)
    played = fixture.rules
    position = Position(played, fixture.pieces, fixture.ids)
    if callable(first) or callable(second):
        referee.play(fixture)
        actions = map(checked_action, referee.actions)
    else:
        table = Table(logged_actions=2 * played.last_round * LONGEST_TURN)
        outcome = table.play(played, fixture.pieces, fixture.players, fixture.seed)
        actions = map(position.in_words, *table.log[: outcome.actions, :3].T.tolist())
    record = {
        "format": FORMAT,
        "rules": played.name,
        **({"unit_changes": series.units} if series.units else {}),
        "factions": list(fixture.factions),
        "policy": " against ".join(referee.names),
        "roster": sorted([number, *piece[:2]] for number, piece in zip(fixture.ids, fixture.pieces, strict=True)),
        "start": position.units(),
        "steps": [play_step(position, action) for action in actions],
    }
    return record | {"winner": position.winner}


def record(players: Sequence[AnyPlayer] = ("balanced", "balanced"), *, seed: int = 0, **options: Any) -> dict[str, Any]:
    """`record_game` for a list of the two players."""
    first, second = checked_pair("players", players)
    return record_game(first, second, seed=seed, **options)


def watch(players: Sequence[AnyPlayer] | Record = ("balanced", "balanced"), *, seed: int = 0, **options: Any) -> Viewer:
    """A recording in the viewer, or else the game that `record` gives for these arguments."""
    if not isinstance(players, Mapping):
        return show_game(record(players, seed=seed, **options))
    if options:
        raise InputError(f"a recording brings its own rules and armies: leave out {', '.join(options)}")
    return show_game(players)


def round_robin(
    players: Iterable[AnyPlayer] | Mapping[str, AnyPlayer], games: int = 120, **options: Any
) -> ratings.Ratings:
    """Let each player meet each other in `games` games, half from each seat, and rate them.

    Returns a row for each player, best first, with `head_to_head` and `draw()`. `options` go to `play_games`. A dict
    names the players itself.
    """

    def play(first: AnyPlayer, second: AnyPlayer, games: int) -> pd.DataFrame:
        return play_games(first, second, games=games, **options)

    return ratings.round_robin(players, games, play, _name, swap_seats=True)


def _name(player: AnyPlayer) -> str:
    return name_of(player) if callable(player) else check_choice("player", player, PLAYERS)


class Referee:
    """Plays the games of `play_games` one action at a time, on one thread, when a player is written in Python."""

    def __init__(self, first: AnyPlayer, second: AnyPlayer, options: Mapping[str, Any]) -> None:
        self.players, self.names = (first, second), [_name(first), _name(second)]
        first_name, second_name = ("random" if callable(player) else player for player in self.players)
        self.series = Series.chosen(first_name, second_name, options)
        self.actions: list[Any] = []  # of the last game
        self._first_calls: list[int] = []

    def play(self, fixture: Fixture) -> Outcome:
        players = [
            player if callable(player) else BuiltIn([seat, seat])
            for player, seat in zip(self.players, fixture.players, strict=True)
        ]
        start = State.of(Position(fixture.rules, fixture.pieces, fixture.ids), fixture.factions, fixture.seed)
        match = Match(start, players, game_seeds(fixture.seed, range(2), "players"))
        self.actions = [[word if isinstance(word, str) else int(word) for word in action] for action in match]
        assert match.state.result is not None
        self._first_calls.append(match.seats[0].steps)
        return Outcome(match.state.result, match.state.round, len(self.actions), sum(s.steps for s in match.seats))

    def play_games(self, games: int, seed: int) -> pd.DataFrame:
        games, seed = check_integer("games", games, 1, MAX_GAMES), check_integer("seed", seed, 0, MAX_SEED)
        rows = tabulate((fixture, self.play(fixture)) for fixture in self.series.fixtures(range(games), seed))
        return rows.assign(player_1=self.names[0], player_2=self.names[1], first_calls=self._first_calls[-games:])
