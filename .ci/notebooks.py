"""Runs the notebooks as nbdev-test does, but for the method notebooks, which the tests run under papermill."""

import gc
import os
import sys
from importlib import import_module
from pathlib import Path

from fastcore.parallel import parallel
from nbdev.test import test_nb

from procmine.core import state

ROOT = Path(__file__).resolve().parent.parent
gc.set_threshold(50_000)  # As in the tests


def is_run_here(path: Path) -> bool:
    has_parameters = '"parameters"' in path.read_text(encoding="utf-8").replace(",", " ").split()
    is_method = has_parameters and path.parent.name != "pipelines"
    return not is_method and not {"out", ".ipynb_checkpoints"} & set(path.relative_to(ROOT).parts)


def run(path: Path) -> tuple[bool, float]:
    """A worker runs many notebooks. One's copy of a saved class must not replace the package's in the next."""
    passed, seconds = test_nb(path, skip_flags=["notest"], basepath=ROOT)
    state._CLASSES.clear()
    state._CLASSES.update({name: kind for kind, name in state._NAMES.items() if kind.__module__ != "__main__"})
    return passed, seconds


if __name__ == "__main__":
    # A notebook replaces __main__ in its worker, so the workers must find `run` under the name of this module.
    by_name = import_module(Path(__file__).stem).run
    files = list(filter(is_run_here, sorted((ROOT / "nbs").rglob("*.ipynb"))))
    results = parallel(by_name, files, n_workers=min(os.cpu_count() or 1, 8))
    if failed := [str(file.relative_to(ROOT)) for file, (passed, _) in zip(files, results, strict=True) if not passed]:
        sys.exit("These notebooks failed:\n" + "\n".join(failed))
    slowest = sorted(zip(files, results, strict=True), key=lambda run: -run[1][1])[:5]
    print(
        f"{len(files)} notebooks ran. The slowest:", ", ".join(f"{file.stem} {run[1]:.0f} s" for file, run in slowest)
    )
