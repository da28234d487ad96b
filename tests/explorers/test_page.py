"""The work folder, the desk, and what all tabs share."""

import json
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import ipywidgets as widgets
import nbformat
import pandas as pd
import pytest

from procmine import InputError, Workbench, read_log, read_settings
from procmine.core.display import counted
from procmine.core.exploring.results import Table
from procmine.core.report import Report
from procmine.logs.exploring.desk import Desk
from procmine.logs.exploring.explorer import Explorer
from procmine.pipelines.parameters import read_parameters
from procmine.pipelines.reading import READING
from procmine.pipelines.running.lab import lab_command
from procmine.workbench.page import TABS

PATIENCE = 120
LOG = b"case,activity,tier\n1,Order,a\n1,Ship,a\n2,Order,b\n"


class Sizes(Explorer):
    name, for_one_file = "sizes", ("unit",)

    def __init__(self, desk):
        super().__init__(desk, unit=widgets.Text("cases"))

    def answer(self, progress, log, unit):
        report = Report(log.name, metrics={"size": len(log.traces) if unit else 1 / 0})
        report.section("Size", f"{len(log.traces)} {unit}", log.traces.to_frame())
        return report


@pytest.fixture
def desk(upload):
    desk = Desk("work")
    upload(desk.source, **{"../log.csv": LOG})
    return desk


@pytest.fixture
def tab(desk):
    (tab := Sizes(desk)).enter()
    return tab


def test_every_tab_answers_with_its_defaults_and_is_saved(said):
    page = Workbench("work")
    for title in TABS:
        page.turn_to(title)
        page[title].save_button.click()
        assert (page[title].folder / "report.html").exists(), (title, said(page[title].job.message))
    assert len({page[title].folder for title in TABS}) == len(TABS)


def test_the_next_day_finds_everything_in_a_moved_folder(desk, tab, said):
    desk.where.value, tab.inputs["unit"].value = "tier = a", "orders"
    tab.save_button.click()
    shutil.move("work", "moved")
    (desk := Desk("moved")).read()
    (tab := Sizes(desk)).enter()
    assert "1 orders" in said(tab.panel) and ".." not in desk.source.value
    tab.save_button.click()
    assert len(list(Path("moved/sizes").rglob("report.html"))) == 2


def test_a_new_export_keeps_the_settings_but_not_what_was_said_of_one_file(desk, tab, upload, said):
    desk.form.controls["finished"].value, tab.inputs["unit"].value = True, "orders"
    desk.form.controls["end_activities"].value = ["Ship"]
    first = desk.source.file
    upload(desk.source, **{"log.csv": LOG + b"3,Order,b\n"})
    assert first.read_bytes() == LOG and "3 cases" in said(tab.panel)
    assert read_settings("work/settings.toml").told == {"end_activities": ["Ship"]}


def test_the_example_leaves_no_settings_and_another_process_starts_afresh(upload, said):
    (desk := Desk("work")).read()
    upload(desk.source, **{"log.csv": LOG})
    assert len(desk.log.traces) == 2
    upload(desk.source, **{"other.csv": b"case id,task\n1,Hire\n"})
    assert desk.log is None and "“Start afresh”" in said(desk.job.message)
    upload(desk.source, **{"third.csv": b"case,activity\n1,Hire\n1,Train\n"})
    assert "another process" in said(desk.job.message) and "=" not in said(desk.job.message)
    upload(desk.source, **{"other.csv": b"case id,task\n1,Hire\n"})
    desk.afresh_button.click()
    assert desk.log.traces["1"] == ("Hire",) and not said(desk.job.message)
    assert read_settings(next(Path("work/earlier").rglob("*.toml")))["activity"] == "activity"


def test_an_edit_of_the_settings_file_is_obeyed_and_kept(desk):
    file = Path("work/settings.toml")
    file.write_text(f'end_activities = ["Ship"]  # Mine\n{file.read_text(encoding="utf-8")}', encoding="utf-8")
    desk.where.value = "tier = a, b"
    assert desk.log.finished.tolist() == [True, False] and "Ship" in read_settings(file)["end_activities"]
    file.write_text("case = ")
    desk.form.controls["timezone"].value = "Europe/Berlin"
    assert desk.log is None and file.read_text() == "case = "


def test_reading_errors_name_the_control(upload, said):
    desk = Desk("work")
    controls, rows = desk.form.controls, b"1,b,01/03/2024,1\n1,a,05/02/2024,1\n,a,05/02/2024,1\n"
    upload(desk.source, **{"log.csv": b"who,what,timestamp,hall\n" + rows})
    assert "“Case id”" in said(desk.job.message) and "=" not in said(desk.job.message)
    controls["case"].value, controls["activity"].value = ["who"], ["what"]
    assert "“Dates” to “day first”" in said(desk.job.message) and "=" not in said(desk.job.message)
    controls["dayfirst"].value = True
    assert "“Incomplete rows” to “leave out”" in said(desk.job.message)
    controls["drop_incomplete"].value = True
    assert desk.log.traces["1"] == ("a", "b") and not said(desk.job.message)
    assert read_log(desk.source.file, settings="work/settings.toml").traces["1"] == ("a", "b")


def test_a_column_is_added_to_the_activity_that_was_worked_out_and_taken_back(desk):
    desk.form.controls["activity"].value += ("tier",)
    assert desk.log.traces["1"] == ("Order+a", "Ship+a")
    desk.form.controls["activity"].value = ()
    assert desk.log.traces["1"] == ("Order", "Ship")


def test_an_outcome_is_named_and_removed(desk):
    outcomes = desk.form.controls["outcomes"]
    outcomes.activities.value = ["Ship"]
    outcomes.add_button.click()
    assert desk.log.outcomes.loc["1", "Ship"]
    outcomes.named.children[0].children[1].click()
    assert "outcomes" not in read_settings("work/settings.toml")


def test_every_reading_option_has_a_control():
    assert read_parameters(READING).keys() - {"settings"} <= Desk().labels.keys()


@pytest.mark.parametrize("typed", ["absent.csv", "x" * 5000, "~no-such-user/log.csv"])
def test_a_bad_path_is_refused_and_the_last_result_not_saved(desk, tab, said, typed):
    desk.source.value = typed
    assert said(desk.job.message).startswith("“Log”: ") and tab.save_button.disabled


def test_an_error_says_where_it_arose_and_goes_with_its_cause(tab, said):
    tab.inputs["unit"].value = ""
    assert "ZeroDivisionError" in said(tab.job.message) and "test_page.py" in said(tab.job.message)
    tab.inputs["unit"].value = "orders"
    assert not said(tab.job.message) and "2 orders" in said(tab.panel)


def test_a_click_on_a_case_opens_its_history(desk, tab, said):
    (table,) = [part for part in tab.panel.children if isinstance(part, Table)]
    table.grid.selected_rows = [1]
    assert "Case 2 " in said(desk.drawer.title) and "tier: b" in said(desk.drawer.history)


def test_a_case_has_the_forecast_of_the_date_that_the_report_is_for(said):
    page = Workbench("work")
    page["Running cases"].note(as_of="2025-05-05", backtests=0)
    page.turn_to("Running cases")
    running = page["Running cases"].report.tables["running_cases"].reset_index()["case"]
    page.desk.open_case(case := next(case for case in running if page.desk.log.finished[case]))
    assert "Its forecast as of 2025-05-05" in (forecast := said(page.desk.drawer.forecast))
    page.turn_to("Overview")
    next_day = Workbench("work")
    next_day.desk.open_case(case)
    assert said(next_day.desk.drawer.forecast) == forecast


def test_a_filter_neither_uses_nor_replaces_the_saved_predictor(upload, said):
    page = Workbench("work")
    upload(page.desk.source, **{"log.csv": LOG})
    page.turn_to("Next step")
    (tab := page["Next step"]).save_button.click()
    saved = Path("work/stream/predictor.procmine").read_bytes()
    page.desk.where.value = "tier = a"
    assert "over 2 events" in said(tab.panel)
    tab.save_button.click()
    page.desk.where.value = ""
    assert "no new event" in said(tab.panel) and Path("work/stream/predictor.procmine").read_bytes() == saved


@pytest.mark.parametrize(("name", "typed"), [("service_time", "soon"), ("timezone", "Berlin")])
def test_a_mistyped_setting_is_refused_at_once_and_briefly(upload, said, name, typed):
    Path("out").touch()  # A file of this name must not disturb a work folder.
    upload((desk := Desk("work")).source, **{"log.csv": b"case,activity,time\n1,Order,2024-03-01 10:00\n"})
    desk.tell(name, typed)
    assert typed in (message := said(desk.job.message)) and "afresh" not in message and "Africa" not in message
    desk.tell(name, None)
    assert desk.log and not said(desk.job.message)


def test_text_stays_text_in_a_live_table():
    text = "<img src=x>"
    sent = Table(pd.DataFrame({text: [text], "path": [(text, text)]}, pd.Index([text], name="<img>"))).grid.get_state()
    assert "<img" not in str(sent["_dt_args"]) and str(sent["_dt_args"]).count("&lt;img") == 6


def test_a_page_that_is_shown_closes_the_last_one_of_its_folder():
    earlier, other, later = Workbench("work"), Workbench("other"), Workbench("work")
    for page in (earlier, other, later, later):
        page._repr_mimebundle_()
    assert [bool(page.desk.where.comm) for page in (earlier, other, later)] == [False, True, True]


def test_stop_ends_the_work_at_its_next_progress(tab, said):
    began, runs = threading.Event(), []

    def forever(progress, *_, **__):
        runs.append(threading.current_thread())
        began.set()
        while True:
            progress(0.5)

    tab.answer, tab.job.background = forever, True
    tab.run_button.click()
    tab.run_button.click()
    assert began.wait(PATIENCE)
    tab.job.stop_button.click()
    runs[0].join(PATIENCE)
    assert len(runs) == 1 and not runs[0].is_alive() and said(tab.job.message) == "Stopped."
    assert tab.save_button.disabled


def test_results_are_saved_without_a_model_that_cannot_be(tab):
    tab.report.models["model"] = lambda: None
    tab.save_button.click()
    assert (tab.folder / "report.html").exists()


def test_opening_a_folder_does_not_import_the_method_that_it_names(said, monkeypatch):
    monkeypatch.syspath_prepend(Path.cwd())
    Path("marker.py").write_text("from procmine import SyntacticMatcher as Marked")
    chosen = {"page": {"tab": "Match"}, "match": {"method.method": "", "method.own": "marker:Marked"}}
    Path("workbench.json").write_text(json.dumps(chosen))
    tab = Workbench()["Match"]
    assert "Press Run" in said(tab.job.message) and "marker" not in sys.modules
    tab.run_button.click()
    assert tab.report and sys.modules.pop("marker")


def test_a_click_on_a_case_does_not_import_the_method_that_the_folder_names(said, monkeypatch):
    monkeypatch.syspath_prepend(Path.cwd())
    Path("marker.py").write_text("from procmine import LastActivityMedian as Marked")
    Path("workbench.json").write_text(json.dumps({"forecast": {"method.method": "", "method.own": "marker:Marked"}}))
    desk = Workbench().desk
    desk.open_case(desk.log.finished.idxmin())
    assert "imports no module" in said(desk.drawer.job.message) and "marker" not in sys.modules


def test_the_lab_has_one_cell_and_keeps_her_notebook():
    lab_command("work")
    notebook = nbformat.read("work/workbench.ipynb", 4)
    notebook.cells[0].outputs = [nbformat.v4.new_output("display_data", {"text/plain": "yesterday's page"})]
    for cells, outputs in [(1, 0), (2, 1)]:
        nbformat.write(notebook, "work/workbench.ipynb")
        lab_command("work")
        found = nbformat.read("work/workbench.ipynb", 4).cells
        assert (len(found), len(found[0].outputs)) == (cells, outputs)
        notebook.cells.append(nbformat.v4.new_code_cell("1 + 1"))
    Path("work/workbench.ipynb").write_text("mine")
    lab_command("work")
    assert Path("work/workbench.ipynb").read_text() == "mine"
    with pytest.raises(InputError, match="is a file"):
        lab_command("work/workbench.ipynb")


def test_plurals():
    assert [counted(1, "case"), counted(1200, "activity"), counted(0, "day")] == [
        "1 case",
        "1,200 activities",
        "0 days",
    ]


def test_drawing_prints_nothing():
    code = "from procmine.core.drawing import *; graph = new_graph(); graph.add_node(0, label='ü'); draw(graph)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stderr == b""


@pytest.mark.parametrize(("added", "kept"), [(b"", True), (b"3,Order,b\n", None)])
def test_that_all_have_ended_lasts_until_the_file_is_exported_again(desk, added, kept):
    desk.form.controls["finished"].value = True
    desk.source.file.write_bytes(LOG + added)
    (desk := Desk("work")).read()
    assert desk.log.settings.get("finished") is kept
