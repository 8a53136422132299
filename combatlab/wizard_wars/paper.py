"""The paper's own numbers (Long, Perez-Liebana and Samothrakis), to compare with. None of them is a result of ours."""

import pandas as pd

from combatlab.wizard_wars.rules.units import FACTIONS, ROLES

UNITS = pd.Index([f"{faction}_{role}" for faction in FACTIONS for role in ROLES], name="unit")
PAIRS_OF_LISTS = 1200  # in each of its twelve matchups
UNCOSTED = "uncosted"

# Costs: melee, ranged, support and elite, for Dwarves, Elves and Orcs.
TABLE_III = pd.DataFrame(
    {
        "LS": [7, 12, 5, 13, 10, 10, 6, 17, 10, 12, 6, 16],
        "E": [6, 12, 4, 13, 10, 9, 6, 17, 9, 12, 6, 16],
        "BE": [6, 12, 4, 13, 10, 9, 6, 17, 9, 12, 6, 16],
        "ELS": [2, 7, 3, 10, 5, 4, 4, 11, 4, 6, 6, 11],
        "EE": [2, 5, 3, 7, 5, 4, 3, 9, 3, 5, 4, 9],
        "EBE": [2, 5, 3, 7, 5, 4, 3, 9, 3, 5, 4, 9],
    },
    UNITS,
)
TABLE_VI = pd.DataFrame(
    {
        "LS": [22, 9, 4, 11, 10, 4, 5, 16, 8, 11, 6, 14],
        "E": [21, 8, 3, 10, 9, 4, 5, 15, 8, 10, 5, 14],
        "BE": [21, 8, 3, 10, 9, 4, 5, 15, 8, 10, 5, 14],
        "ELS": [18, 8, 5, 8, 6, 3, 4, 8, 6, 8, 3, 9],
        "EE": [15, 6, 4, 7, 5, 3, 3, 8, 4, 6, 2, 7],
        "EBE": [15, 6, 4, 7, 5, 3, 3, 8, 4, 6, 2, 7],
    },
    UNITS,
)
TABLE_VIII = pd.DataFrame(
    {
        "expert 1": [6, 10, 8, 14, 10, 8, 8, 15, 10, 8, 4, 14],
        "expert 2": [3, 10, 5, 15, 7, 4, 8, 12, 5, 5, 5, 10],
        "expert 3": [6, 6, 6, 14, 6, 10, 8, 14, 10, 8, 8, 12],
    },
    UNITS,
)


def _scores(measures: list[str], rows: dict[str, list[tuple[float, float]]], rounding: float = 0.5) -> pd.DataFrame:
    """Win rates in per cent with the standard errors as printed, which are shares."""
    return pd.DataFrame(
        [
            (costs, measure, value, 100 * error, 0.005 if measure == "BL" else rounding)
            for costs, row in rows.items()
            for measure, (value, error) in zip(measures, row, strict=True)
        ],
        columns=["costs", "measure", "value", "error", "rounding"],
    )


def _with_loss(rates: list[float], errors: list[float], loss: float) -> list[tuple[float, float]]:
    """The paper gives no error for Balance Loss; this is the one that follows from its win rates' errors."""
    return [*zip(rates, errors, strict=True), (loss, (0.4 * sum(error**2 for error in errors) / 3) ** 0.5)]


_BALANCE = ["EvD", "EvO", "OvD", "BL"]
TABLE_IV = _scores(
    _BALANCE,
    {
        UNCOSTED: _with_loss([53, 39, 59], [0.003, 0.003, 0.003], 9.03),
        "LS": _with_loss([46, 35, 54], [0.006, 0.006, 0.006], 10.13),
        "E": _with_loss([44, 34, 52], [0.006, 0.006, 0.006], 10.58),
        "BE": _with_loss([43, 35, 52], [0.006, 0.006, 0.006], 10.18),
        "ELS": _with_loss([48, 48, 43], [0.006, 0.006, 0.005], 4.86),
        "EE": _with_loss([40, 42, 41], [0.005, 0.006, 0.005], 9.65),
        "EBE": _with_loss([40, 41, 42], [0.005, 0.006, 0.005], 9.84),
    },
)
TABLE_V = _scores(
    ["DvD", "EvE", "OvO"],
    {
        UNCOSTED: [(61, 0.002), (56, 0.003), (55, 0.003)],
        "LS": [(62, 0.006), (60, 0.006), (54, 0.007)],
        "E": [(62, 0.005), (61, 0.006), (54, 0.007)],
        "BE": [(63, 0.005), (62, 0.006), (54, 0.007)],
        "ELS": [(58, 0.005), (60, 0.006), (58, 0.006)],
        "EE": [(55, 0.006), (57, 0.006), (57, 0.005)],
        "EBE": [(54, 0.006), (59, 0.006), (57, 0.005)],
    },
)
TABLE_VII = _scores(
    _BALANCE,
    {
        UNCOSTED: _with_loss([22, 34, 28], [0.008, 0.008, 0.008], 24.55),
        "LS": _with_loss([21, 34, 30], [0.016, 0.019, 0.02], 24.51),
        "E": _with_loss([18, 30, 24], [0.016, 0.019, 0.018], 28.92),
        "BE": _with_loss([19, 32, 23], [0.017, 0.02, 0.018], 28.42),
        "ELS": _with_loss([26, 43, 32], [0.018, 0.02, 0.02], 19.74),
        "EE": _with_loss([21, 33, 31], [0.018, 0.018, 0.02], 24.28),
        "EBE": _with_loss([22, 35, 32], [0.018, 0.018, 0.02], 23.17),
    },
)
# Its first row repeats Table IV's.
TABLE_IX = _scores(
    _BALANCE,
    {
        "expert 1": _with_loss([48.08, 27.19, 62.17], [0.002, 0.003, 0.003], 16.40),
        "expert 2": _with_loss([54.13, 30.09, 64], [0.002, 0.003, 0.002], 15.62),
        "expert 3": _with_loss([43.25, 36.38, 50.16], [0.003, 0.003, 0.003], 9.61),
    },
    rounding=0.005,
)
