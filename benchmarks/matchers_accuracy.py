"""The matchers' accuracy:  python -m benchmarks.matchers_accuracy

The public collections are admission and birth, from the Process Model Matching Contest 2015 (Antunes et al., EMISA
2015), whose organisers labelled the gold standard. Pairs of element ids are compared.

- "New domain" is LearnedMatcher as shipped. Its weights saw only procmine's own model-labelled collections.
- "New models" is `fit` on the gold standard among the seven other models, once for each two models.
- On procmine's own collections, the weights are trained again without the third of them that is scored.

No figure here is from a sealed test set. LearnedMatcher's features, cut-off and penalties were chosen while watching
all these collections, and MarkovMatcher's threshold and penalty while watching admission.
"""

from collections.abc import Iterator

import pandas as pd

from benchmarks.common import publish
from benchmarks.matchers_data import contest_collection, own_collections
from benchmarks.matchers_training import train
from procmine.core.methods.registry import make_method
from procmine.matching.baselines.lookup import LookupMatcher
from procmine.matching.evaluation import score_matchings, summarise_scores
from procmine.matching.folders import LabelledModels
from procmine.matching.learned.learned import LearnedMatcher
from procmine.matching.markov.markov import MarkovMatcher
from procmine.matching.matcher import Matcher
from procmine.matching.study.experiments import (
    as_in_the_paper,
    compare_matchers,
    constraint_variants,
    relative_strengths,
)

CONTEST_WINNERS = {"admission": "AML", "birth": "OPBOT"}
FOLDS = 3


def one_by_one(matcher, collection: LabelledModels) -> dict:
    return {pair: matcher.match(*map(collection.models.get, pair)) for pair in collection.gold}


def without_training(collection: LabelledModels, learned: LearnedMatcher) -> Iterator[tuple[str, dict]]:
    for name in ["equal", "syntactic", "markov"]:
        matcher = make_method(Matcher, name)
        yield type(matcher).__name__, matcher.match_all(collection.models, pairs=collection.gold)
    yield "LearnedMatcher, new domain, match", one_by_one(learned, collection)
    yield "LearnedMatcher, new domain, match_all", learned.match_all(collection.models, pairs=collection.gold)


def on_new_models(collection: LabelledModels) -> Iterator[tuple[str, dict]]:
    looked_up, alone, together = {}, {}, {}
    for pair in collection.gold:
        others = {names: gold for names, gold in collection.gold.items() if set(names).isdisjoint(pair)}
        looked_up |= LookupMatcher().fit(collection.models, others).match_all(collection.models, pairs=[pair])
        matcher = LearnedMatcher().fit(collection.models, others)
        alone[pair] = matcher.match(*map(collection.models.get, pair))
        together |= matcher.match_all(collection.models, pairs=[pair])
    yield "LookupMatcher, new models", looked_up
    yield "LearnedMatcher, new models, match", alone
    yield "LearnedMatcher, new models, match_all", together


def rows(name: str, collection: LabelledModels, answers) -> list[dict]:
    return [
        {"collection": name, "method": method, **summarise_scores(score_matchings(found, collection.gold))}
        for method, found in answers
    ]


def main() -> None:
    public = []
    for name, winner in CONTEST_WINNERS.items():
        collection = contest_collection(name)
        published = contest_collection(name, f"published/{winner}").gold
        answers = [(f"Best in the contests ({winner})", published), *without_training(collection, LearnedMatcher())]
        paper = as_in_the_paper(MarkovMatcher()).match_all(collection.models, pairs=collection.gold)
        answers.insert(3, ("MarkovMatcher, as in the paper", paper))
        public += rows(name, collection, [*answers, *on_new_models(collection)])
    publish("matchers_accuracy", pd.DataFrame(public))

    own, held_out = own_collections(), []
    for fold in range(FOLDS):
        scored = list(own)[fold::FOLDS]
        matcher = LearnedMatcher(weights=train([collection for name, collection in own.items() if name not in scored]))
        for name in scored:
            held_out += rows(name, own[name], without_training(own[name], matcher))
    by_domain = pd.DataFrame(held_out).pivot_table("micro_f1", "collection", "method", sort=False).sort_index()
    by_domain.loc["mean"] = by_domain.mean()
    publish("matchers_own_collections", by_domain.reset_index())

    admission = contest_collection("admission")
    study, _ = compare_matchers(constraint_variants(MarkovMatcher()), admission)
    publish("matchers_constraints", study.drop(columns="seconds").reset_index())
    _, scores = compare_matchers(
        {"Markov": MarkovMatcher(), "ICoP-style": make_method(Matcher, "syntactic")}, admission
    )
    publish("matchers_strengths", relative_strengths(scores, admission)[1].reset_index())


if __name__ == "__main__":
    main()
