"""Small games for tests, with rows written side by side, and the notebooks' own functions."""

import ast
import json
import re
from pathlib import Path
from types import SimpleNamespace

from combatlab.wargames import parse_game

TEMPLATE = """\
name: SKETCH
geometry: {geometry}
terrain:
  clear: {{symbol: .}}
  woods: {{symbol: f, cost: 2, defence: 1}}
  lake: {{symbol: "~", cost: impassable}}
board: |
  {board}
pieces:
  king: {{symbol: K, move: 1, hit_points: 4, score: 900}}
  horse: {{symbol: H, move: 2, hit_points: 4, score: 200}}
  infantry: {{symbol: I, move: 1, hit_points: 2, score: 100}}
  gunner: {{symbol: D, move: 0, hit_points: 5, score: 100, range: 2, damage: [0, 0, 2, 4]}}
setup: |
  {setup}
ending: {{{ending}}}
"""


def sketch(setup, board=None, geometry="offset", ending="turns: 14"):
    board = board or re.sub("[A-Za-z]", ".", setup)
    setup, board = (rows.replace("/", "\n  ") for rows in (setup, board))
    return parse_game(TEMPLATE.format(setup=setup, board=board, geometry=geometry, ending=ending))


def notebook(number, **variables):
    """The imports, constants and functions of one of the notebooks, with none of its games played."""
    (path,) = (Path(__file__).parents[2] / "notebooks").glob(f"{number}_*.ipynb")
    cells = ["".join(cell["source"]) for cell in json.loads(path.read_bytes())["cells"] if cell["cell_type"] == "code"]
    for node in ast.parse("\n".join(cells)).body:
        constant = isinstance(node, ast.Assign) and ast.unparse(node.targets[0]).isupper()
        if constant or isinstance(node, ast.Import | ast.ImportFrom | ast.FunctionDef):
            exec(ast.unparse(node), variables)
    return SimpleNamespace(**variables)
