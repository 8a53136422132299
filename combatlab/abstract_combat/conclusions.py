"""Our games summed up, and the paper's conclusions judged by them. Its single numbers are judged in the notebooks.

A win ratio is in per cent, and is the first player's. All matches play the same starts, so two of them are compared
start by start.
"""

import itertools
from collections.abc import Iterator
from typing import Any

import pandas as pd

from combatlab.abstract_combat import paper
from combatlab.lab import stats
from combatlab.lab.claims import Claim, Conclusion, across_readings, conclusion, statement, verdict_of
from combatlab.lab.stats import Estimate, select

TEAMS = ("3v3", "4v4")
FITTED = {"aim": "random", "defend_rule": "parry", "defence": "high"}  # the best fit of notebook 15
_CRUCIAL = 5  # points: a limit on depth that costs less than this is "not crucial"


def percent(results: Any) -> Estimate:
    return stats.win_ratio(results).percent()


def win_ratios(games: pd.DataFrame, *by: str, column: str = "result") -> pd.DataFrame:
    """A tidy summary, with the share of `stalemates` by which charts and tables flag a point."""
    stalemates = is_stalemate(games).groupby([games[name] for name in by], sort=False).mean()
    return stats.summarise(games, by, column, percent).assign(stalemates=stalemates.to_numpy())


def contests(games: pd.DataFrame, *by: str) -> pd.DataFrame:
    """What shows that games are real contests: how they end, and how far each player looks in its second move."""
    columns = {
        "rounds": games["rounds"],
        "draws (%)": 100 * (games["result"] == 0.5),
        "stalemates (%)": 100 * is_stalemate(games),
        "first player's depth": games["first_depth"],
        "second player's depth": games["second_depth"],
    }
    groups = pd.DataFrame(columns).groupby([games[name] for name in by], sort=False)
    return groups.mean().round(1).assign(games=groups.size())


def both_views(games: pd.DataFrame) -> pd.DataFrame:
    """A round robin's games twice: once for each `player`, with its `opponent` and its own `result`."""
    first = games.assign(player=games["first_player"], opponent=games["second_player"])
    second = games.assign(player=games["second_player"], opponent=games["first_player"], result=1 - games["result"])
    return pd.concat([first, second], ignore_index=True)


def is_stalemate(games: pd.DataFrame) -> pd.Series:
    return games["stalemates"] if "stalemates" in games else (games["first_hp"] > 0) & (games["second_hp"] > 0)


def words(level: str) -> str:
    return "no defence" if level == "none" else f"{level} defence"


def by_start(games: pd.DataFrame, **labels: object) -> pd.Series:
    """The mean result on each start, in the games with these labels."""
    return select(games, **labels).groupby("game")["result"].mean()


def gain(games: pd.DataFrame, label: str, before: object, after: object) -> Estimate:
    """The mean change of the result with a label, in percentage points, over the starts that both matches played."""
    changes = by_start(games, **{label: after}) - by_start(games, **{label: before})
    return stats.mean(changes.dropna(), bounds=(-1, 1)).percent()


def evaluation(games: pd.DataFrame) -> Iterator[Claim]:
    for team in TEAMS:
        claim = f"Function 2 beats function 1 in {team} (win %)"
        ours = percent(by_start(games, team=team))
        yield statement(claim, "Section 3", ours, above=50, note="mean of RAB, AB and LP; no defence")


def interdependence(games: pd.DataFrame, column: str) -> Iterator[Claim]:
    """That RAB's `result` rises with defence, or that the share of games does that are `decisive`."""
    what = {"result": "RAB's win ratio", "decisive": "The share of decisive games"}[column]
    for team, panel in zip(TEAMS, "EF", strict=True):
        rise = gain(select(games.assign(result=games[column].astype(float)), team=team), "defence", "none", "high")
        claim = f"{what} rises with defence, {team} (points)"
        yield statement(claim, f"Fig. 4{panel}", rise, above=0, note="from no defence to high")


def shallow_search(games: pd.DataFrame) -> Iterator[Claim]:
    for (team, level), rows in select(games, depth=2).groupby(["team", "defence"], sort=False):
        claim = f"Depth is not crucial: AB two rounds deep holds its own against AB, {team}, {words(level)} (win %)"
        yield statement(claim, "Section 6", percent(rows["result"]), above=50 - _CRUCIAL)


def rab_is_best(tests: pd.DataFrame) -> Conclusion:
    """From RAB against AB under each `reading` of the rules, plain first and best fit next, and each `schedule`."""
    scores = win_ratios(tests, "reading", "team", "defensive", "schedule")
    claims = _under_kindest_schedule(scores, "reading", "team", "defensive", above=50)
    best = list(claims)[:2][-1]
    without, with_ = claims[best][:2]
    same_ab = _under_kindest_schedule(scores.query("schedule != 'move'"), "reading", "team", "defensive", above=50)
    reported = paper.TABLE_3["RAB", "AB"]
    evidence = f"""Under the rules that fit the paper best and the schedule that is kindest to it, randomised alpha-beta
        scores {_percent(without)} against plain alpha-beta in 3v3, and {_percent(with_)} with defence (paper:
        {reported[0]} and {reported[1]}; {without.n:,} and {with_.n:,} games). Under {len(claims)} readings of the
        rules it is {_tally(claims)}; without the schedule that changes alpha-beta too, {_tally(same_ab)}."""
    why = f"""In the paper's smaller battle, under the rules that fit best, it scores {with_.ours:.0f}% against plain
        alpha-beta when units can defend, and {without.ours:.0f}% when they cannot."""
    verdict, text = across_readings(claims.values()), "Randomised alpha-beta (RAB) is the best player"
    return conclusion(text, "Tables 2 and 3", verdict, evidence, rank=0, why=why)


def score_rises(tests: pd.DataFrame) -> Conclusion:
    by = ["reading", "team", "schedule"]
    gains = [(*key, *gain(rows, "defensive", False, True)) for key, rows in tests.groupby(by, sort=False)]
    claims = _under_kindest_schedule(pd.DataFrame(gains, columns=[*by, *Estimate._fields]), *by[:2], above=0)
    plain, fitted = next(iter(claims.values())), list(claims.values())[:2][-1]
    usual = gain(select(tests, reading=list(claims)[:2][-1], team="4v4", schedule="pass"), "defensive", False, True)
    evidence = f"""Under the schedule that is kindest to the statement, letting units defend changes RAB's score against
        alpha-beta by {_signed(fitted[0])} points in 3v3 and {_signed(fitted[1])} in 4v4 with the best-fitting rules,
        and by {_signed(plain[0])} and {_signed(plain[1])} with the plain ones (at least {plain[1].n:,} starts each).
        Under the default schedule the best-fitting rules give {usual:+.1f} in 4v4."""
    verdict = across_readings(claims.values())
    return conclusion("RAB's score rises when units can defend", "Fig. 4E, F", verdict, evidence, rank=1)


def decisive_share_rises(games: pd.DataFrame) -> Conclusion:
    small, large = claims = list(interdependence(games, "decisive"))
    evidence = f"""From no defence to high, the share of games between RAB and alpha-beta that have a winner changes by
        {_signed(small)} points in 3v3 and {_signed(large)} in 4v4 ({small.n:,} and {large.n:,} starts)."""
    return conclusion("More games are decisive as defence grows", "Fig. 4E, F", verdict_of(claims), evidence, rank=2)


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
    rand, lp = (percent(by_start(views, opponent=opponent)) for opponent in ("RAND", "LP"))
    evidence = f"""In 3v3, with and without defence, the searching player RAB scores {_percent(rand)} against random
        orders and {_percent(lp)} against a player that solves one round exactly ({lp.n:,} starts)."""
    yield conclusion("Search plays small battles well", "Section 6", verdict_of(claims), evidence, rank=3)


def depth_is_not_crucial(games: pd.DataFrame) -> Conclusion:
    claims = list(shallow_search(games))
    least, most = min(claims, key=lambda claim: claim.ours), max(claims, key=lambda claim: claim.ours)
    one = percent(by_start(games, depth=1))
    evidence = f"""Alpha-beta that stops at two rounds scores from {_percent(least)} to {_percent(most)} against one
        that goes deeper, over {len(claims)} kinds of battle
        (at least {min(claim.n for claim in claims):,} games each).
        Stopped at one round it scores {_percent(one)}."""
    return conclusion("The depth of search is not crucial", "Section 6", verdict_of(claims), evidence, rank=4)


def square_root_is_better(games: pd.DataFrame) -> Conclusion:
    small, large = claims = list(evaluation(games))
    evidence = f"""Players that value hit points by their square root score {_percent(small)} in 3v3 and
        {_percent(large)} in 4v4 against the same players with the linear function ({small.n:,} starts each)."""
    return conclusion("The square-root evaluation is the better one", "Section 3", verdict_of(claims), evidence, rank=5)


def _under_kindest_schedule(summary: pd.DataFrame, *by: str, above: float) -> dict[str, list[Claim]]:
    """Each reading's statements. The paper leaves RAB's schedule open, so each is judged under its best one."""
    best = summary.loc[summary.groupby(list(by), sort=False)["value"].idxmax()]
    return {
        str(name): [statement("", "", ours, above=above) for ours in stats.estimates(rows)]
        for name, rows in best.groupby("reading", sort=False)
    }


def _tally(claims: dict[str, list[Claim]]) -> str:
    every = {*itertools.chain(*claims.values())}  # readings can share a match
    ahead, behind = sum(claim.low > 50 for claim in every), sum(claim.high < 50 for claim in every)
    return f"clearly ahead in {ahead} and behind in {behind} of {len(every)} kinds of battle"


def _signed(ours: Claim) -> str:
    return f"{ours.ours:+.1f} ({ours.low:+.1f} to {ours.high:+.1f})"


def _percent(ours: Claim | Estimate) -> str:
    value = ours.ours if isinstance(ours, Claim) else ours.value
    return f"{value:.1f}% ({ours.low:.1f} to {ours.high:.1f})"
