format: 1
name: "CHAMP1"
about: The genetic algorithm's champion for SIMPLE, as evolve("SIMPLE", seed=0) makes it.
attack:
  weight: 11
  king: 19
  inverse_range: 11
  highest_priority: 60
priority:
  value: 61
  wounds: 34
  location: -9
  scarcity: 26
  damage: 48
  winning: 78
safety:
  weight: 35
  terrain: -8
  friend_range: -20
  enemy_range: -23
  friend_centre: 1
  enemy_centre: -13
  enemy_attackers: -30
  friend_attackers: -11
movement:
  weight: 17
  effort: -21
  room: 36
