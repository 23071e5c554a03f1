from tests.support import logs
from tests.support.story import Request, iso, kiln

TOOLS = {
    "write": ("write", "path", "content"),
    "edit": ("edit", "path", "oldText", "newText"),
    "run": ("bash", "command"),
}
USAGE = ("input", "output", "cacheRead", "cacheWrite", "reasoning")


def row(time, **message):
    return {"type": "message", "id": "0a0a0a0a", "timestamp": iso(time), "message": message}


def rows_of(event):
    if isinstance(event, Request):
        return [row(event.time, role="user", content=[{"type": "text", "text": event.text}])]
    content, results = [{"type": "text", "text": event.text}], []
    for tool in event.tools:
        name, args = tool.named(TOOLS)
        if name == "edit":
            args = {"path": args.pop("path").rpartition("/")[2], "edits": [args]}
        content.append({"type": "toolCall", "id": tool.id, "name": name, "arguments": args})
        ended = {"content": [{"type": "text", "text": tool.output}], "isError": tool.failed}
        results.append(row(event.time + 300, role="toolResult", toolCallId=tool.id, **ended))
    usage = event.figures(*USAGE) | {"cost": {"total": event.dollars}}
    reply = {"content": content, "model": event.model, "usage": usage, "durationMs": 500}
    return [row(event.time, role="assistant", **reply), *results]


def session_rows(session):
    header = {"type": "session", "id": session.id, "timestamp": iso(session.started)}
    header["cwd"] = str(session.story.project)
    header |= {"parentSession": f"/then_{session.origin.id}.jsonl"} if session.origin else {}
    named = [{"type": "session_info", "id": "1", "name": session.title}] if session.title else []
    return [header, *named, *(one for event in session.events for one in rows_of(event))]


def path_of(home, session):
    return home / f".pi/agent/sessions/--project--/then_{session.id}.jsonl"


def save(home, story):
    for session in story.sessions:
        logs.write(path_of(home, session), session_rows(session))


def write(home):
    save(home, kiln(home, delegates=False))
