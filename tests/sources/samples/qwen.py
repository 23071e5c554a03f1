from tests.support import logs


def write(home):
    session = logs.new_uuid()

    def row(kind, text, **fields):
        envelope = {"uuid": logs.new_uuid(), "sessionId": session, "type": kind}
        said = {"timestamp": logs.iso(logs.START), "message": {"parts": [{"text": text}]}}
        return envelope | said | fields

    usage = {"promptTokenCount": 1000, "candidatesTokenCount": 80}
    rows = [row("user", "Hi"), row("assistant", "Hello.", model="qwen3", usageMetadata=usage)]
    logs.write(home / f".qwen/projects/p/chats/{session}.jsonl", rows)
