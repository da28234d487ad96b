"""An export in which half the cases still run, against the same log when all have ended."""

import re

import numpy as np
import pandas as pd
import pytest

from procmine import InputError, find_causes, overview, overview_report, read_log

OUTCOMES = {"rejected": ["Reject"], "unpaid": {"without": ["Accept"]}}


def exported(events, days=np.inf, **options):
    events = events[events["day"] <= days]
    times = pd.Timestamp("2024-01-01") + pd.to_timedelta(events["day"], "D").dt.round("s")
    return read_log(events.drop(columns="day").assign(timestamp=times), end_activities=["Close"], **options)


def claims(days, size=3000, slower=1.0, closing=8):
    """Claims that go round a loop and are decided late. The rejected ones take `slower` times as long."""
    random, parts = np.random.default_rng(0), []
    day, rejected = random.uniform(0, days, size), random.random(size) < 0.3
    cases = pd.DataFrame({"case": range(size), "size": random.choice(["large", "small"], size)})
    everyone, loops = np.ones(size, bool), random.geometric(0.65, size) - 1
    steps = [("Open", "desk", 0, everyone), ("Check", "office", 3, everyone)]
    for loop in range(loops.max()):
        steps += [("Mend", "shop", 2, loops > loop), ("Check", "office", 2, loops > loop)]
    steps += [("Review", "head", 4.5, everyone), ("Reject", "desk", 2, rejected), ("Accept", "desk", 2, ~rejected)]
    for activity, team, mean, who in [*steps, ("Close", "office", closing, everyone)]:
        day = day + who * random.gamma(2, mean / 2, size) * np.where(rejected, slower, 1)
        parts.append(cases.assign(activity=activity, team=team, day=day)[who])
    events = pd.concat(parts, ignore_index=True)
    return events.assign(letter=events["activity"].map({"Reject": "no", "Accept": "yes"}))


EVENTS = claims(38)


@pytest.fixture(scope="module")
def cut():
    found = overview(exported(EVENTS, 38, outcomes=OUTCOMES))
    assert 0.45 < found.log.finished.mean() < 0.55
    return found


@pytest.fixture(scope="module")
def whole():
    return overview(exported(EVENTS, outcomes=OUTCOMES))


GROUPS = {
    "outcome": lambda log: ["rejected"],
    "outcome without": lambda log: ["unpaid"],
    "outcome as a condition": lambda log: ["outcome = rejected"],
    "activity": lambda log: ["activity = Reject"],
    "no activity": lambda log: ["activity != Accept"],
    "two conditions": lambda log: ["activity = Reject and size = large"],
    "two groups": lambda log: ["activity = Accept", "activity = Reject"],
    "late value": lambda log: ["letter = no"],
    "late column": lambda log: ["letter"],
    "booleans": lambda log: [log.traces.map(lambda trace: "Reject" in trace)],
    "booleans with gaps": lambda log: [log.outcomes["unpaid"]],
    "part of the log": lambda log: [log.where("activity = Reject")],
}


@pytest.mark.parametrize("groups", GROUPS.values(), ids=GROUPS)
def test_groups_that_show_late_and_take_as_long_do_not_differ(cut, whole, groups):
    ours, truth = (found.compare(*groups(found.log)) for found in (cut, whole))
    assert abs(ours.difference - truth.difference) < ours.margin < 1.5 * truth.margin
    assert ours.means == pytest.approx(truth.means, rel=0.04)
    assert list(ours.groups["cases"]) == pytest.approx(list(truth.groups["cases"]), rel=0.06)


def test_the_mean_case_takes_its_late_steps_although_many_cases_have_yet_to():
    events = claims(60, closing=2)
    ours, truth = (overview(exported(events, days)).compare("size").steps for days in (60, np.inf))
    ours, truth = (steps.set_index(["source", "target"])[["count_first", "count_second"]] for steps in (ours, truth))
    assert ours.loc[truth.index].to_numpy() == pytest.approx(truth.to_numpy(), abs=0.04)


def test_a_group_in_which_no_case_has_ended_gets_no_mean(cut):
    running = cut.compare("finished = false")
    assert "too early to say" in running.sentence
    assert running.groups["mean_days"].isna().tolist() == [False, True]
    assert overview_report(cut.log, compare="finished = false", causes=[]).metrics["difference_days"] is None


def test_a_true_difference_between_outcomes_stays_and_each_group_keeps_its_own_steps():
    events = claims(44, slower=1.5)
    ours, truth = (overview(exported(events, days, outcomes=OUTCOMES)).compare("unpaid") for days in (44, np.inf))
    within = [truth.spans.survival(mask).mean(ours.horizon) for mask in truth._groups]
    assert ours.is_clear and ours.means == pytest.approx(within, rel=0.03)
    assert not ours.steps.query("source == 'Accept'")["days_second"].any()
    assert not ours.steps.query("source == 'Reject'")["days_first"].any()


def test_a_column_that_is_filled_in_at_the_end_invents_no_difference():
    ended = EVENTS.groupby("case")["day"].transform("max") <= 38
    events = EVENTS.assign(result=EVENTS.groupby("case")["letter"].transform("first").where(ended))
    assert not overview(exported(events, 38)).compare("result = no").is_clear


def test_groups_that_are_known_from_the_start_stay_as_they_are(cut):
    for group in ["size = large", "started < 2024-01-05", "finished = true"]:
        meets = cut.log.meets(group)
        assert [cut.compare(each).groups["cases"].iloc[1] for each in (group, meets)] == [meets.sum()] * 2


def test_the_steps_count_the_waits_that_are_still_going_on(cut, whole):
    ours, truth = (found.expected_steps.set_index(["source", "target"]) for found in (cut, whole))
    assert cut.steps["target"][0] == "Review" and truth.index[0] == ("Accept", "Close")
    assert "The largest step, from “Accept” to “Close”" in cut.sentences[1]
    for column in ["count", "share_of_time", "mean_days", "median_days", "mean_working_hours"]:
        assert list(ours[column][truth.index]) == pytest.approx(list(truth[column]), rel=0.1)
    drawn = cut.map(1, "time").arrows.set_index(["source", "target"])["mean_days"]
    assert list(drawn[truth.index]) == pytest.approx(list(ours["mean_days"][truth.index]))
    assert ours["share_of_time"].sum() == pytest.approx(1)


def test_a_wait_that_no_case_has_completed_is_named():
    found = overview(
        exported(EVENTS.assign(day=EVENTS["day"] + 100 * (EVENTS["activity"] == "Close")), 60).with_endings(
            finished=False
        )
    )
    assert found.expected_steps.iloc[0, :2].tolist() == ["Accept", "(still running)"]
    assert "from “Accept” to an event that has yet to come" in found.sentences[1]
    assert not re.search(r"\bnan\b", overview_report(found, causes=[])._repr_html_(), re.IGNORECASE)


def test_running_cases_do_not_dilute_handovers_rework_and_variants(cut, whole):
    ours, truth = (overview_report(found, causes=[]) for found in (cut, whole))
    passes = [float(re.search(r"another ([\d.]+) times", report._repr_html_())[1]) for report in (ours, truth)]
    assert passes[0] == pytest.approx(passes[1], abs=0.11)
    assert ours.metrics["share_reworked"] == pytest.approx(whole.reworked.mean(), abs=0.02)
    assert f"an estimated {cut.share_reworked:.0%} of the cases" in cut.sentences[2]
    np.testing.assert_allclose(*(found.rework.sort_index().iloc[:, :3] for found in (cut, whole)), rtol=0.1)
    assert list(cut.variants["share"][:3]) == pytest.approx(list(whole.variants["share"][:3]), abs=0.02)


@pytest.mark.parametrize("when", [0.05, 0.9], ids=["early", "late"])
def test_a_cause_on_the_way_has_its_true_effect(when):
    random, size, days = np.random.default_rng(0), 3000, 26
    start, audited = random.uniform(0, days, size), random.random(size) < 0.3
    taken, cases = random.gamma(4, 2.5, size) + 10 * audited, pd.DataFrame({"case": range(size)})
    ways = {"Open": 0, "Audit": when, "Close": 1}
    events = pd.concat(
        cases.assign(activity=name, day=start + way * taken)[audited | (name != "Audit")] for name, way in ways.items()
    )
    first, followed = find_causes(exported(events, days), "slow").iloc[0], np.minimum(taken, days)
    assert first["rule"] == "“Audit” happened"
    assert first["effect"] == pytest.approx(followed[audited].mean() - followed[~audited].mean(), abs=0.5)


def test_one_case_that_is_stuck_in_a_loop_does_not_take_over():
    stuck = pd.DataFrame({"case": -1, "activity": ["Open", *["Chase"] * 12], "day": np.arange(1.5, 38, 3)})
    steps = overview(exported(pd.concat([EVENTS, stuck]).query("case < 200"), 38)).expected_steps
    assert steps.set_index(["source", "target"])["share_of_time"]["Chase", "Chase"] < 0.1


def test_a_group_that_every_case_will_leave_is_refused(cut):
    with pytest.raises(InputError, match="likely to stay"):
        cut.compare("activity = Review")
