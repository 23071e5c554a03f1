import pytest
import zstandard

from maestro.sources.formats import lines
from tests.support.logs import Claude, Codex, jsonl


@pytest.fixture
def log(home):
    return Claude(home).prompt("Go").reply().reply().reply().save()


def rewrite(log, change):
    log.path.write_bytes(change(*(jsonl([row]) for row in log.rows)))


@pytest.mark.parametrize(
    "change",
    [
        lambda a, b, c, d: a + b[:50] + b + c + d,
        lambda a, b, c, d: a + b + c[: c.index(b'"usage":') + 8] + c + d,
        lambda a, b, c, d: a + b + b"\0" * 5000 + c + d,
        lambda a, b, c, d: a + b[:-1] + b"\0\0" + c[:-1] + c[:20] + b"\n" + d,
        lambda a, b, c, d: a + b"[1, 2]\nnot json\n" + b + c + d,
    ],
)
def test_whole_records_around_damage_are_read_with_a_warning(log, cli, change):
    rewrite(log, change)
    report = cli.json("usage")
    assert report["totals"]["calls"] == 3
    assert report["warnings"][0]["path"] == str(log.path)


@pytest.mark.parametrize(
    "change",
    [
        lambda *rows: b"\xef\xbb\xbf" + b"".join(rows).replace(b"\n", b"\r\n\r\n"),
        lambda *rows: b"".join(rows).rstrip(),
        lambda *rows: b"".join(rows).replace(b"Go", b"\\ud83d").replace(b"Done", b"\\udc00"),
        lambda *rows: b"".join(rows).replace(b"Go", "a\u2028b\x85".encode() + b"\xff"),
        lambda *rows: b"".join(rows).replace(b"Done", b"x" * 3_000_000),
        lambda *rows: b"".join(rows) + b'{"type":"assistant","text":"\xe9\x87',
    ],
)
def test_odd_but_whole_files_read_like_clean_ones(log, cli, change):
    rewrite(log, change)
    report = cli.json("prov")
    assert (report["totals"]["calls"], report["warnings"]) == (3, [])


def test_a_line_over_the_limit_is_skipped(log, cli, monkeypatch):
    monkeypatch.setattr(lines, "MAX_LINE", 2 << 20)
    rewrite(log, lambda a, b, c, d: a + b + c.replace(b"Done", b"x" * (3 << 20)) + d)
    assert cli.totals()["calls"] == 2
    assert "longer than 2 MB" in cli.warnings()


@pytest.mark.parametrize(("depth", "calls"), [(490, 3), (510, 2), (200_000, 2)])
@pytest.mark.parametrize(("opening", "closing"), [(b"[", b"]"), (b'{"a":', b"}")])
def test_nesting_over_the_limit_is_skipped(log, cli, depth, calls, opening, closing):
    deep = b'{"x":' + opening * depth + b"1" + closing * depth + b","
    rewrite(log, lambda a, b, c, d: a + b + deep + c[1:] + d)
    assert cli.totals()["calls"] == calls
    assert ("500 deep" in cli.warnings()) == (calls == 2)


def test_a_compression_bomb_is_refused_and_other_logs_are_read(home, cli):
    log = Codex(home).prompt("Go").reply().save()
    log.path.with_name("rollout-x.jsonl.zst").write_bytes(zstandard.compress(b"\n" * (40 << 20)))
    log.path.with_name("rollout-y.jsonl.gz").write_bytes(b"not gzip")
    assert cli.totals()["calls"] == 1
    assert "expands" in cli.warnings()
    assert "damaged" in cli.warnings()
