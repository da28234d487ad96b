"""Write the bundled log with running cases: `python -m benchmarks.forecasts_example`."""

from benchmarks.common import ROOT
from procmine.forecasts.study.simulation import simulate_repairs


def example() -> str:
    """The text of `data/repairs.csv`."""
    return simulate_repairs().to_csv(index=False, lineterminator="\n", date_format="%Y-%m-%d %H:%M")


if __name__ == "__main__":
    (ROOT / "data" / "repairs.csv").write_bytes(example().encode())
