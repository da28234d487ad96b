"""A run never destroys work."""

import json
import random
import shlex
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import pytest

from procmine import InputError, example_path, read_log
from procmine.core.files import shell_command, write_text
from procmine.core.report import Report
from procmine.core.results.folders import held_folder, result_folder
from procmine.core.results.origin import Origin, content_digest, text_digest
from procmine.logs.reporting import add_reading
from procmine.logs.settings import read_settings


@pytest.fixture(autouse=True)
def _in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("a.csv", "b.csv"):
        Path(name).write_text(name)


def run(*inputs, kind="toy", options=0, writes=("model.procmine", "pairs.csv"), text=None):
    paths = [Path(name).resolve() for name in inputs]
    digest = text_digest([kind, options, [content_digest(path, Path("out").resolve()) for path in paths]])
    with result_folder("out", Origin(kind, frozenset(paths), digest)) as results:
        for name in [*writes, "metrics.json"]:
            (results.staging / name).parent.mkdir(exist_ok=True)
            (results.staging / name).write_text(text or f"{name} {digest}")
    return results


def everything():
    return {file: file.read_text() for file in Path("out").rglob("[!.]*") if file.is_file()}


def test_a_repeat_replaces_its_own_output_and_keeps_its_permissions():
    run("a.csv", writes=["model.procmine", "figures/a.svg"])
    Path("out/model.procmine").chmod(0o600)
    assert run("a.csv", writes=["model.procmine", "figures/a.svg"], text="again").earlier is None
    assert set(everything().values()) == {"again"}
    assert Path("out/model.procmine").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("other", [{"kind": "other"}, {"inputs": ["b.csv"]}, {"inputs": []}])
def test_other_work_is_refused_before_it_starts(other):
    run("a.csv")
    before = everything()
    with pytest.raises(InputError, match=r"model\.procmine is from a run") as refusal:
        run(*other.get("inputs", ["a.csv"]), kind=other.get("kind", "toy"))
    assert everything() == before and "This run's results" not in str(refusal.value)


@pytest.mark.parametrize("change", ["options", "content", "further input"])
def test_carrying_on_keeps_the_last_run(change):
    run("a.csv")
    before = everything()
    if change == "content":
        Path("a.csv").write_text("tomorrow's")
    results = run("a.csv", *["b.csv"] * (change == "further input"), options=change == "options" or 0)
    assert {file: (results.earlier / file.name).read_text() for file in before} == before


def test_an_edited_file_is_never_replaced():
    run("a.csv")
    Path("out/pairs.csv").write_text("my review")
    with pytest.raises(InputError, match=r"pairs\.csv has been edited"):
        run("a.csv")
    for _ in range(2):
        run("a.csv", "out/pairs.csv")
        assert Path("out/pairs.csv").read_text() == "my review" and Path("out/pairs.new.csv").is_file()


def test_a_model_that_is_read_stays_and_one_that_goes_on_is_kept():
    run("a.csv")
    model = Path("out/model.procmine").read_text()
    for _ in range(2):
        run("b.csv", "out/model.procmine", writes=["predictions.csv"])
        assert Path("out/model.procmine").read_text() == model
    results = run("a.csv", "out/model.procmine")
    assert (results.earlier / "model.procmine").read_text() == model != Path("out/model.procmine").read_text()


def test_a_collision_that_shows_late_loses_neither_side():
    Path("out").mkdir()
    Path("out/pairs.csv").write_text("mine")
    with pytest.raises(InputError, match=r"pairs\.csv is not from an earlier run.*results are in out.new_"):
        run("a.csv")
    assert Path("out/pairs.csv").read_text() == "mine" and len(list(Path("out").glob("new_*/pairs.csv"))) == 1


def test_a_folder_of_the_first_release_is_kept():
    Path("out").mkdir()
    Path("out/pairs.csv").write_text("perhaps edited")
    Path("out/.procmine-files.json").write_text(json.dumps(["pairs.csv", "../a.csv"]))
    assert (run("b.csv").earlier / "pairs.csv").read_text() == "perhaps edited" and Path("a.csv").exists()


@pytest.mark.parametrize("seed", range(5))
def test_no_sequence_of_runs_and_edits_loses_anything(seed):
    choose, seen = random.Random(seed).choice, set()
    for step in range(40):
        files = sorted(Path("out").glob("[!.]*.*"))
        if files and choose([0, 0, 0, 1]):
            seen.discard((file := choose(files)).read_text())
            file.write_text(f"edit {step}")
        seen |= set(everything().values())
        inputs = [choose(["a.csv", "b.csv"]), *(file for file in files if choose([0, 1]))]
        try:
            run(*inputs, options=choose([0, 1]), writes=choose([["pairs.csv"], ["pairs.csv", "model.procmine"]]))
        except InputError as refusal:
            assert "out/" in str(refusal)
        assert seen <= set(everything().values())


def test_a_folder_needs_a_name():
    with pytest.raises(InputError, match="no name"), result_folder("", Origin()):
        pass


def test_commands_are_quoted_for_the_shell():
    words = ["procmine", r"C:\Users\Zoë\R&D logs\a.csv", r"C:\plain.csv", "100% it's $HOME"]
    assert shlex.split(shell_command(words, "linux")) == words
    assert shell_command(words, "win32") == rf"""procmine "{words[1]}" C:\plain.csv '100% it''s $HOME'"""


def test_a_file_name_in_another_encoding_can_be_reported(tmp_path):
    write_text(tmp_path / "page", b"donn\xe9es.csv".decode(errors="surrogateescape"))
    assert (tmp_path / "page").read_text(encoding="utf-8") == r"donn\udce9es.csv"


def test_saves_at_one_instant_go_on_from_each_other():
    def add_a_day(day):
        with held_folder("out"):
            days = Path("out/days.txt")
            before = days.read_text() if days.exists() else ""
            run("out/days.txt" if before else "a.csv", writes=["days.txt"], text=f"{before}{day}")

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(add_a_day, range(8)))
    assert sorted(Path("out/days.txt").read_text()) == list("01234567")
    assert len(list(Path("out/earlier").glob("*/days.txt"))) == 7


def test_a_run_that_waits_outlives_the_failure_of_the_one_that_made_the_folder():
    with ThreadPoolExecutor() as pool, held_folder("out"):
        waiting = pool.submit(run, "a.csv")
        assert not wait([waiting], 0.2).done
    assert all(file.is_file() for file in waiting.result().written)


def test_a_corrected_settings_file_stays_and_is_not_passed_over():
    def save(**reading):
        report = Report("Repairs")
        add_reading(report, read_log(example_path("repairs.csv"), **reading))
        report.save("out")

    save(timezone="Europe/Berlin")
    file = Path("out/settings.toml")
    file.write_text(corrected := file.read_text().replace("Europe/Berlin", "Asia/Tokyo"))
    with pytest.raises(InputError, match=r"settings\.toml has been edited.*Give it as the run's settings"):
        save(timezone="Europe/Berlin")
    for _ in range(2):
        save(settings=file)
        assert file.read_text() == corrected and read_settings("out/settings.new.toml")["timezone"] == "Asia/Tokyo"
