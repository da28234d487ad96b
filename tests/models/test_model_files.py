"""`read_model` on pm4py's objects, logs, and files that are damaged, hostile or too large."""

import re
import subprocess
import sys
from contextlib import suppress
from copy import deepcopy
from pathlib import Path
from random import Random

import pandas as pd
import pytest
from lxml import etree

import procmine
from procmine import InputError, ProcessModel, example_path, read_model
from procmine.matching.alignments import read_alignment, write_alignment
from procmine.matching.baselines.simple import SyntacticMatcher

CASES = Path(__file__).parent / "cases"
SAMPLES = Path(__file__).parents[1] / "samples"


def labelled_order(model):
    labels = model.activities["label"]
    return {(labels[first], labels[second]) for (first, second), holds in model.weak_order.stack().items() if holds}


def test_every_form_of_a_pm4py_model_has_the_same_order():
    import pm4py

    tree = pm4py.parse_process_tree("->('a', X('b', tau), +('c', 'd'), *('e', 'f'))")
    net = pm4py.convert_to_petri_net(tree)
    expected = set(re.findall(r"(\w)(\w)", "ab ac ad ae af bc bd be bf cd dc ce cf de df ee ef fe ff"))
    for form in (tree, net, net[:2], net[0], pm4py.convert_to_bpmn(tree)):
        assert labelled_order(read_model(form)) == expected


def test_repeated_labels_in_a_tree_stay_apart():
    import pm4py

    model = read_model(pm4py.parse_process_tree("->('a', 'b', 'a')"))
    assert list(model.activities["label"]) == ["a", "b", "a"] and model.strict_order.loc["b", "a (2)"]


@pytest.mark.parametrize(
    "name", ["subprocess.bpmn", "boundary_timer.bpmn", "inclusive.bpmn", "silent_transitions.pnml"]
)
def test_a_file_read_by_pm4py_keeps_its_order(name):
    import pm4py

    theirs = (pm4py.read_bpmn if name.endswith("bpmn") else pm4py.read_pnml)(str(CASES / name))
    assert labelled_order(read_model(theirs)) == labelled_order(read_model(CASES / name))


def test_a_log_becomes_a_model(tmp_path):
    events = pd.DataFrame({"file": list("11122"), "step": ["Check", "Pay", "Close", "Check", "Refuse"]})
    events.to_csv(file := tmp_path / "claims.csv", index=False)
    for source in (file, events):
        model = read_model(source, case="file", activity="step")
        assert labelled_order(model) == {("Check", "Pay"), ("Check", "Close"), ("Pay", "Close"), ("Check", "Refuse")}
    assert read_model(file, case="file", activity="step").name == "claims"


def process(content):
    return f"<definitions><process>{content}</process></definitions>"


def calls(depth, copies):
    levels = [
        f'<process id="p{n}"><task id="t{n}" name="x"/>'
        + "".join(f'<callActivity id="c{n}-{copy}" calledElement="p{n + 1}"/>' for copy in range(copies))
        + "</process>"
        for n in range(depth)
    ]
    return f"<definitions>{''.join(levels)}</definitions>"


TASK = '<task id="a" name="Pay"/>'
NET = (
    '<pnml><net><place id="p">{}</place><transition id="t"><name><text>Pay</text></name></transition>\n{}</net></pnml>'
)
REFUSALS = {
    "empty": ("", "empty"),
    "truncated": (f"<definitions>\n<process>\n{TASK}", "line 3"),
    "not XML": ("case,activity\n1,a", "line 1"),
    "other XML": ("<html/>", "<html> starts no model"),
    "no process": ("<definitions/>", "no process"),
    "no names": (process('<task id="a"/>'), "no activity with a name"),
    "no id": (process('\n<task name="a"/>'), "line 2: the task has no id"),
    "same id": (process(f"{TASK}\n{TASK}"), "line 2: the id 'a' is already used on line 1"),
    "arc to nowhere": (NET.format("", '<arc source="p" target="x"/>'), "line 2: the arc refers to 'x'"),
    "arc between places": (NET.format("", '<arc source="p" target="p"/>'), "joins two places"),
    "circular reference": (NET.format("", '<referencePlace id="r" ref="r"/><arc source="r" target="t"/>'), "'r'"),
    "coloured tokens": (NET.format("<initialMarking><text>1`red</text></initialMarking>", ""), "1`red"),
    "entity": ('<!DOCTYPE d [<!ENTITY e "Pay">]>' + process('<task id="a" name="&e;"/>'), "entities"),
}
PAST_LIMITS = {
    "bytes": (process(TASK + " " * 50_000_000), "50,000,000 bytes"),
    "activities": (process("".join(f'<task id="t{n}" name="x"/>' for n in range(3001))), "3,000 activities"),
    "arrows": (process(TASK + '<sequenceFlow sourceRef="a" targetRef="a"/>' * 20_001), "20,000 arrows"),
    "label": (process(f'<task id="a" name="{"x" * 10_001}"/>'), "10,000 characters"),
    "calls that double": (calls(40, 2), "10,000 nodes"),
    "nested calls": (calls(2000, 1), "50 levels"),
    "nested elements": ("<pnml>" + "<net>" * 5000, "line 1"),
    "entity bomb": (
        '<!DOCTYPE d [<!ENTITY e0 "ha">'
        + "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))
        + "]>"
        + process('<task id="a" name="&e10;"/>'),
        "entit",
    ),
}


@pytest.mark.parametrize("name", REFUSALS)
def test_refusal_names_the_file_and_the_cause(tmp_path, name):
    text, words = REFUSALS[name]
    (file := tmp_path / "bad.bpmn").write_text(text)
    with pytest.raises(InputError, match=f"bad.bpmn: .*{re.escape(words)}"):
        read_model(file)


@pytest.mark.skipif(sys.platform != "linux", reason="needs resource limits")
def test_input_past_a_limit_is_refused_under_a_cap(tmp_path):
    for name, (text, _) in PAST_LIMITS.items():
        (tmp_path / name).write_text(text)
    script = """
import resource, sys
from procmine import InputError, read_model
held = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (held + 2**29,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
for path in sys.argv[1:]:
    try:
        print(read_model(path))
    except InputError as error:
        print(error)
"""
    command = [sys.executable, "-c", script, *(str(tmp_path / name) for name in PAST_LIMITS)]
    answers = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    for answer, (name, (_, words)) in zip(answers, PAST_LIMITS.items(), strict=True):
        assert words in answer.removeprefix(str(tmp_path / name))


def test_no_other_file_is_opened(tmp_path):
    (secret := tmp_path / "secret.txt").write_text("SECRET")
    (outside := tmp_path / "outside.dtd").write_text('<!ENTITY e "SECRET">')
    for doctype in (f'[<!ENTITY e SYSTEM "{secret.as_uri()}">]', f'SYSTEM "{outside.as_uri()}"'):
        (file := tmp_path / "net.pnml").write_text(
            f"<!DOCTYPE pnml {doctype}>" + NET.format("", "").replace("Pay", "&e;")
        )
        with pytest.raises(InputError, match="entities") as refusal:
            read_model(file)
        assert "SECRET" not in str(refusal.value)


@pytest.mark.parametrize("source", [None, 7, {"a": 1}, "missing.bpmn", ""])
def test_what_is_no_model_is_refused(source):
    with pytest.raises(InputError):
        read_model(source)


def damaged(content, random):
    """Some bytes changed, or some elements and attributes moved about."""
    if random.random() < 0.3 or not content.lstrip().startswith(b"<"):
        at = random.randrange(len(content))
        return content[:at] + random.randbytes(random.randint(0, 3)) + content[at + random.randint(0, 9) :]
    root = etree.fromstring(content)
    elements = list(root.iter())[1:]
    values = ["", "true", *(value for element in elements for value in element.attrib.values())]
    kinds = [
        "subProcess",
        "boundaryEvent",
        "callActivity",
        "inclusiveGateway",
        "errorEventDefinition",
        "toProcess",
        "or",
    ]
    names = ["attachedToRef", "triggeredByEvent", "calledElement", "default", "linkToEpcId"]
    for element in random.choices(elements, k=random.randint(1, 8)):
        match random.randrange(5):
            case 0 if element.getparent() is not None:
                element.getparent().remove(element)
            case 1:
                element.tag = random.choice([*kinds, random.choice(elements).tag])
            case 2:
                element.append(moved := deepcopy(random.choice(elements)))
                moved.set("id", f"copy{random.random()}")
            case 3:
                element.text = random.choice(values)
            case _:
                element.set(random.choice([*element.attrib, *element.attrib, *names]), random.choice(values))
    return etree.tostring(root)


def fuzz(folder, rounds, seed=0, more_models=()):
    random, accepted = Random(seed), 0
    models = [*sorted(CASES.iterdir()), *sorted(example_path("models").iterdir()), *more_models]
    matching = SyntacticMatcher().match(*(read_model(example_path(f"models/{n}.bpmn")) for n in ("north", "south")))
    for alignment in (alignments := [folder / "pairs.rdf", folder / "pairs.csv"]):
        write_alignment(alignment, matching)
    for _ in range(rounds):
        sample = random.choice(models + alignments * 2)
        (file := folder / f"damaged{sample.suffix}").write_bytes(damaged(sample.read_bytes(), random))
        with suppress(InputError):
            read_alignment(file, (matching.source, matching.target)) if sample in alignments else read_model(file)
            accepted += 1
    return accepted


def test_damaged_files_raise_only_input_error(tmp_path):
    assert 100 < fuzz(tmp_path, 500) < 450


def test_a_saved_model_opens(tmp_path):
    model = read_model(CASES / "pools_lanes.bpmn")
    procmine.save(model, tmp_path / "model.procmine")
    for file in (tmp_path / "model.procmine", SAMPLES / "process_model.procmine"):
        loaded = procmine.load(file)
        for table in ("activities", "weak_order", "succession"):
            pd.testing.assert_frame_equal(getattr(loaded, table), getattr(model, table))


def test_a_given_order_is_read_by_its_ids():
    order = pd.DataFrame([[False, True], [False, False]], ["b", "a"], ["b", "a"])
    assert ProcessModel("made", {"a": "Pay", "b": "Check"}, order).strict_order.loc["b", "a"]


def test_a_model_without_activities_has_an_empty_order():
    assert ProcessModel("empty", {}).strict_order.empty
