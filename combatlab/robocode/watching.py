"""One round, recorded in tables or shown in the viewer."""

import io
import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from combatlab.lab.errors import InputError
from combatlab.lab.files import as_path, write_atomically
from combatlab.lab.style import BLACK
from combatlab.lab.viewer import Viewer
from combatlab.robocode import pictures
from combatlab.robocode.arena import Entrant, Lineup, battle_seeds, round_by_ticks
from combatlab.robocode.games import score_columns
from combatlab.robocode.pictures import Mark, Point
from combatlab.robocode.players.paper_robot import along_arc
from combatlab.robocode.rules.state import HALF_SIZE, HEIGHT, STATE_COLUMNS, WIDTH

MAX_FRAMES = 200
_GIF_SCALE = 0.6
_MILLISECONDS_PER_TICK = 30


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
    lineup, (bits,) = Lineup(robots), battle_seeds(seed, range(1))
    arena, names = lineup.arena(bits, shuffled=False, starts=starts), lineup.names
    states, bullets, aims, standing = [], [], [], []
    # Views are made once: finding a record's fields costs far more than a tick.
    entered = arena["robots"][: len(names)]
    alive, shown, pilots = entered["alive"], entered[list(STATE_COLUMNS)], entered["pilot"]
    flying, aimed = arena["bullets"][["owner", "x", "y", "heading", "power"]], pilots["aimed"]
    seen, motion = pilots["target"][["tick", "x", "y", "heading"]], pilots[["velocity", "turn_rate"]]
    aim, bullet_count = pilots["aim"][["robot", "tick", "x", "y"]], arena.base["bullet_count"]
    for tick, _ in enumerate(round_by_ticks(arena, lineup.drivers(arena, bits))):
        standing.append(alive.tolist())
        states += shown.tolist()
        bullets += [(tick, names[owner], *rest) for owner, *rest in flying[: bullet_count[0]].tolist()]
        for slot, aiming in enumerate(aimed.tolist()):
            if aiming and alive[slot]:
                target, *point = aim[slot].item()
                aims.append((tick, names[slot], names[target], *seen[slot].item(), *motion[slot].item(), *point))

    labels = {"tick": np.repeat(np.arange(tick + 1), len(names)), "robot": names * (tick + 1)}
    scores = score_columns(names, [arena]) | {"last_tick": np.minimum(np.sum(standing, axis=0), tick)}
    seen_columns = ["seen_tick", "x", "y", "heading", "velocity", "turn_rate"]
    return Recording(
        pd.DataFrame(labels | dict(zip(STATE_COLUMNS, np.transpose(states), strict=True))),
        pd.DataFrame(scores),
        pd.DataFrame(bullets, columns=["tick", "robot", "x", "y", "heading", "power"]),
        pd.DataFrame(aims, columns=["tick", "robot", "target", *seen_columns, "aim_tick", "aim_x", "aim_y"]),
    )


class Animation(Viewer):
    """The viewer of a round. It can also be saved as a GIF."""

    def __init__(self, recording: Recording) -> None:
        if not isinstance(recording, Recording):
            raise InputError(f"an Animation is made from what robocode.record returns, not {type(recording).__name__}")
        last = int(recording.trace["tick"].max())
        stride = max(2, math.ceil(last / (MAX_FRAMES - 1)))
        self._scenes = scenes(recording, [*range(0, last, stride), last])
        first = recording.scores.loc[recording.scores["firsts"] > 0, "robot"].tolist()
        super().__init__(
            [list(map(pictures.as_element, marks)) for marks in self._scenes.values()],
            [f"tick {tick}" for tick in self._scenes],
            f"{first[0]} wins" if len(first) == 1 else f"{' and '.join(first)} die together",
            "A round of Robocode",
            size=(WIDTH, HEIGHT),
            background=[pictures.BORDER],
            seconds=stride * _MILLISECONDS_PER_TICK / 1000,
            still=len(self._scenes) // 3,
        )

    def save(self, path: str | Path) -> None:
        kind = as_path(path).suffix.lower()
        if kind == ".html":
            return super().save(path)
        if kind != ".gif":
            raise InputError(f"an animation is saved as a GIF or a page: end the name {str(path)!r} in .gif or .html")
        first, *rest = (pictures.as_bitmap(marks, tick, _GIF_SCALE) for tick, marks in self._scenes.items())
        file, durations = io.BytesIO(), [round(1000 * self.seconds)] * len(rest) + [1500]
        first.save(file, "GIF", save_all=True, append_images=rest, duration=durations, loop=0)
        write_atomically(as_path(path), file.getvalue())


def watch(robots: Iterable[Entrant] | Recording, starts: Any = None, seed: int = 0) -> Animation:
    """A recording, or the round that `trace` plays, in at most 200 frames."""
    return Animation(robots if isinstance(robots, Recording) else record(robots, starts, seed))


def scenes(recording: Recording, ticks: Sequence[int]) -> dict[int, list[Mark]]:
    """What each of these ticks shows: radars lowest, then tanks, predicted paths and bullets."""
    colours, last_ticks = pictures.colours_of(recording.scores["robot"]), recording.scores["last_tick"].tolist()
    states = recording.trace[["x", "y", "heading", "gun_heading", "radar_heading", "energy"]].to_numpy()
    states = states.reshape(-1, len(colours), states.shape[1])
    bullets, aims, made = defaultdict(list), {}, {}
    for tick, name, x, y, power in recording.bullets[["tick", "robot", "x", "y", "power"]].itertuples(index=False):
        bullets[tick].append(Mark("disc", [(x, y)], colours[name], 2.5 + power))
    for aim in recording.aims.itertuples():
        aims.update({(tick, aim.robot): aim for tick in range(aim.tick, aim.aim_tick + 1)})
    for tick in ticks:
        radars, tanks, paths = [], [], []
        for slot, (name, colour) in enumerate(colours.items()):
            x, y, heading, gun, radar, energy = states[tick, slot].tolist()
            if tick <= last_ticks[slot]:
                radars.append(pictures.radar_mark(x, y, states[max(0, tick - 1), slot, 4], radar, colour))
                tanks += pictures.tank_marks(x, y, heading, gun, f"{name} {energy:.0f}", colour)
            if (tick, name) in aims:
                path = _predicted_path(aims[tick, name])
                paths += [Mark("line", path, colour, 2), Mark("ring", path[-1:], BLACK, 7)]
        made[tick] = radars + tanks + paths + bullets[tick]
    return made


def _predicted_path(aim: Any) -> list[Point]:
    """The target's path as it was forecast in a row of `Recording.aims`."""
    motion = aim.x, aim.y, aim.heading + aim.turn_rate / 2, aim.velocity, aim.turn_rate
    path = [along_arc(*motion, float(ticks)) for ticks in range(0, aim.aim_tick - aim.seen_tick, 3)]
    inside = np.clip(np.reshape(path, (-1, 2)), HALF_SIZE, (WIDTH - HALF_SIZE, HEIGHT - HALF_SIZE))
    return [*inside.tolist(), (aim.aim_x, aim.aim_y)]
