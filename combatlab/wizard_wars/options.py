"""Checking the players and options that a user gives to `play_games` and `record_game`."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from combatlab.lab.errors import InputError, check_choice, check_integer, check_number
from combatlab.point_costs import can_field
from combatlab.wizard_wars.players.table import FAULTS, MAX_CALLS, OPPONENT_MODELS, PAPER_CALLS, PLAYERS, SEARCHES
from combatlab.wizard_wars.rules.state import MAX_ARMY
from combatlab.wizard_wars.rules.units import BUDGET, Army, Rules, all_matchups, get_rules, plain_changes, unit_names

_OPTIONS = {
    "calls": PAPER_CALLS,
    "opponent_model": "weakest",
    "factions": None,
    "costs": None,
    "budget": BUDGET,
    "armies": (None, None),
    "rules": "paper",
    "units": None,
    "search": "paper",
    "mended": (),
}


def checked_options(first: str, second: str, options: Mapping[str, Any]) -> dict[str, Any]:
    """The fields of a `Series`."""
    chosen: dict[str, Any] = _OPTIONS | {check_choice("option", name, _OPTIONS): options[name] for name in options}
    rules = get_rules(chosen["rules"], chosen["units"])
    calls = chosen["calls"] if isinstance(chosen["calls"], list | tuple) else [chosen["calls"]] * 2
    armies = [
        None if army is None else checked_army(army, rules)
        for army in _pair("armies", (None, None) if chosen["armies"] is None else chosen["armies"])
    ]
    matchups = _matchups(chosen["factions"], armies, rules)
    buyers = {faction for pair in matchups for faction, army in zip(pair, armies, strict=True) if army is None}
    if (budget := check_number("budget", chosen["budget"])) <= 0:
        raise InputError(f"budget must be a number above 0, not {chosen['budget']!r}")
    search = check_choice("search", chosen["search"], SEARCHES)
    model = check_choice("opponent model", chosen["opponent_model"], OPPONENT_MODELS)
    return {
        "rules": rules.name,
        "units": plain_changes(chosen["units"]),
        "matchups": matchups,
        "pairings": [[check_choice("player", name, PLAYERS) for name in (first, second)]],
        "calls": [check_integer("calls", each, 1, MAX_CALLS) for each in _pair("calls", calls)],
        "opponent_model": model,
        "search": search,
        "mended": _checked_faults(chosen["mended"], search, model),
        "costs": None if chosen["costs"] is None else _checked_costs(chosen["costs"], budget, sorted(buyers), rules),
        "budget": budget,
        "armies": [armies],
    }


def _pair(name: str, value: Any) -> Sequence[Any]:
    if not isinstance(value, list | tuple) or len(value) != 2:
        raise InputError(f"{name} must be a pair, one for each player, not {value!r}")
    return value


def _checked_faults(faults: Any, search: str, model: str) -> list[str]:
    faults = [faults] if isinstance(faults, str) else faults
    if not isinstance(faults, list | tuple | set | frozenset):
        raise InputError(f"mended must be a list of faults from {', '.join(FAULTS)}, not {faults!r}")
    named = {check_choice("fault", fault, FAULTS) for fault in faults}
    for fault in sorted(named):
        option, value = ("search", search) if fault == "first_child" else ("opponent_model", model)
        if value != "author":
            raise InputError(f"{fault} is a fault of the author's code: to mend it, also give {option}='author'")
    return [fault for fault in FAULTS if fault in named]


def _by_unit(name: str, values: Any, rules: Rules) -> dict[str, Any]:
    if not isinstance(values, Mapping | pd.Series):
        raise InputError(f"{name} must map units to numbers, as in {{'elf_elite': 2}}, not {type(values).__name__}")
    return {check_choice("unit", unit, unit_names(rules)): value for unit, value in values.items()}


def checked_army(army: Any, rules: Rules) -> Army:
    counts = {unit: check_integer(unit, n, 0, MAX_ARMY - 1) for unit, n in _by_unit("an army", army, rules).items()}
    counts = {unit: count for unit, count in counts.items() if count}
    if len({rules.units[unit].faction for unit in counts}) > 1:
        raise InputError(f"an army's units must all be of one faction, and these are not: {', '.join(counts)}")
    return counts


def _matchups(factions: Any, armies: Sequence[Army | None], rules: Rules) -> list[Sequence[str]]:
    """The matchups asked for that the fixed armies allow."""
    asked: Sequence[Sequence[str]] = all_matchups(rules.factions)
    if factions is not None:
        asked = [[check_choice("faction", name, rules.factions) for name in _pair("factions", factions)]]
    fitting = [
        pair
        for pair in asked
        if all(set(army or ()) <= set(rules.roster(faction)) for faction, army in zip(pair, armies, strict=True))
    ]
    if not fitting:
        raise InputError("an army's units must all be of one faction, and of the one that factions names for its side")
    return fitting


def _checked_costs(costs: Any, budget: float, factions: Sequence[str], rules: Rules) -> dict[str, float]:
    costs = costs if isinstance(costs, pd.Series) else getattr(costs, "costs", costs)  # a price list holds them
    prices = {unit: check_number(f"the cost of {unit}", cost) for unit, cost in _by_unit("costs", costs, rules).items()}
    for faction in factions:
        if missing := [unit for unit in rules.roster(faction) if unit not in prices]:
            raise InputError(f"costs lacks {', '.join(missing)}: give a cost, or 0 to leave a unit out")
        if not can_field([prices[unit] for unit in rules.roster(faction)], budget):
            raise InputError(f"a budget of {budget:g} buys no {faction} unit: raise it, or lower the costs")
    return prices
