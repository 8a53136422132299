"""The robots: the paper's TestRobot with its tree and its geometry, its six opponents, and a user's own."""
