"""What the report says that each drift did to the cycle time, on logs where that is known."""

import numpy as np
import pandas as pd
import pytest

import procmine
from procmine.drifts.effects import Effect


def tickets(closing, review, cases=1500):
    """A ticket every six hours. Both are functions of the day: the mean closing wait, and the days of a review."""
    rng, rows = np.random.default_rng(0), []
    for case in range(cases):
        day = case / 4
        who = "Ann" if day < 120 else "Bo"
        rows.append((case, "Open", day, "Desk"))
        if days := review(day):
            rows.append((case, "Review", day := day + days * rng.uniform(0.5, 1.5), "Desk"))
        rows.append((case, "Resolve", day := day + rng.uniform(0.5, 1.5), who))
        rows.append((case, "Close", day + closing(day) * rng.uniform(0.5, 1.5), "Desk"))
    table = pd.DataFrame(rows, columns=["case", "activity", "day", "resource"]).query(f"day < {cases / 4}")
    return table.assign(timestamp=pd.Timestamp("2024-01-01") + pd.to_timedelta(table.pop("day"), "D"))


def test_drifts_are_ranked_by_their_own_days_though_they_overlap():
    log = procmine.read_log(tickets(lambda day: 33 if day < 200 else 15, lambda day: 4 * (day > 190)))
    report = procmine.drift_report(log)
    effects = report.tables["effects"]
    assert effects["aspect"].tolist() == ["waiting", "flow", "resources"]
    assert effects["added_days"].tolist() == pytest.approx([-18, 4, 0], abs=1)


def test_the_summary_says_that_waits_tripled_and_every_aspect_is_drawn():
    report = procmine.drift_report(tickets(lambda day: 2 if day < 200 else 6, lambda _: 0))
    assert report.tables["effects"]["added_days"].iloc[0] == pytest.approx(4, abs=0.2)
    summary, waiting, resources = (section.markup for section in report.sections[:3])
    assert "days longer. “Close” got slower" in summary
    assert "Resolve → Close</text>" in waiting
    assert "Bo: Resolve</text>" in resources


def claims(audit=0, pay=(20, 20), since=50, abandoned=0, seed=0):
    """An export `since` days after a change, which gives new cases an audit and moves the mean wait for payment."""
    rng, rows, change = np.random.default_rng(seed), [], 100
    for case, start in enumerate(np.arange(0, change + since, 1 / 8)):
        day = start
        rows.append((case, "Register", day))
        for activity, mean in {"Check": 4, "Audit": audit * (start > change), "Assess": 6, "Approve": 7}.items():
            if mean:
                rows.append((case, activity, day := day + rng.gamma(3, mean / 3)))
        if rng.random() >= abandoned:
            rows.append((case, "Pay", day + rng.gamma(3, pay[int(day > change)] / 3)))
    table = pd.DataFrame(rows, columns=["case", "activity", "day"]).query(f"day < {change + since}")
    return table.assign(timestamp=pd.Timestamp("2024-01-01") + pd.to_timedelta(table.pop("day"), "D"))


def cases_with(waits, days, spread=0.5, seed=0):
    """An export after so many days. `waits` gives the mean wait for each activity of a case that begins on a day."""
    rng, rows = np.random.default_rng(seed), []
    for case, day in enumerate(np.arange(0, days, 1 / 8)):
        rows.append((case, "Register", day))
        for activity, mean in waits(day).items():
            rows.append((case, activity, day := day + mean * rng.gamma(spread**-2, spread**2)))
    table = pd.DataFrame(rows, columns=["case", "activity", "day"]).query(f"day < {days}")
    return table.assign(timestamp=pd.Timestamp("2024-01-01") + pd.to_timedelta(table.pop("day"), "D"))


def report_on(table):
    report = procmine.drift_report(procmine.read_log(table, end_activities=["Pay"]), aspects=["flow", "waiting"])
    return report, report.tables["effects"].set_index("aspect")


@pytest.mark.parametrize("seed", [1, 2])
def test_a_step_that_running_cases_have_yet_to_take_is_no_rarer(seed):
    _, effects = report_on(claims(audit=8, pay=(28, 14), since=70, seed=seed))
    assert effects["added_days"].to_dict() == pytest.approx({"flow": 8, "waiting": -14}, abs=2)
    assert not effects["cut_short"].any()


@pytest.mark.parametrize("abandoned", [0, 0.1])
def test_a_recent_step_counts_in_full_though_few_cases_have_ended_since(abandoned):
    flow = report_on(claims(audit=8, pay=(35, 35), abandoned=abandoned))[1].loc["flow"]
    assert abs(flow["added_days"] - 8) < flow["margin_days"] < 2.5


def test_waits_that_still_go_on_count():
    waiting = report_on(claims(pay=(20, 40), since=110))[1].loc["waiting"]
    assert waiting["added_days"] == pytest.approx(20, abs=2.5)


@pytest.mark.parametrize(("change", "true_days"), [({"pay": (14, 84)}, 70), ({"audit": 50}, 50)])
def test_an_effect_that_outlasts_the_log_is_a_lower_bound_everywhere(change, true_days):
    report, effects = report_on(claims(**change, since=70))
    first = effects.iloc[0]
    assert first["cut_short"]
    assert true_days / 2 < first["added_days"] < true_days
    assert first["mean_cycle_time"].startswith("at least")
    summary = next(section.markup for section in report.sections if "The search found" in section.markup)
    assert f"the mean case got {first['mean_cycle_time']}" in summary
    assert summary.count(first["mean_cycle_time"]) >= 2


@pytest.mark.parametrize("since", [15, 25, 27, 30])
@pytest.mark.parametrize("new", [["Audit"], []], ids=["after a new step", "after an old one"])
def test_a_wait_that_hardly_any_case_has_got_through_is_no_saving(new, since):
    def waits(day):
        return {"Check": 2, "Pay": 3} if day < 100 else {"Check": 2, **dict.fromkeys(new, 1), "Pay": 30}

    effects = report_on(cases_with(waits, 100 + since, spread=0.1))[1]
    assert all(effects["mean_cycle_time"].str.startswith("at least"))
    assert since / 2 - 3 < effects["added_days"].sum() < 28


@pytest.mark.parametrize("seed", range(3))
def test_time_that_moves_to_a_later_step_of_new_cases_is_no_change(seed):
    table = cases_with(lambda day: {"Check": 10, "Pay": 10} if day < 100 else {"Check": 2, "Pay": 18}, 170, seed=seed)
    effects = report_on(table)[1]  # The two steps may be listed as two changes.
    assert abs(effects["added_days"].sum()) < effects["margin_days"].sum()


def test_the_summary_names_the_wait_that_did_most_beside_the_clearest():
    def waits(day):
        return {"Check": 0.2, "Assess": 0.2, "Pay": 30} if day < 100 else {"Check": 2, "Assess": 2, "Pay": 18}

    summary = report_on(cases_with(waits, 250))[0].sections[0].markup
    assert "days shorter" in summary and "days less from “Assess” to “Pay”" in summary


def test_a_margin_from_a_sample_of_the_cases_is_as_wide_as_that_from_all(monkeypatch):
    table = cases_with(lambda day: {"Check": 2, "Pay": 5 if day < 200 else 8}, 400)
    monkeypatch.setattr("procmine.drifts.effects._SAMPLED_STAYS", 500)
    by_formula = 2 * np.hypot(5 * 0.5, 8 * 0.5) / np.sqrt(1600)
    assert report_on(table)[1].loc["waiting", "margin_days"] == pytest.approx(by_formula, rel=0.4)


def test_an_export_without_running_cases_gives_a_recent_slow_down_as_a_lower_bound():
    table = claims(pay=(14, 28), since=56)
    ended = table[table["case"].isin(table["case"][table["activity"] == "Pay"])]
    assert report_on(ended)[1].loc["waiting", "mean_cycle_time"].startswith("at least")


def test_a_saving_that_open_waits_may_undo_is_not_claimed():
    assert str(Effect(days=-5, margin=1, unseen=10, steps=pd.DataFrame())) == "too early to tell"
