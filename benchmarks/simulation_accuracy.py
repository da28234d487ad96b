"""The simulator on the published protocol, and on offices whose answer to a change is known."""

import numpy as np
import pandas as pd

from benchmarks.common import DATA, publish
from benchmarks.simulation_offices import OFFICES
from procmine import Simulator, read_log
from procmine.simulation.distances import log_distances

PUBLISHED = {  # The best simulator in each cell, as Kirchdorfer et al. (2024) report them
    "loan_application": [0.069, 2.97, 0.271, 1.66, 2.71],
    "academic_credentials": [0.239, 241.9, 2.60, 15.6, 41.6],
    "production": [0.528, 61.1, 2.67, 18.7, 24.7],
}
CHANGES = {
    "10% more demand": {"arrivals": 1.1},
    "20% less demand": {"arrivals": 0.8},
    "one more clerk": {"staff": {"Check": 1}},
    "one more manager": {"staff": {"Approve": 1}},
    "faster checks": {"duration": {"Check": 0.7}},
    "no approval": {"skip": ["Approve"]},
    "longer hours": {"hours": {"Check": "Mon-Fri 08:00-18:00"}},
}
YEARS = 6


def split(events):
    """The cases that end before 80% of the events have, and those that begin after."""
    cut = events["end"].sort_values().iloc[int(0.8 * len(events))]
    cases = events.groupby("case")
    return events[cases["end"].transform("max") < cut], events[cases["start"].transform("min") >= cut]


def public_events(name):
    events = pd.read_csv(DATA / "simulation" / f"{name}.csv.gz", dtype=str)
    return events.assign(
        **{time: pd.to_datetime(events[time], format="ISO8601", utc=True) for time in ("start", "end")}
    )


def cut_alike(simulator, real, seed):
    """As many simulated cases as the real log has, of those that end before it does."""
    run = simulator.simulate(3 * len(real.traces), real.starts.min(), seed)
    return run.select(run.ends.index[run.ends <= real.now].sort_values()[: len(real.traces)])


def whole(simulator, real, seed):
    return simulator.simulate(len(real.traces), real.starts.min(), seed)


def distances(first, second, simulate=whole):
    simulator, real = Simulator().fit(read_log(first)), read_log(second)
    runs = [simulate(simulator, real, seed) for seed in range(10)]
    return pd.DataFrame([log_distances(real, run) for run in runs]).mean()


def on_public_logs():
    rows = []
    for name, published in PUBLISHED.items():
        parts = split(public_events(name))
        ours = distances(*parts)
        rows.append({"log": name, "method": "best published", **dict(zip(ours.index, published, strict=True))})
        rows.append({"log": name, "method": "Simulator", **ours, "lead": np.exp(np.log(published / ours).mean())})
        rows.append({"log": name, "method": "Simulator, cut alike", **distances(*parts, cut_alike)})
    return pd.DataFrame(rows)


def true_ratios(office):
    """Each change's mean cycle time over today's, in a long run of the office itself."""

    def cycle(changed):
        cases = changed.run(364 * YEARS, seed=99).groupby("case").agg(start=("start", "min"), end=("end", "max"))
        return (cases["end"] - cases["start"])[cases["start"].between(24 * 28, 24 * (364 * YEARS - 56))].mean()

    today = cycle(office)
    return pd.Series({name: cycle(office.changed(**change)) / today for name, change in CHANGES.items()})


def found_ratios(office, starts, seed):
    simulator = Simulator().fit(read_log(office.export(364, seed, starts)))
    answers = {
        name: simulator.scenario(**change, horizon="1 year", replications=20) for name, change in CHANGES.items()
    }
    return pd.Series(
        {name: answer["then"]["cycle_days"] / answer["now"]["cycle_days"] for name, answer in answers.items()}
    )


def on_offices(seeds=(11, 12), truth_of=true_ratios):
    rows = []
    for name, office in OFFICES.items():
        office = office.at_load()
        truth = truth_of(office)
        row = {"office": name, "saying no effect": (truth - 1).abs().mean()}
        for label, starts in [("with start times", True), ("without", False)]:
            row[label] = np.mean([(found_ratios(office, starts, seed) - truth).abs().mean() for seed in seeds])
        rows.append(row)
    table = pd.DataFrame(rows)
    return pd.concat([table, pd.DataFrame([{"office": "mean", **table.mean(numeric_only=True)}])])


if __name__ == "__main__":
    publish("simulation_public", on_public_logs())
    publish("simulation_offices", on_offices())
