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
from combatlab.lab.seeds import MAX_SEED, game_seeds, next_bits
from combatlab.wizard_wars.games import Fixture, Series, play_games, tabulate
from combatlab.wizard_wars.model import Action, State
from combatlab.wizard_wars.players.seat import HEURISTICS, value
from combatlab.wizard_wars.players.table import PLAYERS, Outcome, Player, Table
from combatlab.wizard_wars.rules.position import Position, in_words
from combatlab.wizard_wars.rules.state import END, MOVE, STATE
from combatlab.wizard_wars.rules.units import Rules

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

    def play(self, rules: Rules, fixture: Fixture) -> Outcome:
        players = [
            player if callable(player) else BuiltIn([seat, seat])
            for player, seat in zip(self.players, fixture.players, strict=True)
        ]
        start = State.of(Position(rules, fixture.pieces, fixture.ids), fixture.factions, fixture.seed)
        match = Match(start, players, game_seeds(fixture.seed, range(2), "players"))
        self.actions = [[word if isinstance(word, str) else int(word) for word in action] for action in match]
        assert match.state.result is not None
        self._first_calls.append(match.seats[0].steps)
        return Outcome(match.state.result, match.state.round, len(self.actions), sum(s.steps for s in match.seats))

    def play_games(self, games: int, seed: int) -> pd.DataFrame:
        games, seed = check_integer("games", games, 1, MAX_GAMES), check_integer("seed", seed, 0, MAX_SEED)
        rows = tabulate(self.series, range(games), seed, self.play)
        return rows.assign(player_1=self.names[0], player_2=self.names[1], first_calls=self._first_calls[-games:])
