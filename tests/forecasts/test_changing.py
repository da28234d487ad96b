"""Forecasts follow a process that changes, and chances are scored as they were asked for."""

import numpy as np
import pandas as pd
import pytest

import procmine
from procmine import Forecaster, backtest, forecast_report, read_log
from procmine.forecasts.analogues import forecaster as forecasting
from procmine.forecasts.backtest import SIMPLE

OUTCOMES = {"rejected": ["Reject"], "unpaid": {"without": ["Pay"]}}


def test_chances_follow_a_new_rule_before_long_cases_have_met_it(log_of):
    random, rows = np.random.default_rng(0), []
    for case, start in enumerate(random.uniform(0, 400, 1500)):
        claimed = start + random.uniform(60, 120)
        decision = "Reject" if random.random() < (0.5 if claimed > 360 else 0.1) else "Pay"
        rows += [(case, "Permit", start), (case, "Claim", claimed), (case, decision, claimed + 1)]
    then = log_of(rows, end_activities=["Pay", "Reject"], outcomes=OUTCOMES).until("2025-02-04")  # Day 400
    futures = Forecaster().fit(then).futures(then)
    assert futures.outcome("rejected").mean() == pytest.approx(0.5, abs=0.07)
    assert futures.outcome("unpaid").mean() == pytest.approx(0.5, abs=0.07)


def test_a_saved_model_follows_a_new_closing_delay_and_reads_nothing_ahead(log_of, tmp_path):
    rows = []
    for case, day in enumerate(np.arange(0, 400, 0.7)):
        rows += [(case, "Open", day), (case, "Resolve", day + 2), (case, "Close", day + (42 if day < 300 else 17))]
    whole = log_of(rows, end_activities=["Close"])
    procmine.save(Forecaster(trees=8).fit(whole.until("2024-10-01")), tmp_path / "model")
    model = procmine.load(tmp_path / "model")
    for as_of, delay in [("2024-11-05", 40), ("2025-01-20", 15)]:  # Days 309 and 385
        futures = model.futures(whole, as_of)
        ends = futures.as_of + model.predict(whole, as_of)["remaining"]
        taken = (ends - futures.cases["started"]) / pd.Timedelta(days=1)
        assert taken.median() == pytest.approx(delay + 2, abs=1)
        assert (futures.on_time(service_time="30 days").mean() > 0.5) == (delay == 15)


def test_the_backtest_scores_her_service_time_and_outcomes_by_hand(log_of):
    spans = {"a": (0, 2, "Pay"), "b": (0, 4, "Reject"), "c": (1, 5, "Pay"), "d": (1, 5, "Pay")}
    spans |= {"overdue": (2, 12, "Pay"), "in time": (8, 13, "Pay"), "late": (9, 20, "Reject")}
    rows = [row for case, (start, end, last) in spans.items() for row in [(case, "Open", start), (case, last, end)]]
    tried = backtest("simple", log_of(rows, finished=True, outcomes=OUTCOMES), ["2024-01-11"], service_time="6 days")
    chances = tried.chances.xs(SIMPLE, level="method").droplevel("date")
    assert chances.xs("closing by the due date")["happened"].to_dict() == {"in time": True, "late": False}
    for name in OUTCOMES:
        scores = tried.chance_scores.loc[(name, SIMPLE), ["cases", "expected", "real", "brier"]]
        assert scores.tolist() == pytest.approx([3, 0.75, 1, (2 * 0.25**2 + 0.75**2) / 3])


def test_the_report_gives_each_outcome_its_chances_reasons_and_backtest(shop, log):
    named = read_log(shop, end_activities=log.end_activities, outcomes={"quoted": ["Send quote"]})
    report = forecast_report(named, Forecaster(trees=8), service_time="14 days", backtests=1)
    cases, page = report.tables["running_cases"], report._repr_html_()
    had = named.outcomes["quoted"][cases.index].fillna(False)
    assert (cases["chance of quoted"][had] == 1).all()
    blamed = cases.index[cases["reason for quoted"].str.contains("warranty no")]
    assert len(blamed) and (named.cases["warranty"][blamed] == "no").all()
    assert set(report.tables["backtest_chances"]["question"]) == {"closing by the due date", "quoted"}
    assert page.index("What to do today") < page.index("Outcome: quoted") < page.index("Brier")


def test_a_sample_of_a_large_log_gives_like_forecasts(log, forecaster, monkeypatch):
    monkeypatch.setattr(forecasting, "_MOST_EVENTS", len(log.stream) // 2)
    sampled = Forecaster().fit(log)
    own, full = (each.predict(log)["remaining"] for each in (sampled, forecaster))
    assert own.median() / full.median() == pytest.approx(1, abs=0.3)
    for case, similar in sampled.similar_cases(log, own.index[-1]).iterrows():
        assert log.traces[case][len(log.traces[case]) - len(similar["rest"]) :] == similar["rest"]
