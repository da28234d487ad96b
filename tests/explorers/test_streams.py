from pathlib import Path

import pandas as pd
import pytest

from procmine import StreamExplorer, load


def write(name, cases, first_day=0):
    events = [(case, activity) for case, trace in cases.items() for activity in trace]
    times = pd.Timestamp("2024-01-01") + pd.Timedelta(days=first_day) + pd.to_timedelta(range(len(events)), "min")
    pd.DataFrame(events, columns=["case", "activity"]).assign(timestamp=times).to_csv(name, index=False)


def run(explorer, log):
    explorer.picker.file.path.value = log
    explorer.run_button.click()
    return explorer.tabs["Look up a case"]


@pytest.fixture
def saved():
    write("monday.csv", {f"c{n}": ["Order", "Pack", "Ship"] for n in range(30)} | {"007": ["Order"]})
    explorer = StreamExplorer("ContextMixer")
    run(explorer, "monday.csv")
    explorer.save_button.click()
    return explorer


def test_an_open_case_is_found_in_a_saved_predictor(saved, said):
    assert "starts afresh" in said(saved.start)
    tomorrow = StreamExplorer()
    tomorrow.open_button.click()
    assert f"goes on from {Path.cwd() / 'out/stream/predictor.procmine'}" in said(tomorrow.start)
    lookup = tomorrow.tabs["Look up a case"]
    lookup.case.value = "007"
    chance = load("out/stream/predictor.procmine").predict_top("007")["Pack"]
    assert f"Pack {chance:.3f}" in said(lookup.panel) and "Order 2024-01-01 01:30" in said(lookup.history)
    lookup.case.value = "7"
    assert "no case '7'. Open cases like it: 007" in said(lookup.panel)


def test_stepping_starts_from_the_saved_predictor_even_after_it_is_replaced(saved, said):
    write("tuesday.csv", {"007": ["Pack", "Ship"]}, first_day=1)
    expected = load("out/stream/predictor.procmine").predict_top("007", 6)
    saved.inputs["model"].path.value = "out/stream"
    lookup = run(saved, "tuesday.csv")
    saved.save_button.click()
    assert "Saved in" in said(saved.job.message) and not saved.changes()
    lookup.case.value = "007"
    lookup.step_button.click()
    assert (lookup.steps[0].so_far, lookup.steps[0].expected, lookup.steps[0].actual) == (("Order",), expected, "Pack")


def test_a_run_opens_on_its_report():
    explorer = StreamExplorer("BackoffNGram")
    explorer.run_button.click()
    explorer._results.children[0].selected_index = 1
    explorer.run_button.click()
    assert explorer._results.children[0].selected_index == 0


def test_a_long_case_is_stepped_to_its_end(said):
    write("long.csv", {"a": ["Call"] * 510 + ["Close"]})
    lookup = run(StreamExplorer("BackoffNGram"), "long.csv")
    lookup.case.value = "a"
    lookup.step_button.click()
    lookup.slider.value = 510
    assert "Event 510 was: Close" in said(lookup.step)


class Parrot:
    def __init__(self, word="Order"):
        self.word = word

    def predict_one(self, case):
        return self.word

    def learn_one(self, case, activity):
        pass


def test_a_researchers_plain_class(said):
    write("log.csv", {"a": ["Order", "Call", "Call", "Call"]})
    explorer = StreamExplorer(Parrot)
    explorer.method.options.value = "word=Call"
    lookup = run(explorer, "log.csv")
    lookup.case.value = "a"
    assert explorer.report.metrics["accuracy"] == 0.75 and "What Parrot expects" in said(lookup.panel)


def test_the_window_of_a_neural_method_is_offered_where_it_applies():
    write("log.csv", {f"c{n}": ["Order", "Ship"] for n in range(10)})
    assert StreamExplorer().inputs["update_window"].layout.display == "none"
    explorer = StreamExplorer("TFCLPM")
    assert explorer.inputs["update_window"].layout.display is None
    explorer.inputs["update_window"].value = 50
    run(explorer, "log.csv")
    assert explorer.report.models["predictor"].window == 50
