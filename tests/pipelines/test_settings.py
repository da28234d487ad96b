"""Models keep the settings of their log, and later files are read by them."""

import numpy as np
import pandas as pd
import pytest

import procmine
from procmine import InputError, example_path, read_log, replay, run_pipeline
from procmine.core.report import Report
from procmine.logs.settings import read_settings
from procmine.sequences.baselines.simple import MedianPath
from procmine.sequences.report import add_new_cases
from procmine.streams.baselines.ngram import BackoffNGram
from procmine.streams.report import stream_report
from tests.samples.version_2 import make as version_2


def tickets(day, cases=20):
    "Every other case is closed."
    steps = [("Open", "new"), ("Work", "waiting"), ("Work", "active"), ("Answer", "sent")]
    rows = [
        (f"T{day}-{case}", activity, substatus, f"{day:02}/02/2024 {9 + turn}:{case:02}", ["Open", "Closed"][case % 2])
        for case in range(cases)
        for turn, (activity, substatus) in enumerate(steps)
    ]
    return pd.DataFrame(rows, columns=["case", "activity", "substatus", "timestamp", "Status"])


TOLD = {"activity": ["activity", "substatus"], "dayfirst": True, "finished": "Status"}


@pytest.mark.parametrize("given", [lambda frame: frame, lambda frame: read_log(frame, dayfirst=True)])
def test_a_predictor_reads_the_next_file_as_it_read_the_last(given, tmp_path):
    replay(predictor := BackoffNGram(), read_log(tickets(5), **TOLD))
    procmine.save(predictor, tmp_path / "saved")
    result = replay(predictor := procmine.load(tmp_path / "saved"), given(tickets(6)))
    assert set(result.predictions["actual"]) == {"Open+new", "Work+waiting", "Work+active", "Answer+sent"}
    assert set(result.times.dt.date.astype(str)) == {"2024-02-06"}
    assert set(predictor.open_cases()) == {f"T{day}-{case}" for day in (5, 6) for case in range(0, 20, 2)}


def test_that_all_cases_have_ended_is_said_of_one_file():
    replay(predictor := BackoffNGram(), read_log(tickets(5), dayfirst=True), finished=True)
    assert "finished" not in predictor.settings and predictor.settings["dayfirst"]


@pytest.mark.parametrize("saved_before", [False, True])
def test_a_log_of_another_process_is_refused_and_teaches_nothing(saved_before):
    predictor = version_2.model("ContextMixer") if saved_before else BackoffNGram()
    if not saved_before:
        replay(predictor, read_log(tickets(15)))
    other, learned = (
        tickets(16).replace({"Open": "Admit", "Work": "Treat", "Answer": "Release"}),
        predictor.journal.entries,
    )
    with pytest.raises(InputError, match=r"another process.*Treat"):
        replay(predictor, other)
    assert np.array_equal(predictor.journal.entries["case"], learned["case"])


def test_one_file_without_times_does_not_take_them_from_the_next():
    replay(predictor := BackoffNGram(), tickets(15))
    replay(predictor, read_log(tickets(16), timestamp=False))
    assert replay(predictor, tickets(17)).times is not None


def test_new_activities_are_welcome_and_known_from_then_on():
    replay(predictor := BackoffNGram(), tickets(15))
    replay(predictor, tickets(16).replace({"Work": "Solve"}))
    assert predictor.settings["activities"] == ["Answer", "Open", "Solve", "Work"]


def test_a_corrected_guess_wins_over_the_model(tmp_path):
    stream_report(tickets(15), "BackoffNGram").save(tmp_path)
    file = tmp_path / "settings.toml"
    file.write_text(file.read_text().replace('\ncase = "case"', '\ncase = "Status"'))
    report = stream_report(read_log(tickets(16), settings=file), "BackoffNGram", model=tmp_path / "predictor.procmine")
    assert set(report.tables["predictions"]["case"]) == {"Open", "Closed"}


def test_the_pipeline_reads_by_its_model_and_options_win(tmp_path):
    stream_report(read_log(tickets(5), **TOLD), "BackoffNGram").save(out := tmp_path / "out")
    tickets(6).to_csv(today := tmp_path / "today.csv", index=False)
    model = out / "predictor.procmine"
    metrics = run_pipeline("stream", log=today, method="BackoffNGram", model=model, timezone="Asia/Tokyo", out=out)
    assert (metrics["activities"], metrics["open_cases"]) == (4, 20)
    assert read_settings(out / "settings.toml") == procmine.load(model).settings
    assert procmine.load(model).settings.told == TOLD | {"timezone": "Asia/Tokyo"}


def test_a_model_fitted_on_part_of_a_log_reads_new_cases_by_its_settings(tmp_path):
    claims = pd.read_csv(example_path("claims.csv"))
    claims = claims.rename(columns={claims.columns[0]: "Akte"})
    log = read_log(claims, case="Akte", decimal=",")
    model = MedianPath().fit(log.cases.iloc[:50], log.traces.iloc[:50])
    log.cases.iloc[50:53].rename_axis("Akte").to_csv(tmp_path / "new.csv", sep=";", decimal=",")
    add_new_cases(report := Report("New"), model, tmp_path / "new.csv")
    assert report.tables["new_predictions"].index.tolist() == log.cases.index[50:53].tolist()
    assert report.settings.told == {"case": "Akte", "decimal": ","}
