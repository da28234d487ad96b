"""The interface that all sequence predictors share, and the baselines."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

import procmine
from procmine import ConSequence, FlowMiner, InputError
from procmine.core.methods.registry import known_methods, make_method
from procmine.sequences.predictor import SequencePredictor
from procmine.sequences.study.simulation import add_noise, simulate_workshop

METHODS = list(known_methods(SequencePredictor))
SAMPLES = Path(__file__).parent.parent / "samples"
CASES, TRACES, _ = simulate_workshop(300)
COLORS = pd.DataFrame({"color": ["red", "blue"] * 30, "size": np.arange(60.0)})
BY_COLOR = [("a", "b", "c"), ("a", "d")] * 30


@pytest.fixture(params=METHODS)
def method(request):
    if request.param == "boomer":
        pytest.importorskip("mlrl.boosting")
    return make_method(SequencePredictor, request.param, {"updates": 40, "max_rules": 30, "width": 16})


def test_each_method_learns_clones_and_saves(method, tmp_path):
    with pytest.raises(NotFittedError):
        method.predict(COLORS)
    fitted = clone(method).fit(COLORS, BY_COLOR)
    procmine.save(fitted, tmp_path / "model")
    for model in (fitted, procmine.load(tmp_path / "model")):
        predicted = list(model.predict(COLORS[["size", "color"]]))
        if isinstance(model, procmine.MedianPath):
            assert predicted == predicted[:1] * 60
        else:
            assert predicted == BY_COLOR
    assert len(fitted.predict(COLORS[:0])) == 0
    assert set(fitted.predict({"color": "mauve", "size": None})[0]) <= set("abcd")


@pytest.mark.parametrize(
    ("cases", "traces"),
    [
        (pd.DataFrame(index=range(8)), [(1, 2)] * 8),
        (pd.DataFrame({"empty": [None] * 8}), [()] * 8),
        (np.ones((1, 2)), [("only",)]),
        (pd.DataFrame({"id": list("abcdefgh"), "list": [[1]] * 8}), [("x", "y")] * 8),
    ],
)
def test_degenerate_data_gives_its_one_sequence(method, cases, traces):
    assert list(method.fit(cases, traces).predict(cases)) == traces


@pytest.mark.parametrize("name", [name for name in METHODS if name != "median"] + ["trees"])
def test_saved_samples_still_open(name):
    assert list(procmine.load(SAMPLES / f"sequences_{name}.procmine").predict(COLORS)) == BY_COLOR


def test_the_saved_median_path_and_gerd_still_open():
    assert procmine.load(SAMPLES / "sequences_median.procmine").score(COLORS, BY_COLOR) == pytest.approx(2 / 3)
    assert procmine.load(SAMPLES / "sequences_gerd.procmine").predict(COLORS[:2]).tolist() == [3, 2]
    likeliest = procmine.load(SAMPLES / "sequences_flowminer.procmine").most_probable(COLORS[:1], 1)
    assert likeliest.to_numpy().tolist() == [[("a", "b", "c"), 1.0]]


def test_scikit_learns_tools_work():
    traces = pd.Series(TRACES)
    assert cross_val_score(FlowMiner(), CASES, traces, cv=3).min() > 0.97
    assert GridSearchCV(ConSequence(), {"beta": [2, 50]}, cv=3).fit(CASES, list(traces)).best_params_ == {"beta": 2}


@pytest.mark.parametrize(
    "classifier",
    [
        DecisionTreeClassifier(),
        LogisticRegression(),
        RandomForestClassifier(10),
        KNeighborsClassifier(3),
        CalibratedClassifierCV(cv=2),
        procmine.GERD(beta=1),
    ],
)
def test_any_classifier_can_stand_in(classifier):
    noisy = add_noise(TRACES, delete=0.05)
    first, second = (ConSequence(classifier=classifier).fit(CASES, noisy) for _ in range(2))
    assert first.score(CASES, TRACES) > 0.9
    assert list(first.predict(CASES)) == list(second.predict(CASES))
    assert len(first.explain(CASES[:1])) > 0


def test_the_lstm_repeats_under_its_seed_with_any_number_of_threads():
    import torch

    def weights(seed, threads):
        torch.set_num_threads(threads)
        torch.rand(1)
        model = procmine.LSTM(updates=3, seed=seed).fit(CASES, [trace * 6 for trace in TRACES])
        assert torch.get_num_threads() == threads
        return b"".join(array.tobytes() for array in model.weights_.values())

    before = torch.get_num_threads()
    assert weights(1, 4) == weights(1, 1) != weights(2, before)


def test_the_same_model_in_any_process():
    code = (
        "import procmine; log = procmine.read_log(procmine.example_path('claims.csv'))\n"
        "for method in (procmine.ConSequence, procmine.FlowMiner):\n"
        "    print(method().fit(log.cases, log.traces).graph_.rules.to_csv())"
    )
    outputs = {
        subprocess.run(
            [sys.executable, "-c", code], env={**os.environ, "PYTHONHASHSEED": seed}, capture_output=True, check=True
        ).stdout
        for seed in "12"
    }
    assert len(outputs) == 1
    assert b"new customer" in outputs.pop()


@pytest.mark.parametrize("ids", [[f"c{number}" for number in range(60)], range(1000, 1060)])
@pytest.mark.parametrize("form", [pd.Series, pd.Series.to_dict])
def test_case_ids_pair_cases_with_sequences(ids, form):
    flow = FlowMiner().fit(COLORS.set_axis(ids), form(pd.Series(BY_COLOR, ids)[::-1]))
    assert list(flow.predict(COLORS)) == BY_COLOR


def test_row_numbers_pair_by_position():
    assert list(FlowMiner().fit(COLORS[::-1], pd.Series(BY_COLOR[::-1])).predict(COLORS)) == BY_COLOR
    assert cross_val_score(FlowMiner(), COLORS, pd.Series(BY_COLOR, range(1, 61)), cv=3).min() == 1


def test_other_cases_on_one_side_are_refused():
    ids = [f"c{number}" for number in range(61)]
    with pytest.raises(InputError, match="'c0' has attributes but no sequence"):
        FlowMiner().fit(COLORS.set_axis(ids[:-1]), pd.Series(BY_COLOR, ids[1:]))


@pytest.mark.parametrize(
    ("cases", "traces", "message"),
    [
        (COLORS, BY_COLOR[:5], "60 cases and 5"),
        (COLORS[:0], [], "at least one"),
        (COLORS, [None] * 60, "sequence of activities"),
        (COLORS, [("a", None)] * 60, "missing activity"),
        (COLORS[["size", "size"]], BY_COLOR, "Two columns"),
        (COLORS[:1], [("a",) * 100_001], "limit"),
        (COLORS[:1], [("a",) * 2_001], "limit"),
        (COLORS[:1], [range(50_001)], "distinct activities"),
    ],
)
@pytest.mark.parametrize("kind", [FlowMiner, ConSequence])
def test_bad_input_is_refused(kind, cases, traces, message):
    with pytest.raises(InputError, match=message):
        kind().fit(cases, traces)


@pytest.mark.parametrize("kind", [FlowMiner, ConSequence])
def test_one_very_long_case_and_thousands_of_activities(kind):
    traces = [*BY_COLOR[:-1], tuple(f"step {number % 3000}" for number in range(30_000))]
    assert list(kind().fit(COLORS, traces).predict(COLORS)) == BY_COLOR


def test_boomers_rules_vote_as_its_own_package_does():
    boosting = pytest.importorskip("mlrl.boosting")
    from procmine.logs.case_table import CaseTable
    from procmine.logs.variants import Variants
    from procmine.sequences.baselines.boomer import _labels

    noisy = add_noise(TRACES, delete=0.3)
    model = procmine.BOOMER(max_rules=60).fit(CASES, noisy)
    features, (letters, labels) = model.design_.matrix(CaseTable(CASES)), _labels(Variants.of(noisy).renumbered())
    theirs = boosting.BoomerClassifier(max_rules=60, random_state=1).fit(features, labels).predict(features)
    words = ["".join(np.array(letters)[row > 0]) for row in theirs]
    assert list(model.predict(CASES)) == list(model.alphabet_.read(words))
