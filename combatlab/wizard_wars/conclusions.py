"""What the paper says of Wizard Wars, judged against our games."""

import math
from collections.abc import Iterable, Mapping

import pandas as pd

from combatlab.lab.claims import (
    FAILS,
    HOLDS,
    HOLDS_IN_PART,
    INCONCLUSIVE,
    UNDECIDED,
    Claim,
    Conclusion,
    across_readings,
    conclusion,
    number,
    statement,
    verdict_of,
)
from combatlab.lab.stats import Estimate, Z, difference, estimate_at, exact, select
from combatlab.point_costs import PAPER_ESTIMATORS, PLAIN_ESTIMATORS
from combatlab.wizard_wars import paper
from combatlab.wizard_wars.costing import MIRROR_MATCHES, UNKNOWN, fair_measure, found, loss_in_words, price_list
from combatlab.wizard_wars.paper import UNCOSTED
from combatlab.wizard_wars.rules.units import FACTIONS, ROLES

_ALMOST_HALF = 0.7  # of the uncosted loss; the paper's own figures leave 0.54
_NO_GAIN = 2  # a loss that is lower by less than this, a fifth of the uncosted game's, does not beat it
_SAME_PATTERN = 0.9  # a correlation


def cost_numbers(fitted: pd.DataFrame) -> list[Claim]:
    """Each list of costs in Table III as a whole: its pattern, and its level.

    The paper gives no errors. We allow it its rounding, and the sampling error that our own fit has, up to a point
    of cost: more would let any noisy fit agree with it.
    """
    claims, source = [], "Table III"
    for method in fitted["costs"].unique():
        ours, printed = select(fitted, costs=method).set_index("unit").reindex(paper.UNITS), paper.TABLE_III[method]
        level, margin = ours["value"].mean(), math.hypot(*(ours["high"] - ours["value"])) / len(ours)
        mean = Estimate(level, max(0, level - margin), level + margin, int(ours["n"].max()))
        allowed = math.hypot(min(margin, 1), Z / math.sqrt(12 * len(ours)))
        likeness = _correlation(ours["value"], printed)
        claims += [
            _say(f"{method}'s costs have the printed pattern (correlation)", source, likeness, above=_SAME_PATTERN),
            number(f"Wizard Wars: {method}'s mean cost", source, printed.mean(), mean, margin=allowed),
        ]
    return claims


def _correlation(ours: pd.Series, printed: pd.Series) -> Estimate:
    """Pearson's, over the units, with Fisher's interval."""
    if not ours.std() > 0:
        return UNKNOWN
    value = ours.corr(printed)
    centre, margin = math.atanh(value * (1 - 1e-12)), Z / math.sqrt(len(printed) - 3)
    return Estimate(value, math.tanh(centre - margin), math.tanh(centre + margin), len(printed))


def cost_patterns(fitted: pd.DataFrame) -> list[Claim]:
    def say(claim: str, ours: Estimate, **bounds: float) -> Claim:
        # Two costs come from the same games, which `difference` would count twice.
        return _say(claim, "Section VI-A", ours._replace(n=min(ours.n, fitted["n"].max())), **bounds)

    def least_squares(faction: str, roles: Iterable[str]) -> list[Estimate]:
        return [estimate_at(fitted, costs="LS", unit=f"{faction}_{role}") for role in roles]

    def widest_gap(*methods: str) -> Estimate:
        chosen = price_list(fitted)[list(methods)]
        return exact(float((chosen.max(axis="columns") - chosen.min(axis="columns")).max()), len(chosen))

    claims = []
    for faction in FACTIONS:
        melee, ranged, support, elite = least_squares(faction, ROLES)
        lead, lag = difference(elite, max(melee, ranged, support)), difference(support, min(melee, ranged, elite))
        claims.append(say(f"the {faction} elite costs most (LS; lead over the next unit)", lead, above=0))
        claims.append(say(f"the {faction} support costs least (LS; gap to the next unit)", lag, below=0))
    for role in ("melee", "support", "elite"):
        dwarf, elf, orc = (least_squares(faction, [role])[0] for faction in FACTIONS)
        gap = difference(dwarf, min(elf, orc))
        claims.append(say(f"the Dwarves have the cheapest {role} unit (LS; gap to the next)", gap, below=0))
    gaps = map(difference, least_squares("elf", ROLES), least_squares("orc", ROLES))
    widest = max(gaps, key=lambda gap: abs(gap.value))
    return [
        *claims,
        say("Elves' and Orcs' costs differ by a few points at most (LS; widest gap)", widest, above=-4, below=4),
        say("LS, E and BE give similar costs (widest gap)", widest_gap(*PLAIN_ESTIMATORS), above=-2, below=2),
        say("E and BE give the same costs (widest gap)", widest_gap("E", "BE"), above=-1, below=1),
        say("EE and EBE give the same costs (widest gap)", widest_gap("EE", "EBE"), above=-1, below=1),
    ]


def score_numbers(summary: pd.DataFrame, papers: pd.DataFrame, source: str) -> list[Claim]:
    """A table of the paper's win rates and Balance Losses."""
    return [
        number(
            f"Wizard Wars, {costs}: " + ("Balance Loss" if measure == "BL" else f"{measure} win rate, %"),
            source,
            value,
            found(summary, costs, measure),
            margin=Z * error + rounding,
            neutral=None if measure == "BL" else 50,
            note=_draws(summary, costs),
        )
        for costs, measure, value, error, rounding in papers.itertuples(index=False)
    ]


def balance_findings(summary: pd.DataFrame) -> list[Claim]:
    """What Sections VI-B and VI-D say of the games at the printed costs."""
    source, elves, left = "Section VI-B", found(summary, "LS", "EvO"), loss_ratio(summary, "ELS")
    headline = [
        _say("ELS lowers Balance Loss (change)", source, _loss_gap(summary, "ELS", UNCOSTED), below=0),
        _say(
            "ELS almost halves Balance Loss (ratio to the uncosted loss)", source, left, above=0.3, below=_ALMOST_HALF
        ),
        _say("ELS balances better than LS (gap)", source, _loss_gap(summary, "ELS", "LS"), below=0),
        _say("under LS the Elves lose to the Orcs (win rate, %)", source, elves, below=50),
    ]
    claims = [*(claim._replace(note=_draws(summary, "LS", "ELS")) for claim in headline), *_first_player(summary)]
    for method in PAPER_ESTIMATORS:
        first = found(summary, method, "mirrors")
        claims.append(_say(f"the first player's advantage survives {method} (win rate, %)", source, first, above=50))
        if method != "ELS":
            claims.append(_no_gain(summary, method, source))
    second_worst = sorted(paper.TABLE_VIII, key=lambda expert: found(summary, expert))[1]
    gap = _loss_gap(summary, second_worst, max(PAPER_ESTIMATORS, key=lambda method: found(summary, method)))
    worse = _say("two experts do worse than every method (the smaller gap in loss)", "Section VI-D", gap, above=0)
    claims += [_no_gain(summary, expert, "Section VI-D") for expert in paper.TABLE_VIII]
    return [*claims, worse._replace(note=_draws(summary, *PAPER_ESTIMATORS))]


def conclusions(printed: pd.DataFrame, refitted: Mapping[str, pd.DataFrame]) -> list[Conclusion]:
    """From the scores at the printed costs, the experts' included, and the `refit_summary` of each tested reading.

    Each summary holds the uncosted game too.
    """
    expert = min(paper.TABLE_VIII, key=lambda name: found(printed, name))
    left, mirrors = loss_ratio(printed, "ELS"), found(printed, UNCOSTED, "mirrors")
    lead = _loss_gap(printed, "ELS", expert)
    works = verdict_of([_say("", "", left, below=_ALMOST_HALF), _say("", "", lead, below=0)])
    halves = [_say("", "", loss_ratio(summary, "ELS"), below=_ALMOST_HALF) for summary in refitted.values()]
    repeats = across_readings([claim] for claim in halves)
    if repeats == FAILS and any(claim.verdict == INCONCLUSIVE for claim in halves):
        repeats = UNDECIDED  # it must fail under the kindest reading too
    both = works if works == repeats else HOLDS_IN_PART if {works, repeats} & {HOLDS, HOLDS_IN_PART} else UNDECIDED

    def at_printed(method: str) -> str:
        return f"""Balance Loss is {loss_in_words(printed, UNCOSTED)} uncosted, and {loss_in_words(printed, method)} at
            the printed {method} costs."""

    def over_fits(method: str) -> str:
        losses = "; ".join(f"{loss_in_words(each, method, 'fits')} by {name}" for name, each in refitted.items())
        return f"Fitted to resamples of our own training games, {method} leaves a mean loss of {losses}."

    often = max((found(each, "ELS", "halved") for each in refitted.values()), key=lambda rate: (rate.n, rate.value))
    luck = f"halves it in {often:.0f} per cent of the fits" if often.n else "gives no costs that can be played"
    among = " in decided games" if _draws(printed, "ELS") else ""
    why = f"""The paper's printed costs leave {left.value:.0%} of the imbalance{among}; fitted again, its method halves
        the imbalance in {often.value:.0f}% of fits at best."""
    seats = ", ".join(f"{found(printed, UNCOSTED, name).value:.0f}%" for name in MIRROR_MATCHES)
    return [
        conclusion(
            "ELS halves the imbalance, and beats the experts",
            "Tables IV and IX",
            both,
            f"""This asks two things. That the printed costs work: {works}. That the method would find such costs again:
            {repeats}. {at_printed("ELS")} Under the kindest reading tested, ELS fitted again {luck}.""",
            rank=0,
            why=why if left.n and often.n else "",
        ),
        conclusion(
            "The printed ELS costs halve the imbalance, and beat the experts",
            "Tables IV and IX",
            works,
            f"""{at_printed("ELS")} They leave {left:.2f} of the loss{among}, where the whole interval must be under
            {_ALMOST_HALF}. The best expert gets {loss_in_words(printed, expert)}.""",
            rank=1,
        ),
        conclusion("ELS would find such costs again", "Tables III and IV", repeats, over_fits("ELS"), rank=2),
        conclusion(
            "Plain regression does not beat the uncosted game",
            "Table IV",
            across_readings([_no_gain(summary, "LS", "")] for summary in [printed, *refitted.values()]),
            f"{at_printed('LS')} {over_fits('LS')}",
            rank=3,
        ),
        conclusion(
            "The first player has an edge",
            "Table V",
            verdict_of(_first_player(printed)),
            f"""In {mirrors.n:,} games within a faction the first player scores {mirrors:.1f} per cent: {seats} among
            Dwarves, Elves and Orcs, where the paper has 61%, 56% and 55%.""",
            rank=5,
        ),
    ]


def bias_found(fitted: pd.DataFrame, ordinary: pd.DataFrame) -> tuple[list[Claim], Conclusion]:
    """`ordinary` holds the costs fitted to the unchanged game. The paper does not print its bias, so ours differs."""
    (was_strong, was_weak), (strong, weak), equilibrated = (
        [estimate_at(costs, costs=method, unit=unit) for unit in ("dwarf_melee", "elf_ranged")]
        for costs, method in ((ordinary, "LS"), (fitted, "LS"), (fitted, "ELS"))
    )
    rise, fall = difference(strong, was_strong), difference(weak, was_weak)
    claims = [
        _say("biased, the overpowered unit's cost rises (LS; change)", "Section VI-C", rise, above=0),
        _say("biased, the underpowered unit's cost falls (LS; change)", "Section VI-C", fall, below=0),
    ]
    evidence = f"""From {strong.n:,} games, least squares moves the cost of the overpowered unit from
        {was_strong.value:.1f} to {strong:.1f}, and that of the underpowered one from {was_weak.value:.1f} to
        {weak:.1f}. The verdict is on these; ELS prices the two at {equilibrated[0]:.1f} and {equilibrated[1]:.1f}.
        The changed statistics are ours, as the paper prints none."""
    return claims, conclusion("The costs find biased units", "Table VI", verdict_of(claims), evidence, rank=6)


def loss_ratio(summary: pd.DataFrame, costs: str) -> Estimate:
    """A loss over the uncosted game's. Above 1, the costs make the game less even."""
    after, before = (found(summary, name, _fair_measure(summary, costs)) for name in (costs, UNCOSTED))
    if not (after.n and before.low > 0):
        return UNKNOWN
    share = after.value / before.value
    gap = difference(after, before.scaled(share))
    return Estimate(share, max(0, share + gap.low / before.value), share + gap.high / before.value, after.n)


def _loss_gap(summary: pd.DataFrame, costs: str, other: str) -> Estimate:
    measure = _fair_measure(summary, costs, other)
    return difference(found(summary, costs, measure), found(summary, other, measure))


def _fair_measure(summary: pd.DataFrame, *costs: str) -> str:
    return fair_measure(summary, max(found(summary, name, "draws").value for name in costs))


def _draws(summary: pd.DataFrame, *costs: str) -> str:
    """A note on those costs at which many more games were drawn than without costs."""
    drawn = [name for name in costs if _fair_measure(summary, name) != "BL"]
    return "; ".join(f"{found(summary, name, 'draws').value:.0f}% draws at {name}'s costs" for name in drawn)


def _no_gain(summary: pd.DataFrame, costs: str, source: str) -> Claim:
    change = _loss_gap(summary, costs, UNCOSTED)
    claim = _say(f"{costs} does not beat the uncosted game (change in loss)", source, change, above=-_NO_GAIN)
    return claim._replace(note=_draws(summary, costs))


def _first_player(summary: pd.DataFrame) -> list[Claim]:
    rates = {name: found(summary, UNCOSTED, name) for name in MIRROR_MATCHES}
    return [
        _say(f"the first player has the advantage in {name} (win rate, %)", "Section VI-B", rate, above=50)
        for name, rate in rates.items()
    ]


def _say(claim: str, source: str, ours: Estimate, above: float = -math.inf, below: float = math.inf) -> Claim:
    return statement(f"Wizard Wars: {claim}", source, ours, above=above, below=below)
