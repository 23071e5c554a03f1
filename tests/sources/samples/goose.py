import json
from datetime import UTC, datetime

from tests.sources.samples.opencode import connect, insert
from tests.support.story import Request, kiln

PATH = ".local/share/goose/sessions/sessions.db"
TOOLS = {
    "write": ("write", "path", "content"),
    "edit": ("edit", "path", "before", "after"),
    "run": ("shell", "command"),
    "delegate": ("delegate", "instructions"),
}
TABLES = """
    DROP TABLE IF EXISTS messages; DROP TABLE IF EXISTS usage_ledger;
    CREATE TABLE IF NOT EXISTS sessions (
        id TEXT PRIMARY KEY, name, session_type, working_dir, created_at, updated_at,
        parent_session_id, accumulated_input_tokens, accumulated_output_tokens,
        accumulated_cache_read_tokens, accumulated_cache_write_tokens);
    CREATE TABLE messages (
        id INTEGER PRIMARY KEY, message_id, session_id, role, content_json, created_timestamp,
        metadata_json);
    CREATE TABLE usage_ledger (
        id INTEGER PRIMARY KEY, session_id, created_timestamp, model, input_tokens, output_tokens,
        cache_read_tokens, cache_write_tokens, cost, is_compaction)"""
USAGE = ("inputTokens", "outputTokens", "cacheReadTokens", "cacheWriteTokens")


def messages_of(session, event):
    """Yield the role, content and metadata of each row. A reply has a row for each tool."""
    if isinstance(event, Request):
        added = f"Subagent ID: {session.id}\n\n" if session.parent else ""
        yield "user", [{"type": "text", "text": added + event.text}], {"userVisible": True}
        context = [{"type": "text", "text": "<turn-context/>"}]
        yield "user", context, {"userVisible": False, "turnContext": True}
        return
    content = [{"type": "text", "text": event.text}]
    metadata = {"usage": event.figures(*USAGE, cache_in_input=True) | {"elapsedMs": 500}}
    for tool in event.tools:
        name, args = tool.named(TOOLS)
        call = {"status": "success", "value": {"name": name, "arguments": args}}
        yield (
            "assistant",
            [*content, {"type": "toolRequest", "id": tool.id, "toolCall": call}],
            metadata,
        )
        value = {"content": [{"type": "text", "text": tool.output}], "isError": tool.failed}
        value["_meta"] = {"subagent_session_id": tool.child and tool.child.id}
        result = {"status": "success", "value": value}
        yield "user", [{"type": "toolResponse", "id": tool.id, "toolResult": result}], {}
        content, metadata = [], {}
    if content:
        yield "assistant", content, metadata


def add_message(db, session, id_, time, role, content, metadata):
    row = (role, json.dumps(content), time // 1000, json.dumps(metadata))
    insert(db, "messages", None, id_, session.id, *row)


def save(home, story):
    with connect(home / PATH, TABLES) as db, db:
        for session in story.sessions:
            figures = [
                [*call.figures(*USAGE, cache_in_input=True).values()] for call in session.calls
            ]
            created = f"{datetime.fromtimestamp(session.started / 1000, UTC):%F %T}"
            kind, parent = ("sub_agent", session.parent.id) if session.parent else ("user", None)
            described = (session.title, kind, str(story.project), created, created, parent)
            insert(
                db,
                "sessions",
                session.id,
                *described,
                *map(sum, zip([0] * 4, *figures, strict=True)),
            )
            for call, tokens in zip(session.calls, figures, strict=True):
                billed = (call.time // 1000, call.model, *tokens, call.dollars, 0)
                insert(db, "usage_ledger", call.input, session.id, *billed)
            for event in session.events:
                for number, message in enumerate(messages_of(session, event)):
                    add_message(db, session, f"{event.id}-{number}", event.time, *message)
    return home / PATH


def write(home):
    save(home, kiln(home))
