"""Periods, scores, reports, the explorer and a researcher's own method."""

from itertools import permutations

import numpy as np
import pandas as pd
import pytest

import procmine
from benchmarks.drifts_example import example
from procmine.drifts.evaluation import _misses, true_drifts

HALFWAY = """
import procmine

class Halfway(procmine.DriftFinder):
    def __init__(self, *, share=0.5):
        self.share = share

    def find(self, log):
        return [int(len(log.stream) * self.share)]
"""


class Fixed(procmine.DriftFinder):
    def __init__(self, *, positions=()):
        self.positions = positions

    def find(self, log):
        return self.positions


@pytest.fixture(scope="module")
def table():
    return procmine.simulate_drifts(["", "swap", ""], 450, 90)


@pytest.fixture(scope="module")
def log(table):
    return procmine.read_log(table)


def test_the_bundled_log_is_what_its_command_writes():
    assert procmine.example_path("purchases.csv").read_text(encoding="utf-8") == example()


def test_a_period_holds_exactly_its_cases(table, log):
    for period in (0, 1, -1):
        expected = table[table["period"] == period % 3 + 1]
        found = procmine.period_log(log, period)
        assert (set(found.traces.index), len(found.stream)) == (set(expected["case"]), len(expected))
    with pytest.raises(procmine.InputError, match="periods 0 to 2"):
        procmine.period_log(log, 3)


def test_true_drifts_come_as_a_column_dates_or_counts(table, log):
    counts = table.groupby("period")["case"].nunique().cumsum().tolist()[:2]
    for truth in ("period", ["2025-02-05", pd.Timestamp("2025-03-07")], counts, list(map(str, counts))):
        assert true_drifts(log, truth) == counts
    assert true_drifts(log, "none") == []


@pytest.mark.parametrize("truth", ["perod", "05/02/2025", "2031-01-01", 0, -4, 2.5, 10_000])
def test_a_wrong_truth_is_refused(log, truth):
    with pytest.raises(procmine.InputError, match="truth="):
        true_drifts(log, truth)


@pytest.mark.parametrize("seed", range(20))
def test_hits_are_as_many_as_any_pairing_gives(seed):
    found, true = np.sort(np.random.default_rng(seed).integers(0, 40, (2, 4))).tolist()
    best = max(sum(abs(a - b) <= 6 for a, b in zip(order, true, strict=True)) for order in permutations(found))
    assert len(_misses(found, true, 6)) == best


def test_an_own_method_is_dated_scored_and_saved(log, tmp_path):
    first = procmine.find_drifts(log)[0].position
    procmine.save(Fixed(positions=[first + 1, first, 5]), tmp_path / "finder")
    report = procmine.drift_report(log, procmine.load(tmp_path / "finder"), truth="period", tolerance=10)
    assert report.tables["drifts"]["time"].tolist() == log.stream["time:timestamp"][[5, first, first + 1]].tolist()
    assert [report.metrics[name] for name in ("precision", "recall", "f1")] == pytest.approx([1 / 3, 1 / 2, 0.4])


@pytest.mark.parametrize("position", [-1, 10**9, 2.5, "3"])
def test_a_position_outside_the_log_is_refused(log, position):
    with pytest.raises(procmine.InputError, match="Fixed gave"):
        procmine.find_drifts(log, method=Fixed, positions=[position])


@pytest.mark.parametrize("options", [{"threshold": 0}, {"treshold": 3}, {"aspects": "flwo"}, {"method": "adwin"}])
def test_bad_options_are_refused(log, options):
    with pytest.raises(procmine.InputError):
        procmine.find_drifts(log, **options)


def test_drifts_can_be_saved(log, tmp_path):
    procmine.save(drifts := procmine.find_drifts(log), tmp_path / "drifts")
    assert procmine.load(tmp_path / "drifts") == drifts
    assert procmine.find_drifts(log, 10_000) == []


def test_labels_stay_text_in_the_report(table):
    page = procmine.drift_report(table.replace({"Send order": "<b>$5 & $6</b>"}))._repr_html_()
    assert "<b>$5" not in page
    assert page.count("&lt;b&gt;$5") > 4


def test_the_explorer_shows_each_drift():
    explorer = procmine.DriftExplorer()
    explorer.run_button.click()
    assert explorer.report.tables["drifts"]["kind"].tolist() == ["sudden", "recurring"]
    assert set(explorer.report.tables["other_changes"]["aspect"]) == {"waiting", "resources"}
    each = explorer.views["Each change"]
    assert "“Receive goods” got slower" in each.panel.value
    each.inputs["change"].value = 3
    assert "“Screen supplier” went" in each.panel.value


def test_the_pipeline_scores_an_own_method(table, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "my_detectors.py").write_text(HALFWAY, encoding="utf-8")
    table.to_csv("log.csv", index=False)
    options = {"method": "my_detectors:Halfway", "options": ["share=0.32"], "truth": ["period"], "tolerance": 30}
    metrics = procmine.run_pipeline("drifts", log="log.csv", out="out", **options)
    assert (metrics["drifts"], metrics["precision"], metrics["recall"]) == (1, 1, 0.5)
    assert pd.read_csv("out/periods.csv")["period"].nunique() == 2


@pytest.mark.parametrize(
    ("found", "message"), [(None, "must return a list"), ([procmine.Drift(9, end=3)], "ends at 3")]
)
def test_a_wrong_answer_of_ones_own_detector_is_named(found, message):
    class Mine(procmine.DriftFinder):
        def find(self, log):
            return found

    with pytest.raises(procmine.InputError, match=message):
        procmine.find_drifts(procmine.example_path("purchases.csv"), method=Mine)


def test_bare_positions_are_scored_on_a_file():
    assert procmine.score_drifts(procmine.example_path("permits_stream.csv"), [600], "task", 2)["hits"] == 1
