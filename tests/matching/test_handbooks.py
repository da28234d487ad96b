"""A log against a model: roles in labels, and conformance checking on the match."""

from itertools import pairwise

import pandas as pd
import pm4py
import pytest

import procmine
from benchmarks.common import DATA
from benchmarks.matchers_handbook import declarations, own_pairs
from procmine import InputError, LearnedMatcher, ProcessModel, example_path, relabel_log, relabel_model
from procmine.matching.learned.roles import same_roles, split_roles
from procmine.matching.result import id_pairs
from procmine.models.model import Activity

STEPS = [("Claim", "submitted", "Clerk"), ("Claim", "approved", "Manager"), ("Claim", "approved", "Human resources")]


@pytest.fixture(scope="module")
def purchasing():
    log = procmine.read_log(example_path("purchasing/system.csv"), finished=True)
    return log, procmine.read_model(log), procmine.read_model(example_path("purchasing/handbook.bpmn"))


def deviating(log, net):
    replayed = pm4py.conformance_diagnostics_token_based_replay(log.events, *net)
    return [case for case, result in zip(sorted(log.traces.index), replayed, strict=True) if not result["trace_is_fit"]]


@pytest.mark.parametrize(
    "style",
    [
        "{0} {1} by {2}",
        "{0} {1} ({2})",
        "[{2}] {0} {1}",
        "{2}: {0} {1}",
        "{0} {1}+{2}",
        "{2}_{0}_{1}",
        "{0}-{1}-by-{2}",
    ],
)
def test_roles_tell_equal_tasks_apart(style):
    """Neither model has an order, so only the roles can."""
    tasks = {str(key): Activity(f"{done[:-2]} claim", lane=lane) for key, (_, done, lane) in enumerate(STEPS)}
    system = {key: style.format(*step).replace("Human resources", "HR") for key, step in enumerate(STEPS)}
    models = ProcessModel("system", system), ProcessModel("handbook", tasks)
    for way in (models, models[::-1]):
        assert id_pairs(LearnedMatcher().match(*way)) == {(key, key) for key in "012"}


def test_roles_in_camel_case():
    labels = ["ClaimSentByClerk", "ClaimApprovedByTeamLead", "ClaimApprovedByHR"]
    roles = split_roles(labels, ["Clerk", "Team lead", "Human resources"])
    assert roles == [("ClaimSent", "Clerk"), ("ClaimApproved", "TeamLead"), ("ClaimApproved", "HR")]


def test_a_word_of_both_labels_does_not_make_them_opposites():
    system = ProcessModel("system", {"1": "Grant approved", "2": "Grant declined"})
    handbook = ProcessModel("handbook", {"1": "Approve grant", "2": "Reject grant"})
    assert id_pairs(LearnedMatcher().match(system, handbook)) == {("1", "1"), ("2", "2")}


def test_declarations_with_and_without_a_column_of_roles(public_data):
    _, log, handbook, gold = declarations()
    plain = LearnedMatcher().match(log, handbook)
    assert procmine.score_matching(plain, gold)["f1"] >= 0.85
    events = pd.read_csv(DATA / "streams" / "bpic2020_domestic.csv.gz")
    events["org:role"] = events["activity"].str.extract(" by (.+)")[0].fillna("UNDEFINED")
    with_roles = procmine.read_model(events)
    assert "SUPERVISOR" in set(with_roles.activities["lane"])
    assert id_pairs(LearnedMatcher().match(with_roles, handbook)) == id_pairs(plain)


def test_lanes_that_repeat_the_roles_in_the_labels_change_nothing():
    for name, log, handbook, _ in own_pairs():
        expected = id_pairs(LearnedMatcher().match(log, handbook))
        roles = [role for _, role in split_roles(list(log.activities["label"]), list(handbook.activities["lane"]))]
        for lanes in (roles, [role and f"Group {roles.index(role)}" for role in roles]):
            log.activities["lane"] = lanes
            assert id_pairs(LearnedMatcher().match(log, handbook)) == expected, name


def test_a_column_of_roles_does_not_harm_the_match_to_a_handbook_without_lanes():
    log, handbook, gold = next(pair for name, *pair in own_pairs() if name == "loans")
    roles = [role for _, role in split_roles(list(log.activities["label"]), list(handbook.activities["lane"]))]
    handbook.activities["lane"] = ""
    plain = procmine.score_matching(LearnedMatcher().match(log, handbook), gold)["f1"]
    log.activities["lane"] = roles
    assert procmine.score_matching(LearnedMatcher().match(log, handbook), gold)["f1"] >= plain


def test_a_role_is_the_lane_that_begins_with_its_stem():
    assert same_roles(["SECRETARY"], ["Director", "Secretariat"]).tolist() == [[False, True]]


def test_objects_that_sound_like_lanes_are_no_roles():
    labels = ["Apply for loan", "Sign application", "Check application", "Grant loan"]
    lanes = ["Applicant", "Applicant", "Loan officer", "Loan officer"]
    assert split_roles(labels, lanes, own_lanes=lanes) is None


@pytest.mark.parametrize("last", ["Pay", "Check"])
def test_token_replay_follows_a_rework_loop_and_a_repeated_name(last):
    flows = [("open", "file"), ("file", "check"), ("check", "x"), ("x", "file"), ("x", "last")]
    tasks = {"open": Activity("Open", "event"), "file": "File", "check": "Check", "last": last}
    handbook = ProcessModel("handbook", tasks, flows=flows, gateways={"x": "xor"})
    traces = [["File", "Check", last], ["File", "Check", "File", "Check", last], ["Check", last]]
    log = procmine.read_log(pd.DataFrame({"case": range(3), "activity": traces}).explode("activity"), finished=True)
    pairs = [("File", "file"), ("Check", "check"), (last, "last")]
    net = relabel_model(procmine.EqualLabelMatcher().match(procmine.read_model(log), handbook, accepted=pairs))
    replayed = pm4py.conformance_diagnostics_token_based_replay(log.events, *net)
    assert [case["trace_is_fit"] for case in replayed] == [True, True, False]


def test_only_the_cases_that_skip_an_approval_deviate(purchasing):
    log, discovered, handbook = purchasing
    for matching in (LearnedMatcher().match(discovered, handbook), LearnedMatcher().match(handbook, discovered)):
        assert deviating(log, relabel_model(matching)) == ["PR-10", "PR-20", "PR-30", "PR-40"]
        renamed = relabel_log(log, matching)
        assert renamed.traces["PR-2"] == ("Submit purchase request", "Reject request") and renamed.finished.all()
        net = pm4py.convert_to_petri_net(pm4py.read_bpmn(str(example_path("purchasing/handbook.bpmn"))))
        assert deviating(renamed, net) == ["PR-10", "PR-20", "PR-30", "PR-40"]
    assert log.traces["PR-2"][1] == "Request REJECTED by MANAGER"


def test_a_rejected_pair_stays_apart_though_its_names_are_equal(purchasing):
    log, discovered, handbook = purchasing
    steps = [log.traces["PR-2"][0], "Talk it over", log.traces["PR-2"][1]]
    model, refused = ProcessModel("short", dict(enumerate(steps)), flows=pairwise(range(3))), log.select(["PR-2"])
    matching = procmine.EqualLabelMatcher().match(discovered, model)
    assert deviating(refused, relabel_model(matching)) == list(refused.traces.index)
    assert deviating(refused, relabel_model(matching, hide_unmatched=True)) == []
    matching = procmine.EqualLabelMatcher().match(discovered, model, rejected=[(steps[0], "0")])
    assert steps[0] not in {step.label for step in relabel_model(matching)[0].transitions}
    assert relabel_log(refused, matching).traces["PR-2"][0] != steps[0]
    with pytest.raises(InputError, match="Neither side"):
        relabel_model(procmine.EqualLabelMatcher().match(handbook, model))
