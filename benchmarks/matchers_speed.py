"""The matchers' speed:  python -m benchmarks.matchers_speed

CPU seconds for `match` on two models that are already read. Each matcher has loaded WordNet or its embedding model on
other labels, and each figure is from a single run, so that no label has been seen before, except by earlier pairs of
the same collection. The large models have 300 activities with labels from a small vocabulary, so that every activity
has many plausible partners. No other implementation can be installed as a peer; Leopold et al. report 109 s a pair.
"""

from itertools import pairwise, product

import numpy as np
import pandas as pd

from benchmarks.common import cpu_seconds, publish
from benchmarks.matchers_data import contest_collection
from procmine.core.methods.registry import known_methods, make_method
from procmine.matching.evaluation import score_matchings, summarise_scores
from procmine.matching.folders import LabelledModels
from procmine.matching.learned.learned import LearnedMatcher
from procmine.matching.matcher import Matcher
from procmine.models.model import ProcessModel

ACTIONS = "check/verify create/prepare send/transmit approve/authorise update/revise archive/file sign/endorse"
OBJECTS = "invoice/bill order/order contract/agreement report/report offer/quote claim/claim plan/schedule"
OWNERS = "customer/client supplier/vendor employee/staff project/project travel/trip tax/tax insurance/insurance"


def large_pair(size: int, seed: int = 0) -> LabelledModels:
    """A chain, and a copy in which a third of the words are synonyms and a few neighbours have changed places."""
    random = np.random.default_rng(seed)
    vocabulary = [[entry.split("/") for entry in part.split()] for part in (ACTIONS, OWNERS, OBJECTS)]
    labels = dict(zip(map(str, range(size)), random.permutation(list(product(*vocabulary))), strict=False))
    reworded = {key: " ".join(word[int(random.random() < 1 / 3)] for word in label) for key, label in labels.items()}
    shuffled = map(str, np.argsort(np.arange(size) + random.normal(0, 0.5, size)))
    source = ProcessModel(
        "source", {key: " ".join(label[:, 0]) for key, label in labels.items()}, flows=pairwise(labels)
    )
    target = ProcessModel("target", reworded, flows=pairwise(shuffled))
    return LabelledModels({"source": source, "target": target}, {("source", "target"): {(key, key) for key in labels}})


def measure(matcher, collection: LabelledModels) -> dict:
    found = {}

    def match_each() -> None:
        found.update({pair: matcher.match(*map(collection.models.get, pair)) for pair in collection.gold})

    return {
        "seconds_a_pair": cpu_seconds(match_each, repeats=1) / len(collection.gold),
        "micro_f1": summarise_scores(score_matchings(found, collection.gold))["micro_f1"],
        "share_proven_optimal": np.mean([matching.optimal for matching in found.values()]),
    }


def main() -> None:
    inputs = {name: contest_collection(name) for name in ["admission", "birth"]} | {"300 activities": large_pair(300)}
    warm_up, rows = ProcessModel("warm-up", {"1": "Boil water", "2": "Pour tea"}), []
    for method in known_methods(Matcher):
        matcher = make_method(Matcher, method)
        matcher.match(warm_up, warm_up)
        rows += [
            {"matcher": type(matcher).__name__, "input": name, **measure(matcher, one)} for name, one in inputs.items()
        ]
    fitted = LearnedMatcher().fit(*inputs["birth"])
    rows.append(
        {"matcher": "LearnedMatcher, fitted on birth", "input": "admission", **measure(fitted, inputs["admission"])}
    )
    publish("matchers_speed", pd.DataFrame(rows))


if __name__ == "__main__":
    main()
