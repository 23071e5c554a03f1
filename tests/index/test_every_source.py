"""What the index promises holds for each source, whether its units are files or parts of one."""

import os

import pytest

from maestro import sources
from maestro.sources import registry
from tests.sources.test_contract import write_sample


@pytest.mark.parametrize("name", registry.agents())
def test_figures_outlast_an_upgrade_the_logs_and_the_index(name, home, data, cli, monkeypatch):
    def figures():
        report = cli.json("usage", "--by", "session")
        return report["totals"], report["rows"]

    write_sample(name, home)
    before, source = figures(), registry.installed()[name]
    assert before[1]
    cli("archive")
    monkeypatch.setattr(source, "version", source.version + 1)
    assert figures() == before
    for path in {unit.path for unit in sources.discover([])}:
        os.rename(path, home / f"removed-{abs(hash(path))}")
    (data / "index.db").write_bytes(b"")
    assert figures() == before
    for row in before[1]:
        cli("forget", row["key"], "--yes")
    (data / "index.db").unlink()
    assert cli.totals()["calls"] == 0
