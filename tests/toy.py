"""A tiny study, for testing what all studies share."""

import os
import time
from typing import Annotated

import nbformat
import pandas as pd
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from combatlab.lab.jobs import Job, simulation
from combatlab.lab.seeds import game_seeds
from combatlab.lab.settings import Games, Settings, one_of


@simulation(version=1)
def dice(games, seed, sides=6):
    time.sleep(float(os.environ.get("TOY_SECONDS_A_BATCH", 0)))
    bits = game_seeds(seed, games)
    return pd.DataFrame({"game": games, "roll": bits % sides + 1, "share": bits / 2**64, "word": "NA"})


def job(games=50, seed=0, batch=5, **parameters):
    return Job("dice", dice, parameters, games, seed, batch)


class Toy(Settings):
    paper = "toy"
    notebook = "01_dice"
    scales = {"quick": {"games": 50}, "standard": {"games": 100}, "paper": {"games": 200}}  # noqa: RUF012
    games: Games
    players: tuple[Annotated[str, one_of("player", ["RAB", "RAND"])], ...] = ("RAB",)
    budgets: tuple[int, ...] = (1,)


PARAMETERS = 'scale = "standard"\nseed = 0\ngames = None\nplayers = None\nbudgets = None\nworkers = None\nout = None'
STORY = """
from combatlab.lab import Study, claims, stats
from tests.toy import Toy, job
settings = Toy.from_notebook(globals())
study = Study(settings)
rolls = study.play([job(settings.games, settings.seed)])
study.claims([claims.statement("rolls are positive", "toy", stats.mean(rolls["roll"]), above=0)])
"""


def write_notebook(path, story=STORY):
    cells = [new_markdown_cell("# Dice"), new_code_cell(PARAMETERS, metadata={"tags": ["parameters"]})]
    metadata = {
        "combatlab": {"paper": "toy", "settings": "tests.toy:Toy"},
        "kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"},
    }
    nbformat.write(new_notebook(cells=[*cells, new_code_cell(story)], metadata=metadata), path)
