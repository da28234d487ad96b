"""replay, the metrics, the composer and stepping through a case."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import log_loss, top_k_accuracy_score

from procmine import ContextMixer, InputError, read_log, replay
from procmine.streams.metrics import accuracy_curve, forgetting, recovery, summary, task_changes
from procmine.streams.stepping import follow_case
from procmine.streams.study.composer import compose_stream
from procmine.streams.study.simulation import simulate_stream


class Constant:
    """A predictor of a user's own, with the least that replay needs."""

    def predict_one(self, case):
        return "hit"

    def learn_one(self, case, activity):
        pass


class Spy:
    def __init__(self):
        self.calls = []

    def predict_one(self, case):
        self.calls.append(case)

    def learn_one(self, case, activity, **extras):
        self.calls.append((case, activity, extras))


def with_hits(hits):
    return replay(Constant(), pd.DataFrame({"case": "c", "activity": np.where(hits, "hit", "miss")}))


def test_replay_tests_and_then_trains():
    times = pd.to_datetime(["2024-01-02", "2024-01-01"], utc=True)
    log = pd.DataFrame(
        {"case": ["x", "y"], "activity": ["a", "b"], "timestamp": times, "resource": ["r", None], "task": 1}
    )
    spy, shares = Spy(), []
    result = replay(spy, log, progress=shares.append)
    first, second = {"timestamp": times[1], "resource": None}, {"timestamp": times[0], "resource": "r"}
    assert spy.calls == ["y", ("y", "b", first), "x", ("x", "a", second)]
    assert result.predictions.to_dict("list") == {"case": ["y", "x"], "actual": ["b", "a"], "predicted": [None, None]}
    assert shares == [1]


def test_a_log_without_times_gives_none():
    replay(spy := Spy(), pd.DataFrame({"case": ["x"], "activity": ["a"]}))
    assert spy.calls[1] == ("x", "a", {"timestamp": None, "resource": None})


@pytest.mark.parametrize("predictor", [ContextMixer, "orders.csv"])
def test_replay_refuses_what_is_no_predictor(predictor):
    with pytest.raises(InputError, match="needs a predictor"):
        replay(predictor, simulate_stream("A", 5))


def test_summary_agrees_with_scikit_learn():
    stream, mixer, rows = simulate_stream("AB", 600)[["case", "activity"]], ContextMixer(), []
    for case, activity in stream.itertuples(index=False):
        rows.append(mixer.predict_proba_one(case))
        mixer.learn_one(case, activity)
    table, actual = pd.DataFrame(rows[500:]).sort_index(axis=1), stream["activity"][500:]
    figures = summary(replay(ContextMixer(), stream), start=500)
    assert figures["log_loss"] == pytest.approx(log_loss(actual, table, labels=table.columns), abs=0.005)
    assert figures["top_3_accuracy"] == pytest.approx(top_k_accuracy_score(actual, table, k=3, labels=table.columns))
    assert figures["accuracy"] == pytest.approx((table.idxmax(axis=1).to_numpy() == actual).mean())


def test_curve_forgetting_and_recovery():
    result = with_hits([1] * 100 + [1, 0] * 50 + [0] * 30 + [1] * 70)
    tasks = ["A"] * 100 + ["B"] * 100 + ["A"] * 100
    assert accuracy_curve(result, 10)[[99, 199, 229, 234]].tolist() == [1, 0.5, 0, 0.5]
    assert forgetting(result, tasks).fillna(9).to_dict() == {2: {"A": pytest.approx(0.3), "B": 9}}
    assert recovery(result, task_changes(tasks)).to_numpy().tolist() == [[0, 0.5], [30, 1]]
    assert np.isnan(summary(result)["log_loss"])
    with pytest.raises(InputError, match="one an event"):
        forgetting(result, tasks[1:])


LOGS = {name: pd.DataFrame({"case": np.repeat(range(50), 3), "activity": list(name) * 50}) for name in ["abc", "cba"]}


def test_sudden_and_recurring_drifts():
    stream = compose_stream(LOGS, ["abc", "cba", "abc"], 60)
    assert "".join(stream["activity"]) == "abc" * 60 + "cba" * 60 + "abc" * 60
    assert task_changes(stream["task"]) == [180, 360]
    assert stream["case"].nunique() == 180


def test_a_gradual_drift_mixes_ever_more():
    is_new = compose_stream(LOGS, ["abc", "cba"], 3000, transition=2000).drop_duplicates("case")["source"] == "cba"
    assert is_new.to_numpy().reshape(6, 1000).mean(1) == pytest.approx([0, 0, 0, 0.25, 0.75, 1], abs=0.04)


@pytest.mark.parametrize("timed", [True, False])
def test_interleaved_cases_stay_whole(timed):
    source = read_log(simulate_stream("A", 600), timestamp=None if timed else False)
    stream = compose_stream({"one": source}, ["one"], len(source.traces), concurrency=5)
    log = read_log(stream)
    assert sorted(log.traces) == sorted(source.traces)
    assert log.stream["concept:name"].tolist() == stream["activity"].tolist()
    assert (stream["case"] != stream["case"].shift()).mean() > 0.5
    if timed:
        lengths = [one.stream.groupby("case:concept:name")["time:timestamp"].agg(np.ptp) for one in (log, source)]
        assert sorted(lengths[0]) == sorted(lengths[1])


@pytest.mark.parametrize("options", [{"schedule": ["xyz"]}, {"transition": 101}, {"concurrency": 0}, {"schedule": []}])
def test_composer_refuses_bad_options(options):
    with pytest.raises(InputError):
        compose_stream(LOGS, **options)


def test_composer_needs_a_name_for_each_log():
    with pytest.raises(InputError, match="name of its concept"):
        compose_stream(list(LOGS.values()))


def test_stepping_shows_what_the_replay_predicted():
    log = read_log(simulate_stream("AB", 300))
    *steps, last = follow_case(ContextMixer(), log, "P0020")
    rows = replay(ContextMixer(), log).predictions.query("case == 'P0020'")
    assert [(step.event, step.actual, next(iter(step.expected))) for step in steps] == list(
        rows[["actual", "predicted"]].itertuples(name=None)
    )
    assert (last.so_far, last.actual) == (log.traces["P0020"], None)
