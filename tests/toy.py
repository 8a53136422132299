"""A tiny study, for testing what all studies share."""

import os
import time

import nbformat
import pandas as pd
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from combatlab.lab import Study
from combatlab.lab.jobs import Job, simulation
from combatlab.lab.parameters import declared_in
from combatlab.lab.seeds import game_seeds


@simulation("toy.dice")
def dice(games, seed, sides=6):
    time.sleep(float(os.environ.get("TOY_SECONDS_A_BATCH", 0)))
    bits = game_seeds(seed, games)
    return pd.DataFrame({"game": games, "roll": bits % sides + 1, "share": bits / 2**64, "word": "NA"})


def job(games=50, seed=0, batch=5, **parameters):
    return Job("dice", dice, parameters, games, seed, batch)


PARAMETERS = """scale = "standard"
seed = 0
games = {"quick": 50, "standard": 100, "paper": 200}
players = ["RAB"]
budgets = [1]
workers = None
out = None"""
STORY = """
from combatlab.lab import Study, claims, stats
from tests.toy import job
study = Study("toy", "01_dice", globals(), players=["RAB", "RAND"])
rolls = study.play([job(games, seed)])
study.claims([claims.statement("rolls are positive", "toy", stats.mean(rolls["roll"]), above=0)])
"""


def toy_study(notebook="01_dice", **given):
    return Study("toy", notebook, {"In": [PARAMETERS], **declared_in(PARAMETERS), **given})


def write_notebook(path, story=STORY):
    cells = [new_markdown_cell("# Dice"), new_code_cell(PARAMETERS, metadata={"tags": ["parameters"]})]
    nbformat.write(new_notebook(cells=[*cells, new_code_cell(story)]), path)
