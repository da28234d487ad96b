"""CPU seconds to read models with their weak order, and to index and search a repository.

    python -m benchmarks.models_speed

The peer is pm4py, which comes with procmine. It has no weak order, so it is timed on what one would be derived from:
reading the file, converting BPMN to a Petri net, and listing the reachable markings. It is stopped after 5 s a model,
which makes its figure a lower bound. It does not read EPML.

The repository is 5,000 random models of 10 to 40 activities, whose labels are drawn from 12,000. The time of a query
includes reading it and embedding its labels. pm4py's `label_sets_similarity` is timed on the small repository only.
"""

import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import product
from multiprocessing import get_context
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import pandas as pd
import pm4py
from pm4py.objects.petri_net.utils.reachability_graph import marking_flow_petri

from benchmarks.common import DATA, cpu_seconds, publish
from benchmarks.models_random import random_tree
from procmine import ModelIndex, example_path, read_model
from procmine.models.formats.writing import write_tree

PEER_LIMIT = 5
ACTIONS = (
    "check approve reject send receive create update archive pay sign review plan order ship test file "
    "print cancel book rate"
)
OBJECTS = (
    "invoice order claim contract offer report request payment delivery budget ticket permit account shipment sample "
    "licence refund schedule application complaint quote receipt policy loan asset drawing tender voucher visit audit"
)
KINDS = (
    "new urgent foreign monthly open draft final internal customer supplier travel repair tax sales legal "
    "annual rental medical online paper"
)


def pm4py_markings(file):
    if file.suffix == ".pnml":
        net, start, _ = pm4py.read_pnml(str(file), auto_guess_final_marking=True)
    else:
        net, start, _ = pm4py.convert_to_petri_net(pm4py.read_bpmn(str(file)))
    began = time.time()
    marking_flow_petri(net, start, parameters={"max_elab_time": PEER_LIMIT})
    return time.time() - began >= PEER_LIMIT


def reading(folder):
    random = Random(0)
    inputs = {
        name: sorted((DATA / "matching" / name / "models").rglob("*.*"))
        for name in ("admission2015", "birth2015", "asset2015")
    }
    for name, size, operators in [
        ("12 parallel activities", 12, ["and"]),
        ("300 activities without concurrency", 300, ["sequence", "xor", "loop"]),
        ("300 activities in all kinds of block", 300, ["sequence", "sequence", "xor", "and", "loop"]),
        ("3,000 activities without concurrency", 3000, ["sequence", "xor"]),
    ]:
        write_tree(file := folder / f"{len(inputs)}.bpmn", random_tree(random, size, operators))
        inputs[name] = [file]
    for name, files in inputs.items():
        if files:
            row = {"task": "read with order", "input": name, "models": len(files)}
            row["procmine s"] = cpu_seconds(lambda files=files: list(map(read_model, files)))
            if files[0].suffix != ".epml" and not name.startswith("3,000"):
                stopped = []
                row["pm4py s"] = cpu_seconds(lambda s=stopped, files=files: s.extend(map(pm4py_markings, files)), 1)
                row["pm4py stopped"] = sum(stopped)
            yield row


def first_reading(reader, name):
    """Runs in a new process. The seconds of its first read of a bundled model, and of the best later one."""
    read = partial(read_model if reader == "procmine" else pm4py_markings, example_path(f"models/{name}"))
    return cpu_seconds(read, 1), cpu_seconds(read, 5)


def first_readings():
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as fresh:
        for name in ("north.bpmn", "east.pnml"):
            ours, theirs = (fresh.submit(first_reading, reader, name).result() for reader in ("procmine", "pm4py"))
            for task, own, peer in zip(["first read of a process", "read again"], ours, theirs, strict=True):
                yield {"task": task, "input": name, "models": 1, "procmine s": own, "pm4py s": peer}


def searching(folder, count):
    random, labels = Random(count), list(map(" ".join, product(ACTIONS.split(), KINDS.split(), OBJECTS.split())))
    for number in range(count):
        tree = random_tree(random, random.randint(10, 40), label=lambda _: random.choice(labels))
        write_tree(folder / str(count) / f"{number}.bpmn", tree)
    write_tree(query := folder / "query.bpmn", random_tree(random, 40, label=f"handle case {count} step {{}}".format))
    start = time.process_time()
    index = ModelIndex(folder / str(count))
    yield {"task": "index", "input": "random models", "models": count, "procmine s": time.process_time() - start}
    row = {"task": "query", "input": "random models", "models": count}
    row["procmine s"] = cpu_seconds(partial(index.search, query), 1)
    if count <= 100:
        ours, *others = (pm4py.read_bpmn(str(file)) for file in [query, *(folder / str(count)).iterdir()])
        row["pm4py s"] = cpu_seconds(lambda: [pm4py.label_sets_similarity(ours, other) for other in others], 1)
    yield row


def main():
    warnings.simplefilter("ignore")
    with TemporaryDirectory() as name:
        folder = Path(name)
        rows = [*first_readings(), *reading(folder), *searching(folder, 100), *searching(folder, 5000)]
        publish("models_speed", pd.DataFrame(rows))


if __name__ == "__main__":
    main()
