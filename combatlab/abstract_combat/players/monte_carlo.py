"""The player that judges its moves by playing games out with random orders."""

from combatlab.abstract_combat.players.evaluation import evaluate
from combatlab.abstract_combat.players.moves import give_orders
from combatlab.abstract_combat.players.search import (
    Search,
    add_sample,
    clear_samples,
    heed_now_and_then,
    safest_candidate,
)
from combatlab.abstract_combat.rules.combat import (
    Battle,
    random_orders,
    resolve,
)
from combatlab.lab.jit import kernel


@kernel
def monte_carlo(battle: Battle, search: Search) -> int:
    """MC's choice: the candidates take turns at being played out to the end, until the budget is spent."""
    root, scorer = search.plies[0].ranking, search.scorer
    clear_samples(search)
    while True:
        for candidate in range(root.count):
            position, after, rounds = search.positions[0], search.positions[1], 0
            going = True
            heed_now_and_then(search)
            while going:
                if search.nodes + 2 > search.budget:
                    return safest_candidate(search)
                for side in range(2):
                    random_orders(battle, position, side, scorer.stick, search.living, search.random)
                if rounds == 0:
                    give_orders(battle, position, search.side, root.moves[candidate])
                going = resolve(battle, position, after)
                search.nodes += 2
                rounds += 1
                position, after = after, search.positions[1 + (rounds & 1)]
            add_sample(search, candidate, evaluate(battle, position, search.side, scorer.worth))
