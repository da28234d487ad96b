"""Every figure of the overview against plain pandas, scipy or pm4py."""

import re
from collections import Counter
from functools import partial

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import stats

import procmine
from procmine import InputError, example_path, overview, overview_report, read_log
from procmine.logs.durations.survival import Survival

DAY = pd.Timedelta(days=1)


def office(cases=300, seed=0):
    """Rows with start times. Large cases take longer to check, and some are checked again."""
    rng, rows = np.random.default_rng(seed), []
    for case in range(cases):
        now, size = pd.Timestamp("2024-01-01") + case * pd.Timedelta(hours=9), rng.choice(["large", "small"])
        for activity in ["Open", *["Check", "Mend"] * rng.integers(0, 3), "Check", "Close"]:
            wait = rng.exponential(40 if (activity, size) == ("Check", "large") else 10)
            start = now + pd.Timedelta(minutes=int(60 * wait))
            now = start + pd.Timedelta(minutes=int(rng.integers(5, 200)))
            rows.append((f"c{case}", activity, start, now, f"{activity} {rng.integers(6)}", size))
    return pd.DataFrame(rows, columns=["case", "activity", "start", "timestamp", "resource", "size"])


def with_steps(rows):
    before = rows.groupby("case")[["activity", "timestamp", "resource"]].shift()
    days = (rows.timestamp - before.timestamp) / DAY
    return rows.assign(source=before.activity, since=before.timestamp, giver=before.resource, days=days)


ROWS = with_steps(RAW := office())
CASES = ROWS.groupby("case").agg(begun=("start", "min"), ended=("timestamp", "max"), kind=("size", "first"))
CASES["days"] = (CASES.ended - CASES.begun) / DAY


@pytest.fixture(scope="module")
def found():
    return overview(read_log(RAW, start="start", finished=True, working_hours="Mon-Fri 09:00-17:00", holidays="DE"))


def office_hours(first, last, days_off):
    dates = np.arange(first.date(), last.date() + DAY, dtype="datetime64[D]")
    days = dates[np.is_busday(dates, holidays=days_off)].astype("datetime64[s]").tolist()
    overlaps = [min(last, day.replace(hour=17)) - max(first, day.replace(hour=9)) for day in days]
    return sum(max(each.total_seconds(), 0) for each in overlaps) / 3600


def test_steps_are_those_of_pandas(found):
    rows = ROWS.dropna().assign(work=lambda rows: (rows.timestamp - rows.start) / DAY)
    hours = partial(office_hours, days_off=found.log.clock.days_off)
    rows["hours"], rows["idle"] = (list(map(hours, rows.since, until)) for until in (rows.timestamp, rows.start))
    groups = rows.groupby(["source", "activity"])
    expected = {
        "count": groups.size(),
        "share_of_time": groups.days.sum() / rows.days.sum(),
        "total_days": groups.days.sum(),
        "mean_days": groups.days.mean(),
        "median_days": groups.days.median(),
        "share_of_working_time": groups.hours.sum() / rows.hours.sum(),
        "mean_working_hours": groups.hours.mean(),
        "mean_waiting_days": groups.days.mean() - groups.work.mean(),
        "mean_work_days": groups.work.mean(),
        "mean_waiting_working_hours": groups.idle.mean(),
        "mean_work_working_hours": groups.hours.mean() - groups.idle.mean(),
    }
    expected = pd.DataFrame(expected).sort_values("total_days", ascending=False)
    steps = found.steps.set_index(["source", "target"])
    assert list(steps.index) == list(expected.index)
    np.testing.assert_allclose(steps, expected[steps.columns])


def test_steps_and_the_full_map_are_those_of_pm4py():
    import pm4py

    log = read_log(example_path("repairs.csv"), finished=True)
    found, (counts, starts, ends) = overview(log), pm4py.discover_dfg(log.events)
    counts = {**counts, **{("(start)", a): n for a, n in starts.items()}, **{(a, "(end)"): n for a, n in ends.items()}}
    assert found.map(1).arrows.set_index(["source", "target"])["count"].to_dict() == counts
    means = {pair: each["mean"] / 86400 for pair, each in pm4py.discover_performance_dfg(log.events)[0].items()}
    assert found.steps.set_index(["source", "target"]).mean_days.to_dict() == pytest.approx(means)
    drawn = found.map(1, "time").arrows.set_index(["source", "target"]).mean_days
    assert drawn[list(means)].to_dict() == pytest.approx(means)


def test_work_in_parallel_is_no_waiting_and_counts_once():
    hours = {"A": (0, 1), "B": (4, 5), "C": (2, 8)}
    rows = [("1", name, *(pd.Timestamp(2024, 1, 1, hour) for hour in both)) for name, both in hours.items()]
    steps = overview(pd.DataFrame(rows, columns=["case", "activity", "start_timestamp", "timestamp"])).steps
    np.testing.assert_allclose(steps[["mean_waiting_days", "mean_work_days"]] * 24, [[1, 3], [0, 3]], atol=1e-9)


def test_rework_variants_and_handovers_are_those_of_pandas(found):
    again = ROWS[ROWS.duplicated(["case", "activity"])]
    expected = again.groupby("activity").agg(cases=("case", "nunique"), repeats=("case", "size"), days=("days", "sum"))
    np.testing.assert_allclose(found.rework.loc[expected.index, ["cases", "repeats", "total_days"]], expected)
    assert set(found.reworked.index[found.reworked]) == set(again.case)
    paths, variants = ROWS.groupby("case").activity.agg(tuple), found.variants
    assert dict(zip(variants.variant, variants.cases, strict=True)) == Counter(paths)
    assert variants.median_days[0] == pytest.approx(
        CASES.days[[path == variants.variant[0] for path in paths]].median()
    )
    teams = ROWS.dropna().groupby([ROWS.source + " team (6)", ROWS.activity + " team (6)"]).days.sum()
    assert found.handovers.set_index(["source", "target"]).total_days.to_dict() == pytest.approx(teams.to_dict())
    named = overview(found.log, team="Resource").handovers.set_index(["source", "target"])["count"]
    assert named.to_dict() == ROWS.groupby(["giver", "resource"]).size().to_dict()


def test_the_course_over_time_is_that_of_pandas_in_local_time():
    trend = overview(read_log(RAW, start="start", finished=True, timezone="Asia/Tokyo")).over_time("week")
    for monday, row in trend.iterrows():
        begun, ended = (times.between(monday, monday + 7 * DAY, "left") for times in (CASES.begun, CASES.ended))
        is_open = (CASES.begun < monday + 7 * DAY) & (CASES.ended >= monday + 7 * DAY)
        assert (row.arrived, row.finished, row.open) == (begun.sum(), ended.sum(), is_open.sum())
        assert row.median_days == pytest.approx(CASES.days[begun].median(), nan_ok=True)
    assert trend.arrived.sum() == trend.finished.sum() == len(CASES)


@pytest.mark.parametrize("seed", range(5))
def test_survival_is_that_of_scipy(seed):
    rng = np.random.default_rng(seed)
    ages, finished = rng.integers(0, 30, 80).astype(float), rng.random(80) < 0.7
    ours, theirs = Survival(ages, finished), stats.ecdf(stats.CensoredData(ages[finished], right=ages[~finished])).sf
    np.testing.assert_allclose(ours.still_open, theirs.evaluate(ours.ages), atol=1e-12)
    assert ours.mean(20) == pytest.approx(theirs.evaluate(np.arange(20)).sum())
    assert ours.credit(ages, 20).sum() == pytest.approx(ours.mean(20))
    assert Survival(ages, ages >= 0).variance_of_mean() == pytest.approx(ages.var() / 80)


def test_running_cases_keep_the_last_period_from_looking_quick():
    rng = np.random.default_rng(0)
    begun, days = pd.Timestamp("2024-01-01") + np.sort(rng.uniform(0, 91, 6000)) * DAY, rng.exponential(20, 6000)
    ends = {"Open": begun, "Close": begun + days * DAY}
    rows = pd.concat(pd.DataFrame({"case": range(6000), "activity": a, "timestamp": t}) for a, t in ends.items())
    rows = rows[rows.timestamp < "2024-04-01"]
    found = overview(read_log(rows, end_activities="Close"))
    assert found.over_time("month").median_days.tolist() == pytest.approx([20 * np.log(2)] * 3, rel=0.1)
    halves = found.compare()
    assert not halves.is_clear
    assert halves.steps.set_index(["source", "target"]).difference.to_dict() == pytest.approx(
        {("Open", "Close"): halves.difference}
    )
    alone = rows.drop_duplicates("case", keep=False)
    assert found.waiting.total_days["Open"] == pytest.approx((rows.timestamp.max() - alone.timestamp).sum() / DAY)
    closed = overview(read_log(rows[rows.duplicated("case", keep=False)], end_activities="Close"))
    assert closed.over_time("month").only_quick_cases.iloc[-1]
    assert not found.over_time("month").only_quick_cases.any()


def test_a_comparison_is_that_of_pandas_however_its_groups_are_named(found):
    sizes, rows = CASES.kind.value_counts(), ROWS.fillna({"source": "(start)"})
    rows["days"] = rows.days.fillna((rows.timestamp - rows.start) / DAY)
    parts = rows.groupby(["source", "activity", "size"]).days.sum().unstack() / sizes
    log, means = found.log, CASES.groupby("kind").days.mean()
    for groups in (["size = large"], [CASES.kind == "large"], [log.where(size="small"), "size = large"]):
        comparison = found.compare(*groups)
        steps = comparison.steps.set_index(["source", "target"]).difference
        assert steps.to_dict() == pytest.approx((parts.large - parts.small).to_dict())
        assert [comparison.difference, steps.sum()] == pytest.approx([means.large - means.small] * 2)
        assert comparison.is_clear
    assert abs(found.compare("size").difference) == pytest.approx(comparison.difference)
    mended = CASES.index.isin(ROWS.case[ROWS.activity == "Mend"])
    by_outcome = overview(read_log(log, outcomes={"mended": ["Mend"]})).compare("mended")
    assert by_outcome.means == pytest.approx([CASES.days[~mended].mean(), CASES.days[mended].mean()])


def test_what_follows_an_end_activity_takes_no_time():
    surveys = RAW[RAW.activity == "Close"].assign(activity="Survey", start=pd.NaT, timestamp=pd.Timestamp("2024-06-01"))
    found = overview(read_log(pd.concat([RAW, surveys]), start="start", end_activities="Close"))
    assert found.steps.total_days.sum() == pytest.approx(ROWS.days.sum())
    assert found.cycle_time.mean_days == pytest.approx(CASES.days.mean())
    assert "Survey" not in overview_report(found).files["map_by_time.svg"] + str(found.variants.variant.tolist())


def assert_readable(found):
    for by in ["frequency", "time"]:
        drawing = found.map(by=by)
        graph = nx.from_pandas_edgelist(drawing.arrows, create_using=nx.DiGraph)
        assert len(nx.descendants(graph, "(start)")) == len(nx.ancestors(graph, "(end)")) == len(graph) - 1
        width, height = map(int, re.search(r'width="(\d+)pt" height="(\d+)', drawing.svg).groups())
        assert max(len(drawing.arrows) / 30, width / 1200, height / 950) <= 1


@pytest.mark.parametrize("name", ["production.csv.gz", "sepsis.xes.gz"])
def test_the_default_map_of_a_tangled_log_is_small_and_connected(public_data, name):
    found = overview(public_data / "logs" / name)
    assert_readable(found)
    assert len(found.map(0).arrows) < len(found.map().arrows) < len(found.map(0.8).arrows)


@pytest.mark.parametrize(
    "rows",
    [RAW[["case", "activity"]], RAW[["case", "activity", "timestamp"]].drop_duplicates("case"), RAW[RAW.case == "c0"]],
    ids=["no times", "one event a case", "one case"],
)
def test_a_log_gets_the_parts_that_apply(rows):
    report = overview_report(rows.replace("Open", "<b>$1 & $2</b>"))
    assert report.tables["steps"]["count"].sum() == len(rows) - rows.case.nunique()
    assert ("over_time" in report.tables) == ("timestamp" in rows)
    assert not re.search(r"<b>|\bnan\b", report._repr_html_())


def test_a_log_in_which_all_cases_run_gets_no_cycle_time():
    report = overview_report(read_log(RAW, start="start", finished=False))
    assert "too early to tell" in report.sections[0].markup
    assert np.isnan(report.metrics["cycle_mean_days"])


@pytest.mark.parametrize(
    ("ask", "cause"),
    [
        (lambda found: found.map(2), "from 0 to 1"),
        (lambda found: found.map(by="cost"), "kind of map"),
        (lambda found: found.over_time("fortnight"), "no period"),
        (lambda found: found.compare("sise"), "Did you mean 'size'"),
        (lambda found: found.compare("activity = Open"), "holds no case"),
        (lambda found: found.compare(3), "A group is"),
        (lambda _: overview(RAW[["case", "activity"]]).compare(), "no timestamps"),
    ],
)
def test_a_slip_is_named(found, ask, cause):
    with pytest.raises(InputError, match=cause):
        ask(found)


def test_the_explorer_compares_and_redraws():
    explorer = procmine.OverviewExplorer()
    explorer.inputs["compare"].value = "device = laptop"
    explorer.run_button.click()
    assert explorer.report.tables["groups"].index[1] == "the cases where device = laptop"
    drawing = explorer.views["Map"]
    before, drawing.inputs["detail"].value = drawing.panel.value, 0
    assert "<svg" in drawing.panel.value != before


def test_the_summary_has_four_sentences_with_a_comparison_and_a_handbook():
    from procmine.matching.deviations.report import deviations_section

    check = partial(deviations_section, model=example_path("purchasing/handbook.bpmn"))
    report = overview_report(example_path("purchasing/system.csv"), compare="started >= 2025-06", sections=[check])
    summary = re.search(r"Summary</h\d>\s*<p>(.*?)</p>", report._repr_html_())[1]
    assert len(summary.split(". ")) == 4 and "On average" in summary and "4 of 40 cases" in summary


def test_a_start_beside_a_timestamp_splits_waiting_from_work_unless_it_is_the_cases():
    rows = pd.DataFrame({"case": np.repeat(range(10), 3), "activity": list("ABC") * 10})
    rows["timestamp"] = pd.date_range("2024-03-04 09:30", periods=30, freq="D")
    assert list(overview(rows.assign(start=rows["timestamp"] - DAY / 4)).steps["mean_work_days"]) == [0.25, 0.25]
    of_case = rows.groupby("case")["timestamp"].transform("min") - DAY / 4
    assert "mean_work_days" not in overview(rows.assign(start=of_case)).steps
