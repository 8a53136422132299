"""The parameters of the notebook on bringing an agent."""

from typing import Annotated

from combatlab.lab.settings import Games, Settings, whole


class OwnAgent(Settings):
    paper = "tour"
    notebook = "50_your_own_agent"
    scales = {
        "quick": {"games": 4, "budget": 1000, "training_rounds": 40, "test_games": 50},
        "paper": {"games": 400, "training_rounds": 1000, "test_games": 2000},
    }

    games: Games = 30
    budget: Annotated[int, whole(1, 1_000_000)] = 4000
    training_rounds: Annotated[int, whole(5, 1_000_000)] = 100
    test_games: Games = 200
