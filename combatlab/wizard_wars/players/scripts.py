"""The opponent models: the script as the paper's text describes it, and as the author's published code has it.

The author's picks one action at a time over the whole army: an attack on the target with least health if there is one,
and else the step that ends nearest to the unit with least health. Ties go by id, then by the engine's order of squares.
Each of its three faults has a switch:

- `FEW_ATTACK`: only units that pierce armour ever attack.
- `OWN_GOAL`: the unit with least health may be one of its own.
- `RETREAT`: it steps for as long as any step is legal, even away from its goal.
"""

import json
from importlib import resources
from typing import Any

import numpy as np
from numpy.typing import NDArray

from combatlab.lab.bits import lowest_bit, natural
from combatlab.lab.jit import kernel
from combatlab.wizard_wars.players.seat import AUTHOR_SCRIPT, FEW_ATTACK, OWN_GOAL, RETREAT, Seat, note
from combatlab.wizard_wars.rules.engine import attack_range, fits_a_word, pass_turn, strike, walk
from combatlab.wizard_wars.rules.state import (
    ATTACK,
    END,
    GRID,
    MAX_UNITS,
    MOVE,
    NOBODY,
    SQUARES,
    UNDECIDED,
    WIDTH,
    Setup,
    State,
    above,
    choose,
    contains,
    highest_bit,
    inlined,
    members,
    pack,
    weakest,
    wide,
)

_NONE = 1 << 40  # larger than any key

# A place in the memo holds its last few marches: what each saw of the enemy, and each unit's square and steps after it.
# `spare` fills it up to whole cache lines. Only boards under the edge rule enter, so one memo serves all games.
_WAYS, _MEMO_BITS = 4, 9
MEMO_SIZE = 1 << _MEMO_BITS
MARCHES = np.dtype(
    [(name, "i8", (_WAYS,)) for name in ("seen", "check", "occupied")]
    + [("steps", "i2", (_WAYS,)), ("threat", "i1", (_WAYS,)), ("oldest", "i1"), ("spare", "i1", (19,))]
    + [("units", "u1", (MAX_UNITS, _WAYS, 2))]
)
_FACTORS = np.random.SeedSequence(0).generate_state(MAX_UNITS + 1, np.uint64).view(np.int64) | 1


def _ranks(kind: str) -> NDArray[np.uint8]:
    """[square, target]: the target's place in the engine's order. Squares that the engine never offers come last."""
    recorded = json.loads((resources.files(__package__) / "square_order.json").read_text(encoding="utf-8"))[kind]
    ranks = np.tile(np.arange(SQUARES, 2 * SQUARES, dtype=np.uint8), (SQUARES, 1))
    for square, targets in enumerate(recorded):
        ranks[square, targets] = range(len(targets))
    return ranks


ATTACK_RANK, ABILITY_RANK = _ranks("attacks"), _ranks("abilities")
# [goal, k]: the squares, 64 aside, whose grid distance to the goal, less 1, has bit k set.
_DISTANCE_BITS = pack((GRID[:, None] - 1) >> np.arange(4)[:, None] & 1 == 1)[..., 0].copy()


@inlined
def _best_attack(state: State, setup: Setup, units: int) -> tuple[int, int, int]:
    """Those of `units` that have a target, the one of them that attacks first, and the square that it attacks."""
    enemies = state.occupied[state.player ^ 1]
    best_key, able = _NONE, 0
    for unit in members(units):
        origin = state.square[unit]
        reach = setup.attack_reach[natural(state.range[unit]), origin]
        low, high = reach[0] & enemies[0], reach[1] & enemies[1]
        while low | high:
            square = lowest_bit(low) if low else 64
            high &= -(low != 0)
            low &= low - 1
            able |= 1 << unit
            key = state.health[state.occupant[square]] << 24 | unit << 16 | wide(ATTACK_RANK[origin, square]) << 8
            best_key = min(best_key, key | square)
    return able, best_key >> 16 & 63, best_key & 127


@kernel
def _best_step(state: State, setup: Setup, units: int, goal: int, retreats: bool) -> tuple[int, int]:
    """The unit that steps next and where it goes, or `NOBODY`."""
    distance, best_key = setup.grid_distance[goal], _NONE
    best, best_square = NOBODY, 0
    for unit in members(units):
        origin = state.square[unit]
        if state.action_points[unit] > 0 and state.movement[unit] > 0:
            for way in range(4):
                square = wide(setup.neighbours[origin, way])
                allowed = state.occupant[square] == NOBODY and (retreats or distance[square] < distance[origin])
                if allowed and distance[square] < best_key:
                    best_key, best, best_square = wide(distance[square]), unit, square
    return best, best_square


@inlined
def _lowest_id(state: State, squares: int) -> int:
    """256 times the lowest id on these squares, plus its square. There are seldom more than three."""
    rest = squares & (squares - 1)
    first, second, last = lowest_bit(squares), lowest_bit(choose(rest != 0, rest, squares)), highest_bit(squares)
    best_key = wide(state.occupant[first]) << 8 | first
    for square in (second, last):
        key = wide(state.occupant[square]) << 8 | square
        best_key = choose(key < best_key, key, best_key)
    for square in members(rest & (rest - 1) & ~(1 << last)):
        best_key = min(best_key, wide(state.occupant[square]) << 8 | square)
    return best_key


@inlined
def _march(state: State, setup: Setup, units: int, prey: int, armed: int, log: Any, calls: int) -> tuple[int, ...]:
    """Take `_best_step`s until an armed unit has a target or no step is left, on a board that `fits_a_word`.

    Returns the set of the unit that has a target, the new `calls`, and the squares on which an enemy, there or not,
    could have changed the march.
    """
    across, along = setup.horizontal, setup.vertical
    movers, enemies = state.occupied[state.player, 0], state.occupied[state.player ^ 1, 0]
    empty, goal, threat, seen = ~(movers | enemies), wide(state.square[prey]), 0, 0
    for unit in members(units & ~(above(state.action_points, 0) & above(state.movement, 0))):
        movers ^= 1 << state.square[unit]
    while True:
        ends = (movers & along) << WIDTH | (movers >> WIDTH) & along | (movers & across) << 1 | (movers >> 1) & across
        seen |= ends & enemies
        ends &= empty
        if not ends:
            break
        for bit in (3, 2, 1, 0):
            nearer = ends & ~_DISTANCE_BITS[natural(goal), bit]
            ends = choose(nearer != 0, nearer, ends)
        left, up, down = (ends & across) << 1, (ends >> WIDTH) & along, (ends & along) << WIDTH
        key = _lowest_id(state, (left | up | down | (ends >> 1) & across) & movers)
        unit, origin = key >> 8, key & 63
        way = choose(left >> origin & 1 != 0, -1, WIDTH)
        way = choose((left | up) >> origin & 1 != 0, way, choose(down >> origin & 1 != 0, -WIDTH, 1))
        square, steps = (origin + way) & 63, state.movement[unit] - 1
        movers ^= 1 << origin | (steps > 0) << square
        empty ^= 1 << origin | 1 << square
        goal = choose(unit == prey, square, goal)
        state.movement[unit], state.square[unit] = steps, square
        state.occupant[origin], state.occupant[square] = NOBODY, unit
        note(log, calls, MOVE, unit, square)
        calls += 1
        reach = setup.word_reach[square, natural(state.range[unit] & -(armed >> unit & 1))]
        seen |= 1 << square | reach
        if reach & enemies:
            threat = 1 << unit
            break
    state.occupied[state.player, 0] = ~empty ^ enemies
    return threat, calls, seen


@inlined
def _recall_march(state: State, setup: Setup, units: int, prey: int, armed: int, memo: Any) -> tuple[int, int]:
    """`_march`, which five times in six is one that the search has met before. Returns its threat and its steps.

    A march is known by a 64-bit hash of the army and its goal, and by the enemies on the squares that it saw.
    """
    key = wide(state.square[prey]) * _FACTORS[MAX_UNITS]
    for unit in members(units):
        steps, aim = state.movement[unit] * (state.action_points[unit] > 0), state.range[unit] & -(armed >> unit & 1)
        key += (state.square[unit] + (steps << 6) + (aim << 11) + (1 << 15)) * _FACTORS[unit]
    known, found = memo[natural(key >> 64 - _MEMO_BITS & MEMO_SIZE - 1)], 0
    enemies = state.occupied[state.player ^ 1, 0]
    for other in range(_WAYS):
        found |= (enemies & known.seen[other] ^ key == known.check[other]) << other
    if found:
        way = lowest_bit(found)
        state.occupied[state.player, 0] = known.occupied[way]
        for unit in members(units):
            state.occupant[state.square[unit]] = NOBODY
        for unit in members(units):
            state.square[unit], state.movement[unit] = known.units[unit, way, 0], known.units[unit, way, 1]
            state.occupant[known.units[unit, way, 0]] = unit
        return 1 << known.threat[way] >> 1, wide(known.steps[way])
    way = known.oldest = known.oldest + 1 & _WAYS - 1
    threat, steps, seen = _march(state, setup, units, prey, armed, None, wide(0))
    known.seen[way], known.check[way], known.steps[way] = seen, enemies & seen ^ key, steps
    known.occupied[way], known.threat[way] = state.occupied[state.player, 0], highest_bit(threat << 1 | 1)
    for unit in members(units):
        known.units[unit, way, 0], known.units[unit, way, 1] = state.square[unit], state.movement[unit]
    return threat, steps


@inlined
def _play_author_script(state: State, setup: Setup, mended: int, log: Any, memo: Any) -> int:
    own = setup.army[state.player] & state.alive
    hunted = ~own if mended & OWN_GOAL else -1
    armed = own if mended & FEW_ATTACK else own & setup.piercers
    if armed:
        armed &= above(state.action_points, 0) & above(state.range, 0) & ~state.attacked
    threats, calls = armed, 0
    while True:
        while threats:
            threats, unit, square = _best_attack(state, setup, threats)
            if threats:
                note(log, calls, ATTACK, unit, square)
                calls += 1
                strike(state, setup, unit, wide(state.occupant[square]))
                if state.outcome != UNDECIDED:
                    return calls
                threats ^= 1 << unit
                armed ^= 1 << unit
        prey = weakest(state, hunted & state.alive)
        if fits_a_word(state, setup) and not mended & RETREAT:
            if memo is None:
                threats, calls, _ = _march(state, setup, own, prey, armed, log, calls)
            else:
                threats, steps = _recall_march(state, setup, own, prey, armed, memo)
                calls += steps
            if not threats:
                break
        else:
            unit, square = _best_step(state, setup, own, state.square[prey], not mended & RETREAT)
            if unit == NOBODY:
                break
            walk(state, unit, state.square[unit], square, 1)
            note(log, calls, MOVE, unit, square)
            calls += 1
            threats = armed & 1 << unit
    note(log, calls, END, 0, 0)
    pass_turn(state, setup)
    return calls + 1


@inlined
def _weakest_in_reach(state: State, reach: NDArray[np.int64]) -> int:
    enemies = state.occupied[state.player ^ 1]
    key = state.health[state.occupant[64]] * 64 + state.occupant[64] if reach[1] & enemies[1] else 1 << 30
    for square in members(reach[0] & enemies[0]):
        key = min(key, state.health[state.occupant[square]] * 64 + state.occupant[square])
    return key & 63 if key < 1 << 30 else NOBODY


@kernel
def _play_script(state: State, setup: Setup, opportunist: int, log: Any) -> int:
    """Each unit in turn walks towards the weakest enemy until it has it in range or gets no closer, and attacks it.

    An opportunist that cannot attacks the weakest enemy that it does have in range.
    """
    enemies = setup.army[state.player ^ 1]
    prey, calls = weakest(state, enemies & state.alive), 0
    for unit in members(setup.army[state.player] & state.alive):
        origin, goal, reach = state.square[unit], state.square[prey], attack_range(state, unit)
        arrived = setup.attack_reach[reach, goal]
        square, steps = origin, 0
        while steps < state.movement[unit] * (state.action_points[unit] > 0) and not contains(arrived, square):
            first, second = setup.towards[goal, square, 0], setup.towards[goal, square, 1]
            if max(state.occupant[first], state.occupant[second]) != NOBODY:  # the highest number there is
                break
            square = first if state.occupant[first] == NOBODY else second
            note(log, calls + steps, MOVE, unit, square)
            steps += 1
        walk(state, unit, origin, square, steps)
        calls += steps
        target = prey if contains(arrived, square) else NOBODY
        if opportunist and target == NOBODY:
            target = _weakest_in_reach(state, setup.attack_reach[reach, square])
        if target != NOBODY:
            note(log, calls, ATTACK, unit, state.square[target])
            calls += 1
            if strike(state, setup, unit, target):
                if state.outcome != UNDECIDED:
                    return calls
                prey = weakest(state, enemies & state.alive)
            elif state.health[target] * 64 + target < state.health[prey] * 64 + prey:
                prey = target
    note(log, calls, END, 0, 0)
    pass_turn(state, setup)
    return calls + 1


@kernel
def script_turn(state: State, setup: Setup, seat: Seat, log: Any, memo: Any) -> int:
    """Play the rest of a turn; return the number of actions, which go to `log` unless it is None.

    Without a log, the author's script may be given a `memo` of `MARCHES`.
    """
    if seat.model == AUTHOR_SCRIPT:
        return _play_author_script(state, setup, seat.mended, log, memo)
    return _play_script(state, setup, seat.model, log)
