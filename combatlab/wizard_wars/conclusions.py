"""What the paper says of Wizard Wars, judged against our games."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from combatlab.lab import claims
from combatlab.lab.claims import FAILS, HOLDS, HOLDS_IN_PART, UNDECIDED, Claim, Conclusion, conclusion, verdict_of
from combatlab.lab.stats import Estimate, difference, estimate_at
from combatlab.wizard_wars.costing import UNKNOWN, found, loss_in_words
from combatlab.wizard_wars.paper import MIRROR_MATCHES, TABLE_VIII, UNCOSTED

ALMOST_HALF = 0.7  # of the uncosted loss; the paper's own figures leave 0.54
_NO_GAIN = 2  # a loss that is lower by less than this, a fifth of the uncosted game's, does not beat it
_MORE_DRAWS = 10  # points above the uncosted game's share, from which a low loss may be the draws' doing


def conclusions(printed: pd.DataFrame, refitted: Mapping[str, pd.DataFrame]) -> list[Conclusion]:
    """From the scores at the printed costs, the experts' included, and from the refits under each tested reading.

    Each summary holds the uncosted game too.
    """
    expert = min(TABLE_VIII, key=lambda name: found(printed, name))
    left, mirrors = loss_ratio(printed, "ELS"), found(printed, UNCOSTED, "mirrors")
    lead = loss_gap(printed, "ELS", expert)
    works = verdict_of([says("", "", left, below=ALMOST_HALF), says("", "", lead, below=0)])
    halves = [says("", "", loss_ratio(summary, "ELS"), below=ALMOST_HALF) for summary in refitted.values()]
    repeats = claims.across_readings([claim] for claim in halves)
    if repeats == FAILS and any(claim.verdict == claims.INCONCLUSIVE for claim in halves):
        repeats = UNDECIDED  # it must fail under the kindest reading too
    mixed = HOLDS_IN_PART if {works, repeats} & {HOLDS, HOLDS_IN_PART} else UNDECIDED

    def at_printed(method: str) -> str:
        return f"""Balance Loss is {loss_in_words(printed, UNCOSTED)} uncosted, and {loss_in_words(printed, method)} at
            the printed {method} costs."""

    def over_fits(method: str) -> str:
        losses = "; ".join(f"{loss_in_words(each, method, 'fits')} by {name}" for name, each in refitted.items())
        return f"Fitted to resamples of our own training games, {method} leaves a mean loss of {losses}."

    often = max((found(each, "ELS", "halved") for each in refitted.values()), key=lambda rate: (rate.n, rate.value))
    luck = f"halves it in {often:.0f} per cent of the fits" if often.n else "gives no costs that can be played"
    among = " in decided games" if fair_measure(printed, "ELS") != "BL" else ""
    why = f"""The paper's printed costs leave {left.value:.0%} of the imbalance{among}; fitted again, its method halves
        the imbalance in {often.value:.0f}% of fits at best."""
    seats = ", ".join(f"{found(printed, UNCOSTED, name).value:.0f}%" for name in MIRROR_MATCHES)
    return [
        conclusion(
            "ELS halves the imbalance, and beats the experts",
            "Tables IV and IX",
            works if works == repeats else mixed,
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
            {ALMOST_HALF}. The best expert gets {loss_in_words(printed, expert)}.""",
            rank=1,
        ),
        conclusion("ELS would find such costs again", "Tables III and IV", repeats, over_fits("ELS"), rank=2),
        conclusion(
            "Plain regression does not beat the uncosted game",
            "Table IV",
            claims.across_readings([no_gain(summary, "LS")] for summary in [printed, *refitted.values()]),
            f"{at_printed('LS')} {over_fits('LS')}",
            rank=3,
        ),
        conclusion(
            "The first player has an edge",
            "Table V",
            verdict_of(first_player(printed)),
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
    moves = [
        says("biased, the overpowered unit's cost rises (LS; change)", "Section VI-C", rise, above=0),
        says("biased, the underpowered unit's cost falls (LS; change)", "Section VI-C", fall, below=0),
    ]
    evidence = f"""From {strong.n:,} games, least squares moves the cost of the overpowered unit from
        {was_strong.value:.1f} to {strong:.1f}, and that of the underpowered one from {was_weak.value:.1f} to
        {weak:.1f}. The verdict is on these; ELS prices the two at {equilibrated[0]:.1f} and {equilibrated[1]:.1f}.
        The changed statistics are ours, as the paper prints none."""
    return moves, conclusion("The costs find biased units", "Table VI", verdict_of(moves), evidence, rank=6)


def loss_ratio(summary: pd.DataFrame, costs: str) -> Estimate:
    """A loss over the uncosted game's. Above 1, the costs make the game less even."""
    after, before = (found(summary, name, fair_measure(summary, costs)) for name in (costs, UNCOSTED))
    if not (after.n and before.low > 0):
        return UNKNOWN
    share = after.value / before.value
    gap = difference(after, before.scaled(share))
    return Estimate(share, max(0, share + gap.low / before.value), share + gap.high / before.value, after.n)


def loss_gap(summary: pd.DataFrame, costs: str, other: str = UNCOSTED) -> Estimate:
    measure = fair_measure(summary, costs, other)
    return difference(found(summary, costs, measure), found(summary, other, measure))


def fair_measure(summary: pd.DataFrame, *costs: str) -> str:
    """Draws look balanced at any prices. So where costs bring many more of them, only the decided games are judged."""
    draws = max(found(summary, name, "draws").value for name in costs)
    return "BL, no draws" if draws > found(summary, UNCOSTED, "draws").value + _MORE_DRAWS else "BL"


def no_gain(summary: pd.DataFrame, costs: str, source: str = "Section VI-B") -> Claim:
    change = loss_gap(summary, costs)
    return says(f"{costs} does not beat the uncosted game (change in loss)", source, change, above=-_NO_GAIN)


def first_player(summary: pd.DataFrame) -> list[Claim]:
    rates = {name: found(summary, UNCOSTED, name) for name in MIRROR_MATCHES}
    text = "the first player has the advantage in {} (win rate, %)"
    return [says(text.format(name), "Section VI-B", rate, above=50) for name, rate in rates.items()]


def says(claim: str, source: str, ours: Estimate, **bounds: Any) -> Claim:
    """A `statement` about Wizard Wars, whose paper has another game too."""
    return claims.statement(f"Wizard Wars: {claim}", source, ours, **bounds)
