"""Time causes and deviations: `python -m benchmarks.causes_speed`."""

from functools import partial

import pandas as pd
import pm4py

from benchmarks.causes_accuracy import planted
from benchmarks.common import DATA, cpu_seconds, publish
from procmine import (
    EqualLabelMatcher,
    find_causes,
    find_deviations,
    read_alignment,
    read_log,
    read_model,
    relabel_model,
)


def causes() -> list[dict[str, object]]:
    """On a log whose columns have been judged."""
    log = planted(100_000, "medium", "mixed", seed=0).log
    return [
        {"task": f"find_causes, {target}", "cases": len(log.cases)}
        | {"CPU seconds": cpu_seconds(partial(find_causes, log, target), repeats=2)}
        for target in ("slow", "rejected")
    ]


def deviations() -> list[dict[str, object]]:
    """With the names already matched."""
    log, folder = read_log(DATA / "streams/bpic2020_domestic.csv.gz"), DATA / "matching/declarations"
    models = read_model(log), read_model(folder / "handbook.bpmn")
    matching = EqualLabelMatcher().match(*models, accepted=read_alignment(folder / "gold.csv"))
    calls = {
        "find_deviations": partial(find_deviations, log, matching),
        "pm4py's alignments": partial(pm4py.conformance_diagnostics_alignments, log.events, *relabel_model(matching)),
    }
    return [{"task": task, "cases": len(log.traces), "CPU seconds": cpu_seconds(call)} for task, call in calls.items()]


if __name__ == "__main__":
    publish("causes_speed", pd.DataFrame(causes() + deviations()))
