"""The robots: the paper's TestRobot, its six opponents, and a user's own."""
