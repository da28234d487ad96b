"""Simulated events a second beside SimPy, and the time to learn and to answer on the BPI Challenge 2012 log."""

import pandas as pd

from benchmarks.common import DATA, cpu_seconds, publish
from benchmarks.simulation_offices import PLAIN
from procmine import Simulator, read_log

if __name__ == "__main__":
    office = PLAIN.at_load()
    year = office.export(364)
    simulator, cases = Simulator().fit(read_log(year)), 50_000
    ours = len(simulator.simulate(cases).stream) / cpu_seconds(lambda: simulator.simulate(cases))
    peer = len(year) / cpu_seconds(lambda: office.run(364))
    log, large = read_log(DATA / "logs" / "bpic2012.xes.gz"), Simulator()
    rows = {
        "events a second: Simulator": ours,
        "events a second: SimPy": peer,
        "seconds to fit on bpic2012": cpu_seconds(lambda: large.fit(log), repeats=1),
        "seconds for a scenario on bpic2012": cpu_seconds(lambda: large.scenario(arrivals=1.1), repeats=2),
        "seconds for a scenario on the office": cpu_seconds(lambda: simulator.scenario(arrivals=1.1)),
    }
    publish("simulation_speed", pd.DataFrame(rows.items(), columns=["figure", "value"]))
