"""The designer's loop: play, fit, search over whole-number prices, and judge them on fresh games."""
