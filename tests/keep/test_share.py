import os
import zipfile

import pytest

from maestro import analysis
from tests.support.logs import Claude, Codex
from tests.support.scout import diamond
from tests.support.shop import SECRET


def contents(path):
    with zipfile.ZipFile(path) as bundle:
        return "\n".join(bundle.read(name).decode() for name in bundle.namelist())


def figures(cli, target):
    nodes = cli.json("prov", target)["nodes"]
    return sorted(str([node[part] for part in ("own", "aggregate", "inherited")]) for node in nodes)


@pytest.mark.parametrize("flags", [(), ("--no-text",)])
@pytest.mark.parametrize("kind", ["task", "fork", "codex", "scout"])
def test_the_recipients_figures_are_the_senders(home, task, tmp_path, cli, kind, flags):
    fork = task.fork().prompt("Again").reply().save()
    task.prompt("After the fork").reply().save()
    thread = Codex(home).prompt("Go").reply().save()
    thread.replay(spawned=True).prompt("Help").reply().save()
    target = {"task": task.id, "fork": fork.id, "codex": thread.id, "scout": diamond(home)}[kind]
    cli("share", target, "-o", bundle := tmp_path / "task.zip", *flags)
    sent = figures(cli, target)
    os.environ["HOME"] = os.environ["MAESTRO_HOME"] = str(elsewhere := tmp_path / "recipient")
    elsewhere.mkdir()
    (elsewhere / "prices.toml").write_text('[models."*"]\ninput = 999\noutput = 999\n')
    assert figures(cli, bundle) == sent
    assert cli.json("verify", bundle)["ok"]
    assert cli.totals()["calls"] == 0  # looking at a bundle does not make it one's own


def test_secrets_and_home_folders_are_taken_out_and_counted(home, task, cli):
    report = cli.json("share", "-o", "task.zip")
    text = contents("task.zip")
    assert "Add a cart total" in text
    assert "/home/user/project/cart.py" in text
    assert not any(private in text for private in (SECRET, str(home), "/home/sample"))
    assert report["removed"]["home-folder"] > 0
    assert len(report["removed"]) == 2


def test_without_text_only_structure_is_left(task, cli):
    cli("share", "-o", "task.zip", "--no-text")
    text = contents("task.zip").lower()
    assert not [word for word in ("cart", "tax helper", "pytest", "project/") if word in text]


def test_a_bundle_opens_like_any_target(task, cli):
    cli("share", "-o", "task.zip")
    assert "Round the total" in cli("ws", "timeline", "task.zip", "--include-children")
    assert cli.json("failures", "task.zip")["totals"] == cli.json("failures")["totals"]
    assert analysis.chat_agents("task.zip").delegations[0].task == "Write the tax helper"


def test_what_came_after_a_fork_is_not_handed_over(task, cli):
    fork = task.fork().prompt("Again").reply().save()
    task.prompt("Unrelated walrus").reply("Walrus done.").save()
    cli("share", fork.id, "-o", "task.zip")
    assert "walrus" not in contents("task.zip").lower()


def test_very_repetitive_work_still_opens(home, cli):
    Claude(home).prompt("Go").bash("yes", "y " * 20_000_000).save()
    cli("share", "-o", "task.zip")
    assert cli.json("verify", "task.zip")["ok"]
