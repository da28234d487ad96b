"""One simulated help desk, exported in the ways in which ticket systems do it."""

import numpy as np
import pandas as pd
import pytest

from procmine import InputError, read_log

NOW, DAY = pd.Timestamp("2024-06-03 12:00"), pd.Timedelta(days=1)
STATUSES = ["New", "In work", "Review", "Closed"]


@pytest.fixture(scope="module")
def stays():
    """Each ticket's stays, with the true end of each, cut at NOW."""
    random = np.random.default_rng(0)
    seconds = random.uniform(-100 * 86_400, 0, (400, 1)) + random.exponential(4 * 86_400, (400, 4)).cumsum(axis=1)
    rows = pd.DataFrame({"case": np.repeat(range(400), 4).astype(str), "status": STATUSES * 400})
    rows["entered"] = NOW + pd.to_timedelta(seconds.ravel().round(), "s")
    rows = rows[rows["entered"] <= NOW]
    return rows.assign(left=rows.groupby("case")["entered"].shift(-1))


@pytest.fixture(scope="module")
def events(stays):
    return stays.drop(columns="left").rename(columns={"status": "activity", "entered": "timestamp"})


def closings(stays):
    return stays[stays["status"] == "Closed"].set_index("case")["entered"].to_dict()


def ends(log):
    return log.ends.dropna().dt.tz_localize(None).to_dict()


@pytest.mark.parametrize("still_open", [pd.NaT, NOW])
def test_without_a_row_for_the_final_status_a_case_ends_when_it_leaves_its_last(stays, still_open, tmp_path):
    stays[stays["status"] != "Closed"].fillna({"left": still_open}).to_csv(file := tmp_path / "s.csv", index=False)
    log = read_log(file)
    assert ends(log) == closings(stays) and "finished" in log.settings.worked_out
    assert "left" not in log.cases
    assert ends(read_log(file, settings=log.settings)) == ends(read_log(log.events, settings=log.settings)) == ends(log)
    earlier = {case: end for case, end in closings(stays).items() if end <= NOW - 30 * DAY}
    assert ends(log.until(NOW - 30 * DAY)) == earlier
    assert "finished" not in read_log(file, settings=log.settings, end_activities="Review").settings


@pytest.mark.parametrize("still_open", [pd.NaT, NOW])
def test_a_final_status_that_is_never_left_does_not_run(stays, still_open):
    log = read_log(stays.fillna({"left": still_open}))
    assert ends(log) == closings(stays) and "finished" not in log.settings


def test_stays_may_be_seconds_apart_and_the_last_may_take_no_time(stays):
    left = (stays["left"] - pd.Timedelta(seconds=20)).fillna(stays["entered"])
    rows = stays.assign(left=left).set_axis(["case", "activity", "start", "end"], axis=1)
    log = read_log(rows)
    assert sorted(log.stream["time:timestamp"].dt.tz_localize(None)) == sorted(stays["entered"])
    assert ends(log) == closings(stays)


@pytest.mark.parametrize("unit", ["whole days", "business days"])
def test_the_days_in_a_status_are_hindsight(stays, events, unit):
    entered, left = (times.to_numpy("M8[D]") for times in (stays["entered"], stays["left"].fillna(stays["entered"])))
    days = np.busday_count(entered, left) if unit == "business days" else (stays["left"] - stays["entered"]).dt.days
    target = events["activity"].map(dict(zip(STATUSES, [1, 5, 3, 0], strict=True)))
    verdicts = read_log(events.assign(x=days, y=target), end_activities="Closed").verdicts["verdict"]
    assert verdicts["x"] == "hindsight" != verdicts["y"]


def test_a_join_with_a_table_of_tags_counts_each_event_once(events):
    tags = pd.DataFrame(
        {"case": [*map(str, range(400)), *map(str, range(0, 400, 2))], "tag": ["a"] * 400 + ["b"] * 200}
    )
    assert read_log(events.merge(tags)).traces.equals(read_log(events).traces)
    some_steps = pd.concat([events.assign(tag="a"), events[events["activity"] == "Review"].assign(tag="b")])
    log = read_log(some_steps.sort_index())
    assert len(log.stream) == len(some_steps) and "event_id='timestamp'" in " ".join(log.notes)


def test_with_only_dates_a_case_is_due_at_the_end_of_its_day(events):
    log = read_log(events.assign(timestamp=events["timestamp"].dt.floor("D")), service_time="3 days")
    assert set((log.due - log.starts).dt.ceil("s")) == {4 * DAY}
    timed = read_log(events, service_time="3 days")
    assert set((timed.due - timed.starts).dt.round("s")) == {3 * DAY}


def test_some_events_after_a_long_gap_raise_a_doubt(events):
    assert not read_log(events, end_activities="Closed").warnings
    ahead = events.assign(timestamp=events["timestamp"].mask(events.index.isin(events.index[:6]), NOW + 30 * DAY))
    (doubt,) = read_log(ahead, end_activities="Closed").warnings
    assert "after a long gap" in doubt and "'0', '1'" in doubt


def test_calling_all_cases_finished_raises_a_doubt_if_many_run(stays, events):
    assert "middle of the process" in " ".join(read_log(events, finished=True).warnings)
    assert not read_log(events[events["case"].isin(closings(stays))], finished=True).warnings


def test_a_status_may_say_in_any_word_that_the_case_runs(stays, events):
    status = events["activity"].replace({"Review": "Customer pending"}).groupby(events["case"]).transform("last")
    assert ends(read_log(events.assign(now=status), finished="now")) == closings(stays)
    with pytest.raises(InputError, match=r"'Review'.*end_activities"):
        read_log(events.assign(now=events["activity"]), finished="now")


def test_summer_time_that_contradicts_a_winters_zone_is_named(events):
    def export(rows):
        return rows.assign(timestamp=rows["timestamp"].dt.tz_localize("UTC").dt.tz_convert("Europe/London").astype(str))

    winter, spring = export(events[events["timestamp"] < "2024-03-30"]), export(events)
    settings = read_log(winter, end_activities="Closed").settings
    assert "Europe/London" in " ".join(read_log(spring, settings=settings).warnings)
    assert not read_log(spring, settings=settings, timezone="Europe/London").warnings
    assert not read_log(winter, settings=read_log(spring, end_activities="Closed").settings).misfits


def test_what_was_learned_from_the_wrong_times_goes_with_them(events):
    rows = events.assign(done=events["timestamp"], timestamp=events["timestamp"].dt.ceil("7D") + DAY / 2)
    corrected, fresh = (
        read_log(rows, settings=read_log(rows).settings, timestamp="done"),
        read_log(rows, timestamp="done"),
    )
    assert corrected.clock == fresh.clock != read_log(rows).clock
    assert all(corrected.settings[name] == fresh.settings[name] for name in ("endings", "late_after"))
