format: 1
name: "CHAMPION"
attack:
  weight: 62
  king: -58
  inverse_range: 63
  highest_priority: 193
priority:
  value: 60
  wounds: 42
  location: 4
  scarcity: -20
  damage: 89
  winning: 138
safety:
  weight: 67
  terrain: 72
  friend_range: 21
  enemy_range: -12
  friend_centre: -101
  enemy_centre: -75
  enemy_attackers: -11
  friend_attackers: 62
movement:
  weight: -60
  effort: 21
  room: 0
