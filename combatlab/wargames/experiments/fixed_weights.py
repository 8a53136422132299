"""Experiments on the games and on players with fixed weights. The evolved players' are in `champions.py`."""

import dataclasses
import itertools
import math
from collections.abc import Callable, Iterable, Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from combatlab.lab import stats
from combatlab.lab.jobs import Job, Play, simulation
from combatlab.wargames.experiments.complexity import census
from combatlab.wargames.experiments.evolution import RUNS, Training, train
from combatlab.wargames.games import VERSION, match_job, seeds_of_pairing
from combatlab.wargames.players.extra.search import Search
from combatlab.wargames.players.weights import Agent, load_agent
from combatlab.wargames.roster import Player, PlayerLike, encode, load_player
from combatlab.wargames.rules.definition import GAMES, Game, Piece, load_game, parse_game
from combatlab.wargames.settings import GameClass, Players, YourGame
from combatlab.wargames.walkthrough import Position, record

CAVALRY_GAMES = ("SIMPLE", "KING")  # those with horses and infantry
ARMIES = USUAL, OVERWHELMING, ONE_TYPE = ("as defined", "the enemy has no horses", "infantry for all but the kings")
CHARGE = ("strikes first", "is lost first", "is lost before the infantry strikes")


def describe(games: Iterable[Game]) -> pd.DataFrame:
    rows = [
        {
            "game": game.name,
            "board": f"{game.rows} x {game.columns} {game.geometry}",
            "pieces": " v ".join(str(sum(piece.side == side for piece in game.pieces)) for side in (0, 1)),
            "types": len(game.piece_types),
            "combat": "deterministic" if game.deterministic else "dice",
            "winning score": str(game.winning_score or "none"),
            "turns": game.turns,
            "from the thesis": game.from_the_thesis,
            "reconstructed": game.reconstructed,
        }
        for game in games
    ]
    return pd.DataFrame(rows).set_index("game")


def figure_3_5_position() -> Position:
    """A scout car at 7/5 on TANK's board, with a friend and an enemy in its way."""
    tank = load_game("TANK")
    kinds = {kind.symbol: kind for kind in tank.piece_types}
    pieces = Piece(0, kinds["M"], 6, 3), Piece(0, kinds["S"], 7, 5), Piece(1, kinds["H"], 9, 5)
    return Position.start(dataclasses.replace(tank, pieces=pieces))


def census_jobs(settings: GameClass) -> list[Job]:
    """Random play from the setup, and AGENT1 against itself from random openings."""
    return [
        Job(
            f"census {game} {player}",
            census,
            {"definition": load_game(game).text(), "player": encode(load_player(player))[0], "opening": opening},
            settings.games,
            settings.seed,
            batch=2000,
            labels={"war_game": game, "player": player},
        )
        for game in GAMES
        for player, opening in (("RANDOM", 0), ("AGENT1", 1))
    ]


def sizes(counted: pd.DataFrame) -> pd.DataFrame:
    """For each game and player: the plies, the options a ply by each way of counting, and the size of the tree."""

    def branching(games: NDArray[np.float64]) -> float:
        return games[:, 0].sum() / games[:, 1].sum()

    def log10_tree(games: NDArray[np.float64]) -> float:
        return games[:, 1].mean() * math.log10(branching(games))

    rows = []
    for labels, games in counted.groupby(["war_game", "player"], sort=False):
        measures = {"plies": stats.mean(games["plies"])}
        for count in ("at_outset", "in_turn", "with_attacks"):
            measures[count] = _bootstrap(branching, games[[count, "plies"]])
        measures["log10_tree"] = _bootstrap(log10_tree, games[["at_outset", "plies"]])
        rows += [(*labels, measure, *estimate) for measure, estimate in measures.items()]
    return pd.DataFrame(rows, columns=["war_game", "player", "measure", *stats.Estimate._fields])


def _bootstrap(statistic: Callable[..., float], games: pd.DataFrame) -> stats.Estimate:
    estimate = stats.bootstrap(statistic, games)
    # Resampling one game would claim to know the answer exactly.
    return estimate if len(games) > 1 else estimate._replace(low=0, high=math.inf)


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
    results = played["half_points"] / 2 if half_points is None else played["half_points"] == half_points
    by_opening = played.assign(result=results).groupby([*by, "opening"], sort=False, as_index=False)["result"].mean()
    return stats.summarise(by_opening, by, "result", stats.win_ratio)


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


@simulation(version=VERSION, moved_from="combatlab.wargames.experiments")
def charges(games: range, seed: int, definition: str, weights: list[list[int]]) -> pd.DataFrame:
    """How the first agent's horses fare against the second agent. Each game has its own opening; sides alternate."""
    game = parse_game(definition)
    agents: list[Player] = [Agent("", tuple(row)) for row in weights]
    seeds = seeds_of_pairing(game, encode(*agents), 1, seed, 0, 2 * games.stop)
    rows = []
    for index in games[: max(0, len(seeds) - games.start)]:
        side = index % 2
        steps = record(game, (agents[side], agents[1 - side]), 1, seeds[index]).steps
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


def tabulated(summary: pd.DataFrame, rows: str | Sequence[str], columns: str, spec: str = ".2f") -> pd.DataFrame:
    """A summary as a table of `value (low to high)`, in its own order, with each row's smallest sample as `n`."""
    keys = [rows] if isinstance(rows, str) else list(rows)
    table = stats.grid(summary, [format(estimate, spec) for estimate in stats.estimates(summary)], keys, columns)
    table["n"] = summary.groupby(keys, sort=False)["n"].min()
    return table.rename_axis(index=["game" if key == "war_game" else key for key in keys])


def champion_for(game: Game, settings: YourGame, play: Play) -> Agent:
    training = Training(settings.method, settings.generations, opening=settings.opening)
    return Agent("CHAMPION", train(game, training, RUNS, settings.seed, play).weights)


def _field(champion: Agent, settings: YourGame) -> list[Player]:
    yours = [Agent("YOURS", load_agent(settings.weights).weights)] if settings.weights else []
    return [*yours, champion, Search(settings.playouts), *map(load_player, ("GUARD", "AGENT1", "RANDOM"))]


def field_jobs(game: Game, champion: Agent, settings: YourGame) -> list[Job]:
    pairs = itertools.combinations(_field(champion, settings), 2)
    return duel_jobs("field", game, pairs, settings.games, settings.seed, settings.opening)


def mirror_jobs(game: Game, champion: Agent, settings: YourGame) -> list[Job]:
    pairs = [(player, player) for player in _field(champion, settings)]
    return duel_jobs("mirror", game, pairs, settings.games, settings.seed, settings.opening)
