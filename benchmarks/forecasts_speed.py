"""Time forecasts through Python, the explorer and the pipeline: `python -m benchmarks.forecasts_speed`.

Calls are in CPU seconds. The explorer and the pipeline, each with its four backtests, are in wall seconds.
"""

import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import pandas as pd

from benchmarks.common import DATA, cpu_seconds, publish
from benchmarks.interfaces_speed import PROCMINE, command
from procmine import Forecaster, ForecastExplorer, backlog, read_log
from procmine.forecasts.baselines.boosting import BoostedPrefixes
from procmine.forecasts.study.protocols import benchmark_log
from procmine.forecasts.study.simulation import simulate_repairs
from procmine.logs.columns import CASE
from procmine.logs.log import EventLog


def wall_seconds(work: Callable[[], object]) -> float:
    """The time of one call, on the clock."""
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def calls(name: str, history: EventLog, export: EventLog) -> dict[str, object]:
    """Fit on one log, and forecast the running cases of another."""
    forecaster = Forecaster()
    return {
        "log": name,
        "events": len(history.stream),
        "running cases": int((~export.finished).sum()),
        "fit": cpu_seconds(lambda: forecaster.fit(history), 1),
        "fit of BoostedPrefixes": cpu_seconds(lambda: BoostedPrefixes().fit(history), 1),
        "predict": cpu_seconds(lambda: forecaster.predict(export), 2),
        "backlog": cpu_seconds(lambda: backlog(forecaster.futures(export)), 1),
    }


def interfaces(file: Path) -> dict[str, float]:
    """A run of the explorer, and the quicker of two runs of the pipeline."""
    explorer = ForecastExplorer()
    explorer.desk.source.choose(file)
    run = "pipeline", PROCMINE, "run", "forecast", "--log", file, "--out", file.with_suffix("")
    runs = [command(*run)["seconds"] for _ in range(2)]
    times = {"explorer": wall_seconds(explorer.run_button.click), "pipeline": min(runs)}
    assert explorer.report is not None
    return times


def half_done(log: EventLog, cases: int) -> EventLog:
    """An export in which the first cases of a log have each had half of their events."""
    events = log.select(log.traces.index[:cases]).events
    by_case = events.groupby(CASE)[CASE]
    return read_log(events[by_case.cumcount() < by_case.transform("size") / 2], finished=False)


def at_scale(folder: Path) -> pd.DataFrame:
    """The pipeline on a million events, and the forecasts of 100,000 running cases."""
    file = folder / "million.csv"
    simulate_repairs(148_000).to_csv(file, index=False)
    run = command("run forecast on a million events", PROCMINE, "run", "forecast", "--log", file, "--out", folder / "a")
    log = read_log(file)
    forecaster, export = Forecaster().fit(log), half_done(log, 100_000)
    seconds = cpu_seconds(lambda: forecaster.predict(export), 1)
    return pd.DataFrame([run, {"command": "predict for 100,000 running cases", "seconds": seconds}])


if __name__ == "__main__":
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for scale in (1, 10, 100):
            file = Path(folder) / f"repairs{scale}.csv"
            simulate_repairs(700 * scale).to_csv(file, index=False)
            log = read_log(file)
            rows.append(calls(f"Repairs x {scale}", log, log) | (interfaces(file) if scale < 100 else {}))
        publish("forecasts_scale", at_scale(Path(folder)))
    loans = benchmark_log(DATA / "logs" / "bpic2012.xes.gz")
    rows.append(calls("BPIC12", loans, half_done(loans, 10_000)))
    publish("forecasts_speed", pd.DataFrame(rows))
