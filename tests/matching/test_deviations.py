"Which cases leave a model, and how."

import random
from itertools import pairwise, permutations

import pandas as pd
import pytest
from rapidfuzz.distance import Indel

import procmine
from procmine import Answers, InputError, ProcessModel, find_deviations, read_log, read_model
from procmine.core.report import Report
from procmine.matching.deviations.report import deviations_section

SYSTEM, HANDBOOK = (procmine.example_path(f"purchasing/{name}") for name in ("system.csv", "handbook.bpmn"))
DEVIANT = ["PR-10", "PR-20", "PR-30", "PR-40"]


def log_of(traces, running=()):
    rows = [(case, step, case not in running) for case, trace in traces.items() for step in trace]
    return read_log(pd.DataFrame(rows, columns=["case", "activity", "closed"]), finished="closed")


def chain(*labels):
    ids = [f"t{number}" for number in range(len(labels))]
    return ProcessModel("handbook", dict(zip(ids, labels, strict=True)), flows=pairwise(ids))


def parallel(labels):
    flows = [("A", "split"), ("join", "Z"), *(flow for one in labels for flow in [("split", one), (one, "join")])]
    tasks = {one: one for one in ["A", *labels, "Z"]}
    return ProcessModel("wide", tasks, flows=flows, gateways={"split": "and", "join": "and"})


def test_each_kind_is_told_apart_and_stays_with_its_case():
    expected = {  # As text, the ids sort in another order.
        "9": ("ABCD", "", "", "", ""),
        "10": ("ACD", "B", "", "", "“B” was skipped"),
        "8": ("ACBD", "", "", "C", "“C” came before “B”"),
        "100": ("BCDA", "", "", "A", "“A” came after “B”"),
        "2": ("ABBCD", "", "B", "", "“B” was repeated"),
        "1": ("ABXCD", "", "X", "", "“X” is not in the model"),
        "3": ("AB", "CD", "", "", "The case ended after “B”, where the model goes on to “C”"),
        "open": ("AB", "", "", "", ""),
        "open, skipping": ("AC", "B", "", "", "“B” was skipped"),
        "open, swapping": ("ACB", "", "", "C", "“C” came before “B”"),
    }
    log = log_of({case: row[0] for case, row in expected.items()}, [case for case in expected if "open" in case])
    found = find_deviations(log, chain(*"ABCD"))
    rows = found.cases[["skipped", "added", "out_of_order", "deviations"]].map("".join)
    assert {case: tuple(row) for case, *row in rows.itertuples()} == {case: row[1:] for case, row in expected.items()}
    assert list(found.cases.index[found.cases["fits"]]) == ["9", "open"]
    assert found.kinds.set_index("deviation")["case_ids"]["“B” was skipped"] == ("10", "open, skipping")
    assert found.marks["t1"].split("\n")[0] == "skipped: 2"
    assert "skipped: 2" in found.picture().svg


def test_a_case_that_stops_on_a_long_branch_is_not_moved_to_a_short_one():
    flows = [("A", "or"), ("or", "B"), ("or", "R"), *pairwise("BCDE")]
    model = ProcessModel("handbook", {one: one for one in "ABCDER"}, flows=flows, gateways={"or": "xor"})
    cases = find_deviations(log_of({"1": "AB", "2": "ABB", "3": "ABCDE", "4": "AR", "5": "ARE"}), model).cases
    assert cases.loc["1", "deviations"] == "The case ended after “B”, where the model goes on to “C”"
    assert list(map("".join, cases["skipped"])) == ["CDE", "CDE", "", "", ""]
    assert list(map("".join, cases["added"])) == ["", "B", "", "", "E"]


def test_as_few_steps_deviate_as_in_the_nearest_run_or_beginning_of_one():
    draw, runs = random.Random(0), ["A" + "".join(middle) + "Z" for middle in permutations("BCD")]
    traces = {str(case): "".join(draw.choices("ABCDZX", k=draw.randint(1, 7))) for case in range(200)}
    traces |= {run: run for run in runs}
    running = set(draw.sample(list(traces), 100))
    cases = find_deviations(log_of(traces, running), parallel("BCD")).cases
    for case, trace in traces.items():
        allowed = [run[:size] for run in runs for size in (range(6) if case in running else [5])]
        least = min(Indel.distance(trace, run) for run in allowed)
        skipped, added, moved = map(len, cases.loc[case, ["skipped", "added", "out_of_order"]])
        assert cases.at[case, "fits"] == (least == 0)
        # A step out of order is two moves, or one if its place is yet to come.
        assert skipped + added + moved * (1 if case in running else 2) <= least <= skipped + added + 2 * moved


def test_corrections_by_pairs_and_by_a_file_of_answers_on_another_export(tmp_path):
    log, model = log_of({"1": ["Order", "QX7", "Ship"], "2": ["Order", "Ship"]}), chain("Order", "Approve", "Ship")

    def fits(**options):
        return find_deviations(log, model, matcher="syntactic", **options).cases["fits"].tolist()

    Answers(tmp_path / "answers.csv").record(model, read_model(log, name="yesterday"), ("t1", "QX7"), True)
    assert fits() == [False, False]
    assert fits(hide_unmatched=True) == [True, True]
    assert fits(accepted=[("QX7", "Approve")]) == fits(answers=tmp_path / "answers.csv") == [True, False]
    assert fits(answers=tmp_path / "answers.csv", rejected=[("QX7", "t1")]) == [False, False]
    with pytest.raises(InputError, match="Did you mean 'Approve'"):
        fits(accepted=[("QX7", "Aprove")])


def test_one_activity_may_be_two_tasks_and_a_similar_name_is_still_extra():
    traces = {"1": ["Check", "Pay", "Check"], "2": ["Check", "Pay"], "3": ["Check", "Check again", "Pay", "Check"]}
    found = find_deviations(log_of(traces), chain("Check", "Pay", "Check"))
    assert found.cases["fits"].tolist() == [True, False, False]
    assert ["not reached" in found.marks[task] for task in ("t0", "t2")] == [False, True]


def test_a_model_that_is_too_hard_gets_a_message():
    labels = [f"step {number}" for number in range(13)]
    log, report = log_of({"1": ["Z", "A"], "2": ["A", *labels, "Z"]}), Report("")
    with pytest.raises(InputError, match="too hard to align"):
        find_deviations(log, model := parallel(labels), time_limit=0.3)
    assert "could not be checked" in deviations_section(report, log, model, time_limit=0.01)
    assert "too hard to align" in report._repr_html_()


def test_the_purchases_without_approval_are_found_and_reported_either_way_round(tmp_path):
    found = find_deviations(SYSTEM, HANDBOOK)
    assert found.cases["skipped"][~found.cases["fits"]].to_dict() == dict.fromkeys(
        DEVIANT, ("Request APPROVED by CONTROLLER",)
    )
    report = procmine.matching_report(procmine.LearnedMatcher().match(read_model(HANDBOOK), read_model(SYSTEM)))
    assert all(case in report._repr_html_() for case in DEVIANT) and "conflicts of order" not in report._repr_html_()
    report.models["log"] = found.matching.source
    report.save(tmp_path)
    assert list(pd.read_csv(tmp_path / "case_deviations.csv").query("not fits")["case"]) == DEVIANT
    assert procmine.load(tmp_path / "log.procmine").log is None


def test_the_explorer_follows_a_correction(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    explorer = procmine.HandbookExplorer()
    explorer.run_button.click()
    assert explorer.report.metrics["deviating_cases"] == len(DEVIANT)
    explorer.views["Names"].reject_button.click()
    assert explorer.report.metrics["deviating_cases"] == 40


def test_a_case_that_awaits_a_step_after_its_end_does_not_deviate_until_that_is_overdue():
    first, day, rows = pd.Timestamp("2024-01-01"), pd.Timedelta(days=1), []
    for case in range(200):
        steps = [("Open", 0), ("Resolve", 2), ("Close", 30 + case % 3)][: 2 if case == 7 else 3]
        rows += [(case, step, first + (case + after) * day) for step, after in steps if case + after < 200]
    log = read_log(pd.DataFrame(rows, columns=["case", "activity", "timestamp"]), end_activities=["Resolve"])
    cases = find_deviations(log, chain("Open", "Resolve", "Close")).cases
    assert cases.index[~cases["fits"]].tolist() == ["7"]
