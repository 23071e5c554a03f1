"""One row for each distinct call, as CSV or JSON lines."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from typing import IO

import msgspec
from msgspec import Struct, structs

from maestro import clock
from maestro.graph.filters import Filters
from maestro.graph.totals import dollars
from maestro.graph.workspace import Workspace
from maestro.reports.calls import steps

VERSION = 1
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]")
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


class Row(Struct, gc=False):
    """A call. ``root_id`` is the task that it belongs to, and ``schema`` the format's version."""

    call_id: str
    time: str | None
    model: str
    input: int
    cache_read: int
    cache_write: int
    output: int
    total: int
    cost_usd: float | None
    cost_basis: str | None
    estimated: bool
    node_id: str
    root_id: str
    source: str
    agent: str | None
    project: str | None
    branch: str | None
    entity: str | None
    schema: int = VERSION


def table(space: Workspace, target: str | None, filters: Filters) -> Iterator[Row]:
    """Yield the calls that pass the filters, behind a target or in all work."""
    catalog = space.catalog
    for step in steps(space, target, filters):
        node = catalog.nodes[step.node]
        yield Row(
            step.key,
            clock.iso(step.time),
            step.model,
            step.input,
            step.cache_read,
            step.cache_write,
            step.output,
            step.total,
            dollars(step.cost),
            step.basis if step.cost is not None else None,
            step.estimated,
            node.id,
            catalog.task_of[node.id],
            node.source,
            node.agent or None,
            node.project or None,
            step.branch or None,
            catalog.entity_of[node.id] or None,
        )


def write_jsonl(rows: Iterable[Row], file: IO[bytes]) -> int:
    """Write a JSON object a line, and return how many."""
    count, encode = 0, msgspec.json.Encoder().encode
    for count, row in enumerate(rows, 1):  # noqa: B007
        file.write(encode(row) + b"\n")
    return count


def write_csv(rows: Iterable[Row], file: IO[bytes]) -> int:
    """Write a header and the rows, and return how many rows."""
    count, text = 0, io.TextIOWrapper(file, "utf-8", newline="")
    try:
        writer = csv.writer(text)
        writer.writerow(Row.__struct_fields__)
        for count, row in enumerate(rows, 1):  # noqa: B007
            writer.writerow(map(_cell, structs.astuple(row)))
    finally:
        text.detach()
    return count


def _cell(value: object) -> object:
    if isinstance(value, float):
        return f"{value:.9f}"
    if not isinstance(value, str):
        return str(value).lower() if isinstance(value, bool) else value
    text = value if value.isprintable() else _CONTROL.sub(" ", value)
    if ";" in text:  # where that is the list separator, it starts a new cell
        text = re.sub(rf";(?=\"*{_FORMULA.pattern})", ";'", text)
    return "'" + text if _FORMULA.match(text) else text
