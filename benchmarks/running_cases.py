"""How well `log.finished` finds the running cases, untold: `python -m benchmarks.running_cases`.

Each log is cut at the midnight by which a share of its cases had begun, and keeps only case, activity and time. A case
still runs if the whole log has a later event of it. The figure is the F1 of the running cases. The baseline takes a
case to be running if most events of its last activity were followed by another.
"""

import pandas as pd

from benchmarks.common import DATA, publish
from procmine import EventLog, read_log
from procmine.logs.columns import ACTIVITY, CASE, TIMESTAMP

LOGS = {
    "BPIC20 domestic": "streams/bpic2020_domestic.csv.gz",
    "BPIC12": "logs/bpic2012.xes.gz",
    "BPIC20 international": "logs/bpic2020_international_cleaned.xes.gz",
    "Sepsis": "logs/sepsis.xes.gz",
    "Receipt": "logs/receipt.xes.gz",
    "Billing": "logs/hospital_billing_10k.csv.gz",
    "Fines": "logs/traffic_fines_10k.csv.gz",
    "Production": "logs/production.csv.gz",
}
SHARES = (0.5, 0.6, 0.7, 0.8)


def f1(found: pd.Series, truth: pd.Series) -> float:
    return 2 * (found & truth).sum() / (found.sum() + truth.sum())


def by_last_activity(export: EventLog) -> pd.Series:
    events = export.stream
    usually_followed = events[CASE].duplicated(keep="last").groupby(events[ACTIVITY]).mean() > 0.5
    return export.traces.str[-1].map(usually_followed)


def scores(whole: EventLog) -> dict[str, float]:
    events, figures = whole.stream[[CASE, ACTIVITY, TIMESTAMP]], {}
    for share in SHARES:
        past = events[TIMESTAMP] <= whole.starts.quantile(share).ceil("D")
        export = read_log(events[past])
        truth = export.finished.index.to_series().isin(events[CASE][~past])
        figures[f"cut at {share:.0%}"] = f1(~export.finished, truth)
        if share == 0.7:
            baseline = f1(by_last_activity(export), truth)
    return figures | {"baseline at 70%": baseline, "running in the whole log": (~whole.finished).sum()}


def main() -> None:
    publish(
        "running_cases", pd.DataFrame([{"log": name, **scores(read_log(DATA / file))} for name, file in LOGS.items()])
    )


if __name__ == "__main__":
    main()
