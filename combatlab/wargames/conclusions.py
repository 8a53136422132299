"""The paper's statements, each beside our measurement of it, and the verdicts that rest on them."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from combatlab.lab import claims, stats
from combatlab.lab.claims import Claim, Conclusion, conclusion, number, percent_margin, statement, verdict_of
from combatlab.lab.readings import PLAIN
from combatlab.wargames import paper
from combatlab.wargames.model import Position
from combatlab.wargames.rules.definition import load_game

SHARE, WINS = (0, 1), (0, paper.SWEEP)  # the bounds of a mean result, and of the home champions' wins
CHARGE = ("strikes first", "is lost first", "is lost before the infantry strikes")
_MAGNITUDES = 2  # powers of ten, at the least


def summarise(played: pd.DataFrame, by: Sequence[str], sample: str = "opening") -> pd.DataFrame:
    """Each group's mean `result`, and its share of `stalemates`: a draw can only come at the turn limit.

    The games of one `opening` are one sample, or those of one `repeat` or `run` of an evolution.
    """
    games = played.assign(stalemates=played["result"] == 0.5).groupby([*by, sample], sort=False, as_index=False)
    samples = games[["result", "stalemates"]].mean()
    estimator = stats.win_ratio if sample == "opening" else lambda results: stats.mean(results, SHARE)
    summary = stats.summarise(samples, by, "result", estimator)
    return summary.assign(stalemates=samples.groupby(list(by), sort=False)["stalemates"].mean().to_numpy())


def options(position: Position) -> int:
    """The product of each piece's destinations, for the side to move. This is the count that gives the paper's 30."""
    side = position.acting.piece.side
    return math.prod(len(position.moves(*unit.cell)) for unit in position.units if unit.piece.side == side)


def branching(games: NDArray[np.float64]) -> float:
    """The options a ply, from a row for each game with its options in all and its plies."""
    return games[:, 0].sum() / games[:, 1].sum()


def charge_shares(played: pd.DataFrame) -> pd.DataFrame:
    """How often a horse strikes first and is lost first, in the games with any blow or loss, and how often one is lost
    before any infantry has struck. `bound` is what the share must pass to be more than chance."""
    rows = []
    for game, games in played.groupby("war_game", sort=False):
        firsts = [games[column][games[column] != "none"] == "horse" for column in ("first_to_strike", "first_lost")]
        horses = np.mean([piece.type.name == "horse" for piece in load_game(game).pieces])
        events = zip(CHARGE, [*firsts, games["horse_lost_early"]], (horses, horses, 0.5), strict=True)
        rows += [(game, event, *stats.proportion(happened), bound) for event, happened, bound in events]
    return pd.DataFrame(rows, columns=["war_game", "event", *stats.Estimate._fields, "bound"])


def about_size(sizes: pd.DataFrame) -> list[Claim]:
    """Options are judged on random play, and trees on AGENT1's, as random TANK hits the turn limit."""
    note, judged = "TANK, the largest sample game; another game of the class could have any size", []
    for words, rival, measure, player in [
        ("branching factors magnitudes above go's", "go", "log10_options", "RANDOM"),
        ("game trees magnitudes above that of chess", "chess", "log10_tree", "AGENT1"),
        ("game trees magnitudes above that of go", "go", "log10_tree", "AGENT1"),
    ]:
        ours = stats.estimate_at(sizes, war_game="TANK", player=player, measure=measure)
        bound = round(paper.COMPLEXITY.loc[rival, measure] + _MAGNITUDES, 1)
        judged.append(statement(f"the class has {words}, in powers of ten", "abstract", ours, above=bound, note=note))
    return judged


def about_search(against_search: pd.DataFrame) -> list[Claim]:
    """If search is unsuitable, the champions should beat it. They meet its largest budget, guided by AGENT1."""
    results = stats.select(against_search, guide="AGENT1", playouts=(most := against_search["playouts"].max()))
    note = f"mean result against Monte Carlo tree search over one piece's action at a time, {most} playouts"
    return [
        statement(f"{game}: search is unsuitable, so the champion beats it", "abstract", result, above=0.5, note=note)
        for game, result in zip(results["war_game"], stats.estimates(results), strict=True)
    ]


def about_specialists(repeats: pd.DataFrame) -> list[Claim]:
    """From the whole experiments under one reading. The sweep has the margin of the paper's 32 games, not of ours."""
    at_home, wins = stats.mean(repeats["at_home"], SHARE), stats.mean(repeats["wins"], WINS)
    margin = percent_margin(100, paper.SWEEP, rounding=0).down / 100 * paper.SWEEP
    best = f"the best of {wins.n} repeats has {repeats['wins'].max():.0f}"
    beat, sweep = "champions beat the other champions in their own games", "the clean sweep: home champions' wins of 32"
    return [
        statement(beat, "5.2", at_home, above=0.5, note="mean result"),
        number(sweep, "Figure 5.2", paper.SWEEP, wins, margin=margin, note=best),
    ]


def about_generality(against_random: pd.DataFrame) -> list[Claim]:
    judged = []
    for game, results in against_random.groupby("war_game", sort=False)["result"]:
        words = f"WAR learns any game like {game}, so its champion beats the random player"
        note = f"mean result over generated games; the worst has {results.min():.2f}"
        judged.append(statement(words, "4", stats.mean(results, SHARE), above=0.5, note=note))
    return judged


def on_specialists(tested: pd.DataFrame, others: Sequence[pd.DataFrame]) -> Conclusion:
    """The verdict is that of the `tested` readings. The `others` are further repeats, in which to look for a sweep."""
    plain, every = stats.select(tested, reading=PLAIN), pd.concat([tested, *others])["wins"]
    at_home, wins = stats.mean(plain["at_home"], SHARE).percent(), stats.mean(plain["wins"], WINS)
    return conclusion(
        "The genetic algorithm makes a specialist for each game",
        "Figure 5.2",
        claims.across_readings(about_specialists(repeats) for _, repeats in tested.groupby("reading")),
        f"""In their own games the champions score {at_home:.0f} per cent against the other champions, and win
        {wins:.0f} of the 32 finals, where the paper's won all (n={wins.n} evolutions). Of {len(every)} evolutions under
        any reading or set of games, {(every == paper.SWEEP).sum()} won all 32; the best won {every.max():.0f}.""",
        rank=0,
        why=f"""In their own games the champions score {at_home.value:.0f}% against the other champions, and win
        {wins.value / paper.SWEEP:.0%} of their finals, where the paper's won them all.""",
    )


def on_generality(against_random: pd.DataFrame) -> Conclusion:
    results, verdict = against_random["result"], verdict_of(about_generality(against_random))
    evidence = f"""With no change to its code, WAR was trained on {len(results)} games drawn at random. Its champions
    score {stats.mean(results, SHARE).percent():.0f} per cent against a random player, which is a low bar, and
    {100 * results.min():.0f} in their worst game."""
    return conclusion("One program plays every game of the class", "4", verdict, evidence, rank=1)


def on_size(sizes: pd.DataFrame) -> Conclusion:
    wide, tree, _ = judged = about_size(sizes)
    chess, go = paper.COMPLEXITY.loc["chess"], paper.COMPLEXITY.loc["go"]
    evidence = f"""Our TANK, built to the paper's size, has 10^{wide.ours:.1f} options a turn, where go has
    {go.at_outset:.0f}. Its game tree is 10^{tree.ours:.0f} (exponent {tree.low:.0f} to {tree.high:.0f}, n={tree.n}
    games), against 10^{chess.log10_tree:.0f} for chess and 10^{go.log10_tree:.0f} for go."""
    return conclusion("The games outgrow chess and go", "abstract", verdict_of(judged), evidence, rank=2)


def on_search(against_search: pd.DataFrame) -> Conclusion:
    judged = sorted(about_search(against_search), key=lambda claim: claim.ours)
    worst, *_, best = (
        f"{stats.Estimate(c.ours, c.low, c.high, c.n).percent():.0f} per cent in {c.claim.partition(':')[0]}"
        for c in judged
    )
    evidence = f"""Against a tree search that branches on one piece at a time, and borrows AGENT1 for its playouts, the
    champions score from {worst} to {best} (n={judged[0].n} champions each). Whole turns, which the paper had in mind,
    are far too many to search."""
    return conclusion("Search is unsuitable for these games", "abstract", verdict_of(judged), evidence, rank=3)
