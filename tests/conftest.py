import pytest

from benchmarks.common import DATA


@pytest.fixture(scope="session")
def public_data():
    """The folder of public logs, streams and models. Tests that ask for it skip where it is absent."""
    if not DATA.is_dir():
        pytest.skip(f"no public data in {DATA}")
    return DATA
