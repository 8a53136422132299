"""The paper's players. Ours are in `extra`."""
