"""Build the site in _docs/:  python -m docs.build [PATTERN ...]

Notebooks are committed without outputs, so each is run, and written to Quarto's project in _proc/. With patterns such
as 'guides/*', only those pages are built again.
"""

import multiprocessing
import os
import re
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import yaml
from nbdev.quarto_render import render_quarto
from tqdm import tqdm

from docs.checks import site_faults
from docs.pages import NOTEBOOKS, ROOT, write_page

PROJECT, SITE = ROOT / "_proc", ROOT / "_docs"
WORKERS = min(os.cpu_count() or 1, 8)


def section_of(name: Path) -> tuple[str, ...]:
    """Where the sidebar lists a notebook that _quarto.yml does not name."""
    has_parameters = '"parameters"' in (NOTEBOOKS / name).read_text(encoding="utf-8").split()
    if name.parts[0] == "guides":
        return ("Results in detail",)
    if name.stem == "explorer":
        return ("Explorers",)
    if has_parameters:
        return ("Pipelines",) if name.parts[0] == "pipelines" else ("Methods", name.parts[0])
    return "Building blocks", name.parent.as_posix()


def sections(places: dict[Path, tuple[str, ...]]) -> list:
    inner: dict[str, dict] = {}
    for name, place in places.items():
        if place:
            inner.setdefault(place[0], {})[name] = place[1:]
    pages = [name.as_posix() for name, place in places.items() if not place]
    return pages + [{"section": title, "contents": sections(inner[title])} for title in sorted(inner)]


def write_project(names: list[Path]) -> None:
    """Everything but the pages."""
    shutil.copytree(NOTEBOOKS / "images", PROJECT / "images", dirs_exist_ok=True)
    for file in ("docs/styles.css", "CHANGELOG.md"):
        shutil.copy(ROOT / file, PROJECT)
    text = (ROOT / "docs/_quarto.yml").read_text(encoding="utf-8")
    settings = yaml.safe_load(text)
    for file in settings["project"]["resources"]:
        (PROJECT / file).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / file, PROJECT / file)
    others = sections({name: section_of(name) for name in names if name.as_posix() not in text.split()})
    settings["website"]["sidebar"]["contents"] += others[1:] + others[:1]  # The building blocks come last.
    (PROJECT / "_quarto.yml").write_text(yaml.safe_dump(settings), encoding="utf-8")


def write_pages(names: list[Path]) -> None:
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["docs.pages", "numba", "seaborn", "sklearn.base"])
    with ProcessPoolExecutor(WORKERS, context, max_tasks_per_child=1) as pool:
        runs = [pool.submit(write_page, name, PROJECT) for name in names]
        failures = [run.exception() for run in tqdm(runs, "Running notebooks", disable=None) if run.exception()]
    if failures:
        raise ExceptionGroup("Some notebooks failed", failures)


def render_pages(names: list[Path]) -> None:
    subprocess.run(["quarto", "render", *names, "--no-clean", "--quiet", "--output-dir", SITE], cwd=PROJECT, check=True)


def drop_remote_scripts() -> None:
    """Quarto loads require.js and jQuery from the web for any HTML output. No output here needs them."""
    remote = r"""<script src="https://[^>]*></script>|<script [^>]*>define\('jquery'.*?</script>"""
    for page in SITE.rglob("*.html"):
        page.write_text(re.sub(remote, "", page.read_text(encoding="utf-8")), encoding="utf-8")


def main(patterns: list[str]) -> None:
    found = [path.relative_to(NOTEBOOKS) for path in sorted(NOTEBOOKS.glob("*/**/*.ipynb"))]
    names = [Path("index.ipynb"), *(name for name in found if not {"out", ".ipynb_checkpoints"} & set(name.parts))]
    chosen = [name for name in names if any(map(name.match, patterns or ["*"]))]
    if not patterns:
        shutil.rmtree(PROJECT, ignore_errors=True)
        shutil.rmtree(SITE, ignore_errors=True)
    write_project(names)
    write_pages(chosen)
    if patterns:
        render_pages(chosen)
    else:
        # Quarto's workers share a Sass cache, and lock each other out if they both have to create it.
        render_pages(names[:1])
        render_quarto(PROJECT, SITE, WORKERS)
    drop_remote_scripts()
    if faults := list(site_faults(SITE, [f"{folder}/" for folder in (ROOT, sys.prefix, tempfile.gettempdir())])):
        sys.exit("\n".join(faults))
    print(f"The site is in {SITE / 'index.html'}")


if __name__ == "__main__":
    main(sys.argv[1:])
