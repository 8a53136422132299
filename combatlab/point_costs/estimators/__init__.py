"""Costs from match results: the paper's regressions and equilibration. `extra` holds our own model."""
