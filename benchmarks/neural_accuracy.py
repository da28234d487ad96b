"""Tables 3, 5 and 6 of the CNAPwP paper on its five streams, beside the paper's own figures.

    python -m benchmarks.neural_accuracy [METHOD ...]

Every method has its default settings on every stream. Those were chosen on simulated streams, on `loan_recurrent`, and
on the first 15% of the five. Scoring is test-then-train from row 500 on. All runs take about 25 CPU minutes. Each is
kept in out/neural_runs, so an interrupted benchmark resumes; delete that folder after changing a method.
"""

import sys

import pandas as pd

from benchmarks.common import PAPER_STREAMS, ROOT, publish
from benchmarks.streams_peers import public_stream
from procmine.streams.cnapwp.ablation import CONDITIONS
from procmine.streams.study.experiments import run_experiments

# Seeds here, and the paper's accuracy on each stream. It has no figure for a CNAPwP that detects the drifts.
PLAN = {
    "CNAPwP": (5, [0.813, 0.797, 0.662, 0.789, 0.818]),
    "CNAPwP detecting": (5, [None] * 5),
    "DynaTrainCDD": (5, [0.747, 0.758, 0.543, 0.731, 0.820]),
    "TFCLPM": (5, [0.795, 0.817, 0.655, 0.781, 0.839]),
    "GAN": (1, [0.739, 0.704, 0.604, 0.694, 0.693]),
    "Landmark": (1, [0.800, 0.796, 0.670, 0.780, 0.798]),
    "LastDrift": (5, [0.760, 0.745, 0.570, 0.727, 0.798]),
    "Prompt tuning": (1, [0.800, 0.798, 0.657, 0.780, 0.812]),
    "E-prompt only": (3, [None, None, None, 0.773, None]),
    "G-prompt only": (3, [None, None, None, 0.770, None]),
    "No prompt": (3, [None, None, None, 0.709, None]),
}
ABLATIONS = [name for name in CONDITIONS if name != "CNAPwP"]


def beside_the_paper(runs):
    rows = []
    for (method, stream), part in runs.groupby(["method", "stream"], sort=False):
        accuracy, paper = part["accuracy"], PLAN[method][1][list(PAPER_STREAMS).index(stream)]
        rows.append((method, stream, accuracy.mean(), round(accuracy.std(), 4), len(accuracy), paper))
    table = pd.DataFrame(rows, columns=["method", "stream", "accuracy", "deviation", "seeds", "paper"])
    return table.sort_values("method", key=lambda methods: methods.map(list(PLAN).index), kind="stable")


def main(methods=PLAN):
    logs = {title: public_stream(name) for title, name in PAPER_STREAMS.items()}
    store = ROOT / "out" / "neural_runs"
    for method in methods:
        streams = {"Recurrent": logs["Recurrent"]} if method in ABLATIONS else logs
        run_experiments(streams, [method], range(PLAN[method][0]), store=store)
    table = beside_the_paper(run_experiments(logs, [], store=store))
    method = table["method"]
    publish("neural_accuracy", table[~method.isin([*ABLATIONS, "Prompt tuning"])])
    publish("neural_ablation", table[method.isin(CONDITIONS) & (table["stream"] == "Recurrent")])
    prompting = table[method.isin(["CNAPwP", "Prompt tuning"])]
    publish("neural_prompting", prompting.replace({"method": {"CNAPwP": "Prefix tuning"}}))


if __name__ == "__main__":
    main(sys.argv[1:] or PLAN)
