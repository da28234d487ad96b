"""The labelled collections on which matchers are trained and measured.

`matchers_collections/` holds procmine's own, which are written and labelled by a language model. In those files,
`# name` starts a model and each further line is a stage of it. Within a stage, `|` separates alternatives, `&`
parallel branches, and `>` steps in a row. A final ` .` ends the process. A step is `Lane: Label [tags]`, with `*`
before the label of an event. Two steps of different models correspond if they share a tag.
"""

import re
from itertools import combinations, pairwise
from pathlib import Path

import pandas as pd

from benchmarks.common import DATA
from procmine.matching.folders import LabelledModels, read_labelled_models
from procmine.models.model import ProcessModel

STEP = re.compile(r"(?:(?P<lane>[^:]+): )?(?P<event>\*)?(?P<label>[^\[]+?)(?: \[(?P<tags>.+)\])?")


def tagged_model(name: str, stages: list[str]) -> tuple[ProcessModel, dict[str, set[str]]]:
    """The model, and the tags of each activity."""
    rows, tags, flows, concurrent, ends = {}, {}, [], [], []

    def add_step(text: str) -> str:
        step, activity = STEP.fullmatch(text), str(len(rows))
        rows[activity] = {
            "label": step["label"],
            "kind": "event" if step["event"] else "task",
            "lane": step["lane"] or "",
        }
        tags[activity] = set(step["tags"].split(",")) if step["tags"] else set()
        return activity

    for stage in stages:
        starts, ends = ends, []
        for alternative in stage.split(" | "):
            branches = [
                list(map(add_step, branch.split(" > "))) for branch in alternative.removesuffix(" .").split(" & ")
            ]
            concurrent += combinations(branches, 2)
            for branch in branches:
                flows += [(start, branch[0]) for start in starts] + list(pairwise(branch))
                ends += [] if alternative.endswith(" .") else branch[-1:]
    activities = pd.DataFrame.from_dict(rows, orient="index")
    order = ProcessModel(name, activities, flows=flows).weak_order
    for first, second in concurrent:
        order.loc[first, second] = order.loc[second, first] = True
    return ProcessModel(name, activities, order, flows=flows), tags


def own_tagged_models() -> dict[str, dict[str, tuple[ProcessModel, dict[str, set[str]]]]]:
    """By domain and name."""
    files = sorted((Path(__file__).parent / "matchers_collections").glob("*.txt"))
    return {file.stem: tagged_models(file) for file in files}


def tagged_models(file: Path) -> dict[str, tuple[ProcessModel, dict[str, set[str]]]]:
    texts = [text.splitlines() for text in file.read_text(encoding="utf-8").split("# ")[1:]]
    return {name: tagged_model(name, stages) for name, *stages in texts}


def labelled(tagged: dict[str, tuple[ProcessModel, dict[str, set[str]]]]) -> LabelledModels:
    gold = {
        (source, target): {(one, other) for one in ours for other in theirs if ours[one] & theirs[other]}
        for (source, (_, ours)), (target, (_, theirs)) in combinations(tagged.items(), 2)
    }
    return LabelledModels({name: model for name, (model, _) in tagged.items()}, gold)


def own_collections() -> dict[str, LabelledModels]:
    """procmine's model-labelled collections, by domain."""
    return {domain: labelled(tagged) for domain, tagged in own_tagged_models().items()}


def contest_collection(name: str, alignments: str = "gold") -> LabelledModels:
    """A collection of the Process Model Matching Contest 2015: "admission" or "birth"."""
    folder = DATA / "matching" / f"{name}2015"
    return read_labelled_models(folder / "models", folder / alignments)
