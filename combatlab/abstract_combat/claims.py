"""The paper's numbers and statements, each set against our games.

All matches play the same starts, so two of them are compared start by start.
"""

import itertools
from collections.abc import Iterator

import pandas as pd

from combatlab.abstract_combat import paper
from combatlab.abstract_combat.experiments.replication import TEAMS, both_views, percent, results_by_start
from combatlab.abstract_combat.settings import DEFENSIVE
from combatlab.lab import stats
from combatlab.lab.claims import Claim, number, percent_margin, statement
from combatlab.lab.stats import Estimate, select


def evaluation(games: pd.DataFrame) -> Iterator[Claim]:
    for team in TEAMS:
        claim = f"Function 2 beats function 1 in {team} (win %)"
        ours = percent(_by_start(games, team=team))
        yield statement(claim, "Section 3", ours, above=50, note="mean of RAB, AB and LP; no defence")


def table_2(games: pd.DataFrame, defence: str) -> Iterator[Claim]:
    results = results_by_start(games)
    if set(results["player"]) != set(paper.TABLE_2):
        return  # another field of players gives other totals
    for level, player in itertools.product(("none", defence), paper.TABLE_2):
        reported = paper.TABLE_2[player][level != "none"]
        claim = f"{player}'s cumulative win %, {_words(level)}"
        yield _win_ratio(claim, "Table 2", reported, 4 * paper.GAMES, select(results, player=player), level)
    for level in ("none", defence):
        for better, worse in (("RAB", "AB"), ("AB", "MC"), ("MC", "LP"), ("AB", "LP")):
            if paper.cumulative(better, level) != paper.cumulative(worse, level):
                lead = _gain(select(results, defence=level), "player", worse, better)
                yield statement(f"{better} ranks above {worse}, {_words(level)} (points)", "Section 5", lead, above=0)
    gain = _gain(select(results, player="LP"), "defence", "none", defence)
    yield statement("LP does better with defence than without (points)", "Section 5", gain, above=0)


def table_3(games: pd.DataFrame, defence: str) -> Iterator[Claim]:
    views = both_views(games)
    for level, ((player, opponent), reported) in itertools.product(("none", defence), paper.TABLE_3.items()):
        if len(rows := select(views, player=player, opponent=opponent)):
            claim = f"{player}'s win % against {opponent}, {_words(level)}"
            yield _win_ratio(claim, "Table 3", reported[level != "none"], paper.GAMES, rows, level)


def game_length(games: pd.DataFrame, defence: str) -> Iterator[Claim]:
    duels = select(both_views(games), player="RAB", opponent="AB")
    for level, (least, most) in zip(("none", defence), paper.GAME_LENGTH, strict=True):
        if len(duels):
            yield statement(
                f"A game lasts about {least} to {most} moves, {_words(level)}",
                "Section 5",
                stats.mean(select(duels, defence=level)["rounds"]),
                above=least - 0.5,
                below=most + 0.5,
                note="RAB against AB; the first round, in which all units aim, is counted",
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
            f"Re-aiming loses to sticking on few nodes, {team} (win %)",
            percent(_by_start(rows, budget=least)),
        )
        yield statement(claim, "Fig. 5", ours, below=50, note=f"{least:,} nodes")
        claim, ours = f"Re-aiming gains from more nodes, {team} (points)", _gain(rows, "budget", least, most)
        yield statement(claim, "Fig. 5", ours, above=0, note=f"from {least:,} to {most:,} nodes")
    ours = percent(_by_start(games, team="3v3", budget=most))
    yield statement("Re-aiming wins on many nodes, 3v3 (win %)", "Fig. 5", ours, above=50, note=f"{most:,} nodes")


def _win_ratio(claim: str, source: str, reported: float, games: int, rows: pd.DataFrame, level: str) -> Claim:
    others = [
        f"{other} {100 * select(rows, defence=other)['result'].mean():.0f}" for other in DEFENSIVE if other != level
    ]
    note = "" if level == "none" else f"at the other levels: {', '.join(others)}"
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
