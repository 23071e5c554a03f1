from tests.support import logs
from tests.support.story import Request, iso, kiln

TOOLS = {
    "write": ("create", "path", "file_text"),
    "edit": ("edit", "path", "old_str", "new_str"),
    "run": ("bash", "command"),
    "delegate": ("task", "prompt"),
}
USAGE = ("inputTokens", "outputTokens", "cacheReadTokens", "cacheWriteTokens", "reasoningTokens")


def row(kind, time, session, **data):
    agent = {"agentId": session.id} if session.parent else {}
    return {"type": kind, "data": data, "id": f"{kind}-{time}", "timestamp": iso(time)} | agent


def tool_rows(session, call, tool, old):
    name, args = tool.named(TOOLS)
    ids = {"toolCallId": f"{call.id}-{tool.id}"}
    yield row("tool.execution_start", call.time, session, toolName=name, arguments=args, **ids)
    if tool.child:
        yield row("subagent.started", call.time, tool.child, agentName="general-purpose", **ids)
        yield from rows_of(tool.child, tool.child.events, old)
    ended = {"success": not tool.failed, "result": {"content": tool.output}}
    if tool.action == "run":
        ended["success"] = True
        ended["result"]["content"] += f"\n<exited with exit code {int(tool.failed)}>"
        ended |= {} if old else {"shellExecution": {"exitCode": int(tool.failed)}}
    yield row("tool.execution_complete", call.time + 300, session, **ended, **ids)


def rows_of(session, events, old):
    for event in events:
        if isinstance(event, Request):
            if not (old and session.parent):
                texts = {"content": event.text, "transformedContent": f"<now/>{event.text}"}
                yield row("user.message", event.time, session, **texts)
            continue
        reply = {"messageId": f"m-{event.id}", "model": event.model, "content": event.text}
        if old:
            reply["outputTokens"] = event.output
        else:
            usage = event.figures(*USAGE, cache_in_input=True)
            usage |= {"model": event.model, "apiCallId": event.id, "duration": 500}
            yield row("session.usage_record", event.time, session, usage=usage)
        yield row("assistant.message", event.time, session, **reply)
        for tool in event.tools:
            yield from tool_rows(session, event, tool, old)


def metrics(events):
    models = {}
    for call in (event for event in events if not isinstance(event, Request)):
        below = [one for tool in call.tools if tool.child for one in tool.child.calls]
        for one in [call, *below]:
            usage = models.setdefault(one.model, {"usage": dict.fromkeys(USAGE, 0)})["usage"]
            for name, figure in one.figures(*USAGE, cache_in_input=True).items():
                usage[name] += figure
    return models


def session_rows(session, old=False):
    """Return a session's rows, with a run for each request."""
    starts = [n for n, event in enumerate(session.events) if isinstance(event, Request)]
    context = {"cwd": str(session.story.project), "branch": "main"}
    rows = []
    for start, end in zip(starts, [*starts[1:], None], strict=True):
        run = session.events[start:end]
        kind, time = (
            ("session.resume", run[0].time) if start else ("session.start", session.started)
        )
        rows.append(row(kind, time, session, sessionId=session.id, context=context))
        rows += rows_of(session, run, old)
        sums = {"modelMetrics": metrics(run if old else session.events[:end])}
        sums |= {} if old else {"accountingSnapshot": {}}
        rows.append(row("session.shutdown", run[-1].time + 900, session, **sums))
    return rows


def path_of(home, session):
    return home / f".copilot/session-state/{session.id}/events.jsonl"


def save(home, story, old=False):
    for session in (one for one in story.sessions if not one.parent):
        logs.write(path_of(home, session), session_rows(session, old))
        workspace = f"name: {session.title}\nuser_named: false\n"
        path_of(home, session).with_name("workspace.yaml").write_text(workspace)


def save_old(home, story):
    save(home, story, old=True)


def write(home):
    save(home, kiln(home))
