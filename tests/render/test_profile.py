from tests.support.conversations import Talk


def test_a_task_is_drawn_with_its_chart_within_80_columns(home, cli):
    talk = Talk(home).ask().run("\x1b[31mrm\x07 " + "x" * 300, 90_000)
    for _ in range(100):
        talk.read(500)
    talk.answer().compact(3_000).pause(900).ask().answer(miss=True).save()
    drawn = cli("profile", "latest", "--what-if", "compact=50k")
    assert max(map(len, drawn.splitlines())) <= 80
    assert "\x1b" not in drawn
    marks = {line.split()[0]: line.split()[1:] for line in drawn.splitlines() if line.strip()}
    assert (marks["request"], marks["compact"], marks["miss"]) == (["↑", "↑"], ["◆"], ["✗"])
    assert "the same work gets done" in " ".join(drawn.split())
