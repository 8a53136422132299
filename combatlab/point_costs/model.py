"""Our model, fitted in the form that cross-validation chooses. `likelihood` has the equations.

Rematches, between the same two lists, share whatever the costs miss about that pairing. So they share a fold, and each
counts for less.
"""

from dataclasses import dataclass, replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from combatlab.lab.errors import InputError
from combatlab.point_costs.likelihood import Design, Form, Objective, Prior
from combatlab.point_costs.matches import DRAW, LOSS, WIN, Floats, Matches, Rows, checked_matches, totals

_LADDERS = {
    "spread": tuple(2.0**step for step in range(-7, 6)),
    "curve": (0.0, 0.5, 1.0),
    "power": (0.25, 0.5, 0.75, 1.0, 1.25, 1.5),
    "dice": (0.0, 4.0, 12.0),
}
_MAX_POSITIVE_SPREAD = 4.0  # a factor of 55 either way
_SPREAD_ABOUT_A_PRIOR = 0.125
_MATCHES_TO_RULE_OUT_UPSETS = 500
_CONFIDENCES = (0.9, 0.75, 0.6, 0.4, 0.2)
_CLEAR_GAIN = 3.0  # in log likelihood: held-out results 20 times as likely
# The form is chosen on a sample of about this many counts, so that only the last fit grows with the table.
_SEARCH_CELLS = 2_000_000
_SEARCH_TOLERANCE, _FINAL_TOLERANCE = 0.02, 1e-6
_FREE_FORM = Form(spread=2.0)
_PRESUMED, _PRESUMPTION = 0.5, 4  # few pairings cannot show their correlation: add this one, with this many pairings
_WORTH_HEEDING = 1.25  # rematches that would widen a variance by less than this factor count as independent


class Forecasts(NamedTuple):
    """Held-out matches, and the chances that were given to a loss, a draw and a win in each."""

    matches: Matches
    chances: Floats
    weights: Floats | float = 1.0


@dataclass(frozen=True, eq=False)
class Model:
    """A fitted model."""

    objective: Objective
    parameters: Floats
    hessian: Floats
    confidence: float  # margins are multiplied by this to predict
    cross_validated: Forecasts | None  # if cross-validation chose the form

    @property
    def form(self) -> Form:
        return self.objective.form

    @property
    def matches(self) -> Matches:
        """The matches that it was fitted to."""
        return self.objective.design.matches

    def chances(self, matches: Matches) -> Floats:
        """A row per match: the first side's chance of a loss, a draw and a win."""
        tempered = self.objective.tempered(self.parameters, self.confidence)
        return self.objective.chances(tempered, np.arange(len(matches)), self.objective.design.read(matches))

    def first_side_score(self) -> float:
        """The first side's expected result between lists of equal strength, in average conditions."""
        nothing, usual = np.zeros((1, len(self.matches.units))), self.matches.conditions.mean(axis=0, keepdims=True)
        even = Matches(self.matches.units, nothing, nothing, [WIN], conditions=usual)
        return float(self.chances(even)[0] @ [LOSS, DRAW, WIN])

    def costs(self, parameters: Floats | None = None) -> Floats:
        """Positive costs, on no particular scale: the fitted ones, or those of each row of `parameters`."""
        worth = self.objective.worth(self.parameters if parameters is None else parameters)
        if not self.form.positive:
            worth = self._made_positive(worth)
        if self.form.power == 1:
            return worth
        # When copies do not simply add up, a copy is priced at its average worth in the stacks that were fielded.
        copies = 2 * len(self.matches) * self.matches.average_list()
        return worth * np.divide(self.objective.design.totals, copies, out=np.ones(len(copies)), where=copies > 0)

    def _made_positive(self, worth: Floats) -> Floats:
        best, stack = self.objective.worth(self.parameters), self.objective.design.stack
        if equal_sizes(self.matches):
            # Only differences show, so the level is a convention: the weakest unit costs half of the strongest.
            fielded = best[self.objective.design.lists > 0]
            shift = max(np.ptp(fielded), 1e-6) - fielded.min()
            best, worth = best + shift, worth + shift
        # A smooth floor keeps the order of units that seem worthless or worse.
        floor = max(0.02 * np.sqrt(np.mean((best * stack) ** 2)), 1e-9) / stack
        return (worth + np.hypot(worth, 2 * floor)) / 2


def equal_sizes(matches: Matches) -> bool:
    """Whether the two sides nearly always fielded the same number of units, as in a draft."""
    return bool(np.mean(matches.first.sum(axis=1) == matches.second.sum(axis=1)) > 0.99)


class _Trial(NamedTuple):
    form: Form
    losses: Floats  # of each match, when it was held out
    fits: list[Floats]  # the parameters for each fold

    def gain(self, other: "_Trial") -> float:
        return float(other.losses.sum() - self.losses.sum())

    def clearly_beats(self, plainer: "_Trial") -> bool:
        """A plainer form gives steadier costs, so another must win by more than chance."""
        standard_error = (plainer.losses - self.losses).std() * np.sqrt(len(self.losses))
        return self.gain(plainer) > max(_CLEAR_GAIN, 1.5 * standard_error)


class _Search:
    """Coordinate descent over forms. Each fit starts from its neighbour's on the same fold."""

    def __init__(self, matches: Matches, prior: Prior | None, seats: bool, weights: Floats):
        self.matches, self.prior, self.weights = matches, prior, weights
        fold = folds(matches, 50 if weights.min() == 1 else 5)
        self.splits = [(np.flatnonzero(fold != each), np.flatnonzero(fold == each)) for each in np.unique(fold)]
        self.design = cache(lambda power: Design(matches, power, prior, seats, weights))
        self.trials: dict[Form, _Trial] = {}

    def trial(self, form: Form, near: _Trial | None = None) -> _Trial:
        if form not in self.trials:
            objective = Objective(self.design(form.power), form)
            fits: list[Floats] = []
            for fold, (training, _) in enumerate(self.splits):
                fresh = fits[0] if fits and objective.is_large else objective.start()
                fits.append(objective.minimise(training, near.fits[fold] if near else fresh, _SEARCH_TOLERANCE)[0])
            self.trials[form] = _Trial(form, self._held_out_losses(objective, fits, 1.0), fits)
        return self.trials[form]

    def _held_out_losses(self, objective: Objective, fits: list[Floats], confidence: float) -> Floats:
        losses = np.empty(len(self.matches))
        for fit, (_, rows) in zip(fits, self.splits, strict=True):
            losses[rows] = objective.likelihood(objective.tempered(fit, confidence), rows, 0)[1][:, 0]
        return self.weights * losses

    def calibrate(self, trial: _Trial, all_matches: int) -> tuple[float, Forecasts]:
        """The confidence, and the forecasts at it. A fit to few matches is too sure; held-out ones say by how much."""
        objective = Objective(self.design(trial.form.power), trial.form)
        losses = {each: self._held_out_losses(objective, trial.fits, each).sum() for each in _CONFIDENCES}
        best = min(losses, key=losses.__getitem__)
        excess = 1 - best if trial.losses.sum() - losses[best] > _CLEAR_GAIN else 0
        # Overconfidence falls with the number of matches, and the last fit sees more than any fold's did.
        confidence = 1 - excess * len(self.splits[0][0]) / all_matches
        chances = np.empty((len(self.matches), 3))
        for fit, (_, rows) in zip(trial.fits, self.splits, strict=True):
            chances[rows] = objective.chances(objective.tempered(fit, confidence), rows, objective.design.table)
        return confidence, Forecasts(self.matches, chances, self.weights)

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
                if trial.gain(best) < _SEARCH_TOLERANCE:
                    break
                best = trial
            if best is not start:
                break
        if choice == "spread":
            return best if best.gain(start) > _CLEAR_GAIN or not start.form.positive else start
        return best if best.clearly_beats(start) else start

    def descend(self, form: Form, choices: list[str]) -> _Trial:
        best = self.trial(form)
        for _ in range(2):
            for choice in choices:
                best = self.walk(best, choice)
        return best

    def best(self) -> _Trial:
        luck = ["dice"] if self.weights.sum() >= _MATCHES_TO_RULE_OUT_UPSETS else []
        if self.prior:  # a known worth is per copy and positive
            return self.descend(Form(spread=_SPREAD_ABOUT_A_PRIOR), ["spread", "curve", *luck])
        stacks = ["power"] if max(self.matches.first.max(), self.matches.second.max()) > 1 else []
        positive = self.descend(Form(), ["spread", "curve", *stacks, *luck])
        signed = self.descend(Form(curve=1.0, positive=False), ["spread", *stacks])
        # In a draft the level of the costs hardly shows, and the signed form sets it by a stated convention.
        preferred, other = (signed, positive) if equal_sizes(self.matches) else (positive, signed)
        return other if other.gain(preferred) > _CLEAR_GAIN else preferred


def fit_model(
    matches: Matches,
    form: Form | None = None,
    prior: Prior | None = None,
    seats: bool = True,
    independent: bool = False,
) -> Model:
    """Fit `form`, or the form that best predicts held-out matches.

    Without `seats` it makes no difference which side is listed first. Rematches that tend to end alike count for
    less, unless all matches are known to be `independent`.
    """
    if len(checked_matches(matches)) < 2 or (matches.result == DRAW).all() or not matches.lists_with().any():
        raise InputError("costs need at least two matches, some units, and a match that was not a draw")
    sample = matches.sample(max(5_000, _SEARCH_CELLS // max(len(matches.units), 40)))
    weigh = (lambda some: np.ones(len(some))) if independent else rematch_weights
    weights, confidence, held_out = weigh(matches), 1.0, None
    if form is None:
        search = _Search(sample, prior, seats, weights if sample is matches else weigh(sample))
        best = search.best()
        form = best.form
        confidence, held_out = search.calibrate(best, len(matches))
    objective = Objective(Design(matches, form.power, prior, seats, weights), form)
    rows, start = np.arange(len(matches)), objective.start()
    if len(sample) < len(matches):
        start = objective.minimise(rows[:: len(matches) // len(sample)].copy(), start, _SEARCH_TOLERANCE)[0]
    # A large table has narrow intervals, and a gain of 0.001 is a twentieth of a standard error.
    parameters, hessian = objective.minimise(rows, start, _FINAL_TOLERANCE if sample is matches else 1e-3)
    return Model(objective, parameters, hessian, confidence, held_out)


def folds(matches: Matches, fewest_pairings: int = 50) -> Rows:
    """A fold for each match. Rematches share one, in either seat order, or a fit would be tested on what it saw."""
    generator = np.random.default_rng(0)
    pairing, _ = pairings(matches, generator)
    group = pairing if pairing.max() + 1 >= fewest_pairings else np.arange(len(matches))
    return generator.permutation(group.max() + 1)[group] % (10 if len(matches) < 1000 else 5)


def pairings(matches: Matches, generator: np.random.Generator) -> tuple[Rows, Floats]:
    """Each match's pairing, and 1 or -1 for its seat order.

    Numbering by first appearance makes the pairings the same in any order of the columns.
    """
    key = generator.integers(1, 2**20, len(matches.units)).astype(np.float64)
    first, second = (np.einsum("mu,u->m", side, key) for side in (matches.first, matches.second))
    codes = np.minimum(first, second) + 1j * np.maximum(first, second)
    _, first_seen, pairing = np.unique(codes, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first_seen))[pairing], np.where(first <= second, 1.0, -1.0)


def rematch_weights(matches: Matches) -> Floats:
    """What each match counts for: 1 / (1 + (m - 1) r) in a pairing of m whose results have the correlation r."""
    pairing, seat = pairings(matches, np.random.default_rng(0))
    sizes, whole = np.bincount(pairing), np.ones(len(matches))
    if sizes[pairing].mean() < _WORTH_HEEDING:
        return whole
    objective, rows = Objective(Design(matches, 1.0), _FREE_FORM), np.arange(len(matches))
    parameters, _ = objective.minimise(rows, objective.start(), _SEARCH_TOLERANCE)
    surprise = seat * objective.likelihood(parameters, rows, 0)[1][:, 1]
    squares = totals(pairing, surprise**2)
    # The fit takes up this share of each pairing's surprise.
    fitted = min(0.9, (np.count_nonzero(matches.lists_with()) + 1) / len(sizes))
    shared = (totals(pairing, surprise) ** 2 / (1 - fitted) - squares).sum() / max(squares @ (sizes - 1), 1e-12)
    evidence = (1 - fitted) * np.count_nonzero(sizes > 1)
    correlation = np.clip((evidence * shared + _PRESUMPTION * _PRESUMED) / (evidence + _PRESUMPTION), 0, 1)
    widening = 1 + (sizes[pairing] - 1) * correlation
    return 1 / widening if widening.mean() >= _WORTH_HEEDING else whole
