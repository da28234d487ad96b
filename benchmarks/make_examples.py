"""Write the bundled logs for whole sequences: `python -m benchmarks.make_examples`."""

import numpy as np
import pandas as pd

from benchmarks.common import ROOT
from procmine.sequences.study.simulation import Simulation, add_noise, simulate_claims, simulate_workshop


def as_events(simulation: Simulation, prefix: str) -> pd.DataFrame:
    """The cases as an event log in which 3% of the events are lost and 2% are added."""
    random, cases = np.random.default_rng(0), simulation.cases
    ids = [f"{prefix}{number:04}" for number in range(1, len(cases) + 1)]
    traces = add_noise(simulation.traces, delete=0.03, insert=0.02)
    events = pd.DataFrame({"case": ids, "activity": traces}).explode("activity")
    starts = random.exponential(600, len(cases)).cumsum()[events.index]
    waits = pd.Series(random.exponential(400, len(events)) + 5, events.index).groupby(level=0).cumsum()
    events["timestamp"] = pd.Timestamp("2025-01-06 08:00") + pd.to_timedelta((starts + waits).round(), "min")
    return events.join(cases).sort_values("timestamp", kind="stable")


def examples() -> dict[str, str]:
    """Each bundled file's text."""
    tables = {
        "claims.csv": as_events(simulate_claims(), "C"),
        "workshop.csv": as_events(simulate_workshop(), "W"),
        "new_claims.csv": simulate_claims(20, seed=1).cases.rename(index="N{:02}".format).reset_index(names="case"),
    }
    return {name: table.to_csv(index=False, lineterminator="\n", float_format="%g") for name, table in tables.items()}


if __name__ == "__main__":
    for name, text in examples().items():
        (ROOT / "data" / name).write_bytes(text.encode())
