"""What the two flow learners find."""

import numpy as np
import pandas as pd
import pytest
from rapidfuzz.distance import Levenshtein

from procmine import ConSequence, FlowMiner, MedianPath, example_path, nls, read_log
from procmine.logs.case_table import CaseTable
from procmine.logs.variants import Variants, pack
from procmine.rules.comparisons import TermBins
from procmine.rules.conditions import Term, joined
from procmine.sequences.evaluation import random_split
from procmine.sequences.flowminer.consensus import Sample, Template, improved
from procmine.sequences.flowminer.growth import Growth
from procmine.sequences.flowminer.pruning import pruned
from procmine.sequences.flowminer.unfolding import slot_program
from procmine.sequences.graph.program import If, program_graph
from procmine.sequences.study.experiments import log_trials
from procmine.sequences.study.protocol import load_public
from procmine.sequences.study.simulation import add_noise, simulate, simulate_graph, simulate_line, simulate_workshop


def test_nls_by_hand():
    assert nls(["kitten", "", "ab"], ["sitting", "", ""]) == pytest.approx((4 / 7 + 1 + 0) / 3)
    assert nls(["kitten"], ["sitting"], padded=True) == pytest.approx(6 / 9)


def flags(size, count, seed=0):
    return pd.DataFrame(np.random.default_rng(seed).random((size, count)) < 0.5, columns=list("pqrstuvw")[:count])


def is_set(name):
    return Term(name, "=", "true")


@pytest.mark.parametrize("method", [ConSequence, FlowMiner])
def test_a_known_generator_is_recovered(method):
    cases = flags(1000, 4).assign(size=np.arange(1000) % 8)
    truth = program_graph(
        ["a", If(is_set("p"), "bc", "d"), "e", If(joined("and", is_set("q"), Term("size", ">", 2.5)), "f"), "g"]
    )
    traces = simulate(truth, cases).traces
    model = method().fit(cases[:700], traces[:700])
    assert model.score(cases[700:], traces[700:]) == 1
    assert sorted(filter(None, model.graph_.labels)) == list("abcdefg")
    assert {term.attribute for term in model.graph_.terms} == {"p", "q", "size"}
    assert len(model.graph_.terms) == 3


def test_eight_independent_decisions_survive_deletions():
    cases, traces, _ = simulate_line(1200)
    flow = FlowMiner().fit(cases[:1000], add_noise(traces[:1000], delete=0.1))
    assert flow.score(cases[1000:], traces[1000:]) > 0.99
    assert len(flow.graph_.terms) == 8


def test_one_attribute_picks_among_whole_paths():
    random = np.random.default_rng(0)
    paths, kinds = [tuple(random.integers(12, size=random.integers(3, 20))) for _ in range(6)], np.arange(300) % 6
    cases, traces = flags(300, 3).assign(kind=kinds.astype(str)), [paths[kind] for kind in kinds]
    flow = FlowMiner().fit(cases, add_noise(traces, delete=0.1, insert=0.1))
    assert flow.score(cases, traces) > 0.99
    assert len(flow.graph_.terms) <= 8


@pytest.mark.parametrize("noise", [0, 0.1])
def test_an_attribute_with_few_cases_of_each_value_is_used(noise):
    codes = np.random.default_rng(0).integers(150, size=1200)
    cases, traces = flags(1200, 3).assign(code=codes.astype(str)), ["abcdef" if code % 2 else "axyzf" for code in codes]
    flow = FlowMiner().fit(cases[:1000], add_noise(traces[:1000], delete=noise))
    assert flow.score(cases[1000:], traces[1000:]) > 0.97
    assert not FlowMiner().fit(cases, traces[::-1]).has_signal_


def test_moving_a_cut_point_leaves_no_dead_decision():
    cases, traces = CaseTable(pd.DataFrame({"size": range(100)})), Variants.of(["a"] * 50 + ["xya"] * 50)
    program = [If(Term("size", ">", 30), ["x", If(Term("size", ">", 49.5), "y")]), "a"]
    assert pruned(program, cases, traces, min_gain=0.001) == [If(Term("size", ">", 49.5), ["x", "y"], []), "a"]


def test_a_rare_conjunction_is_found_although_no_single_test_changes_the_path():
    cases = flags(800, 5)
    traces = simulate(program_graph(["a", If(joined("and", *map(is_set, "pqr")), "x"), "b"]), cases).traces
    assert FlowMiner().fit(cases, traces).score(cases, traces) == 1


@pytest.mark.parametrize("seed", range(4))
def test_without_signal_the_model_is_the_median_path(seed):
    cases, traces, _ = simulate_workshop(seed=seed)
    shuffled = np.random.default_rng(seed).permutation(add_noise(traces, delete=0.1))
    flow = FlowMiner().fit(cases, shuffled)
    assert not flow.has_signal_
    assert flow.score(cases, shuffled) == pytest.approx(MedianPath().fit(cases, shuffled).score(cases, shuffled))


@pytest.mark.parametrize("seed", range(20))
def test_no_single_edit_improves_an_improved_template(seed):
    random = np.random.default_rng(seed)
    words = ["".join(map(chr, random.integers(1, 4, random.integers(0, 7)))) for _ in range(12)]
    present, weights = random.random((12, 5)) < 0.6, random.integers(1, 4, 12).astype(float)
    present[:, 0] = present[0] = True
    start = Template(random.integers(1, 4, 4), np.arange(1, 5), np.arange(4))

    def total(slots):
        paths = ["".join(chr(activity) for activity, column in slots if row[column]) for row in present]
        return weights @ list(map(Levenshtein.normalized_similarity, paths, words))

    found = start
    for _ in range(3):  # One call makes a bounded number of passes.
        found = improved(found, Sample(pack(words), weights, present), toll=0)
    slots = list(zip(found.activities, found.columns, strict=True))
    edits = [[], *([(activity, 0)] for activity in (1, 2, 3))]
    neighbours = [
        slots[:at] + edit + slots[at + drop :] for at in range(len(slots) + 1) for drop in (0, 1) for edit in edits
    ]
    assert total(slots) >= total(list(zip(start.activities, start.columns, strict=True)))
    assert max(map(total, neighbours)) <= total(slots) + 1e-6


def test_the_band_loses_nothing_on_long_noisy_cases():
    """A block of 50 steps, wider than the band's slack, is found among 150."""
    random, cases = np.random.default_rng(0), flags(60, 1)
    short, block = tuple(random.integers(30, size=100)), tuple(random.integers(30, size=50))
    traces = [short[:40] + block * flag + short[40:] for flag in cases["p"]]
    assert FlowMiner().fit(cases, add_noise(traces, delete=0.1, insert=0.1)).score(cases, traces) == 1


@pytest.mark.parametrize("seed", range(4))
def test_the_graph_predicts_what_the_slot_model_does(seed):
    frame, traces, _ = simulate_graph(400, seed)
    cases, variants, rows = CaseTable(frame), Variants.of(add_noise(traces, delete=0.1)), np.arange(400)
    growth = Growth(cases, TermBins(cases, rows), variants, rows, min_gain=0, min_cases=3)
    assert sum(growth.step() for _ in range(12)) >= 3
    expected = variants.alphabet.read(growth.model.predicted(rows, growth.model.template))
    assert list(simulate(program_graph(slot_program(growth.model, cases)), frame).traces) == list(expected)


@pytest.mark.parametrize("seed", range(30))
def test_a_programs_graph_does_what_the_program_does(seed):
    random, cases = np.random.default_rng(seed), flags(60, 3)

    def block(depth):
        return [
            If(is_set(random.choice(list("pqr"))), block(depth - 1), block(depth - 1))
            if depth and random.random() < 0.6
            else "ab"[random.integers(2)]
            for _ in range(random.integers(3))
        ]

    def run(program, case):
        for item in program:
            yield from (
                run(item.then if case[item.condition.attribute] else item.otherwise, case)
                if isinstance(item, If)
                else item
            )

    program = block(3) + block(3)
    assert list(simulate(program_graph(program), cases).traces) == [
        tuple(run(program, case)) for case in cases.to_dict("records")
    ]


@pytest.mark.parametrize(
    ("log", "consequence", "flowminer"),
    [
        pytest.param("Sepsis", 0.55, 0.57, marks=pytest.mark.long),
        ("Production", 0.30, 0.35),
        ("Billing", 0.82, 0.875),
        pytest.param("Receipt", 0.77, 0.785, marks=pytest.mark.long),
        pytest.param("International", 0.73, 0.765, marks=pytest.mark.long),
    ],
)
def test_the_published_accuracy(public_data, log, consequence, flowminer):
    trials = log_trials({log: load_public(log, public_data / "logs")}, ["consequence", "flowminer"], range(10))
    scores = trials.groupby("method")["NLS"].mean()
    assert scores["ConSequence"] >= consequence
    assert scores["FlowMiner"] >= flowminer
    assert trials.query("method == 'FlowMiner'")["terms"].max() <= 30


def test_growth_is_not_cut_short_where_every_step_paid():
    """On this split all the cases take more steps than any fold, and one product lost its customs step."""
    log = read_log(example_path("workshop.csv"))
    training, _ = random_split(len(log.cases), seed=0)
    flow = FlowMiner().fit(log.cases.iloc[training], log.traces.iloc[training])
    assert flow.score(*simulate_workshop(seed=1)[:2]) > 0.99
