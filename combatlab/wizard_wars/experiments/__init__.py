"""The experiments as jobs, and their summaries."""
