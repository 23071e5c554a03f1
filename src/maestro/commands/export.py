"""``maestro export`` and ``maestro push``."""

import contextlib
import os
import sys
from argparse import Namespace
from collections.abc import Iterator
from typing import IO

from maestro import paths
from maestro.commands import common
from maestro.errors import UsageError
from maestro.graph.filters import Filters
from maestro.graph.workspace import Workspace
from maestro.model import Report
from maestro.render.figures import plural
from maestro.render.terminal import wrap

_SUFFIXES = {".csv": "csv", ".jsonl": "jsonl", ".parquet": "parquet"}


class ExportReport(Report):
    """How many rows or spans went where."""

    format: str
    destination: str
    count: int
    rejected: int = 0


def handle_export(args: Namespace) -> None:
    """Write calls as a table, or agents, calls and tools as spans."""
    form, filters = _format(args), common.filters(args)

    def export(space: Workspace) -> ExportReport:
        warnings = space.graph(args.target).warnings() if args.target else space.store.notices()
        report = (
            _send(args, space, filters)
            if args.endpoint is not None
            else _write(args, form, space, filters)
        )
        report.warnings[:0] = [*space.problems, *warnings]
        return common.hint_if_empty(space, report)

    report = common.ask(args, export, args.target)
    if report.destination == "-":
        common.warn(report.warnings)
        return
    verb, noun = "Wrote" if args.endpoint is None else "Sent", "span" if form == "otlp" else "call"
    common.show(args, report, lambda r: wrap(f"{verb} {plural(r.count, noun)} to {r.destination}"))


def _format(args: Namespace) -> str:
    sending, printing = args.endpoint is not None, args.output in (None, "-")
    form = args.format or (
        "otlp" if sending else _SUFFIXES.get(os.path.splitext(args.output or "")[1].lower())
    )
    if form is None:
        raise UsageError("say which --format: otlp, parquet, csv or jsonl")
    if sending and (form != "otlp" or args.output):
        raise UsageError("--endpoint goes with --format otlp, in place of -o")
    if args.partition_by and form != "parquet":
        raise UsageError("--partition-by goes with --format parquet")
    if printing and not sending and (form == "parquet" or args.json):
        raise UsageError(f"{'--json' if args.json else 'Parquet'} needs -o FILE")
    return str(form)


def _send(args: Namespace, space: Workspace, filters: Filters) -> ExportReport:
    from maestro.export.collector import Collector
    from maestro.export.spans import spans

    collector = Collector(args.endpoint)
    with common.needing("--endpoint", "export"):
        import opentelemetry.proto  # noqa: F401
    count = collector.send(spans(space, args.target, filters))
    return ExportReport(
        "otlp", collector.name, count, collector.rejected, warnings=collector.warnings
    )


def _write(args: Namespace, form: str, space: Workspace, filters: Filters) -> ExportReport:
    from maestro.export import otlp, spans, tables

    rows, output = tables.table(space, args.target, filters), args.output or "-"
    writers = {"csv": tables.write_csv, "jsonl": tables.write_jsonl}
    if form == "parquet":
        with common.needing("Parquet", "export"):
            from maestro.export import parquet
        if args.partition_by:
            return ExportReport(form, output, parquet.write_days(rows, output, filters.zone))
        writers[form] = parquet.write
    with _opened(output) as file:
        if form == "otlp":
            return ExportReport(
                form, output, otlp.write(spans.spans(space, args.target, filters), file)
            )
        return ExportReport(form, output, writers[form](rows, file))


@contextlib.contextmanager
def _opened(output: str) -> Iterator[IO[bytes]]:
    if output == "-":
        yield sys.stdout.buffer
    else:
        with paths.output(output) as file:
            yield file


def handle_push(args: Namespace) -> None:
    """Send what is new to the team's database."""
    with common.needing("maestro push", "team"):
        from maestro.team import connection, push

    with connection.opened(args.url) as db, common.progress_bar("Pushing") as progress:
        sender = push.Sender.here(args.user, args.machine)
        report = common.ask(
            args, lambda s: common.hint_if_empty(s, push.push(s, db, sender, args.text, progress))
        )
    said = f"{plural(report.new_calls, 'new call')}, {report.updated_calls:,} updated"
    common.show(
        args, report, lambda r: wrap(f"Pushed to {r.database} as {r.user} on {r.machine}: {said}")
    )
