"""Four papers on game combat, replicated by really playing the games."""

__version__ = "0.3.0"
