"""The stream report, through Python, the pipeline and the explorer."""

import json

import pandas as pd
import pytest

import procmine
from procmine import ContextMixer, InputError, read_log, replay
from procmine.pipelines.running.runner import run_pipeline
from procmine.streams.explorer import StreamExplorer
from procmine.streams.methods import METHODS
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
    report = stream_report(read_log(stream[:150]), [name.lower() for name in METHODS], neural_options={"seed": 1})
    assert list(report.metrics["methods"]) == list(METHODS)


def test_pipeline_goes_on_from_yesterday(stream, yesterday, tmp_path):
    stream[900:].to_csv(tmp_path / "today.csv", index=False)
    run_pipeline("stream", log=tmp_path / "today.csv", predictor=yesterday, out=yesterday.parent)
    today = pd.read_csv(yesterday.parent / "predictions.csv")
    assert today["predicted"].tolist() == replay(ContextMixer(), stream).predictions["predicted"][900:].tolist()
    assert len(procmine.load(yesterday).open_cases()) == stream["case"].nunique()


def test_pipeline_takes_the_options_that_a_refusal_names(tmp_path):
    (tmp_path / "log.csv").write_text("case,activity\n1,Prüfen\n1,\n1,Zahlen\n", encoding="cp850")
    run_pipeline("stream", log=tmp_path / "log.csv", encoding="cp850", drop_incomplete=True, out=tmp_path / "out")
    assert pd.read_csv(tmp_path / "out" / "predictions.csv")["actual"].tolist() == ["Prüfen", "Zahlen"]


def test_events_are_not_learned_twice(stream, yesterday):
    with pytest.raises(InputError, match="900 events are from the time that the predictor has learned"):
        stream_report(read_log(stream), predictor=yesterday)
    skipped = stream_report(read_log(stream), predictor=yesterday, overlap="skip")
    exact = stream_report(read_log(stream[900:]), predictor=yesterday)
    pd.testing.assert_frame_equal(skipped.tables["predictions"], exact.tables["predictions"])
    assert stream_report(read_log(stream), predictor=yesterday, overlap="learn").metrics["events"] == len(stream)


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
        assert (
            stream_report(log, predictor=saved, overlap=overlap).tables["predictions"]["predicted"].tolist() == expected
        )
    with pytest.raises(InputError, match=f"{900 - today.index[0]} events are from"):
        stream_report(today, predictor=saved)


@pytest.mark.parametrize("method", ["BackoffNGram", "TFCLPM"])
def test_a_file_of_one_moment_is_not_learned_twice(stream, tmp_path, method):
    today = stream[:40].assign(timestamp="2025-01-06")
    stream_report(today, method).save(tmp_path)
    with pytest.raises(InputError, match="40 events are from"):
        stream_report(today, method, predictor=tmp_path / "predictor.procmine")


def test_without_times_nothing_is_skipped_silently(stream, yesterday):
    untimed = stream[900:1000].drop(columns="timestamp")
    with pytest.raises(InputError, match="nothing can be skipped, because the log has no times"):
        stream_report(untimed, predictor=yesterday, overlap="skip")
    assert "taken to be new" in stream_report(untimed, predictor=yesterday)._repr_html_()


def test_a_resumed_run_keeps_the_end_activities(stream, tmp_path):
    stream_report(stream[:900], "ContextMixer", end_activities="Archive").save(tmp_path)
    resumed = stream_report(stream[900:], predictor=tmp_path / "predictor.procmine")
    whole = stream_report(stream, end_activities=["Archive"])
    assert resumed.tables["open_cases"].index.tolist() == whole.tables["open_cases"].index.tolist()


def test_a_case_that_goes_on_after_its_end_is_reported(stream):
    for activity, warned in [("Archive", False), ("Calculate fee", True)]:
        assert ("Cases went on after" in stream_report(stream[:200], end_activities=activity)._repr_html_()) == warned


def test_another_kind_of_file_is_no_predictor(stream, tmp_path):
    procmine.save([1, 2], tmp_path / "list.procmine")
    with pytest.raises(InputError, match="holds a list"):
        stream_report(read_log(stream), predictor=tmp_path / "list.procmine")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"methods": ["ContextMixr"]}, "Did you mean 'ContextMixer'"),
        ({"methods": []}, "at least one"),
        ({"end_activities": ["Archiv"]}, "Did you mean 'Archive'"),
        ({"task": "concept"}, "no column"),
        ({"window": -1}, "window"),
        ({"score_from": 1500}, "score_from"),
    ],
)
def test_bad_options_are_named(stream, options, words):
    with pytest.raises(InputError, match=words):
        stream_report(read_log(stream), **options)


@pytest.mark.parametrize("complete", [False, True])
@pytest.mark.parametrize("task", [None, "same", "each its own", "two"])
@pytest.mark.parametrize("events", [1, 60])
def test_small_and_odd_logs(stream, tmp_path, events, task, complete):
    tasks = {"each its own": range(events), "two": [row // 30 for row in range(events)]}.get(task, task)
    stream_report(read_log(stream[:events].assign(task=tasks)), complete=complete).save(tmp_path)
    assert json.loads((tmp_path / "metrics.json").read_text())["events"] == events


def test_hostile_labels_stay_text(stream, tmp_path):
    hostile = stream.assign(**{name: "=<script>$\\x$" + stream[name] for name in ["case", "activity", "task"]})
    stream_report(read_log(hostile)).save(tmp_path)
    page = (tmp_path / "report.html").read_text()
    assert "<script>" not in page
    assert "&lt;script&gt;" in page
    for name in ["predictions", "open_cases", "errors", "forgetting", "drifts"]:
        assert not pd.read_csv(tmp_path / f"{name}.csv", dtype=str).stack().str.startswith("=").any()


def test_explorer_sets_the_window_of_a_neural_method(stream, tmp_path):
    stream[:60].to_csv(tmp_path / "log.csv", index=False)
    explorer = StreamExplorer()
    explorer.inputs["log"].file.path.value = str(tmp_path / "log.csv")
    explorer.inputs["methods"].value, explorer.inputs["update_window"].value = ["TFCLPM"], 50
    explorer.run_button.click()
    assert explorer.report.models["predictor"].window == 50


def test_explorer_runs_and_steps():
    explorer = StreamExplorer()
    explorer.inputs["methods"].value = ["BackoffNGram"]
    explorer.run_button.click()
    assert explorer.report.metrics["method"] == "BackoffNGram"
    (stepper,) = explorer.stepper.children
    assert "the case is new" in stepper.panel.value
    stepper.inputs["step"].value = 1
    assert "So far: Receive application<" in stepper.panel.value
    stepper.inputs["case"].value = "nobody"
    assert "There is no case" in stepper.panel.value
