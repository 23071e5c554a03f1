import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.logs import Claude, Codex
from tests.support.shop import SECRET


def snippets(cli, *args):
    return [hit["snippet"] for hit in cli.json("search", *args)["hits"]]


@pytest.mark.parametrize(
    ("query", "marked"),
    [
        ("foo-bar", "foo-bar"),
        ("a.py", "a.py"),
        ('"hello there"', "hello there"),
        ("合計", "合計"),
        ("cafe", "Café"),
        ("NOT", "not"),
        ("=>", "=>"),
        ("refact", "refact"),
    ],
)
def test_hits_are_highlighted(home, cli, query, marked):
    log = Claude(home).prompt(
        'Say "hello there" to foo-bar in a.py, not Café => refactor 合計を計算'
    )
    log.reply("There, hello.").save()
    (hit,) = cli.json("search", query)["hits"]
    assert [hit["snippet"][a:b] for a, b in hit["highlights"]] == [marked]


@given(query=st.text(min_size=1) | st.text('"*()^:-+ aOR\0', min_size=1))
def test_any_text_is_a_query(cli, home, query):
    Claude(home, session="s").prompt("a OR b").reply().save()
    assert '"hits"' in cli("search", "--json", "--", query)


def test_each_kind_is_found_and_leads_to_its_step(task, cli):
    for words, kind in (
        ("cart total", "prompt"),
        ("ready", "reply"),
        ("pytest", "command"),
        ("tax.py", "path"),
    ):
        hit = cli.json("search", words)["hits"][0]
        assert hit["kind"] == kind
        assert words in cli("ws", "timeline", hit["session"], "--step", hit["step"])


def test_filters_forks_and_growth(home, cli):
    log = Claude(home).prompt("Find the walrus").reply().save()
    log.fork().prompt("Other").reply().save()
    Codex(home, "/work/zoo").prompt("Feed the walrus").reply().save()
    assert len(snippets(cli, "walrus")) == 2
    assert (
        snippets(cli, "walrus", "--source", "codex")
        == snippets(cli, "walrus", "--project", "zoo")
        == ["Feed the walrus"]
    )
    assert snippets(cli, "walrus", "--since", "2026-06-01") == []
    log.prompt("And the narwhal").reply().save()
    assert snippets(cli, "narwhal") == ["And the narwhal"]


def test_the_text_index_has_no_secret_and_is_rebuilt_if_damaged(home, data, cli):
    Claude(home).prompt(f"Use key {SECRET}").bash(f"curl -H 'x-api-key: {SECRET}'").save()
    assert len(snippets(cli, "key")) == 2
    assert not any(
        SECRET[20:].lower().encode() in file.read_bytes().lower() for file in data.glob("*.db*")
    )
    (data / "text.db").write_bytes(b"junk" * 999)
    assert len(snippets(cli, "key")) == 2
    assert "built again" in cli.err
