"""Time and memory of reading a log, beside pm4py's default XES reader and `read_csv` with `format_dataframe`.

    python -m benchmarks.logs_speed                      # 1,000, 10,000 and a million events
    python -m benchmarks.logs_speed --events 10000000    # pm4py needs about 18 GB for this XES; see --no-peers

Each reader runs in a process of its own, on the same simulated log, and each figure is the least of three such runs.
The time is the CPU time of the first call, after the imports, whose time is given too. A small log is also read again,
for the best of five calls.
The memory is the peak of the whole process. The peers are among procmine's own requirements.
"""

import argparse
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.common import cpu_seconds, publish

XES_EVENT = """<event>
<string key="concept:name" value="{activity}"/>
<date key="time:timestamp" value="{timestamp}"/>
<string key="org:resource" value="{resource}"/>
<float key="cost" value="{cost}"/>
</event>
"""


def simulate(count: int) -> pd.DataFrame:
    """Cases of ten events that overlap in time, listed case by case, so that a reader has to sort them."""
    rng = np.random.default_rng(0)
    case = np.arange(count) // 10
    offsets = case * 60_000 + rng.integers(1, 86_400_000, (case[-1] + 1, 10)).cumsum(axis=1).ravel()[:count]
    times = np.datetime64("2024-01-01", "ms") + offsets
    return pd.DataFrame(
        {
            "case_id": "case " + pd.Series(case).astype("str"),
            "activity": "Activity " + pd.Series(rng.integers(30, size=count)).astype("str"),
            "timestamp": pd.Series(times).astype("str").str.replace(" ", "T") + "+01:00",
            "resource": "Clerk " + pd.Series(rng.integers(50, size=count)).astype("str"),
            "cost": rng.integers(100_000, size=count) / 100,
        }
    )


def write_logs(count: int, folder: Path) -> None:
    """Write one simulated log as `log.csv` and `log.xes`."""
    events = simulate(count)
    events.to_csv(folder / "log.csv", index=False)
    with (folder / "log.xes").open("w", encoding="utf-8") as xes:
        xes.write('<?xml version="1.0" encoding="UTF-8"?>\n<log xes.version="1.0">\n')
        for position, event in enumerate(events.itertuples()):
            if position % 10 == 0:
                xes.write("</trace>\n" * bool(position))
                xes.write(f'<trace>\n<string key="concept:name" value="{event.case_id}"/>\n')
            xes.write(XES_EVENT.format_map(event._asdict()))
        xes.write("</trace>\n</log>\n")


def measure(reader: str, path: Path, count: int) -> tuple[float, float, float, float]:
    """CPU seconds of the imports, of the first read and of a later one, and peak megabytes."""
    if reader == "procmine":
        from procmine import read_log
    else:
        import pm4py
    imports = time.process_time()

    def read() -> None:
        if reader == "procmine":
            events = read_log(path).events
        elif path.suffix == ".xes":
            events = pm4py.read_xes(str(path), show_progress_bar=False)
        else:
            events = pm4py.format_dataframe(pd.read_csv(path), "case_id", "activity", "timestamp")
        assert len(events) == count

    seconds = cpu_seconds(read, repeats=1)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return imports, seconds, cpu_seconds(read, repeats=5) if count <= 10_000 else np.nan, peak


def compare(sizes: list[int], peers: bool) -> pd.DataFrame:
    """A row for each size, format and reader."""
    rows = []
    # Writing also has a process of its own, because a child starts with the peak memory of its parent.
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as fresh:
        for count in sizes:
            with tempfile.TemporaryDirectory() as folder:
                fresh.submit(write_logs, count, Path(folder)).result()
                for path in sorted(Path(folder).iterdir()):
                    for reader in ["procmine", "pm4py"] if peers else ["procmine"]:
                        cost = np.min([fresh.submit(measure, reader, path, count).result() for _ in range(3)], axis=0)
                        rows.append((count, path.suffix[1:].upper(), round(path.stat().st_size / 1e6), reader, *cost))
    columns = ["Events", "Format", "File MB", "Reader", "Import s", "CPU s", "Again s", "Peak MB"]
    return pd.DataFrame(rows, columns=columns)


def main(sizes: tuple[int, ...] = (1_000, 10_000, 1_000_000), peers: bool = True) -> None:
    publish("logs_speed", compare(list(sizes), peers))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--events", type=int, nargs="+", default=[1_000, 10_000, 1_000_000])
    parser.add_argument("--no-peers", action="store_true")
    options = parser.parse_args()
    main(tuple(options.events), not options.no_peers)
