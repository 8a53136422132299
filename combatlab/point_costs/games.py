"""The black-box experiments. Their unit of work is a run: play training games, fit costs, test them on fresh games."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from combatlab.lab.errors import InputError
from combatlab.lab.jobs import Job, simulation
from combatlab.lab.seeds import game_seeds
from combatlab.point_costs.black_box import BlackBox, faction_columns, play_games, red_and_blue
from combatlab.point_costs.estimators import EQUILIBRATED_ESTIMATORS, PAPER_ESTIMATORS, estimate_costs
from combatlab.point_costs.lists import Lists, budget_lists, can_field
from combatlab.point_costs.matches import DRAW, Floats, Matches, balance_loss
from combatlab.point_costs.model import fit_model
from combatlab.point_costs.pricing.metagame import best_list
from combatlab.point_costs.pricing.search import tune_factions

BUDGET = 1.0  # the paper's 100 points, divided by 100 to suit the raw weights
# The equilibrated estimators when a pair of lists that never met counts as a loss for the first side, not as a draw.
AS_LOSSES = tuple(f"{name}0" for name in EQUILIBRATED_ESTIMATORS)
UNCOSTED, TRUE, NEARLY_TRUE, TUNED = "uncosted", "true", "true ±0.5%", "ML tuned"
WRONG, WRONG_TUNED = "wrong", "wrong, tuned"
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
    budgets = np.random.default_rng(seed).uniform(0.8, 1.2, (10, len(box.factions)))
    sizes = [len(units) for units in box.factions.values()]
    parts = [
        play_games(box, len(rows), prices / np.repeat(budget, sizes), seed=seed, stream=f"training {part}")
        for part, (rows, budget) in enumerate(zip(np.array_split(np.arange(games), 10), budgets, strict=True))
        if len(rows)
    ]
    return Matches.join(parts)


def _ours(box: BlackBox, matches: Matches) -> pd.Series:
    if len(matches) < 2 or (matches.result == DRAW).all():
        return 0 * box.strengths
    costs = fit_model(matches, independent=True).costs()  # each game of the black box has luck of its own
    return on_budget(pd.Series(costs / (costs @ matches.average_list()), box.strengths.index))


def _tuned(box: BlackBox, costs: pd.Series, games: int, seed: int) -> pd.Series:
    def play(prices: pd.Series, round_: int) -> Matches:
        return play_games(box, max(1, games // _TUNING_ROUNDS), prices, seed=seed, stream=f"tuning {round_}")

    factions = {name: list(units) for name, units in box.factions.items()}
    return tune_factions(costs, factions, play, _TUNING_ROUNDS) if usable(box, costs) else costs


def fit_costs(box: BlackBox, matches: Matches, methods: Sequence[str], seed: int) -> pd.DataFrame:
    """A column of costs for each of `methods`: estimators, and the yardsticks named at the top of this module."""
    costs = estimate_costs(matches, [name for name in methods if name in PAPER_ESTIMATORS])
    costs = costs.join(estimate_costs(matches, [name[:-1] for name in methods if name in AS_LOSSES], 0).add_suffix("0"))
    half = len(matches) // 2
    others = {
        "ML": lambda: _ours(box, matches),
        TUNED: lambda: _tuned(box, _ours(box, matches[: len(matches) - half]), half, seed),
        TRUE: lambda: on_budget(box.strengths),
        NEARLY_TRUE: lambda: off_by(box, 0.005, seed),
        WRONG: lambda: off_by(box, _WRONG_BY, seed),
        WRONG_TUNED: lambda: _tuned(box, off_by(box, _WRONG_BY, seed), len(matches), seed),
    }
    costs = costs.assign(**{name: fit() for name, fit in others.items() if name in methods})
    return costs[[name for name in methods if name != UNCOSTED]]


def usable(box: BlackBox, costs: pd.Series) -> bool:
    """Whether every faction can buy a list."""
    return all(can_field(costs.iloc[columns], BUDGET) for columns in faction_columns(box))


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
        rows += [
            {"game": run, "method": name, **judge_costs(box, costs.get(name), test_games, run_seed)} for name in methods
        ]
    return pd.DataFrame(rows)


def runs_job(
    name: str,
    runs: int,
    seed: int,
    labels: Mapping[str, Any],
    function: Callable[..., Any] = estimator_runs,
    **options: Any,
) -> Job:
    """Runs as a job; `options` are those of `function`."""
    black_box(**options["rules"])  # refuses bad rules before any run starts
    return Job(f"black box {name}", function, options, runs, seed, batch=1, labels=labels)


def _scores(box: BlackBox, ours: Floats, theirs: Floats, seed: int, stream: str) -> Floats:
    """Our results, with the first seat in even games."""
    leading = np.arange(len(ours)) % 2 == 0
    first, second = np.where(leading[:, None], ours, theirs), np.where(leading[:, None], theirs, ours)
    results = box.results(first, second, game_seeds(seed, range(len(ours)), stream))
    return np.where(leading, results, 1 - results)


def _best_against_random(box: BlackBox, costs: pd.Series, side: int, games: int, seed: int) -> tuple[Floats, float]:
    own, other = faction_columns(box)[side], faction_columns(box)[1 - side]
    units = np.eye(len(costs))  # a faction's list times its rows of this has a column for every unit

    def play(lists: Lists, stage: int) -> Floats:
        seeds = game_seeds(seed, range(len(lists)), f"opponents {side} {stage}")
        opponents = budget_lists(seeds, costs.iloc[other], BUDGET) @ units[other]
        return _scores(box, lists @ units[own], opponents, seed, f"search {side} {stage}")

    best = best_list(costs.iloc[own], BUDGET, play, _SEARCH_GAMES, max(2, games), seed=seed)
    return np.array([best.counts]) @ units[own], best.win_rate


@simulation("point_costs.best_list_runs", version=2)
def best_list_runs(
    runs: range, seed: int, rules: Mapping[str, Any], training_games: int, test_games: int, methods: Sequence[str]
) -> pd.DataFrame:
    """A row per run and method: how each faction's best list scores against random lists, and against the other's."""
    rows, box = [], black_box(**rules)
    for run, run_seed in numbered_runs(runs, seed):
        matches = _training_games(box, training_games, TRAININGS[0], run_seed)
        for name, costs in fit_costs(box, matches, methods, run_seed).apply(on_budget).items():
            row = dict.fromkeys(("best_red", "best_blue", "best_list", "best_against_best"), np.nan)
            if usable(box, costs):
                lists, rates = zip(
                    *(_best_against_random(box, costs, side, test_games, run_seed) for side in (0, 1)), strict=True
                )
                red, blue = (np.repeat(each, test_games, axis=0) for each in lists)
                duel = balance_loss([100 * _scores(box, red, blue, run_seed, "duel").mean()])
                row = dict(zip(row, np.round([*rates, max(rates), duel], 4), strict=True))
            rows.append({"game": run, "method": name, **judge_costs(box, costs, test_games, run_seed), **row})
    return pd.DataFrame(rows)
