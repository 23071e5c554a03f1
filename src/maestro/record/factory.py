"""Making a breadcrumb, and working out whatever was not given."""

import os
from typing import Any

from maestro import clock
from maestro.breadcrumbs import settings
from maestro.breadcrumbs.breadcrumb import Breadcrumb
from maestro.breadcrumbs.json_data import describe, plain
from maestro.model import as_text
from maestro.record import costs, entries, wire, writer

NOT_CALLS = ("note", "decision", "result", "handoff", "gate")


def new_id() -> str:
    """Return a random UUID, in a third of the time that the uuid module takes."""
    digits = os.urandom(16).hex()
    return f"{digits[:8]}-{digits[8:12]}-4{digits[13:16]}-a{digits[17:20]}-{digits[20:]}"


def blank(kind: str = "note") -> Breadcrumb:
    """Return a breadcrumb of this moment that is, so far, no model call."""
    return Breadcrumb(
        timestamp=clock.timestamp(),
        breadcrumb_id=new_id(),
        kind=kind,
        usage="none",
        token_count={"input": 0, "output": 0},
        cwd=os.getcwd(),
    )


def create_breadcrumb(
    prompt: Any = "",
    response: Any = "",
    tools_called: list[dict[str, Any]] | None = None,
    files_modified: list[dict[str, Any]] | None = None,
    parent_session_id: str | None = None,
    depth_level: int | None = None,
    model_used: str | None = None,
    token_count: dict[str, int] | None = None,
    cost: float | None = None,
    error: BaseException | str | None = None,
    kind: str | None = None,
    tags: list[str] | None = None,
    payload: dict[str, Any] | None = None,
) -> Breadcrumb:
    """Make a breadcrumb, with the present time and a new id. It is not written.

    Args:
        prompt: What was asked.
        response: Text, or an OpenAI or Anthropic response as an object or a dictionary.
        tools_called: By default, those that a structured response asks for.
        files_modified: By default, those that its editing tools stand for.
        parent_session_id: By default, the parent of the session it is written to.
        depth_level: By default, that session's depth.
        model_used: By default, the response's.
        token_count: By default the response's usage, else an estimate that is marked as one.
        cost: By default the list price, or None if the model has none.
        error: What went wrong.
        kind: A ``note``, ``decision`` or ``result`` with no model and no tokens is no model call.
        tags: Free labels.
        payload: Free data.

    Returns:
        The breadcrumb.
    """
    crumb = Breadcrumb(clock.timestamp(), new_id(), as_text(plain(prompt)), cwd=os.getcwd())
    said = answer(crumb, plain(response))
    if tools_called is not None:
        crumb.tools_called = list(tools_called)
    if files_modified is not None:
        crumb.files_modified = list(files_modified)
    crumb.parent_session_id, crumb.depth_level = parent_session_id, depth_level or 0
    if parent_session_id and depth_level is None:
        crumb.depth_level = writer.depth_below(parent_session_id)
    crumb.model_used, crumb.error = str(model_used or crumb.model_used), describe(error)
    crumb.kind, crumb.tags, crumb.payload = kind or "note", list(tags or ()), payload
    counts = {k: int(v or 0) for k, v in token_count.items()} if token_count else said.counts
    is_call = counts or cost is not None or model_used or kind not in NOT_CALLS
    account(crumb, counts, bool(is_call), settings.current() if cost is None else None)
    if cost is not None:
        crumb.cost = float(cost)
    return crumb


def answer(crumb: Breadcrumb, response: Any) -> wire.Said:
    """Fill a breadcrumb in from a response, given as plain data."""
    if isinstance(response, str) or not wire.is_response(response):
        crumb.response = as_text(response)
        return wire.Said()
    try:
        said = wire.read(response)
    except (AttributeError, TypeError):  # it only looked like one
        said = wire.Said()
    crumb.response = said.text if said.text or said.tools or said.counts else as_text(response)
    crumb.model_used = as_text(said.model) or crumb.model_used
    crumb.call_id = as_text(said.id) or None
    results = {result["id"]: result for result in said.results}
    for tool in said.tools:
        tool |= {"timestamp": crumb.timestamp} | results.get(tool["id"], {})
        if tool["result"] is None and tool["error"] is None:
            tool["pending"] = True
    crumb.tools_called, crumb.files_modified = said.tools, entries.changes_of(said.tools)
    if isinstance(response, dict) and isinstance(response.get("files_modified"), list):
        crumb.files_modified = response["files_modified"]
    return said


def account(
    crumb: Breadcrumb, counts: dict[str, int] | None, is_call: bool, options: dict[str, Any] | None
) -> None:
    """Give a breadcrumb its tokens, and with the settings given also its cost."""
    if not is_call:
        crumb.usage, crumb.token_count = "none", {"input": 0, "output": 0}
        return
    if counts is None:
        asked, said = costs.estimate_tokens(crumb.prompt), costs.estimate_tokens(crumb.response)
        crumb.usage, counts = "estimated", {"input": asked, "output": said}
    crumb.token_count = counts
    if options and options["breadcrumb_cost_tracking"]:
        crumb.cost = costs.list_price(crumb.model_used, counts)
