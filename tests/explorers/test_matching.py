import shutil
from itertools import pairwise
from pathlib import Path

import pandas as pd
import pytest

from procmine import (
    HarmonyExplorer,
    MatchingExplorer,
    ProcessModel,
    Review,
    SyntacticMatcher,
    Workbench,
    example_path,
    read_alignment,
)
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


def matching(source="north.bpmn"):
    explorer = MatchingExplorer("syntactic")
    explorer.desk.models.value = "models"
    explorer.inputs["source"].value, explorer.inputs["target"].value = source, "east.pnml"
    explorer.run_button.click()
    return explorer


@pytest.fixture
def explorer():
    shutil.copytree(example_path("models"), "models")
    return matching()


def test_decisions_outlast_other_models_an_edited_label_and_the_day(explorer):
    explorer.review.reject_button.click()
    (pair,) = explorer.review.rejected
    label = explorer.review.matching.source.activities.at[pair[0], "label"]
    for target, rejected in [("west.epml", []), ("east.pnml", [pair])]:
        explorer.inputs["target"].value = target
        assert explorer.review.rejected == rejected
    north = Path("models/north.bpmn")
    north.write_text(north.read_text(encoding="utf-8").replace(f'"{label}"', f'"{label} today"'), encoding="utf-8")
    tomorrow = matching()
    assert tomorrow.review.rejected == [pair] and f"{label} today" in tomorrow.review.listing.options[0][0]
    assert tomorrow.review.listing.index == 1


def test_a_decision_is_saved_although_solving_again_was_stopped(explorer, monkeypatch):
    monkeypatch.setattr(explorer.review.job, "start", lambda *_: None)
    explorer.review.reject_button.click()
    explorer.save_button.click()
    (pair,) = explorer.review.rejected
    assert pair in id_pairs(read_alignment("out/match/rejected.csv")) - id_pairs(read_alignment("out/match/pairs.csv"))


def test_a_search_ranks_the_other_models(explorer):
    shutil.copy("models/north.bpmn", "models/twin.bpmn")
    (search := explorer.views["Similar models"]).button.click()
    assert search.ranking["model"][0] == "twin.bpmn" and "north.bpmn" not in set(search.ranking["model"])


def harmony():
    explorer = HarmonyExplorer("syntactic")
    explorer.run_button.click()
    return explorer


def test_questions_are_answered_undone_and_resumed(said):
    questions = (explorer := harmony()).questions
    first = questions.question
    assert all(label in said(questions.panel) for label in questions.harmoniser.context(first)["label"])
    questions.different_button.click()
    questions.undo_button.click()
    assert questions.question == first
    questions.same_button.click()
    explorer.save_button.click()
    groups = pd.read_csv("out/harmonise/groups.csv", dtype=str).set_index(["model", "id"])["group"]
    assert groups[first[0]] == groups[first[1]]
    assert harmony().questions.question == questions.question != first


def test_a_group_is_renamed_and_a_member_taken_out():
    editor = harmony().views["Groups"]
    taken, *rest = (member for _, member in editor.members.options)
    editor.name.value = "Our word"
    editor.rename_button.click()
    editor.out_button.click()
    groups = harmony().report.tables["groups"].set_index(["model", "id"])["group"]
    assert set(groups.index[groups == "Our word"]) == set(rest) and (groups == groups[taken]).sum() == 1


def test_files_that_are_no_models_are_named_and_stop_nothing(upload, said):
    explorer, models = (
        harmony(),
        {name: example_path(f"models/{name}").read_bytes() for name in ("east.pnml", "west.epml")},
    )
    upload(explorer.desk.models, **{"settings.xml": b"<settings/>", "map.pdf": b"%PDF-1.7"}, **models)
    assert explorer.report.metrics["models"] == 2 and "'map.pdf', 'settings.xml'" in said(explorer.remark)
    upload(explorer.desk.models, **{"north.xml": example_path("models/north.bpmn").read_bytes()})
    assert explorer.report.metrics["models"] == 3


def test_a_folder_of_logs_is_read_as_one_of_them_is_told(upload):
    desk = (explorer := harmony()).desk
    upload(desk.models, **{f"{site}.csv": f"who,what\n1,Order\n1,{site}\n".encode() for site in ("Ship", "Bill")})
    desk.source.value = "out/models/Ship.csv"
    desk.form.controls["case"].value, desk.form.controls["activity"].value = ["who"], ["what"]
    assert explorer.report.tables["groups"]["group"].value_counts().to_dict() == {"Order": 2, "Ship": 1, "Bill": 1}


@pytest.fixture
def page():
    """A workbench on a handbook and a log in its words, in which case 3 has a lookalike for its approval."""
    Path("work/models").mkdir(parents=True)
    steps = ["Create order", "Approve order", "Send order"]
    tasks = "".join(f'<task id="t{number}" name="{step}"/>' for number, step in enumerate(steps))
    flows = "".join(f'<sequenceFlow id="f{n}" sourceRef="t{n}" targetRef="t{n + 1}"/>' for n in range(2))
    Path("work/models/handbook.bpmn").write_text(f'<definitions><process id="p">{tasks}{flows}</process></definitions>')
    rows = [(case, f"Self-{step}" if (case, step) == (3, steps[1]) else step) for case in range(9) for step in steps]
    pd.DataFrame(rows, columns=["case", "activity"]).to_csv("work/log.csv", index=False)
    page = Workbench("work")
    page.desk.source.value, page.desk.models.value = "log.csv", "models"
    return page


def deviating(page, title):
    page.turn_to(title)
    cases = page[title].report.tables["case_deviations"]
    return cases.index[~cases["fits"]].tolist()


def test_match_and_handbook_name_the_same_cases_before_and_after_a_decision(page):
    assert deviating(page, "Handbook") == deviating(page, "Match") == ["3"]
    review = page["Match"].review
    review.source.value, review.target.value = "t1", "Self-Approve order"
    review.accept_button.click()
    assert deviating(page, "Match") == deviating(page, "Handbook") == []


def test_a_handbook_that_was_taken_by_default_is_still_the_one_next_day(page):
    page.turn_to("Handbook")
    page.turn_to("Match")
    shutil.copy(example_path("models/north.bpmn"), "work/models/branch.bpmn")
    next_day = Workbench("work")
    assert next_day["Handbook"].inputs["handbook"].value == next_day["Match"].inputs["source"].value == "handbook.bpmn"
