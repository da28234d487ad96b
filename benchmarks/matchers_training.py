"""Trains LearnedMatcher's shipped weights:  python -m benchmarks.matchers_training

It uses only procmine's own model-labelled collections, and no public data. Besides each two whole models it makes three
kinds of example, so that the weights do not count on two models covering the same process from start to end: fragments,
edited copies, and models of unrelated domains.
"""

import json
from collections.abc import Iterator
from itertools import combinations

import numpy as np

from benchmarks.common import ROOT
from benchmarks.matchers_data import own_collections
from procmine.matching.folders import LabelledModels
from procmine.matching.learned.classifier import Weights, fit_logistic, log_odds, with_lead
from procmine.matching.learned.consistency import PRECEDENTS
from procmine.matching.learned.features import FEATURES, compare, profiles
from procmine.matching.learned.learned import LearnedMatcher, answer_tables
from procmine.matching.result import pair_mask
from procmine.models.model import ProcessModel

Example = tuple[ProcessModel, ProcessModel, np.ndarray]


def excerpt(model: ProcessModel, kept: np.ndarray) -> ProcessModel:
    return ProcessModel(model.name, model.activities.iloc[kept], model.order[np.ix_(kept, kept)], flows=model.flows)


def stretch(model: ProcessModel, random: np.random.Generator) -> np.ndarray:
    """The positions of some activities in a row."""
    length = random.integers(3, len(model.activities) * 2 // 3 + 1)
    return random.integers(len(model.activities) - length + 1) + np.arange(length)


def edited_copy(model: ProcessModel, random: np.random.Generator) -> Example:
    """Two activities change places, and each side loses a quarter of its activities."""
    origin = np.arange(len(model.activities))
    swapped = random.choice(origin, 2, replace=False)
    origin[swapped] = swapped[::-1]
    activities = model.activities.iloc[origin].set_axis(model.activities.index)
    copy = ProcessModel(model.name, activities, model.order, flows=model.flows)
    ours, theirs = (np.flatnonzero(random.random(len(origin)) < 0.75) for _ in range(2))
    return excerpt(model, ours), excerpt(copy, theirs), np.equal.outer(ours, origin[theirs])


def examples(collections: list[LabelledModels]) -> Iterator[Example]:
    random = np.random.default_rng(0)
    for models, gold in collections:
        for names, pairs in gold.items():
            source, target = map(models.get, names)
            answer = pair_mask(pairs, source, target)
            yield source, target, answer
            for theirs in [np.arange(len(target.activities)), stretch(target, random)]:
                ours = stretch(source, random)
                yield excerpt(source, ours), excerpt(target, theirs), answer[np.ix_(ours, theirs)]
        yield from (edited_copy(model, random) for model in models.values())
    for domains in combinations(collections, 2):
        whole = [random.choice(list(domain.models.values())) for domain in domains]
        for source, target in [whole, [excerpt(model, stretch(model, random)) for model in whole]]:
            yield source, target, np.zeros((len(source.activities), len(target.activities)))


def train(collections: list[LabelledModels]) -> Weights:
    comparisons, answers = [], []
    for source, target, answer in examples(collections):
        comparisons.append(compare(*profiles([source, target])))
        answers.append(np.where(comparisons[-1].barred, np.nan, answer))

    def from_scratch(features: list[dict[str, np.ndarray]]) -> dict[str, float]:
        names = ["bias", *features[0]]
        return fit_logistic(features, answers, dict.fromkeys(names, 0), names)

    evidence = from_scratch([comparison.features for comparison in comparisons])
    # The second model sees the evidence as one number, which keeps each feature's sign as the first model found it.
    second = from_scratch(
        [
            {"evidence": log_odds(one.features, evidence), "lead": with_lead(one, evidence)["lead"]}
            for one in comparisons
        ]
    )
    decision = {name: round(second["evidence"] * evidence[name], 3) for name in FEATURES}
    decision |= {"lead": second["lead"], "bias": round(second["bias"] + second["evidence"] * evidence["bias"], 3)}
    return with_precedents(Weights(evidence, decision | dict.fromkeys(PRECEDENTS, 0)), collections)


def with_precedents(weights: Weights, collections: list[LabelledModels]) -> Weights:
    """Learn what a precedent is usually worth, for users who confirm too few pairs for `fit` to find out."""
    matcher, features, answers = LearnedMatcher(weights=weights), [], []
    for collection in collections:
        models, known = answer_tables(*collection, complete=True)
        features += matcher.training_features(models, known)
        answers += known.values()
    return weights._replace(decision=fit_logistic(features, answers, weights.decision, PRECEDENTS))


if __name__ == "__main__":
    text = json.dumps(train(list(own_collections().values()))._asdict(), indent=2)
    (ROOT / "data" / "matcher" / "weights.json").write_text(text + "\n", encoding="utf-8")
    print(text)
