format: 1
name: TANK
from_the_paper: >
  Two companies of armoured vehicles, 14 pieces a side of 7 types, some of which cannot move; attacks that may do
  anything from nothing to a kill; an end only after 14 turns or when a side has no pieces.
reconstructed: >
  The board, the terrain, the setup, and every number of every piece. They are meant to give a game of about the
  paper's size: 10^10 options a turn, and 16 plies.

geometry: offset
terrain:
  clear: {symbol: "."}
  woods: {symbol: "f", cost: 2, defence: 1}
  town:  {symbol: "t", cost: 1, defence: 2}
  marsh: {symbol: "m", cost: 3}
  lake:  {symbol: "~", cost: impassable}
board: |
  . . . . . . . . . . . .
   . f . . . . . . . f . .
  . . . . . . . . . . . .
   . . f . . . . . t . . .
  . f f . . m . . . . f .
   . . . t . ~ ~ . . . . .
  . . . . . ~ ~ . t . . .
   . f . . . . m . . f f .
  . . . t . . . . . f . .
   . . . . . . . . . . . .
  . . f . . . . . . . f .
   . . . . . . . . . . . .

pieces:
  heavy tank:     {symbol: H, move: 2, hit_points: 4, score: 500, range: 3, damage: [0, 2, 3, 4, 5, 6], armour: 1}
  tank destroyer: {symbol: D, move: 2, hit_points: 2, score: 400, range: 4, damage: [0, 2, 3, 4, 5, 6]}
  medium tank:    {symbol: M, move: 2, hit_points: 3, score: 300, range: 3, damage: [0, 1, 2, 3, 4, 5], armour: 1}
  artillery:      {symbol: A, move: 0, hit_points: 2, score: 300, range: 6, damage: [0, 0, 0, 2, 3, 5]}
  light tank:     {symbol: L, move: 3, hit_points: 3, score: 200, range: 2, damage: [0, 1, 2, 2, 3, 4]}
  anti-tank gun:  {symbol: G, move: 0, hit_points: 2, score: 200, range: 4, damage: [0, 1, 2, 3, 4, 5]}
  scout car:      {symbol: S, move: 4, hit_points: 2, score: 100, range: 1, damage: [0, 1, 1, 2, 2, 3]}
setup: |
  . . . . . A . . . . . .
   . . D H . . . H D . . .
  . S L M G M . M G M L .
   . . . . . . . . . . . .
  . . . . . . . . . . . .
   . . . . . . . . . . . .
  . . . . . . . . . . . .
   . . . . . . . . . . . .
  . . . . . . . . . . . .
   . l m g m . m g m l s .
  . . . d h . . . h d . .
   . . . . . . a . . . . .

ending: {turns: 14}
