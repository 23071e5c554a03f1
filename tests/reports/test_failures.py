from tests.support.logs import Claude
from tests.support.shop import SECRET


def found(cli, kind, *args):
    return [one for one in cli.json("failures", *args)["failures"] if one["kind"] == kind]


def test_a_sub_agents_loop_rolls_up_with_its_cost(task, cli):
    (loop,) = found(cli, "loop")
    assert (loop["count"], loop["cause"], loop["totals"]["calls"]) == (
        3,
        "pytest: command not found",
        3,
    )
    assert loop["agents"][0]["path"] == ["Add a cart total", "Tax helper"]
    report = cli.json("failures")
    assert {row["session"]: row["loops"] for row in report["sessions"]}[task.id] == 1
    assert report["totals"]["calls"] == 3  # though they are in a loop and in a group
    assert "Tax helper" in cli("failures")


def test_edit_test_fix_is_no_loop(home, cli):
    log = Claude(home).prompt("Fix it")
    for number in range(5):
        log.bash("pytest", "Exit code 1\nAssertionError: wrong", failed=True)
        log.edit("a.py", f"x = {number}", f"x = {number + 1}")
    log.bash("pytest", "passed").save()
    assert not found(cli, "loop")
    assert [one["count"] for one in found(cli, "tool")] == [5]


def test_a_cycle_that_gets_nowhere_is_a_loop_but_polling_is_not(home, cli):
    log = Claude(home).prompt("Fix it")
    for _ in range(3):
        log.edit("a.py", "x = 1", "x = 2").edit("a.py", "x = 2", "x = 1")
    for _ in range(5):
        log.bash("sleep 5; cat state", "building")
    log.save()
    assert [(one["tool"], one["count"]) for one in found(cli, "loop")] == [("Edit → Edit", 3)]


def test_causes_are_grouped_redacted_and_the_dearest_comes_first(home, cli):
    log = Claude(home).prompt("Go")
    for name in ("/a/one.py", "/b/two.py"):
        log.tool("Read", {"file_path": name}, f"No such file: {name}", failed=True)
    log.bash("deploy", f"Exit code 1\nerror: key {SECRET} refused", True, usage=(90_000, 9, 0, 0))
    message = {
        "model": "<synthetic>",
        "content": [{"type": "text", "text": "API Error: 529 Overloaded"}],
    }
    log.row("assistant", isApiErrorMessage=True, message=message).save()
    rows = cli.json("failures")["failures"]
    assert [(row["tool"], row["count"]) for row in rows] == [("Bash", 1), ("Read", 2), (None, 1)]
    assert SECRET not in str(rows)


def test_a_fork_does_not_repeat_its_parents_failures(task, cli):
    task.fork().prompt("Again").reply().save()
    assert "Nothing went wrong" in cli("failures")
    assert [one["count"] for one in found(cli, "tool", "--all")] == [3]
