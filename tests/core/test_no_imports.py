"""Nothing in a file makes procmine import a module from elsewhere."""

import io
import json
import sys
from pathlib import Path
from types import ModuleType
from zipfile import ZipFile

import numpy as np
import pytest

import procmine
from procmine import InputError
from procmine.core.methods.registry import make_method
from procmine.core.state import Encoder

MARKER = """
from procmine import Matcher

class Marked(Matcher):
    pass
"""


@pytest.fixture(autouse=True)
def marker(tmp_path, monkeypatch):
    "An importable module in the working folder, which the test must leave unimported."
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    Path("marker.py").write_text(MARKER)
    yield
    assert sys.modules.pop("marker", None) is None


def forged(make_state):
    encoder = Encoder()
    state = make_state(encoder)
    with ZipFile("model.procmine", "w") as archive:
        archive.writestr("format.json", json.dumps({"format": "procmine", "version": 3}))
        archive.writestr("state.json", json.dumps(state))
        for position, array in enumerate(encoder.arrays):
            with archive.open(f"arrays/{position}.npy", "w") as member:
                np.save(member, array)
    return "model.procmine"


def skops_file(loader):
    node = {"__loader__": loader, "__module__": "marker", "__class__": "Marked", "__id__": 1}
    empty = {"__loader__": "TupleNode", "__module__": "builtins", "__class__": "tuple", "__id__": 2, "content": []}
    schema = node | {"protocol": 2, "_skops_version": "0.16.0", "content": empty, "__reduce__": {"args": empty}}
    with ZipFile(data := io.BytesIO(), "w") as archive:
        archive.writestr("schema.json", json.dumps(schema))
    return np.frombuffer(data.getvalue(), np.uint8)


def test_a_harmonisers_method():
    models = procmine.read_models(procmine.example_path("models"))
    file = forged(lambda to: {"object": [-1, "Harmoniser", to.encode({"models": models, "method": "marker:Marked"})]})
    with pytest.raises(InputError, match="names the method 'marker:Marked'"):
        procmine.load(file)
    assert "marker" not in sys.modules
    assert type(make_method(procmine.Matcher, "marker:Marked")) is sys.modules.pop("marker").Marked  # If she asks.


@pytest.mark.parametrize(
    ("make_state", "message"),
    [
        (lambda to: {"object": [0, "marker.Marked", None]}, "import marker first"),
        (lambda to: {"record": ["marker.Marked", []]}, "import marker first"),
        (lambda to: {"object": [0, "lazy.marker", None]}, "KeyError"),
        (lambda to: {"index": [[1], "marker.Marked", None]}, "marker.Marked"),
        (lambda to: {"sklearn": to.encode(skops_file("ObjectNode"))}, "Untrusted"),
        (lambda to: {"sklearn": to.encode(skops_file("LossNode"))}, "Untrusted"),
    ],
)
def test_the_names_of_classes_and_types(make_state, message, monkeypatch):
    lazy = ModuleType("lazy")
    lazy.__getattr__ = lambda name: __import__(name) if name == "marker" else object.__getattribute__(lazy, name)
    monkeypatch.setitem(sys.modules, "lazy", lazy)
    with pytest.raises(InputError, match=message):
        procmine.load(forged(make_state))


@pytest.mark.parametrize("step", ["marker.Marked", "sentence_transformers.models.Dense"])
def test_a_saved_matchers_embedding_model(step):
    Path("encoder").mkdir()
    Path("encoder/modules.json").write_text(json.dumps([{"type": step, "path": "."}]))
    Path("encoder/config.json").write_text(json.dumps({"model_type": "other", "activation_function": "marker.Marked"}))
    procmine.save(procmine.LearnedMatcher(embedding_model=str(Path("encoder").resolve())), "model.procmine")
    source, target, *_ = procmine.read_models(procmine.example_path("models")).values()
    with pytest.raises(InputError, match=r"would import marker\.Marked"):
        procmine.load("model.procmine").match(source, target)
