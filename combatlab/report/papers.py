"""The four papers as the report and the README introduce them, and what a folder of results says of each."""

import re
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from combatlab.lab.claims import Claim, Conclusion
from combatlab.lab.files import PUBLISHED
from combatlab.lab.records import read_records


class Paper(NamedTuple):
    short: str
    title: str = ""
    question: str = ""
    figure: str = ""  # the one that shows the answer
    caption: str = ""
    roman: bool = False  # whether it numbers its tables I, II, III
    terms: tuple[tuple[str, str], ...] = ()


PAPERS = {
    "abstract-combat": Paper(
        "Abstract combat",
        "Kovarsky and Buro: Heuristic Search Applied to Abstract Combat Games",
        "When both sides move at once, does randomised alpha-beta (RAB) beat plain alpha-beta (AB)?",
        "extra_rab_against_ab.png",
        "RAB's win ratio against AB under the plain reading and the two that fit best, beside the paper's.",
        terms=(
            ("AB", "alpha-beta search, in which one side is taken to move first in each round"),
            ("RAB", "randomised alpha-beta, in which a coin decides who moves first"),
            ("MC", "Monte Carlo: judging a move by random games that follow it"),
            ("LP", "solving the next round as a matrix game, by linear programming"),
            ("RAND", "random orders"),
            ("EQ, NET", "our own searches, which solve each round as a matrix game; NET has a trained network"),
            ("3v3, 4v4", "the number of units on each side"),
        ),
    ),
    "step": Paper(
        "STEP",
        "Long, Perez-Liebana and Samothrakis: STEP, A Framework for Automated Point Cost Estimation",
        "Do point costs that are fitted to match results by equilibrated least squares (ELS) balance a war game?",
        "table_4_wizard_wars_balance_loss.png",
        "The Balance Loss of Wizard Wars at the paper's printed costs and at ours, with the share of draws.",
        roman=True,
        terms=(
            ("Balance Loss", "how far the factions are from winning half of their games; 0 is fair"),
            ("LS, E", "least squares and the elastic net, regressions of the result on the counts of units"),
            ("ELS", "least squares after equilibration, which keeps the matches that clever players might choose"),
            ("BE, EE, EBE", "the elastic net with bounds on the costs, after equilibration, and with both"),
            ("noise floor", "the Balance Loss that luck alone gives a fair game"),
            ("MCTS", "Monte Carlo tree search"),
        ),
    ),
    "robocode": Paper(
        "Robocode",
        "Lu: Analysis of Robocode Robot Adaptive Confrontation Based on Zero-Sum Game",
        "Does a tank that searches a game tree and predicts arcs beat Robocode's sample robots?",
        "extra_readings_verdict.png",
        "The robot's share of the points under several readings of the paper, beside the paper's own.",
        roman=True,
        terms=(("TestRobot", "the paper's robot"), ("melee", "a battle of all against all")),
    ),
    "simple-war-games": Paper(
        "Simple War Games",
        "Kaiser: Learning to Play Complex Games",
        "Does a genetic algorithm (GA) breed, by self-play, a specialist for each game of a class?",
        "fig_5_2_place_among_repeats.png",
        "The champions' wins at their own games in each of our evolutions, beside the paper's clean sweep.",
        terms=(
            ("WAR", "the paper's player, which weighs the opinions of its advisors"),
            ("GA", "the genetic algorithm that evolves those weights"),
            ("champion", "the best weights at the end of a run of the GA"),
        ),
    ),
}
_ROMAN = ("", "I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX")


class Exhibit(NamedTuple):
    """The files of one figure or table. What goes beyond the paper has no `number`."""

    number: str
    subject: str
    notebook: str
    files: dict[str, str]  # by what they hold, such as "picture"


class Results:
    """What the notebooks wrote into one paper's folder."""

    def __init__(self, folder: Path) -> None:
        self.name, self.records = folder.name, read_records(folder)
        self.paper = PAPERS.get(self.name, Paper(self.name.capitalize()))
        self.files = {file: record.notebook for record in self.records for file in record.files}
        self.claims: list[Claim] = [claim for record in self.records for claim in record.claims]
        self.findings = [(text, record.notebook) for record in self.records for text in record.findings]
        conclusions = (conclusion for record in self.records for conclusion in record.conclusions)
        self.conclusions: list[Conclusion] = sorted(conclusions, key=lambda conclusion: conclusion.rank)
        # It is missing where only some of the paper's notebooks were run.
        self.headline = next((conclusion for conclusion in self.conclusions if conclusion.rank == 0), None)

    def published(self, table: str) -> dict[str, str]:
        """The published verdict on each of the `claims` or `conclusions`, by its text."""
        file = PUBLISHED / self.name / f"{table}.csv"
        return dict(pd.read_csv(file, index_col=0)["verdict"]) if file.exists() else {}

    def exhibits(self) -> list[Exhibit]:
        found: dict[str, Exhibit] = {}
        for file, notebook in self.files.items():
            path = Path(file)
            if path.parent.name != "data":
                exhibit = found.setdefault(path.stem, Exhibit(*self._title(path.stem), notebook, {}))
                kind = {".png": "picture", ".csv": "table", ".tex": "LaTeX"}.get(path.suffix, path.suffix[1:].upper())
                exhibit.files["numbers" if path.parent.name == "numbers" else kind] = file
        return [found[stem] for stem in sorted(found)]

    def _title(self, stem: str) -> tuple[str, str]:
        """`fig_04ab_rab_budget` is ("Figure 4 A, B", "rab budget"), and `fig_3_05_moves` is Figure 3.5."""
        match = re.match(r"(fig|table)_(\d+(?:_\d+)?)([a-z]*)_(.*)", stem)
        if not match:
            return "", stem.removeprefix("extra_").replace("_", " ")
        kind, digits, panels, subject = match.groups()
        number = ".".join(str(int(part)) for part in digits.split("_"))
        if kind == "table" and self.paper.roman and number in map(str, range(len(_ROMAN))):
            number = _ROMAN[int(number)]
        title = f"{'Figure' if kind == 'fig' else 'Table'} {number} {', '.join(panels.upper())}"
        return title.strip(), subject.replace("_", " ")
