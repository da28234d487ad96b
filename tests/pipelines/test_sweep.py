import os
import signal
from pathlib import Path

import pandas as pd
import pytest

from procmine import InputError
from procmine.pipelines.comparing.runs import Run, sweep_report
from procmine.pipelines.running.cli import main
from procmine.pipelines.running.grid import expand_grid, name_runs
from procmine.pipelines.running.runner import find_pipeline
from procmine.pipelines.running.sweep import run_sweep


def test_options_cross_unless_they_go_together(toy):
    grid = {"text": ["a", "007"], "size": ["1", 2], "seed": range(2), "words": "x,y"}
    runs = expand_grid(find_pipeline(toy.path), grid, together=["text", "size"])
    pairs = [("a", 1), ("007", 2)]
    assert runs == [{"text": t, "size": size, "seed": s, "words": ["x", "y"]} for t, size in pairs for s in [0, 1]]


@pytest.mark.parametrize(
    ("grid", "options", "message"),
    [
        ({"sizes": [1]}, {}, "no option 'sizes'"),
        ({"size": [1, "big"]}, {}, "whole number"),
        ({"size": []}, {}, "no values"),
        ({"out": ["a", "b"]}, {}, "cannot be swept"),
        ({"size": [1, 2], "seed": [1]}, {"together": ["size", "seed"]}, "size has 2, seed has 1"),
        ({"size": [1, 2]}, {"together": ["size", "seed"]}, "no swept option 'seed'"),
        ({"size": range(1000), "seed": range(1000)}, {}, "1,000,000 runs"),
        ({}, {"jobs": 0}, "at least 1"),
    ],
)
def test_a_bad_grid_is_refused_before_any_run(toy, grid, options, message):
    with pytest.raises(InputError, match=message):
        run_sweep(toy.path, grid, "results", **options)
    assert not Path("results").exists()


def test_a_runs_name_follows_its_options_and_the_content_of_its_inputs(toy):
    def name(**options):
        (only,) = name_runs(find_pipeline(toy.path), [options], Path("models/results").resolve())
        return only

    Path("models/results").mkdir(parents=True)
    Path("models/a.csv").write_text("1")
    uses = [{"text": "models/a.csv"}, {"words": ["models/a.csv"]}, {"text": "models"}]
    before = [name(**options) for options in uses]
    assert name() == name(size=1) != name(size=2)
    assert len({name(text=text) for text in ["~nobody-has-this-name", "x" * 5000, "\0"]}) == 3

    Path("models/a.csv").write_text("1")
    Path("models/results/runs.csv").touch()
    assert [name(**options) for options in uses] == before
    Path("models/a.csv").write_text("2")
    assert not {name(**options) for options in uses} & set(before)


@pytest.mark.long
def test_a_sweep_survives_a_failure_and_an_interruption(toy, command, capsys):
    sweep = ["sweep", toy.path, "--size", "1", "2", "3", "--out", "results"]
    Path("hang-2").touch()
    Path("hang-3").touch()
    process = command(*sweep, "--jobs", "2")
    toy.await_start(2)
    toy.await_start(3)  # So the first is complete.
    os.killpg(process.pid, signal.SIGINT)
    assert process.communicate(timeout=60)[1].endswith("Earlier results are unchanged.\n")
    assert process.returncode == 130 and not Path("results/metrics.json").exists()

    Path("hang-2").rename("fail-2")
    Path("hang-3").unlink()
    assert main([*sweep, "--jobs", "1"]) == 1
    assert "1 of 3 runs failed" in capsys.readouterr().err
    assert list(pd.read_csv("results/runs.csv")["status"]) == ["done", "failed", "done"]
    assert "ZeroDivisionError" in Path("results/report.html").read_text()

    Path("fail-2").unlink()
    runs = run_sweep(toy.path, {"size": [1, 2, 3]}, "results")
    assert list(runs["score"]) == [0.25, 0.5, 0.75]
    assert [size for size, *_ in toy.starts()[3:]] == [2, 3, 2]
    assert [Path(f"results/runs/{run}/report.html").read_text() for run in runs.index] == ["size 1", "size 2", "size 3"]

    table = Path("results/runs.csv").read_bytes()
    with pytest.raises(InputError, match=r"No run succeeded.*row 3"):
        run_sweep(toy.path, {"text": "refuse"}, "results")
    assert Path("results/runs.csv").read_bytes() == table

    assert not Path("results/earlier").exists()
    run_sweep(toy.path, {"size": [1, 2]}, "results")
    assert [file.read_bytes() for file in Path("results/earlier").glob("*/runs.csv")] == [table]


def test_the_comparison_averages_over_seeds_and_keeps_text_as_text(tmp_path):
    label = "=<script>$x$"
    runs = [
        Run("a", {"method": label, "log": "/private/a.csv", "seed": 0}, {"method": "M", "cases": 9, "nls": 0.25}),
        Run("b", {"method": label, "log": "/private/a.csv", "seed": 1}, {"method": "M", "cases": 9, "nls": 0.75}),
        Run("c", {"method": "knn", "log": "/private/a.csv", "seed": 0}, {"cases": 9, "nls": 0.1, "by": {"x": None}}),
        Run("d", {"method": "knn", "log": "/private/a.csv", "seed": 1}, {}, "<script> failed"),
    ]
    report = sweep_report("toy", runs)
    comparison = report.tables["comparison"]
    assert list(comparison.loc[label, ["runs", "nls", "nls sd"]]) == pytest.approx([2, 0.5, 0.125**0.5])
    assert list(comparison.loc["knn", ["runs", "nls"]]) == [1, 0.1]
    assert list(comparison) == ["runs", "nls", "nls sd", "cases", "cases sd"]
    assert {"method", "result.method", "by.x"} <= set(report.tables["runs"])
    report.save(tmp_path)
    page = (tmp_path / "report.html").read_text()
    assert "<script>" not in page and "/private" not in page
    assert f"'{label}" in (tmp_path / "runs.csv").read_text()
    with pytest.raises(InputError, match="Did you mean 'nls'"):
        sweep_report("toy", runs, compare=["nl"])


def test_files_with_one_base_name_are_not_averaged():
    runs = [Run(folder, {"log": f"{folder}/log.csv"}, {"nls": 0.5}) for folder in "ab"]
    assert list(sweep_report("toy", runs).tables["comparison"].index) == ["a/log.csv", "b/log.csv"]


@pytest.mark.parametrize("metrics", [{}, {"nls": None}, {"nls": 0.5}])
def test_a_single_run_without_options_has_a_report(metrics):
    assert list(sweep_report("toy", [Run("a", {}, metrics)]).tables["runs"]["status"]) == ["done"]


def test_a_file_among_a_methods_options_is_an_input(tmp_path):
    def name(content):
        (tmp_path / "weights").write_text(content)
        return list(name_runs(find_pipeline("drifts"), [{"options": [f"weights={tmp_path}/weights"]}], tmp_path / "o"))

    assert name("1") == name("1") != name("2")
