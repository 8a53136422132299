"""Seeded battles: one, many, a round robin, and the batches that the notebooks store."""

import copy
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from combatlab.lab import match, ratings
from combatlab.lab.contest import Columns, Contest, Forfeit, PlayerError, Referee
from combatlab.lab.errors import InputError, check_integer
from combatlab.lab.jobs import Job, simulation
from combatlab.lab.match import Out, Workers
from combatlab.robocode import arena, paper
from combatlab.robocode.arena import Battle, Entrant, Robots, battle_seeds, checked_robots, names_of
from combatlab.robocode.players.extra import SURFER_VERSION
from combatlab.robocode.players.paper_robot import TestRobot
from combatlab.robocode.rules.state import POINT_COLUMNS, RULES_VERSION, SCORE, SCORE_COLUMNS, Record

MAX_ROUNDS = 100_000
COUNT_COLUMNS = ("wall_hits", "rams", "shots", "bullet_hits", "bullet_collisions", "forecasts", "forecast_error")
_checked_rounds = partial(check_integer, "rounds", low=1, high=MAX_ROUNDS)

Stored = str | dict[str, Any]  # a built-in robot as it keys stored games


def battle(robots: Robots, rounds: int = 30, seed: int = 0) -> pd.DataFrame:
    """One battle from random starts: a row per robot, in the order given, with Robocode's scores and the ticks played.

    As in Robocode, the order in which robots and bullets move is shuffled in every tick.
    """
    scores = _scores(checked_robots(robots), _checked_rounds(rounds), range(1), seed)
    return pd.DataFrame({name: scores[name] for name in ("robot", *SCORE_COLUMNS, "ticks")})


def play_battles(
    robots: Robots, games: int = 100, rounds: int = 30, seed: int = 0, workers: Workers = None, out: Out = None
) -> pd.DataFrame:
    """Many battles: a row per battle (`game`) and robot, with the scores and counts of shots, hits and rams.

    `result` is 1 for the highest total, 0.5 if that is shared, and 0 otherwise. Game 0 is `battle` with the same seed.
    """
    played = match.play_games(_Contest(rounds), checked_robots(robots), games, seed, workers, out)
    return played.drop(columns=["thinking", "forfeit", "fault"])


def play_games(
    first: Entrant,
    second: Entrant,
    games: int = 100,
    rounds: int = 30,
    seed: int = 0,
    workers: Workers = None,
    out: Out = None,
) -> pd.DataFrame:
    """Duels in the columns of the other games, a row each. `seconds` are spent in Python; no robot takes steps."""
    played = match.play_games(_Contest(rounds), [first, second], games, seed, workers, out)
    own, other = (played.iloc[slot::2].reset_index(drop=True) for slot in (0, 1))
    spent = {"steps": 0, "opponent_steps": 0, "seconds": own["thinking"], "opponent_seconds": other["thinking"]}
    rest = {name: own[name] for name in ("forfeit", "fault", "total")} | {"opponent_total": other["total"]}
    return own[["game"]].assign(start=own["game"], side="first", result=own["result"], **spent, **rest)


def round_robin(
    robots: Robots | Mapping[str, Entrant],
    games: int = 100,
    rounds: int = 30,
    seed: int = 0,
    workers: Workers = None,
    out: Out = None,
    time_limit: float | None = None,
) -> ratings.Ratings:
    """Elo ratings from `games` duels of each pair, each won by the higher total. A dict names the robots itself."""
    return match.round_robin(_Contest(rounds), robots, games, seed, workers, out, time_limit)


class _Contest(Contest):
    """Robocode as the match needs it. A game is a battle, and its random starts favour no slot."""

    name = "robocode"
    player: Any = staticmethod(arena.checked_entrant)
    name_of: Any = staticmethod(arena.full_name)
    is_own: Any = staticmethod(arena.in_python)

    def __init__(self, rounds: int) -> None:
        self.options = {"rounds": _checked_rounds(rounds), "rules": RULES_VERSION, "surfer": SURFER_VERSION}

    def play(self, players: Sequence[Entrant], games: range, seed: int, referee: Referee) -> Columns:
        try:
            robots = [_fresh(robot, slot, referee) for slot, robot in enumerate(players)]
            scores = _scores(robots, self.options["rounds"], games, seed, referee)
            totals = scores["total"].reshape(-1, len(players))
        except Forfeit as forfeit:  # nobody scores, and the others win
            scores = _scores(players, 0, games, seed)
            totals = np.array([[slot != forfeit.slot for slot in range(len(players))]])
        highest = totals == totals.max(axis=1, keepdims=True)
        result = (highest / np.minimum(highest.sum(axis=1, keepdims=True), 2)).ravel()
        return scores | {"result": result, "thinking": referee.seconds * len(games)} | referee.columns(len(result))


def battles_job(robots: Robots, games: int, rounds: int, seed: int, *, brief: bool = False, **labels: object) -> Job:
    robots, rounds = checked_robots(robots), _checked_rounds(rounds)
    name = " ".join(names_of(robots)) if len(robots) == 2 else f"melee of {len(robots)}"
    parameters = {"robots": _as_stored(robots), "rounds": rounds}
    batch = max(1, 6000 // (rounds * len(robots) ** 2))
    return Job(name, brief_battles if brief else battles, parameters, games, seed, batch, labels)


def trial_jobs(stage: str, robots: Sequence[TestRobot], fields: Mapping[str, Any], games: int, seed: int) -> list[Job]:
    """So many battles of each TestRobot against each of the named `fields`. Each `stage` has seeds of its own."""
    shared, jobs = {"variants": _as_stored(robots), "stream": f"robocode {stage}"}, []
    for name, others in fields.items():
        parameters, batch = shared | {"others": _as_stored(others)}, 60 // len(others)
        jobs.append(Job(f"{stage} {name}", trials, parameters, games * len(robots), seed, batch, {"opponent": name}))
    return jobs


@simulation("robocode.battles", version=RULES_VERSION)
def battles(games: range, seed: int, robots: list[Stored], rounds: int) -> pd.DataFrame:
    """Battles of built-in robots, a row for each robot."""
    return pd.DataFrame(_scores(_from_stored(robots), rounds, games, seed))


@simulation("robocode.brief_battles", version=RULES_VERSION)
def brief_battles(games: range, seed: int, robots: list[Stored], rounds: int) -> pd.DataFrame:
    """The same battles in one row each, of whole numbers: the first robot's, with the total of all robots."""
    scores = battles(games, seed, robots, rounds)
    scores["all_total"] = scores.groupby("game")["total"].transform("sum")
    kept = ["game", "total", "all_total", "firsts", "shots", "bullet_hits", "forecasts", "forecast_error"]
    return scores[kept].iloc[:: len(robots)].round().astype("int64").reset_index(drop=True)


@simulation("robocode.trials", version=RULES_VERSION)
def trials(games: range, seed: int, variants: list[Stored], others: list[Stored], stream: str) -> pd.DataFrame:
    """Battles of 30 rounds, in whole numbers. The variants of TestRobot take turns, each with the same seeds."""
    rows, first = [], games.start // len(variants)
    seeds = battle_seeds(seed, range(first, games.stop // len(variants) + 1), stream)
    for game in games:
        battle, variant = divmod(game, len(variants))
        played = Battle(_from_stored([variants[variant], *others]), seeds[battle - first]).play(paper.ROUNDS)
        scores = played["robots"]["score"][: 1 + len(others)]
        totals, own = np.sum([scores[name] for name in POINT_COLUMNS], axis=0), scores[0]
        outcome = (game, totals[0], totals.sum(), totals[1:].max(), own["firsts"], own["bullet_damage"])
        rows.append((*outcome, scores["bullet_damage"][1:].sum(), own["shots"], own["bullet_hits"]))
    columns = ["game", "total", "all_total", "best_other", "firsts", "damage", "damage_taken", "shots", "bullet_hits"]
    return pd.DataFrame(np.round(rows).astype(np.int64), columns=columns)


def with_rates(played: pd.DataFrame) -> pd.DataFrame:
    """Add each row's `share` of its battle's points, and its `hit_rate`, in per cent."""
    totals = played.get("all_total", played.groupby(["opponent", "game"])["total"].transform("sum"))
    return played.assign(share=100 * played["total"] / totals, hit_rate=100 * played["bullet_hits"] / played["shots"])


def _as_stored(robots: Robots) -> list[Stored]:
    """Surfer has a version of its own, so that a change to it leaves the paper's games valid."""
    named = [{"surfer": SURFER_VERSION} if robot == "Surfer" else robot for robot in robots]
    return [robot.described() if isinstance(robot, TestRobot) else robot for robot in named]


def _from_stored(robots: Iterable[Stored]) -> list[Entrant]:
    named = ["Surfer" if robot == {"surfer": SURFER_VERSION} else robot for robot in robots]
    return checked_robots([robot if isinstance(robot, str) else TestRobot(**robot) for robot in named])


def _scores(robots: Sequence[Entrant], rounds: int, games: range, seed: int, referee: Referee | None = None) -> Columns:
    arenas = (Battle(robots, bits, referee=referee).play(rounds) for bits in battle_seeds(seed, games))
    return {"game": np.repeat(games, len(robots))} | score_columns(names_of(robots), arenas)


def _fresh(robot: Entrant, slot: int, referee: Referee) -> Entrant:
    """A copy of a robot that is an object, so that it remembers no other battle."""
    try:
        return referee.ask(slot, copy.deepcopy, robot) if arena.in_python(robot) else robot
    except PlayerError as error:
        raise InputError(f"{referee.names[slot]} cannot be copied ({error.__cause__}): give its class") from None


def score_columns(names: list[str], arenas: Iterable[Record]) -> Columns:
    """The scores and counts of finished battles, a row for each battle and robot."""
    kept = [(each["robots"]["score"][: len(names)].tobytes(), each["ticks"]) for each in arenas]
    scores = np.frombuffer(b"".join(score for score, _ in kept), SCORE)
    return {
        "robot": names * len(kept),
        "total": np.round(sum(scores[name] for name in POINT_COLUMNS), 6),
        **{name: scores[name].round(6) for name in SCORE_COLUMNS[1:]},
        "ticks": np.repeat([ticks for _, ticks in kept], len(names)),
        **{name: scores[name].round(6).round(1) for name in COUNT_COLUMNS},
    }
