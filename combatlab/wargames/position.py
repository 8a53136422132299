"""The forward model: a position that can be read, kept and stepped from Python, by the kernels that play the games."""

import functools
import html
import operator
from typing import Any, Self

import numpy as np

from combatlab.lab.errors import InputError
from combatlab.lab.model import GameState, IllegalAction, Ledger, Mask, Observation, check_index, check_side
from combatlab.lab.seeds import RandomState
from combatlab.wargames.pictures import picture
from combatlab.wargames.rules import stepping
from combatlab.wargames.rules.definition import SIDES, VERDICTS, Action, Cell, Game, GameLike, Unit, load_game
from combatlab.wargames.rules.engine import (
    MOVES,
    STATE,
    Record,
    acting_order,
    find_moves,
    half_points,
    new,
    set_up,
    tabulate,
)
from combatlab.wargames.rules.stepping import CODES, EXTRAS, ILLEGAL, OVER, PLANES, TARGETS

_WRAP = 2**64  # the dice are unsigned, and the scratch is signed
_FORM = "an action is (destination, target), such as ((2, 1), (3, 2)), or ((2, 1), None) for no attack"


class _Actions:
    """The actions on boards of one size by their codes, and the reverse, made as they are met."""

    def __init__(self, rows: int, columns: int) -> None:
        self.rows, self.columns = rows, columns
        self.made = np.full(rows * columns * TARGETS, None)
        self.codes: dict[Action, int] = {}

    def __getitem__(self, code: int) -> Action:
        if self.made[code] is None:
            cell, target = divmod(code, TARGETS)
            action = divmod(cell, self.columns), divmod(target - 1, self.columns) if target else None
            self.made[code], self.codes[action] = action, code
        return self.made[code]

    def read(self, action: Any) -> int:
        """The code of an action in any form, such as lists or numpy's integers."""
        try:
            destination, target = action
            cells = [
                tuple(map(operator.index, cell)) for cell in (destination, destination if target is None else target)
            ]
            (row, column), (target_row, target_column) = cells
        except (TypeError, ValueError):
            raise IllegalAction.because(action, _FORM) from None
        if not all(0 <= cell[0] < self.rows and 0 <= cell[1] < self.columns for cell in cells):
            raise IllegalAction.because(action, f"the board is {self.rows} x {self.columns}, and counts from 0")
        aim = 0 if target is None else target_row * self.columns + target_column + 1
        return (row * self.columns + column) * TARGETS + aim


_actions = functools.lru_cache(maxsize=8)(_Actions)


class _Arena:
    """What the positions of one game share."""

    def __init__(self, game: Game, largest_army: int) -> None:
        self.rules, self.pieces, self.text = tabulate(game), acting_order(game), game.text()
        self.rule_bytes = np.frombuffer(self.rules, np.uint8)
        self.actions, self.cells = _actions(game.rows, game.columns), game.rows * game.columns
        self.slots = 1 + max(largest_army, *np.diff(self.rules["army"]).tolist())
        reach = min(self.cells, (2 * max(piece.type.move for piece in game.pieces) + 1) ** 2)
        self.scratch = CODES + reach * self.slots


_arena = functools.lru_cache(maxsize=32)(_Arena)


class Position(GameState):
    """A moment in a game, just before a piece acts. It prints as a map, and never changes.

    `state` is the engine's record of it. Masks leave room for `largest_army`, so that bought armies give one shape.
    """

    __slots__ = ("_arena", "_game", "_memory", "_status")

    def __init__(self, game: Game, state: Record, dice: int = 0, largest_army: int = 0) -> None:
        self._game, self._arena = game, _arena(game, largest_army)
        self._memory = np.frombuffer(state.tobytes(), np.uint8).copy()
        self._status = OVER + half_points(state) if state["ending"] else int(state["ply"]) % 2
        self._dice, self._ledger = dice, Ledger(dice ^ 1)

    @classmethod
    def start(cls, game: GameLike) -> "Position":
        rules, state = load_game(game), new(STATE)
        set_up(tabulate(rules), state)
        return cls(rules, state)

    @property
    def game(self) -> Game:
        return self._game

    @property
    def state(self) -> Record:
        return self._memory.copy().view(STATE)[0]

    @property
    def player(self) -> int:
        return self._status if self._status < OVER else self.ply % 2

    @property
    def result(self) -> float | None:
        return None if self._status < OVER else (self._status - OVER) / 2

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
        rows = zip(self._arena.pieces, state["cell"].tolist(), state["hit_points"].tolist(), strict=False)
        return [Unit(n, piece, self.cell(cell), left) for n, (piece, cell, left) in enumerate(rows) if left]

    @property
    def acting(self) -> Unit:
        """The piece whose go it is."""
        if self.result is not None:
            raise InputError("the game is over in this position: choose an earlier step")
        state = self.state
        n = int(state["piece"])
        return Unit(n, self._arena.pieces[n], self.cell(state["cell"][n]), int(state["hit_points"][n]))

    def cell(self, number: int) -> Cell:
        return divmod(int(number), self._game.columns)

    def distance(self, cell: Cell, other: Cell) -> int:
        """The range between two cells, over any terrain or piece."""
        return int(self._arena.rules["distance"][self._number(cell), self._number(other)])

    def _number(self, cell: Cell) -> int:
        try:
            return self._arena.actions.read((cell, None)) // TARGETS
        except IllegalAction:
            size = f"{self._game.rows} x {self._game.columns}"
            raise InputError(f"{cell!r:.40} is not a (row, column) of this {size} board, which counts from 0") from None

    def moves(self, row: int, column: int) -> dict[Cell, int]:
        """Where the piece at row/column may go, its own cell included, and the movement points that each takes."""
        unit = next((unit for unit in self.units if unit.cell == (row, column)), None)
        if unit is None:
            raise InputError(f"there is no piece at {row}/{column}: rows and columns count from 0")
        moves = new(MOVES)
        count = find_moves(self._arena.rules, self.state, unit.number, moves)
        return {self.cell(moves["cell"][index]): int(moves["spent"][index]) for index in range(count)}

    def legal_actions(self) -> list[Action]:
        """Each (destination, target) of the acting piece. The target is the cell of an enemy, or None."""
        if self._status >= OVER:
            return []
        arena = self._arena
        scratch = np.empty(arena.scratch, np.int64)
        codes = scratch[CODES : CODES + stepping.list_actions(arena.rule_bytes, self._memory, scratch)]
        actions = arena.actions.made[codes].tolist()
        return actions if all(actions) else [arena.actions[code] for code in codes.tolist()]

    def step(self, action: Action) -> Self:
        """The position after the acting piece has moved and attacked."""
        arena = self._arena
        try:
            code = arena.actions.codes[action]
        except (KeyError, TypeError):
            code = arena.actions.read(action)
        after, scratch = object.__new__(type(self)), np.empty(CODES, np.int64)
        scratch[0] = self._dice - _WRAP * (self._dice >> 63)
        after._memory = memory = self._memory.copy()
        after._status = status = stepping.step(arena.rule_bytes, memory, scratch, code)
        if status == ILLEGAL:
            raise IllegalAction.because(action, self._objection(*arena.actions[code]))
        after._game, after._arena, after._dice, after._ledger = self._game, arena, scratch.item(0) % _WRAP, self._ledger
        self._ledger.steps += 1
        return after

    def _objection(self, destination: Cell, target: Cell | None) -> str:
        if self.result is not None:
            return "the game is over"
        _, (side, kind, *_), here, _ = self.acting
        if target is None or destination not in self.moves(*here):
            return f"the {kind.name} at {here}, whose go it is, cannot reach {destination}"
        if not any(unit.cell == target and unit.piece.side != side for unit in self.units):
            return f"no enemy stands at {target}"
        return (
            f"{target} is {self.distance(destination, target)} cells away, and the {kind.name}'s range is {kind.range}"
        )

    def observe(self, player: int) -> Observation:
        """Seven numbers for each cell: 1 / its cost, its defence, the share of hit points left to its piece (below 0
        for an enemy), that piece's score, move and range, and whether it acts. Then the side, the share of the plies
        that are gone, and the lead in score. The second player sees the board turned round."""
        seen = np.zeros(PLANES * self._arena.cells + EXTRAS, np.float32)
        stepping.observe(self._arena.rule_bytes, self._memory, check_side(player), seen)
        return seen

    def action_mask(self, player: int) -> Mask:
        arena = self._arena
        mask = np.zeros(arena.cells * arena.slots, np.int8)
        if check_side(player) == self._status:
            stepping.mark_actions(arena.rule_bytes, self._memory, np.empty(arena.scratch, np.int64), arena.slots, mask)
        return mask

    def action_at(self, index: Any, player: int) -> Action:
        arena, side = self._arena, check_side(player)
        cell, slot = divmod(check_index(index, arena.cells * arena.slots), arena.slots)
        code = stepping.code_at(arena.rule_bytes, self._memory, side, arena.cells - 1 - cell if side else cell, slot)
        if code == ILLEGAL:
            raise IllegalAction.because(index, "it attacks an enemy that is not on the board")
        return arena.actions[code]

    def _playout(self, bits: RandomState) -> tuple[float, int]:
        scratch = np.empty(self._arena.scratch, np.int64)
        status, steps = stepping.play_out(self._arena.rule_bytes, self._memory.copy(), scratch, bits)
        return (status - OVER) / 2, steps

    def _with(self, ledger: Ledger, dice: int) -> Self:
        same = object.__new__(type(self))
        same._game, same._arena, same._memory, same._status = self._game, self._arena, self._memory, self._status
        same._ledger, same._dice = ledger, dice
        return same

    def _key(self) -> tuple[Any, ...]:
        state = self.state
        state["cell"][state["hit_points"] == 0] = 0  # where a piece fell no longer matters
        state["piece"] *= not state["ending"]
        return self._arena.text, state.tobytes()

    def _picture(self) -> str:
        return picture(self, self.acting.cell if self.result is None else None)

    def _repr_html_(self) -> str:
        if self.result is None:
            now = f"ply {self.ply + 1}: the {SIDES[self.player]} side's {self.acting.piece.type.name} is to act"
        else:
            now = VERDICTS[self.result]
        caption = html.escape(f"{self._game.name}, {now}; score {self.scores[0]} to {self.scores[1]}")
        return f'<div style="max-width:520px">{self._picture()}{caption}</div>'

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._game, self.state, self._dice, self._arena.slots - 1)

    def __repr__(self) -> str:
        symbols = [[terrain.symbol for terrain in row] for row in self._game.board]
        for _, piece, (row, column), _ in self.units:
            symbols[row][column] = piece.type.symbol.lower() if piece.side else piece.type.symbol
        return self._game.drawn(symbols)
