"""The name by which users' copies of the notebooks may import `summaries`."""

from combatlab.wizard_wars.summaries import *  # noqa: F403
