"""An export in which the work under way has a start and no end, against one that leaves that work out."""

import numpy as np
import pandas as pd
import pytest

from procmine import Forecaster, Simulator, monitor, overview, read_log

BEGIN, DAY = pd.Timestamp("2024-01-01"), pd.Timedelta(days=1)
TOLD = {"end_activities": ["Ship"]}


def orders():
    random, parts = np.random.default_rng(0), []
    end = BEGIN + np.arange(400) * DAY / 4
    for activity, days in {"Order": 0.001, "Build": 12, "Ship": 3}.items():
        start = end + random.uniform(0, 2, len(end)) * DAY * (activity != "Order")
        end = start + random.uniform(0.5, 1.5, len(end)) * days * DAY
        parts.append(pd.DataFrame({"case": range(len(end)), "activity": activity, "start": start, "end": end}))
    rows = pd.concat(parts, ignore_index=True)
    return rows.assign(start=rows["start"].dt.round("s"), end=rows["end"].dt.round("s"))


ORDERS, NOW = orders(), BEGIN + 90.1 * DAY


def export(now=NOW):
    return ORDERS[ORDERS["start"] < now].assign(end=ORDERS["end"].where(ORDERS["end"] < now))


def running(log):
    return set(log.finished.index[~log.finished])


def unshipped(now=NOW):
    return set(export(now)["case"].astype(str)) - set(
        export(now).dropna().query("activity == 'Ship'")["case"].astype(str)
    )


@pytest.fixture(scope="module")
def both():
    return [read_log(rows, **TOLD).until(NOW) for rows in (export(), export().dropna())]


@pytest.mark.parametrize("told", [{}, TOLD])
def test_a_case_runs_while_its_last_activity_is_under_way(told):
    log = read_log(export(), **told)
    assert running(log) == running(read_log(log.events, **told)) == unshipped()
    assert log.other_endings.empty and log.verdicts.empty


@pytest.mark.parametrize("cases", [[10], range(400)], ids=["long ago", "always"])
def test_an_end_time_that_is_merely_missing_ends_the_case(cases):
    is_missing = ORDERS["case"].isin(cases) & (ORDERS["activity"] == "Ship")
    assert not running(read_log(ORDERS.assign(end=ORDERS["end"].mask(is_missing)), **TOLD))


def test_work_under_way_is_not_taken_for_work_done_in_no_time(both):
    pd.testing.assert_frame_equal(*(overview(log).expected_steps for log in both))
    pd.testing.assert_frame_equal(*(Forecaster().fit(log).predict(log) for log in both))
    pd.testing.assert_frame_equal(*(Simulator().fit(log).simulate(cases=20).events for log in both))


@pytest.mark.parametrize("days_in_a_file", [1000, 30])
def test_the_monitor_closes_a_case_when_its_last_activity_is_over(tmp_path, days_in_a_file):
    monitor(export(), tmp_path, as_of=NOW, **TOLD)
    later = NOW + 2 * DAY
    monitor(export(later)[lambda rows: rows["start"] > later - days_in_a_file * DAY], tmp_path, as_of=later)
    news = pd.read_csv(tmp_path / "news.csv", dtype={"case": str})
    assert set(news.query("news == 'closed'")["case"]) == unshipped() - unshipped(later) != set()
