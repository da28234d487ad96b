"""The accuracy of whole-sequence prediction: `python -m benchmarks.sequences_accuracy [logs] [synthetic]`.

The public logs follow `procmine.sequences.study.protocol`, with seeds 0 to 9; the slow LSTM and BOOMER get seeds 0
and 1.
The details that the CONSEQUENCE paper leaves open, and its edge pruning, were settled while watching other splits of
Sepsis, Production, Billing and Receipt, and these splits several times, so its figures are not from a sealed test.
The same holds for FlowMiner: these splits were looked at during development, and its choice of tests was settled on
seeds 20 to 25 of Sepsis, Production, Receipt and International.

The synthetic figures are a part of the paper's Figures 2, 3 and 5 at a smaller scale, and a line of eight decisions.
"""

import sys

import pandas as pd

from benchmarks.common import DATA, publish
from procmine.core.methods import known_methods
from procmine.sequences.predictor import SequencePredictor
from procmine.sequences.study import experiments
from procmine.sequences.study.protocol import load_public
from procmine.sequences.study.simulation import add_noise, simulate_line

LOGS = ("Sepsis", "Production", "Billing", "Receipt", "International", "Fines")
METHODS = list(known_methods(SequencePredictor))
SLOW = ["lstm", "boomer"]
QUICK = [name for name in METHODS if name not in SLOW]


def means(trials: pd.DataFrame, *by: str) -> pd.DataFrame:
    """Times are left to the speed benchmark, which needs a quiet machine."""
    return experiments.mean_of_trials(trials.drop(columns="fit seconds"), *by)


def public_logs() -> None:
    logs = {name: load_public(name, DATA / "logs") for name in LOGS}
    publish("sequences_logs", experiments.log_statistics(logs))
    trials = [experiments.log_trials(logs, QUICK, range(10)), experiments.log_trials(logs, SLOW, range(2))]
    publish(
        "sequences_accuracy",
        means(pd.concat(trials), "log").sort_values("log", key=lambda names: names.map(LOGS.index), kind="stable"),
    )


def synthetic() -> None:
    cases, traces, _ = simulate_line(2_500)
    training, test = (cases[:2000], add_noise(traces[:2000], delete=0.1)), (cases[2000:], traces[2000:])
    publish(
        "sequences_line",
        means(pd.DataFrame(experiments.trial(name, training, test) | {"seed": 0} for name in METHODS)),
    )
    noise = experiments.noise_trials([*QUICK, "lstm"], [0.1, 0.3], n_cases=2_000, seeds=range(2))
    publish("sequences_noise", means(noise, "noise", "probability"))
    publish(
        "sequences_rule_learners", means(experiments.rule_learner_trials([10, 50, 200], 2_000, range(2)), "attributes")
    )
    sizes = experiments.sample_size_trials(["flowminer", "consequence", "median", "knn", "lstm"], [100, 1_000], [0])
    publish("sequences_sample_sizes", means(sizes, "cases"))


if __name__ == "__main__":
    for part, run in {"logs": public_logs, "synthetic": synthetic}.items():
        if part in sys.argv or len(sys.argv) == 1:
            run()
