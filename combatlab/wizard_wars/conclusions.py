"""What the paper says of Wizard Wars, judged against our games."""

import math
from collections.abc import Collection, Iterable, Mapping

import pandas as pd

from combatlab.lab.claims import Claim, Conclusion, across_readings, conclusion, number, statement, verdict_of
from combatlab.lab.stats import Estimate, Z, difference, exact, select
from combatlab.point_costs import PAPER_ESTIMATORS, PLAIN_ESTIMATORS
from combatlab.wizard_wars import paper
from combatlab.wizard_wars.experiments.summaries import MIRROR_MATCHES, UNKNOWN, found, loss_in_words
from combatlab.wizard_wars.paper import UNCOSTED
from combatlab.wizard_wars.rules.units import FACTIONS, ROLES

_MORE_DRAWS = 10  # points above the uncosted game's share, from which a low loss may be the draws' doing
_NO_GAIN = 2  # a loss that is lower by less than this, a fifth of the uncosted game's, does not beat it
_SAME_PATTERN = 0.9  # a correlation


def cost_numbers(fitted: pd.DataFrame, papers: pd.DataFrame, source: str, note: str = "") -> list[Claim]:
    """Each of the paper's lists of costs as a whole: its pattern, and its level.

    The paper gives no errors. We allow it its rounding, and the sampling error that our own fit has, up to a point
    of cost: more would let any noisy fit agree with it.
    """
    claims = []
    for method in papers.columns.intersection(fitted["costs"].unique()):
        ours, printed = select(fitted, costs=method).set_index("unit").reindex(papers.index), papers[method]
        level, margin = ours["value"].mean(), math.hypot(*(ours["high"] - ours["value"])) / len(ours)
        mean = Estimate(level, max(0, level - margin), level + margin, int(ours["n"].max()))
        allowed = math.hypot(min(margin, 1), Z / math.sqrt(12 * len(ours)))
        likeness = correlation(ours["value"], printed)
        claims += [
            _say(f"{method}'s costs have the printed pattern (correlation)", source, likeness, above=_SAME_PATTERN),
            number(f"Wizard Wars: {method}'s mean cost", source, printed.mean(), mean, margin=allowed),
        ]
    return [claim._replace(note=note) for claim in claims]


def correlation(ours: pd.Series, printed: pd.Series) -> Estimate:
    """Pearson's, over the units."""
    from scipy import stats  # takes half a second to load

    if not ours.std() > 0:
        return UNKNOWN
    result = stats.pearsonr(ours.reindex(printed.index), printed)
    low, high = result.confidence_interval()
    return Estimate(float(result.statistic), float(low), float(high), len(printed))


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
        say("LS, E and BE give similar costs (widest gap)", widest_gap(*PLAIN_ESTIMATORS), above=-2, below=2),
        say("E and BE give the same costs (widest gap)", widest_gap("E", "BE"), above=-1, below=1),
        say("EE and EBE give the same costs (widest gap)", widest_gap("EE", "EBE"), above=-1, below=1),
    ]


def balance_findings(summary: pd.DataFrame, source: str = "Section VI-B") -> list[Claim]:
    """The paper's headline, and the first player's advantage in the uncosted game."""
    elves = found(summary, costs="LS", measure="EvO")
    claims = [
        _say("ELS lowers Balance Loss (change)", source, loss_gap(summary, "ELS", UNCOSTED), below=0),
        _say("ELS almost halves Balance Loss (share left, %)", source, _share_left(summary), above=30, below=70),
        _say("ELS balances better than LS (gap)", source, loss_gap(summary, "ELS", "LS"), below=0),
        _say("under LS the Elves lose to the Orcs (win rate, %)", source, elves, below=50),
    ]
    return [*(claim._replace(note=_draws(summary, "LS", "ELS")) for claim in claims), *_first_player(summary, source)]


def method_findings(summary: pd.DataFrame) -> list[Claim]:
    source, claims = "Section VI-B", []
    for method in PAPER_ESTIMATORS:
        first = found(summary, costs=method, measure="mirrors")
        claims.append(_say(f"the first player's advantage survives {method} (win rate, %)", source, first, above=50))
        if method != "ELS":
            claims.append(_no_gain(summary, method, source))
    return claims


def expert_findings(summary: pd.DataFrame, methods: Collection[str], source: str = "Section VI-D") -> list[Claim]:
    claims = [_no_gain(summary, expert, source) for expert in paper.TABLE_VIII]
    if played := [method for method in methods if _loss(summary, method).n]:
        second_worst = sorted(paper.TABLE_VIII, key=lambda expert: _loss(summary, expert))[1]
        gap = loss_gap(summary, second_worst, max(played, key=lambda method: _loss(summary, method)))
        claim = _say("two experts do worse than every method (the smaller gap in loss)", source, gap, above=0)
        claims.append(claim._replace(note=_draws(summary, *methods)))
    return claims


def bias_found(fitted: pd.DataFrame, ordinary: pd.DataFrame) -> list[Claim]:
    """`ordinary` holds the costs fitted to the unchanged game. The paper does not print its bias, so ours differs."""
    strong, weak = _cost(fitted, "LS", "dwarf_melee"), _cost(fitted, "LS", "elf_ranged")
    rise = difference(strong, _cost(ordinary, "LS", "dwarf_melee"))
    fall = difference(weak, _cost(ordinary, "LS", "elf_ranged"))
    return [
        _say("biased, the overpowered unit's cost rises (LS; change)", "Section VI-C", rise, above=0),
        _say("biased, the underpowered unit's cost falls (LS; change)", "Section VI-C", fall, below=0),
    ]


def conclusions(printed: pd.DataFrame, refitted: Mapping[str, pd.DataFrame]) -> list[Conclusion]:
    """From the scores at the printed costs, the experts' included, and at our own under each reading, the plain first.

    Each summary holds the uncosted game too.
    """
    experts = printed[printed["costs"].isin(paper.TABLE_VIII.columns)]
    tests = [printed, *(pd.concat([summary, experts]) for summary in refitted.values())]
    best_expert = min(paper.TABLE_VIII, key=lambda expert: _loss(printed, expert))
    mirrors = found(printed, costs=UNCOSTED, measure="mirrors")

    def headline(summary: pd.DataFrame) -> list[Claim]:
        halves = _say("", "", _share_left(summary), below=70)
        return [halves, _say("", "", loss_gap(summary, "ELS", best_expert), below=0)]

    def losses(method: str) -> str:
        ours = ", ".join(f"{loss_in_words(summary, method)} by the {name}" for name, summary in refitted.items())
        return f"""Balance Loss is {loss_in_words(printed, UNCOSTED)} uncosted, and {loss_in_words(printed, method)} at
            the printed {method} costs. At costs that we fit ourselves it is {ours}."""

    seats = ", ".join(f"{found(printed, costs=UNCOSTED, measure=name).value:.0f}%" for name in MIRROR_MATCHES)
    return [
        conclusion(
            "ELS halves the imbalance, and beats the experts",
            "Tables IV and IX",
            across_readings(map(headline, tests)),
            f"{losses('ELS')} The best expert gets {loss_in_words(printed, best_expert)}.",
            rank=0,
        ),
        conclusion(
            "Plain regression does not beat the uncosted game",
            "Table IV",
            across_readings([_no_gain(summary, "LS", "")] for summary in tests),
            losses("LS"),
            rank=1,
        ),
        conclusion(
            "The first player has an edge",
            "Table V",
            verdict_of(_first_player(printed, "")),
            f"""In {mirrors.n:,} games within a faction the first player scores {mirrors:.1f} per cent: {seats} among
            Dwarves, Elves and Orcs, where the paper has 61%, 56% and 55%.""",
            rank=3,
        ),
    ]


def bias_conclusion(fitted: pd.DataFrame, ordinary: pd.DataFrame) -> Conclusion:
    strong, weak = (
        f"{_cost(ordinary, 'LS', unit).value:.1f} to {_cost(fitted, 'LS', unit):.1f}"
        for unit in ("dwarf_melee", "elf_ranged")
    )
    equilibrated = " and ".join(f"{_cost(fitted, 'ELS', unit):.1f}" for unit in ("dwarf_melee", "elf_ranged"))
    evidence = f"""From {fitted["n"].max():,} games, least squares moves the cost of the overpowered unit from {strong},
        and that of the underpowered one from {weak}. The verdict is on these; ELS prices the two at {equilibrated}.
        The changed statistics are ours, as the paper prints none."""
    verdict = verdict_of(bias_found(fitted, ordinary))
    return conclusion("The costs find biased units", "Table VI", verdict, evidence, rank=4)


def loss_gap(summary: pd.DataFrame, costs: str, other: str) -> Estimate:
    """One Balance Loss less another."""
    measure = _fair_measure(summary, costs, other)
    return difference(found(summary, costs=costs, measure=measure), found(summary, costs=other, measure=measure))


def _fair_measure(summary: pd.DataFrame, *costs: str) -> str:
    """Draws look balanced at any prices. So where costs bring many more of them, only the decided games are judged."""
    return "BL, no draws" if _draws(summary, *costs) else "BL"


def _share_left(summary: pd.DataFrame) -> Estimate:
    """ELS's loss in per cent of the uncosted game's."""
    after, before = (found(summary, costs=name, measure=_fair_measure(summary, "ELS")) for name in ("ELS", UNCOSTED))
    if not (after.n and before.low > 0):
        return UNKNOWN
    share = after.value / before.value
    gap = difference(after, before.scaled(share))
    return Estimate(share, max(0, share + gap.low / before.value), share + gap.high / before.value, after.n).percent()


def _no_gain(summary: pd.DataFrame, costs: str, source: str) -> Claim:
    change = loss_gap(summary, costs, UNCOSTED)
    claim = _say(f"{costs} does not beat the uncosted game (change in loss)", source, change, above=-_NO_GAIN)
    return claim._replace(note=_draws(summary, costs))


def _first_player(summary: pd.DataFrame, source: str) -> list[Claim]:
    rates = {name: found(summary, costs=UNCOSTED, measure=name) for name in MIRROR_MATCHES}
    return [
        _say(f"the first player has the advantage in {name} (win rate, %)", source, rate, above=50)
        for name, rate in rates.items()
    ]


def _say(claim: str, source: str, ours: Estimate, above: float = -math.inf, below: float = math.inf) -> Claim:
    return statement(f"Wizard Wars: {claim}", source, ours, above=above, below=below)


def _draws(summary: pd.DataFrame, *costs: str) -> str:
    """A note on those costs at which many more games were drawn than without costs."""
    limit = found(summary, costs=UNCOSTED, measure="draws").value + _MORE_DRAWS
    shares = {name: found(summary, costs=name, measure="draws").value for name in costs}
    return "; ".join(f"{share:.0f}% draws at {name}'s costs" for name, share in shares.items() if share > limit)


def _cost(fitted: pd.DataFrame, method: str, unit: str) -> Estimate:
    return found(fitted, costs=method, unit=unit)


def _loss(summary: pd.DataFrame, costs: str) -> Estimate:
    return found(summary, costs=costs, measure="BL")
