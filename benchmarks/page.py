"""Simulated jobs through the web page, in Chromium, beside the same work in Python.

python -m benchmarks.page
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from playwright.sync_api import sync_playwright

import panelwise as pw
from benchmarks.crowd_studies import show

REPEATS = 3
JOBS = [
    ("grade", "30 students", lambda: pw.simulate_ratings(persons=30).ratings),
    ("grade", "1,000 students", lambda: pw.simulate_ratings(persons=1000).ratings),
    ("aggregate", "20 questions", lambda: pw.simulate_responses(questions=20).responses),
    ("aggregate", "1,000 questions", lambda: pw.simulate_responses(questions=1000).responses),
]


def in_python(command, path):
    """Check the file, fit it and make every result file."""
    start = time.perf_counter()
    pw.check(path)
    getattr(pw, command)(path).files()
    return time.perf_counter() - start


def in_page(browser, address, command, path):
    """Seconds from choosing the file until it is shown, and until the report has loaded."""
    page = browser.new_page(reduced_motion="reduce")
    page.set_default_timeout(600_000)
    page.goto(address)
    page.locator(f"button[value={command}]").click()
    chooser = page.wait_for_selector("#file-source", state="attached")
    page.wait_for_load_state()
    start = time.perf_counter()
    chooser.set_input_files(path)
    # Unlike a locator, which looks only now and then, this looks at every frame.
    page.wait_for_function("() => document.querySelector('.counts')")
    shown = time.perf_counter()
    page.locator("#run button").dispatch_event("click")
    frame = page.wait_for_function("() => document.querySelector('iframe')").as_element().content_frame()
    frame.wait_for_url("**/report.html?*")
    loaded = time.perf_counter()
    page.close()
    return shown - start, loaded - start


def measure(browser, address, folder):
    for command, size, simulate in JOBS:
        table, path = simulate(), Path(folder, "simulated.csv")
        table.write_csv(path)
        # The first round loads the kernels on both sides.
        rounds = [
            (in_python(command, path), *in_page(browser, address, command, path)) for _ in range(REPEATS + 1)
        ]
        python, shown, whole = map(median, zip(*rounds[1:], strict=True))
        yield f"{command}, {size}", f"{table.height:,}", shown, whole, python, whole / python


def main():
    command = [sys.executable, "-m", "panelwise", "app", "--no-browser"]
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(
            command, env=os.environ | {"PANELWISE_PROJECTS": folder}, stdout=subprocess.PIPE, text=True
        ) as server,
        sync_playwright() as playwright,
    ):
        try:
            address = re.search(r"http://\S+", server.stdout.readline())[0]
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            header = ["Job", "Rows", "File shown (s)", "Report loaded (s)", "Python (s)", "Page / Python"]
            show("The page beside Python", header, list(measure(browser, address, folder)))
        finally:
            server.terminate()


if __name__ == "__main__":
    main()
