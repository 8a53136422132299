"""Experiments on players with fixed weights. The evolved players' are in `champions.py`."""

import dataclasses
import itertools
import math
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from combatlab.lab import stats
from combatlab.lab.jobs import Job, simulation
from combatlab.wargames.games import VERSION, Player, PlayerLike, encode, load_player, match_job, seeds_of_pairing
from combatlab.wargames.players.extra.search import Search
from combatlab.wargames.players.war import Agent, load_agent
from combatlab.wargames.replays import play_out
from combatlab.wargames.rules.definition import GAMES, Game, Piece, load_game, parse_game
from combatlab.wargames.settings import Players

CAVALRY_GAMES = ("SIMPLE", "KING")  # those with horses and infantry
ARMIES = USUAL, OVERWHELMING, ONE_TYPE = ("as defined", "the enemy has no horses", "infantry for all but the kings")
CHARGE = ("strikes first", "is lost first", "is lost before the infantry strikes")


def duel_jobs(
    name: str,
    game: Game,
    pairs: Iterable[tuple[PlayerLike, PlayerLike]],
    games: int,
    seed: int,
    opening: int = 1,
    **labels: object,
) -> list[Job]:
    """A job for each pair, labelled with the players' names."""
    jobs = []
    for player, opponent in (map(load_player, pair) for pair in pairs):
        names = {"war_game": game.name, "player": player.name, "opponent": opponent.name}
        title = f"{name} {game.name} {player.name} {opponent.name}"
        jobs.append(match_job(title, game, [(player, opponent)], games, opening, seed, names | labels, margins=False))
    return jobs


def baseline_jobs(settings: Players) -> list[Job]:
    pairs = [("RANDOM", "AGENT1"), ("RANDOM", "GUARD"), ("AGENT1", "GUARD")]
    return [
        job for game in GAMES for job in duel_jobs("baseline", load_game(game), pairs, settings.games, settings.seed)
    ]


def search_jobs(settings: Players) -> list[Job]:
    return [
        job
        for game, playouts in itertools.product(map(load_game, GAMES), sorted(set(settings.playouts)))
        for job in duel_jobs(
            "search",
            game,
            [("AGENT1", Search(playouts)), ("GUARD", Search(playouts))],
            settings.search_games,
            settings.seed,
            playouts=playouts,
        )
    ]


def win_rates(played: pd.DataFrame, by: Sequence[str], half_points: int | None = None) -> pd.DataFrame:
    """Each group's mean result, or its share of games with these `half_points`. A sample is an opening."""
    results = played["result"] if "result" in played else played["half_points"] / 2
    results = results if half_points is None else 2 * results == half_points
    groups = played.assign(result=results).groupby(list(by), sort=False)
    rows = [(*labels, *stats.win_rate(games)) for labels, games in groups]
    return pd.DataFrame(rows, columns=[*by, *stats.Estimate._fields])


def army_jobs(settings: Players) -> list[Job]:
    """AGENT1 against GUARD with other armies. It has each side for half of its games."""
    jobs, pair = [], (load_agent("AGENT1"), load_agent("GUARD"))
    for game, army, side in itertools.product(map(load_game, CAVALRY_GAMES), ARMIES, (0, 1)):
        labels = {"war_game": game.name, "army": army, "own_side": side}
        changed = dataclasses.replace(game, pieces=_army(game, army, side))
        # Only the games in which AGENT1 has `side` are used, unless the armies are alike.
        if army == OVERWHELMING or side == 0:
            jobs.append(
                match_job(
                    f"army {game.name} {army} {side}",
                    changed,
                    [pair],
                    max(2, settings.games),
                    1,
                    settings.seed,
                    labels,
                    False,
                )
            )
    return jobs


def _army(game: Game, army: str, side: int) -> tuple[Piece, ...]:
    infantry = next(kind for kind in game.piece_types if kind.name == "infantry")
    if army == ONE_TYPE:
        return tuple(piece if piece.type.name == "king" else piece._replace(type=infantry) for piece in game.pieces)
    lost = [
        piece for piece in game.pieces if army == OVERWHELMING and piece.side != side and piece.type.name == "horse"
    ]
    return tuple(piece for piece in game.pieces if piece not in lost)


def army_results(played: pd.DataFrame) -> pd.DataFrame:
    wanted = (played["army"] != OVERWHELMING) | (played["side"] == played["own_side"])
    return win_rates(played[wanted], ["war_game", "army"])


def charge_jobs(settings: Players) -> list[Job]:
    weights = [load_agent(name).weights for name in ("AGENT1", "GUARD")]
    return [
        Job(
            f"charge {game}",
            charges,
            {"definition": load_game(game).text(), "weights": weights},
            settings.games,
            settings.seed,
            batch=250,
            labels={"war_game": game},
        )
        for game in CAVALRY_GAMES
    ]


@simulation("wargames.charges", version=VERSION)
def charges(games: range, seed: int, definition: str, weights: list[list[int]]) -> pd.DataFrame:
    """How the first agent's horses fare against the second agent. Each game has its own opening; sides alternate."""
    game = parse_game(definition)
    agents: list[Player] = [Agent("", tuple(row)) for row in weights]
    seeds = seeds_of_pairing(game, encode(*agents), 1, seed, 0, 2 * games.stop)
    rows = []
    for index in games[: max(0, len(seeds) - games.start)]:
        side = index % 2
        steps = play_out(game, (agents[side], agents[1 - side]), 1, seeds[index]).steps
        blows = [(n, step.piece) for n, step in enumerate(steps) if (step.ply - 1) % 2 == side and step.target]
        losses = [(n, step.target) for n, step in enumerate(steps) if step.ply % 2 == side and step.eliminated]
        horse_lost = next((n for n, piece in losses if piece == "horse"), math.inf)
        infantry_struck = next((n for n, piece in blows if piece == "infantry"), math.inf)
        firsts = [events[0][1] if events else "none" for events in (blows, losses)]
        rows.append((index, *firsts, horse_lost < infantry_struck))
    table = pd.DataFrame(rows, columns=["game", "first_to_strike", "first_lost", "horse_lost_early"])
    return table.astype({"game": int, "horse_lost_early": bool})


def charge_shares(played: pd.DataFrame) -> pd.DataFrame:
    """How often a horse strikes first and is lost first, in the games with any blow or loss, and how often one is lost
    before any infantry has struck."""
    rows = []
    for game, games in played.groupby("war_game", sort=False):
        firsts = [games[column][games[column] != "none"] == "horse" for column in ("first_to_strike", "first_lost")]
        horses = np.mean([piece.type.name == "horse" for piece in load_game(game).pieces])
        for event, happened in zip(CHARGE, [*firsts, games["horse_lost_early"]], strict=True):
            rows.append((game, event, *stats.proportion(happened), horses))
    return pd.DataFrame(rows, columns=["war_game", "event", *stats.Estimate._fields, "share_of_army"])
