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
from maestro.model import Notice, Report
from maestro.render.figures import plural
from maestro.render.terminal import wrap
from maestro.reports.usage import usage

_STANDARD_OUTPUT = "-"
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
    is_sending = args.endpoint is not None

    def export(space: Workspace) -> ExportReport:
        warnings = _doubts(space, args.target, filters)
        report = _send(args, space, filters) if is_sending else _write(args, form, space, filters)
        report.warnings = list(dict.fromkeys([*space.problems, *warnings, *report.warnings]))
        return common.hint_if_empty(space, report)

    report = common.ask(args, export, args.target)
    if report.destination == _STANDARD_OUTPUT:
        common.warn(report.warnings)
        return
    verb = "Sent" if is_sending else "Wrote"
    what = plural(report.count, "span" if form == "otlp" else "call")
    common.show(args, report, lambda _: wrap(f"{verb} {what} to {report.destination}"))


def _doubts(space: Workspace, target: str | None, filters: Filters) -> list[Notice]:
    """Say what a sum over the exported calls would lack."""
    return space.graph(target).warnings() if target else usage(space, "model", filters).warnings


def _format(args: Namespace) -> str:
    """Return the format that was asked for or implied, if the other arguments go with it."""
    is_sending = args.endpoint is not None
    suffix = os.path.splitext(args.output or "")[1].lower()
    form: str | None = args.format or ("otlp" if is_sending else _SUFFIXES.get(suffix))
    if form is None:
        raise UsageError("say which --format: otlp, parquet, csv or jsonl")
    if is_sending and (form != "otlp" or args.output):
        raise UsageError("--endpoint goes with --format otlp, in place of -o")
    if args.partition_by and form != "parquet":
        raise UsageError("--partition-by goes with --format parquet")
    is_printing = not is_sending and args.output in (None, _STANDARD_OUTPUT)
    if is_printing and args.json:
        raise UsageError("--json needs -o FILE")
    if is_printing and form == "parquet":
        raise UsageError("Parquet needs -o FILE")
    return form


def _send(args: Namespace, space: Workspace, filters: Filters) -> ExportReport:
    from maestro.export import endpoint
    from maestro.export.collector import Collector
    from maestro.export.spans import spans

    collector = Collector(endpoint.configured(args.endpoint))
    count = collector.send(spans(space, args.target, filters))
    return ExportReport(
        format="otlp",
        destination=collector.endpoint.name,
        count=count,
        rejected=collector.rejected,
        warnings=collector.warnings,
    )


def _write(args: Namespace, form: str, space: Workspace, filters: Filters) -> ExportReport:
    from maestro.export import otlp, spans, tables

    output = args.output or _STANDARD_OUTPUT
    rows = tables.table(space, args.target, filters)
    writers = {"csv": tables.write_csv, "jsonl": tables.write_jsonl}
    if form == "parquet":
        with common.needing("Parquet", "export"):
            from maestro.export import parquet
        if args.partition_by:
            return ExportReport(form, output, parquet.write_days(rows, output, filters.zone))
        writers[form] = parquet.write
    with _opened(output) as file:
        if form == "otlp":
            count = otlp.write(spans.spans(space, args.target, filters), file)
        else:
            count = writers[form](rows, file)
    return ExportReport(form, output, count)


@contextlib.contextmanager
def _opened(output: str) -> Iterator[IO[bytes]]:
    if output == _STANDARD_OUTPUT:
        yield sys.stdout.buffer
    else:
        with paths.output(output) as file:
            yield file


def handle_push(args: Namespace) -> None:
    """Send what is new to the team's database."""
    with common.needing("maestro push", "team"):
        from maestro.team import connection, push

    sender = push.Sender.here(args.user, args.machine)
    with connection.opened(args.url) as db, common.progress_bar("Pushing") as progress:

        def send(space: Workspace) -> push.PushReport:
            return common.hint_if_empty(space, push.push(space, db, sender, args.text, progress))

        report = common.ask(args, send)
    said = f"Pushed to {report.database} as {report.user} on {report.machine}: "
    said += f"{plural(report.new_calls, 'new call')}, {report.updated_calls:,} updated"
    if report.removed_calls:
        said += f", {report.removed_calls:,} removed by a corrected reading"
    common.show(args, report, lambda _: wrap(said))
