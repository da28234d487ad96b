"""A day's run of the monitor on BPIC 2012, through Python and the command: `python -m benchmarks.monitor_speed`."""

import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

import procmine
from benchmarks.common import DATA, publish

TIME = "time:timestamp"
DAYS = pd.date_range("2012-02-28", periods=7, freq="B", tz="UTC")


def main() -> None:
    rows, runs = procmine.read_log(DATA / "logs" / "bpic2012.xes.gz").recorded, []
    with TemporaryDirectory() as scratch:
        file, desk = Path(scratch, "export.csv"), Path(scratch, "desk")
        for number, day in enumerate(DAYS):
            form = "recent" if number in (3, 4) else "whole"
            known = rows[rows[TIME] < day]
            known[(form == "whole") | (known[TIME] > day - pd.Timedelta(days=5))].to_csv(file, index=False)
            by_command, start = number % 2 == 0 < number, time.perf_counter()
            if by_command:
                command = [Path(sys.executable).with_name("procmine"), "run", "monitor", "--log", file, "--out", desk]
                subprocess.run(command, check=True, capture_output=True)
            else:
                procmine.monitor(file, desk, service_time="10 days")
            seconds, refitted = (
                time.perf_counter() - start,
                pd.read_json(desk / "metrics.json", typ="series")["refitted"],
            )
            megabytes = sum(each.stat().st_size for each in desk.rglob("*")) / 1e6
            runs.append((len(known), form, "command" if by_command else "Python", refitted, seconds, megabytes))
    publish(
        "monitor_speed", pd.DataFrame(runs, columns=["events", "file", "through", "fitted", "seconds", "folder MB"])
    )


if __name__ == "__main__":
    main()
