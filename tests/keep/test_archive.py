import os
import shutil
import time

import pytest

from tests.support.logs import Codex
from tests.support.scout import diamond
from tests.support.shop import SECRET


@pytest.mark.parametrize("index_too", [False, True])
def test_the_answers_are_the_same_after_the_logs_are_deleted(home, data, task, cli, index_too):
    fork = task.fork().prompt("Again").reply().save()
    Codex(home).prompt("Add a total too").reply().save()
    diamond(home)

    def answers():
        return [
            cli.json("usage", "--by", "session")["rows"],
            cli.json("files")["files"],
            cli.json("why", "tax.py")["lines"],
            cli.json("why", "cart.py")["lines"],
            cli.json("search", "total")["hits"],
            cli.json("failures", task.id)["failures"],
            cli.json("ws", "timeline", task.id, "--include-children")["breadcrumbs"],
            [(n["id"], n["own"], n["inherited"]) for n in cli.json("prov", fork.id)["nodes"]],
        ]

    before = answers()
    assert len(cli.json("archive")["archived"]) == 4
    assert answers() == before  # nothing counts twice while both exist
    for folder in (".claude", ".codex", ".scout"):
        shutil.rmtree(home / folder)
    for file in data.glob("*.db*") if index_too else ():
        file.unlink()
    assert answers() == before


def test_only_what_changed_is_written(home, task, cli):
    Codex(home).prompt("Go").reply().save()
    cli("archive")
    assert cli.json("archive")["unchanged"] == 2
    task.prompt("More").reply().save()
    report = cli.json("archive")
    assert (report["archived"], report["unchanged"]) == ([task.id], 1)


def test_archiving_again_keeps_what_only_the_archive_has(task, cli):
    cli("archive")
    task.children.pop().path.unlink()
    task.prompt("More").reply().save()
    cli("archive")
    assert cli.json("why", "tax.py:1")["lines"][0]["confidence"] == "exact"
    assert cli.totals()["calls"] == 12


def test_an_archive_is_private_redacted_and_verifies(data, task, cli):
    cli("archive")
    (bundle,) = (data / "archive").iterdir()
    assert bundle.stat().st_mode & 0o077 == 0
    assert cli.json("verify", bundle)["totals"] == cli.totals()
    assert SECRET not in cli("ws", "timeline", bundle, "--json")


def test_doctor_warns_of_old_logs_until_they_are_archived(task, cli):
    assert "near deletion" not in cli.warnings("doctor")
    os.utime(task.path, (old := time.time() - 26 * 86400, old))
    assert "near deletion" in cli.warnings("doctor")
    cli("archive")
    assert "near deletion" not in cli.warnings("doctor")
