"""The replication's experiments, as jobs."""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from combatlab.lab.jobs import Job
from combatlab.lab.runner import count_workers
from combatlab.point_costs import can_field
from combatlab.wizard_wars.games import Series, play_lap
from combatlab.wizard_wars.paper import PAIRS_OF_LISTS, UNCOSTED
from combatlab.wizard_wars.players.table import FAULTS, PAPER_CALLS
from combatlab.wizard_wars.rules.units import BUDGET, FACTIONS, MIRRORS, RIVALS, UnitChanges, get_rules, unit_names
from combatlab.wizard_wars.settings import Strength, Variations, WizardWars

OPPONENTS = ("random", "greedy", "script", "balanced")
# The game and its player as the paper's text describes them.
AS_DESCRIBED = {"rules": "paper", "search": "paper", "opponent_model": "weakest", "mended": ()}
_SECONDS_A_GAME = 0.05  # at the paper's budget, on the machine of docs/wizard-wars.md


def announce(settings: WizardWars) -> None:
    """At the paper's scale, say how long the notebook will take."""
    if settings.scale == "paper":
        minutes = settings.workload() * settings.calls / PAPER_CALLS * _SECONDS_A_GAME / 60
        workers = count_workers(settings.workers)
        print(
            f"{settings.notebook} takes about {minutes:,.0f} minutes of one fast core, or {minutes / workers:,.0f} on "
            f"{workers}. If it is interrupted, it goes on from where it stopped.",
            file=sys.stderr,
        )


def series(settings: WizardWars, **changes: Any) -> Series:
    """The paper's training games under these settings; every other series is a change to them."""
    options = settings.options() | {"calls": (settings.calls, settings.calls), "pairs_of_lists": PAIRS_OF_LISTS}
    return replace(Series("training"), **{**options, **changes})


def uncosted(base: Series, games: int, seed: int) -> Job:
    """Games between random lists. The label `pairs` says after how many games the same lists come round again."""
    pairs = base.pairs_of_lists * len(base.matchups) if base.pairs_of_lists else games
    return base.job(games, seed, costs=UNCOSTED, pairs=pairs)


def training(settings: WizardWars, **changes: Any) -> Job:
    return uncosted(series(settings, **changes), settings.games, settings.seed)


def laps(settings: WizardWars) -> list[Job]:
    """`training` as a job for each time through the pairs of lists, so that a longer run keeps those before."""
    whole = training(settings)
    pairs = whole.labels["pairs"]
    return [replace(whole, games=min(pairs, whole.games))] + [
        replace(
            whole,
            function=play_lap,
            parameters={**whole.parameters, "skip": skip},
            games=min(pairs, whole.games - skip),
        )
        for skip in range(pairs, whole.games, pairs)
    ]


def trials(
    base: Series, prices: pd.DataFrame, games: int | Mapping[str, int], seed: int, mirror_games: int = 0
) -> list[Job]:
    """Fresh games at each column of prices. Prices at which a faction can field nothing are a failed fit, and get none.

    `games` may give a number for each column. Equal prices are played once, so that noise cannot seem to tell two
    methods apart.
    """
    jobs = []
    for name, costs in prices.items():
        if (bought := at_prices(base, costs)) is not None:
            count = games if isinstance(games, int) else max(games[k] for k in prices if prices[k].equals(costs))
            jobs.append(replace(bought, stream="test", matchups=RIVALS).job(count, seed, costs=name))
            if mirror_games:
                jobs.append(replace(bought, stream="mirror test", matchups=MIRRORS).job(mirror_games, seed, costs=name))
    return jobs


def at_prices(base: Series, costs: pd.Series) -> Series | None:
    rules = get_rules(base.rules, base.units)
    costs = costs.reindex(unit_names(rules), fill_value=0)  # the experts did not price a user's own units
    if not all(can_field(costs[rules.roster(faction)], BUDGET) for faction in FACTIONS):
        return None
    return replace(base, costs=costs.astype(float).to_dict(), pairs_of_lists=None)


def biased(settings: Variations) -> Series:
    """The paper's biased experiment: changed units, the balanced heuristic alone, and new lists for every game."""
    pairings = [("balanced", "balanced")]
    return series(settings, units=settings.all_biased_units(), pairings=pairings, pairs_of_lists=None)


def labelled(jobs: Sequence[Job], **labels: Any) -> list[Job]:
    return [replace(job, labels={**job.labels, **labels}) for job in jobs]


def _even_duel(settings: WizardWars, opponent: str, **changes: Any) -> Series:
    """The balanced search against an opponent, with one of each unit on both sides."""
    rules = get_rules(settings.rules, settings.units)
    armies = [[dict.fromkeys(rules.roster(faction), 1)] * 2 for faction in FACTIONS]
    return series(
        settings, stream="strength", matchups=MIRRORS, armies=armies, pairings=[("balanced", opponent)], **changes
    )


def strength(settings: Strength) -> list[Job]:
    """The search at each budget against each opponent."""
    jobs = []
    for opponent in OPPONENTS:
        for budget in dict.fromkeys(settings.budgets):
            duel = _even_duel(settings, opponent, calls=(budget, settings.calls))
            jobs += in_both_seats(duel, settings.games, settings.seed, opponent=opponent, budget=budget)
    return jobs


def faults(settings: Strength) -> list[Job]:
    """The author's player with no fault mended, with each, and with all, against random and greedy play."""
    jobs = []
    for name, mended in {"none": [], **{fault: [fault] for fault in FAULTS}, "all four": list(FAULTS)}.items():
        for opponent in OPPONENTS[:2]:
            duel = _even_duel(settings, opponent, search="author", opponent_model="author", mended=mended)
            jobs += in_both_seats(duel, settings.games, settings.seed, opponent=opponent, mended=name)
    return jobs


def outnumbered(settings: WizardWars, units: UnitChanges, unit: str, foe: str, counts: Sequence[int]) -> list[Job]:
    """One `unit` against each number of `foe`, kings included, under the balanced player."""
    types = get_rules(settings.rules, units).units
    duel = series(settings, stream="outnumbered", units=units, pairings=[("balanced", "balanced")])
    duel = replace(duel, matchups=[(types[unit].faction, types[foe].faction)])
    duels = {count: replace(duel, armies=[({unit: 1}, {foe: count})]) for count in counts}
    return [
        job
        for count, each in duels.items()
        for job in in_both_seats(each, settings.games, settings.seed, unit=unit, foes=count)
    ]


def in_both_seats(duel: Series, games: int, seed: int, **labels: Any) -> list[Job]:
    """Half of the games as they are, and half with the sides swapped; `seat` is where the first side sits."""
    sides = {name: [pair[::-1] for pair in getattr(duel, name)] for name in ("matchups", "pairings", "armies")}
    swapped = replace(duel, calls=duel.calls[::-1], **sides)  # type: ignore[arg-type]
    halves = (duel, (games + 1) // 2), (swapped, games // 2)
    return [
        replace(half, stream=f"{duel.stream} {seat}", pairs_of_lists=None).job(count, seed, seat=seat, **labels)
        for seat, (half, count) in enumerate(halves)
        if count
    ]
