"""Time the clock on a million moments, in CPU seconds: `python -m benchmarks.logs_clock_speed`."""

import numpy as np
import pandas as pd

from benchmarks.common import cpu_seconds
from procmine.logs.clock.clock import Clock
from procmine.logs.clock.habits import with_habits
from procmine.logs.settings import Settings

if __name__ == "__main__":
    told = Settings().telling(timezone="Europe/Berlin", working_hours="Mon-Fri 09:00-17:00", holidays="DE")
    seconds = np.sort(np.random.default_rng(0).integers(1.6e9, 1.7e9, 1_000_000))
    moments = pd.Series(pd.to_datetime(seconds, unit="s", utc=True))
    print(f"the first call: {cpu_seconds(lambda: Clock.of(told).working(moments[:1]), 1):.2f}")
    clock = Clock.of(told)
    working = clock.working(moments)
    calls = {
        "to working time": lambda: clock.working(moments),
        "and back": lambda: clock.moments(working),
        "local weeks": lambda: clock.floor(moments, "week"),
        "5 business days later": lambda: clock.add(moments, "5 business days"),
        "hours and shut-down days": lambda: with_habits(told.without("working_hours"), moments, moments.max()),
    }
    for name, call in calls.items():
        print(f"{name}: {cpu_seconds(call, 2):.2f}")
