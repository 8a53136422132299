"""Invented matches, written out in the shapes in which people publish theirs. Each shape knows its right reading."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy.special import expit

from combatlab.point_costs import read_matches
from combatlab.point_costs.pricing.reading.options import UnclearError

NAMES = ["Ash", "Bog Hag", "Cinder", "Drake", "Eel", "Fürst", "Gull", "Hound", "Imp", "Jarl", "Kelpie", "Lynx"]
SIDES = [
    ("a", "b"), ("home", "away"), ("blue", "red"), ("team1", "team2"), ("p1", "p2"), ("north", "south"),
    ("heim", "gast"), ("koti", "vieras"), ("my", "opp"), ("attacker", "defender"), ("gold", "silver"),
]  # fmt: skip
HEADINGS = ["{side}_{what}", "{what}_{side}", "{side} {what}", "{what} ({side})", "{side}.{what}"]


@dataclass
class Table:
    frame: pd.DataFrame
    first: list[dict]
    second: list[dict]
    won: np.ndarray
    flags: dict = field(default_factory=dict)
    named: tuple[str, ...] = ()  # columns that the report must name as left out
    seats: bool = True
    may_ask: bool = False  # one witness is lacking, so a question will do
    is_ordered: bool = True


class Maker:
    """One table's random choices: its units and their ids, its matches, and how its headings are formed."""

    def __init__(self, seed, matches=300):
        self.random, self.matches = np.random.default_rng(seed), matches
        self.units = int(self.random.integers(7, 13))
        self.values = self.random.permutation(np.geomspace(2, 16, self.units))
        self.sides, self.form = self.pick(SIDES), self.pick(HEADINGS)
        scattered = self.random.choice(np.arange(100, 1000), self.units, replace=False)
        self.ids = self.pick([scattered, scattered + 26_000_000, np.arange(self.units), np.arange(self.units) + 1])

    def pick(self, options):
        return options[self.random.integers(len(options))]

    def heading(self, seat, what):
        return self.form.format(side=self.sides[seat], what=what)

    def both(self, what, cells):
        return {self.heading(seat, what): list(cells[seat]) for seat in (0, 1)}

    def play(self, strengths):
        return self.random.random(self.matches) < expit(4 * np.log(strengths[0] / strengths[1]))

    def draft(self, slots=None, repeats=False):
        shape = (2, self.matches, slots or self.random.integers(2, 6))
        shuffled = self.random.random((*shape[:2], self.units)).argsort()[..., : shape[2]]
        picks = self.random.integers(0, self.units, shape) if repeats else shuffled
        return picks, self.play(self.values[picks].sum(axis=2))

    def counts(self, units=None):
        counts = self.random.integers(0, self.pick([4, 6, 20]), (2, self.matches, units or self.random.integers(4, 8)))
        names = NAMES[: counts.shape[2]]
        columns = {self.heading(seat, name): counts[seat, :, at] for seat in (0, 1) for at, name in enumerate(names)}
        return counts, columns, self.play(counts @ self.values[: len(names)] + 1)

    def result(self, won):
        first, second = self.sides
        name, win, loss = self.pick([
            ("result", "win", "loss"), ("won", True, False), (f"{first}_won", 1, 0), (f"{second}_win", 0, 1),
            ("winner", first, second), ("Winner", first.upper(), second.upper()), ("voittaja", first, second),
            ("outcome", 1, -1), (f"{first}_lost", "no", "yes"), ("loser", second, first), ("Ergebnis", 1, 0),
        ])  # fmt: skip
        return {name: np.where(won, win, loss)}

    def table(self, columns, lists, won, labels=NAMES, **more):
        """`lists` holds picks, or counts if `labels` is None. Half the tables have a column or two that say nothing."""
        dates = pd.date_range("2024-01-01", periods=self.matches).strftime("%Y-%m-%d")
        extras = {"match_id": np.arange(self.matches) + 7001, "date": dates}
        extras |= {"map": self.random.choice(["Ford", "Keep", "Moor"], self.matches)}
        extras |= {"kesto": self.random.integers(300, 2000, self.matches)}
        extras = {name: cells for name, cells in extras.items() if self.random.random() < 0.3}
        frame = pd.DataFrame(extras | columns if self.random.random() < 0.5 else columns | extras)
        more["may_ask"] = more.get("may_ask") or any("voittaja" in name or "tulos" in name for name in frame)
        return Table(frame, *([army(row, labels) for row in side] for side in lists), won, **more)


def army(row, labels):
    if labels is None:
        return {name: count for name, count in zip(NAMES, row.tolist(), strict=False) if count}
    return {str(labels[unit]): row.tolist().count(unit) for unit in row.tolist()}


def _slots(make, picks, labels):
    stem = make.pick(["pick_{}", "hero{}", "{}", "champ{}id", "Figur {}", "unit_{}", "hahmo{}"])
    order = [(seat, slot) for seat in (0, 1) for slot in range(picks.shape[2])]
    order = sorted(order, key=lambda each: each[1]) if make.random.random() < 0.3 else order
    if stem == "{}" and make.sides[0][-1].isdigit():
        stem = "slot{}"
    return {make.heading(seat, stem.format(slot + 1)): np.array(labels)[picks[seat, :, slot]] for seat, slot in order}


def _lists(picks, labels, between=", ", around="{}"):
    return [[around.format(between.join(str(labels[unit]) for unit in row)) for row in side] for side in picks]


def ids_in_slots(make):
    picks, won = make.draft()
    return make.table(make.result(won) | _slots(make, picks, make.ids), picks, won, make.ids)


def repeated_ids_in_slots(make):
    picks, won = make.draft(repeats=True)
    return make.table(_slots(make, picks, make.ids) | make.result(won), picks, won, make.ids)


def names_in_slots(make):
    picks, won = make.draft(repeats=make.pick([False, True]))
    return make.table(_slots(make, picks, NAMES) | make.result(won), picks, won)


def slots_by_role_with_bans_and_players(make):
    (picks, won), labels = make.draft(3), make.pick([NAMES, make.ids + 1])
    columns = make.both("player", make.random.choice(["Al", "Bo", "Cy", "Di", "Ed"], (2, make.matches)))
    for slot, role in enumerate(make.pick([("top", "jungle", "mid"), ("vorne", "mitte", "hinten")])):
        columns |= make.both(role, np.array(labels)[picks[..., slot]])
        columns |= make.both(f"ban{slot}", make.random.choice(labels, (2, make.matches)))
    return make.table(columns | make.result(won), picks, won, labels)


def slots_with_amounts(make):
    picks, _ = make.draft(make.pick([1, 2, 3]))
    amounts = make.random.integers(1, 6, picks.shape)
    won, columns = make.play((make.values[picks] * amounts).sum(axis=2)), {}
    for slot in range(picks.shape[2]):
        number = slot + 1 if picks.shape[2] > 1 else ""
        columns |= make.both(f"unit{number}", np.array(NAMES)[picks[..., slot]])
        columns |= make.both(f"count{number}", amounts[..., slot])
    lists = [[np.repeat(*pair) for pair in zip(*side, strict=True)] for side in zip(picks, amounts, strict=True)]
    return make.table(columns | make.result(won), lists, won, may_ask=picks.shape[2] == 2)  # 1 and 2 may be sides


def lists_of_ids(make):
    picks, won = make.draft()
    between, around = make.pick([(", ", "[{}]"), (",", "{}"), (" ", "[{}]"), (";", "{}"), ("|", "{}"), (", ", "({})")])
    columns = make.both(make.pick(["team", "deck", "joukkue"]), _lists(picks, make.ids, between, around))
    return make.table(columns | make.result(won), picks, won, make.ids)


def lists_of_names(make):
    picks, won = make.draft()
    cells = _lists(picks, NAMES, make.pick([", ", "|", "; ", "/", "+", " + ", "、"]))
    return make.table(make.both(make.pick(["team", "Armee"]), cells) | make.result(won), picks, won)


def winner_and_loser(make):
    (picks, won), labels = make.draft(make.pick([1, 2, 3, 4])), make.pick([NAMES, make.ids + 20])
    make.sides = make.pick([("winner", "loser"), ("winning", "losing"), ("Sieger", "Verlierer"), ("w", "l")])
    picks = np.where(won[:, None], picks, picks[::-1])
    is_list = picks.shape[2] == 1 or make.pick([False, True])
    columns = make.both("team", _lists(picks, labels, "; ")) if is_list else _slots(make, picks, labels)
    columns = dict(reversed(columns.items())) if make.pick([False, True]) else columns
    return make.table(columns, picks, np.ones(make.matches, bool), labels, seats=False)


def duels(make):
    pair = make.random.random((make.matches, make.units)).argsort()[:, :2].T
    won, labels = make.play(make.values[pair]), make.pick([NAMES, make.ids])
    cells = np.array(labels)[pair]
    columns = make.pick([make.both("beast", cells), dict(zip(("challenger", "holder"), cells, strict=True))])
    columns[make.pick(["winner", "Winner", "voittaja", "winner_id"])] = np.where(won, *cells)
    return make.table(columns, pair[..., None], won, labels)


def losses_beside_counts(make):
    counts, columns, won = make.counts()
    ahead, noise = np.array([won, ~won]), make.random.random((2, make.matches))
    what, cells = make.pick([
        ("casualty_rate", (0.6 - 0.35 * ahead + 0.3 * noise).round(2)),
        ("tappiot", (0.6 - 0.35 * ahead + 0.3 * noise).round(2)),
        ("Verluste", (12 - 8 * ahead + 7 * noise).astype(int)),
        ("fallen", (8 - 5 * ahead + 8 * noise).astype(int)),
        ("kaatuneet", make.random.binomial(counts.sum(axis=2), np.where(ahead, 0.3, 0.7))),
        ("elossa", make.random.binomial(counts.sum(axis=2), np.where(ahead, 0.7, 0.3))),
        ("heads", counts.sum(axis=2)),
        ("standing", ahead * (1 + 5 * noise).astype(int)),
        ("banners", (2 * ahead + 2 * noise).astype(int)),
        ("wertung", (1200 + 600 * noise).astype(int)),
        ("keep_hp", (900 * noise).astype(int)),
    ])  # fmt: skip
    leak, is_known = make.both(what, cells), what in ("casualty_rate", "heads", "keep_hp")
    return make.table(columns | leak | make.result(won), counts, won, None, named=tuple(leak), may_ask=not is_known)


def losses_of_each_unit(make):
    counts, columns, won = make.counts()
    lost = make.random.binomial(counts, np.where([won, ~won], 0.3, 0.7)[..., None])
    word = make.pick(["lost", "kaatui"])
    for at in range(counts.shape[2]):
        columns |= make.both(f"{NAMES[at]} {word}", lost[..., at])
    return make.table(columns | make.result(won), counts, won, None, named=(make.heading(0, f"Ash {word}"),))


def a_result_for_each_side(make):
    make.sides = make.pick([("gold", "violet"), ("blue", "red"), ("north", "south"), ("koti", "vieras")])
    picks, won = make.draft()
    form, values = make.pick(["{0[0]}Result", "{}_won", "{0[0]}win", "{}_tulos"]), make.pick([(1, 0), ("W", "L")])
    results = {form.format(make.sides[seat]): np.where(won != seat, *values) for seat in make.pick([(0, 1), (1, 0)])}
    flags = make.pick([{}, *({"result": name} for name in results)])
    return make.table(make.both("team", _lists(picks, NAMES)) | results, picks, won, flags=flags)


def statistics_beside_lists(make):
    picks, won = make.draft()
    ahead, columns = np.array([won, ~won]), {}
    names = make.pick([("crowns", "tower_hp", "trophies", "level"), ("liput", "linna", "sarja", "taso")])
    spans = (2 * ahead, 2 * ahead + 2), (100 + 200 * ahead, 900), (300, 900), (9, 14)
    for name, (low, high) in zip(names, spans, strict=True):
        columns |= make.both(name, make.random.integers(low, high, (2, make.matches)))
    armies = make.pick([make.both("deck", _lists(picks, NAMES, "|")), _slots(make, picks, NAMES)])
    return make.table(make.result(won) | columns | armies, picks, won)


def a_row_for_each_side(make):
    lists, won = make.draft()
    labels = make.pick([NAMES, make.ids, None])
    if labels is None:
        lists, _, won = make.counts()
        sides = [dict(zip(NAMES, side.T, strict=False)) for side in lists]
    elif make.pick([False, True]):
        sides = [{"team": cells} for cells in _lists(lists, labels, "; ")]
    else:
        sides = [{f"pick{at + 1}": np.array(labels)[slot] for at, slot in enumerate(side.T)} for side in lists]
    game, seat = make.pick([("game", "side"), ("match_id", "team_colour"), ("peli", "puoli")])
    result, values = make.pick([("won", (1, 0)), ("result", ("Win", "Loss")), ("voitto", (True, False))])
    rows = [
        pd.DataFrame(
            {game: np.arange(make.matches), seat: make.sides[at], **side, result: np.where(won != at, *values)}
        )
        for at, side in enumerate(sides)
    ]
    table = make.table({"won": won}, lists, won, labels, may_ask=result == "voitto")
    table.frame = make.pick([pd.concat(rows), pd.concat(rows).sort_values(game, kind="stable")])
    return table


def plain_counts(make):
    counts, columns, won = make.counts(make.pick([3, 4, 6]))
    columns |= make.pick([{}, make.both("commander", make.random.choice(["Al", "Bo", "Cy"], (2, make.matches)))])
    return make.table(columns | make.result(won), counts, won, None)


def _rows_of_players(make, picks, won, labels):
    game, seat, hero = make.pick(
        [("match", "team", "hero"), ("gameId", "side", "championName"), ("peli", "puoli", "hahmo")]
    )
    rows = pd.DataFrame(
        {game: 9000 + at, seat: make.sides[side], hero: labels[unit], "won": won[at] != side}
        for at in range(make.matches)
        for side in (0, 1)
        for unit in picks[side][at]
    )
    return rows, game


def a_row_for_each_player(make):
    (picks, won), labels = make.draft(), make.pick([NAMES, make.ids])
    rows, game = _rows_of_players(make, picks, won, labels)
    extras = {"player": [f"user{each}" for each in make.random.integers(0, 40, len(rows))]}
    extras |= {"kills": make.random.poisson(3 + 3 * rows["won"]), "gold": make.random.integers(5000, 20000, len(rows))}
    extras |= {"role": np.resize(["tank", "healer", "dps", "flex", "coach"][: picks.shape[2]], len(rows))}
    rows = rows.assign(**{name: cells for name, cells in extras.items() if make.random.random() < 0.5})
    if make.pick([False, True]):
        rows = rows.assign(winner=np.where(won[rows[game] - 9000], *make.sides)).drop(columns="won")
    table = make.table({"won": won}, picks, won, labels)
    table.frame = rows
    return table


def a_row_for_each_unit(make):
    counts, _, won = make.counts()
    counts[..., 0] += counts.sum(axis=2) == 0
    amount = make.pick(["count", "qty", "kpl"])
    table = make.table({"won": won}, counts, won, None, may_ask=amount == "kpl")
    table.frame = pd.DataFrame(
        {
            "battle": at,
            "side": make.sides[side],
            "unit": NAMES[unit],
            amount: count,
            "result": "LW"[int(won[at] != side)],
        }
        for (at, side, unit), count in np.ndenumerate(counts.swapaxes(0, 1))
        if count
    )
    return table


def each_match_again(make):
    """Once from each side, or once for each player."""
    picks, won = make.draft(5, repeats=True)
    lists, is_mirrored = _lists(picks, NAMES, "; "), make.pick([False, True])
    key = make.pick(["match", "battle_id", "peli", None])
    once = pd.DataFrame({"army": lists[0], "enemy": lists[1], "won": won})
    again = [pd.DataFrame({"army": lists[1], "enemy": lists[0], "won": ~won})] if is_mirrored else [once] * 3
    table = make.table({"won": won}, picks, won, may_ask=key is None, is_ordered=key is not None)
    rows = pd.concat([once, *again])
    rows = rows.sort_index(kind="stable") if make.pick([False, True]) else rows
    table.frame = rows.reset_index(names=key) if key else rows
    return table


def tallies(make):
    pairs = np.array([(one, other) for one in range(make.units) for other in range(one)])
    games = make.random.integers(20, 60, len(pairs))
    wins = make.random.binomial(games, 1 / (1 + np.divide(*make.values[pairs.T[::-1]])))
    said = make.pick([("wins", "losses"), ("W", "L"), ("voitot", "tappiot"), ("won", "played"), ("a_wins", "b_wins")])
    columns = dict(zip(make.pick([("deck", "opponent"), ("a", "b")]), np.array(NAMES)[pairs.T], strict=True))
    columns |= {said[0]: wins, said[1]: games if said[1] == "played" else games - wins}
    won = np.concatenate([np.arange(total) < each for each, total in zip(wins, games, strict=True)])
    table = make.table({}, np.repeat(pairs, games, axis=0).T[..., None], won, is_ordered=False)
    table.frame, table.may_ask = pd.DataFrame(columns), said[0] in ("voitot", "a_wins")
    return table


def a_winners_index(make):
    picks, won = make.draft()
    result = {make.pick(["winner", "victor", "winning_side", "winner_index", "team_won", "voittaja"]): 1 - won}
    return make.table(_slots(make, picks, NAMES) | result, picks, won, may_ask=True)


def bans_beside_picks(make):
    picks, won = make.draft(3)
    (ban, pick), columns = make.pick([("b", "p"), ("veto", "pick"), ("kielto", "valinta")]), {}
    for slot in range(3):
        columns |= make.both(f"{ban}{slot + 1}", make.random.choice(NAMES, (2, make.matches)))
        columns |= make.both(f"{pick}{slot + 1}", np.array(NAMES)[picks[..., slot]])
    return make.table(columns | make.result(won), picks, won, may_ask=True)


def conditions_beside_counts(make):
    counts, columns, _ = make.counts()
    name, low, high = make.pick([("morale", 0, 4), ("Spirit", 1, 6), ("dug_in", 0, 2), ("Stimmung", -2, 3)])
    levels = make.random.integers(low, high, (2, make.matches))
    won = make.play(counts @ make.values[: counts.shape[2]] + 2 * levels + 5)
    return make.table(columns | make.both(name, levels) | make.result(won), counts, won, None, may_ask=True)


def odd_names_in_lists(make):
    picks, won = make.draft(make.pick([2, 3]))
    odd = make.pick(["88 Flak", "7 Samurai", "Panzer (4)", "None", "Null", "NA", "Imps", "Ashes", "Vex, the Bold"])
    labels = [odd, *NAMES[1:]] if odd != "Ashes" else [NAMES[0], odd, *NAMES[2:]]
    columns = make.both("team", _lists(picks, labels, "; ")) | make.result(won)
    return make.table(columns, picks, won, labels, may_ask=odd not in ("Imps", "Ashes"))


def odd_units_among_counts(make):
    counts, _, _ = make.counts(6)
    name = make.pick(["Levy", "Seed", "Survivors", "Lost Soul", "Rank", "Time"])
    counts[..., 0] = make.random.integers(300, 600, (2, make.matches)) if name == "Levy" else counts[..., 0]
    won, names = make.play(counts @ (make.values[:6] / [1 + 99 * (name == "Levy"), *[1] * 5]) + 1), [name, *NAMES[1:6]]
    columns = {make.heading(seat, name): counts[seat, :, at] for seat in (0, 1) for at, name in enumerate(names)}
    table = make.table(columns | make.result(won), counts, won, None, may_ask=True)
    for army in table.first + table.second:
        army |= {name: army.pop(NAMES[0])} if NAMES[0] in army else {}
    return table


def codes_for_a_draw(make):
    picks, won = make.draft()
    results = np.where(make.random.random(make.matches) < make.pick([0.03, 0.1, 0.25]), 0.5, won)
    codes = make.pick([(0, -1, 1), (0, 2, 1), (2, 0, 1), (0, 1, 2), (-1, 0, 1)])
    columns = make.both("team", _lists(picks, NAMES)) | {"result": np.array(codes)[(2 * results).astype(int)]}
    return make.table(columns, picks, results, may_ask=codes[0] != -1)


SHAPES = {
    shape.__name__: shape
    for shape in (
        ids_in_slots, repeated_ids_in_slots, names_in_slots, slots_by_role_with_bans_and_players, slots_with_amounts,
        lists_of_ids, lists_of_names, winner_and_loser, duels, losses_beside_counts, losses_of_each_unit,
        a_result_for_each_side, statistics_beside_lists, a_row_for_each_side, plain_counts, a_row_for_each_player,
        a_row_for_each_unit, each_match_again, tallies, a_winners_index, bans_beside_picks, conditions_beside_counts,
        odd_names_in_lists, odd_units_among_counts, codes_for_a_draw,
    )
}  # fmt: skip


def answers(source, **flags):
    """The reading, or if there is a question, the reading that each of its answers gives."""
    try:
        return [read_matches(source, **flags)]
    except UnclearError as question:
        return [read_matches(source, **flags | choice) for choice in question.choices]


def is_right(reading, table):
    """Whether each match has the right armies and the right winner, whichever side is called the first."""
    matches = reading.matches
    first, second = (
        [{unit: count for unit, count in zip(matches.units, row, strict=True) if count} for row in side.tolist()]
        for side in (matches.first, matches.second)
    )
    found = list(zip(first, second, matches.result.tolist(), strict=True))
    wanted = list(zip(table.first, table.second, table.won.astype(float).tolist(), strict=True))
    if not table.seats:
        found = [(theirs, ours, 1.0) if not won else (ours, theirs, won) for ours, theirs, won in found]
    turned = [(theirs, ours, 1 - won) for ours, theirs, won in found]
    if not table.is_ordered:
        wanted, found, turned = (
            sorted(each, key=lambda match: (*map(sorted, match[:2]), match[2])) for each in (wanted, found, turned)
        )
    return reading.seats == table.seats and wanted in (found, turned)
