"""The stream report, through Python and the pipeline."""

import json

import pandas as pd
import pytest

import procmine
from procmine import ContextMixer, InputError, read_log, replay
from procmine.core.methods.registry import known_methods
from procmine.pipelines.running.runner import run_pipeline
from procmine.streams.predictor import Predictor
from procmine.streams.report import stream_report
from procmine.streams.study.simulation import simulate_stream


@pytest.fixture(scope="module")
def stream():
    return simulate_stream("ABA", 500)


@pytest.fixture
def yesterday(stream, tmp_path):
    stream_report(read_log(stream[:900]), ["ContextMixer"]).save(tmp_path / "yesterday")
    return tmp_path / "yesterday" / "predictor.procmine"


def test_report_holds_what_a_replay_gives(stream):
    report, mixer = stream_report(read_log(stream), end_activities=["Archive"], score_from=100), ContextMixer()
    result = replay(mixer, stream, end_activities=["Archive"])
    pd.testing.assert_frame_equal(report.tables["predictions"].iloc[:, :3], result.predictions)
    assert report.metrics["accuracy"] == result.accuracy(100) > report.metrics["methods"]["BackoffNGram"]["accuracy"]
    assert report.metrics["drifts"] == pytest.approx([500, 1000], abs=50)
    assert report.tables["open_cases"]["predicted"].to_dict() == {
        case: mixer.predict_one(case) for case in mixer.open_cases()
    }
    assert report.tables["errors"]["missed"].sum() == (~result.scores["correct"][100:]).sum()


def test_every_method_runs_by_name(stream):
    names = list(known_methods(Predictor))
    report = stream_report(read_log(stream[:150]), [name.lower() for name in names], seed=1)
    assert list(report.metrics["methods"]) == names and len(names) >= 8


def test_pipeline_goes_on_from_yesterday(stream, yesterday, tmp_path):
    stream[700:].to_csv(tmp_path / "today.csv", index=False)
    run_pipeline("stream", log=tmp_path / "today.csv", model=yesterday, out=tmp_path / "today")
    today = pd.read_csv(tmp_path / "today" / "predictions.csv")
    assert today["predicted"].tolist() == replay(ContextMixer(), stream).predictions["predicted"][900:].tolist()
    running = read_log(stream).finished.loc[lambda finished: ~finished].index
    assert set(procmine.load(tmp_path / "today" / "predictor.procmine").open_cases()) == set(running)


def test_pipeline_takes_the_options_that_a_refusal_names(tmp_path):
    (tmp_path / "log.csv").write_text("case,activity\n1,Prüfen\n1,\n1,Zahlen\n", encoding="cp850")
    run_pipeline("stream", log=tmp_path / "log.csv", encoding="cp850", drop_incomplete=True, out=tmp_path / "out")
    assert pd.read_csv(tmp_path / "out" / "predictions.csv")["actual"].tolist() == ["Prüfen", "Zahlen"]


def test_events_are_not_learned_twice(stream, yesterday):
    with pytest.raises(InputError, match="has learned 900 of these events"):
        stream_report(read_log(stream), model=yesterday, overlap="refuse")
    skipped = stream_report(read_log(stream), model=yesterday)
    exact = stream_report(read_log(stream[900:]), model=yesterday)
    pd.testing.assert_frame_equal(skipped.tables["predictions"], exact.tables["predictions"])
    assert stream_report(read_log(stream), model=yesterday, overlap="learn").metrics["events"] == len(stream)


@pytest.mark.parametrize("by_event", [False, True])
def test_a_day_that_two_files_share_is_learned_once(stream, tmp_path, by_event):
    days, mixer, saved = stream.assign(timestamp=stream["timestamp"].dt.normalize()), ContextMixer(), tmp_path / "saved"
    today = days[days["timestamp"] == days["timestamp"][900]]
    assert today.index[0] < 900 < today.index[-1]
    if by_event:
        for event in days[:900].itertuples(index=False):
            mixer.learn_one(*event[:4])
    else:
        replay(mixer, days[:900])
    procmine.save(mixer, saved)
    expected = replay(ContextMixer(), days).predictions["predicted"][900:].tolist()
    for log, overlap in [(days, "skip"), (days[900:], "skip"), (days[900:], "refuse")]:
        assert stream_report(log, model=saved, overlap=overlap).tables["predictions"]["predicted"].tolist() == expected
    with pytest.raises(InputError, match=f"has learned {900 - today.index[0]} of"):
        stream_report(today, model=saved, overlap="refuse")


@pytest.mark.parametrize("method", ["BackoffNGram", "TFCLPM"])
def test_a_file_of_one_moment_is_not_learned_twice(stream, tmp_path, method):
    today = stream[:40].assign(timestamp="2025-01-06")
    stream_report(today, method).save(tmp_path)
    again = stream_report(today, method, model=tmp_path / "predictor.procmine")
    again.save(tmp_path / "again")
    assert again.metrics["events"] == 0 and "skipped: 40" in again._repr_html_()


def test_without_times_the_order_shows_what_is_new(stream, yesterday):
    report = stream_report(procmine.read_log(stream[850:1000].drop(columns="timestamp")), model=yesterday)
    assert report.metrics["events"] == 100 and "the log has no times" in report._repr_html_()


def test_nightly_files_give_the_drifts_and_open_cases_of_one_run(stream, tmp_path):
    whole, drifts, model = stream_report(stream, "BackoffNGram"), [], ""
    for end in range(300, 1501, 300):
        report = stream_report(stream[max(0, end - 350) : end], "BackoffNGram", model=model)
        procmine.save(report.models["predictor"], model := tmp_path / f"{end}.procmine")
        drifts += report.metrics["drifts"]
    assert drifts == whole.metrics["drifts"] != []
    pd.testing.assert_frame_equal(report.tables["open_cases"], whole.tables["open_cases"])


def test_a_resumed_case_keeps_its_last_activity(stream, yesterday):
    cases = stream_report(stream[900:901], model=yesterday).tables["open_cases"]
    last = stream[:901].groupby("case")["activity"].last()
    assert len(cases) > 1 and cases["last_activity"].to_dict() == last[cases.index].to_dict()
    with pytest.raises(InputError, match="Did you mean 'Archive'"):
        stream_report(stream[900:901], model=yesterday, end_activities=["Archiv"])


def test_a_resumed_run_keeps_the_end_activities(stream, tmp_path):
    stream_report(stream[:900], "ContextMixer", end_activities="Archive").save(tmp_path)
    resumed = stream_report(stream[900:], model=tmp_path / "predictor.procmine")
    whole = stream_report(stream, end_activities=["Archive"])
    assert resumed.tables["open_cases"].index.tolist() == whole.tables["open_cases"].index.tolist()


def test_events_after_the_end_do_not_reopen_a_case(public_data):
    mixer = ContextMixer()
    replay(mixer, public_data / "logs" / "bpic2012.xes.gz")
    assert len(mixer.open_cases()) == pytest.approx(399, abs=5)
    mixer.expect_endings(["A_DECLINED", "A_CANCELLED", "A_ACTIVATED"])
    assert len(mixer.open_cases()) == 399


def test_another_kind_of_file_is_no_predictor(stream, tmp_path):
    procmine.save([1, 2], tmp_path / "list.procmine")
    with pytest.raises(InputError, match="holds a list"):
        stream_report(read_log(stream), model=tmp_path / "list.procmine")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"method": ["ContextMixr"]}, "Did you mean 'ContextMixer'"),
        ({"method": []}, "at least one"),
        ({"end_activities": ["Archiv"]}, "Did you mean 'Archive'"),
        ({"options": {"oder": 2}}, "Did you mean 'order'"),
        ({"protocol": "frozen", "train_share": 1}, "train_share"),
        ({"task": "concept"}, "no column"),
        ({"window": -1}, "window"),
        ({"score_from": 1500}, "score_from"),
    ],
)
def test_bad_options_are_named(stream, options, words):
    with pytest.raises(InputError, match=words):
        stream_report(read_log(stream), **options)


@pytest.mark.parametrize("finished", [False, True])
@pytest.mark.parametrize("task", [None, "same", "each its own", "two"])
@pytest.mark.parametrize("events", [1, 60])
def test_small_and_odd_logs(stream, tmp_path, events, task, finished):
    tasks = {"each its own": range(events), "two": [row // 30 for row in range(events)]}.get(task, task)
    stream_report(read_log(stream[:events].assign(task=tasks)), finished=finished).save(tmp_path)
    assert json.loads((tmp_path / "metrics.json").read_text())["events"] == events


def test_hostile_labels_stay_text(stream, tmp_path):
    hostile = stream.assign(**{name: "=<script>$\\x$" + stream[name] for name in ["case", "activity", "task"]})
    stream_report(read_log(hostile)).save(tmp_path)
    page = (tmp_path / "report.html").read_text()
    assert "<script>" not in page
    assert "&lt;script&gt;" in page
    for name in ["predictions", "open_cases", "errors", "forgetting", "drifts"]:
        assert not pd.read_csv(tmp_path / f"{name}.csv", dtype=str).stack().str.startswith("=").any()
