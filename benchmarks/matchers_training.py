"""Trains LearnedMatcher's shipped weights:  python -m benchmarks.matchers_training

It uses only procmine's own model-labelled collections, and no public data. Besides each two whole models it makes
harder examples, so that the weights do not count on two models covering the same process in the same order: fragments,
models with a loop or with steps in another order, edited copies, and models of unrelated domains.
"""

import json
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from benchmarks.common import ROOT
from benchmarks.matchers_data import own_collections
from procmine.matching.folders import LabelledModels
from procmine.matching.learned.classifier import Weights, fit_logistic, with_context, with_lead
from procmine.matching.learned.consistency import PRECEDENTS
from procmine.matching.learned.features import compare, profiles
from procmine.matching.learned.learned import LearnedMatcher, answer_tables
from procmine.matching.result import pair_mask
from procmine.models.model import ProcessModel

Example = tuple[ProcessModel, ProcessModel, np.ndarray]
EVIDENCE = ["similarity", "same_words", "distance", "order", "neighbours", "lane_conflict"]
EVERY_ROUND = ["contrast", "same_action", "same_end", "lane_conflict", "overlap", "wording", "crowding"]
FIRST_ROUND = [*EVERY_ROUND, "lead", "distance", "order", "neighbours"]
STRETCHES = ["stretch", "stretch_subject", "stretch_wording", "split", "elsewhere", "both_taken", "taken_alone"]
LATER_ROUNDS = [*EVERY_ROUND, *STRETCHES, "similarity", "same_words", "outranked", "in_step", "order_fit", "shift"]


def excerpt(model: ProcessModel, kept: np.ndarray) -> ProcessModel:
    return ProcessModel(model.name, model.activities.iloc[kept], model.order[np.ix_(kept, kept)], flows=model.flows)


def stretch(model: ProcessModel, random: np.random.Generator) -> np.ndarray:
    """The positions of some activities in a row."""
    length = random.integers(3, len(model.activities) * 2 // 3 + 1)
    return random.integers(len(model.activities) - length + 1) + np.arange(length)


def rearranged(model: ProcessModel, origin: np.ndarray) -> ProcessModel:
    """The same flows, with the activities in other places."""
    activities = model.activities.iloc[origin].set_axis(model.activities.index)
    return ProcessModel(model.name, activities, model.order, flows=model.flows)


def edited_copy(model: ProcessModel, random: np.random.Generator) -> Example:
    """Two activities change places, and each side loses a quarter of its activities."""
    origin = np.arange(len(model.activities))
    swapped = random.choice(origin, 2, replace=False)
    origin[swapped] = swapped[::-1]
    ours, theirs = (np.flatnonzero(random.random(len(origin)) < 0.75) for _ in range(2))
    return excerpt(model, ours), excerpt(rearranged(model, origin), theirs), np.equal.outer(ours, origin[theirs])


def looped(model: ProcessModel, random: np.random.Generator) -> ProcessModel:
    """Some activities in a row can be done again."""
    again, order, ids = stretch(model, random), model.order.copy(), model.activities.index
    order[np.ix_(again, again)] = True
    return ProcessModel(model.name, model.activities, order, flows=[*model.flows, (ids[again[-1]], ids[again[0]])])


def variation(example: Example, kind: int, random: np.random.Generator) -> Example:
    source, target, answer = example
    if kind == 0:
        return looped(source, random), target, answer
    if kind == 1:
        start, middle, end = np.sort(random.choice(len(answer) + 1, 3, replace=False))
        origin = np.r_[:start, middle:end, start:middle, end : len(answer)]
        return rearranged(source, origin), target, answer[origin]
    ours, theirs = stretch(source, random), stretch(target, random) if kind == 2 else np.arange(len(target.order))
    return excerpt(source, ours), excerpt(target, theirs), answer[np.ix_(ours, theirs)]


def whole_examples(collections: list[LabelledModels]) -> Iterator[Example]:
    for models, gold in collections:
        for names, pairs in gold.items():
            source, target = map(models.get, names)
            yield source, target, pair_mask(pairs, source, target)


def harder_examples(collections: list[LabelledModels]) -> Iterator[Example]:
    random = np.random.default_rng(0)
    yield from (variation(example, number % 4, random) for number, example in enumerate(whole_examples(collections)))
    for ours, theirs in pairwise(collections):
        yield from (edited_copy(model, random) for model in list(ours.models.values())[:3])
        whole = [random.choice(list(domain.models.values())) for domain in (ours, theirs)]
        for source, target in [whole, [excerpt(model, stretch(model, random)) for model in whole]]:
            yield source, target, np.zeros((len(source.activities), len(target.activities)))


def train(collections: list[LabelledModels]) -> Weights:
    examples = [*whole_examples(collections), *harder_examples(collections)]
    read = [profiles([source, target]) for source, target, _ in examples]
    comparisons = [compare(*both) for both in read]
    answers = [np.where(one.barred, np.nan, answer) for one, (*_, answer) in zip(comparisons, examples, strict=True)]

    def fitted(names: list[str]) -> dict[str, float]:
        free = ["bias", *names]
        return fit_logistic([one.features for one in comparisons], answers, dict.fromkeys(free, 0), free)

    evidence = fitted(EVIDENCE)
    comparisons, rounds = [with_lead(one, evidence) for one in comparisons], []
    for names in (FIRST_ROUND, LATER_ROUNDS):
        rounds.append(fitted(names))
        comparisons = [with_context(*both, one, rounds[-1]) for both, one in zip(read, comparisons, strict=True)]
    decision = fitted(LATER_ROUNDS) | dict.fromkeys(PRECEDENTS, 0)
    return with_precedents(Weights(evidence, decision, rounds), collections)


def with_precedents(weights: Weights, collections: list[LabelledModels]) -> Weights:
    """Learn what a precedent is usually worth, for users who confirm too few pairs for `fit` to find out."""
    matcher, features, answers = LearnedMatcher(weights=weights), [], []
    for collection in collections[::2]:  # Half of them are enough for two weights.
        models, known = answer_tables(*collection, complete=True)
        features += matcher.training_features(models, known)
        answers += known.values()
    return weights._replace(decision=fit_logistic(features, answers, weights.decision, PRECEDENTS))


if __name__ == "__main__":
    text = json.dumps(train(list(own_collections().values()))._asdict(), indent=2)
    (ROOT / "data" / "matcher" / "weights.json").write_text(text + "\n", encoding="utf-8")
    print(text)
