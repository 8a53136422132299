"""What a position is worth where the search of EQ or MCTS stops: from -1 to 1 for side 0, by a scripted playout."""

import numpy as np

from combatlab.abstract_combat.players.evaluation import strength
from combatlab.abstract_combat.players.extra.scripts import GUARD, NOK, PLAN, PLAYOUT_ROUNDS, assign_script, play_out
from combatlab.abstract_combat.players.search import SEARCH, Search
from combatlab.abstract_combat.rules.combat import NEVER, Battle, Position, boolean, int64
from combatlab.lab.jit import kernel

# The paper's search record, with what playouts need. `scale` is the strength of the stronger side at the root.
# It comes first, or numba would take this record for a subtype of the other, and warn.
PLAYOUT_SEARCH = np.dtype(
    [("scale", "f8"), *((name, SEARCH[name]) for name in SEARCH.names or ()), ("plan", PLAN)], align=True
)

# A script plays the defensive game badly, so there a playout is short, and is averaged with the plain evaluation.
_DEFENSIVE_ROUNDS = 2
_TRUST = 0.4


@kernel
def prepare_playouts(battle: Battle, search: Search) -> None:
    for side in range(2):
        assign_script(battle, search.plan, side, NOK if battle.defend_rule == NEVER else GUARD)
    search.plan.limit = PLAYOUT_ROUNDS if battle.defend_rule == NEVER else _DEFENSIVE_ROUNDS
    root, worth = search.positions[0], search.scorer.worth
    search.scale = max(strength(battle, root, int64(0), worth), strength(battle, root, int64(1), worth))


@kernel
def playout_value(battle: Battle, search: Search, position: Position) -> float:
    plan = search.plan
    play_out(battle, position, int64(0), plan, search.scorer.worth)
    search.nodes += 2 * plan.rounds
    value = outcome(battle, search, plan.positions[plan.rounds - 1 & 1], plan.ended)
    if battle.defend_rule == NEVER:
        return value
    return _TRUST * value + (1 - _TRUST) * outcome(battle, search, position, boolean(False))


@kernel
def outcome(battle: Battle, search: Search, position: Position, ended: bool) -> float:
    """A value from -1 to 1 for side 0: a part for the win, and the rest for the margin by which it leads."""
    lead = 0
    for side in range(2):
        lead += (1 - 2 * side) * strength(battle, position, side, search.scorer.worth)
    return 0.2 * np.sign(lead) * ended + 0.8 * lead / search.scale
