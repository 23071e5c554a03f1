from tests.support.story import Request, iso, kiln, tool_uses, write_json

TOOLS = {
    "write": ("create_file", "path", "content"),
    "edit": ("edit_file", "path", "old_str", "new_str"),
    "run": ("Bash", "cmd"),
}
USAGE = ("inputTokens", "outputTokens", "cacheReadInputTokens", "cacheCreationInputTokens")


def run_of(tool):
    if tool.action == "run":
        return {"status": "done", "result": {"output": tool.output, "exitCode": int(tool.failed)}}
    if tool.failed:
        return {"status": "error", "error": {"message": tool.output}}
    return {"status": "done", "result": tool.output}


def messages_of(event):
    if isinstance(event, Request):
        content = [{"type": "text", "text": event.text}]
        yield {"role": "user", "content": content, "meta": {"sentAt": event.time}}
        return
    usage = event.figures(*USAGE) | {"model": event.model, "timestamp": iso(event.time)}
    yield {"role": "assistant", "content": tool_uses(event, TOOLS), "usage": usage}
    for tool in event.tools:
        result = {"type": "tool_result", "toolUseID": tool.id, "run": run_of(tool)}
        yield {"role": "user", "content": [result]}


def path_of(home, session):
    return home / f".local/share/amp/threads/T-{session.id}.json"


def save(home, story):
    for session in story.sessions:
        messages = [message for event in session.events for message in messages_of(event)]
        thread = {"id": f"T-{session.id}", "title": session.title, "created": session.started}
        thread["messages"] = [one | {"messageId": n} for n, one in enumerate(messages)]
        tree = {"uri": story.project.as_uri(), "repository": {"ref": "refs/heads/main"}}
        thread["env"] = {"initial": {"trees": [tree]}}
        thread["~debug"] = {"lastInferenceUsage": {"inputTokens": 7, "outputTokens": 7}}
        write_json(path_of(home, session), thread)


def write(home):
    save(home, kiln(home, delegates=False))
