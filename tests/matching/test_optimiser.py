import math
import time
from itertools import combinations, product

import highspy
import numpy as np
import pytest

from procmine import InputError
from procmine.matching.constraints import HARD, Constraints, relations
from procmine.matching.solving import optimiser
from procmine.matching.solving.optimiser import select_pairs

RULES = ["weak_order", "strict_order", "exclusiveness", "strict_exclusive", "strict_reversed"]


def broken_rules(first, second, orders):
    """The paper's formulas, grounded literally in both directions and for both models."""
    broken = set()
    for (a, b), (i, j) in product([(first, second), (second, first)], [(0, 1), (1, 0)]):
        weak = [order[a[side], b[side]] for side, order in enumerate(orders)]
        back = [order[b[side], a[side]] for side, order in enumerate(orders)]
        strict = [there and not again for there, again in zip(weak, back, strict=True)]
        exclusive = [not there and not again for there, again in zip(weak, back, strict=True)]
        holds = [
            weak[i] and not weak[j],
            strict[i] and not strict[j],
            exclusive[i] and not exclusive[j],
            strict[i] and exclusive[j],
            strict[i] and back[j] and not weak[j],
        ]
        broken |= {rule for rule, is_broken in zip(RULES, holds, strict=True) if is_broken}
    return broken


def worth(pairs, weights, orders, constraints):
    total = sum(weights[pair] for pair in pairs)
    for first, second in combinations(pairs, 2):
        if first[0] == second[0]:
            total -= constraints.cardinality_penalty if constraints.cardinality in ("1:1", "n:1") else 0
        elif first[1] == second[1]:
            total -= constraints.cardinality_penalty if constraints.cardinality in ("1:1", "1:n") else 0
        else:
            total -= sum(getattr(constraints, rule) for rule in broken_rules(first, second, orders))
    return total


def solve(weights, orders, constraints, time_limit=10):
    selection = select_pairs(weights, *map(relations, orders), constraints.penalties(), time_limit)
    return [tuple(pair) for pair in np.argwhere(selection.chosen)], selection.optimal


@pytest.mark.parametrize("poor_start", [False, True])
@pytest.mark.parametrize("seed", range(30))
def test_the_answer_is_the_best_of_all_subsets(seed, poor_start, monkeypatch):
    if poor_start:  # Otherwise the search would hide a wrong integer program.
        monkeypatch.setattr(optimiser, "_tabu_search", lambda candidates: np.zeros(len(candidates), bool))
    random = np.random.default_rng(seed)
    orders = [random.random((4, 4)) < 0.5 for _ in range(2)]
    weights = np.zeros((4, 4))
    weights.flat[random.choice(16, 8, replace=False)] = random.random(8)
    constraints = Constraints(
        cardinality=["1:1", "1:n", "n:1", "n:m"][seed % 4],
        cardinality_penalty=random.choice([0.2, HARD]),
        **{rule: random.choice([0, 0, 0.1, 0.3, HARD]) for rule in RULES},
    )
    candidates = [tuple(pair) for pair in np.argwhere(weights)]
    best = max(worth(pairs, weights, orders, constraints) for n in range(9) for pairs in combinations(candidates, n))
    pairs, optimal = solve(weights, orders, constraints)
    assert optimal
    assert worth(pairs, weights, orders, constraints) == pytest.approx(best)


@pytest.mark.parametrize(("size", "time_limit"), [(14, 0), (14, 0.001), (80, 10)])
def test_an_unfinished_solve_is_feasible_and_not_called_optimal(size, time_limit):
    random = np.random.default_rng(0)
    orders = [random.random((size, size)) < 0.5 for _ in range(2)]
    weights, constraints = random.random((size, size)), Constraints(weak_order=0.1)
    pairs, optimal = solve(weights, orders, constraints, time_limit)
    assert not optimal
    assert worth(pairs, weights, orders, constraints) > 2


def test_a_busy_machine_gives_the_same_answer(monkeypatch):
    random = np.random.default_rng(1)
    orders = [random.random((4, 4)) < 0.5 for _ in range(2)]
    problem = random.random((4, 4)), orders, Constraints(weak_order=0.3), 0.2
    quiet, run = solve(*problem), highspy.Highs.run

    def run_after_a_wait(solver):
        waits = iter([0.3])
        solver.cbMipInterrupt.subscribe(lambda _: time.sleep(next(waits, 0)))
        return run(solver)

    monkeypatch.setattr(highspy.Highs, "run", run_after_a_wait)
    assert quiet[1] and solve(*problem) == quiet


def test_forced_pairs_stay_and_their_rivals_go():
    weights = np.array([[math.inf, math.inf, 0.9], [0.9, 0, 0.1]])
    pairs, _ = solve(weights, [np.zeros((2, 2)), np.zeros((3, 3))], Constraints())
    assert pairs == [(0, 0), (0, 1), (1, 2)]


@pytest.mark.parametrize("options", [{"cardinality": "2:2"}, {"weak_order": -1}, {"strict_order": math.nan}])
def test_bad_constraints_are_refused(options):
    with pytest.raises(InputError, match=next(iter(options))):
        Constraints(**options)


@pytest.mark.parametrize("seed", range(20))
def test_bounds_give_the_best_of_the_subsets_within_them(seed):
    random = np.random.default_rng(seed)
    orders, weights = [random.random((4, 4)) < 0.5 for _ in range(2)], np.zeros((4, 4))
    weights.flat[random.choice(16, 7, replace=False)] = random.random(7)
    most, fewest = int(random.integers(1, 4)), int(random.integers(0, 4))
    constraints = Constraints(
        cardinality=["1:1", "1:n"][seed % 2], weak_order=0.6, max_sources=most, min_targets=fewest
    )

    def within(pairs):
        return len({pair[0] for pair in pairs}) <= most and len({pair[1] for pair in pairs}) >= fewest

    def bounded():
        return select_pairs(weights, *map(relations, orders), constraints.penalties(), 10, constraints.bounds).chosen

    subsets = (pairs for n in range(8) for pairs in combinations(map(tuple, np.argwhere(weights)), n))
    best = max((worth(pairs, weights, orders, constraints) for pairs in filter(within, subsets)), default=-math.inf)
    if best == -math.inf:
        with pytest.raises(InputError, match="Loosen the bounds"):
            bounded()
    else:
        pairs = list(map(tuple, np.argwhere(bounded())))
        assert within(pairs) and worth(pairs, weights, orders, constraints) == pytest.approx(best)
