import ast
import os
import subprocess
import sys
from collections import Counter, defaultdict
from pathlib import Path

import pytest
from sklearn.base import clone

import procmine
from procmine import InputError
from procmine.core.methods.packed import pack
from procmine.core.methods.registry import known_methods, make_method, method_options, own_source, parse_options
from procmine.core.methods.tables import METHODS, SAVED
from procmine.logs.settings import Settings
from procmine.streams.predictor import Predictor

OWN = """
from procmine.streams.predictor import Predictor

class Own(Predictor):
    def __init__(self, depth=1, **settings):
        super().__init__(**settings)
        self.depth = depth

    def _probabilities(self, case):
        return {}

    def _learn(self, case, activity, seconds, resource):
        pass
"""


@pytest.fixture
def own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    Path("my_methods.py").write_text(OWN)
    yield "my_methods:Own"
    sys.modules.pop("my_methods", None)


@pytest.fixture(scope="module")
def classes():
    "Each class of the package, as (module, name) -> its decorators, read without importing torch."
    package = Path(procmine.__file__).parent
    return {
        (".".join(file.relative_to(package).with_suffix("").parts), node.name): node.decorator_list
        for file in package.rglob("*.py")
        if "saveable" in (source := file.read_text(encoding="utf-8"))
        for node in ast.parse(source).body
        if isinstance(node, ast.ClassDef)
    }


def test_the_table_holds_every_saved_class_under_a_name_of_its_own(classes):
    marked = [
        (module, mark.args[0].value)
        for (module, _), marks in classes.items()
        for mark in marks
        if ast.unparse(mark).startswith("saveable")
    ]
    assert set(marked) == {(module, name) for module, names in SAVED.items() for name in names}
    assert len(marked) == len({name for _, name in marked})


def test_every_listed_method_is_where_the_table_says(classes):
    assert {(method.module, method.kind) for job in METHODS.values() for method in job.values()} <= set(classes)


@pytest.mark.parametrize(
    ("base", "name", "option", "value"),
    [
        ("SequencePredictor", "flowminer", "seed", 3),
        ("Predictor", "BackoffNGram", "max_runs", 50),
        ("Matcher", "syntactic", "threshold", 0.25),
        ("CaseForecaster", "transitions", "horizon", 7),
        ("DriftFinder", "Online", "threshold", 9.5),
    ],
)
def test_the_five_jobs_have_one_contract(base, name, option, value):
    method = make_method(getattr(procmine, base), name)
    before = method.get_params()
    assert before[option] != value and method.set_params(**{option: value}) is method
    assert method.get_params() == clone(method).get_params() == before | {option: value}
    assert f"{option}={value}" in repr(method)
    assert method.settings == Settings()
    with pytest.raises(ValueError, match="nonsense"):
        method.set_params(nonsense=1)


def test_our_methods_keep_all_their_options():
    for base in ("SequencePredictor", "Predictor", "Matcher", "CaseForecaster", "DriftFinder"):
        for name in known_methods(getattr(procmine, base)):
            method = make_method(getattr(procmine, base), name)
            assert set(method.get_params()) == set(method_options(type(method))), name


def test_a_refused_option_changes_nothing():
    predictor = make_method(Predictor, "BackoffNGram", order=2)
    predictor.learn_one("case", "a")
    with pytest.raises(InputError, match="order must be a whole number"):
        predictor.set_params(order=1.5)
    assert (predictor.order, predictor.predict_one("new")) == (2, "a")


def test_ones_own_method_takes_options_and_can_be_saved(own):
    assert own_source(["knn", own]) == [Path("my_methods.py").absolute()] and "my_methods" not in sys.modules
    method = make_method(Predictor, own, {"seed": 1, "max_cases": 7}, **parse_options(["depth=3"]))
    method.counts = defaultdict(Counter, a=Counter("bb"))
    procmine.save(method, "saved")
    loaded = procmine.load("saved")
    assert (loaded.depth, loaded.counts["a"]["b"], loaded.counts["new"]) == (3, 2, Counter())
    del sys.modules["my_methods"]
    with pytest.raises(InputError, match="import my_methods first"):
        procmine.load("saved")
    assert "my_methods" not in sys.modules


@pytest.mark.parametrize(
    ("method", "options", "message"),
    [
        ("BackofNGram", {}, "Did you mean 'BackoffNGram'"),
        ("backoffngram", {"ordre": 2}, "Did you mean 'order'"),
        ("knn", {}, "no method 'knn'"),
        ("my_methods:Other", {}, "cannot be imported"),
        ("collections:Counter", {}, "must derive from"),
    ],
)
def test_a_mistake_is_named(own, method, options, message):
    with pytest.raises(InputError, match=message):
        make_method(Predictor, method, **options)


def test_a_kernel_runs_where_no_cache_can_be_written(tmp_path):
    (tmp_path / "module.py").write_text("from procmine.core.compiling import kernel\n@kernel\ndef two():\n    return 2")
    (blocked := tmp_path / "__pycache__").touch()  # A file in a folder's place stops root too.
    homes = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(blocked))
    code = "import module; assert module.two() == 2"
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, env=os.environ | homes, check=True)


class Typed:
    def __init__(self, size, rate: float = 0.1, depth: int | None = None, loud: bool = False):
        self.size, self.rate, self.depth, self.loud = size, rate, depth, loud


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("size=1 rate=abc", "rate must be a number"),
        ("size=1 rate=0,5", "rate must be a number"),
        ("size=1 depth=1.5", "depth must be a whole number"),
        ("size=1 loud=no", "loud must be true or false"),
        ("rate=1", "needs the option size"),
    ],
)
def test_an_option_of_the_wrong_type_is_refused(options, message):
    assert make_method(Typed, Typed, **parse_options(["size=x", "rate=1", "depth=None", "loud=true"])).loud
    with pytest.raises(InputError, match=message):
        make_method(Typed, Typed, **parse_options(options.split()))


def test_a_notebooks_method_keeps_its_label_until_it_changes():
    def label(cell, result=1, depth=1):
        source = (
            "class Mine:\n def __init__(self, depth=1):\n  super().__init__()\n  self.depth = depth\n"
            f" def find(self): return {result}"
        )
        exec(compile(source, cell, "exec"), kernel := {"__name__": "__main__"})
        return pack(kernel["Mine"](depth))

    assert label("monday") == label("tuesday") != label("monday", result=2)
    assert label("monday").startswith("Mine#") and label("monday", depth=2).startswith("Mine(depth=2)#")
