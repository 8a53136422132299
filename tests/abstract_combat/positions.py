"""Random positions, held both as the kernels' records and as the twin's state."""

import random

import numpy as np
from hypothesis import strategies as st

from combatlab.abstract_combat.players import Turn
from combatlab.abstract_combat.rules.combat import (
    DEFENCE_LEVELS,
    DEFEND_RULES,
    NO_TARGET,
    POSITION,
    copy_position,
    resolve,
)
from combatlab.abstract_combat.rules.scenario import Scenario
from tests.abstract_combat import twin

rule_sets = st.builds(
    twin.Rules,
    st.sampled_from(list(DEFENCE_LEVELS)),
    st.sampled_from(DEFEND_RULES),
    st.booleans(),
    st.sampled_from(["sqrt", "linear"]),
    st.sampled_from(["none", "opposite", "free"]),
)
seeds = st.integers(0, 2**32)


class Both:
    def __init__(self, rules, seed, largest=4, teams=None):
        self.rules, self.random = rules, random.Random(seed)
        draw = self.random.randint
        teams = teams or [
            [
                (draw(1, 90), draw(1, 60), draw(0, 2))
                for _ in range(draw(1, min(largest, 4) if rules.aim == "free" else largest))
            ]
            for _ in range(2)
        ]
        self.scenario = Scenario(*teams, rules.defence, rules.defend_rule, rules.aim)
        battles, positions = self.scenario.starts(0, range(1))
        (self.battle,), (self.position,) = battles, positions
        self.turns = [Turn.first(side, battles, positions, np.zeros(1, np.uint64)) for side in (0, 1)]
        self.state = twin.start(*teams, rules.aim)

    def random_moves(self):
        return [self.random.choice(twin.legal_moves(self.state, side, self.rules)) for side in (0, 1)]

    def play(self, moves):
        for side, move in enumerate(moves):
            self.position["orders"][side, : len(move)] = move
        after = np.zeros(1, POSITION)[0]
        going = resolve(self.battle, self.position, after)
        copy_position(self.battle, after, self.position)
        self.state = twin.play_round(self.state, moves, self.rules)
        return going

    def wander(self):
        """Play a few random rounds, stopping short of the end."""
        for _ in range(self.random.randint(0, 5)):
            moves = self.random_moves()
            if not twin.is_over(twin.play_round(self.state, moves, self.rules)):
                self.play(moves)
        return self

    def kernel_state(self):
        def fighter(side, index, unit):
            hp, wait, target, defended = (int(self.position[f][side, index]) for f in POSITION.names[:4])
            return twin.Fighter(hp, unit.attack, unit.cooldown, wait, None if target == NO_TARGET else target, defended)

        return tuple(tuple(fighter(s, i, unit) for i, unit in enumerate(team)) for s, team in enumerate(self.state))

    def orders(self, side):
        return tuple(self.position["orders"][side, : len(self.state[side])].tolist())

    def unpack(self, side, move):
        """A packed move, with the twin's order for destroyed units."""
        return tuple(int(move) >> 8 * i & 0xFF if unit.tenths else 0 for i, unit in enumerate(self.state[side]))
