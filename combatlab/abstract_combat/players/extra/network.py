"""A small neural network that values a position, and unlike the paper's functions sees aim, cooldown and shields.

One layer turns each living unit's features into `HIDDEN` numbers, which are summed for each side. A second layer reads
the two sums once from each side, and the value is the difference. So the order of units does not matter, a mirrored
position has the opposite value, and a symmetric one is worth exactly 0.

Only operations that IEEE 754 rounds exactly are used, in a fixed order, so that every machine plays the same games.
"""

import functools
import hashlib
import json
from pathlib import Path
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.extending import intrinsic

from combatlab.abstract_combat.players.ranking import MAX_SEARCH_UNITS
from combatlab.abstract_combat.rules.combat import TENTHS, Battle, Position, blank, can_defend, can_fire, layout
from combatlab.lab.jit import kernel

FEATURES, HIDDEN = 32, 32
SHAPES = {"units": (FEATURES, HIDDEN), "sum": (HIDDEN, HIDDEN), "difference": (HIDDEN, HIDDEN), "output": (HIDDEN,)}
DISCOUNT = 0.99  # for each round, so that a winning side does not dawdle, and a stalemate is worth 0
WEIGHTS_FILE = Path(__file__).with_name("network.json")

_EACH_UNIT = (2, 8)
NETWORK = layout(
    **{name: ("f4", shape) for name, shape in SHAPES.items()},
    features=("f4", (2, MAX_SEARCH_UNITS, FEATURES)),
    sides=("f4", (2, HIDDEN)),
    first=("f4", HIDDEN),
    second=("f4", HIDDEN),
    now=("i4", _EACH_UNIT),  # the fire that can reach each unit this round,
    soon=("i4", _EACH_UNIT),  # and next round, from those that aim at it
    strongest=("i4", 2),
    weakest=("i4", 2),
    volley=("i4", 2),
    counter=("i4", 2),  # the most that one of a side's units hits back with
)
Network = Any
Weights = dict[str, np.ndarray]
float32: Any = np.float32


@functools.cache
def trained_weights() -> Weights:
    stored = json.loads(WEIGHTS_FILE.read_text())
    return {name: np.array(stored["weights"][name], np.float32) for name in SHAPES}


@functools.cache
def weights_digest() -> str:
    """Names the weights in the key of stored games, so that other weights never get these games."""
    content = b"".join(array.astype("<f4").tobytes() for array in trained_weights().values())
    return hashlib.sha256(content).hexdigest()[:12]


def with_weights(weights: Weights) -> Network:
    network = blank(NETWORK)
    for name in SHAPES:
        network[name] = weights[name]
    return network


@kernel
def network_value(battle: Battle, position: Position, network: Network) -> float:
    """The value for side 0, between -1 and 1, of a position in which both sides have units."""
    describe(battle, position, network)
    sides, first, second = network.sides, network.first, network.second
    for side in range(2):
        for node in range(HIDDEN):
            sides[side, node] = 0
        for unit in range(battle.size[side]):
            if position.hp[side, unit]:
                _multiply(network.features[side, unit], network.units, sides[side], True)
    for node in range(HIDDEN):
        sides[0, node], sides[1, node] = sides[0, node] + sides[1, node], sides[0, node] - sides[1, node]
    _multiply(sides[0], network.sum, first, False)
    _multiply(sides[1], network.difference, second, False)
    total = zero = float32(0)
    for node in range(HIDDEN):
        total += network.output[node] * (max(first[node] + second[node], zero) - max(first[node] - second[node], zero))
    return DISCOUNT * total / np.sqrt(1.0 + total * total)


def _multiply_rows(_: Any, inputs: Any, weights: Any, outputs: Any, pooled: Any) -> Any:
    """Set `outputs` to inputs @ weights, or if `pooled` add the positive part of that.

    It is written with vector instructions, as numba leaves such loops scalar and five times slower.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        x, w, out = (context.make_array(signature.args[i])(context, builder, arguments[i]).data for i in range(3))
        row, index = ir.VectorType(ir.FloatType(), HIDDEN), ir.IntType(32)
        rows, out = (builder.bitcast(array, row.as_pointer()) for array in (w, out))
        total = other = zeros = row(None)
        for place in range(weights.shape[0]):
            value = builder.insert_element(zeros, builder.load(builder.gep(x, [index(place)])), index(0))
            values = builder.shuffle_vector(value, value, ir.VectorType(index, HIDDEN)(None))
            product = builder.fmul(values, builder.load(builder.gep(rows, [index(place)]), align=4))
            total, other = other, builder.fadd(total, product)  # two sums, so that neither waits for the other
        total = builder.fadd(total, other)
        positive = builder.select(builder.fcmp_ordered(">", total, zeros), total, zeros)
        added = builder.fadd(builder.load(out, align=4), positive)
        builder.store(builder.select(arguments[3], added, total), out, align=4)

    return numba.void(inputs, weights, outputs, numba.boolean), generate


_multiply: Any = intrinsic(_multiply_rows)


@kernel
def describe(battle: Battle, position: Position, network: Network) -> None:
    """Set the features of each living unit. Amounts are in mean attacks, so the scale of a team does not matter."""
    living = 0
    for side in range(2):
        network.strongest[side], network.weakest[side], network.volley[side], network.counter[side] = 0, 1 << 30, 0, 0
        for unit in range(8):
            network.now[side ^ 1, unit] = network.soon[side ^ 1, unit] = 0
        for unit in range(battle.size[side]):
            if position.hp[side, unit]:
                attack, target, wait = battle.attack[side, unit], position.target[side, unit], position.wait[side, unit]
                living += 1
                network.volley[side] += attack
                network.strongest[side] = max(network.strongest[side], attack)
                network.weakest[side] = min(network.weakest[side], attack)
                network.counter[side] = max(network.counter[side], battle.counter[side, unit])
                shot = attack * (target >= 0)
                network.now[side ^ 1, target & 7] += shot * (wait == 0)
                network.soon[side ^ 1, target & 7] += shot * ((wait == 1) | (battle.cooldown[side, unit] == 0))
    scale = float32(living) / float32(network.volley[0] + network.volley[1])
    for side in range(2):
        for unit in range(battle.size[side]):
            if position.hp[side, unit]:
                _describe_unit(battle, position, network, side, unit, scale)


@kernel(forceinline=True)
def _describe_unit(battle: Battle, position: Position, network: Network, side: int, unit: int, scale: float) -> None:
    enemy, target, out = side ^ 1, position.target[side, unit] & 7, network.features[side, unit]
    aimed = position.target[side, unit] >= 0
    ready = can_fire(position, side, unit)
    # A unit is destroyed by any damage above its `spare` hit points.
    spare, target_spare = position.hp[side, unit] - TENTHS, position.hp[enemy, target] - TENTHS
    shield = battle.shield[side, unit] * can_defend(battle, position, side, unit)
    target_shield = battle.shield[enemy, target] * can_defend(battle, position, enemy, target)
    now, soon, on_target = network.now[side, unit], network.soon[side, unit], network.now[enemy, target]
    attack, hp = float32(battle.attack[side, unit]) * scale, float32(position.hp[side, unit]) * scale
    rate = attack / float32(battle.cooldown[side, unit] + 1)

    out[0] = 1
    out[1] = hp
    out[2] = np.sqrt(hp) * rate
    out[3] = attack
    out[4] = rate
    out[5] = position.wait[side, unit]
    out[6] = aimed
    out[7] = attack * ready
    out[8] = float32(battle.shield[side, unit]) * scale
    out[9] = float32(min(now, spare)) * scale
    out[10] = float32(min(soon, spare)) * scale
    out[11] = float32(max(0, min(now - shield, spare))) * scale
    out[12] = now > 0
    out[13] = now > spare
    out[14] = now > spare + shield
    out[15] = now + soon > spare
    out[16] = network.weakest[enemy] > spare
    out[17] = network.strongest[enemy] > spare
    out[18] = 2 * network.weakest[enemy] > spare
    out[19] = network.volley[enemy] > spare + battle.shield[side, unit]
    out[20] = ready & (on_target > target_spare)
    out[21] = ready & (on_target > target_spare + target_shield)
    out[22] = aimed & (battle.attack[side, unit] > target_spare)
    out[23] = aimed & (on_target + network.soon[enemy, target] > target_spare)
    out[24] = ready & (on_target > target_shield)
    out[25] = aimed & (battle.counter[enemy, target] > spare)
    out[26] = aimed & (position.target[enemy, target] == unit)
    out[27] = float32(target_spare * aimed) * scale
    out[28] = network.strongest[enemy] + network.weakest[enemy] > spare
    out[29] = network.counter[enemy] > spare
    out[30] = 2 * network.counter[enemy] > spare
    out[31] = 3 * network.counter[enemy] > spare
