"""The player that solves the next round as a matrix game."""

from combatlab.abstract_combat.players.moves import ALL, give_orders, list_orders, list_variants, nth_move, ticket
from combatlab.abstract_combat.players.ranking import evaluate
from combatlab.abstract_combat.players.search import Search, draw_lot
from combatlab.abstract_combat.rules.combat import Battle, resolve
from combatlab.lab.jit import kernel
from combatlab.lab.matrix_game import MatrixGame, solve_matrix_game


@kernel
def linear_program(battle: Battle, search: Search, game: MatrixGame) -> None:
    """Set `search.mix` to the optimal one. It looks at every pair of distinct moves once, whatever the budget."""
    position, after, side = search.positions[0], search.positions[1], search.side
    own, theirs = search.mix, search.plies[1].ranking
    draw_lot(search)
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
    """List each distinct move as its variant with the lowest ticket, in the order of the tickets.

    Of several best moves the solver takes the first, which so is any legal one of them with equal chances.
    """
    scorer, count = search.scorer, 1
    list_orders(battle, search.positions[0], side, scorer.stick, ALL, scorer.menu)
    for unit in range(battle.size[side]):
        count *= scorer.menu.count[unit]
    for index in range(count):
        move = nth_move(battle, side, scorer.menu, index)
        for variant in range(list_variants(battle, side, scorer.menu, move, scorer.variants)):
            if ticket(scorer.variants[variant], side, scorer.lot) < ticket(move, side, scorer.lot):
                move = scorer.variants[variant]
        place = index
        while place and ticket(moves[place - 1], side, scorer.lot) > ticket(move, side, scorer.lot):
            moves[place] = moves[place - 1]
            place -= 1
        moves[place] = move
    return count
