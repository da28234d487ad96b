"A forecaster reads the next file as it read its own, and stops where the cases end."

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import procmine
from procmine import Forecaster, forecast_report, read_log
from procmine.forecasts.backtest import NoBacktestError
from procmine.forecasts.baselines.simple import LastActivityMedian
from procmine.forecasts.prefixes import END
from procmine.logs.columns import ACTIVITY, CASE, TIMESTAMP

DAY = pd.Timedelta(days=1)


def overdue(report):
    return set(report.tables["running_cases"].query("overdue").index)


def test_a_file_of_the_running_cases_or_of_the_last_days_keeps_them_all(public_data):
    events = read_log(public_data / "streams" / "bpic2020_domestic.csv.gz").stream[[CASE, ACTIVITY, TIMESTAMP]]
    log = read_log(events).until("2018-06-12")
    today = forecast_report(log, "simple", backtests=0)
    model, running = today.models["model"], set(log.finished.index[~log.finished])
    assert abs(len(running) - 265) <= 3
    recent = set(log.stream[CASE][log.stream[TIMESTAMP] > log.now - 5 * DAY])
    for cases in (running, recent):
        file = log.stream[log.stream[CASE].isin(cases)]
        carried = read_log(file, settings=model.settings)
        assert set(carried.finished.index[~carried.finished]) == running & cases
        assert set(model.predict(read_log(file)).index) == running & cases
        assert overdue(forecast_report(read_log(file), model=model, as_of="2018-06-12")) == overdue(today) & cases
    named = forecast_report(read_log(log, end_activities=["Payment Handled"]), "simple", backtests=0)
    marked = named.tables["running_cases"]["seems_over"]
    assert "other endings" in named.metrics["warnings"][0]
    assert marked.index[marked].isin(events[CASE][events[TIMESTAMP] > log.now]).mean() < 0.07 < 220 < marked.sum()


def test_what_was_told_is_kept_unless_it_was_said_of_one_file(shop, log):
    told = log.finished.copy()
    told.iloc[:5] = False
    export = shop.assign(Status=shop["case"].map(told).map({True: "Closed", False: "Open"}))
    model = LastActivityMedian().fit(read_log(export, finished="Status"))
    assert set(model.predict(read_log(export)).index) == set(told.index[~told])
    assert len(model.predict(read_log(export), "2025-03-10")) > 5
    closed = LastActivityMedian().fit(read_log(shop[shop["case"].map(log.finished)], finished=True))
    only_open = shop[~shop["case"].map(log.finished)]
    assert len(closed.predict(read_log(only_open))) >= 0.9 * (~log.finished).sum()


def test_times_do_not_run_on_after_the_end(log_of):
    steps = {"Open": 0, "Resolve": 2, "Close": 9}
    rows = [(case, step, case + day) for case in range(100) for step, day in steps.items() if case + day <= 99]
    log = log_of(rows, end_activities=["Resolve"])
    report = forecast_report(log, service_time="5 days", backtests=1)
    cases = report.tables["running_cases"].sort_index()
    assert cases["remaining_days"].tolist() == pytest.approx([1, 2], abs=0.1)
    assert set(cases["rest"]) == {"Resolve"}
    assert report.metrics["expected_late_cases"] < 0.1 and report.metrics["simple_mae"] == 0
    assert log.settings["late_after"] == "2880 min"
    prefixes = report.models["model"].predict_prefixes(log)
    assert prefixes["next"].tolist()[:3] == ["Resolve", END, END]


@pytest.mark.parametrize("days", [30, 365])
def test_an_event_dated_ahead_makes_no_case_overdue(shop, log, forecaster, days):
    mistyped = shop.copy()
    mistyped.loc[len(shop) - 3, "timestamp"] += days * DAY
    right, wrong = (forecast_report(read_log(each), model=forecaster) for each in (shop, mistyped))
    assert (wrong.metrics["as_of"], overdue(wrong)) == (right.metrics["as_of"], overdue(right))


def test_a_history_that_is_too_short_gives_no_count_and_no_interval(log_of):
    random = np.random.default_rng(0)
    rows = [(case, "Fine", day) for case, day in enumerate(random.uniform(0, 60, 600))]
    rows += [(case, "Pay", day + random.exponential(4)) for case, _, day in rows[:150]]
    rows += [(case, "Send", day + 100) for case, _, day in rows[150:600]]
    whole = log_of(rows)
    young = whole.until("2024-02-20")
    report = forecast_report(young)
    assert report.metrics["running_cases"] is None and "too short" in report.metrics["warnings"][0]
    with pytest.warns(UserWarning, match="too short"):
        forecast = report.models["model"].predict(log_of(rows[:20], finished=False))
    assert len(forecast) == 20 and forecast["remaining_high"].isna().all()
    with pytest.raises(NoBacktestError):
        procmine.backtest(Forecaster(), whole, ["2024-02-20"])


def test_a_forecaster_of_version_2_has_settings():
    settings = procmine.load(Path(__file__).parents[1] / "samples" / "version_2" / "Forecaster.procmine").settings
    assert settings.told == {"end_activities": ["Return"]}
    assert settings["endings"]["after"]["Return"] == {"goes_on": 0}
    assert pd.Timedelta(settings["late_after"]) > pd.Timedelta(0)


def test_told_endings_give_a_count_but_no_times_while_the_typical_case_has_not_ended(log_of):
    rows = [(case, "Open", case / 10) for case in range(100)] + [(case, "Close", 10) for case in range(0, 100, 10)]
    report = forecast_report(log_of(rows, end_activities=["Close"]), "simple", backtests=0)
    assert (report.metrics["running_cases"], report.metrics["overdue_cases"]) == (90, None)
    assert report.tables["running_cases"]["remaining_high_days"].isna().all()


def test_a_young_history_gives_no_chance_of_an_outcome(log_of):
    "Only the quick ending has been seen yet, so every future would have it."
    rows = [(case, "Open", case / 10) for case in range(100)]
    rows += [(case, "Delete", 10) for case in range(0, 100, 10)]
    log = log_of(rows, end_activities=["Delete"], outcomes={"deleted": ["Delete"]})
    report = forecast_report(log, Forecaster(trees=8), service_time="30 days", reaches=["Delete"])
    assert not {"expected_outcomes", "beats_simple_rule"} & set(report.metrics)
    cases = report.tables["running_cases"]
    assert cases[["late_probability", "next_probability", "expected_end", "reaches Delete"]].isna().all(axis=None)
    assert len(cases) == 90 and cases["due"].notna().all()
    with pytest.warns(UserWarning, match="has not shown how long"):
        assert report.models["model"].futures(log).outcome("deleted").isna().all()
