"""The black-box experiments: their runs, their jobs and their summaries."""
