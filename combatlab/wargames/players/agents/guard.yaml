format: 1
name: GUARD
about: The second seed of the genetic algorithm, which the paper does not describe. Ours keeps formation and takes cover.
attack:
  weight: 50
  king: 20
  inverse_range: 50
  highest_priority: 100
priority:
  value: 30
  wounds: 30
  location: 50
  scarcity: 10
  damage: 80
  winning: 100
safety:
  weight: 50
  terrain: 50
  friend_range: -30
  enemy_range: 0
  friend_centre: -30
  enemy_centre: -40
  enemy_attackers: -50
  friend_attackers: 20
movement:
  weight: 20
  effort: -10
  room: 10
