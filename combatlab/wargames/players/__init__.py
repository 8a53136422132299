"""The paper's players: WAR with its advisors and weights, the random player, and the genetic algorithm."""
