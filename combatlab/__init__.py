"""Four papers on game combat, replicated by really playing the games."""

import sys

from combatlab import _aliases

__version__ = "0.3.0"

sys.meta_path.insert(0, _aliases.Finder())
