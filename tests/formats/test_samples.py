"""What any release stored must open whole. Each folder here is sample data from one release."""

import gzip
import json
import shutil
from pathlib import Path

import psycopg
import pytest

from maestro import breadcrumb, work_session
from tests.support.logs import Claude
from tests.support.shop import TAX


@pytest.fixture(
    params=sorted(Path(__file__).parent.glob("*/expected.json")), ids=lambda p: p.parent.name
)
def sample(request):
    return request.param.parent


@pytest.fixture
def expected(sample):
    return json.loads((sample / "expected.json").read_text())


def check_figures(cli, expected, *flags):
    counts = {name: value for name, value in expected["totals"].items() if name != "cost_usd"}
    assert counts.items() <= cli.totals(*flags).items()  # list prices may be corrected
    fork = cli.nodes(expected["fork"], *flags)[expected["fork"]]
    assert (fork["own"]["calls"], fork["inherited"]["calls"]) == (1, 11)
    assert "issue_id=42" in cli("usage", "--by", "entity", *flags)


def test_breadcrumbs(sample, project, cli):
    shutil.copytree(sample / "sessions", project / "docs/sessions")
    top, child = work_session.list_sessions()
    assert (top.related_entity, child.parent_session_id) == ({"issue_id": 42}, top.session_id)
    (crumb,) = breadcrumb.reconstruct_session_timeline(top.session_id, include_children=True)
    assert (crumb.prompt, crumb.depth_level, crumb.tools_called[0]["result"]) == ("Set x", 1, "ok")
    assert (cli.totals()["total"], cli.totals()["cost_usd"]) == (150, 0.00081)


def test_index(sample, expected, home, data, cli):
    data.mkdir()
    (data / "index.db").write_bytes(gzip.decompress((sample / "index.db.gz").read_bytes()))
    check_figures(cli, expected)
    assert "damaged" not in cli.err
    Claude(home).prompt("New").reply().save()
    assert cli.totals()["calls"] == expected["totals"]["calls"] + 1


def test_archive(sample, expected, data, project, cli):
    shutil.copytree(sample / "archive", data / "archive")
    check_figures(cli, expected)
    (project / "tax.py").write_text(TAX)
    assert cli.json("why", "tax.py:1")["lines"][0]["prompts"][-1] == "Write the tax helper"
    assert cli.json("search", "rounded")["hits"][0]["session"] == expected["task"]


def test_bundle(sample, expected, cli):
    report = cli.json("verify", sample / "bundle.zip")
    assert (report["ok"], report["digest"]) == (True, expected["digest"])
    assert cli.json("prov", sample / "bundle.zip")["totals"]["calls"] == 12
    assert "Again" in cli("ws", "timeline", sample / "bundle.zip")


def test_team_database(sample, expected, home, url, cli):
    with psycopg.connect(url) as db:
        db.execute((sample / "team.sql").read_text())
    cli("push", url)  # which is when migrations run
    check_figures(cli, expected, "--db", url)
    Claude(home).prompt("New").reply().save()
    assert cli.json("push", url)["new_calls"] == 1
