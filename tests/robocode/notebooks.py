"""The functions and constants that a notebook defines, for tests, and the recordings of the real engine."""

import ast
import json
from importlib import resources
from pathlib import Path
from types import SimpleNamespace

DATA = resources.files("combatlab.robocode") / "data"


def defined_in(number, **variables):
    (file,) = (Path(__file__).parents[2] / "notebooks").glob(f"{number}_*.ipynb")
    cells = [cell for cell in json.loads(file.read_bytes())["cells"] if cell["cell_type"] == "code"]
    statements = [statement for cell in cells for statement in ast.parse("".join(cell["source"])).body]
    kept = [
        each
        for each in statements
        if isinstance(each, ast.Import | ast.ImportFrom | ast.FunctionDef)
        or (isinstance(each, ast.Assign) and ast.unparse(each.targets[0]).isupper())
    ]
    exec(compile(ast.Module(kept, []), file.name, "exec"), variables)
    return SimpleNamespace(**variables)
