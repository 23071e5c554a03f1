from tests.support.logs import Claude


def costs(cli):
    return {row["key"]: row["cost_usd"] for row in cli.json("usage", "--by", "session")["rows"]}


def test_a_logged_cost_is_shared_exactly_over_sub_agents_resumes_and_forks(home, cli):
    log = Claude(home, model="claude-novel-9").prompt("Go")
    log.join(log.spawn("Help").reply()).reply().bill(0.1, 60).prompt("More").reply().bill(0.17, 80)
    fork = log.fork(pointer=True).prompt("Else").reply().bill(0.2, 100).save()
    log.prompt("Later").reply().reply().bill(0.5, 120).save()
    assert costs(cli) == {log.id: 0.5, fork.id: 0.03}
    assert cli.json("prov", fork.id)["totals"]["cost_usd"] == 0.2
    assert cli.totals()["logged_cost_calls"] == 7
    assert "*$0.53" in cli("usage")


def test_calls_after_the_last_bill_stay_unpriced(home, cli):
    Claude(home, model="claude-novel-9").prompt("Go").reply().bill(0.1, 20).reply().save()
    assert (cli.totals()["cost_usd"], cli.totals()["unpriced_calls"]) == (0.1, 1)


def test_a_list_price_beats_the_logged_cost_and_the_doctor_compares_them(home, cli):
    Claude(home).prompt("Go").reply().bill(9, 20, tokens=150).save()
    assert cli.totals()["cost_usd"] == 0.0006
    (one,) = cli.json("doctor")["comparisons"]
    assert (one["agent_tokens"], one["our_tokens"], one["agrees"]) == (170, 120, False)
    assert "0 of 1 session" in cli("doctor")
