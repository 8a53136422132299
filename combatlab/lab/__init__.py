"""What every study shares: seeds, runner, store, statistics, tables, claims, readings and ratings."""

from combatlab.lab.errors import InputError
from combatlab.lab.model import IllegalAction, PlayerError
from combatlab.lab.stats import win_rate
from combatlab.lab.store import read_games
from combatlab.lab.study import Study

__all__ = ["IllegalAction", "InputError", "PlayerError", "Study", "read_games", "win_rate"]
