"""What a price list says beside its prices: how well the model predicts, what it misses, and what it cannot tell."""

import difflib
from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import connected_components

from combatlab.lab.stats import mean, proportion
from combatlab.lab.tables import cell
from combatlab.point_costs import intervals
from combatlab.point_costs.likelihood import Form, solve
from combatlab.point_costs.matches import DRAW, LOSS, WIN, Counts, Floats, Matches
from combatlab.point_costs.model import Forecasts, Model, equal_sizes, fit_model
from combatlab.point_costs.pricing.page import Section, short, spans
from combatlab.point_costs.pricing.reading import Reading, listing
from combatlab.point_costs.pricing.terms import Mask

_PLAYTESTS, _PLAYTEST_GAMES = 5, 10
_MOST_LISTED = 10
_SURELY = 4.0  # in log likelihood: luck makes held-out results so much likelier than a guess once in 55 times at most
_FEW_LISTS = 10
_SAMPLE_CELLS, _BLOCK = 500_000, 5000  # a large table is never copied whole
_HARDLY_VARIED = 0.005  # the variance of a combination of counts, where each count's own is 1
_TIED = 0.02


def how_it_was_read(reading: Reading, matches: Matches) -> list[Section]:
    verbs, understood = {WIN: "beat", DRAW: "drew with", LOSS: "lost to"}, list(reading.understood)
    for row in range(0 if understood else 2):
        first, second = (_in_words(_army(matches, side[row])) for side in (matches.first, matches.second))
        understood.append(f"Match {row + 1}: {first} {verbs[matches.result[row]]} {second}.")
    skipped = [{"row": row, "reason": reason} for row, reason in reading.skipped]
    lines = _first_few([f"Row {row}, {reason}." for row, reason in reading.skipped])
    return [
        Section("How the table was read", understood, facts={"matches": len(matches), "understood": understood}),
        Section(f"Rows left out ({len(skipped):,})", lines, facts={"skipped": skipped}),
    ]


def conditions(points: pd.DataFrame) -> Section:
    how = "One more of a condition does as much for the first side as this many points added to an average list."
    rows = zip(points["value"].items(), spans(points), strict=True)
    lines = [f"{name}: {short(value)} points ({span})." for (name, value), span in rows]
    facts = {"conditions": points.to_dict("index")}
    return Section("What the conditions are worth", [how, *lines] if lines else [], facts=facts)


def prediction(model: Model, test: Matches) -> Section:
    """How well it predicts `test`, or if that is empty the matches that cross-validation held out."""
    assert model.cross_validated is not None
    scores = _scored(Forecasts(test, model.chances(test)) if test else model.cross_validated, model.matches)
    accuracy, log_loss = proportion(scores["right"]), mean(scores["loss"], (0, np.inf))
    which = "the last {:,} matches, held out" if test else "{:,} matches, each held out in turn by cross-validation"
    lines = [
        f"On {which.format(len(scores))}: accuracy {accuracy:.3f}, log loss {cell(log_loss, '.3f')}.",
        "Guessing without the lists: accuracy {guess_right:.3f}, log loss {guess_loss:.3f}.".format(**scores.mean()),
        *[f"Between equal lists the first side scores {model.first_side_score():.0%}."] * model.objective.design.seats,
        f"Model: {model.form}.",
    ]
    kind = "test" if test else "cv"
    facts = {f"{kind}_matches": len(scores), f"{kind}_accuracy": accuracy.value, f"{kind}_log_loss": log_loss.value}
    fit = {"model": str(model.form), "first_side_score": model.first_side_score()}
    return Section("Prediction", lines, facts=facts | fit)


def synergies(model: Model) -> Section:
    pairs = intervals.missed_pairs(model).query("p_value < 0.05").to_dict("records")
    line = "{unit} with {partner}: {bonus:+.0f}% ({low:+.0f} to {high:+.0f}) for an even mix, from {lists:,} lists."
    lines = _first_few(list(map(line.format_map, pairs)))
    return Section("Pairs that are stronger or weaker than their costs", lines, facts={"synergies": pairs})


def playtests(model: Model) -> Section:
    lines, tests = [], []
    for *lists, column, share in intervals.best_playtests(model, _PLAYTESTS, _PLAYTEST_GAMES):
        first, second = (_army(model.matches, counts) for counts in lists)
        unit, pairing = model.matches.units[column], f"{_in_words(first)} against {_in_words(second)}"
        lines.append(f"{pairing}: {unit}'s interval would narrow by {100 * share:.2g}%.")
        tests.append({"first": first, "second": second, "unit": unit, "narrowing": share})
    title = f"The playtests that would say most, at {_PLAYTEST_GAMES} games each"
    return Section(title, lines, facts={"playtests": tests})


def _army(matches: Matches, counts: Counts) -> dict[str, float]:
    return {matches.units[unit]: float(counts[unit]) for unit in np.flatnonzero(counts)}


def _in_words(army: dict[str, float]) -> str:
    return listing((f"{count:,g} {unit}" for unit, count in army.items()), 12) or "nothing"


def _first_few(lines: list[str]) -> list[str]:
    more = len(lines) - _MOST_LISTED
    return lines[:_MOST_LISTED] + [f"And {more:,} more, which the JSON lists."] * (more > 0)


def _scored(forecasts: Forecasts, training: Matches) -> pd.DataFrame:
    """For each match: whether the forecast was right, and its log loss; and the same for a guess from overall rates."""
    outcome = (2 * forecasts.matches.result).astype(int)
    seen = np.bincount((2 * training.result).astype(int), minlength=3)
    # A kind of result that the training matches never had is given the chance of half a match more.
    unseen = np.where((seen == 0) & np.isin(range(3), outcome), 0.5 / len(training), 0)
    chances, guesses = ((each + unseen) / (1 + unseen.sum()) for each in (forecasts.chances, seen / len(training)))
    losses = -np.log(np.maximum(chances[np.arange(len(outcome)), outcome], 1e-15))
    scores = pd.DataFrame({"right": chances.argmax(axis=1) == outcome, "loss": losses})
    return scores.assign(guess_right=guesses.argmax() == outcome, guess_loss=-np.log(guesses[outcome]))


def cautions(model: Model, test: Matches) -> Iterator[str]:
    """What the matches cannot tell, in words for their owner."""
    sample = model.matches.sample(max(_BLOCK, _SAMPLE_CELLS // len(model.matches.units)))
    bought = _bought_at_equal_points(sample)
    yield from (*_about_units(model), *_about_pairs(sample), *_about_groups(sample, bought))
    yield from (*_about_lists(sample, bought), *_about_the_fit(model))
    if not _beats_guessing(model, test):
        yield "The lists predict held-out matches no better than guessing might by luck, so do not trust these costs."


def _beats_guessing(model: Model, test: Matches) -> bool:
    def gains(forecasts: Forecasts) -> Floats:
        scores = _scored(forecasts, model.matches)
        return (scores["guess_loss"] - scores["loss"]).to_numpy()

    assert model.cross_validated is not None
    seen, gained = model.cross_validated.matches, gains(model.cross_validated)
    if seen.conditions.size:  # the lists must add to what the conditions explain
        blind = seen.replace(second=seen.first)
        gained = gained - gains(Forecasts(seen, fit_model(blind, Form(), independent=True).chances(blind)))
    passes_test = not test or gains(Forecasts(test, model.chances(test))).mean() > 0
    return passes_test and (model.cross_validated.weights * gained).sum() > _SURELY


def _names(matches: Matches, chosen: Mask) -> str:
    return listing([matches.units[unit] for unit in np.flatnonzero(chosen)], 12)


def _about_units(model: Model) -> Iterator[str]:
    matches, lists, prior = model.matches, model.objective.design.lists, model.objective.prior
    alone = not (prior and prior.trends.size)  # no formula helps with a unit that played little
    # A record counts the matches in which a side had more of the unit than its opponent.
    wins, losses, differs = record = np.zeros((3, len(lists)))
    for rows in (slice(start, start + _BLOCK) for start in range(0, len(matches), _BLOCK)):
        ahead = np.sign(matches.first[rows] - matches.second[rows])
        agreed = ahead * np.float32(2 * matches.result[rows, None] - 1)
        record += [(agreed > 0).sum(axis=0), (agreed < 0).sum(axis=0), ahead.any(axis=0)]
    decides = (wins >= 0.9 * np.count_nonzero(matches.result != DRAW)) & (losses <= 0.02 * wins) & (wins >= 30)
    guess = "is largely a guess" if alone else "leans on the formula"
    always_equal = (lists > 0) & (differs == 0)
    findings = {
        "Never fielded, so not priced: {}.": (lists == 0) & alone,
        "Always fielded in equal numbers by both sides, so the results say little of the cost: {}.": always_equal,
        "Never lost when its side had more of it, so the cost could be far higher: {}.": (wins > 0) & (losses == 0),
        "Never won when its side had more of it, so the cost could be far lower: {}.": (losses > 0) & (wins == 0),
        f"In fewer than {_FEW_LISTS} lists, so the cost {guess}: {{}}.": (lists > 0) & (lists < _FEW_LISTS),
        "The side with more of this nearly always won; if it is a score and not a unit, give --ignore: {}.": decides,
    }
    yield from (text.format(_names(matches, units)) for text, units in findings.items() if units.any())
    common = [unit for unit, count in zip(matches.units, lists, strict=True) if count >= _FEW_LISTS]
    for rare in np.flatnonzero((lists > 0) & (lists < 3))[:20]:
        name = matches.units[rare]
        if not any(map(str.isdigit, name)) and (near := difflib.get_close_matches(name, common, 1, 0.8)):
            yield f"{name} may be a misspelling of {near[0]}."


def _about_pairs(matches: Matches) -> Iterator[str]:
    counts = np.vstack([matches.first, matches.second], dtype=np.float64)
    present = np.sign(counts)
    both, products = present.T @ present, counts.T @ counts
    lists, squares = np.diag(both), np.diag(products)
    always = np.triu((both == lists) & (both == lists[:, None]) & (both >= 3), 1)
    in_step = products**2 >= 0.9999 * np.outer(squares, squares)
    for chosen, text in (
        (always & in_step, "Always fielded together in the same proportion, so only their joint cost is known"),
        (always & ~in_step & (both < 0.9 * len(counts)), "Always fielded together, so neither was seen on its own"),
    ):
        if pairs := [f"{matches.units[one]} and {matches.units[other]}" for one, other in np.argwhere(chosen)]:
            yield f"{text}: {listing(pairs)}."


def _about_groups(matches: Matches, bought: bool) -> Iterator[str]:
    """Three or more units whose counts follow from each other, as when there are always as many A as B and C."""
    first, second = matches.first.astype(np.float64), matches.second.astype(np.float64)
    # Lists of equal size or cost tie all the units' differences together, which has its own warning.
    counts = np.vstack([first, second]) if bought or equal_sizes(matches) else first - second
    varied = np.flatnonzero((first != second).any(axis=0))
    if len(varied) < 3 or len(matches) < 3 * len(varied):
        return
    counts = counts[:, varied] / np.linalg.norm(counts[:, varied], axis=0)
    spreads, axes = np.linalg.eigh(counts.T @ counts)
    unseen = axes[:, spreads < _HARDLY_VARIED]
    _, group = connected_components(np.abs(unseen @ unseen.T) > _TIED, directed=False)
    for each in np.flatnonzero(np.bincount(group) >= 3):
        names = listing([matches.units[unit] for unit in varied[group == each]], 12)
        yield (
            f"Cannot be told apart, since the count of one follows from the others' in nearly every match: {names}. "
            "Only combinations of their costs are known. Field them in other proportions."
        )


def _about_lists(matches: Matches, bought: bool) -> Iterator[str]:
    if equal_sizes(matches):
        yield (
            "Both sides always fielded the same number of units, so the order of the costs and the gaps between them "
            "are known better than their ratios. Matches between lists of different sizes would settle those."
        )
    elif bought:
        yield (
            "The lists seem to have been bought at equal points. Such matches show which units are bargains, but "
            "hardly by how much, so costs and intervals lean on the model. Add matches at budgets 20% apart."
        )
    if empty := np.count_nonzero(~matches.first.any(axis=1) | ~matches.second.any(axis=1)):
        yield f"A side fielded nothing in {empty:,} of {len(matches):,} matches checked; they are kept."


def _bought_at_equal_points(matches: Matches) -> bool:
    """Whether there are prices at which both lists cost about the same in every match."""
    varied = (matches.first != matches.second).any(axis=0)
    if varied.sum() < 2 or len(matches) < 3 * varied.sum() or equal_sizes(matches):
        return False
    scale = matches.average_list()[varied]
    first, second = matches.first[:, varied] / scale, matches.second[:, varied] / scale
    size = np.maximum((first + second).sum(axis=1, keepdims=True), 1e-12)
    gaps, shares = (first - second) / size, ((first + second) / size).mean(axis=0)
    moments = gaps.T @ gaps
    prices = solve(moments + 1e-9 * np.trace(moments) * np.eye(len(shares)), shares)
    # Had counts been chosen with no regard to price, each unit would add its own variance to the gap in points.
    spread = np.sqrt(prices @ moments @ prices / (prices**2 @ np.diag(moments)))
    return bool(spread <= 0.35 and np.mean(prices > 0.01 * np.mean(np.abs(prices))) >= 0.8)


def _about_the_fit(model: Model) -> Iterator[str]:
    matches, form = model.matches, model.form
    fielded = model.objective.design.lists > 0
    if len(matches) < 5 * fielded.sum() and not model.objective.prior:
        yield f"{len(matches):,} matches are few for {fielded.sum():,} units, so costs are pulled towards each other."
    if (worth := model.objective.design.table.weights.sum()) < len(matches):
        yield (
            f"Rematches of the same two lists share whatever the costs miss, so these {len(matches):,} matches "
            f"say as much as about {worth:,.0f} would between new lists. The intervals allow for that."
        )
    if len(np.unique(matches.result[matches.result != DRAW])) == 1:
        yield "The same side won every match. If the winner is always listed first, swap the sides in half of the rows."
    if not form.positive and not equal_sizes(matches):
        harmful = (model.objective.worth(model.parameters) <= 0) & fielded
        if harmful.sum() > 0.75 * fielded.sum():
            yield "Most units seem to harm their side. If the results are read the wrong way round, give --first-wins."
        elif harmful.any():
            yield f"No sign of helping their side, so priced near zero: {_names(matches, harmful)}."
    elif not form.positive:
        yield "The level of the costs is a convention: the weakest unit costs half as much as the strongest."
    if form.power != 1:
        yield (
            f"Twice as many of a unit are worth {2**form.power:.1f} times as much, not twice, so a cost holds best at "
            "the numbers in which the unit was fielded."
        )
