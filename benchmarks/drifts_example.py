"""Write the bundled log whose process changes: `python -m benchmarks.drifts_example`."""

from benchmarks.common import ROOT
from procmine.drifts.study.simulation import simulate_drifts


def example() -> str:
    """The text of `data/purchases.csv`."""
    schedule = ["", "swap+insert", "swap+insert+slower+staff", "slower+staff"]
    log = simulate_drifts(schedule, 480, 168, rhythms=["office", "nightly", "weekly"], export="running")
    return log.drop(columns="period").to_csv(index=False, lineterminator="\n", date_format="%Y-%m-%d %H:%M")


if __name__ == "__main__":
    (ROOT / "data" / "purchases.csv").write_bytes(example().encode())
