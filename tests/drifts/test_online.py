import numpy as np
import pandas as pd
import pytest
from scipy.stats import chi2_contingency

import procmine
from procmine.drifts.drift import drift_table
from procmine.drifts.finder import find_drifts
from procmine.drifts.online import DriftDetector, DriftSignal, _disagreement
from procmine.drifts.study.simulation import simulate_drifts
from procmine.logs.clock.local import seconds_of
from procmine.streams.metrics import task_changes
from procmine.streams.study.simulation import simulate_stream


def play(detector, events):
    return [drift for case, activity in events if (drift := detector.update(case, activity))]


def cases_of(traces):
    return [(str(case), activity) for case, trace in enumerate(traces) for activity in trace]


def test_disagreement_is_half_the_g_statistic():
    counts = np.array([[30.0, 10, 5], [4, 12, 9]])
    statistic = chi2_contingency(counts, correction=False, lambda_="log-likelihood").statistic
    assert _disagreement(counts, np.zeros(3, int)).sum() == pytest.approx(statistic / 2)


@pytest.mark.parametrize("seed", range(3))
def test_finds_each_drift_among_interleaved_cases(seed):
    stream = simulate_stream("ABCA", 1000, seed=seed)
    drifts = find_drifts(procmine.read_log(stream))
    assert [drift.position for drift in drifts] == pytest.approx(task_changes(stream["task"]), abs=50)
    assert all(0 < drift.detected - drift.position < 200 for drift in drifts)


@pytest.mark.parametrize("seed", range(3))
def test_a_steady_process_has_no_drift(seed):
    assert find_drifts(procmine.read_log(simulate_stream("A", 10_000, seed=seed))) == []
    noise = np.random.default_rng(seed).integers(0, [50, 30], (10_000, 2)).astype(str)
    assert play(DriftDetector(), noise.tolist()) == []


def test_says_which_transitions_changed():
    (drift,) = play(DriftDetector(), cases_of(["abcd"] * 200 + ["abce"] * 200))
    assert {(change.source, change.target) for change in drift.changes} == {("c", "d"), ("c", "e")}
    assert "c → e: 0% to 100%" in drift_table([drift])["changes"][0]


def test_sees_a_change_of_frequency_alone():
    random = np.random.default_rng(0)
    traces = ["ab" if random.random() < share else "ac" for share in [0.8] * 500 + [0.3] * 500]
    assert [drift.position for drift in play(DriftDetector(), cases_of(traces))] == pytest.approx([1000], abs=60)


def test_one_looping_case_is_no_drift():
    assert play(DriftDetector(), cases_of(["abc"] * 300 + ["a" + "b" * 100 + "c"] + ["abc"] * 300)) == []


def test_memory_is_bounded_and_drifts_are_found_afterwards():
    detector = DriftDetector(max_cases=100)
    play(detector, ((str(event // 3), f"unique {event}") for event in range(30_000)))
    assert len(detector.last_activity) == 100
    assert max(len(detector.numbers), len(detector.source_numbers), len(detector.history)) < 9000
    events = [(f"late {case}", activity) for case, activity in cases_of(["abc"] * 500 + ["acb"] * 100)]
    assert play(detector, events)[-1].position == pytest.approx(31_500, abs=5)


def test_resumes_exactly(tmp_path):
    events = list(simulate_stream("ABA", 700)[["case", "activity"]].itertuples(index=False))
    detector = DriftDetector()
    early = play(detector, events[:1013])
    procmine.save(detector, tmp_path / "detector")
    assert early + play(procmine.load(tmp_path / "detector"), events[1013:]) == play(DriftDetector(), events)


@pytest.mark.parametrize("drifts", [[3], (3.0,), np.array([0, 3]), pd.Series([3]), iter([3])])
def test_told_drifts_come_in_any_container(drifts):
    signal = DriftSignal(drifts)
    assert [signal.update("case", "a") for _ in range(5)] == [None, None, None, 3, None]


@pytest.mark.parametrize("drifts", [3, "300", [-1], [2.5], [np.nan], [np.inf], [False, True], [None]])
def test_bad_drifts_are_refused(drifts):
    with pytest.raises(procmine.InputError, match="drifts must list"):
        DriftSignal(drifts)


def test_finds_the_known_drifts_of_the_loan_stream(public_data):
    log = procmine.read_log(public_data / "streams" / "loan_recurrent.csv.gz")
    assert [drift.position for drift in find_drifts(log)] == pytest.approx(task_changes(log.stream["task"]), abs=50)


OFFICE = ["office", "nightly", "weekly"]


def timed_events(table):
    return table["case"].tolist(), table["activity"].tolist(), seconds_of(table["timestamp"])


@pytest.mark.parametrize("rhythms", [OFFICE, ["nightly", "weekly"], ["weekend"]])
def test_the_clock_is_no_drift(rhythms):
    cases, activities, seconds = timed_events(simulate_drifts([""], 1200, 30, rhythms=rhythms, pace=0.1))
    assert len(play(DriftDetector(), zip(cases, activities, strict=True))) > 3
    assert DriftDetector().update_many(cases, activities, seconds) == []


def test_nightly_files_give_the_drifts_of_one_run(tmp_path):
    table = simulate_drifts(["", "insert", "insert+swap"], 700, 75, rhythms=OFFICE, pace=0.2)
    whole = DriftDetector().update_many(*timed_events(table))
    days = [(drift.time.tz_localize(None) - table["timestamp"].min()).days for drift in whole]
    assert days == pytest.approx([25, 50], abs=4)
    detector = DriftDetector()
    for _, day in table.groupby(table["timestamp"].dt.floor("3D")):
        detector.update_many(*timed_events(day))
        procmine.save(detector, tmp_path / "detector")
        detector = procmine.load(tmp_path / "detector")
    assert list(detector.drifts) == whole


@pytest.mark.parametrize("rhythms", [OFFICE, []])
def test_mistyped_years_and_late_events_neither_hide_nor_invent_a_drift(rhythms):
    cases, activities, seconds = timed_events(simulate_drifts(["", "insert"], 600, 60, rhythms=rhythms, pace=0.2))
    (clean,) = DriftDetector().update_many(cases, activities, seconds)
    seconds[0], seconds[2000:2040] = 0, seconds[2000:2040] - 5 * 86_400
    seconds[3000:3100:7] += 1e9
    (found,) = DriftDetector().update_many(cases, activities, seconds)
    assert found.position == pytest.approx(clean.position, abs=150)


def test_times_may_be_datetimes_or_seconds():
    table = simulate_drifts(["", "insert"], 300, 6, pace=0.05)
    cases, activities, seconds = timed_events(table)
    (drift,) = DriftDetector().update_many(cases, activities, seconds)
    for times in (table["timestamp"], table["timestamp"].to_numpy(), table["timestamp"].dt.tz_localize("UTC")):
        (same,) = DriftDetector().update_many(cases, activities, times)
        assert same.position == drift.position and abs(same.time - drift.time).total_seconds() < 1e-3
    with pytest.raises(procmine.InputError, match="seconds since 1970"):
        DriftDetector().update("case", "Check", "yesterday")


def test_a_slow_change_is_one_gradual_drift():
    shares = np.interp(np.arange(2400), [1000, 1600], [0, 1])
    detector = DriftDetector()
    traces = np.where(np.random.default_rng(0).random(2400) < shares, "abx", "aby")
    assert len(play(detector, cases_of(traces.tolist()))) == 1
    (drift,) = detector.drifts
    assert drift.kind == "gradual" and 3000 <= drift.position < 3900 < drift.end


def test_a_slow_change_is_one_drift_whichever_of_its_transitions_leads():
    rhythms = ["office", "nightly", "weekly"]
    events = procmine.simulate_drifts(["", "serial"], 1500, gradual=0.5, rhythms=rhythms, export="window", seed=107)
    assert [drift.kind for drift in procmine.find_drifts(events, method="Online")] == ["gradual"]
