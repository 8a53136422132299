"""What only users' copies of released notebooks call."""

from collections.abc import Sequence

import pandas as pd

from combatlab.lab import tables
from combatlab.lab.jobs import Play
from combatlab.wargames.experiments import champions
from combatlab.wargames.settings import Evolution


def tabulated(summary: pd.DataFrame, rows: str | Sequence[str], columns: str, spec: str = ".2f") -> pd.DataFrame:
    """`tables.grid`, with each row's smallest sample as `n`."""
    table = tables.grid(summary, rows, columns, spec)
    table["n"] = summary.groupby(table.index.names, sort=False)["n"].min()
    return table.rename_axis(index=["game" if key == "war_game" else key for key in table.index.names])


def play_offs(history: pd.DataFrame, settings: Evolution, play: Play) -> champions.Champions:
    return champions.winners(history, play(champions.play_off_jobs(history, settings), "play-offs"), settings)
