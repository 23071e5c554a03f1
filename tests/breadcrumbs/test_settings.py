import os
from pathlib import Path

import pytest

import maestro
from maestro import breadcrumb as bc
from maestro.breadcrumbs.settings import DEFAULTS, load_breadcrumb_settings


def configure(text):
    Path("docs").mkdir(exist_ok=True)
    Path("docs/Settings.md").write_bytes(
        text if isinstance(text, bytes) else f"## Work Session Settings\n{text}".encode()
    )


def record(**fields):
    return bc.load_breadcrumb(bc.write_breadcrumb(bc.create_breadcrumb("Ask", **fields), "s"))


def test_the_shipped_file_states_the_defaults(caplog):
    assert load_breadcrumb_settings(Path(__file__).parents[1] / "docs/Settings.md") == DEFAULTS
    assert not caplog.text


@pytest.mark.parametrize(
    "text",
    [
        "breadcrumb_enabled: false",
        '- "breadcrumb_enabled": "No"',
        "* **Breadcrumb Enabled:** `OFF`  # for now",
        "1. breadcrumb-enabled = 0",
        "| breadcrumb_enabled | false |",
        b"\xef\xbb\xbf##  work session settings\r\nBREADCRUMB_ENABLED : False\r\n",
    ],
)
def test_disabled_as_people_type_it_writes_nothing(project, text):
    configure(text)
    with maestro.session():
        assert maestro.auto_breadcrumb_wrapper(len)("abc") == 3
        assert bc.write_breadcrumb(bc.create_breadcrumb()) == ""
    assert maestro.run(["true"]).returncode == 0
    assert not (project / "docs/sessions").exists()


def test_mistakes_are_warned_of_and_other_sections_ignored(caplog):
    configure(
        "breadcrum_enabled: no\nbreadcrumb_auto_write: maybe\n## Else\nbreadcrumb_enabled: no"
    )
    assert load_breadcrumb_settings() == DEFAULTS | {"breadcrum_enabled": False}
    assert "did you mean breadcrumb_enabled" in caplog.text
    assert "line 3" in caplog.text


def test_the_environment_overrides_the_file():
    configure("breadcrumb_enabled: no\nbreadcrumb_max_response_length: 1,000")
    os.environ["MAESTRO_BREADCRUMB_ENABLED"] = "yes"
    assert load_breadcrumb_settings() == DEFAULTS | {"breadcrumb_max_response_length": 1000}


def test_each_setting_takes_effect(cli):
    names = ("auto_write", "include_tool_results", "cost_tracking")
    configure(
        "".join(f"breadcrumb_{name}: no\n" for name in names) + "breadcrumb_max_response_length: 12"
    )
    tools = [bc.capture_tool_call("t", {}, "result")]
    crumb = record(response="ab ghp_" + "a1" * 20, tools_called=tools, model_used="opus")
    assert (crumb.response, crumb.truncated) == ("ab [REDACTE…", True)
    assert (crumb.cost, crumb.tools_called[0]["result"]) == (None, None)
    maestro.auto_breadcrumb_wrapper(len)("abc")
    assert (cli.totals()["calls"], cli.totals()["cost_usd"]) == (1, None)


@pytest.mark.parametrize("most", [0, 1, 32, 33, 34, 999])
def test_a_shortened_response_stays_within_the_maximum(most):
    configure(f"breadcrumb_max_response_length: {most}")
    response = record(response="word " * 200).response
    assert len(response) == most
    assert response.endswith("[truncated from 1000 characters]") == (most >= 33)
