"""The README's commands. Its Python runs with the notebooks, as nbs/index.ipynb, and `make test` is what runs this."""

import re
import shlex

import pytest

from benchmarks.common import ROOT
from procmine.pipelines.cli import main

README = (ROOT / "README.md").read_text(encoding="utf-8")
COMMANDS = re.findall(r"^procmine (.*)$", "\n".join(re.findall(r"```sh\n(.*?)```", README, re.DOTALL)), re.MULTILINE)


@pytest.mark.parametrize("number", range(3))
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
        assert (ROOT / "".join(target)).exists(), target
    for target in re.findall(r"(?:`|^)make (\w+)", README, re.MULTILINE):
        assert f"\n{target}:" in (ROOT / "Makefile").read_text()
