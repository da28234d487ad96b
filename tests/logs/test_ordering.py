import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from procmine.logs.ordering import numbered, stable_order, taken

quick = settings(derandomize=True, max_examples=200, deadline=None)
# Near ties beside the widest span are what is lost when a key is cut short.
keys = st.lists(st.integers(-(2**63), 2**63 - 1) | st.integers(0, 9), max_size=60)


@quick
@given(keys)
def test_the_order_is_that_of_a_stable_sort(values):
    assert stable_order(np.array(values, np.int64)).tolist() == sorted(range(len(values)), key=values.__getitem__)


@pytest.mark.parametrize("kind", [np.int8, np.int32])
def test_short_numbers_do_not_overflow(kind):
    assert stable_order(np.array([np.iinfo(kind).max, np.iinfo(kind).min, 0], kind)).tolist() == [1, 2, 0]


@quick
@given(st.lists(st.tuples(st.sampled_from(["", "a", "b", "é"]), st.integers(1, 5)), max_size=20))
def test_cells_are_numbered_as_pandas_does(runs):
    column = pd.Series([text for text, length in runs for _ in range(length)], dtype="str")
    (codes, values), (expected_codes, expected) = numbered(column), column.factorize()
    assert codes.tolist() == expected_codes.tolist()
    pd.testing.assert_index_equal(values, expected)


def test_rows_of_every_type_are_taken_as_pandas_does():
    frame = pd.DataFrame(
        {
            "text": ["a", None, "c"],
            "objects": pd.Series(["a", "b", None], dtype=object),
            "flags": pd.array([True, None, False]),
            "times": pd.to_datetime(["2024-01-01", None, "2024-01-03"], utc=True),
            "numbers": [1.5, 2, np.nan],
        }
    )
    positions = np.array([2, 0, 1, 0])
    pd.testing.assert_frame_equal(taken(frame, positions, pd.Index(positions)), frame.take(positions))
