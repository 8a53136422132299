"""What the paper reports, for comparison only. Nothing here feeds a game.

David M. Kaiser, "Learning to Play Complex Games", a short paper. For full definitions it points to his master's thesis,
"A Generic Game Playing Machine" (Florida International University, 2000), which we have not seen.
"""

import math

import pandas as pd

# Our copy lacks Figure 2.3. These are the values that the text gives (sections 2.2, 2.6 and 3.2);
# `at_outset` is the average options a turn.
COMPLEXITY = pd.DataFrame(
    [
        ("checkers", math.nan, math.nan, 31),
        ("chess", 36, 80, 124),
        ("go", 250, math.nan, 360),
        ("SIMPLE", 300, math.nan, 34),
        ("TANK", 1e10, 16, 166),
    ],
    columns=["game", "at_outset", "plies", "log10_tree"],
).set_index("game")
COMPLEXITY["log10_options"] = COMPLEXITY["at_outset"].map(math.log10)

SIMPLE = {
    "options at the start": 30,
    "most destinations of a piece": 18,
    "fewest destinations of a piece": 4,
    "most targets of a piece": 4,
}
SIMPLE_MOST_OPTIONS = 1100  # "over"
CHESS_WITH_ALL_PIECES_MOVING = 10_000  # "over"

# What the text says of SIMPLE, on which no conclusion rests, as a value and a margin. The margins are ours: a tenth
# of a count, one digit of "approximately 300", and anything over half for what cavalry "tend to" do.
FINGERPRINTS = {
    "options at the start": (SIMPLE["options at the start"], 3),
    "average options": (300, 50),
    "cavalry strikes first, %": (75, 25),
    "cavalry is lost first, %": (75, 25),
    "lost before the infantry strikes, %": (75, 25),
    "random player loses, %": (100, 5),
}

CHAMPIONS = {"SIMPLE": "CHAMP1", "KING": "CHAMP2", "CHESSLIKE": "CHAMP3", "TANK": "CHAMP4"}
FINALISTS = ("AGENT1", *CHAMPIONS.values())
FINALS_GAMES = 8
SWEEP = FINALS_GAMES * len(CHAMPIONS)

# Figure 5.2: total wins in the finals.
FINALS = pd.DataFrame(
    [[0, 8, 0, 0, 0], [0, 0, 8, 0, 0], [0, 0, 0, 8, 0], [0, 0, 0, 0, 8]],
    index=pd.Index(list(CHAMPIONS), name="game"),
    columns=list(FINALISTS),
)
