"""What each construct of BPMN, EPML and PNML means for the order."""

import json
from itertools import pairwise
from pathlib import Path

import pytest
from lxml import etree

from procmine import InputError, read_model
from procmine.models import order

HERE = Path(__file__).parent
EXPECTED = json.loads((HERE / "expected.json").read_text("utf-8"))


def before(model, first, second):
    labels = model.activities["label"]
    assert {first, second} <= set(labels)
    return model.weak_order.loc[labels == first, labels == second].any(axis=None)


@pytest.mark.parametrize("name", EXPECTED)
def test_known_answers(name):
    model, expected = read_model(HERE / "cases" / name), EXPECTED[name]
    assert sorted(model.activities.query("kind == 'task'")["label"]) == sorted(expected["activities"])
    for pair in expected["before"]:
        assert before(model, *pair), pair
    for pair in expected["never_before"] + expected.get("never_before_if_messages_order", []):
        assert not before(model, *pair), pair
    assert not model.notes or "notes_never_mention" not in expected


def test_lanes_fall_back_on_the_pool():
    activities = read_model(HERE / "cases" / "pools_lanes.bpmn").activities
    assert activities["lane"].to_dict() == {
        "a": "Customer",
        "b": "Customer",
        "s2": "Sales",
        "c": "Sales",
        "d": "Warehouse",
    }
    assert activities.loc["s2", "kind"] == "event"


def node(tag, key, content="", **attributes):
    listed = "".join(f' {name}="{value}"' for name, value in attributes.items())
    return f'<{tag} id="{key}"{listed}>{content}</{tag}>'


def tasks(keys):
    return "".join(node("task", key, name=key) for key in keys)


def event(tag, key, kind, reference="", **attributes):
    return node(f"{tag}Event", key, f"<{kind}EventDefinition {reference}/>", **attributes)


def flows(paths, tag="sequenceFlow", content=""):
    """`"abc bd"` stands for a → b → c and b → d."""
    steps = [step for path in paths.split() for step in pairwise(path)]
    return "".join(node(tag, source + target, content, sourceRef=source, targetRef=target) for source, target in steps)


def pools(*contents, messages=""):
    processes = "".join(node("process", f"p{number}", content) for number, content in enumerate(contents))
    return f"<definitions><collaboration>{flows(messages, 'messageFlow')}</collaboration>{processes}</definitions>"


def chain(functions, paths, **connectors):
    nodes = [node("function", key, f"<name>{key}</name>") for key in functions]
    nodes += [node(kind, key) for key, kind in connectors.items()]
    arcs = [f'<arc><flow source="{a}" target="{b}"/></arc>' for path in paths.split() for a, b in pairwise(path)]
    return "".join(nodes + arcs)


def net(transitions, paths, extra=""):
    """Digits are places, and place 0 is marked."""
    nodes = [node("transition", key, f"<name><text>{key}</text></name>") for key in transitions]
    marked = "<initialMarking><text>1</text></initialMarking>"
    nodes += [node("place", key, marked * (key == "0")) for key in set(paths) if key.isdigit()]
    arcs = [f'<arc source="{a}" target="{b}"/>' for path in paths.split() for a, b in pairwise(path)]
    return f"<pnml><net><page>{''.join(nodes + arcs)}{extra}</page></net></pnml>"


IF = "<conditionExpression>x</conditionExpression>"
XOR, AND, OR = (
    node(f"{kind}Gateway", key) for kind, key in [("exclusive", "X"), ("parallel", "P"), ("inclusive", "O")]
)
STARTS = node("startEvent", "S") + node("startEvent", "T")

# Each model with its whole weak order: "ab" means that a can occur before b.
CONSTRUCTS = {
    "implicit starts run side by side": (pools(tasks("abc") + flows("ab")), "ab ac ca bc cb"),
    "start events are alternatives": (pools(STARTS + tasks("abc") + flows("Sac Tbc")), "ac bc"),
    "start events that never meet": (pools(STARTS + tasks("ab") + flows("Sa Tb")), ""),
    "start events before a parallel join": (pools(STARTS + AND + tasks("abc") + flows("SaPc TbP")), "ab ba ac bc"),
    "a cycle without a start": (pools(tasks("ab") + flows("aba")), "aa ab ba bb"),
    "event-based gateway": (pools(node("eventBasedGateway", "G") + tasks("abc") + flows("aGb Gc")), "ab ac"),
    "complex gateway": (pools(node("complexGateway", "G") + OR + tasks("abc") + flows("GaOc GbO")), "ab ba ac bc"),
    "default flow of a task": (
        pools(node("task", "a", name="a", default="ad") + tasks("bcd") + flows("ab ac", content=IF) + flows("ad")),
        "ab ac ad bc cb",
    ),
    "default flow of an inclusive split": (
        pools(node("inclusiveGateway", "G", default="Gc") + OR + tasks("abcd") + flows("GaOd GbO GcO")),
        "ab ba ad bd cd",
    ),
    "parallel branches that merge without a join": (
        pools(AND + tasks("abc") + flows("Pac Pbc")),
        "ab ba ac bc ca cb cc",
    ),
    "loop marker": (
        pools(tasks("ac") + node("task", "b", "<standardLoopCharacteristics/>", name="b") + flows("abc")),
        "ab ac bb bc",
    ),
    "multi-instance sub-process": (
        pools(
            tasks("c")
            + node("subProcess", "U", "<multiInstanceLoopCharacteristics/>" + tasks("ab") + flows("ab"))
            + flows("Uc")
        ),
        "aa ab ba bb ac bc",
    ),
    "a sub-process waits for all its ends": (
        pools(tasks("ad") + node("subProcess", "U", AND + tasks("bc") + flows("Pb Pc"), name="U") + flows("aUd")),
        "ab ac ad bc cb bd cd",
    ),
    "collapsed sub-process": (pools(tasks("a") + node("subProcess", "b", name="b") + flows("ab")), "ab"),
    "sub-process without tasks": (
        pools(node("subProcess", "a", node("startEvent", "b", name="b"), name="a")),
        "ab",
    ),
    "flows listed outside their sub-process": (pools(node("subProcess", "U", tasks("ab")) + flows("ab")), "ab"),
    "call of a process in the file": (
        pools(
            tasks("bc") + flows("bc"),
            node("callActivity", "a", name="a", calledElement="x:p0") + tasks("d") + flows("ad"),
        ),
        "ab ac ad bc bd cd",
    ),
    "two calls of one process": (
        pools(
            "".join(node("callActivity", key, calledElement="p1") for key in "UV") + tasks("a") + flows("UaV"),
            tasks("b"),
        ),
        "ab ba bb",
    ),
    "non-interrupting boundary event": (
        pools(
            tasks("abc") + event("boundary", "B", "timer", attachedToRef="a", cancelActivity="false") + flows("ab Bc")
        ),
        "ab ac bc cb",
    ),
    "timer on a sub-process": (
        pools(
            node("subProcess", "U", tasks("ab") + flows("ab"))
            + tasks("cd")
            + event("boundary", "B", "timer", attachedToRef="U")
            + flows("Uc Bd")
        ),
        "ab ac bc ad bd",
    ),
    "an error is caught only where it is thrown": (
        pools(
            node("subProcess", "U", XOR + tasks("ab") + event("end", "E", "error", 'errorRef="e"') + flows("Xa XbE"))
            + tasks("cd")
            + event("boundary", "B", "error", 'errorRef="e"', attachedToRef="U")
            + flows("Uc Bd")
        ),
        "ac bd",
    ),
    "terminate ends only its sub-process": (
        pools(
            node("subProcess", "U", tasks("ab") + event("end", "E", "terminate") + flows("aE"))
            + tasks("c")
            + flows("Uc")
        ),
        "ab ba ac bc",
    ),
    "interrupting event sub-process": (
        pools(
            tasks("ab")
            + flows("ab")
            + node("subProcess", "U", event("start", "S", "timer") + tasks("c") + flows("Sc"), triggeredByEvent="true")
        ),
        "ab ac bc",
    ),
    "non-interrupting event sub-process": (
        pools(
            tasks("a")
            + node(
                "subProcess",
                "U",
                event("start", "S", "timer", isInterrupting="false") + tasks("c") + flows("Sc"),
                triggeredByEvent="true",
            )
        ),
        "ac ca",
    ),
    "compensation": (
        pools(
            tasks("abc")
            + event("boundary", "B", "compensate", attachedToRef="a")
            + event("end", "E", "compensate")
            + flows("abE")
            + flows("Bc", "association")
        ),
        "ab ac bc",
    ),
    **{
        f"link events that refer to each other by {end}": (
            pools(
                tasks("ab")
                + node("intermediateThrowEvent", "L", node("linkEventDefinition", "out", ahead), name="To page 2")
                + node("intermediateCatchEvent", "M", node("linkEventDefinition", "in", back), name="From page 1")
                + flows("aL Mb")
            ),
            "ab",
        )
        for end, ahead, back in [
            ("target", "<target>in</target>", ""),
            ("source", "", "<source>out</source>"),
            ("the event's id", "<target>M</target>", ""),
        ]
    },
    "a message to the border of an open pool": (
        pools(tasks("a"), event("start", "S", "message") + tasks("b") + flows("Sb"), messages="aQ").replace(
            "<collaboration>", '<collaboration><participant id="Q" processRef="p1"/>'
        ),
        "ab",
    ),
    "link events": (
        pools(
            tasks("ab")
            + event("intermediateThrow", "L", "link", 'name="page 2"')
            + event("intermediateCatch", "M", "link", 'name="page 2"')
            + flows("aL Mb")
        ),
        "ab",
    ),
    "signal between pools": (
        pools(
            tasks("a") + event("end", "E", "signal", 'signalRef="s"') + flows("aE"),
            tasks("b") + event("start", "S", "signal", 'signalRef="s"') + flows("Sb"),
        ),
        "ab",
    ),
    "messages carry a choice to the other pool": (
        pools(
            XOR + tasks("ab") + flows("Xa Xb"),
            node("eventBasedGateway", "G") + tasks("cd") + flows("Gc Gd"),
            messages="ac bd",
        ),
        "ac bd",
    ),
    "request and reply in one task": (
        pools(tasks("ad") + flows("ad"), tasks("bc") + flows("bc"), messages="ab ca"),
        "ab ac ad bc bd cd",
    ),
    "one message serves a loop": (pools(tasks("a"), tasks("bc") + flows("bcb"), messages="ab"), "ab ac bb bc cb cc"),
    "message from a closed pool": (pools(tasks("ab") + flows("ab"), messages="Zb"), "ab"),
    "EPC starts before an exclusive join": (f"<epml><epc>{chain('abc', 'aXc bX', X='xor')}</epc></epml>", "ac bc"),
    "EPC starts before nested joins": (
        f"<epml><epc>{chain('abcd', 'aXOd bX cO', X='xor', O='or')}</epc></epml>",
        "ac ca bc cb ad bd cd",
    ),
    "EPC function refined by another chain": (
        "<epml><epc epcId='1'><function id='a'><name>a</name><toProcess linkToEpcId='2'/></function>"
        f"{chain('d', 'ad')}</epc><epc epcId='2'>{chain('bc', 'bc')}</epc></epml>",
        "ab ac ad bc bd cd",
    ),
    "net without a marking": (net("ab", "1a2b3"), "ab"),
    "net without a marking that loops back to its start": (net("cab", "1a2b1 2c3"), "aa ab ba bb ac bc"),
    "net that starts with a transition": (net("ab", "a1b"), "ab"),
    "net whose choices depend on each other": (net("abcd", "0a1c 0b1d a2c b3d"), "ac bd"),
    "net with a deadlock": (net("abc", "0a1c 0b2c"), ""),
    "arc weights": (
        net("ab", "0a 1b", '<arc source="a" target="1"><inscription><text>2</text></inscription></arc>'),
        "ab bb",
    ),
    "reference place": (
        net("ab", "0a1", '<page><referencePlace id="r" ref="1"/><arc source="r" target="b"/></page>'),
        "ab",
    ),
}


def read_text(tmp_path, text):
    (file := tmp_path / "model.xml").write_text(text, "utf-8")
    return read_model(file)


def pairs_of(model):
    return {first + second for (first, second), holds in model.weak_order.stack().items() if holds}


@pytest.mark.parametrize("name", CONSTRUCTS)
def test_construct(tmp_path, monkeypatch, name):
    text, expected = CONSTRUCTS[name]
    assert pairs_of(read_text(tmp_path, text)) == set(expected.split())
    monkeypatch.setattr(order, "behaviour_from_markings", lambda net: None)
    assert pairs_of(read_text(tmp_path, text)) == set(expected.split())


def test_the_silent_steps_of_miners_are_no_activities(tmp_path):
    names = ["tau split", "tau from tree", "tauJoin_2", "init_loop_3", "Tau protein test"]
    assert list(read_text(tmp_path, net(names, "")).activities.index) == ["Tau protein test"]


def test_an_inhibitor_arc(tmp_path):
    inhibitor = '<arc source="1" target="c"><arctype><text>inhibitor</text></arctype></arc>'
    assert pairs_of(read_text(tmp_path, net("abc", "0a1b a2c", inhibitor))) == {"ab", "ac", "bc"}


def test_deadlocks_are_read_leniently_with_a_note(tmp_path):
    model = read_text(tmp_path, pools(XOR + AND + tasks("abc") + flows("XaPc XbP")))
    assert pairs_of(model) == {"ac", "bc"} and "'P'" in model.notes[0]
    model = read_text(tmp_path, pools(tasks("ab") + flows("ab"), tasks("cd") + flows("cd"), messages="bc da"))
    assert {"ab", "cd"} <= pairs_of(model) and len(model.notes) == 1


def test_a_flow_to_nowhere_is_noted(tmp_path):
    model = read_text(tmp_path, pools(tasks("ab") + flows("abz")))
    assert pairs_of(model) == {"ab"} and "left out" in model.notes[0]


def test_a_process_that_calls_itself(tmp_path):
    model = read_text(
        tmp_path, pools(tasks("a") + node("callActivity", "b", name="b", calledElement="p0") + flows("ab"))
    )
    assert "ab" in pairs_of(model)


def test_numbered_transitions_are_silent_only_beside_named_ones(tmp_path):
    assert list(read_text(tmp_path, net(["t1", "t2"], "")).activities.index) == ["t1", "t2"]
    assert list(read_text(tmp_path, net(["t1", "Pay", "Pay2", "tau"], "")).activities.index) == ["Pay", "Pay2"]


def test_public_bpmn_files_keep_their_tasks_and_order(public_data):
    files = [*public_data.glob("bpmn/*/*.bpmn"), *public_data.glob("matching/admission2015/models/*")]
    assert len(files) > 50
    for file in files:
        if file.name.startswith("GenMyModel"):
            with pytest.raises(InputError, match="line 97"):
                read_model(file)
            continue
        model, root = read_model(file), etree.parse(file).getroot()
        elements = [
            e for process in root.iterfind("{*}process") for e in process.iter(f"{{{etree.QName(root).namespace}}}*")
        ]
        named = {e.get("id") for e in elements if e.tag.lower().endswith("task") and e.get("name", "").strip()}
        assert named <= set(model.activities.index), file
        for flow in root.iter("{*}sequenceFlow"):
            if {flow.get("sourceRef"), flow.get("targetRef")} <= set(model.activities.index):
                assert model.weak_order.loc[flow.get("sourceRef"), flow.get("targetRef")], (file, flow.sourceline)


def test_the_birth_nets_have_61_silent_transitions(public_data):
    files = list(public_data.glob("matching/birth2015/models/*"))
    transitions = sum(len(etree.parse(file).findall(".//transition")) for file in files)
    assert transitions - sum(len(read_model(file).activities) for file in files) == 61
