"""A real JupyterLab on loopback, and the system's chromium to drive it."""

import json
import os
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

NOTEBOOKS = Path(__file__).parents[2] / "nbs"
PATIENCE = 180  # Seconds. Every wait ends when its condition holds, so only a failure takes this long.


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("chromium is not on the PATH")
    expect.set_options(timeout=PATIENCE * 1000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"])


@pytest.fixture(scope="module")
def server(browser, tmp_path_factory):
    """What JupyterLab says of itself. It serves a copy of the notebooks, and neither reads nor changes any settings."""
    home = tmp_path_factory.mktemp("lab")
    shutil.copytree(NOTEBOOKS, home / "nbs")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    options = {
        "ServerApp.ip": "127.0.0.1",
        "ServerApp.port": port,
        "ServerApp.root_dir": home / "nbs",
        "ServerApp.allow_root": True,
        "LabApp.open_browser": False,
        "LabApp.expose_app_in_browser": True,
        "LabApp.extension_manager": "readonly",
        "LabApp.news_url": None,
        "LabApp.check_for_updates_class": "jupyterlab.NeverCheckForUpdate",
    }
    command = [sys.executable, "-m", "jupyterlab", *(f"--{name}={value}" for name, value in options.items())]
    folders = {f"JUPYTER_{kind}_DIR": str(home / kind.lower()) for kind in ("CONFIG", "DATA", "RUNTIME")}
    with subprocess.Popen(command, env=os.environ | folders) as process:
        try:
            # The server writes its page for the browser after the description, and when it has its port.
            deadline = time.monotonic() + PATIENCE
            while not any(home.glob("runtime/jpserver-*.html")):
                assert process.poll() is None and time.monotonic() < deadline, "JupyterLab did not start"
                time.sleep(0.2)
            yield json.loads(next(home.glob("runtime/jpserver-*.json")).read_text())
        finally:
            process.terminate()


@pytest.fixture(scope="module")
def lab(browser, server):
    """The page, open on the start notebook."""
    page = browser.new_page(viewport={"width": 1400, "height": 1600})
    page.set_default_timeout(PATIENCE * 1000)
    page.goto(f"{server['url']}lab/tree/start.ipynb?token={server['token']}")
    expect(page.get_by_role("heading", name="Start here")).to_be_visible()
    page.add_style_tag(content=".Toastify {display: none}")  # JupyterLab's own questions would cover buttons.
    return page


@pytest.fixture
def execute(lab):
    """A function that gives one of JupyterLab's commands."""
    script = "async ([name, args]) => { await jupyterapp.commands.execute(name, args) }"
    return lambda command, **arguments: lab.evaluate(script, [command, arguments])


@pytest.fixture
def open_explorer(lab, execute):
    """A function that follows the start page's link to an explorer, runs all cells, and returns the explorer."""

    def run(name, browsing=""):
        execute("filebrowser:go-to-path", path=browsing or "/")
        execute("docmanager:open", path="start.ipynb")
        # JupyterLab rewrites a link's address when it has taken charge of it.
        lab.locator("a[href*='/files/']:visible", has_text=f"{name} explorer").click()
        lab.wait_for_function(
            "() => { const session = jupyterapp.shell.currentWidget?.sessionContext?.session;"
            "return session?.path.endsWith('/explorer.ipynb') && session.kernel?.status == 'idle' }"
        )
        execute("notebook:run-all-cells")
        explorer = lab.locator(".procmine-explorer:visible")
        expect(explorer.get_by_role("button", name="Run", exact=True)).to_be_in_viewport()
        return explorer

    yield run
    lab.evaluate("jupyterapp.serviceManager.sessions.shutdownAll()")
