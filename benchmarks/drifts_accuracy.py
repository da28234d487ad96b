"""How well drifts are found, and how often none is there: `python -m benchmarks.drifts_accuracy`.

The methods were tuned on seeds below 1000.
"""

import numpy as np
import pandas as pd

from benchmarks.common import DATA, publish
from procmine import EventLog, find_drifts, read_log, score_drifts, simulate_drifts
from procmine.drifts.evaluation import drift_scores
from procmine.drifts.study.simulation import EXPORTS, FLOW_CHANGES, RHYTHMS
from procmine.logs.log import ACTIVITY, CASE, RESOURCE, TIMESTAMP

METHODS, SEED = ["Hindsight", "Online"], 1000
OFFICE = ["office", "nightly", "weekly"]
# Each setting: the periods (with the change in place of {}), the true kinds, and the other arguments.
SETTINGS = {
    "1,000 cases in two weeks, 20% noise": (",{}", ["sudden"], {"days": 14, "pace": 0.05, "noise": 0.2}),
    "200 cases in three days": (",{}", ["sudden"], {"cases": 200, "days": 3, "pace": 0.05}),
    "Four weeks with rhythms": (",{}", ["sudden"], {"days": 28, "pace": 0.3, "rhythms": [*OFFICE, "weekend"]}),
    "Long cases, changed under way": (",{}", ["sudden"], {"pace": 4, "at_once": True, "rhythms": OFFICE}),
    "A change and its return": (",{},", ["sudden", "recurring"], {"cases": 1500, "rhythms": OFFICE}),
    "Over a quarter of the log": (",{}", ["gradual"], {"cases": 1500, "gradual": 0.5, "rhythms": OFFICE}),
}
REAL = {
    "BPIC 2012": "logs/bpic2012.xes.gz",
    "International": "logs/bpic2020_international_cleaned.xes.gz",
    "Domestic": "streams/bpic2020_domestic.csv.gz",
    "Sepsis": "logs/sepsis.xes.gz",
    "Receipt": "logs/receipt.xes.gz",
}
FURTHER = {
    "Billing": "logs/hospital_billing_10k.csv.gz",
    "Traffic Fines": "logs/traffic_fines_10k.csv.gz",
}
A_WEEK = pd.Timedelta(weeks=1)


def pooled(rows: list[dict], by: list[str]) -> pd.DataFrame:
    sums = pd.DataFrame(rows).drop(columns=["f1", "precision", "recall", "cases_off"]).groupby(by, sort=False).sum()
    scores = [drift_scores(*counts) for counts in sums[["hits", "found", "true"]].to_numpy()]
    return pd.concat([sums.reset_index(), pd.DataFrame(scores)], axis=1)


def benchmark() -> pd.DataFrame:
    """Every log that `drifts/truth.csv` lists."""
    rows = []
    for file, truth, *_ in pd.read_csv(DATA / "drifts" / "truth.csv", dtype=str).itertuples(index=False):
        log = read_log(DATA / "drifts" / file)
        noisy = "noise0" not in file and ("noise" in file or file.removesuffix(".csv.gz")[-1].isdigit())
        for method in METHODS:
            scores = score_drifts(log, find_drifts(log, method=method), truth.split())
            rows.append({"method": method, "noise": "with" if noisy else "without", "logs": 1, **scores})
    return pooled(rows, ["method", "noise"]).sort_values(["method", "noise"])


def changes() -> pd.DataFrame:
    """Each change of the flow in each setting, in an export that cuts cases off at both ends."""
    rows = []
    for setting, (periods, kinds, options) in SETTINGS.items():
        for seed, change in enumerate(FLOW_CHANGES, SEED):
            log = read_log(simulate_drifts(periods.format(change).split(","), export="window", seed=seed, **options))
            for method in METHODS:
                drifts = find_drifts(log, method=method)
                right = sum(drift.kind == kind for drift, kind in zip(drifts, kinds, strict=False))
                rows.append(
                    {"setting": setting, "method": method, **score_drifts(log, drifts, "period"), "right_kind": right}
                )
    frame = pooled(rows, ["setting", "method"]).drop(columns=["precision", "recall"])
    return frame.assign(right_kind=frame["right_kind"].astype("Int64").where(frame["method"] == "Hindsight"))


def steady_log(seed: int, rhythms: list[str] | None) -> pd.DataFrame:
    """Of random size, length and export. `None` draws the rhythms too."""
    random = np.random.default_rng(seed)
    cases, days = int(random.choice([300, 1000, 2000])), int(random.choice([16, 30, 60, 120, 365]))
    if rhythms is None:
        rhythms = [name for name in RHYTHMS if random.random() < 0.5 and (days >= 60 or "month" not in name)]
    pace, export = float(random.choice([0.1, 0.3, 1][: 2 + (days >= 60)])), str(random.choice(list(EXPORTS)))
    return simulate_drifts([""], cases, days, rhythms=rhythms, export=export, pace=pace, noise=0.05, seed=seed)


def steady(logs: int = 60) -> pd.DataFrame:
    rows = []
    for name, rhythms in {"None": [], "Office, nightly, weekly": OFFICE, "A random half of eight": None}.items():
        false = np.zeros(3, int)
        for seed in range(SEED, SEED + logs):
            log = read_log(steady_log(seed, rhythms))
            flow = [drift.aspect == "flow" for drift in find_drifts(log, aspects="all")]
            false += [sum(flow), len(flow) - sum(flow), len(find_drifts(log, method="Online"))]
        columns = ["Hindsight: flow", "Hindsight: other aspects", "Online"]
        rows.append({"rhythms": name, "logs": logs, **dict(zip(columns, false, strict=True))})
    return pd.DataFrame(rows)


def real() -> pd.DataFrame:
    logs = {name: read_log(DATA / file) for name, file in REAL.items()}
    return pd.DataFrame(
        {"log": name} | {method: len(find_drifts(log, method=method)) for method in METHODS}
        for name, log in logs.items()
    )


def found_again(log: EventLog, first_day: pd.Timestamp, days: int) -> pd.DataFrame:
    """A row for each drift over two months old in each daily export, and whether the next has it within a week."""
    events, exports = log.stream.filter([CASE, ACTIVITY, TIMESTAMP, RESOURCE]), pd.date_range(first_day, periods=days)
    found = [
        find_drifts(EventLog(events[events[TIMESTAMP] <= day].reset_index(drop=True)), aspects="all") for day in exports
    ]
    return pd.DataFrame(
        [
            (old.aspect, any(new.aspect == old.aspect and abs(new.time - old.time) <= A_WEEK for new in tomorrow))
            for day, today, tomorrow in zip(exports, found, found[1:], strict=False)
            for old in today
            if old.time < day - pd.DateOffset(months=2)
        ],
        columns=["aspect", "again"],
    )


def daily() -> pd.DataFrame:
    """Eight daily exports from each of the days by which 55%, 75% and 95% of a log's events have happened."""
    rows = []
    for name, file in (REAL | FURTHER).items():
        log = read_log(DATA / file)
        first_days = log.stream[TIMESTAMP].quantile([0.55, 0.75, 0.95]).dt.floor("D")
        runs = pd.concat([found_again(log, day, 8) for day in first_days])
        rows.append(runs.assign(log=name))
    every = pd.concat(rows)
    every = pd.concat([every, every.assign(log="All")]).astype({"again": float})
    parts = {"flow": every[every["aspect"] == "flow"], "other aspects": every[every["aspect"] != "flow"]}
    tables = [
        part.groupby("log")["again"].agg(**{f"{name}: drifts": "size", f"{name}: found again": "mean"})
        for name, part in parts.items()
    ]
    return pd.concat(tables, axis=1).reindex(every["log"].unique()).convert_dtypes().reset_index()


if __name__ == "__main__":
    for table in (changes, steady, benchmark, real, daily):
        publish(f"drifts_{table.__name__}", table())
