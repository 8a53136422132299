"""The ways to play: one recorded round, one battle, many battles, or a round robin."""

import itertools
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from combatlab.lab import ratings
from combatlab.lab.errors import InputError, check_integer
from combatlab.lab.interrupts import heed_interrupt
from combatlab.lab.jobs import MAX_GAMES, Job, simulation
from combatlab.lab.runner import count_workers, run_jobs
from combatlab.robocode.arena import play, start_round
from combatlab.robocode.lineup import Entrant, Lineup, battle_seeds, full_name
from combatlab.robocode.players.own import Driver
from combatlab.robocode.players.paper_robot import TestRobot
from combatlab.robocode.rules.state import POINT_COLUMNS, RULES_VERSION, SCORE, SCORE_COLUMNS, STATE_COLUMNS, Record

MAX_ROUNDS = 100_000
COUNT_COLUMNS = ("wall_hits", "rams", "shots", "bullet_hits", "bullet_collisions", "forecasts", "forecast_error")
_PAIRS_PER_CALL = 500_000  # ticks times robots squared: under a tenth of a second, so that Ctrl-C is heard


class Recording(NamedTuple):
    """One round in full.

    trace: a row per tick and robot. scores: a row per robot, with the `last_tick` on which it stood.
    bullets: a row per tick and bullet in the air.
    aims: a row for each tick on which a TestRobot made a forecast, with what it saw and where it aimed.
    """

    trace: pd.DataFrame
    scores: pd.DataFrame
    bullets: pd.DataFrame
    aims: pd.DataFrame


def trace(robots: Iterable[Entrant], starts: Any = None, seed: int = 0) -> pd.DataFrame:
    """One round, a row per tick and robot; angles are radians. `attrs["scores"]` holds a dict of scores per robot.

    `starts` has an (x, y, heading in degrees) for each robot, or is None to draw them from `seed`. Robots move in the
    order given and bullets in the order fired.
    """
    recording = record(robots, starts, seed)
    recording.trace.attrs["scores"] = recording.scores.to_dict("records")
    return recording.trace


def record(robots: Iterable[Entrant], starts: Any = None, seed: int = 0) -> Recording:
    """The round that `trace` plays, with its scores, bullets and forecasts."""
    lineup = Lineup(robots)
    arena = lineup.arena(battle_seeds(seed, range(1))[0], shuffled=False, starts=starts)
    names, entered = np.array(lineup.names), arena["robots"][: len(lineup.names)]
    states, bullets, aims, ticks_alive = [], [], [], np.zeros(len(names), dtype=int)
    # Views are made once: finding a record's fields costs far more than a tick.
    alive, shown, pilots = entered["alive"], entered[list(STATE_COLUMNS)], entered["pilot"]
    flying, aimed = arena["bullets"][["owner", "x", "y", "heading", "power"]], pilots["aimed"]
    seen, motion = pilots["target"][["tick", "x", "y", "heading"]], pilots[["velocity", "turn_rate"]]
    aim = pilots["aim"][["robot", "tick", "x", "y"]]
    for tick in _round_by_ticks(arena, lineup):
        ticks_alive += alive
        states.append(shown.tolist())
        bullets += [(tick, lineup.names[owner], *rest) for owner, *rest in flying[: arena["bullet_count"]].tolist()]
        for slot in (aimed & alive).nonzero()[0]:
            target, *point = aim[slot].item()
            aims.append(
                (tick, lineup.names[slot], lineup.names[target], *seen[slot].item(), *motion[slot].item(), *point)
            )

    rows = pd.DataFrame(np.reshape(states, (-1, len(STATE_COLUMNS))), columns=list(STATE_COLUMNS))
    rows.insert(0, "tick", np.repeat(np.arange(len(states)), len(names)))
    rows.insert(1, "robot", np.tile(names, len(states)))
    seen_columns = ["seen_tick", "x", "y", "heading", "velocity", "turn_rate"]
    return Recording(
        rows,
        _score_table(lineup, [arena], range(1)).drop(columns="game").assign(last_tick=np.minimum(ticks_alive, tick)),
        pd.DataFrame(bullets, columns=["tick", "robot", "x", "y", "heading", "power"]),
        pd.DataFrame(aims, columns=["tick", "robot", "target", *seen_columns, "aim_tick", "aim_x", "aim_y"]),
    )


def battle(robots: Iterable[Entrant], rounds: int = 30, seed: int = 0) -> pd.DataFrame:
    """One battle from random starts: a row per robot, in the order given, with Robocode's scores and the ticks played.

    As in Robocode, the order in which robots and bullets move is shuffled in every tick.
    """
    scores = _play_battles(Lineup(robots), _checked_rounds(rounds), range(1), seed)
    return scores[["robot", *SCORE_COLUMNS, "ticks"]]


def play_battles(
    robots: Iterable[Entrant], games: int = 100, rounds: int = 30, seed: int = 0, workers: int | None = None
) -> pd.DataFrame:
    """Many battles: a row per battle (`game`) and robot, with the scores and counts of shots, hits and rams.

    `result` is 1 for the highest total, 0.5 if that is shared, and 0 otherwise. Game 0 is `battle` with the same seed.
    Battles with a robot written in Python are played on one thread.
    """
    lineup, workers = Lineup(robots), count_workers(workers)
    if lineup.python_slots:
        played = _play_battles(
            lineup, _checked_rounds(rounds), range(check_integer("games", games, 1, MAX_GAMES)), seed
        )
    else:
        played = run_jobs([battles_job(lineup.entrants, games, rounds, seed)], workers=workers)
    totals = played["total"].to_numpy().reshape(-1, len(lineup.names))
    highest = totals == totals.max(axis=1, keepdims=True)
    return played.assign(result=(highest / np.minimum(highest.sum(axis=1, keepdims=True), 2)).ravel())


def round_robin(
    robots: Iterable[Entrant] | Mapping[str, Entrant],
    games: int = 100,
    rounds: int = 30,
    seed: int = 0,
    workers: int | None = None,
) -> ratings.Ratings:
    """Elo ratings from `games` duels of each pair, each won by the higher total. A dict names the robots itself."""

    named = robots if isinstance(robots, Mapping) else {full_name(robot): robot for robot in robots}
    duels = [
        play_battles([named[one], named[other]], games, rounds, seed, workers)
        .iloc[::2]
        .drop(columns="robot")
        .assign(first_player=one, second_player=other)
        for one, other in itertools.combinations(named, 2)
    ]
    if not duels:
        raise InputError("a round robin needs two or more players with different names: a dict can name them")
    return ratings.rate(pd.concat(duels, ignore_index=True))


def battles_job(
    robots: Iterable[str | TestRobot], games: int, rounds: int, seed: int, *, brief: bool = False, **labels: object
) -> Job:
    lineup, rounds = Lineup(robots), _checked_rounds(rounds)
    described = [entrant if isinstance(entrant, str) else entrant.described() for entrant in lineup.entrants]
    name = " ".join(lineup.names) if len(described) == 2 else f"melee of {len(described)}"
    batch = max(1, 6000 // (rounds * len(described) ** 2))
    function = brief_battles if brief else battles
    return Job(name, function, {"robots": described, "rounds": rounds}, games, seed, batch, labels)


@simulation("robocode.battles", version=RULES_VERSION)
def battles(games: range, seed: int, robots: list[str | dict[str, Any]], rounds: int) -> pd.DataFrame:
    """Battles of built-in robots, each a name or a TestRobot's settings."""
    lineup = Lineup([robot if isinstance(robot, str) else TestRobot(**robot) for robot in robots])
    return _play_battles(lineup, rounds, games, seed)


@simulation("robocode.brief_battles", version=RULES_VERSION)
def brief_battles(games: range, seed: int, robots: list[str | dict[str, Any]], rounds: int) -> pd.DataFrame:
    """The same battles in one row each, of whole numbers: the first robot's, with the total of all robots."""
    scores = battles(games, seed, robots, rounds)
    scores["all_total"] = scores.groupby("game")["total"].transform("sum")
    kept = ["game", "total", "all_total", "firsts", "shots", "bullet_hits", "forecasts", "forecast_error"]
    return scores[kept].iloc[:: len(robots)].round().astype("int64").reset_index(drop=True)


def _checked_rounds(rounds: object) -> int:
    return check_integer("rounds", rounds, 1, MAX_ROUNDS)


def _play_battles(lineup: Lineup, rounds: int, games: range, seed: int) -> pd.DataFrame:
    return _score_table(lineup, (play_battle(lineup, rounds, bits) for bits in battle_seeds(seed, games)), games)


def play_battle(lineup: Lineup, rounds: int, seed: np.uint64) -> Record:
    arena = lineup.arena(seed, shuffled=True)
    if lineup.python_slots:
        for _ in range(rounds):
            for _ in _round_by_ticks(arena, lineup):
                pass
    else:
        arena["rounds_left"] = rounds
        while arena["rounds_left"] or arena["alive"] > 1:
            heed_interrupt()
            play(arena, _PAIRS_PER_CALL // len(lineup.names) ** 2)
    return arena


def _round_by_ticks(arena: Record, lineup: Lineup) -> Iterator[int]:
    """Play a round, pausing at its start and after each tick."""
    start_round(arena)
    drivers = [Driver(lineup.entrants[slot], arena, slot, lineup.names) for slot in lineup.python_slots]
    yield 0
    while arena["alive"] > 1:
        for driver in drivers:
            driver.take_turn()
        play(arena, 1)
        yield int(arena["tick"])


def _score_table(lineup: Lineup, arenas: Iterable[Record], games: range) -> pd.DataFrame:
    size = len(lineup.names)
    kept = [(arena["robots"]["score"][:size].copy(), arena["ticks"]) for arena in arenas]
    scores = np.concatenate([score for score, _ in kept], dtype=SCORE)
    columns = {
        "game": np.repeat(games, size),
        "robot": lineup.names * len(kept),
        "total": np.round(sum(scores[name] for name in POINT_COLUMNS), 6),
        **{name: scores[name].round(6) for name in SCORE_COLUMNS[1:]},
        "ticks": np.repeat([ticks for _, ticks in kept], size),
        **{name: scores[name].round(6).round(1) for name in COUNT_COLUMNS},
    }
    return pd.DataFrame(columns)
