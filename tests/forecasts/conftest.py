import pandas as pd
import pytest

from procmine import Forecaster, read_log
from procmine.forecasts.study.simulation import simulate_repairs

ENDS = ["Hand over", "Return unrepaired"]


@pytest.fixture(scope="session")
def shop():
    """The events of a small repair shop, exported while cases run."""
    return simulate_repairs(300, 60)


@pytest.fixture(scope="session")
def log(shop):
    return read_log(shop, end_activities=ENDS)


@pytest.fixture(scope="session")
def forecaster(log):
    return Forecaster().fit(log)


@pytest.fixture
def log_of():
    """Makes a log from rows of case, activity and day."""

    def make(rows, **options):
        frame = pd.DataFrame(rows, columns=["case", "activity", "timestamp"])
        frame["timestamp"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(frame["timestamp"], "D")
        return read_log(frame, **options)

    return make
