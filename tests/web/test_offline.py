from playwright.sync_api import expect

from tests.support.logs import Claude
from tests.support.pages import shown
from tests.support.repositories import Repository, code


def test_a_page_without_text_says_what_was_changed_and_left_out(task, cli, project, page):
    cli("share", "-o", "task.html", "--no-text")
    page.goto((project / "task.html").as_uri())
    expect(page.locator("#no-text")).to_be_visible()
    expect(page.locator(".request")).to_have_count(2)
    page.click("#tab-files")
    expect(page.locator(".files .title")).to_have_text(["file-1", "file-2"])
    assert "No file changes" not in page.content()
    assert "cart" not in page.locator("main").text_content()


def test_the_page_has_nothing_from_the_repository_that_the_bundle_lacks(home, cli, monkeypatch):
    repository = Repository(home / "shop")
    log = Claude(home, "/elsewhere/shop").prompt("Add tax").write("tax.py", code("tax")).save()
    repository.commit("A private subject", log.time + 60, {"tax.py": code("tax")})
    monkeypatch.chdir(repository.folder)
    assert "A private subject" in cli("wsession", "show")
    cli("share", "-o", "task.html")
    assert "A private subject" not in (repository.folder / "task.html").read_text()


def test_the_browser_finds_text_in_a_hidden_tab_and_a_closed_fold(task, cli, project, page):
    cli("share", "-o", "task.html")
    # A text fragment is looked for as the browser's own find does.
    page.goto((project / "task.html").as_uri() + "#:~:text=HOME%3D")
    expect(shown(page, ".result", "HOME=")).to_be_in_viewport()
    expect(page.locator("#tab-steps")).to_have_attribute("aria-current", "page")
    expect(page.locator(".request").first).to_be_hidden()


def test_the_pages_own_find_opens_what_it_finds(task, cli, project, page):
    cli("share", "-o", "task.html")
    page.goto((project / "task.html").as_uri())
    page.click("#tab-requests")
    page.keyboard.press("/")
    page.keyboard.type("command not found\n")
    expect(shown(page, ".step.here .result")).to_contain_text("command not found")
    page.click("#tab-requests")
    expect(page.locator(".request").first).to_be_visible()
