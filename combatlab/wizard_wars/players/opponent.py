"""The opponent model that a seat has chosen."""

from typing import Any

from combatlab.wizard_wars.players.author_script import play_author_script
from combatlab.wizard_wars.players.script import play_script
from combatlab.wizard_wars.players.seat import AUTHOR_SCRIPT, Seat
from combatlab.wizard_wars.rules.bits import inlined
from combatlab.wizard_wars.rules.state import Setup, State


@inlined
def script_turn(state: State, setup: Setup, seat: Seat, log: Any) -> int:
    """Play the rest of a turn; return the number of actions, which go to `log` unless it is None."""
    if seat.model == AUTHOR_SCRIPT:
        return play_author_script(state, setup, seat.mended, log)
    return play_script(state, setup, seat.model, log)
