import os
import re
import shutil
import subprocess
import sys
from contextlib import contextmanager
from types import SimpleNamespace

import httpx
import pytest

# The first fit compiles its kernels.
PATIENCE_SECONDS = 240


@contextmanager
def _launched(folder):
    """`panelwise app`, with its temporary files under `folder`."""
    command = [sys.executable, "-m", "panelwise", "app", "--no-browser"]
    environment = os.environ | {"TMPDIR": str(folder)}
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as process:
        try:
            address = re.search(r"http://\S+", process.stdout.readline())[0]
            with httpx.Client(base_url=address, trust_env=False, timeout=PATIENCE_SECONDS) as client:
                yield SimpleNamespace(process=process, address=address, folder=folder, client=client)
        finally:
            process.terminate()


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with _launched(tmp_path_factory.mktemp("server")) as running:
        yield running


@pytest.fixture
def own_server(tmp_path):
    """One that a test may stop."""
    with _launched(tmp_path) as running:
        yield running


@pytest.fixture(scope="module")
def browser():
    path = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if path is None:
        pytest.skip("no chromium is on PATH")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=PATIENCE_SECONDS * 1000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def page(browser, server):
    """The open page. A script error, a breach of its policy or a request to anywhere else fails the test."""
    page, faults = browser.new_page(locale="en-GB", reduced_motion="reduce"), []
    page.set_default_timeout(PATIENCE_SECONDS * 1000)
    page.on("pageerror", faults.append)
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("request", lambda request: server.address in request.url or faults.append(request.url))
    page.goto(server.address)
    yield page
    page.close()
    assert not faults
