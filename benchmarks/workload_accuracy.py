"""Score the workload beside the mean of the last four weeks: `python -m benchmarks.workload_accuracy`.

Each log is cut at the Monday before 40%, 45%, ... 75% of its cases had begun, with nothing told. Dates without four
weeks of the log on both sides are left out.
"""

import numpy as np
import pandas as pd

from benchmarks.common import DATA, publish
from procmine import EventLog, read_log, workload
from procmine.forecasts.workload.backtest import WEEKS, backtest_workload, score_workload

HELD_OUT = {
    "Receipt": "logs/receipt.xes.gz",
    "Sepsis": "logs/sepsis.xes.gz",
    "International": "logs/bpic2020_international_cleaned.xes.gz",
}
DEVELOPMENT = {
    "Domestic": "streams/bpic2020_domestic.csv.gz",
    "BPIC12": "logs/bpic2012.xes.gz",
    "Billing": "logs/hospital_billing_10k.csv.gz",
    "Fines": "logs/traffic_fines_10k.csv.gz",
    "Credentials": "simulation/academic_credentials.csv.gz",
    "Loans": "simulation/loan_application.csv.gz",
    "Production": "simulation/production.csv.gz",
}


def cases_held(log: EventLog, monday: pd.Timestamp) -> pd.DataFrame:
    """Whether each week's intervals held the open and the closed cases, as the whole log counts them."""
    coming, edges = workload(log, monday, "week", WEEKS), log.clock.periods(monday, "week", WEEKS)
    begun, ended = (np.array([(times <= edge).sum() for edge in edges]) for times in (log.starts, log.ends))
    truths = {"open": (coming.open, (begun - ended)[1:]), "closed": (coming.closed, np.diff(ended))}
    return pd.DataFrame(
        {f"{name}_coverage": (told["low"] <= real) & (real <= told["high"]) for name, (told, real) in truths.items()}
    )


def scores(log: EventLog) -> dict[str, float]:
    mondays = log.clock.floor(log.starts.quantile(np.linspace(0.4, 0.75, 8)), "week").unique()
    span = pd.Timedelta(weeks=WEEKS)
    mondays = mondays[(mondays >= log.starts.min() + span) & (mondays <= log.now - span)]
    held = pd.concat([cases_held(log, monday) for monday in mondays]).mean()
    return {"dates": len(mondays), **score_workload(backtest_workload(log, mondays)), **held}


if __name__ == "__main__":
    rows = [
        {"log": name, "used for": use, **scores(read_log(DATA / file))}
        for use, logs in {"test": HELD_OUT, "development": DEVELOPMENT}.items()
        for name, file in logs.items()
    ]
    publish("workload_accuracy", pd.DataFrame(rows))
