format: 1
name: KING
from_the_paper: The name alone.
reconstructed: >
  Everything else. We made it a hunt for a frail, unarmed king, with archers and with hills and woods to use.

geometry: offset
terrain:
  clear: {symbol: "."}
  woods: {symbol: "f", cost: 2}
  hill:  {symbol: "^", cost: 1, defence: 1}
  lake:  {symbol: "~", cost: impassable}
board: |
  . . . . . . . .
   . . . . . . . .
  . f . . . . f .
   . . ^ . ~ . . f
  f . . ~ . ^ . .
   . f . . . . f .
  . . . . . . . .
   . . . . . . . .

pieces:
  king:     {symbol: K, move: 1, hit_points: 4, score: 2000, range: 0}
  horse:    {symbol: H, move: 3, hit_points: 5, score: 300, damage: 3}
  archer:   {symbol: A, move: 1, hit_points: 3, score: 200, damage: 2, range: 2}
  infantry: {symbol: I, move: 1, hit_points: 6, score: 100, damage: 2}
setup: |
  . H A K A H . .
   . I I I . . . .
  . . . . . . . .
   . . . . . . . .
  . . . . . . . .
   . . . . . . . .
  . . . . i i i .
   . . h a k a h .

ending: {score: 2000, turns: 20}
