"""Time each feature the ways that users reach it: `python -m benchmarks.interfaces_speed`.

Times are wall seconds. A command is a whole new process; its peak memory is that of the largest process that it starts.
A cold run has no compiled code yet (the embedding model is already downloaded). In Python and in a widget, the first
call includes imports and loading compiled code, and the second does not.

The small inputs are the bundled examples. The large ones are the BPI Challenge 2012 log (van Dongen) of 262,200 events
two simulated models of 300 activities, and the nine admission models.

With `--warm`, only the warm runs of the pipelines on the bundled examples are timed anew.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from random import Random

import pandas as pd
import psutil

from benchmarks.common import DATA, publish, publish_rows
from benchmarks.models_random import random_tree
from procmine import example_path
from procmine.models.formats.writing import write_tree

PROCMINE = str(Path(sys.executable).with_name("procmine"))
LARGE_LOG = DATA / "logs" / "bpic2012.xes.gz"

FEATURES = {
    "read_log": "log = pm.read_log(log_file); cases, traces = log.cases, log.traces",
    "ConSequence.fit": "pm.ConSequence().fit(cases, traces)",
    "FlowMiner.fit": "flow = pm.FlowMiner().fit(cases, traces)",
    "predict": "flow.predict(cases)",
    "explain, most_probable": "flow.explain(cases[:1]); flow.most_probable(cases[:1])",
    "complete, 100 cases": "flow.complete(cases[:100], [trace[:3] for trace in traces[:100]])",
    "expected_counts, most_unusual": "flow.expected_counts(cases); flow.most_unusual(cases, traces)",
    "draw and export": "[flow.graph_.export(f'{folder}/flow.{ending}') for ending in ('svg', 'bpmn', 'pnml')]",
    "what-if widget": "pm.what_if(flow, cases)",
    "replay of ContextMixer": "mixer = pm.ContextMixer(); pm.replay(mixer, log, progress=False)",
    "find_drifts": "pm.find_drifts(log)",
    "Forecaster.fit": "forecaster = pm.Forecaster().fit(log)",
    "Forecaster.predict": "forecaster.predict(log)",
    "worklist": "pm.worklist(forecaster, log)",
    "workload": "pm.workload(log)",
    "overview, with its map": "pm.overview(log).map()",
    "find_causes": "pm.find_causes(log, 'slow')",
    "Simulator.fit and simulate": "pm.Simulator().fit(log).simulate(cases=1000)",
    "save and load": "pm.save([flow, mixer], f'{folder}/saved'); pm.load(f'{folder}/saved')",
    "read_model": "a, b = map(pm.read_model, model_files); a.weak_order, b.weak_order",
    "MarkovMatcher.match": "pm.MarkovMatcher().match(a, b)",
    "LearnedMatcher.match": "pm.LearnedMatcher().match(a, b)",
}
ON_LOGS = ["Sequence", "Stream", "Forecast", "Drift", "Overview", "Causes", "Workload", "Simulation"]


def explorers(names: list[str], choice: str = "pass") -> dict[str, str]:
    run = "explorer.run_button.click(); explorer.wait(); assert explorer.report is not None"
    return {f"{name}Explorer: Run": f"explorer = pm.{name}Explorer(); {choice}; {run}" for name in names}


TIMER = """
import json, resource, sys, time
import procmine as pm
features, folder, log_file, *model_files = json.loads(sys.argv[1])
rows = []
for feature, code in features.items():
    row = {"feature": feature}
    for call in ("first call", "second call"):
        start = time.perf_counter()
        exec(code)
        row[call] = time.perf_counter() - start
    rows.append(row | {"peak MB so far": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024})
print(json.dumps(rows))
"""


def in_python(size: str, features: dict[str, str], *places: Path) -> pd.DataFrame:
    output = subprocess.check_output([sys.executable, "-c", TIMER, json.dumps([features, *map(str, places)])])
    return pd.DataFrame({"input": size} | row for row in json.loads(output.splitlines()[-1]))


def command(label: str, *arguments: object, **environment: str) -> dict[str, object]:
    start, peak = time.perf_counter(), 0
    process = psutil.Popen(list(map(str, arguments)), env=os.environ | environment, stdout=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.Error):
            peak = max(peak, *(part.memory_info().rss for part in [process, *process.children(recursive=True)]))
        time.sleep(0.02)
    if process.returncode:
        raise RuntimeError(f"{label} failed")
    return {"command": label, "seconds": time.perf_counter() - start, "peak MB": peak / 2**20}


def warm_pipelines() -> None:
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for pipeline in ("sequences", "stream", "match", "harmonise", "forecast", "drifts", "overview", "simulate"):
            run = [f"run {pipeline}: bundled, warm", PROCMINE, "run", pipeline, "--out"]
            command(*run, Path(folder, pipeline, "first"))  # Compiles whatever the cache lacks.
            rows.append(command(*run, Path(folder, pipeline, "second")))
    publish_rows("interfaces_commands", pd.DataFrame(rows), ["command"])


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        models = [folder / "a.bpmn", folder / "b.pnml"]
        for model in models:
            write_tree(model, random_tree(Random(0), 300, label="Check part {}".format))
        rows = [
            command("import procmine", sys.executable, "-c", "import procmine"),
            command("procmine --help", PROCMINE, "--help"),
        ]
        large = {
            "sequences": ["--log", LARGE_LOG],
            "stream": ["--log", LARGE_LOG],
            "match": ["--source", models[0], "--target", models[1]],
            "harmonise": ["--models", DATA / "matching" / "admission2015" / "models"],
            "forecast": ["--log", LARGE_LOG],
            "drifts": ["--log", LARGE_LOG],
            "overview": ["--log", LARGE_LOG],
            "simulate": ["--log", LARGE_LOG],
        }
        for pipeline, options in large.items():
            run, cache = [PROCMINE, "run", pipeline], str(folder / f"{pipeline} cache")
            for label, given in (("bundled, cold", []), ("bundled, warm", []), ("large, warm", options)):
                rows.append(
                    command(
                        f"run {pipeline}: {label}",
                        *run,
                        *given,
                        "--out",
                        folder / pipeline / label,
                        NUMBA_CACHE_DIR=cache,
                    )
                )
        for pipeline in ("sequence_experiments", "stream_experiments", "match_experiments"):
            rows.append(command(f"run {pipeline}: bundled", PROCMINE, "run", pipeline, "--out", folder / pipeline))
        rows.append(
            command(
                "sweep of four sequences runs",
                PROCMINE,
                "sweep",
                "sequences",
                "--seed",
                0,
                1,
                2,
                3,
                "--out",
                folder / "sweep",
            )
        )
        publish("interfaces_commands", pd.DataFrame(rows))

        bundled = [example_path(name) for name in ("claims.csv", "models/north.bpmn", "models/south.bpmn")]
        in_python("small", FEATURES, folder, *bundled)  # Compiles whatever the cache lacks.
        calls = [
            in_python("small", FEATURES | explorers([*ON_LOGS, "Matching", "Harmony"]), folder, *bundled),
            in_python(
                "large",
                FEATURES | explorers(ON_LOGS, "explorer.desk.source.choose(log_file)"),
                folder,
                LARGE_LOG,
                *models,
            ),
        ]
        publish("interfaces_python", pd.concat(calls))


if __name__ == "__main__":
    warm_pipelines() if "--warm" in sys.argv else main()
