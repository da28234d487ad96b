"""Time the overview on a million events, beside pm4py's performance graph: `python -m benchmarks.overviews_speed`."""

import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pm4py

from benchmarks.common import cpu_seconds, publish
from procmine import overview, read_log

CASES, EVENTS_A_CASE, ACTIVITIES = 100_000, 10, 30


def simulated() -> pd.DataFrame:
    """Two years of cases that walk through the activities with skips and loops, in order of time."""
    rng, shape = np.random.default_rng(0), (CASES, EVENTS_A_CASE)
    activities = rng.choice([-1, 1, 2, 3, 5], shape, p=[0.1, 0.5, 0.2, 0.1, 0.1]).cumsum(1) % (ACTIVITIES - 2) + 1
    activities[:, 0], activities[:, -1] = 0, ACTIVITIES - 1
    seconds = rng.uniform(0, 6.3e7, (CASES, 1)) + rng.exponential(8e4, shape).cumsum(1)
    columns = {
        "case": np.repeat([f"case {number}" for number in range(CASES)], EVENTS_A_CASE),
        "activity": np.array([f"Activity {number}" for number in range(ACTIVITIES)])[activities.ravel()],
        "timestamp": pd.Timestamp("2023-01-01") + pd.to_timedelta(seconds.ravel().astype(int), "s"),
        "resource": np.array([f"Person {number}" for number in range(90)])[3 * activities + rng.integers(3)].ravel(),
        "channel": np.repeat(rng.choice(["web", "mail", "phone"], CASES), EVENTS_A_CASE),
        "amount": np.repeat(rng.integers(10, 5000, CASES), EVENTS_A_CASE),
    }
    return pd.DataFrame(columns).sort_values("timestamp", ignore_index=True)


def pipeline_seconds(table: pd.DataFrame) -> float:
    """Wall seconds of a whole new process, from the CSV file to the report."""
    with tempfile.TemporaryDirectory() as folder:
        table.to_csv(file := Path(folder, "log.csv"), index=False)
        command = [Path(sys.executable).with_name("procmine"), "run", "overview", "--log", file]
        start = time.perf_counter()
        subprocess.run([*command, "--out", Path(folder, "out")], check=True, stdout=subprocess.DEVNULL)
        return time.perf_counter() - start


def main() -> None:
    table = simulated()
    log = read_log(table)
    found, events = overview(log), log.events.reset_index(drop=True)
    found.map(by="time")
    seconds = {
        "overview(log).steps, CPU": cpu_seconds(lambda: overview(replace(log)).steps),
        "pm4py.discover_performance_dfg, CPU": cpu_seconds(lambda: pm4py.discover_performance_dfg(events)),
        "the map at its default detail, CPU": cpu_seconds(lambda: found.map(by="time"), 1),
        "the map at full detail, CPU": cpu_seconds(lambda: found.map(1, "time"), 1),
        "procmine run overview, wall": pipeline_seconds(table),
    }
    publish("overviews_speed", pd.DataFrame(seconds.items(), columns=["work", "seconds"]))


if __name__ == "__main__":
    main()
