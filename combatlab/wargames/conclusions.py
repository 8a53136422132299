"""The paper's statements, each beside our measurement of it."""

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
from combatlab.wargames.experiments import champions
from combatlab.wargames.experiments.fixed_weights import CAVALRY_GAMES, CHARGE, ONE_TYPE, OVERWHELMING, USUAL
from combatlab.wargames.model import Position
from combatlab.wargames.rules.definition import GAMES
from combatlab.wargames.settings import GA

_OUR_DESIGN = "our game, designed towards the paper's size, so this is no independent check"
# "Comparable" trees: one's power of ten is within this factor of the other's. The paper says it of 166 and 124.
_COMPARABLE = 1.5
_MAGNITUDES = 2  # powers of ten, at the least


def about_moves(counted: pd.DataFrame) -> list[Claim]:
    """SIMPLE's counts, from the setup and from random play."""
    start, games = Position.start("SIMPLE"), stats.select(counted, war_game="SIMPLE", player="RANDOM")
    fewest = min(len(start.moves(*unit.cell)) - 1 for unit in start.units)
    low, high = paper.SIMPLE_DESTINATIONS

    def most(column: str) -> stats.Estimate:
        return stats.exact(games[column].max(), len(games))

    seen = "the most seen in random games"
    return [
        number(
            "SIMPLE: options at the start",
            "3.2",
            paper.SIMPLE_OPTIONS_AT_START,
            stats.exact(options(start)),
            margin=0,
            note="the setup was recovered from this number",
        ),
        statement(
            "SIMPLE: most options in a turn", "3.2", most("most_options"), above=paper.SIMPLE_MOST_OPTIONS, note=seen
        ),
        number("SIMPLE: most destinations of a piece", "3.2", high, most("most_destinations"), margin=0, note=seen),
        number(
            "SIMPLE: fewest destinations of a piece",
            "3.2",
            low,
            stats.exact(fewest),
            margin=0,
            note="the horse starts boxed in; four destinations for every piece would give far more than 30 options",
        ),
        number(
            "SIMPLE: most targets of a piece",
            "3.2",
            paper.SIMPLE_MOST_TARGETS,
            most("most_targets"),
            margin=0,
            note=seen,
        ),
    ]


def about_complexity(sizes: pd.DataFrame) -> list[Claim]:
    """Options are judged on random play, and lengths and trees on AGENT1's, as random TANK hits the turn limit."""
    theirs = paper.COMPLEXITY

    def ours(game: str, measure: str) -> stats.Estimate:
        player = "RANDOM" if measure == "at_outset" else "AGENT1"
        return stats.estimate_at(sizes, war_game=game, player=player, measure=measure)

    tank = ours("TANK", "at_outset")
    value, low, high = (math.log10(max(count, 1)) for count in tank[:3])
    tank_powers = stats.Estimate(value, low, high, tank.n)
    random_tree = stats.estimate_at(sizes, war_game="SIMPLE", player="RANDOM", measure="log10_tree")
    chess_tree = theirs.loc["chess", "plies"] * math.log10(theirs.loc["chess", "branching"])
    tank_tree = ours("TANK", "log10_tree")
    return [
        number(
            "SIMPLE: average options a turn",
            "3.2",
            theirs.loc["SIMPLE", "branching"],
            ours("SIMPLE", "at_outset"),
            margin=50,
            note="random play; 'approximately 300' is read to one digit",
        ),
        number(
            "SIMPLE: game tree, in powers of ten",
            "3.2",
            theirs.loc["SIMPLE", "log10_tree"],
            ours("SIMPLE", "log10_tree"),
            margin=1,
            note=f"AGENT1's games; random play gives {random_tree.value:.0f}, and the paper's value implies 14 plies",
        ),
        number(
            "TANK: average options a turn, in powers of ten",
            "3.2",
            math.log10(theirs.loc["TANK", "branching"]),
            tank_powers,
            margin=0.5,
            note=_OUR_DESIGN,
        ),
        number(
            "TANK: average plies",
            "3.2",
            theirs.loc["TANK", "plies"],
            ours("TANK", "plies"),
            margin=0.5,
            note=_OUR_DESIGN,
        ),
        number(
            "TANK: game tree, in powers of ten",
            "3.2",
            theirs.loc["TANK", "log10_tree"],
            tank_tree,
            margin=6,
            note=f"{_OUR_DESIGN}; the margin is the gap between the paper's 166 and its own 10 x 16",
        ),
        number(
            "chess: game tree, in powers of ten",
            "2.2",
            theirs.loc["chess", "log10_tree"],
            stats.exact(chess_tree),
            margin=1,
            note="arithmetic on the paper's 36 moves and 80 plies",
        ),
        *(
            statement(
                f"{game}: game tree comparable with that of {rival}, in powers of ten",
                "3.2",
                ours(game, "log10_tree"),
                above=round(theirs.loc[rival, "log10_tree"] / _COMPARABLE, 1),
                below=round(theirs.loc[rival, "log10_tree"] * _COMPARABLE, 1),
                note=f"AGENT1's games; comparable is read as within a factor of {_COMPARABLE} in the exponent",
            )
            for game, rival in (("SIMPLE", "checkers"), ("TANK", "chess"))
        ),
        statement(
            "chess with all pieces moving has over 10,000 options a turn",
            "3",
            ours("CHESSLIKE", "at_outset"),
            above=paper.CHESS_WITH_ALL_PIECES_MOVING,
            note="CHESSLIKE stands in for chess",
        ),
        statement(
            "the class has branching factors magnitudes above go's, in powers of ten",
            "abstract",
            tank_powers,
            above=round(math.log10(theirs.loc["go", "branching"]) + _MAGNITUDES, 1),
            note="TANK, against 100 times go's 250",
        ),
        *(
            statement(
                f"the class has game trees magnitudes above that of {rival}, in powers of ten",
                "abstract",
                tank_tree,
                above=theirs.loc[rival, "log10_tree"] + _MAGNITUDES,
                note="TANK, the largest sample game; a longer game of the class could have any size",
            )
            for rival in ("chess", "go")
        ),
    ]


def about_random_play(losses: pd.DataFrame) -> list[Claim]:
    return [
        number(
            f"{game}: a random player always loses, per cent",
            "5",
            100,
            stats.estimate_at(losses, war_game=game, player="RANDOM", opponent="AGENT1").percent(),
            margin=0.5,
            neutral=50,
            note="against AGENT1",
        )
        for game in GAMES
    ]


def about_agent1(charges: pd.DataFrame, armies: pd.DataFrame) -> list[Claim]:
    claims = []
    for game in CAVALRY_GAMES:
        by_chance = stats.select(charges, war_game=game)["share_of_army"].iloc[0]
        bounds = [(by_chance, "the horses' share of the army")] * 2 + [(0.5, "half of all games")]
        for event, (bound, meaning) in zip(CHARGE, bounds, strict=True):
            share = stats.estimate_at(charges, war_game=game, event=event)
            note = f"against GUARD; the bound is {meaning}"
            claims.append(statement(f"{game}: AGENT1's cavalry {event}", "5.2", share, above=bound, note=note))
        usual = stats.estimate_at(armies, war_game=game, army=USUAL)
        for army, words in ((OVERWHELMING, "overwhelming forces"), (ONE_TYPE, "units of one type")):
            gain = stats.difference(stats.estimate_at(armies, war_game=game, army=army), usual)
            note = f"gain in mean result against GUARD: {army}"
            claims.append(statement(f"{game}: AGENT1 does better with {words}", "5.2", gain, above=0, note=note))
    return claims


def about_finals(tables: pd.DataFrame) -> list[Claim]:
    """Judged on the mean result, with a draw as half a win, since only then is 50% an even match."""
    claims = []
    for game, champion in paper.CHAMPIONS.items():
        table = tables.xs(game, level="game")
        wins, losses = table[champion], table.drop(columns=champion).sum(axis=1)
        claims.append(
            number(
                f"{game}: the home champion's result in the finals, per cent",
                "Figure 5.2",
                100 * paper.FINALS.loc[game, champion] / paper.FINALS_GAMES,
                champions.over_repeats(0.5 + (wins - losses) / (2 * paper.FINALS_GAMES)).percent(),
                margin=percent_margin(100, paper.FINALS_GAMES, rounding=0),
                neutral=50,
                note=f"of 8 games it wins {wins.mean():.1f} and loses {losses.mean():.1f} on average; "
                "the margin is that of one row's 8 games, and the four rows together are judged as the clean sweep",
            )
        )
    return claims


def about_champions(head_to_head: pd.DataFrame, gains: pd.DataFrame) -> list[Claim]:
    """A champion is best if it beats every other champion, so it is judged on the one that it does worst against."""
    claims = []
    for game in GAMES:
        for start in champions.STARTS:
            results = stats.select(head_to_head, war_game=game, start=start)
            rivals = results[results["opponent"] != "AGENT1"]
            hardest = rivals.loc[rivals["low"].idxmin(), "opponent"]
            for opponent, words in ((hardest, "is best at its own game"), ("AGENT1", "improves on AGENT1")):
                claims.append(
                    statement(
                        f"{game}: the champion {words}, from {start}",
                        "5.2",
                        stats.estimate_at(results, opponent=opponent),
                        above=0.5,
                        note=f"mean result against {opponent}",
                    )
                )
        claims.append(
            statement(
                f"{game}: the GA's agents get better",
                "5.2",
                stats.estimate_at(gains, variant=GA, war_game=game),
                above=0,
                note="last generation less first, in mean result against AGENT1 and GUARD from random openings",
            )
        )
    return claims


def about_search(against_search: pd.DataFrame) -> list[Claim]:
    """If search is unsuitable, the champions should beat it. They meet its largest budget, guided by AGENT1."""
    results = stats.select(against_search, guide="AGENT1")
    playouts = results["playouts"].max()
    return [
        statement(
            f"{game}: search is unsuitable, so the champion beats it",
            "abstract",
            stats.estimate_at(results, war_game=game, playouts=playouts),
            above=0.5,
            note=f"mean result against Monte Carlo tree search over one piece's action at a time, {playouts} playouts",
        )
        for game in GAMES
    ]


def about_specialists(repeats: pd.DataFrame, label: str) -> list[Claim]:
    """From the whole experiments under one reading. The paper ran one, so its margin is the spread of our repeats."""
    wins = repeats["wins"]
    spread = stats.mean(wins)
    margin = (spread.high - spread.value) * math.sqrt(len(wins))
    return [
        statement(
            f"champions beat the other champions in their own games, {label}",
            "5.2",
            champions.over_repeats(repeats["at_home"]),
            above=0.5,
            note="mean result in the finals, over the four games",
        ),
        number(
            f"the clean sweep: home champions' wins of 32, {label}",
            "Figure 5.2",
            paper.SWEEP,
            spread,
            margin=margin,
            note=f"the margin is how far one repeat strays; the best of {len(wins)} has {wins.max():.0f}",
        ),
    ]


def about_generality(against_random: pd.DataFrame) -> list[Claim]:
    return [
        statement(
            f"WAR learns any game like {game}, so its champion beats the random player",
            "4",
            champions.over_repeats(rows["result"]),
            above=0.5,
            note=f"mean result over generated games; the worst has {rows['result'].min():.2f}",
        )
        for game, rows in against_random.groupby("war_game", sort=False)
    ]


def on_specialists(tested: pd.DataFrame, others: Sequence[pd.DataFrame]) -> Conclusion:
    """The verdict is that of the `tested` readings. The `others` are further repeats, in which to look for a sweep."""
    plain, every = stats.select(tested, reading=PLAIN), pd.concat([tested, *others])["wins"]
    at_home = champions.over_repeats(plain["at_home"]).percent()
    return conclusion(
        "The genetic algorithm makes a specialist for each game",
        "Figure 5.2",
        across_readings(about_specialists(repeats, "") for _, repeats in tested.groupby("reading")),
        f"""In their own games the champions score {at_home:.0f} per cent against the other
        champions, and win {stats.mean(plain["wins"]):.0f} of the 32 finals, where the paper's won all (n={len(plain)}
        evolutions). Of {len(every)} evolutions under any reading or set of games, {(every == paper.SWEEP).sum()} won
        all 32; the best won {every.max():.0f}.""",
        rank=0,
    )


def on_generality(against_random: pd.DataFrame) -> Conclusion:
    results = against_random["result"]
    return conclusion(
        "One program plays every game of the class",
        "4",
        verdict_of(about_generality(against_random)),
        f"""With no change to its code, WAR learnt {len(results)} games drawn at random. Its champions score
        {champions.over_repeats(results).percent():.0f} per cent against a random player, which is a low bar, and
        {100 * results.min():.0f} in their worst game.""",
        rank=1,
    )


def on_size(sizes: pd.DataFrame) -> Conclusion:
    claims = [claim for claim in about_complexity(sizes) if claim.source == "abstract"]
    wide, tree, go = claims[0], claims[1], paper.COMPLEXITY.loc["go"]
    return conclusion(
        "The games outgrow chess and go",
        "abstract",
        verdict_of(claims),
        f"""Our TANK, built to the paper's size, has 10^{wide.ours:.1f} options a turn, where go has {go.branching:.0f}.
        Its game tree is 10^{tree.ours:.0f} (exponent {tree.low:.0f} to {tree.high:.0f}, n={tree.n} games), against
        10^{paper.COMPLEXITY.loc["chess", "log10_tree"]} for chess and 10^{go.log10_tree:.0f} for go.""",
        rank=2,
    )


def on_search(against_search: pd.DataFrame) -> Conclusion:
    claims = about_search(against_search)
    worst, best = (pick(claims, key=lambda claim: claim.ours) for pick in (min, max))

    def result(claim: Claim) -> str:
        estimate = stats.Estimate(claim.ours, claim.low, claim.high, claim.n)
        return f"{estimate.percent():.0f} per cent in {claim.claim.partition(':')[0]}"

    return conclusion(
        "Search is unsuitable for these games",
        "abstract",
        verdict_of(claims),
        f"""Against a tree search that branches on one piece at a time, and borrows AGENT1 for its playouts, the
        champions score from {result(worst)} to {result(best)} (n={best.n} champions each). Whole turns, which the
        paper had in mind, are far too many to search.""",
        rank=3,
    )
