"""Pushing a million calls to PostgreSQL."""

import json
from collections.abc import Iterator

import psycopg

from benchmarks.harness import MAESTRO, Bench, Cost, Figure, clocked, output, ratio, timed, usage
from tests.support import postgres
from tests.support.logs import START, Claude

SESSIONS, CALLS = 2000, 500


def run(bench: Bench) -> Iterator[Figure]:
    env = bench.env()
    for number in range(SESSIONS):
        session = Claude(env["HOME"], time=START + 3600 * number).prompt("Check every shelf")
        for _ in range(CALLS):
            session.reply()
        session.save()
    usage(env)
    export = timed(env, MAESTRO, "export", "-o", "calls.parquet")  # while this process is small
    with postgres.running() as database:
        pushed = json.loads(output(env, MAESTRO, "push", url := database(), "--json"))
        assert pushed["new_calls"] == SESSIONS * CALLS
        dump = "COPY maestro.call_records TO STDOUT"
        with psycopg.connect(url) as db, db.cursor() as cursor, cursor.copy(dump) as copy:
            rows = b"".join(map(bytes, copy))

        def bare() -> Cost:
            """Copy the very same rows, ready in memory, into a table with no index."""
            with psycopg.connect(url, autocommit=True) as db, db.cursor() as cursor:
                db.execute("DROP TABLE IF EXISTS bare")
                db.execute("CREATE TABLE bare (LIKE maestro.call_records)")

                def send() -> None:
                    with cursor.copy("COPY bare FROM STDIN") as copy:
                        copy.write(rows)

                return clocked(send)

        def late() -> Cost:
            """Push to a database that a teammate has already pushed other work to."""
            Claude((teammate := bench.env())["HOME"]).prompt("Hello").reply().save()
            timed(teammate, MAESTRO, "push", used := database())
            return timed(env, MAESTRO, "push", used)

        copying, first, joining = bench.race(
            bare, lambda: timed(env, MAESTRO, "push", database()), late, rounds=3
        )
        warm, idle = bench.race(lambda: usage(env), lambda: timed(env, MAESTRO, "push", url))
    yield ratio("first push / bare COPY", first.wall, copying.wall, 15)
    yield ratio("the same, after a teammate's / bare COPY", joining.wall, copying.wall, 15)
    yield ratio("nothing new / warm usage", idle.wall, warm.wall, 3)
    yield Figure("export of them as Parquet, MB", export.megabytes, None, f"{export.wall:.1f} s")
