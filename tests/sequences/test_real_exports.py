"""Running cases, calibration, and signal that is easy to miss."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.model_selection import cross_val_score

import procmine
from procmine import ConSequence, FlowMiner, InputError
from procmine.logs.case_table import CaseTable
from procmine.logs.variants import RunningTrace, Variants
from procmine.rules.conditions import Term
from procmine.sequences.evaluation import score_table
from procmine.sequences.graph.program import If, program_graph
from procmine.sequences.graph.support import measure_support
from procmine.sequences.study.simulation import add_noise, simulate_graph


def export(n_cases=200):
    """Each day a case starts, and it takes a step every 30 days. So most are cut off on the last day."""
    rows = [
        (case, step, pd.Timestamp("2024-01-01") + pd.Timedelta(days=case + 30 * place), "ab"[case % 2])
        for case in range(n_cases)
        for place, step in enumerate(["Open", "Check", "Sort", "Ask" if case % 2 else "Pay", "Close"])
    ]
    events = pd.DataFrame(rows, columns=["case", "activity", "timestamp", "kind"])
    return events[events["timestamp"] < pd.Timestamp("2024-01-01") + pd.Timedelta(days=n_cases)]


@pytest.mark.parametrize("told", [{}, {"end_activities": ["Close"]}])
def test_a_cut_off_case_is_not_learned_as_a_short_path(told):
    log = procmine.read_log(export(), **told)
    running = (~log.finished).sum()
    assert running == pytest.approx(120, abs=0 if told else 6)
    for method in (FlowMiner, ConSequence, procmine.MedianPath, procmine.KNN):
        model = method().fit(log.cases, log.traces)
        assert model.n_running_ == running
        assert {len(path) for path in model.predict(log.cases)} == {5}


def test_running_cases_are_neither_scored_nor_counted_as_short():
    log = procmine.read_log(export(), end_activities=["Close"])
    assert cross_val_score(FlowMiner(), log.cases[:100], log.traces[:100], cv=2).min() == 1
    report = procmine.sequence_report(log, "flowminer", refit=True)
    assert [report.metrics[name] for name in ("nls", "training_cases", "running_cases")] == [1, 64, 120]
    assert report.models["model"].expected_counts(log.cases)["Close"] == pytest.approx(200)


def test_a_running_case_has_left_nothing_out_yet():
    log = procmine.read_log(export(), end_activities=["Close"])
    flow, begun = FlowMiner().fit(log.cases, log.traces), RunningTrace(["Open", "Sort"])
    assert flow.departures({"kind": "a"}, begun)["departure"].tolist() == ["", "left out", "", *["still to come"] * 2]
    assert score_table({"flow": flow}, log.cases, log.traces[::-1])["nls"].item() == 1


def test_a_log_without_a_finished_case_is_refused():
    log = procmine.read_log(export(), finished=False)
    with pytest.raises(InputError, match="finished="):
        FlowMiner().fit(log.cases, log.traces)
    with pytest.raises(InputError, match="finished="):
        procmine.sequence_report(log, FlowMiner())


def test_running_cases_on_a_slow_branch_count_towards_it():
    traces = [tuple("abz")] * 120 + [tuple("arrz")] * 20 + [RunningTrace("ar")] * 60
    cases = pd.DataFrame({"constant": [1] * 200})
    assert FlowMiner().fit(cases, traces).expected_counts(cases)["r"] == pytest.approx(160, abs=1)


def test_a_running_case_unlike_any_other_is_expected_to_end_too():
    cases = pd.DataFrame({"constant": [1] * 20})
    counts = FlowMiner().fit(cases, [tuple("abcz")] * 10 + [RunningTrace("abb")] * 10).expected_counts(cases)
    assert counts.to_dict() == pytest.approx({"a": 20, "b": 30, "c": 20, "z": 20}, abs=0.5)


@pytest.mark.parametrize("method", [FlowMiner, ConSequence])
def test_counts_and_chances_are_calibrated_for_independent_attributes(method, tmp_path):
    """No step is ever more likely than not, so the best path is the same for all."""
    random = np.random.default_rng(0)
    cases = pd.DataFrame(random.random((4000, 6)) < 0.5, columns=list("pqrstu"))
    happens = random.random(cases.shape) < np.where(cases, 0.3, 0.02)
    procmine.save(method().fit(cases, [("a", *cases.columns[row], "z") for row in happens]), tmp_path / "model")
    model = procmine.load(tmp_path / "model")
    assert model.has_signal_
    kinds = cases.drop_duplicates()
    likely = [model.most_probable(case, 64) for case in kinds.to_dict("records")]
    for name in cases:
        chances = np.array([table["probability"] @ table["sequence"].map(set).map({name}.issubset) for table in likely])
        for value, chance in ((True, 0.3), (False, 0.02)):
            group = cases[cases[name] == value]
            assert model.expected_counts(group)[name] / len(group) == pytest.approx(chance, abs=0.025)
            assert chances[kinds[name] == value].mean() == pytest.approx(chance, abs=0.025)


@pytest.mark.parametrize("kind", ["number", "many values", "exclusive or"])
def test_any_subgroup_is_calibrated(kind):
    random = np.random.default_rng(1)
    cases = pd.DataFrame(random.random((6000, 3)), columns=list("pqr")).assign(code=random.integers(100, size=6000))
    groups = {
        "number": cases.p < 0.1,
        "many values": cases.code % 2 > 0,
        "exclusive or": (cases.q > 0.5) ^ (cases.r > 0.5),
    }
    group, cases = groups[kind], cases.astype({"code": str})
    traces = np.where(random.random(6000) < np.where(group, 0.02, 0.3), "axb", "ab").tolist()
    flow = FlowMiner().fit(cases, traces)
    for rows, chance in ((cases[group], 0.02), (cases[~group], 0.3)):
        assert flow.expected_counts(rows)["x"] / len(rows) == pytest.approx(chance, abs=0.025)
    assert flow.expected_counts(pd.DataFrame(index=range(6000)))["x"] == pytest.approx(traces.count("axb"), rel=0.01)


def test_the_chance_of_an_order_is_calibrated():
    cases = pd.DataFrame({"p": [True, False] * 500})
    swapped = np.random.default_rng(0).random(1000) < np.where(cases.p, 0.35, 0.05)
    flow = FlowMiner().fit(cases, np.where(swapped, "acb", "abc").tolist())
    for value in (True, False):
        chance = flow.most_probable({"p": value})["probability"][1]
        assert chance == pytest.approx(swapped[cases.p == value].mean(), abs=0.01)


def test_small_loans_are_rarely_approved(public_data):
    log = procmine.read_log(public_data / "logs" / "bpic2012.xes.gz")
    split = int(0.8 * len(log.cases))
    flow, later = FlowMiner().fit(log.cases[:split], log.traces[:split]), log.cases[split:]
    assert flow.has_signal_
    assert flow.expected_counts(later[later["AMOUNT_REQ"] <= 3050])["A_APPROVED"] <= 15


@pytest.mark.parametrize(("size", "small_side"), [(8, 4), (8, 3), (11, 5), (14, 3), (14, 7)])
def test_a_perfect_rule_is_found_in_a_handful_of_cases(size, small_side):
    cases = pd.DataFrame({"kind": ["a"] * small_side + ["b"] * (size - small_side)})
    traces = ["abc" if kind == "a" else "ac" for kind in cases["kind"]]
    assert FlowMiner().fit(cases, traces).score(cases, traces) == 1


def test_a_handful_of_cases_without_a_rule_gets_none():
    assert not FlowMiner().fit(pd.DataFrame({"kind": list("aabb") * 3}), ["abc", "ac"] * 6).has_signal_


@pytest.mark.parametrize("form", [str, int, float])
def test_a_thousand_products_decide_the_route(form):
    random = np.random.default_rng(0)
    products, routes = random.integers(1000, size=22_000), random.choice(["abcde", "axye", "abze"], 1000)
    cases, traces = pd.DataFrame({"product": products.astype(form)}), routes[products].tolist()
    flow = FlowMiner().fit(cases[:20_000], traces[:20_000])
    assert flow.score(cases[20_000:], traces[20_000:]) >= 0.99
    assert len(flow.graph_.draw().svg) < 30_000


def test_an_amount_with_cut_points_stays_a_number():
    amounts = np.random.default_rng(0).integers(100, size=3000) * 10
    flow = FlowMiner().fit({"amount": amounts}, ["a" + "bcdef"[amount // 200] for amount in amounts])
    assert list(flow.predict({"amount": [55, 455, 5000]})) == [("a", "b"), ("a", "d"), ("a", "f")]


@pytest.mark.parametrize("size", [12, 100, 2000])
def test_noise_gives_no_signal(size):
    random = np.random.default_rng(size)
    cases = pd.DataFrame({"amount": random.random(size), "code": random.integers(size // 4, size=size)})
    cases = cases.assign(name=cases["code"].astype(str), flag=random.random(size) < 0.3)
    assert not FlowMiner().fit(cases, random.choice(["abz", "acz", "adefz"], size).tolist()).has_signal_


@pytest.mark.parametrize("as_flags", [True, False])
def test_an_exclusive_or_is_found(as_flags):
    cases = pd.DataFrame(np.random.default_rng(0).random((800, 6)), columns=list("pqrstu"))
    traces = np.where((cases.q > 0.5) ^ (cases.t > 0.5), "abxc", "abyzc").tolist()
    cases = cases > 0.5 if as_flags else cases
    assert FlowMiner().fit(cases[:500], traces[:500]).score(cases[500:], traces[500:]) >= 0.99


def test_consequence_finds_a_second_route_when_no_two_cases_are_alike():
    random = np.random.default_rng(0)
    routes = random.integers([[0], [15]], [[15], [30]], size=(2, 80))
    cases = pd.DataFrame({"big": np.arange(400) % 3 == 0})
    traces = [tuple(routes[int(big)].tolist()) for big in cases["big"]]
    noisy = add_noise(traces, delete=0.1, insert=0.1)
    assert ConSequence().fit(cases, noisy).score(cases, traces) > 0.9


def test_confidence_is_the_share_that_really_goes_that_way():
    """Four in ten large claims are dropped. That is closer to a review than to paying, and still no review."""
    graph = program_graph(["a", If(Term("size", ">", 0), "r", "pqs")])
    measure_support(graph, CaseTable({"size": [1] * 10 + [0] * 5}), Variants.of(["ar"] * 6 + ["a"] * 4 + ["apqs"] * 5))
    assert graph.rules.set_index("then")["confidence"].to_dict() == {"r": 0.6, "p": 1}


@pytest.mark.parametrize("method", [FlowMiner, ConSequence, procmine.KNN, procmine.POSCL, procmine.DATS])
def test_the_order_of_the_rows_changes_nothing(method):
    cases, traces, _ = simulate_graph(150, seed=1)
    traces, order = add_noise(traces, delete=0.3), np.random.default_rng(0).permutation(150)
    first, second = method().fit(cases, traces), method().fit(cases.iloc[order], traces[order])
    assert list(first.predict(cases)) == list(second.predict(cases))
    assert first.expected_counts(cases).to_dict() == second.expected_counts(cases).to_dict()


@pytest.mark.parametrize("form", [sparse.csr_matrix, sparse.coo_array])
def test_a_sparse_matrix_is_numbers(form):
    matrix = np.eye(3)[np.arange(60) % 3]
    traces = [tuple("abc" if row[1] else "ac") for row in matrix]
    flow = FlowMiner().fit(form(matrix), traces)
    assert list(flow.predict(form(matrix))) == list(flow.predict(matrix)) == traces
    with pytest.raises(InputError, match="3 columns"):
        flow.predict(matrix[:, :2])


def test_a_saved_model_holds_no_training_case(tmp_path):
    cases = pd.DataFrame({"name": [f"secret {number}" for number in range(40)], "p": [True, False] * 20})
    flow = FlowMiner().fit(cases, ["abc", "ac"] * 20)
    procmine.save(flow, tmp_path / "model")
    assert "secret" not in repr(vars(procmine.load(tmp_path / "model")))
    assert flow.fit(cases, ["ax", "ay"] * 20).expected_counts(cases).to_dict() == pytest.approx(
        {"a": 40, "x": 20, "y": 20}
    )


def test_a_path_with_few_cases_does_not_make_their_sequences_likely(public_data):
    log = procmine.read_log(public_data / "logs/sepsis.xes.gz")
    training = log.starts.sort_values().index[:840]
    model = procmine.FlowMiner().fit(log.cases.loc[training], log.traces.loc[training])
    counts, unusual = Counter(log.traces), log.cases.head(30).assign(InfectionSuspected=False)
    for row in range(len(unusual)):
        likeliest = model.most_probable(unusual[row : row + 1], 3)
        assert all(chance < 0.05 for sequence, chance in likeliest.to_numpy() if counts[sequence] == 1)


def test_the_likeliest_sequences_lack_a_step_that_such_cases_do_not_take(public_data):
    log = procmine.read_log(public_data / "logs/sepsis.xes.gz")
    model = procmine.FlowMiner().fit(log.cases, log.traces)
    dry = log.cases[log.cases["InfectionSuspected"] & ~log.cases["Infusion"]]
    assert log.traces[dry.index].map({"IV Liquid"}.issubset).mean() < 0.05
    for case in dry.to_dict("records"):
        assert not model.most_probable(case, 3)["sequence"].map({"IV Liquid"}.issubset).all()
