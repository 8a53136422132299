"""The paper's numbers and statements, each set against our games.

All matches play the same starts, so two of them are compared start by start. The conclusions come last.
"""

import itertools
from collections.abc import Iterator

import pandas as pd

from combatlab.abstract_combat import paper
from combatlab.abstract_combat.experiments.replication import TEAMS, both_views, percent, results_by_start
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
from combatlab.lab.stats import Estimate, select

_FITTED = "the rules were fitted to this number, so it is no evidence for the paper"
_SMALL = 10  # points: the most that a "small" advantage can be
_CRUCIAL = 5  # points: a limit on depth that costs less than this is "not crucial"


def evaluation(games: pd.DataFrame) -> Iterator[Claim]:
    for team in TEAMS:
        claim = f"Function 2 beats function 1 in {team} (win %)"
        ours = percent(_by_start(games, team=team))
        yield statement(claim, "Section 3", ours, above=50, note="mean of RAB, AB and LP; no defence")


def table_2(games: pd.DataFrame, defence: str, *, fitted: bool = False) -> Iterator[Claim]:
    results = results_by_start(games)
    if set(results["player"]) != set(paper.TABLE_2):
        return  # another field of players gives other totals
    mostly = "rests mostly on numbers to which the rules were fitted" if fitted else ""
    for level, player in itertools.product(("none", defence), paper.TABLE_2):
        reported = paper.TABLE_2[player][level != "none"]
        claim = f"{player}'s cumulative win %, {_words(level)}"
        yield _win_ratio(
            claim,
            "Table 2",
            reported,
            4 * paper.GAMES,
            select(results, player=player),
            level,
            "" if player == "RAB" else mostly,
        )
    for level in ("none", defence):
        for better, worse in (("RAB", "AB"), ("AB", "MC"), ("MC", "LP"), ("AB", "LP")):
            if paper.cumulative(better, level) != paper.cumulative(worse, level):
                lead = _gain(select(results, defence=level), "player", worse, better)
                yield statement(
                    f"{better} ranks above {worse}, {_words(level)} (points)",
                    "Section 5",
                    lead,
                    above=0,
                    note="" if better == "RAB" else mostly,
                )
    gain = _gain(select(results, player="LP"), "defence", "none", defence)
    yield statement("LP does better with defence than without (points)", "Section 5", gain, above=0, note=mostly)


def table_3(games: pd.DataFrame, defence: str, *, fitted: bool = False) -> Iterator[Claim]:
    views = both_views(games)
    for level, ((player, opponent), reported) in itertools.product(("none", defence), paper.TABLE_3.items()):
        if len(rows := select(views, player=player, opponent=opponent)):
            claim = f"{player}'s win % against {opponent}, {_words(level)}"
            note = _FITTED if fitted and (player, opponent) in paper.FINGERPRINTS else ""
            yield _win_ratio(claim, "Table 3", reported[level != "none"], paper.GAMES, rows, level, note)


def game_length(games: pd.DataFrame, defence: str, *, fitted: bool = False) -> Iterator[Claim]:
    duels = select(both_views(games), player="RAB", opponent="AB")
    for level, (least, most) in zip(("none", defence), paper.GAME_LENGTH, strict=True):
        if len(duels):
            yield statement(
                f"A game lasts about {least} to {most} moves, {_words(level)}",
                "Section 5",
                stats.mean(select(duels, defence=level)["rounds"]),
                above=least - 0.5,
                below=most + 0.5,
                note="RAB against AB" + f"; {_FITTED}" * fitted,
            )


def varying_rab_budget(games: pd.DataFrame, defence: str) -> Iterator[Claim]:
    least, most = games["budget"].min(), games["budget"].max()
    note = f"from {least:,} to {most:,} nodes"
    for team, panel in zip(TEAMS, "AB", strict=True):
        rises = {}
        for level in ("none", defence):
            rises[level] = _change(select(games, team=team, defence=level), "budget", least, most)
            claim = f"RAB gains from more nodes, {team}, {_words(level)} (points)"
            yield statement(claim, f"Fig. 4{panel}", _points(rises[level]), above=0, note=note)
        claim = f"It gains less with defence than without, {team} (points)"
        yield statement(claim, f"Fig. 4{panel}", _points(rises[defence] - rises["none"]), below=0, note=note)


def strict_constraints(games: pd.DataFrame, defence: str) -> Iterator[Claim]:
    least, most = games["budget"].min(), games["budget"].max()
    for (team, panel), level in itertools.product(zip(TEAMS, "CD", strict=True), ("none", defence)):
        rows, where, source = select(games, team=team, defence=level), f"{team}, {_words(level)}", f"Fig. 4{panel}"
        overall = percent(rows.pivot_table("result", "game", "budget").dropna().mean(axis="columns"))
        yield statement(
            f"RAB beats AB on equal budgets, {where} (win %)", source, overall, above=50, note="mean of all"
        )
        smallest = percent(_by_start(rows, budget=least))
        yield statement(
            f"RAB beats AB on very few nodes, {where} (win %)", source, smallest, above=50, note=f"{least:,}"
        )
        change, note = _gain(rows, "budget", least, most), f"from {least:,} to {most:,} nodes"
        yield statement(
            f"RAB's result falls as both budgets grow, {where} (points)", source, change, below=0, note=note
        )
    deeper = _by_start(games.assign(result=games["second_depth"] - games["first_depth"]), budget=most)
    note = f"second move, {most:,} nodes"
    yield statement("AB searches deeper than RAB (rounds)", "Fig. 4C, D", stats.mean(deeper), above=0, note=note)


def interdependence(games: pd.DataFrame) -> Iterator[Claim]:
    for team, panel in zip(TEAMS, "EF", strict=True):
        rows = select(games, team=team)
        decisive = rows.assign(result=(rows["result"] != 0.5).astype(float))
        for what, results in (("RAB's win ratio", rows), ("The share of decisive games", decisive)):
            claim, rise = f"{what} rises with defence, {team} (points)", _gain(results, "defence", "none", "high")
            yield statement(claim, f"Fig. 4{panel}", rise, above=0, note="from no defence to high")


def sticking(games: pd.DataFrame) -> Iterator[Claim]:
    least, most = games["budget"].min(), games["budget"].max()
    for team in TEAMS:
        rows = select(games, team=team)
        claim, ours = (
            f"Sticking has a small advantage on few nodes, {team} (win % of re-aiming)",
            percent(_by_start(rows, budget=least)),
        )
        yield statement(claim, "Fig. 5", ours, above=50 - _SMALL, below=50, note=f"{least:,} nodes")
        claim, ours = f"Re-aiming gains from more nodes, {team} (points)", _gain(rows, "budget", least, most)
        yield statement(claim, "Fig. 5", ours, above=0, note=f"from {least:,} to {most:,} nodes")
    ours = percent(_by_start(games, team="3v3", budget=most))
    yield statement("Re-aiming wins on many nodes, 3v3 (win %)", "Fig. 5", ours, above=50, note=f"{most:,} nodes")


def shallow_search(games: pd.DataFrame) -> Iterator[Claim]:
    for (team, level), rows in select(games, depth=2).groupby(["team", "defence"], sort=False):
        claim = f"Depth is not crucial: AB two rounds deep holds its own against AB, {team}, {_words(level)} (win %)"
        yield statement(claim, "Section 6", percent(rows["result"]), above=50 - _CRUCIAL)


def rab_against_ab(tests: pd.DataFrame, reading: str) -> Iterator[Claim]:
    """From the games of `fitting.tests`, under the reading of this name."""
    for (team, defensive), rows in select(tests, reading=reading).groupby(["team", "defensive"], sort=False):
        claim = f"RAB beats AB at the paper's budget, {team}, {'with' if defensive else 'no'} defence (win %)"
        yield statement(claim, "Section 5", percent(rows["result"]), above=50, note=f"reading: {reading}")


def edge_from_defence(tests: pd.DataFrame, reading: str) -> Iterator[Claim]:
    """An edge that grows is a gain from defence, and a lead with it."""
    for team, rows in select(tests, reading=reading).groupby("team", sort=False):
        gain, lead = _gain(rows, "defensive", False, True), percent(_by_start(rows, defensive=True))
        yield statement(f"RAB gains from defence, {team} (points)", "Section 5", gain, above=0)
        yield statement(f"RAB leads with defence, {team} (win %)", "Section 5", lead, above=50)


def rab_is_best(tests: pd.DataFrame) -> Conclusion:
    names = list(tests["reading"].unique())
    claims = {name: list(rab_against_ab(tests, name)) for name in names}
    every = {claim._replace(note="") for claim in itertools.chain(*claims.values())}  # readings can share a match
    ahead, behind = sum(claim.low > 50 for claim in every), sum(claim.high < 50 for claim in every)
    without, with_ = (percent(_by_start(tests, reading=_best(names), team="3v3", defensive=d)) for d in (False, True))
    reported = paper.TABLE_3["RAB", "AB"]
    evidence = f"""Under the rules that fit the paper best, randomised alpha-beta scores {_percent(without)} against
        plain alpha-beta in 3v3, and {_percent(with_)} with defence (paper: {reported[0]} and {reported[1]};
        {with_.n:,} games each).
        In {len(every)} matches under {len(names)} readings it is clearly ahead in {ahead} and clearly behind in
        {behind}."""
    verdict = across_readings(claims.values())
    return conclusion("Randomised alpha-beta (RAB) is the best player", "Tables 2 and 3", verdict, evidence, rank=0)


def edge_grows(tests: pd.DataFrame) -> Conclusion:
    names = list(tests["reading"].unique())
    verdict = across_readings(edge_from_defence(tests, name) for name in names)
    fitted, plain = (
        _gain(select(tests, reading=name, team="3v3"), "defensive", False, True) for name in (_best(names), names[0])
    )
    leads = [claim.low > 50 for name in names for claim in edge_from_defence(tests, name) if "leads" in claim.claim]
    evidence = f"""Letting units defend changes RAB's score against alpha-beta in 3v3 by {fitted:+.1f} points under the
        best-fitting rules, and by {plain:+.1f} under the plain ones ({plain.n:,} starts). With defence it clearly leads
        in {sum(leads)} of {len(leads)} matches."""
    return conclusion("RAB's edge grows with the interdependence of moves", "Fig. 4E, F", verdict, evidence, rank=1)


def search_plays_well(games: pd.DataFrame) -> Iterator[Conclusion]:
    """Judged on RAB's games alone, since the rules were fitted to the other players'."""
    views = select(both_views(games), player="RAB")
    if not {"RAND", "LP"} <= set(views["opponent"]):
        return
    claims = [
        statement("", "", percent(rows["result"]), above=bound)
        for opponent, bound in (("RAND", 90), ("LP", 50))
        for _, rows in select(views, opponent=opponent).groupby("defence")
    ]
    rand, lp = (percent(_by_start(views, opponent=opponent)) for opponent in ("RAND", "LP"))
    evidence = f"""In 3v3, with and without defence, the searching player RAB scores {_percent(rand)} against random
        orders and {_percent(lp)} against a player that solves one round exactly ({lp.n:,} starts)."""
    yield conclusion("Search plays small battles well", "Section 6", verdict_of(claims), evidence, rank=2)


def depth_is_not_crucial(games: pd.DataFrame) -> Conclusion:
    claims = list(shallow_search(games))
    least, most = min(claims, key=lambda claim: claim.ours), max(claims, key=lambda claim: claim.ours)
    one = percent(_by_start(games, depth=1))
    evidence = f"""Alpha-beta that stops at two rounds scores from {_percent(least)} to {_percent(most)} against one
        that goes deeper, over {len(claims)} kinds of battle ({least.n:,} games each). Stopped at one round it scores
        {_percent(one)}."""
    return conclusion("The depth of search is not crucial", "Section 6", verdict_of(claims), evidence, rank=3)


def square_root_is_better(games: pd.DataFrame) -> Conclusion:
    small, large = claims = list(evaluation(games))
    evidence = f"""Players that value hit points by their square root score {_percent(small)} in 3v3 and
        {_percent(large)} in 4v4 against the same players with the linear function ({small.n:,} starts each)."""
    return conclusion("The square-root evaluation is the better one", "Section 3", verdict_of(claims), evidence, rank=4)


def _best(names: list[str]) -> str:
    """The plain reading is named first, and the best fit next."""
    return names[:2][-1]


def _percent(ours: Claim | Estimate) -> str:
    value = ours.ours if isinstance(ours, Claim) else ours.value
    return f"{value:.1f}% ({ours.low:.1f} to {ours.high:.1f})"


def _win_ratio(
    claim: str, source: str, reported: float, games: int, rows: pd.DataFrame, level: str, note: str
) -> Claim:
    ours = percent(select(rows, defence=level)["result"])
    return number(claim, source, reported, ours, margin=percent_margin(reported, games), neutral=50, note=note)


def _words(level: str) -> str:
    return "no defence" if level == "none" else f"{level} defence"


def _by_start(games: pd.DataFrame, **labels: object) -> pd.Series:
    return select(games, **labels).groupby("game")["result"].mean()


def _change(games: pd.DataFrame, label: str, before: object, after: object) -> pd.Series:
    return _by_start(games, **{label: after}) - _by_start(games, **{label: before})


def _gain(games: pd.DataFrame, label: str, before: object, after: object) -> Estimate:
    return _points(_change(games, label, before, after))


def _points(changes: pd.Series) -> Estimate:
    """The mean change in percentage points, over the starts that both matches played."""
    return stats.mean(changes.dropna()).percent()
