"""Players and ways of training that go beyond the paper."""
