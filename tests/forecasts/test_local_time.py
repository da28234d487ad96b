"""Forecasts keep to the log's clock."""

import numpy as np
import pandas as pd
import pytest

from procmine import Forecaster, read_log
from procmine.forecasts.analogues.pace import Pace
from procmine.forecasts.backlog import backlog
from procmine.forecasts.predictor import CaseForecaster
from procmine.forecasts.prefixes import outcome_table
from procmine.forecasts.report import forecast_report
from procmine.logs.clock.local import DAY, seconds_of

ZONE = "Pacific/Auckland"


def office(until, closure=(), **options):
    """Cases that take about three business days, as an export at a local time has them."""
    random, days = np.random.default_rng(0), pd.bdate_range("2024-01-08", "2024-09-30").difference(closure)
    working = random.uniform(0, len(days) - 20, (1500, 1)) + np.cumsum(
        random.gamma(4, 0.25, (1500, 4)) * [0, 1, 1, 1], 1
    )
    times = (days[working.ravel().astype(int)] + pd.to_timedelta(9 + 8 * (working.ravel() % 1), "h")).floor("s")
    last = np.where(random.random(1500) < 0.2, "Reject", "Close")
    activities = [name for end in last for name in ("Open", "Check", "Work", end)]
    events = pd.DataFrame({"case": np.repeat(range(1500), 4), "activity": activities, "time": times.tz_localize(ZONE)})
    whole = read_log(events, timezone=ZONE, end_activities=["Close", "Reject"], **options)
    return whole, whole.until(until)


@pytest.fixture(scope="module")
def futures():
    log = office("2024-06-06 12:00", service_time="5 business days")[1]
    return Forecaster(trees=8).fit(log).futures(log)


def test_an_office_in_auckland_closes_nothing_at_its_weekend(futures):
    closed = backlog(futures, "day", 7).closed["expected"]
    assert closed.index[0] == pd.Timestamp("2024-06-06", tz=ZONE)
    assert closed[closed.index.day_of_week >= 5].sum() < 0.01 * closed.sum()
    assert closed["2024-06-10"] > 0.15 * closed.sum()


def test_the_settings_say_when_cases_are_due(futures):
    started = futures.cases["started"].dt.tz_localize(None)
    assert (futures.due().dt.tz_localize(None) == started + pd.offsets.BDay(5)).all()
    assert not futures.at_risk(deadline="2024-06-06")["overdue"].any()
    assert futures.at_risk(deadline="2024-06-05")["overdue"].all()


def test_the_chance_of_any_of_several_activities(futures):
    either = futures.reaches(["Close", "Reject"])
    assert either.to_numpy() == pytest.approx(futures.reaches("Close") + futures.reaches("Reject"))
    assert futures.reaches(["Work", "Close"]).max() <= 1


def test_a_report_shows_local_times(futures):
    report = forecast_report(futures.log, Forecaster(trees=8), backtests=0)
    assert report.metrics["as_of"] == "2024-06-06T12:00:00+12:00"
    assert report.tables["running_cases"]["last_event"].dt.hour.between(9, 16).all()


@pytest.mark.parametrize("fitted", ["2024-07-22 11:00", "2024-06-14"], ids=["that day", "before the closure"])
def test_a_closure_is_no_delay(fitted):
    whole, log = office("2024-07-22 11:00", pd.date_range("2024-07-01", "2024-07-21"))
    forecast = Forecaster(trees=8).fit(whole.until(fitted)).predict(log)["remaining"]
    error = (forecast - (whole.ends[forecast.index] - log.now)) / pd.Timedelta(days=1)
    assert abs(error.median()) < 0.25
    assert error.abs().mean() < 1


def test_the_pace_slows_on_free_days_and_can_be_read_backwards():
    log = office("2024-08-30", pd.date_range("2024-07-01", "2024-07-21"))[1]
    past = outcome_table(log)
    pace = Pace.of(past, log.clock)
    week = np.diff(pace.working(seconds_of(log.clock.periods(log.clock.moment("2024-04-01"), "day", 7)))) / DAY
    assert (week.sum(), week[5:].sum()) == pytest.approx((7, 0), abs=0.03)
    closed = seconds_of(pd.DatetimeIndex(["2024-07-01", "2024-07-22"], tz=ZONE))
    assert np.ptp(pace.working(closed)) < 0.2 * DAY
    moments = np.linspace(past["time"].min(), past["time"].max(), 1000)
    assert pace.moments(pace.working(moments)) == pytest.approx(moments, abs=0.1)


def test_a_method_without_paths_gives_no_chance_of_an_activity(futures):
    class OneDay(CaseForecaster):
        def _fit(self, log, past):
            self.seconds_ = DAY

        def _forecast(self, log, asked):
            return {"remaining": np.full(len(asked), self.seconds_)}

    assert OneDay().fit(futures.log).futures(futures.log).reaches("Close").isna().all()
