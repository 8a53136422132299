"""Games and searches in slow motion, for the notebooks to draw."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from combatlab.abstract_combat.games import results
from combatlab.abstract_combat.match import Thinker, positions_of
from combatlab.abstract_combat.model import State, readable_move
from combatlab.abstract_combat.pictures import viewer
from combatlab.abstract_combat.players.moves import INFINITY, give_orders
from combatlab.abstract_combat.players.ranking import VALUE_SCALE, evaluate, rank_blind, rank_moves, worth_table
from combatlab.abstract_combat.players.roster import AnyPlayer
from combatlab.abstract_combat.players.search import candidate_value, select_candidates
from combatlab.abstract_combat.players.turns import MAX_NODES, Mind, Player, complete
from combatlab.abstract_combat.rules.combat import (
    DEFEND,
    NO_TARGET,
    PATIENCE,
    TENTHS,
    Battle,
    Position,
    advance,
    fires,
    new_position,
    resolve,
)
from combatlab.abstract_combat.rules.scenario import Scenario, Team
from combatlab.lab.errors import InputError
from combatlab.lab.seeds import game_seeds
from combatlab.lab.viewer import Viewer

Script = Sequence[tuple[Sequence[int], Sequence[int]]]  # both sides' orders, round by round


def transcript(
    first: AnyPlayer,
    second: AnyPlayer,
    game: int = 0,
    nodes: int | None = None,
    team: Team = "3v3",
    defence: str = "none",
    seed: int = 0,
    **options: Any,
) -> pd.DataFrame:
    """Game number `game` of `play_games`, with a row for each round and unit.

    A row holds the unit at the start of the round, and its `action` (fire, aim, wait or defend) and `target`.
    The last round shows how the game ended, and has no actions.
    """
    *played, end = positions_of([first, second], game, seed, nodes=nodes, team=team, defence=defence, **options)
    table = _frame([_describe(*each) for each in played], *end)
    table.attrs["stalemate"] = options.get("stalemate", "draw").strip().lower()
    return table


def watch(rounds: pd.DataFrame) -> Viewer:
    """A `transcript` to play, pause and step through. A notebook shows it, and its `save` writes a page."""
    if not isinstance(rounds, pd.DataFrame) or rounds.empty or not {"round", "side", "action"} <= set(rounds):
        raise InputError("watch takes the table that transcript returns")
    first, second = rounds[rounds["round"] == rounds["round"].max()].groupby("side")["hp"].sum()
    return viewer(rounds, results(first, second, rounds.attrs.get("stalemate", "draw")))


def scripted(first: Team, second: Team, defence: str, script: Script) -> pd.DataFrame:
    """The transcript of the given orders."""
    battle, position = _start(first, second, defence)
    rounds = []
    for both_orders in script:
        for side, orders in enumerate(both_orders):
            position["orders"][side, : len(orders)] = orders
        rounds.append(_describe(battle, position))
        advance(battle, position, new_position(), 0, PATIENCE)
    return _frame(rounds, battle, position)


def evaluation(first: Team, second: Team, function: str) -> float:
    """The start's value for the first side."""
    return evaluate(*_start(first, second, "none"), 0, worth_table(function)) / VALUE_SCALE


class Node(NamedTuple):
    """A position in a search tree: who moves in it (None at a leaf), and its value for the first side."""

    side: int | None
    value: float
    children: list["Node"]


def search_tree(team: Team, defence: str, rounds: int, seed: int | None) -> Node:
    """The whole tree of the two best moves, once all units aim at the first enemy: AB's, or with a `seed` RAB's."""
    battle, root = _aimed_start(team, defence)
    search = Mind(complete("AB", 1, int(battle["size"][0]), True), 0).search
    coin = np.random.default_rng(seed)

    def grow(position: Position, side: int, plies: int) -> Node:
        ranking = search["plies"][0]["ranking"]
        (rank_moves if plies % 2 else rank_blind)(battle, position, side, search["scorer"], 2, ranking)
        children = []
        for move in ranking["moves"][: ranking["count"]].tolist():
            give_orders(battle, position, side, move)
            if plies % 2 == 0:
                children.append(grow(position, 1 - side, plies - 1))
            elif resolve(battle, position, after := new_position()) and plies > 1:
                children.append(grow(after, 0 if seed is None else int(coin.integers(2)), plies - 1))
            else:
                children.append(Node(None, evaluate(battle, after, 0, search["scorer"]["worth"]) / VALUE_SCALE, []))
        return Node(side, (min if side else max)(child.value for child in children), children)

    return grow(root, 0, 2 * rounds)


def candidate_values(team: Team, defence: str, rounds: int, samples: int, seed: int) -> pd.DataFrame:
    """What AB and RAB make of each root move in the position of `search_tree`."""
    battle, position = _aimed_start(team, defence)
    search = Mind(complete("AB", MAX_NODES, int(battle["size"][0]), True), 0).search
    search["positions"][0], search["random"] = position, game_seeds(seed, range(1))
    select_candidates(battle, search)
    ranking, rows = search["plies"][0]["ranking"], []
    for candidate, move in enumerate(ranking["moves"][: ranking["count"]].tolist()):
        ab, *rab = (
            candidate_value(battle, search, candidate, rounds, -INFINITY, randomised) / VALUE_SCALE
            for randomised in [False] + [True] * samples
        )
        give_orders(battle, position, 0, move)
        name = ", ".join(unit["action"] for unit in _describe(battle, position) if unit["side"] == 0)
        rows.append((name, ab, np.mean(rab), np.std(rab), np.mean(rab) - np.std(rab)))
    return pd.DataFrame(rows, columns=["move", "AB value", "RAB mean", "RAB deviation", "RAB score"]).set_index("move")


class Appraisal(NamedTuple):
    """The `value` of a player's choice, and the mean, deviation and number of its samples of each of its `moves`."""

    value: float
    moves: pd.DataFrame


def appraise(player: Player, state: State, seed: int = 0) -> Appraisal:
    """What the kernel of one of the paper's players makes of a state, to set beside a plain version's."""
    (thinker := Thinker(player))(state, game_seeds(seed, range(1)))
    search, (_, battles, _, side) = thinker.mind.search, state.records()
    ranking, battle = search["plies"][0]["ranking"], battles[0]
    moves = ranking["moves"][: ranking["count"]].tolist()
    names = [readable_move(battle, search["positions"][0], side, move) for move in moves]
    count, mean, squares = (search[name][: len(moves)].copy() for name in ("count", "mean", "squares"))
    columns = {
        "mean": mean / VALUE_SCALE,
        "deviation": np.sqrt(squares / count.clip(1)) / VALUE_SCALE,
        "samples": count,
    }
    return Appraisal(float(search["value"]) / VALUE_SCALE, pd.DataFrame(columns, pd.Index(names, tupleize_cols=False)))


def _start(first: Team, second: Team, defence: str) -> tuple[Battle, Position]:
    return Scenario.checked(first, second, defence, "weapon").start(0, 0)


def _aimed_start(team: Team, defence: str) -> tuple[Battle, Position]:
    battle, position = _start(team, team, defence)
    advance(battle, position, new_position(), 0, PATIENCE)  # every order is still 0
    return battle, position


def _describe(battle: Battle, position: Position) -> list[dict[str, Any]]:
    rows = []
    for side in range(2):
        for unit in range(battle["size"][side]):
            hp, order, aim = (int(position[field][side, unit]) for field in ("hp", "orders", "target"))
            if hp == 0 or order == DEFEND:
                action, order = "defend" if hp else "", NO_TARGET
            else:
                action = "fire" if fires(position, side, unit) else "wait" if order == aim else "aim"
            attack, cooldown = int(battle["attack"][side, unit]) // TENTHS, int(battle["cooldown"][side, unit])
            unit_row = {"side": side, "unit": unit, "hp": hp / TENTHS, "attack": attack, "cooldown": cooldown}
            rows.append({**unit_row, "action": action, "target": order})
    return rows


def _frame(rounds: list[list[dict[str, Any]]], battle: Battle, end: Position) -> pd.DataFrame:
    last = [{**unit, "action": "", "target": NO_TARGET} for unit in _describe(battle, end)]
    return pd.DataFrame({"round": number, **unit} for number, units in enumerate([*rounds, last], 1) for unit in units)
