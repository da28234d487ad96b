"""Words, dates and drawings agree with the log and with each other."""

import re
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

import procmine
from procmine.drifts.finder import period_cases
from procmine.drifts.offline.dating import Progress
from procmine.drifts.plots import DriftPlots

CASES = 1200
STARTS = np.linspace(0, 240, CASES)
LATER = STARTS > 120


def table(**days):
    """Each activity's day in each case, or NaN."""
    rows = pd.DataFrame(days).rename_axis("case").reset_index().melt("case", var_name="activity").dropna()
    return rows.assign(timestamp=pd.to_datetime(rows.pop("value"), unit="D", origin="2024-01-01"))


def waits(mean, seed=0):
    return np.random.default_rng(seed).exponential(mean, CASES)


def test_an_activity_does_not_get_quicker_before_it_first_occurs():
    decided = STARTS + np.where(waits(1) > 1.2, waits(30, 1), waits(1, 2))
    old, new = np.where(decided < 120, decided, np.nan), np.where(decided < 120, np.nan, decided)
    drifts = procmine.find_drifts(table(Submit=STARTS, Old=old, New=new), aspects="all")
    assert [(drift.aspect, drift.kind) for drift in drifts] == [("flow", "sudden")]


@pytest.mark.parametrize(("days_to_close", "expected"), [(3, []), (0.001, ["waiting"])])
def test_seconds_matter_only_in_cases_that_take_minutes(days_to_close, expected):
    checked = STARTS + waits(1) * np.where(LATER, 52, 26) / 86_400
    events = table(Open=STARTS, Check=checked, Close=checked + waits(days_to_close, 1))
    assert [drift.aspect for drift in procmine.find_drifts(events, aspects="all")] == expected


@pytest.mark.parametrize("backlog_first", [False, True])
def test_a_backlog_that_fixes_the_order_is_a_change_of_waiting(backlog_first):
    packed, billed = STARTS + waits(0.05), STARTS + waits(0.05, 1) * np.where(backlog_first != LATER, 40, 1)
    events = table(Order=STARTS, Pack=packed, Bill=billed, Ship=np.maximum(packed, billed) + 0.1)
    assert {drift.aspect for drift in procmine.find_drifts(events, aspects="all")} == {"waiting"}


def test_slower_cases_that_still_run_have_not_lost_their_last_steps():
    events = procmine.simulate_drifts(["", "slower"], 1500, 120, export="running", pace=8, seed=11)
    assert {drift.aspect for drift in procmine.find_drifts(events, aspects="all")} == {"waiting"}


def test_a_closure_is_no_change_of_arrivals_or_waits():
    days = {"Open": STARTS, "Close": STARTS + waits(6)}
    events = table(**{name: day + 28 * (day > 120) for name, day in days.items()})
    assert procmine.find_drifts(events, aspects="all") == []


def test_cases_that_end_count_in_the_words_and_in_the_drawing():
    cancelled = np.arange(CASES) % np.where(LATER, 4, 25) == 0
    log = procmine.read_log(table(Open=STARTS, Bill=STARTS + 0.1, Cancel=np.where(cancelled, STARTS + 0.2, np.nan)))
    (drift,) = procmine.find_drifts(log)
    assert drift.changes == (("Bill", "Cancel", pytest.approx(0.04, abs=0.004), pytest.approx(0.25, abs=0.004)),)
    assert "After “Bill”, the share of “Cancel” moved: 4% before, 25% after" in drift.description
    drawn = re.findall(r"(\d+)%</text>", DriftPlots(log, [drift]).before_and_after(0)._repr_html_())
    assert set(drawn) == {"100", "4", "96", "25", "75"}


def test_times_are_local():
    log = procmine.read_log(procmine.simulate_drifts(["", "swap"], 300), timezone="Pacific/Auckland")
    report = procmine.drift_report(log)
    (time,) = report.tables["drifts"]["time"]
    assert time.tz_localize(None) == log.clock.local(time).tz_localize(None)
    assert f"{log.clock.local(time):%Y-%m-%d %H:%M}" in report._repr_html_()


def test_the_best_ramp_is_that_of_least_squares():
    random = np.random.default_rng(0)
    middles, weight = np.arange(20) + 0.5, random.uniform(1, 3, 20)
    value = np.interp(middles, [6, 15], [0, 1]) + random.normal(0, 0.2, 20)
    errors = {
        (begin, end): np.polyfit(np.interp(middles, [begin, end], [0, 1]), value, 1, w=weight**0.5, full=True)[1][0]
        for begin in range(10)
        for end in range(10, 21)
    }
    assert Progress(value, weight).ramp(10)[:2] == min(errors, key=errors.get)


@pytest.mark.parametrize(
    ("file", "until"), [("traffic_fines_10k", "2013-01-01"), ("hospital_billing_10k", "2013-06-08")]
)
def test_real_drifts_are_apart_and_drawn_as_they_are_worded(public_data, file, until):
    log = procmine.read_log(public_data / "logs" / f"{file}.csv.gz").until(until)
    plots = DriftPlots(log, drifts := procmine.find_drifts(log, aspects="all"))
    assert len(drifts) > 1
    for earlier, later in pairwise(sorted(drifts, key=lambda drift: drift.aspect)):
        assert earlier.aspect != later.aspect or (earlier.until or earlier.time) < later.time
    assert all(len(cases) for cases in period_cases(log, plots.flow))
    for number, drift in enumerate(plots.flow):
        drawn = plots.before_and_after(number)._repr_html_()
        for shares in re.findall(r"moved: (\S+) before, (\S+) after", drift.description):
            assert all(f"{share}</text>" in drawn for share in shares if share != "0%")
