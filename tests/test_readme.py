"""The README's commands. Its Python runs with the notebooks, as nbs/index.ipynb, and `make test` is what runs this."""

import os
import re
import shlex
import subprocess
import sys
import sysconfig

import pytest

from benchmarks.common import ROOT
from procmine.pipelines.running.cli import main

LIBRARIES_ONLY = os.environ | {"PYTHONPATH": sysconfig.get_path("purelib")}
README = (ROOT / "README.md").read_text(encoding="utf-8")
COMMANDS = re.findall(
    r"^procmine (run .*)$", "\n".join(re.findall(r"```sh\n(.*?)```", README, re.DOTALL)), re.MULTILINE
)


@pytest.mark.parametrize("number", range(len(COMMANDS)))
def test_each_command_writes_a_report(number, tmp_path, monkeypatch):
    (tmp_path / "data").symlink_to(ROOT / "data")
    monkeypatch.chdir(tmp_path)
    arguments = shlex.split(COMMANDS[number])
    assert main(arguments) == 0
    assert {"report.html", "report.ipynb", "metrics.json"} <= {
        file.name for file in (tmp_path / arguments[-1]).iterdir()
    }


def test_its_links_and_make_targets_exist():
    assert len(COMMANDS) == 3
    for target in re.findall(r'\]\(([^)]+)\)|src="([^"]+)"', README):
        assert (ROOT / "".join(target).partition("#")[0]).exists(), target
    for target in re.findall(r"(?:`|^)make (\w+)", README, re.MULTILINE):
        assert f"\n{target}:" in (ROOT / "Makefile").read_text()


def test_a_checkout_finds_its_examples_without_an_editable_install():
    """After `pip install .`, Python started in the clone imports the clone's package."""
    code = "import procmine; print(procmine.example_path('claims.csv'))"
    found = subprocess.check_output([sys.executable, "-S", "-c", code], cwd=ROOT, env=LIBRARIES_ONLY, text=True)
    assert found.strip() == str(ROOT / "data" / "claims.csv")
