import re
import zipfile

import pytest
from playwright.sync_api import expect

from tests.support.logs import Claude
from tests.support.scout import diamond

HOSTILE = (
    '<script>alert(1)</script><img src=x onerror="alert(2)"> ![i](http://127.0.0.1:1/i.png) '
    "[link](javascript:alert(3)) <http://127.0.0.1:1/> </pre></svg></title><b id=injected>"
)


@pytest.fixture(params=["server", "file", "bundle"])
def visit(request, page, serve, cli, project):
    """Give a function that opens the latest task: from home, or as one of the offline files."""

    def open_task():
        if request.param == "server":
            page.goto(serve())
            page.locator(".tasks a.strong").first.click()
            return
        cli("share", "-o", name := "index.html" if request.param == "file" else "task.zip")
        if request.param == "bundle":
            with zipfile.ZipFile(name) as bundle:
                bundle.extract("index.html")
        page.goto((project / "index.html").as_uri())

    return open_task


def shown(page, selector, text=None):
    return page.locator(selector, has_text=text).locator("visible=true").first


def test_from_a_task_to_a_sub_agent_a_diff_and_back_from_a_line(task, visit, page):
    visit()
    expect(page.locator("h1")).to_have_text("Add a cart total")
    shown(page, ".delegate > summary", "Tax helper").click()
    expect(shown(page, ".delegate .prose strong")).to_have_text("ready")
    shown(page, "#tree a", "Tax helper").click()
    expect(shown(page, "#reading h2")).to_have_text("Tax helper")
    expect(shown(page, ".tag.loop")).to_have_text("loop ×3")
    shown(page, ".tool > summary", "tax.py").click()
    expect(shown(page, ".diff .add")).to_have_text("+RATE = 0.24")
    shown(page, ".diff a").click()
    shown(page, ".line", "return amount * RATE").locator("a.origin").click()
    expect(shown(page, "#reading h2")).to_have_text("Tax helper")
    expect(shown(page, ".step.here .diff .add")).to_have_text("+RATE = 0.24")
    page.reload()  # a step's address is a link to it
    expect(shown(page, ".step.here .diff")).to_be_visible()


def test_each_picture_and_the_calls_behind_a_total(task, visit, page):
    visit()
    for tab, part in (
        ("time", ".tick"),
        ("graph", "text"),
        ("failures", ".tag.loop"),
        ("cost", "rect"),
    ):
        page.click(f"#tab-{tab}")
        expect(shown(page, f"#panel-{tab} {part}")).to_be_visible()
    page.locator("#tree tr", has_text="Tax helper").locator("td.strong a").click()
    expect(page.locator(".calls tbody tr:visible")).to_have_count(5)


def test_markup_in_a_log_stays_text(home, project, visit, page):
    log = Claude(home, project).prompt(HOSTILE).write("<i>.py", HOSTILE + "\n")
    log.join(log.spawn(HOSTILE, HOSTILE, HOSTILE).bash(HOSTILE, HOSTILE, failed=True))
    log.reply(HOSTILE).save()
    visit()
    page.click("#tab-failures")
    shown(page, ".delegate > summary").click()
    expect(shown(page, ".delegate .tool")).to_contain_text("<script>alert(1)")
    expect(shown(page, "#panel-failures td.grow")).to_contain_text("<script>")
    expect(page.locator("#injected, main img, main script, .prose a")).to_have_count(0)


def test_keys_theme_and_search(task, serve, page):
    page.goto(serve())
    assert "token" not in page.url
    page.keyboard.press("j")
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text("Add a cart total")
    page.wait_for_load_state()
    for key in "jjko":
        page.keyboard.press(key)
    expect(shown(page, ".step.here .diff")).to_contain_text("def total")
    light = page.evaluate(paper := "getComputedStyle(document.body).backgroundColor")
    page.click("#theme")
    assert page.evaluate(paper) != light
    page.keyboard.press("/")
    page.keyboard.type("rounded\n")
    shown(page, ".hits mark", "Rounded").click()
    expect(shown(page, ".step.here")).to_contain_text("Rounded.")


def test_an_empty_page_and_a_running_session_update_by_themselves(home, serve, page):
    page.goto(serve())
    expect(page.locator("h1")).to_have_text("Nothing is on record yet")
    log = Claude(home).prompt("Go").bash("make").save()
    page.click(".tasks a.strong")
    page.click(".tool > summary")
    log.reply("It has just finished.").save()
    expect(page.locator("#reading")).to_contain_text("It has just finished.", timeout=20_000)
    expect(page.locator(".tool")).to_have_attribute("open", "")


def test_a_long_task_is_paged(home, serve, page):
    log = Claude(home).prompt("Go")
    for number in range(120):
        log.bash(f"echo step{number}x")
    log.save()
    page.goto(serve())
    page.click(".tasks a.strong")
    shown(page, ".pager a", "Latest").click()
    expect(shown(page, ".pager")).to_contain_text(re.compile("Steps 101.120"))
    page.fill("#search", "step77x")
    page.keyboard.press("Enter")
    page.click(".hits a")
    expect(shown(page, ".step.here")).to_contain_text("step77x")


def test_a_shared_job_is_drawn_once(home, serve, page):
    diamond(home)
    page.goto(serve())
    page.click(".tasks a.strong")
    page.click("#tab-graph")
    expect(page.locator(".graph rect")).to_have_count(4)
    expect(page.locator(".graph .edge")).to_have_count(4)


def test_the_demo_fits_a_phone(serve, page):
    page.set_viewport_size({"width": 375, "height": 700})
    page.goto(serve("demo", "--serve"))
    for link in (
        ".tasks a.strong",
        "#tab-files",
        "#panel-files a",
        "a.origin",
        "a.total",
        ".brand",
    ):
        page.wait_for_load_state()
        assert page.evaluate("document.documentElement.scrollWidth") <= 375
        page.locator(link).first.click()
