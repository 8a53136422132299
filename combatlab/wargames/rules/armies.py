"""Armies that are bought by points: what each side may buy, and where the pieces stand."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from combatlab.lab.errors import InputError, check_integer, check_number, unknown
from combatlab.lab.seeds import game_seeds
from combatlab.wargames.rules.definition import MAX_ARMY, SIDES, Game, Piece, costs_in
from combatlab.wargames.rules.engine import axes

Army = Mapping[str, int]  # how many of each type of piece, by name

BUDGET = 60
CAP = 5  # of one type in a random army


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
        game, places = self.game, axes(self.game)
        ranges = [np.abs(places - places[p.row * game.columns + p.column]).max(axis=1) for p in game.pieces]
        home, away = (
            np.min([to for to, piece in zip(ranges, game.pieces, strict=True) if piece.side == army], axis=0)
            for army in (side, 1 - side)
        )
        numbers = np.arange(len(places))
        # Beyond the setup the rear fills first, so that a large army starts no nearer to the enemy than it must.
        order = np.lexsort((-numbers if side else numbers, np.where(home, -away, away), home))
        taken = {(piece.row, piece.column) for piece in self.fixed}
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
        return dataclasses.replace(self.game, pieces=tuple(sorted(pieces, key=lambda piece: piece[2:])))


class Recruiter:
    """Buys random armies within a budget. `costs` replace those of the definition.

    Where the game has factions, each army is of one, drawn by lot.
    """

    def __init__(self, game: Game, costs: Any, budget: float | None) -> None:
        self.armoury = Armoury(game)
        self.budget = BUDGET if budget is None else check_number("budget", budget, 1e-9, 1e9)
        prices = {name: game.costs.get(name) for name in self.armoury.names}
        for name, cost in costs_in(costs).items():
            if name not in prices:
                raise unknown("piece for sale", name, prices)
            prices[name] = check_number(f"the cost of {name}", cost, -1e9, 1e9)  # type: ignore[assignment]
        if missing := [name for name, cost in prices.items() if cost is None]:
            raise InputError(f"there is no cost for {', '.join(missing)}: give `costs`, or a cost in the definition")
        self.prices = prices

    def games(self, seed: int, numbers: range) -> list[Game]:
        """A game with new armies for each number."""
        armies = [self._armies(side, seed, numbers) for side in (0, 1)]
        return [
            self.armoury.deployed(pair, np.random.default_rng(lots))
            for lots, *pair in zip(game_seeds(seed, numbers, "deployment"), *armies, strict=True)
        ]

    def _armies(self, side: int, seed: int, numbers: range) -> list[Army]:
        from combatlab.point_costs import budget_lists

        factions = list(self.armoury.game.factions.values()) or [list(self.armoury.types[side])]
        seeds, room = game_seeds(seed, numbers, f"{SIDES[side]} army"), len(self.armoury.cells[side])
        lists = [
            budget_lists(seeds, np.array([self.prices[n] for n in names], float), self.budget, CAP, room=room)
            for names in factions
        ]
        drawn = (game_seeds(seed, numbers, f"{SIDES[side]} faction") % np.uint64(len(factions))).tolist()
        return [dict(zip(factions[own], lists[own][row].tolist(), strict=True)) for row, own in enumerate(drawn)]
