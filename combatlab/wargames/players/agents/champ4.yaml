format: 1
name: "CHAMP4"
about: The genetic algorithm's champion for TANK, as evolve("TANK", seed=0) makes it.
attack:
  weight: 30
  king: 20
  inverse_range: 45
  highest_priority: 102
priority:
  value: 47
  wounds: -45
  location: 55
  scarcity: 6
  damage: 132
  winning: 69
safety:
  weight: 38
  terrain: 96
  friend_range: -56
  enemy_range: -1
  friend_centre: -68
  enemy_centre: 15
  enemy_attackers: -99
  friend_attackers: -42
movement:
  weight: 52
  effort: 26
  room: -66
