"""The workload, on offices whose future is known."""

import numpy as np
import pandas as pd
import pytest

from benchmarks.simulation_offices import Office
from procmine import Forecaster, InputError, example_path, forecast_report, read_log, workload
from procmine.forecasts.workload.arrivals import Arrivals
from procmine.forecasts.workload.backtest import backtest_workload, past_mondays, score_workload
from procmine.forecasts.workload.explorer import WorkloadExplorer
from procmine.forecasts.workload.intervals import bounds, unseen_open
from procmine.forecasts.workload.report import workload_report

MONDAY = "2024-07-01"


def office(arrivals=lambda day: 10, first="2024-01-03", last="2024-07-26", delay=5, off=()):
    """Cases open on business days, and are paid `delay` of them later. Opening takes half an hour, and paying two."""
    days, rows = pd.bdate_range(first, last, freq="C", holidays=list(off)), []
    for place, day in enumerate(days):
        for number in range(arrivals(day)):
            case, time = f"{place}-{number}", pd.Timedelta(hours=12, minutes=7 * number % 240)
            rows.append((case, "Open", day + time, 0.5, "Ann"))
            rows += [(case, "Pay", later + time, 2, "Bob") for later in days[place + delay :][:1]]
    events = pd.DataFrame(rows, columns=["case", "activity", "timestamp", "hours", "resource"])
    return events.assign(start=events["timestamp"] - pd.to_timedelta(events["hours"], "h")).drop(columns="hours")


def read(events, **options):
    return read_log(events, start="start", end_activities=["Pay"], **options)


@pytest.fixture(scope="module")
def steady():
    return read(office())


def test_a_steady_office_stays_steady(steady):
    coming = workload(steady, MONDAY)
    assert list(coming.open.index) == list(pd.date_range(MONDAY, periods=4, freq="7D", tz="UTC"))
    for table in (coming.arrived, coming.closed, coming.open, coming.work):
        assert table["expected"].to_numpy() == pytest.approx(50, rel=0.03)
        assert (table["low"].between(44, 50) & table["high"].between(50, 56)).all()
    assert coming.hours["expected"].unstack().to_numpy() == pytest.approx(np.tile([25, 100], (4, 1)), rel=0.03)
    assert (coming.past.iloc[-2] == [50, 50, 50, 100]).all()
    assert coming.past.index[-2] == pd.Timestamp("2024-06-24", tz="UTC")


def test_teams_come_from_a_column_or_from_what_people_do(steady):
    assert set(workload(steady, by="team").work.index.unique("team")) == {"Team Open", "Team Pay"}
    events = office(last="2024-02-29").assign(Team=lambda rows: rows["resource"].map({"Ann": "Front"}))
    assert set(workload(read(events), by="team").work.index.unique("team")) == {"Front", "(not recorded)"}


@pytest.mark.parametrize("zone", ["UTC", "Pacific/Auckland"])
def test_days_follow_the_calendar(zone):
    log = read(office(), timezone=zone, holidays=["2024-07-05"])
    arrived = workload(log, "2024-07-02 18:00", "day", 7).arrived
    assert arrived.index[0] == pd.Timestamp("2024-07-02", tz=zone)
    assert arrived["expected"].to_numpy() == pytest.approx([0, 10, 10, 0, 0, 0, 10], abs=0.2)


def test_a_week_of_holidays_gets_no_work_where_free_days_have_none():
    coming = workload(read(office(), holidays=["2024-07-08 to 2024-07-12"]), MONDAY)
    for table in (coming.arrived, coming.closed, coming.total):
        assert table["expected"].iloc[1] < 0.5 and table["low"].iloc[1] == 0 and table["high"].iloc[1] <= 1


def test_cases_that_come_at_weekends_come_on_holidays_too():
    events = office()
    events.loc[events["activity"] == "Open", ["start", "timestamp"]] -= pd.Timedelta(days=2)
    log = read(events, working_hours="Mon-Fri 09:00-17:00", holidays=["2024-07-08 to 2024-07-12"])
    days = workload(log, MONDAY, "day", 14).work["expected"].unstack().iloc[7:10]
    assert days["Open"].min() > 8 and days["Pay"].max() < 0.1


@pytest.mark.parametrize("by", ["activity", "team"])
@pytest.mark.parametrize("told", [{}, {"working_hours": "Mon-Fri 08:00-18:00"}])
def test_work_that_spans_a_night_counts_the_hours_of_those_who_do_it(by, told):
    teams, work = {"Desk": [(8, 18)], "Clerk": [(9, 13)] * 4}, {"Open": ("Desk", 30), "Pay": ("Clerk", 120)}
    events = Office(lambda _: iter(work), teams, work, per_day=6).export(140)
    coming = workload(read(events, **told), by=by)
    each = (coming.hours["expected"].groupby(by).sum() / coming.work["expected"].groupby(by).sum()).to_numpy()
    assert each == pytest.approx([0.5, 2], rel=0.06)


def test_a_shut_down_and_a_part_week_do_not_lower_the_level():
    shut = read(office(off=pd.bdate_range("2024-06-10", "2024-06-21")))
    young = read(office(first="2024-06-20", delay=1))
    for log in (shut, young):
        assert workload(log, MONDAY).arrived["expected"].to_numpy() == pytest.approx(50, rel=0.03)


def test_a_wave_of_cases_brings_its_work_later():
    noise = np.random.default_rng(0)
    wave = pd.bdate_range("2024-06-24", periods=5)
    log = read(office(lambda day: 40 if day in wave else noise.poisson(5 + 5 * (day.week % 3))))
    assert workload(log, MONDAY).work["expected"].unstack()["Pay"].iloc[0] == pytest.approx(200, rel=0.15)


def test_a_summer_lull_is_expected_once_the_years_agree():
    log = read(office(lambda day: 2 if day.month in (4, 7) else 6, first="2023-01-02"))
    assert workload(log, MONDAY).arrived["expected"].mean() < 22  # The last weeks had 30, and last July 10.


def test_a_retired_activity_gets_no_work():
    events = office()
    events.loc[(events["activity"] == "Open") & (events["timestamp"] < "2024-05-01"), "activity"] = "Open by post"
    assert set(workload(read(events), MONDAY).work.index.unique("activity")) == {"Open", "Pay"}


def test_no_later_event_is_read_and_days_add_up_to_weeks(steady):
    events = office()
    other = read(events[(events["timestamp"] < MONDAY) | events["case"].str.endswith("-1")])
    weeks = workload(steady, MONDAY)
    pd.testing.assert_frame_equal(workload(other, MONDAY).work, weeks.work)
    days = workload(steady, MONDAY, "day", 70).total["expected"].to_numpy().reshape(10, 7).sum(axis=1)
    assert days[:4] == pytest.approx(weeks.total["expected"].to_numpy())


def test_intervals_hold_four_in_five_also_where_luck_is_shared():
    random = np.random.default_rng(0)
    means = np.geomspace(5, 500, 20) * np.ones((440, 4, 1))
    counts = random.poisson(means * random.gamma(10, 0.1, (440, 4, 1)))
    low, high = bounds(means[0], means[:40], counts[:40], np.ones(40))
    assert ((low <= counts[40:]) & (counts[40:] <= high)).mean() == pytest.approx(0.8, abs=0.05)


def test_drawn_arrivals_keep_the_days_and_hours(steady):
    start = pd.Timestamp("2024-08-05", tz="UTC")
    drawn = Arrivals.of(steady).draw(start, start + pd.Timedelta(weeks=40), np.random.default_rng(0), scale=2)
    times = pd.to_datetime(drawn, unit="s")
    assert len(times) == pytest.approx(4000, rel=0.05)
    assert set(times.day_of_week) == set(range(5))
    assert set(times.hour) == {11, 12}


def test_the_backtest_counts_what_came(steady):
    tried = backtest_workload(steady, past_mondays(steady, 2))
    assert len(tried) == 16
    assert (tried[["actual", "four_week_mean"]] == 50).all(axis=None)
    assert score_workload(tried.assign(expected=55, four_week_mean=40)).tolist() == pytest.approx([0.1, 0.2, 0.5, 1])


@pytest.mark.parametrize("rows", [1, 3, 40])
@pytest.mark.parametrize("per", ["day", "week"])
def test_a_tiny_log_gets_finite_figures(rows, per):
    log = read_log(office(last="2024-01-12", delay=1).sort_values("timestamp")[:rows])
    assert np.isfinite(workload_report(log, per=per).tables["work"].select_dtypes("number")).all(axis=None)


@pytest.mark.parametrize(
    ("asked", "message"),
    [({"per": "month"}, "period"), ({"periods": 0}, "periods"), ({"by": "tem"}, "team"), ({"as_of": "soon"}, "as_of")],
)
def test_bad_options_are_named(steady, asked, message):
    with pytest.raises(InputError, match=message):
        workload(steady, **asked)


def test_the_report_leads_with_new_cases_unless_the_file_lacks_its_history():
    log = read_log(example_path("repairs.csv"), end_activities=["Hand over", "Return unrepaired"])
    model = Forecaster().fit(log)
    whole = forecast_report(log, model=model)
    assert "new cases" in whole.sections[0]._repr_html_()
    assert whole.tables["backlog"]["open_expected"].iloc[-1] > (~log.finished).sum() / 2
    just_open = read_log(log.select(log.finished.index[~log.finished]).stream)
    assert "arrived_expected" not in forecast_report(just_open, model=model).tables["backlog"]


def test_the_tab_scores_the_forecast_beside_the_mean():
    explorer = WorkloadExplorer()
    explorer.run_button.click()
    assert {"workload_error", "workload_four_week_error"} <= set(explorer.report.metrics)


def test_the_range_of_open_cases_allows_for_those_that_only_seem_to_have_ended(steady):
    events = office(last="2024-06-28")
    paid = events[events["case"].isin(events["case"][events["activity"] == "Pay"])]
    assert unseen_open(steady) == 0
    assert unseen_open(read_log(events, start="start")) < 5
    # Chasing comes to one case in three, after nearly three weeks, and the others just stop.
    chased = paid[paid["activity"] == "Pay"][::3].assign(activity="Chase")
    chased[["timestamp", "start"]] += pd.Timedelta(days=20)
    whole = read_log(pd.concat([events, chased]), start="start")
    then = whole.until("2024-06-03")
    really_open = ((whole.starts <= then.now) & (whole.ends > then.now)).sum()
    assert really_open <= workload(then, per="day").open["high"].iloc[0]
    assert unseen_open(then) > 20
