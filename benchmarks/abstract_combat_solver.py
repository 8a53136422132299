"""The exact solver beside OpenSpiel's value iteration, on the same small battles: same values, and the time of each.

Install the peer with: .venv/bin/pip install -c constraints.txt -e '.[benchmarks]'
OpenSpiel plays by the Python twin's rules, so it shares no code with our solver.
"""

import sys
import time
from pathlib import Path

import pyspiel
from open_spiel.python.algorithms.value_iteration import value_iteration

from combatlab.abstract_combat import solve

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.abstract_combat import twin

PATIENCE = 2
BATTLES = [
    ([(16, 8, 0), (11, 12, 0)], [(16, 12, 0), (8, 10, 0)], "none"),
    ([(14, 12, 1), (10, 12, 0)], [(21, 12, 0), (5, 12, 0)], "none"),
    ([(4, 20, 0), (3, 20, 0)], [(3, 20, 1), (3, 20, 1)], "medium"),
]


class Battle(pyspiel.Game):
    def __init__(self, first, second, defence):
        kinds = pyspiel.GameType
        kind = kinds(
            "abstract_combat",
            "Abstract combat",
            kinds.Dynamics.SIMULTANEOUS,
            kinds.ChanceMode.DETERMINISTIC,
            kinds.Information.PERFECT_INFORMATION,
            kinds.Utility.ZERO_SUM,
            kinds.RewardModel.TERMINAL,
            *(2, 2, False, False, False, False, {}),
        )
        super().__init__(kind, pyspiel.GameInfo(9, 0, 2, -1.0, 1.0, 0.0, 1000), {})
        self.start, self.rules = twin.start(first, second), twin.Rules(defence)

    def new_initial_state(self):
        return Round(self)


class Round(pyspiel.State):
    def __init__(self, game):
        super().__init__(game)
        self.units, self.rules, self.quiet = game.start, game.rules, 0

    def current_player(self):
        return pyspiel.PlayerId.TERMINAL if self.is_terminal() else pyspiel.PlayerId.SIMULTANEOUS

    def _legal_actions(self, side):
        return list(range(len(twin.legal_moves(self.units, side, self.rules))))

    def _apply_actions(self, actions):
        moves = [twin.legal_moves(self.units, side, self.rules)[action] for side, action in enumerate(actions)]
        before, self.units = self.hit_points(), twin.play_round(self.units, moves, self.rules)
        self.quiet = self.quiet + 1 if self.hit_points() == before else 0

    def hit_points(self):
        return [sum(unit.tenths for unit in team) for team in self.units]

    def is_terminal(self):
        return twin.is_over(self.units) or self.quiet == PATIENCE

    def returns(self):
        first, second = map(bool, self.hit_points())
        return [first - second, second - first]

    def __str__(self):
        return str(([[unit[:5] if unit.tenths else 0 for unit in team] for team in self.units], self.quiet))


def main():
    solve("1v1")  # compile
    print(f"{'defence':8}{'value':>8}{'OpenSpiel':>11}{'our ms':>9}{'its ms':>10}{'ratio':>9}")
    for first, second, defence in BATTLES:
        started = time.process_time()
        ours = solve(first, defence, second_team=second, patience=PATIENCE).value
        middle = time.process_time()
        game = Battle(first, second, defence)
        # `cyclic_game` makes it visit a state once, however many ways lead there.
        theirs = (1 + value_iteration(game, -1, 1e-6, cyclic_game=True)[str(game.new_initial_state())]) / 2
        our_time, its_time = 1000 * (middle - started), 1000 * (time.process_time() - middle)
        assert abs(ours - theirs) < 1e-4, (ours, theirs)
        print(f"{defence:8}{ours:8.4f}{theirs:11.4f}{our_time:9.1f}{its_time:10.0f}{its_time / our_time:9.0f}")


if __name__ == "__main__":
    main()
