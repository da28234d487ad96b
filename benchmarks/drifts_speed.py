"""Time drifts in Python, the explorer and the pipeline: `python -m benchmarks.drifts_speed`."""

import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import pandas as pd

from benchmarks.common import DATA, cpu_seconds, publish
from procmine import DriftExplorer, example_path, find_drifts, read_log, simulate_drifts
from procmine.logs.log import EventLog

PUBLIC = {
    "Ceravolo, 1,000 cases": "drifts/ceravolo_noise10_sw.csv.gz",
    "Ostovar, 3,000 cases": "drifts/ostovar_composite_ori.csv.gz",
    "BPIC 2012": "logs/bpic2012.xes.gz",
}


def per_event(name: str, log: EventLog) -> dict[str, object]:
    """CPU microseconds an event. Each call gets a log that has worked nothing out yet."""
    calls = {"flow": {}, "all aspects": {"aspects": "all"}, "online": {"method": "Online"}}
    times = {
        f"{call} µs": cpu_seconds(lambda options=options: find_drifts(replace(log), **options)) / len(log.stream) * 1e6
        for call, options in calls.items()
    }
    return {"log": name, "events": len(log.stream), **times}


def explore(file: Path) -> None:
    explorer = DriftExplorer()
    explorer.desk.source.choose(file)
    explorer.run_button.click()
    if not explorer.report:
        raise RuntimeError(explorer.job.message.value)


def from_file(name: str, file: Path, out: Path) -> dict[str, object]:
    """Wall seconds, reading included. The pipeline is a whole new process."""
    command = [Path(sys.executable).with_name("procmine"), "run", "drifts", "--log", file, "--out", out]
    ways = {
        "Python": partial(find_drifts, file, aspects="all"),
        "explorer": partial(explore, file),
        "pipeline": partial(subprocess.run, command, check=True, stdout=subprocess.DEVNULL),
    }
    row: dict[str, object] = {"log": name}
    for way, work in ways.items():
        start = time.perf_counter()
        work()
        row[f"{way} s"] = time.perf_counter() - start
    return row


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        files = {"Bundled": example_path("purchases.csv")}
        for cases in (5000, 50_000):
            file = files[f"Simulated, {cases:,} cases"] = Path(folder) / f"{cases}.csv"
            rhythms = ["office", "nightly", "weekly"]
            simulate_drifts(["", "swap", "slower"], cases, 365, rhythms=rhythms, export="window").to_csv(
                file, index=False
            )
        explore(files["Bundled"])  # Imports are paid once a session.
        rows = [from_file(name, file, Path(folder) / file.stem) for name, file in files.items()]
        publish("drifts_interfaces", pd.DataFrame(rows))
        files |= {name: DATA / file for name, file in PUBLIC.items() if DATA.is_dir()}
        publish("drifts_speed", pd.DataFrame(per_event(name, read_log(file)) for name, file in files.items()))


if __name__ == "__main__":
    main()
