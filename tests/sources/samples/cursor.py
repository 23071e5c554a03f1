import re

from tests.support import logs
from tests.support.story import Request, kiln, tool_uses

TOOLS = {
    "write": ("Write", "path", "contents"),
    "edit": ("StrReplace", "path", "old_string", "new_string"),
    "run": ("Shell", "command"),
    "delegate": ("Task", "prompt"),
}


def row_of(event):
    if isinstance(event, Request):
        text = f"<timestamp/>\n<user_query>\n{event.text}\n</user_query>"
        return {"role": "user", "message": {"content": [{"type": "text", "text": text}]}}
    blocks = [{k: v for k, v in block.items() if k != "id"} for block in tool_uses(event, TOOLS)]
    return {"role": "assistant", "message": {"content": blocks}}


def path_of(home, session):
    project = re.sub(r"\W+", "-", str(session.story.project)).strip("-")
    return home / f".cursor/projects/{project}/agent-transcripts/{session.id}/{session.id}.jsonl"


def save(home, story):
    for session in story.sessions:
        ended = {"type": "turn_ended", "status": "success"}
        logs.write(path_of(home, session), [*map(row_of, session.events), ended])


def write(home):
    save(home, kiln(home))
