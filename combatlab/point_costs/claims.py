"""What the paper says of the black box, judged by our runs.

Its figures 2 and 3 print no numbers, so these are the statements of its text, each with the bound that we read into it.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from combatlab.lab import stats
from combatlab.lab.claims import Claim, Conclusion, across_readings, conclusion, number, statement
from combatlab.lab.tables import cell
from combatlab.point_costs import paper
from combatlab.point_costs.experiments.runs import AS_LOSSES, EQUILIBRATED, PLAIN, UNCOSTED
from combatlab.point_costs.experiments.summaries import by_run, nearest, printed_losses, trend
from combatlab.point_costs.games import play_match
from combatlab.point_costs.loss import balance_loss
from combatlab.point_costs.rules.black_box import BlackBox

_CHOSEN_RULES = "the paper gives no rule set, and ours was chosen to have this property: it is no independent test"
CLOSE = 0.1  # of the dearest unit's strength: the most that costs "close to the true strengths" may be off
_READINGS = {
    **dict.fromkeys(EQUILIBRATED, "a pair of lists that never met counts as a draw"),
    **dict.fromkeys(
        AS_LOSSES,
        "a pair that never met counts as a first-seat loss: unsound, and chosen because it gives the paper's story",
    ),
}


def method_claims() -> Iterator[Claim]:
    _, outcome = play_match(BlackBox(paper.EXAMPLE_RULES), *paper.EXAMPLE_LISTS)
    yield number(
        "Black box: outcome of the worked example",
        "Section V-B",
        paper.EXAMPLE_OUTCOME,
        stats.exact(outcome),
        margin=0.005,
    )
    losses = printed_losses()
    yield statement(
        "Balance Loss: largest gap between our formula and a printed value",
        "Tables IV, VII and IX",
        stats.exact((losses["ours"] - losses["printed"]).abs().max(), len(losses)),
        below=round(balance_loss([50.5] * 3), 2),
        note="from the paper's own win rates; the bound is what their rounding can cause",
    )


def _mean(runs: pd.DataFrame, method: str, column: str = "balance_loss") -> stats.Estimate:
    mean = stats.mean(runs.loc[runs["method"] == method, column].dropna())
    return mean._replace(low=max(0.0, mean.low)) if mean.n > 1 else mean


def cost_error(runs: pd.DataFrame, method: str) -> stats.Estimate:
    """The mean over runs of the root mean squared error of the costs, where the dearest unit costs 1."""
    return _mean(runs.assign(error=np.sqrt(runs["mse"])), method, "error")


def _recovery(runs: pd.DataFrame, method: str, where: str, note: str) -> Iterator[Claim]:
    at = f"at {runs['games'].iloc[0]:,} games{where}"
    yield statement(
        f"{method}: Balance Loss in single digits {at}", "Figure 2", _mean(runs, method), below=10, note=note
    )
    yield statement(
        f"{method}: costs are close to the true strengths {at} (root mean squared error)",
        "Figure 2",
        cost_error(runs, method),
        below=CLOSE,
        note=f"{note}; we read 'close' as within a tenth of the dearest unit's strength",
    )


def rule_set_claims(others: pd.DataFrame) -> Iterator[Claim]:
    for method in PLAIN:
        yield from _recovery(others, method, ", other rule sets", "random rule sets with blue ahead by a loss near 30")


def recovery_conclusion(runs: pd.DataFrame, others: pd.DataFrame) -> Conclusion:
    """The paper does not print its rule set, so ours and the random ones are two readings of it."""
    plateau = nearest(runs, paper.PLATEAU_GAMES)
    claims = [[claim for method in PLAIN for claim in _recovery(each, method, "", "")] for each in (plateau, others)]
    ours, drawn = (
        f"{cell(cost_error(each, 'LS').percent())} per cent off and leave a Balance Loss of {cell(_mean(each, 'LS'))}"
        for each in (plateau, others)
    )
    evidence = f"""On our rule set, least-squares costs from {plateau["games"].iloc[0]:,} games are {ours}, against
        {_mean(plateau, UNCOSTED).value:.0f} without costs (n={_mean(plateau, "LS").n} runs). The paper does not give
        its own; on {_mean(others, "LS").n} random ones that fit its description they are {drawn}."""
    return conclusion(
        "Regression recovers the black box's costs, and they balance it",
        "Figure 2",
        across_readings(claims),
        evidence,
        rank=2,
    )


def variance_claims(runs: pd.DataFrame) -> Iterator[Claim]:
    source, plateau, last = "Figure 2", nearest(runs, paper.PLATEAU_GAMES), nearest(runs, runs["games"].max())
    early, late = plateau["games"].iloc[0], last["games"].iloc[0]
    tenfold = np.log10(np.sort(runs["games"].unique()))
    yield number(
        "Black box: uncosted Balance Loss",
        source,
        paper.UNCOSTED_LOSS,
        _mean(last, UNCOSTED),
        margin=2.5,
        neutral=0,
        note=_CHOSEN_RULES,
    )
    yield statement(
        "Black box: uncosted, blue is heavily favoured (red's score)",
        source,
        _mean(last, UNCOSTED, "red_score"),
        below=35,
        note=_CHOSEN_RULES,
    )
    for method in PLAIN:
        yield from _recovery(plateau, method, "", "on the rule set that we chose")
        losses = by_run(runs, method, "games")
        change = stats.mean((losses[late] - losses[early]).dropna() if late > early else [])
        yield statement(
            f"{method}: Balance Loss has levelled off (change from {early:,} to {late:,} games)",
            source,
            change,
            above=-3,
            below=3,
            note="3 is a tenth of the uncosted loss",
        )
        error = trend(by_run(runs, method, "games", "mse"), tenfold)
        yield statement(f"{method}: cost error falls with games (change per tenfold)", source, error, below=0)
    for method, note in _READINGS.items():
        yield statement(
            f"{method}: does not balance the game (Balance Loss at {late:,} games)",
            source,
            _mean(last, method),
            above=10,
            note=note,
        )
        yield statement(
            f"{method}: Balance Loss grows with games (change per tenfold)",
            source,
            trend(by_run(runs, method, "games"), tenfold),
            above=0,
            note=note,
        )
        yield statement(
            f"{method}: red wins almost always (its score at {late:,} games)",
            source,
            _mean(last, method, "red_score"),
            above=80,
            note=note,
        )


def stochastic_claims(runs: pd.DataFrame) -> Iterator[Claim]:
    source, noise = "Figure 3", np.sort(runs["noise"].unique())
    for method in (UNCOSTED, *PLAIN, *_READINGS):
        note = _READINGS.get(method, "")
        loss = trend(by_run(runs, method, "noise"), noise)
        yield statement(f"{method}: Balance Loss falls with noise (change per unit)", source, loss, below=0, note=note)
        if method != UNCOSTED:
            error = trend(by_run(runs, method, "noise", "mse"), noise)
            yield statement(
                f"{method}: cost error grows with noise (change per unit)", source, error, above=0, note=note
            )
