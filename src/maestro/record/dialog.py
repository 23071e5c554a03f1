"""Breadcrumbs out of a conversation that has already happened."""

import re
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from typing import Any

from maestro import clock
from maestro.breadcrumbs import settings
from maestro.breadcrumbs.breadcrumb import Breadcrumb
from maestro.record import costs, entries, factory, wire

_SPEAKER = re.compile(
    r"(?:#{1,6} *)?[*_]{0,2}(user|human|assistant|ai|system)[*_]{0,2} ?:[*_]{0,2}[ \t]*",
    re.IGNORECASE,
)
_ROLES = {"human": "user", "ai": "assistant"}


def from_text(text: str) -> list[Breadcrumb]:
    """Read ``User:`` and ``Assistant:`` text. Text with no turns is one breadcrumb."""
    turns: list[tuple[str, list[str]]] = [("user", [])]
    fenced = False
    for line in text.removeprefix("\ufeff").replace("\r\n", "\n").split("\n"):
        if not fenced and (speaker := _SPEAKER.match(line.lstrip())):
            role = speaker[1].lower()
            turns.append((_ROLES.get(role, role), []))
            line = line.lstrip()[speaker.end() :]
        fenced ^= line.lstrip().startswith("```")
        turns[-1][1].append(line)
    messages = [{"role": role, "content": "\n".join(lines).strip()} for role, lines in turns]
    found = from_messages(message for message in messages if message["content"])
    return found if len(turns) > 1 and found else [factory.create_breadcrumb(text, kind="note")]


def from_messages(messages: Iterable[Any]) -> list[Breadcrumb]:
    """Read OpenAI or Anthropic messages, given as plain data."""
    return [_breadcrumb(turn) for turn in _turns(map(wire.read, messages))]


def _turns(messages: Iterable[wire.Said]) -> Iterator[list[wire.Said]]:
    """Group messages, starting anew at each prompt that follows an answer."""
    turn: list[wire.Said] = []
    answered = False
    for said in messages:
        if said.role == "user" and said.text and answered:
            yield [*turn, wire.Said("tool", results=said.results)]
            turn, answered = [], False
        turn.append(said)
        answered = answered or said.role == "assistant"
    if turn:
        yield turn


def _breadcrumb(turn: list[wire.Said]) -> Breadcrumb:
    def spoken(*roles: str) -> str:
        return "\n\n".join(said.text for said in turn if said.role in roles and said.text)

    crumb = Breadcrumb(clock.timestamp(), factory.new_id(), spoken("user"), spoken("assistant"))
    results = {result["id"]: result for said in turn for result in said.results}
    for tool in (tool for said in turn for tool in said.tools):
        outcome = results.get(tool["id"]) or results.get(tool["tool"]) or {"pending": True}
        crumb.tools_called.append(tool | outcome | {"timestamp": crumb.timestamp})
    crumb.files_modified = entries.changes_of(crumb.tools_called)
    if system := spoken("system", "developer"):
        crumb.payload = {"system": system}
    replies = [said for said in turn if said.role == "assistant"]
    crumb.model_used = next((str(said.model) for said in replies if said.model), "unknown")
    time = next((said.time for said in turn if said.time), None)
    if isinstance(time, int | float) and 0 < time < 1e11:
        time = datetime.fromtimestamp(time, UTC).isoformat()
    crumb.original_timestamp = str(time) if time else None
    factory.account(crumb, None, bool(replies), settings.current())
    for said in replies:
        if said.counts:
            model = str(said.model or crumb.model_used)
            cost = costs.list_price(model, said.counts)
            call = {
                "call_id": said.id,
                "model_used": model,
                "token_count": said.counts,
                "cost": cost,
            }
            crumb.calls.append(call)
    return add_up(crumb) if crumb.calls else crumb


def merge_turns(steps: list[Breadcrumb]) -> list[Breadcrumb]:
    """Join the steps of a log into one new breadcrumb for each request, keeping every call's id."""
    turns: list[Breadcrumb] = []
    kept = ("call_id", "model_used", "token_count", "cost", "cost_basis", "usage", "timestamp")
    for step in steps:
        if not turns or step.prompt or step.session_id != turns[-1].session_id:
            turns.append(Breadcrumb(clock.timestamp(), factory.new_id(), step.prompt, usage="none"))
            turns[-1].original_timestamp, turns[-1].session_id = step.timestamp, step.session_id
        turn = turns[-1]
        turn.response = "\n\n".join(filter(None, (turn.response, step.response)))
        turn.tools_called += step.tools_called
        turn.files_modified += step.files_modified
        turn.error = turn.error or step.error
        if step.usage != "none":
            turn.calls.append({name: getattr(step, name) for name in kept})
    return list(map(add_up, turns))


def add_up(crumb: Breadcrumb) -> Breadcrumb:
    """Give a breadcrumb the sum of its calls."""
    calls = crumb.calls
    crumb.token_count = {
        name: sum(call["token_count"].get(name, 0) for call in calls) for name in costs.COUNTS[:4]
    }
    if calls:
        known = [call["cost"] for call in calls if call["cost"] is not None]
        crumb.cost, crumb.model_used = (
            round(sum(known), 9) if known else None,
            calls[-1]["model_used"],
        )
        exact = all(call.get("usage", "reported") == "reported" for call in calls)
        crumb.usage = "reported" if exact else "estimated"
    return crumb
