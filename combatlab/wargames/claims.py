"""The thesis's statements, each beside our measurement of it."""

import math

import pandas as pd

from combatlab.lab import stats
from combatlab.lab.claims import Claim, number, percent_margin, statement
from combatlab.wargames import paper
from combatlab.wargames.experiments import champions
from combatlab.wargames.experiments.complexity import options
from combatlab.wargames.experiments.fixed_weights import CAVALRY_GAMES, CHARGE, ONE_TYPE, OVERWHELMING, USUAL
from combatlab.wargames.rules.definition import GAMES
from combatlab.wargames.settings import THESIS
from combatlab.wargames.walkthrough import Position

_OUR_DESIGN = "our game, designed towards the thesis's size, so this is no independent check"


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
            note=f"AGENT1's games; random play gives {random_tree.value:.0f}, and the thesis's value implies 14 plies",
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
            note=f"{_OUR_DESIGN}; the margin is the gap between the thesis's 166 and its own 10 x 16",
        ),
        number(
            "chess: game tree, in powers of ten",
            "2.2",
            theirs.loc["chess", "log10_tree"],
            stats.exact(chess_tree),
            margin=1,
            note="arithmetic on the thesis's 36 moves and 80 plies",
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
            above=round(math.log10(100 * theirs.loc["go", "branching"]), 1),
            note="TANK, against 100 times go's 250",
        ),
        *(
            statement(
                f"the class has game trees magnitudes above that of {rival}, in powers of ten",
                "abstract",
                tank_tree,
                above=theirs.loc[rival, "log10_tree"] + 2,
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
                note=f"of 8 games it wins {wins.mean():.1f} and loses {losses.mean():.1f} on average",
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
                stats.estimate_at(gains, variant=THESIS, war_game=game),
                above=0,
                note="last generation less first, in mean result against AGENT1 and GUARD from random openings",
            )
        )
    return claims
