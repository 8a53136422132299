"""The robots: the paper's TestRobot, its six opponents, our Surfer, and a user's own."""
