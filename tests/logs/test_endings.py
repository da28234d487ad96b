"One meaning of now and of the end, kept in the settings."

import numpy as np
import pandas as pd
import pytest

from procmine import InputError, example_path, read_log
from procmine.logs.columns import ACTIVITY, CASE, TIMESTAMP

DAY = pd.Timedelta(days=1)
BEGIN = pd.Timestamp("2024-01-01", tz="UTC")


@pytest.fixture(scope="module")
def repairs():
    return read_log(read_log(example_path("repairs.csv")).stream[[CASE, ACTIVITY, TIMESTAMP]])


def running(log):
    return set(log.finished.index[~log.finished])


def only_running(log):
    return log.stream[log.stream[CASE].isin(running(log))]


def tickets(*rows, **options):
    frame = pd.DataFrame(rows, columns=["case", "activity", "timestamp"])
    return frame.assign(timestamp=BEGIN + frame["timestamp"] * DAY, **options)


def test_the_learned_rule_judges_the_next_file_and_can_be_corrected(repairs, tmp_path):
    repairs.settings.save(file := tmp_path / "settings.toml")
    assert read_log(repairs.stream, settings=file).finished_probability.equals(repairs.finished_probability)
    tomorrow = read_log(only_running(repairs), settings=file)
    assert running(tomorrow) == running(repairs)
    assert tomorrow.settings["late_after"] == repairs.settings["late_after"]
    assert tomorrow.warnings == repairs.warnings == []
    text, line = file.read_text(), '"Return unrepaired" = {goes_on = 0}'
    file.write_text(text.replace(line, line.replace("0", "1")))
    returned = set(repairs.traces.index[repairs.traces.str[-1] == "Return unrepaired"])
    assert running(read_log(repairs.stream, settings=file)) == running(repairs) | returned
    file.write_text(text.replace(line, line.replace("0", '"no"')))
    with pytest.raises(InputError, match="after 'Return unrepaired'"):
        running(read_log(repairs.stream, settings=file))


def test_an_activity_that_the_rule_has_not_seen_ends_no_case(repairs):
    events = only_running(repairs)
    case = events[CASE].iloc[-1]
    events = pd.concat([events, events.tail(1).assign(**{ACTIVITY: "Call", TIMESTAMP: repairs.now + DAY / 24})])
    assert case in running(read_log(events, settings=repairs.settings))


def test_a_cut_forgets_what_was_learned_after_it(repairs):
    moment = repairs.starts.quantile(0.5)
    plain, carried = repairs.until(moment), read_log(repairs.stream, settings=repairs.settings).until(moment)
    assert carried.settings["endings"] == plain.settings["endings"] != repairs.settings["endings"]


def test_the_end_stops_the_clock():
    rows = [(1, "Open", 0), (1, "Resolve", 2), (1, "Close", 9), (2, "Open", 1), (2, "Work", 3), (3, "Resolve", 4)]
    log = read_log(tickets(*rows), end_activities=["Resolve"])
    assert ((log.ends - BEGIN) / DAY).to_dict() == pytest.approx({"1": 2, "2": np.nan, "3": 4}, nan_ok=True)
    assert log.up_to_ends().traces.tolist() == [("Open", "Resolve"), ("Open", "Work"), ("Resolve",)]
    assert log.up_to_ends().now == log.select(["2"]).now == BEGIN + 9 * DAY
    closed = pd.to_datetime(["2024-01-05"] * 3 + [None] * 3)
    assert read_log(tickets(*rows, closed=closed), finished="closed").ends.dropna().to_dict() == {"1": BEGIN + 4 * DAY}


def test_a_status_stops_the_clock_unless_it_was_stamped():
    steps = [("Open", 0), ("Resolve", 1), ("Reopen", 2), ("Resolve", 3), ("Close", 9)]
    status = ["Open", "Resolved", "Open", "Resolved", "Closed", *["Closed"] * 5]
    log = read_log(tickets(*((case, *step) for case in "ab" for step in steps), Status=status), finished="Status")
    assert ((log.ends - BEGIN) / DAY).to_dict() == {"a": 3, "b": 9}
    assert log.up_to_ends().traces.map(len).to_dict() == {"a": 4, "b": 5}
    assert running(log.until(BEGIN + 5 * DAY)) == {"b"}


def test_end_activities_may_be_absent_but_not_mistyped(repairs):
    log = read_log(only_running(repairs), end_activities=["Hand over", "Return unrepaired"])
    assert running(log) == running(repairs)
    assert "No event has the end activity 'Hand over'" in log.warnings[0]
    for slip in ("Hand ovre", "handover", "Hands over"):
        with pytest.raises(InputError, match="Did you mean 'Hand over'"):
            read_log(repairs.stream, end_activities=[slip])


def test_other_endings_are_counted(repairs):
    returned = repairs.traces.index[repairs.traces.str[-1] == "Return unrepaired"]
    log = read_log(repairs.stream, end_activities=["Hand over"])
    assert set(log.other_endings.index) == set(returned)
    assert f"'Return unrepaired' ({len(returned)})" in log.warnings[0]
    assert read_log(repairs.stream, end_activities=["Hand over", "Return unrepaired"]).warnings == []


@pytest.mark.parametrize("days", [30, 365])
@pytest.mark.parametrize("holidays", [0, 16])
def test_an_event_dated_ahead_is_not_today(repairs, days, holidays):
    events = repairs.stream.copy()
    events.loc[events.index > 0.8 * len(events), TIMESTAMP] += holidays * DAY
    today, stray = events[TIMESTAMP].max(), events.index[-5]
    events.loc[stray, TIMESTAMP] += days * DAY
    log = read_log(events)
    assert log.now == today
    assert repr(events[CASE][stray]) in log.warnings[-1]


@pytest.mark.parametrize(("name", "days"), [("traffic_fines_10k", 90), ("hospital_billing_10k", 14)])
def test_a_history_may_be_too_short_to_tell(public_data, name, days):
    whole = read_log(public_data / "logs" / f"{name}.csv.gz")
    young = whole.until(whole.starts.min() + days * DAY)
    assert "too short to tell" in young.warnings[0]
    assert not {"endings", "late_after"} & young.settings.keys()
    assert not whole.too_short


def test_the_late_events_of_a_closed_cohort_are_not_dated_ahead(public_data):
    log = read_log(public_data / "logs" / "traffic_fines_10k.csv.gz")
    assert log.now == log.stream[TIMESTAMP].max()
    assert not log.warnings


@pytest.mark.parametrize("zone", ["UTC", "Asia/Kolkata"])
@pytest.mark.parametrize(("closed", "end"), [("2024-03-05", "15:00"), ("2024-03-05 10:00", "10:00")])
def test_only_a_closing_date_without_a_time_takes_in_its_day(read, zone, closed, end):
    rows = f"1,A,2024-03-01 09:00,{closed}\n1,B,2024-03-05 15:00,{closed}\n"
    log = read("case,activity,timestamp,closed\n" + rows, finished="closed", timezone=zone)
    assert log.ends["1"] == pd.Timestamp(f"2024-03-05 {end}", tz=zone)
