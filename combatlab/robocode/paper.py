"""What the paper reports, to compare with. No game reads these numbers.

Xiangri Lu, "Analysis of Robocode Robot Adaptive Confrontation Based on Zero-Sum Game", arXiv:2207.01211 (2022).
It calls MyFirstRobot "My-Robot" and VelociRobot "V-Robot".
"""

import pandas as pd

ROUNDS = 30
OPPONENTS = ("Crazy", "Fire", "MyFirstRobot", "VelociRobot", "SpinBot", "Walls")
MELEE = "melee"
FIELDS = {**{name: (name,) for name in OPPONENTS}, MELEE: OPPONENTS}  # whom TestRobot meets in each line-up

DUEL_COLUMNS = ("total", "survival", "bullet_damage", "bullet_bonus", "firsts")
TABLE_1 = pd.DataFrame(
    [
        ("Crazy", "TestRobot", 4573, 1400, 2388, 459, 29),
        ("Crazy", "Crazy", 231, 50, 136, 2, 2),
        ("Fire", "TestRobot", 5531, 1500, 3006, 612, 30),
        ("Fire", "Fire", 380, 0, 376, 0, 0),
        ("MyFirstRobot", "TestRobot", 5144, 1500, 2730, 531, 30),
        ("MyFirstRobot", "MyFirstRobot", 326, 0, 317, 0, 0),
        ("VelociRobot", "TestRobot", 4192, 1150, 2299, 412, 23),
        ("VelociRobot", "VelociRobot", 1105, 350, 518, 25, 7),
        ("SpinBot", "TestRobot", 3314, 800, 1943, 269, 16),
        ("SpinBot", "SpinBot", 1943, 700, 933, 89, 14),
        ("Walls", "TestRobot", 5145, 1500, 2782, 557, 30),
        ("Walls", "Walls", 300, 0, 290, 0, 0),
    ],
    columns=["opponent", "robot", *DUEL_COLUMNS],
)
SCORE_RATIOS = dict(zip(OPPONENTS, (19.80, 14.56, 15.78, 3.79, 1.71, 17.15), strict=True))

MELEE_COLUMNS = ("total", "survival", "bullet_damage", "bullet_bonus", "firsts", "seconds", "thirds")
TABLE_2 = pd.DataFrame(
    [
        ("melee", "TestRobot", 1, 28, 15667, 6600, 6885, 820, 14, 5, 2),
        ("melee", "SpinBot", 2, 20, 10933, 6100, 3781, 234, 10, 2, 5),
        ("melee", "Walls", 3, 16, 8963, 5550, 2861, 146, 5, 8, 6),
        ("melee", "VelociRobot", 4, 11, 6351, 3600, 1863, 41, 1, 6, 2),
        ("melee", "Crazy", 5, 9, 4855, 3750, 942, 5, 1, 1, 7),
        ("melee", "Fire", 6, 8, 4460, 2650, 1719, 64, 0, 2, 4),
        ("melee", "MyFirstRobot", 7, 7, 4099, 3200, 853, 9, 0, 5, 4),
    ],
    columns=["opponent", "robot", "rank", "share", *MELEE_COLUMNS],
)
_TOTALS = pd.concat([TABLE_1, TABLE_2]).groupby("opponent", sort=False)["total"]
SHARES = 100 * _TOTALS.first() / _TOTALS.sum()  # TestRobot's, of all points
TOP_THREE_ROUNDS = 21
