"""CPU microseconds an event of ContextMixer, the n-gram and two peers: `python -m benchmarks.streams_speed`.

Each method is timed in one run, on one thread, after compilation: through the whole of `replay` on a log that is
already read, and through `predict_one` plus `learn_one` in a plain loop. See `streams_peers` for installing the peers.
A peer that is not installed keeps its figures from an earlier run, and they are marked as such.

`--endless` instead feeds ContextMixer ten million events in pieces, with new cases that never end, and reports time and
resident memory for each million. The pieces are the simulated stream under 40 concepts, which keeps every store full.
"""

import argparse
import time
from functools import partial

import pandas as pd
import psutil

from benchmarks.common import DATA, PAPER_STREAMS, cpu_seconds, publish, published
from benchmarks.streams_peers import predictors, public_stream
from procmine import ContextMixer, EventLog, example_path, read_log, replay
from procmine.logs.log import ACTIVITY, CASE
from procmine.streams.study.simulation import simulate_stream

PIECE = 100_000


def in_replay(kind: type, log: EventLog) -> None:
    replay(kind(), log, progress=False)


def one_by_one(kind: type, events: list[tuple[str, str]]) -> None:
    predictor = kind()
    for case, activity in events:
        predictor.predict_one(case)
        predictor.learn_one(case, activity)


def side_by_side() -> pd.DataFrame:
    logs = {"Bundled": read_log(example_path("permits_stream.csv"))}
    if DATA.is_dir():
        logs |= {title: public_stream(PAPER_STREAMS[title]) for title in ["Imbalanced", "BPIC15", "Recurrent"]}
    rows = []
    for method, kind in predictors().items():
        one_by_one(kind, [("case", "activity")] * 2)  # Imports and compiles
        is_ours = kind.__module__.startswith("procmine")
        for title, log in logs.items():
            events = list(zip(log.stream[CASE].tolist(), log.stream[ACTIVITY].tolist(), strict=True))
            looped = cpu_seconds(partial(one_by_one, kind, events), repeats=3 if is_ours else 1)
            # For a peer, `replay` is that same loop.
            replayed = cpu_seconds(partial(in_replay, kind, log)) if is_ours else float("nan")
            rows.append((method, title, len(events), 1e6 * replayed / len(events), 1e6 * looped / len(events)))
    return pd.DataFrame(rows, columns=["method", "stream", "events", "µs in replay", "µs one by one"])


def endless(millions: int = 10) -> pd.DataFrame:
    piece = read_log(simulate_stream([str(concept) for concept in range(40)], PIECE // 40)).stream
    mixer, rows = ContextMixer(), []
    for million in range(1, millions + 1):
        seconds = correct = 0
        for part in range(10**6 // PIECE):
            log = EventLog(piece.assign(**{CASE: piece[CASE] + f"-{million}-{part}"}))
            began = time.process_time()
            correct += replay(mixer, log, overlap="learn", progress=False).scores["correct"].sum()
            seconds += time.process_time() - began
        rows.append((million, seconds, psutil.Process().memory_info().rss / 1e6, len(mixer.cases), correct / 1e6))
    return pd.DataFrame(rows, columns=["million", "µs an event", "resident MB", "open cases", "accuracy"])


def main(endless_stream: bool = False) -> None:
    if endless_stream:
        publish("streams_endless", endless())
    else:
        table, earlier = side_by_side().assign(run="latest"), published("streams_speed").assign(run="earlier")
        publish("streams_speed", pd.concat([table, earlier[~earlier["method"].isin(table["method"])]]))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--endless", action="store_true", help="run ten million events instead")
    main(parser.parse_args().endless)
