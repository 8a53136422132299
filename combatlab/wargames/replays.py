"""One game at close range: its positions, its steps, and WAR's reasons for each of them."""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from combatlab.lab.contest import turns
from combatlab.lab.errors import InputError, check_integer
from combatlab.lab.jobs import MAX_GAMES
from combatlab.lab.model import name_of
from combatlab.lab.seeds import MAX_SEED
from combatlab.lab.style import BLACK, legend_beside
from combatlab.lab.viewer import Viewer
from combatlab.wargames import pictures
from combatlab.wargames.games import Player, PlayerLike, encode, play_out
from combatlab.wargames.match import War
from combatlab.wargames.model import Position
from combatlab.wargames.players import war
from combatlab.wargames.players.war import ADVISORS, GROUPS, Agent, load_agent
from combatlab.wargames.rules import engine
from combatlab.wargames.rules.definition import VERDICTS, Cell, Game, GameLike, Step
from combatlab.wargames.rules.engine import MOVES, NOBODY, Record, new, tabulate

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MAX_FRAMES = 300


class Explanation(NamedTuple):
    """Why WAR acts as it does in a position.

    `cells` has a row for each destination, best first, with each advisor's weighted part of the `rating`.
    `targets` has a row for each enemy that it could attack, with each advisor's weighted part of its `priority`.
    """

    position: Position
    agent: Agent
    destination: Cell
    target: Cell | None
    cells: pd.DataFrame
    targets: pd.DataFrame


def explain(position: Position, agent: Agent | str | Path) -> Explanation:
    """What each advisor tells the acting piece, from the same code that plays the games."""
    pictures.check_position(position)
    agent, piece = load_agent(agent), position.acting
    rules, state, weights = tabulate(position.game), position.state, encode(agent)[0]
    outlook = new(war.OUTLOOK)
    cell, target = war.war_action(rules, state, weights, new(MOVES), outlook)
    war.survey(rules, state, weights, outlook)  # which a piece with no choice is spared
    destination, weight = position.cell(cell), dict(zip(ADVISORS, agent.weights, strict=True))

    def parts(group: str, scale: float) -> dict[str, float]:
        said = dict(zip(ADVISORS, outlook["said"].tolist(), strict=True))
        names = [f"{group}.{advisor}" for advisor in GROUPS[group] if advisor != "weight"]
        return {name: scale * weight[name] * said[name] for name in names}

    cells: list[dict[str, Any]] = []
    moves = position.moves(*piece.cell)
    for (row, column), spent in moves.items():
        rating = war.rate(rules, state, weights, outlook, row * position.game.columns + column, spent)
        cells.append({"row": row, "column": column, "chosen": (row, column) == destination, "rating": rating})
        for group in ("attack", "safety", "movement"):
            cells[-1] |= parts(group, weight[f"{group}.weight"])
    targets = []
    for unit in position.units:
        ranges = (position.distance(cell, unit.cell) for cell in moves)
        if unit.piece.side != piece.piece.side and min(ranges) <= piece.piece.type.range:
            priority = war.prioritise(rules, state, weights, outlook, unit.number)
            shares = parts("priority", 1 / war.PERCENT).values()
            targets.append([*unit.cell, unit.piece.type.name, unit.number == target, priority, *shares])
    return Explanation(
        position,
        agent,
        destination,
        None if target == NOBODY else position.cell(state["cell"][target]),
        pd.DataFrame(cells).sort_values(["chosen", "rating"], ascending=False, ignore_index=True),
        pd.DataFrame(targets, columns=["row", "column", "piece", "chosen", "priority", *parts("priority", 0)]),
    )


@dataclass(frozen=True, eq=False, repr=False)
class Replay:
    """A whole game. `position(n)` comes just before `steps[n]`, and `position(-1)` is the end."""

    game: Game
    players: tuple[Player, Player]  # the first side's, then the second's
    opening: int
    steps: list[Step]
    states: list[Record]

    @property
    def result(self) -> float:
        """1, 0.5 or 0 for the first side."""
        return engine.half_points(self.states[-1]) / 2

    def position(self, step: int) -> Position:
        return Position(self.game, self.states[check_integer("step", step, -len(self.states), len(self.steps))])

    def table(self) -> pd.DataFrame:
        return pd.DataFrame(self.steps).rename_axis("step")

    def explain(self, step: int) -> Explanation:
        """The reasons for a step that a WAR agent took."""
        step = check_integer("step", step, 0, len(self.steps) - 1)
        ply = self.steps[step].ply - 1
        if ply < 2 * self.opening or not isinstance(agent := self.players[ply % 2], Agent):
            raise InputError(f"WAR did not choose step {step}: for its opinion, use explain(replay.position(n), agent)")
        return explain(self.position(step), agent)

    def __repr__(self) -> str:
        end, (first, second) = self.states[-1], map(name_of, self.players)
        return (
            f"{self.game.name}, {first} against {second}: {VERDICTS[self.result]} after {end['ply']} plies, "
            f"{end['score'][0]} to {end['score'][1]} ({engine.ENDINGS[end['ending']]})"
        )


def replay(player: PlayerLike, opponent: PlayerLike, game: GameLike = "SIMPLE", **options: Any) -> Replay:
    """`record`, with the arguments of `play_games`."""
    return record([player, opponent], game, **options)


def watch(players: Sequence[PlayerLike] | Replay, game: GameLike = "SIMPLE", **options: Any) -> Viewer:
    """The viewer of a recorded game, or of the one that `record` plays with these arguments."""
    if isinstance(players, Replay) and (options or game != "SIMPLE"):
        raise InputError("a recorded game has been played already: give it to watch alone")
    return step_through(players if isinstance(players, Replay) else record(players, game, **options))


def record(
    players: Sequence[PlayerLike], game: GameLike = "SIMPLE", *, index: int = 0, seed: int = 0, **options: Any
) -> Replay:
    """Game number `index` of `play_games` with the same arguments, to be stepped through."""
    contest, pair = War.between(players, game=game, **options)
    seed = check_integer("seed", seed, 0, MAX_SEED)
    index = check_integer("index", index, 0, MAX_GAMES - 1)
    check_integer("index", index, 0, contest.most_games(pair, index + 1, seed) - 1)
    (rules,), (dice,) = contest.starts(pair, range(index, index + 1), seed)
    actions = None
    if not contest.in_bulk(pair):
        start, _, seats = contest.seated(pair, index, seed)
        actions = (action for action, _ in turns(start, seats))
    by_side = pair[index % 2], pair[1 - index % 2]
    return Replay(rules, by_side, contest.opening, *play_out(rules, by_side, contest.opening, dice, actions))


def step_through(played: Replay, first: int = 1, last: int | None = None) -> Viewer:
    """The viewer, with a frame before ply `first` and one after each ply. `.save(path)` writes a page."""
    plies = _plies(played)
    first = check_integer("first", first, 1, plies)
    latest = min(plies, first + MAX_FRAMES - 1)
    last = latest if last is None else check_integer("last", last, first, latest)
    ends = list(itertools.accumulate(Counter(step.ply for step in played.steps).values(), initial=0))  # of each ply
    frames = [pictures.piece_shapes(played.position(ends[first - 1]))]
    captions = ["the setup" if first == 1 else f"before ply {first}"]
    for ply in range(first, last + 1):
        steps, position = played.steps[ends[ply - 1] : ends[ply]], played.position(ends[ply])
        lines = [shape for step in steps for shape in pictures.action_shapes(played.game, step)]
        frames.append(lines + pictures.piece_shapes(position))
        losses = "".join(f"; takes the {step.target}" for step in steps if step.eliminated)
        score = "score {} to {}".format(*position.scores)
        captions.append(f"ply {ply}, {steps[0].side} side ({_mover(played, ply)}){losses}; {score}")
    title, _, result = repr(played).rpartition(": ")
    return pictures.viewer(played.game, frames, captions, result, title)


def draw_ply(played: Replay, ply: int, ax: Axes | None = None) -> Axes:
    """The board after a ply, counted from 1, with an arrow for each move in it and a dotted line for each attack."""
    ply = check_integer("ply", ply, 1, _plies(played))
    ax = pictures.draw_board(played.position(sum(step.ply <= ply for step in played.steps)), ax, legend=False)
    for step in (step for step in played.steps if step.ply == ply):
        pictures.draw_action(ax, played.game, step.origin, step.destination, step.target_cell)
        if step.eliminated and step.target_cell:
            ax.plot(*pictures.centre(played.game, step.target_cell), marker="x", color=BLACK, markersize=9, zorder=2)
    colour = pictures.SIDE_COLOURS[(ply - 1) % 2]
    ax.set_title(f"ply {ply}: {_mover(played, ply)}", color=colour, fontsize=10, parse_math=False)
    return ax


def _plies(played: Replay) -> int:
    if not isinstance(played, Replay):
        raise InputError(f"give a game from wargames.record, not {type(played).__name__}")
    return played.steps[-1].ply


def _mover(played: Replay, ply: int) -> str:
    return "opening" if ply <= 2 * played.opening else name_of(played.players[(ply - 1) % 2])


def draw_explanation(explanation: Explanation) -> Figure:
    """A board for the whole rating and one for each advisor, coloured by how much better than staying put each
    destination looks, and beside them each target's priority."""
    import matplotlib.pyplot as plt
    from matplotlib.colors import Normalize

    if not isinstance(explanation, Explanation):
        raise InputError(f"give what explain returns, not {type(explanation).__name__}")
    position, agent, destination, target, cells, targets = explanation
    game, here = position.game, position.acting.cell
    cells = cells.set_index(["row", "column"]).drop(columns="chosen")
    gains = (cells - cells.loc[here]) / 1e6
    limit = max(float(gains.abs().to_numpy().max()), 1e-6)
    scale = plt.cm.ScalarMappable(Normalize(-limit, limit), "PRGn")
    concerned = np.array([*gains.index, *targets[["row", "column"]].to_numpy()], int).T
    near = [
        range(max(0, at.min() - 1), min(size, at.max() + 2))
        for at, size in zip(concerned, (game.rows, game.columns), strict=True)
    ]
    figure = plt.figure(figsize=(11.5, 7), layout="none")  # an automatic layout of so many panels takes seconds
    grid = figure.add_gridspec(3, 5, left=0.04, right=0.9, bottom=0.07, top=0.9, wspace=0.08, hspace=0.3)
    for number, advisor in enumerate(gains):
        ax = figure.add_subplot(grid[number])
        pictures.draw_cells(ax, game, position.units, *near)
        pictures.fill(ax, game, dict(zip(gains.index, scale.to_rgba(gains[advisor].to_numpy()), strict=True)), BLACK, 2)
        pictures.draw_disc(ax, game, here, 0.4, fill=False, color=BLACK, linewidth=1.5, zorder=4)
        if number:
            ax.set_title(advisor.replace(".", ": ").replace("_", " "), fontsize=9, y=1)
            ax.set_axis_off()
        else:
            ax.set_title("whole rating, and the choice", fontsize=9, fontweight="bold", y=1)
            ax.set_xlabel("")
            pictures.draw_action(ax, game, here, destination, target)
    figure.colorbar(scale, cax=figure.add_axes((0.92, 0.4, 0.012, 0.48)), label="gain over staying put (millions)")
    _draw_priorities(targets, figure.add_axes((0.66, 0.08, 0.22, 0.2)))
    figure.suptitle(pictures.literal(f"{agent.name}'s {position.acting.piece.type.name} at {here[0]}/{here[1]}"))
    return figure


def _draw_priorities(targets: pd.DataFrame, ax: Axes) -> None:
    ax.set_title("piece priority" if len(targets) else "piece priority: no enemy is within reach", fontsize=9)
    if targets.empty:
        ax.set_axis_off()
        return
    parts = targets.filter(like="priority.").rename(columns=lambda name: name.partition(".")[2])
    parts.index = [pictures.literal(f"{row.piece} {row.row}/{row.column}") for row in targets.itertuples()]
    parts.plot.barh(stacked=True, ax=ax, width=0.8, fontsize=8)
    ax.set(xlabel="each advisor's part of the priority", ylabel="target")
    legend_beside(ax, top=True, fontsize=8)
