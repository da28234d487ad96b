"""ContextMixer and the n-gram: the interface, honesty of the evaluation, recall, bounds and saving."""

import copy
import json
import os
import pickle
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import procmine
from procmine import ContextMixer, InputError, read_log, replay
from procmine.logs.stream import Events, inputs_of
from procmine.streams.baselines.ngram import BackoffNGram
from procmine.streams.metrics import recovery, task_changes
from procmine.streams.predictor import step_through
from procmine.streams.study.simulation import simulate_stream

SAMPLES = Path(__file__).parents[1] / "samples"
CRAMPED = partial(ContextMixer, max_contexts=64, max_concepts=2, max_cases=3, max_activities=5)
each_kind = pytest.mark.parametrize("kind", [ContextMixer, CRAMPED, BackoffNGram], ids=["mixer", "cramped", "ngram"])


@pytest.fixture(scope="module")
def stream():
    return simulate_stream("ABAB", 300, seed=7)


def random_stream(events, activities, cases, seed=0):
    random = np.random.default_rng(seed)
    columns = {"case": random.integers(cases, size=events), "activity": random.integers(activities, size=events)}
    return pd.DataFrame(columns).astype(str)


def predicted(predictor, log, **options):
    return replay(predictor, log, **options).predictions["predicted"].tolist()


@each_kind
def test_knows_nothing_at_first(kind):
    predictor = kind()
    assert predictor.predict_one("a") is None
    assert predictor.predict_proba_one("a") == predictor.predict_top("a") == {}
    assert predictor.predict_end_one("a") is None
    assert predictor.open_cases() == []


@each_kind
def test_replay_equals_event_by_event(kind):
    stream = simulate_stream("AB", 2200, seed=1)  # Longer than one of replay's batches
    predictor, expected = kind(), []
    for case, activity, timestamp, resource, _ in stream.itertuples(index=False):
        predictor.predict_proba_one("a case that never comes")
        expected.append(predictor.predict_one(case))
        predictor.learn_one(case, activity, timestamp=timestamp.to_pydatetime(), resource=resource)
    replayed = kind()
    assert predicted(replayed, stream) == expected
    assert replayed.predict_proba_one(case) == predictor.predict_proba_one(case)
    assert replayed.open_cases() == predictor.open_cases()
    pd.testing.assert_frame_equal(replayed.case_history(case), predictor.case_history(case))
    assert replayed.case_history(case)["activity"].tolist() == stream["activity"][stream["case"] == case].tolist()


@pytest.mark.parametrize("seed", range(6))
def test_all_outcomes_of_the_fast_path_equal_the_slow_ones(seed):
    random = np.random.default_rng(seed)
    sizes = {name: int(random.choice([1, 7, 500])) for name in ("max_contexts", "max_cases", "max_activities")}
    frame = inputs_of(read_log(random_stream(600, 40, 12, seed)))
    events = Events.from_frame(frame, random.random(len(frame)) < 0.1)
    fast, slow = ContextMixer(**sizes).predict_then_learn(events), step_through(ContextMixer(**sizes), events)
    assert fast.predicted == slow.predicted
    for ours, theirs in zip(fast[1:], slow[1:], strict=True):
        np.testing.assert_array_equal(ours, theirs)


@pytest.mark.parametrize(("order", "activities"), [(4, 5), (2, 60), (0, 40)])
def test_the_ngrams_compiled_path_equals_the_plain_one(order, activities):
    frame = inputs_of(read_log(random_stream(4500, activities, 300)))
    events = Events.from_frame(frame, np.arange(len(frame)) % 10 == 0)
    fast, slow = (BackoffNGram(order=order, max_cases=200) for _ in range(2))
    for batch in (events[:4200], events[300:]):
        for ours, theirs in zip(fast.predict_then_learn(batch), step_through(slow, batch), strict=True):
            np.testing.assert_array_equal(ours, theirs)
    assert repr((fast.counts.entries, fast.cases.entries)) == repr((slow.counts.entries, slow.cases.entries))


@each_kind
def test_the_future_changes_no_past_prediction(kind, stream):
    changed = stream.copy()
    changed.loc[700:, ["activity", "resource"]] = "Something else"
    changed.loc[700:, "timestamp"] += pd.Timedelta(days=9)
    before, after = predicted(kind(), stream), predicted(kind(), changed)
    assert before[:701] == after[:701]
    assert before[701:] != after[701:]


@each_kind
def test_random_labels_score_at_chance(kind):
    assert replay(kind(), random_stream(8000, 4, 300)).accuracy() == pytest.approx(0.25, abs=0.02)


@pytest.mark.parametrize("kind", [ContextMixer, BackoffNGram])
def test_task_and_endings_are_no_input(kind, stream):
    plain = predicted(kind(), stream.drop(columns="task"))
    assert predicted(kind(), stream.assign(task=stream["activity"])) == plain
    assert predicted(kind(), stream, finished=True) == plain
    assert predicted(kind(), stream, end_activities=["Calculate fee"]) == plain


@each_kind
def test_probabilities_are_a_distribution_led_by_the_prediction(kind):
    predictor = kind()
    for case, activity in random_stream(400, 60, 10).itertuples(index=False):
        predictor.learn_one(case, activity)
        probabilities = predictor.predict_proba_one(case)
        assert sum(probabilities.values()) == pytest.approx(1)
        assert min(probabilities.values()) > 0
        top = predictor.predict_top(case, 30)
        assert list(top.items()) == sorted(probabilities.items(), key=lambda item: -item[1])[:30]
        assert next(iter(top)) == predictor.predict_one(case)


def test_ngram_by_its_formula():
    ngram = BackoffNGram(order=1, decay=1)
    for activity in "abaca":
        ngram.learn_one("case", activity)
    assert ngram.predict_proba_one("case") == pytest.approx({"a": 0.6 / 3, "b": 1.2 / 3, "c": 1.2 / 3})


def test_mixer_recalls_returning_concepts():
    log = read_log(simulate_stream("ABC" * 5, 300, seed=11), timestamp=False, resource=False)
    returns = task_changes(log.stream["task"])[2:]
    recalling, relearning = replay(ContextMixer(), log), replay(ContextMixer(max_concepts=1), log)
    assert recalling.accuracy(returns[0]) > relearning.accuracy(returns[0]) + 0.01
    delays = [recovery(result, returns)["events_to_recover"].mean() for result in (recalling, relearning)]
    assert delays[0] < delays[1]


def test_mixer_gives_a_returning_concept_its_old_number():
    stream, mixer, numbers = simulate_stream("ABCBAC", 600, seed=5), ContextMixer(), []
    for start in range(0, len(stream), 600):
        replay(mixer, stream[start : start + 600])
        numbers.append(mixer.concept)
    assert pd.factorize(np.array(numbers))[0].tolist() == [0, 1, 2, 1, 0, 2]


@pytest.mark.parametrize("column", ["resource", "timestamp"])
def test_mixer_uses_resource_and_time(column):
    stream = simulate_stream("A", 5000)
    assert (
        replay(ContextMixer(), stream).accuracy()
        > replay(ContextMixer(), stream.drop(columns=column)).accuracy() + 0.01
    )


def test_explanation_names_the_deciding_context():
    mixer = ContextMixer()
    replay(mixer, simulate_stream("A", 3000))
    mixer.learn_one("new", "Receive application", resource="Front desk")
    (best, first), (rival, second) = mixer.predict_top("new", 2).items()
    reasons = mixer.explain("new")
    assert best == "Scan documents"
    assert "resource" in reasons.index[0]
    assert reasons["share"].count() == len(reasons) - 1
    assert reasons["share"].iloc[0] == pytest.approx(1)
    assert reasons["weight"].sum() == pytest.approx(np.log(first / second))
    assert mixer.explain("new", rival)["weight"].to_dict() == pytest.approx((-reasons["weight"]).to_dict())


@pytest.mark.parametrize("kind", [ContextMixer, BackoffNGram])
def test_endings(kind, stream):
    predictor = kind()
    scores = replay(predictor, stream, end_activities=["Archive"]).scores[200:]
    assert ((scores["end_probability"] > 0.5) == scores["ends"]).all()
    assert set(predictor.open_cases()) == set(stream["case"]) - set(stream["case"][stream["activity"] == "Archive"])
    predictor.learn_one("P0001", "Send survey")
    assert predictor.predict_end_one("P0001") == 1 and "P0001" not in predictor.open_cases()
    predictor.end_case("P0001")
    assert predictor.predict_proba_one("P0001") == predictor.predict_proba_one("a new case")


def test_end_probability_is_the_share_that_ended():
    predictor = BackoffNGram()
    for case in range(400):
        for activity in "ab" if case % 4 else "a":
            predictor.learn_one(case, activity)
        predictor.end_case(case)
    predictor.learn_one("new", "a")
    assert predictor.predict_end_one("new") == pytest.approx(0.25, abs=0.02)


def test_no_end_probability_for_a_case_that_was_not_followed():
    predictor = BackoffNGram()
    for case in range(3):
        predictor.learn_one(case, "a")
    predictor.end_case(0)
    assert predictor.predict_end_one(1) is None


@each_kind
def test_numbers_are_named_as_in_a_log(kind):
    log, replayed, stepped = pd.DataFrame({"case": [1.0, 1.0, 2.0], "activity": [7.0, 8.0, 7.0]}), kind(), kind()
    replay(replayed, log, end_activities=[8])
    for case, activity in log.to_numpy():
        stepped.learn_one(case, activity)
    stepped.end_case(1.0)
    assert replayed.open_cases() == stepped.open_cases() == ["2"]
    assert replayed.predict_one(2.0) == stepped.predict_one(2) == replayed.predict_one("2")
    assert replayed.predict_proba_one(2.0) == stepped.predict_proba_one("2")


def test_a_full_table_still_learns_and_stays_the_same_size():
    mixer, sizes = ContextMixer(max_contexts=4096, max_cases=100, max_activities=200), []
    for round_number in range(3):
        replay(mixer, read_log(random_stream(10_000, 5000, 120, round_number) + f"-{round_number}", activities=[]))
        sizes.append(len(pickle.dumps(mixer)))
    assert (len(mixer.open_cases()), len(mixer.predict_proba_one("x"))) == (100, 200)
    assert sizes[2] < 1.001 * sizes[0]
    stream = read_log(simulate_stream("A", 4000), activities=[])  # It is of another process, too.
    assert replay(mixer, stream).accuracy(2000) > replay(ContextMixer(), stream).accuracy(2000) - 0.03


def test_thousands_of_activities_in_one_long_case():
    cycle = pd.DataFrame({"case": "only", "activity": [f"step {n % 3000}" for n in range(60_000)]})
    assert replay(ContextMixer(), cycle).accuracy(9000) > 0.99


@each_kind
def test_any_text_is_a_name(kind, tmp_path):
    names, predictor = ["", "NA", "None", "\ud800", "日本\x00"], kind()
    for _ in range(30):
        for name in names:
            predictor.learn_one("", name, resource=name)
    procmine.save(predictor, tmp_path / "saved")
    assert set(procmine.load(tmp_path / "saved").predict_proba_one("")) == set(names)


@each_kind
@pytest.mark.parametrize(
    "event", [(None, "a"), ("c", np.nan), ("c", "a", "03/04/2024"), ("c", "a", object()), ("c", "a", np.inf)]
)
def test_a_bad_event_is_refused_and_teaches_nothing(kind, event):
    predictor = kind()
    with pytest.raises(InputError):
        predictor.learn_one(*event)
    assert (predictor.predict_one("c"), predictor.open_cases()) == (None, [])


@pytest.mark.parametrize("option", [{"max_cases": 0}, {"max_contexts": 2**40}, {"max_concepts": 1.5}])
def test_bad_bounds_are_refused(option):
    with pytest.raises(InputError, match=next(iter(option))):
        ContextMixer(**option)


@pytest.mark.parametrize("option", [{"order": 1.5}, {"max_runs": 4}, {"decay": 0}, {"max_cases": "5"}])
def test_bad_ngram_options_are_refused(option):
    with pytest.raises(InputError, match=next(iter(option))):
        BackoffNGram(**option)


@each_kind
@pytest.mark.parametrize("cut", [1, 310, 1000])
def test_resumes_exactly(kind, cut, stream, tmp_path):
    whole, predictor = replay(kind(), stream, end_activities=["Archive"]), kind()
    replay(predictor, stream[:cut], end_activities=["Archive"])
    procmine.save(predictor, tmp_path / "saved")
    for resumed in procmine.load(tmp_path / "saved"), copy.deepcopy(predictor):
        rest = replay(resumed, stream[cut:], end_activities=["Archive"])
        pd.testing.assert_frame_equal(rest.scores, whole.scores[cut:].reset_index(drop=True), check_exact=True)


def test_a_young_mixer_saves_small(stream, tmp_path):
    mixer = ContextMixer()
    replay(mixer, stream[:100])
    procmine.save(mixer, tmp_path / "saved")
    assert (tmp_path / "saved").stat().st_size < 60_000


def test_another_process_predicts_the_same(stream):
    script = (
        "import procmine; from procmine.streams.study.simulation import simulate_stream; "
        "result = procmine.replay(procmine.ContextMixer(), simulate_stream('ABAB', 300, seed=7)); "
        "print(result.scores['likelihood'].tolist())"
    )
    other = subprocess.run(
        [sys.executable, "-c", script], env=os.environ | {"PYTHONHASHSEED": "99"}, capture_output=True
    )
    assert json.loads(other.stdout) == replay(ContextMixer(), stream).scores["likelihood"].tolist()


@pytest.mark.parametrize(
    ("name", "expected"), [("contextmixer", {"Calculate fee": 0.9940}), ("backoffngram", {"Calculate fee": 0.9998})]
)
def test_committed_samples_open(name, expected):
    predictor = procmine.load(SAMPLES / f"{name}.procmine")
    case = predictor.open_cases()[0]
    predictor.learn_one(case, predictor.predict_one(case), resource="Officer 1")
    assert predictor.predict_top(case, 1) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize(
    ("name", "least"),
    [
        ("random_tasks", 0.830),
        ("imbalanced_tasks", 0.830),
        ("recurrent_bpic2015", 0.785),
        ("recurrent_tasks", 0.802),
        ("bpic2017_200k", 0.878),
        ("bpic2013_incidents", 0.75),
    ],
)
def test_mixer_on_public_streams(public_data, name, least):
    assert (
        replay(ContextMixer(), read_log(public_data / "streams" / f"{name}.csv.gz", order="file")).accuracy(500)
        >= least
    )
