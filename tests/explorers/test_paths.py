from pathlib import Path

import pandas as pd
import pytest

from procmine import InputError, SequenceExplorer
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
    explorer.picker.file.path.value = "orders.csv"
    return explorer


def test_later_columns_are_marked(explorer):
    assert {name: label[0] == "⚠" for label, name in explorer.attributes.options} == {"amount": False, "carrier": True}


def test_what_if_takes_a_missing_value_and_a_second_case(explorer, said):
    explorer.run_button.click()
    controls = explorer.tabs["What if"]
    controls.inputs["two"].value = True
    controls.inputs["attribute_0"].value, controls.inputs["attribute_1"].value = "", "900"
    first, second = controls.panel.value.split("</div><div><p>")
    assert "<p>Order → Query → Ship</p>" in first and second.startswith("Order → Check → Ship</p>")
    controls.inputs["attribute_1"].value = "much"
    assert "“amount” takes a number" in said(controls.panel)


def test_less_detail_gives_a_smaller_graph_beside_its_score(explorer, said):
    explorer.run_button.click()
    detailed = explorer.report.metrics
    explorer.size.parts["min_gain"].index = 0
    assert explorer.report.metrics["terms"] < detailed["terms"] and not explorer.changes()
    assert all(f"{metrics['nls']:.3f}" in said(explorer.scores) for metrics in (detailed, explorer.report.metrics))


@pytest.mark.parametrize(("method", "shown"), [("flowminer", ["min_gain"]), ("consequence", ["beta"]), ("knn", [])])
def test_only_the_controls_that_apply_are_shown(explorer, method, shown):
    explorer.method.method.value = method
    assert [name for name, part in explorer.size.parts.items() if part.layout.display != "none"] == shown


def test_a_saved_model_is_opened_and_predicts_new_cases(explorer, said):
    explorer.run_button.click()
    explorer.save_button.click()
    tomorrow = SequenceExplorer()
    tomorrow.open_button.click()
    assert "Order → Ship" in said(tomorrow.tabs["What if"].children[1].panel)
    Path("new.csv").write_text("case,amount\nn1,900\n")
    tomorrow.inputs["new_cases"].file.path.value = "new.csv"
    tomorrow.inputs["model"].path.value = "out/sequences/model.procmine"
    tomorrow.run_button.click()
    assert tomorrow.report.tables["new_predictions"]["predicted"].to_dict() == {"n1": "Order → Check → Ship"}
    tomorrow.picker.file.path.value = "other.csv"
    assert tomorrow.inputs["new_cases"].file.value is None


class Constant(SequencePredictor):
    def __init__(self, *, length=1):
        self.length = length

    def _fit(self, cases, variants):
        self.word_ = variants.words[0][: self.length]

    def _predict_words(self, cases):
        return [self.word_] * len(cases)


def test_an_error_names_no_hidden_control(explorer):
    explorer.inputs["model"].path.value = "model.procmine"
    explorer.inputs["new_cases"].file.path.value = "orders.csv"
    assert explorer.form.explain(InputError("orders.csv: it is odd.")) == "New cases: orders.csv: it is odd."


def test_a_researchers_own_method_with_options(said):
    explorer = SequenceExplorer(Constant)
    explorer.method.options.value = "lenght=2"
    explorer.run_button.click()
    assert "Did you mean 'length'" in said(explorer.job.message)
    explorer.method.options.value = "length=2"
    explorer.run_button.click()
    assert set(explorer.report.tables["predictions"]["predicted"].str.count("→")) == {1}
