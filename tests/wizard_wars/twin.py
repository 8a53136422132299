"""Wizard Wars and its players in plain Python, written for reading. The kernels must play the very same games."""

import copy
import functools
import json
import math
from dataclasses import dataclass, field
from importlib import resources

import numpy as np

EFFECTS = {"reinforce": 2, "war_cry": 2, "disarm": 2, "curse": 4}  # and how many rounds they last
SQUARE_ORDER = json.loads((resources.files("combatlab.wizard_wars.players") / "square_order.json").read_text())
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
            number: Soldier(number, player, rules.types[kind][1], (square % 5, square // 5))
            for number, (player, kind, square) in enumerate(pieces.tolist())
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
        if self.round == self.rules.last_round:
            self.over, self.winner = True, None if self.rules.limit_first else self.winner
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
    covered = sum(any(grid(unit.place, place) <= 3 for place in supports) for unit in own)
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


def in_engine_order(game):
    """The legal actions as the author's engine lists them."""

    def place(action):
        if action == ["end"]:
            return (math.inf,)
        x, y = game.units[action[1]].place
        if action[0] == "move":
            return action[1], 0, [(-1, 0), (0, 1), (0, -1), (1, 0)].index((action[2] - x, action[3] - y))
        to_x, to_y = game.units[action[-1]].place
        offered = SQUARE_ORDER["attacks" if action[0] == "attack" else "abilities"][5 * y + x]
        return action[1], 1 + (action[0] != "attack"), [*offered, *range(65)].index(5 * to_y + to_x)

    return sorted(game.legal_actions(), key=place)


def author_action(game, mended):
    """The next action of the author's script."""
    actions = in_engine_order(game)
    attacks = [action for action in actions if action[0] == "attack"]
    if "few_attack" not in mended:
        attacks = [action for action in attacks if game.units[action[1]].kind.ability == "armour_piercing"]
    if attacks:
        return min(attacks, key=lambda action: game.units[action[2]].health)
    hunted = game.army(1 - game.player) if "own_goal" in mended else game.units.values()
    goal = min(hunted, key=lambda unit: (unit.health, unit.id)).place
    moves = [action for action in actions if action[0] == "move"]
    if "retreat" in mended:
        moves = [action for action in moves if grid(action[2:], goal) < grid(game.units[action[1]].place, goal)]
    return min(moves, key=lambda action: grid(action[2:], goal), default=["end"])


def script_turn(game, opponent_model, mended=()):
    """Play the opponent model's turn, and return its actions."""
    played, enemy = [], 1 - game.player

    def play(*action):
        played.append(list(action))
        game.play(action)

    def weakest(units):
        return min(units, key=lambda unit: (unit.health, unit.id), default=None)

    if opponent_model == "author":
        while game.player != enemy and not game.over:
            play(*author_action(game, mended))
        return played

    for unit in game.army(game.player):
        prey = weakest(game.army(enemy))
        while unit.movement > 0 and unit.action_points > 0 and not game.can_attack(unit, prey):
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


def search(position, root, weights, budget, opponent_model, mended, rng):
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
                calls += len(script_turn(game, opponent_model, mended))
            if game.over:
                break
        value = evaluate(game, position.player, weights)
        for node in path:
            node.visits += 1
            node.mean += (value - node.mean) / node.visits
    return max(root.children, key=lambda child: (child.visits, child.mean)), calls


class AuthorNode:
    def __init__(self, game, action=None, ordered=False):
        self.game, self.action, self.ordered = game, action, ordered
        self.untried = [] if game.over else in_engine_order(game) if ordered else game.legal_actions()
        self.children, self.visits, self.total = [], 0, 0.0

    def mean(self):
        return self.total / (self.visits + 0.01)

    def best_child(self, score, rng):
        luck, noisy = rng.draw(), []
        for child in self.children:
            noisy.append((score(child) + 0.01) * (0.995 + luck * (0.01 / 2**32)))
            luck = (luck * 1664525 + 1013904223) % 2**32
        return self.children[noisy.index(max(noisy))]

    def most_promising(self, rng):
        urge = math.sqrt(2 * float(np.float32(math.log(self.visits + 1))))
        return self.best_child(lambda child: child.mean() + urge * (1 / math.sqrt(child.visits + 0.01)), rng)


def author_search(root, weights, budget, opponent_model, mended, rng):
    """The author's search, in the form of `search`."""

    def play(game, action):
        game.play(action)
        return 1 + (len(script_turn(game, opponent_model, mended)) if action == ["end"] and not game.over else 0)

    calls, leaves = 0, []
    while calls < budget and len(leaves) < budget and not (len(leaves) > 20 and len(set(leaves[-21:])) == 1):
        path = [root]
        while path[-1].children and not path[-1].untried and len(path) <= 20:
            path.append(path[-1].most_promising(rng))
        if (node := path[-1]).untried and len(path) <= 20:
            if not node.ordered:
                other = rng.below(len(node.untried))
                node.untried[0], node.untried[other] = node.untried[other], node.untried[0]
            game, action = node.game.copy(), node.untried.pop(0)
            calls += play(game, action)
            node.children.append(AuthorNode(game, action))
            path.append(node.children[-1 if "first_child" in mended else 0])
        game, luck = path[-1].game.copy(), rng.draw()
        for _ in range(21 - len(path)):
            if not game.over:
                actions = game.legal_actions()
                action, luck = actions[luck * len(actions) >> 32], rng.draw()
                calls += play(game, action)
        value = evaluate(game, root.game.player, weights)
        for node in path:
            node.visits, node.total = node.visits + 1, node.total + value
        leaves.append(path[-1])
    level = len({child.visits for child in root.children}) == 1
    return root.best_child(AuthorNode.mean if level else lambda child: child.visits, rng), calls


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
    """Each player is its weights, then the fields of a `Player`. Returns the actions, and the calls that both spent."""
    rng, root, played, calls = Random(seed), None, [], 0
    while not game.over and len(played) < most_actions:
        weights, kind, budget, opponent_model, which_search, mended = players[game.player][:6]
        if kind == "script":
            played += script_turn(game, opponent_model, mended)
            continue
        actions = game.legal_actions()
        if len(actions) == 1:
            action = actions[0]
        elif kind == "random":
            action = actions[rng.below(len(actions))]
        elif kind == "greedy":
            action, calls = greedy_action(game, weights, rng), calls + len(actions)
        else:
            if which_search == "author":
                root = root or AuthorNode(game.copy(), ordered=True)
                root, spent = author_search(root, weights, budget, opponent_model, mended, rng)
            else:
                root, spent = search(game, root or Node(), weights, budget, opponent_model, mended, rng)
            action, calls = root.action, calls + spent
        game.play(action)
        played.append(action)
        if action == ["end"]:
            root = None
    return played, calls
