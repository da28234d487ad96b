"""The Harmoniser's accuracy:  python -m benchmarks.matchers_questions

The gold standard answers each question. Micro F1 is over all pairs of models, answered pairs included. The constants
were chosen on the simulated collections; admission and birth were scored some twenty times along the way.
"""

import pandas as pd

from benchmarks.common import publish
from benchmarks.matchers_data import contest_collection
from benchmarks.matchers_simulated import GOLD_KINDS, simulated_collection
from procmine.matching.collections.harmoniser import Harmoniser
from procmine.matching.folders import LabelledModels
from procmine.matching.study.gold_answers import answer_from_gold


def measure(collection: LabelledModels) -> dict[str, float]:
    careful, hasty = (
        answer_from_gold(Harmoniser(collection.models), collection.gold, 100, every=50, wrong_every=wrong)["micro_f1"]
        for wrong in (0, 20)
    )
    return {f"{count} answers": f1 for count, f1 in careful.items()} | {"100, every twentieth wrong": hasty[100]}


def main() -> None:
    rows = {name: measure(contest_collection(name)) for name in ["admission", "birth"]}
    for domain, kind in zip(["hiring", "purchasing", "travel"], GOLD_KINDS, strict=True):
        rows[f"simulated {domain}, {kind} gold"] = measure(simulated_collection(domain, kind, seed=1))
    publish("matchers_questions", pd.DataFrame.from_dict(rows, orient="index").rename_axis("collection").reset_index())


if __name__ == "__main__":
    main()
