"""How big a game is: the options in a turn, and the turns in a game."""

import math

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from combatlab.lab.interrupts import heed_interrupt
from combatlab.lab.jit import kernel
from combatlab.lab.jobs import simulation
from combatlab.lab.seeds import RandomState
from combatlab.wargames.games import VERSION, seeds_of_pairing
from combatlab.wargames.model import Position
from combatlab.wargames.players.table import Table, choose, new_table
from combatlab.wargames.rules.definition import parse_game
from combatlab.wargames.rules.engine import ONGOING, Record, act, can_attack, find_moves, set_up, signed, tabulate

# Three ways to count a turn's options, each summed over a game's plies, and then three maxima.
COLUMNS = ("at_outset", "in_turn", "with_attacks", "most_options", "most_destinations", "most_targets")
_AT_OUTSET, _IN_TURN, _WITH_ATTACKS, _MOST_OPTIONS, _MOST_DESTINATIONS, _MOST_TARGETS = range(len(COLUMNS))


def options(position: Position) -> int:
    """The product of each piece's destinations, for the side to move. This is the count that gives the paper's 30."""
    side = position.acting.piece.side
    return math.prod(len(position.moves(*unit.cell)) for unit in position.units if unit.piece.side == side)


def distinct_turns(position: Position) -> int:
    """The different formations that a turn can reach, if pieces move in any order. Only for armies of a few pieces."""
    side = position.acting.piece.side
    army = [unit for unit in position.units if unit.piece.side == side]
    frontier = {(tuple(unit.cell for unit in army), frozenset[int]())}
    for _ in army:
        reached = set()
        for cells, moved in frontier:
            now = _rearranged(position, dict(zip((unit.number for unit in army), cells, strict=True)))
            for index in set(range(len(army))) - moved:
                for cell in now.moves(*cells[index]):
                    reached.add(((*cells[:index], cell, *cells[index + 1 :]), moved | {index}))
        frontier = reached
    kinds = [(unit.piece.type, unit.hit_points) for unit in army]
    return len({frozenset(zip(kinds, cells, strict=True)) for cells, _ in frontier})


def _rearranged(position: Position, cells: dict[int, tuple[int, int]]) -> Position:
    state = position.state
    state["occupied"][state["cell"][list(cells)]] = 0
    for piece, (row, column) in cells.items():
        state["cell"][piece] = row * position.game.columns + column
    state["occupied"][state["cell"][list(cells)]] = 1
    return Position(position.game, state)


@simulation("wargames.census", version=VERSION)
def census(games: range, seed: int, definition: str, player: list[int], opening: int) -> pd.DataFrame:
    """The size of each game that a player has against itself. Repeats are left out.

    `at_outset` is `options`. `in_turn` counts each piece's destinations when its go comes, after others have made way,
    which estimates the number of move sequences without bias if the play is random (Knuth's estimator).
    `with_attacks` is `at_outset` with every choice of target, or of none, counted too.
    """
    game, row = parse_game(definition), np.array(player, dtype=np.int64)
    rules, table = tabulate(game), new_table()
    seeds = seeds_of_pairing(game, row[None], opening, seed, 0, 2 * games.stop).copy()
    fresh = [index for index in games if index < len(seeds)]
    counts, plies = np.zeros((len(fresh), len(COLUMNS))), []
    for index, tally in zip(fresh, counts, strict=True):
        _count(rules, table, row, opening, seeds[index : index + 1], tally)
        plies.append(table.states[0]["ply"])
    # Six digits are exact for SIMPLE, and keep the stored files small.
    rounded = pd.DataFrame(counts, columns=list(COLUMNS)).map(lambda count: float(f"{count:.6g}"))
    return rounded.assign(game=np.array(fresh, np.int64), plies=np.array(plies, np.int64))[["game", "plies", *COLUMNS]]


@kernel
def _count(
    rules: Record,
    table: Table,
    player: NDArray[np.int64],
    opening: int,
    random: RandomState,
    tally: NDArray[np.float64],
) -> None:
    state: Record = table.states[0]
    set_up(rules, state)
    while state.ending == ONGOING:
        heed_interrupt()
        _count_outset(rules, state, table.moves, tally)
        ply, in_turn = state.ply, 1.0
        while state.ply == ply:
            in_turn *= find_moves(rules, state, state.piece, table.moves)
            cell, target = choose(rules, table, player, opening, random)
            act(rules, state, cell, target, random)
        tally[_IN_TURN] += in_turn


@kernel
def _count_outset(rules: Record, state: Record, moves: Record, tally: NDArray[np.float64]) -> None:
    side, at_outset, with_attacks = state.ply & 1, 1.0, 1.0
    for piece in range(signed(rules.army[side]), rules.army[side + 1]):
        if state.hit_points[piece] > 0:
            count, attacks = find_moves(rules, state, piece, moves), 0
            for index in range(count):
                targets = 0
                for enemy in range(signed(rules.army[1 - side]), rules.army[2 - side]):
                    targets += can_attack(rules, state, piece, signed(moves.cell[index]), enemy)
                attacks += targets
                tally[_MOST_TARGETS] = max(tally[_MOST_TARGETS], targets)
            at_outset *= count
            with_attacks *= count + attacks
            tally[_MOST_DESTINATIONS] = max(tally[_MOST_DESTINATIONS], count - 1)
    tally[_AT_OUTSET] += at_outset
    tally[_WITH_ATTACKS] += with_attacks
    tally[_MOST_OPTIONS] = max(tally[_MOST_OPTIONS], at_outset)
