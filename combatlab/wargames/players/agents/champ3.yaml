format: 1
name: "CHAMP3"
about: The genetic algorithm's champion for CHESSLIKE, as evolve("CHESSLIKE", seed=0) makes it.
attack:
  weight: 92
  king: -31
  inverse_range: 9
  highest_priority: 112
priority:
  value: 53
  wounds: 37
  location: 103
  scarcity: 18
  damage: 97
  winning: 63
safety:
  weight: 90
  terrain: 14
  friend_range: 27
  enemy_range: 43
  friend_centre: 8
  enemy_centre: -108
  enemy_attackers: -59
  friend_attackers: 91
movement:
  weight: 2
  effort: -3
  room: 32
