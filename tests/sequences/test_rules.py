"""Attributes, the candidate terms, and the rule learners."""

import itertools
import math

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import cross_val_score
from sklearn.utils.estimator_checks import check_estimator

from procmine import GERD, InputError
from procmine.logs.case_table import CaseTable
from procmine.rules.ant_miner import CAntMinerPB, pessimistic_errors
from procmine.rules.classy import CLASSY, class_bits, frequent_conjunctions
from procmine.rules.comparisons import TermBins, cut_between, recut
from procmine.rules.conditions import Term
from procmine.rules.gerd import effect


def mixed_table(seed, size=200):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "few": random.integers(0, 4, size),
            "many": random.normal(size=size) * 10.0 ** random.integers(-8, 12),
            "extreme": random.choice([-np.inf, 0, 1, 1 + 1e-15, np.inf], size),
            "text": random.choice(list("abc"), size),
            "flag": pd.array(random.random(size) < 0.5),
            "date": pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(0, 10**11, size), "ms"),
            "wait": pd.to_timedelta(random.integers(0, 99, size), "h"),
            "id": [f"case {number}" for number in range(size)],
        }
    )
    return frame.mask(random.random(frame.shape) < 0.1)


@pytest.mark.parametrize("seed", range(8))
def test_the_bins_count_what_each_term_selects(seed):
    cases, rows = CaseTable(mixed_table(seed)), np.arange(200)
    assert list(cases.kinds.values()) == ["number", "number", "number", "text", "flag", "date", "number", "text"]
    bins, labels = TermBins(cases, rows), rows % 3
    counts = bins.counts(rows, labels, 3)
    for index in range(len(bins.spans)):
        holds = bins.term(index).holds(cases)
        assert (holds == bins.holds(index, rows)).all(), bins.term(index)
        assert counts[:, index].tolist() == np.bincount(labels[holds], minlength=3).tolist()
    assert [span.operator for span in bins.spans if bins.names[span.column] == "id"] == ["missing"]


def test_cut_points_are_round():
    assert [cut_between(1, 2), cut_between(968.2, 1041.7), cut_between(-1, 1)] == [1.5, 1000, 0]


@pytest.mark.parametrize("operator", [">", "≤"])
def test_recut_finds_the_best_cut(operator):
    cases, rows = CaseTable(mixed_table(0)), np.arange(200)
    advantage = np.random.default_rng(0).normal(size=200)
    values = np.unique(cases["many"].values)[:-2]
    best = max(advantage[Term("many", operator, value).holds(cases)].sum() for value in values)
    found = recut(Term("many", operator, 0), cases, rows, advantage)
    assert advantage[found.holds(cases)].sum() == pytest.approx(best)


def test_the_effect_by_hand():
    assert effect(6, 7, 8, 30, 2) == pytest.approx(7 / 9 - 3 / 25 - 1 / 3 - 1 / 5)


@pytest.mark.parametrize("seed", range(5))
def test_the_first_term_is_the_most_effective(seed):
    frame = mixed_table(seed)
    y = np.where(frame["few"] > 1, "high", np.random.default_rng(seed).choice(["low", "other"], 200))
    cases, model = CaseTable(frame), GERD().fit(frame, y)
    bins, rule = TermBins(cases, np.arange(200)), model.list_.rules[0]

    def effect_of(term, target):
        return effect((term.holds(cases) & (y == target)).sum(), term.holds(cases).sum(), (y == target).sum(), 200, 2)

    best = max(effect_of(bins.term(index), target) for index in range(len(bins.spans)) for target in set(y))
    assert effect_of(rule.condition.terms[0], model.classes_[rule.target]) == pytest.approx(best)


@pytest.mark.parametrize("join", [np.logical_and, np.logical_or])
def test_gerd_recovers_and_and_or(join):
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"size": random.integers(0, 6, 900), "color": random.choice(["red", "blue"], 900)})
    frame["noise"] = random.random(900)
    y = join(frame["size"] > 2, frame["color"] == "red")
    assert cross_val_score(GERD(), frame, y, cv=3).min() == 1
    model = GERD().fit(frame, y)
    assert [len(model.list_.rules), len(model.list_.terms)] == [2, 2]
    assert model.rules_["support"].sum() == 900
    assert (model.classes_[model.predict_proba(frame).argmax(1)] == y).all()


def test_missing_and_unseen_values_pass_no_comparison():
    cases = CaseTable(pd.DataFrame({"size": [None, 1], "color": ["", "mauve"]}), {"size": "number", "color": "text"})
    assert Term("size", ">", 0).holds(cases).tolist() == Term("size", "≤", 5).holds(cases).tolist() == [False, True]
    assert not Term("color", "=", "red").holds(cases).any()
    assert Term("color", "missing").holds(cases).tolist() == [True, False]


def test_new_cases_are_read_as_the_kind_that_was_learned():
    kinds = {"code": "text", "flag": "flag", "size": "number", "day": "date"}
    new = pd.DataFrame({"code": [7.0, 8], "flag": ["Yes", 0], "size": ["12", None], "day": ["2024-03-01", None]})
    terms = [Term("code", "=", "7"), Term("flag", "=", "true"), Term("size", ">", 9)]
    for term in [*terms, Term("day", ">", pd.Timestamp("2024-02-01", tz="UTC"))]:
        assert term.holds(CaseTable(new, kinds)).tolist() == [True, False]
    with pytest.raises(InputError, match=r"'large'.*'size'"):
        CaseTable({"size": "large"}, kinds)["size"]
    with pytest.raises(InputError, match="'code'"):
        CaseTable({"size": 1}, kinds)["code"]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("learner", [GERD(), CLASSY(max_terms=2), CAntMinerPB(iterations=2)])
def test_scikit_learns_estimator_checks(learner):
    check_estimator(learner)


def test_gerd_pairs_by_id_and_refuses_another_width():
    frame = pd.DataFrame({"size": np.arange(80), "other": 0}, [f"c{number}" for number in range(80)])
    large = (frame["size"] > 39)[::-1]
    model = GERD().fit(frame, large)
    assert model.predict(frame).tolist() == (frame["size"] > 39).tolist()
    assert model.score(frame, large) == 1
    for other in (frame[["size"]], frame.assign(more=1), np.ones((2, 3))):
        with pytest.raises(InputError, match="expecting 2 features"):
            model.predict(other)


@pytest.mark.parametrize("learner", [CLASSY(), CAntMinerPB(patience=5)])
def test_gerds_rivals_recover_a_rule_list(learner):
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"size": random.integers(0, 4, 900), "color": random.choice(list("rgb"), 900)})
    frame["noise"] = random.random(900)
    y = np.select([(frame["size"] > 1) & (frame["color"] == "r"), frame["color"] == "g"], ["x", "y"], "z")
    assert learner.fit(frame[:600], y[:600]).score(frame[600:], y[600:]) == 1
    assert len(learner.list_.terms) <= 5


def test_classy_finds_nothing_in_noise():
    assert not CLASSY().fit(mixed_table(0), np.random.default_rng(1).integers(2, size=200)).list_.terms


def test_classy_finds_a_class_of_four_percent():
    cases = pd.DataFrame({"kind": ["rare"] * 20 + ["a", "b", "c"] * 160})
    assert CLASSY().fit(cases, cases["kind"] == "rare").predict(cases).tolist() == [True] * 20 + [False] * 480


def test_classys_candidates_cover_what_brute_force_finds():
    random = np.random.default_rng(0)
    items, labels = random.random((7, 40)) < 0.6, random.integers(2, size=40)
    every = (chosen for length in (1, 2, 3) for chosen in itertools.combinations(range(7), length))
    covers = [items[list(chosen)].all(0) for chosen in every]
    expected = {
        cover.tobytes() for cover in covers if max(cover[labels == 0].mean(), cover[labels == 1].mean()) >= 0.26
    }
    assert {
        items[list(chosen)].all(0).tobytes() for chosen in frequent_conjunctions(items, labels, 0.26, 3, 99)
    } == expected


def test_the_rivals_measures_by_hand():
    assert class_bits(np.array([2, 1, 0])) == pytest.approx(-math.log2(1 / 3 * 2 / 4 * 1 / 5))
    # Without an error, the bound p solves (1 - p)^n = 0.25. With one in 16, it solves P(at most one) = 0.25.
    clean, rate = pessimistic_errors(np.array([6, 16]), np.array([0, 1])) / [6, 16]
    assert (1 - clean) ** 6 == pytest.approx(0.25)
    assert (1 - rate) ** 16 + 16 * rate * (1 - rate) ** 15 == pytest.approx(0.25)
