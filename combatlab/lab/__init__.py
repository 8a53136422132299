"""What every study shares: seeds, runner, store, statistics, tables, claims, readings and ratings."""

from typing import TYPE_CHECKING

from combatlab.lab.lazy import lazily

if TYPE_CHECKING:
    from combatlab.lab.contest import PlayerError
    from combatlab.lab.errors import InputError
    from combatlab.lab.jobs import Job, simulation
    from combatlab.lab.kernels import IllegalAction, OutOfSteps
    from combatlab.lab.stats import win_rate
    from combatlab.lab.store import read_games
    from combatlab.lab.study import Study

__all__ = [
    "IllegalAction",
    "InputError",
    "Job",
    "OutOfSteps",
    "PlayerError",
    "Study",
    "read_games",
    "simulation",
    "win_rate",
]
__getattr__, __dir__ = lazily(__name__, __file__)
