"""The paper's players: WAR with its advisors and weights, and the random player. Ours is in `extra`."""
