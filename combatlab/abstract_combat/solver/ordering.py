"""The order in which the exact searches try moves. It changes their speed, and never their values."""

from combatlab.abstract_combat.players.evaluation import worth_table
from combatlab.abstract_combat.players.extra.scripts import GUARD, NOK, PLAYOUT_ROUNDS, Plan, play_out
from combatlab.abstract_combat.players.moves import MAX_TOP_N, give_orders
from combatlab.abstract_combat.players.ranking import Ranking, Scorer, rank_moves
from combatlab.abstract_combat.rules.combat import NEVER, Battle, Position, int64, resolve
from combatlab.lab.jit import kernel


@kernel
def rank_by_playout(battle: Battle, position: Position, side: int, plan: Plan, scorer: Scorer, moves: Ranking) -> None:
    """All moves of up to four units, best first by how they play out after the enemy's present orders."""
    rank_moves(battle, position, side, scorer, int64(MAX_TOP_N), moves)
    for index in range(moves.count if moves.count > 1 else 0):
        move, score = moves.moves[index], moves.scores[index]
        give_orders(battle, position, side, move)
        if resolve(battle, position, plan.positions[1]):
            score = play_out(battle, plan.positions[1], side, plan, scorer.worth)
        place = index
        while place and moves.scores[place - 1] < score:
            moves.moves[place], moves.scores[place] = moves.moves[place - 1], moves.scores[place - 1]
            place -= 1
        moves.moves[place], moves.scores[place] = move, score


def equip(battle: Battle, plan: Plan, scorer: Scorer) -> None:
    """Ready blank records for `rank_by_playout`."""
    plan["scripts"], plan["limit"] = NOK if battle["defend_rule"] == NEVER else GUARD, PLAYOUT_ROUNDS
    scorer["worth"] = worth_table("sqrt")
