format: 1
name: "CHAMP2"
about: The genetic algorithm's champion for KING, as evolve("KING", seed=0) makes it.
attack:
  weight: -44
  king: -97
  inverse_range: 108
  highest_priority: -33
priority:
  value: 21
  wounds: -79
  location: 77
  scarcity: 65
  damage: 124
  winning: 48
safety:
  weight: 58
  terrain: -37
  friend_range: 4
  enemy_range: -101
  friend_centre: -28
  enemy_centre: 6
  enemy_attackers: -109
  friend_attackers: 18
movement:
  weight: 1
  effort: 30
  room: -35
