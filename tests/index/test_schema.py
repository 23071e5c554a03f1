"""An index of Maestro 1.0, all of whose logs are gone, through its migration."""

import gzip
import json

import pytest

from tests.index.test_recovery import SAMPLE

EXPECTED = json.loads(SAMPLE.with_name("expected.json").read_text())
OLD_INDEX = gzip.decompress(SAMPLE.read_bytes())


def install(data, content=OLD_INDEX):
    data.mkdir(exist_ok=True)
    for file in data.iterdir():
        file.unlink()
    (data / "index.db").write_bytes(content)


def test_it_lists_what_it_had_and_gains_a_history(data, cli):
    install(data)
    listed = cli.json("wsession", "list")
    assert listed["totals"]["calls"] == EXPECTED["totals"]["calls"]
    assert {EXPECTED["task"], EXPECTED["fork"]} <= {row["id"] for row in listed["sessions"]}
    (data / "index.db").unlink()
    assert cli.json("wsession", "list") == listed


def test_several_commands_may_migrate_it_at_once(data, cli):
    install(data)
    runs = [cli.start("usage", "--json") for _ in range(4)]
    reports = [json.loads(run.communicate()[0]) for run in runs]
    assert {report["totals"]["calls"] for report in reports} == {EXPECTED["totals"]["calls"]}
    assert not list(data.glob("*damaged*"))


@pytest.mark.parametrize("quarter", range(4))
def test_a_zeroed_block_in_it_gives_the_right_total_or_a_warning(data, cli, quarter):
    for start in range(4096 * quarter, len(OLD_INDEX), 4 * 4096):
        install(data, OLD_INDEX[:start] + bytes(4096) + OLD_INDEX[start + 4096 :])
        calls = cli.totals()["calls"]
        assert calls == EXPECTED["totals"]["calls"] or "Totals may lack" in cli.err, start
