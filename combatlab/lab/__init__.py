"""What every study shares: seeds, runner, store, statistics, plot style and claims."""

from combatlab.lab.errors import InputError
from combatlab.lab.store import read_games
from combatlab.lab.study import Study

__all__ = ["InputError", "Study", "read_games"]
