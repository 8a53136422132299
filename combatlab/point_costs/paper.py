"""The paper's own numbers, to compare with. Nothing here feeds a result of ours.

Long, Perez-Liebana and Samothrakis, "STEP: A Framework for Automated Point Cost Estimation".
"""

import pandas as pd

# Three matchups' win rates in per cent, and the Balance Loss printed beside them.
WIN_RATES = pd.DataFrame(
    [
        ("IV", "Uncosted", 53, 39, 59, 9.03),
        ("IV", "LS", 46, 35, 54, 10.13),
        ("IV", "E", 44, 34, 52, 10.58),
        ("IV", "BE", 43, 35, 52, 10.18),
        ("IV", "ELS", 48, 48, 43, 4.86),
        ("IV", "EE", 40, 42, 41, 9.65),
        ("IV", "EBE", 40, 41, 42, 9.84),
        ("VII", "Uncosted", 22, 34, 28, 24.55),
        ("VII", "LS", 21, 34, 30, 24.51),
        ("VII", "E", 18, 30, 24, 28.92),
        ("VII", "BE", 19, 32, 23, 28.42),
        ("VII", "ELS", 26, 43, 32, 19.74),
        ("VII", "EE", 21, 33, 31, 24.28),
        ("VII", "EBE", 22, 35, 32, 23.17),
        ("IX", "Expert 1", 48.08, 27.19, 62.17, 16.40),
        ("IX", "Expert 2", 54.13, 30.09, 64, 15.62),
        ("IX", "Expert 3", 43.25, 36.38, 50.16, 9.61),
    ],
    columns=["table", "method", "EvD", "EvO", "OvD", "printed"],
).set_index(["table", "method"])

# Section V-B.
EXAMPLE_RULES = {"Red": {"Red 1": 2, "Red 2": 3}, "Blue": {"Blue 1": 5}}
EXAMPLE_LISTS = {"Red 1": 2, "Red 2": 1}, {"Blue 1": 3}
EXAMPLE_OUTCOME = -0.36

# Section VII-A.
UNCOSTED_LOSS = 30
PLATEAU_GAMES = 2100
