"""A person's answers, the Harmoniser, its vocabulary and its pipeline."""

import json
import shutil
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations, pairwise

import lxml.html
import numpy as np
import pandas as pd
import pytest

import procmine
from benchmarks.matchers_data import contest_collection
from procmine import Answers, Harmoniser, InputError, ProcessModel, example_path, harmony_report
from procmine.matching.collections import activities, belief
from procmine.matching.folders import read_labelled_models
from procmine.matching.result import id_pairs
from procmine.matching.study.gold_answers import answer_from_gold


def chain(name, labels, ids="0123456789"):
    return ProcessModel(name, dict(zip(ids, labels.split(", "), strict=False)), flows=pairwise(ids))


def pairs_of(harmoniser):
    return {names: id_pairs(matching) for names, matching in harmoniser.matchings.items()}


@pytest.fixture(scope="module")
def hiring():
    return read_labelled_models(example_path("models"), example_path("alignments"))


@pytest.fixture
def banks():
    words = ["Run KYC"] * 3 + ["Vet the client"] * 3
    return [chain(f"bank {number}", f"Open case, {label}, Close case") for number, label in enumerate(words)]


@pytest.mark.parametrize(
    ("labels", "ids", "expected"),
    [
        ("Check order, Ship goods, Send bill", "012", {"0": True, "1": False}),
        ("Check order, Dispatch, Send bill", "012", {"0": True, "1": False}),
        ("Check order, Ship goods, Send bill", "xyz", {"x": True, "y": False}),
        ("Greet, Check order, Ship goods", "012", {"1": True, "2": False}),
        ("Ship goods, Send bill", "01", {"0": False}),
        ("Check order, Send bill", "02", {"0": True}),
    ],
)
def test_answers_follow_their_activities(tmp_path, labels, ids, expected):
    shop, mill = chain("shop", "Check order, Ship goods, Send bill"), chain("mill", "Verify")
    Answers(tmp_path / "answers.csv").record(shop, mill, ("0", "0"), True)
    Answers(tmp_path / "answers.csv").record(mill, shop, ("0", "1"), False)
    answers = Answers(tmp_path / "answers.csv")
    assert answers.between(chain("shop", labels, ids), mill) == {(key, "0"): same for key, same in expected.items()}
    assert len(answers) == 2


def test_answers_are_not_applied_to_another_model_of_the_same_name():
    answers, shop, mill = Answers(), chain("model", "Check order, Ship goods, Send bill"), chain("model", "Verify")
    for key in "012":
        answers.record(shop, mill, (key, "0"), True)
    assert len(answers.between(shop, mill)) == 3
    assert not answers.between(chain("model", "Admit patient, Take pulse, X-ray"), mill)


def test_two_writers_and_a_spreadsheet_lose_no_answer(tmp_path):
    shop, mill = chain("007", "=1+1, NA, Prüfen"), chain("mill", "Verify")
    first, second = Answers(file := tmp_path / "answers.csv"), Answers(file)
    first.record(shop, mill, ("0", "0"), True)
    second.record(shop, mill, ("1", "0"), False)
    edited = pd.read_csv(file, dtype=str, keep_default_na=False).assign(why="asked Finance", answer=["YES", "n"])
    edited.to_csv(file, sep=";", index=False, encoding="cp1252")
    first.record(shop, mill, ("2", "0"), True)
    assert Answers(file).between(shop, mill) == {("0", "0"): True, ("1", "0"): False, ("2", "0"): True}
    assert second.table["why"][0] == "asked Finance" and "'=1+1" in file.read_text("utf-8")


def test_a_file_of_something_else_is_not_taken_for_answers(tmp_path):
    (file := tmp_path / "pairs.csv").write_text("source,target\na,b\n")
    with pytest.raises(InputError, match="no file of answers"):
        Answers(file)


@pytest.mark.parametrize("method", ["learned", "equal"])
def test_without_answers_it_is_match_all(hiring, method):
    harmoniser = Harmoniser(hiring.models, method=method)
    found, expected = harmoniser.matchings, harmoniser.method.match_all(hiring.models)
    assert list(found) == list(expected) and len(found) == len(expected) and next(iter(found))[::-1] not in found
    for names, matching in expected.items():
        pd.testing.assert_frame_equal(found[names].pairs, matching.pairs, atol=2e-4)


def test_one_answer_settles_the_look_alikes_and_can_be_undone(banks):
    harmoniser = Harmoniser(banks)
    for key in "02":
        harmoniser.answer((("bank 0", key), ("bank 3", key)), True)
    before, question = pairs_of(harmoniser), harmoniser.next_question()
    assert ("1", "1") not in before["bank 2", "bank 5"]
    assert set(harmoniser.context(question)["label"]) == {"Run KYC", "Vet the client"}
    assert harmoniser.context(question)[["before", "after"]].values.tolist() == [["Open case", "Close case"]] * 2
    harmoniser.answer(question, True)
    assert all(pairs == {(key, key) for key in "012"} for pairs in pairs_of(harmoniser).values())
    assert harmoniser.vocabulary["models"].tolist() == [6, 6, 6]
    assert harmoniser.undo() == question == harmoniser.next_question()
    assert pairs_of(harmoniser) == before
    assert harmoniser.undo() and harmoniser.undo() and harmoniser.undo() is None


def test_an_answer_holds_against_all_evidence(banks):
    harmoniser = Harmoniser(banks)
    harmoniser.answer((("bank 1", "0"), ("bank 0", "0")), False)
    harmoniser.answer((("bank 3", "0"), ("bank 4", "2")), True)
    found, group = pairs_of(harmoniser), harmoniser.groups.set_index(["model", "id"])["group"]
    assert ("0", "0") not in found["bank 0", "bank 1"] and ("0", "2") in found["bank 3", "bank 4"]
    assert group["bank 0", "0"] != group["bank 1", "0"] and group["bank 3", "0"] == group["bank 4", "2"]


def test_no_two_labels_are_asked_about_twice_and_the_questions_end():
    harmoniser, asked = Harmoniser([chain("a", "Pay, Ship"), chain("b", "pay, Bill"), chain("c", "Rest, Ship")]), []
    batch = harmoniser.questions(50)
    while question := harmoniser.next_question():
        asked.append(sorted(harmoniser.context(question)["label"].str.lower()))
        harmoniser.answer(question, [True, False, None][len(asked) % 3])
    expected = sorted([*map(list, combinations(["bill", "pay", "rest", "ship"], 2)), ["pay"] * 2, ["ship"] * 2])
    assert sorted(asked) == expected and harmoniser.questions().empty
    assert (
        sorted(sorted([row.source_label.lower(), row.target_label.lower()]) for row in batch.itertuples()) == expected
    )


def members(harmoniser, group):
    return [(row.model, row.id) for row in harmoniser.groups.itertuples() if row.group == group]


def test_a_name_and_a_member_taken_out_are_kept_with_the_answers(banks, tmp_path):
    harmoniser = Harmoniser(banks, answers=(file := tmp_path / "answers.csv"))
    harmoniser.answer((("bank 0", "0"), ("bank 1", "0")), True)
    harmoniser.rename("Open case", "Start")
    harmoniser.rename("Start", "=Intake")
    harmoniser.take_out(("bank 0", "0"))
    procmine.save(harmoniser, tmp_path / "saved")
    harmony_report(harmoniser).save(tmp_path / "out")
    rest = [(f"bank {number}", "0") for number in range(1, 6)]
    from_report = Harmoniser(banks, answers=tmp_path / "out" / "questions.csv")
    for resumed in (Harmoniser(banks, answers=file), procmine.load(tmp_path / "saved"), from_report):
        assert members(resumed, "=Intake") == rest and members(resumed, "Open case") == [("bank 0", "0")]
        assert ("0", "0") not in pairs_of(resumed)["bank 0", "bank 1"] and not resumed.notes
    assert members(Harmoniser(banks[2:], answers=file), "=Intake") == rest[1:]
    assert harmoniser.undo() is None and len(members(harmoniser, "=Intake")) == 6
    assert harmoniser.undo() is None and len(members(harmoniser, "Start")) == 6


def test_a_member_that_was_taken_out_joins_the_group_that_an_answer_gives_it(banks):
    harmoniser = Harmoniser(banks, method="equal")
    harmoniser.take_out(("bank 0", "0"))
    assert not any(("bank 0", "0") in [row[:2], row[3:5]] for row in harmoniser.questions().itertuples(index=False))
    harmoniser.answer((("bank 0", "0"), ("bank 1", "2")), True)
    assert ("bank 0", "0") in members(harmoniser, "Close case") and len(members(harmoniser, "Open case")) == 5


def test_the_drawing_opens_with_the_common_steps_alone():
    models = [chain(f"{n}", ", ".join([*"ABCD", *(f"{n}{own}" for own in "uvwxyz")])) for n in range(20)]
    harmoniser = Harmoniser(models, method="equal")
    assert [harmoniser.drawing(least).svg.count('class="node"') for least in (None, 1)] == [4, 124]


def test_many_models_cost_a_few_comparisons_each_and_little_memory():
    class Counting(procmine.Matcher):
        compared = 0

        def similarity(self, source, target):
            self.compared += 1
            return np.equal.outer(list(source.activities["label"]), list(target.activities["label"]))

    models = [chain(f"{number}", f"Open, {'Wait' if number % 2 else 'Pay'}") for number in range(120)]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(activities, "_QUICK_MODEL_PAIRS", 0)
        patch.setattr(activities, "_FEWEST_REFERENCES", 2)
        harmoniser = Harmoniser(models, method=Counting())
    assert harmoniser.method.compared == 119 + 118
    assert id_pairs(harmoniser.matchings["117", "119"]) == {("0", "0"), ("1", "1")}
    assert id_pairs(harmoniser.matchings["118", "119"]) == {("0", "0")}
    tracemalloc.start()
    harmoniser.answer(harmoniser.next_question(), False)
    matchings, peak = harmoniser.matchings, tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(matchings) == 7_140 and peak < 20e6


def test_an_answer_outside_the_reference_models_holds_and_carries_over(banks, monkeypatch):
    monkeypatch.setattr(activities, "_QUICK_MODEL_PAIRS", 0)
    monkeypatch.setattr(activities, "_FEWEST_REFERENCES", 2)
    monkeypatch.setattr(belief, "_STRIP", 4)
    harmoniser = Harmoniser(banks)
    before = harmoniser.probability(alike := (("bank 1", "1"), ("bank 4", "1")))
    for key in "021":
        harmoniser.answer((("bank 5", key), ("bank 2", key)), True)
    assert ("1", "1") in pairs_of(harmoniser)["bank 2", "bank 5"] and harmoniser.probability(alike) > 3 * before
    for row in harmoniser.matchings.table.itertuples():
        question = (row.target_model, row.target), (row.source_model, row.source)
        assert harmoniser.probability(question) == pytest.approx(row.score, abs=1e-3)


def test_it_resumes_from_its_answers_or_a_saved_file_and_with_other_models(hiring, tmp_path):
    harmoniser = Harmoniser(hiring.models, answers=tmp_path / "answers.csv")
    f1 = answer_from_gold(harmoniser, hiring.gold, 20, every=20)["micro_f1"]
    assert 1 - f1[20] < 0.75 * (1 - f1[0])
    procmine.save(harmoniser, tmp_path / "saved")
    for resumed in (Harmoniser(hiring.models, answers=tmp_path / "answers.csv"), procmine.load(tmp_path / "saved")):
        assert pairs_of(resumed) == pairs_of(harmoniser) and resumed.next_question() == harmoniser.next_question()
    others = {"new": hiring.models["west"]} | {name: model for name, model in hiring.models.items() if name != "west"}
    changed = Harmoniser(others, answers=tmp_path / "answers.csv")
    kept = changed.answers.placed(others).values()
    assert kept and all(changed.probability(question) == same for question, same in kept)
    assert f"{20 - len(kept)} of the answers" in changed.notes[0]
    report = harmony_report(changed, questions=0)
    assert report.metrics["answers"] == len(report.tables["questions"]) == len(kept)


def test_refusals(banks):
    harmoniser = Harmoniser(banks[:2], method="equal")
    for attempt, message in [
        (lambda: Harmoniser(banks[:1]), "at least two"),
        (lambda: Harmoniser(dict.fromkeys(range(501), banks[0])), "501 models, and the limit is 500"),
        (lambda: Harmoniser(dict.fromkeys(range(401), chain("", ", ".join("abcdefghij")))), "4,010 activities"),
        (lambda: harmoniser.rename("Open case", "Close case"), "Another group"),
        (lambda: harmoniser.rename("Open case", " "), "empty"),
        (lambda: harmoniser.rename("Opening", "Intake"), "no group"),
        (lambda: harmoniser.take_out("bank 0"), "no activity"),
        (lambda: harmoniser.answer(None, True), "no question"),
        (lambda: harmoniser.answer((("bank 0", "0"), ("bank 9", "0")), True), "no model 'bank 9'"),
        (lambda: harmoniser.answer((("bank 0", "0"), ("bank 1", "x")), True), "id 'x'"),
        (lambda: harmoniser.answer((("bank 0", "0"), ("bank 0", "1")), True), "different models"),
        (lambda: harmoniser.answer((("bank 0", "0"), ("bank 1", "0")), "no"), "True, False"),
    ]:
        with pytest.raises(InputError, match=message):
            attempt()
    assert not len(harmoniser.answers)


def test_the_report_keeps_odd_names_and_labels_as_text(tmp_path):
    models = [chain(name, '<script>x</script>, "]; a -> b, 受注') for name in ["models", "group", "<b>"]]
    report = harmony_report(Harmoniser([*models, chain("own", "受注, Rest")]))
    report.save(tmp_path / "out")
    page = lxml.html.fromstring(report._repr_html_())
    assert not page.xpath("//td/* | //th/b") and "<script>x</script>" in {cell.text for cell in page.iter("td")}
    assert (report.metrics["groups"], report.metrics["core_groups"], report.metrics["own_steps"]) == (4, 3, 1)


def test_questions_answered_in_a_spreadsheet_go_through_the_pipeline(hiring, tmp_path):
    report = harmony_report(Harmoniser(hiring.models, method="equal"), hiring.gold)
    report.save(tmp_path / "first")
    table = pd.read_csv(tmp_path / "first" / "questions.csv", dtype=str)
    true = {frozenset(zip(names, pair, strict=True)) for names, pairs in hiring.gold.items() for pair in pairs}
    asked = [frozenset([(row.source_model, row.source), (row.target_model, row.target)]) for row in table.itertuples()]
    assert all(one != other for one, other in combinations(asked, 2))
    table["answer"] = ["yes" if question in true else "no" for question in asked[:15]] + [""] * 5
    table.to_csv(tmp_path / "answers.csv", index=False)
    procmine.run_pipeline("harmonise", method="equal", answers=tmp_path / "answers.csv", out=tmp_path / "second")
    metrics = json.loads((tmp_path / "second" / "metrics.json").read_bytes())
    assert metrics["answers"] == 15 and metrics["f1"] > report.metrics["f1"]
    assert len(pd.read_csv(tmp_path / "second" / "questions.csv")) == 35


@pytest.mark.parametrize(("name", "floor"), [("admission", 0.78), ("birth", 0.63)])
@pytest.mark.long
def test_fifty_answers_on_the_contests_collections(public_data, name, floor):
    models, gold = contest_collection(name)
    assert answer_from_gold(Harmoniser(models), gold, 50, every=50)["micro_f1"][50] >= floor


def test_undo_leaves_the_answers_that_were_given_elsewhere(tmp_path):
    models = procmine.read_models(procmine.example_path("models"))
    north, south = models["north"], models["south"]
    harmoniser = Harmoniser(models, method="equal", answers=tmp_path / "answers.csv")
    harmoniser.answer(question := harmoniser.next_question(), True)
    pair = north.activities.index[0], south.activities.index[-1]
    procmine.Answers(tmp_path / "answers.csv").record(north, south, pair, False)
    assert harmoniser.undo() == question and harmoniser.undo() is None
    assert harmoniser.answers.between(north, south) == {pair: False} and len(harmoniser.answers) == 1


def test_answers_follow_a_model_that_a_namesake_renames(tmp_path):
    for name in ("north.bpmn", "south.bpmn"):
        shutil.copy(procmine.example_path(f"models/{name}"), tmp_path)
    north, south = procmine.read_models(tmp_path).values()
    answers, pair = procmine.Answers(), (north.activities.index[1], south.activities.index[2])
    answers.record(north, south, pair, True)
    shutil.copy(procmine.example_path("models/east.pnml"), tmp_path / "north.pnml")
    assert answers.placed(procmine.read_models(tmp_path)) == {0: ((("north.bpmn", pair[0]), ("south", pair[1])), True)}


def test_answers_given_at_one_instant_are_all_kept(tmp_path):
    north, south = (procmine.read_model(procmine.example_path(f"models/{name}.bpmn")) for name in ("north", "south"))
    pairs = list(zip(north.activities.index, south.activities.index, strict=False))
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda pair: procmine.Answers(tmp_path / "a.csv").record(north, south, pair, True), pairs))
    assert procmine.Answers(tmp_path / "a.csv").between(north, south) == dict.fromkeys(pairs, True)
