"""The worklist puts first what can be saved, and its reasons are true."""

import numpy as np
import pandas as pd
import pytest

from procmine import Forecaster, read_log, worklist
from procmine.core.display import show
from procmine.forecasts.acting.worklist import STATUSES, worklist_in_words
from procmine.forecasts.baselines.simple import LastActivityMedian


@pytest.fixture(scope="module")
def office():
    """A check takes 0 to 8 days, and shipping always 5 more. 10 days are allowed, and today is day 100."""
    random, rows = np.random.default_rng(0), []
    for case in range(400):
        start = random.uniform(0, 80)
        checked = start + random.uniform(0, 8)
        rows += [(case, "Open", start), (case, "Check", checked), (case, "Ship", checked + 5)]
    rows += [("savable", "Open", 96), ("lost", "Open", 93.5), ("overdue", "Open", 89)]
    rows += [("fine", "Open", 99), ("fine", "Check", 100)]
    frame = pd.DataFrame(rows, columns=["case", "activity", "timestamp"])
    frame["timestamp"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(frame["timestamp"], "D")
    frame["Case owner"] = np.where(frame["activity"] == "Open", "Desk", "Store")
    return read_log(frame, end_activities=["Ship"], service_time="10 days")


def test_a_case_that_can_be_saved_comes_before_a_lost_one(office):
    cases = worklist(Forecaster().fit(office), office)
    assert cases.index.tolist() == ["savable", "lost", "overdue", "fine"]
    assert cases["status"].tolist() == ["can be saved", "likely late", "overdue", "on track"]
    assert cases["owner"].tolist() == ["Desk", "Desk", "Desk", "Store"]
    assert cases["waits_for"].tolist() == ["Check", "Check", "Check", "Ship"]
    assert cases.loc["savable", "gain"] == pytest.approx(0.75, abs=0.15)  # It is late if the check takes over 5 days.
    assert cases.loc["lost", "reason"].startswith("It has waited 6.5 days after Open, where ")
    assert cases.loc["fine", "expected_end"].round("D") == pd.Timestamp("2024-01-01", tz="UTC") + pd.Timedelta(days=105)
    assert "Overdue, the longest first: &#x27;overdue&#x27;" in show(worklist_in_words(cases)).markup


def test_any_method_has_a_worklist_and_cases_may_lack_a_due_date(office):
    log = read_log(office.stream, end_activities=["Ship"])
    cases = worklist(LastActivityMedian().fit(log), log, deadline=pd.Series({"lost": "2024-01-02"}))
    assert cases["status"].to_dict() == {"lost": "overdue"} | dict.fromkeys(
        ["overdue", "savable", "fine"], "no due date"
    )


def test_a_reason_names_the_true_cause(forecaster, log, shop):
    cases = worklist(forecaster, log, service_time="14 days")
    blamed = cases.index[cases["reason"].str.contains("supplier")]
    assert len(blamed) and set(blamed) <= set(shop["case"][shop["supplier"] == "overseas"])


def test_the_time_of_day_is_shown_where_a_case_is_due_on_the_day_of_its_expected_end(office):
    cases = worklist(LastActivityMedian().fit(office), office)[:2]
    cases["status"] = pd.Categorical(["likely late"] * 2, STATUSES)
    cases["due"] = pd.to_datetime(["2024-04-11 08:51", "2024-04-15 09:10"])
    cases["expected_end"] = pd.to_datetime(["2024-04-11 17:29", "2024-04-19 11:20"])
    shown = show(worklist_in_words(cases)).markup
    assert [time in shown for time in ("08:51", "17:29", "09:10", "11:20")] == [True, True, False, False]
