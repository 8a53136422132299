"""Beyond the paper: exact values of small battles, and best responses to a player."""
