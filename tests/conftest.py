import gc

import pytest

from benchmarks.common import DATA

# At its usual pace, the collector spends a sixth of the tests' time on the objects of the imported libraries.
gc.set_threshold(50_000)


@pytest.fixture(scope="session")
def public_data():
    """The folder of public logs, streams and models. Tests that ask for it skip where it is absent."""
    if not DATA.is_dir():
        pytest.skip(f"no public data in {DATA}")
    return DATA
