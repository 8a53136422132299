"""The author's rollout: random actions of one's own, with the opponent model's reply to each `end`.

Nearly all of a game's time goes here. On a board that `fits_a_word`, `_wander` and `_open_turn` stand in for the
engine's `play_nth` and `count_legal`. They pick the very same actions, with half of the work.
"""

from combatlab.lab.bits import count_bits, lowest_bit, natural, nth_bit
from combatlab.lab.jit import kernel
from combatlab.lab.seeds import RandomState
from combatlab.wizard_wars.players.opponent import script_turn
from combatlab.wizard_wars.players.seat import ROLLOUT, Seat, draw
from combatlab.wizard_wars.rules.bits import choose, inlined, wide
from combatlab.wizard_wars.rules.engine import advance, count_legal, find_all_targets, fits_a_word, pass_turn, play_deed
from combatlab.wizard_wars.rules.state import (
    HEAL,
    MAX_UNITS,
    NOBODY,
    REINFORCE,
    RESTING,
    UNDECIDED,
    WIDTH,
    Setup,
    State,
)


@kernel
def reply(state: State, setup: Setup, seat: Seat) -> int:
    """The opponent model's turn after an `end`; returns its calls."""
    return script_turn(state, setup, seat, None) if state.outcome == UNDECIDED else 0


@inlined
def _recount_spells(state: State, setup: Setup, units: int) -> int:
    """Count the spells of units that are ready, and return by how many they have grown."""
    more = 0
    while units:
        unit = lowest_bit(units)
        units &= units - 1
        ability = setup.ability[unit]
        spells = count_bits(setup.ability_reach[ability, state.square[unit], 0] & state.targets[ability, 0])
        more += spells - state.n_spells[unit]
        state.n_spells[unit] = spells
    return more


@inlined
def _open_turn(state: State, setup: Setup) -> None:
    """Count the attacks and spells of a player who has not yet acted in this round."""
    units, enemies = setup.army[state.player] & state.alive, state.occupied[state.player ^ 1, 0]
    state.ready = units & setup.casters & ~state.timers[0, RESTING]
    for unit in range(MAX_UNITS):
        state.n_attacks[unit] = state.n_spells[unit] = 0
    movers = deeds = 0
    while units:
        unit = lowest_bit(units)
        units &= units - 1
        square, aim = state.square[unit] & 63, natural(max(state.range[unit], 0))
        attacks = count_bits(setup.attack_reach[aim, square, 0] & enemies)
        state.aim[unit], state.n_attacks[unit] = aim, attacks
        movers |= (state.movement[unit] > 0) << square
        deeds += attacks
    if state.ready:
        find_all_targets(state, setup)
        deeds += _recount_spells(state, setup, state.ready)
    state.movers[0], state.n_deeds = movers, deeds


@inlined
def _wander(state: State, setup: Setup, depth: int, luck: int, rng: RandomState) -> tuple[int, int, int]:
    """Pick random actions, and play them for as long as they are steps.

    Returns the new depth and luck, and the number among the deeds of the action that was no step, or -1 if none came.
    """
    along, across = setup.vertical, setup.horizontal
    movers, enemies = state.movers[0], state.occupied[state.player ^ 1, 0]
    empty, deeds, ready, deed = ~(state.occupied[state.player, 0] | enemies), state.n_deeds, state.ready, -1
    while depth < ROLLOUT:
        up, down = movers & (empty >> WIDTH) & along, (movers >> WIDTH) & empty & along
        right, left = movers & (empty >> 1) & across, (movers >> 1) & empty & across
        ups, rights = count_bits(up), count_bits(right)
        straight = ups + count_bits(down)
        steps = straight + rights + count_bits(left)
        n = (luck * (steps + deeds + 1)) >> 32
        luck = draw(rng)  # an action ahead, so that a mispredicted branch does not wait for it
        depth += 1
        if n >= steps:
            deed = n - steps
            break
        sideways = n >= straight
        forwards = choose(sideways, rights, ups)
        n = choose(sideways, n - straight, n)
        back = n >= forwards
        lowers = choose(back, choose(sideways, left, down), choose(sideways, right, up))
        lower, length = nth_bit(lowers, choose(back, n - forwards, n)), choose(sideways, 1, WIDTH)
        origin, square = (lower + choose(back, length, 0)) & 63, (lower + choose(back, 0, length)) & 63

        unit, moved = state.occupant[origin], 1 << origin | 1 << square
        movement = state.movement[unit] - 1
        attacks = count_bits(setup.attack_reach[state.aim[unit], square, 0] & enemies)
        deeds += attacks - state.n_attacks[unit]
        movers ^= 1 << origin | (movement > 0) << square
        empty ^= moved
        state.n_attacks[unit], state.movement[unit], state.square[unit] = attacks, movement, square
        state.occupant[origin], state.occupant[square] = NOBODY, unit
        if ready:
            state.targets[HEAL, 0] ^= moved
            state.targets[REINFORCE, 0] ^= moved & ((state.timers[0, REINFORCE] >> unit & 1) - 1)
            deeds += _recount_spells(state, setup, ready & (setup.helpers | 1 << wide(unit)))
    state.movers[0], state.occupied[state.player, 0], state.n_deeds = movers, ~empty ^ enemies, deeds
    return depth, luck, deed


@inlined
def roll_out(state: State, setup: Setup, seat: Seat, depth: int, rng: RandomState) -> int:
    """Play on until the search is `ROLLOUT` own actions deep; return the calls. `n_legal` is then stale."""
    calls, luck = -depth, draw(rng)
    while depth < ROLLOUT and state.outcome == UNDECIDED:
        if fits_a_word(state, setup):
            depth, luck, deed = _wander(state, setup, depth, luck, rng)
            if deed == state.n_deeds:
                pass_turn(state, setup)
                calls += reply(state, setup, seat)
                _open_turn(state, setup)
            elif deed >= 0:
                play_deed(state, setup, deed)
        else:
            action, luck, depth = (luck * state.n_legal) >> 32, draw(rng), depth + 1
            if advance(state, setup, action):
                calls += reply(state, setup, seat)
                count_legal(state, setup)
    return calls + depth
