import gzip
from xml.etree import ElementTree
from xml.sax.saxutils import escape

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from procmine import InputError, read_log
from procmine.logs.reading import tags


def xes(*traces):
    return "<log>" + "".join(f"<trace>{trace}</trace>" for trace in traces) + "</log>"


def named(name):
    return f'<string key="concept:name" value="{name}"/>'


def event(name, more=""):
    return f"<event>{named(name)}{more}</event>"


def test_declared_types_and_gaps(read):
    first = (
        '<int key="n" value="3"/><boolean key="ok" value="1"/><string key="code" value="12"/><int key="odd" value="x"/>'
    )
    second = '<float key="n" value="0.5"/><boolean key="ok" value="false"/><float key="code" value="nan"/>'
    events = read(xes(named("007") + event("a", first) + event("b", second))).events
    assert events[["n", "ok"]].to_dict("list") == {"n": [3, 0.5], "ok": [True, False]}
    assert events[["code", "odd"]].fillna("gap").to_dict("list") == {"code": ["12", "gap"], "odd": ["x", "gap"]}


def test_a_resource_under_another_key_keeps_that_key(read):
    log = read(xes(event("a", '<string key="Resource" value="112"/>')))
    assert log.events[["Resource", "org:resource"]].to_numpy().tolist() == [["112", "112"]]
    assert log.cases.to_dict("list") == {"org:resource": ["112"]}


def test_globals_fill_no_gaps(read):
    declared = '<log><global scope="event"><string key="org:resource" value="UNKNOWN"/></global>'
    assert "org:resource" not in read(xes(event("a")).replace("<log>", declared)).events


def test_traces_stay_separate_cases(read):
    log = read(
        xes(named("A") + event("a"), named("A") + event("b"), event("c"), named("E") + '<int key="n" value="4"/>')
    )
    assert log.traces.to_dict() == {"A": ("a",), "A (2)": ("b",), "3": ("c",), "E": ()}
    assert log.cases.loc["E", "n"] == 4
    assert len(log.notes) == 4


def test_an_event_without_a_time_keeps_its_place(read):
    at = '<date key="time:timestamp" value="2024-01-0{}T00:00:00Z"/>'.format
    log = read(xes(event("a") + event("b", at(2)) + event("c") + event("d", at(3)), ""))
    assert log.traces["1"] == ("a", "b", "c", "d")
    assert log.starts.isna().tolist() == [False, True]


@pytest.mark.parametrize("encoding", ["ISO-8859-1", "UTF-16", "UTF-8"])
def test_declared_encodings(read, encoding):
    document = f'<?xml version="1.0" encoding="{encoding}"?>' + xes(event("Größe"))
    assert read(gzip.compress(document.encode(encoding))).traces["1"] == ("Größe",)


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        (xes(event("a"))[:-6], "truncated"),
        (xes(event("a"))[:-25], "truncated"),
        (xes("\n\n" + event("R&D")), "line 3"),
        (xes(event("a")).replace("</event>", "</evnt>"), "mismatched tag"),
        (xes(event("a")) * 2, "junk"),
        (xes(""), "no events"),
        (xes(event("a") + "<event/>"), "event 2, column 'concept:name'"),
        (xes(event("a", '<date key="time:timestamp" value="soon"/>')), "event 1, .*'soon'"),
        ('<!DOCTYPE log [<!ENTITY a "b">]>' + xes(event("&a;")), "DOCTYPE"),
        ("<pnml><net/></pnml>", "'pnml', not an XES log"),
    ],
)
def test_refusals(read, document, cause):
    with pytest.raises(InputError, match=cause):
        read(document)


TEXT = st.lists(st.sampled_from([*"a<>&\"'\n\t é/=", '" value="', " value=", "-->"]), max_size=4).map("".join)


@st.composite
def elements(draw, depth=0):
    """Well-formed XML, written in every way that XML allows."""
    attributes = ""
    for name in draw(st.permutations(["key", "value", "other"]))[: draw(st.integers(0, 3))]:
        quote, space = draw(st.sampled_from('""\'')), draw(st.sampled_from([" ", " ", "\n"]))
        attributes += f"{space}{name}={quote}{escape(draw(TEXT), {quote: f'&#{ord(quote)};'})}{quote}"
    name = draw(st.sampled_from(["string", "event"]))
    asides = st.sampled_from(["<!-- <event> -->", "<![CDATA[<a>]]>", "<?pi <b> ?>"]) | TEXT.map(escape)
    children = draw(st.lists(elements(depth + 1) | asides, max_size=4)) if depth < 2 else []
    return f"<{name}{attributes}>{''.join(children)}</{name} >" if children else f"<{name}{attributes}/>"


def walk(element, depth=0):
    yield element.tag, element.get("key"), element.get("value", ""), depth
    for child in element:
        yield from walk(child, depth + 1)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(elements(), st.sampled_from([1, 30, 2**22]))
def test_tags_equal_those_of_a_full_parser(element, block):
    document = f"<log>{element}</log>".encode()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tags, "_BLOCK", block)
        found = tags.read_tags(document)
    forms, values = [found.forms[form] for form in found.form], found.values.take(found.value).to_pylist()
    rows = [(form.name, form.key, *rest) for form, *rest in zip(forms, values, found.depth, strict=True)]
    assert rows == list(walk(ElementTree.fromstring(document)))


@pytest.mark.parametrize("name", ["sepsis", "receipt"])
@pytest.mark.filterwarnings("ignore")
def test_values_agree_with_pm4py(public_data, name):
    import pm4py

    path = public_data / "logs" / f"{name}.xes.gz"
    theirs = pm4py.read_xes(str(path), show_progress_bar=False)
    ours = read_log(path, order="file", lifecycle="all").events
    assert set(ours) == set(theirs)
    for column in theirs:
        assert ours[column].isna().equals(theirs[column].isna())
        assert ours[column].dropna().tolist() == theirs[column].dropna().tolist()
    pd.testing.assert_series_equal(read_log(theirs).traces, read_log(path).traces)


@pytest.mark.parametrize(("encoding", "word"), [("ISO-8859-2", "Zażółć"), ("ISO-8859-15", "5 €")])
def test_a_declared_encoding_is_not_guessed(read, encoding, word):
    document = f'<?xml version="1.0" encoding="{encoding}"?>' + xes(event(word))
    assert read(document.encode(encoding)).traces["1"] == (word,)
