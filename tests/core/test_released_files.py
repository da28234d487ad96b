"""What procmine saved in each released format version opens whole, and answers as it did then."""

import json
from pkgutil import resolve_name

import pytest

import procmine
from tests.samples.version_1 import make as first
from tests.samples.version_2 import make as second

SAMPLES = {1: first, 2: second}
EXPECTED = {version: json.loads((made.HERE / "expected.json").read_bytes()) for version, made in SAMPLES.items()}


@pytest.mark.parametrize(("version", "name"), [(version, name) for version in EXPECTED for name in EXPECTED[version]])
def test_it_answers_as_it_did_and_can_be_saved_again(version, name, tmp_path):
    model, answers, expected = SAMPLES[version].model, SAMPLES[version].answers, EXPECTED[version][name]
    if name == "BOOMER":
        pytest.importorskip("mlrl.boosting")
    procmine.save(model(name), tmp_path / "again")
    for saved in (model(name), procmine.load(tmp_path / "again")):
        found = answers(name, saved)
        assert found.keys() == expected.keys()
        for key, value in expected.items():
            assert found[key] == (pytest.approx(value, abs=1e-5) if isinstance(value, float) else value), key


@pytest.mark.parametrize("version", SAMPLES)
@pytest.mark.parametrize("name", first.COUNTERS + first.NETWORKS)
def test_a_predictor_goes_on_learning(version, name):
    predictor = SAMPLES[version].model(name)
    for event in first.events(["zy"], cases=1200):
        predictor.learn_one(*event)
    predictor.learn_one("new", "z")
    assert predictor.predict_one("new") == "y"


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
