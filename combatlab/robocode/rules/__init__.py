"""The rules of Robocode. `tick.py` is the place to start."""
