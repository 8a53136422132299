def untimed(games):
    """The rows of `play_games` without the seconds, which are all that a seed does not repeat."""
    return games.drop(columns=["seconds", "opponent_seconds"])
