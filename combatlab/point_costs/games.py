"""The black-box experiments. Their unit of work is a run: play training games, fit costs, test them on fresh games."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from combatlab.lab.errors import InputError
from combatlab.lab.jobs import simulation
from combatlab.lab.seeds import game_seeds
from combatlab.point_costs.black_box import BlackBox, play_games, red_and_blue
from combatlab.point_costs.estimators import EQUILIBRATED_ESTIMATORS, PAPER_ESTIMATORS, estimate_costs
from combatlab.point_costs.lists import Lists, budget_lists, can_field
from combatlab.point_costs.matches import DRAW, Floats, Matches, balance_loss
from combatlab.point_costs.model import fit_model
from combatlab.point_costs.pricing.metagame import best_list
from combatlab.point_costs.pricing.search import tune_factions

BUDGET = 1.0  # the paper's 100 points, divided by 100 to suit the raw weights
# The equilibrated estimators when a pair of lists that never met counts as a loss for the first side, not as a draw.
AS_LOSSES = tuple(f"{name}0" for name in EQUILIBRATED_ESTIMATORS)
TRAININGS = ("random lists", "biased lists", "equal points", "uneven points")

_WRONG_BY = 0.25  # the standard deviation of the log of a wrong price
_TUNING_ROUNDS = 5
_SEARCH_GAMES = 20_000
_MOST_UNITS = 6  # equilibration solves a game between all lists seen: 3 ** 6 a side is as many as it can take
_MOST_DRAWS, _NEAR_LOSS = 200, 5


def black_box(red: Sequence[float], blue: Sequence[float], **rules: Any) -> BlackBox:
    for side, strengths in (("red", red), ("blue", blue)):
        if not 2 <= len(strengths) <= _MOST_UNITS or min(strengths) <= 0:
            raise InputError(f"{side} must hold 2 to {_MOST_UNITS} strengths above 0, such as 3,4,5,7")
    return BlackBox(red_and_blue(red, blue), **rules)


def on_budget(costs: pd.Series) -> pd.Series:
    """Scale costs so that the average training list, two of each of a faction's units, costs the budget.

    The paper's raw weights come out near this scale by themselves.
    """
    return costs * BUDGET / (costs.sum() or 1)


def off_by(box: BlackBox, spread: float, seed: int) -> pd.Series:
    """The true strengths as costs, each wrong by a factor whose log has this standard deviation."""
    return on_budget(box.strengths * np.random.default_rng(seed).lognormal(0, spread, len(box.strengths)))


def _training_games(box: BlackBox, games: int, training: str, seed: int) -> Matches:
    if training == "random lists":
        return play_games(box, games, seed=seed, stream="training")
    if training == "biased lists":  # players who favour the strong units
        bias = (box.strengths / box.strengths.mean()) ** 2
        return play_games(box, games, bias=bias, seed=seed, stream="training")
    prices = off_by(box, _WRONG_BY, seed)
    if training == "equal points":
        return play_games(box, games, prices, seed=seed, stream="training")
    parts, sizes = [], [len(units) for units in box.factions.values()]
    budgets = np.random.default_rng(seed).uniform(0.8, 1.2, (10, len(box.factions)))
    for part, budget in enumerate(budgets[:games]):
        share = len(range(part, games, len(budgets)))
        parts.append(play_games(box, share, prices / np.repeat(budget, sizes), seed=seed, stream=f"training {part}"))
    return Matches.join(parts)


def _ours(box: BlackBox, matches: Matches) -> pd.Series:
    if len(matches) < 2 or (matches.result == DRAW).all():
        return 0 * box.strengths
    model = fit_model(matches, independent=True)  # each game of the black box has luck of its own
    return on_budget(pd.Series(model.costs(), box.strengths.index))


def _tuned(box: BlackBox, costs: pd.Series, games: int, seed: int) -> pd.Series:
    def play(prices: pd.Series, round_: int) -> Matches:
        return play_games(box, max(1, games // _TUNING_ROUNDS), prices, seed=seed, stream=f"tuning {round_}")

    factions = {name: list(units) for name, units in box.factions.items()}
    return tune_factions(costs, factions, play, _TUNING_ROUNDS) if usable(box, costs) else costs


def fit_costs(box: BlackBox, matches: Matches, methods: Sequence[str], seed: int) -> pd.DataFrame:
    """A column of costs for each of `methods`: estimators, and yardsticks such as the true strengths."""
    costs = estimate_costs(matches, [name for name in methods if name in PAPER_ESTIMATORS])
    costs = costs.join(estimate_costs(matches, [name[:-1] for name in methods if name in AS_LOSSES], 0).add_suffix("0"))
    half = len(matches) // 2
    others = {
        "ML": lambda: _ours(box, matches),
        "ML tuned": lambda: _tuned(box, _ours(box, matches[: len(matches) - half]), half, seed),
        "true": lambda: on_budget(box.strengths),
        "true ±0.5%": lambda: off_by(box, 0.005, seed),
        "wrong": lambda: off_by(box, _WRONG_BY, seed),
        "wrong, tuned": lambda: _tuned(box, off_by(box, _WRONG_BY, seed), len(matches), seed),
    }
    costs = costs.assign(**{name: fit() for name, fit in others.items() if name in methods})
    return costs[[name for name in methods if name != "uncosted"]]


def usable(box: BlackBox, costs: pd.Series) -> bool:
    """Whether every faction can buy a list."""
    return all(can_field(costs.iloc[columns], BUDGET) for columns in box.columns)


def judge_costs(box: BlackBox, costs: pd.Series | None, games: int, seed: int) -> dict[str, float]:
    """Red's score in per cent on fresh games, the Balance Loss, and the costs' error. All are NaN for a failed fit."""
    if costs is not None and not usable(box, costs):
        return dict.fromkeys(("red_score", "balance_loss", "mse"), np.nan)
    played = play_games(box, games, costs, budget=BUDGET, seed=seed, stream="test")
    score = 100 * float(np.where(played.first_faction == "Red", played.result, 1 - played.result).mean())
    mse = np.nan if costs is None else ((costs / costs.max() - box.strengths / box.strengths.max()) ** 2).mean()
    return {"red_score": round(score, 4), "balance_loss": round(balance_loss([score]), 4), "mse": round(mse, 7)}


def numbered_runs(runs: range, seed: int) -> Iterator[tuple[int, int]]:
    """Each run with its seed."""
    return zip(runs, (game_seeds(seed, runs, "runs") >> np.uint64(1)).tolist(), strict=True)


def _drawn_box(rules: Mapping[str, Any], generator: np.random.Generator, loss: float | None, seed: int) -> BlackBox:
    tried = []
    for _ in range(_MOST_DRAWS):
        box = black_box(**{**rules, **{side: generator.uniform(1, 10, len(rules[side])) for side in ("red", "blue")}})
        if loss is None:
            return box
        uncosted = judge_costs(box, None, 2000, seed + 1)
        tried.append((abs(np.sign(50 - uncosted["red_score"]) * uncosted["balance_loss"] - loss), box))
        if tried[-1][0] <= _NEAR_LOSS:
            break
    return min(tried, key=lambda each: each[0])[1]


@simulation("point_costs.estimator_runs", version=2)
def estimator_runs(
    runs: range,
    seed: int,
    rules: Mapping[str, Any],
    training_games: int,
    test_games: int,
    methods: Sequence[str],
    training: str = TRAININGS[0],
    random_rules: bool = False,
    rescale: bool = False,
    uncosted_loss: float | None = None,
    judge: Callable[..., dict[str, float]] = judge_costs,
) -> pd.DataFrame:
    """A row per run and method. Within a run, all methods share their training games and their test seeds.

    With `rescale` the paper's raw weights are scaled as ours are, so that no method loses by its scale alone.
    With `uncosted_loss`, random rules are drawn again until blue is ahead by about that much.
    """
    rows = []
    for run, run_seed in numbered_runs(runs, seed):
        generator = np.random.default_rng([run_seed, 1])
        box = _drawn_box(rules, generator, uncosted_loss, run_seed) if random_rules else black_box(**rules)
        costs = fit_costs(box, _training_games(box, training_games, training, run_seed), methods, run_seed)
        costs = costs.apply(on_budget) if rescale else costs
        for name in methods:
            rows.append({"game": run, "method": name, **judge(box, costs.get(name), test_games, run_seed)})
    return pd.DataFrame(rows)


def _scores(box: BlackBox, ours: Floats, theirs: Floats, seed: int, stream: str) -> Floats:
    """Our results, with the first seat in even games."""
    leading = np.arange(len(ours)) % 2 == 0
    first, second = np.where(leading[:, None], ours, theirs), np.where(leading[:, None], theirs, ours)
    results = box.results(first, second, game_seeds(seed, range(len(ours)), stream))
    return np.where(leading, results, 1 - results)


def _best_against_random(box: BlackBox, costs: pd.Series, side: int, games: int, seed: int) -> tuple[Floats, float]:
    """A faction's best list, once for each of the games, and its score in per cent."""
    own, other = box.columns[side], box.columns[1 - side]
    units = np.eye(len(costs))  # a faction's list times its rows of this has a column for every unit

    def play(lists: Lists, stage: int) -> Floats:
        seeds = game_seeds(seed, range(len(lists)), f"opponents {side} {stage}")
        opponents = budget_lists(seeds, costs.iloc[other], BUDGET) @ units[other]
        return _scores(box, lists @ units[own], opponents, seed, f"search {side} {stage}")

    best = best_list(costs.iloc[own], BUDGET, play, _SEARCH_GAMES, max(2, games), seed=seed)
    return np.tile(best.counts, (games, 1)) @ units[own], best.win_rate


def _judge_best_lists(box: BlackBox, costs: pd.Series, games: int, seed: int) -> dict[str, float]:
    columns, found = ("best_red", "best_blue", "best_list", "best_against_best"), [np.nan] * 4
    if usable(box, costs):
        red, red_score = _best_against_random(box, costs, 0, games, seed)
        blue, blue_score = _best_against_random(box, costs, 1, games, seed)
        duel = balance_loss([100 * _scores(box, red, blue, seed, "duel").mean()])
        found = [red_score, blue_score, max(red_score, blue_score), duel]
    return judge_costs(box, costs, games, seed) | dict(zip(columns, np.round(found, 4), strict=True))


@simulation("point_costs.best_list_runs", version=2)
def best_list_runs(runs: range, seed: int, **options: Any) -> pd.DataFrame:
    """`estimator_runs`, with how each faction's best list scores against random lists, and against the other's."""
    return estimator_runs(runs, seed, **options, rescale=True, judge=_judge_best_lists)
