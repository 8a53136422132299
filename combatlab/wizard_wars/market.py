"""Given lists against each other, in the form that `point_costs.balance` takes."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from combatlab.lab.errors import InputError, check_choice, check_integer
from combatlab.lab.runner import count_workers, threads
from combatlab.lab.seeds import MAX_SEED, game_seeds
from combatlab.wizard_wars.games import Series, checked_army
from combatlab.wizard_wars.players.table import PLAYERS, Table
from combatlab.wizard_wars.rules.state import MAX_ARMY
from combatlab.wizard_wars.rules.units import Army, deploy, get_rules, unit_names

_OPTIONS = ("calls", "search", "opponent_model", "mended", "rules", "units")
_BLOCK = 50  # games that share a generator for their deployments


class Market:
    """Plays lists against each other, with `player` on both sides: `point_costs.balance(market, market.factions)`.

    `options` are those of `play_games` that concern the rules and the player. A list maps units to counts.
    `balance` shows which prices move under the second of `players`, and `price_formula` varies `stats`.
    """

    room = MAX_ARMY - 1  # the most units in a list

    def __init__(
        self, player: str = "greedy", *, second_player: str | None = "", workers: int | None = None, **options: Any
    ) -> None:
        self._series = Series.chosen(player, player, {check_choice("option", k, _OPTIONS): options[k] for k in options})
        self._rules = get_rules(self._series.rules, self._series.units)
        self._workers = count_workers(workers)
        self.factions = {faction: self._rules.roster(faction) for faction in self._rules.factions}
        player = self._series.pairings[0][0]
        second = second_player or ("script" if player == "greedy" else "greedy")
        self.players = (player,) if second_player is None else (player, check_choice("player", second, PLAYERS))
        self.stats = {
            name: {key: value for key, value in asdict(self._rules.units[name]).items() if key != "faction"}
            for name in unit_names(self._rules)
        }

    def __call__(self, first: Army, second: Army, seed: int = 0) -> float:
        """One game: 1, 0.5 or 0 for the first list, which moves first."""
        return float(self.many([first], [second], seed=seed)[0])

    def many(
        self,
        first: Sequence[Army],
        second: Sequence[Army],
        factions: object = None,
        seed: int = 0,
        stats: Mapping[str, Mapping[str, Any]] | None = None,
        player: str | None = None,
    ) -> np.ndarray:
        """The first list's result in a game of each pair. Lists name their own units, so `factions` is not read.

        `stats` and `player` replace the market's own for these games.
        """
        units = dict(self._series.units or {})
        units |= {name: {**(units.get(name) or {}), **changes} for name, changes in (stats or {}).items()}
        rules = get_rules(self._series.rules, units) if stats else self._rules
        if len(first) != len(second):
            raise InputError(f"give as many second lists as first ones, not {len(second)} and {len(first)}")
        seeds = game_seeds(check_integer("seed", seed, 0, MAX_SEED), range(len(first)), "market").tolist()
        known: dict[str, Army] = {}  # most lists come many times
        for army in (*first, *second):
            if (text := repr(army)) not in known:
                known[text] = checked_army(army, self._rules)
        players = self._series.players([player or self.players[0]] * 2)

        def play_block(start: int) -> list[float]:
            table, rng, results = Table(), np.random.default_rng(seeds[start]), []
            for game in range(start, min(start + _BLOCK, len(seeds))):
                pieces = deploy(
                    rules, [known[repr(side[game])] for side in (first, second)], rng, self._series.by_square
                )
                results.append(table.play(rules, pieces, players, seeds[game]).result)
            return results

        with threads(self._workers) as pool:
            blocks = pool.map(play_block, range(0, len(seeds), _BLOCK))
            return np.array([result for block in blocks for result in block])
