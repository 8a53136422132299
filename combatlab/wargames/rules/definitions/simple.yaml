format: 1
name: SIMPLE
from_the_paper: >
  The 5 x 5 offset board, the four pieces a side, their moves and hit points, deterministic combat,
  the king's 900 points and the 14 turns.
reconstructed: >
  The setup, which is the one layout of the two home rows, with the king at the back, that has the paper's
  30 opening moves. The scores of the horse and the infantry, and attacks on adjacent cells only.

geometry: offset
terrain:
  clear: {symbol: "."}
board: |
  . . . . .
   . . . . .
  . . . . .
   . . . . .
  . . . . .

pieces:
  king:     {symbol: K, move: 1, hit_points: 4, score: 900}
  horse:    {symbol: H, move: 2, hit_points: 4, score: 200}
  infantry: {symbol: I, move: 1, hit_points: 2, score: 100}
setup: |
  H K . . .
   I I . . .
  . . . . .
   . . i i .
  . . . k h

ending: {score: 900, turns: 14}
