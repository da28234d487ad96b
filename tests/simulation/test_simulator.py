"""The simulator on offices of known truth, and as a user meets it."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import procmine
from benchmarks.simulation_accuracy import split
from benchmarks.simulation_offices import MONDAY, OFFICES, Office
from procmine import InputError, Simulator, read_log
from procmine.simulation.distances import log_distances

EVENTS = pd.read_csv(procmine.example_path("office.csv"), parse_dates=["start", "end"])
FEW = {"replications": 10}


@pytest.fixture(scope="module")
def log():
    return read_log(EVENTS, service_time="5 business days")


@pytest.fixture(scope="module")
def simulator(log):
    return Simulator().fit(log)


def ratio(simulator, **change):
    now, then = simulator.scenario(**change, **FEW).loc["cycle_days", ["now", "then"]]
    return then / now


@pytest.mark.parametrize("start", ["start", False])
def test_it_finds_the_teams_work_and_batch_of_the_office(start):
    found, truth = Simulator().fit(read_log(EVENTS, start=start)), OFFICES["weekly batch"]
    assert found.teams_.loc["Check team", ["people", "hours"]].tolist() == [3, "Mon-Fri 09:00-17:00"]
    assert found.teams_.loc["Approve team", ["people", "hours"]].tolist() == [1, "Mon-Fri 10:00-15:00"]
    for activity, (_, minutes) in truth.work.items():
        assert found.activities_["work_minutes"][activity] == pytest.approx(minutes, rel=0.1)
    assert found.activities_["batch"].dropna().to_dict() == {"Pay": "Thu 16:00-16:30"}
    assert any("no start times" in text for text in found.assumptions_) == (not start)


@pytest.mark.parametrize("starts", [True, False])
def test_a_change_has_the_effect_that_it_has_in_the_office_itself(starts):
    office, change = OFFICES["parallel steps"].at_load(), {"staff": {"Check": 1}, "skip": ["Approve"]}
    before, after = (
        each.run(364, seed=3).groupby("case")["end"].agg(np.ptp).mean() for each in (office, office.changed(**change))
    )
    found = Simulator().fit(read_log(office.export(364, seed=3, starts=starts)))
    assert after / before < 0.8
    assert ratio(found, **change, horizon="1 year") == pytest.approx(after / before, abs=0.05)


def mornings(*path):
    """Cases come all day, and the clerks work until noon."""
    teams = {"Desk": [(8, 17)], "Clerk": [(9, 12)] * 2}
    return Office(lambda _: iter(path), teams, {"Register": ("Desk", 10), "Check": ("Clerk", 30)}, per_day=8)


@pytest.mark.parametrize(
    ("outside", "hours"), [(0, "Mon-Fri 08:00-18:00"), (0, "Mon-Fri 14:00-17:00"), (168, "Mon-Fri 08:00-18:00")]
)
def test_other_hours_move_the_wait_for_the_team_and_not_that_for_a_customer(outside, hours):
    office, change = mornings("Receive", "Register", outside, "Check"), {"hours": {"Check": hours}}
    before, after = (
        each.run(364, seed=3).groupby("case")["end"].agg(np.ptp).mean() for each in (office, office.changed(**change))
    )
    found = Simulator().fit(read_log(office.export(140, seed=1)))
    assert ratio(found, **change) == pytest.approx(after / before, abs=0.07)
    assert ratio(found, hours={"Check": "Mon-Fri 09:00-12:00"}) == 1


def test_it_says_when_a_team_may_only_seem_to_share_the_old_hours():
    found, day = Simulator().fit(read_log(mornings("Receive", "Check", "Register").export(140))), "Mon-Fri 08:00-17:00"
    assert found.scenario(hours={"Check": day}, **FEW).notes[0].startswith("Register team keeps its hours")
    assert not found.scenario(hours={"Check": day, "Register": day}, **FEW).notes


def test_the_queue_hours_leave_out_the_wait_for_the_team_to_open():
    office = replace(mornings("Receive", "Check"), per_day=3).changed(staff={"Check": 1})
    now = Simulator().fit(read_log(office.export(364))).scenario(**FEW)["now"]
    assert now["queue_hours: Check team"] < 1 < 10 < now["cycle_days"] * 24


def test_two_shifts_are_two_crews():
    found = Simulator().fit(read_log(OFFICES["two shifts"].at_load().export(140)))
    crews = found.teams_.loc["Check team"]
    assert [(people, hours[8:13]) for people, hours in crews[["people", "hours"]].values] == [
        (2, "06:00"),
        (1, "12:00"),
    ]


@pytest.mark.parametrize("starts", [True, False])
def test_a_rota_counts_those_on_duty(starts):
    events = OFFICES["plain"].at_load().export(140, seed=1, starts=starts)
    clerks, on_duty = events[events["resource"].str.startswith("Clerk")], np.random.default_rng(0).random((141, 5))
    names = on_duty.argsort()[(clerks["end"] - MONDAY).dt.days, clerks["resource"].str[-1].astype(int)]
    events.loc[clerks.index, "resource"] = [f"Clerk {name}" for name in names]
    team = Simulator().fit(read_log(events)).teams_.loc["Check team"]
    assert team["people"] == 3 and team["load"] == pytest.approx(0.85, abs=0.07)


def test_people_count_on_the_days_on_which_they_end_nothing():
    office = Office(lambda _: iter(["Receive", "Check"]), {"Clerk": [(9, 17)] * 5}, {"Check": ("Clerk", 1000)}, 2)
    assert Simulator().fit(read_log(office.export(364, starts=False))).teams_["people"]["Check team"] == 5


def test_both_sides_get_the_same_draws_and_start_from_the_running_cases(simulator, log):
    same = simulator.scenario(**FEW)
    assert same["now"].equals(same["then"]) and not same.notes
    assert (same[["change_low", "change_high"]] == 0).all(axis=None) and same["low"]["backlog"] < same["high"][
        "backlog"
    ]
    assert same.open_cases["now"].iloc[0] == pytest.approx((~log.finished).sum(), abs=3)
    assert same["now"]["late_share"] == pytest.approx((log.ends > log.due)[log.finished].mean(), abs=0.08)


def test_it_says_who_cannot_keep_up_and_where_a_person_helps(simulator):
    assert simulator.scenario(arrivals=1.3, **FEW).notes[0].startswith("Check team can no longer keep up")
    assert not simulator.scenario(arrivals=1.3, staff={"Check": 2}, **FEW).notes
    assert list(simulator.where_to_add(**FEW).index[:2]) == ["Check team", "Approve team"]
    assert (
        ratio(simulator, hours={"Check": "Mon-Thu 09:00-17:00"}) > 1.2 > 1 > ratio(simulator, duration={"Check": 0.5})
    )


def test_without_a_queue_more_staff_changes_nothing_and_it_says_why():
    quiet = Simulator().fit(read_log(OFFICES["queue behind an outside wait"].changed(staff={"Check": 6}).export(700)))
    answer = quiet.scenario(staff={"Check": 1}, **FEW)
    assert answer["change"]["cycle_days"] == pytest.approx(0, abs=0.01) and "no queue" in answer.notes[0]


def test_a_log_without_resources_refuses_questions_of_staff_until_it_is_told_of_a_team():
    log = read_log(EVENTS[["case", "activity", "end"]])
    found = Simulator().fit(log)
    for question in (found.where_to_add, lambda: found.scenario(staff={"Check": 1})):
        with pytest.raises(InputError, match="does not say who did the work"):
            question()
    assert "no team with a limit" in found.scenario(arrivals=2, **FEW).notes[0]
    told = Simulator(
        teams=pd.DataFrame({"team": ["Clerks"], "people": [3], "hours": ["Mon-Fri 09:00-17:00"]}),
        activities=pd.DataFrame({"activity": ["Check"], "team": ["Clerks"], "work_minutes": [100]}),
    ).fit(log)
    assert ratio(told, staff={"Clerks": -1}) > 1.5


def test_saved_tables_go_back_unchanged_or_corrected(simulator, log, tmp_path):
    procmine.simulation_report(log, cases=50, **FEW).save(tmp_path)
    again = Simulator(teams=tmp_path / "teams.csv", activities=tmp_path / "activities.csv").fit(log)
    for each in (again, procmine.load(tmp_path / "simulator.procmine")):
        pd.testing.assert_frame_equal(each.scenario(arrivals=1.1, **FEW), simulator.scenario(arrivals=1.1, **FEW))
        assert each.settings["service_time"] == "5 business days"
    assert len(read_log(tmp_path / "simulated_log.csv").traces) == 50
    larger = Simulator(teams=pd.DataFrame({"team": ["Check team"], "people": [6]})).fit(log)
    assert larger.activities_["queue_hours"]["Check"] < simulator.activities_["queue_hours"]["Check"] / 10
    now = [each.scenario(**FEW)["now"]["cycle_days"] for each in (larger, simulator)]
    assert now[0] == pytest.approx(now[1], rel=0.1)


def test_an_export_of_finished_cases_alone_does_not_lower_the_demand(simulator, log):
    closed = Simulator().fit(read_log(EVENTS[EVENTS["case"].map(log.finished)], finished=True))
    assert closed.material_.per_week == pytest.approx(simulator.material_.per_week, rel=0.03)
    assert len(closed.underway_.case) > 10 and "seem to lack cases" in closed.assumptions_[1]


def test_a_new_hire_counts_and_the_queues_before_are_not_taken_for_outside_waits():
    office = OFFICES["plain"].at_load(0.95)
    before, after = office.export(140, seed=1), office.changed(staff={"Check": 1}).export(70, seed=2)
    after = after.assign(case="B" + after["case"], **{t: after[t] + pd.Timedelta(days=140) for t in ("start", "end")})
    found = Simulator().fit(read_log(pd.concat([before, after], ignore_index=True)))
    assert found.teams_["people"]["Check team"] == 4 and found.activities_["outside_hours"]["Ask for documents"] < 1


def changed_20_weeks_ago(before, after, starts):
    old, new, cut = before.export(250, 1, starts), after.export(140, 2, starts), pd.Timedelta(weeks=32)
    new = new.assign(case="B" + new["case"], **{time: new[time] + cut for time in ("start", "end") if time in new})
    old = old[old.groupby("case")["end"].transform("min") < MONDAY + cut]
    return Simulator().fit(read_log(pd.concat([old, new], ignore_index=True)))


@pytest.mark.parametrize("starts", [True, False])
@pytest.mark.parametrize("retired", ["Approve", "Reject"])
def test_a_retired_activity_is_not_simulated(retired, starts):
    office = OFFICES["plain"].at_load()
    found = changed_20_weeks_ago(office, office.changed(skip=[retired]), starts)
    assert 15 <= found.material_.weeks <= 20 and retired not in found.activities_.index
    assert ratio(found, skip=[retired]) == pytest.approx(1, abs=0.005)


@pytest.mark.parametrize("starts", [True, False])
@pytest.mark.parametrize("factor", [0.7, 1.2])
def test_the_work_is_that_of_today(factor, starts):
    office = OFFICES["plain"].at_load(0.75)
    found = changed_20_weeks_ago(office, office.changed(duration={"Check": factor}), starts)
    assert found.activities_["work_minutes"]["Check"] == pytest.approx(100 * factor, rel=0.04)


def test_a_process_that_did_not_change_keeps_its_whole_year():
    office = OFFICES["urgent first"].at_load()
    assert Simulator().fit(read_log(office.export(364, seed=1))).material_.weeks >= 50


def test_a_simulated_log_is_a_log_like_the_real_one(simulator, log):
    made = simulator.simulate(700, start="2025-01-06 08:00", seed=1)
    events = made.events
    assert len(made.traces) == 700 and made.finished.all() and set(made.traces) <= set(log.traces)
    assert events.equals(simulator.simulate(700, start="2025-01-06 08:00", seed=1).events)
    worked = made.stream[made.stream["org:resource"].str.startswith("Check team")]
    idle = worked["start_timestamp"] - worked.groupby("org:resource")["time:timestamp"].shift()
    assert idle.min() > pd.Timedelta(seconds=-1)
    assert log_distances(log, made)["cycle"] < 12
    assert Simulator().fit(made).teams_["people"]["Check team"] == 3
    assert "reproduces" in simulator.check(log).notes[0]


def test_the_check_notices_a_surge_that_it_could_not_know_of():
    late = EVENTS[EVENTS.groupby("case")["end"].transform("min") > EVENTS["end"].max() - pd.Timedelta(days=27)]
    surge = read_log(pd.concat([EVENTS, late.assign(case="B" + late["case"])], ignore_index=True))
    assert "misses the log's last weeks in cases arrived" in Simulator().check(surge, **FEW).notes[0]


def test_cases_that_outlast_all_finished_ones_do_not_end_at_their_last_step(log):
    first = EVENTS[~EVENTS["case"].duplicated()].head(300)
    stuck = pd.concat([EVENTS, first.assign(case="B" + first["case"])], ignore_index=True)
    found = Simulator().fit(read_log(stuck, end_activities=["Pay", "Reject"]))
    assert set(found.simulate(700).traces) <= set(log.traces[log.finished])
    assert found.scenario(horizon="4 weeks", **FEW)["now"]["backlog"] > 300
    assert any("longer than any that has ended" in text for text in found.assumptions_)


def test_a_billing_office_that_kept_up_is_not_overloaded(public_data):
    log = read_log(public_data / "logs" / "hospital_billing_10k.csv.gz")
    now = Simulator().fit(log).scenario(replications=2)["now"]
    assert now.filter(like="load").max() < 1
    assert now["cycle_days"] == pytest.approx((log.ends - log.starts).dt.days.mean(), rel=0.15)


def test_the_check_counts_open_cases_alike_on_both_sides(public_data):
    checked = Simulator().check(read_log(public_data / "logs" / "sepsis.xes.gz"), **FEW).loc["cases open at the end"]
    assert checked["simulated"] == pytest.approx(checked["real"], rel=0.4)


def test_distances_are_those_of_the_authors_package():
    halves = (read_log(EVENTS[EVENTS["case"].between(*span)]) for span in [("A0001", "A0200"), ("A0201", "A0350")])
    expected = [0.143405, 610.888708, 0.133273, 5.425542, 13.806667]  # From log-distance-measures 2.2.0
    assert log_distances(*halves).tolist() == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"staff": {"Chek": 1}}, "Did you mean 'Check'"),
        ({"staff": {"Check": -3}}, "One must stay"),
        ({"staff": {"Check": 0.5}}, "whole number"),
        ({"staff": "Check"}, "a value for each name"),
        ({"arrivals": float("nan")}, "arrivals must be"),
        ({"duration": {"Check": -1}}, "factor on the duration"),
        ({"hours": {"Check": "mornings"}}, "cannot be read"),
        ({"skip": "Approval"}, "Did you mean 'Approve'"),
        ({"horizon": 90}, "not a span of time"),
        ({"horizon": "70 years", "arrivals": 100}, "the limit is"),
    ],
)
def test_a_bad_change_is_refused(simulator, change, message):
    with pytest.raises(InputError, match=message):
        simulator.scenario(**change)


def test_the_explorer_follows_its_controls(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    explorer = procmine.SimulationExplorer()
    explorer.inputs["team"].value, explorer.inputs["added"].value = "Check", 1
    explorer.run_button.click()
    assert explorer.report.metrics["cycle_ratio"] < 0.95


def test_finished_cases_that_seem_to_run_are_not_made_longer(public_data):
    events = split(pd.read_csv(public_data / "simulation" / "production.csv.gz", parse_dates=["start", "end"]))[0]
    guessed, told = read_log(events), read_log(events, finished=True)
    assert not guessed.finished.all()
    one, other = (Simulator().fit(each).simulate(100).stream for each in (guessed, told))
    pd.testing.assert_frame_equal(one, other)
    assert any("count as ended" in text for text in Simulator().fit(guessed).assumptions_)


def test_a_fall_in_demand_does_not_end_the_running_cases(log):
    moment = log.starts.quantile(0.35)
    lost = log.starts.index[log.starts > moment - pd.Timedelta(weeks=1)].delete(slice(None, None, 3))
    export = read_log(EVENTS[(EVENTS["end"] <= moment.tz_localize(None)) & ~EVENTS["case"].isin(lost)])
    running = (log.ends[export.ids] > moment).sum()
    assert np.isinf(Simulator().fit(export).cases_["closed"]).sum() == running > 5


def test_cases_still_run_in_an_export_that_leaves_out_the_newest(log):
    older = log.starts.index[log.starts < log.now - pd.Timedelta(days=3)]
    export = read_log(EVENTS[EVENTS["case"].isin(older)])
    assert np.isinf(Simulator().fit(export).cases_["closed"]).sum() == (~export.finished).sum() > 10
