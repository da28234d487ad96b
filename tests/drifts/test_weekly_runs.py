"""A firm apart from the simulator: most cases wait for Thursday's payment run, and the others end at once."""

import numpy as np
import pandas as pd
import pytest

from procmine import find_drifts

MONDAY = pd.Timestamp("2024-01-01")


def claims(days, seed, audits_from=np.inf):
    """Times are in days."""
    random, rows = np.random.default_rng(seed), []
    for case, start in enumerate(np.sort(random.uniform(0, days, 40 * days))):
        start = start // 1 + (8 + 9 * (start % 1)) / 24
        checked = start + random.exponential(0.05)
        rows += [(case, "Receive", start), (case, "Check", checked)]
        if start > audits_from and random.random() < 0.4:
            rows.append((case, "Audit", checked := checked + 0.01))
        paid = 3.6 + 7 * np.ceil((checked - 3.6) / 7)
        rows.append((case, "Pay", paid) if random.random() < 0.85 else (case, "Reject", checked + 0.02))
    return pd.DataFrame(rows, columns=["case", "activity", "day"]).sort_values("day", kind="stable")


def dated(rows, unit="s"):
    return rows[["case", "activity"]].assign(timestamp=(MONDAY + pd.to_timedelta(rows["day"], "D")).dt.floor(unit))


@pytest.mark.parametrize("first_day", [15, 17])
def test_an_export_of_the_cases_that_were_open_begins_with_the_paid_ones(first_day):
    rows = claims(35, first_day)
    assert find_drifts(dated(rows[rows.groupby("case")["day"].transform("max") > first_day + 0.5])) == []


@pytest.mark.parametrize("unit", ["s", "D"])
@pytest.mark.parametrize("first_day", [14, 17, 18])
def test_the_first_payment_runs_of_a_stream_are_no_drift(first_day, unit):
    rows = claims(56, first_day)
    assert find_drifts(dated(rows[rows["day"].between(first_day, 56)], unit), method="Online") == []


def test_a_payment_run_does_not_drown_a_change_of_the_other_days():
    rows = claims(42, 22, audits_from=22)
    (drift,) = find_drifts(dated(rows[rows["day"] < 42]), method="Online")
    assert abs((drift.time.tz_localize(None) - MONDAY).days - 22) <= 1
