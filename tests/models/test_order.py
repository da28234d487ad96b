"""The weak order against answers that share no code with it."""

from collections import Counter
from itertools import combinations, permutations, product
from random import Random

import numpy as np
import pytest

from benchmarks.models_random import random_tree
from procmine import read_model
from procmine.models import order
from procmine.models.concurrency import behaviour_from_pairs
from procmine.models.formats.trees import Block, Leaf
from procmine.models.formats.writing import write_tree
from procmine.models.model import Activity
from procmine.models.net import Net, Transition
from procmine.models.order import behaviour, behaviour_from_markings


def pairs_of(model):
    ids = model.activities.index
    return {(ids[first], ids[second]) for first, second in np.argwhere(model.order)}


def exhaustive(start, successors, limit=3000):
    """The ordered pairs and the activities that occur, from every (marking, history). None if there are too many."""
    seen, pairs, occurring = {(start, frozenset())}, set(), set()
    waiting = list(seen)
    while waiting:
        marking, history = waiting.pop()
        for activity, following in successors(Counter(dict(marking))):
            occurred = set() if activity is None else {activity}
            pairs |= set(product(history, occurred))
            occurring |= occurred
            if (state := (frozenset((+following).items()), history | occurred)) not in seen:
                seen.add(state)
                waiting.append(state)
        if len(seen) > limit:
            return None
    return pairs, occurring


def random_net(random):
    places = range(random.randint(3, 7))

    def some(*sizes):
        return {place: random.choice([1] * 7 + [2]) for place in random.sample(places, random.choice(sizes))}

    steps = [
        Transition(
            some(1, 1, 1, 2),
            some(0, 1, 1, 1, 2),
            random.choice([None, None, 0, 1, 2, 3, 4]),
            frozenset(some(0, 0, 0, 0, 0, 2)),
            frozenset(some(0, 0, 0, 0, 0, 1)),
        )
        for _ in range(random.randint(3, 8))
    ]
    return Net(steps, some(1, 2, 3), 5)


def test_random_nets_agree_with_exhaustive_exploration():
    random, informative = Random(0), 0
    for _ in range(600):
        net = random_net(random)

        def successors(marking, net=net):
            for step in net.transitions:
                if marking >= Counter(step.takes) and not any(marking[place] for place in step.awaits_empty):
                    left = {p: count for p, count in (marking - Counter(step.takes)).items() if p not in step.clears}
                    yield step.activity, Counter(left) + Counter(step.gives)

        if answer := exhaustive(frozenset(net.marking.items()), successors, limit=300):
            assert set(map(tuple, np.argwhere(behaviour(net).weak_order()))) == answer[0], net
            assert set(map(tuple, np.argwhere(behaviour_from_pairs(net).weak_order()))) >= answer[0], net
            informative += bool(answer[0])
    assert informative > 150


def random_graph(random):
    """Tasks and gateways, wired with no regard for blocks."""
    kinds = ["startEvent", *random.choices(["task"] * 4 + ["exclusiveGateway", "parallelGateway"] * 2, k=8)]
    flows = [(random.randrange(max(0, node - 2), node), node) for node in range(1, len(kinds))]
    flows += [(random.randrange(1, len(kinds)), random.randrange(1, len(kinds))) for _ in range(random.randint(0, 3))]
    return kinds, flows


def test_random_bpmn_graphs_agree_with_exhaustive_exploration(tmp_path):
    random, compared = Random(1), 0
    for _ in range(250):
        kinds, flows = random_graph(random)

        def successors(marking, kinds=kinds, flows=flows):
            for node, kind in enumerate(kinds[1:], 1):
                inputs, outputs = ([n for n, flow in enumerate(flows) if flow[end] == node] for end in (1, 0))
                for taken in [inputs] if kind == "parallelGateway" else [[flow] for flow in inputs]:
                    for given in [[flow] for flow in outputs] if kind == "exclusiveGateway" and outputs else [outputs]:
                        if marking >= Counter(taken):
                            yield f"n{node}" if kind == "task" else None, marking - Counter(taken) + Counter(given)

        answer = exhaustive(frozenset((n, 1) for n, flow in enumerate(flows) if flow[0] == 0), successors, limit=400)
        if "task" not in kinds or not answer:
            continue
        nodes = "".join(f'<{kind} id="n{n}" name="{"Task" * (kind == "task")}"/>' for n, kind in enumerate(kinds))
        arrows = "".join(f'<sequenceFlow sourceRef="n{source}" targetRef="n{target}"/>' for source, target in flows)
        (file := tmp_path / "graph.bpmn").write_text(f"<definitions><process>{nodes}{arrows}</process></definitions>")
        model = read_model(file)
        if len(answer[1]) == kinds.count("task"):
            assert pairs_of(model) == answer[0], (kinds, flows)
            compared += 1
        else:  # A deadlock is read leniently, and the model says so.
            assert pairs_of(model) >= answer[0] and model.notes, (kinds, flows)
    assert compared > 100


def order_of_tree(tree):
    """The activities of a tree and their weak order, from the meaning of its operators."""
    if isinstance(tree, Leaf):
        return [tree.id], set()
    parts = [order_of_tree(part) for part in tree.parts]
    groups, pairs = [ids for ids, _ in parts], set().union(*(pairs for _, pairs in parts))
    ordered = {"sequence": combinations(groups, 2), "xor": [], "loop": product(groups, groups)}
    for first, second in ordered.get(tree.operator, permutations(groups, 2)):
        pairs |= set(product(first, second))
    return [key for ids in groups for key in ids], pairs


@pytest.mark.parametrize("suffix", [".bpmn", ".pnml", ".epml"])
@pytest.mark.parametrize("method", ["markings", "pairs"])
def test_each_method_is_exact_on_nested_blocks(tmp_path, monkeypatch, suffix, method):
    if method == "pairs":
        monkeypatch.setattr(order, "behaviour_from_markings", lambda net: None)
    random = Random(2)
    operators = ["sequence", "sequence", "xor", "and", "loop"] + ["or"] * (suffix != ".pnml")
    for _ in range(50):
        tree = random_tree(random, random.randint(2, 40 if method == "pairs" else 9), operators)
        write_tree(file := tmp_path / f"tree{suffix}", tree)
        model = read_model(file)
        assert pairs_of(model) == order_of_tree(tree)[1], tree
        assert len(model.notes) == (method == "pairs")


@pytest.mark.parametrize("operator", ["and", "or"])
def test_a_hundred_concurrent_branches(tmp_path, operator):
    def leaf(key):
        return Leaf(key, Activity(key))

    branches = [Block("sequence", [leaf(f"a{number}"), leaf(f"b{number}")]) for number in range(100)]
    tree = Block("sequence", [leaf("first"), Block(operator, branches), leaf("last")])
    write_tree(file := tmp_path / "wide.bpmn", tree)
    assert pairs_of(read_model(file)) == order_of_tree(tree)[1]


def test_an_unbounded_net():
    produce = Transition({"open": 1}, {"open": 1, "stock": 1}, 0)
    close = Transition({"open": 1}, {"closed": 1}, 1)
    ship = Transition({"closed": 1, "stock": 1}, {"closed": 1}, 2)
    net = Net([produce, close, ship], {"open": 1}, 3)
    assert behaviour_from_markings(net) is None
    assert behaviour(net).weak_order().astype(int).tolist() == [[1, 1, 1], [0, 0, 1], [0, 0, 1]]
