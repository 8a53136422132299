"""Games between any players, a user's own among them, and the built-in players as functions."""

import functools
import threading
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from combatlab.abstract_combat import players as roster
from combatlab.abstract_combat.games import STREAMS, first_turns, play_through, results
from combatlab.abstract_combat.model import Move, State, parted, readable_move
from combatlab.abstract_combat.pictures import viewer
from combatlab.abstract_combat.players import MAX_NODES, NO_BUDGET, NODES, AnyPlayer, Mind, Player, Turn
from combatlab.abstract_combat.rules.combat import DEFEND, NO_TARGET, TENTHS, Battle, Position, fires
from combatlab.abstract_combat.rules.scenario import RULE_OPTIONS, Scenario, Team
from combatlab.lab import match
from combatlab.lab.contest import Columns, Duel, Played, refuse_idle, turns
from combatlab.lab.errors import InputError, check_integer, unknown
from combatlab.lab.jobs import MAX_GAMES
from combatlab.lab.model import BuiltIn, OwnPlayer, budget_for
from combatlab.lab.seeds import MAX_SEED, RandomState, game_seed
from combatlab.lab.viewer import Viewer


def play_games(
    first: AnyPlayer,
    second: AnyPlayer,
    games: int = 200,
    nodes: int | None = None,
    team: Team = "3v3",
    defence: str = "none",
    seed: int = 0,
    workers: match.Workers = None,
    *,
    out: match.Out = None,
    **options: Any,
) -> pd.DataFrame:
    """A row for each game, seen from the first player. docs/agents.md has `workers`, `out` and the shared columns.

    first, second: a name such as "RAB", "AB", "MC", "LP" or "RAND", a `Player` with settings of its own, or a
        function from a `State` to orders.
    nodes: a built-in player's budget for one move, 200,000 by default. A node is one side's move applied in a search.
    steps: in its place, a budget of nodes to which every player is held.
    team: "3v3" or "4v4" for the paper's random teams, or a list of `Unit`s and of type names such as "tank".
        Both sides get the same units, unless `second_team` is given. Two different players then play each start with
        either team, unless `share_seats` is False.
    defence: "none", "small", "medium" or "high".
    defend_rule: when a unit may defend. "weapon": in place of a shot, so it needs a ready weapon and starts the
        cooldown. "free": always, and at no cost. "alternate": with a ready weapon, which stays ready, but never twice
        running. "aimed": as that, and only if it has a target. "parry": as that, and the shield works against each
        attacker.
    aim: how units start. "none": unaimed. "random": each at a random enemy, alike on both sides. "opposite": each at
        the enemy with its own index. "free": unaimed, but a unit's first shot needs no aim.
    stalemate: what ten rounds in a row without damage count as: a "draw", or a win on "points" for the side with more
        hit points.

    Its own columns are `rounds`; `nodes` (of both players) and `first_nodes`; `first_hp` and `second_hp` (left at the
    end; both above 0 after a stalemate); `first_depth` and `second_depth` (the rounds that each looked ahead for its
    second move).
    """
    combat = Combat(nodes=nodes, team=team, defence=defence, **options)
    return match.play_games(combat, [first, second], games, seed, workers, out)


class Combat(Duel):
    """The first player is always the rules' side 0. Its seat is the team that it gets."""

    name, most_steps, example = "abstract_combat", MAX_NODES, ("AB", "RAND")

    def __init__(self, /, nodes: Any = None, steps: int | None = None, share_seats: bool = True, **rules: Any) -> None:
        for name in rules.keys() - RULE_OPTIONS:
            raise unknown("option", name, [*RULE_OPTIONS, "nodes", "steps", "share_seats"])
        self.scenario = scenario = Scenario(**rules)
        self.nodes = None if nodes is None else check_integer("nodes", nodes, 1, MAX_NODES)
        self.seats_differ = scenario.second_team is not None
        if nodes and steps:
            raise refuse_idle("nodes", "beside steps")
        if scenario.defence == "none" and rules.get("defend_rule", scenario.defend_rule) != scenario.defend_rule:
            raise refuse_idle("defend_rule", "without defence")
        super().__init__(scenario.stored(), steps, share_seats)

    def player(self, given: AnyPlayer) -> Any:
        if not callable(given):
            given = roster.as_player(given)
            roster.complete(given, self.scenario)  # refuses teams that are too large for it
        return given

    def equip(self, players: list[Any], league: bool) -> list[Any]:
        if self.nodes and all(callable(each) or each.nodes or each.name in NO_BUDGET for each in players):
            raise refuse_idle("nodes", "without a built-in search that has no budget")
        return [p if callable(p) or p.nodes or not self.nodes else replace(p, nodes=self.nodes) for p in players]

    def identity(self, player: Any) -> object:
        return player if callable(player) else roster.stored(player)

    def function(self, player: Any) -> OwnPlayer:
        return player if callable(player) else BuiltIn(player.name, State, Thinker(player), None)

    def _starts(self, games: range, seed: int) -> tuple[np.ndarray, np.ndarray]:
        starts, seats = self.seating(np.arange(games.start, games.stop))
        dealt = self.scenario.starts(seed, range(starts[0], starts[-1] + 1))
        if not self.paired:
            return dealt
        battles, positions = (records[starts - starts[0]] for records in dealt)
        for by_side in (records[name] for records in (battles, positions) for name in records.dtype.names):
            if by_side.ndim > 1:
                by_side[seats == 1] = by_side[seats == 1, ::-1]
        return battles, positions

    def deal(self, players: Sequence[Any], game: int, seed: int) -> tuple[State, int, Sequence[int]]:
        seeds = [game_seed(seed, game, stream) for stream in STREAMS]
        return State(self.scenario, *self._starts(range(game, game + 1), seed)), 0, seeds

    def describe(self, players: Sequence[Any], game: int, seed: int, played: Played) -> Columns:
        hp, (first, second) = played.end.records()[2]["hp"][0].sum(axis=1) / TENTHS, played.seats
        depths = [getattr(getattr(seat.player, "decide", None), "second_depth", 0) for seat in played.seats]
        row = {"rounds": len(played.actions), "nodes": first.steps + second.steps, "first_nodes": first.steps}
        row |= {"first_hp": hp[0], "second_hp": hp[1], "first_depth": depths[0], "second_depth": depths[1]}
        return {name: [value] for name, value in row.items()}

    def play_in_kernels(self, players: Sequence[Any], games: range, seed: int) -> Columns:
        first, second = first_turns(self._starts(games, seed), games, seed)
        minds = [_mind(self.scenario, player, player.nodes or NODES) for player in players]
        columns, _ = play_through(self.scenario, minds, (first, second))
        return {"steps": first.nodes, "opponent_steps": second.nodes, **columns}


round_robin = match.round_robin_of(Combat, 200)


def record(players: Sequence[AnyPlayer], game: int = 0, seed: int = 0, **options: Any) -> pd.DataFrame:
    """Game number `game` of `play_games` between two players, with a row for each round and unit.

    A row holds the unit at the start of the round, and its `action` (fire, aim, wait or defend) and `target`.
    The last round shows how the game ended, and has no actions. The options are those of `play_games`.
    """
    (combat, pair), game = Combat.between(players, **options), check_integer("game", game, 0, MAX_GAMES)
    start, _, seats = combat.seated(pair, game, check_integer("seed", seed, 0, MAX_SEED))
    _, (battle,), (before,), _ = start.records()
    rounds = []
    for _, state in turns(start, seats):
        _, _, (after,), _ = state.records()
        before["orders"] = after["orders"]
        rounds.append(list(_describe(battle, before)))
        before = after
    rounds.append([{**unit, "action": "", "target": NO_TARGET} for unit in _describe(battle, before)])
    table = pd.DataFrame({"round": number, **unit} for number, units in enumerate(rounds, 1) for unit in units)
    table.attrs["stalemate"] = combat.scenario.stalemate
    return table


def transcript(first: AnyPlayer, second: AnyPlayer, game: int = 0, nodes: Any = None, **options: Any) -> pd.DataFrame:
    """The `record` of a game between these two."""
    return record([first, second], game, nodes=nodes, **options)


def watch(rounds: pd.DataFrame | Sequence[AnyPlayer], **options: Any) -> Viewer:
    """A game to play, pause and step through: a `record`, or two players with the options of that function."""
    if not isinstance(rounds, pd.DataFrame):
        rounds = record(rounds, **options)
    elif options or rounds.empty or not {"round", "side", "action"} <= set(rounds):
        raise InputError("watch takes two players with options, or only the table that record or transcript returns")
    first, second = rounds[rounds["round"] == rounds["round"].max()].groupby("side")["hp"].sum()
    return viewer(rounds, results(first, second, rounds.attrs.get("stalemate", "draw")))


def _describe(battle: Battle, position: Position) -> Iterator[dict[str, Any]]:
    for side in range(2):
        for unit in range(battle["size"][side]):
            hp, order, aim = (int(position[field][side, unit]) for field in ("hp", "orders", "target"))
            if hp == 0 or order == DEFEND:
                action, order = "defend" if hp else "", NO_TARGET
            else:
                action = "fire" if fires(position, side, unit) else "wait" if order == aim else "aim"
            attack, cooldown = int(battle["attack"][side, unit]) // TENTHS, int(battle["cooldown"][side, unit])
            row = {"side": side, "unit": unit, "hp": hp / TENTHS, "attack": attack, "cooldown": cooldown}
            yield {**row, "action": action, "target": order}


def built_in(player: Player | str, seed: int | None = None, **options: Any) -> BuiltIn:
    """A built-in player as a function from a state to a move. Its luck comes from the state, or from `seed`.

    The options are those of `Player`. Without `nodes` it spends what the state has left, or else 200,000.
    Those of `new_game` are allowed too, but the rules are always the state's.
    """
    player = replace(roster.as_player(player), **parted(options)[0])
    return BuiltIn(player.name, State, Thinker(player), seed)


class Thinker:
    """Makes a built-in player's decisions one at a time, and notes how far it looked in its second."""

    def __init__(self, player: Player) -> None:
        self.player, self.decisions, self.second_depth = player, 0, 0

    def __reduce__(self) -> tuple[Any, ...]:
        return Thinker, (self.player,)  # so that its notes are no part of a fingerprint

    def __call__(self, state: State, luck: RandomState) -> tuple[Move, int]:
        scenario, battles, positions, side = state.records()
        mind = _mind(scenario, self.player, budget_for(state, self.player.nodes, NODES))
        turn = Turn.first(side, battles, positions, luck)
        mind.take(turn)
        self.decisions += 1
        self.second_depth = turn.depths.item() if self.decisions <= 2 else self.second_depth
        return readable_move(battles[0], positions[0], side), turn.nodes.item()


def _mind(scenario: Scenario, player: Player, nodes: int) -> Mind:
    mind = _kept_mind(threading.get_ident(), player, scenario.size, scenario.defence, scenario.aim)
    mind.search["budget"] = nodes
    return mind


@functools.lru_cache(32)
def _kept_mind(thread: int, player: Player, size: int, defence: str, aim: str) -> Mind:
    """A mind's memory takes longer to set up than a quick decision does, so each thread keeps its last few."""
    return Mind(player, Scenario(f"{size}v{size}", defence=defence, aim=aim))
