"""The cover and the code lengths, against computations that share nothing with them."""

import math
from collections import Counter, defaultdict

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from procmine.logs.case_table import CaseTable
from procmine.logs.variants import Alphabet, Variants, pack
from procmine.rules.conditions import DecisionList, Rule, Term, integer_bits, joined
from procmine.sequences.consequence.cover import EMIT, FREE, MISS, SKIP, Coverer, wire
from procmine.sequences.consequence.detours import Rerouter
from procmine.sequences.consequence.encoding import (
    cover_bits,
    description_length,
    rule_bits,
    structure_bits,
)
from procmine.sequences.graph.graph import EventFlowGraph, Routing


def cover(graph, words, allowed=None):
    return Coverer(words).cover(graph, allowed)


def random_problem(seed):
    random = np.random.default_rng(seed)
    size = int(random.integers(2, 10))
    codes = [0, *random.integers(0, 4, size - 2), 0]  # A 0 in between is a junction.
    edges = {(node, int(random.integers(node + 1, size))) for node in range(size - 1) for _ in range(2)}
    words = ["".join(map(chr, random.integers(1, 5, random.integers(0, 9)))) for _ in range(70)]
    return codes, sorted(edges), words


def fewest_errors(codes, edges, word):
    states = nx.DiGraph()
    for position in range(len(word) + 1):
        for node, target in edges:
            states.add_edge((node, position), (target, position), weight=int(codes[target] != 0))
            if position < len(word):
                states.add_edge((node, position), (node, position + 1), weight=1)
                if codes[target] == ord(word[position]):
                    states.add_edge((node, position), (target, position + 1), weight=0)
    return nx.shortest_path_length(states, (0, 0), (len(codes) - 1, len(word)), "weight")


def moves_of(covers, word):
    own = covers.word == word
    return list(zip(covers.node[own], covers.move[own], covers.choice[own], strict=True))


def decode(graph, moves):
    node, letters = 0, ""
    for where, move, choice in moves:
        assert where == node
        if move == MISS:
            letters += chr(choice)
        else:
            assert graph.starts[node] <= choice < graph.starts[node + 1]
            node = graph.targets[choice]
            letters += chr(graph.codes[node]) * bool(move == EMIT and graph.codes[node])
    assert node == len(graph.codes) - 1
    return letters


@pytest.mark.parametrize("seed", range(25))
def test_the_cover_is_lossless_and_a_shortest_path(seed):
    codes, edges, words = random_problem(seed)
    graph = wire(codes, edges)
    covers = cover(graph, pack(words))
    for number, word in enumerate(words):
        moves = moves_of(covers, number)
        assert decode(graph, moves) == word
        assert sum(move != EMIT for _, move, _ in moves) == fewest_errors(codes, edges, word)


@pytest.mark.parametrize("seed", range(10))
def test_covering_again_only_what_lost_an_edge_gives_the_same_covers(seed):
    codes, edges, words = random_problem(seed)
    graph, coverer = wire(codes, edges), Rerouter(pack(words * 8))  # Enough for several batches
    for edge, (node, _) in enumerate(edges):
        if graph.starts[node + 1] - graph.starts[node] > 1:
            _, covers = coverer.without(graph, coverer.cover(graph), edge)
            afresh = cover(wire(codes, edges[:edge] + edges[edge + 1 :]), pack(words))
            assert all(moves_of(covers, word + 490) == moves_of(afresh, word) for word in range(len(words)))


@pytest.mark.parametrize("seed", range(4))
def test_a_long_words_detour_is_lossless_and_nearly_always_as_good_as_a_new_cover(seed):
    random, size = np.random.default_rng(seed), 300
    codes = [0, *random.integers(0, 20, size - 2), 0]
    bypasses = {(node, min(node + int(random.integers(2, 6)), size - 1)) for node in range(0, size - 2, 3)}
    edges = sorted({(node, node + 1) for node in range(size - 1)} | bypasses)
    noisy = [np.where(random.random(size) < 0.1, random.integers(1, 20, size), codes) for _ in range(6)]
    words = ["".join(chr(code) for code in word if code and random.random() < 0.9) for word in noisy]
    graph, coverer, excess = wire(codes, edges), Rerouter(pack(words)), []
    for edge, (node, _) in enumerate(edges):
        if graph.starts[node + 1] - graph.starts[node] > 1:
            smaller, covers = coverer.without(graph, coverer.cover(graph), edge)
            assert [decode(smaller, moves_of(covers, word)) for word in range(len(words))] == words
            excess.append((covers.move != EMIT).sum() - (coverer.cover(smaller).move != EMIT).sum())
    assert min(map(len, words)) > 200
    assert min(excess) == 0
    assert np.mean(excess) < 0.1


@pytest.mark.parametrize("seed", range(10))
def test_a_cover_obeys_each_cases_own_rules(seed):
    codes, edges, words = random_problem(seed)
    random, allowed = np.random.default_rng(seed), np.full((len(words), len(codes)), FREE)
    for row in allowed:
        for node, target in random.permutation(edges)[:3]:
            row[node] = target
    covers = cover(wire(codes, edges), pack(words), allowed)
    for number, word in enumerate(words):
        open_edges = [(node, target) for node, target in edges if allowed[number, node] in (FREE, target)]
        assert sum(move != EMIT for _, move, _ in moves_of(covers, number)) == fewest_errors(codes, open_edges, word)


@pytest.mark.parametrize("seed", range(10))
def test_code_lengths_equal_sending_symbol_by_symbol(seed):
    codes, edges, words = random_problem(seed)
    graph, counts = wire(codes, edges), np.random.default_rng(seed).integers(1, 4, len(words))
    covers, used, bits = cover(graph, pack(words)), defaultdict(Counter), 0.0
    for number in np.repeat(np.arange(len(words)), counts):
        for node, move, choice in moves_of(covers, number):
            choices = 4 if move == MISS else sum(source == node for source, _ in edges)
            for stream, symbol, size in (("moves", move, 3), (move, choice, choices)):
                seen = used[node, stream]
                bits -= math.log2((seen[symbol] + 0.5) / (seen.total() + 0.5 * size))
                seen[symbol] += 1
    assert cover_bits(graph, covers, counts, 4, np.zeros(len(codes), bool)) == pytest.approx(bits)


def test_model_lengths_follow_the_formulas():
    assert integer_bits(1) == pytest.approx(math.log2(2.865064))
    assert integer_bits(16) == pytest.approx(math.log2(2.865064) + 4 + 2 + 1)
    expected = integer_bits(6) + 5 * 3 + math.log2(26) + math.log2(math.comb(25, 7))
    assert structure_bits(5, 7, 8) == pytest.approx(expected)

    cases = CaseTable(pd.DataFrame({"color": list("rrggbb"), "size": [1, 2, 3, 4, 5, 5]}))
    condition = joined("and", Term("color", "=", "r"), Term("size", ">", 1.5))
    graph = EventFlowGraph([None, "a", None], [[1, 2], [2], []], {0: DecisionList([Rule(condition, 1), Rule(None, 2)])})
    color, size = math.log2(3 * 2 * 3), math.log2(3 * 2 * 4) + 1
    assert rule_bits(graph, cases) == pytest.approx(integer_bits(2) + integer_bits(2) + color + size + 2)


def test_figure_1_of_the_paper():
    """x = (red, 1.4) and y = a d b c: emit a, miss d, emit b and c, skip b, end."""
    graph = EventFlowGraph(
        labels=[None, "a", "c", "b", "c", "e", "b", None],
        successors=[[1, 2], [2, 3], [3], [4, 5], [6], [6], [7], []],
        routers={
            0: DecisionList([Rule(Term("color", "=", "red"), 1), Rule(None, 2)]),
            3: DecisionList([Rule(Term("size", ">", 1.2), 4), Rule(None, 5)]),
        },
    )
    cases = CaseTable({"color": "red", "size": 1.4})
    variants = Variants.of(["adbc"], Alphabet("abcde"))
    allowed = Routing(graph, cases).next_nodes(np.arange(1)).T
    allowed[0, 1] = FREE
    wiring = wire(graph.codes(variants.alphabet), graph.edges)
    covers = cover(wiring, variants.packed, allowed)
    assert covers.move.tolist() == [EMIT, MISS, EMIT, EMIT, SKIP, EMIT]
    assert covers.node.tolist() == [0, 1, 1, 3, 4, 6]
    # Five first moves at a node, a second move after a miss, d among five events, and b among two successors.
    expected = 5 * math.log2(3) + math.log2(2.5 / 0.5) + math.log2(5) + 1
    assert description_length(graph, cases, variants).data == pytest.approx(expected)
