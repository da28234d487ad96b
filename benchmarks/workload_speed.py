"""The CPU seconds of a workload forecast on a log that has been read: `python -m benchmarks.workload_speed`."""

from functools import partial

import pandas as pd

from benchmarks.common import DATA, cpu_seconds, publish
from procmine import read_log, workload

if __name__ == "__main__":
    log = read_log(DATA / "logs/bpic2012.xes.gz", lifecycle="all")
    rows = [
        {"events": len(log.stream), "by": by, "seconds": cpu_seconds(partial(workload, log, by=by))}
        for by in ("activity", "team", "resource")
    ]
    publish("workload_speed", pd.DataFrame(rows))
