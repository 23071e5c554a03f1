"""The docs list the public surface, so they are checked against it."""

import importlib
import re
from pathlib import Path

import pytest

from maestro.commands import parser

ROOT = Path(__file__).parents[1]


def options(command):
    for action in command._actions:
        yield from action.option_strings[-1:]
        for name, inner in action.choices.items() if isinstance(action.choices, dict) else ():
            yield name
            yield from options(inner)


def test_every_command_and_flag_is_listed():
    listed = set(re.findall(r"[\w-]+", (ROOT / "docs/commands.md").read_text()))
    assert set(options(parser.build())) - listed == {"--version", "--id"}


@pytest.mark.parametrize(
    "name", ["maestro", "maestro.breadcrumb", "maestro.work_session", "maestro.analysis"]
)
def test_the_listed_names_are_the_public_ones(name):
    (row,) = re.findall(rf"^\| `{name}` \|(.*)", (ROOT / "docs/python.md").read_text(), re.M)
    assert set(re.findall(r"`([a-zA-Z]\w*)`", row)) == set(importlib.import_module(name).__all__)


def test_the_readme_shows_what_the_demo_prints(cli):
    shown = (ROOT / "README.md").read_text().split("```text\n")[1].split("```")[0]
    assert shown in cli("demo")


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda p: p.name
)
def test_links_lead_somewhere(page):
    text = page.read_text()
    assert text.startswith("# ")
    for name, anchor in re.findall(r"\]\((?!https:)([^)#]+)#?([^)]*)\)", text):
        linked = page.parent / name
        assert linked.exists()
        headings = (
            re.findall(r"^#+ (.*)", linked.read_text().lower(), re.MULTILINE) if anchor else []
        )
        anchors = {re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings}
        assert not anchor or anchor in anchors
