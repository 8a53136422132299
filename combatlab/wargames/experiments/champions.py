"""The paper's experiment (section 5), repeated from many seeds, and the tests that its champions then face.

The sample in every estimate is the repeats: each one is a whole evolution with its own champions and its own openings.
"""

import functools
import itertools
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from combatlab.lab import stats
from combatlab.lab.jobs import Job, Play
from combatlab.wargames import evolution
from combatlab.wargames.evolution import FOUNDERS, Training, agents_in, evolution_job
from combatlab.wargames.games import Player, match_job
from combatlab.wargames.paper import CHAMPIONS, FINALISTS
from combatlab.wargames.players.extra.search import Search
from combatlab.wargames.players.war import ADVISORS, Agent, load_agent
from combatlab.wargames.rules.definition import GAMES, load_game
from combatlab.wargames.settings import GA, VARIANTS, Evolution

SETUP = "the setup"
STARTS = SETUP, "random openings"
CURVE_GAMES = 10  # for each run, checkpoint and opponent

Champions = Mapping[tuple[str, str], list[Agent]]  # by variant and game, a champion for each repeat
Pairing = tuple[Player, Player, Mapping[str, object]]  # two players, and labels for their games


class Contest(list[Job]):
    """Jobs of labelled pairings. Playing them gives a row for each game, with its labels and its `result`."""

    def __init__(self, seed: int) -> None:
        self.seed = seed

    def add(self, name: str, game: str, pairings: Sequence[Pairing], games: int, opening: int = 1) -> None:
        labels: dict[str, object] = {"war_game": game, "result": _result}
        for label in pairings[0][2]:
            labels[label] = functools.partial(_by_pairing, np.array([row[label] for *_, row in pairings]))
        pairs = [(player, opponent) for player, opponent, _ in pairings]
        self.append(match_job(f"{name} {game}", load_game(game), pairs, games, opening, self.seed, labels, False))

    def play(self, play_jobs: Play, title: str) -> pd.DataFrame:
        """How released notebooks play them."""
        return play_jobs(self, title)


def _result(rows: pd.DataFrame) -> pd.Series:
    return rows["half_points"] / 2


def _by_pairing(labels: NDArray[Any], rows: pd.DataFrame) -> NDArray[Any]:
    return labels[rows["pairing"]]


def training(settings: Evolution, variant: str) -> Training:
    return Training(generations=settings.generations, weight_range=settings.weight_range, **VARIANTS[variant])


def evolution_jobs(settings: Evolution) -> list[Job]:
    return [
        evolution_job(
            f"evolution {variant} {game}",
            load_game(game),
            training(settings, variant),
            settings.repeats * settings.runs,
            settings.seed,
            {"variant": variant, "war_game": game},
        )
        for variant in settings.variants
        for game in GAMES
    ]


def play_off_jobs(history: pd.DataFrame, settings: Evolution) -> list[Job]:
    return [
        job
        for (variant, game), runs in history.groupby(["variant", "war_game"], sort=False)
        for job in evolution.play_off_jobs(
            f"play-off {variant} {game}",
            load_game(game),
            runs,
            settings.runs,
            settings.seed,
            {"variant": variant, "war_game": game},
        )
    ]


def winners(history: pd.DataFrame, play_offs: pd.DataFrame, settings: Evolution) -> Champions:
    games = dict(list(play_offs.groupby(["variant", "war_game"])))
    return {
        labels: evolution.play_off_winners(runs, settings.runs, games[labels])
        for labels, runs in history.groupby(["variant", "war_game"], sort=False)
    }


def cure_jobs(settings: Evolution, repeats: int) -> list[Job]:
    """A run of each cure for each repeat and game, on as many games as lie behind a champion of the GA."""
    games = settings.runs * training(settings, GA).games
    return [
        evolution.cure_job(
            f"cure {cure} {game}",
            load_game(game),
            cure,
            games,
            repeats,
            settings.seed,
            {"variant": cure, "war_game": game},
        )
        for cure, game in itertools.product(evolution.CURES, GAMES)
    ]


def cured(runs: pd.DataFrame) -> Champions:
    return {labels: agents_in(rows) for labels, rows in runs.groupby(["variant", "war_game"], sort=False)}


def _finalists(champions: Champions, variant: str, repeat: int) -> dict[str, Agent]:
    return {"AGENT1": load_agent("AGENT1")} | {CHAMPIONS[game]: champions[variant, game][repeat] for game in GAMES}


def cross_play(champions: Champions, settings: Evolution) -> Contest:
    """Each repeat's five finalists in each game, from both starts: all ten pairs for the paper's GA, and the home
    champion's four for the other variants."""
    contest = Contest(settings.seed)
    for variant in settings.variants:
        finalists = [_finalists(champions, variant, repeat) for repeat in range(settings.repeats)]
        for game, (opening, start) in itertools.product(GAMES, enumerate(STARTS)):
            names = sorted(FINALISTS, key=lambda name: name != CHAMPIONS[game])
            pairs = list(itertools.combinations(names, 2))[: None if variant == GA else len(names) - 1]
            pairings = [
                (agents[a], agents[b], {"variant": variant, "start": start, "repeat": n, "player": a, "opponent": b})
                for n, agents in enumerate(finalists)
                for a, b in pairs
            ]
            contest.add(f"finals {variant} {start}", game, pairings, settings.games if opening else 2, opening)
    return contest


def against_the_ga(champions: Champions, settings: Evolution, starts: Sequence[str] = STARTS) -> Contest:
    """Each variant's champions against those of the paper's GA, in their own game.

    A champion meets the next repeat's, since variants of one repeat start from the same random numbers.
    """
    contest = Contest(settings.seed)
    for (variant, game), start in itertools.product(champions, starts):
        rivals, opening = champions[GA, game], STARTS.index(start)
        pairings = [
            (agent, rivals[(n + 1) % len(rivals)], {"variant": variant, "start": start, "repeat": n})
            for n, agent in enumerate(champions[variant, game])
        ]
        contest.add(f"duel {variant} {start}", game, pairings, settings.games if opening else 2, opening)
    return contest


def learning_curves(history: pd.DataFrame, settings: Evolution) -> Contest:
    """The best agent of each run at each checkpoint, against the two founders, from random openings."""
    contest, founders = Contest(settings.seed), [load_agent(name) for name in FOUNDERS]
    for (variant, game), rows in history.groupby(["variant", "war_game"], sort=False):
        if training(settings, variant).games == training(settings, GA).games:
            pairings = [
                (
                    agent,
                    founder,
                    {"variant": variant, "repeat": run // settings.runs, "generation": age, "opponent": founder.name},
                )
                for agent, run, age in zip(agents_in(rows), rows["game"], rows["generation"], strict=True)
                for founder in founders
            ]
            contest.add(f"curve {variant}", game, pairings, min(CURVE_GAMES, settings.games))
    return contest


def against_search(champions: Champions, settings: Evolution) -> Contest:
    """The GA's champions against search guided by AGENT1 at each budget, and guided by themselves at the middle one."""
    contest, budgets = Contest(settings.seed), sorted(set(settings.playouts))
    searches = [(playouts, "AGENT1") for playouts in budgets] + [(budgets[len(budgets) // 2], "the champion")]
    for game, (playouts, guide) in itertools.product(GAMES, searches):
        pairings = [
            (
                agent,
                Search(playouts, guide if guide == "AGENT1" else agent),
                {"repeat": n, "playouts": playouts, "guide": guide},
            )
            for n, agent in enumerate(champions[GA, game])
        ]
        contest.add(f"champions against search {playouts} {guide}", game, pairings, settings.search_games)
    return contest


def over_repeats(results: ArrayLike) -> stats.Estimate:
    """`stats.mean` of a result for each repeat, kept within 0 and 1; `stats.win_ratio` if they are all the same."""
    values = np.asarray(results, dtype=float)
    if np.ptp(values) == 0:
        return stats.win_ratio(values)
    value, low, high, n = stats.mean(values)
    return stats.Estimate(value, max(low, 0.0), min(high, 1.0), n)


def summarise(played: pd.DataFrame, by: Iterable[str], column: str = "result") -> pd.DataFrame:
    keys = list(by)
    by_repeat = played.groupby([*keys, "repeat"], sort=False, as_index=False)[column].mean()
    return stats.summarise(by_repeat, keys, column, over_repeats)


def from_both_sides(played: pd.DataFrame) -> pd.DataFrame:
    """Each game twice: as its player saw it, and as its opponent did."""
    turned = played.assign(player=played["opponent"], opponent=played["player"], result=1 - played["result"])
    return pd.concat([played, turned], ignore_index=True)


def at_home(played: pd.DataFrame) -> pd.DataFrame:
    """The games of each game's own champion."""
    return played[played["player"] == played["war_game"].map(CHAMPIONS)]


def finals(played: pd.DataFrame) -> pd.DataFrame:
    """Figure 5.2 for each repeat: the wins of each finalist in the home champion's eight games from the setup."""
    games = from_both_sides(at_home(stats.select(played, variant=GA, start=SETUP)))
    wins = games.assign(wins=games["result"] == 1).pivot_table("wins", ["repeat", "war_game"], "player", "sum")
    index = pd.MultiIndex.from_product([sorted(set(games["repeat"])), GAMES], names=["repeat", "game"])
    return wins.reindex(index=index, columns=list(FINALISTS)).rename_axis(columns=None).astype(int)


def home_wins(tables: pd.DataFrame) -> pd.DataFrame:
    """The diagonal of each repeat's `finals`: a row for each repeat and a column for each game."""
    return pd.DataFrame({game: tables.xs(game, level="game")[CHAMPIONS[game]] for game in GAMES})


def gains(curves: pd.DataFrame) -> pd.DataFrame:
    """The last generation's result against the founders less the first's, paired by repeat."""
    by_age = curves.pivot_table("result", ["variant", "war_game", "repeat"], "generation", sort=False)
    gain = (by_age[by_age.columns.max()] - by_age[1]).rename("gain").reset_index()
    return stats.summarise(gain, ["variant", "war_game"], "gain")


def leanings(champions: Champions) -> pd.DataFrame:
    """The share of the GA's champions on which each advisor pulls in its positive direction.

    A group's weight can turn all its advisors round, so their own signs alone say nothing.
    """
    shares = {}
    for game in GAMES:
        signs = np.sign(pd.DataFrame([agent.weights for agent in champions[GA, game]], columns=list(ADVISORS)))
        shares[game] = {
            advisor: (signs[advisor] * signs.get(advisor.partition(".")[0] + ".weight", 1) > 0).mean()
            for advisor in ADVISORS
            if not advisor.endswith(".weight")
        }
    return pd.DataFrame(shares).rename_axis("advisor")


def first_champions(champions: Champions) -> dict[str, Agent]:
    """The first repeat's champions, under the paper's names."""
    return {name: Agent(name, champions[GA, game][0].weights) for game, name in CHAMPIONS.items()}


def budget(settings: Evolution) -> pd.DataFrame:
    """The games that each variant's training takes, without its play-offs."""
    runs = settings.repeats * settings.runs * len(GAMES)
    games = pd.Series({variant: training(settings, variant).games for variant in settings.variants})
    return pd.DataFrame({"runs": runs, "games a run": games, "games": runs * games}).rename_axis("variant")
