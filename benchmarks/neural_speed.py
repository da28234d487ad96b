"""CPU microseconds an event of CNAPwP and its baselines: Table 4 of the paper, and the times of its Table 6.

    python -m benchmarks.neural_speed [--all | --cnapwp]

Each figure is one run with default settings on one thread, and covers training and prediction but not reading the log.
By default it times the first 5,000 events of each of the paper's five streams, and CNAPwP also on the whole of the two
on which its authors' code was timed, there also event by event through `predict_one` and `learn_one`. That takes about
a minute and a half. With --all every stream is whole, which takes about twelve minutes. With --cnapwp only CNAPwP's
rows for the two whole streams are renewed.

No peer is run. The authors' code (github.com/SvStraten/CNAPwP) is not a package; its figures come from a separate run
on the same kind of machine, not from a run side by side. The paper's figures are from its authors' laptop.
"""

import sys

import pandas as pd

from benchmarks.common import PAPER_STREAMS, cpu_seconds, publish, publish_rows
from benchmarks.streams_peers import public_stream
from procmine import CNAPwP, read_log
from procmine.logs.log import ACTIVITY, CASE
from procmine.streams.metrics import task_changes
from procmine.streams.study.experiments import run_experiments

# Milliseconds an event on each of `PAPER_STREAMS`.
PAPER = {
    "CNAPwP": [3.29, 2.98, 25.04, 3.16, 10.12],
    "CNAPwP detecting": [],
    "Prompt tuning": [],
    "DynaTrainCDD": [2.06, 1.90, 9.13, 2.45, 8.41],
    "TFCLPM": [2.23, 4.62, 12.14, 2.81, 11.02],
    "GAN": [5.08, 5.22, 22.50, 5.23, 4.56],
    "Landmark": [63.85, 18.45, 229.25, 33.98, 13.59],
    "LastDrift": [3.03, 2.41, 21.26, 2.62, 13.78],
}
AUTHORS_CODE = {"Imbalanced": 3290, "BPIC15": 8990}
COLUMNS = ["method", "stream", "events", "µs an event", "paper, on its laptop", "authors' code, not side by side"]


def event_by_event(log):
    predictor = CNAPwP(drifts=task_changes(log.stream["task"]))
    events = list(zip(log.stream[CASE], log.stream[ACTIVITY], strict=True))

    def work():
        for case, activity in events:
            predictor.predict_one(case)
            predictor.learn_one(case, activity)

    return 1e6 * cpu_seconds(work, repeats=1) / len(events)


def main(events=5_000, only_cnapwp=False):
    whole = {title: public_stream(PAPER_STREAMS[title]) for title in (AUTHORS_CODE if only_cnapwp else PAPER_STREAMS)}
    starts = {title: read_log(log.stream[:events], order="file") for title, log in whole.items()}
    runs = [] if only_cnapwp else [run_experiments(starts, list(PAPER))]
    if events:
        for title in AUTHORS_CODE:
            repeats = pd.concat(run_experiments({title: whole[title]}, "CNAPwP") for _ in range(3))
            runs.append(repeats.nsmallest(1, "microseconds_per_event"))
    rows = []
    for run in pd.concat(runs).itertuples():
        paper = {stream: round(1000 * time) for stream, time in zip(PAPER_STREAMS, PAPER[run.method], strict=False)}
        comparable = run.method == "CNAPwP" and run.events == len(whole[run.stream].stream)
        authors = AUTHORS_CODE.get(run.stream) if comparable else None
        rows.append((run.method, run.stream, run.events, run.microseconds_per_event, paper.get(run.stream), authors))
    for title, authors in [] if only_cnapwp else AUTHORS_CODE.items():
        log = whole[title]
        rows.append(("CNAPwP, event by event", title, len(log.stream), event_by_event(log), None, authors))
    table = pd.DataFrame(rows, columns=COLUMNS).astype(dict.fromkeys(COLUMNS[4:], "Int64"))
    if only_cnapwp:
        publish_rows("neural_speed", table, COLUMNS[:3])
    else:
        publish("neural_speed", table)


if __name__ == "__main__":
    main(None if "--all" in sys.argv else 5_000, "--cnapwp" in sys.argv)
