import os
import re

import pytest
from rich.cells import cell_len

from maestro.render.figures import count
from tests.support.logs import Claude

HOSTILE = "\x1b]0;title\x07\x1b[31m\x9b2J\r\u202e[bold]日本語のとても長い依頼" + "🙂 word" * 40
COMMANDS = ["", "prov", "prov -e", "usage", "usage --by session", "files", "ws list", "ws show"]


@pytest.mark.parametrize("command", [*COMMANDS, "doctor", "prices"])
def test_output_fits_and_passes_on_no_control_character(home, cli, command):
    log = Claude(home, "/w/" + "deep/" * 30, model="m\x1b[2J").prompt(HOSTILE)
    log.join(log.spawn(HOSTILE, label=HOSTILE).write(HOSTILE, "x")).save()
    text = cli(*command.split())
    assert max(map(cell_len, text.split("\n"))) <= 80
    for output in (text + cli.err, cli(*command.split(), "--json")):
        assert not re.search("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]", output)


def test_colour_is_for_terminals_that_want_it(cli):
    os.environ["FORCE_COLOR"] = "1"
    assert "\x1b[" in cli("demo")
    os.environ["NO_COLOR"] = "1"
    assert "\x1b[" not in cli("demo")


def test_counts_have_three_figures():
    assert [count(n) for n in (999, 1250, 9996, 999_500)] == ["999", "1.25K", "10.0K", "1.00M"]


def test_doctor_only_names_the_agents_that_are_not_installed(home, task, cli):
    (home / ".qwen/projects").mkdir(parents=True)
    shown = cli("doctor")
    assert "~/.qwen/projects" in shown  # it is there, yet gave nothing
    assert "goose, " in shown and ".local/share/goose" not in shown


def test_doctor_says_where_it_looked_if_it_found_nothing(cli):
    assert ".local/share/goose" in cli("doctor")
