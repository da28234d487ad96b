import subprocess
import sys
import threading
import types
from pathlib import Path

import ipywidgets as widgets

from procmine import InputError, example_path, read_log
from procmine.core.display import aside, counted
from procmine.core.exploring.base import Explorer
from procmine.core.exploring.inputs import FilePicker
from procmine.core.exploring.jobs import Job
from procmine.core.exploring.page import Surroundings
from procmine.core.report import Report
from procmine.logs.picker import LogPicker
from procmine.pipelines.parameters import read_parameters
from procmine.pipelines.reading import READING
from procmine.streams.report import stream_report

PATIENCE = 120
LOG = b"case,activity\n1,Order\n1,Ship\n"


def sizes(run=None):
    def measure(progress, file, unit):
        report = Report(file.name, metrics={"size": file.stat().st_size})
        report.section("Size", f"{report.metrics['size']} {unit}")
        return report

    for name, text in {"a.txt": "a", "b.txt": "bb"}.items():
        if not Path(name).exists():
            Path(name).write_text(text)
    return Explorer(run or measure, "out", file=FilePicker("File", "a.txt", required=True), unit=widgets.Text("bytes"))


def test_plurals():
    assert [counted(1, "case"), counted(1200, "activity"), counted(0, "day")] == [
        "1 case",
        "1,200 activities",
        "0 days",
    ]


def test_stop_ends_work_that_reports_no_progress_and_a_double_click_starts_it_once(said):
    began, runs = threading.Event(), []

    def forever(**_):
        runs.append(threading.current_thread())
        began.set()
        while True:
            pass

    explorer = sizes(forever)
    explorer.job.background = True
    explorer.run_button.click()
    explorer.run_button.click()
    assert began.wait(PATIENCE) and "Running" in explorer.job.status.value and explorer.run_button.disabled
    explorer.job.stop_button.click()
    assert not explorer.run_button.disabled and said(explorer.job.message) == "Stopped."
    runs[0].join(PATIENCE)
    assert len(runs) == 1 and not runs[0].is_alive() and explorer.report is None


def test_stop_lets_an_import_finish(monkeypatch, tmp_path):
    signals = types.SimpleNamespace(began=threading.Event(), tried=threading.Event())
    monkeypatch.setitem(sys.modules, "signals", signals)
    monkeypatch.syspath_prepend(tmp_path)
    Path("slow_library.py").write_text("import signals\nsignals.began.set()\nsignals.tried.wait()\nwhole = True\n")
    job, results = Job(), []
    job.background = True
    job.start(lambda _: __import__("slow_library"), results.append)
    assert signals.began.wait(PATIENCE)
    job.stop()
    job._task.interrupt()
    signals.tried.set()
    job.wait()
    assert sys.modules.pop("slow_library").whole and not results


def test_results_are_marked_while_they_do_not_belong_to_the_inputs(said):
    explorer = sizes()
    explorer.run_button.click()
    explorer.inputs["unit"].value = "octets"
    assert "earlier inputs" in said(explorer.outdated)
    explorer.inputs["unit"].value = "bytes"
    assert not said(explorer.outdated)
    explorer.inputs["file"].path.value = ""
    explorer.run_button.click()
    assert "“File”" in said(explorer.job.message) and "earlier inputs" in said(explorer.outdated)
    assert explorer.report.metrics["size"] == 1


def test_save_offers_a_free_folder_and_open_restores_the_form(said):
    explorer = sizes()
    explorer.inputs["unit"].value = "<octets>"
    explorer.run_button.click()
    explorer.save_button.click()
    assert f"Saved in {Path.cwd() / 'out'}" in said(explorer.job.message)
    first = Path("out/report.html").read_text(encoding="utf-8")
    explorer.inputs["file"].path.value = "b.txt"
    explorer.run_button.click()
    explorer.save_button.click()
    explorer._after_save.children[0].click()
    assert Path("out/report.html").read_text(encoding="utf-8") == first
    assert "2 &lt;octets" in explorer._after_save.children[0].page

    tomorrow = sizes()
    tomorrow.folder.value = "out-2"
    tomorrow.open_button.click()
    assert tomorrow.form.state == {"file": Path.cwd() / "b.txt", "unit": "<octets>"}
    assert "2 &amp;lt;octets" in tomorrow.panel.value and "allow-same-origin" not in tomorrow.panel.value
    tomorrow.folder.value = "nowhere"
    tomorrow.open_button.click()
    assert "holds no saved work" in said(tomorrow.job.message)


def test_paths_start_at_the_file_browser(monkeypatch, tmp_path):
    (shown := tmp_path / "root" / "exports").mkdir(parents=True)
    for folder in (shown, tmp_path):
        (folder / "log.csv").touch()
    monkeypatch.setattr(Surroundings, "folders", [shown, shown.parent])
    assert FilePicker("Log", "log.csv").value == FilePicker("Log", "exports/log.csv").value == shown / "log.csv"


def test_an_upload_stays_in_its_folder_and_is_called_by_its_name(upload, said):
    picker = LogPicker()
    upload(picker.file, **{"../log.csv": LOG})
    assert picker.file.value.read_bytes() == LOG and ".." not in picker.file.value.parts
    assert picker.file.path.value == "log.csv (uploaded)" and "2 events, 1 case," in said(picker.job.message)
    assert picker.explain(InputError(f"{picker.file.value}: it is empty.")) == "Log: log.csv: it is empty."


def test_every_reading_option_has_a_control():
    assert read_parameters(READING).keys() <= LogPicker().parts.keys()


def test_the_form_reads_by_a_saved_model_or_a_settings_file(said):
    file, model = example_path("repairs.csv"), FilePicker("Saved model")
    log = read_log(file, end_activities=[read_log(file).traces.iloc[0][0]])
    report = stream_report(log, "BackoffNGram")
    report.save("out")
    (picker := LogPicker(file)).follow(model)
    for control, path in [
        (model, "out/predictor.procmine"),
        (model, ""),
        (picker.parts["settings"], "out/settings.toml"),
    ]:
        control.path.value = path
        picker.wait()
        running = report.metrics["open_cases"] if path else (~read_log(file).finished).sum()
        assert f"Cases still running: {running}." in said(picker.job.message)


def test_reading_errors_name_the_control(upload, said):
    picker = LogPicker()
    upload(
        picker.file, **{"log.csv": b"who,what,timestamp,hall\n1,b,01/03/2024,1\n1,a,05/02/2024,1\n,a,05/02/2024,1\n"}
    )
    assert "“Case”" in said(picker.job.message) and "=" not in said(picker.job.message)
    picker.parts["case"].value, picker.parts["activity"].value = "who", "what"
    assert "“Dates” to “day first”" in said(picker.job.message) and "=" not in said(picker.job.message)
    picker.parts["dayfirst"].value = True
    assert "tick “Leave out incomplete rows”" in said(picker.job.message) and picker.more.selected_index == 0
    picker.parts["drop_incomplete"].value = True
    assert read_log(**picker.value).traces["1"] == ("a", "b")
    picker.parts["dayfirst"].value, picker.parts["activity_parts"].value = False, ["hall"]
    assert read_log(**picker.value).traces["1"] == ("b+1", "a+1")
    upload(picker.file, **{"log.csv": LOG})
    assert picker.value == {"source": picker.file.value}


def test_a_reports_notes_name_the_control_and_leave_data_alone(said):
    def run(**_):
        report = Report("Notes")
        report.section("unit=1", aside("The <b>column 'unit=2' was read. Pass unit= to change that."))
        return report

    explorer = sizes(run)
    explorer.run_button.click()
    assert said(explorer.panel) == "Notes unit=1 The <b>column 'unit=2' was read. Set “Unit” to change that."


def test_an_unexpected_error_says_where_it_arose(said):
    explorer = sizes(lambda **_: 1 / 0)
    explorer.run_button.click()
    assert "ZeroDivisionError" in said(explorer.job.message) and "test_shared.py" in said(explorer.job.message)


def test_drawing_prints_nothing():
    code = "from procmine.core.drawing import *; graph = new_graph(); graph.add_node(0, label='ü'); draw(graph)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stderr == b""


def test_an_impossible_path_is_refused_and_the_last_file_not_used(said):
    explorer = sizes()
    for typed in ("x" * 5000, "~no-such-user/log.csv"):
        explorer.inputs["file"].path.value = typed
        explorer.run_button.click()
        assert explorer.report is None and said(explorer.job.message).startswith(f"File: {typed}")


def test_results_are_saved_without_a_model_that_cannot_be():
    explorer = sizes(lambda **_: Report("Mine", models={"model": lambda: None}))
    explorer.run_button.click()
    explorer.save_button.click()
    assert not Path("out").exists()
    explorer._after_save.children[0].click()
    assert Path("out/report.html").exists()
