"""The tables of the CNAPwP paper on its five streams, its forgetting, and its Figure 12, all from the same runs.

    python -m benchmarks.neural_accuracy [METHOD ...] [--store FOLDER] [--stored]

Every method has its default settings on every stream. All runs take about 25 CPU minutes, first seeds first. Each is
kept in the store, so an interrupted benchmark resumes. With --stored nothing is run, and what is there is published.
"""

from argparse import ArgumentParser

import pandas as pd

from benchmarks.common import PAPER_STREAMS, ROOT, publish
from benchmarks.streams_peers import public_stream
from procmine.streams.cnapwp.ablation import CONDITIONS
from procmine.streams.metrics import accuracy_curve
from procmine.streams.study.experiments import PAPER_ROWS, Row, mean_replays, run_experiments
from procmine.streams.study.tables import forgetting_table

# Seeds here, and the paper's accuracy on each stream.
COMPARED = {
    "CNAPwP": (2, [0.813, 0.797, 0.662, 0.789, 0.818]),
    "CNAPwP detecting": (2, [None] * 5),
    "DynaTrainCDD": (3, [0.747, 0.758, 0.543, 0.731, 0.820]),
    "TFCLPM": (3, [0.795, 0.817, 0.655, 0.781, 0.839]),
    "GAN": (2, [0.739, 0.704, 0.604, 0.694, 0.693]),
    "Landmark": (2, [0.800, 0.796, 0.670, 0.780, 0.798]),
    "LastDrift": (2, [0.760, 0.745, 0.570, 0.727, 0.798]),
}
ABLATIONS = {
    "E-prompt only": (2, [None, None, None, 0.773, None]),
    "G-prompt only": (2, [None, None, None, 0.770, None]),
    "No prompt": (2, [None, None, None, 0.709, None]),
    "No prompt, not frozen": (2, [None] * 5),
}
PLAN = COMPARED | ABLATIONS | {"Prompt tuning": (1, [0.800, 0.798, 0.657, 0.780, 0.812])}
ROWS = PAPER_ROWS | {"No prompt, not frozen": Row("CNAPwP", CONDITIONS["No prompt"] | {"freeze": False})}


def beside_the_paper(runs):
    rows = []
    for (method, stream), part in runs.groupby(["method", "stream"], sort=False):
        accuracy, paper = part["accuracy"], PLAN[method][1][list(PAPER_STREAMS).index(stream)]
        late = part["accuracy_last_85"].mean()
        rows.append((method, stream, accuracy.mean(), round(accuracy.std(), 4), late, len(accuracy), paper))
    table = pd.DataFrame(rows, columns=["method", "stream", "accuracy", "deviation", "last_85%", "seeds", "paper"])
    return table.sort_values("method", key=lambda methods: methods.map(list(PLAN).index), kind="stable")


def publish_all(runs, logs):
    table = beside_the_paper(runs)
    method = table["method"]
    publish("neural_accuracy", table[method.isin(COMPARED)])
    publish("neural_ablation", table[method.isin(["CNAPwP", *ABLATIONS]) & (table["stream"] == "Recurrent")])
    prompting = table[method.isin(["CNAPwP", "Prompt tuning"])]
    publish("neural_prompting", prompting.replace({"method": {"CNAPwP": "Prefix tuning"}}))
    lost = forgetting_table(runs[runs["method"].isin(COMPARED)], logs).groupby(["method", "stream"], sort=False)
    lost = lost["forgetting"].agg(forgetting="mean", worst="max", returns="size").round(4)
    publish("neural_forgetting", lost.loc[[name for name in COMPARED if name in lost.index]].reset_index())
    replays = mean_replays(runs[runs["method"].isin(CONDITIONS) & (runs["stream"] == "Recurrent")])
    curves = pd.DataFrame({name: accuracy_curve(result, 500) for name, result in replays.items()})
    publish("neural_ablation_curves", curves.iloc[500::250].round(3).reset_index())


def main(methods=(), store=ROOT / "out" / "neural_runs", stored=False):
    logs = {title: public_stream(name) for title, name in PAPER_STREAMS.items()}
    for seed in range(0 if stored else 5):
        for method in methods or PLAN:
            if seed < PLAN[method][0]:
                streams = {"Recurrent": logs["Recurrent"]} if method in ABLATIONS else logs
                run_experiments(streams, {method: ROWS[method]}, [seed], store=store)
    publish_all(run_experiments(logs, ROWS, [], store=store), logs)


if __name__ == "__main__":
    parser = ArgumentParser()
    parser.add_argument("methods", nargs="*")
    parser.add_argument("--store", default=ROOT / "out" / "neural_runs")
    parser.add_argument("--stored", action="store_true")
    main(**vars(parser.parse_args()))
