"""`log.where` against plain pandas."""

import pandas as pd
import pytest

from procmine import InputError, example_path, read_log
from procmine.logs.where import Condition, conditions_text, read_conditions


@pytest.fixture(scope="module")
def claims():
    return read_log(example_path("claims.csv"), timezone="Asia/Tokyo")


@pytest.fixture(scope="module")
def rows():
    frame = pd.read_csv(example_path("claims.csv"), parse_dates=["timestamp"])
    return frame.assign(begun=frame.groupby("case").timestamp.transform("min")).rename(columns={"claim type": "kind"})


@pytest.mark.parametrize(
    ("text", "query"),
    [
        ("claim type = home, car and amount>=1207", "kind in ['home', 'car'] and amount >= 1207"),
        ("Channel != web AND new customer == true", "channel != 'web' and `new customer`"),
        ("amount = 562", "amount == 562"),
        ("started = 2025-02", "'2025-02-01' <= begun < '2025-03-01'"),
        ("started > 2025-01-31 and started <= 2025-Q1", "'2025-02-01' <= begun < '2025-04-01'"),
        ("started < 2025-01-07 02:04", "begun < '2025-01-07 02:04'"),
        ("case = C0001, C0003", "case in ['C0001', 'C0003']"),
    ],
)
def test_the_cases_are_those_of_a_query(claims, rows, text, query):
    chosen, expected = claims.where(text), rows.query(query)
    assert set(chosen.traces.index) == set(expected.case)
    assert len(chosen.stream) == len(expected)


def test_an_activity_keeps_whole_cases_and_its_negation_the_rest(claims, rows):
    rare = rows.activity.value_counts().index[-1]
    having = set(rows.case[rows.activity == rare])
    assert claims.where(activity=rare).traces.to_dict() == claims.traces[list(having)].to_dict()
    assert set(claims.where(f"activity != {rare}").traces.index) == set(rows.case) - having


def test_outcomes_gaps_and_running_cases():
    log = read_log(example_path("repairs.csv"))
    last = log.traces[log.finished].str[-1].mode()[0]
    told = read_log(log, outcomes={"done": [last]})
    assert told.meets("outcome = done").tolist() == [last in trace for trace in log.traces]
    assert log.where(finished=False).finished.index.equals(log.finished.index[~log.finished])
    without = log.stream.groupby("case:concept:name").supplier.count() == 0
    assert set(log.where(supplier=None).traces.index) == set(without.index[without])


def test_reading_with_a_filter_says_so_and_saves_none(claims):
    log = read_log(claims, where="channel = web")
    assert log.name.endswith("where channel = web")
    assert "where" not in log.settings
    assert log.finished.equals(claims.finished[claims.cases.channel == "web"])


@pytest.mark.parametrize("word", ["Check and approve", "a, b", 'say "no"', "O'Neil", "'x'", "<5", "and", " x", "a=b!"])
def test_any_value_can_be_written(word):
    conditions = [Condition(word, "!=", (word, "plain")), Condition("b", "=", ("",))]
    assert read_conditions(conditions_text(conditions)) == conditions


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("chanel = web", "Did you mean 'channel'"),
        ("channel != wbe", "There is no channel 'wbe'"),
        ("channel > web", "holds text"),
        ("amount > 1,000", "one value"),
        ("amount > much", "holds numbers"),
        ("started > 03/04/2025", "not a date"),
        ("started = 2025-13", "not a date"),
        ("started = 2019", "no case where started = 2019"),
        ("channel", "not a condition"),
        ("channel = web or amount > 5", "not a condition"),
    ],
)
def test_a_slip_is_named(claims, text, cause):
    with pytest.raises(InputError, match=cause):
        claims.where(text)
