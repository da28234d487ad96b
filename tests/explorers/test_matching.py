import json
import shutil
import sys
from itertools import pairwise
from pathlib import Path

import pandas as pd
import pytest

from procmine import (
    MatchingExplorer,
    ProcessModel,
    Review,
    SyntacticMatcher,
    example_path,
    read_alignment,
    run_pipeline,
)
from procmine.core.exploring.base import FORM_FILE
from procmine.matching.collections.explorer import HarmonyExplorer
from procmine.matching.result import id_pairs


def chain(name, *labels):
    ids = [f"t{number}" for number in range(len(labels))]
    return ProcessModel(name, dict(zip(ids, labels, strict=True)), flows=pairwise(ids))


@pytest.fixture
def review():
    ours, theirs = (
        chain("a", "Open file", "Check claim", "Pay"),
        chain("b", "Open file", "Check claim", "Check claims", "Wire"),
    )
    return Review(SyntacticMatcher(), ours, theirs)


@pytest.fixture
def explorer():
    shutil.copytree(example_path("models"), "models")
    explorer = MatchingExplorer("syntactic")
    explorer.inputs["source"].file.path.value = "models/north.bpmn"
    explorer.inputs["target"].file.path.value = "models/east.pnml"
    explorer.run_button.click()
    return explorer


def test_a_rejected_pair_keeps_its_place_and_the_rest_is_solved_again(review):
    review.next_button.click()
    review.reject_button.click()
    assert (review.listing.index, review.listing.value) == (1, ("t1", "t1"))
    assert id_pairs(review.matching) == {("t0", "t0"), ("t1", "t2")}


def test_a_double_click_takes_back_one_decision(review):
    review.accept_button.click()
    review.source.value, review.target.value = "t2", "t3"
    assert review.listing.value == ("t2", "t3")
    review.accept_button.click()
    assert ("t2", "t3") in id_pairs(review.matching)
    review.forget_button.click()
    review.forget_button.click()
    assert review.decisions == {("t0", "t0"): True}


def test_namesakes_are_told_apart(said):
    review = Review(SyntacticMatcher(), chain("a", "Sign", "Pack", "Sign"), chain("b", "Sign"))
    assert [caption for caption, _ in review.source.options] == ["Sign (before Pack)", "Pack", "Sign (after Pack)"]
    assert "Pack" in said(review.context)


def test_decisions_outlast_other_models_an_edited_label_and_the_day(explorer):
    explorer.review.reject_button.click()
    (pair,) = explorer.review.rejected
    label = explorer.review.matching.source.activities.at[pair[0], "label"]
    for target, rejected in [("west.epml", []), ("east.pnml", [pair])]:
        explorer.inputs["target"].file.path.value = f"models/{target}"
        explorer.run_button.click()
        assert explorer.review.rejected == rejected
    north = Path("models/north.bpmn")
    north.write_text(north.read_text(encoding="utf-8").replace(f'"{label}"', f'"{label} today"'), encoding="utf-8")
    tomorrow = MatchingExplorer("syntactic")
    tomorrow.inputs["source"].file.path.value = str(north)
    tomorrow.run_button.click()
    assert tomorrow.review.rejected == [pair] and f"{label} today" in tomorrow.review.listing.options[0][0]
    assert tomorrow.review.listing.index == 1


def test_a_saved_review_goes_on_when_nothing_but_its_folder_is_left(explorer):
    explorer.review.accept_button.click()
    explorer.review.next_button.click()
    explorer.review.reject_button.click()
    explorer.save_button.click()
    assert id_pairs(read_alignment("out/match/alignment.rdf")) == id_pairs(explorer.review.matching)
    assert {"source_label", "target_label"} <= set(pd.read_csv("out/match/accepted.csv"))
    shutil.rmtree("models")
    Path("out/answers.csv").unlink()
    tomorrow = MatchingExplorer()
    tomorrow.open_button.click()
    assert tomorrow.review.decisions == explorer.review.decisions and len(tomorrow.review.decisions) == 2


def test_opening_a_folder_does_not_import_the_method_that_it_names(explorer, said, monkeypatch):
    explorer.save_button.click()
    monkeypatch.syspath_prepend(Path.cwd())
    Path("marker.py").write_text("from procmine import SyntacticMatcher as Marked")
    form = Path("out/match", FORM_FILE)
    form.write_text(json.dumps(json.loads(form.read_bytes()) | {"method.method": "", "method.own": "marker:Marked"}))
    tomorrow = MatchingExplorer()
    tomorrow.open_button.click()
    assert "Opened" in said(tomorrow.job.message) and "marker" not in sys.modules
    assert tomorrow.inputs["method"].value.methods == ["marker:Marked"]


def test_a_saved_review_goes_on_beside_a_file_of_other_decisions(explorer):
    explorer.review.reject_button.click()
    explorer.save_button.click()
    saved = explorer.review.decisions
    Path("out/answers.csv").unlink()
    explorer.inputs["target"].file.path.value = "models/west.epml"
    explorer.run_button.click()
    explorer.review.accept_button.click()
    others = Path("out/answers.csv").read_bytes()
    explorer.open_button.click()
    assert explorer.review.decisions == saved
    explorer.review.accept_button.click()
    explorer.open_button.click()
    assert len(explorer.review.decisions) == 2 and Path("out/answers.csv").read_bytes() == others


def test_a_decision_is_saved_although_solving_again_was_stopped(explorer, monkeypatch):
    monkeypatch.setattr(explorer.review.job, "start", lambda *_: None)
    explorer.review.reject_button.click()
    explorer.save_button.click()
    (pair,) = explorer.review.rejected
    assert pair in id_pairs(read_alignment("out/match/rejected.csv")) - id_pairs(read_alignment("out/match/pairs.csv"))


def test_a_pipelines_models_can_be_reviewed(monkeypatch, said):
    shutil.copytree(example_path("models"), "project/models")
    with monkeypatch.context() as patch:
        patch.chdir("project")
        run_pipeline("match", source="models/west.epml", target="models/north.bpmn", method="syntactic", out="out/m")
    explorer = MatchingExplorer("equal")
    explorer.folder.value = "project/out/m"
    explorer.open_button.click()
    assert "press Run" in said(explorer.job.message)
    explorer.run_button.click()
    assert id_pairs(explorer.review.matching) == id_pairs(read_alignment("project/out/m/pairs.csv"))


def test_a_log_is_matched_by_chosen_columns(explorer):
    Path("hiring.csv").write_text("who,what\n1,Receive application\n1,Make an offer\n")
    picker = explorer.inputs["source"]
    picker.file.path.value = "hiring.csv"
    picker.parts["case"].value, picker.parts["activity"].value = "who", "what"
    explorer.run_button.click()
    assert set(explorer.review.matching.pairs["source"]) == {"Receive application", "Make an offer"}


@pytest.mark.parametrize(
    ("name", "content", "advice"),
    [("m.png", b"\x89PNG\r\n\x1a\n", "picture|image|PNG"), ("m.pdf", b"%PDF-1.7\n", "PDF")],
)
def test_a_picture_of_a_model_gets_fitting_advice(explorer, upload, said, name, content, advice):
    upload(explorer.inputs["target"].file, **{name: content})
    explorer.run_button.click()
    message = said(explorer.job.message)
    assert message.startswith(f"Target: {name}: ") and any(word in message for word in advice.split("|"))


def test_a_search_finds_the_target(explorer):
    shutil.copy("models/north.bpmn", "models/twin.bpmn")
    explorer.search.folder.path.value = "models"
    explorer.search.button.click()
    explorer.search.hits.index = 1
    assert explorer.inputs["target"].file.value == Path.cwd() / "models/twin.bpmn"
    assert "north.bpmn" not in set(explorer.search.ranking["model"])


def test_questions_are_answered_undone_and_resumed(said):
    explorer = HarmonyExplorer("syntactic")
    explorer.run_button.click()
    questions = explorer.questions
    first = questions.question
    assert all(label in said(questions.panel) for label in questions.harmoniser.context(first)["label"])
    questions.different_button.click()
    questions.undo_button.click()
    assert questions.question == first
    questions.same_button.click()
    explorer.save_button.click()
    groups = pd.read_csv("out/harmonise/groups.csv", dtype=str).set_index(["model", "id"])["group"]
    assert groups[first[0]] == groups[first[1]]

    tomorrow = HarmonyExplorer()
    tomorrow.open_button.click()
    assert tomorrow.questions.question == questions.question != first
    assert "1 answer so far" in said(tomorrow.questions.panel)


def test_a_folder_of_uploaded_logs_is_read_by_chosen_columns(upload):
    explorer = HarmonyExplorer("equal")
    picker = explorer.inputs["models"]
    upload(picker.file, **{f"{site}.csv": f"who,what\n1,Order\n1,{site}\n".encode() for site in ("Ship", "Bill")})
    picker.parts["case"].value, picker.parts["activity"].value = "who", "what"
    explorer.run_button.click()
    assert explorer.report.tables["groups"]["group"].value_counts().to_dict() == {"Order": 2, "Ship": 1, "Bill": 1}
