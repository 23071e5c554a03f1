import shlex
import shutil

from tests.support.scout import diamond


def follow(cli, drawn):
    command = next(line for line in drawn.splitlines() if "maestro ws timeline" in line)
    return cli(*shlex.split(command)[1:])


def test_the_suggested_command_works_for_a_jobs_log(home, cli):
    diamond(home)
    drawn = cli("search", "nine")
    assert "Shop/stock" in drawn.splitlines()[0]
    assert "Nine." in follow(cli, drawn)


def test_the_suggested_command_works_for_a_bundle(home, data, task, cli):
    cli("share", "-o", "my task.zip")
    shutil.rmtree(home / ".claude")
    shutil.rmtree(data)
    assert "command not found" in follow(cli, cli("failures", "my task.zip"))


def test_a_folder_is_no_target(task, home, cli):
    cli("prov", home / ".claude", status=1)
    assert "is a folder" in cli.err
