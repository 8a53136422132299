"""The paper's statements, each beside our measurement of it, and the verdicts that rest on them."""

import itertools
import math
from collections.abc import Sequence

import pandas as pd

from combatlab.lab import stats
from combatlab.lab.claims import (
    Claim,
    Conclusion,
    across_readings,
    conclusion,
    number,
    percent_margin,
    statement,
    verdict_of,
)
from combatlab.lab.readings import PLAIN
from combatlab.wargames import paper
from combatlab.wargames.census import options
from combatlab.wargames.model import Position
from combatlab.wargames.rules.definition import GAMES

SHARE, WINS = (0, 1), (0, paper.SWEEP)  # the bounds of a mean result, and of the home champions' wins

# "Comparable" trees: one's power of ten is within this factor of the other's. The paper says it of 166 and 124.
_COMPARABLE = 1.5
_MAGNITUDES = 2  # powers of ten, at the least


def summarise(played: pd.DataFrame, by: Sequence[str], sample: str = "opening") -> pd.DataFrame:
    """Each group's mean `result`, and its share of `stalemates`: a draw can only come at the turn limit.

    The games of one `opening` are one sample, or those of one `repeat` or `run` of an evolution.
    """
    games = played.assign(stalemates=played["result"] == 0.5).groupby([*by, sample], sort=False, as_index=False)
    samples = games[["result", "stalemates"]].mean()
    summary = stats.summarise(
        samples, by, "result", stats.win_ratio if sample == "opening" else lambda v: stats.mean(v, SHARE)
    )
    return summary.assign(stalemates=samples.groupby(list(by), sort=False)["stalemates"].mean().to_numpy())


def about_moves(counted: pd.DataFrame) -> list[Claim]:
    """SIMPLE's counts, from the setup and from random play."""
    start, games = Position.start("SIMPLE"), stats.select(counted, war_game="SIMPLE", player="RANDOM")
    most = {
        name: stats.exact(games[f"most_{name}"].max(), len(games)) for name in ("options", "destinations", "targets")
    }
    fewest = stats.exact(min(len(start.moves(*unit.cell)) - 1 for unit in start.units))
    seen, boxed = (
        "the most seen in random games",
        "the horse starts boxed in, or there would be far more than 30 options",
    )
    counts = {
        "options at the start": (stats.exact(options(start)), "the setup was recovered from this number"),
        "most destinations of a piece": (most["destinations"], seen),
        "fewest destinations of a piece": (fewest, boxed),
        "most targets of a piece": (most["targets"], seen),
    }
    return [
        *(
            number(f"SIMPLE: {what}", "3.2", paper.SIMPLE[what], ours, margin=0, note=note)
            for what, (ours, note) in counts.items()
        ),
        statement("SIMPLE: most options in a turn", "3.2", most["options"], above=paper.SIMPLE_MOST_OPTIONS, note=seen),
    ]


def about_complexity(sizes: pd.DataFrame) -> list[Claim]:
    """Options are judged on random play, and lengths and trees on AGENT1's, as random TANK hits the turn limit."""
    theirs, trees = paper.COMPLEXITY, paper.COMPLEXITY["log10_tree"]

    def ours(game: str, measure: str) -> stats.Estimate:
        return stats.estimate_at(
            sizes, war_game=game, player="AGENT1" if measure in ("plies", "log10_tree") else "RANDOM", measure=measure
        )

    tank, wide = ours("TANK", "log10_tree"), ours("TANK", "log10_options")
    chess = stats.exact(theirs.loc["chess", "plies"] * math.log10(theirs.loc["chess", "at_outset"]))
    designed, powers = (
        "our game, designed towards the paper's size, so this is no independent check",
        "in powers of ten",
    )
    claims = [
        number(
            f"chess: game tree, {powers}",
            "2.2",
            trees["chess"],
            chess,
            margin=1,
            note="the paper's own 36 moves and 80 plies",
        )
    ]
    for game, words, measure, margin, note in [
        ("SIMPLE", "average options a turn", "at_outset", 50, "random play; 'approximately 300' is read to one digit"),
        ("SIMPLE", f"game tree, {powers}", "log10_tree", 1, "AGENT1's games; the paper's value implies 14 plies"),
        ("TANK", f"average options a turn, {powers}", "log10_options", 0.5, designed),
        ("TANK", "average plies", "plies", 0.5, designed),
        (
            "TANK",
            f"game tree, {powers}",
            "log10_tree",
            6,
            f"{designed}; the margin is the paper's 166 less its 10 x 16",
        ),
    ]:
        claims.append(
            number(f"{game}: {words}", "3.2", theirs.loc[game, measure], ours(game, measure), margin=margin, note=note)
        )
    for game, rival in (("SIMPLE", "checkers"), ("TANK", "chess")):
        low, high = (round(trees[rival] * factor, 1) for factor in (1 / _COMPARABLE, _COMPARABLE))
        note = f"AGENT1's games; comparable is read as within a factor of {_COMPARABLE} in the exponent"
        words = f"{game}: game tree comparable with that of {rival}, {powers}"
        claims.append(statement(words, "3.2", ours(game, "log10_tree"), above=low, below=high, note=note))
    words, stand_in = "chess with all pieces moving has over 10,000 options a turn", ours("CHESSLIKE", "at_outset")
    claims.append(statement(words, "3", stand_in, above=paper.CHESS_WITH_ALL_PIECES_MOVING, note="CHESSLIKE stands in"))
    for words, estimate, bound in [
        ("branching factors magnitudes above go's", wide, theirs.loc["go", "log10_options"]),
        *((f"game trees magnitudes above that of {rival}", tank, trees[rival]) for rival in ("chess", "go")),
    ]:
        note, bound = (
            "TANK, the largest sample game; another game of the class could have any size",
            round(bound + _MAGNITUDES, 1),
        )
        claims.append(statement(f"the class has {words}, {powers}", "abstract", estimate, above=bound, note=note))
    return claims


def about_random_play(played: pd.DataFrame) -> list[Claim]:
    games, claims = stats.select(played, player="RANDOM", opponent="AGENT1"), []
    for game, rows in games.assign(result=games["result"] == 0).groupby("war_game", sort=False):
        words, lost = f"{game}: a random player always loses, per cent", stats.win_rate(rows).percent()
        claims.append(number(words, "5", 100, lost, margin=0.5, neutral=50, note="against AGENT1"))
    return claims


def about_agent1(charges: pd.DataFrame, armies: pd.DataFrame) -> list[Claim]:
    """`charges` has the `bound` that each share must pass. Each game's own army is the first of its `armies`."""
    claims = []
    for row, share in zip(charges.itertuples(), stats.estimates(charges), strict=True):
        note = "against GUARD; the bound is the horses' share of the army, or half of all games"
        claims.append(
            statement(f"{row.war_game}: AGENT1's cavalry {row.event}", "5.2", share, above=row.bound, note=note)
        )
    for game, rows in armies.groupby("war_game", sort=False):
        usual, *others = stats.estimates(rows)
        for army, result in zip(rows["army"][1:], others, strict=True):
            gain, note = stats.difference(result, usual), "gain in mean result against GUARD"
            claims.append(statement(f"{game}: AGENT1 does better with {army}", "5.2", gain, above=0, note=note))
    return claims


def about_finals(at_home: pd.DataFrame) -> list[Claim]:
    """Judged on the mean result, with a draw as half a win, since only then is 50% an even match."""
    margin, claims = percent_margin(100, paper.SWEEP, rounding=0), []
    for row, result in zip(at_home.itertuples(), stats.estimates(at_home), strict=True):
        words = f"{row.war_game}: the home champion's result in the finals, per cent"
        note = f"{row.stalemates:.0%} are stalemates; the margin is that of the paper's 32 finals, which were all won"
        claims.append(number(words, "Figure 5.2", 100, result.percent(), margin=margin, neutral=50, note=note))
    return claims


def about_champions(head_to_head: pd.DataFrame, gains: pd.DataFrame) -> list[Claim]:
    """A champion is best if it beats every other champion, so it is judged against its hardest rival."""
    claims = []
    for game, start in itertools.product(GAMES, head_to_head["start"].unique()):
        results = stats.select(head_to_head, war_game=game, start=start).set_index("opponent", drop=False)
        hardest = results["low"].drop("AGENT1").idxmin()
        for opponent, words in ((hardest, "is best at its own game"), ("AGENT1", "improves on AGENT1")):
            note = f"mean result against {opponent}; {results.loc[opponent, 'stalemates']:.0%} are stalemates"
            result = stats.estimate_at(results, opponent=opponent)
            claims.append(statement(f"{game}: the champion {words}, from {start}", "5.2", result, above=0.5, note=note))
    note = "last generation less first, in mean result against AGENT1 and GUARD from random openings"
    for game, gain in zip(gains["war_game"], stats.estimates(gains), strict=True):
        claims.append(statement(f"{game}: the GA's agents get better", "5.2", gain, above=0, note=note))
    return claims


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
    return [
        statement(
            "champions beat the other champions in their own games", "5.2", at_home, above=0.5, note="mean result"
        ),
        number(
            "the clean sweep: home champions' wins of 32", "Figure 5.2", paper.SWEEP, wins, margin=margin, note=best
        ),
    ]


def about_generality(against_random: pd.DataFrame) -> list[Claim]:
    claims = []
    for game, results in against_random.groupby("war_game", sort=False)["result"]:
        words = f"WAR learns any game like {game}, so its champion beats the random player"
        note = f"mean result over generated games; the worst has {results.min():.2f}"
        claims.append(statement(words, "4", stats.mean(results, SHARE), above=0.5, note=note))
    return claims


def on_specialists(tested: pd.DataFrame, others: Sequence[pd.DataFrame]) -> Conclusion:
    """The verdict is that of the `tested` readings. The `others` are further repeats, in which to look for a sweep."""
    plain, every = stats.select(tested, reading=PLAIN), pd.concat([tested, *others])["wins"]
    at_home, wins = stats.mean(plain["at_home"], SHARE).percent(), stats.mean(plain["wins"], WINS)
    return conclusion(
        "The genetic algorithm makes a specialist for each game",
        "Figure 5.2",
        across_readings(about_specialists(repeats) for _, repeats in tested.groupby("reading")),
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
    wide, tree, _ = claims = [claim for claim in about_complexity(sizes) if claim.source == "abstract"]
    chess, go = paper.COMPLEXITY.loc["chess"], paper.COMPLEXITY.loc["go"]
    evidence = f"""Our TANK, built to the paper's size, has 10^{wide.ours:.1f} options a turn, where go has
    {go.at_outset:.0f}. Its game tree is 10^{tree.ours:.0f} (exponent {tree.low:.0f} to {tree.high:.0f}, n={tree.n}
    games), against 10^{chess.log10_tree:.0f} for chess and 10^{go.log10_tree:.0f} for go."""
    return conclusion("The games outgrow chess and go", "abstract", verdict_of(claims), evidence, rank=2)


def on_search(against_search: pd.DataFrame) -> Conclusion:
    claims = sorted(about_search(against_search), key=lambda claim: claim.ours)
    worst, *_, best = (
        f"{stats.Estimate(c.ours, c.low, c.high, c.n).percent():.0f} per cent in {c.claim.partition(':')[0]}"
        for c in claims
    )
    evidence = f"""Against a tree search that branches on one piece at a time, and borrows AGENT1 for its playouts, the
    champions score from {worst} to {best} (n={claims[0].n} champions each). Whole turns, which the paper had in mind,
    are far too many to search."""
    return conclusion("Search is unsuitable for these games", "abstract", verdict_of(claims), evidence, rank=3)
