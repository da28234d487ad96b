"""Models from logs, models as pm4py's nets, and written files, each against pm4py."""

import gzip
import pickle
import zipfile
from itertools import permutations
from pathlib import Path
from random import Random

import pandas as pd
import pm4py
import pytest
from lxml import etree

import procmine
from benchmarks.models_random import random_tree
from procmine import InputError, example_path, read_log, read_model
from procmine.models.formats.discovery import discovered_outline
from procmine.models.formats.petri import to_petri_net
from procmine.models.formats.trees import Leaf
from procmine.models.formats.writing import write_tree

CASES = Path(__file__).parent / "cases"
pytestmark = pytest.mark.filterwarnings("ignore")


def allows(net, trace):
    """By pm4py's firing rule alone."""
    from pm4py.objects.petri_net.semantics import enabled_transitions, execute

    net, start, end = net
    waiting, seen = [(start, 0)], set()
    while waiting:
        marking, done = waiting.pop()
        if done == len(trace) and marking == end:
            return True
        if (key := (frozenset(marking.items()), done)) not in seen:
            seen.add(key)
            for step in enabled_transitions(net, marking):
                if step.label is None or (step.label,) == tuple(trace[done : done + 1]):
                    waiting.append((execute(step, net, marking), done + (step.label is not None)))
    return False


def play(tree, random):
    if isinstance(tree, Leaf):
        return [tree.activity.label]
    if tree.operator == "xor":
        return play(random.choice(tree.parts), random)
    if tree.operator == "loop":
        again = play(random.choice(tree.parts[1:]), random) + play(tree, random) if random.random() < 0.4 else []
        return play(tree.parts[0], random) + again
    parts = [play(part, random) for part in tree.parts]
    turns = [number for number, part in enumerate(parts) for _ in part]
    if tree.operator == "and":
        random.shuffle(turns)
    return [parts[number].pop(0) for number in turns]


def by_label(model):
    labels = model.activities["label"]
    return model.weak_order.rename(index=labels, columns=labels).sort_index().sort_index(axis=1).to_dict()


@pytest.mark.parametrize("seed", range(12))
def test_a_tree_is_found_again_and_its_runs_replay_perfectly(tmp_path, seed):
    random = Random(seed)
    write_tree(file := tmp_path / "tree.bpmn", tree := random_tree(random, 7))
    traces = [tuple(play(tree, random)) for _ in range(600)]
    drawn, found = read_model(file), discovered_outline(traces).model("found")
    assert by_label(found) == by_label(drawn)
    events = pd.DataFrame({"case": range(15), "activity": traces[:15]}).explode("activity").dropna()
    for net in map(to_petri_net, (drawn, found)):
        assert all(allows(net, trace) for trace in traces[:15])
    assert pm4py.fitness_token_based_replay(read_log(events).events, *to_petri_net(drawn))["log_fitness"] == 1


@pytest.mark.parametrize("work", [1, 100_000, 10**8])
def test_the_model_of_a_tangled_log_allows_every_trace(work):
    random = Random(work)
    for _ in range(15):
        traces = [tuple(random.choices("abcdef", k=random.randint(0, 6))) for _ in range(random.randint(3, 6))]
        model = discovered_outline(traces, work=work).model("tangle")
        assert all(allows(to_petri_net(model), trace) for trace in traces), traces
        assert model.notes or work > 1


def test_running_cases_make_no_step_optional_and_lose_no_activity():
    events = pd.DataFrame({"case": range(3), "activity": map(list, ["abc", "a", "ax"])}).explode("activity")
    model = read_model(events.assign(role=events["activity"].str.upper()), end_activities=["c"])
    net = to_petri_net(model)
    assert allows(net, "abc") and allows(net, "axbc") and not allows(net, "a")
    assert model.activities["lane"].to_dict() == {name: name.upper() for name in "abcx"}


def test_a_large_real_log_becomes_a_model(public_data):
    assert len(read_model(public_data / "streams" / "recurrent_bpic2015.csv.gz").activities) == 181


@pytest.mark.parametrize(
    ("name", "runs"),
    [
        ("boundary_timer.bpmn", {"Send offer,Await reply,Sign contract", "Send offer,Await reply,Withdraw offer"}),
        ("pools_lanes.bpmn", {"Send order,Check order,Ship goods,Receive goods"}),
        ("subprocess.bpmn", {"Receive claim,Inspect damage,Estimate cost,Pay claim"}),
        ("no_page_no_final.pnml", {"Log call,Solve call", "Log call,Escalate call"}),
        ("woped_xor_operators.pnml", {f"Check claim,{step} claim,Archive claim" for step in ("Pay", "Refuse")}),
        (
            "inclusive.bpmn",
            {
                ",".join(["Plan trip", *booked, "Pay trip"])
                for count in (1, 2)
                for booked in permutations(["Book flight", "Book hotel"], count)
            },
        ),
    ],
)
def test_the_net_allows_just_the_runs_of_the_model(tmp_path, name, runs):
    procmine.save(pickle.loads(pickle.dumps(read_model(CASES / name))), tmp_path / "model.procmine")
    model = procmine.load(tmp_path / "model.procmine")
    net, tasks = to_petri_net(model), model.activities.query("kind == 'task'")["label"]
    traces = [trace for count in range(5) for trace in permutations(tasks, count)]
    assert {",".join(trace) for trace in traces if allows(net, trace)} == runs


def test_a_task_stands_for_any_of_its_names_or_for_none():
    model = read_model(CASES / "woped_xor_operators.pnml")
    net = to_petri_net(model, {"t1": ["A", "B"], "t2": "P", "t4": []})
    assert allows(net, "AP") and allows(net, ["B", "Refuse claim"]) and not allows(net, "ABP")
    with pytest.raises(InputError, match="no activity 't9'"):
        to_petri_net(model, {"t9": "A"})


def test_a_woped_task_that_joins_and_splits_occurs_once(tmp_path):
    operator = '<name><text>Sort</text></name><toolspecific><operator id="t"/></toolspecific>'
    operator += '<toolspecific><transitionResource roleName="Clerk"/></toolspecific>'
    steps = [f'<transition id="{key}">{operator}</transition>' for key in "wxyz"]
    steps += [f'<transition id="{key}"><name><text>{key}</text></name></transition>' for key in "abcd"]
    places = ['<place id="0"><initialMarking><text>1</text></initialMarking></place>']
    places += [f'<place id="{key}"/>' for key in "123456"]
    arcs = ["0a", "a1", "0b", "b2", "1w", "2x", "w3", "x3", "3y", "3z", "y4", "z5", "4c", "5d", "c6", "d6"]
    content = "".join(places + steps + [f'<arc source="{source}" target="{target}"/>' for source, target in arcs])
    (tmp_path / "net.pnml").write_text(f"<pnml><net>{content}</net></pnml>", encoding="utf-8")
    model = read_model(tmp_path / "net.pnml")
    assert allows(to_petri_net(model), ["b", "Sort", "c"]) and model.exclusive.loc["t", "t"]
    assert model.succession.loc["t"].sum() == 2 and not model.notes
    assert model.activities["lane"].tolist() == ["Clerk", "", "", "", ""]


@pytest.mark.parametrize("name", ["north.bpmn", "south.bpmn", "central.bpmn", "east.pnml"])
def test_pm4py_reads_the_bundled_models(name):
    path = example_path(f"models/{name}")
    theirs = (pm4py.read_bpmn if name.endswith("bpmn") else pm4py.read_pnml)(str(path))
    assert by_label(read_model(theirs)) == by_label(read_model(path))
    if name.endswith("bpmn"):
        assert len({(node.get_x(), node.get_y()) for node in theirs.get_nodes()}) == len(theirs.get_nodes())
        assert len(etree.parse(path).findall(".//{*}BPMNEdge/{*}waypoint[2]")) == len(theirs.get_flows())
    else:
        assert etree.QName(etree.parse(path).getroot()).namespace == "http://www.pnml.org/version-2009/grammar/pnml"


def test_lanes_are_drawn():
    picture = read_model(CASES / "pools_lanes.bpmn")._repr_html_()
    assert all(f">{lane}</text>" in picture for lane in ("Customer", "Sales", "Warehouse"))


@pytest.mark.parametrize(
    ("name", "content", "advice"),
    [
        ("model.png", b"\x89PNG\r\n\x1a\n\0\0", "a picture. Open the model"),
        ("model.bpmn", b"\xff\xd8\xff\xe0", "a picture"),
        ("model.svg", b'<?xml version="1.0"?>\n<svg/>', "a picture"),
        ("model.pdf", b"%PDF-1.7", "a PDF"),
        ("model.bpmn.gz", gzip.compress(b"<definitions/>", mtime=0), "an archive. Unpack"),
        ("models.zip", ["one.bpmn"], "an archive. Unpack"),
        ("models.zip", ["one.pnml", "two.pnml"], "an archive. Unpack"),
        ("model.vsdx", ["[Content_Types].xml"], "Visio"),
    ],
)
def test_what_is_no_model_gets_advice_that_fits(tmp_path, name, content, advice):
    if isinstance(content, bytes):
        (tmp_path / name).write_bytes(content)
    else:
        with zipfile.ZipFile(tmp_path / name, "w") as archive:
            for member in content:
                archive.writestr(member, "<definitions/>")
    with pytest.raises(InputError, match=advice):
        read_model(tmp_path / name)
