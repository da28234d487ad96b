"""Forecasts for a filter on how cases went on, and for an outcome that lies beyond their end."""

import numpy as np
import pandas as pd
import pytest

from procmine import Forecaster, InputError, Simulator, forecast_report, read_log
from procmine.forecasts.workload.report import workload_report
from procmine.logs.where import CHOSEN_LATER, chosen_at_start

REJECTED = {"rejected": ["Reject"]}


@pytest.fixture(scope="module")
def claims():
    """Ten weeks of claims, a fifth of which are rejected."""
    random, rows = np.random.default_rng(0), []
    for case, begun in enumerate(np.sort(random.uniform(0, 70, 400))):
        steps = ["Register", "Assess", *(["Reject"] if random.random() < 0.2 else ["Approve", "Pay"])]
        days = begun + np.r_[0, random.gamma(3, 2, len(steps) - 1).cumsum()]
        rows += [(case, step, day, "ab"[case % 2]) for step, day in zip(steps, days, strict=True) if day < 70]
    events = pd.DataFrame(rows, columns=["case", "activity", "timestamp", "region"])
    return events.assign(timestamp=pd.Timestamp("2024-01-01") + pd.to_timedelta(events["timestamp"], "D").dt.round("s"))


@pytest.fixture(scope="module")
def log(claims):
    return read_log(claims, end_activities=["Pay", "Reject"], outcomes=REJECTED)


def test_only_conditions_on_the_start_narrow_what_is_learned_from(log):
    early = log.where("region = a and started >= 2024-01-10")
    assert chosen_at_start(early) is early
    for late in (
        early.where("activity != Approve"),
        log.where("finished = false").where("region = a and started >= 2024-01-10"),
    ):
        assert chosen_at_start(late).ids.equals(early.ids)
    assert chosen_at_start(log.select(log.ids[:50]).where("activity = Pay")).ids.equals(log.ids[:50])


@pytest.mark.parametrize("condition", ["activity != Approve", "finished = false"])
def test_a_filter_on_how_cases_went_on_keeps_their_chances(log, condition):
    chosen = log.where(condition)
    cases = forecast_report(chosen, backtests=1).tables["running_cases"]
    assert set(cases.index) == set(chosen.ids[~chosen.finished])
    assert cases["chance of rejected"][cases["last_activity"] != "Approve"].mean() == pytest.approx(0.2, abs=0.07)


def test_the_jobs_that_expect_new_cases_doubt_such_a_filter(log):
    for condition, is_doubted in [("activity = Pay", True), ("region = a", False)]:
        chosen = log.where(condition)
        assert (CHOSEN_LATER in Simulator().fit(chosen).assumptions_) == is_doubted
        page = "".join(section._repr_html_() for section in workload_report(chosen, backtests=0).sections)
        assert (CHOSEN_LATER in page) == is_doubted


def test_an_outcome_beyond_the_end_gets_a_reason_and_no_chances(claims):
    log = read_log(claims, end_activities=["Approve", "Reject"], outcomes=REJECTED | {"unpaid": {"without": ["Pay"]}})
    metrics = forecast_report(log, backtests=1).metrics
    assert list(metrics["expected_outcomes"]) == ["rejected"]
    assert "'Pay', which comes after a case has ended" in metrics["warnings"][0] and len(metrics["warnings"]) == 1
    with pytest.raises(InputError, match="only after a case has ended"):
        Forecaster().fit(log).futures(log).outcome("unpaid")
