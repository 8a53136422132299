"""How a game lies in memory: one record for what never changes in it, and a small one for what does.

Squares are numbered 5 y + x. Units are numbered from 0, and a set of units is the bits of one word.
"""

from typing import Any

import numpy as np

WIDTH, HEIGHT = 5, 13
SQUARES = WIDTH * HEIGHT
MAX_ARMY = 24  # king included
MAX_UNITS = 2 * MAX_ARMY
MAX_RANGE = 13  # covers the whole board

# The first four leave an effect on their target, and their numbers also index `timers`.
REINFORCE, WAR_CRY, DISARM, CURSE, HEAL, NO_ABILITY = range(6)
EFFECTS = 4
RESTING = 4  # the fifth timer: the unit's ability is not ready
ROUNDS_OF_EFFECT, ROUNDS_OF_CURSE, ROUNDS_OF_REST = 2, 4, 3
HEALING = 3

# A game's outcome is the winning player, or one of these.
DRAW, UNDECIDED = 2, 3

# An action is (kind, unit, square); the kind of a spell is its ability.
MOVE, ATTACK, END = range(6, 9)

Setup = Any  # a record of SETUP
State = Any  # a record of STATE

SETUP = np.dtype(
    [
        # The rule set, as tables.
        ("attack_reach", "i8", (MAX_RANGE + 1, SQUARES, 2)),
        ("ability_reach", "i8", (NO_ABILITY + 1, SQUARES, 2)),
        ("support_reach", "i8", (SQUARES, 2)),
        ("vertical", "i8"),  # bit s: a step between s and s + 5 is allowed
        ("horizontal", "i8"),  # bit s: a step between s and s + 1 is allowed
        ("last_round", "i8"),
        ("reinforcement", "i8"),
        ("effects_linger", "i8"),
        ("edge_rule", "i8"),
        ("limit_first", "i8"),
        (
            "neighbours",
            "u1",
            (SQUARES, 4),
        ),  # at x - 1, y + 1, y - 1 and x + 1, or failing that the square itself
        ("towards", "u1", (SQUARES, SQUARES, 2)),  # [goal, square]: two steps that lead closer, or the square itself
        ("grid_distance", "u1", (SQUARES, SQUARES)),
        # The two armies.
        ("army", "i8", (2,)),
        ("piercers", "i8"),  # units whose attacks ignore armour
        ("casters", "i8"),
        ("helpers", "i8"),  # units whose ability targets friends
        ("supports", "i8"),  # units that the heuristic counts as support
        ("full_health", "f8", (2,)),  # of each army without its king
        ("king", "u1", (2,)),
        ("ability", "u1", (MAX_UNITS,)),
        ("pierces", "i1", (MAX_UNITS,)),
        ("health", "i1", (MAX_UNITS,)),
        ("action_points", "i1", (MAX_UNITS,)),
        ("movement", "i1", (MAX_UNITS,)),
        ("damage", "i1", (MAX_UNITS,)),
        ("range", "i1", (MAX_UNITS,)),
        ("armour", "i1", (MAX_UNITS,)),
    ],
    align=True,
)

STATE = np.dtype(
    [
        ("round", "i8"),
        ("player", "u4"),
        ("outcome", "u4"),
        ("alive", "i8"),
        ("attacked", "i8"),
        ("cried_first", "i8"),  # units whose War Cry is older than their Reinforce
        ("occupied", "i8", (2, 2)),
        ("timers", "i8", (ROUNDS_OF_CURSE, EFFECTS + 1)),  # [k, timer]: the units with more than k rounds left of it
        # The legal actions of the player to move. Each action updates the part that it can change.
        ("n_legal", "i8"),
        ("n_steps", "i8"),
        ("n_deeds", "i8"),  # attacks and spells
        ("ready", "i8"),  # units that can cast
        ("movers", "i8", (2,)),
        ("steps", "i8", (4,)),  # by direction; a step's bit is the lower of its two squares
        ("steps_before", "i4", (4,)),  # how many steps the earlier directions have
        ("targets", "i8", (NO_ABILITY + 1, 2)),
        ("aim", "u1", (MAX_UNITS,)),  # a unit's range, or 0 if it cannot attack now
        ("n_attacks", "i1", (MAX_UNITS,)),
        ("n_spells", "i1", (MAX_UNITS,)),
        # The units.
        ("square", "u1", (MAX_UNITS,)),
        ("health", "i1", (MAX_UNITS,)),
        ("action_points", "i1", (MAX_UNITS,)),
        ("movement", "i1", (MAX_UNITS,)),
        ("damage", "i1", (MAX_UNITS,)),
        ("range", "i1", (MAX_UNITS,)),
        ("armour", "i1", (MAX_UNITS,)),
        ("occupant", "u1", (SQUARES,)),
    ],
    align=True,
)
NOBODY = 255
