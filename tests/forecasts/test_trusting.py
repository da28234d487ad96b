import json

import pandas as pd
import pytest

import procmine
from procmine import CaseForecaster, ForecastExplorer, InputError, backtest, forecast_report, read_log
from procmine.forecasts.backtest import SIMPLE
from procmine.forecasts.study.protocols import benchmark_log, published_protocol
from procmine.forecasts.study.simulation import simulate_repairs


class Constant(CaseForecaster):
    """A researcher's own method."""

    def __init__(self, days=3):
        self.days = days

    def _fit(self, log, past):
        self.latest_ = past["time"].max()

    def _forecast(self, log, asked):
        assert self.latest_ <= (asked["time"] + asked["idle"]).max() + 1e-3, "it learned from the future"
        return pd.DataFrame({"remaining": [self.days * 86_400] * len(asked)})


def test_the_simple_rule_and_its_error_by_hand(log_of):
    spans = {"a": (0, 2), "b": (0, 4), "c": (0, 9), "d": (9, 20), "e": (4, 11)}
    rows = [(case, step, day) for case, days in spans.items() for step, day in zip("AB", days, strict=True)]
    tried = backtest(Constant(), log_of(rows, finished=True), ["2024-01-11"])
    # On day 10 the median is 4 days. d has been idle for 1 and e for 6, and they have 10 and 1 left.
    assert tried.cases.loc[SIMPLE, "remaining"].tolist() == [0, 3]
    assert tried.scores["mae_days"].to_dict() == {"Constant": (7 + 2) / 2, SIMPLE: (7 + 1) / 2}
    assert "Too few cases" in tried.verdict


def test_cases_that_still_run_are_scored_as_far_as_is_known(log_of):
    rows = [("a", "A", 0), ("a", "B", 2), ("b", "A", 4), ("c", "A", 15)]
    tried = backtest([Constant(3), Constant(50)], log_of(rows, end_activities=["B"]), ["2024-01-06"])
    assert tried.scores["mae_days"].tolist()[:2] == [7, 0]


def test_the_forecaster_beats_the_simple_rule_and_a_bad_method_is_told_off():
    log = read_log(simulate_repairs(900, 90, seed=1, running=False), finished=True)
    tried = backtest("forecaster", log, 2)
    assert tried.scores.loc["Forecaster", "share_of_simple"] < 0.85
    assert 0.72 <= tried.scores.loc["Forecaster", "coverage"] <= 0.88
    assert tried.beats_simple_rule
    assert "no better than the simple rule" in backtest(Constant(40), log, 2).verdict
    with pytest.raises(InputError, match="cannot be scored"):
        backtest("simple", log, ["2030-01-01"])


def test_the_published_protocol_on_receipt(public_data):
    log = benchmark_log(public_data / "logs" / "receipt.xes.gz")
    assert published_protocol("forecaster", log)["mae_days"] < published_protocol("simple", log)["mae_days"] < 1.46


def test_a_report_is_saved_and_its_model_forecasts_tomorrow(shop, log, tmp_path):
    marked = shop.replace({"activity": {"Diagnose": "=<b>Diagnose</b>"}})
    marked["promised"] = marked.groupby("case")["timestamp"].transform("min") + pd.Timedelta(days=9)
    export = read_log(marked, end_activities=log.end_activities)
    report = forecast_report(export, as_of="2025-03-20", deadline="promised", reaches=["Repair"], backtests=1)
    report.save(tmp_path / "today")
    cases = pd.read_csv(tmp_path / "today" / "running_cases.csv", parse_dates=["started", "due"])
    metrics = json.loads((tmp_path / "today" / "metrics.json").read_text(encoding="utf-8"))
    assert len(cases) == metrics["running_cases"] == (~log.until("2025-03-20").finished).sum()
    assert (cases["due"] - cases["started"] == pd.Timedelta(days=9)).all()
    assert cases.query("not overdue")["late_probability"].is_monotonic_decreasing
    assert "'=<b>Diagnose</b>" in set(cases["last_activity"])
    assert "<b>Diagnose" not in (tmp_path / "today" / "report.html").read_text(encoding="utf-8")
    only_open = read_log(marked[~marked["case"].map(log.finished)])
    tomorrow = forecast_report(only_open, model=procmine.load(tmp_path / "today" / "model.procmine"))
    assert set(tomorrow.tables["running_cases"].index) == set(log.finished.index[~log.finished])


def test_a_report_says_so_when_nothing_runs_or_nothing_can_be_tried(log_of):
    rows = [(case, step, 3 * case + day / 4) for case in range(6) for day, step in enumerate("AB", 1)]
    page = forecast_report(log_of(rows, finished=True))._repr_html_()
    assert "No case is running" in page
    assert "could not be tried" in page


def test_a_method_of_ones_own_runs_in_the_explorer_and_is_saved(log, tmp_path):
    explorer = ForecastExplorer(Constant(5))
    explorer.inputs["backtests"].value = 1
    explorer.run_button.click()
    assert explorer.report.metrics["method"] == "Constant"
    assert set(explorer.report.tables["running_cases"]["remaining_days"]) == {5}
    procmine.save(Constant(5).fit(log), tmp_path / "own")
    assert (procmine.load(tmp_path / "own").predict(log)["remaining"] == pd.Timedelta(days=5)).all()


def test_a_report_says_when_the_log_is_younger_than_its_cases(log):
    young, grown = (forecast_report(each, backtests=0)._repr_html_() for each in (log.until(log.starts.iloc[40]), log))
    assert "likely too short" in young
    assert "likely too short" not in grown
