"""Larger collections, made from procmine's own, on which the Harmoniser was developed.

Each model is an edited copy of a model-written one. People draw the line between same and different in different
places, so there are three kinds of gold standard. A `plain` one keeps the tags. A `strict` one leaves out some steps
and some wordings altogether. A `coarse` one treats neighbouring steps as one.
"""

from itertools import pairwise
from random import Random

from benchmarks.matchers_data import labelled, own_tagged_models
from procmine.matching.folders import LabelledModels
from procmine.models.model import ProcessModel

GOLD_KINDS = ["plain", "strict", "coarse"]


def simulated_collection(domain: str, gold: str = "plain", size: int = 9, seed: int = 0) -> LabelledModels:
    random, originals = Random(f"{domain} {gold} {seed}"), list(own_tagged_models()[domain].values())
    steps = [(label, tags[key]) for model, tags in originals for key, label in model.activities["label"].items()]
    all_tags = list(dict.fromkeys(tag for _, tags in steps for tag in sorted(tags)))
    meaning = {tag: tag for tag in all_tags}
    if gold == "strict":
        meaning = {tag: tag for tag in all_tags if random.random() < 0.65}
    if gold == "coarse":
        for first, second in pairwise(all_tags):
            meaning[second] = meaning[first] if random.random() < 0.35 else second
    ignored = {label for label, _ in steps if gold == "strict" and random.random() < 0.2}
    nouns = sorted({label.split()[-1] for label, _ in steps})
    models = {}
    for number in range(size):
        model, tags = originals[number % len(originals)]
        kept = [place for place in range(len(model.order)) if random.random() < 0.9]
        activities, meanings = model.activities.iloc[kept].copy(), {}
        for key, label in activities["label"].items():
            if number >= len(originals) and tags[key] and random.random() < 0.6:
                label = random.choice([other for other, its_tags in steps if its_tags == tags[key]])
            known = label not in ignored and random.random() < 0.96
            meanings[key] = {meaning[tag] for tag in tags[key] if known and tag in meaning}
            if number >= len(originals) and random.random() < 0.5:
                verb, *rest = label.split()
                label = random.choice([" ".join([*rest, verb.lower()]), f"{label} ({random.choice(nouns)})"])
            activities.loc[key, "label"] = label
        name = f"site {number + 1}"
        models[name] = ProcessModel(name, activities, model.order[kept][:, kept], flows=model.flows), meanings
    return labelled(models)
