"""The black box, the list builders and the likelihood in plain Python, to test the kernels against."""

import math

from scipy.integrate import quad
from scipy.special import expit

MASK = 2**64 - 1


def uniforms(seed):
    """SplitMix64."""
    state = int(seed)
    while True:
        state = (state + 0x9E3779B97F4A7C15) & MASK
        bits = (state ^ state >> 30) * 0xBF58476D1CE4E5B9 & MASK
        bits = (bits ^ bits >> 27) * 0x94D049BB133111EB & MASK
        yield ((bits ^ bits >> 31) >> 11) / 2**53


def random_list(seed, low, high, bias):
    draws = uniforms(seed)
    return [low + int(next(draws) ** (1 / taste) * (high - low + 1)) for taste in bias]


def budget_list(seed, costs, budget, cap, bias):
    draws, counts, left = uniforms(seed), [0] * len(costs), budget * (1 + 1e-9)
    while choices := [unit for unit, cost in enumerate(costs) if 0 < cost <= left and counts[unit] < cap]:
        ticket = next(draws) * sum(bias[unit] for unit in choices)
        for unit in choices:
            ticket -= bias[unit]
            if ticket < 0:
                break
        counts[unit] += 1
        left -= costs[unit]
    return counts


def result(seed, first, second, strengths, draw_range, noise):
    ours = sum(count * strength for count, strength in zip(first, strengths, strict=True))
    theirs = sum(count * strength for count, strength in zip(second, strengths, strict=True))
    outcome = (ours - theirs) / (ours + theirs) if ours + theirs else 0.0
    outcome += noise * (2 * next(uniforms(seed)) - 1)
    return 0.5 if abs(outcome) <= draw_range else float(outcome > 0)


def chances(ours, theirs, sharpness, lead, draw_width, curve, dice):
    """Of a loss, a draw and a win, for two strengths."""

    def curved(strength):
        return strength**curve / curve if curve else math.log(strength)

    def luck_below(x):
        x *= math.sqrt(1 + (dice / math.pi) ** 2)
        return quad(lambda roll: expit(x + roll), -dice, dice)[0] / (2 * dice) if dice else expit(x)

    margin = sharpness * (curved(ours) - curved(theirs)) + lead
    loss, win = luck_below(-margin - draw_width), luck_below(margin - draw_width)
    return loss, 1 - loss - win, win
