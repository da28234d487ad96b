import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from scipy.stats import CensoredData, ecdf

import procmine
from benchmarks.forecasts_example import example
from procmine import Forecaster, InputError, backlog, read_log
from procmine.core.methods.registry import make_method
from procmine.forecasts.analogues.library import Library
from procmine.forecasts.predictor import TIMES, CaseForecaster
from procmine.forecasts.prefixes import DAY, END, export_time, outcome_table, seconds
from procmine.forecasts.study.protocols import benchmark_log
from procmine.forecasts.study.simulation import simulate_repairs

METHODS = {"forecaster": {}, "simple": {}, "transitions": {}, "boosting": {"rounds": 5}, "lstm": {"epochs": 1}}


def days(spans):
    return spans / pd.Timedelta(days=1)


def test_the_bundled_log_is_what_its_command_writes():
    assert procmine.example_path("repairs.csv").read_text(encoding="utf-8") == example()


@pytest.mark.parametrize("name", METHODS)
def test_every_method_has_the_interface_ignores_later_events_and_saves(name, shop, log, tmp_path):
    method = make_method(CaseForecaster, name, **METHODS[name]).fit(log.until("2025-03-01"))
    forecast, prefixes = method.predict(log), method.predict_prefixes(log)
    assert list(forecast) == list(prefixes) == ["next", "next_probability", "rest", *TIMES]
    assert list(forecast.index) == list(log.finished.index[~log.finished])
    assert prefixes.index.equals(log.events.index)
    assert prefixes.eval("remaining_low <= remaining <= remaining_high").all()
    assert [rest[0] if rest else END for rest in prefixes["rest"]] == list(prefixes["next"])
    early = read_log(shop[shop["timestamp"] <= "2025-03-12"], end_activities=log.end_activities)
    assert_frame_equal(method.predict(early, "2025-03-12"), method.predict(log, "2025-03-12"), atol=1e-5)
    known = method.predict_prefixes(early)
    assert_frame_equal(*(part.assign(**days(part[TIMES])) for part in (known, prefixes.loc[known.index])), atol=1e-4)
    procmine.save(method, tmp_path / "saved")
    assert_frame_equal(procmine.load(tmp_path / "saved").predict(log), forecast)


@pytest.mark.parametrize("seed", range(4))
def test_whatever_happens_later_an_earlier_forecast_stays(seed, shop, forecaster):
    random = np.random.default_rng(seed)
    moment = shop["timestamp"].iloc[random.integers(500, len(shop) - 200)]
    later = shop["timestamp"] > moment
    other = shop.copy()
    for column in ("activity", "device", "supplier"):
        other.loc[later, column] = random.permutation(other.loc[later, column].to_numpy())
    other.loc[later, "timestamp"] += pd.Timedelta(days=seed)
    first, second = read_log(shop), read_log(other[~later | (random.random(len(shop)) < 0.7)])
    assert_frame_equal(forecaster.predict(first, moment), forecaster.predict(second, moment))
    assert_frame_equal(*(forecaster.predict_prefixes(log).sort_index()[: (~later).sum()] for log in (first, second)))


def test_running_cases_count_as_in_kaplan_meier(log_of):
    random = np.random.default_rng(0)
    starts, waits = random.uniform(0, 30, 1500), random.exponential(12, 1500)
    rows = [(case, "Open", start) for case, start in enumerate(starts)]
    rows += [(case, "Close", end) for case, end in enumerate(starts + waits) if end < 30]
    log = log_of(rows, end_activities=["Close"])
    past = outcome_table(log)
    library = Library(past, past["activity"].factorize()[0], past["time"].to_numpy(), seconds(export_time(log)))
    library.complete(library.pools([]), np.empty((len(library.open_rows), 0), int), random)
    firsts = np.flatnonzero(past["position"] == 0)
    spans = library.time[library.spans(firsts[:, None], np.arange(32)).last] - library.time[firsts, None]
    opened = past.iloc[firsts]
    curve = ecdf(CensoredData.right_censored(opened["remaining"] / DAY, ~opened["finished"])).sf
    for day in (3, 8, 15, 22):
        assert (spans > day * DAY).mean() == pytest.approx(curve.evaluate(day), abs=0.015)
    # The wait has no memory, so the true median is 8.3 days whatever the idle time. Finished cases alone say 4.7.
    assert 6.5 < days(Forecaster().fit(log).predict(log)["remaining"]).median() < 9


def test_idle_time_rules_out_the_quick_path(log_of):
    paths = {False: ("Approve", 1), True: ("Escalate", 10)}
    rows = []
    for case, slow in enumerate(np.random.default_rng(0).random(1000) < 0.25):
        step, wait = paths[slow]
        rows += [(case, "Open", case), (case, step, case + wait), (case, "Close", case + wait + 1)]
    log = log_of([*rows, ("idle", "Open", 1015), ("fresh", "Open", 1020)], end_activities=["Close"])
    forecast = Forecaster().fit(log).predict(log)
    assert forecast["rest"].to_dict() == {"idle": ("Escalate", "Close"), "fresh": ("Approve", "Close")}
    assert days(forecast["remaining"]).to_dict() == pytest.approx({"idle": 6, "fresh": 2}, abs=0.3)
    assert forecast.loc["fresh", "next_probability"] == pytest.approx(0.75, abs=0.1)


def test_the_end_is_an_answer_unless_the_case_is_known_to_run(log_of):
    rows = [(case, step, case + day) for case in range(90) for day, step in enumerate("ABC"[: 2 + (case % 5 == 0)])]
    forecaster = Forecaster().fit(log_of(rows, finished=True))
    new = log_of([("x", "A", 100), ("x", "B", 101)], finished=False)
    last = forecaster.predict_prefixes(new).iloc[-1]
    assert (last["next"], last["rest"], last["next_probability"]) == (END, (), pytest.approx(0.8, abs=0.1))
    assert forecaster.predict(new).loc["x", "rest"] == ("C",)


def test_chances_and_the_backlog_match_what_then_happened():
    whole = read_log(simulate_repairs(2000, 100, running=False), finished=True)
    then = whole.until("2025-05-05")
    futures = Forecaster().fit(then).futures(then)
    ids, events = futures.cases.index, whole.events
    later = events[events["case:concept:name"].isin(ids) & (events["time:timestamp"] > futures.as_of)]
    ends = later.groupby("case:concept:name")["time:timestamp"].max()[ids]
    parts = later["concept:name"].eq("Parts arrive").groupby(later["case:concept:name"]).any()[ids]
    on_time = ends <= futures.due(service_time="14 days")
    for chance, happened in [(futures.reaches("Parts arrive"), parts), (futures.on_time(service_time="14d"), on_time)]:
        assert chance.mean() == pytest.approx(happened.mean(), abs=0.06)
        assert ((chance - happened) ** 2).mean() < 0.7 * happened.var()
    coming = backlog(futures, "week", 3)
    closed = ((ends - futures.as_of).dt.days // 7).value_counts()[[0, 1, 2]].to_numpy()
    assert coming.closed.assign(true=closed).eval("low <= true <= high").all()
    assert coming.closed.eval("high - low < 0.4 * expected").iloc[0]
    assert coming.open["expected"].to_numpy() == pytest.approx(len(ids) - coming.closed["expected"].cumsum())
    endings = coming.work["expected"].unstack()[["Hand over", "Return unrepaired"]].sum(axis=1)
    assert endings.to_numpy() == pytest.approx(coming.closed["expected"])


def test_the_reasons_name_the_true_cause():
    log = read_log(procmine.example_path("repairs.csv"))
    forecaster = Forecaster().fit(log)
    last = log.events.groupby("case:concept:name").tail(1).set_index("case:concept:name")
    case = last.index[last["supplier"] == "overseas"][-1]
    reason = forecaster.explain(log, case).iloc[0]
    assert (reason.name, reason["value"], reason["usual"]) == ("supplier (attribute)", "overseas", "local")
    assert days(reason["effect"]) > 3
    suppliers = log.events.groupby("case:concept:name")["supplier"].first()
    assert (suppliers[forecaster.similar_cases(log, case, count=5).index] == "overseas").all()


def test_columns_with_hindsight_are_not_read(shop, log):
    by_case = shop.groupby("case")
    done = shop["case"].map(log.finished)
    leaky = shop.assign(
        code=by_case["activity"].transform("last").str[0].where(done),
        phase=done.map({True: "archive", False: "desk"}),
        togo=days(by_case["timestamp"].transform("max") - shop["timestamp"]),
        serial=by_case.ngroup() * 50 + by_case.cumcount(ascending=False),
        iscancelled=by_case["activity"].transform("last").eq("Return unrepaired").where(by_case.cumcount() == 0),
        routed=by_case["activity"].shift(-1),
    )
    leaky = read_log(leaky, end_activities=log.end_activities)
    for export in (leaky, leaky.until("2025-03-10")):
        assert set(Forecaster().fit(export).attributes_) == {"device", "priority", "warranty", "supplier"}
    assert Forecaster().fit(read_log(leaky, attributes=["device"])).attributes_ == ["device"]


def test_an_export_of_only_the_open_cases_gets_the_same_forecast(shop, log, forecaster):
    forecast = forecaster.predict(log)
    only_open = read_log(shop[shop["case"].isin(forecast.index)], finished=False)
    assert_frame_equal(forecaster.predict(only_open, export_time(log)), forecast)


def test_an_export_of_only_closed_cases_does_not_make_new_ones_look_quick(shop, log):
    closed = read_log(shop[shop["case"].map(log.finished)], finished=True)
    ratio = Forecaster().fit(closed).predict(log)["remaining"] / Forecaster().fit(log).predict(log)["remaining"]
    assert 0.75 < ratio.median() < 1.15


def test_unusual_logs_get_an_answer(shop, log, forecaster, log_of):
    renamed = read_log(shop.replace({"activity": {"Diagnose": "Triage"}, "device": {"phone": "watch"}}), finished=False)
    assert forecaster.predict(renamed).notna().all(axis=None)
    none = read_log(shop, finished=True)
    assert forecaster.predict(none).empty
    assert backlog(forecaster.futures(none)).closed["expected"].sum() == 0
    tiny = log_of([(1, "A", 0), (1, "B", 0), (2, "A", 0)], end_activities=["B"])
    assert Forecaster().fit(tiny).predict(tiny).loc["2", "rest"] == ("B",)
    mistyped = shop.copy()
    mistyped.loc[len(shop) - 1, "timestamp"] += pd.DateOffset(years=70)
    assert forecaster.futures(read_log(mistyped, end_activities=log.end_activities)).as_of.year == 2025


def test_bad_input_is_named(shop, log, forecaster):
    refusals = {
        "no timestamps": lambda: Forecaster().fit(read_log(shop.drop(columns="timestamp"))),
        "has finished": lambda: Forecaster().fit(read_log(shop, finished=False)),
        "first event": lambda: forecaster.predict(log, "2020-01-01"),
        "as_of='03/04/2025' is not a date": lambda: forecaster.predict(log, "03/04/2025"),
        "not fitted": lambda: Forecaster().predict(log),
        "not a DataFrame": lambda: Forecaster().fit(shop),
        "lacks the column 'device'": lambda: forecaster.predict(read_log(shop.drop(columns="device"))),
        "with its unit": lambda: forecaster.futures(log).on_time(service_time=10),
        "Did you mean 'Repair'": lambda: forecaster.futures(log).reaches("Repiar"),
        "no case 'R0001' is running": lambda: forecaster.explain(log, "R0001"),
        "trees must be": lambda: Forecaster(trees=2),
    }
    for message, call in refusals.items():
        with pytest.raises(InputError, match=message):
            call()


def test_a_log_younger_than_its_cases_gets_intervals_that_reach_past_it(log_of):
    random = np.random.default_rng(0)
    starts, waits = random.uniform(0, 10, 600), random.lognormal(np.log(15), 1.2, 600)
    rows = [(case, "Open", start) for case, start in enumerate(starts)]
    rows += [(case, "Close", end) for case, end in enumerate(starts + waits)]
    tried = procmine.backtest("forecaster", log_of(rows, finished=True), ["2024-01-11"])
    assert 0.72 <= tried.scores.loc["Forecaster", "coverage"] <= 0.9
    young = log_of(rows, finished=True).until("2024-01-11")
    with pytest.warns(UserWarning, match="has not shown how long"):
        assert Forecaster(trees=8).fit(young).predict(young)[["remaining_low", "remaining_high"]].isna().all(axis=None)


def test_guessed_futures_do_not_pile_up_in_the_rest(public_data):
    log = benchmark_log(public_data / "streams" / "bpic2013_incidents.csv.gz")
    own, simple = procmine.backtest("forecaster", log, [log.starts.quantile(0.4).ceil("D")]).scores["rest_nls"]
    assert own > simple


def test_a_case_that_the_log_thinks_may_be_over_is_not_sure_to_go_on(log_of):
    random = np.random.default_rng(0)
    starts = random.uniform(0, 200, 1500)
    rows = [(case, step, start + day) for case, start in enumerate(starts) for day, step in enumerate(["In", "Out"])]
    returns = (starts + 1 + random.exponential(30, 1500))[:600]
    whole = log_of([*rows, *((case, "Return", day) for case, day in enumerate(returns))])
    then = whole.until("2024-07-19")
    futures = Forecaster().fit(then).futures(then)
    out = (futures.cases["last_activity"] == "Out").to_numpy()
    assert futures.over[out].mean() == pytest.approx((futures.cases.index[out].astype(int) >= 600).mean(), abs=0.1)


def test_what_later_events_suggest_of_a_column_does_not_take_it_from_the_model(shop, log, forecaster):
    moment = shop["timestamp"].quantile(0.2)
    export = read_log(shop.assign(device=shop["device"].where(shop["case"].map(log.finished), "watch")))
    assert "device" in export.left_out
    assert_frame_equal(forecaster.predict(export, moment), forecaster.predict(read_log(shop), moment))


def test_columns_of_one_name_are_both_read():
    events = read_log(procmine.example_path("repairs.csv")).events.copy()
    random = np.random.default_rng(0)
    events["case:size"] = events["case:concept:name"].factorize()[0] % 7
    events["size"] = random.integers(5, size=len(events))
    log = read_log(events)
    forecaster = Forecaster().fit(log)
    assert sum(label.startswith("size") for label in set(forecaster.attributes_)) == 2
    assert forecaster.predict(log)["remaining"].notna().all()
