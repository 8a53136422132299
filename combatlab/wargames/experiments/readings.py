"""What the paper leaves open, and its whole experiment (section 5) under each reading of that."""

import dataclasses
import itertools
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import special

from combatlab.lab import readings, stats
from combatlab.lab.jobs import Job, simulation
from combatlab.lab.readings import Point
from combatlab.lab.seeds import game_seeds
from combatlab.wargames import paper
from combatlab.wargames.census import census, options
from combatlab.wargames.evolution import FOUNDERS, best_of
from combatlab.wargames.experiments.fixed_weights import CHARGE, charge_shares, charges
from combatlab.wargames.experiments.game_size import branching
from combatlab.wargames.games import VERSION, encode, match_job, play_pairs
from combatlab.wargames.model import Position
from combatlab.wargames.players.genetic import TIES, Genes, genetic_algorithm, knockout
from combatlab.wargames.players.table import Random, encode_weights
from combatlab.wargames.players.war import ADVISORS, Agent, load_agent
from combatlab.wargames.rules.definition import GAMES, ORDERS, Game, definition_path, load_game, parse_game
from combatlab.wargames.settings import Readings

Reading = Mapping[str, Any]  # a choice for each point

_SECOND_SEEDS = {"AGENT1 and GUARD": "GUARD", "AGENT1 twice": "AGENT1", "AGENT1 and zeros": None}
_RANDOM_WEIGHTS = {"-100 to 100": (100, True), "0 to 100": (100, False), "-1000 to 1000": (1000, True)}
POINTS = (
    Point("primary_advisors", ("two", "three"), contradicted=["three"]),
    Point("answers", ("normalised", "raw")),
    Point("drawn_match", TIES),
    Point("seeds", tuple(_SECOND_SEEDS)),
    Point("random_weights", tuple(_RANDOM_WEIGHTS)),
    Point("order", ORDERS),
    Point("cavalry", ("boxed in", "free")),
)
VISIBLE = ("answers", "order", "cavalry")  # the points that the fingerprints can tell apart
RANDOM_GAMES = 20  # of each champion against the random player

# Raw answers count whole cells, pieces and points of defence as 1, where normalised ones count 0.1 or 0.2.
_RAW = {"range": 10, "centre": 10, "effort": 10, "room": 10, "attackers": 5, "terrain": 5}


def game_under(reading: Reading, game: Game) -> Game:
    if game.name == "SIMPLE" and reading["cavalry"] == "free":  # each horse changes places with the leading infantry
        text = definition_path("SIMPLE").read_text(encoding="utf-8")
        game = parse_game(text.replace("H K", "I K").replace("I I", "I H").replace("i i", "h i").replace("k h", "k i"))
    return dataclasses.replace(game, order=reading["order"])


def expressed(genes: Genes, answers: str, game: Game) -> Genes:
    """The weights with which the kernels play as these genes do. Scaling an answer is scaling its weight."""
    weights = np.zeros((len(genes), len(ADVISORS)), np.int64)
    weights[:, : genes.shape[1]] = genes  # the third primary advisor comes last
    if answers == "raw":
        weights *= [
            1 if name.startswith("attack") else _RAW.get(name.replace("_", ".").split(".")[-1], 1) for name in ADVISORS
        ]
        weights[:, ADVISORS.index("priority.value")] *= max(1, game.piece_types[0].score // 100)  # 100 points are 1
    return weights


def _hand_written(names: Iterable[str | None], primary_advisors: str) -> Genes:
    genes = np.array([load_agent(name).weights if name else [0] * len(ADVISORS) for name in names])
    return genes[:, : ADVISORS.index("movement.weight")] if primary_advisors == "two" else genes


def distinguishable() -> dict[int, Reading]:
    """The readings that are plain but for the points that the fingerprints can see."""
    hidden = [point for point in POINTS if point.name not in VISIBLE]
    every = readings.combinations(POINTS).items()
    return {n: reading for n, reading in every if all(reading[point.name] == point.choices[0] for point in hidden)}


def fingerprint_jobs(settings: Readings) -> dict[str, list[Job]]:
    """Games of SIMPLE with no evolution in them: random play, AGENT1's charge, and the random player against AGENT1."""
    jobs: dict[str, list[Job]] = {"counted": [], "charged": [], "random": []}
    games, seed = settings.games, settings.seed
    for number, reading in distinguishable().items():
        game, labels = game_under(reading, load_game("SIMPLE")), {"reading": number, "war_game": "SIMPLE"}
        weights = expressed(_hand_written(FOUNDERS, "two"), reading["answers"], game)
        counting = {"definition": game.text(), "player": encode(Random())[0], "opening": 0}
        jobs["counted"].append(Job("fingerprint moves", census, counting, games, seed, 2000, labels))
        charging = {"definition": game.text(), "weights": weights}
        jobs["charged"].append(Job("fingerprint charge", charges, charging, games, seed, 250, labels))
        pair = Random(), Agent("AGENT1", tuple(weights[0]))
        jobs["random"].append(match_job("fingerprint random", game, [pair], games, 1, seed, labels, margins=False))
    return jobs


def fingerprints(counted: pd.DataFrame, charged: pd.DataFrame, random: pd.DataFrame) -> pd.DataFrame:
    """A row for each distinguishable reading and fingerprint: our estimate, the paper's value and its margin."""
    rows = []
    for number, reading in distinguishable().items():
        moves, horses, losses = (games[games["reading"] == number] for games in (counted, charged, random))
        shares = charge_shares(horses)
        ours = [
            stats.exact(options(Position.start(game_under(reading, load_game("SIMPLE"))))),
            stats.bootstrap(branching, moves[["at_outset", "plies"]], resamples=200),
            *(stats.estimate_at(shares, event=event).percent() for event in CHARGE),
            stats.win_rate(losses.assign(result=losses["half_points"] == 0)).percent(),
        ]
        for (name, theirs), estimate in zip(paper.FINGERPRINTS.items(), ours, strict=True):
            rows.append((number, name, *estimate, *theirs))
    return pd.DataFrame(rows, columns=["reading", "fingerprint", *stats.Estimate._fields, "paper", "margin"])


def with_misfits(chosen: Mapping[int, Reading], ranked: pd.DataFrame) -> pd.DataFrame:
    """`ranked`, and after it the other chosen readings, each with the misfit of the one that it looks like."""
    others = pd.DataFrame([{"reading": number, **reading} for number, reading in chosen.items()])
    others = others.merge(ranked[[*VISIBLE, "misfit"]])
    return pd.concat([ranked, others]).drop_duplicates("reading", ignore_index=True)


def reading_jobs(chosen: Mapping[int, Reading], repeats: int, settings: Readings) -> list[Job]:
    games = [load_game(name) for name in GAMES]
    return [
        _job(f"reading {number}", games, reading, repeats, settings, {"reading": number})
        for number, reading in chosen.items()
    ]


def family_jobs(family: pd.DataFrame, settings: Readings) -> list[Job]:
    """The plain reading, with SIMPLE and each member's three games."""
    plain = readings.combinations(POINTS, 1)[readings.PLAIN]
    return [
        _job(
            f"member {member}",
            [load_game("SIMPLE"), *map(parse_game, rows["definition"])],
            plain,
            settings.member_repeats,
            settings,
            {"member": member},
        )
        for member, rows in family.groupby("game")
    ]


def _job(name: str, games: Sequence[Game], reading: Reading, repeats: int, settings: Readings, labels: Reading) -> Job:
    weight_range, negative = _RANDOM_WEIGHTS[reading["random_weights"]]
    parameters = {
        "stream": name,
        "definitions": [game_under(reading, game).text() for game in games],
        "founders": _hand_written(["AGENT1", _SECOND_SEEDS[reading["seeds"]]], reading["primary_advisors"]),
        "answers": reading["answers"],
        "ties": reading["drawn_match"],
        "weight_range": weight_range,
        "negative": negative,
        "runs": settings.runs,
        "generations": settings.generations,
    }
    return Job(name, whole_experiments, parameters, repeats, settings.seed, batch=1, labels=labels)


@simulation("wargames.whole_experiments", version=VERSION)
def whole_experiments(
    games: range,
    seed: int,
    stream: str,
    definitions: list[str],
    founders: list[list[int]],
    answers: str,
    **training: Any,
) -> pd.DataFrame:
    """Each `game` here is the whole experiment: a champion is evolved for each definition, and then meets AGENT1, the
    other champions and itself from the setup, twice each, and the random player. A row counts one of these meetings.
    """
    rules, seeds, rows = [parse_game(text) for text in definitions], np.array(founders), []
    for repeat, repeat_seed in zip(games, game_seeds(seed, games, stream), strict=True):
        random = np.random.default_rng(repeat_seed)
        finalists = np.array([seeds[0], *(_champion(game, seeds, answers, random, **training) for game in rules)])
        for home, game in enumerate(rules, start=1):
            players = np.concatenate([encode_weights(expressed(finalists, answers, game)), encode(Random())])
            for rival, name in enumerate([*paper.FINALISTS, "RANDOM"]):
                pairs = [(home, rival)] * (RANDOM_GAMES // 2 if name == "RANDOM" else 1)
                losses, draws, wins = np.bincount(_both_sides(game, players, pairs, random)[:, 0], minlength=3)
                rows.append((repeat, game.name, "itself" if rival == home else name, wins, draws, losses))
    return pd.DataFrame(rows, columns=["game", "war_game", "opponent", "wins", "draws", "losses"])


def _champion(
    game: Game,
    founders: Genes,
    answers: str,
    random: np.random.Generator,
    ties: str,
    weight_range: int,
    negative: bool,
    runs: int,
    generations: int,
) -> Genes:
    ranking = knockout(game, random, ties=ties)
    scales = expressed(np.ones((1, founders.shape[1]), np.int64), answers, game)
    padding = np.eye(founders.shape[1], len(ADVISORS), dtype=np.int64) * scales

    def run() -> Genes:
        winners = genetic_algorithm(founders, weight_range, lambda genes: ranking(genes @ padding), random, negative)
        return next(itertools.islice(winners, generations - 1, None))

    winners, pairs = np.array([run() for _ in range(runs)]), list(itertools.combinations(range(runs), 2))
    outcomes = _both_sides(game, encode_weights(winners @ padding), pairs, random)
    return winners[best_of(range(runs), np.repeat(_pairs(pairs), 2, axis=0), outcomes)]


def _pairs(pairs: Sequence[tuple[int, int]]) -> NDArray[np.int64]:
    return np.array(pairs, np.int64).reshape(-1, 2)


def _both_sides(game: Game, players: Genes, pairs: Sequence[tuple[int, int]], random: np.random.Generator) -> Genes:
    seeds = random.integers(2**64, size=len(pairs), dtype=np.uint64).repeat(2)
    return play_pairs(game, players, np.repeat(_pairs(pairs), 2, axis=0), np.arange(len(seeds)) % 2, 0, seeds)


def by_repeat(played: pd.DataFrame, by: str) -> pd.DataFrame:
    """A row for each whole experiment.

    `wins` is the diagonal of Figure 5.2, out of 32. `at_home` is the champions' mean result against the other three in
    their own games, which is 0.5 if being trained for a game counts for nothing, however unequal the champions are.
    `stand_offs` is the share of draws when a champion meets itself.
    """
    games = played["wins"] + played["draws"] + played["losses"]
    opponent = played["opponent"]
    measures = played[[by, "game"]].assign(
        wins=played["wins"].where(opponent.isin(paper.FINALISTS)),
        at_home=((played["wins"] + played["draws"] / 2) / games).where(opponent.str.startswith("CHAMP")),
        stand_offs=(played["draws"] / games).where(opponent == "itself"),
    )
    totals = measures.groupby([by, "game"], sort=False).agg({"wins": "sum", "at_home": "mean", "stand_offs": "mean"})
    return totals.reset_index().rename(columns={"game": "repeat"})


def mean_wins(repeats: pd.DataFrame) -> pd.DataFrame:
    """Each reading's mean wins. Two repeats say little of their own spread, so the interval pools all readings'."""
    groups = repeats.groupby("reading", sort=False)["wins"]
    summary, freedom = groups.agg(value="mean", n="size").reset_index(), len(repeats) - groups.ngroups
    squares = ((repeats["wins"] - groups.transform("mean")) ** 2).sum()
    half = special.stdtrit(freedom, 0.975) * np.sqrt(squares / freedom / summary["n"]) if freedom else np.inf
    return summary.assign(low=summary["value"] - half, high=summary["value"] + half)


def effects(repeats: pd.DataFrame, chosen: Mapping[int, Reading], column: str) -> pd.DataFrame:
    """The mean of a column of `by_repeat` over the readings that make each choice. A reading is one sample."""
    means = repeats.groupby("reading")[column].mean()
    rows = [
        (point.name, choice, means[n])
        for point in POINTS
        for choice in point.choices
        for n in means.index
        if chosen[n][point.name] == choice
    ]
    return stats.summarise(pd.DataFrame(rows, columns=["point", "choice", column]), ["point", "choice"], column)


def against_random(played: pd.DataFrame) -> pd.DataFrame:
    """For each member's three games, the champions' mean result against the random player."""
    games = played[(played["opponent"] == "RANDOM") & (played["war_game"] != "SIMPLE")]
    results = games.assign(result=(games["wins"] + games["draws"] / 2) / RANDOM_GAMES)
    return results.groupby(["war_game", "member"], sort=False, as_index=False)["result"].mean()
