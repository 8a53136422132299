format: 1
name: CHESSLIKE
from_the_paper: The name, and the remark that in chess every piece has one hit point and every attack eliminates.
reconstructed: >
  Everything else. The board, the setup and the scores are those of chess. Pieces of this class differ in
  how far they move, not in which direction, and they capture from an adjacent cell.

geometry: square
diagonals: no
terrain:
  clear: {symbol: "."}
board: |
  . . . . . . . .
  . . . . . . . .
  . . . . . . . .
  . . . . . . . .
  . . . . . . . .
  . . . . . . . .
  . . . . . . . .
  . . . . . . . .

pieces:
  king:   {symbol: K, move: 1, hit_points: 1, score: 4000}
  queen:  {symbol: Q, move: 4, hit_points: 1, score: 900}
  rook:   {symbol: R, move: 3, hit_points: 1, score: 500}
  bishop: {symbol: B, move: 2, hit_points: 1, score: 300}
  knight: {symbol: N, move: 2, hit_points: 1, score: 300}
  pawn:   {symbol: P, move: 1, hit_points: 1, score: 100}
setup: |
  R N B K Q B N R
  P P P P P P P P
  . . . . . . . .
  . . . . . . . .
  . . . . . . . .
  . . . . . . . .
  p p p p p p p p
  r n b k q b n r

ending: {score: 4000, turns: 20}
