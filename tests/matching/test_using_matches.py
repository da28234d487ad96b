"""Alignments, drawings, the report and the pipeline."""

import json
from itertools import pairwise

import lxml.html
import pandas as pd
import pytest
from lxml import etree

from procmine import InputError, ProcessModel, example_path, read_model
from procmine.matching.alignments import read_alignment, write_alignment
from procmine.matching.baselines.simple import EqualLabelMatcher
from procmine.matching.report import matching_report
from procmine.matching.result import id_pairs
from procmine.models.drawing import draw_matching
from procmine.pipelines.running.runner import run_pipeline

HOSTILE = [
    "<script>alert(1)</script>",
    '"]; a -> b [x="',
    "=1+1",
    "$x$ \\N \\",
    "<<b>x</b>>",
    "a &amp; b",
    "Prüfen 請求",
]
AWKWARD_IDS = ["007", "NA", "a#b c", "=A1", "1e3", "50%25", "ü;,'"]


def chain(name, labels, ids=None):
    ids = ids or [f"t{number}" for number in range(len(labels))]
    return ProcessModel(name, dict(zip(ids, labels, strict=True)), flows=pairwise(ids))


@pytest.fixture
def hostile():
    return EqualLabelMatcher().match(
        chain("<i>a#</i>", HOSTILE, AWKWARD_IDS), chain("{b}/", HOSTILE[::-1], AWKWARD_IDS)
    )


@pytest.mark.parametrize("suffix", [".csv", ".rdf"])
def test_an_alignment_comes_back_as_written(tmp_path, hostile, suffix):
    write_alignment(file := tmp_path / f"pairs{suffix}", hostile)
    assert len(hostile.pairs) == len(HOSTILE)
    pd.testing.assert_frame_equal(read_alignment(file), hostile.pairs[["source", "target", "score"]])
    write_alignment(file, EqualLabelMatcher().match(chain("a", ["Pay"]), chain("b", ["Ship"])))
    assert read_alignment(file).empty


@pytest.mark.parametrize("suffix", [".csv", ".rdf"])
def test_an_alignment_written_the_other_way_is_turned_round(tmp_path, suffix):
    ours, theirs = chain("ours", ["Check", "Pay"]), chain("theirs", ["Pay", "Ship"])
    write_alignment(file := tmp_path / f"pairs{suffix}", EqualLabelMatcher().match(ours, theirs))
    assert id_pairs(read_alignment(file, (ours, theirs))) == {("t1", "t0")}
    assert id_pairs(read_alignment(file, (theirs, ours))) == {("t0", "t1")}


def test_decisions_are_saved_with_labels_and_found_again_under_new_ids(tmp_path):
    ours, theirs = chain("ours", ["Check", "Pay"]), chain("theirs", ["Wire", "Ship"])
    matching_report(EqualLabelMatcher().match(ours, theirs), decisions={("t1", "t0"): True}).save(tmp_path / "out")
    file = tmp_path / "out" / "accepted.csv"
    assert pd.read_csv(file).values.tolist() == [["t1", "t0", "Pay", "Wire"]]
    assert id_pairs(read_alignment(file, (chain("ours", ["Greet", "Check", "Pay"]), theirs))) == {("t2", "t0")}
    with pytest.raises(InputError, match="label 'Pay'"):
        read_alignment(file, (chain("ours", ["Check"]), theirs))


def test_an_alignment_as_a_spreadsheet_saves_it(tmp_path):
    (file := tmp_path / "pairs.csv").write_bytes(
        "Pairs\r\n\r\nSource; Target;Score\r\n007;ü;0,5\r\n;;\r\n".encode("utf-16")
    )
    assert read_alignment(file).to_numpy().tolist() == [["007", "ü", 0.5]]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("from,to\nt0,t0", "column 'source'"),
        ("source,target\nt0,t0\nt1,", "row 3: the source or the target"),
        ("source,target,score\nt0,t0,high", "'high' is not a number"),
        ("source,target\nt0,t9", "no activity with the id 't9'"),
        ("<RDF><Alignment>\n<Cell/></Alignment></RDF>", "line 2: entity1"),
        ("<pnml/>", "no Alignment"),
    ],
)
def test_a_bad_alignment_is_refused(tmp_path, text, words):
    (file := tmp_path / "pairs").write_text(text)
    with pytest.raises(InputError, match=f"pairs: .*{words}"):
        read_alignment(file, (chain("a", ["Check", "Pay"]), chain("b", ["Check", "Pay"])))


@pytest.mark.parametrize(("collection", "pairs"), [("admission2015", 232), ("birth2015", 583)])
def test_every_public_gold_pair_joins_two_activities(public_data, collection, pairs):
    folder = public_data / "matching" / collection
    models = {file.stem: read_model(file) for file in (folder / "models").iterdir()}
    golds = [read_alignment(file, tuple(map(models.get, file.stem.split("-")))) for file in (folder / "gold").iterdir()]
    assert sum(map(len, golds)) == pairs


def test_partners_share_a_number_and_labels_stay_text(hostile):
    picture = etree.fromstring(draw_matching(hostile.source, hostile.target, hostile.pairs).svg)
    nodes = [
        "".join(text.text.replace(" ", "") for text in node.iter("{*}text"))
        for node in picture.iterfind(".//{*}g[@class='node']")
    ]
    assert sorted(nodes) == sorted(
        [f"{number}·{label}".replace(" ", "") for number, label in enumerate(HOSTILE, 1)] * 2
    )


def test_a_model_too_large_to_draw_says_so():
    assert "Too large to draw" in chain("long", ["Step"] * 1300)._repr_html_()


def test_the_report_keeps_hostile_text_as_text(tmp_path, hostile):
    matching_report(hostile, gold=[("007", "007")]).save(tmp_path / "out")
    page = lxml.html.fromstring((tmp_path / "out" / "report.html").read_text("utf-8"))
    assert not page.xpath("//script | //b | //i")
    assert set(HOSTILE) <= {cell.text for cell in page.iter("td")}
    assert "'=1+1" in (tmp_path / "out" / "pairs.csv").read_text("utf-8")


def test_the_report_lists_what_is_left_over_and_reversed():
    ours, theirs = chain("ours", ["Bill", "Ship", "Thank"]), chain("theirs", ["Ship", "Bill"])
    report = matching_report(EqualLabelMatcher().match(ours, theirs), gold=[("t0", "t1")])
    assert report.tables["unmatched"]["label"].tolist() == ["Thank"]
    assert "“Bill” before “Ship”" in report._repr_html_() and "“Bill” after “Ship”" in report._repr_html_()
    assert (report.metrics["precision"], report.metrics["recall"]) == (0.5, 1)


def test_the_pipeline_follows_the_users_decisions(tmp_path):
    gold = example_path("alignments/south-west.csv")
    files = {"source": example_path("models/south.bpmn"), "target": example_path("models/west.epml")}
    run_pipeline("match", **files, method="equal", accepted=gold, gold=gold, out=tmp_path / "out")
    assert json.loads((tmp_path / "out" / "metrics.json").read_text())["f1"] == 1
    assert id_pairs(read_alignment(tmp_path / "out" / "pairs.csv")) == id_pairs(read_alignment(gold))
    with pytest.raises(InputError, match="both source and target"):
        run_pipeline("match", source=files["source"], out=tmp_path / "other")
