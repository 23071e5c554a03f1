import json

from tests.support.story import Request, iso, kiln, tool_uses, write_json

TOOLS = {
    "write": ("editor", "path", "new_text"),
    "edit": ("editor", "path", "old_text", "new_text"),
    "run": ("run_commands", "commands"),
    "delegate": ("spawn_agent", "task"),
}
TAGS = {
    "write": "<write_to_file>\n<path>{}</path>\n<content>\n{}</content>\n</write_to_file>",
    "edit": "<replace_in_file>\n<path>{}</path>\n<diff>\n------- SEARCH\n{}=======\n{}"
    "+++++++ REPLACE\n</diff>\n</replace_in_file>",
    "run": "<execute_command>\n<command>{}</command>\n</execute_command>",
}
USAGE = ("inputTokens", "outputTokens", "cacheReadTokens", "cacheWriteTokens")
TASK_USAGE = ("tokensIn", "tokensOut", "cacheReads", "cacheWrites")


def messages_of(session, event):
    if isinstance(event, Request):
        text = event.text if session.parent else f'<user_input mode="act">{event.text}</user_input>'
        yield {"role": "user", "ts": event.time, "content": [{"type": "text", "text": text}]}
        return
    metrics = event.figures(*USAGE, cache_in_input=True) | {"cost": event.dollars}
    reply = {"id": event.id, "role": "assistant", "ts": event.time, "metrics": metrics}
    yield reply | {"modelInfo": {"id": event.model}, "content": tool_uses(event, TOOLS)}
    for tool in event.tools:
        said = "File created successfully" if tool.action == "write" else tool.output
        told = {"result": said, "success": not tool.failed, "usage": metrics}
        content = (
            [{"result": "ok", "success": True}, told] if tool.action == "run" else json.dumps(told)
        )
        result = {"type": "tool_result", "tool_use_id": tool.id, "content": content}
        yield {"role": "user", "ts": event.time + 300, "content": [result]}


def save(home, story):
    for session in story.sessions:
        top = (session.parent or session).id
        folder = home / ".cline/data/sessions" / top
        messages = [one for event in session.events for one in messages_of(session, event)]
        if session.parent:
            document = {"origin": {"parentThreadId": top}, "messages": messages}
            write_json(folder / f"agent_{session.id}.messages.json", document)
            continue
        write_json(folder / f"{top}.messages.json", {"sessionId": top, "messages": messages})
        manifest = {"cwd": str(story.project), "started_at": iso(session.started)}
        write_json(folder / f"{top}.json", manifest | {"metadata": {"title": session.title}})


def texts(role, *said):
    return {"role": role, "content": [{"type": "text", "text": text} for text in said]}


def task_files(session, provider):
    """Return what the user saw and what the model saw. The history has no times, as of old."""
    events, history = [], []
    details = f"# Current Working Directory ({session.story.project}) Files"
    for event in session.events:
        if isinstance(event, Request):
            kind = "user_feedback" if events else "task"
            events.append({"ts": event.time, "type": "say", "say": kind, "text": event.text})
            history.append(texts("user", f"<task>\n{event.text}\n</task>", details))
            continue
        figures = event.figures(*TASK_USAGE, cache_in_input=provider == "openai")
        call = {"ts": event.time, "type": "say", "say": "api_req_started"}
        call["modelInfo"] = {"modelId": event.model, "providerId": provider}
        events.append(call | {"text": json.dumps(figures | {"cost": event.dollars})})
        if not event.tools:
            said = f"<attempt_completion>\n<result>{event.text}</result>\n</attempt_completion>"
            history.append(texts("assistant", said))
        for tool in event.tools:
            tagged = TAGS[tool.action].format(*tool.args)
            history.append(texts("assistant", f"{event.text}\n{tagged}"))
            head = f"[{tagged[1:].partition('>')[0]} for '{tool.args[0]}'] Result:\n"
            failure = (
                "Command failed with exit code 1."
                if tool.action == "run"
                else "The tool execution failed"
            )
            first = f"{head}{failure}\n{tool.output}" if tool.failed else head + tool.output
            history.append(texts("user", first, *[head + "(nothing)"] * tool.failed))
    return events, history


def save_tasks(home, story, store=".cline/data", provider="openai"):
    for session in story.sessions:
        events, history = task_files(session, provider)
        write_json(home / store / f"tasks/{session.id}/ui_messages.json", events)
        write_json(home / store / f"tasks/{session.id}/api_conversation_history.json", history)
    listed = [
        {"id": session.id, "task": session.title, "tokensIn": 1} for session in story.sessions
    ]
    write_json(home / store / "state/taskHistory.json", listed)


def write(home):
    save(home, kiln(home))
    save_tasks(home, kiln(home, delegates=False))
