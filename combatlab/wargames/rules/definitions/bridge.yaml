format: 1
name: BRIDGE
about: >
  An example to copy, and no part of the paper. Raiders (capitals) must cross a river and burn the granary,
  which a garrison defends. If it still stands after 12 turns, the higher score wins.

geometry: square  # or offset, for hexagons
diagonals: yes
terrain:
  field:  {symbol: "."}
  bridge: {symbol: "="}
  ford:   {symbol: "w", cost: 2}
  wall:   {symbol: "#", cost: 1, defence: 1}
  river:  {symbol: "~", cost: impassable}
board: |
  . . . . w . . . . .
  . . . . ~ . . . . .
  . . . . ~ . # . . .
  . . . . = . . . . .
  . . . . ~ . # . . .
  . . . . ~ . . . . .
  . . . . w . . . . .

# A list of damage is the faces of a die. Armour and the terrain's defence are taken off the roll.
# A cost matters only where armies are bought by points.
pieces:
  granary:  {symbol: G, move: 0, hit_points: 12, score: 1000, range: 0}
  rider:    {symbol: R, move: 3, hit_points: 4, score: 150, damage: [1, 2, 3], cost: 12}
  spearman: {symbol: S, move: 2, hit_points: 4, score: 100, damage: [1, 2, 3], armour: 1, cost: 12}
  archer:   {symbol: A, move: 1, hit_points: 2, score: 100, damage: [0, 2, 3], range: 3, cost: 8}
setup: |
  . R . . . . . . . .
  . . . . . . . . . .
  . S . . . . a s . .
  A S . . . . s . r g
  . S . . . . a s . .
  . . . . . . . . . .
  . R . . . . . . . .

ending: {score: 1000, turns: 12}
