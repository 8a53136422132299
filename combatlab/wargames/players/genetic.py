"""The genetic algorithm that learns WAR's weights, and the tournament that ranks each generation (section 5.1)."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from combatlab.lab.interrupts import heed_interrupt
from combatlab.lab.jit import kernel
from combatlab.lab.seeds import RandomState, below, next_bits
from combatlab.wargames.players.war import MAX_WEIGHT, Table, encode_weights, new_table, play_on
from combatlab.wargames.rules.definition import Game
from combatlab.wargames.rules.engine import Integers, Record, outcome, set_up, tabulate

POPULATION = 16
MUTATION_CHANCE = 0.2
MUTATION_STEP = 20
# What decides a match in which each player has won as often as the other.
TIES = ("score, then hit points", "lot", "the elder stays")
_BY_MARGINS, _BY_LOT, _BY_AGE = range(len(TIES))

Genes = Integers
Tournament = Callable[[Genes], NDArray[np.intp]]  # ranks a population, the best first


def genetic_algorithm(
    founders: Genes, weight_range: int, tournament: Tournament, random: np.random.Generator, negative: bool = True
) -> Iterator[Genes]:
    """The winner of each generation (section 5.1). Random individuals have weights below 0 only if `negative`."""
    others = (POPULATION - len(founders)) // 2
    strangers = random.integers(-weight_range * negative, weight_range, (others, founders.shape[1]), endpoint=True)
    offspring = breed(np.array([founders] * POPULATION), others, random)
    population = np.concatenate([founders, strangers, offspring])
    while True:
        survivors = population[tournament(population)[: POPULATION // 2]]
        yield survivors[0]
        mothers = random.integers(len(survivors), size=len(survivors) // 2)
        mothers[0] = 0  # the winner is sure to breed
        fathers = (mothers + random.integers(1, len(survivors), size=len(mothers))) % len(survivors)
        children = breed(survivors[np.stack([mothers, fathers], axis=1)], len(survivors), random)
        population = np.concatenate([survivors, children])


def breed(couples: Genes, count: int, random: np.random.Generator) -> Genes:
    """`count` children, two from each couple in turn, by one-point crossover and then mutation."""
    couples, genes = couples[: (count + 1) // 2], couples.shape[2]
    before_cut = np.arange(genes) < random.integers(1, genes, size=(len(couples), 1, 1))
    children = np.where(before_cut, couples, couples[:, ::-1]).reshape(-1, genes)[:count]
    steps = random.integers(-MUTATION_STEP, MUTATION_STEP, children.shape, endpoint=True)
    return as_weights(children + steps * (random.random(children.shape) < MUTATION_CHANCE))


def as_weights(genes: NDArray[Any]) -> Genes:
    return np.rint(genes).clip(-MAX_WEIGHT, MAX_WEIGHT).astype(np.int64)


def knockout(
    game: Game, random: np.random.Generator, games: int = 2, opening: int = 0, ties: str = TIES[0]
) -> Tournament:
    """Four rounds of single elimination from a random draw. It ranks by the rounds won, and equals by lot."""
    rules, table = tabulate(game), new_table()
    dice = random.integers(2**64, size=2, dtype=np.uint64)

    def tournament(population: Genes) -> NDArray[np.intp]:
        bracket = random.permutation(POPULATION)
        _knockout(rules, table, encode_weights(population), bracket, games, opening, TIES.index(ties), dice)
        return bracket

    return tournament


@kernel
def _knockout(
    rules: Record, table: Table, players: Genes, bracket: Genes, games: int, opening: int, ties: int, dice: RandomState
) -> None:
    """Reorder `bracket` so that each round's winners come before its losers.

    A match goes to the more games won, then as `ties` says, and then by lot. Survivors precede children in `players`.
    """
    heed_interrupt()
    lots, game_dice = dice[:1], dice[1:]
    half = len(bracket) // 2
    while half:
        for slot in range(half):
            pair = bracket[slot], bracket[slot + half]
            seed, side = next_bits(lots), below(lots, 2)
            games_lead = score_lead = hit_point_lead = 0
            for _ in range(games):
                game_dice[0] = seed
                set_up(rules, table.states[0])
                play_on(rules, table, players[pair[side]], players[pair[1 - side]], opening, game_dice)
                points, score, hit_points = outcome(rules, table.states[0], side)
                games_lead += points - 1
                score_lead += score
                hit_point_lead += hit_points
                side = 1 - side
            if games_lead == 0 and ties != _BY_LOT:
                games_lead = pair[1] - pair[0] if ties == _BY_AGE else score_lead or hit_point_lead
            if (games_lead or 2 * below(lots, 2) - 1) < 0:
                bracket[slot], bracket[slot + half] = pair[1], pair[0]
        half //= 2
