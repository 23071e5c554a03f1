from tests.support import logs
from tests.support.story import Request, kiln, write_json

TOOLS = {
    "write": ("Write", "path", "content"),
    "edit": ("Edit", "path", "old_string", "new_string"),
    "run": ("Bash", "command"),
    "delegate": ("Agent", "prompt"),
}
USAGE = ("inputOther", "output", "inputCacheRead", "inputCacheCreation")


def loop(time, kind, **event):
    return {"type": "context.append_loop_event", "time": time, "event": {"type": kind} | event}


def rows_of(session, event):
    time = event.time
    if isinstance(event, Request):
        origin = {"kind": "system_trigger" if session.parent else "user"}
        said = [{"type": "text", "text": event.text}]
        yield {"type": "turn.prompt", "time": time, "input": said, "origin": origin}
        injected = {"role": "user", "content": "A reminder", "origin": {"kind": "injection"}}
        yield {"type": "context.append_message", "time": time, "message": injected}
        return
    usage = event.figures(*USAGE)
    yield loop(time, "step.begin", uuid=event.id)
    yield {"type": "llm.request", "time": time, "model": event.model}
    yield {"type": "usage.record", "time": time, "model": "alias", "usage": usage}
    yield loop(time, "content.part", part={"type": "text", "text": event.text})
    for tool in event.tools:
        name, args = tool.named(TOOLS)
        yield loop(time, "tool.call", toolCallId=tool.id, name=name, args=args)
        if tool.child:
            agent = {"subagentId": f"agent-{session.children.index(tool.child)}", "time": time}
            yield {"type": "subagent.spawned", "parentToolCallId": tool.id} | agent
            yield {"type": "subagent.completed", "usage": usage} | agent
        result = {"output": tool.output, "isError": tool.failed, "durationMs": 300}
        yield loop(time + 300, "tool.result", toolCallId=tool.id, result=result)
    yield loop(time + 900, "step.end", uuid=event.id, usage=usage, llmStreamDurationMs=500)


def session_rows(session):
    rows = [list(rows_of(session, event)) for event in session.events]
    if session.origin:
        rows.insert(session.copied, [{"type": "forked", "time": session.started}])
    return [row for some in rows for row in some]


def folder_of(home, session):
    return home / f".kimi-code/sessions/wd_project/session_{session.id}"


def save(home, story):
    for session in (one for one in story.sessions if not one.parent):
        folder = folder_of(home, session)
        state = {"cwd": str(story.project), "createdAt": session.started, "title": session.title}
        write_json(folder / "state.json", state)
        logs.write(folder / "agents/main/wire.jsonl", session_rows(session))
        for number, child in enumerate(session.children):
            mark = [] if child.parent is session else [{"type": "forked", "time": session.started}]
            logs.write(folder / f"agents/agent-{number}/wire.jsonl", session_rows(child) + mark)


def write(home):
    save(home, kiln(home))
