"""The forward model: a position that can be read, kept and stepped from Python, by the kernels that play the games."""

import functools
import itertools
import operator
from collections.abc import Iterator
from typing import Any

import numpy as np

from combatlab.lab.errors import InputError, check_integer, unknown
from combatlab.lab.kernels import COUNT, DICE, HEAD, IllegalAction
from combatlab.lab.model import GameState, Ledger, Mask, Observation, Vocabulary, check_index, check_side
from combatlab.lab.seeds import MAX_SEED, game_seed
from combatlab.wargames import kernels
from combatlab.wargames.games import Recruiter, check_opening
from combatlab.wargames.kernels import EXTRAS, ILLEGAL, PLANES, REACH, TARGETS
from combatlab.wargames.pictures import picture
from combatlab.wargames.players.war import open_game
from combatlab.wargames.rules.definition import SIDES, VERDICTS, Action, Cell, Game, GameLike, Unit, load_game
from combatlab.wargames.rules.engine import MOVES, STATE, Record, acting_order, find_moves, new, tabulate

_FORM = "an action is (destination, target), such as ((2, 1), (3, 2)), or ((2, 1), None) for no attack"


@functools.lru_cache(maxsize=8)
def _vocabulary(rows: int, columns: int) -> Vocabulary:
    def spell(code: int) -> Action:
        cell, target = divmod(code, TARGETS)
        return divmod(cell, columns), divmod(target - 1, columns) if target else None

    return Vocabulary(rows * columns * TARGETS, spell)


class _Setting:
    def __init__(self, game: Game, largest_army: int) -> None:
        self.game, self.record, self.pieces = game, tabulate(game), acting_order(game)
        self.rules = np.frombuffer(self.record, np.uint8)
        self.vocabulary, self.cells = _vocabulary(game.rows, game.columns), game.rows * game.columns
        self.slots = 1 + max(largest_army, *np.diff(self.record["army"]).tolist())
        self.words = REACH + min(self.cells, (2 * max(piece.type.move for piece in game.pieces) + 1) ** 2)

    def __reduce__(self) -> tuple[Any, ...]:
        return _setting, (self.game, self.slots - 1)

    @functools.cached_property
    def key(self) -> str:
        return self.game.text()


@functools.lru_cache(maxsize=32)
def _setting(game: Game, largest_army: int) -> _Setting:
    return _Setting(game, largest_army)


class Position(GameState):
    """A moment in a game, just before a piece acts. It prints as a map, and never changes.

    An action is the acting piece's (destination, target), where the target is the cell of an enemy, or None.
    `state` is the engine's record of it. Masks leave room for `largest_army`, so that bought armies give one shape.
    """

    __slots__ = ()
    _engine = kernels.ENGINE

    def __init__(self, game: Game, state: Record, dice: int = 0, largest_army: int = 0) -> None:
        self._setting, self._ledger = _setting(game, largest_army), Ledger(dice ^ 1)
        self._memory = np.zeros(self._setting.words, np.uint64)
        self._memory[DICE], self._memory[HEAD:REACH] = dice, np.frombuffer(state.tobytes(), np.uint64)
        kernels.survey(self._setting.rules, self._memory)

    @staticmethod
    def start(game: GameLike) -> "Position":
        return opened(load_game(game), 0, 0)

    @property
    def game(self) -> Game:
        return self._setting.game

    @property
    def state(self) -> Record:
        return self._memory[HEAD:REACH].copy().view(STATE)[0]

    @property
    def ply(self) -> int:
        """The plies that have been completed. A ply is one side's turn."""
        return int(self.state["ply"])

    @property
    def scores(self) -> tuple[int, int]:
        """The first side's, then the second's."""
        return tuple(self.state["score"].tolist())

    @property
    def units(self) -> list[Unit]:
        state = self.state
        rows = zip(self._setting.pieces, state["cell"].tolist(), state["hit_points"].tolist(), strict=False)
        return [Unit(n, piece, self.cell(cell), left) for n, (piece, cell, left) in enumerate(rows) if left]

    @property
    def acting(self) -> Unit:
        """The piece whose go it is."""
        if self.result is not None:
            raise InputError("the game is over in this position: choose an earlier step")
        state = self.state
        n = int(state["piece"])
        return Unit(n, self._setting.pieces[n], self.cell(state["cell"][n]), int(state["hit_points"][n]))

    def cell(self, number: int) -> Cell:
        return divmod(int(number), self.game.columns)

    def distance(self, cell: Cell, other: Cell) -> int:
        """The range between two cells, over any terrain or piece."""
        return int(self._setting.record["distance"][self._number(cell), self._number(other)])

    def _number(self, cell: Cell) -> int:
        try:
            row, column = self._plain((cell, None))[0]
            return row * self.game.columns + column
        except IllegalAction:
            size = f"{self.game.rows} x {self.game.columns}"
            raise InputError(f"{cell!r:.40} is not a (row, column) of this {size} board, which counts from 0") from None

    def moves(self, row: int, column: int) -> dict[Cell, int]:
        """Where the piece at row/column may go, its own cell included, and the movement points that each takes."""
        unit = next((unit for unit in self.units if unit.cell == (row, column)), None)
        if unit is None:
            raise InputError(f"there is no piece at {row}/{column}: rows and columns count from 0")
        moves = new(MOVES)
        count = find_moves(self._setting.record, self.state, unit.number, moves)
        return {self.cell(moves["cell"][index]): int(moves["spent"][index]) for index in range(count)}

    def _plain(self, action: Any) -> Any:
        try:
            destination, target = action
            cells = [
                (operator.index(row), operator.index(column))
                for row, column in (destination, destination if target is None else target)
            ]
        except (TypeError, ValueError):
            raise IllegalAction.because(action, _FORM) from None
        rows, columns = self.game.rows, self.game.columns
        if not all(0 <= row < rows and 0 <= column < columns for row, column in cells):
            raise IllegalAction.because(action, f"the board is {rows} x {columns}, and counts from 0")
        return cells[0], None if target is None else cells[1]

    def _objection(self, action: Any) -> str:
        destination, target = action
        _, (side, kind, *_), here, _ = self.acting
        if target is None or destination not in self.moves(*here):
            return f"the {kind.name} at {here}, whose go it is, cannot reach {destination}"
        if not any(unit.cell == target and unit.piece.side != side for unit in self.units):
            return f"no enemy stands at {target}"
        away = self.distance(destination, target)
        return f"{target} is {away} cells away, and the {kind.name}'s range is {kind.range}"

    def observe(self, player: int) -> Observation:
        """Seven numbers for each cell: 1 / its cost, its defence, the share of hit points left to its piece (below 0
        for an enemy), that piece's score, move and range, and whether it acts. Then the side, the share of the plies
        that are gone, and the lead in score. The second player sees the board turned round."""
        seen = np.zeros(PLANES * self._setting.cells + EXTRAS, np.float32)
        kernels.observe(self._setting.rules, self._memory, check_side(player), seen)
        return seen

    def action_mask(self, player: int) -> Mask:
        setting = self._setting
        mask = np.zeros(setting.cells * setting.slots, np.int8)
        if check_side(player) == self.player and self._memory[COUNT]:
            kernels.mark_actions(setting.rules, self._memory, setting.slots, mask)
        return mask

    def action_at(self, index: Any, player: int) -> Action:
        setting, side = self._setting, check_side(player)
        cell, slot = divmod(check_index(index, setting.cells * setting.slots), setting.slots)
        code = kernels.code_in_slot(setting.rules, self._memory, side, setting.cells - 1 - cell if side else cell, slot)
        if code == ILLEGAL:
            raise IllegalAction.because(index, "it attacks an enemy that is not on the board")
        return setting.vocabulary[code]

    def _key(self) -> tuple[Any, ...]:
        state = self.state
        state["cell"][state["hit_points"] == 0] = 0  # where a piece fell no longer matters
        state["piece"] *= not state["ending"]
        return self._setting.key, state.tobytes()

    def _picture(self) -> tuple[str, str, int]:
        if self.result is None:
            now = f"ply {self.ply + 1}: the {SIDES[self.player]} side's {self.acting.piece.type.name} is to act"
        else:
            now = VERDICTS[self.result]
        caption = f"{self.game.name}, {now}; score {self.scores[0]} to {self.scores[1]}"
        return picture(self, self.acting.cell if self.result is None else None), caption, 520

    def __repr__(self) -> str:
        symbols = [[terrain.symbol for terrain in row] for row in self.game.board]
        for _, piece, (row, column), _ in self.units:
            symbols[row][column] = piece.type.symbol.lower() if piece.side else piece.type.symbol
        return self.game.drawn(symbols)


class Dealer:
    """The options that shape a game's start, checked."""

    def __init__(
        self, game: GameLike = "SIMPLE", opening: int = 1, costs: Any = None, budget: Any = None, **others: Any
    ) -> None:
        for name in others:
            raise unknown("option", name, ("game", "opening", "costs", "budget"))
        self.game = load_game(game)
        self.opening = check_opening(self.game, opening)
        self.buyer = None if costs is None and budget is None else Recruiter(self.game, costs, budget)
        self.largest_army = self.buyer.armoury.largest if self.buyer else 0

    def start(self, seed: int, number: int) -> Position:
        (game,) = self.buyer.games(seed, range(number, number + 1)) if self.buyer else [self.game]
        return opened(game, self.opening, game_seed(seed, number, "pairing 0"), self.largest_army)


def new_game(seed: int = 0, **options: Any) -> Position:
    """Where the first player takes over in game 0 of `play_games` with this seed.

    The options are its `game`, `costs`, `budget` and `opening`, of which 0 gives the setup.
    """
    return next(new_games(seed, **options))


def new_games(seed: int = 0, **options: Any) -> Iterator[Position]:
    """Starts without end, each with its own opening, dice and armies."""
    if isinstance(seed, GameLike):
        raise InputError(f"the first argument is the seed: write new_game(game={seed!r:.40})")
    seed, dealer = check_integer("seed", seed, 0, MAX_SEED), Dealer(**options)
    return (dealer.start(seed, number) for number in itertools.count())


def opened(game: Game, opening: int, seed: int | np.uint64, largest_army: int = 0) -> Position:
    """The position after a game's opening, with the dice that the kernels would go on to roll."""
    state, random = new(STATE), np.array([seed], np.uint64)
    open_game(tabulate(game), state, new(MOVES), opening, random)
    return Position(game, state, random.item(), largest_army)
