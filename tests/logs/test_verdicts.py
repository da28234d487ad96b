"""One verdict on each column: planted leaks and honest columns, names, the settings, and two exports."""

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import procmine
from benchmarks.column_verdicts import bare, trial
from procmine import Forecaster, InputError, changed_columns, read_log
from procmine.forecasts.study.simulation import simulate_repairs

ENDS = ["Hand over", "Return unrepaired"]


@pytest.fixture(scope="module")
def shop():
    return simulate_repairs(400, 60)


def stamped(events):
    by_case = events.groupby("case")["timestamp"]
    return events.assign(score=((by_case.transform("max") - by_case.transform("min")) / pd.Timedelta(days=1)).round(1))


def verdicts(events, **options):
    return read_log(events, **options).verdicts["verdict"].to_dict()


@pytest.mark.parametrize("running", [True, False])
def test_planted_columns_get_their_verdicts(running):
    table = trial(bare(simulate_repairs(700, running=False)), running)
    assert set(table["column"][~table["right"]]) <= (set() if running else {"cost with noise"})


@pytest.mark.parametrize("name", ["State", "Marital status", "Real estate", "Resolution", "Applicant 2", "Outcome"])
def test_a_name_changes_nothing_where_the_values_clear_it(shop, name):
    log = read_log(shop.rename(columns={"priority": name}), end_activities=ENDS)
    assert log.verdicts.loc[name].tolist() == read_log(shop, end_activities=ENDS).verdicts.loc["priority"].tolist()
    assert name in log.cases


def test_without_running_cases_a_name_decides_and_says_so():
    events = simulate_repairs(200, running=False).rename(columns={"priority": "State", "device": "Close code"})
    table = read_log(events, finished=True).verdicts
    assert table["verdict"][["State", "Close code"]].tolist() == ["known at the start", "hindsight"]
    assert "its name decides" in table.loc["Close code", "reason"]


def test_an_amount_that_sets_the_approvals_is_no_total():
    amounts = np.random.default_rng(0).uniform(0, 4000, 300).round(2)
    rows = [
        (case, step, amount)
        for case, amount in enumerate(amounts)
        for step in ["Order", *(f"Sign {level}" for level in range(int(amount // 1000))), "Pay"]
    ]
    assert verdicts(pd.DataFrame(rows, columns=["case", "activity", "amount"])) == {"amount": "known at the start"}


def test_the_sum_of_a_column_is_a_total(shop):
    events = shop.assign(fee=np.random.default_rng(0).lognormal(3, 2, len(shop)).round(2))
    found = verdicts(events.assign(bill=events.groupby("case")["fee"].transform("sum")), finished=True)
    assert (found["fee"], found["bill"]) == ("known at the start", "hindsight")


def test_verdicts_are_applied_to_later_files_and_can_be_corrected(shop, tmp_path):
    shop = shop.assign(desk=np.where(shop["activity"].isin(ENDS).groupby(shop["case"]).transform("any"), "Z", "B"))
    log, path = read_log(shop, end_activities=ENDS), tmp_path / "settings.toml"
    log.settings.save(path)
    running = shop[~shop["case"].map(log.finished)].assign(colour="red")
    expected = log.verdicts["verdict"].to_dict() | {"colour": "known at the start"}
    assert verdicts(running, finished=False)["desk"] != "hindsight" == expected["desk"]
    assert verdicts(running, settings=path) == expected
    assert set(read_log(running, settings=path).settings["verdicts"]) == set(expected)
    text = path.read_text(encoding="utf-8")
    path.write_text(text.replace('warranty = "known at the start', 'warranty = "hindsight'), encoding="utf-8")
    corrected = read_log(shop, settings=path)
    assert "warranty" not in [*corrected.cases, *corrected.until("2025-03-01").events]
    assert "warranty" not in Forecaster().fit(corrected).attributes_
    path.write_text(text.replace('warranty = "known at the start', 'warranty = "fine'), encoding="utf-8")
    with pytest.raises(InputError, match="'warranty' is 'fine'"):
        verdicts(shop, settings=path)


def test_a_stamped_total_does_not_flatter_the_backtest(shop):
    logs = [read_log(events, end_activities=ENDS) for events in (shop, stamped(shop))]
    assert_frame_equal(*(procmine.backtest("forecaster", log, 1).scores for log in logs))
    assert logs[1].until("2025-03-01").verdicts.loc["score", "verdict"] == "hindsight"


def test_two_exports_name_the_columns_that_changed(shop):
    earlier, later = (stamped(shop[shop["timestamp"] < day]) for day in ("2025-03-01", "2025-03-08"))
    before, after = (events.groupby("case")["score"].first() for events in (earlier, later))
    changes = changed_columns(read_log(earlier), read_log(later))
    assert changes["cases"].to_dict() == {"score": (before != after[before.index]).sum()}
    case, old, new = changes.loc["score", ["case", "before", "after"]]
    assert (old, new) == (before[case], after[case])
    assert changed_columns(read_log(later), read_log(later)).empty


def test_a_declaration_has_no_number_before_there_is_one(public_data):
    log = read_log(public_data / "logs" / "bpic2020_international_cleaned.xes.gz")
    early = log.stream[log.stream["time:timestamp"] < "2018-06-01"]
    for export in (log, read_log(early)):
        assert {"(case)_DeclarationNumber", "(case)_Amount", "Variant"} <= set(export.left_out.index)
        assert {"(case)_Permit_RequestedBudget", "(case)_Permit_TaskNumber"} <= set(export.cases)
