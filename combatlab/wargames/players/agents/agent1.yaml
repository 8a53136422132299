format: 1
name: AGENT1
about: The baseline. The paper says that it attacks with no thought for safety; the numbers are ours.
attack:
  weight: 100
  king: 50
  inverse_range: 50
  highest_priority: 100
priority:
  value: 50
  wounds: 50
  location: 10
  scarcity: 10
  damage: 50
  winning: 100
safety:
  weight: 0
  terrain: 0
  friend_range: 0
  enemy_range: 0
  friend_centre: 0
  enemy_centre: 0
  enemy_attackers: 0
  friend_attackers: 0
movement:
  weight: 0
  effort: 0
  room: 0
