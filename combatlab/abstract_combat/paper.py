"""The numbers that Kovarsky and Buro report. They are here to be compared with."""

GAMES = 200  # in each experiment

# Win ratios in per cent in 3v3: without defence, and with an unstated level of it.
TABLE_2 = {"RAB": (73, 75), "AB": (68, 68), "MC": (64, 53), "LP": (43, 53), "RAND": (2, 2)}
TABLE_3 = {
    ("RAB", "AB"): (52, 60),
    ("RAB", "MC"): (56, 72),
    ("RAB", "LP"): (84, 67),
    ("RAB", "RAND"): (99, 99),
    ("AB", "MC"): (53, 67),
    ("AB", "LP"): (75, 66),
    ("AB", "RAND"): (97, 99),
    ("MC", "LP"): (64, 52),
    ("MC", "RAND"): (99, 98),
    ("LP", "RAND"): (96, 97),
}

# The cells without RAB. No conclusion about RAB rests on them, so our readings of the rules are fitted to these and to
# the lengths of games.
FINGERPRINTS = tuple(pair for pair in TABLE_3 if "RAB" not in pair)

# The moves of each player in a typical game, without and with defence.
GAME_LENGTH = ((5, 6), (6, 7))
