"""The paper's own numbers (Long, Perez-Liebana and Samothrakis), to compare with. None of them is a result of ours."""

from collections.abc import Iterable
from typing import Any

import pandas as pd

from combatlab.wizard_wars.rules.units import FACTIONS, ROLES

UNITS = pd.Index([f"{faction}_{role}" for faction in FACTIONS for role in ROLES], name="unit")
PAIRS_OF_LISTS = 1200  # in each of its twelve matchups
UNCOSTED = "uncosted"
# Its names for the matchups. The score is the first-named faction's, or in a mirror the first player's.
RIVALRIES = {"EvD": ("elf", "dwarf"), "EvO": ("elf", "orc"), "OvD": ("orc", "dwarf")}
MIRROR_MATCHES = {"DvD": ("dwarf", "dwarf"), "EvE": ("elf", "elf"), "OvO": ("orc", "orc")}


def _costs(**columns: list[int]) -> pd.DataFrame:
    """Each method's costs: melee, ranged, support and elite, for Dwarves, Elves and Orcs."""
    return pd.DataFrame({name.replace("_", " "): costs for name, costs in columns.items()}, UNITS)


TABLE_III = _costs(
    LS=[7, 12, 5, 13, 10, 10, 6, 17, 10, 12, 6, 16],
    E=[6, 12, 4, 13, 10, 9, 6, 17, 9, 12, 6, 16],
    BE=[6, 12, 4, 13, 10, 9, 6, 17, 9, 12, 6, 16],
    ELS=[2, 7, 3, 10, 5, 4, 4, 11, 4, 6, 6, 11],
    EE=[2, 5, 3, 7, 5, 4, 3, 9, 3, 5, 4, 9],
    EBE=[2, 5, 3, 7, 5, 4, 3, 9, 3, 5, 4, 9],
)
TABLE_VI = _costs(
    LS=[22, 9, 4, 11, 10, 4, 5, 16, 8, 11, 6, 14],
    E=[21, 8, 3, 10, 9, 4, 5, 15, 8, 10, 5, 14],
    BE=[21, 8, 3, 10, 9, 4, 5, 15, 8, 10, 5, 14],
    ELS=[18, 8, 5, 8, 6, 3, 4, 8, 6, 8, 3, 9],
    EE=[15, 6, 4, 7, 5, 3, 3, 8, 4, 6, 2, 7],
    EBE=[15, 6, 4, 7, 5, 3, 3, 8, 4, 6, 2, 7],
)
TABLE_VIII = _costs(
    expert_1=[6, 10, 8, 14, 10, 8, 8, 15, 10, 8, 4, 14],
    expert_2=[3, 10, 5, 15, 7, 4, 8, 12, 5, 5, 5, 10],
    expert_3=[6, 6, 6, 14, 6, 10, 8, 14, 10, 8, 8, 12],
)


def _scores(matchups: Iterable[str], rounding: float = 0.5, **printed: tuple[Any, ...]) -> pd.DataFrame:
    """For each list of costs: win rates in per cent, their standard errors as shares, and perhaps Balance Loss."""
    rows = []
    for name, (rates, errors, *loss) in printed.items():
        costs = name.replace("_", " ")
        for matchup, rate, error in zip(matchups, rates, errors, strict=True):
            rows.append((costs, matchup, rate, 100 * error, rounding))
        if loss:  # the paper gives it no error; this is the one that follows from those of the win rates
            rows.append((costs, "BL", loss[0], 100 * (0.4 * sum(error**2 for error in errors) / 3) ** 0.5, 0.005))
    return pd.DataFrame(rows, columns=["costs", "measure", "value", "error", "rounding"])


TABLE_IV = _scores(
    RIVALRIES,
    uncosted=([53, 39, 59], [0.003, 0.003, 0.003], 9.03),
    LS=([46, 35, 54], [0.006, 0.006, 0.006], 10.13),
    E=([44, 34, 52], [0.006, 0.006, 0.006], 10.58),
    BE=([43, 35, 52], [0.006, 0.006, 0.006], 10.18),
    ELS=([48, 48, 43], [0.006, 0.006, 0.005], 4.86),
    EE=([40, 42, 41], [0.005, 0.006, 0.005], 9.65),
    EBE=([40, 41, 42], [0.005, 0.006, 0.005], 9.84),
)
TABLE_V = _scores(
    MIRROR_MATCHES,
    uncosted=([61, 56, 55], [0.002, 0.003, 0.003]),
    LS=([62, 60, 54], [0.006, 0.006, 0.007]),
    E=([62, 61, 54], [0.005, 0.006, 0.007]),
    BE=([63, 62, 54], [0.005, 0.006, 0.007]),
    ELS=([58, 60, 58], [0.005, 0.006, 0.006]),
    EE=([55, 57, 57], [0.006, 0.006, 0.005]),
    EBE=([54, 59, 57], [0.006, 0.006, 0.005]),
)
TABLE_VII = _scores(
    RIVALRIES,
    uncosted=([22, 34, 28], [0.008, 0.008, 0.008], 24.55),
    LS=([21, 34, 30], [0.016, 0.019, 0.02], 24.51),
    E=([18, 30, 24], [0.016, 0.019, 0.018], 28.92),
    BE=([19, 32, 23], [0.017, 0.02, 0.018], 28.42),
    ELS=([26, 43, 32], [0.018, 0.02, 0.02], 19.74),
    EE=([21, 33, 31], [0.018, 0.018, 0.02], 24.28),
    EBE=([22, 35, 32], [0.018, 0.018, 0.02], 23.17),
)
TABLE_IX = _scores(  # its first row repeats Table IV's
    RIVALRIES,
    rounding=0.005,
    expert_1=([48.08, 27.19, 62.17], [0.002, 0.003, 0.003], 16.40),
    expert_2=([54.13, 30.09, 64], [0.002, 0.003, 0.002], 15.62),
    expert_3=([43.25, 36.38, 50.16], [0.003, 0.003, 0.003], 9.61),
)
