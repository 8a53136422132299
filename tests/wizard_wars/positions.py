"""Positions made by hand."""

import numpy as np

from combatlab.wizard_wars.model import Setting, State


def placed(rules, pieces):
    """Pieces that are given as (player, type, square), as the engine takes them."""
    return np.array([(player, list(rules.units).index(name), square) for player, name, square in pieces])


def state_of(rules, pieces):
    return State(Setting(rules, pieces, range(len(pieces)), ("elf", "orc")), 0)


def decision(table, state, player, seed=0, again=False):
    setting, states = state.records()
    return state.in_words(*table.decide(states, setting.setups, player, seed, again)[0])
