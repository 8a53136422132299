"""Seeded batches of games between the built-in players, and counts of what happens inside them.

Two WAR agents play a deterministic game the same way every time. So games begin with an opening: a turn in which both
sides move at random and hold fire. Each opening is played twice, with the players changing sides, and an opening that
would repeat an earlier one's position is skipped.
"""

import functools
import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from combatlab.lab.contest import no_class
from combatlab.lab.errors import InputError, check_integer
from combatlab.lab.interrupts import heed_interrupt
from combatlab.lab.jit import kernel
from combatlab.lab.jobs import MAX_GAMES, Job, simulation
from combatlab.lab.kernels import UNLIMITED
from combatlab.lab.model import OwnPlayer, name_of
from combatlab.lab.seeds import MAX_SEED, RandomState, game_seeds, next_bits
from combatlab.wargames.players import war
from combatlab.wargames.players.extra import Search, Tree, new_tree, search_action
from combatlab.wargames.players.war import METHOD, RANDOM, WAR, Agent, Random, Table, load_agent, new_table
from combatlab.wargames.rules import documents, engine
from combatlab.wargames.rules.definition import SIDES, Action, Game, Step, parse_game
from combatlab.wargames.rules.engine import NOBODY, ONGOING, Integers, Record, act, find_moves, signed, tabulate

VERSION = 1  # of the rules and the players
OUTCOME = ("half_points", "score_lead", "hit_point_lead", "plies", "ending", "steps", "opponent_steps")
_PATIENCE = 2000  # repeats in a row, after which a game is taken to have no more openings

Seeds = NDArray[np.uint64]
Floats = NDArray[np.float64]
Player = Agent | Random | Search | OwnPlayer
PlayerLike = Player | str | Path
Pairing = tuple[PlayerLike, PlayerLike, Mapping[str, object]]  # two players, and labels for their games

_BY_NAME: dict[str, type[Random] | type[Search]] = {"RANDOM": Random, "MCTS": Search}


def load_player(player: PlayerLike) -> Player:
    """RANDOM, MCTS or a shipped agent by name, the agent in a weights file, or a function."""
    if callable(player) or isinstance(player, Agent | Random | Search):
        return no_class(player)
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
    table = new_table()
    table.states[0] = state
    return search_action(rules, table, new_tree(player[METHOD]), player, most, random)


def play_pairs(
    game: Game | Sequence[Game], players: Integers, pairs: Integers, sides: Integers, opening: int, seeds: Seeds
) -> Integers:
    """The `OUTCOME` of each game for the first of its pair of encoded players, who has the side given.

    Each seed may have a `game` of its own. They must differ in their armies alone, for the board is laid out once.
    """
    outcomes, table, seeds = np.zeros((len(seeds), len(OUTCOME)), np.int64), new_table(), seeds.copy()
    playouts = players[:, METHOD].max()
    tree = new_tree(playouts) if playouts > 0 else None
    if isinstance(game, Game):
        _play_all(tabulate(game), table, tree, players, pairs, sides, opening, seeds, outcomes)
        return outcomes
    kinds = list({piece.type: None for each in game for piece in each.pieces})
    rules = engine.lay_out(game[0], kinds)
    for n, each in enumerate(game):
        engine.muster(rules, each, kinds)
        _play_all(rules, table, tree, players, pairs[n:], sides[n:], opening, seeds[n : n + 1], outcomes[n:])
    return outcomes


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
            while state.ending == ONGOING:
                guide = second if state.ply & 1 else first
                cell, target, steps = search_action(rules, table, tree, guide, signed(UNLIMITED), random)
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


def duels(
    name: str, game: Game, pairings: Sequence[Pairing], games: int, seed: int, opening: int = 1, margins: bool = False
) -> Job:
    """The job in which each pairing plays so many games. A row gets its `result`, its `war_game` and the labels of its
    pairing, and with `margins` the leads, the plies and the ending."""
    pairs = [(load_player(player), load_player(opponent)) for player, opponent, _ in pairings]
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
    labels: dict[str, Any] = {"war_game": game.name, "result": lambda rows: rows["half_points"] / 2}
    for label, column in pd.DataFrame([own for *_, own in pairings]).items():
        labels[label] = lambda rows, column=column: column.to_numpy()[rows["pairing"]]
    playouts = int(players[:, METHOD].max(initial=0))
    batch = 2_000_000 // (len(game.pieces) * game.turns * (1 + playouts * len(game.pieces) // 4))
    return Job(name, matches, parameters, len(pairs) * games, seed, max(1, batch), labels)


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


def play_out(
    game: Game, players: Sequence[Player], opening: int, seed: np.uint64, actions: Iterator[Action] | None = None
) -> tuple[list[Step], list[Record]]:
    """One game's steps, and the states around them. After the opening the players choose, unless `actions` do."""
    rules, rows, pieces = tabulate(game), encode(*players), engine.acting_order(game)
    state, moves, random = engine.new(engine.STATE), engine.new(engine.MOVES), np.array([seed], dtype=np.uint64)
    engine.set_up(rules, state)
    cells = [divmod(cell, game.columns) for cell in range(game.rows * game.columns)]
    steps, states = [], [state.copy()]
    while not state["ending"]:
        ply, piece = int(state["ply"]), state["piece"]
        if ply < 2 * opening:
            cell, target = war.random_action(rules, state, moves, False, random)
        elif actions is None:
            cell, target, _ = decide(rules, state, rows[ply % 2], random)
        else:
            (row, column), aim = next(actions)
            standing = {cells[state["cell"][n]]: n for n in np.flatnonzero(state["hit_points"]).tolist()}
            cell, target = cells.index((row, column)), NOBODY if aim is None else standing[tuple(aim)]
        step = Step(ply + 1, SIDES[ply % 2], pieces[piece].type.name, cells[state["cell"][piece]], cells[cell])
        damage = engine.act(rules, state, cell, target, random)
        if target != NOBODY:
            victim, place, left = pieces[target].type.name, cells[state["cell"][target]], state["hit_points"][target]
            step = step._replace(target=victim, target_cell=place, damage=damage, eliminated=not left)
        states.append(state.copy())
        steps.append(step)
    return steps, states


# Three ways to count a turn's options, each summed over a game's plies, and then three maxima.
COLUMNS = ("at_outset", "in_turn", "with_attacks", "most_options", "most_destinations", "most_targets")
_AT_OUTSET, _IN_TURN, _WITH_ATTACKS, _MOST_OPTIONS, _MOST_DESTINATIONS, _MOST_TARGETS = range(len(COLUMNS))


def census_job(name: str, game: Game, player: str, games: int, seed: int, **labels: object) -> Job:
    """RANDOM plays from the setup, and any other player from random openings."""
    given = {"definition": game.text(), "player": encode(load_player(player))[0], "opening": int(player != "RANDOM")}
    return Job(name, census, given, games, seed, 2000, {"war_game": game.name, "player": player, **labels})


@simulation("wargames.census", version=VERSION)
def census(games: range, seed: int, definition: str, player: list[int], opening: int) -> pd.DataFrame:
    """The size of each game that a player has against itself. Repeats are left out.

    `at_outset` is the product of each piece's destinations. `in_turn` counts them when its go comes, after others have
    made way, which estimates the number of move sequences without bias if the play is random (Knuth's estimator).
    `with_attacks` is `at_outset` with every choice of target, or of none, counted too.
    """
    game, row = parse_game(definition), np.array(player, dtype=np.int64)
    rules, table = tabulate(game), new_table()
    seeds = seeds_of_pairing(game, row[None], opening, seed, 0, 2 * games.stop).copy()
    fresh = [index for index in games if index < len(seeds)]
    counts, plies = np.zeros((len(fresh), len(COLUMNS))), []
    for index, tally in zip(fresh, counts, strict=True):
        _count(rules, table, row, opening, seeds[index : index + 1], tally)
        plies.append(table.states[0]["ply"])
    # Six digits are exact for SIMPLE, and keep the stored files small.
    rounded = pd.DataFrame(counts, columns=list(COLUMNS)).map(lambda count: float(f"{count:.6g}"))
    return rounded.assign(game=np.array(fresh, np.int64), plies=np.array(plies, np.int64))[["game", "plies", *COLUMNS]]


@kernel
def _count(rules: Record, table: Table, player: Integers, opening: int, random: RandomState, tally: Floats) -> None:
    state: Record = table.states[0]
    engine.set_up(rules, state)
    while state.ending == ONGOING:
        heed_interrupt()
        _count_outset(rules, state, table.moves, tally)
        ply, in_turn = state.ply, 1.0
        while state.ply == ply:
            in_turn *= find_moves(rules, state, state.piece, table.moves)
            cell, target = war.choose(rules, table, player, opening, random)
            act(rules, state, cell, target, random)
        tally[_IN_TURN] += in_turn


@kernel
def _count_outset(rules: Record, state: Record, moves: Record, tally: Floats) -> None:
    side, at_outset, with_attacks = state.ply & 1, 1.0, 1.0
    for piece in range(signed(rules.army[side]), rules.army[side + 1]):
        if state.hit_points[piece] > 0:
            count, attacks = find_moves(rules, state, piece, moves), 0
            for index in range(count):
                targets = 0
                for enemy in range(signed(rules.army[1 - side]), rules.army[2 - side]):
                    targets += engine.can_attack(rules, state, piece, signed(moves.cell[index]), enemy)
                attacks += targets
                tally[_MOST_TARGETS] = max(tally[_MOST_TARGETS], targets)
            at_outset *= count
            with_attacks *= count + attacks
            tally[_MOST_DESTINATIONS] = max(tally[_MOST_DESTINATIONS], count - 1)
    tally[_AT_OUTSET] += at_outset
    tally[_WITH_ATTACKS] += with_attacks
    tally[_MOST_OPTIONS] = max(tally[_MOST_OPTIONS], at_outset)


def charge_job(name: str, game: Game, weights: ArrayLike, games: int, seed: int) -> Job:
    given = {"definition": game.text(), "weights": weights}
    return Job(name, charges, given, games, seed, 250, {"war_game": game.name})


@simulation("wargames.charges", version=VERSION)
def charges(games: range, seed: int, definition: str, weights: list[list[int]]) -> pd.DataFrame:
    """How the first agent's horses fare against the second agent. Each game has its own opening; sides alternate."""
    game = parse_game(definition)
    agents: list[Player] = [Agent("", tuple(row)) for row in weights]
    seeds = seeds_of_pairing(game, encode(*agents), 1, seed, 0, 2 * games.stop)
    rows = []
    for index in games[: max(0, len(seeds) - games.start)]:
        side = index % 2
        steps, _ = play_out(game, (agents[side], agents[1 - side]), 1, seeds[index])
        blows = [(n, step.piece) for n, step in enumerate(steps) if (step.ply - 1) % 2 == side and step.target]
        losses = [(n, step.target) for n, step in enumerate(steps) if step.ply % 2 == side and step.eliminated]
        horse_lost = next((n for n, piece in losses if piece == "horse"), math.inf)
        infantry_struck = next((n for n, piece in blows if piece == "infantry"), math.inf)
        firsts = [events[0][1] if events else "none" for events in (blows, losses)]
        rows.append((index, *firsts, horse_lost < infantry_struck))
    table = pd.DataFrame(rows, columns=["game", "first_to_strike", "first_lost", "horse_lost_early"])
    return table.astype({"game": int, "horse_lost_early": bool})
