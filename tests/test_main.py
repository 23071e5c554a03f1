from tests.support.logs import Claude


def test_with_no_logs_it_says_where_it_looked(cli):
    assert "~/.claude/projects" in cli()
    assert cli.totals()["calls"] == 0
    cli("prov", status=1)
    assert "maestro demo" in cli.err


def test_the_demo_leaves_the_users_data_alone(home, data, cli):
    Claude(home).prompt("Mine").reply().save()
    assert cli.json("demo")["totals"]["calls"] == 27
    assert "Mine" not in cli("demo")
    assert not data.exists()


def test_a_closed_pipe_is_no_error(home, cli):
    Claude(home).prompt("Go").reply().save()
    run = cli.start("prov", "--json")
    run.stdout.close()
    assert (run.stderr.read(), run.wait()) == ("", 0)
