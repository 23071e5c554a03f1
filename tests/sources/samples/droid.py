from tests.support import logs
from tests.support.story import Request, iso, kiln, tool_uses, write_json

TOOLS = {
    "write": ("Create", "file_path", "content"),
    "edit": ("Edit", "file_path", "old_str", "new_str"),
    "run": ("Execute", "command"),
}
USAGE = ("inputTokens", "outputTokens", "cacheReadTokens", "cacheCreationTokens", "thinkingTokens")


def row(id_, time, role, content, **more):
    message = {"role": role, "content": content} | more
    return {"type": "message", "id": id_, "timestamp": iso(time), "message": message}


def rows_of(event):
    if isinstance(event, Request):
        yield row(f"context-{event.id}", event.time, "user", "The date", visibility="llm_only")
        yield row(event.id, event.time, "user", [{"type": "text", "text": event.text}])
        return
    yield row(event.id, event.time, "assistant", tool_uses(event, TOOLS), modelId="custom:My-Own-0")
    for tool in event.tools:
        result = {"type": "tool_result", "tool_use_id": tool.id, "is_error": tool.failed}
        yield row(f"{event.id}-r", event.time + 300, "user", [result | {"content": tool.output}])


def path_of(home, session):
    return home / f".factory/sessions/-project/{session.id}.jsonl"


def save(home, story):
    custom = {"displayName": "My Own", "model": "claude-sonnet-4-5"}
    write_json(home / ".factory/settings.json", {"customModels": [custom]})
    for session in story.sessions:
        rows = [list(rows_of(event)) for event in session.events]
        header = {"type": "session_start", "id": session.id, "title": session.title}
        header["cwd"] = str(story.project)
        if session.origin:
            header["parent"] = session.origin.id
            header["forkedAtMessageId"] = rows[session.copied - 1][-1]["id"]
        path = path_of(home, session)
        logs.write(path, sum(rows, [header]))
        total = {name: sum(call.figures(*USAGE)[name] for call in session.calls) for name in USAGE}
        settings = {"tokenUsage": total, "inclusiveTokenUsage": total, "lastCallTokenUsage": total}
        write_json(path.with_suffix(".settings.json"), settings)
        write_json(path.with_suffix(".settings.json.bak"), settings)


def write(home):
    save(home, kiln(home, delegates=False))
