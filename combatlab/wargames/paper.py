"""What the thesis reports, for comparison only. Nothing here feeds a game.

David M. Kaiser, "Learning to Play Complex Games", a paper drawn from his master's thesis (Florida International
University, 2000).
"""

import math

import pandas as pd

# Figure 2.3 is lost. These are the values that the text gives (sections 2.2, 2.6 and 3.2).
COMPLEXITY = pd.DataFrame(
    [
        ("checkers", math.nan, math.nan, 31),
        ("chess", 36, 80, 124),
        ("go", 250, math.nan, 360),
        ("SIMPLE", 300, math.nan, 34),
        ("TANK", 1e10, 16, 166),
    ],
    columns=["game", "branching", "plies", "log10_tree"],
).set_index("game")

SIMPLE_OPTIONS_AT_START = 30
SIMPLE_MOST_OPTIONS = 1100  # "over"
SIMPLE_DESTINATIONS = (4, 18)
SIMPLE_MOST_TARGETS = 4
CHESS_WITH_ALL_PIECES_MOVING = 10_000  # "over"

CHAMPIONS = {"SIMPLE": "CHAMP1", "KING": "CHAMP2", "CHESSLIKE": "CHAMP3", "TANK": "CHAMP4"}
FINALISTS = ("AGENT1", *CHAMPIONS.values())
FINALS_GAMES = 8

# Figure 5.2: total wins in the finals.
FINALS = pd.DataFrame(
    [[0, 8, 0, 0, 0], [0, 0, 8, 0, 0], [0, 0, 0, 8, 0], [0, 0, 0, 0, 8]],
    index=pd.Index(list(CHAMPIONS), name="game"),
    columns=list(FINALISTS),
)
