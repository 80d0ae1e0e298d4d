"""From an argument as a key stores it to the value that a learner's function receives.

0.2                                                 itself
{"data": "ohio"}                                    what `depdata.load_ohio()` gives
{"data": "clinics", "seed": 7}                      simulated data of that shape ("visits" too)
{"table": "..."}                                    an instructor's own table
{"data": "ohio", "cluster": "child", "seed": 7}     a random part of the clusters, each whole
{..., "sample": 60, "seed": 7}                      that many clusters, simulated or not
{"table": "...", "seed": 7}                         with no cluster, a random part of the rows
{"csv": "..."}                                      an own table as version 0.1 stored it

A notebook holds each own table once, in its setup cell, and its keys refer to it by a short name.
Stored keys name their data by seed, so the sample that a seed gives must never change.
"""

import hashlib
import io
import re
from dataclasses import replace
from functools import lru_cache
from typing import Any

import depdata
from depdata.checks.keys import Key, pack, unpack

_CLUSTER_OF = {"clinics": "clinic_id", "visits": "id"}
SIMULATED = tuple(_CLUSTER_OF)
PROPORTION_SAMPLED = 0.8

_packed_tables: dict[str, str] = {}  # by short name


def build(argument: Any) -> Any:
    """The value of one argument. A table is always a fresh copy, so a function may change it."""
    return _table(**argument).copy() if isinstance(argument, dict) else argument


def pack_table(table: Any) -> str:
    """A DataFrame as one line of text, in which labels stay text and numbers stay numbers."""
    return pack(table.astype(object).where(table.notna(), None).to_dict("list"))


def unpack_table(packed: str) -> Any:
    """The DataFrame that `pack_table` was given. From now on, keys can refer to it by name."""
    _packed_tables[short_name(packed)] = packed
    return build({"table": packed})


def short_name(packed: str) -> str:
    """What a key calls a packed table."""
    return hashlib.sha256(packed.encode()).hexdigest()[:16]


def with_tables(key: Key, setup_cell: str) -> Key:
    """The key with each own table written out, for a process that has not run the setup cell."""
    tables = {short_name(text): text for text in re.findall(r'unpack_table\("(.+?)"\)', setup_cell)}

    def whole(argument: Any) -> Any:
        if isinstance(argument, dict) and argument.get("table") in tables:
            return {**argument, "table": tables[argument["table"]]}
        return argument

    return replace(key, arguments=[list(map(whole, case)) for case in key.arguments])


@lru_cache(maxsize=64)
def _table(seed: int | None = None, cluster: str = "", sample: int = 0, **source: str) -> Any:
    if seed is None:
        return _whole_table(**source)
    if source.get("data") in SIMULATED and not cluster:
        table = getattr(depdata, f"simulate_{source['data']}")(seed)
        return _some_clusters(table, _CLUSTER_OF[source["data"]], sample, seed) if sample else table
    table = _table(**source)
    if cluster:
        return _some_clusters(table, cluster, sample, seed)
    return table.sample(frac=PROPORTION_SAMPLED, random_state=seed).sort_index(ignore_index=True)


def _some_clusters(table: Any, cluster: str, sample: int, seed: int) -> Any:
    labels = table[cluster].drop_duplicates()
    size = {"n": min(sample, len(labels))} if sample else {"frac": PROPORTION_SAMPLED}
    chosen = labels.sample(**size, random_state=seed)
    return table[table[cluster].isin(chosen)].reset_index(drop=True)


def _whole_table(data: str = "", table: str = "", csv: str = "") -> Any:
    if data:
        return getattr(depdata, f"load_{data}")()

    import pandas as pd  # here, so that a process that only judges never loads it

    if csv:
        return pd.read_csv(io.StringIO(csv))
    columns = unpack(_packed_tables.get(table, table))
    nan = float("nan")
    return pd.DataFrame(
        {name: [nan if cell is None else cell for cell in cells] for name, cells in columns.items()}
    )
