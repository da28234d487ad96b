"""Installs procmine from a wheel, an sdist and a git URL, and runs pipelines in each new environment.

Run it with the development environment's Python. Nothing is installed from an index: the new environments get links
to the dependencies that settings.ini declares, and to no other package. The git URL installs the last commit.
"""

import json
import os
import subprocess
import sys
import sysconfig
import venv
from concurrent.futures import ThreadPoolExecutor
from configparser import ConfigParser
from importlib.metadata import distribution
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZipFile

from packaging.requirements import Requirement

ROOT = Path(__file__).resolve().parent.parent
PIPELINES = {"wheel": ["overview", "sequences", "stream", "match", "harmonise", "forecast", "drifts"]}
PIPELINES |= {"sdist": ["sequences", "match"], "git URL": ["sequences", "match"]}
IN_WHEEL = {"procmine": "procmine", "nbs": "procmine/notebooks", "data": "procmine/data"}


def run(*command: object, cwd: Path = ROOT) -> str:
    done = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"Failed: {' '.join(done.args)}\n{done.stdout}{done.stderr}")
    return done.stdout


def link_dependencies(folder: Path) -> None:
    settings = ConfigParser()
    settings.read(ROOT / "settings.ini", encoding="utf-8")
    # setuptools builds the sdist and the git checkout.
    waiting, seen = [*settings["DEFAULT"]["requirements"].split(), "setuptools"], set()
    folder.mkdir()
    while waiting:
        seen.add(line := waiting.pop())
        requirement = Requirement(line)
        package = distribution(requirement.name)
        for name in {file.parts[0] for file in package.files} - {"..", "__pycache__"}:
            if not (folder / name).is_symlink():
                (folder / name).symlink_to(package.locate_file(name))
        for needed in set(package.requires or []) - seen:
            marker = Requirement(needed).marker
            if not marker or any(marker.evaluate({"extra": extra}) for extra in ["", *requirement.extras]):
                waiting.append(needed)


def check_contents(wheel: Path) -> None:
    """The wheel must hold the package, the notebooks and the examples as git knows them, and nothing else."""
    known = set(run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", *IN_WHEEL).split("\0")[:-1])
    paths = (name.partition("/") for name in known if (ROOT / name).exists())
    expected = {f"{IN_WHEEL[top]}/{rest}" for top, _, rest in paths} | {"procmine/py.typed"}
    with ZipFile(wheel) as archive:
        held = {name for name in archive.namelist() if ".dist-info/" not in name}
    if held != expected:
        sys.exit(f"Stray in the wheel: {sorted(held - expected)}\nMissing from it: {sorted(expected - held)}")


def check_install(source: object, scratch: Path, out: str) -> None:
    # Each environment takes the same path, so that numba finds what it compiled in the first.
    home = scratch / "environment"
    venv.create(home, clear=True, symlinks=True)
    site = Path(sysconfig.get_path("purelib", "venv", {"base": home}))
    (site / "dependencies.pth").write_text(str(scratch / "dependencies"), encoding="utf-8")
    python, procmine = home / "bin" / "python", home / "bin" / "procmine"
    pip = [sys.executable, "-m", "pip", "--python", python, "--disable-pip-version-check", "--no-cache-dir"]
    run(*pip, "install", "--no-index", "--no-deps", "--no-build-isolation", source, cwd=scratch)
    if not run(python, "-c", "import procmine; print(procmine.__file__)", cwd=scratch).startswith(str(site)):
        sys.exit(f"{out}: procmine is not imported from the new environment.")

    with ThreadPoolExecutor(2) as threads:
        list(
            threads.map(lambda name: run(procmine, "run", name, "--out", f"{out}/{name}", cwd=scratch), PIPELINES[out])
        )
    run(procmine, "notebooks", f"{out}/notebooks", cwd=scratch)
    for name in PIPELINES[out]:
        results = [scratch / out / name / file for file in ["metrics.json", "report.html", "report.ipynb"]]
        expected = [*results, scratch / out / "notebooks" / "pipelines" / f"{name}.ipynb"]
        if not (all(file.is_file() for file in expected) and json.loads(results[0].read_bytes())):
            sys.exit(f"{out}: the results or the notebook of {name} are incomplete.")
    print(f"Installed from the {out}: {', '.join(PIPELINES[out])} ran.", flush=True)


def main() -> None:
    with TemporaryDirectory() as temporary:
        scratch = Path(temporary).resolve()
        os.environ.pop("PYTHONPATH", None)
        os.environ |= {"NUMBA_CACHE_DIR": str(scratch / "numba"), "OMP_NUM_THREADS": "1"}
        link_dependencies(scratch / "dependencies")
        run(sys.executable, "-m", "build", "--no-isolation", "--outdir", scratch)
        (wheel,), (sdist,) = scratch.glob("*.whl"), scratch.glob("*.tar.gz")
        check_contents(wheel)
        for out, source in [("wheel", wheel), ("sdist", sdist), ("git URL", f"git+{ROOT.as_uri()}")]:
            check_install(source, scratch, out)


if __name__ == "__main__":
    main()
