"""How much of real BPMN files is read.

    python -m benchmarks.models_accuracy

The files are the interchange group's reference models and vendors' exports. A file is kept whole if every named task is
there, and can occur before each task that a sequence flow leads to from it. For pm4py the test is weaker: after
`convert_to_petri_net`, the task's label must be on a transition that arcs lead to from the initial marking.
"""

import warnings

import networkx as nx
import pandas as pd
import pm4py
from lxml import etree

from benchmarks.common import DATA, publish
from procmine import InputError, read_model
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


def main():
    warnings.simplefilter("ignore")
    publish("models_reading", reading())


if __name__ == "__main__":
    main()
