"""Score the chances of outcomes, and the times on a changing ticket desk: `python -m benchmarks.forecasts_changes`."""

import pandas as pd

from benchmarks.common import DATA, publish
from benchmarks.forecasts_accuracy import LOGS
from procmine import Forecaster, read_log
from procmine.forecasts.study.protocols import benchmark_log, outcome_protocol, published_protocol
from procmine.forecasts.study.tickets import CLOSINGS, simulate_tickets

OUTCOMES = {
    "International": ["Declaration REJECTED by EMPLOYEE", "Declaration APPROVED by BUDGET OWNER"],
    "Domestic": ["Declaration REJECTED by EMPLOYEE"],
    "BPIC12": ["A_APPROVED+COMPLETE", "A_CANCELLED+COMPLETE"],
    "Sepsis": ["Return ER"],
}


class WithoutRecord(Forecaster):
    """The forecaster, deaf to the cases that end after its fit."""

    def _fit(self, log, past):
        super()._fit(log, past)
        self.record_ = None


def tickets(closing: str) -> pd.Series:
    """The mean error of each method on three desks."""
    logs = [read_log(simulate_tickets(closing=closing, seed=seed), finished=True) for seed in (11, 12, 13)]
    methods = {"Forecaster": Forecaster, "without its track record": WithoutRecord, "LastActivityMedian": "simple"}
    errors = [{name: published_protocol(method, log)["mae_days"] for name, method in methods.items()} for log in logs]
    return pd.DataFrame(errors).mean()


if __name__ == "__main__":
    scores = {
        name: outcome_protocol(Forecaster, benchmark_log(DATA / LOGS[name]), activities)
        for name, activities in OUTCOMES.items()
    }
    publish("forecasts_outcomes", pd.concat(scores, names=["log"]).reset_index())
    publish("forecasts_tickets", pd.DataFrame([{"closing": closing, **tickets(closing)} for closing in CLOSINGS]))
