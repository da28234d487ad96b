"""How often a search finds a related model:  python -m benchmarks.matchers_search

One repository holds the 36 targets of the contest's asset collection, its admission and birth models, and the vendors'
BPMN files. A query is never found by itself. Related are: for an asset source, its own target (and any with the same
labels); for an admission or birth model, the others of its collection; for a reference model, the vendors' exports of
it. A tie with an unrelated model counts as lost.

The score was developed on stretches of procmine's own models: related to a stretch is the stretch of another model
that covers the same steps in other words. The asset queries were watched too.
"""

from collections.abc import Iterator
from itertools import permutations
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer

from benchmarks.common import DATA, publish
from benchmarks.matchers_data import own_tagged_models
from benchmarks.matchers_training import excerpt
from procmine import ModelIndex, ProcessModel, read_model, read_models


class Query(NamedTuple):
    kind: str
    model: ProcessModel
    related: set[str]
    hidden: set[str]  # Models of the repository that are left out of its ranking


def readable(folder: Path) -> dict[str, ProcessModel]:
    skipped = ModelIndex(folder, embedding_model=None).skipped
    return {file.stem: read_model(file) for file in sorted(folder.glob("*.bpmn")) if file.name not in skipped}


def public_trial() -> tuple[dict[str, ProcessModel], list[Query]]:
    cases = sorted((DATA / "matching" / "asset2015" / "models").iterdir())
    models = {case.name: read_model(case / "target-model.epml") for case in cases}
    labels = {name: set(model.activities["label"]) for name, model in models.items()}
    queries = [
        Query(
            "asset",
            read_model(case / "source-model.epml"),
            {n for n in labels if labels[n] == labels[case.name]},
            set(),
        )
        for case in cases
    ]
    for kind in ["admission", "birth"]:
        models |= (family := read_models(DATA / "matching" / f"{kind}2015" / "models"))
        queries += [Query(kind, model, set(family) - {name}, {name}) for name, model in family.items()]
    models |= (vendors := readable(DATA / "bpmn" / "vendors"))
    for name, model in readable(DATA / "bpmn" / "reference").items():
        if exports := {export for export in vendors if f"__{name}-" in export}:
            queries.append(Query("vendors", model, exports, set()))
    return models, queries


def own_trials() -> Iterator[tuple[dict[str, ProcessModel], list[Query]]]:
    """Each repository has the thirds of one model of each of six domains; the thirds of another are the queries."""
    used = ["hiring", "maintenance", "permits", "purchasing", "support", "travel"]
    domains = {domain: tagged for domain, tagged in own_tagged_models().items() if domain in used}
    for indexed, asking in permutations(range(4), 2):
        models, queries = {}, []
        for domain, tagged in domains.items():
            ours, theirs = (_thirds(*list(tagged.values())[number]) for number in (asking, indexed))
            models |= {f"{domain} {number}": model for number, (model, _) in enumerate(theirs)}
            for model, tags in ours:
                shared = [len(tags & its_tags) for _, its_tags in theirs]
                related = {f"{domain} {number}" for number, count in enumerate(shared) if count == max(shared) > 0}
                queries += [Query("own stretches", model, related, set())] if related else []
        yield models, queries


def _thirds(model: ProcessModel, tags: dict[str, set[str]]) -> list[tuple[ProcessModel, set[str]]]:
    parts = [excerpt(model, part) for part in np.array_split(np.arange(len(model.order)), 3)]
    return [(part, set().union(*map(tags.get, part.activities.index))) for part in parts]


def tf_idf(models: dict[str, ProcessModel]):
    vectoriser = TfidfVectorizer()
    vectors = vectoriser.fit_transform(" ".join(model.activities["label"]) for model in models.values())
    return lambda query: pd.Series(
        vectors @ vectoriser.transform([" ".join(query.activities["label"])]).toarray()[0], list(models)
    )


def searched(models: dict[str, ProcessModel], **options):
    index = ModelIndex(models, **options)
    return lambda query: index.search(query, None).set_index("model")["score"]


def rank(scores: pd.Series, query: Query) -> int:
    return 1 + (scores.drop([*query.related, *query.hidden]) >= scores[list(query.related)].max()).sum()


def main() -> None:
    ranks = []
    for models, queries in [public_trial(), *own_trials()]:
        methods = {
            "TF-IDF on labels": tf_idf(models),
            "ModelIndex by spelling": searched(models, embedding_model=None),
            "ModelIndex": searched(models),
        }
        ranks += [
            (query.kind, name, rank(score(query.model), query)) for query in queries for name, score in methods.items()
        ]
    table = pd.DataFrame(ranks, columns=["queries", "method", "rank"])
    table = pd.concat([table[table["queries"] != "own stretches"].assign(queries="all public"), table])
    measures = {
        "count": len,
        "first hit": lambda rank: (rank == 1).mean(),
        "mean reciprocal rank": lambda rank: (1 / rank).mean(),
    }
    publish("matchers_search", table.groupby(["queries", "method"], sort=False)["rank"].agg(**measures).reset_index())


if __name__ == "__main__":
    main()
