"""Accuracy of ContextMixer, the n-gram and two peers: `python -m benchmarks.streams_accuracy`.

Test-then-train in file order, scored from row 500 on, first events of a case included. Every method has one setting.
ContextMixer's design and setting were chosen on simulated streams and on the first 15% of these streams. The second
table scores the returns of simulated concepts, on five seeds that took no part in that choice. See `streams_peers` for
installing the peers.
"""

from functools import partial

import pandas as pd

from benchmarks.common import PAPER_STREAMS, publish
from benchmarks.streams_peers import predictors, public_stream
from procmine import ContextMixer, read_log, replay
from procmine.streams.metrics import FIRST_SCORED, recovery, task_changes
from procmine.streams.study.simulation import simulate_stream

STREAMS = {
    **PAPER_STREAMS,
    "Loan": "loan_recurrent",
    "Sepsis": "sepsis",
    "BPIC13 incidents": "bpic2013_incidents",
    "BPIC20 domestic": "bpic2020_domestic",
}


def public_accuracy(methods: dict[str, type]) -> pd.DataFrame:
    columns = {}
    for title, name in STREAMS.items():
        plain, full = public_stream(name), public_stream(name, activities_only=False)
        columns[title] = {method: replay(kind(), plain).accuracy(FIRST_SCORED) for method, kind in methods.items()}
        if full.timed:
            columns[title]["ContextMixer with resource and time"] = replay(ContextMixer(), full).accuracy(FIRST_SCORED)
    return pd.DataFrame(columns).reset_index(names="method")


def recall(methods: dict[str, type]) -> pd.DataFrame:
    """Four concepts of 200 events, eight times over, activities only. The first two rounds are not scored."""
    rows = []
    for seed in range(100, 105):
        log = read_log(simulate_stream("ABCD" * 8, 200, seed=seed), timestamp=False, resource=False)
        returns = task_changes(log.stream["task"])[7:]
        for method, kind in {"ContextMixer without recall": partial(ContextMixer, max_concepts=1), **methods}.items():
            result = replay(kind(), log)
            rows.append((method, result.accuracy(returns[0]), *recovery(result, returns).mean()))
    table = pd.DataFrame(rows, columns=["method", "accuracy", "events to recover", "settled accuracy"])
    return table.groupby("method", as_index=False).mean().sort_values("accuracy", ascending=False)


def main() -> None:
    methods = predictors()
    publish("streams_accuracy", public_accuracy(methods))
    publish("streams_recall", recall(methods))


if __name__ == "__main__":
    main()
