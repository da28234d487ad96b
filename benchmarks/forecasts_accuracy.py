"""Score the forecasters under both protocols: `python -m benchmarks.forecasts_accuracy [METHOD ...]`.

Methods that are not named keep their stored rows.
"""

import sys
from collections.abc import Iterator

import pandas as pd

from benchmarks.common import DATA, publish
from nbs.guides.results.measured import measured
from procmine.core.methods.registry import known_methods, make_method, method_name
from procmine.forecasts.predictor import CaseForecaster
from procmine.forecasts.study.protocols import as_of_protocol, benchmark_log, published_protocol
from procmine.forecasts.study.simulation import simulate_repairs
from procmine.logs.log import EventLog
from procmine.logs.reading.read import read_log

LOGS = {
    "Receipt": "logs/receipt.xes.gz",
    "Sepsis": "logs/sepsis.xes.gz",
    "BPIC12": "logs/bpic2012.xes.gz",
    "International": "logs/bpic2020_international_cleaned.xes.gz",
    "Domestic": "streams/bpic2020_domestic.csv.gz",
    "Incidents": "streams/bpic2013_incidents.csv.gz",
}
OPTIONS = {"lstm": {"hidden": 32, "epochs": 3}}


def logs() -> Iterator[tuple[str, EventLog]]:
    """The public logs, and a simulated one with its attributes."""
    for name, file in LOGS.items():
        yield name, benchmark_log(DATA / file)
    yield "Simulated", read_log(simulate_repairs(3000, 300, seed=7, running=False), finished=True)


if __name__ == "__main__":
    names = sys.argv[1:] or list(known_methods(CaseForecaster))
    methods = [make_method(CaseForecaster, name, **OPTIONS.get(name, {})) for name in names]
    rows: dict[str, list[dict[str, object]]] = {"forecasts_published": [], "forecasts_as_of": []}
    for name, log in logs():
        for method in methods:
            for table, protocol in zip(rows.values(), (published_protocol, as_of_protocol), strict=True):
                scores = protocol(method, log)
                table.append(
                    {"log": name, "method": method_name(method), "forecasts": int(scores.pop("cases")), **scores}
                )
    for title, table in rows.items():
        stored = measured(title).to_dict("records")
        kept = [row for row in stored if row["method"] not in map(method_name, methods)]
        publish(title, pd.DataFrame(table + kept))
