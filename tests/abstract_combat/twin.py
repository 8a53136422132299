"""The rules and the searches in plain Python, written for reading. The kernels must agree with them."""

import itertools
import math
from typing import NamedTuple

from combatlab.abstract_combat.rules.combat import DEFENCE_LEVELS, DEFEND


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


def start(first, second):
    return tuple(tuple(Fighter(10 * hp, attack, cooldown) for hp, attack, cooldown in team) for team in (first, second))


def is_over(state):
    return not all(any(unit.tenths for unit in team) for team in state)


def legal_orders(state, side, unit, rules):
    if not unit.tenths:
        return [0]
    others = [index for index, enemy in enumerate(state[1 - side]) if enemy.tenths and index != unit.target]
    orders = others if unit.target is None else [unit.target] if rules.stick else [unit.target, *others]
    ready = unit.wait == 0
    allowed = {"weapon": ready, "alternate": ready and not unit.defended, "free": True}[rules.defend_rule]
    return [*orders, DEFEND] if allowed and rules.defence != "none" else orders


def legal_moves(state, side, rules):
    return list(itertools.product(*(legal_orders(state, side, unit, rules) for unit in state[side])))


def shoots(unit, order):
    return order == unit.target and unit.wait == 0


def play_round(state, moves, rules):
    shield, counter = DEFENCE_LEVELS[rules.defence]
    damage = [[0] * len(team) for team in state]
    for side in (0, 1):
        for index, (unit, order) in enumerate(zip(state[side], moves[side], strict=True)):
            if shoots(unit, order):
                damage[1 - side][order] += 10 * unit.attack
                if moves[1 - side][order] == DEFEND:
                    damage[side][index] += counter * state[1 - side][order].attack

    def left(side, index):
        unit = state[side][index]
        absorbed = shield * unit.attack if moves[side][index] == DEFEND else 0
        tenths = unit.tenths - max(0, damage[side][index] - absorbed)
        return tenths if tenths >= 10 else 0

    def after(side, index):
        unit, order = state[side][index], moves[side][index]
        target = unit.target if order == DEFEND else order
        if target is not None and not (left(side, index) and left(1 - side, target)):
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


def top_moves(state, side, committed, rules, top_n):
    """The best moves against the committed one, or else against enemies that keep to their targets."""
    theirs = committed or tuple(unit.target or 0 for unit in state[1 - side])

    def rank(move):
        stances = [0 if shoots(u, o) else 2 if o == DEFEND else 1 for u, o in zip(state[side], move, strict=True)]
        aims = [-1 if order == unit.target else order for unit, order in zip(state[side], move, strict=True)]
        score = evaluate(play_round(state, pair(side, move, theirs), rules), side, rules)
        return -score, stances[::-1], aims[::-1]

    return sorted(legal_moves(state, side, rules), key=rank)[:top_n]


def minimax(state, me, rules, top_n, depth):
    """The value when `me` always commits first, with no pruning."""
    if depth == 0 or is_over(state):
        return evaluate(state, me, rules)
    return max(
        min(
            minimax(play_round(state, pair(me, move, reply), rules), me, rules, top_n, depth - 1)
            for reply in top_moves(state, 1 - me, move, rules, top_n)
        )
        for move in top_moves(state, me, None, rules, top_n)
    )


class Searcher:
    """Textbook alpha-beta with values in the view of `me`. `coin()` names the side that commits first in a round."""

    def __init__(self, me, rules, top_n, coin=None):
        self.me, self.rules, self.top_n, self.coin = me, rules, top_n, coin or (lambda: me)
        self.nodes = 0

    def root_value(self, state, depth):
        best = -math.inf
        for move in top_moves(state, self.me, None, self.rules, self.top_n):
            best = max(best, self.value(state, 1 - self.me, move, depth, best, math.inf))
        return best

    def value(self, state, side, committed, depth, alpha, beta):
        self.nodes += 1
        if committed is None:
            if depth == 0 or is_over(state):
                return evaluate(state, self.me, self.rules)
            side = self.coin()
        best = -math.inf if side == self.me else math.inf
        for move in top_moves(state, side, committed, self.rules, self.top_n):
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
