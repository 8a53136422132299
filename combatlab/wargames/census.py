"""What happens inside games, counted; and other games that fit the paper, drawn until their counts do."""

import itertools
import math
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from combatlab.lab import stats
from combatlab.lab.interrupts import heed_interrupt
from combatlab.lab.jit import kernel
from combatlab.lab.jobs import Job, simulation
from combatlab.lab.seeds import RandomState, game_seeds
from combatlab.wargames.games import VERSION, Player, encode, load_player, seeds_of_pairing
from combatlab.wargames.model import Position
from combatlab.wargames.players.war import Agent, Table, choose, new_table
from combatlab.wargames.replays import play_out
from combatlab.wargames.rules import engine
from combatlab.wargames.rules.definition import Game, Piece, PieceType, Terrain, load_game, parse_game
from combatlab.wargames.rules.engine import ONGOING, Integers, Record, can_attack, find_moves, signed

Floats = NDArray[np.float64]

# Three ways to count a turn's options, each summed over a game's plies, and then three maxima.
COLUMNS = ("at_outset", "in_turn", "with_attacks", "most_options", "most_destinations", "most_targets")
_AT_OUTSET, _IN_TURN, _WITH_ATTACKS, _MOST_OPTIONS, _MOST_DESTINATIONS, _MOST_TARGETS = range(len(COLUMNS))
CHARGE = ("strikes first", "is lost first", "is lost before the infantry strikes")


def options(position: Position) -> int:
    """The product of each piece's destinations, for the side to move. This is the count that gives the paper's 30."""
    side = position.acting.piece.side
    return math.prod(len(position.moves(*unit.cell)) for unit in position.units if unit.piece.side == side)


def branching(games: Floats) -> float:
    """The options a ply, from a row for each game with its options in all and its plies."""
    return games[:, 0].sum() / games[:, 1].sum()


def census_job(name: str, game: Game, player: str, games: int, seed: int, **labels: object) -> Job:
    """RANDOM plays from the setup, and any other player from random openings."""
    given = {"definition": game.text(), "player": encode(load_player(player))[0], "opening": int(player != "RANDOM")}
    return Job(name, census, given, games, seed, 2000, {"war_game": game.name, "player": player, **labels})


@simulation("wargames.census", version=VERSION)
def census(games: range, seed: int, definition: str, player: list[int], opening: int) -> pd.DataFrame:
    """The size of each game that a player has against itself. Repeats are left out.

    `at_outset` is `options`. `in_turn` counts each piece's destinations when its go comes, after others have made way,
    which estimates the number of move sequences without bias if the play is random (Knuth's estimator).
    `with_attacks` is `at_outset` with every choice of target, or of none, counted too.
    """
    game, row = parse_game(definition), np.array(player, dtype=np.int64)
    rules, table = engine.tabulate(game), new_table()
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
            cell, target = choose(rules, table, player, opening, random)
            engine.act(rules, state, cell, target, random)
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
                    targets += can_attack(rules, state, piece, signed(moves.cell[index]), enemy)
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
        steps = play_out(game, (agents[side], agents[1 - side]), 1, seeds[index]).steps
        blows = [(n, step.piece) for n, step in enumerate(steps) if (step.ply - 1) % 2 == side and step.target]
        losses = [(n, step.target) for n, step in enumerate(steps) if step.ply % 2 == side and step.eliminated]
        horse_lost = next((n for n, piece in losses if piece == "horse"), math.inf)
        infantry_struck = next((n for n, piece in blows if piece == "infantry"), math.inf)
        firsts = [events[0][1] if events else "none" for events in (blows, losses)]
        rows.append((index, *firsts, horse_lost < infantry_struck))
    table = pd.DataFrame(rows, columns=["game", "first_to_strike", "first_lost", "horse_lost_early"])
    return table.astype({"game": int, "horse_lost_early": bool})


def charge_shares(played: pd.DataFrame) -> pd.DataFrame:
    """How often a horse strikes first and is lost first, in the games with any blow or loss, and how often one is lost
    before any infantry has struck. `bound` is what the share must pass to be more than chance."""
    rows = []
    for game, games in played.groupby("war_game", sort=False):
        firsts = [games[column][games[column] != "none"] == "horse" for column in ("first_to_strike", "first_lost")]
        horses = np.mean([piece.type.name == "horse" for piece in load_game(game).pieces])
        events = zip(CHARGE, [*firsts, games["horse_lost_early"]], (horses, horses, 0.5), strict=True)
        rows += [(game, event, *stats.proportion(happened), bound) for event, happened, bound in events]
    return pd.DataFrame(rows, columns=["war_game", "event", *stats.Estimate._fields, "bound"])


TANK_OPTIONS = 9, 11  # powers of ten, for the paper's "around 10^10"
TANK_PLIES = 13, 19  # for its "around 16"
_MEASURED_GAMES = 12

_CLEAR = Terrain("clear", ".", 1, 0)
_ROUGH = (
    Terrain("woods", "f", 2, 1),
    Terrain("hill", "^", 1, 1),
    Terrain("marsh", "m", 3, 0),
    Terrain("lake", "~", None, 0),
)


@simulation("wargames.family", version=VERSION)
def family(games: range, seed: int) -> pd.DataFrame:
    """Each `game` here is a member of the family, with a row for each of its three definitions."""
    rows = []
    for member, member_seed in zip(games, game_seeds(seed, games, "family"), strict=True):
        random = np.random.default_rng(member_seed)
        drawn = [king(random), chesslike(random), next(filter(_of_tanks_size, map(tank, itertools.repeat(random))))]
        rows += [(member, game.name, game.text()) for game in drawn]
    return pd.DataFrame(rows, columns=["game", "war_game", "definition"])


def king(random: np.random.Generator) -> Game:
    """Only the name is known: any small game that is won by taking the king."""
    dice = random.random() < 0.5

    def kind(name: str, move: int, score: int, reach: int) -> PieceType:
        blow = _between(random, 1, 3)
        faces = (blow - 1, blow, blow + 1) if dice else (blow,)
        return PieceType(name, name[0].upper(), move, _between(random, 2, 6), score, reach, faces, 0)

    army = [kind("king", 1, 3000, _between(random, 0, 1))]
    army += [kind("infantry", 1, 100, 1)] * _between(random, 2, 4)
    army += [kind("horse", _between(random, 2, 4), 300, 1)] * _between(random, 1, 3)
    army += [kind("archer", 1, 200, _between(random, 2, 3))] * _between(random, 0, 2)
    size = 2 * _between(random, 3, 5), _between(random, 6, 10)
    return _on_a_board(army, size, 2, random, name="KING", winning_score=3000, turns=_between(random, 14, 20))


def chesslike(random: np.random.Generator) -> Game:
    """The board, the army and the one hit point of chess, with any moves that keep the pieces' rough order."""
    chess = load_game("CHESSLIKE")
    limits = {"K": (1, 1), "P": (1, 2), "N": (2, 3), "B": (2, 4), "R": (2, 5), "Q": (4, 7)}
    moves = {symbol: _between(random, *limit) for symbol, limit in limits.items()}
    pieces = tuple(piece._replace(type=piece.type._replace(move=moves[piece.type.symbol])) for piece in chess.pieces)
    diagonals, turns = bool(random.random() < 0.5), _between(random, 14, 30)
    return Game(chess.name, "square", diagonals, chess.board, pieces, chess.winning_score, turns)


def tank(random: np.random.Generator) -> Game:
    """14 pieces of 7 types, some immobile, whose attacks can do nothing or kill; no winning score, and 14 turns."""
    immobile, kinds = _between(random, 1, 3), []
    for number, symbol in enumerate("ABCDEFG"):
        move = 0 if number < immobile else _between(random, 1, 4)
        faces = (0, *sorted(random.integers(0, 6, 4).tolist()), 6)
        hit_points, score, reach = _between(random, 1, 4), 100 * _between(random, 1, 5), _between(random, 1, 4)
        name, armour = f"{'tank' if move else 'gun'} {symbol}", _between(random, 0, 1)
        kinds.append(PieceType(name, symbol, move, hit_points, score, reach + 2 * (not move), faces, armour))
    army = kinds + [kinds[number] for number in random.integers(len(kinds), size=7)]
    size = 2 * _between(random, 5, 7), _between(random, 9, 13)
    return _on_a_board(army, size, 3, random, name="TANK", winning_score=None, turns=14)


def _of_tanks_size(game: Game) -> bool:
    """Measured as notebook 40 measures TANK: the options in random play, and the length of AGENT1's games."""
    wandering, fighting = (
        census_job("", game, player, _MEASURED_GAMES, 0).play(range(_MEASURED_GAMES)).mean()
        for player in ("RANDOM", "AGENT1")
    )
    wide = TANK_OPTIONS[0] <= math.log10(wandering["at_outset"] / wandering["plies"]) <= TANK_OPTIONS[1]
    return wide and bool(TANK_PLIES[0] <= fighting["plies"] <= TANK_PLIES[1])


def _on_a_board(
    army: list[PieceType], size: tuple[int, int], home_rows: int, random: np.random.Generator, **rest: Any
) -> Game:
    """A random board with the army on it, its first piece hindmost. The second side's half is the first's, turned."""
    rows, columns = size
    rough = random.uniform(0, 0.3)
    half = [
        [_ROUGH[random.integers(len(_ROUGH))] if random.random() < rough else _CLEAR for _ in range(columns)]
        for _ in range(rows // 2)
    ]
    cells = random.permutation(home_rows * columns)[: len(army)].tolist()
    cells.insert(0, cells.pop(cells.index(min(cells, key=lambda cell: cell // columns))))
    pieces = []
    for kind, cell in zip(army, cells, strict=True):
        row, column = divmod(cell, columns)
        half[row][column] = _CLEAR
        pieces += [Piece(0, kind, row, column), Piece(1, kind, rows - 1 - row, columns - 1 - column)]
    board = tuple(map(tuple, half + [row[::-1] for row in half[::-1]]))
    geometry = "offset" if random.random() < 0.5 else "square"
    pieces.sort(key=lambda piece: (piece.row, piece.column))
    diagonals = geometry == "square" and random.random() < 0.5
    return Game(geometry=geometry, diagonals=diagonals, board=board, pieces=tuple(pieces), **rest)


def _between(random: np.random.Generator, low: int, high: int) -> int:
    return int(random.integers(low, high, endpoint=True))
