"Which cases still run, when nobody tells."

import numpy as np
import pandas as pd
import pytest

from procmine import read_log
from procmine.logs.columns import CASE, TIMESTAMP
from procmine.logs.endings.estimate import _done_so_far
from procmine.logs.endings.waits import last_plausible

DAY = pd.Timedelta(days=1)
BEGIN = pd.Timestamp("2024-01-01", tz="UTC")


def orders(count=1500, seed=0, days=300):
    "Payment and delivery come in either order. A declined order gets a last call, as open orders do."
    random, rows = np.random.default_rng(seed), []
    for case, day in enumerate(np.sort(random.uniform(0, days, count))):
        steps = [("Order", day), ("Call", day := day + random.exponential(1))]
        if random.random() < 0.3:
            steps += [("Decline", day := day + random.exponential(2)), ("Call", day + 0.01)]
        else:
            steps += [("Pay", day + random.lognormal(2, 1)), ("Deliver", day + random.lognormal(2, 0.5))]
        rows += [(str(case), *step) for step in steps]
    frame = pd.DataFrame(rows, columns=["case", "activity", "timestamp"])
    return frame.assign(timestamp=(BEGIN + frame["timestamp"] * DAY).dt.round("s"))


def f1(log, whole, date):
    running, truth = ~log.finished, log.finished.index.isin(whole.stream[CASE][whole.stream[TIMESTAMP] > date])
    return 2 * (running & truth).sum() / (running.sum() + truth.sum())


@pytest.mark.parametrize("seed", range(3))
def test_running_cases_are_found_where_the_last_activity_does_not_tell(seed):
    frame, date = orders(seed=seed), BEGIN + (100 + 80 * seed) * DAY
    export = read_log(frame[frame["timestamp"] <= date])
    assert f1(export, read_log(frame), date) > 0.98
    assert "assumed to be still running" in export.notes[-1]
    assert read_log(frame).until(date).finished.equals(export.finished)


def test_a_mistyped_year_does_not_end_every_case():
    frame, date = orders(), BEGIN + 200 * DAY
    export = frame[frame["timestamp"] <= date].copy()
    export.loc[export.index[3], "timestamp"] += 365 * DAY
    assert f1(read_log(export), read_log(frame), date) > 0.97


def test_finished_logs_have_no_running_cases():
    frame = orders()
    filtered = frame[frame.groupby("case")["timestamp"].transform("max") < BEGIN + 200 * DAY]
    same_moment = frame.assign(timestamp=BEGIN)
    for log in (frame, filtered, same_moment, frame.head(30), frame.head(3000).drop(columns="timestamp")):
        assert read_log(log).finished.all()
    assert read_log(frame).notes == []


@pytest.mark.parametrize("count", [30, 600])
@pytest.mark.parametrize("apart", ["0min", "1min", "1D"])
@pytest.mark.parametrize("traces", [("ab", "abc", "abcd"), ("abcd", "acdb", "adbc")])
def test_a_log_like_clockwork_is_finished(count, apart, traces):
    rows = [
        (case, activity, BEGIN + case * pd.Timedelta(apart) + pd.Timedelta(hours=step))
        for case in range(count)
        for step, activity in enumerate(traces[case % 3])
    ]
    assert read_log(pd.DataFrame(rows, columns=["case", "activity", "timestamp"])).finished.mean() > 0.95


def test_a_case_runs_up_to_the_day_of_a_fixed_deadline():
    rows = [(day, step, BEGIN + (day + 30 * turn) * DAY) for day in range(400) for turn, step in enumerate("abc")]
    log = read_log(pd.DataFrame(rows, columns=["case", "activity", "timestamp"])).until(BEGIN + 300 * DAY)
    assert log.finished.tolist() == [len(trace) == 3 for trace in log.traces]


@pytest.mark.parametrize("seed", range(20))
def test_odd_logs_leave_cases_to_learn_from(seed):
    random = np.random.default_rng(seed)
    size, cases, activities, days = (int(random.choice([1, 12, 400])) for _ in range(4))
    frame = pd.DataFrame(
        random.integers([cases, activities, days], size=(3 * size, 3)), columns=["case", "activity", "t"]
    )
    log = read_log(frame.assign(timestamp=BEGIN + frame.pop("t") * DAY))
    assert log.finished.any() and log.finished_probability.between(0, 1).all()


def test_the_activities_done_so_far():
    random = np.random.default_rng(0)
    activities, followed = random.integers(70, size=500), np.append(random.random(499) < 0.95, False)
    done, expected = 0, []
    for activity, goes_on in zip(activities.tolist(), followed, strict=True):
        expected.append(done := done | (1 << activity) % 2**64)
        done *= bool(goes_on)
    assert _done_so_far(activities, followed).tolist() == expected


def test_a_real_export(public_data):
    whole = read_log(public_data / "streams" / "bpic2020_domestic.csv.gz")
    date = whole.starts.quantile(0.55).ceil("D")
    assert f1(whole.until(date), whole, date) > 0.97
    assert whole.finished.mean() > 0.995


def test_waits_may_be_longer_than_a_young_log():
    random = np.random.default_rng(0)
    opened = np.sort(random.uniform(0, 60, 3000))
    billed = opened + random.exponential(150, 3000)
    days = pd.DataFrame({"Open": opened, "Bill": billed, "Close": billed + 0.1}).stack()
    frame = (BEGIN + days * DAY).dt.round("s").rename_axis(["case", "activity"]).reset_index(name="timestamp")
    whole, date = read_log(frame), BEGIN + 60 * DAY
    assert f1(whole.until(date), whole, date) > 0.97


def test_a_log_that_thins_out_has_no_mistyped_dates():
    days = np.append(np.arange(0, 400, 0.1), 409 + 4 * np.arange(15)) * 86_400
    assert last_plausible(days) == days[-1]
    assert last_plausible(np.append(days, days[-5:] + 365 * 86_400)) == days[-1]


@pytest.mark.parametrize(
    ("column", "ended", "running"),
    [
        ("state", "Closed Complete", "Awaiting User Info"),
        ("state", "Done", "To Do"),
        ("state", "Resolved", "On-Hold"),
        ("closed", "-1", "0"),
        ("AUGDT", "20240102", "00000000"),
        ("isOpen", "false", "true"),
        ("active", None, "X"),
        ("not_closed", "N", "Y"),
        ("open_or_closed", "Closed", None),
    ],
)
def test_a_column_says_which_cases_have_ended(column, ended, running):
    frame = pd.DataFrame({"case": list("112"), "activity": list("aba"), column: [running, ended, running]})
    frame["timestamp"] = BEGIN + frame.index * DAY
    assert read_log(frame[1:] if ended is None else frame, finished=column).finished.tolist() == [True, False]
