import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from procmine import InputError
from procmine.logs.reading.timestamps import parse_times


def parsed(*cells, **options):
    values = parse_times(pd.Series(cells, name="when").rename_axis("row"), **options).values
    return [time.tz_localize(None).isoformat(" ") for time in values]


@pytest.mark.parametrize(
    "written",
    [
        "2024-01-31T14:05:00Z",
        "2024-01-31 19:35:00.000+05:30",
        "2024-01-31 09:05:00 -0500",
        "2024-01-31T15:05:00+01:00[Europe/Berlin]",
        "2024-01-31 15:05 CET",
        "2024-01-31 14:05:00 UTC",
        "2024-01-31-14.05.00.000000",
        "2024/1/31 14:05",
        "Jan 31, 2024 @ 14:05:00.000",
        "2024-01-31 11:05:00.000 America/Argentina/Buenos_Aires",
        "2024-01-31T15:05[Europe/Berlin]",
        "/Date(1706709900000+0100)/",
        "\\/Date(1706709900000)\\/",
        "/Date(1706659200000)/ 14:05:00",
        "2024年1月31日 14:05",
        "20240131140500",
        "20240131T140500Z",
        "1/31/24 2:05 PM",
        "1/31/2024, 2:05:00\u202fp.m.",
        "31.01.2024 14:05 Uhr",
        "31-JAN-24 02.05.00.000000000 PM",
        "31 janv. 2024 14h05",
        "31 de enero de 2024, 14:05",
        "Wednesday, January 31st, 2024 at 2:05pm",
        "Wed, 31 Jan 2024 15:05:00 GMT+1",
        "Wed Jan 31 06:05:00 PST 2024",
        "45322.586805555555",
        "45322,586805555555",
        45322.586805555555,
        1706709900,
        "1706709900000",
        1706709900000000000,
    ],
)
def test_layouts(written):
    assert parsed(written) == ["2024-01-31 14:05:00"]


def test_a_given_format_is_applied():
    assert parsed("24-01-05 14h", "2024-01-06", time_format="%y-%m-%d %Hh") == [
        "2024-01-05 14:00:00",
        "2024-01-06 00:00:00",
    ]
    assert parsed("031/2024 +0100", time_format="%j/%Y %z", timezone="Asia/Tokyo") == ["2024-01-30 23:00:00"]
    assert parsed("45322", time_format="%s") == ["1970-01-01 12:35:22"]
    for time_format, cause in [("%d.%m.%Y", "row 0, .* not written as"), ("dd.MM.yyyy", "codes"), ("%Q", "codes")]:
        with pytest.raises(InputError, match=cause):
            parsed("31/01/2024", time_format=time_format)


@pytest.mark.parametrize(
    ("cells", "guesses"),
    [(["2024-01-31"], {}), (["01/31/2024"], {"dayfirst": False}), (["45322"], {"time_format": "spreadsheet dates"})],
)
def test_guesses_are_told_and_give_the_same_times(cells, guesses):
    assert {name: value for name, (value, _) in parse_times(pd.Series(cells)).guesses.items()} == guesses
    assert parsed(*cells, **guesses) == parsed(*cells) == ["2024-01-31 00:00:00"]


def test_only_times_without_a_zone_are_local():
    for cell in [
        "2024-07-15 12:00",
        "15.07.2024 12:00",
        45488.5,
        "2024-07-15 10:00Z",
        1721037600,
        pd.Timestamp(2024, 7, 15, 12),
    ]:
        assert parsed(cell, timezone="Europe/Berlin") == ["2024-07-15 10:00:00"]
    assert parsed("2024-03-31 02:30", "9999-12-31", timezone="Europe/Berlin") == [
        "2024-03-31 01:00:00",
        "9999-12-31 00:00:00",
    ]
    with pytest.raises(InputError, match="Europe/Berlin"):
        parsed("2024-07-15", timezone="Europe/Berln")


@pytest.mark.parametrize("direction", [1, -1])
@pytest.mark.parametrize("cases", ["a", "ab"])
def test_the_order_of_rows_tells_a_doubled_hour_apart(direction, cases):
    night = pd.Series(pd.date_range("2024-10-26 22:00", periods=15, freq="25min", tz="UTC", unit="us"))
    true = pd.concat([night[::direction]] * len(cases), ignore_index=True)
    written = true.dt.tz_convert("Europe/Berlin").dt.strftime("%d.%m.%Y %H:%M")
    found = parse_times(written, timezone="Europe/Berlin", cases=pd.Series(list(cases)).repeat(15).set_axis(true.index))
    assert found.values.tolist() == true.tolist()


def test_a_clock_without_am_and_pm_is_refused():
    times = pd.Series([pd.Timestamp(2024, 6, day, hour) for day in range(1, 9) for hour in (8, 10, 11, 14)])
    cases, written = times.dt.day, times.dt.strftime("%F %I:%M")
    for rows in (written, written[::-1]):
        with pytest.raises(InputError, match="12-hour"):
            parse_times(rows, cases=cases)
    assert parse_times(written, time_format="%Y-%m-%d %H:%M", cases=cases).values.dt.hour.max() == 11
    far_east = times - pd.Timedelta(hours=5)  # In UTC, an office there works in the small hours.
    for rows in (far_east, far_east.sample(frac=1, random_state=0)):
        assert not parse_times(rows, cases=cases).notes


@pytest.mark.parametrize(("cell", "unit"), [(1706709900, "milliseconds"), (1706709900000, "seconds")])
def test_numbers_in_another_unit_than_the_given_are_refused(cell, unit):
    with pytest.raises(InputError, match=f"no time in {unit}"):
        parsed(cell, time_format=f"{unit} since 1970")


def test_edges_of_the_clock_and_the_calendar():
    assert parsed("1/31/2024 12:00 AM", "1/31/2024 12:30 PM", "1/31/2024 24:00", "1/31/2024 1:02:03,25") == [
        "2024-01-31 00:00:00",
        "2024-01-31 12:30:00",
        "2024-02-01 00:00:00",
        "2024-01-31 01:02:03.250000",
    ]
    assert parsed("31.12.9999", "01.01.0001") == parsed("9999-12-31", "0001-01-01")
    assert parsed("2024-01-31 00:00:00.0000001") == ["2024-01-31 00:00:00.000000100"]


def test_times_past_the_year_9999_in_utc_can_be_shown(read):
    assert "10000-01-01" in read("case,activity,timestamp\n1,Expire,9999-12-31T23:59:59-05:00\n")._repr_html_()


def test_day_and_month_are_decided_for_the_whole_column():
    assert parsed(*["05/02/2024"] * 5000, "13/02/2024")[0] == "2024-02-05 00:00:00"
    assert parsed("05/02/2024", "02/13/2024")[0] == parsed("05/02/2024", dayfirst=False)[0] == "2024-05-02 00:00:00"
    assert parsed("03/03/2024") == ["2024-03-03 00:00:00"]
    assert parsed("2024-02-05", "05/02/2024", dayfirst=True) == ["2024-02-05 00:00:00"] * 2


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (["03/03/2024", "05/02/2024"], "row 1, column 'when': '05/02/2024' .* dayfirst="),
        (["13/02/2024", "14/02/2024", "02/15/2024"], "row 2, .* day before the month"),
        (["2024-01-31", "2024-02-30"], "row 1, .* does not exist"),
        (["2024-01-31 25:00"], "does not exist"),
        (["20240131", "20240132", "20240201"], "row 1, .* does not exist"),
        (["2024-01-31", "0"], "row 1, .* not a timestamp"),
        (["14:05"], "not a timestamp"),
        (["24-01-05", "24-02-27"], "year"),
        ([*(f"2024-0{month}-03" for month in range(1, 8)), "13/03/2024"], "swapped"),
    ],
)
def test_refusals(cells, cause):
    with pytest.raises(InputError, match=cause):
        parsed(*cells)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    st.lists(st.datetimes(pd.Timestamp("1000-01-01").to_pydatetime()), min_size=1, max_size=5),
    st.sampled_from(["%d/%m/%Y", "%d.%m.%Y", "%Y/%m/%d", "%Y-%m-%d", "%d %b %Y", "%A, %B %d, %Y"]),
    st.sampled_from(["%H:%M:%S.%f", "%I:%M:%S.%f %p"]),
)
def test_what_strftime_writes_is_read_back(times, date, clock):
    written = [time.strftime(f"{date} {clock}") for time in times]
    assert parsed(*written, dayfirst=True) == [time.isoformat(" ") for time in times]


@pytest.mark.parametrize(
    "content",
    [
        "case,activity,Date,Time\n1,b,31.01.2024,14:05\n1,a,31.01.2024,9:00\n",
        "case,activity,Event Time,Event Date\n1,b,2:05 PM,1/31/2024\n1,a,9:00 AM,1/31/2024\n",
        "case,activity,born,seen\n1,b,1980-01-01,2024-01-31 14:05\n1,a,1980-01-01,2024-01-31 09:00\n",
        "case,activity,End date,Date\n1,b,2024-03-01,2024-01-31 14:05\n1,a,2024-03-01,2024-01-31 09:00\n",
        "case,activity,start,end\n1,b,2024-01-31 14:05,\n1,a,2024-01-31 09:00,2024-01-31 09:00\n",
        "case,activity,start,end\n1,b,2024-01-31 14:05,NULL\n1,a,NULL,2024-01-31 09:00\n",
        "case,activity,date\n1,b,45322.586805555555\n1,a,45322.375\n",
    ],
)
def test_the_timestamp_is_found(read, content):
    log = read(content)
    assert log.traces["1"] == ("a", "b")
    assert log.events["time:timestamp"].dt.strftime("%F %R").tolist() == ["2024-01-31 09:00", "2024-01-31 14:05"]
    assert log.notes


def test_rival_timestamps_are_refused(read):
    content = "case,activity,due,seen\n1,b,2024-01-01,2024-02-02\n1,a,2024-01-02,2024-02-01\n"
    with pytest.raises(InputError, match=r"'due', 'seen' .* timestamp="):
        read(content)
    assert read(content, timestamp="seen").traces["1"] == ("a", "b")
    assert read(content, timestamp="seen", order="file").traces["1"] == ("b", "a")
    assert read(content, timestamp=False).starts is None


def test_a_due_date_does_not_order_a_log(read):
    log = read("case,activity,due date\n1,Open,2024-02-02\n1,Close,2024-01-02\n")
    assert log.traces["1"] == ("Open", "Close")
    assert not log.timed


@pytest.mark.parametrize(
    "content",
    [
        "case,activity,Posting date,Posting time\n1,b,13.01.2024,10:00\n1,a,13.01.2024,9:00\n",
        "case,activity,timestamp\n1,b,10:00 13/01/2024\n1,a,9:00 13/01/2024\n",
        "case,activity,timestamp\n1,b,2958465\n1,a,45304.375\n",
        "case concept:name,event concept:name,event time:timestamp\n1,b,2024-01-14\n1,a,2024-01-13 09:00\n",
    ],
)
def test_the_first_event_is_at_nine(read, content):
    assert read(content).starts["1"] == pd.Timestamp("2024-01-13 09:00Z")
