"""The paper's two players, WAR and the random one, and the loop in which they play.

In WAR each piece in turn rates every cell that it can reach, by the weighted sum of what its advisors say.
Advisors answer in whole thousandths, so a game is the same on any machine. docs/wargames.md gives each formula.
"""

import functools
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import numpy as np
import pydantic
from numpy.typing import NDArray

from combatlab.lab.checked import checked
from combatlab.lab.errors import InputError, check_integer, unknown
from combatlab.lab.interrupts import heed_interrupt
from combatlab.lab.jit import kernel
from combatlab.lab.seeds import RandomState, below
from combatlab.wargames.rules import documents, engine
from combatlab.wargames.rules.definition import MAX_ARMY
from combatlab.wargames.rules.engine import CELLS, NOBODY, Integers, Record, act, find_moves, signed

# A group's "weight" multiplies the sum of its advisors. Piece Priority has none: Highest Priority is its weight.
GROUPS = {
    "attack": ("weight", "king", "inverse_range", "highest_priority"),
    "priority": ("value", "wounds", "location", "scarcity", "damage", "winning"),
    "safety": (
        "weight",
        "terrain",
        "friend_range",
        "enemy_range",
        "friend_centre",
        "enemy_centre",
        "enemy_attackers",
        "friend_attackers",
    ),
    "movement": ("weight", "effort", "room"),
}
# The order of the genes, which matters to one-point crossover.
ADVISORS = tuple(f"{group}.{advisor}" for group, advisors in GROUPS.items() for advisor in advisors)
MAX_WEIGHT = 10_000

AGENTS = Path(__file__).with_name("agents")


def _checked_weights(weights: Any) -> tuple[int, ...]:
    if isinstance(weights, str | Mapping) or not isinstance(weights, Iterable):
        raise InputError(f"give a list of {len(ADVISORS)} weights, in the order of ADVISORS, not {weights!r:.40}")
    if len(weights := list(weights)) != len(ADVISORS):
        raise InputError(f"an agent has {len(ADVISORS)} weights, not {len(weights)}")
    return tuple(check_integer(*pair, -MAX_WEIGHT, MAX_WEIGHT) for pair in zip(ADVISORS, weights, strict=True))


@checked
class Agent:
    """WAR with one set of weights, in the order of `ADVISORS`."""

    name: Annotated[str, pydantic.PlainValidator(lambda name: str(name))]
    weights: Annotated[tuple[int, ...], pydantic.PlainValidator(_checked_weights)]

    def changed(self, name: str, weights: dict[str, int]) -> "Agent":
        """A copy with some weights replaced, such as `{"safety.terrain": 80}`."""
        if not hasattr(weights, "keys"):
            raise InputError(f"give the changes as a dict, such as {{'safety.terrain': 80}}, not {weights!r:.40}")
        for advisor in (weights := dict(weights)):
            if advisor not in ADVISORS:
                raise unknown("advisor", advisor, ADVISORS)
        return Agent(name, tuple((dict(zip(ADVISORS, self.weights, strict=True)) | weights).values()))

    def text(self) -> str:
        """The contents of its weights file."""
        lines, weights = [f"format: {documents.FORMAT}", f"name: {documents.quoted(self.name)}"], iter(self.weights)
        for group, advisors in GROUPS.items():
            lines += [f"{group}:", *(f"  {advisor}: {next(weights)}" for advisor in advisors)]
        return "\n".join(lines) + "\n"

    def save(self, path: str | Path) -> None:
        documents.write(path, self.text())


def load_agent(agent: Agent | str | Path) -> Agent:
    """A shipped agent by name (AGENT1, GUARD, CHAMP1 to CHAMP4), or the agent in a weights file."""
    if isinstance(agent, Agent):
        return agent
    path = documents.locate("agent", agent, AGENTS)
    return _shipped(path) if path.parent == AGENTS else _read(path)


def _read(path: Path) -> Agent:
    given, weights = documents.read(path).section(GROUPS, ["format", "name", "about"]), []
    for group, advisors in GROUPS.items():
        entries = given[group].section(advisors)
        weights += [entries[advisor].whole(-MAX_WEIGHT, MAX_WEIGHT) for advisor in advisors]
    name = given["name"].as_typed() if "name" in given else ""
    return Agent(name or path.stem, tuple(weights))


_shipped = functools.cache(_read)

UNIT = 1000
PER_CELL = 100  # of range, of room, or of movement spent
PER_PIECE = 200  # that can attack; also a point of terrain defence
PERCENT = 100  # a priority weight of 100 passes its advisor's answer on unchanged

# Their places among the weights, group by group.
ATTACK, KING, INVERSE_RANGE, HIGHEST_PRIORITY = range(4)
VALUE, WOUNDS, LOCATION, SCARCITY, DAMAGE, WINNING = range(4, 10)
SAFETY, TERRAIN, FRIEND_RANGE, ENEMY_RANGE, FRIEND_CENTRE, ENEMY_CENTRE = range(10, 16)
ENEMY_ATTACKERS, FRIEND_ATTACKERS = range(16, 18)
MOVEMENT, EFFORT, ROOM = range(18, len(ADVISORS))

_FAR = 255
_INVERSE = np.array([0] + [UNIT // distance for distance in range(1, _FAR + 1)], dtype=np.uint16)
_FRIENDS, _ENEMIES = range(2)

# What the acting piece knows. Fields that begin with a 2 hold its friends, then its enemies.
OUTLOOK = np.dtype(
    [
        ("count", "i8", 2),
        ("axis_sums", "i8", (2, 3)),
        ("king", "u2", 2),  # the cell of the side's most valuable piece
        ("cell", "u2", (2, MAX_ARMY)),
        ("kind", "u1", (2, MAX_ARMY)),
        ("targets", "i8"),  # enemies that it might attack after moving
        ("target", "u1", MAX_ARMY),
        ("priority", "i8", MAX_ARMY),
        ("said", "i8", len(ADVISORS)),  # each advisor's answer about the latest cell or target
        ("aim", "u1"),  # the best target from the latest cell
    ],
    align=True,
)


@kernel
def survey(rules: Record, state: Record, weights: Integers, outlook: Record) -> None:
    """Fill `outlook` with all that does not depend on where the acting piece goes."""
    piece, side = state.piece, state.ply & 1
    for group in range(2):
        army = side ^ group
        count, best = 0, -1
        sum_0 = sum_1 = sum_2 = 0
        for other in range(rules.army[army], rules.army[army + 1]):
            if state.hit_points[other] > 0:
                cell = state.cell[other]
                if rules.score[other] > best:
                    best = rules.score[other]
                    outlook.king[group] = cell
                if other != piece:
                    outlook.cell[group, count] = cell
                    outlook.kind[group, count] = rules.kind[other]
                    sum_0 += rules.axes[cell, 0]
                    sum_1 += rules.axes[cell, 1]
                    sum_2 += rules.axes[cell, 2]
                    count += 1
        outlook.count[group] = count
        outlook.axis_sums[group, 0], outlook.axis_sums[group, 1], outlook.axis_sums[group, 2] = sum_0, sum_1, sum_2
    outlook.targets = 0
    for enemy in range(signed(rules.army[1 - side]), rules.army[2 - side]):
        if state.hit_points[enemy] > 0 and rules.threat[state.cell[enemy], state.cell[piece]] >> rules.kind[piece] & 1:
            outlook.target[outlook.targets] = enemy
            outlook.priority[outlook.targets] = prioritise(rules, state, weights, outlook, enemy)
            outlook.targets += 1


@kernel
def prioritise(rules: Record, state: Record, weights: Integers, outlook: Record, enemy: int) -> int:
    """Piece Priority: how much the acting piece wants to attack this enemy."""
    piece, left = state.piece, signed(state.hit_points[enemy])
    alike = damage = kills = 0
    for index in range(outlook.count[_ENEMIES]):
        alike += outlook.kind[_ENEMIES, index] == rules.kind[enemy]
    for face in range(rules.faces[piece]):
        loss = engine.harm(rules, state, piece, face, enemy)
        damage += loss
        kills += loss == left
    decisive = outlook.count[_ENEMIES] == 1 or state.score[state.ply & 1] + rules.score[enemy] >= rules.winning_score

    outlook.said[VALUE] = _share(UNIT * rules.score[enemy], rules.top_score)
    outlook.said[WOUNDS] = _share(UNIT * (rules.hit_points[enemy] - left), rules.hit_points[enemy])
    outlook.said[LOCATION] = _INVERSE[rules.distance[outlook.king[_FRIENDS], state.cell[enemy]]]
    outlook.said[SCARCITY] = _INVERSE[alike]
    outlook.said[DAMAGE] = _share(UNIT * damage, rules.faces[piece] * left)
    outlook.said[WINNING] = _share(UNIT * kills, rules.faces[piece]) if decisive else 0
    total = 0
    for advisor in range(VALUE, WINNING + 1):
        total += weights[advisor] * outlook.said[advisor]
    return total // PERCENT


@kernel
def rate(rules: Record, state: Record, weights: Integers, outlook: Record, cell: int, spent: int) -> int:
    """The evaluation function: what the cell is worth to the acting piece, which spends `spent` to get there."""
    nearest_enemy, nearness, enemy_attackers = _FAR, 0, 0
    for index in range(outlook.count[_ENEMIES]):
        origin = outlook.cell[_ENEMIES, index]
        nearest_enemy = min(nearest_enemy, rules.distance[cell, origin])
        nearness += _INVERSE[rules.distance[cell, origin]]
        enemy_attackers += rules.threat[cell, origin] >> outlook.kind[_ENEMIES, index] & 1
    nearest_friend, friend_attackers = _FAR if outlook.count[_FRIENDS] else 0, 0
    for index in range(outlook.count[_FRIENDS]):
        origin = outlook.cell[_FRIENDS, index]
        nearest_friend = min(nearest_friend, rules.distance[cell, origin])
        friend_attackers += rules.threat[cell, origin] >> outlook.kind[_FRIENDS, index] & 1
    aim, priority = NOBODY, 0
    if nearest_enemy <= rules.range[state.piece]:
        for index in range(outlook.targets):
            in_range = rules.distance[cell, state.cell[outlook.target[index]]] <= rules.range[state.piece]
            if in_range and (aim == NOBODY or outlook.priority[index] > priority):
                aim, priority = outlook.target[index], outlook.priority[index]
    room = 0
    for way in range(rules.exits[cell]):
        neighbour = rules.neighbours[cell, way]
        room += (state.occupied[neighbour] == 0) | (neighbour == state.cell[state.piece])

    outlook.aim = aim
    said = outlook.said
    said[KING] = _INVERSE[rules.distance[cell, outlook.king[_ENEMIES]]]
    said[INVERSE_RANGE] = _share(nearness, outlook.count[_ENEMIES])
    said[HIGHEST_PRIORITY] = priority
    said[TERRAIN] = PER_PIECE * rules.defence[cell]
    said[FRIEND_RANGE] = PER_CELL * nearest_friend
    said[ENEMY_RANGE] = PER_CELL * nearest_enemy
    said[FRIEND_CENTRE] = _range_to_centre(rules, outlook, cell, _FRIENDS)
    said[ENEMY_CENTRE] = _range_to_centre(rules, outlook, cell, _ENEMIES)
    said[ENEMY_ATTACKERS] = PER_PIECE * enemy_attackers
    said[FRIEND_ATTACKERS] = PER_PIECE * friend_attackers
    said[EFFORT] = PER_CELL * spent
    said[ROOM] = PER_CELL * room
    attack = safety = movement = 0
    for advisor in range(KING, HIGHEST_PRIORITY + 1):
        attack += weights[advisor] * said[advisor]
    for advisor in range(TERRAIN, FRIEND_ATTACKERS + 1):
        safety += weights[advisor] * said[advisor]
    for advisor in range(EFFORT, ROOM + 1):
        movement += weights[advisor] * said[advisor]
    return weights[ATTACK] * attack + weights[SAFETY] * safety + weights[MOVEMENT] * movement


@kernel
def war_action(rules: Record, state: Record, weights: Integers, moves: Record, outlook: Record) -> tuple[int, int]:
    """The best cell and target for the acting piece.

    Among equals it stays put, or else takes the cell that is last in its side's own reading order.
    """
    count = find_moves(rules, state, state.piece, moves)
    if count == 1 and not _has_target(rules, state):
        return signed(moves.cell[0]), NOBODY
    survey(rules, state, weights, outlook)
    best, best_rank, best_cell, best_aim = 0, -1, 0, 0
    for index in range(count):
        cell = signed(moves.cell[index])
        rating = rate(rules, state, weights, outlook, cell, signed(moves.spent[index]))
        rank = CELLS if index == 0 else CELLS - 1 - cell if state.ply & 1 else cell
        if index == 0 or rating > best or (rating == best and rank > best_rank):
            best, best_rank, best_cell, best_aim = rating, rank, cell, outlook.aim
    return best_cell, best_aim


@kernel
def _has_target(rules: Record, state: Record) -> bool:
    side, found = state.ply & 1, False
    for enemy in range(signed(rules.army[1 - side]), rules.army[2 - side]):
        found |= engine.can_attack(rules, state, state.piece, signed(state.cell[state.piece]), enemy)
    return found


@kernel
def _range_to_centre(rules: Record, outlook: Record, cell: int, group: int) -> int:
    count, farthest = outlook.count[group], 0
    for axis in range(3):
        farthest = max(farthest, abs(count * rules.axes[cell, axis] - outlook.axis_sums[group, axis]))
    return _share(PER_CELL * farthest, max(count, 1))


@kernel
def _share(amount: int, whole: int) -> int:
    """`amount // whole`, for numbers that are not negative: the unsigned 32-bit division is the quickest."""
    return signed(np.uint32(amount) // np.uint32(whole))


@dataclass(frozen=True)
class Random:
    """Each piece goes to any cell that it can reach, and attacks any enemy in range there."""

    name: str = "RANDOM"


# To the kernels a player is a row of numbers: its weights, and then its playouts or one of these.
METHOD = len(ADVISORS)
WAR, RANDOM = 0, -1

_HEED = 15  # Ctrl-C is heard every 16 plies
_ODD = np.uint64(0xBF58476D1CE4E5B9)


def encode_weights(weights: Integers) -> Integers:
    """`encode` for WAR agents that are only rows of weights."""
    return np.column_stack([weights, np.full(len(weights), WAR, np.int64)])


class Table(NamedTuple):
    """The memory that a game is played in. `states[0]` is the position, and all the rest is scratch."""

    states: NDArray[np.void]
    moves: Record
    outlook: Record


def new_table() -> Table:
    return Table(np.zeros(2, engine.STATE), engine.new(engine.MOVES), engine.new(OUTLOOK))


@kernel
def random_action(rules: Record, state: Record, moves: Record, attacks: bool, random: RandomState) -> tuple[int, int]:
    piece, side = state.piece, state.ply & 1
    count = find_moves(rules, state, piece, moves)
    # Counting in the order of the cells' numbers keeps the game independent of the order in which they were found.
    rank, cell = below(random, count), 0
    for index in range(count):
        cell, lower = moves.cell[index], 0
        for other in range(count):
            lower += moves.cell[other] < cell
        if lower == rank:
            break
    target, targets = NOBODY, 0
    if attacks:
        for enemy in range(signed(rules.army[1 - side]), rules.army[2 - side]):
            if engine.can_attack(rules, state, piece, cell, enemy):
                targets += 1
                if below(random, targets) == 0:
                    target = enemy
    return signed(cell), target


@kernel
def choose(rules: Record, table: Table, player: Integers, opening: int, random: RandomState) -> tuple[int, int]:
    """The cell and target for the acting piece. For the first `opening` turns, pieces move at random and hold fire."""
    state: Record = table.states[0]
    opened = state.ply >= 2 * opening
    if not opened or player[METHOD] == RANDOM:
        return random_action(rules, state, table.moves, opened, random)
    return war_action(rules, state, player, table.moves, table.outlook)


@kernel
def open_game(rules: Record, state: Record, moves: Record, opening: int, random: RandomState) -> None:
    """Set the game up, and play its opening: so many turns in which pieces move at random and hold fire."""
    engine.set_up(rules, state)
    while state.ply < 2 * opening:
        if state.ply & _HEED == _HEED:
            heed_interrupt()
        cell, target = random_action(rules, state, moves, np.bool_(False), random)  # type: ignore[arg-type]
        act(rules, state, cell, target, random)


@kernel
def play_on(rules: Record, table: Table, first: Integers, second: Integers, opening: int, random: RandomState) -> None:
    """Play from `table.states[0]` until the game ends, or a player who is neither WAR nor random has to choose."""
    state: Record = table.states[0]
    memoryless = first[METHOD] == WAR and second[METHOD] == WAR
    ply, recent = -1, (np.uint64(0), np.uint64(0), np.uint64(0), np.uint64(0))
    while state.ending == engine.ONGOING:
        if state.ply != ply:
            ply = state.ply
            if ply & _HEED == _HEED:
                heed_interrupt()
            if memoryless and ply & 1 == 0 and ply >= 2 * opening:
                now = _signature(rules, state, random)
                if now == recent[0] or now == recent[1] or now == recent[2] or now == recent[3]:
                    # A stand-off: they would go round in this circle, and do no more damage, until the turn limit.
                    state.ply, state.ending = rules.plies, engine.TURN_LIMIT
                    return
                recent = now, recent[0], recent[1], recent[2]
        player = second if ply & 1 else first
        if player[METHOD] > WAR and ply >= 2 * opening:
            return
        cell, target = choose(rules, table, player, opening, random)
        act(rules, state, cell, target, random)


@kernel
def _signature(rules: Record, state: Record, random: RandomState) -> np.uint64:
    """A hash of all that decides how two WAR agents play on."""
    signature = random[0]
    for piece in range(rules.army[2]):
        signature = (signature ^ np.uint64(state.cell[piece] << 8 | state.hit_points[piece])) * _ODD
        signature ^= signature >> np.uint64(32)
    return signature
