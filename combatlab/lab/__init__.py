"""What every study shares: seeds, runner, store, statistics, tables, claims, readings and ratings."""

from typing import TYPE_CHECKING

from combatlab import lazily

if TYPE_CHECKING:
    from combatlab.lab.contest import PlayerError
    from combatlab.lab.errors import InputError
    from combatlab.lab.jobs import Job, simulation
    from combatlab.lab.kernels import IllegalAction, OutOfSteps
    from combatlab.lab.stats import win_rate
    from combatlab.lab.store import read_games
    from combatlab.lab.study import Study

__getattr__, __dir__, __all__ = lazily(__name__, __file__)
