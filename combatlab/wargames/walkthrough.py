"""One game at close range: its positions, its steps, and WAR's reasons for each of them."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from combatlab.lab.errors import InputError, check_integer
from combatlab.lab.jobs import MAX_GAMES
from combatlab.wargames.games import check_opening, has_own, own_match, recruiter, starting_seeds
from combatlab.wargames.players import advisors
from combatlab.wargames.players.table import random_action
from combatlab.wargames.players.weights import ADVISORS, GROUPS, Agent, load_agent
from combatlab.wargames.roster import Player, PlayerLike, decide, encode, load_player
from combatlab.wargames.rules.definition import SIDES, Game
from combatlab.wargames.rules.engine import (
    ENDINGS,
    MOVES,
    NOBODY,
    STATE,
    Record,
    act,
    acting_order,
    half_points,
    new,
    set_up,
    tabulate,
)
from combatlab.wargames.rules.position import VERDICTS, Cell, Position
from combatlab.wargames.rules.reading import GameLike, load_game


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


def check_position(position: object) -> None:
    if not isinstance(position, Position):
        raise InputError(f"give a position, such as new_game() or replay(...).position(8), not {position!r:.40}")


def explain(position: Position, agent: Agent | str | Path) -> Explanation:
    """What each advisor tells the acting piece, from the same code that plays the games."""
    check_position(position)
    agent, piece = load_agent(agent), position.acting
    rules, state, weights = tabulate(position.game), position.state, encode(agent)[0]
    outlook = new(advisors.OUTLOOK)
    cell, target = advisors.war_action(rules, state, weights, new(MOVES), outlook)
    destination, weight = position.cell(cell), dict(zip(ADVISORS, agent.weights, strict=True))

    def parts(group: str, scale: float) -> dict[str, float]:
        said = dict(zip(ADVISORS, outlook["said"].tolist(), strict=True))
        names = [f"{group}.{advisor}" for advisor in GROUPS[group] if advisor != "weight"]
        return {name: scale * weight[name] * said[name] for name in names}

    cells: list[dict[str, Any]] = []
    for (row, column), spent in position.moves(*piece.cell).items():
        rating = advisors.rate(rules, state, weights, outlook, row * position.game.columns + column, spent)
        cells.append({"row": row, "column": column, "chosen": (row, column) == destination, "rating": rating})
        for group in ("attack", "safety", "movement"):
            cells[-1] |= parts(group, weight[f"{group}.weight"])
    targets = []
    for unit in position.units:
        nearest = min(position.distance((cell["row"], cell["column"]), unit.cell) for cell in cells)
        if unit.piece.side != piece.piece.side and nearest <= piece.piece.type.range:
            priority = advisors.prioritise(rules, state, weights, outlook, unit.number)
            shares = parts("priority", 1 / advisors.PERCENT).values()
            targets.append([*unit.cell, unit.piece.type.name, unit.number == target, priority, *shares])
    return Explanation(
        position,
        agent,
        destination,
        None if target == NOBODY else position.cell(state["cell"][target]),
        pd.DataFrame(cells).sort_values(["chosen", "rating"], ascending=False, ignore_index=True),
        pd.DataFrame(targets, columns=["row", "column", "piece", "chosen", "priority", *parts("priority", 0)]),
    )


class Step(NamedTuple):
    """One piece's go. `ply` counts from 1."""

    ply: int
    side: str
    piece: str
    origin: Cell
    destination: Cell
    target: str
    target_cell: Cell | None
    damage: int
    eliminated: bool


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
        return half_points(self.states[-1]) / 2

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
        end, (first, second) = self.states[-1], (player.name for player in self.players)
        return (
            f"{self.game.name}, {first} against {second}: {VERDICTS[self.result]} after {end['ply']} plies, "
            f"{end['score'][0]} to {end['score'][1]} ({ENDINGS[end['ending']]})"
        )


def replay(
    player: PlayerLike,
    opponent: PlayerLike,
    game: GameLike = "SIMPLE",
    *,
    index: int = 0,
    opening: int = 1,
    seed: int = 0,
    costs: Any = None,
    budget: float | None = None,
) -> Replay:
    """Game number `index` of `play_games` with the same arguments, to be stepped through."""
    rules, pair = load_game(game), (load_player(player), load_player(opponent))
    index, opening = check_integer("index", index, 0, MAX_GAMES - 1), check_opening(rules, opening)
    buyer = recruiter(rules, costs, budget)
    seeds = starting_seeds(rules, pair, opening, seed, index + 1, bool(buyer))
    check_integer("index", index, 0, 2 * len(seeds) - 1)
    if buyer:
        (rules,) = buyer.games(seed, range(index // 2, index // 2 + 1))
    return record(rules, (pair[1], pair[0]) if index % 2 else pair, opening, seeds[index // 2])


def record(game: Game, players: tuple[Player, Player], opening: int, seed: np.uint64) -> Replay:
    rules, rows, pieces = tabulate(game), encode(*players), acting_order(game)
    state, moves, random = new(STATE), new(MOVES), np.array([seed], dtype=np.uint64)
    set_up(rules, state)
    states, targets = [state.copy()], []
    while not state["ending"] and not (has_own(players) and state["ply"] >= 2 * opening):
        if state["ply"] < 2 * opening:
            cell, target = random_action(rules, state, moves, False, random)
        else:
            cell, target, _ = decide(rules, state, rows[state["ply"] % 2], random)
        act(rules, state, cell, target, random)
        states.append(state.copy())
        targets.append(target)
    if not state["ending"]:
        match = own_match(before := Position(game, state, random.item()), players, seed)
        for _, aim in match:
            targets.append(NOBODY if aim is None else next(u.number for u in before.units if u.cell == tuple(aim)))
            states.append((before := match.state).state)

    def step(before: Record, after: Record, target: int) -> Step:
        def place(state: Record, piece: int) -> Cell:
            return divmod(int(state["cell"][piece]), game.columns)

        ply, piece = int(before["ply"]), before["piece"]
        move = ply + 1, SIDES[ply % 2], pieces[piece].type.name, place(before, piece), place(after, piece)
        if target == NOBODY:
            return Step(*move, "", None, 0, False)
        had, left = int(before["hit_points"][target]), int(after["hit_points"][target])
        return Step(*move, pieces[target].type.name, place(after, target), had - left, not left)

    return Replay(game, players, opening, list(map(step, states, states[1:], targets)), states)
