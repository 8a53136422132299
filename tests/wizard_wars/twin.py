"""Wizard Wars and its players in plain Python, written for reading. The kernels must play the very same games."""

import copy
import functools
import math
from dataclasses import dataclass, field

import numpy as np

EFFECTS = {"reinforce": 2, "war_cry": 2, "disarm": 2, "curse": 4}  # and how many rounds they last
DIRECTIONS = ((0, 1), (0, -1), (1, 0), (-1, 0))


@functools.cache
def neighbours(place, edge_rule):
    x, y = place
    around = [(x + dx, y + dy) for dx, dy in DIRECTIONS if 0 <= x + dx < 5 and 0 <= y + dy < 13]
    return [(a, b) for a, b in around if not (edge_rule and (a == x in (0, 4) or b == y in (0, 12)))]


@functools.cache
def steps_from(place, edge_rule):
    steps, queue = {place: 0}, [place]
    for here in queue:
        for there in neighbours(here, edge_rule):
            if there not in steps:
                steps[there] = steps[here] + 1
                queue.append(there)
    return steps


def squared(one, other):
    return (one[0] - other[0]) ** 2 + (one[1] - other[1]) ** 2


def grid(one, other):
    return abs(one[0] - other[0]) + abs(one[1] - other[1])


class Soldier:
    def __init__(self, number, player, kind, place):
        self.id, self.player, self.kind, self.place = number, player, kind, place
        self.health, self.action_points, self.movement = kind.health, kind.action_points, kind.movement
        self.damage, self.range, self.armour = kind.damage, kind.range, kind.armour
        self.effects = {}  # oldest first
        self.last_attack, self.ready = 0, 1

    def row(self):
        statistics = self.health, self.action_points, self.movement, self.damage, self.range, self.armour
        return [self.id, *self.place, *statistics, *(self.effects.get(effect, 0) for effect in EFFECTS)]


class Game:
    def __init__(self, rules, pieces):
        self.rules, self.round, self.player, self.over, self.winner = rules, 1, 0, False, None
        self.units = {
            number: Soldier(number, player, rules.units[name], (square % 5, square // 5))
            for number, (player, name, square) in enumerate(pieces)
        }
        self.fielded = [[unit.kind for unit in self.army(player)] for player in (0, 1)]

    def copy(self):
        other = copy.copy(self)
        other.units = {number: copy.copy(unit) for number, unit in self.units.items()}
        for unit in other.units.values():
            unit.effects = dict(unit.effects)
        return other

    def army(self, player):
        return [unit for unit in self.units.values() if unit.player == player]

    def king(self, player):
        return next((unit for unit in self.army(player) if unit.kind.role == "king"), None)

    def steps(self, one, other):
        return steps_from(one, self.rules.edge_rule).get(other, math.inf)

    def can_attack(self, unit, target):
        near = not self.rules.edge_rule or self.steps(unit.place, target.place) <= 3
        able = unit.action_points > 0 and unit.last_attack < self.round and unit.range > 0
        return able and near and target.player != unit.player and squared(unit.place, target.place) <= unit.range**2

    def can_cast(self, unit, target):
        ability = unit.kind.ability
        if ability not in (*EFFECTS, "heal") or unit.ready > self.round or ability in target.effects:
            return False
        if ability == "war_cry":
            return target is unit
        if (target.player == unit.player) != (ability in ("reinforce", "heal")):
            return False
        if self.rules.edge_rule:
            return self.steps(unit.place, target.place) <= 2
        return squared(unit.place, target.place) <= (2 if ability == "disarm" else 3) ** 2

    def legal_actions(self):
        by_square = sorted(self.units.values(), key=lambda unit: unit.place[::-1])
        taken = {unit.place for unit in by_square}
        movers = [u for u in by_square if u.player == self.player and u.action_points > 0 and u.movement > 0]
        actions = []
        for dx, dy in DIRECTIONS:
            for unit in movers:
                place = unit.place[0] + dx, unit.place[1] + dy
                if place in neighbours(unit.place, self.rules.edge_rule) and place not in taken:
                    actions.append(["move", unit.id, *place])
        for unit in self.army(self.player):
            if unit.action_points > 0:
                actions += [["attack", unit.id, other.id] for other in by_square if self.can_attack(unit, other)]
                for other in by_square:
                    if self.can_cast(unit, other):
                        name = unit.kind.ability
                        actions.append([name, unit.id] if name == "war_cry" else [name, unit.id, other.id])
        return [*actions, ["end"]]

    def play(self, action):
        if action[0] == "end":
            if self.player == 1:
                self.upkeep()
            self.player = 1 - self.player
        elif action[0] == "move":
            unit = self.units[action[1]]
            unit.place, unit.movement = tuple(action[2:]), unit.movement - 1
        else:
            unit, target = self.units[action[1]], self.units[action[-1]]
            unit.action_points -= 1
            if action[0] == "attack":
                unit.last_attack = self.round
                self.hurt(target, unit.damage - (0 if unit.kind.ability == "armour_piercing" else target.armour))
            else:
                unit.ready = self.round + 3
                self.cast(action[0], target)

    def cast(self, ability, target):
        if ability == "heal":
            target.health = min(target.health + 3, target.kind.health)
            return
        target.effects[ability] = EFFECTS[ability]
        target.movement += ability == "war_cry" and not self.rules.effects_linger
        self.apply_effects(target)

    def apply_effects(self, unit):
        crying, disarmed = "war_cry" in unit.effects, "disarm" in unit.effects
        if self.rules.effects_linger:
            for name in ("movement", "damage", "range", "armour"):
                setattr(unit, name, min(max(getattr(unit, name), 0), getattr(unit.kind, name)))
            unit.movement += crying
        else:
            unit.damage, unit.range, unit.armour = unit.kind.damage, unit.kind.range, unit.kind.armour
        unit.damage += crying - disarmed
        unit.range -= disarmed
        unit.armour += self.rules.reinforcement * ("reinforce" in unit.effects)

    def hurt(self, unit, damage):
        unit.health -= max(0, damage)
        if unit.health <= 0:
            del self.units[unit.id]
            if unit.kind.role == "king":
                self.over, self.winner = True, 1 - unit.player if self.king(1 - unit.player) else None

    def upkeep(self):
        for unit in list(self.units.values()):
            for effect in list(unit.effects):
                unit.effects[effect] -= 1
                if not unit.effects[effect]:
                    del unit.effects[effect]
                    self.apply_effects(unit)
            unit.action_points = unit.kind.action_points
            unit.movement = unit.kind.movement + ("war_cry" in unit.effects and not self.rules.effects_linger)
            self.hurt(unit, "curse" in unit.effects)
        self.over |= self.round == self.rules.last_round
        self.round += 1


def is_support(kind):
    return kind.role == "support" and kind.ability in ("reinforce", "heal")


def evaluate(game, player, weights):
    if game.over:
        return 1000.0 if game.winner == player else -1000.0

    def shares(side):
        king, fielded = game.king(side), game.fielded[side]
        health = sum(unit.health for unit in game.army(side)) - king.health
        full_health = max(1, sum(kind.health for kind in fielded) - king.kind.health)
        return [len(game.army(side)) / len(fielded), health / full_health, king.health / king.kind.health]

    own, goal = game.army(player), game.king(1 - player).place
    supports = [unit.place for unit in own if is_support(unit.kind)]
    covered = sum(any(grid(unit.place, place) <= 3 for place in supports) for unit in own if not is_support(unit.kind))
    terms = [
        *shares(player),
        *(1 - share for share in shares(1 - player)),
        covered / sum(not is_support(kind) for kind in game.fielded[player]),
        1 - sum(grid(unit.place, goal) - unit.range for unit in own) / len(own) / 16,
    ]
    total = 0.0
    for weight, term in zip(weights, terms, strict=True):  # `sum` rounds differently from Python 3.12 on
        total += weight * term
    return total / 8


def script_turn(game, opponent_model):
    """Play the opponent model's turn, and return its actions."""
    played, enemy = [], 1 - game.player

    def play(*action):
        played.append(list(action))
        game.play(action)

    def weakest(units):
        return min(units, key=lambda unit: (unit.health, unit.id), default=None)

    for unit in game.army(game.player):
        prey = weakest(game.army(enemy))
        while unit.movement > 0 and not game.can_attack(unit, prey):
            here, taken = unit.place, {other.place for other in game.units.values()}
            closer = [
                (squared(place, prey.place), place[0] != here[0], place[::-1])
                for place in neighbours(here, game.rules.edge_rule)
                if game.steps(prey.place, place) < game.steps(prey.place, here) and place not in taken
            ]
            if not closer:
                break
            play("move", unit.id, *min(closer)[2][::-1])
        wanted = game.army(enemy) if opponent_model == "opportunist" else [prey]
        if target := weakest([other for other in wanted if game.can_attack(unit, other)]):
            play("attack", unit.id, target.id)
            if game.over:
                return played
    play("end")
    return played


class Random:
    """SplitMix64."""

    def __init__(self, seed):
        self.state = int(seed)

    def draw(self):
        self.state = bits = (self.state + 0x9E3779B97F4A7C15) % 2**64
        bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        bits = (bits ^ bits >> 27) * 0x94D049BB133111EB % 2**64
        return (bits ^ bits >> 31) >> 32

    def below(self, count):
        return self.draw() * count >> 32


@dataclass
class Node:
    action: list | None = None
    visits: int = 0
    mean: float = 0.0
    untried: list | None = None
    children: list = field(default_factory=list)

    def most_promising(self):
        bonus = math.sqrt(2) * math.sqrt(float(np.float32(math.log(self.visits))))
        return max(self.children, key=lambda child: child.mean + bonus * (1 / math.sqrt(child.visits)))


def search(position, root, weights, budget, opponent_model, rng):
    """Grow the tree under `root`; return the child to play and the forward-model calls spent."""
    calls, luck = 0, rng.draw()
    while calls < budget:
        game, path, in_tree = position.copy(), [root], True
        for _ in range(20):
            actions, node = game.legal_actions(), path[-1]
            if in_tree:
                if node.untried is None:
                    first = rng.below(len(actions))
                    node.untried = actions[first:] + actions[:first]
                if node.untried:
                    node.children.append(Node(node.untried.pop(0)))
                    in_tree = False
                path.append(node.most_promising() if in_tree else node.children[-1])
                action = path[-1].action
            else:
                action, luck = actions[luck * len(actions) >> 32], rng.draw()
            game.play(action)
            calls += 1
            if action == ["end"] and not game.over:
                calls += len(script_turn(game, opponent_model))
            if game.over:
                break
        value = evaluate(game, position.player, weights)
        for node in path:
            node.visits += 1
            node.mean += (value - node.mean) / node.visits
    return max(root.children, key=lambda child: (child.visits, child.mean)), calls


def greedy_action(game, weights, rng):
    best, best_score, ties = None, -math.inf, 0
    for action in game.legal_actions():
        after = game.copy()
        after.play(action)
        score = evaluate(after, game.player, weights)
        if score > best_score:
            best, best_score, ties = action, score, 1
        elif score == best_score:
            ties += 1
            best = action if rng.below(ties) == 0 else best
    return best


def play_game(game, players, seed, most_actions=math.inf):
    """Each player is (kind, weights, budget, opponent model). Returns the actions, and the calls that both spent."""
    rng, root, played, calls = Random(seed), Node(), [], 0
    while not game.over and len(played) < most_actions:
        kind, weights, budget, opponent_model = players[game.player]
        if kind == "script":
            played += script_turn(game, opponent_model)
            continue
        actions = game.legal_actions()
        if len(actions) == 1:
            action = actions[0]
        elif kind == "random":
            action = actions[rng.below(len(actions))]
        elif kind == "greedy":
            action, calls = greedy_action(game, weights, rng), calls + len(actions)
        else:
            root, spent = search(game, root, weights, budget, opponent_model, rng)
            action, calls = root.action, calls + spent
        game.play(action)
        played.append(action)
        if action == ["end"]:
            root = Node()
    return played, calls
