"""The rules and the searches in plain Python, written for reading. The kernels must agree with them."""

import functools
import itertools
import math
from typing import NamedTuple

from combatlab.abstract_combat.rules.combat import ANY_TARGET, DEFENCE_LEVELS, DEFEND


class Fighter(NamedTuple):
    tenths: int  # of a hit point
    attack: int
    cooldown: int
    wait: int = 0
    target: int | None = None
    defended: bool = False


class Rules(NamedTuple):
    defence: str = "none"
    defend_rule: str = "weapon"
    stick: bool = False
    evaluation: str = "sqrt"
    aim: str = "none"


def start(first, second, aim="none"):
    def fighters(team, enemies):
        targets = [{"none": None, "free": ANY_TARGET, "opposite": index % enemies}[aim] for index in range(len(team))]
        return tuple(Fighter(10 * hp, a, c, 0, target) for (hp, a, c), target in zip(team, targets, strict=True))

    return fighters(first, len(second)), fighters(second, len(first))


def is_over(state):
    return not all(any(unit.tenths for unit in team) for team in state)


def legal_orders(state, side, unit, rules):
    if not unit.tenths:
        return [0]
    others = [index for index, enemy in enumerate(state[1 - side]) if enemy.tenths and index != unit.target]
    orders = others if unit.target in (None, ANY_TARGET) else [unit.target] if rules.stick else [unit.target, *others]
    ready = unit.wait == 0
    rested = ready and not unit.defended
    aimed = rested and unit.target is not None
    allowed = {"weapon": ready, "free": True, "alternate": rested, "aimed": aimed, "parry": aimed}[rules.defend_rule]
    return [*orders, DEFEND] if allowed and rules.defence != "none" else orders


def legal_moves(state, side, rules):
    return list(itertools.product(*(legal_orders(state, side, unit, rules) for unit in state[side])))


def shoots(unit, order):
    return order not in (None, DEFEND) and unit.target in (order, ANY_TARGET) and unit.wait == 0


def play_round(state, moves, rules):
    shield, counter = DEFENCE_LEVELS[rules.defence]
    damage = [[0] * len(team) for team in state]
    for side in (0, 1):
        for index, (unit, order) in enumerate(zip(state[side], moves[side], strict=True)):
            if shoots(unit, order):
                opposed = moves[1 - side][order] == DEFEND
                parried = shield * state[1 - side][order].attack if opposed and rules.defend_rule == "parry" else 0
                damage[1 - side][order] += max(0, 10 * unit.attack - parried)
                if opposed:
                    damage[side][index] += counter * state[1 - side][order].attack

    def left(side, index):
        unit = state[side][index]
        absorbed = shield * unit.attack if moves[side][index] == DEFEND and rules.defend_rule != "parry" else 0
        tenths = unit.tenths - max(0, damage[side][index] - absorbed)
        return tenths if tenths >= 10 else 0

    def after(side, index):
        unit, order = state[side][index], moves[side][index]
        target = unit.target if order == DEFEND else order
        if not left(side, index) or (target not in (None, ANY_TARGET) and not left(1 - side, target)):
            target = None
        spent = shoots(unit, order) or (order == DEFEND and rules.defend_rule == "weapon")
        wait = unit.cooldown if spent else max(0, unit.wait - 1)
        return Fighter(left(side, index), unit.attack, unit.cooldown, wait, target, order == DEFEND)

    return tuple(tuple(after(side, index) for index in range(len(state[side]))) for side in (0, 1))


def evaluate(state, side, rules):
    def strength(team):
        factor = math.sqrt if rules.evaluation == "sqrt" else float
        return sum(round(factor(u.tenths / 10) * 10_000) * u.attack * 840 // (u.cooldown + 1) for u in team)

    return strength(state[side]) - strength(state[1 - side])


def pair(side, own, theirs):
    return (own, theirs) if side == 0 else (theirs, own)


def ticket(move, side, lot):
    packed = sum(order << 8 * index for index, order in enumerate(move))
    mixed = ((packed << 1 | side) ^ lot) * 0x9E3779B97F4A7C15 % 2**64
    return ((mixed ^ mixed >> 32) * lot + 2**63) % 2**64


def effect(state, side, move):
    """A move as far as it bears on hit points in this round: None stands for every way of being idle."""
    return tuple(
        order if order == DEFEND or shoots(u, order) else None for u, order in zip(state[side], move, strict=True)
    )


def top_moves(state, side, committed, rules, top_n, lot):
    """The best moves against the committed one, or else against the best reply to each. The lot settles ties."""
    replies = {
        effect(state, 1 - side, move) for move in ([committed] if committed else legal_moves(state, 1 - side, rules))
    }

    @functools.cache
    def score(move):
        return min(evaluate(play_round(state, pair(side, move, reply), rules), side, rules) for reply in replies)

    moves = legal_moves(state, side, rules)
    return sorted(moves, key=lambda move: (-score(effect(state, side, move)), ticket(move, side, lot)))[:top_n]


def minimax(state, me, rules, top_n, lot, depth):
    """The value when `me` always commits first, with no pruning."""
    if depth == 0 or is_over(state):
        return evaluate(state, me, rules)
    return max(
        min(
            minimax(play_round(state, pair(me, move, reply), rules), me, rules, top_n, lot, depth - 1)
            for reply in top_moves(state, 1 - me, move, rules, top_n, lot)
        )
        for move in top_moves(state, me, None, rules, top_n, lot)
    )


class Searcher:
    """Textbook alpha-beta with values in the view of `me`. `coin()` names the side that commits first in a round."""

    def __init__(self, me, rules, top_n, lot, coin=None, count="entered"):
        self.me, self.rules, self.top_n, self.coin = me, rules, top_n, coin or (lambda: me)
        self.lot, self.count, self.nodes = lot, count, 0

    def root_value(self, state, depth):
        best = -math.inf
        for move in top_moves(state, self.me, None, self.rules, self.top_n, self.lot):
            best = max(best, self.value(state, 1 - self.me, move, depth, best, math.inf))
        return best

    def value(self, state, side, committed, depth, alpha, beta):
        self.nodes += 1
        if committed is None:
            if depth == 0 or is_over(state):
                return evaluate(state, self.me, self.rules)
            side = self.coin()
        if self.count == "ranked":
            self.nodes += len(legal_moves(state, side, self.rules))
        best = -math.inf if side == self.me else math.inf
        for move in top_moves(state, side, committed, self.rules, self.top_n, self.lot):
            if committed is None:
                value = self.value(state, 1 - side, move, depth, alpha, beta)
            else:
                after = play_round(state, pair(side, move, committed), self.rules)
                value = self.value(after, None, None, depth - 1, alpha, beta)
            if side == self.me:
                best = max(best, value)
                alpha = max(alpha, best)
            else:
                best = min(best, value)
                beta = min(beta, best)
            if alpha >= beta:
                break
        return best
