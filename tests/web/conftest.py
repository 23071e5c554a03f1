import shutil

import pytest
from playwright.sync_api import sync_playwright

QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
]


@pytest.fixture
def serve(cli):
    """Give a function that starts ``maestro serve``, or another command, and returns its URL."""
    started = []

    def start(*command):
        started.append(cli.start(*(command or ["serve"]), "--port", 0, "--no-browser"))
        return started[-1].stdout.readline().strip()

    yield start
    for process in started:
        process.terminate()
        assert "Traceback" not in process.communicate()[1]


@pytest.fixture
def page():
    """Give a Chromium page, and fail on any console error or request to another place."""
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not installed")
    faults = []

    def watch(route):
        local = route.request.url.startswith(("http://127.0.0.1:", "file:"))
        faults.extend([] if local else [route.request.url])
        route.continue_() if local else route.abort()

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=QUIET)
        page = browser.new_page()
        page.route("**/*", watch)
        page.on("console", lambda said: said.type == "error" and faults.append(said.text))
        page.on("pageerror", faults.append)
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        yield page
        browser.close()
    assert not faults
