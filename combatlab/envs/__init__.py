"""The four games as environments for learners: PettingZoo's for several agents, and Gymnasium's for one."""

from importlib.util import find_spec
from typing import Any

from combatlab.lab.errors import InputError, check_choice

__all__ = ["make"]

# Each game, and the opponent that `gymnasium.make("combatlab/<game>-v0")` gives unless it is told another.
GAMES = {"abstract_combat": "NOK", "wizard_wars": "script", "wargames": "AGENT1", "robocode": "SpinBot"}


class MissingExtra(InputError, ImportError):
    """PettingZoo or Gymnasium is not installed."""


def make(name: str, opponent: Any = None, **options: Any) -> Any:
    """A PettingZoo environment of one of the four games, or a Gymnasium environment against `opponent`.

    name: "wizard_wars" and "wargames" are played in turns (an `AECEnv`), and "abstract_combat" and "robocode" at once
        (a `ParallelEnv`).
    opponent: a built-in player, or a function from a state to an action. In Robocode, a robot or a list of robots.
    options: those of the game's `new_game` and `built_in`. Robocode takes `starts` and, without an opponent, `robots`,
        in which each None is an agent. All take `render_mode="ansi"`, and a `seed` for a first `reset` that gives none.
        Against an opponent, `seat` is 0 or 1; by default it is drawn for each game.
    """
    name = check_choice("game", name.replace("-", "_") if isinstance(name, str) else name, GAMES)
    if not (find_spec("gymnasium") and find_spec("pettingzoo")):
        cure = "install the extra combatlab[envs], as in pip install '.[envs]'"
        raise MissingExtra(f"environments need pettingzoo and gymnasium: {cure}")

    if name == "robocode":
        from combatlab.envs import arena

        for option in options:
            check_choice("option", option, ["starts", "render_mode", "seed", *["robots"] * (opponent is None)])
        return arena.Arena(**options) if opponent is None else arena.Gladiator(opponent, **options)

    from combatlab.envs import two_sided

    if opponent is not None:
        return two_sided.AgainstOpponent(name, opponent, **options)
    return (two_sided.AtOnce if name == "abstract_combat" else two_sided.InTurns)(name, **options)


if find_spec("gymnasium"):  # else `make` says what to install
    import gymnasium

    for _name, _opponent in GAMES.items():
        gymnasium.register(f"combatlab/{_name}-v0", f"{__name__}:make", kwargs={"name": _name, "opponent": _opponent})
