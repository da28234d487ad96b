import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import nbformat
import pytest

# A pipeline that starts fast and can be made to fail, die or hang. It notes each start, with its process id.
PARAMETERS = """\
text: str = ""  # 100% free text
words: list[str] = []
size: int = 1
seed: int = 0
loud: bool = False
out: str = "out/toy"
"""
BODY = """\
import atexit, json, os, signal, time
from pathlib import Path
from procmine.core.errors import InputError
from procmine.pipelines.parameters import settle_parameters

settle_parameters(globals())
Path(out).mkdir(parents=True, exist_ok=True)
(Path(out) / "report.html").write_text(f"size {size}")
with open("starts", "a") as starts:
    starts.write(f"{size} {os.getpid()} {os.getppid()}\\n")
if Path(f"hang-{size}").exists():
    time.sleep(300)
if text == "refuse":
    atexit.register(os.write, 2, b"Traceback of the kernel's shutdown")
    raise InputError("toy.csv, row 3: no activity.")
if Path(f"fail-{size}").exists():
    1 / 0
if text == "die":
    os.kill(os.getpid(), signal.SIGKILL)
metrics = {"score": size / 4 + seed, "given": [text, words, size, loud]}
(Path(out) / "metrics.json").write_text(json.dumps(metrics))
"""


class Toy:
    """The toy pipeline, in the current folder."""

    path = "toy {1}.ipynb"

    def starts(self):
        """The size, the kernel's process id and its parent's, for each run so far."""
        return [tuple(map(int, line.split())) for line in Path("starts").read_text().splitlines()]

    def await_start(self, size):
        deadline = time.monotonic() + 120
        while not (started := [start for start in self.starts() if start[0] == size]):
            assert time.monotonic() < deadline, "the run never started"
            time.sleep(0.1)
        return started[-1]


@pytest.fixture
def toy(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cells = [
        nbformat.v4.new_code_cell(PARAMETERS, metadata={"tags": ["parameters"]}),
        nbformat.v4.new_code_cell(BODY),
    ]
    kernel = {"name": "python3", "display_name": "python3", "language": "python"}
    nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": kernel}), Toy.path)
    Path("starts").touch()
    return Toy()


@pytest.fixture
def spawn():
    """Starts Python processes, each in a group of its own, and ends them after the test."""
    processes = []

    def start(*arguments, **options):
        # A shell's background job ignores Ctrl-C, and its children would inherit that.
        options["preexec_fn"] = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
        processes.append(subprocess.Popen([sys.executable, *arguments], start_new_session=True, text=True, **options))
        return processes[-1]

    yield start
    for process in processes:
        if process.poll() is None:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
        process.wait()


@pytest.fixture
def command(spawn):
    """Starts the installed `procmine` command."""
    return lambda *words: spawn(Path(sys.executable).with_name("procmine"), *words, stderr=subprocess.PIPE)
