"""What the benchmarks share: where the public data is, a stopwatch, and where the figures go."""

import os
import time
from collections.abc import Callable
from pathlib import Path

import pandas as pd

ROOT = Path(__file__).resolve().parent.parent
DATA = Path(os.environ.get("PROCMINE_DATA", ROOT.parent / "shared" / "data"))
RESULTS = ROOT / "nbs" / "guides" / "results"
PAPER_STREAMS = {
    "Random": "random_tasks",
    "Imbalanced": "imbalanced_tasks",
    "BPIC15": "recurrent_bpic2015",
    "Recurrent": "recurrent_tasks",
    "BPIC17": "bpic2017_200k",
}


def cpu_seconds(work: Callable[[], object], repeats: int = 3) -> float:
    """The least CPU time of a few calls."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def publish(name: str, table: pd.DataFrame) -> None:
    """Print a table of figures, and store it where the results page reads it."""
    print(f"\n{name}\n{table.to_string(index=False, float_format='{:.4g}'.format)}")
    RESULTS.mkdir(exist_ok=True, parents=True)
    table.to_csv(RESULTS / f"{name}.csv", index=False, float_format="%.4g")


def published(name: str) -> pd.DataFrame:
    """The table that an earlier run stored."""
    return pd.read_csv(RESULTS / f"{name}.csv", dtype_backend="numpy_nullable")


def publish_rows(name: str, rows: pd.DataFrame, keys: list[str]) -> None:
    """Publish some rows of a table anew. The others stay as they are, and all keep their places."""
    table = pd.concat([published(name), rows.convert_dtypes()], ignore_index=True)
    places = table.groupby(keys, sort=False).ngroup()
    publish(name, table.iloc[places.drop_duplicates(keep="last").sort_values().index])
