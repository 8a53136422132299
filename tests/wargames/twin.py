"""Simple War Games, WAR and the random player in plain Python, with none of the engine's code."""

import heapq
from dataclasses import dataclass

from combatlab.wargames.players.war import ADVISORS
from combatlab.wargames.rules.definition import PieceType

MASK = 2**64 - 1


class Dice:
    """SplitMix64, as the engine rolls it."""

    def __init__(self, seed):
        self.state = int(seed)

    def below(self, count):
        self.state = bits = (self.state + 0x9E3779B97F4A7C15) & MASK
        bits = ((bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9) & MASK
        bits = ((bits ^ (bits >> 27)) * 0x94D049BB133111EB) & MASK
        return (((bits ^ (bits >> 31)) >> 32) * count) >> 32


class Board:
    """Geometry and terrain. Cells are (row, column). Whatever cannot change in a game is worked out once."""

    def __init__(self, game):
        self.game = game
        self.terrain = {(r, c): cell for r, row in enumerate(game.board) for c, cell in enumerate(row)}
        self.distance = {
            a: {b: int(self.length(self.point(a), self.point(b))) for b in self.terrain} for a in self.terrain
        }
        self.neighbours = {
            a: [b for b, distance in self.distance[a].items() if distance == 1 and self.terrain[b].cost]
            for a in self.terrain
        }
        self._threatened = {}

    def point(self, cell):
        """On an offset board, columns are counted in half cells."""
        row, column = cell
        return (row, 2 * column + row % 2) if self.game.geometry == "offset" else cell

    def length(self, a, b):
        down, across = abs(a[0] - b[0]), abs(a[1] - b[1])
        if self.game.geometry == "offset":
            return max(down, (down + across) // 2)
        return max(down, across) if self.game.diagonals else down + across

    def range_to_centre(self, cell, cells):
        """In hundredths of a cell. Scaling by twice the count keeps every number whole."""
        if not cells:
            return 0
        scale, points = 2 * len(cells), [self.point(other) for other in cells]
        centre = [2 * sum(axis) for axis in zip(*points, strict=True)]
        return 100 * self.length([scale * x for x in self.point(cell)], centre) // scale

    def reach(self, start, allowance, blocked=()):
        """Each cell within the allowance, and what the cheapest path to it costs."""
        spent, frontier = {}, [(0, start)]
        while frontier:
            cost, cell = heapq.heappop(frontier)
            if cell not in spent:
                spent[cell] = cost
                for step in self.neighbours[cell]:
                    if step not in blocked and cost + self.terrain[step].cost <= allowance:
                        heapq.heappush(frontier, (cost + self.terrain[step].cost, step))
        return spent

    def threatened(self, unit):
        """The cells that it could attack after a move, if no piece stood in its way."""
        key = unit.cell, unit.type.move, unit.type.range
        if key not in self._threatened:
            stands = self.reach(unit.cell, unit.type.move)
            self._threatened[key] = {c for s in stands for c, d in self.distance[s].items() if 0 < d <= unit.type.range}
        return self._threatened[key]


@dataclass(eq=False)
class Unit:
    side: int
    type: PieceType
    cell: tuple
    hit_points: int


class Battle:
    def __init__(self, board, seed):
        self.board, self.game, self.dice = board, board.game, Dice(seed)
        self.score, self.plies, self.log = [0, 0], 0, []
        units = [Unit(p.side, p.type, (p.row, p.column), p.type.hit_points) for p in self.game.pieces]
        self.top_score = max(1, *(unit.type.score for unit in units))
        self.armies = []
        for side in (0, 1):
            army = sorted((u for u in units if u.side == side), key=lambda u: u.cell, reverse=side == 1)
            if self.game.order == "by score":
                army.sort(key=lambda u: u.type.score, reverse=True)
            else:
                army.sort(
                    key=lambda u: sum(board.distance[u.cell][e.cell] for e in units if e.side != u.side),
                    reverse=self.game.order == "back first",
                )
            self.armies.append(army)

    def occupied(self, unit):
        return {other.cell for army in self.armies for other in army if other is not unit}

    def destinations(self, unit):
        return self.board.reach(unit.cell, unit.type.move, self.occupied(unit))

    def targets(self, unit, cell):
        return [e for e in self.armies[1 - unit.side] if self.board.distance[cell][e.cell] <= unit.type.range]

    def losses(self, unit, target):
        """What the target loses on each face of the die."""
        protection = target.type.armour + self.board.terrain[target.cell].defence
        return [min(max(face - protection, 0), target.hit_points) for face in unit.type.damage]

    def enough(self, score):
        return self.game.winning_score is not None and score >= self.game.winning_score

    def play(self, first, second, opening=0):
        """The first side's result, and the ending. A player is a function of the battle and a unit."""
        for ply in range(2 * self.game.turns):
            side, self.plies = ply % 2, ply + 1
            player = wander if ply < 2 * opening else (first, second)[side]
            for unit in self.armies[side]:
                unit.cell, target = player(self, unit)
                self.log.append((unit.cell, target and target.cell, self.attack(unit, target) if target else 0))
                if not self.armies[1 - side]:
                    return 1 - side, "no pieces"
                if self.enough(self.score[side]):
                    return 1 - side, "score"
        return (0.5 if self.score[0] == self.score[1] else int(self.score[0] > self.score[1])), "turn limit"

    def attack(self, unit, target):
        losses = self.losses(unit, target)
        damage = losses[self.dice.below(len(losses))] if len(losses) > 1 else losses[0]
        target.hit_points -= damage
        if target.hit_points == 0:
            self.armies[target.side].remove(target)
            self.score[unit.side] += target.type.score
        return damage


def wander(battle, unit):
    cells = sorted(battle.destinations(unit))
    return cells[battle.dice.below(len(cells))], None


def random_player(battle, unit):
    cell, target = wander(battle, unit)
    for seen, enemy in enumerate(battle.targets(unit, cell), start=1):
        if battle.dice.below(seen) == 0:
            target = enemy
    return cell, target


class War:
    def __init__(self, weights):
        self.weight = dict(zip(ADVISORS, weights, strict=True))

    def __call__(self, battle, unit):
        options = self.options(battle, unit)
        # Ties: stay put, or else the last cell in reading order, which the second side reads backwards.
        cells = [unit.cell, *sorted(options, reverse=unit.side == 0)]
        best = max(cells, key=lambda cell: options[cell][0])
        return best, options[best][1]

    def options(self, battle, unit):
        """The rating of each destination, and the target from there."""
        board, enemies = battle.board, battle.armies[1 - unit.side]
        friends = [other for other in battle.armies[unit.side] if other is not unit]
        enemy_king, occupied = king(enemies), battle.occupied(unit)
        priority = {e: self.priority(battle, unit, e) for e in enemies if e.cell in board.threatened(unit)}
        options = {}
        for cell, spent in battle.destinations(unit).items():
            distance = board.distance[cell]
            target = max(battle.targets(unit, cell), key=priority.get, default=None)
            said = {
                "attack": {
                    "king": 1000 // distance[enemy_king.cell],
                    "inverse_range": sum(1000 // distance[e.cell] for e in enemies) // len(enemies),
                    "highest_priority": priority.get(target, 0),
                },
                "safety": {
                    "terrain": 200 * board.terrain[cell].defence,
                    "friend_range": 100 * min((distance[f.cell] for f in friends), default=0),
                    "enemy_range": 100 * min(distance[e.cell] for e in enemies),
                    "friend_centre": board.range_to_centre(cell, [f.cell for f in friends]),
                    "enemy_centre": board.range_to_centre(cell, [e.cell for e in enemies]),
                    "enemy_attackers": 200 * sum(cell in board.threatened(e) for e in enemies),
                    "friend_attackers": 200 * sum(cell in board.threatened(f) for f in friends),
                },
                "movement": {
                    "effort": 100 * spent,
                    "room": 100 * sum(step not in occupied for step in board.neighbours[cell]),
                },
            }
            options[cell] = sum(self.weight[f"{g}.weight"] * self.total(g, said[g]) for g in said), target
        return options

    def priority(self, battle, unit, enemy):
        enemies, losses = battle.armies[enemy.side], battle.losses(unit, enemy)
        decisive = len(enemies) == 1 or battle.enough(battle.score[unit.side] + enemy.type.score)
        said = {
            "value": 1000 * enemy.type.score // battle.top_score,
            "wounds": 1000 * (enemy.type.hit_points - enemy.hit_points) // enemy.type.hit_points,
            "location": 1000 // battle.board.distance[king(battle.armies[unit.side]).cell][enemy.cell],
            "scarcity": 1000 // sum(other.type == enemy.type for other in enemies),
            "damage": 1000 * sum(losses) // (len(losses) * enemy.hit_points),
            "winning": decisive * 1000 * losses.count(enemy.hit_points) // len(losses),
        }
        return self.total("priority", said) // 100

    def total(self, group, said):
        return sum(self.weight[f"{group}.{advisor}"] * answer for advisor, answer in said.items())


def king(army):
    return max(army, key=lambda unit: unit.type.score)
