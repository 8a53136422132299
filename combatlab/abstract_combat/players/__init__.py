"""The paper's five players, and a user's own. Ours are in `extra`."""
