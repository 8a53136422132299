"""What the paper says of the black box, judged by our runs.

Its figures 2 and 3 print no numbers, so these are the statements of its text, each with the bound that we read into it.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from combatlab.lab import stats
from combatlab.lab.claims import Claim, number, statement
from combatlab.point_costs import paper
from combatlab.point_costs.experiments.runs import AS_LOSSES, EQUILIBRATED, PLAIN, UNCOSTED
from combatlab.point_costs.experiments.summaries import by_run, nearest, printed_losses, trend
from combatlab.point_costs.games import play_match
from combatlab.point_costs.loss import balance_loss
from combatlab.point_costs.rules.black_box import BlackBox

_CHOSEN_RULES = "the paper gives no rule set, and ours was chosen to have this property: it is no independent test"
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
    return stats.mean(runs.loc[runs["method"] == method, column].dropna())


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
        note = "depends on the rule set; see the random rule sets of notebook 23"
        yield statement(
            f"{method}: Balance Loss in single digits at {early:,} games",
            source,
            _mean(plateau, method),
            below=10,
            note=note,
        )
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
