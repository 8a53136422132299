"""What the paper leaves open: fitting the readings to its side results, and testing RAB against AB under them."""

import itertools
from collections.abc import Mapping
from typing import Any

import pandas as pd

from combatlab.abstract_combat import paper
from combatlab.abstract_combat.experiments.replication import TEAMS, duel, percent
from combatlab.abstract_combat.games import results
from combatlab.abstract_combat.players.search import COUNTS, PENALTIES
from combatlab.abstract_combat.players.turns import MAX_NODES, Player
from combatlab.abstract_combat.rules.combat import AIMS, DEFENCE_LEVELS, DEFEND_RULES, STALEMATES
from combatlab.abstract_combat.rules.scenario import SKIRMISH, Team
from combatlab.abstract_combat.settings import Readings
from combatlab.lab import readings, stats
from combatlab.lab.claims import percent_margin
from combatlab.lab.jobs import Job
from combatlab.lab.readings import Point

Reading = Mapping[str, Any]

# The rules are fitted. The search is not: it bears on RAB, none of whose results is a fingerprint.
RULES = (
    Point("aim", AIMS),
    Point("defend_rule", DEFEND_RULES),
    Point("defence", ("medium", "small", "high")),
    Point("stalemate", STALEMATES),
)
SEARCH = (Point("count", COUNTS), Point("samples", (2, 1, 5)), Point("penalty", PENALTIES, contradicted=PENALTIES[1:]))
POINTS = (*RULES, *SEARCH)
PLAIN: Reading = readings.combinations(POINTS, 1)[readings.PLAIN]

FITS = 2  # the readings that are tested beside the plain one
_SEARCHES = len(readings.combinations(SEARCH))
_SAME_GAMES = ["aim", "defend_rule", "defence"]  # the rule for stalemates changes only how a game is scored
_ROUNDS_MARGIN = 1.0  # of a length given as "about 5 to 6"

SMALL_BATTLES: dict[str, Team] = {
    "skirmish": SKIRMISH,
    "2v2": "2v2",
    "two tanks": ["tank"] * 2,
    "artillery and marine": ["artillery", "marine"],
    "three marines": ["marine"] * 3,
}


def fingerprint_matches(settings: Readings) -> list[Job]:
    """Table 3's pairings without RAB, and AB against itself for the length of a game, under every set of rules."""
    sizes = dict.fromkeys(paper.FINGERPRINTS, settings.fit_games) | {("AB", "AB"): -(-settings.fit_games // 3)}
    rules = [reading for reading in _sampled_rules(settings).values() if reading["stalemate"] == STALEMATES[0]]
    rules += [{**PLAIN, "aim": aim, "defence": "none"} for aim in dict.fromkeys(reading["aim"] for reading in rules)]
    return [
        duel(
            first,
            second,
            reading,
            "3v3",
            reading["defence"],
            games,
            settings.fit_nodes,
            settings.seed + 1,
            aim=reading["aim"],
            defend_rule=reading["defend_rule"],
            pairing=f"{first} v {second}",
        )
        for reading in rules
        for (first, second), games in sizes.items()
    ]


def _sampled_rules(settings: Readings) -> dict[int, Reading]:
    """The sampled rules by their numbers, each under both rules for stalemates."""
    every, count = readings.combinations(RULES), len(STALEMATES)
    sampled = readings.combinations(RULES[:-1], settings.rule_sets, settings.seed)
    return {count * n + k: {**PLAIN, **every[count * n + k]} for n in sampled for k in range(count)}


def fingerprints(games: pd.DataFrame, settings: Readings) -> pd.DataFrame:
    """A row for each reading of the rules and each fingerprint: our estimate, the paper's number and its margin."""
    rows: list[tuple[Any, ...]] = []
    matches = dict(list(games.groupby([*_SAME_GAMES, "pairing"])))
    for (number, reading), defensive in itertools.product(_sampled_rules(settings).items(), (False, True)):
        key = [reading[name] for name in _SAME_GAMES] if defensive else [reading["aim"], PLAIN["defend_rule"], "none"]
        labels = number, "with" if defensive else "without"
        for pair in paper.FINGERPRINTS:
            played, reported = matches[*key, " v ".join(pair)], paper.TABLE_3[pair][defensive]
            ours = percent(results(played["first_hp"], played["second_hp"], reading["stalemate"]))
            rows.append(
                (*labels, " v ".join(pair), *ours, reported, sum(percent_margin(reported, paper.GAMES)[:2]) / 2)
            )
        length = stats.mean(matches[*key, "AB v AB"]["rounds"])
        rows.append((*labels, "rounds", *length, sum(paper.GAME_LENGTH[defensive]) / 2, _ROUNDS_MARGIN))
    return pd.DataFrame(rows, columns=["reading", "defence", "fingerprint", *stats.Estimate._fields, "paper", "margin"])


def tested(ranked: pd.DataFrame) -> dict[str, Reading]:
    """The plain reading and the best fits, by name. Of two that play the same games, only the better one counts."""
    others = ranked[(ranked[_SAME_GAMES] != pd.Series(PLAIN)[_SAME_GAMES]).any(axis="columns")]
    best = others.drop_duplicates(_SAME_GAMES).head(FITS)[["reading", *(point.name for point in RULES)]]
    fits = {f"fit {place}": {**PLAIN, **row} for place, row in enumerate(best.to_dict("records"), 1)}
    return {"plain": {**PLAIN, "reading": readings.PLAIN}, **fits}


def on_the_curve(ranked: pd.DataFrame, settings: Readings) -> pd.DataFrame:
    """The tested readings, best fits first, and a seeded sample of all others. Each has the misfit of its rules."""
    every, misfits = readings.combinations(POINTS), ranked.set_index("reading")["misfit"]
    plain, *fits = (reading["reading"] * _SEARCHES for reading in tested(ranked).values())
    drawn = readings.combinations(
        POINTS, len(every) * settings.curve_readings // (_SEARCHES * len(ranked)), settings.seed
    )
    numbers = dict.fromkeys([*fits, plain, *(number for number in drawn if number // _SEARCHES in misfits)])
    return pd.DataFrame({"reading": n, **every[n], "misfit": misfits[n // _SEARCHES]} for n in numbers)


def curve(chosen: pd.DataFrame, settings: Readings) -> list[Job]:
    """RAB against AB in 3v3 with defence under each reading, on the budget of the fit."""
    return [
        duel(
            "RAB",
            "AB",
            row,
            "3v3",
            row["defence"],
            settings.fit_games,
            settings.fit_nodes,
            settings.seed + 2,
            reading=row["reading"],
        )
        for row in chosen.to_dict("records")
    ]


def tests(named: Mapping[str, Reading], settings: Readings) -> list[Job]:
    """RAB against AB at the paper's budgets, without defence and with the reading's level of it."""
    return [
        duel(
            "RAB",
            "AB",
            reading,
            team,
            defence,
            settings.games,
            settings.nodes,
            settings.seed,
            reading=name,
            defensive=defence != "none",
        )
        for name, reading in named.items()
        for team in TEAMS
        for defence in ("none", reading["defence"])
    ]


def other_searches(reading: Reading, settings: Readings) -> list[Job]:
    """Each other choice for the search on its own, in 3v3 on a quarter of the paper's budgets."""
    return [
        duel(
            "RAB",
            "AB",
            {**reading, point.name: choice},
            "3v3",
            defence,
            -(-settings.games // 5),
            max(1, settings.nodes // 4),
            settings.seed,
            search=readings.in_words({point.name: choice}),
        )
        for point in SEARCH
        for choice in point.choices[1:]
        for defence in ("none", reading["defence"])
    ]


def equal_depth(named: Mapping[str, Reading], settings: Readings) -> list[Job]:
    """RAB against AB in 3v3, both two rounds deep, with all the nodes that they need."""
    players = [Player(name, MAX_NODES, depth=2) for name in ("RAB", "AB")]
    return [
        duel(
            players[0],
            players[1],
            reading,
            "3v3",
            defence,
            settings.games,
            settings.nodes,
            settings.seed,
            batch=50,
            reading=name,
            defensive=defence != "none",
        )
        for name, reading in named.items()
        for defence in ("none", reading["defence"])
    ]


def small_battles(named: Mapping[str, Reading], settings: Readings, picks: pd.DataFrame | None = None) -> list[Job]:
    """RAB against AB in other kinds of battle, on a tenth of the budget: all of them, or `picks` on fresh seeds."""
    columns = ["reading", "battle", "defence"]
    cases = (
        itertools.product(list(named)[:2], SMALL_BATTLES, DEFENCE_LEVELS)
        if picks is None
        else picks[columns].to_numpy()
    )
    games, seed = (settings.fit_games, settings.seed + 3) if picks is None else (settings.games, settings.seed + 4)
    return [
        duel(
            "RAB",
            "AB",
            named[name],
            SMALL_BATTLES[battle],
            defence,
            games,
            max(1, settings.nodes // 10),
            seed,
            reading=name,
            battle=battle,
        )
        for name, battle, defence in cases
    ]
