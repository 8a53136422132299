"""The player that solves the next round as a matrix game."""

from combatlab.abstract_combat.players.evaluation import evaluate
from combatlab.abstract_combat.players.matrix_game import MatrixGame, solve_matrix_game
from combatlab.abstract_combat.players.moves import count_moves, give_orders, list_orders, nth_move
from combatlab.abstract_combat.players.search import Search
from combatlab.abstract_combat.rules.combat import Battle, resolve
from combatlab.lab.jit import kernel


@kernel
def linear_program(battle: Battle, search: Search, game: MatrixGame) -> None:
    """Set `search.mix` to the optimal one. It looks at every pair of distinct moves once, whatever the budget."""
    position, after, side = search.positions[0], search.positions[1], search.side
    own, theirs = search.mix, search.plies[1].ranking
    own.count = _distinct_moves(battle, search, side, own.moves)
    theirs.count = _distinct_moves(battle, search, 1 - side, theirs.moves)
    for row in range(own.count):
        give_orders(battle, position, side, own.moves[row])
        for column in range(theirs.count):
            give_orders(battle, position, 1 - side, theirs.moves[column])
            resolve(battle, position, after)
            game.payoffs[row, column] = evaluate(battle, after, side, search.scorer.worth)
    search.nodes += own.count * (1 + theirs.count)
    search.depth, search.value = 1, solve_matrix_game(game, own.count, theirs.count)
    for row in range(own.count):
        own.chances[row] = game.row_strategy[row]


@kernel
def _distinct_moves(battle: Battle, search: Search, side: int, moves: list[int]) -> int:
    menu = search.scorer.menu
    list_orders(battle, search.positions[0], side, search.scorer.stick, menu)
    count = count_moves(battle, side, menu, False)
    for index in range(count):
        moves[index] = nth_move(battle, side, menu, index)
    return count
