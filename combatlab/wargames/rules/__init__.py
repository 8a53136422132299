"""The class of games: definitions, and the kernels that play them. Nothing here knows who plays."""
