"""What the paper says of Wizard Wars, judged against our games."""

import math
from collections.abc import Collection, Iterable

import pandas as pd

from combatlab.lab.claims import Claim, number, statement
from combatlab.lab.stats import Estimate, Z, difference, exact
from combatlab.point_costs import PAPER_ESTIMATORS, PLAIN_ESTIMATORS
from combatlab.wizard_wars import paper
from combatlab.wizard_wars.experiments.summaries import MIRROR_MATCHES, UNKNOWN, found
from combatlab.wizard_wars.paper import UNCOSTED
from combatlab.wizard_wars.rules.units import FACTIONS, ROLES

_MANY_DRAWS = 40  # per cent
_OUR_BIAS = "the paper does not print its changed statistics, so ours differ"


def cost_numbers(fitted: pd.DataFrame, papers: pd.DataFrame, source: str, note: str = "") -> list[Claim]:
    """The paper's costs for the methods that were fitted. It gives no errors, so its margin is its rounding."""
    return [
        number(
            f"Wizard Wars: {method} cost of {unit}", source, cost, _cost(fitted, method, unit), margin=0.5, note=note
        )
        for method in papers.columns.intersection(fitted["costs"].unique())
        for unit, cost in papers[method].items()
    ]


def score_numbers(
    summary: pd.DataFrame, papers: pd.DataFrame, source: str, names: Iterable[str] | None = None, note: str = ""
) -> list[Claim]:
    """The paper's win rates and Balance Losses, for all of its sets of costs or for `names`."""
    rows = papers if names is None else papers[papers["costs"].isin(list(names))]
    return [
        number(
            f"Wizard Wars, {row.costs}: " + ("Balance Loss" if row.measure == "BL" else f"{row.measure} win rate, %"),
            source,
            row.value,
            found(summary, costs=row.costs, measure=row.measure),
            margin=Z * row.error + row.rounding,
            neutral=None if row.measure == "BL" else 50,
            note="; ".join(filter(None, [note, _draws(summary, row.costs)])),
        )
        for row in rows.itertuples()
    ]


def cost_patterns(fitted: pd.DataFrame, prices: pd.DataFrame) -> list[Claim]:
    def say(claim: str, ours: Estimate, **bounds: float) -> Claim:
        # Two costs come from the same games, which `difference` would count twice.
        return _say(claim, "Section VI-A", ours._replace(n=min(ours.n, fitted["n"].max())), **bounds)

    def least_squares(faction: str, roles: Iterable[str]) -> list[Estimate]:
        return [_cost(fitted, "LS", f"{faction}_{role}") for role in roles]

    def widest_gap(*methods: str) -> Estimate:
        chosen = prices[list(methods)]
        return exact(float((chosen.max(axis="columns") - chosen.min(axis="columns")).max()), len(prices))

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
        say("LS, E and BE give similar costs (widest gap)", widest_gap(*PLAIN_ESTIMATORS), below=2),
        say("E and BE give the same costs (widest gap)", widest_gap("E", "BE"), below=1),
        say("EE and EBE give the same costs (widest gap)", widest_gap("EE", "EBE"), below=1),
    ]


def balance_findings(summary: pd.DataFrame, source: str = "Section VI-B") -> list[Claim]:
    """The paper's headline, and the first player's advantage in the uncosted game."""
    uncosted, equilibrated = _loss(summary, UNCOSTED), _loss(summary, "ELS")
    cut = difference(equilibrated, uncosted.scaled(0.6))
    elves = found(summary, costs="LS", measure="EvO")
    claims = [
        _say("ELS lowers Balance Loss (change)", source, difference(equilibrated, uncosted), below=0),
        _say("ELS almost halves Balance Loss (its loss less 60% of the uncosted)", source, cut, below=0),
        _say("ELS balances better than LS (gap)", source, difference(equilibrated, _loss(summary, "LS")), below=0),
        _say("under LS the Elves lose to the Orcs (win rate, %)", source, elves, below=50),
    ]
    claims = [claim._replace(note=_draws(summary, "LS", "ELS")) for claim in claims]
    for measure in MIRROR_MATCHES:
        first = found(summary, costs=UNCOSTED, measure=measure)
        claims.append(_say(f"the first player has the advantage in {measure} (win rate, %)", source, first, above=50))
    return claims


def method_findings(summary: pd.DataFrame) -> list[Claim]:
    source, claims = "Section VI-B", []
    for method in PAPER_ESTIMATORS:
        change = difference(_loss(summary, method), _loss(summary, UNCOSTED))
        first = found(summary, costs=method, measure="mirrors")
        said = [_say(f"the first player's advantage survives {method} (win rate, %)", source, first, above=50)]
        if method != "ELS":
            said.append(_say(f"{method} does not beat the uncosted game (change in loss)", source, change, above=0))
        claims += [claim._replace(note=_draws(summary, method)) for claim in said]
    return claims


def expert_findings(summary: pd.DataFrame, methods: Collection[str], source: str = "Section VI-D") -> list[Claim]:
    claims = []
    for expert in paper.TABLE_VIII:
        change = difference(_loss(summary, expert), _loss(summary, UNCOSTED))
        claims.append(_say(f"{expert} does not beat the uncosted game (change in loss)", source, change, above=0))
    if played := [loss for method in methods if (loss := _loss(summary, method)).n]:
        second_worst = sorted(_loss(summary, expert) for expert in paper.TABLE_VIII)[1]
        gap = difference(second_worst, max(played))
        claim = _say("two experts do worse than every method (the smaller gap in loss)", source, gap, above=0)
        claims.append(claim._replace(note=_draws(summary, *methods)))
    return claims


def biased_findings(fitted: pd.DataFrame, ordinary: pd.DataFrame, summary: pd.DataFrame) -> list[Claim]:
    """`ordinary` holds the costs fitted to the unchanged game."""

    def say(claim: str, ours: Estimate, note: str = _OUR_BIAS, **bounds: float) -> Claim:
        return _say(f"biased, {claim}", "Section VI-C", ours, **bounds)._replace(note=note)

    strong, weak = _cost(fitted, "LS", "dwarf_melee"), _cost(fitted, "LS", "elf_ranged")
    dearest_elite = max(_cost(fitted, "LS", f"{faction}_elite") for faction in FACTIONS)
    rise = difference(strong, _cost(ordinary, "LS", "dwarf_melee"))
    fall = difference(weak, _cost(ordinary, "LS", "elf_ranged"))
    like_support = difference(weak, _cost(fitted, "LS", "elf_support"))
    equilibrated = _loss(summary, "ELS")
    warning = "; ".join(filter(None, [_OUR_BIAS, _draws(summary, *PAPER_ESTIMATORS)]))
    rivals = [loss for method in PAPER_ESTIMATORS if method != "ELS" and (loss := _loss(summary, method)).n]
    best_rival, lowest = min(rivals, default=UNKNOWN), min([*rivals, equilibrated], key=_known_first)
    return [
        say("the overpowered unit's cost rises (LS; change)", rise, above=0),
        say("it costs more than any elite (LS; gap)", difference(strong, dearest_elite), above=0),
        say("the underpowered unit's cost falls (LS; change)", fall, below=0),
        say("it costs about as much as a support (LS; gap)", like_support, above=-2, below=2),
        say("ELS lowers Balance Loss (change)", difference(equilibrated, _loss(summary, UNCOSTED)), below=0),
        say("ELS is the best method (gap in loss)", difference(equilibrated, best_rival), warning, below=0),
        say("the game stays unbalanced (the lowest loss)", lowest, warning, above=10),
    ]


def biased_numbers(fitted: pd.DataFrame, summary: pd.DataFrame) -> list[Claim]:
    return [
        *cost_numbers(fitted, paper.TABLE_VI, "Table VI", _OUR_BIAS),
        *score_numbers(summary, paper.TABLE_VII, "Table VII", note=_OUR_BIAS),
    ]


def numbers_under(rules: str, fitted: pd.DataFrame, summary: pd.DataFrame) -> list[Claim]:
    """The main tables again, from games under another rule set with LS's, ELS's and the experts' costs."""
    return [
        *cost_numbers(fitted, paper.TABLE_III, f"Table III, {rules} rules"),
        *score_numbers(summary, paper.TABLE_IV, f"Table IV, {rules} rules", [UNCOSTED, "LS", "ELS"]),
        *score_numbers(summary, paper.TABLE_V, f"Table V, {rules} rules", [UNCOSTED]),
        *score_numbers(summary, paper.TABLE_IX, f"Table IX, {rules} rules"),
    ]


def findings_under(rules: str, summary: pd.DataFrame) -> list[Claim]:
    return [
        *balance_findings(summary, f"Section VI-B, {rules} rules"),
        *expert_findings(summary, (), f"Section VI-D, {rules} rules"),
    ]


def _say(claim: str, source: str, ours: Estimate, above: float = -math.inf, below: float = math.inf) -> Claim:
    return statement(f"Wizard Wars: {claim}", source, ours, above=above, below=below)


def _draws(summary: pd.DataFrame, *costs: str) -> str:
    """A warning for claims that rest on games which were mostly drawn, since those look balanced at any prices."""
    shares = {name: found(summary, costs=name, measure="draws").value for name in costs}
    return "; ".join(f"{share:.0f}% draws at {name}'s costs" for name, share in shares.items() if share > _MANY_DRAWS)


def _known_first(estimate: Estimate) -> float:
    return estimate.value if estimate.n else math.inf


def _cost(fitted: pd.DataFrame, method: str, unit: str) -> Estimate:
    return found(fitted, costs=method, unit=unit)


def _loss(summary: pd.DataFrame, costs: str) -> Estimate:
    return found(summary, costs=costs, measure="BL")
