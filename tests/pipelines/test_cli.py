import json
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import nbformat
import psutil
import pytest

from procmine import InputError
from procmine.core.results.folders import result_folder
from procmine.core.results.origin import Origin
from procmine.pipelines.running.cli import main
from procmine.pipelines.running.runner import notebook_folder, run_pipeline

HOSTILE = '"; open("hacked", "w") #\'\'\' \\ {pm} $HOME %s <b>\n!touch hacked\n=1+1 é 🙂'


def contents(folder):
    return {file.name: file.read_bytes() for file in Path(folder).iterdir() if file.is_file()}


@pytest.fixture
def earlier(toy):
    """What an earlier run left in `results`."""
    with result_folder("results", Origin(Path(toy.path).stem)) as results:
        for name in ["metrics.json", "report.html", "report.ipynb", "old.csv"]:
            (results.staging / name).write_text("earlier")
    return contents("results")


def test_help_imports_nothing_slow():
    script = "import sys\nfrom procmine.pipelines.running.cli import main\n"
    script += "try: main(['--help'])\nfinally: print(*sys.modules)"
    words = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert "sweep" in words
    assert not words & {"numpy", "pandas", "nbformat", "papermill", "joblib", "pooch", "IPython"}


@pytest.mark.parametrize("word", ["run", "sweep"])
def test_options_come_from_the_notebook(toy, capsys, word):
    with pytest.raises(SystemExit, match="0"):
        main([word, toy.path, "--help"])
    assert "100% free text" in capsys.readouterr().out
    for unknown in ["--siz", "--colour"]:
        with pytest.raises(SystemExit, match="2"):
            main([word, toy.path, unknown, "1"])
        assert unknown in capsys.readouterr().err


def test_bad_options_are_refused_before_a_kernel_starts(toy):
    with pytest.raises(InputError, match="Did you mean 'size'"):
        run_pipeline(toy.path, sizes=2)
    with pytest.raises(InputError, match="Did you mean 'stream'"):
        run_pipeline("streams")
    with pytest.raises(InputError, match="size must be a whole number"):
        run_pipeline(toy.path, size="big")
    assert not toy.starts() and not Path("out").exists()


@pytest.mark.parametrize("text", ["", "[]", '{"cells": [{}]}', '{"cells": []}'])
def test_a_file_that_is_no_pipeline_is_refused(toy, capsys, text):
    Path("other.ipynb").write_text(text)
    assert main(["run", "other.ipynb"]) == 2
    assert capsys.readouterr().err.startswith("procmine: other.ipynb: ")


def test_values_arrive_as_typed_and_follow_the_earlier_run(toy, earlier):
    Path("results/notes.txt").write_text("mine")
    options = ["--text", HOSTILE, "--words", "007,false", "--size", "08", "--loud", "--out", "results"]
    assert main(["run", toy.path, *options]) == 0
    assert json.loads(contents("results")["metrics.json"])["given"] == [HOSTILE, ["007", "false"], 8, True]
    assert not Path("hacked").exists()
    assert {file.name for file in Path("results").glob("[!.]*")} == {
        "metrics.json",
        "report.html",
        "report.ipynb",
        "settings.toml",
        "notes.txt",
        "earlier",
    }

    saved, injected = nbformat.read("results/report.ipynb", 4), {}
    exec(saved.cells[1].source, injected)
    assert (injected["text"], injected["out"]) == (HOSTILE, "results")


def test_plain_papermill_runs_a_bundled_pipeline(tmp_path, spawn):
    notebook = notebook_folder() / "pipelines" / "stream.ipynb"
    options = [
        "-p",
        "method",
        "BackoffNGram",
        "-p",
        "drop_incomplete",
        "false",
        "-r",
        "finished",
        "false",
        "-p",
        "out",
        "results",
    ]
    assert spawn("-m", "papermill", notebook, "executed.ipynb", *options, cwd=tmp_path).wait() == 0
    metrics = json.loads((tmp_path / "results" / "metrics.json").read_bytes())
    # Left as text, "false" would be true, and close every case.
    assert list(metrics["methods"]) == ["BackoffNGram"] and metrics["open_cases"] > 0


def test_bad_input_gives_one_message_and_no_folder(toy, command):
    process = command("run", toy.path, "--text", "refuse", "--out", "results")
    assert process.communicate()[1] == "procmine: toy.csv, row 3: no activity.\n"
    assert process.returncode == 2 and not Path("results").exists()


def test_a_kernel_that_cannot_start_says_why(toy, monkeypatch, capsys):
    Path("broken").mkdir()
    Path("broken/ipykernel_launcher.py").write_text("raise ImportError('a library is missing')")
    monkeypatch.setenv("PYTHONPATH", str(Path("broken").resolve()))
    assert main(["run", toy.path, "--out", "results"]) == 1
    assert "a library is missing" in capsys.readouterr().err
    assert not Path("results").exists()


def test_a_users_file_is_not_overwritten(toy, capsys):
    Path("report.html").write_text("mine")
    assert main(["run", toy.path, "--out", "."]) == 2
    assert "report.html is not from an earlier run" in capsys.readouterr().err
    assert Path("report.html").read_text() == "mine"


@pytest.mark.parametrize(("option", "message"), [("--size=2", "ZeroDivisionError"), ("--text=die", "was killed")])
def test_a_failed_run_leaves_the_earlier_results(toy, earlier, capsys, option, message):
    Path("fail-2").touch()
    assert main(["run", toy.path, option, "--out", "results"]) == 1
    assert message in capsys.readouterr().err
    assert contents("results") == earlier and len(list(Path("results").iterdir())) == len(earlier)


@pytest.mark.parametrize(("stop", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 130), (signal.SIGKILL, -9)])
def test_a_stopped_run_leaves_the_earlier_results_and_no_kernel(toy, earlier, command, stop, status):
    Path("hang-1").touch()
    process = command("run", toy.path, "--out", "results")
    kernel = psutil.Process(toy.await_start(1)[1])
    process.send_signal(stop)
    message = process.communicate(timeout=60)[1]
    assert process.returncode == status and "Traceback" not in message
    deadline = time.monotonic() + 60
    with suppress(psutil.NoSuchProcess):
        while kernel.status() != psutil.STATUS_ZOMBIE:
            assert time.monotonic() < deadline, "the kernel outlived the run"
            time.sleep(0.05)
    lock = {".procmine-lock": b""}  # Some versions of filelock remove it, unless they are killed.
    assert contents("results") | lock == earlier | lock
    assert list(Path("results").rglob("metrics.json")) == [Path("results/metrics.json")]


def test_copied_notebooks_keep_edits(tmp_path, capsys):
    assert main(["notebooks", str(tmp_path)]) == 0
    edited, deleted = tmp_path / "pipelines" / "stream.ipynb", tmp_path / "guides" / "logs.ipynb"
    edited.write_text("my work")
    deleted.unlink()
    assert main(["notebooks", str(tmp_path)]) == 0
    assert f"Kept your {edited}\nCopied 1 " in capsys.readouterr().out
    assert edited.read_text() == "my work"
    assert deleted.read_bytes() == (notebook_folder() / "guides" / "logs.ipynb").read_bytes()
    assert not list(tmp_path.rglob("__*"))


@pytest.mark.parametrize("words", [["--text", ""], ["--words", " "], ["--out", ""]])
@pytest.mark.parametrize("word", ["run", "sweep"])
def test_empty_text_is_refused(toy, word, words):
    assert main([word, toy.path, *words]) == 2
    assert not toy.starts()


def test_a_run_on_another_file_is_refused_before_it_starts(toy, tmp_path, monkeypatch, capsys):
    (long := tmp_path / ("long" * 40)).mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(long))
    for name in "ab":
        Path(name).write_text(name)
    assert [main(["run", toy.path, "--text", name]) for name in "aab"] == [0, 0, 2]
    assert "report.html is from a run on other input files" in capsys.readouterr().err
    assert len(toy.starts()) == 2 and not Path("out/toy/earlier").exists()
