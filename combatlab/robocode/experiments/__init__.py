"""The battles that the notebooks play, and the summaries that are made of them."""
