"""`procmine lab` on loopback, and the system's chromium to drive it in the window of a small laptop."""

import json
import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

PATIENCE = 180  # Seconds. Every wait ends when its condition holds, so only a failure takes this long.


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("chromium is not on the PATH")
    expect.set_options(timeout=PATIENCE * 1000)
    with sync_playwright() as playwright:
        options = ["--disable-gpu", "--disable-background-networking"]
        yield playwright.chromium.launch(executable_path=chromium, args=options, timeout=PATIENCE * 1000)


@contextmanager
def serving(folder, home):
    """What JupyterLab says of itself. It neither reads nor changes any of the user's settings."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    options = {
        "ServerApp.ip": "127.0.0.1",
        "ServerApp.port": port,
        "ServerApp.allow_root": True,
        "LabApp.open_browser": False,
        "LabApp.expose_app_in_browser": True,
        "LabApp.extension_manager": "readonly",
        "LabApp.news_url": None,
        "LabApp.check_for_updates_class": "jupyterlab.NeverCheckForUpdate",
    }
    command = [sys.executable, "-c", "from procmine.pipelines.running.cli import main; main()", "lab", folder]
    command += [f"--{name}={value}" for name, value in options.items()]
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


@pytest.fixture
def run_cell():
    """A function that waits for the notebook's kernel, and runs its cell."""

    def run(page):
        kernel = "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel"
        page.wait_for_function(f"{kernel}?.status == 'idle'")
        page.locator(".jp-Cell .cm-content").first.wait_for()
        page.add_style_tag(content=".Toastify {display: none}")  # JupyterLab's own questions would cover buttons.
        count = "window.jupyterapp.shell.currentWidget.content.activeCell.model.executionCount"
        before = page.evaluate(count)
        page.locator(".jp-Cell .cm-content").first.press("Control+Enter")
        # After a reload, the page on show may still be the earlier one.
        page.wait_for_function(f"before => {count} && {count} != before", arg=before)

    return run


@pytest.fixture
def day(browser, run_cell, tmp_path_factory):
    """A block in which a new server shows the workbench of a folder. The page may ask no other host for anything."""

    @contextmanager
    def run(folder):
        with serving(folder, tmp_path_factory.mktemp("lab")) as server:
            page, asked = browser.new_page(viewport={"width": 1366, "height": 768}), []
            page.set_default_timeout(PATIENCE * 1000)
            page.on("request", lambda request: asked.append(request.url))
            page.goto(f"{server['url']}?token={server['token']}")
            run_cell(page)
            try:
                yield page
            finally:
                page.screenshot(path=folder.parent / "last.png")
                page.close()
            assert not [url for url in asked if url.startswith("http") and not url.startswith(server["url"])]

    return run
