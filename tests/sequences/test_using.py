"""What users do with a fitted flow model."""

import json
import xml.etree.ElementTree as ET

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import procmine
from benchmarks.make_examples import examples
from procmine import ConSequence, FlowMiner, InputError
from procmine.sequences.controls import refit_controls
from procmine.sequences.evaluation import split_cases, suspicious_attributes
from procmine.sequences.predictor import SequencePredictor
from procmine.sequences.report import add_new_cases
from procmine.sequences.study.experiments import contenders, log_trials
from procmine.sequences.study.simulation import simulate_mill, simulate_workshop

# Of 100 red cases 80 go a-b-c and 20 a-x-y-z; all 50 blue ones go a-d.
CASES = pd.DataFrame({"color": ["red"] * 100 + ["blue"] * 50})
TRACES = [tuple("abc")] * 80 + [tuple("axyz")] * 20 + [tuple("ad")] * 50
RED = {"color": "red"}
HOSTILE = ["<script>alert(1)</script>", '"; x -> y [label="', "$a$ \\N &amp;", "=SUM(A1)", "<<b>x</b>>", "bell\a"]


@pytest.fixture(scope="module")
def flow():
    return FlowMiner().fit(CASES, TRACES)


@pytest.fixture(scope="module")
def claims():
    return procmine.read_log(procmine.example_path("claims.csv"))


def test_explanations_count_the_training_cases(flow):
    (rule,) = flow.explain(RED).to_dict("records")
    # The 20 cases that go a-x-y-z never reach b.
    assert (rule["after"], rule["then"], rule["support"], rule["values"]) == ("a", "b", 100, "color: red")
    assert rule["confidence"] == pytest.approx(0.8)
    assert sorted(flow.graph_.support.values()) == [50, 50, 100, 100, 100, 150]
    with pytest.raises(InputError, match="one case"):
        flow.explain(CASES)


def test_probabilities_and_expected_counts_follow_the_data(flow):
    likely = flow.most_probable(RED, 10)
    assert likely["sequence"][:2].tolist() == [tuple("abc"), tuple("axyz")]
    assert likely["probability"].tolist() == pytest.approx([0.8, 0.2, 0], abs=0.005)
    assert likely["probability"].sum() == pytest.approx(1)
    real = pd.Series(TRACES).explode().value_counts().to_dict()
    assert flow.expected_counts(CASES).to_dict() == pytest.approx(real, abs=0.3)


def test_running_cases_are_completed_even_off_the_graph(flow):
    done = flow.complete([RED] * 5, ["", "a", "ax", "a?b", "abc"])
    assert ["".join(trace) for trace in done] == ["abc", "abc", "axyz", "a?bc", "abc"]


def test_a_running_case_keeps_the_branch_that_it_took_and_the_rules_decide_the_rest():
    cases = pd.DataFrame({"p": [True, False] * 100, "q": [True, True, False, False] * 50})
    traces = ["a" + ("bcd" if p else "xyz") + "m" + ("Q" if q else "R") for p, q in cases.to_numpy()]
    for method in (FlowMiner, ConSequence):
        done = method().fit(cases, traces).complete(cases[:4], ["ax", "ab", "axy", "ax"])
        assert ["".join(trace) for trace in done] == ["axyzmQ", "abcdmQ", "axyzmR", "axyzmR"]


def test_an_activitys_name_is_not_taken_for_a_sequence_of_letters(claims):
    with pytest.raises(InputError, match="plain text"):
        FlowMiner(max_steps=0).fit(claims.cases, claims.traces).complete(claims.cases[:1], ["Register claim"])


def test_departures_and_unusual_cases(flow):
    assert flow.departures(RED, "anbc")["departure"].tolist() == ["", "extra", "", ""]
    assert flow.departures(RED, "ac").fillna("-").to_numpy().tolist()[1] == ["b", "-", "left out"]
    assert flow.most_unusual(CASES, TRACES).index[:20].tolist() == list(range(80, 100))


def paths_of(graph):
    paths = nx.all_simple_paths(nx.DiGraph(graph.edges), 0, len(graph.labels) - 1)
    return {tuple(graph.labels[node] for node in path if graph.labels[node]) for path in paths}


def test_exports_allow_exactly_the_graphs_paths(tmp_path):
    import pm4py
    from pm4py.algo.simulation.playout.petri_net.variants import extensive

    graph = simulate_workshop(10).truth
    for name in ("flow.pnml", "flow.bpmn"):
        graph.export(tmp_path / name)
    from_bpmn = pm4py.convert_to_petri_net(pm4py.read_bpmn(str(tmp_path / "flow.bpmn")))
    for net in (graph.to_petri_net(), pm4py.read_pnml(str(tmp_path / "flow.pnml")), from_bpmn):
        played = extensive.apply(*net, parameters={"maxTraceLength": 20})
        assert {tuple(event["concept:name"] for event in trace) for trace in played} == paths_of(graph)
    assert "if finish is paint" in (tmp_path / "flow.bpmn").read_text()
    assert ET.parse(tmp_path / "flow.pnml").getroot().tag == "{http://www.pnml.org/version-2009/grammar/pnml}pnml"
    with pytest.raises(InputError, match="export format"):
        graph.export(tmp_path / "flow.png")


def test_each_bpmn_choice_has_a_default_and_conditions_that_exclude_each_other(tmp_path):
    simulate_workshop(10).truth.export(tmp_path / "flow.bpmn")
    document = ET.parse(tmp_path / "flow.bpmn")
    conditions = {
        flow.get("id"): flow.findtext("{*}conditionExpression") for flow in document.iterfind(".//{*}sequenceFlow")
    }
    for gateway in document.iterfind(".//{*}exclusiveGateway"):
        if len(ways := [flow.text for flow in gateway.iterfind("{*}outgoing")]) > 1:
            assert [way for way in ways if not conditions[way]] == [gateway.get("default")]
    assert {"product is table", "(product is chair) and not (product is table)"} <= set(conditions.values())


def test_a_large_graph_draws_every_activity():
    graph = simulate_mill(10).truth
    drawn = {text.text for text in ET.fromstring(graph.draw().svg).iterfind(".//{*}text")}
    assert drawn >= set(filter(None, graph.labels))


def test_hostile_labels_stay_text(tmp_path):
    rows = [
        (case, activity, HOSTILE[case % 2])
        for case in range(60)
        for activity in HOSTILE[case % 2 :][::-1][2 * (case % 2) :]
    ]
    log = procmine.read_log(pd.DataFrame(rows, columns=["case", "activity", "<i>kind</i>"]), attributes=["<i>kind</i>"])
    report = procmine.sequence_report(log, FlowMiner())
    report.save(tmp_path)
    assert report.metrics["nls"] == 1
    page = (tmp_path / "report.html").read_text()
    assert not any(markup in page for markup in ("<script", "<i>", "<b>"))
    drawn = {text.text for text in ET.parse(tmp_path / "graph.svg").iterfind(".//{*}text")}
    assert drawn >= set(HOSTILE[:5])
    for name in ("graph.pnml", "graph.bpmn"):
        assert set(procmine.read_model(tmp_path / name).activities["label"]) >= set(HOSTILE[:5])
    for table in tmp_path.glob("*.csv"):
        assert not pd.read_csv(table, dtype=str).stack().str.startswith("=").any()


def test_the_test_cases_are_the_latest(claims):
    training, test = split_cases(claims)
    assert (len(training), len(test)) == (480, 120)
    assert claims.starts[training].max() <= claims.starts[test].min()


@pytest.mark.parametrize("option", [{"seed": -1}, {"test_share": 20}, {"split": "last"}])
def test_a_bad_split_is_refused(claims, option):
    with pytest.raises(InputError, match=next(iter(option))):
        split_cases(claims, **option)


def test_leaks_are_pointed_out():
    random = np.random.default_rng(0)
    endings = random.choice(list("wxyz"), 400)
    cases = pd.DataFrame(
        {
            "honest": random.random(400),
            "status": endings,
            "closed": endings == "w",
            "refund": np.where(endings == "x", random.random(400), np.nan),
        }
    )
    found = suspicious_attributes(cases, pd.Series([("a", ending) for ending in endings]))
    assert set(found["attribute"]) == {"status", "closed", "refund"}


def test_the_report_says_when_there_is_no_signal(claims):
    log = procmine.read_log(procmine.example_path("claims.csv"), attributes=["region"])
    report = procmine.sequence_report(log, FlowMiner())
    assert "no usable signal" in report._repr_html_()
    assert report.metrics["nls"] == pytest.approx(report.metrics["median_nls"])
    assert "amount" in report.tables["left_out"].index


def test_a_later_column_that_the_user_picks_is_called_so():
    rows = [
        (case, step, "ab"[case % 2] if step == "Decide" else None)
        for case in range(40)
        for step in ("Open", "Decide", "Pay" if case % 2 else "Refuse")
    ]
    log = procmine.read_log(pd.DataFrame(rows, columns=["case", "activity", "grade"]), attributes=["grade"])
    report = procmine.sequence_report(log, FlowMiner())
    assert report.metrics["later_attributes"] == ["grade"]
    assert "rest on hindsight" in report._repr_html_()


OWN_METHODS = """
from procmine.sequences.predictor import SequencePredictor

class Ranked(SequencePredictor):
    def __init__(self, rank=0):
        self.rank = rank

    def _fit(self, cases, variants):
        self.word_ = variants.words[(-variants.counts).argsort()[self.rank]]

    def _predict_words(self, cases):
        return [self.word_] * len(cases)
"""


def test_a_researchers_method_goes_through_the_pipeline_and_is_saved(tmp_path, monkeypatch):
    (tmp_path / "own_paths.py").write_text(OWN_METHODS, encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    run = {"method": "own_paths:Ranked", "new_cases": procmine.example_path("new_claims.csv")}
    metrics = procmine.run_pipeline("sequences", **run, options=["rank=1"], similarity="damerau", out="a")
    assert (metrics["method"], metrics["similarity"]) == ("Ranked", "damerau")
    with pytest.raises(InputError, match="rank"):
        contenders(["own_paths:Ranked", "knn"], rnak=1)
    assert procmine.load("a/model.procmine").rank == 1
    trials = log_trials({"colors": (CASES, TRACES)}, contenders(["own_paths:Ranked", "knn"], rank=1), [0])
    assert trials["method"].tolist() == ["Ranked", "KNN"]


def test_a_method_with_its_own_fit_gets_pandas(claims):
    class ByChannel(SequencePredictor):
        def fit(self, X, y):
            self.paths_ = y.groupby(X["channel"]).first()
            return self

        def predict(self, X):
            return [list(self.paths_[channel]) for channel in X["channel"]]

    assert 0.5 < procmine.sequence_report(claims, ByChannel).metrics["nls"] < 1


def test_damerau_counts_a_swap_once():
    assert procmine.nls(["abcd"], ["acbd"], similarity="damerau") == 0.75
    rows = [(case, step) for case in range(50) for step in ("abcd" if case % 5 else "acbd")]
    log = procmine.read_log(pd.DataFrame(rows, columns=["case", "activity"]))
    plain, swapping = (procmine.sequence_report(log, "median", similarity=name) for name in ("levenshtein", "damerau"))
    assert 0 < 1 - swapping.metrics["nls"] == pytest.approx((1 - plain.metrics["nls"]) / 2)
    assert swapping.tables["predictions"]["nls"].min() == 0.75
    with pytest.raises(InputError, match="similarity"):
        procmine.nls(["a"], ["a"], similarity="hamming")


def test_new_cases_without_an_attribute_are_refused(claims, tmp_path):
    (tmp_path / "new.csv").write_text("case,amount\nN1,50\n")
    report = procmine.sequence_report(claims, FlowMiner())
    with pytest.raises(InputError, match=r"new\.csv.*needs the attribute"):
        add_new_cases(report, report.models["model"], tmp_path / "new.csv")


def test_new_cases_as_people_save_them(claims, tmp_path):
    report, file = procmine.sequence_report(claims, FlowMiner()), tmp_path / "new.csv"
    model, clean = report.models["model"], pd.read_csv(procmine.example_path("new_claims.csv"))
    saved = clean.assign(**{"new customer": clean["new customer"].map({True: "Y", False: "N"})})
    saved.rename(columns={"case": "Akte"}).rename(columns=lambda name: name.upper().replace(" ", "_")).to_csv(
        file, index=False
    )
    add_new_cases(report, model, file, case="Akte")
    expected = dict(zip(clean["case"], map(" → ".join, model.predict(clean)), strict=True))
    assert report.tables["new_predictions"]["predicted"].to_dict() == expected
    assert "another value" not in report._repr_html_()

    clean.assign(channel=clean["channel"].str.title()).to_csv(file, index=False)
    add_new_cases(report, model, file)
    assert "another value" in report._repr_html_()
    with pytest.raises(InputError, match="'ja' in column 'new customer'"):
        model.predict(clean.assign(**{"new customer": "ja"}))


def test_the_pipeline_passes_reading_options_to_both_files(tmp_path):
    rows = [f"{case};{step};{1 + case % 2},500\n" for case in range(60) for step in ("a", "bc"[case % 2])]
    (tmp_path / "log.csv").write_text("".join(["Akte;activity;weight\n", *rows, "7;;\n"]))
    (tmp_path / "new.csv").write_text("Akte;weight\nlight;1,400\nheavy;2,600\n")
    files = {"log": tmp_path / "log.csv", "new_cases": tmp_path / "new.csv", "out": tmp_path / "out"}
    procmine.run_pipeline("sequences", **files, case="Akte", decimal=",", drop_incomplete=True)
    predicted = pd.read_csv(tmp_path / "out" / "new_predictions.csv", index_col="case")["predicted"]
    assert predicted.to_dict() == {"light": "a → b", "heavy": "a → c"}


def test_the_pipeline_scores_new_cases_with_a_saved_model(claims, tmp_path):
    new = procmine.example_path("new_claims.csv")
    metrics = procmine.run_pipeline("sequences", out=tmp_path / "a", new_cases=new)
    assert metrics == json.loads((tmp_path / "a" / "metrics.json").read_text())
    assert metrics["nls_low"] > metrics["median_nls"]
    predictions = pd.read_csv(tmp_path / "a" / "predictions.csv", index_col="case")
    again = procmine.load(tmp_path / "a" / "model.procmine").predict(claims.cases.loc[predictions.index])
    assert predictions["predicted"].tolist() == [" → ".join(trace) for trace in again]
    procmine.run_pipeline("sequences", out=tmp_path / "b", new_cases=new, model=tmp_path / "a" / "model.procmine")
    assert len({(tmp_path / run / "new_predictions.csv").read_text() for run in "ab"}) == 1


def test_controls_change_the_result(flow):
    import ipywidgets

    asking = procmine.what_if(flow, CASES)
    assert "a → b → c</p>" in asking.panel.value
    asking.inputs["attribute_0"].value = "blue"
    assert "a → d</p>" in asking.panel.value

    refit = refit_controls(ConSequence, beta=ipywidgets.FloatSlider(2, max=50))
    assert "channel is" in refit.panel.value
    refit.inputs["log"].value = "workshop.csv"
    assert "finish is" in refit.panel.value
    refit.inputs["attributes"].value = ("product",)
    assert "product is" in refit.panel.value and "finish is" not in refit.panel.value
    refit.inputs["beta"].value = 50
    assert "0 terms" in refit.panel.value


def test_the_bundled_logs_come_from_the_simulator():
    for name, text in examples().items():
        assert procmine.example_path(name).read_text() == text
