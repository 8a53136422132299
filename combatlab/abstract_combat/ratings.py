"""A round robin of any players, and their ratings."""

import itertools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import optimize, special

from combatlab.abstract_combat.games import play_games
from combatlab.abstract_combat.players.own import name_of
from combatlab.abstract_combat.players.player import Player
from combatlab.abstract_combat.players.roster import AnyPlayer
from combatlab.lab.errors import InputError

_ELO = 400 / np.log(10)
_RESAMPLES = 200


def round_robin(players: Sequence[AnyPlayer] | Mapping[str, AnyPlayer], games: int = 200, **match: Any) -> pd.DataFrame:
    """Let each player meet each other in `games` games, and rate them; `match` goes to `play_games`.

    Returns a row for each player, best first: its `win_ratio` against the field, and its Elo `rating` (mean 0) with
    the 95% interval `low` to `high` from `n` starts. Give a dict to name the players yourself.
    """
    if isinstance(players, str):
        players = [players]
    named = dict(players) if isinstance(players, Mapping) else {_name(player): player for player in players}
    if len(named) < max(2, len(players)):
        raise InputError("a round robin needs two or more players with different names: a dict can name them")
    for player in named.values():
        _name(player)  # refuses an unknown one before any game is played
    played = [
        play_games(named[first], named[second], games, **match).assign(first_player=first, second_player=second)
        for first, second in itertools.combinations(named, 2)
    ]
    return rate(pd.concat(played))


def _name(player: AnyPlayer) -> str:
    return name_of(player) if callable(player) else player.name if isinstance(player, Player) else Player(player).name


def rate(games: pd.DataFrame) -> pd.DataFrame:
    """Bradley-Terry ratings. All pairings play the same starts, so the bootstrap resamples whole starts."""
    results = games.pivot(index="game", columns=["first_player", "second_player"], values="result")
    names = list(dict.fromkeys(itertools.chain(*results.columns)))
    signs = np.array([[(name == first) - (name == second) for name in names] for first, second in results.columns])
    table, n = results.to_numpy(), len(results)

    def fit(rows: np.ndarray) -> np.ndarray:
        shares = (rows.sum(axis=0) + 0.5) / (n + 1)  # one added draw keeps a perfect score finite

        def loss(strengths: np.ndarray) -> tuple[float, np.ndarray]:
            leads = signs @ strengths
            return np.sum(np.logaddexp(0, leads) - shares * leads), signs.T @ (special.expit(leads) - shares)

        strengths = optimize.minimize(loss, np.zeros(len(names)), jac=True, tol=1e-8).x
        return _ELO * (strengths - strengths.mean())

    draws = np.random.default_rng(0).integers(n, size=(_RESAMPLES, n))
    low, high = np.quantile([fit(table[draw]) for draw in draws], [0.025, 0.975], axis=0)
    win_ratio = 0.5 + signs.T @ (table.mean(axis=0) - 0.5) / (len(names) - 1)
    columns = {"win_ratio": win_ratio, "rating": fit(table), "low": low, "high": high, "n": n}
    return pd.DataFrame(columns, pd.Index(names, name="player")).sort_values("rating", ascending=False)
