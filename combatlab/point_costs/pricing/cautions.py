"""What a table of matches cannot tell, in words for its owner."""

import difflib
from collections.abc import Iterator, Sequence

import numpy as np
from scipy.sparse.csgraph import connected_components

from combatlab.point_costs.estimators.extra.model import Model, equal_sizes, solve
from combatlab.point_costs.matches import DRAW, Floats, Matches
from combatlab.point_costs.pricing.reading import listing

_FEW_LISTS = 10
_SAMPLE_CELLS, _BLOCK = 500_000, 5000  # a large table is never copied whole
_HARDLY_VARIED = 0.005  # the variance of a combination of counts, where each count's own is 1
_TIED = 0.02


def cautions(model: Model) -> list[str]:
    matches = model.matches
    sample = matches.sample(max(_BLOCK, _SAMPLE_CELLS // len(matches.units)))
    bought = not equal_sizes(sample) and equal_point_prices(sample) is not None
    return [
        *_about_units(model),
        *_about_pairs(sample),
        *_about_groups(sample, bought),
        *_about_lists(sample, bought),
        *_about_the_fit(model),
    ]


def _names(matches: Matches, chosen: Sequence[bool] | np.ndarray) -> str:
    return listing([matches.units[unit] for unit in np.flatnonzero(chosen)], 12)


def _about_units(model: Model) -> Iterator[str]:
    matches, lists, prior = model.matches, model.objective.design.lists, model.objective.prior
    alone = not (prior and prior.trends.size)  # no formula helps with a unit that played little
    # A record counts the matches in which a side had more of the unit than its opponent.
    wins, losses, differs = np.zeros((3, len(lists)))
    for rows in (slice(start, start + _BLOCK) for start in range(0, len(matches), _BLOCK)):
        ahead = np.sign(matches.first[rows] - matches.second[rows])
        agreed = ahead * np.float32(2 * matches.result[rows, None] - 1)
        wins, losses, differs = (
            wins + (agreed > 0).sum(axis=0),
            losses + (agreed < 0).sum(axis=0),
            differs + ahead.any(axis=0),
        )
    decides = (wins >= 0.9 * np.count_nonzero(matches.result != DRAW)) & (losses <= 0.02 * wins) & (wins >= 30)
    guess = "is largely a guess" if alone else "leans on the formula"
    findings = {
        "Never fielded, so not priced: {}.": (lists == 0) & alone,
        "Always fielded in equal numbers by both sides, so the results say little of the cost: {}.": (lists > 0)
        & (differs == 0),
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


def equal_point_prices(matches: Matches) -> Floats | None:
    """Prices at which both lists cost about the same in every match, if there are any."""
    varied = (matches.first != matches.second).any(axis=0)
    if varied.sum() < 2 or len(matches) < 3 * varied.sum():
        return None
    scale = matches.average_list()[varied]
    first, second = matches.first[:, varied] / scale, matches.second[:, varied] / scale
    size = np.maximum((first + second).sum(axis=1, keepdims=True), 1e-12)
    gaps, shares = (first - second) / size, ((first + second) / size).mean(axis=0)
    moments = gaps.T @ gaps
    prices = solve(moments + 1e-9 * np.trace(moments) * np.eye(len(shares)), shares)
    # Had counts been chosen with no regard to price, each unit would add its own variance to the gap in points.
    spread = np.sqrt(prices @ moments @ prices / (prices**2 @ np.diag(moments)))
    if spread > 0.35 or np.mean(prices > 0.01 * np.mean(np.abs(prices))) < 0.8:
        return None
    found = np.full(len(varied), np.nan)
    found[varied] = prices / scale
    return found


def _about_the_fit(model: Model) -> Iterator[str]:
    matches, form = model.matches, model.form
    fielded = model.objective.design.lists > 0
    if len(matches) < 5 * fielded.sum() and not model.objective.prior:
        yield f"{len(matches):,} matches are few for {fielded.sum():,} units, so costs are pulled towards each other."
    if (worth := model.objective.design.weights.sum()) < len(matches):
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
