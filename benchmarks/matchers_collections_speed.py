"""Whole collections:  python -m benchmarks.matchers_collections_speed [MODELS ...]

Wall seconds on simulated collections of nine models and of fifty; add 90 for ten times the usual. A hundred models of
about thirty activities each join a purchasing and a hiring process.

The embedding model is loaded before Python is timed; the pipeline starts a process of its own. MarkovMatcher gets 15
of the contest's models, and 15 vendors' files, whose labels ("Task 1", "Task 2") all resemble each other.
"""

import sys
import time
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from benchmarks.common import DATA, publish
from benchmarks.matchers_data import contest_collection
from benchmarks.matchers_search import readable
from benchmarks.matchers_simulated import simulated_collection
from procmine import Harmoniser, LearnedMatcher, MarkovMatcher, ProcessModel, harmony_report, run_pipeline
from procmine.models.formats.trees import Block, Leaf
from procmine.models.formats.writing import write_tree
from procmine.models.model import Activity


def seconds(work) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def through_pipeline(models: dict[str, ProcessModel]) -> float:
    with TemporaryDirectory() as folder:
        for name, model in models.items():
            steps = [Leaf(f"a{key}", Activity(*row)) for key, *row in model.activities.itertuples()]
            write_tree(Path(folder, "models", f"{name}.bpmn"), Block("sequence", steps))
        return seconds(lambda: run_pipeline("harmonise", models=Path(folder, "models"), out=Path(folder, "out")))


def measure(size: int) -> dict[str, float]:
    (models, gold), made = simulated_collection("purchasing", size=size), []
    start = seconds(lambda: made.append(Harmoniser(models)))

    def ask_and_answer() -> None:
        (source, ours), (target, theirs) = question = made[0].next_question()
        made[0].answer(question, (ours, theirs) in gold[source, target])

    return {
        "Harmoniser, start": start,
        "Harmoniser, slowest of 20 questions": max(seconds(ask_and_answer) for _ in range(20)),
        "Harmoniser, report": seconds(lambda: harmony_report(made[0])),
        "harmonise pipeline": through_pipeline(models),
    }


def measure_long_models(size: int = 100) -> dict[str, float]:
    halves = (simulated_collection(domain, size=size).models.values() for domain in ["purchasing", "hiring"])
    models, made = [], []
    for first, second in zip(*halves, strict=True):
        labels = {
            str(key): label for key, label in enumerate([*first.activities["label"], *second.activities["label"]])
        }
        models.append(ProcessModel(first.name, labels, flows=pairwise(labels)))

    def start_and_ask() -> None:
        made.append(Harmoniser(models))
        made[0].next_question()

    def answer_and_ask() -> None:
        made[0].answer(question, made[0].probability(question) > 0.5)
        made[0].next_question()

    start, answers = seconds(start_and_ask), []
    for _ in range(20):
        question = made[0].next_question()
        answers.append(seconds(answer_and_ask))
    return {
        "Harmoniser, long models, first question": start,
        "Harmoniser, long models, slowest of 20 answers": max(answers),
    }


def main(sizes: list[int]) -> None:
    LearnedMatcher().match(*[ProcessModel("warm-up", {"1": "Boil water"})] * 2)
    rows = [(work, size, taken) for size in sizes for work, taken in measure(size).items()]
    rows += [(work, 100, taken) for work, taken in measure_long_models().items()]
    contest = contest_collection("admission").models | contest_collection("birth").models
    for name, models in {"contest": contest, "vendors": readable(DATA / "bpmn" / "vendors")}.items():
        some = dict(list(models.items())[:15])
        rows.append(
            (f"MarkovMatcher.match_all, {name}", 15, seconds(lambda some=some: MarkovMatcher().match_all(some)))
        )
    publish("matchers_collections_speed", pd.DataFrame(rows, columns=["work", "models", "seconds"]))


if __name__ == "__main__":
    main(list(map(int, sys.argv[1:])) or [9, 50])
