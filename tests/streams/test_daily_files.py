"""Overlapping, late and out-of-order files teach each event exactly once, in bounded memory."""

from collections import Counter
from copy import deepcopy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import procmine
from procmine import ContextMixer, read_log, replay
from procmine.streams.baselines.ngram import BackoffNGram
from procmine.streams.predictor import Predictor
from procmine.streams.study.simulation import simulate_stream

BEGIN, HOUR = pd.Timestamp("2024-03-04"), pd.Timedelta(hours=1)


class Tally(Predictor):
    def __init__(self, **options):
        super().__init__(**options)
        self.taught = Counter()

    def _probabilities(self, case):
        return {}

    def _learn(self, case, activity, seconds, resource):
        self.taught[case, activity] += 1
        self.cases.put(case, activity)


def events(random, count=300, hours=240):
    "With ties, and with rows that are equal in every column."
    cases, times = random.integers(30, size=count).astype(str), np.sort(random.integers(hours, size=count))
    return pd.DataFrame(
        {"case": cases, "activity": random.choice(list("abc"), count), "timestamp": BEGIN + times * HOUR}
    )


def taught(files, predictor=None):
    predictor = predictor or Tally()
    for file in files:
        if len(file):
            replay(predictor := deepcopy(predictor), file)
    return predictor.taught


def once(frame):
    return Counter(zip(frame["case"], frame["activity"], strict=True))


@pytest.mark.parametrize("seed", range(6))
def test_any_files_in_any_order(seed):
    random = np.random.default_rng(seed)
    stream = events(random, hours=[10, 240][seed % 2])
    stream.loc[5, "timestamp"] += pd.Timedelta(days=3650)
    day = stream.groupby(list(stream)).ngroup().map(dict(enumerate(random.integers(6, size=300))))  # Of the export
    files = [stream[day.between(last - random.integers(3), last)] for last in [*random.permutation(6), 3]]
    assert taught(files) == once(stream)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("layout", ["lifecycle", "two columns"])
def test_an_activity_that_spans_files_is_one_event(seed, layout):
    random = np.random.default_rng(seed)
    work = events(random, 40).drop_duplicates(["case", "activity"]).rename(columns={"timestamp": "start"})
    work["end"] = work["start"] + random.integers(1, 90, len(work)) * HOUR
    rows = work.melt(["case", "activity"], var_name="lifecycle", value_name="timestamp").replace("end", "complete")

    def export(first, last):
        first, last = BEGIN + first * HOUR, BEGIN + last * HOUR
        if layout == "lifecycle":
            return rows[rows["timestamp"].between(first, last)]
        touched = work[(work["end"] >= first) & (work["start"] <= last)]
        return touched.assign(end=touched["end"].where(touched["end"] <= last, pd.Timestamp("1900-01-01")))

    lasts = np.arange(47, 340, 48)
    files = [export(last - 47 - 48 * random.integers(2), last) for last in [*lasts[:2], 47, *lasts[2:]]]
    assert taught(files[::-1] if seed % 2 else files) == once(work)


@pytest.mark.parametrize("cumulative", [False, True])
def test_files_without_times(cumulative):
    stream = events(np.random.default_rng(0)).drop(columns="timestamp")
    files = [stream[max(0, end - 70) : end] for end in (50, 100, 100, 170, 220, 290, 300)]
    if cumulative:
        files = [stream[:end].sort_values("case", kind="stable") for end in (50, 170, 300)]
    assert taught(files) == once(stream)


def test_the_journal_is_bounded_and_a_future_date_does_not_move_it():
    stream, predictor = events(np.random.default_rng(0), 14_000, 14_000), Tally(max_cases=10)
    stream.loc[5, "timestamp"] += pd.Timedelta(days=3650)
    replay(predictor, stream[:12_000])
    replay(predictor, stream)
    assert predictor.taught == once(stream) and len(predictor.journal.entries) == 10_000


def test_a_full_journal_learns_late_events_once(tmp_path):
    stream, predictor = events(np.random.default_rng(0), 14_000, 14_000), Tally(max_cases=10)
    late = stream[:2000].drop_duplicates(keep=False)[::20]
    replay(predictor, stream.drop(late.index))
    procmine.save(predictor, tmp_path / "saved")
    predictor = procmine.load(tmp_path / "saved")
    assert (
        replay(predictor, late[:50]).events["time:timestamp"].dt.tz_localize(None).tolist()
        == late["timestamp"][:50].tolist()
    )
    assert [len(replay(predictor, stream).events) for _ in range(2)] == [len(late) - 50, 0]
    assert predictor.taught == once(stream)


def test_the_fingerprints_are_bounded_too():
    stream, predictor = events(np.random.default_rng(0), 300, 3000), Tally()
    predictor.journal.limit = 20
    replay(predictor, stream)
    assert "older than its journal" in " ".join(replay(predictor, stream).notes)
    assert predictor.taught == once(stream) and len(predictor.journal.fingerprints) == 200


@pytest.mark.parametrize("coarse_first", [False, True])
@pytest.mark.parametrize(("way", "grain"), [("floor", "min"), ("round", "min"), ("round", "s"), ("floor", "D")])
def test_an_export_with_coarser_times_repeats_the_same_events(way, grain, coarse_first):
    random = np.random.default_rng(0)
    span = 1000 * pd.Timedelta(1, grain).total_seconds() * 20  # In milliseconds. A case has several events a grain.
    fine = events(random, 600).assign(timestamp=BEGIN + pd.to_timedelta(np.sort(random.integers(span, size=600)), "ms"))
    coarse = fine.assign(timestamp=getattr(fine["timestamp"].dt, way)(grain))
    first, second = (coarse, fine) if coarse_first else (fine, coarse)
    predictor = Tally()
    replay(predictor, first[:310])
    result = replay(predictor, second[:500])
    replay(predictor, first)
    assert len(result.events) == 190 and predictor.taught == once(fine)
    if not (coarse_first and way == "round"):  # A time that was rounded up does lie after the next event's.
        assert len(result.notes) == 1
        for case, activities in fine.groupby("case")["activity"]:
            assert predictor.case_history(case)["activity"].tolist() == activities.tolist()


def test_a_missing_day_is_noted_and_a_weekend_is_not():
    times = pd.date_range(BEGIN, periods=24 * 25, freq="h")
    times = times[(times.day_of_week < 5) & (times.hour > 7) & (times.hour < 18)]
    days = [file for _, file in pd.DataFrame({"case": "1", "activity": "a", "timestamp": times}).groupby(times.date)]
    predictor = Tally()
    replay(predictor, pd.concat(days[:10]))
    notes = [" ".join(replay(predictor, days[day]).notes) for day in (10, 11, 13, 12)]
    assert notes[:2] == ["", ""]
    assert "gap from 2024-03-19 17:00 UTC to 2024-03-21 08:00 UTC" in notes[2] and "arrived late" in notes[3]


@pytest.mark.parametrize("kind", [ContextMixer, BackoffNGram])
def test_a_late_event_takes_its_place_in_its_case(kind):
    stream, predictor = simulate_stream("A", 1500).drop(columns="resource"), kind()
    case = stream[stream["case"] == "P0050"].head(4).assign(case="late")
    replay(predictor, pd.concat([stream, case.drop(case.index[1]), case.assign(case="punctual")]))
    replay(predictor, case)
    assert predictor.case_history("late")["activity"].tolist() == case["activity"].tolist()
    assert predictor.predict_proba_one("late") == predictor.predict_proba_one("punctual")


def test_a_version_1_predictor_skips_what_lies_before_its_latest_time():
    predictor = procmine.load(Path(__file__).parents[1] / "samples" / "contextmixer.procmine")
    latest = pd.Timestamp(predictor.journal.horizon, unit="s")
    today = pd.DataFrame({"case": "x", "activity": ["old", "new"], "timestamp": [latest - HOUR, latest + HOUR]})
    assert predictor.standing()["last_activity"].notna().all()
    assert replay(predictor, read_log(today)).predictions["actual"].tolist() == ["new"]


def test_a_night_that_begins_early_is_no_gap():
    times = pd.date_range(BEGIN, periods=12 * 24 * 10, freq="5min")
    times = times[(times.hour > 7) & (times.hour < np.where(times.day == 12, 17, 19))]
    frame, predictor = pd.DataFrame({"case": "1", "activity": "a", "timestamp": times}), Tally()
    replay(predictor, frame[times.day <= 12])
    assert replay(predictor, frame[times.day == 13]).notes == []


def test_files_that_split_a_date_without_clock_times():
    stream = pd.DataFrame({"case": np.arange(120).astype(str), "activity": "a", "timestamp": BEGIN})
    assert taught([stream[:60], stream[59:90], stream[85:][::-1], stream[:10]]) == once(stream)
    stream.loc[[70, 90], "case"] = "20"
    assert taught([stream[:60], stream[60:]]) == once(stream)
    assert taught([stream[:60], stream[60:], stream[60:], stream]) == once(stream)


def test_cases_end_in_a_stream_without_times():
    rows = [(case + 3 * turn, case, activity) for case in range(200) for turn, activity in enumerate("abc")]
    stream = pd.DataFrame(sorted(row for row in rows if row[0] < 200), columns=["time", "case", "activity"])
    replay(predictor := Tally(), stream[["case", "activity"]])
    assert sorted(predictor.open_cases()) == list(map(str, range(194, 200)))
