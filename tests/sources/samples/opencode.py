import json
import sqlite3
from contextlib import closing
from itertools import count

from tests.support.story import Request, kiln, write_json

FOLDER = ".local/share/opencode"
TOOLS = {
    "write": ("write", "filePath", "content"),
    "edit": ("edit", "filePath", "oldString", "newString"),
    "run": ("bash", "command"),
    "delegate": ("task", "prompt"),
}
TOOLS_2 = TOOLS | {
    "write": ("write", "path", "content"),
    "run": ("shell", "command"),
    "delegate": ("subagent", "prompt"),
}
TABLES = """
    CREATE TABLE IF NOT EXISTS credential (secret);
    CREATE TABLE IF NOT EXISTS session (
        id TEXT PRIMARY KEY, parent_id, directory, title, time_created, time_updated);
    CREATE TABLE IF NOT EXISTS message (
        id TEXT PRIMARY KEY, session_id TEXT, time_created, time_updated, data TEXT);
    CREATE TABLE IF NOT EXISTS part (
        id TEXT PRIMARY KEY, message_id TEXT, session_id TEXT, time_created, time_updated, data TEXT);
    CREATE INDEX IF NOT EXISTS message_session ON message (session_id, time_created, id);
    CREATE INDEX IF NOT EXISTS part_message ON part (message_id, id);
    CREATE INDEX IF NOT EXISTS part_session ON part (session_id);
    CREATE TABLE IF NOT EXISTS session_message (
        id TEXT PRIMARY KEY, session_id, type, seq, time_updated, data)"""
TABLES_2 = """
    CREATE TABLE IF NOT EXISTS session_v2 (
        id TEXT PRIMARY KEY, parent_id, directory, title, time_created, time_updated,
        fork_session_id, cost, tokens_input, tokens_output, tokens_reasoning, tokens_cache_read,
        tokens_cache_write);
    CREATE TABLE IF NOT EXISTS session_message (
        id TEXT PRIMARY KEY, session_id, type, seq, time_updated, data)"""


def node(session):
    return session and f"ses_{session.id}"


def connect(path, tables):
    path.parent.mkdir(parents=True, exist_ok=True)
    db = sqlite3.connect(path)
    db.executescript(f"PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF; {tables}")
    return closing(db)


def insert(db, table, *row):
    db.execute(f"INSERT OR REPLACE INTO {table} VALUES ({', '.join('?' * len(row))})", row)


def tokens(call, reasoning_inside=False):
    output = call.output if reasoning_inside else call.output - call.reasoning
    cache = {"read": call.cache_read, "write": call.cache_write}
    return {"input": call.input, "output": output, "reasoning": call.reasoning, "cache": cache}


def tool_state(tool, args, child_key):
    if tool.failed and tool.action != "run":
        return {"status": "error", "input": args, "error": tool.output}
    metadata = {"exit": int(tool.failed)} if tool.action == "run" else {}
    return {
        "status": "completed",
        "input": args,
        "metadata": metadata | {child_key: node(tool.child)},
    }


def message_and_parts(event, reasoning_inside=False):
    if isinstance(event, Request):
        return {"role": "user", "time": {"created": event.time}}, [
            {"type": "text", "text": event.text}
        ]
    figures = tokens(event, reasoning_inside) | {"total": event.prompt + event.output}
    usage = {"tokens": figures, "cost": event.dollars}
    parts = [{"type": "step-start"}, {"type": "text", "text": event.text}]
    for tool in event.tools:
        name, args = tool.named(TOOLS)
        state = tool_state(tool, args, "sessionId") | {"output": tool.output}
        state["time"] = {"start": event.time + 500, "end": event.time + 800}
        parts.append({"type": "tool", "tool": name, "callID": tool.id, "state": state})
    times = {"created": event.time, "completed": event.time + 900}
    message = {
        "role": "assistant",
        "modelID": event.model,
        "providerID": "anthropic",
        "time": times,
    } | usage
    return message, [*parts, {"type": "step-finish"} | usage]


def session_row(session):
    title = session.title or "New session - 2026-05-04T09:00:00.000Z"
    described = (node(session.parent), str(session.story.project), title)
    return node(session), *described, session.started, session.started


def save(home, story, path=f"{FOLDER}/opencode.db"):
    with connect(home / path, TABLES) as db, db:
        for session in story.sessions:
            insert(db, "session", *session_row(session))
            for number, event in enumerate(session.events):
                id_, (message, parts) = f"msg_{session.id}_{number:05}", message_and_parts(event)
                times = (event.time, event.time)
                insert(db, "message", id_, node(session), *times, json.dumps(message))
                for at, part in enumerate(parts):
                    if not db.execute(
                        "SELECT 1 FROM part WHERE id = ?", (f"{id_}_{at}",)
                    ).fetchone():
                        insert(
                            db, "part", f"{id_}_{at}", id_, node(session), *times, json.dumps(part)
                        )
    return home / path


def save_files(home, story):
    storage = home / FOLDER / "storage"
    for session in story.sessions:
        id_, parent, folder, title, created, _ = session_row(session)
        described = {"parentID": parent, "directory": folder, "title": title}
        write_json(
            storage / f"session/global/{id_}.json", described | {"time": {"created": created}}
        )
        for number, event in enumerate(session.events):
            name = f"msg_{session.id}_{number:05}"
            message, parts = message_and_parts(event, reasoning_inside=True)
            write_json(storage / f"message/{id_}/{name}.json", message)
            for at, part in enumerate(parts):
                write_json(storage / f"part/{name}/prt_{at}.json", part)


def row_2(session, event):
    if isinstance(event, Request):
        added = "You are a subagent spawned by another session.\n" if session.parent else ""
        return "user", {"time": {"created": event.time}, "text": added + event.text}
    content = [{"type": "text", "text": event.text}]
    for tool in event.tools:
        name, args = tool.named(TOOLS_2)
        state = tool_state(tool, args, "sessionID")
        state["content"] = [{"type": "text", "text": tool.output}]
        times = {"created": event.time + 500, "completed": event.time + 800}
        content.append({"type": "tool", "id": tool.id, "name": name, "state": state, "time": times})
    times = {"created": event.time, "streamed": event.time + 500, "completed": event.time + 900}
    reply = {"time": times, "model": {"id": event.model}, "content": content}
    return "assistant", reply | {"tokens": tokens(event), "cost": event.dollars}


def save_version_2(home, story):
    with connect(home / FOLDER / "opencode.db", TABLES_2) as db, db:
        for session in story.sessions:
            own = [
                (
                    c.dollars,
                    c.input,
                    c.output - c.reasoning,
                    c.reasoning,
                    c.cache_read,
                    c.cache_write,
                )
                for c in session.calls
            ]
            sums = map(sum, zip([0] * 6, *own, strict=True))
            insert(db, "session_v2", *session_row(session), node(session.origin), *sums)
            for seq, event in zip(count(), session.events):
                id_ = f"msg_{session.id}_{seq}" if seq < session.copied else f"msg_{event.id}"
                kind, data = row_2(session, event)
                insert(db, "session_message", id_, node(session), kind, seq, 0, json.dumps(data))
    return home / FOLDER / "opencode.db"


def write(home):
    save(home, kiln(home))
