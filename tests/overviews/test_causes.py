"Rules for slow, late, reworked and badly ending cases."

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import procmine
from benchmarks.causes_accuracy import RULES, is_the_rule, planted
from procmine import InputError, find_causes, read_log
from procmine.overviews.causes.comparing import Censored


def export(cases, steps, days=np.inf, **options):
    "`steps` holds each step's activity, its day, and for which cases it happens."
    events = pd.concat(
        cases.assign(case=cases.index, activity=name, timestamp=day)[np.broadcast_to(happens, len(cases))]
        for name, day, happens in steps
    )
    events = events[events["timestamp"] <= days]
    events["timestamp"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(events["timestamp"], "D").dt.round("s")
    return read_log(events, end_activities=["Close"], **options)


def test_completed_values_have_the_mean_of_kaplan_and_meier():
    random = np.random.default_rng(0)
    ages, known = random.integers(1, 30, 200).astype(float), random.random(200) < 0.6
    curve = stats.ecdf(stats.CensoredData.right_censored(ages, ~known)).sf
    area = sum(curve.evaluate(day) for day in range(int(ages.max())))
    assert Censored(ages, ages, known, grows=True).completed(np.ones(200, bool)).mean() == pytest.approx(area)


@pytest.mark.parametrize("kind", RULES)
def test_a_planted_rule_is_found_among_noise(kind):
    truth = planted(1500, "strong", kind, seed=1)
    for target in ["slow", "rejected", truth.log.outcomes["rejected"]]:
        first = find_causes(truth.log, target).iloc[0]
        assert is_the_rule(first["rule"], first["case_ids"], truth, kind) and first["known"] == "at the start"
        assert first["cases"] == len(first["case_ids"]) and 0 < first["low"] < first["effect"] < first["high"]


def test_lateness_is_judged_on_the_cases_that_were_due():
    log = planted(1500, "strong", "categories", seed=2).log
    due = log.cases[log.due < log.now].assign(late=log.ends.fillna(log.now) > log.due)
    inside = due.query("channel == 'c0' and product == 'p1'")
    first = find_causes(log, "late").iloc[0]
    assert first["case_ids"] == tuple(inside.index) and first["mean"] == pytest.approx(inside["late"].mean())
    assert first["effect"] == pytest.approx(first["mean"] - due.drop(inside.index)["late"].mean(), abs=0.02)


def test_noise_seldom_gives_a_rule_though_half_the_cases_run():
    logs = [planted(400, "none", "mixed", seed, days=18).log for seed in range(5)]
    found = [len(find_causes(log, target)) > 0 for log in logs for target in ["slow", "late", "rework", "rejected"]]
    assert sum(found) <= 2


def test_two_causes_and_a_step_stay_apart_with_their_true_effects_and_hindsight_stays_out():
    random, size = np.random.default_rng(0), 2000
    cases = pd.DataFrame({"abroad": random.random(size) < 0.4, "amount": random.integers(0, 1000, size)})
    start, audited = random.uniform(0, 60, size), random.random(size) < 0.25
    taken = random.gamma(4, 2, size) + 4 * cases["abroad"] + 3 * (cases["amount"] > 600) + 5 * audited
    steps = [("Open", start, True), ("Audit", start + 1, audited), ("Close", start + taken + 1, True)]
    log = export(cases.assign(**{"total duration": taken}), steps, days=60)
    found = find_causes(log, "slow")
    assert [rule[:15] for rule in found["rule"]] == ["abroad is true", "amount is above", "“Audit” happene"]
    assert list(found["known"]) == ["at the start", "at the start", "on the way"]
    assert found["effect"].tolist() == pytest.approx([4, 3, 5], abs=0.6)
    assert set(found["case_ids"][0]) == set(cases.index[cases["abroad"]].astype(str))
    assert found["days_at_stake"].tolist() == pytest.approx((found["effect"] * found["cases"]).tolist())


def test_a_quick_group_does_not_seem_to_be_rejected_more_often():
    random, size = np.random.default_rng(0), 3000
    cases, start = pd.DataFrame({"express": random.random(size) < 0.5}), random.uniform(0, 40, size)
    end, rejected = start + random.gamma(4, np.where(cases["express"], 0.5, 5)), random.random(size) < 0.4
    steps = [("Open", start, True), ("Reject", end - 0.01, rejected), ("Close", end, True)]
    log = export(cases, steps, days=40, outcomes={"rejected": ["Reject"]})
    assert find_causes(log, "rejected").empty
    assert find_causes(log, log.traces.map(lambda trace: "Reject" in trace)).empty
    assert list(find_causes(log, "slow")["rule"]) == ["express is false"]


def test_nothing_is_explained_by_itself():
    random, size = np.random.default_rng(0), 800
    start, (rejected, checked, again) = random.uniform(0, 60, size), random.random((3, size)) < 0.4
    steps = [("Open", 0, True), ("Check", 1, checked), ("Mend", 2, checked & again), ("Check", 3, checked & again)]
    steps += [("Draft refusal", 4, rejected), ("Reject", 5, rejected), ("Pay", 5, ~rejected), ("Close", 6, True)]
    cases = pd.DataFrame({"colour": random.choice(["red", "blue"], size)})
    outcomes = {"rejected": ["Reject"], "unpaid": {"without": ["Pay"]}}
    log = export(cases, [(name, start + day, happens) for name, day, happens in steps], outcomes=outcomes)
    for target in ["rework", *outcomes, log.outcomes["rejected"], log.cases["colour"] == "red"]:
        assert list(find_causes(log, target)["rule"]) == []
    assert "Draft refusal" in find_causes(log, "rejected").attrs["notes"][0]


def test_a_log_without_times_has_the_targets_that_need_none():
    rows = [(case, step, case % 3) for case in range(300) for step in ("ABBC" if case % 3 == 0 else "ABC")]
    log = read_log(pd.DataFrame(rows, columns=["case", "activity", "desk"]).astype(str), text=["desk"])
    found = find_causes(log, "rework")
    assert found[["rule", "cases", "effect"]].to_numpy().tolist() == [["desk is 0", 100, 1]]
    assert found["days_at_stake"].isna().all()
    few = find_causes(log.select(["1", "2", "3"]), "rework")
    assert few.empty and list(few) == list(found) and "too few" in few.attrs["notes"][0]
    refusals = {
        "no timestamps": "slow",
        "Did you mean 'rework'": "rewrok",
        "by case id": [True],
        "case ids": {"x": True},
    }
    for message, target in (refusals | {"True or False": {"1": "no"}}).items():
        with pytest.raises(InputError, match=message):
            find_causes(log, target)


def test_the_explorer_reports_and_saves_the_cases_of_each_rule(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    explorer = procmine.CausesExplorer()
    explorer.run_button.click()
    explorer.report.save("causes")
    rules, cases = (pd.read_csv(f"causes/{name}.csv") for name in ("causes", "cause_cases"))
    assert cases["rule"].value_counts().to_dict() == dict(zip(rules["rule"], rules["cases"], strict=True))
    assert "supplier is overseas" in explorer.report._repr_html_()
