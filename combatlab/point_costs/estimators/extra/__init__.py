"""Beyond the paper: a likelihood model of win, draw and loss, and the synergies that it misses."""
