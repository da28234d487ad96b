"The order of a log's events, told endings, and logs of an earlier date or of some cases."

import numpy as np
import pandas as pd
import pytest

from procmine import InputError, read_log
from procmine.logs.columns import ACTIVITY, CASE


@pytest.fixture
def orders():
    rows = [
        ("1", "Order", "complete", 1, None),
        ("2", "Order", "complete", 1, None),
        ("1", "Ship", "start", 2, None),
        ("3", "Order", "complete", 3, None),
        ("3", "Ship", "complete", 3, "Post"),
        ("1", "Ship", "complete", 6, "Van"),
        ("4", "Order", "complete", 7, None),
    ]
    frame = pd.DataFrame(rows, columns=["case", "activity", "lifecycle", "timestamp", "carrier"])
    return frame.assign(
        timestamp=pd.to_datetime(frame["timestamp"].map("2024-03-{:02}".format)),
        state=frame["case"].map({"1": "Closed", "2": "Open", "3": "Closed"}),
        variant=frame["case"].map({"1": "V1", "2": "V2", "3": "V1", "4": "V2"}),
        amount=frame["case"].astype(int) * 10,
    )


@pytest.mark.parametrize("timed", [True, False])
def test_events_hold_cases_together_and_give_the_same_stream_again(timed):
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"case": random.integers(20, size=200), "activity": random.choice(list("abc"), 200)})
    log = read_log(frame.assign(timestamp=pd.to_datetime(np.arange(200) // 30, unit="D")) if timed else frame)
    assert (log.events[CASE] != log.events[CASE].shift()).sum() == 20
    assert log.events.sort_index()[ACTIVITY].tolist() == frame["activity"].tolist()
    again = read_log(log.events)
    pd.testing.assert_frame_equal(again.events, log.events)
    assert again.timed == timed


def test_told_endings(orders):
    def finished(**told):
        return read_log(orders, **told).finished.to_dict()

    shipped = {"1": True, "2": False, "3": True, "4": False}
    assert finished(end_activities=["Ship"]) == finished(finished="state") == shipped
    assert set(finished(finished=True).values()) == {True}
    assert set(finished(finished=False).values()) == {False}
    assert "state" not in read_log(orders, finished="state").cases
    with pytest.raises(InputError, match="Did you mean 'Ship'"):
        finished(end_activities=["Shipp"])
    with pytest.raises(InputError, match="does not say whether"):
        finished(finished="carrier")


@pytest.mark.parametrize("told", [{"finished": "state"}, {"end_activities": ["Ship"]}])
def test_nothing_later_leaks_into_an_earlier_export(orders, told):
    log = read_log(orders, attributes=["amount", "carrier"], **told).until("2024-03-03")
    assert log.traces.to_dict() == {"1": ("Order",), "2": ("Order",), "3": ("Order", "Ship")}
    assert log.finished.to_dict() == {"1": False, "2": False, "3": True}
    assert log.cases["carrier"].dropna().to_dict() == {"3": "Post"}
    assert "variant" not in log.events
    assert "state" not in log.events


def test_a_case_is_open_until_its_closing_date(orders):
    log = read_log(orders.assign(closed=pd.to_datetime(orders["case"].map({"3": "2024-03-05"}))), finished="closed")
    assert [log.until(date).finished["3"] for date in ("2024-03-04", "2024-03-05")] == [False, True]


def test_a_period_holds_its_cases_whole(orders):
    log = read_log(orders, finished="state").between("2024-03-01", "2024-03-03")
    assert log.traces.to_dict() == {"1": ("Order", "Ship"), "2": ("Order",)}
    assert log.finished.tolist() == [True, False]
    assert log.until("2024-03-04").finished.tolist() == [False, False]
    for bad in ["03/04/2024", "2020-01-01", None]:
        with pytest.raises(InputError):
            log.until(bad)
