"""Seeded batches of games between the built-in players, with given or bought armies and no game counted twice.

Two WAR agents play a deterministic game the same way every time. So games begin with an opening: a turn in which both
sides move at random and hold fire. Each opening is played twice, with the players changing sides, and an opening that
would repeat an earlier one's position is skipped.
"""

import dataclasses
import functools
import itertools
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from combatlab.lab.errors import InputError, check_integer, check_number, unknown
from combatlab.lab.interrupts import heed_interrupt
from combatlab.lab.jit import kernel
from combatlab.lab.jobs import MAX_GAMES, Job, simulation
from combatlab.lab.kernels import UNLIMITED
from combatlab.lab.model import OwnPlayer, name_of
from combatlab.lab.seeds import MAX_SEED, RandomState, game_seeds, next_bits
from combatlab.wargames.players import war
from combatlab.wargames.players.extra.search import Search, Tree, new_tree, search_action
from combatlab.wargames.players.war import METHOD, RANDOM, WAR, Agent, Random, Table, load_agent, new_table
from combatlab.wargames.rules import documents, engine
from combatlab.wargames.rules.definition import MAX_ARMY, SIDES, Game, Piece, costs_in, parse_game
from combatlab.wargames.rules.engine import Integers, Record, act, tabulate

VERSION = 1  # of the rules and the players

Seeds = NDArray[np.uint64]


Player = Agent | Random | Search | OwnPlayer
PlayerLike = Player | str | Path
Pairing = tuple[PlayerLike, PlayerLike, Mapping[str, object]]  # two players, and labels for their games

_BY_NAME: dict[str, type[Random] | type[Search]] = {"RANDOM": Random, "MCTS": Search}


def load_player(player: PlayerLike) -> Player:
    """RANDOM, MCTS or a shipped agent by name, the agent in a weights file, or a function."""
    if isinstance(player, type):
        raise InputError(f"{player.__name__} is a class: make a player of it, as in {player.__name__}()")
    if callable(player) or isinstance(player, Agent | Random | Search):
        return player
    if isinstance(player, str) and player.strip().upper() in _BY_NAME:
        return _BY_NAME[player.strip().upper()]()
    return load_agent(documents.locate("player", player, war.AGENTS, also=_BY_NAME))


def encode(*players: Player) -> Integers:
    rows = np.zeros((len(players), METHOD + 1), dtype=np.int64)
    for row, player in zip(rows, players, strict=True):
        if isinstance(player, Search):
            row[:] = *player.guide.weights, player.playouts
        elif isinstance(player, Agent):
            row[:] = *player.weights, WAR
        elif isinstance(player, Random):
            row[METHOD] = RANDOM
    return rows


def decide(
    rules: Record, state: Record, player: Integers, random: RandomState, most: int = UNLIMITED
) -> tuple[int, int, int]:
    """An encoded player's cell and target for the acting piece, and the steps that it took to look ahead."""
    if player[METHOD] == WAR:
        return *war.war_action(rules, state, player, engine.new(engine.MOVES), engine.new(war.OUTLOOK)), 0
    if player[METHOD] == RANDOM:
        return *war.random_action(rules, state, engine.new(engine.MOVES), True, random), 0
    (table := new_table()).states[0] = state
    return search_action(rules, table, new_tree(player[METHOD]), player, most, random)


OUTCOME = ("half_points", "score_lead", "hit_point_lead", "plies", "ending", "steps", "opponent_steps")
_PATIENCE = 2000  # repeats in a row, after which a game is taken to have no more openings


def play_pairs(game: Game, players: Integers, pairs: Integers, sides: Integers, opening: int, seeds: Seeds) -> Integers:
    """The `OUTCOME` of each game for the first of its pair of encoded players, who has the side given."""
    outcomes = np.zeros((len(seeds), len(OUTCOME)), np.int64)
    _play_all(tabulate(game), new_table(), _tree(players), players, pairs, sides, opening, seeds.copy(), outcomes)
    return outcomes


def play_armies(games: Sequence[Game], players: Integers, sides: Sequence[int], opening: int, seeds: Seeds) -> Integers:
    """`play_pairs` for two players and games that differ in their armies alone, so that the board is laid out once."""
    outcomes = np.zeros((len(games), len(OUTCOME)), np.int64)
    kinds = list({piece.type: None for game in games for piece in game.pieces})
    rules, table, tree = engine.lay_out(games[0], kinds), new_table(), _tree(players)
    pair, seats, seeds = np.array([[0, 1]]), np.array(sides), seeds.copy()
    for n, game in enumerate(games):
        engine.muster(rules, game, kinds)
        _play_all(rules, table, tree, players, pair, seats[n:], opening, seeds[n : n + 1], outcomes[n:])
    return outcomes


def _tree(players: Integers) -> Tree | None:
    return new_tree(playouts) if (playouts := players[:, METHOD].max()) > 0 else None


def seeds_of_pairing(game: Game, pair: Integers, opening: int, seed: int, pairing: int, games: int) -> Seeds:
    """A seed for every two of a pairing's games, or fewer if the rest would be repeats."""
    repeatable = game.deterministic and RANDOM not in pair[:, METHOD]  # search has no luck but the game's dice
    seed = check_integer("seed", seed, 0, MAX_SEED)
    return _seeds(game if repeatable else None, opening, seed, f"pairing {pairing}", (games + 1) // 2)


@functools.lru_cache(maxsize=16)
def _seeds(repeatable: Game | None, opening: int, seed: int, stream: str, count: int) -> Seeds:
    if repeatable is None or opening == 0:
        return game_seeds(seed, range(count if repeatable is None else 1), stream)
    rules, table, tried = tabulate(repeatable), new_table(), count + count // 2 + 16
    while True:
        candidates = game_seeds(seed, range(tried), stream)
        positions = candidates.copy()
        _open_all(rules, table.states[0], table.moves, opening, positions)
        fresh = np.sort(np.unique(positions, return_index=True)[1])
        droughts = np.flatnonzero(np.diff(fresh, append=tried) > _PATIENCE)
        if len(droughts):
            return candidates[fresh[: min(count, droughts[0] + 1)]]
        if len(fresh) >= count:
            return candidates[fresh[:count]]
        tried *= 2


@kernel
def _open_all(rules: Record, state: Record, moves: Record, opening: int, seeds: Seeds) -> None:
    """Replace each seed with a hash of the position after its opening. Pieces of a kind are interchangeable."""
    for index in range(len(seeds)):
        random = seeds[index : index + 1]
        if index & 63 == 0:
            heed_interrupt()
        war.open_game(rules, state, moves, opening, random)
        position = np.uint64(0)
        for piece in range(rules.army[2]):
            random[0] = (state.cell[piece] * engine.PIECES + rules.kind[piece]) * 2 + (piece >= rules.army[1])
            position ^= next_bits(random)
        random[0] = position


@kernel
def _play_all(
    rules: Record,
    table: Table,
    tree: Tree | None,
    players: Integers,
    pairs: Integers,
    sides: Integers,
    opening: int,
    seeds: Seeds,
    outcomes: Integers,
) -> None:
    state: Record = table.states[0]
    for game in range(len(seeds)):
        if game & 15 == 0:
            heed_interrupt()
        side = sides[game]
        first, second = players[pairs[game, side]], players[pairs[game, 1 - side]]
        random = seeds[game : game + 1]
        engine.set_up(rules, state)
        war.play_on(rules, table, first, second, opening, random)
        if tree is not None:  # numba leaves this out, and the search uncompiled, when there is no tree
            while state.ending == engine.ONGOING:
                guide = second if state.ply & 1 else first
                cell, target, steps = search_action(rules, table, tree, guide, engine.signed(UNLIMITED), random)
                outcomes[game, 5 + ((state.ply ^ side) & 1)] += steps
                act(rules, state, cell, target, random)
                war.play_on(rules, table, first, second, opening, random)
        outcomes[game, 0], outcomes[game, 1], outcomes[game, 2] = engine.outcome(rules, state, side)
        outcomes[game, 3], outcomes[game, 4] = state.ply, state.ending


def check_opening(game: Game, opening: object) -> int:
    turns = check_integer("opening", opening, 0, MAX_GAMES)
    if turns >= game.turns:
        raise InputError(f"an opening of {turns} would use up all {game.turns} turns of {game.name}: make it shorter")
    return turns


def match_job(
    name: str,
    game: Game,
    pairs: Sequence[tuple[Player, Player]],
    games: int,
    opening: int,
    seed: int,
    labels: Mapping[str, Any] | None = None,
    margins: bool = True,
) -> Job:
    """The job in which each pair plays `games` games. Without `margins`, only the results are kept."""
    numbers = {player: number for number, player in enumerate(dict.fromkeys(itertools.chain(*pairs)))}
    players = encode(*numbers)
    parameters = {
        "definition": game.text(),
        "players": players,
        "pairings": [[numbers[player] for player in pair] for pair in pairs],
        "per_pairing": games,
        "opening": check_opening(game, opening),
        "margins": margins,
    }
    playouts = int(players[:, METHOD].max(initial=0))
    batch = 2_000_000 // (len(game.pieces) * game.turns * (1 + playouts * len(game.pieces) // 4))
    return Job(name, matches, parameters, len(pairs) * games, seed, max(1, batch), labels or {})


def duels(name: str, game: Game, pairings: Sequence[Pairing], games: int, seed: int, opening: int = 1) -> Job:
    """`match_job` for results alone. Each row gets its `result`, its `war_game`, and the labels of its pairing."""
    labels: dict[str, Any] = {"war_game": game.name, "result": lambda rows: rows["half_points"] / 2}
    for label, column in pd.DataFrame([own for *_, own in pairings]).items():
        labels[label] = lambda rows, column=column: column.to_numpy()[rows["pairing"]]
    pairs = [(load_player(player), load_player(opponent)) for player, opponent, _ in pairings]
    return match_job(name, game, pairs, games, opening, seed, labels, margins=False)


def duel(
    name: str, game: Game, pair: Sequence[PlayerLike], games: int, seed: int, opening: int = 1, **labels: object
) -> Job:
    """`duels` for one pair, labelled with its players' names."""
    player, opponent = map(load_player, pair)
    names = {"player": name_of(player), "opponent": name_of(opponent)}
    title = " ".join([name, game.name, *names.values()])
    return duels(title, game, [(player, opponent, names | labels)], games, seed, opening)


@simulation("wargames.matches", version=VERSION)
def matches(
    games: range,
    seed: int,
    definition: str,
    players: list[list[int]],
    pairings: list[list[int]],
    per_pairing: int,
    opening: int,
    margins: bool,
) -> pd.DataFrame:
    """`per_pairing` games of each pairing in turn, seen by its first player. Repeats are left out."""
    game, rows = parse_game(definition), np.array(players, dtype=np.int64)
    index = np.array(games)
    pairing, within = np.divmod(index, per_pairing)
    seeds, fresh = np.zeros(len(index), np.uint64), np.zeros(len(index), bool)
    for number in np.unique(pairing).tolist():
        starts = seeds_of_pairing(game, rows[pairings[number]], opening, seed, number, per_pairing)
        mine = (pairing == number) & (within // 2 < len(starts))
        seeds[mine] = starts[within[mine] // 2]
        fresh |= mine
    index, pairing, within = index[fresh], pairing[fresh], within[fresh]
    pairs = np.array(pairings, dtype=np.int64)[pairing]
    outcomes = play_pairs(game, rows, pairs, within % 2, opening, seeds[fresh])
    columns = {"game": index, "pairing": pairing, "opening": within // 2, "side": within % 2}
    return pd.DataFrame(columns | dict(zip(OUTCOME[: 5 if margins else 1], outcomes.T, strict=False)))


Army = Mapping[str, int]  # how many of each type of piece, by name

BUDGET = 60
CAP = 5  # of one type in a random army


class Armoury:
    """A game's offers. A piece of the setup that its side cannot buy, such as a king, stays where it is.

    Bought pieces take the cells that the others leave, front first, and then the nearest free cells in their side's
    half. Which piece gets which of those cells goes by lot.
    """

    def __init__(self, game: Game) -> None:
        self.game = game
        self.types = [{kind.name: kind for kind in game.for_sale(side)} for side in (0, 1)]
        self.fixed = [piece for piece in game.pieces if piece.type.name not in self.types[piece.side]]
        self.cells = [self._cells(side) for side in (0, 1)]
        for label, types, cells in zip(SIDES, self.types, self.cells, strict=True):
            if not types or not cells:
                raise InputError(f"the {label} side of {game.name} can field no bought piece: list some under 'armies'")
        self.names = list(self.types[0] | self.types[1])
        self.largest = max(len(self.cells[side]) + sum(p.side == side for p in self.fixed) for side in (0, 1))

    def _cells(self, side: int) -> list[tuple[int, int]]:
        game, places = self.game, engine.axes(self.game)
        ranges = [np.abs(places - places[p.row * game.columns + p.column]).max(axis=1) for p in game.pieces]
        home, away = (
            np.min([to for to, piece in zip(ranges, game.pieces, strict=True) if piece.side == army], axis=0)
            for army in (side, 1 - side)
        )
        numbers = np.arange(len(places))
        # Beyond the setup the rear fills first, so that a large army starts no nearer to the enemy than it must.
        order = np.lexsort((-numbers if side else numbers, np.where(home, -away, away), home))
        taken = {(piece.row, piece.column) for piece in self.fixed}
        cells = [divmod(cell, game.columns) for cell in order.tolist() if home[cell] < away[cell]]
        free = [(row, column) for row, column in cells if game.board[row][column].cost and (row, column) not in taken]
        return free[: MAX_ARMY - sum(piece.side == side for piece in self.fixed)]

    def deployed(self, armies: Sequence[Army], lots: np.random.Generator) -> Game:
        """The game with the first side's army and the second's in place of what the setup has for sale."""
        pieces = list(self.fixed)
        for side, (army, types, cells) in enumerate(zip(armies, self.types, self.cells, strict=True)):
            if not hasattr(army, "items"):
                raise InputError(f"an army is a dict, such as {{{next(iter(types))!r}: 2}}, not {army!r:.40}")
            bought = []
            for name, count in army.items():
                if name not in types:
                    raise unknown(f"piece for the {SIDES[side]} side", name, types)
                bought += [types[name]] * check_integer(f"the count of {name}", count, 0, MAX_ARMY)
            if len(bought) > len(cells):
                raise InputError(f"the {SIDES[side]} side has room for {len(cells)} bought pieces, not {len(bought)}")
            lots.shuffle(bought)
            pieces += [Piece(side, kind, *cell) for kind, cell in zip(bought, cells, strict=False)]
        return dataclasses.replace(self.game, pieces=tuple(sorted(pieces, key=lambda piece: piece[2:])))


class Recruiter:
    """Buys random armies within a budget. `costs` replace those of the definition.

    Where the game has factions, each army is of one, drawn by lot.
    """

    def __init__(self, game: Game, costs: Any, budget: float | None) -> None:
        self.armoury = Armoury(game)
        self.budget = BUDGET if budget is None else check_number("budget", budget, 1e-9, 1e9)
        prices = {name: game.costs.get(name) for name in self.armoury.names}
        for name, cost in costs_in(costs).items():
            if name not in prices:
                raise unknown("piece for sale", name, prices)
            prices[name] = check_number(f"the cost of {name}", cost, -1e9, 1e9)  # type: ignore[assignment]
        if missing := [name for name, cost in prices.items() if cost is None]:
            raise InputError(f"there is no cost for {', '.join(missing)}: give `costs`, or a cost in the definition")
        self.prices = prices

    def games(self, seed: int, numbers: range) -> list[Game]:
        """A game with new armies for each number."""
        armies = [self._armies(side, seed, numbers) for side in (0, 1)]
        return [
            self.armoury.deployed(pair, np.random.default_rng(lots))
            for lots, *pair in zip(game_seeds(seed, numbers, "deployment"), *armies, strict=True)
        ]

    def _armies(self, side: int, seed: int, numbers: range) -> list[Army]:
        from combatlab.point_costs import budget_lists

        factions = list(self.armoury.game.factions.values()) or [list(self.armoury.types[side])]
        seeds, room = game_seeds(seed, numbers, f"{SIDES[side]} army"), len(self.armoury.cells[side])
        lists = [
            budget_lists(seeds, np.array([self.prices[n] for n in names], float), self.budget, CAP, room=room)
            for names in factions
        ]
        drawn = (game_seeds(seed, numbers, f"{SIDES[side]} faction") % np.uint64(len(factions))).tolist()
        return [dict(zip(factions[own], lists[own][row].tolist(), strict=True)) for row, own in enumerate(drawn)]
