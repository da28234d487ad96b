"""How much of real BPMN files is read, and how often a search finds the related model.

    python -m benchmarks.models_accuracy

Reading: the interchange group's reference models and vendors' exports. A file is kept whole if every named task is
there, and can occur before each task that a sequence flow leads to from it. For pm4py the test is weaker: after
`convert_to_petri_net`, the task's label must be on a transition that arcs lead to from the initial marking.

Search: each of the 36 sources of asset2015 is a query over the 36 targets. A tie for first place counts as a miss.
Nothing was tuned on these models. The task is hard: 17 of the sources share no label with their target.
"""

import warnings

import networkx as nx
import numpy as np
import pandas as pd
import pm4py
from lxml import etree

from benchmarks.common import DATA, publish
from procmine import InputError, ModelIndex, read_model
from procmine.matching.words import words
from procmine.models.formats.markup import clean


def named_tasks(root):
    nodes = [
        node for process in root.iterfind("{*}process") for node in process.iter(f"{{{etree.QName(root).namespace}}}*")
    ]
    return {
        node.get("id"): name
        for node in nodes
        if node.tag.lower().endswith("task") and (name := clean(node.get("name")))
    }


def whole_in_procmine(file):
    try:
        model = read_model(file)
    except InputError:
        return False
    tasks = named_tasks(root := etree.parse(file).getroot())
    flows = [(flow.get("sourceRef"), flow.get("targetRef")) for flow in root.iter("{*}sequenceFlow")]
    present = tasks.keys() <= set(model.activities.index)
    return present and all(model.weak_order.loc[flow] for flow in flows if set(flow) <= tasks.keys())


def whole_in_pm4py(file):
    try:
        net, start, _ = pm4py.convert_to_petri_net(pm4py.read_bpmn(str(file)))
    except Exception:
        return False
    graph = nx.DiGraph([*((arc.source, arc.target) for arc in net.arcs), *(("start", place) for place in start)])
    reached = {clean(getattr(node, "label", "")) for node in nx.descendants(graph, "start")}
    return set(named_tasks(etree.parse(file).getroot()).values()) <= reached


def reading():
    rows = []
    for folder in ("reference", "vendors"):
        files = sorted((DATA / "bpmn" / folder).glob("*.bpmn"))
        whole = {"procmine": sum(map(whole_in_procmine, files)), "pm4py": sum(map(whole_in_pm4py, files))}
        rows.append({"files": folder, "count": len(files), **{f"kept whole by {name}": n for name, n in whole.items()}})
    return pd.DataFrame(rows)


def overlap(sources, targets, features):
    ours, theirs = ([features(model.activities["label"]) for model in models] for models in (sources, targets))
    return [[len(one & other) / len(one | other) for other in theirs] for one in ours]


def search():
    cases = sorted((DATA / "matching" / "asset2015" / "models").iterdir())
    sources, targets = (
        [read_model(case / f"{side}-model.epml", name=case.name) for case in cases] for side in ("source", "target")
    )
    scores = {
        "shared labels (Jaccard)": overlap(sources, targets, lambda labels: {tuple(words(text)) for text in labels}),
        "shared words (Jaccard)": overlap(sources, targets, lambda labels: {w for text in labels for w in words(text)}),
    }
    indexes = {"ModelIndex by spelling": ModelIndex(targets, embedding_model=None), "ModelIndex": ModelIndex(targets)}
    for method, index in indexes.items():
        scores[method] = [index.search(source, None).set_index("model")["score"][index.names] for source in sources]
    rows = []
    for method, table in scores.items():
        ranks = (np.array(table) >= np.diag(table)[:, None]).sum(axis=1)
        hits = {"own target first": (ranks == 1).sum(), "in the first five": (ranks <= 5).sum()}
        rows.append({"method": method, "queries": len(ranks), **hits, "mean reciprocal rank": (1 / ranks).mean()})
    return pd.DataFrame(rows)


def main():
    warnings.simplefilter("ignore")
    publish("models_reading", reading())
    publish("models_search", search())


if __name__ == "__main__":
    main()
