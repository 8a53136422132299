"""The jobs that the black-box notebooks play."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from combatlab.lab.jobs import Job
from combatlab.point_costs import paper
from combatlab.point_costs.estimators.methods import ESTIMATORS, PAPER_ESTIMATORS
from combatlab.point_costs.experiments.runs import (
    AS_LOSSES,
    NEARLY_TRUE,
    PLAIN,
    RANDOM_RULES,
    TRAININGS,
    TRUE,
    TUNED,
    UNCOSTED,
    WRONG,
    WRONG_TUNED,
    best_list_runs,
    estimator_runs,
)
from combatlab.point_costs.rules.black_box import OUTCOMES
from combatlab.point_costs.settings import BetterCosts, BlackBoxSettings, Stochastic, Variance


def _job(
    name: str,
    settings: BlackBoxSettings,
    runs: int,
    rules: dict[str, Any],
    labels: dict[str, Any],
    function: Callable[..., pd.DataFrame] = estimator_runs,
    **parameters: Any,
) -> Job:
    parameters = {
        "rules": {"red": settings.red, "blue": settings.blue, "draw_range": settings.draw_range, **rules},
        "training_games": settings.games,
        "test_games": settings.test_games,
        **parameters,
    }
    return Job(f"black box {name}", function, parameters, runs, settings.seed, batch=1, labels=labels)


_BOTH_READINGS = (UNCOSTED, *PAPER_ESTIMATORS, *AS_LOSSES)


def variance(settings: Variance) -> list[Job]:
    """Figure 2: more and more training games."""
    sizes = np.unique(
        np.linspace(settings.games, min(100, settings.games), settings.sizes).round().astype(int)
    ).tolist()
    rules = {"noise": settings.noise, "outcome": settings.outcome}
    return [
        _job(
            f"variance {size}",
            settings,
            settings.runs,
            rules,
            {"games": size},
            training_games=size,
            methods=_BOTH_READINGS,
        )
        for size in sizes
    ]


def other_rule_sets(settings: Variance) -> list[Job]:
    """The plain estimators at the paper's plateau, on random rule sets that fit what it says of its own."""
    games = min(settings.games, paper.PLATEAU_GAMES)
    return [
        _job(
            "other rule sets",
            settings,
            settings.rule_sets,
            {"noise": settings.noise, "outcome": settings.outcome},
            {"games": games},
            training_games=games,
            methods=(UNCOSTED, *PLAIN),
            random_rules=True,
            uncosted_loss=paper.UNCOSTED_LOSS,
        )
    ]


def stochastic(settings: Stochastic) -> list[Job]:
    """Figure 3: more and more luck."""
    return [
        _job(
            f"noise {noise}",
            settings,
            settings.runs,
            {"noise": noise, "outcome": settings.outcome},
            {"noise": noise},
            methods=_BOTH_READINGS,
        )
        for noise in np.linspace(0, settings.most_noise, settings.levels).round(6).tolist()
    ]


def learning_curves(settings: BetterCosts) -> list[Job]:
    """Our estimator beside the six, from a sixteenth of `games` to four times as many."""
    sizes = sorted({max(1, round(settings.games * 2.0**step)) for step in range(-4, 3)})
    methods = (*ESTIMATORS, TUNED, TRUE, NEARLY_TRUE)
    rules = {"noise": settings.noise}
    return [
        _job(
            f"curve {size}",
            settings,
            settings.runs,
            rules,
            {"games": size},
            training_games=size,
            methods=methods,
            rescale=True,
        )
        for size in sizes
    ]


def variants(settings: BetterCosts) -> list[Job]:
    """The same comparison with other outcome functions, other training lists and other rule sets."""
    changes: dict[str, tuple[dict[str, Any], dict[str, Any]]] = {
        **{name: ({"outcome": name}, {}) for name in OUTCOMES if name != "linear"},
        **{name: ({}, {"training": name}) for name in TRAININGS[1:]},
        RANDOM_RULES: ({}, {"random_rules": True}),
    }
    return [
        _job(
            name,
            settings,
            settings.variant_runs * (3 if name == RANDOM_RULES else 1),
            {"noise": settings.noise, **rules},
            {"variant": name},
            methods=(*ESTIMATORS, TUNED),
            rescale=True,
            **more,
        )
        for name, (rules, more) in changes.items()
    ]


def best_lists(settings: BetterCosts) -> list[Job]:
    """The best-list check, with and without a synergy that no costs can express."""
    methods = (TRUE, "ML", "LS", WRONG, WRONG_TUNED)
    return [
        _job(
            f"best list {name}",
            settings,
            settings.variant_runs,
            {"noise": settings.noise, "outcome": name},
            {"outcome": name},
            methods=methods,
            function=best_list_runs,
        )
        for name in ("linear", "synergy")
    ]
