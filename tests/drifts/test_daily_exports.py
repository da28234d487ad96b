"""Tomorrow's export finds the past that today's found."""

import numpy as np
import pandas as pd
import pytest

import procmine
from benchmarks.drifts_accuracy import found_again
from procmine.drifts.grid import block_starts


@pytest.mark.parametrize("seed", range(5))
def test_new_events_move_only_the_blocks_near_them(seed):
    times = np.sort(np.random.default_rng(seed).uniform(0, 3e7, 5000))
    whole, shorter, rolled = (part[block_starts(part, 16)] for part in (times, times[:-123], times[77:]))
    assert set(shorter[:-3]) <= set(whole)
    assert set(rolled[8:]) <= set(whole)
    assert set(np.diff(block_starts(times, 16))) <= set(range(8, 25))


def test_past_drifts_are_found_again_the_next_day(public_data):
    log = procmine.read_log(public_data / "streams" / "bpic2020_domestic.csv.gz")
    runs = found_again(log, pd.Timestamp("2018-06-12", tz="UTC"), 9)
    flow = runs.loc[runs["aspect"] == "flow", "again"]
    assert len(flow) >= 8
    assert min(flow.mean(), runs["again"].mean()) >= 0.95
