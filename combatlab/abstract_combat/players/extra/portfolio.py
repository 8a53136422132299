"""Portfolio Greedy Search (Churchill and Buro, 2013): choose a script for each unit, one unit at a time.

Its work grows with the number of units, not with the number of moves, so it can lead large teams.
"""

from combatlab.abstract_combat.players.extra.scripts import GUARD, NOK, PLAYOUT_ROUNDS, assign_script, play_out
from combatlab.abstract_combat.players.search import Search
from combatlab.abstract_combat.rules.combat import NEVER, Battle, int64
from combatlab.lab.jit import kernel


@kernel
def portfolio_greedy_search(battle: Battle, search: Search) -> None:
    """Seed both sides with their best single script; improve ours, then theirs, then ours. Sets `search.plan`."""
    plan, root = search.plan, search.positions[0]
    portfolio = GUARD + (battle.defend_rule != NEVER)
    for side in range(2):
        assign_script(battle, plan, side, int64(NOK))
    for side in (search.side, 1 - search.side):
        _improve(battle, search, side, int64(0), int64(battle.size[side]), portfolio)
    for side in (search.side, 1 - search.side, search.side):
        for unit in range(int64(battle.size[side])):
            if root.hp[side, unit]:
                _improve(battle, search, side, unit, unit + 1, portfolio)


@kernel
def _improve(battle: Battle, search: Search, side: int, first: int, stop: int, portfolio: int) -> None:
    """Give units `first` to `stop` - 1 the script that plays out best; on a tie, the one that they have."""
    plan, present = search.plan, search.plan.scripts[side, first]
    best, best_value = present, 0
    for step in range(portfolio):
        if search.nodes + 2 * PLAYOUT_ROUNDS > search.budget:
            break
        script = (present + step) % portfolio
        for unit in range(first, stop):
            plan.scripts[side, unit] = script
        value = play_out(battle, search.positions[0], side, plan, search.scorer.worth)
        search.nodes += 2 * plan.rounds
        if step == 0 or value > best_value:
            best, best_value = script, value
    for unit in range(first, stop):
        plan.scripts[side, unit] = best
