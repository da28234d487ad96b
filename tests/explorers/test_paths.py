from pathlib import Path

import pandas as pd
import pytest

from procmine import SequenceExplorer
from procmine.sequences.graph.drawing import main_routes
from procmine.sequences.graph.outline import Outline
from procmine.sequences.predictor import SequencePredictor


@pytest.fixture
def explorer():
    """Large orders are checked, and those without an amount queried. The carrier is only known at shipping."""
    rows = [
        (case, activity, amount, f"van {case % 2}" if activity == "Ship" else None)
        for case, amount in enumerate([10, 20, 900, None] * 25)
        for activity in ["Order", *(["Query"] if amount is None else ["Check"] * (amount > 500)), "Ship"]
    ]
    pd.DataFrame(rows, columns=["case", "activity", "amount", "carrier"]).to_csv("orders.csv", index=False)
    explorer = SequenceExplorer()
    explorer.desk.source.value = "orders.csv"
    explorer.run_button.click()
    return explorer


def test_later_columns_are_marked(explorer):
    marked = {name: label[0] == "⚠" for label, name in explorer.inputs["attributes"].options}
    assert marked == {"amount": False, "carrier": True}


def test_what_if_marks_where_two_paths_differ(explorer, said):
    controls = explorer.views["What if"]
    controls.inputs["two"].value = True
    controls.inputs["attribute_0"].value, controls.inputs["attribute_1"].value = "", "5,200"
    first, second = controls.panel.value.split("</div><div><p>")
    assert "Order → <mark>Query</mark> → Ship" in first and second.startswith("Order → <mark>Check</mark> → Ship")
    controls.inputs["attribute_1"].value = "5,2"
    assert "“amount” takes a number" in said(controls.panel)


def test_less_detail_gives_a_smaller_graph(explorer):
    detailed = explorer.report.metrics
    explorer.inputs["min_gain"].index = 0
    assert explorer.report.metrics["terms"] < detailed["terms"]


def test_a_drawing_keeps_the_most_travelled_routes_and_the_lit_one():
    support = {edge: cases for node, cases in [(1, 5), (2, 50), (3, 20)] for edge in [(0, node), (node, 4)]}
    graph = Outline([None, *"abc", None], list("sabce"), [[1, 2, 3], [4], [4], [4], []], {}, support)
    assert [main_routes(graph, most) for most in (1, 4, 5)] == [{0, 2, 4}, {0, 2, 3, 4}, {0, 1, 2, 3, 4}]
    assert main_routes(graph, 4, path=[0, 1, 4]) == {0, 1, 2, 4}


def test_a_saved_model_predicts_new_cases_and_outlasts_their_report(explorer, said):
    explorer.save_button.click()
    Path("new.csv").write_text("case,amount\nn1,900\n")
    explorer.inputs["model"].value, explorer.inputs["new_cases"].value = "out/sequences/model.procmine", "new.csv"
    assert explorer.report.tables["new_predictions"]["predicted"].to_dict() == {"n1": "Order → Check → Ship"}
    assert "Order → Ship" in said(explorer.views["What if"].panel)
    explorer.save_button.click()
    assert {"model.procmine", "new_predictions.csv"} <= {file.name for file in explorer.folder.iterdir()}


class Constant(SequencePredictor):
    def __init__(self, *, length=1):
        self.length = length

    def _fit(self, cases, variants):
        self.word_ = variants.words[0][: self.length]

    def _predict_words(self, cases):
        return [self.word_] * len(cases)


def test_a_researchers_own_method_with_options(said):
    explorer = SequenceExplorer(Constant)
    explorer.inputs["method"].options.value = "lenght=2"
    explorer.run_button.click()
    assert "Did you mean 'length'" in said(explorer.job.message)
    explorer.inputs["method"].options.value = "length=2"
    explorer.run_button.click()
    assert set(explorer.report.tables["predictions"]["predicted"].str.count("→")) == {1}
