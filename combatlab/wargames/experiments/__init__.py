"""The jobs that the notebooks play, and their summaries."""
