"""One game at close range: its positions, its steps, and WAR's reasons for each of them."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from combatlab.lab.errors import InputError, check_integer
from combatlab.lab.jobs import MAX_GAMES
from combatlab.wargames.games import check_opening, seeds_of_pairing
from combatlab.wargames.players import advisors
from combatlab.wargames.players.extra.search import new_tree, search_action
from combatlab.wargames.players.table import METHOD, choose, new_table
from combatlab.wargames.players.weights import ADVISORS, GROUPS, Agent, load_agent
from combatlab.wargames.roster import Player, PlayerLike, encode, load_player, most_playouts
from combatlab.wargames.rules.definition import SIDES, Game, GameLike, Piece, load_game
from combatlab.wargames.rules.engine import (
    ENDINGS,
    MOVES,
    NOBODY,
    STATE,
    Record,
    act,
    acting_order,
    can_attack,
    find_moves,
    half_points,
    new,
    set_up,
    tabulate,
)

Cell = tuple[int, int]  # row and column, from 0


class Unit(NamedTuple):
    """A piece on the board now. `number` is its place in the order of acting."""

    number: int
    piece: Piece
    cell: Cell
    hit_points: int


@dataclass(frozen=True, eq=False, repr=False)
class Position:
    """A moment in a game, just before a piece acts. It prints as a map."""

    game: Game
    state: Record

    @classmethod
    def start(cls, game: GameLike) -> "Position":
        rules, state = load_game(game), new(STATE)
        set_up(tabulate(rules), state)
        return cls(rules, state)

    @property
    def units(self) -> list[Unit]:
        rows = zip(
            acting_order(self.game), self.state["cell"].tolist(), self.state["hit_points"].tolist(), strict=False
        )
        return [Unit(n, piece, self.cell(cell), left) for n, (piece, cell, left) in enumerate(rows) if left]

    @property
    def acting(self) -> Unit:
        """The piece whose go it is."""
        if self.state["ending"]:
            raise InputError("the game is over in this position: choose an earlier step")
        return next(unit for unit in self.units if unit.number == self.state["piece"])

    def cell(self, number: int) -> Cell:
        return divmod(int(number), self.game.columns)

    def moves(self, row: int, column: int) -> dict[Cell, int]:
        """Where the piece at row/column may go, its own cell included, and the movement points that each takes."""
        unit = next((unit for unit in self.units if unit.cell == (row, column)), None)
        if unit is None:
            raise InputError(f"there is no piece at {row}/{column}: rows and columns count from 0")
        moves = new(MOVES)
        count = find_moves(tabulate(self.game), self.state, unit.number, moves)
        return {self.cell(moves["cell"][index]): int(moves["spent"][index]) for index in range(count)}

    def __repr__(self) -> str:
        symbols = [[terrain.symbol for terrain in row] for row in self.game.board]
        for _, piece, (row, column), _ in self.units:
            symbols[row][column] = piece.type.symbol.lower() if piece.side else piece.type.symbol
        return "\n".join(self.game.drawn(symbols))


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
    agent, piece = load_agent(agent), position.acting
    rules, state, weights = tabulate(position.game), position.state, encode(agent)[0]
    outlook = new(advisors.OUTLOOK)
    cell, target = advisors.war_action(rules, state, weights, new(MOVES), outlook)
    destination, weight = position.cell(cell), dict(zip(ADVISORS, agent.weights, strict=True))

    def parts(group: str, scale: float) -> dict[str, float]:
        said = dict(zip(ADVISORS, outlook["said"].tolist(), strict=True))
        names = [f"{group}.{advisor}" for advisor in GROUPS[group] if advisor != "weight"]
        return {name: scale * weight[name] * said[name] for name in names}

    cells: list[dict[str, float]] = []
    for (row, column), spent in position.moves(*piece.cell).items():
        rating = advisors.rate(rules, state, weights, outlook, row * position.game.columns + column, spent)
        cells.append({"row": row, "column": column, "chosen": (row, column) == destination, "rating": rating})
        for group in ("attack", "safety", "movement"):
            cells[-1] |= parts(group, weight[f"{group}.weight"])
    targets = []
    numbers = [int(cell["row"] * position.game.columns + cell["column"]) for cell in cells]
    for unit in position.units:
        in_reach = any(can_attack(rules, state, piece.number, number, unit.number) for number in numbers)
        if unit.piece.side != piece.piece.side and in_reach:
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
        verdict = {1: "the first side wins", 0.5: "a draw", 0: "the second side wins"}[self.result]
        return (
            f"{self.game.name}, {first} against {second}: {verdict} after {end['ply']} plies, "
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
) -> Replay:
    """Game number `index` of `play_games` with the same arguments, to be stepped through."""
    rules, pair = load_game(game), (load_player(player), load_player(opponent))
    index, opening = check_integer("index", index, 0, MAX_GAMES - 1), check_opening(rules, opening)
    seeds = seeds_of_pairing(rules, encode(*pair), opening, seed, 0, index + 1)
    check_integer("index", index, 0, 2 * len(seeds) - 1)
    return record(rules, (pair[1], pair[0]) if index % 2 else pair, opening, seeds[index // 2])


def record(game: Game, players: tuple[Player, Player], opening: int, seed: np.uint64) -> Replay:
    rules, rows, pieces = tabulate(game), encode(*players), acting_order(game)
    table, tree, random = new_table(), new_tree(most_playouts(rows)), np.array([seed], dtype=np.uint64)
    state = table.states[0]
    set_up(rules, state)
    now, steps, states = Position(game, state), [], [state.copy()]
    while not state["ending"]:
        ply, piece = int(state["ply"]), state["piece"]
        row = rows[ply % 2]
        if row[METHOD] > 0 and ply >= 2 * opening:
            cell, target = search_action(
                rules, table.states, row, row[METHOD], table.moves, table.outlook, tree, random
            )
        else:
            cell, target = choose(rules, table, row, opening, random)
        move = ply + 1, SIDES[ply % 2], pieces[piece].type.name, now.cell(state["cell"][piece]), now.cell(cell)
        damage = act(rules, state, cell, target, random)
        if target == NOBODY:
            steps.append(Step(*move, "", None, 0, False))
        else:
            victim = pieces[target].type.name, now.cell(state["cell"][target])
            steps.append(Step(*move, *victim, damage, not state["hit_points"][target]))
        states.append(state.copy())
    return Replay(game, players, opening, steps, states)
