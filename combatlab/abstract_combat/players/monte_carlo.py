"""Random orders, and the player that judges its moves by playing games out with them."""

from combatlab.abstract_combat.players.evaluation import evaluate
from combatlab.abstract_combat.players.moves import give_orders
from combatlab.abstract_combat.players.search import Search, add_sample, clear_samples, safest_candidate
from combatlab.abstract_combat.rules.combat import (
    DEFEND,
    NO_TARGET,
    Battle,
    Position,
    can_defend,
    int64,
    resolve,
    uint64,
)
from combatlab.lab.jit import kernel
from combatlab.lab.seeds import below


@kernel(forceinline=True)
def random_orders(battle: Battle, position: Position, side: int, search: Search) -> None:
    """Give each unit one of its legal orders, which makes every move equally likely."""
    enemies = uint64(0)
    for enemy in range(battle.size[side ^ 1]):
        search.living[enemies] = enemy
        enemies += uint64(position.hp[side ^ 1, enemy] > 0)
    for unit in range(battle.size[side]):
        target = position.target[side, unit]
        stuck = search.scorer.stick and target != NO_TARGET
        aims = 1 if stuck else int64(enemies)
        choice = below(search.random, aims + can_defend(battle, position, side, unit))
        order = target if stuck else search.living[uint64(choice)]
        position.orders[side, unit] = DEFEND if choice == aims else order


@kernel
def monte_carlo(battle: Battle, search: Search) -> int:
    """MC's choice: the candidates take turns at being played out to the end, until the budget is spent."""
    root, scorer = search.plies[0].ranking, search.scorer
    clear_samples(search)
    while True:
        for candidate in range(root.count):
            position, after, rounds = search.positions[0], search.positions[1], 0
            going = True
            while going:
                if search.nodes + 2 > search.budget:
                    return safest_candidate(search)
                for side in range(2):
                    random_orders(battle, position, side, search)
                if rounds == 0:
                    give_orders(battle, position, search.side, root.moves[candidate])
                going = resolve(battle, position, after)
                search.nodes += 2
                rounds += 1
                position, after = after, search.positions[1 + (rounds & 1)]
            add_sample(search, candidate, evaluate(battle, position, search.side, scorer.worth))
