import json
import zipfile
from collections import Counter, deque

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.model_selection import GridSearchCV
from sklearn.preprocessing import FunctionTransformer

from procmine import ConSequence, InputError, load, save
from procmine.core import saving
from procmine.core.state import Decoder, Encoder

leaves = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text()
plain_data = st.recursive(
    leaves,
    lambda inner: st.lists(inner) | st.tuples(inner, inner) | st.dictionaries(leaves, inner) | st.frozensets(leaves),
    max_leaves=12,
)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(plain_data)
def test_plain_data_round_trips(value):
    encoder = Encoder()
    text = json.dumps(encoder.encode(value), allow_nan=False)
    assert Decoder(encoder.arrays).decode(json.loads(text)) == value


def test_arrays_tables_and_random_state_round_trip(tmp_path):
    frame = pd.DataFrame(
        {
            "text": ["007", None],
            "count": pd.array([1, None]),
            "when": pd.to_datetime(["2024-01-01", None], utc=True),
            "trace": [("a", "b"), ()],
        },
        pd.Index(["x", "NA"], name="case"),
    )
    shared, random = np.arange(3, dtype=np.int16), np.random.default_rng(1)
    save([frame, frame["trace"], shared, shared, random, deque([1], 4), Counter("aab"), np.float32(2)], tmp_path / "f")
    table, series, first, second, generator, recent, counts, number = load(tmp_path / "f")
    pd.testing.assert_frame_equal(table, frame)
    pd.testing.assert_series_equal(series, frame["trace"])
    assert first is second and first.dtype == np.int16 and first.flags.writeable
    assert generator.random() == random.random()
    assert (recent.maxlen, counts.total(), type(number)) == (4, 3, np.float32)


def test_damage_is_refused_or_harmless(tmp_path):
    save({"weights": np.arange(50.0), "name": "model"}, tmp_path / "f")
    whole, refused = (tmp_path / "f").read_bytes(), 0
    flipped = [whole[:at] + bytes([whole[at] ^ 0x41]) + whole[at + 1 :] for at in range(len(whole))]
    for damaged in [*flipped, *(whole[:size] for size in range(0, len(whole), 7))]:
        (tmp_path / "g").write_bytes(damaged)
        try:
            loaded = load(tmp_path / "g")
        except InputError:
            refused += 1
        else:
            assert loaded["name"] == "model" and loaded["weights"].tolist() == list(range(50))
    assert refused > len(whole) / 2


def forged(path, state, version=1):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("format.json", json.dumps({"format": "procmine", "version": version}))
        archive.writestr("state.json", json.dumps(state))
    return path


def test_a_newer_format_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"newer.*Upgrade"):
        load(forged(tmp_path / "f", None, version=saving.FORMAT_VERSION + 1))


@pytest.mark.parametrize("name", ["subprocess.Popen", "procmine.core.files.Path", "procmine.core.report.Report"])
def test_only_saveable_classes_are_made(tmp_path, name):
    with pytest.raises(InputError, match="not written by"):
        load(forged(tmp_path / "f", {"object": [0, name, None]}))


@pytest.mark.parametrize("value", [object(), print, FunctionTransformer(print)])
def test_what_could_not_be_loaded_is_not_saved(tmp_path, value):
    save("earlier", tmp_path / "f")
    with pytest.raises(InputError, match="cannot be saved"):
        save(value, tmp_path / "f")
    assert load(tmp_path / "f") == "earlier"


def test_the_size_limit_holds_both_ways(tmp_path, monkeypatch):
    save(np.zeros(10_000), tmp_path / "f")
    monkeypatch.setattr(saving, "MAX_SAVED_BYTES", 1000)
    with pytest.raises(InputError, match="limit"):
        load(tmp_path / "f")
    with pytest.raises(InputError, match="limit"):
        save(np.zeros(10_000), tmp_path / "g")
    assert not (tmp_path / "g").exists()


def test_long_integers_beside_gaps_keep_their_digits(tmp_path):
    ids = pd.Series([2**60 + 1, None], dtype="Int64")
    save(ids, tmp_path / "ids")
    assert load(tmp_path / "ids").tolist() == [2**60 + 1, pd.NA]


def test_a_search_is_refused_with_the_way_to_save_its_model(tmp_path):
    search = GridSearchCV(ConSequence(), {}, cv=2).fit(pd.DataFrame({"size": range(6)}), [("a", "b")] * 6)
    with pytest.raises(InputError, match="best_estimator_"):
        save(search, tmp_path / "search")


def test_swapped_arguments_are_refused():
    with pytest.raises(InputError, match=r"save\(model, path\)"):
        save("model.procmine", {})
