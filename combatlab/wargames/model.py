"""The forward model: a position that can be read, kept and stepped from Python, and the start that a game is dealt."""

import dataclasses
import functools
import itertools
import operator
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from combatlab.lab.errors import InputError, check_integer, check_number, unknown
from combatlab.lab.kernels import COUNT, DICE, HEAD, IllegalAction
from combatlab.lab.model import GameState, Ledger, Mask, Observation, Vocabulary, check_index, check_side
from combatlab.lab.seeds import MAX_SEED, game_seed, game_seeds
from combatlab.wargames import kernels
from combatlab.wargames.games import check_opening
from combatlab.wargames.kernels import EXTRAS, PLANES, REACH, TARGETS
from combatlab.wargames.pictures import picture
from combatlab.wargames.players.war import open_game
from combatlab.wargames.rules import definition, engine
from combatlab.wargames.rules.definition import MAX_ARMY, SIDES, Action, Cell, Game, GameLike, Piece, Unit, load_game
from combatlab.wargames.rules.engine import MOVES, STATE, Record, acting_order, find_moves, new, tabulate

Army = Mapping[str, int]  # how many of each type of piece, by name

BUDGET = 60
CAP = 5  # of one type in a random army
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
        self.armies = [range(*ends) for ends in itertools.pairwise(self.record["army"].tolist())]
        self.slots = 1 + max(largest_army, *map(len, self.armies))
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
        code = (setting.cells - 1 - cell if side else cell) * TARGETS
        if slot:
            state, enemies = self.state, setting.armies[1 - side]
            if slot > len(enemies) or not state["hit_points"][enemies[slot - 1]]:
                raise IllegalAction.because(index, "it attacks an enemy that is not on the board")
            code += 1 + int(state["cell"][enemies[slot - 1]])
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
            now = definition.VERDICTS[self.result]
        caption = f"{self.game.name}, {now}; score {self.scores[0]} to {self.scores[1]}"
        return picture(self, self.acting.cell if self.result is None else None), caption, 520

    def __repr__(self) -> str:
        return self.game.drawn({unit.cell: unit.piece for unit in self.units})


class Armoury:
    """A game's offers. A piece of the setup that its side cannot buy, such as a king, stays where it is.

    Bought pieces take the cells that the others leave, front first, and then the nearest free cells in their side's
    half. Which piece gets which of those cells goes by lot.
    """

    def __init__(self, game: Game) -> None:
        self.game = game
        self.types = [{kind.name: kind for kind in game.for_sale(side)} for side in (0, 1)]
        self.fixed = [piece for piece in game.pieces if piece.type.name not in self.types[piece.side]]
        self.cells = [self._cells(side) for side in (0, 1)]
        for label, types, cells in zip(SIDES, self.types, self.cells, strict=True):
            if not types or not cells:
                raise InputError(f"the {label} side of {game.name} can field no bought piece: list some under 'armies'")
        self.names = list(self.types[0] | self.types[1])
        self.largest = max(len(self.cells[side]) + sum(p.side == side for p in self.fixed) for side in (0, 1))

    def _cells(self, side: int) -> list[tuple[int, int]]:
        game, places = self.game, engine.axes(self.game)
        setup = [piece.row * game.columns + piece.column for piece in game.pieces]
        ranges = np.abs(places[setup, None] - places).max(axis=2)
        own = np.array([piece.side == side for piece in game.pieces])
        home, away = ranges[own].min(axis=0), ranges[~own].min(axis=0)
        numbers = np.arange(len(places))
        # Beyond the setup the rear fills first, so that a large army starts no nearer to the enemy than it must.
        order = np.lexsort((-numbers if side else numbers, np.where(home, -away, away), home))
        taken = {piece.cell for piece in self.fixed}
        cells = [divmod(cell, game.columns) for cell in order.tolist() if home[cell] < away[cell]]
        free = [(row, column) for row, column in cells if game.board[row][column].cost and (row, column) not in taken]
        return free[: MAX_ARMY - sum(piece.side == side for piece in self.fixed)]

    def deployed(self, armies: Sequence[Army], lots: np.random.Generator) -> Game:
        """The game with the first side's army and the second's in place of what the setup has for sale."""
        pieces = list(self.fixed)
        for side, (army, types, cells) in enumerate(zip(armies, self.types, self.cells, strict=True)):
            if not hasattr(army, "items"):
                raise InputError(f"an army is a dict, such as {{{next(iter(types))!r}: 2}}, not {army!r:.40}")
            bought = []
            for name, count in army.items():
                if name not in types:
                    raise unknown(f"piece for the {SIDES[side]} side", name, types)
                bought += [types[name]] * check_integer(f"the count of {name}", count, 0, MAX_ARMY)
            if len(bought) > len(cells):
                raise InputError(f"the {SIDES[side]} side has room for {len(cells)} bought pieces, not {len(bought)}")
            lots.shuffle(bought)
            pieces += [Piece(side, kind, *cell) for kind, cell in zip(bought, cells, strict=False)]
        return dataclasses.replace(self.game, pieces=tuple(sorted(pieces, key=lambda piece: piece.cell)))

    def prices(self, costs: Any) -> dict[str, float]:
        """Of all that is for sale: these `costs`, or else the definition's."""
        prices: dict[str, float] = {name: cost for name, cost in self.game.costs.items() if name in self.names}
        for name, cost in definition.costs_in(costs).items():
            if name not in self.names:
                raise unknown("piece for sale", name, self.names)
            prices[name] = check_number(f"the cost of {name}", cost, -1e9, 1e9)
        if missing := [name for name in self.names if name not in prices]:
            raise InputError(f"there is no cost for {', '.join(missing)}: give `costs`, or a cost in the definition")
        return {name: prices[name] for name in self.names}

    def at_random(self, prices: Mapping[str, float], budget: float, seed: int, numbers: range) -> list[Game]:
        """A game with new armies for each number. Where there are factions, each army is of one, drawn by lot."""
        from combatlab.point_costs import budget_lists

        armies = []
        for side, types, cells in zip(SIDES, self.types, self.cells, strict=True):
            factions = list(self.game.factions.values()) or [list(types)]
            seeds = game_seeds(seed, numbers, f"{side} army")
            costs = [np.array([prices[name] for name in names], float) for names in factions]
            lists = [budget_lists(seeds, own, budget, CAP, room=len(cells)).tolist() for own in costs]
            drawn = (game_seeds(seed, numbers, f"{side} faction") % np.uint64(len(factions))).tolist()
            armies.append([dict(zip(factions[own], lists[own][row], strict=True)) for row, own in enumerate(drawn)])
        starts = zip(*armies, game_seeds(seed, numbers, "deployment"), strict=True)
        return [self.deployed([first, second], np.random.default_rng(lots)) for first, second, lots in starts]


class Dealer:
    """The options that shape a game's start, checked."""

    def __init__(
        self, game: GameLike = "SIMPLE", opening: int = 1, costs: Any = None, budget: Any = None, **others: Any
    ) -> None:
        for name in others:
            raise unknown("option", name, ("game", "opening", "costs", "budget"))
        self.game = load_game(game)
        self.opening = check_opening(self.game, opening)
        self.armoury = None if costs is None and budget is None else Armoury(self.game)
        self.budget = BUDGET if budget is None else check_number("budget", budget, 1e-9, 1e9)
        self.prices = self.armoury.prices(costs) if self.armoury else {}
        self.largest_army = self.armoury.largest if self.armoury else 0

    def start(self, seed: int, number: int) -> Position:
        game = self.game
        if self.armoury:
            (game,) = self.armoury.at_random(self.prices, self.budget, seed, range(number, number + 1))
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
