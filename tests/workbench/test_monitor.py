import json
import shutil

import pandas as pd
import pytest

import procmine
from procmine import InputError
from procmine.core import files
from procmine.workbench.monitor.record import scores, shortcoming, track_record

DAY = pd.Timedelta(days=1)
ENDS = ["Hand over", "Return unrepaired"]
TOLD = {"service_time": "10 days", "end_activities": ENDS}
REPAIRS = pd.read_csv(procmine.example_path("repairs.csv"), parse_dates=["timestamp"]).query("case > 'R0500'")
MONDAY = pd.Timestamp("2025-06-02")


def export(rows, day, form="whole", ends=ENDS):
    """What a system would export at midnight."""
    rows = rows[rows["timestamp"] < day]
    if form == "recent":
        return rows[rows["timestamp"] >= day - 4 * DAY]
    return rows[~rows["case"].isin(rows["case"][rows["activity"].isin(ends)])] if form == "open" else rows


def news(folder):
    table = pd.read_csv(folder / "news.csv")
    return {kind: set(table["case"][table["news"] == kind]) for kind in ("opened", "closed", "overdue", "at risk")}


def content(folder):
    return {file.relative_to(folder): file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def stored_events(folder):
    (file,) = folder.glob("history/events.*")
    events = pd.read_parquet(file)[["case:concept:name", "concept:name", "time:timestamp"]]
    return sorted((case, step, time.tz_localize(None)) for case, step, time in events.to_numpy())


def events_of(rows):
    return sorted(map(tuple, rows[["case", "activity", "timestamp"]].to_numpy()))


@pytest.fixture(scope="module")
def monday(tmp_path_factory):
    folder = tmp_path_factory.mktemp("monday")
    procmine.monitor(export(REPAIRS, MONDAY + DAY), folder, **TOLD)
    return folder


@pytest.fixture
def desk(monday, tmp_path):
    return shutil.copytree(monday, tmp_path / "desk")


@pytest.mark.long
@pytest.mark.parametrize("form", ["whole", "recent", "open"])
def test_two_months_of_a_real_log_day_by_day_agree_with_one_run(public_data, tmp_path, form):
    rows = pd.read_csv(public_data / "streams/bpic2020_domestic.csv.gz")
    rows["timestamp"] = pd.to_datetime(rows["timestamp"], utc=True, format="ISO8601").dt.tz_localize(None)
    starts = rows.groupby("case")["timestamp"].min()
    rows, ends = rows[rows["case"].isin(starts.index[starts >= "2018-02-01"][::5])], ["Payment Handled"]
    told, before = {"service_time": "10 days", "end_activities": ends}, None
    for day in pd.date_range("2018-05-01", "2018-06-30", freq="B"):
        today = export(rows, day, "whole" if before is None else form, ends)
        report = procmine.monitor(today, tmp_path / "desk", as_of=day, **told)
        known, running = (set(export(rows, day, each, ends)["case"]) for each in ("whole", "open"))
        overdue = {case for case in running if starts[case] + 10 * DAY < day}
        if before is not None:
            opened = (running if form == "open" else known) - before[0]
            expected = {"opened": opened, "closed": (before[1] | opened) - running, "overdue": overdue - before[2]}
            assert news(tmp_path / "desk").items() >= expected.items(), day
        before = known, running, overdue
    at_once = procmine.monitor(export(rows, day), tmp_path / "once", as_of=day, **told)
    for name in ("running_cases", "overdue_cases"):
        assert report.metrics[name] == at_once.metrics[name]
    assert set(report.tables["worklist"].index) == set(at_once.tables["worklist"].index)
    assert form == "open" or stored_events(tmp_path / "desk") == events_of(export(rows, day))
    assert 0.6 < report.metrics["track_record"]["coverage"] < 0.95
    assert not (tmp_path / "desk/earlier").exists() and len(list((tmp_path / "desk").glob("history/*.*"))) == 4


def test_a_file_that_brings_nothing_new_changes_nothing(desk):
    procmine.monitor(export(REPAIRS, MONDAY + 2 * DAY), desk)
    before = content(desk)
    assert news(desk)["opened"]
    for day, form in [(2, "whole"), (2, "recent"), (1, "whole")]:
        procmine.monitor(export(REPAIRS, MONDAY + day * DAY, form), desk)
        assert content(desk) == before


def test_a_missed_day_is_caught_up_even_if_its_file_comes_late(desk):
    def one_day(number):
        return REPAIRS[REPAIRS["timestamp"].dt.floor("D") == MONDAY + number * DAY]

    procmine.monitor(one_day(2), desk)
    procmine.monitor(one_day(1), desk)
    whole = export(REPAIRS, MONDAY + 3 * DAY)
    assert stored_events(desk) == events_of(whole)
    assert news(desk)["opened"] == set(whole["case"]) - set(export(REPAIRS, MONDAY + DAY)["case"])


def test_lost_seconds_a_correction_and_a_date_far_ahead(tmp_path):
    exact = REPAIRS.assign(timestamp=REPAIRS["timestamp"] + pd.Timedelta(seconds=17))
    procmine.monitor(export(exact, MONDAY), tmp_path, **TOLD)
    today = export(REPAIRS, MONDAY + DAY).copy()
    corrected = today.index[today["activity"] == "Diagnose"][0]
    today.loc[corrected, "timestamp"] += pd.Timedelta(minutes=1)
    today.loc[today.index[-1], "timestamp"] += 365 * DAY
    report = procmine.monitor(today, tmp_path)
    is_old = (today["timestamp"] < MONDAY) & (today.index != corrected)
    assert stored_events(tmp_path) == events_of(
        today.assign(timestamp=today["timestamp"].mask(is_old, exact["timestamp"]))
    )
    assert report.metrics["as_of"].startswith("2025-06-02") and "dated after" in report.metrics["warnings"][0]


def test_a_crash_at_any_write_loses_nothing(desk, tmp_path, monkeypatch):
    today, replace = export(REPAIRS, MONDAY + 3 * DAY, "recent"), files.os.fsync
    sound = shutil.copytree(desk, tmp_path / "sound")
    writes = []
    monkeypatch.setattr(files.os, "fsync", lambda file: writes.append(file) or replace(file))
    procmine.monitor(today, sound)
    assert len(writes) > 5
    for number in range(len(writes)):
        folder, left = shutil.copytree(desk, tmp_path / str(number)), iter(range(number))
        monkeypatch.setattr(files.os, "fsync", lambda file, left=left: next(left))
        with pytest.raises((StopIteration, RuntimeError)):
            procmine.monitor(today, folder)
        monkeypatch.setattr(files.os, "fsync", replace)
        procmine.monitor(today, folder)
        assert news(folder) == news(sound) and stored_events(folder) == stored_events(sound)
        assert content(folder).keys() == content(sound).keys()


def test_a_column_that_changes_between_exports_is_hindsight(tmp_path):
    def stamped(day):
        rows = export(REPAIRS, day)
        return rows.assign(shelf=[f"S{(int(case[1:]) + day.day) % 3}" for case in rows["case"]])

    procmine.monitor(stamped(MONDAY), tmp_path, **TOLD)
    assert procmine.read_settings(tmp_path / "settings.toml")["verdicts"]["shelf"].startswith("known at the start")
    report = procmine.monitor(stamped(MONDAY + DAY), tmp_path)
    verdicts = procmine.read_settings(tmp_path / "settings.toml")["verdicts"]
    assert [name for name in verdicts if verdicts[name].startswith("hindsight")] == ["shelf"]
    assert report.metrics["refitted"] and "'shelf'" in report.metrics["warnings"][0]
    assert not procmine.monitor(stamped(MONDAY + 2 * DAY), tmp_path).metrics["refitted"]


def test_a_drift_is_announced_once(tmp_path):
    rows = pd.read_csv(procmine.example_path("purchases.csv"), parse_dates=["timestamp"])
    drift = procmine.find_drifts(rows)[0]
    days = [drift.time.tz_localize(None) + days * DAY for days in (-1, 21, 22, 28)]
    runs = [procmine.monitor(export(rows, day), tmp_path).metrics for day in days]
    assert [bool(run["drifts"]) for run in runs] == [False, True, False, False] and runs[1]["refitted"]


def test_a_forecast_of_yesterday_is_not_yet_praised(desk):
    assert "too early to score" in procmine.monitor(export(REPAIRS, MONDAY + 2 * DAY), desk)._repr_html_()
    assert "were off by" in procmine.monitor(REPAIRS, desk, as_of=MONDAY + 9 * DAY)._repr_html_()


def test_a_wrong_as_of_does_no_silent_harm(desk):
    today, before = export(REPAIRS, MONDAY + 2 * DAY, "recent"), content(desk)
    with pytest.raises(InputError, match="future"):
        procmine.monitor(today, desk, as_of="2205-06-04")
    assert content(desk) == before
    warned = procmine.monitor(today, desk, as_of="2025-06-03 12:00").metrics["warnings"]
    assert f"{(today['timestamp'] > '2025-06-03 12:00').sum()} events after" in warned[0]


def test_a_filtered_export_closes_nothing(desk):
    today = export(REPAIRS, MONDAY + 2 * DAY)
    report = procmine.monitor(today[today["device"] == "phone"], desk)
    assert news(desk)["closed"] <= set(today["case"][today["activity"].isin(ENDS)])
    assert "filtered" in report.metrics["warnings"][0]


def test_a_correction_of_the_settings_takes_effect(desk):
    file, today = desk / "settings.toml", export(REPAIRS, MONDAY + DAY)
    file.write_text(file.read_text().replace('service_time = "10 days"', 'service_time = "3 days"'))
    starts = export(REPAIRS, MONDAY + DAY, "open").groupby("case")["timestamp"].min()
    assert procmine.monitor(today, desk).metrics["overdue_cases"] == (starts + 3 * DAY < today["timestamp"].max()).sum()
    before = content(desk)
    with pytest.raises(InputError, match="whole history"):
        procmine.monitor(export(REPAIRS, MONDAY + 2 * DAY, "recent"), desk, timezone="Asia/Tokyo")
    with pytest.raises(InputError, match="another process"):
        procmine.monitor(procmine.example_path("purchases.csv"), desk)
    assert content(desk) == before


@pytest.mark.parametrize(("first", "days"), [("whole", (-11, -10, -9, -8, 3)), ("open", (-11, -10, -9))])
def test_files_of_open_cases_are_known_as_such_every_day(tmp_path, first, days):
    for number, day in enumerate(MONDAY + each * DAY for each in days):
        report = procmine.monitor(export(REPAIRS, day, "open" if number else first), tmp_path, as_of=day, **TOLD)
        assert set(report.tables["worklist"].index) == set(export(REPAIRS, day, "open")["case"]), day


def test_a_file_of_the_cases_that_moved_closes_no_idle_case(desk):
    rows = export(REPAIRS, MONDAY + 2 * DAY)
    running = set(export(rows, MONDAY + 2 * DAY, "open")["case"])
    idlest = rows[rows["case"].isin(running)].groupby("case")["timestamp"].max().idxmin()
    moved = rows[rows["case"].isin([*rows["case"][rows["timestamp"] > MONDAY + DAY], idlest])]
    assert set(procmine.monitor(moved, desk).tables["worklist"].index) == running


def test_a_file_without_rows_is_a_day_without_events(desk, tmp_path):
    REPAIRS.head(0).to_csv(file := tmp_path / "sunday.csv", index=False)
    before, day = content(desk), MONDAY + 4 * DAY
    procmine.monitor(file, desk)
    assert content(desk) == before
    metrics = procmine.monitor(file, desk, as_of=day).metrics
    starts = export(REPAIRS, MONDAY + DAY, "open").groupby("case")["timestamp"].min()
    assert (metrics["running_cases"], metrics["overdue_cases"]) == (len(starts), (starts + 10 * DAY < day).sum())
    assert not metrics["refitted"] and "There is no event from" in " ".join(metrics["warnings"])
    assert not procmine.monitor(export(REPAIRS, day), desk, as_of=day).metrics["warnings"]
    assert not procmine.read_settings(desk / "settings.toml")["shut_down"]


def test_where_is_remembered_and_judged_on_whole_cases(tmp_path):
    procmine.monitor(export(REPAIRS, MONDAY), tmp_path, where="activity = Order parts", **TOLD)
    report = procmine.monitor(export(REPAIRS, MONDAY + 2 * DAY, "recent"), tmp_path)
    running = export(REPAIRS, MONDAY + 2 * DAY, "open")
    assert set(report.tables["worklist"].index) == set(running["case"][running["activity"] == "Order parts"])


def test_a_column_that_is_missing_for_a_day_is_named_and_is_no_hindsight(desk):
    today = export(REPAIRS, MONDAY + 2 * DAY, "recent").drop(columns="priority")
    assert "lacks 'priority'" in procmine.monitor(today, desk).metrics["warnings"][0]
    assert not procmine.monitor(export(REPAIRS, MONDAY + 3 * DAY), desk).metrics["warnings"]


@pytest.mark.filterwarnings("error::UserWarning")
def test_a_young_log_grows_into_its_folder(tmp_path):
    start = REPAIRS["timestamp"].min().floor("D")
    procmine.monitor(REPAIRS.head(2), tmp_path)
    warned = procmine.monitor(export(REPAIRS, start + 9 * DAY), tmp_path, **TOLD).metrics["warnings"]
    assert any("has not seen how long cases take" in doubt for doubt in warned)


def test_an_edited_result_is_kept_and_does_not_stop_the_next_briefing(desk):
    (desk / "news.csv").write_text("my notes")
    procmine.monitor(export(REPAIRS, MONDAY + 2 * DAY), desk)
    assert news(desk)["opened"] and [file.read_text() for file in desk.glob("earlier/*/*")] == ["my notes"]


def test_other_work_in_the_folder_is_left_alone(tmp_path):
    (tmp_path / "report.html").write_text("mine")
    with pytest.raises(InputError, match="not from an earlier run"):
        procmine.monitor(REPAIRS, tmp_path)
    assert [file.name for file in tmp_path.glob("[!.]*")] == ["report.html"]


def test_the_track_record_by_hand():
    made = pd.Timestamp("2024-03-01", tz="UTC")
    columns = {"remaining_days": [2.0, 30, 4], "remaining_low_days": [1.0, 5, 3], "remaining_high_days": [4.0, 60, 6]}
    forecast = pd.DataFrame(columns, list("ABC")).assign(simple_days=5.0, due=made + 5 * DAY, overdue=False)
    forecast = forecast.assign(late_probability=[0.1, 0.9, 0.3], closes_in_a_week=0.5)
    ends, now = pd.Series({"A": made + 3 * DAY, "C": made + 8 * DAY}), made + 10 * DAY
    record = track_record({made: forecast}, ends, now)
    expected = {"mae": 5 / 3, "share_of_simple": 0.5, "coverage": 0.5, "late_expected": 1.3, "late": 2}
    assert scores(record) == pytest.approx(expected)
    assert not shortcoming(record, now) and "inside its 80%" in shortcoming(record * 20, now)


def test_the_command_takes_any_file_name_day_after_day(desk, tmp_path):
    export(REPAIRS, MONDAY + 2 * DAY).to_csv(tmp_path / "export_0604.csv", index=False)
    metrics = procmine.run_pipeline("monitor", log=tmp_path / "export_0604.csv", out=desk)
    assert metrics == json.loads((desk / "metrics.json").read_bytes()) and metrics["exports"] == 2
    assert metrics["opened"] == len(news(desk)["opened"]) > 0 and (desk / "report.ipynb").exists()


@pytest.mark.parametrize(("days_old", "form"), [(0, "whole"), (3, "whole"), (3, "open")])
def test_another_file_after_one_of_open_cases_reopens_nothing(tmp_path, days_old, form):
    procmine.monitor(export(REPAIRS, MONDAY), tmp_path, as_of=MONDAY)
    day, other_day = MONDAY + 4 * DAY, MONDAY + (4 - days_old) * DAY
    procmine.monitor(export(REPAIRS, day, "open"), tmp_path, as_of=day, form="open")
    report = procmine.monitor(export(REPAIRS, other_day, form), tmp_path, as_of=other_day)
    assert set(report.tables["worklist"].index) == set(export(REPAIRS, day, "open")["case"])


def test_a_corrected_guess_at_a_column_reads_the_history_anew(tmp_path):
    rows = REPAIRS.assign(step=REPAIRS["activity"].str.upper())
    procmine.monitor(export(rows, MONDAY), tmp_path)
    file = tmp_path / "settings.toml"
    file.write_text(file.read_text().replace('activity = "activity"', 'activity = "step"', 1))
    with pytest.raises(InputError, match="whole history"):
        procmine.monitor(export(rows, MONDAY + DAY, "recent"), tmp_path)
    procmine.monitor(today := export(rows, MONDAY + DAY), tmp_path)
    assert stored_events(tmp_path) == events_of(today.assign(activity=today["step"]))


def test_the_cases_that_moved_may_follow_a_file_of_open_cases(desk):
    procmine.monitor(export(REPAIRS, MONDAY + 2 * DAY, "open"), desk)
    rows = export(REPAIRS, MONDAY + 3 * DAY)
    report = procmine.monitor(rows[rows["case"].isin(rows["case"][rows["timestamp"] > MONDAY + 2 * DAY])], desk)
    assert set(report.tables["worklist"].index) == set(export(rows, MONDAY + 3 * DAY, "open")["case"])


def with_status(day, form="whole"):
    rows = export(REPAIRS, day, form)
    is_open = rows["case"].isin(export(REPAIRS, day, "open")["case"])
    return rows.assign(status=is_open.map({True: "Open", False: "Closed"}))


def test_a_status_on_the_last_days_rows_closes_no_case_early(tmp_path):
    procmine.monitor(with_status(MONDAY), tmp_path, finished="status")
    procmine.monitor(with_status(MONDAY + 3 * DAY, "recent"), tmp_path)
    kept = pd.read_parquet(next(tmp_path.glob("history/events.*")))
    ends = procmine.read_log(kept, finished="status").ends.dropna().dt.tz_localize(None)
    closing = export(REPAIRS, MONDAY + 3 * DAY).query("activity in @ENDS")
    assert ends.to_dict() == closing.set_index("case")["timestamp"].to_dict()


def test_a_case_that_closes_without_an_event_is_late_if_an_export_showed_it_overdue(tmp_path):
    late = {}
    for name, hidden in [("with", []), ("without", ENDS)]:
        for day in pd.date_range(MONDAY, periods=5):
            rows = with_status(day)
            rows = rows[~rows["activity"].isin(hidden)]
            report = procmine.monitor(rows, tmp_path / name, as_of=day, finished="status", deadline="2025-06-02 23:59")
        late[name] = report.metrics["track_record"]["late"]
    ran_before, ran_after = (set(export(REPAIRS, day, "open")["case"]) for day in (MONDAY, MONDAY + DAY))
    assert late["with"] == late["without"] == len(ran_before & ran_after)


def test_an_activity_under_way_is_kept_once_when_it_comes_back_with_its_end(tmp_path):
    work = REPAIRS.rename(columns={"timestamp": "end"})
    work["start"] = work["end"] - (work.groupby("case")["end"].diff() / 2).fillna(0 * DAY).dt.floor("min")
    for day in pd.date_range(MONDAY, periods=4):
        whole = work[work["start"] < day].assign(end=lambda rows, day=day: rows["end"].where(rows["end"] < day))
        procmine.monitor(whole if day == MONDAY else whole[~(whole["end"] < day - DAY)], tmp_path, **TOLD)
    assert stored_events(tmp_path) == events_of(whole.assign(timestamp=whole["end"].fillna(whole["start"])))
