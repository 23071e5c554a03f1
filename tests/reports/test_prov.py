from tests.support.logs import Claude


def test_a_fork_inherits_its_parent_as_it_was_sub_agents_included(home, cli):
    log = Claude(home).prompt("Go")
    early = log.spawn("Early").reply()
    fork = log.join(early).reply().fork(pointer=True).prompt("Else").reply().save()
    log.join(log.spawn("Late").reply()).save()
    nodes = cli.nodes(fork.id)
    assert list(nodes) == [fork.id, log.id, early.id]
    assert [nodes[fork.id][part]["calls"] for part in ("own", "aggregate", "inherited")] == [
        1,
        4,
        3,
    ]
    assert "Caused here: 1 call" in cli("prov", fork.id)


def test_evidence_shows_where_a_call_counts_and_where_it_was_copied(home, cli):
    log = Claude(home).prompt("Go").reply().save()
    fork = log.fork(pointer=True).save()
    (call,) = cli.json("prov", log.id, "--evidence")["evidence"]
    assert [(s["path"], s["position"]) for s in call["seen"]] == [
        (str(log.path), 2),
        (str(fork.path), 2),
    ]
    assert "copy in" in cli("prov", log.id, "--evidence")


def test_failures_show_at_ancestors_and_component_is_own_only(home, cli):
    log = Claude(home).prompt("Go")
    log.join(log.spawn("Help").bash("false", failed=True)).save()
    assert cli("prov").count("✗ 1") == 2
    assert cli("prov", "--component").count("✗ 1") == 1


def test_a_delegation_with_no_log_is_a_warning(home, cli):
    log = Claude(home).prompt("Go")
    child = log.spawn("Help", label="Lost one").reply()
    log.join(child).save()
    child.path.unlink()
    assert "'Lost one' has no usage on record" in cli.warnings("prov")


def test_targets(home, cli):
    first = Claude(home, session="abc-1").prompt("First")
    child = first.spawn("Help").reply()
    first.join(child).save()
    Claude(home, session="abd-2", time=first.time).prompt("Second").reply().save()
    roots = {"latest": "abd-2", "abc": "abc-1", child.agent[:8]: child.id, str(first.path): "abc-1"}
    assert {target: cli.json("prov", target)["root"] for target in roots} == roots
    for target, said in (("ab", "fits 2 sessions"), ("zzz", "no session")):
        cli("prov", target, status=1)
        assert said in cli.err
