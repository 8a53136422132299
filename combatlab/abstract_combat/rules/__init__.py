"""The game, and nothing about who plays it."""
