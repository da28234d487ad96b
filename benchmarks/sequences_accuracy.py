"""The accuracy of whole-sequence prediction: `python -m benchmarks.sequences_accuracy [PART ...]`.

The parts are logs, line and calibration. The parts figure_2, figure_3 and figure_5 repeat those figures of the paper at
its scale. Each takes up to half an hour, and runs only when it is named.

The public logs follow `procmine.sequences.study.protocol`, with seeds 0 to 9; the slow LSTM and BOOMER get seeds 0
and 1.
The details that the CONSEQUENCE paper leaves open, and its edge pruning, were settled while watching other splits of
Sepsis, Production, Billing and Receipt, and these splits several times, so its figures are not from a sealed test.
The same holds for FlowMiner: these splits were looked at during development, and its choice of tests was settled on
seeds 20 to 25 of Sepsis, Production, Receipt and International.
"""

import sys

import pandas as pd

from benchmarks.common import DATA, publish
from procmine import FlowMiner, read_log
from procmine.core.methods.registry import known_methods
from procmine.sequences.predictor import SequencePredictor
from procmine.sequences.study import experiments
from procmine.sequences.study.experiments import PAPER_SCALE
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


def line() -> None:
    cases, traces, _ = simulate_line(2_500)
    training, test = (cases[:2000], add_noise(traces[:2000], delete=0.1)), (cases[2000:], traces[2000:])
    trials = pd.DataFrame(experiments.trial(name, training, test) | {"seed": 0} for name in METHODS)
    publish("sequences_line", means(trials))


def figure_2() -> None:
    trials = experiments.noise_trials(METHODS, PAPER_SCALE.noise_levels, PAPER_SCALE.n_cases, PAPER_SCALE.seeds)
    publish("sequences_noise", means(trials, "noise", "probability"))


def figure_3() -> None:
    """It keeps the CPU time of each learner, which is the figure's point."""
    trials = experiments.rule_learner_trials(PAPER_SCALE.attribute_counts, PAPER_SCALE.n_cases, [0])
    publish("sequences_rule_learners", experiments.mean_of_trials(trials, "attributes"))


def figure_5() -> None:
    sizes = PAPER_SCALE.sample_sizes
    trials = [experiments.sample_size_trials(QUICK, sizes, PAPER_SCALE.seeds)]
    trials.append(experiments.sample_size_trials(["lstm"], sizes, [0]))
    publish("sequences_sample_sizes", means(pd.concat(trials), "cases").sort_values("cases", kind="stable"))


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
    parts = {"logs": public_logs} | {part.__name__: part for part in (line, calibration, figure_2, figure_3, figure_5)}
    for name in sys.argv[1:] or ["logs", "line", "calibration"]:
        parts[name]()
