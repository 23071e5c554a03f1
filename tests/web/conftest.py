import http.client
import os
import re
import shutil
import zipfile
from urllib.parse import urlencode, urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
]
expect.set_options(timeout=20_000)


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
def get(serve):
    """Give a function that returns the status, text and headers of a page."""
    url = urlsplit(serve())
    assert url.hostname == "127.0.0.1"

    def request(page, /, token=None, host=url.netloc, headers=(), **query):
        connection = http.client.HTTPConnection(url.hostname, url.port)
        given = url.query if token is None else f"token={token}"
        address = f"{page}{'&' if '?' in page else '?'}{given}&{urlencode(query)}"
        connection.request("GET", address, headers={"Host": host, **dict(headers)})
        with connection.getresponse() as response:
            return response.status, response.read().decode(), response.headers

    request.port = url.port
    return request


@pytest.fixture(scope="module")
def chromium(tmp_path_factory):
    """Give a window. It lasts one module, since Playwright holds the thread's event loop."""
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not installed")
    env = {"PATH": os.environ["PATH"], "HOME": str(tmp_path_factory.mktemp("chromium"))}
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=QUIET, env=env)
        window = browser.new_context()
        window.new_page()  # which keeps it open, since a new one takes seconds
        yield window
        browser.close()


@pytest.fixture
def page(chromium, serve):
    """Give a fresh page, and fail on any console error or request to another place.

    It is closed before any server stops, which it would report.
    """
    faults = []
    page = chromium.new_page()
    elsewhere = re.compile(r"^(?!http://(127\.0\.0\.1|localhost):|file:)")
    page.route(elsewhere, lambda route: (faults.append(route.request.url), route.abort()))
    page.on("console", lambda said: said.type == "error" and faults.append(said.text))
    page.on("pageerror", lambda error: faults.append(error))
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    yield page
    page.close()
    assert not faults


@pytest.fixture(params=["server", "file"])
def visit(request, page, serve, cli, project):
    """Give a function that opens the latest task: from home, or as an offline file."""

    def open_task():
        if request.param == "server":
            page.goto(serve())
            page.locator(".tasks a.title").first.click()
            page.wait_for_url("**/task?*")
            return
        cli("share", "-o", "task.zip")
        with zipfile.ZipFile("task.zip") as bundle:
            bundle.extract("index.html")
        page.goto((project / "index.html").as_uri())

    return open_task
