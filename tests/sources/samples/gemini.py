from tests.support import logs


def write(home):
    def message(kind, **fields):
        return {"id": logs.new_uuid(), "timestamp": logs.iso(logs.START), "type": kind} | fields

    edit = {"id": "1", "name": "write_file", "status": "success"}
    edit["args"] = {"file_path": "/work/shop/notes.md", "content": "Notes"}
    tokens = {"input": 1000, "output": 50, "thoughts": 7}
    rows = [
        {"sessionId": logs.new_uuid(), "projectHash": "x"},
        message("user", content="Add notes"),
        message("gemini", content="Done.", model="gemini-2.5-pro", tokens=tokens, toolCalls=[edit]),
    ]
    logs.write(home / ".gemini/tmp/shop/chats/session-1.jsonl", rows)
