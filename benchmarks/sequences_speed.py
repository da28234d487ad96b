"""Time whole-sequence prediction: `python -m benchmarks.sequences_speed [--large] [--only PART]`.

Times are CPU seconds with compiled code loaded, except the first fit, which compiles in a new process. The public logs
use the splits of seeds 0 to 2. `--large` adds the mill, which takes several minutes.

The authors' code needs an environment of its own, whose Python goes in PROCMINE_CONSEQUENCE_PEER:

    pip install setuptools wheel Cython 'numpy<2' 'scipy<1.14'
    pip install --no-build-isolation prolothar-common
    pip install --no-build-isolation prolothar-rule-mining==4.0.2

Without it, the authors' figures are kept from the last run that had it, and are marked as not side by side.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from benchmarks.common import DATA, cpu_seconds, publish, published
from procmine import ConSequence, FlowMiner, nls
from procmine.logs.case_table import CaseTable
from procmine.sequences.evaluation import random_split
from procmine.sequences.study.protocol import load_public
from procmine.sequences.study.simulation import add_noise, simulate_line, simulate_long

PEER = os.environ.get("PROCMINE_CONSEQUENCE_PEER")

FIRST_FIT = """
import time, procmine
log = procmine.read_log(procmine.example_path("claims.csv"))
model, start = procmine.{method}(), time.process_time()
model.fit(log.cases, log.traces)
print(time.process_time() - start)
"""

MILL = """
import json, resource, time, procmine
from procmine.sequences.study.simulation import add_noise, simulate_mill
cases, traces, _ = simulate_mill({size})
noisy, start = add_noise(traces, delete=0.02), time.process_time()
flow = procmine.FlowMiner().fit(cases, noisy)
figures = {{"cases": {size}, "fit seconds": time.process_time() - start}}
figures["peak MB with the data"] = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
new, clean, _ = simulate_mill(100_000)
start = time.process_time()
predicted = flow.predict(new)
figures["seconds for 100,000 predictions"] = time.process_time() - start
print(json.dumps(figures | {{"NLS on new cases": procmine.nls(clean, predicted), **flow.size_}}))
"""


def in_new_process(code: str, **environment: str) -> Any:
    return json.loads(subprocess.check_output([sys.executable, "-c", code], env=os.environ | environment))


def authors_code(python: str, cases: pd.DataFrame, traces: pd.Series, test: pd.DataFrame) -> dict[str, Any]:
    numerical = [name for name, kind in CaseTable(cases).kinds.items() if kind == "number"]

    def records(frame: pd.DataFrame) -> list[dict[str, Any]]:
        # The peer has no notion of a missing value.
        return list(frame.astype(object).map(str).assign(**frame[numerical].fillna(-1)).to_dict("records"))

    job = {"categorical": list(cases.columns.difference(numerical)), "numerical": numerical, "sequences": list(traces)}
    job |= {"training": records(cases), "test": records(test)}
    script = str(Path(__file__).with_name("sequences_peer.py"))
    return dict(json.loads(subprocess.check_output([python, script], input=json.dumps(job).encode()).splitlines()[-1]))


def one_split(cases: pd.DataFrame, traces: pd.Series, seed: int, with_peer: bool) -> dict[str, float]:
    training, test = random_split(len(cases), seed)
    data = cases.iloc[training], traces.iloc[training]
    figures = {
        "FlowMiner seconds": cpu_seconds(lambda: FlowMiner().fit(*data), 1),
        "ConSequence seconds": cpu_seconds(lambda: ConSequence().fit(*data)),
    }
    if PEER and with_peer:
        theirs = authors_code(PEER, *data, cases.iloc[test])
        figures |= {"authors' seconds": theirs["seconds"], "authors' NLS": nls(traces.iloc[test], theirs["predicted"])}
    return figures


def public_logs() -> None:
    rows = []
    for name in ("Sepsis", "Production", "Billing", "Receipt", "International", "Fines"):
        data = load_public(name, DATA / "logs")
        with_peer = name in ("Sepsis", "Production", "Billing")
        rows += [{"log": name} | one_split(*data, seed, with_peer) for seed in range(3)]
    fits = pd.DataFrame(rows).groupby("log", sort=False).mean()
    if not PEER:
        fits = fits.join(published("sequences_speed").set_index("log")[["authors' seconds", "authors' NLS"]])
    fits["times faster"] = fits["authors' seconds"] / fits["ConSequence seconds"]
    fits.loc[fits["times faster"].notna(), "side by side"] = "yes" if PEER else "no"
    publish("sequences_speed", fits.reset_index())


def long_cases() -> None:
    cases, traces, _ = simulate_long(20, n_routes=1)
    ConSequence().fit(cases, add_noise(traces, delete=0.1, insert=0.1))  # Long cases have compiled code of their own.
    rows = []
    for n_routes in (1, 2, 4):
        cases, traces, _ = simulate_long(n_routes=n_routes)
        noisy = add_noise(traces, delete=0.1, insert=0.1)
        for model in (FlowMiner(), ConSequence()):
            seconds = cpu_seconds(partial(model.fit, cases, noisy), 1)
            rows.append((n_routes, type(model).__name__, seconds, model.score(cases, traces)))
    publish("sequences_long", pd.DataFrame(rows, columns=["routes", "method", "fit seconds", "NLS without the noise"]))


def first_fit() -> None:
    first = {}
    for method in (FlowMiner, ConSequence):
        with tempfile.TemporaryDirectory() as cache:
            first[method.__name__] = in_new_process(FIRST_FIT.format(method=method.__name__), NUMBA_CACHE_DIR=cache)
    publish("sequences_first_fit", pd.DataFrame({"method": first.keys(), "seconds with compiling": first.values()}))


def mill() -> None:
    sizes = (4_923, 49_233, 492_330)
    publish("sequences_mill", pd.DataFrame(in_new_process(MILL.format(size=size)) for size in sizes))


PARTS = {part.__name__: part for part in (public_logs, long_cases, first_fit, mill)}


def main(is_large: bool = False, only: str | None = None) -> None:
    for method in (FlowMiner, ConSequence):
        method().fit(*simulate_line(200)[:2])
    for name in [only] if only else [name for name in PARTS if is_large or name != "mill"]:
        PARTS[name]()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--large", action="store_true")
    parser.add_argument("--only", choices=PARTS)
    options = parser.parse_args()
    main(options.large, options.only)
