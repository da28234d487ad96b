"""What procmine saved in format version 1 opens whole, and answers as it did then."""

import json
import re
from collections import Counter
from pathlib import Path
from pkgutil import resolve_name

import pytest

import procmine
from tests.samples.version_1.make import COUNTERS, HERE, NETWORKS, answers, events, model

EXPECTED = json.loads((HERE / "expected.json").read_bytes())


@pytest.mark.parametrize("name", EXPECTED)
def test_it_answers_as_it_did_and_can_be_saved_again(name, tmp_path):
    if name == "BOOMER":
        pytest.importorskip("mlrl.boosting")
    procmine.save(model(name), tmp_path / "again")
    for saved in (model(name), procmine.load(tmp_path / "again")):
        found = answers(name, saved)
        assert found.keys() == EXPECTED[name].keys()
        for key, value in EXPECTED[name].items():
            assert found[key] == (pytest.approx(value, abs=1e-5) if isinstance(value, float) else value), key


@pytest.mark.parametrize("name", COUNTERS + NETWORKS)
def test_a_predictor_goes_on_learning(name):
    predictor = model(name)
    for event in events(["zy"], cases=1200):
        predictor.learn_one(*event)
    predictor.learn_one("new", "z")
    assert predictor.predict_one("new") == "y"


def test_no_two_classes_share_a_saved_name():
    sources = "".join(file.read_text(encoding="utf-8") for file in Path(procmine.__file__).parent.rglob("*.py"))
    names = Counter(re.findall(r"^@saveable\b(.*)", sources, re.MULTILINE))
    assert "" not in names and max(names.values()) == 1


@pytest.mark.parametrize(
    "path",
    [
        "core.datasets:DATASETS",
        "core.display:show",
        "core.report:Report",
        "logs.limits:LIMITS",
        "matching.constraints:Constraints",
        "matching.matcher:Matcher",
        "pipelines.parameters:settle_parameters",
        "sequences.predictor:SequencePredictor",
        "streams.metrics:summary",
        "streams.predictor:Predictor",
    ],
)
def test_the_modules_that_its_guides_show_are_where_they_were(path):
    assert resolve_name(f"procmine.{path}")
