"""`find_drifts` on simulated logs with known answers, and on public ones."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import chi2_contingency, ttest_ind

import procmine
from procmine.drifts.evaluation import drift_scores, score_drifts
from procmine.drifts.study.simulation import EXPORTS, simulate_drifts
from procmine.drifts.tally import Counts, evidence, likelihood_ratio

OFFICE = ["office", "nightly", "weekly"]


def day(time):
    return (time - pd.Timestamp("2025-01-06", tz="UTC")) / pd.Timedelta(days=1)


def test_the_likelihood_ratio_is_half_the_g_statistic():
    statistic = chi2_contingency([[30, 70], [12, 8]], correction=False, lambda_="log-likelihood").statistic
    ratio = likelihood_ratio(Counts(np.array([30]), np.array([100])), Counts(np.array([12]), np.array([20])))
    assert ratio == pytest.approx([statistic / 2])


def test_unsteady_pieces_are_judged_by_welchs_t():
    before, after = np.random.default_rng(0).integers([[[100]], [[300]]], [[[500]], [[700]]], (2, 9, 1))
    asked, t = np.full((9, 1), 1000), ttest_ind(before, after, equal_var=False).statistic
    assert evidence(Counts(before, asked), Counts(after, asked)) == pytest.approx(0.6 * 0.8 * t**2 * 16 / 24)


@pytest.mark.parametrize(
    ("change", "aspect", "words"),
    [
        ("insert", "flow", "“Screen supplier” appeared: cases with it, 0% before, 100% after"),
        ("remove", "flow", "“Check budget” went"),
        ("swap", "flow", "“Sign contract” and “Send order” swapped places"),
        ("parallel", "flow", "now come in either order"),
        ("loop", "flow", "is repeated more often"),
        ("skip", "flow", "After “Receive goods”, the share of “Inspect goods” moved: 100% before"),
        ("slower", "waiting", "“Receive goods” got slower"),
        ("busier", "arrivals", "More cases begin"),
        ("staff", "resources", "“Buyer 4” took up"),
    ],
)
def test_a_change_is_dated_named_and_kept_to_its_aspect(change, aspect, words):
    log = procmine.read_log(simulate_drifts(["", change], 900, 120, rhythms=OFFICE, export="running", pace=0.5))
    (drift,) = procmine.find_drifts(log, aspects="all")
    assert (drift.aspect, drift.kind) == (aspect, "sudden")
    assert day(drift.time) == pytest.approx(60, abs=6)
    assert drift.time == log.stream["time:timestamp"][drift.position]
    assert words in drift.description
    assert procmine.find_drifts(log) == ([drift] if aspect == "flow" else [])


@pytest.mark.parametrize("export", EXPORTS)
@pytest.mark.parametrize(
    ("rhythms", "days", "pace"), [([*OFFICE, "month_end", "moods"], 150, 5), (["weekend", "night"], 20, 0.1)]
)
def test_rhythms_and_the_edges_of_an_export_are_no_drifts(rhythms, days, pace, export):
    assert procmine.find_drifts(simulate_drifts([""], 600, days, rhythms=rhythms, export=export, pace=pace)) == []


def test_a_gradual_change_has_a_range():
    (drift,) = procmine.find_drifts(simulate_drifts(["", "swap"], 1200, 120, rhythms=OFFICE, gradual=0.5))
    assert drift.kind == "gradual"
    assert [day(drift.time), day(drift.until)] == pytest.approx([60, 90], abs=5)


def test_only_an_earlier_behaviour_is_a_return():
    drifts = procmine.find_drifts(simulate_drifts(["", "swap", "insert", "swap", ""], 800, 150))
    assert [drift.kind for drift in drifts] == ["sudden", "sudden", "recurring", "recurring"]
    assert [drift.strength for drift in drifts] == pytest.approx([1] * 4, abs=0.05)


@pytest.mark.parametrize("at_once", [False, True])
def test_a_change_late_in_long_cases_has_its_true_date(at_once):
    (drift,) = procmine.find_drifts(simulate_drifts(["", "replace"], 800, 120, pace=8, at_once=at_once))
    assert (drift.kind, drift.running_cases) == ("sudden", at_once)
    assert day(drift.time) == pytest.approx(60, abs=2)  # The changed step is chosen some 16 hours before it happens.


def test_mistyped_years_change_nothing():
    table = simulate_drifts(["", "swap"], 600, 120, rhythms=OFFICE, export="running")
    table.loc[[0, len(table) - 1], "timestamp"] = pd.to_datetime(["1975-01-01", "2099-01-01"])
    assert [day(drift.time) for drift in procmine.find_drifts(table)] == pytest.approx([60], abs=2)


def test_without_timestamps_a_drift_has_no_date_and_running_cases_are_none():
    table = simulate_drifts(["", "swap"], 900, 120, export="running", pace=5)
    by_case = table.sort_values("case", key=lambda ids: ids.str[1:].astype(int), kind="stable", ignore_index=True)
    (drift,) = procmine.find_drifts(by_case[["case", "activity"]], aspects="all")
    assert drift.position == by_case["period"].searchsorted(2)
    assert drift.time is None
    assert "no timestamps" in str(drift)


@pytest.mark.parametrize("cases", [1, 3, 30])
def test_a_short_log_says_so(cases):
    table = simulate_drifts(["", "swap"], 100)
    table = table[table["case"].isin(table["case"].unique()[:cases])]
    with pytest.warns(UserWarning, match="too short to tell"):
        assert procmine.find_drifts(table, aspects="all") == []
    assert "too short to tell" in procmine.drift_report(table)._repr_html_()


@pytest.mark.parametrize("seed", range(25))
def test_odd_logs_give_valid_drifts(seed):
    random = np.random.default_rng(seed)
    size, cases, kinds, moments = (
        int(random.choice(values)) for values in [(60, 900), (45, 400), (1, 3, 300), (1, 12, 9999)]
    )
    place = np.sort(random.random(size))
    table = pd.DataFrame(
        {
            "case": (place * cases + random.integers(0, random.choice([1, 30]), size)).astype(int),
            "activity": [f"a{number}" for number in random.integers(0, kinds, size) + (place > random.random())],
            "timestamp": pd.Timestamp("2024") + pd.to_timedelta((place**2 * moments).astype(int), unit="h"),
            "resource": np.where(place > 0.5, "Ann", None),
        }
    )
    report = procmine.drift_report(table)
    for drifts in (report.tables["drifts"], report.tables["other_changes"]):
        assert drifts["position"].between(0, size - 1).all()
        assert drifts["strength"].between(0, 1).all()
        assert (drifts["changes"] != "").all()


def test_the_published_benchmarks_logs(public_data):
    scores = []
    for file, truth, _ in pd.read_csv(public_data / "drifts" / "truth.csv").itertuples(index=False):
        log = procmine.read_log(public_data / "drifts" / file)
        scores.append(score_drifts(log, procmine.find_drifts(log), truth.split()))
    assert drift_scores(*pd.DataFrame(scores)[["hits", "found", "true"]].sum())["f1"] >= 0.95


def test_a_real_log_has_few_drifts(public_data):
    log = procmine.read_log(public_data / "logs" / "bpic2012.xes.gz")
    drifts = procmine.find_drifts(log)
    assert len(drifts) <= 6
    assert all(len(procmine.period_log(log, period, drifts).traces) > 100 for period in range(len(drifts) + 1))
