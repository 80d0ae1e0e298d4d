"""From an argument as a key stores it to the value that a learner's function receives.

0.2                               itself
{"data": "clinics"}               the lesson's data ("visits" likewise)
{"data": "clinics", "seed": 7}    simulated data of that shape
{"csv": "..."}                    an instructor's own table
{"csv": "...", "seed": 7}         a random share of its rows
"""

import io
from functools import lru_cache
from typing import Any

import depdata

DATA_SETS = ("clinics", "visits")
SHARE_OF_ROWS = 0.8


def build(argument: Any) -> Any:
    """A table is always a fresh copy, so a function may change it."""
    return _table(**argument).copy() if isinstance(argument, dict) else argument


@lru_cache(maxsize=64)
def _table(data: str = "", csv: str = "", seed: int | None = None) -> Any:
    if data and seed is None:
        return getattr(depdata, f"load_{data}")()
    if data:
        return getattr(depdata, f"simulate_{data}")(seed)

    import pandas as pd  # here, so that a process that only judges never loads it

    table = pd.read_csv(io.StringIO(csv))
    if seed is None:
        return table
    return table.sample(frac=SHARE_OF_ROWS, random_state=seed).sort_index(ignore_index=True)
