"""What the report says that each drift did to the cycle time, on logs where that is known."""

import numpy as np
import pandas as pd
import pytest

import procmine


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
