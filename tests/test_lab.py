"""A newcomer's first minutes, in a real browser: open the first notebook, run it, move a slider."""

import os
import secrets
import shutil
import socket
import subprocess
import sys
import time

import pytest
from playwright.sync_api import expect, sync_playwright

from compendium.commands import ROOT

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
PATIENCE = 120_000  # milliseconds

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs chromium on PATH")


@pytest.fixture
def lab(tmp_path):
    """The address of `run_all.sh lab`, serving a copy so that autosave changes nothing."""
    shutil.copytree(ROOT / "notebooks", tmp_path / "notebooks")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    token = secrets.token_hex()
    script = (
        "import pathlib, sys; from compendium.commands import main;"
        "sys.exit(main(sys.argv[1:], pathlib.Path.cwd()))"
    )
    options = [
        *["--no-browser", "--allow-root", "--ip=127.0.0.1", f"--port={port}", "--port-retries=0"],
        *["--LabApp.expose_app_in_browser=True", "--LabApp.extension_manager=readonly"],
    ]
    settings = {"JUPYTER_TOKEN": token, "JUPYTER_CONFIG_DIR": str(tmp_path / "settings")}
    command = [sys.executable, "-c", script, "lab", *options]
    with subprocess.Popen(command, cwd=tmp_path, env=os.environ | settings) as server:
        try:
            while server.poll() is None and not is_listening(port):
                time.sleep(0.1)
            yield f"http://127.0.0.1:{port}/lab/tree/notebooks/00_start_here.ipynb?token={token}"
        finally:
            server.terminate()


def is_listening(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


def test_the_first_notebook_runs_and_its_slider_redraws_the_picture(lab):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM)
        # Tall, because JupyterLab draws only the cells in view.
        page = browser.new_page(viewport={"width": 1200, "height": 9000})
        page.set_default_timeout(PATIENCE)
        page.goto(lab)
        page.wait_for_function(
            "window.jupyterapp?.shell.currentWidget?.sessionContext?.kernelDisplayStatus == 'idle'"
        )
        page.evaluate("jupyterapp.commands.execute('notebook:clear-all-cell-outputs')")
        assert page.evaluate("jupyterapp.commands.execute('notebook:run-all-cells')") is not False

        picture = page.locator(".widget-output img").first
        before = picture.get_attribute("src")
        page.locator(".noUi-handle").first.press("ArrowRight")
        expect(picture).not_to_have_attribute("src", before, timeout=PATIENCE)
        expect(picture).to_be_visible()
        assert page.locator("[data-mime-type='application/vnd.jupyter.stderr']").count() == 0
        assert page.locator("[data-mime-type='application/vnd.jupyter.error']").count() == 0
