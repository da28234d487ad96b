import inspect
import math
from pathlib import Path

import numpy as np
import papermill
import pytest

from procmine import InputError, read_log
from procmine.logs.options import OPTIONS
from procmine.pipelines.parameters import convert, read_parameters, settle_parameters
from procmine.pipelines.reading import READING
from procmine.pipelines.running.runner import find_pipelines


@pytest.mark.parametrize(
    ("kind", "given", "expected"),
    [
        (str, "007", "007"),
        (str, "false", "false"),
        (str, Path("logs") / "a.csv", str(Path("logs") / "a.csv")),
        (int, "007", 7),
        (int, np.int64(3), 3),
        (float, "inf", math.inf),
        (float, 1, 1.0),
        (bool, "False", False),
        (bool, "yes", True),
        (list[int], "0, 1,", [0, 1]),
        (list[int], 5, [5]),
        (list[int], range(2), [0, 1]),
        (list[str], "", []),
        (list[str], "007,NA", ["007", "NA"]),
        (list[str], "[urgent] Call", ["[urgent] Call"]),
        (list[str], '["Send, then wait"]', ["Send, then wait"]),
        (list[str], ["Send, then wait", Path("a.csv")], ["Send, then wait", "a.csv"]),
    ],
)
def test_a_value_gets_its_declared_type(kind, given, expected):
    assert repr(convert("option", kind, given)) == repr(expected)


@pytest.mark.parametrize(
    ("kind", "given"),
    [
        (str, 7),
        (str, None),
        (int, 1.5),
        (int, True),
        (float, "nan"),
        (bool, "maybe"),
        (list[int], "1,x"),
        (list[str], "[a]"),
    ],
)
def test_a_value_that_would_change_is_refused(kind, given):
    with pytest.raises(InputError, match=r"^option must be"):
        convert("option", kind, given)


def test_help_is_the_comment_and_not_a_hash_in_the_default():
    assert read_parameters('mark: str = "é # x"  # The mark')["mark"][2:] == ("é # x", "The mark")


def test_types_come_from_the_cells_that_ran_and_not_from_annotations():
    cells = ["", "loud: bool = True\nseeds: list[int] = []\ngone: int = 1", "oops(", "other: dict = {}"]
    namespace = {"In": cells, "loud": "false", "seeds": "1,2", "other": "kept"}
    settle_parameters(namespace)
    assert namespace == {"In": cells, "loud": False, "seeds": [1, 2], "other": "kept"}


def test_every_bundled_option_has_help_and_a_default_of_its_type():
    pipelines = find_pipelines()
    assert {"sequences", "stream", "match"} <= set(pipelines)
    for pipeline in pipelines.values():
        assert pipeline.summary and "out" in pipeline.parameters
        for name, kind, default, text in pipeline.parameters.values():
            assert text and convert(name, kind, default) == default


@pytest.mark.parametrize("name", find_pipelines())
def test_every_pipeline_takes_every_reading_option_and_the_common_words(name, caplog):
    pipeline = find_pipelines()[name]
    assert read_parameters(READING).items() <= pipeline.parameters.items()
    assert not pipeline.parameters.keys() & {"methods", "matcher", "random_state", "complete", "predictor"}
    assert papermill.inspect_notebook(pipeline.path).keys() == pipeline.parameters.keys()
    assert not caplog.records  # papermill would print them


def test_the_reading_options_are_those_of_read_log():
    others = inspect.signature(read_log).parameters.keys() ^ read_parameters(READING).keys()
    for_the_file = {name for name, option in OPTIONS.items() if option.example is None}  # Said in a settings file
    assert others - for_the_file == {"source", "attributes", "service_time", "deadline", "outcomes"}


def test_a_comma_in_brackets_parts_nothing():
    assert convert("options", list[str], "sizes=(64,32),cuts=[1, 2], a") == ["sizes=(64,32)", "cuts=[1, 2]", "a"]
