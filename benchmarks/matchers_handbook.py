"""A system's log against a handbook:  python -m benchmarks.matchers_handbook

`matchers_handbooks/` holds model-written pairs in the notation of `matchers_data`. The second model of each is played
out into a log, in which a case that ends early may start again, and the log is read as a user's would be. The rules on
roles were developed on these pairs. `declarations` is the real log of BPI Challenge 2020 against a model-written
handbook, and was watched too.
"""

from collections.abc import Iterator
from pathlib import Path
from random import Random

import pandas as pd

from benchmarks.common import DATA, publish
from benchmarks.matchers_data import tagged_models
from procmine import ProcessModel, read_alignment, read_model, score_matching
from procmine.core.methods.registry import known_methods, make_method, method_name
from procmine.matching.matcher import Matcher
from procmine.matching.result import Pairs


def played_out(system: ProcessModel, cases: int = 200) -> pd.DataFrame:
    random, follows, labels, rows = Random(0), system.succession, system.activities["label"], []
    starts = list(follows.index[~follows.any()])
    for case in range(cases):
        steps = starts
        while steps:
            rows.append((case, labels[step := random.choice(steps)]))
            steps = list(follows.columns[follows.loc[step]])
            if not steps and int(step) < len(labels) - 3 and random.random() < 0.5:
                steps = starts
    return pd.DataFrame(rows, columns=["case", "activity"])


def own_pairs() -> Iterator[tuple[str, ProcessModel, ProcessModel, Pairs]]:
    for file in sorted((Path(__file__).parent / "matchers_handbooks").glob("*.txt")):
        (handbook, tasks), (system, steps) = tagged_models(file).values()
        labels = [f"{lane}: {label}" if lane else label for label, _, lane in system.activities.to_numpy()]
        system.activities["label"] = labels
        gold = {(labels[int(step)], task) for step in steps for task in tasks if steps[step] & tasks[task]}
        yield file.stem, read_model(played_out(system), name="log", finished=True), handbook, gold


def declarations() -> tuple[str, ProcessModel, ProcessModel, Pairs]:
    folder = DATA / "matching" / "declarations"
    models = map(read_model, [DATA / "streams" / "bpic2020_domestic.csv.gz", folder / "handbook.bpmn"])
    return "declarations", *models, read_alignment(folder / "gold.csv")


def main() -> None:
    matchers = [make_method(Matcher, name) for name in known_methods(Matcher)]
    rows = [
        {"pair": name} | {method_name(one): score_matching(one.match(log, handbook), gold)["f1"] for one in matchers}
        for name, log, handbook, gold in [declarations(), *own_pairs()]
    ]
    publish("matchers_handbook", pd.DataFrame(rows))


if __name__ == "__main__":
    main()
