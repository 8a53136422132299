"""The black box, and the ways in which army lists are drawn."""
