import csv
import io

import duckdb
import pytest

from tests.support.logs import START, Claude, Codex

COLUMNS = ("input", "cache_read", "cache_write", "output", "total")


def query(sql):
    with duckdb.connect(config={"autoinstall_known_extensions": False}) as db:
        return db.execute(sql).fetchall()


@pytest.mark.parametrize("name", ["calls.csv", "calls.jsonl", "calls.parquet"])
def test_one_row_for_each_distinct_call(home, task, cli, name):
    task.fork().prompt("Again").reply().save()
    Codex(home).prompt("Go").reply().save()
    totals = cli.totals()
    assert cli.json("export", "-o", name)["count"] == totals["calls"]
    sums = ", ".join(f"sum({column})" for column in (*COLUMNS, "cost_usd"))
    [(*counts, cost)] = query(f"SELECT count(DISTINCT call_id), {sums} FROM '{name}'")
    assert counts == [totals[column] for column in ("calls", *COLUMNS)]
    assert cost == pytest.approx(totals["cost_usd"])
    helper = task.children[0].id
    assert query(f"SELECT DISTINCT root_id::text FROM '{name}' WHERE node_id = '{helper}'") == [
        (task.id,)
    ]


def test_parquet_by_day_in_a_zone(home, cli):
    for hours in (0, 14, 40):
        Claude(home, time=START + hours * 3600).prompt("Go").reply().save()
    zone = ("--timezone", "Asia/Tokyo")
    for _ in range(2):
        cli("export", "--format", "parquet", "--partition-by", "day", "-o", "days", *zone)
    rows = query("SELECT day::text, count(*) FROM 'days/*/*.parquet' GROUP BY 1 ORDER BY 1")
    assert rows == [(row["key"], row["calls"]) for row in cli.json("usage", *zone)["rows"]]
    assert query("SELECT min(epoch(time)) FROM 'days/*/*.parquet'") == [(START + 6,)]


def test_targets_filters_and_nothing_at_all(home, task, cli):
    Codex(home).prompt("Go").reply().save()
    assert cli("export", task.children[0].id, "--format", "jsonl").count("\n") == 5
    assert cli("export", "--source", "codex", "--format", "jsonl").count("\n") == 1
    cli("export", "--since", "2030-01-01", "-o", "none.parquet")
    assert query("SELECT count(*) FROM 'none.parquet'") == [(0,)]


@pytest.mark.parametrize("text", ["=1+1", "+cmd", "-2", "@SUM(A1)", "\t=1", "\r=1", "a;=1"])
def test_no_cell_runs_as_a_formula(home, cli, text):
    Claude(home, model=text).prompt("Go").reply().save()
    for separator in ",;":
        rows = list(csv.reader(io.StringIO(cli("export", "--format", "csv")), delimiter=separator))
        assert len(rows) == 2
        assert not any(cell.lstrip().startswith(tuple("=+-@")) for cell in rows[1])


@pytest.mark.parametrize(
    "flags",
    [(), ("--format", "parquet"), ("-o", "a.csv", "--partition-by", "day"), ("--endpoint",)],
)
def test_wrong_usage_is_one_line(task, cli, flags):
    cli("export", *flags, status=2)
    assert cli.err.count("\n") == 1


def test_an_export_says_that_it_lacks_a_sub_agent(home, cli):
    log = Claude(home).prompt("Look")
    log.join(log.spawn("Search")).reply().children.clear()
    log.save()
    cli("export", "--format", "csv")
    assert cli.err.count("no usage on record") == 1
