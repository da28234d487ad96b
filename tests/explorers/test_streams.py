import pandas as pd
import pytest

from procmine import StreamExplorer, load


def write(name, cases, first_day=0):
    events = [(case, activity) for case, trace in cases.items() for activity in trace]
    times = pd.Timestamp("2024-01-01") + pd.Timedelta(days=first_day) + pd.to_timedelta(range(len(events)), "min")
    pd.DataFrame(events, columns=["case", "activity"]).assign(timestamp=times).to_csv(name, index=False)


def run(explorer, log):
    explorer.desk.source.value = log
    explorer.run_button.click()
    return explorer.views["Look up a case"]


@pytest.fixture
def saved():
    write("monday.csv", {f"c{n}": ["Order", "Pack", "Ship"] for n in range(30)} | {"007": ["Order"]})
    explorer = StreamExplorer("ContextMixer")
    run(explorer, "monday.csv")
    explorer.save_button.click()
    return explorer


def test_an_open_case_is_found_in_a_saved_predictor(saved, said):
    lookup = run(saved, "monday.csv")
    lookup.case.value = "007"
    chance = load("out/stream/predictor.procmine").predict_top("007")["Pack"]
    assert f"Pack {chance:.3f}" in said(lookup.panel) and "Order 2024-01-01 01:30" in said(lookup.history)
    lookup.case.value = "7"
    assert "no case '7'. Open cases like it: 007" in said(lookup.panel)


def test_the_next_file_goes_on_from_what_was_saved_last(saved):
    write("tuesday.csv", {"007": ["Pack"]}, first_day=1)
    expected = load("out/stream/predictor.procmine").predict_top("007", 6)
    lookup = run(saved, "tuesday.csv")
    saved.save_button.click()
    lookup.case.value = "007"
    lookup.step_button.click()
    assert (lookup.steps[0].so_far, lookup.steps[0].expected, lookup.steps[0].actual) == (("Order",), expected, "Pack")
    write("wednesday.csv", {"007": ["Ship"]}, first_day=2)
    history = run(saved, "wednesday.csv").predictor.case_history("007")
    assert history["activity"].tolist() == ["Order", "Pack", "Ship"]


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
    explorer.inputs["method"].options.value = "word=Call"
    lookup = run(explorer, "log.csv")
    lookup.case.value = "a"
    assert explorer.report.metrics["accuracy"] == 0.75 and "What Parrot expects" in said(lookup.panel)
