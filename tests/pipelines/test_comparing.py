from itertools import product
from math import comb

import numpy as np
import pandas as pd
import pytest
from scipy.stats import ttest_rel

import procmine
from procmine import InputError
from procmine.pipelines.comparing.methods import compare_methods, critical_difference_figure
from procmine.pipelines.comparing.runs import Run, sweep_report
from procmine.pipelines.comparing.statistics import Ranks, holm
from procmine.sequences.predictor import SequencePredictor


def results(scores, methods="abc"):
    """Scores by data set, seed and method."""
    keys = product(*map(range, np.shape(scores)[:2]), methods[: np.shape(scores)[2]])
    return pd.DataFrame(keys, columns=["log", "seed", "method"]).assign(score=np.ravel(scores))


def test_holm_by_hand():
    assert holm(pd.Series([0.01, 0.04, np.nan, 0.03, 0.005])).dropna().tolist() == pytest.approx(
        [0.03, 0.06, 0.06, 0.02]
    )


def test_the_interval_by_hand_and_no_test_from_seeds_alone():
    tables = compare_methods(results([[[1, 0], [2, 0], [6, 3]]]), "score", higher_is_better=True).tables
    margin = 4.30265 * (7 / 3) ** 0.5  # Student's quantile for two degrees of freedom
    assert tables["scores"].loc[("0", "a")].tolist() == pytest.approx([3, 3, 3 - margin, 3 + margin], abs=1e-4)
    assert tables["tests_by_data"]["p"].isna().all() and not tables["tests_by_data"]["significant"].any()
    assert "tests" not in tables and "ranks" not in tables


@pytest.mark.parametrize("unit", ["case", "date"])
def test_methods_without_seeds_are_tested_over_their_cases(unit):
    scores = results([[[1, 0], [2, 0], [6, 3]]]).rename(columns={"seed": unit})
    test = compare_methods(scores, "score", higher_is_better=True).tables["tests_by_data"].iloc[0]
    t = 2 * 3**0.5  # The differences are 1, 2 and 3.
    assert test[["cases", "difference", "p"]].tolist() == pytest.approx([3, 2, 1 - t / (2 + t * t) ** 0.5])


def test_every_seed_counts_beside_one_published_score():
    seeds = [0.74, 0.84, 0.84, 0.84, 0.84]
    rows = [(log, seed, "ours", score) for log in range(7) for seed, score in enumerate(seeds)]
    rows += [(log, 0, "published", 0.75) for log in range(7)]
    scores = pd.DataFrame(rows, columns=["log", "seed", "method", "score"])
    tables = compare_methods(scores, "score", higher_is_better=True).tables
    assert tables["tests"]["difference"].item() == pytest.approx(0.07)
    assert tables["tests_by_data"]["difference"].tolist() == pytest.approx([0.07] * 7)


@pytest.mark.parametrize(("wins", "losses", "ties"), [(5, 0, 9), (11, 3, 0), (0, 0, 4)])
def test_equal_margins_and_ties_give_the_sign_tests_p(wins, losses, ties):
    scores = results([[[1, 0]]] * wins + [[[0, 1]]] * losses + [[[0, 0]]] * ties)
    exact = min(1, 2 * sum(comb(wins + losses, fewer) for fewer in range(losses + 1)) / 2 ** (wins + losses))
    assert compare_methods(scores, "score", higher_is_better=True).tables["tests"]["p"].item() == pytest.approx(exact)


def test_one_bar_joins_all_methods_unless_friedmans_test_rejects():
    def bars(friedman_p):
        ranked = Ranks(pd.Series({"a": 1.0, "b": 2.0}), 4, 0.98, friedman_p)
        return critical_difference_figure(ranked).svg.count("stroke-width: 3")

    assert (bars(0.125), bars(0.01)) == (1, 0)
    report = compare_methods(results([[[1, 0]]] * 4), "score", higher_is_better=True)
    assert report.metrics["friedman_p"] == 0.125


def test_small_scores_and_names_with_slashes_stay_whole():
    report = compare_methods(results([[[0.0004, 0.5]]], ["LSTM w/ dropout 0.1", "b"]), "score", higher_is_better=False)
    assert "LSTM w/ dropout 0.1 & \\textbf{0.0004}" in report.files["scores.tex"]


def test_wilcoxon_against_every_assignment_of_signs():
    scores = np.random.default_rng(1).normal([0.5, 0], 1, (9, 2, 2))
    gaps = pd.Series(scores.mean(axis=1) @ [1, -1])
    sums = np.array(list(product([-1, 1], repeat=9))) @ np.arange(1, 10)
    exact = (abs(sums) >= abs(gaps.abs().rank() @ np.sign(gaps))).mean()
    assert compare_methods(results(scores), "score", higher_is_better=True).tables["tests"]["p"].item() == exact


@pytest.mark.parametrize("higher", [True, False])
def test_the_critical_difference_is_demsars(higher):
    report = compare_methods(results([[[4, 3, 2, 1]]] * 14, "abcd"), "score", higher_is_better=higher)
    assert report.metrics["critical_difference"] == pytest.approx(1.25, abs=0.005)  # Four methods, 14 data sets
    assert report.tables["ranks"]["mean_rank"].to_dict() == dict(
        zip("abcd" if higher else "dcba", [1, 2, 3, 4], strict=True)
    )


def test_equal_methods_with_lucky_seeds_are_seldom_told_apart():
    found = 0
    for random in map(np.random.default_rng, range(40)):
        scores = random.normal(size=(30, 4, 2)) + random.normal(size=(1, 4, 2))
        by_case = results(scores).rename(columns={"log": "case"})
        found += compare_methods(by_case, "score", higher_is_better=True).tables["tests_by_data"]["significant"].any()
    assert found <= 4


def test_names_stay_text_and_gaps_are_named(tmp_path):
    scores = results(np.random.default_rng(0).random((3, 2, 3)), ["a_b & 5%", r"\input{x}", "<script>"])
    compare_methods(scores[1:], "score", higher_is_better=True).save(tmp_path)
    latex, page = ((tmp_path / name).read_text(encoding="utf-8") for name in ("scores.tex", "report.html"))
    assert r"a\_b \& 5\%" in latex and r"\input" not in latex and latex.count(r"\textbf{") == 3
    assert "<script>" not in page and "Some scores are missing" in page
    with pytest.raises(InputError, match="Several rows"):
        compare_methods(scores.drop(columns="log"), "score", higher_is_better=True)


@pytest.mark.parametrize(("compare", "best"), [([], "b"), (["mae:max"], "a")])
def test_a_sweep_tells_data_sets_from_settings(compare, best):
    runs = [
        Run(log + method, {"log": log, "case": f"id {log}", "method": method}, {"mae": float(method == "a")})
        for log, method in product("xy", "ab")
    ]
    ranks = sweep_report("toy", runs, compare, ["log"]).tables["ranks"]
    assert ranks["mean_rank"].to_dict() == {best: 1, "ab".replace(best, ""): 2}


def test_a_class_from_a_notebook_is_swept_beside_ours(tmp_path):
    class Commonest(SequencePredictor):
        def _fit(self, cases, variants):
            self.word_ = variants.words[np.bincount(variants.of_case).argmax()]

        def _predict_words(self, cases):
            return [self.word_] * len(cases)

    runs = procmine.run_sweep("sequences", {"method": [Commonest(), "knn"]}, tmp_path, jobs=1, progress=False)
    assert list(runs["status"]) == ["done", "done"] and runs["nls"].nunique() == 2
    assert list(pd.read_csv(tmp_path / "scores.csv")["method"]) == ["Commonest", "knn"]
    test = pd.read_csv(tmp_path / "tests_by_data.csv").iloc[0]
    one, other = (pd.read_csv(tmp_path / "runs" / run / "predictions.csv")["nls"] for run in runs.index)
    assert test["cases"] == len(one) and test["p"] == pytest.approx(ttest_rel(one, other).pvalue, rel=0.01)


@pytest.mark.parametrize(
    ("metrics", "heading"),
    [
        ({"pairs": 3, "precision": 1.0, "recall": 0.2, "f1": 0.3}, "f1, where higher"),
        ({"microseconds_per_event": 8.0}, "where lower"),
        ({"cases_off": 8.0}, "where lower"),
        ({"drifts": 3}, "not known whether more drifts is better"),
    ],
)
def test_a_sweep_tests_the_headline_in_its_direction(metrics, heading):
    runs = [Run(method, {"method": method}, metrics) for method in "ab"]
    assert heading in sweep_report("toy", runs)._repr_html_()


def test_a_table_names_methods_and_logs_as_a_paper_would():
    runs = pd.DataFrame({"method": ["mine:Own", "Own(rate=0.1)#0123abcd"], "log": "/private/a.csv", "f1": [0.1, 0.2]})
    scores = compare_methods(runs, "f1", higher_is_better=True).tables["scores"]
    assert list(scores.index) == [("a.csv", "Own"), ("a.csv", "Own(rate=0.1)")]
