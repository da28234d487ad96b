"""The accuracy of whole-sequence prediction: `python -m benchmarks.sequences_accuracy [PART ...]`.

The parts are logs, synthetic, rules and calibration. The part paper runs only when it is named.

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
from procmine import FlowMiner, read_log
from procmine.core.methods.registry import known_methods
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
    line = pd.DataFrame(experiments.trial(name, training, test) | {"seed": 0} for name in METHODS)
    publish("sequences_line", means(line))
    noise = experiments.noise_trials([*QUICK, "lstm"], [0.1, 0.3], n_cases=2_000, seeds=range(2))
    publish("sequences_noise", means(noise, "noise", "probability"))
    sizes = experiments.sample_size_trials(["flowminer", "consequence", "median", "knn", "lstm"], [100, 1_000], [0])
    publish("sequences_sample_sizes", means(sizes, "cases"))


def rule_learners() -> None:
    trials = experiments.rule_learner_trials([10, 50, 100], 1_000, [0])
    publish("sequences_rule_learners", means(trials, "attributes"))


def paper_scale() -> None:
    """Figures 2 and 5 with the paper's sizes and ten seeds, for the quicker methods. It takes about 25 CPU minutes."""
    scale, methods = experiments.PAPER_SCALE, ["flowminer", "consequence", "median", "knn"]
    noise = experiments.noise_trials(methods, scale.noise_levels, scale.n_cases, scale.seeds)
    publish("sequences_paper_noise", means(noise, "noise", "probability"))
    sizes = experiments.sample_size_trials(methods, scale.sample_sizes, scale.seeds)
    publish("sequences_paper_sizes", means(sizes, "cases"))


def calibration() -> None:
    """The approvals that FlowMiner expects in the last fifth of BPIC12, by the amount that was asked for."""
    log = read_log(DATA / "logs" / "bpic2012.xes.gz")
    split = int(0.8 * len(log.cases))
    flow, later = FlowMiner().fit(log.cases[:split], log.traces[:split]), log.cases[split:]
    approved = log.traces.map(lambda trace: "A_APPROVED" in trace)
    amounts = pd.cut(later["AMOUNT_REQ"], [-1, 3_050, 5_000, 10_000, 20_000, 100_000])
    counts = pd.DataFrame({"approved": approved, "undecided": ~log.finished & ~approved})
    rows = [
        (band.right, len(cases), flow.expected_counts(cases)["A_APPROVED"], *counts.loc[cases.index].sum())
        for band, cases in later.groupby(amounts)
    ]
    columns = ["amount up to", "cases", "approvals expected", "approved by the log's end", "still running"]
    publish("sequences_calibration", pd.DataFrame(rows, columns=columns))


if __name__ == "__main__":
    for part, run in {
        "logs": public_logs,
        "synthetic": synthetic,
        "rules": rule_learners,
        "calibration": calibration,
    }.items():
        if part in sys.argv or len(sys.argv) == 1:
            run()
    if "paper" in sys.argv:
        paper_scale()
