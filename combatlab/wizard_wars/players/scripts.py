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

from combatlab.lab.bits import int64, lowest_bit, natural
from combatlab.lab.jit import kernel
from combatlab.wizard_wars.players.seat import AUTHOR_SCRIPT, FEW_ATTACK, OWN_GOAL, RETREAT, Seat, note
from combatlab.wizard_wars.rules import state as layout
from combatlab.wizard_wars.rules.engine import attack_range, fits_a_word, pass_turn, strike, walk
from combatlab.wizard_wars.rules.state import GRID, NOBODY, WIDTH, Setup, State, above, choose, inlined, members

_NONE = 1 << 40  # larger than any key

# A place in the memo holds its last few marches: what each saw of the enemy, and each unit's square and steps after it.
# `spare` fills it up to whole cache lines. Only boards under the edge rule enter, so one memo serves all games.
_WAYS, _MEMO_BITS = 4, 9
_MARCHES = np.dtype(
    [(name, "i8", _WAYS) for name in ("seen", "check", "occupied")]
    + [("steps", "i2", _WAYS), ("threat", "i1", _WAYS), ("oldest", "i1"), ("spare", "i1", 19)]
    + [("units", "u1", (layout.MAX_UNITS, _WAYS, 2))]
)
MEMO = np.dtype([("places", _MARCHES, 1 << _MEMO_BITS)])
_FACTORS = np.random.SeedSequence(0).generate_state(layout.MAX_UNITS + 3, np.uint64).view(np.int64) | 1


def _ranks(kind: str) -> NDArray[np.uint8]:
    """[square, target]: the target's place in the engine's order. Squares that the engine never offers come last."""
    recorded = json.loads((resources.files(__package__) / "square_order.json").read_text(encoding="utf-8"))[kind]
    ranks = np.tile(np.arange(layout.SQUARES, 2 * layout.SQUARES, dtype=np.uint8), (layout.SQUARES, 1))
    for square, targets in enumerate(recorded):
        ranks[square, targets] = range(len(targets))
    return ranks


ATTACK_RANK, ABILITY_RANK = _ranks("attacks"), _ranks("abilities")
# [goal, k]: the squares, 64 aside, whose grid distance to the goal, less 1, has bit k set.
_DISTANCE_BITS = layout.pack((GRID[:, None] - 1) >> np.arange(4)[:, None] & 1 == 1)[..., 0].copy()
_WITHIN = layout.pack(GRID[:, None] <= np.arange(GRID.max() + 1)[:, None])[..., 0].copy()  # [goal, distance]


@inlined
def _best_attack(state: State, setup: Setup, units: int) -> tuple[int, int, int]:
    """Those of `units` that have a target, the one of them that attacks first, and the square that it attacks."""
    enemies = state.occupied[state.player ^ 1]
    best_key, able = _NONE, 0
    for unit in members(units):
        origin = state.square[unit]
        reach = setup.reach[origin, natural(state.range[unit])]
        low, high = reach[0] & enemies[0], reach[1] & enemies[1]
        while low | high:
            square = lowest_bit(low) if low else 64
            high &= -(low != 0)
            low &= low - 1
            able |= 1 << unit
            key = state.health[state.occupant[square]] << 24 | unit << 16 | int64(ATTACK_RANK[origin, square]) << 8
            best_key = min(best_key, key | square)
    return able, best_key >> 16 & 63, best_key & 127


@kernel(forceinline=False)
def _best_step(state: State, setup: Setup, units: int, goal: int, retreats: bool) -> tuple[int, int]:
    """The unit that steps next and where it goes, or `NOBODY`."""
    distance, best_key = setup.grid_distance[goal], _NONE
    best, best_square = NOBODY, 0
    for unit in members(units):
        origin = state.square[unit]
        if state.action_points[unit] > 0 and state.movement[unit] > 0:
            for way in range(4):
                square = int64(setup.neighbours[origin, way])
                allowed = state.occupant[square] == NOBODY and (retreats or distance[square] < distance[origin])
                if allowed and distance[square] < best_key:
                    best_key, best, best_square = int64(distance[square]), unit, square
    return best, best_square


@inlined
def _lowest_id(state: State, squares: int) -> int:
    """256 times the lowest id on these squares, plus its square. There are seldom more than three."""
    best_key = _NONE
    for _ in range(3):  # without a branch; the last square is taken again if they run out
        square, rest = lowest_bit(squares), squares & (squares - 1)
        key = int64(state.occupant[square]) << 8 | square
        best_key, squares = choose(key < best_key, key, best_key), choose(rest != 0, rest, squares)
    for square in members(rest):
        best_key = min(best_key, int64(state.occupant[square]) << 8 | square)
    return best_key


@inlined
def _march(state: State, setup: Setup, units: int, prey: int, armed: int, log: Any, calls: int) -> tuple[int, ...]:
    """Take `_best_step`s until an armed unit has a target or no step is left, on a board that `fits_a_word`.

    Returns the set of the unit that has a target, the new `calls`, and the squares on which an enemy, there or not,
    could have changed the march.
    """
    across, along = setup.horizontal, setup.vertical
    movers, enemies = state.occupied[state.player, 0], state.occupied[state.player ^ 1, 0]
    empty, goal, threat, seen = ~(movers | enemies), int64(state.square[prey]), 0, 0
    for unit in members(units & ~(above(state.action_points, 0) & above(state.movement, 0))):
        movers ^= 1 << state.square[unit]
    while True:
        ends = (movers & along) << WIDTH | (movers >> WIDTH) & along | (movers & across) << 1 | (movers >> 1) & across
        blocked = ends & enemies
        ends &= empty
        if not ends:
            seen |= blocked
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
        seen |= blocked & _WITHIN[natural(goal), setup.grid_distance[natural(goal), square]]
        goal = choose(unit == prey, square, goal)
        state.movement[unit], state.square[unit] = steps, square
        state.occupant[origin], state.occupant[square] = NOBODY, unit
        note(log, calls, layout.MOVE, unit, square)
        calls += 1
        reach = setup.reach[square, natural(state.range[unit] & -(armed >> unit & 1)), 0]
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
    active = units & above(state.action_points, 0)
    key = state.square[prey] * _FACTORS[-1] + armed * _FACTORS[-2] + active * _FACTORS[-3]
    for unit in members(units):
        key += (state.square[unit] + (state.movement[unit] << 6) + (state.range[unit] + 2 << 11)) * _FACTORS[unit]
    known, found = memo.places[natural(key >> 64 - _MEMO_BITS) % len(memo.places)], 0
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
        return armed & 1 << known.threat[way], int64(known.steps[way])
    way = known.oldest = known.oldest + 1 & _WAYS - 1
    threat, steps, seen = _march(state, setup, units, prey, armed, None, int64(0))
    known.seen[way], known.check[way], known.steps[way] = seen, enemies & seen ^ key, steps
    known.occupied[way], known.threat[way] = state.occupied[state.player, 0], lowest_bit(threat | 1 << layout.MAX_UNITS)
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
                note(log, calls, layout.ATTACK, unit, square)
                calls += 1
                strike(state, setup, unit, int64(state.occupant[square]))
                if state.outcome != layout.UNDECIDED:
                    return calls
                threats ^= 1 << unit
                armed ^= 1 << unit
        prey = layout.weakest(state, hunted & state.alive)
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
            note(log, calls, layout.MOVE, unit, square)
            calls += 1
            threats = armed & 1 << unit
    note(log, calls, layout.END, 0, 0)
    pass_turn(state, setup)
    return calls + 1


@kernel(forceinline=False)
def _play_script(state: State, setup: Setup, opportunist: int, log: Any) -> int:
    """Each unit in turn walks towards the weakest enemy until it has it in range or gets no closer, and attacks it.

    An opportunist that cannot attacks the weakest enemy that it does have in range.
    """
    enemies = setup.army[state.player ^ 1]
    prey, calls = layout.weakest(state, enemies & state.alive), 0
    for unit in members(setup.army[state.player] & state.alive):
        origin, goal, reach = state.square[unit], state.square[prey], attack_range(state, unit)
        arrived = setup.reach[goal, reach]
        square, steps = origin, 0
        while steps < state.movement[unit] * (state.action_points[unit] > 0) and not layout.contains(arrived, square):
            first, second = setup.towards[goal, square, 0], setup.towards[goal, square, 1]
            if max(state.occupant[first], state.occupant[second]) != NOBODY:  # the highest number there is
                break
            square = first if state.occupant[first] == NOBODY else second
            note(log, calls + steps, layout.MOVE, unit, square)
            steps += 1
        walk(state, unit, origin, square, steps)
        calls += steps
        target = prey if layout.contains(arrived, square) else NOBODY
        if opportunist and target == NOBODY:
            in_range = 0
            for enemy in members(enemies & state.alive):
                in_range |= layout.contains(setup.reach[square, reach], state.square[enemy]) << enemy
            target = layout.weakest(state, in_range) if in_range else NOBODY
        if target != NOBODY:
            note(log, calls, layout.ATTACK, unit, state.square[target])
            calls += 1
            if strike(state, setup, unit, target):
                if state.outcome != layout.UNDECIDED:
                    return calls
                prey = layout.weakest(state, enemies & state.alive)
            elif state.health[target] * 64 + target < state.health[prey] * 64 + prey:
                prey = target
    note(log, calls, layout.END, 0, 0)
    pass_turn(state, setup)
    return calls + 1


@inlined
def script_turn(state: State, setup: Setup, seat: Seat, log: Any, memo: Any) -> int:
    """Play the rest of a turn, if the game goes on; return the number of actions, which go to `log` unless it is None.

    Without a log, the author's script may be given a `MEMO`.
    """
    if state.outcome != layout.UNDECIDED:
        return 0
    if seat.model == AUTHOR_SCRIPT:
        return _play_author_script(state, setup, seat.mended, log, memo)
    return _play_script(state, setup, seat.model, log)
