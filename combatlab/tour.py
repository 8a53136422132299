"""The parameters and the playthings of the tour, which visits all four studies."""

import matplotlib.pyplot as plt
import numpy as np

from combatlab import abstract_combat, point_costs
from combatlab.abstract_combat import pictures
from combatlab.lab import stats, style
from combatlab.lab.settings import Settings


class Tour(Settings):
    paper = "tour"
    notebook = "00_tour"


def draw_battle(defence: str, seed: int) -> None:
    """The first rounds of alpha-beta against a random player, a marine and a tank each."""
    rounds = abstract_combat.transcript("AB", "RAND", nodes=5000, team="2v2", defence=defence, seed=seed)
    figure, ax = plt.subplots(figsize=(min(14, 1.75 * rounds["round"].max()), 2.3))
    pictures.battle(rounds[rounds["round"] <= 8], ax)
    style.legend_below(figure)


def draw_balance(knight: float, seed: int) -> None:
    """The Crown's win rate against the Horde when only the Knight's price is in doubt; it is worth 12."""
    worth = {"Crown": {"Archer": 4, "Pikeman": 5, "Knight": 12}, "Horde": {"Goblin": 2, "Wolf": 6, "Troll": 15}}

    def win_rate(price: float) -> stats.Estimate:
        costs = {**worth["Crown"], **worth["Horde"], "Knight": price}
        games = point_costs.play_games(point_costs.BlackBox(worth), 1000, costs, budget=60, seed=seed)
        return stats.win_ratio(np.where(games.first_faction == "Crown", games.result, 1 - games.result)).percent()

    prices, chosen = np.arange(6, 21), win_rate(knight)
    rates, low, high, _ = np.array([win_rate(float(price)) for price in prices]).T
    _, ax = plt.subplots(figsize=(6, 3))
    ax.plot(prices, rates)
    ax.fill_between(prices, low, high, alpha=0.25, linewidth=0)
    ax.plot(knight, chosen.value, "o", color=style.VERMILION, markersize=9)
    ax.axhline(50, color=style.GREY, linewidth=0.8)
    loss = point_costs.balance_loss([chosen.value])
    ax.set(
        xlabel="the Knight's price", ylabel="the Crown's win rate (%)", title=f"Balance Loss at {knight:g}: {loss:.1f}"
    )
