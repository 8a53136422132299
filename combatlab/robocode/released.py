"""What only the notebooks of version 0.2.0 call."""

import pandas as pd

from combatlab.lab.tables import grid


def estimates_table(summary: pd.DataFrame) -> pd.DataFrame:
    return grid(
        summary,
        "variant",
        "opponent",
        texts=[f"{r.value:.1f} ± {(r.high - r.low) / 2:.1f}" for r in summary.itertuples()],
    )
