"""The rules of the whole class: movement, combat and the three endings.

A turn is played a piece at a time: the piece moves, perhaps by nothing, and may then attack. Cells are numbered in
reading order. Pieces are numbered in the order in which they act, the first side's before the second's.

The kernels take numpy records, which numba passes as one pointer, with every field at a constant offset.
"""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from combatlab.lab.jit import kernel
from combatlab.lab.seeds import RandomState, below
from combatlab.wargames.rules.definition import MAX_ARMY, MAX_FACES, MAX_MOVE, MAX_SIDE, ORDERS, Game, Piece, PieceType

Record = Any
Integers = NDArray[np.int64]
# numba mixes signed and unsigned integers into floats, and compiles a callee again for each narrow type or literal.
signed: Callable[[Any], int] = np.int64  # type: ignore[assignment]

CELLS = MAX_SIDE**2
PIECES = 2 * MAX_ARMY
NOBODY = PIECES  # as a target: no attack

ENDINGS = ("", "no pieces", "score", "turn limit")
ONGOING, NO_PIECES, SCORE, TURN_LIMIT = range(4)

RULES = np.dtype(
    [
        ("army", "i2", 3),  # side s has the pieces from army[s] up to army[s + 1]
        ("winning_score", "i4"),
        ("top_score", "i4"),
        ("plies", "i4"),
        ("kind", "u1", PIECES),
        ("move", "i1", PIECES),
        ("range", "u1", PIECES),
        ("hit_points", "u1", PIECES),
        ("armour", "u1", PIECES),
        ("score", "i4", PIECES),
        ("start", "u2", PIECES),
        ("faces", "i1", PIECES),
        ("damage", "u1", (PIECES, MAX_FACES)),
        ("cost", "u1", CELLS),
        ("defence", "u1", CELLS),
        ("exits", "i1", CELLS),
        ("neighbours", "u2", (CELLS, 8)),  # the passable ones
        ("axes", "i2", (CELLS, 3)),
        ("distance", "u1", (CELLS, CELLS)),
        # Bit k of [cell, origin]: on an empty board, a piece of kind k at origin could move and then attack the cell.
        ("threat", "u4", (CELLS, CELLS)),
    ],
    align=True,
)

STATE = np.dtype(
    [
        ("ply", "i8"),  # plies completed
        ("piece", "i8"),  # the next to act
        ("ending", "i8"),
        ("alive", "i4", 2),
        ("score", "i4", 2),
        ("cell", "u2", PIECES),
        ("hit_points", "u1", PIECES),
        ("occupied", "u1", CELLS),
    ],
    align=True,
)

MOVES = np.dtype([("cell", "u2", CELLS), ("spent", "u1", CELLS), ("seen", "u1", CELLS)], align=True)


def new(dtype: np.dtype[Any]) -> Record:
    return np.zeros(1, dtype)[0]


def axes(game: Game) -> Integers:
    """Three coordinates a cell, such that on every geometry a distance is the largest difference among them."""
    row, column = np.divmod(np.arange(game.rows * game.columns), game.columns)
    if game.geometry == "offset":
        slant = column - row // 2
        return np.stack([row, slant, row + slant], axis=1)
    return np.stack([row, column, row] if game.diagonals else [row + column, row - column, 0 * row], axis=1)


def acting_order(game: Game) -> tuple[Piece, ...]:
    """Each side's pieces. `front first` starts with those nearest to the enemy, which make way for the others;
    `back first` is the reverse, and `by score` starts with the most valuable. Equals go in their side's reading order.
    """
    cells = np.array([piece.row * game.columns + piece.column for piece in game.pieces])
    sides = np.array([piece.side for piece in game.pieces])
    places = axes(game)[cells]
    remoteness = (np.abs(places[:, None] - places).max(axis=2) * (sides[:, None] != sides)).sum(axis=1)
    scores = np.array([piece.type.score for piece in game.pieces])
    rank = (remoteness, -remoteness, -scores)[ORDERS.index(game.order)]
    return tuple(game.pieces[n] for n in np.lexsort((np.where(sides, -cells, cells), rank, sides)))


@functools.lru_cache(maxsize=32)
def tabulate(game: Game) -> Record:
    """The game as a `RULES` record."""
    rules = lay_out(game, game.piece_types)
    muster(rules, game, game.piece_types)
    return rules


def muster(rules: Record, game: Game, kinds: Sequence[PieceType]) -> None:
    """Enter the game's pieces in rules that were laid out for these kinds."""
    pieces = acting_order(game)
    count, types = len(pieces), [piece.type for piece in pieces]
    rules["army"] = 0, sum(piece.side == 0 for piece in pieces), count
    rules["top_score"] = max(1, *(kind.score for kind in types))
    for field in ("move", "range", "hit_points", "armour", "score"):
        rules[field][:count] = [getattr(kind, field) for kind in types]
    rules["kind"][:count] = [kinds.index(kind) for kind in types]
    rules["start"][:count] = [piece.row * game.columns + piece.column for piece in pieces]
    rules["faces"][:count] = [len(kind.damage) for kind in types]
    for faces, kind in zip(rules["damage"], types, strict=False):
        faces[: len(kind.damage)] = kind.damage


def lay_out(game: Game, kinds: Sequence[PieceType]) -> Record:
    """A `RULES` record with the game's board and endings, ready for armies of these kinds."""
    rules = new(RULES)
    rules["winning_score"] = game.winning_score or np.iinfo(np.int32).max
    rules["plies"] = 2 * game.turns
    terrain = [cell for row in game.board for cell in row]
    cells, coordinates = len(terrain), axes(game)
    distance = np.abs(coordinates[:, None] - coordinates).max(axis=2)
    cost = np.array([cell.cost or 0 for cell in terrain])
    steps = (distance == 1) * cost
    rules["cost"][:cells] = cost
    rules["defence"][:cells] = [cell.defence for cell in terrain]
    rules["axes"][:cells] = coordinates
    rules["distance"][:cells, :cells] = distance
    for cell in range(cells):
        neighbours = np.flatnonzero(steps[cell])
        rules["exits"][cell] = len(neighbours)
        rules["neighbours"][cell, : len(neighbours)] = neighbours
    # From each cell to each, on an empty board. Every round finds the paths that are one step longer.
    path_cost = np.where(distance == 0, 0, MAX_MOVE + 1).astype(np.uint8)
    ways_in = np.argsort(distance != 1, axis=1, kind="stable")[:, :8]
    tolls = np.where(np.take_along_axis(steps.T, ways_in, axis=1), cost[:, None], MAX_MOVE + 1).astype(np.uint8)
    for _ in range(max(kind.move for kind in kinds)):
        path_cost = np.minimum(path_cost, (path_cost[:, ways_in] + tolls).min(axis=2))
    for bit, kind in enumerate(kinds):
        in_range = (distance > 0) & (distance <= kind.range)
        threatened = (path_cost <= kind.move).astype(np.float32) @ in_range.astype(np.float32) > 0
        rules["threat"][:cells, :cells] |= threatened.T.astype(np.uint32) << np.uint32(bit)
    return rules


@kernel
def set_up(rules: Record, state: Record) -> None:
    state.ply = state.piece = 0
    state.ending = ONGOING
    for cell in range(CELLS):
        state.occupied[cell] = 0
    for side in range(2):
        state.score[side] = 0
        state.alive[side] = rules.army[side + 1] - rules.army[side]
    for piece in range(rules.army[2]):
        state.cell[piece] = rules.start[piece]
        state.hit_points[piece] = rules.hit_points[piece]
        state.occupied[rules.start[piece]] = 1


@kernel
def find_moves(rules: Record, state: Record, piece: int, moves: Record) -> int:
    """Count the cells where the piece may end its move, and list them in `moves`, its own cell first."""
    allowance = rules.move[piece]
    moves.cell[0] = state.cell[piece]
    moves.spent[0] = 0
    count, unfinished = 1, 0
    # Dijkstra's algorithm. A step's cost depends only on the cell entered, so the first path to a cell is the cheapest.
    for spent in range(allowance):
        while unfinished < count and moves.spent[unfinished] < spent:
            unfinished += 1
        for index in range(unfinished, count):
            if moves.spent[index] == spent:
                here = moves.cell[index]
                for way in range(rules.exits[here]):
                    there = rules.neighbours[here, way]
                    total = spent + rules.cost[there]
                    if total <= allowance and not (state.occupied[there] | moves.seen[there]):
                        moves.seen[there] = 1
                        moves.cell[count] = there
                        moves.spent[count] = total
                        count += 1
    for index in range(count):
        moves.seen[moves.cell[index]] = 0
    return count


@kernel
def can_attack(rules: Record, state: Record, piece: int, cell: int, enemy: int) -> bool:
    """Whether the piece, standing on `cell`, has this enemy in range."""
    return state.hit_points[enemy] > 0 and rules.distance[cell, state.cell[enemy]] <= rules.range[piece]


@kernel
def harm(rules: Record, state: Record, piece: int, face: int, target: int) -> int:
    """The hit points that the target loses if the piece's die shows this face."""
    protection = signed(rules.armour[target]) + signed(rules.defence[state.cell[target]])
    return min(max(signed(rules.damage[piece, face]) - protection, 0), signed(state.hit_points[target]))


@kernel
def act(rules: Record, state: Record, cell: int, target: int, random: RandomState) -> int:
    """Move the piece whose go it is, attack, and pass the go on. Returns the damage done."""
    piece, side = state.piece, state.ply & 1
    state.occupied[state.cell[piece]] = 0
    state.occupied[cell] = 1
    state.cell[piece] = cell
    damage = 0
    if target != NOBODY:
        face = below(random, rules.faces[piece]) if rules.faces[piece] > 1 else 0
        damage = harm(rules, state, piece, face, target)
        state.hit_points[target] -= damage
        if state.hit_points[target] == 0:
            state.occupied[state.cell[target]] = 0
            state.alive[1 - side] -= 1
            state.score[side] += rules.score[target]
            if state.alive[1 - side] == 0 or state.score[side] >= rules.winning_score:
                state.ending = NO_PIECES if state.alive[1 - side] == 0 else SCORE
                state.ply += 1
                return damage
    _pass_on(rules, state)
    return damage


@kernel
def _pass_on(rules: Record, state: Record) -> None:
    while True:
        state.piece += 1
        if state.piece == rules.army[(state.ply & 1) + 1]:
            state.ply += 1
            state.piece = rules.army[state.ply & 1]
            if state.ply == rules.plies:
                state.ending = TURN_LIMIT
                return
        if state.hit_points[state.piece] > 0:
            return


@kernel
def half_points(state: Record) -> int:
    """2, 1 or 0 as the first side has won, drawn or lost the finished game. At the turn limit, score decides."""
    if state.ending == TURN_LIMIT:
        return 1 + int(state.score[0] > state.score[1]) - int(state.score[0] < state.score[1])
    return 2 if state.ply & 1 else 0  # the side that moved last struck the deciding blow


@kernel
def outcome(rules: Record, state: Record, side: int) -> tuple[int, int, int]:
    """The half points of `side` in a finished game, and its lead in score and in hit points."""
    points, lead = 2 - half_points(state) if side else half_points(state), 0
    for piece in range(rules.army[2]):
        lead += signed(state.hit_points[piece]) * (1 if (piece >= rules.army[1]) == side else -1)
    return points, state.score[side] - state.score[1 - side], lead
