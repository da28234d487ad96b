"""Why Landmark and TFCLPM can fall under the CNAPwP paper's figures, and why recalled prompts add little.

    python -m benchmarks.neural_causes

Each row changes one thing, and is one run with seed 0, scored from row 500 on. All take about two CPU minutes.
"""

from collections import Counter, defaultdict

import numpy as np
import pandas as pd

from benchmarks.common import publish
from benchmarks.streams_peers import public_stream
from procmine import GAN, TFCLPM, CNAPwP, Landmark, read_log, replay
from procmine.logs.log import ACTIVITY, CASE
from procmine.streams.metrics import FIRST_SCORED, task_changes
from procmine.streams.networks.attention import ExpertPrompts
from procmine.streams.networks.checkpoints import checkpoint, restore


class CountedPast:
    """The limit of a shuffled Landmark: each window, exact counts of the whole past, backing off from 8 activities."""

    def __init__(self):
        self.counts, self.prefixes, self.window = defaultdict(Counter), defaultdict(tuple), []

    def contexts(self, case):
        return [(length, self.prefixes[case][-length:] if length else ()) for length in range(8, -1, -1)]

    def predict_one(self, case):
        known = (self.counts[context] for context in self.contexts(case) if context in self.counts)
        return next((counts.most_common(1)[0][0] for counts in known), None)

    def learn_one(self, case, activity):
        self.window.append((self.contexts(case), activity))
        self.prefixes[case] += (activity,)
        if len(self.window) == 500:
            for contexts, following in self.window:
                for context in contexts:
                    self.counts[context][following] += 1
            self.window = []


def with_copies_joined(log):
    """Imbalanced's first task has each trace three times running, once under other labels. Join the three."""
    events = log.stream[[CASE, ACTIVITY]]
    first_task = np.arange(len(events)) < task_changes(log.stream["task"])[0]
    triples = "triple " + pd.Series(pd.factorize(events[CASE])[0] // 3, events.index).astype(str)
    return read_log(events.assign(**{CASE: events[CASE].astype(str).mask(first_task, triples)}), order="file")


def baselines():
    log = public_stream("imbalanced_tasks")
    joined = with_copies_joined(log)
    trials = [
        ("Landmark", "Shuffled", Landmark(shuffle=True), log),
        ("Landmark", "Exact counts of the whole past", CountedPast(), log),
        ("TFCLPM", "Shuffled", TFCLPM(shuffle=True), log),
        ("TFCLPM", "The paper's 10 passes in batches of 25", TFCLPM(epochs=10, batch_size=25), log),
        ("TFCLPM", "30 activities", TFCLPM(prefix_length=30), log),
        ("TFCLPM", "30 activities, and a trace's three copies as one case", TFCLPM(prefix_length=30), joined),
        ("GAN", "With the cross-entropy too", GAN(), log),
    ]
    rows = [(*names, replay(predictor, stream).accuracy(FIRST_SCORED)) for *names, predictor, stream in trials]
    publish("neural_baseline_causes", pd.DataFrame(rows, columns=["method", "change", "accuracy"]))


class WholeRecall(CNAPwP):
    """A returning task gets back all the weights with which it left."""

    def _exchange_prompts(self, task):
        self.task.whole = checkpoint(self.network, self.optimiser)
        super()._exchange_prompts(task)
        if hasattr(task, "whole"):
            restore(self.network, self.optimiser, task.whole)


class NoPrompts(ExpertPrompts):
    def forward(self, buckets):
        return None


class BareBuffer(CNAPwP):
    """As in the authors' code, no E-prompt is used or trained while the buffer fills."""

    def _watch(self, *event):
        due = super()._watch(*event)
        return due or bool(self.since_drift and self.events_seen == self.since_drift.position + 1)

    def _update(self):
        filling = self.since_drift and not self._is_full(self.since_drift)
        self.network.expert.__class__ = NoPrompts if filling else ExpertPrompts
        if not (filling and self.events_seen == self.since_drift.position + 1):
            super()._update()


def recall():
    log = public_stream("loan_recurrent")
    tasks = log.stream["task"].tolist()
    drifts = task_changes(tasks)
    returns = [drift for drift in drifts if tasks[drift] in tasks[:drift]]
    trials = {
        "CNAPwP": CNAPwP(drifts=drifts),
        "No recall": CNAPwP(drifts=drifts, threshold=0),
        "Recall of the whole network": WholeRecall(drifts=drifts),
        "Frozen attention": CNAPwP(drifts=drifts, freeze=True),
        "Frozen attention, no recall": CNAPwP(drifts=drifts, freeze=True, threshold=0),
        "No E-prompt while the buffer fills": BareBuffer(drifts=drifts),
    }
    spans, rows = [(0, 100), (100, 500), (500, 2000)], []
    for name, predictor in trials.items():
        hits = replay(predictor, log).scores["correct"].to_numpy()
        after = [np.mean([hits[drift + start : drift + end] for drift in returns]) for start, end in spans]
        rows.append((name, hits[FIRST_SCORED:].mean(), *after))
    columns = ["condition", "accuracy", *(f"{start} to {end} events after a return" for start, end in spans)]
    publish("neural_recall", pd.DataFrame(rows, columns=columns))


if __name__ == "__main__":
    baselines()
    recall()
