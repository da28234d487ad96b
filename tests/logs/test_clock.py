"""The clock against numpy, pandas and counting minutes, and what it reads from logs."""

import numpy as np
import pandas as pd
import pytest

from procmine import InputError, example_path, read_log
from procmine.forecasts.study.simulation import simulate_repairs
from procmine.logs.clock.clock import Clock
from procmine.logs.clock.hours import read_hours, write_hours
from procmine.logs.clock.local import seconds_of

OFFICE = "Mon-Fri 09:00-17:00"
EASTER = ["2024-03-29", "2024-04-01", "2024-05-01", "2024-05-09", "2024-05-20"]


def some_moments(count=300, first="2024-03-01", days=60):
    minutes = np.random.default_rng(0).integers(0, days * 1440, count)
    return pd.Timestamp(first, tz="UTC") + pd.to_timedelta(minutes, "min")


def office_events(clock, cases=900, days=180, hours=4):
    """Cases of three events, which are a few working hours apart."""
    random = np.random.default_rng(1)
    first = clock.moment("2024-01-08")
    starts = random.uniform(*clock.working(pd.DatetimeIndex([first, first + pd.Timedelta(days=days)])), cases)
    working = starts[:, None] + np.cumsum(random.exponential(hours * 3600, (cases, 3)) * [0, 1, 1], axis=1)
    times = pd.to_datetime(clock.moments(working.ravel()).round(), unit="s", utc=True)
    return pd.DataFrame({"case": np.repeat(range(cases), 3), "activity": list("ABC") * cases, "timestamp": times})


@pytest.mark.parametrize("zone", ["Europe/Berlin", "Pacific/Auckland", "America/Santiago", "Australia/Lord_Howe"])
@pytest.mark.parametrize(
    ("hours", "works"),
    [
        (
            "Mon-Fri 08:00-12:00, 13:00-17:30",
            lambda day, hour: (day < 5) & (hour >= 8) & (hour < 17.5) & (hour // 1 != 12),
        ),
        (
            "Sat-Tue 22:00-06:00",
            lambda day, hour: np.isin(day, [5, 6, 0, 1]) & (hour >= 22) | np.isin(day, [6, 0, 1, 2]) & (hour < 6),
        ),
        ("Sun 01:00-05:00 04:00-09:00", lambda day, hour: (day == 6) & (hour >= 1) & (hour < 9)),
        ("24/7", lambda day, hour: day >= 0),
    ],
)
def test_working_time_is_the_count_of_minutes(zone, hours, works):
    clock, minutes = Clock(zone, hours), pd.date_range("2024-03-20", "2024-04-12", freq="min", tz="UTC")
    local = minutes.tz_convert(zone)
    busy = np.asarray(works(local.day_of_week, local.hour + local.minute / 60))
    working = clock.working(minutes)
    assert np.allclose(working - working[0], 60 * (np.cumsum(busy) - busy), rtol=0, atol=1e-3)
    assert np.allclose(clock.moments(working[busy] + 30), seconds_of(minutes[busy]) + 30, rtol=0, atol=1e-3)


def test_the_end_of_a_shift_is_reached_when_it_closes_or_when_the_next_opens():
    clock = Clock("Europe/Berlin", OFFICE)
    friday, monday = clock.moment("2024-03-08 17:00"), clock.moment("2024-03-11 09:00")
    assert clock.moments(clock.working(friday)) == friday.timestamp()
    assert clock.moments(clock.working(friday), opening=True) == monday.timestamp()
    assert clock.timetable(friday, monday + pd.Timedelta("2h")).opens.tolist() == [monday.timestamp()]


def test_missing_and_far_moments():
    clock = Clock("Europe/Berlin", OFFICE)
    starts = pd.Series(pd.to_datetime(["1950-01-04", None, "2200-01-01"], utc=True))
    for span in ["2h", "2 days", "2 months", "2 working hours", "2 business days"]:
        assert (clock.add(starts, span) - starts).dt.days.between(0, 62).tolist() == [True, False, True]


def test_working_hours_agree_with_pandas():
    clock, starts = Clock("Europe/Berlin", OFFICE, ("DE",)), some_moments(60)
    offset = pd.offsets.CustomBusinessHour(13, start="09:00", end="17:00", holidays=EASTER)
    expected = [start + offset for start in clock.local(starts).tz_localize(None)]
    assert list(clock.local(clock.add(starts, "13 working hours")).tz_localize(None)) == expected


@pytest.mark.parametrize(("hours", "mask"), [(OFFICE, "1111100"), ("Sun-Thu 8-16", "1111001"), ("24/7", "1111100")])
def test_business_days_agree_with_numpy(hours, mask):
    clock, starts = Clock("Europe/Berlin", hours, ("DE",)), some_moments()
    before, after = (clock.local(times).tz_localize(None) for times in (starts, clock.add(starts, "5 business days")))
    dates = before.to_numpy("datetime64[D]")
    assert (after.to_numpy("datetime64[D]") == np.busday_offset(dates, 5, "backward", mask, EASTER)).all()
    business = np.is_busday(dates, mask, EASTER) & (before.hour != 2)
    assert (before.time == after.time)[business].all()


def test_days_and_weeks_are_local_across_a_change_of_the_clocks():
    clock = Clock("Pacific/Auckland")
    monday = pd.Timestamp("2024-03-31 20:00", tz="UTC")
    assert clock.floor(monday, "week")[0] == clock.moment("2024-04-01")
    assert np.diff(seconds_of(clock.periods(monday, "week", 2))).tolist() == [169 * 3600, 168 * 3600]
    assert clock.add(monday, "2 weeks") == clock.moment("2024-04-15 09:00")


@pytest.mark.parametrize(
    ("text", "plain"),
    [
        ("monday to friday 9am-5:30pm", "Mon-Fri 09:00-17:30"),
        ("Mo,We 8.00-12.00; Sat", "Mon 08:00-12:00, Wed 08:00-12:00, Sat 00:00-24:00"),
        ("22:00-06:00", "Mon-Sun 22:00-06:00"),
        ("Mon-Sun 00:00-24:00", "24/7"),
    ],
)
def test_hours_are_written_as_they_are_read(text, plain):
    assert write_hours(read_hours(text)) == plain
    assert read_hours(plain) == read_hours(text)


@pytest.mark.parametrize(
    "options",
    [
        {"timezone": "Europe/Atlantis"},
        {"working_hours": "Mon-Fri 9-5"},
        {"working_hours": "Mon-Fry"},
        {"working_hours": "Mon 09:00-25:00"},
        {"holidays": "XX"},
        {"holidays": "DE-XX"},
        {"holidays": ["2024-02-30"]},
        {"holidays": "2024-02-03 to 2024-02-01"},
        {"service_time": "10"},
        {"service_time": "-2 days"},
        {"deadline": "05/02/2024"},
    ],
    ids=str,
)
def test_a_bad_setting_is_named(options):
    with pytest.raises(InputError, match=next(iter(options)).replace("timezone", "time zone")):
        _ = read_log(office_events(Clock(), 3), **options).due


@pytest.mark.parametrize("hours", [OFFICE, "Sun-Thu 22:00-06:00", "Mon-Fri 08:00-18:00, Sat 09:00-13:00", "24/7"])
def test_hours_and_a_closure_come_from_the_log(hours):
    true = Clock("Pacific/Auckland", hours, ("2024-04-08 to 2024-04-18",))
    log = read_log(office_events(true, 2000), timezone=true.timezone)
    assert log.settings.worked_out["working_hours"] == hours
    assert log.settings.worked_out["shut_down"] == list(true.holidays)


@pytest.mark.parametrize("cases", [30, 100, 300, 1000])
def test_a_thin_log_gets_no_false_closure(cases):
    assert read_log(office_events(Clock("UTC", OFFICE), cases)).clock.shut_down == ()


def test_work_that_dwindles_is_no_closure():
    counts = [400] * 60 + [round(400 * 0.85**day) for day in range(22)]
    days = np.repeat(np.arange(len(counts)), counts)
    starts = pd.Timestamp("2024-01-01 09:00") + pd.to_timedelta(days, "D")
    steps = [pd.DataFrame({"case": range(len(days)), "activity": name, "timestamp": starts}) for name in "AB"]
    assert read_log(pd.concat(steps)).settings["shut_down"] == []


@pytest.mark.parametrize("seed", [1, 2])
def test_a_pause_among_the_last_stragglers_is_no_closure(seed):
    "The simulated shop never closes, but its last cases end weeks after the others."
    assert read_log(simulate_repairs(3000, 300, seed=seed, running=False)).settings["shut_down"] == []


def test_a_later_file_adds_a_closure_and_keeps_a_correction(tmp_path):
    events = office_events(Clock("UTC", OFFICE, ("2024-02-05 to 2024-02-09", "2024-05-06 to 2024-05-17")), 2000)
    text = read_log(events).until("2024-04-01").settings.to_toml()
    assert "2024-02-05 to 2024-02-09" in text
    (tmp_path / "settings.toml").write_text(text.replace("2024-02-05 to ", ""))
    later = read_log(events, settings=tmp_path / "settings.toml")
    assert later.clock.shut_down == ("2024-02-09", "2024-05-06 to 2024-05-17")
    assert read_log(events, settings=later.settings).settings == later.settings


def local_due(tmp_path, column, cells, **options):
    rows = [f"{case},Open,2024-03-08 15:00,{cell}" for case, cell in enumerate(cells)]
    (tmp_path / "log.csv").write_text("\n".join([f"case,activity,timestamp,{column}", *rows]))
    log = read_log(tmp_path / "log.csv", timezone="America/New_York", working_hours=OFFICE, **options)
    return log.clock.local(log.due).dt.strftime("%d %H:%M").fillna("").tolist()


@pytest.mark.parametrize(
    ("column", "cells", "options", "expected"),
    [
        ("Due", ["2024-03-10", ""], {"deadline": "Due"}, ["10 23:59", ""]),
        ("Due", ["13.03.2024", "12.03.2024"], {"deadline": "Due"}, ["13 23:59", "12 23:59"]),
        ("Due", ["2024-03-12 14:00", "2024-03-12"], {"deadline": "Due"}, ["12 14:00", "12 23:59"]),
        ("Due", ["2024-03-09", "2024-03-20"], {"deadline": "Due", "service_time": "1 week"}, ["09 23:59", "15 15:00"]),
        ("Note", ["x"], {"deadline": "9999-12-31"}, [""]),
        ("Due", ["9999-12-31", "2024-03-10"], {"deadline": "Due"}, ["", "10 23:59"]),
        ("Note", ["x"], {"deadline": "2024-03-11"}, ["11 23:59"]),
        ("Note", ["x"], {"deadline": "2024-03-11 00:00"}, ["11 00:00"]),
        ("SLA", ["2 business days", "4 working hours", ""], {"service_time": "SLA"}, ["12 15:00", "11 11:00", ""]),
        ("SLA (working hours)", ["2", "2.5"], {"service_time": "SLA (working hours)"}, ["08 17:00", "11 09:30"]),
        ("sla_days", ["1", "3"], {"service_time": "sla_days"}, ["09 15:00", "11 15:00"]),
    ],
)
def test_when_cases_are_due(tmp_path, column, cells, options, expected):
    assert local_due(tmp_path, column, cells, **options) == expected


def test_numbers_without_a_unit_get_a_message(tmp_path):
    with pytest.raises(InputError, match="'SLA': in that column, 5 is a bare number"):
        local_due(tmp_path, "SLA", ["5"], service_time="SLA")


def test_typed_dates_are_local():
    times = pd.to_datetime(["2024-03-03 10:00", "2024-03-03 20:00"], utc=True)  # Sunday 23:00 and Monday 09:00
    log = read_log(pd.DataFrame({"case": ["a", "b"], "activity": "A", "timestamp": times}), timezone="Pacific/Auckland")
    assert list(log.until("2024-03-04").traces.index) == ["a"]
    assert list(log.between("2024-03-04").traces.index) == ["b"]


def test_a_cut_forgets_the_closures_of_its_future():
    events = office_events(Clock("UTC", OFFICE, ("2024-02-05 to 2024-02-09", "2024-05-06 to 2024-05-17")), 2000)
    log = read_log(events, settings=read_log(events).settings)
    assert log.until("2024-04-01").clock.shut_down == ("2024-02-05 to 2024-02-09",)
    assert log.until("2024-05-13").clock.shut_down[1:] == ("2024-05-06 to 2024-05-10",)


def office_in(zone):
    rows = pd.read_csv(example_path("repairs.csv"), parse_dates=["timestamp"])
    return rows.assign(timestamp=rows["timestamp"].dt.tz_localize(zone))


@pytest.mark.parametrize("zone", ["Pacific/Auckland", "America/Vancouver", "Asia/Tokyo", "Asia/Kolkata"])
def test_offsets_show_the_zone(read, zone):
    rows = office_in(zone)
    for log in (read(rows.to_csv(index=False)), read_log(rows)):
        assert log.clock.working_hours == "Mon-Fri 08:00-17:00"
        assert log.clock.wall(rows["timestamp"]).tolist() == Clock(zone).wall(rows["timestamp"]).tolist()
        assert log.until("2025-03-03").now == pd.Timestamp("2025-03-03", tz="UTC")
        assert not log.warnings


def test_a_day_that_straddles_midnight_in_utc_asks_for_the_zone():
    rows = office_in("Pacific/Auckland")
    in_utc = rows.assign(timestamp=rows["timestamp"].dt.tz_convert("UTC"))
    log = read_log(in_utc)
    assert log.warnings[0].startswith("The log needs a time zone")
    assert not read_log(in_utc, timezone="Pacific/Auckland").warnings
    # Hours that were learned in UTC are not taken for those of another zone.
    assert read_log(rows, settings=log.settings).clock == read_log(rows).read_as(log.settings).clock == log.clock


def test_an_xes_file_shows_its_zone(public_data):
    log = read_log(public_data / "logs" / "receipt.xes.gz")
    assert log.clock.text(log.starts["case-10011"]) == "2011-10-11 13:45 CEST"
    assert str(log.stream["time:timestamp"].dt.tz) == "UTC"
