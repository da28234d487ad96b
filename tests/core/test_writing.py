import csv
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from procmine import InputError, load, save
from procmine.core.files import guard_cell, unguard_cell, write_table
from procmine.core.report import Report


@settings(derandomize=True)
@given(st.text("'=+-@ \t\r1.a", max_size=5))
def test_guarding_disarms_and_can_be_undone(text):
    guarded = guard_cell(text)
    assert unguard_cell(guarded) == text
    if guarded.lstrip()[:1] in tuple("=+-@"):
        float(guarded)


def test_tables_guard_cells_headers_and_ids(tmp_path):
    frame = pd.DataFrame(
        {"=head": ["@x", None], "kind": pd.Categorical(["+a", "ü"]), "n": [-1, 2]}, pd.Index(["=1", "007"], name="case")
    )
    write_table(tmp_path / "t.csv", frame)
    rows = list(csv.reader((tmp_path / "t.csv").read_text("utf-8-sig").splitlines()))
    assert rows == [["case", "'=head", "kind", "n"], ["'=1", "'@x", "'+a", "-1"], ["007", "", "ü", "2"]]


@pytest.mark.skipif(sys.platform == "win32", reason="uses POSIX limits and signals")
@pytest.mark.parametrize(
    ("trouble", "message"),
    [
        ("resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))", b"InputError"),
        ("os.fsync = lambda _: os.kill(os.getpid(), 9)", b""),
    ],
)
def test_a_full_disk_or_a_kill_leaves_the_earlier_file(tmp_path, trouble, message):
    save("earlier", tmp_path / "f")
    code = f"import os, resource, sys, numpy; from procmine import save; {trouble}; "
    code += "save(numpy.random.rand(9999), sys.argv[1])"
    done = subprocess.run([sys.executable, "-c", code, tmp_path / "f"], capture_output=True)
    assert done.returncode != 0 and message in done.stderr
    assert load(tmp_path / "f") == "earlier"


def visible(folder):
    return {file.name: file.read_text("utf-8-sig") for file in folder.glob("[!.]*.*")}


def test_a_save_takes_the_earlier_one_s_place_and_keeps_it(tmp_path):
    Report("first", files={"old.txt": "1"}).save(tmp_path)
    (tmp_path / "notes.txt").write_text("mine")
    Report("second", metrics={"score": np.float32("nan")}, files={"new.txt": "2"}).save(tmp_path)
    before = visible(tmp_path)
    assert set(before) == {"report.html", "metrics.json", "new.txt", "notes.txt"}
    assert [file.read_text() for file in tmp_path.glob("earlier/*/old.txt")] == ["1"]
    assert "null" in before["metrics.json"]
    with pytest.raises(InputError, match=r"notes\.txt is not from an earlier run"):
        Report("third", files={"notes.txt": "theirs"}).save(tmp_path)
    assert visible(tmp_path) == before


@pytest.mark.parametrize("failing_move", range(8))
def test_an_interruption_while_moving_restores_the_earlier_run(tmp_path, monkeypatch, failing_move):
    Report("first", files={"a.txt": "1"}).save(tmp_path)
    before, rename, moves = visible(tmp_path), Path.rename, iter(range(99))

    def interrupted(source, target):
        if (tmp_path / "metrics.json").exists():
            assert visible(tmp_path) == before  # A folder that looks complete is complete.
        if next(moves) == failing_move:
            raise KeyboardInterrupt
        rename(source, target)

    monkeypatch.setattr(Path, "rename", interrupted)
    with pytest.raises(KeyboardInterrupt):
        Report("second", files={"a.txt": "2"}).save(tmp_path)
    assert visible(tmp_path) == before


def test_a_failed_first_run_leaves_no_folder(tmp_path):
    with pytest.raises(InputError):
        Report("broken", models={"model": object()}).save(tmp_path / "out")
    assert not (tmp_path / "out").exists()
