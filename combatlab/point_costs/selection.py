"""Choose the model's form and regularisation by cross-validation, then fit it."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from combatlab.lab.errors import InputError
from combatlab.point_costs.matches import DRAW, Floats, Matches, Rows
from combatlab.point_costs.model import Design, Form, Model, Objective

_LADDERS = {
    "spread": tuple(2.0**step for step in range(-7, 6)),
    "curve": (0.0, 0.5, 1.0),
    "power": (0.25, 0.5, 0.75, 1.0, 1.25, 1.5),
    "dice": (0.0, 4.0, 12.0),
}
_MAX_POSITIVE_SPREAD = 4.0  # a factor of 55 either way
_NEW_UNIT_SPREAD = 2.0
# The form is chosen on a sample of about this many counts, so that only the last fit grows with the table.
_SEARCH_CELLS = 2_000_000
_SEARCH_TOLERANCE, _FINAL_TOLERANCE = 0.02, 1e-6


@dataclass(frozen=True)
class _Trial:
    form: Form
    losses: Floats  # of each match, when it was held out
    fits: list[Floats]  # the parameters for each fold

    def beats(self, other: "_Trial", standard_errors: float) -> bool:
        gains = other.losses - self.losses
        return bool(gains.mean() > max(1e-6, standard_errors * gains.std() / np.sqrt(len(gains))))


class _Search:
    """Coordinate descent over forms. Each fit starts from its neighbour's on the same fold."""

    def __init__(self, matches: Matches, fixed: Floats | None):
        self.matches, self.fixed = matches, fixed
        fold = folds(matches)
        self.splits = [(np.flatnonzero(fold != each), np.flatnonzero(fold == each)) for each in np.unique(fold)]
        self.designs: dict[float, Design] = {}
        self.trials: dict[Form, _Trial] = {}

    def trial(self, form: Form, near: _Trial | None = None) -> _Trial:
        if form not in self.trials:
            if form.power not in self.designs:
                self.designs[form.power] = Design(self.matches, form.power, self.fixed)
            objective = Objective(self.designs[form.power], form)
            losses, fits = np.empty(len(self.matches)), []
            for fold, (training, held_out) in enumerate(self.splits):
                fits.append(
                    objective.minimise(training, near.fits[fold] if near else objective.start(), _SEARCH_TOLERANCE)[0]
                )
                losses[held_out] = objective.per_row(fits[-1], held_out)[:, 0]
            self.trials[form] = _Trial(form, losses, fits)
        return self.trials[form]

    def walk(self, start: _Trial, choice: str) -> _Trial:
        """Move along one choice's ladder while the held-out loss falls."""
        ladder = _LADDERS[choice]
        if choice == "spread" and start.form.positive:
            ladder = ladder[: ladder.index(_MAX_POSITIVE_SPREAD) + 1]
        here, best = ladder.index(getattr(start.form, choice)), start
        for rungs in (ladder[here + 1 :], ladder[:here][::-1]):
            for rung in rungs:
                change: dict[str, Any] = {choice: rung}
                trial = self.trial(replace(start.form, **change), best)
                if not trial.beats(best, 0):
                    break
                best = trial
            if best is not start:
                break
        # A plainer form gives steadier costs, so another must win by more than chance.
        return best if choice == "spread" or best.beats(start, 1) else start

    def descend(self, form: Form, choices: list[str]) -> _Trial:
        best = self.trial(form)
        for _ in range(2):
            for choice in choices:
                best = self.walk(best, choice)
        return best

    def best(self) -> _Trial:
        if self.fixed is not None:  # a fixed price is per copy and positive
            return self.descend(Form(spread=_NEW_UNIT_SPREAD), ["curve", "dice"])
        stacks = ["power"] if max(self.matches.first.max(), self.matches.second.max()) > 1 else []
        positive = self.descend(Form(), ["spread", "curve", *stacks, "dice"])
        signed = self.descend(Form(curve=1.0, positive=False), ["spread", *stacks])
        return signed if signed.beats(positive, 0) else positive


def fit_model(matches: Matches, form: Form | None = None, fixed: Floats | None = None) -> Model:
    """Fit `form`, or the form that best predicts held-out matches. `fixed` has a price to keep, or NaN, per unit."""
    if len(matches) < 2 or (matches.result == DRAW).all() or not matches.lists_with().any():
        raise InputError("costs need at least two matches, some units, and a match that was not a draw")
    sample = matches.sample(max(5_000, _SEARCH_CELLS // max(len(matches.units), 40)))
    if form is None:
        form = _Search(sample, fixed).best().form
    objective = Objective(Design(matches, form.power, fixed), form)
    rows, start = np.arange(len(matches)), objective.start()
    if len(sample) < len(matches):
        start = objective.minimise(rows[:: len(matches) // len(sample)].copy(), start, _SEARCH_TOLERANCE)[0]
    # A large table has narrow intervals, and a gain of 0.001 is a twentieth of a standard error.
    return Model(objective, *objective.minimise(rows, start, _FINAL_TOLERANCE if sample is matches else 1e-3))


def folds(matches: Matches) -> Rows:
    """A fold for each match. Rematches share one, in either seat order, or a fit would be tested on what it saw."""
    generator = np.random.default_rng(0)
    key = generator.integers(1, 2**20, len(matches.units)).astype(np.float64)
    pairs = np.sort([(side * key).sum(axis=1) for side in (matches.first, matches.second)], axis=0)
    _, first_seen, pairing = np.unique(pairs[0] + 1j * pairs[1], return_index=True, return_inverse=True)
    # Numbering by first appearance makes the folds the same in any order of the columns.
    group = np.argsort(np.argsort(first_seen))[pairing] if len(first_seen) >= 50 else np.arange(len(matches))
    return generator.permutation(group.max() + 1)[group] % (10 if len(matches) < 1000 else 5)
