from datetime import datetime

from tests.support.story import Request, kiln

FAILURE = """> The LLM did not conform to the edit format.{end}
> # 1 SEARCH/REPLACE block failed to match!

## SearchReplaceNoExactMatch: This SEARCH block failed to exactly match lines in {name}
{block}

The SEARCH section must exactly match an existing block of lines including all white space{end}
"""
END = "  "  # of each of Aider's own lines


def block(old, new):
    return f"<<<<<<< SEARCH\n{old}=======\n{new}>>>>>>> REPLACE"


def text_of(event):
    if isinstance(event, Request):
        return f"\n#### {event.text}{END}\n"
    reply, outcome = f"\n{event.text}\n", ""
    for tool in (tool for tool in event.tools if tool.action != "run"):
        name = tool.args[0].rpartition("/")[2]
        quoted = block(*["", *tool.args[1:]][-2:])
        reply += f"\n{name}\n```python\n{quoted}\n```\n"
        if tool.action == "write":
            outcome += f"> {name}{END}\n> Create new file? (Y)es/(N)o [Yes]: y{END}\n"
        applied = f"> Applied edit to {name}{END}\n"
        outcome += FAILURE.format(end=END, name=name, block=quoted) if tool.failed else applied
    sent = f"{(event.prompt + event.cache_write) / 1000:.1f}k sent"
    cache = f"{event.cache_write} cache write, {event.cache_read / 1000:.1f}k cache hit"
    cost = f"Cost: ${event.dollars} message, $9.00 session.{END}"
    return f"{reply}\n> Tokens: {sent}, {cache}, {event.output} received.\n{cost}\n{outcome}"


def save(home, story):
    history = ""
    for session in story.sessions:
        history += (
            f"\n# aider chat started at {datetime.fromtimestamp(session.started // 1000)}\n\n"
        )
        history += f"> Main model: anthropic/{session.calls[0].model} with diff edit format{END}\n"
        history += "".join(map(text_of, session.events))
    path = story.project / ".aider.chat.history.md"
    path.write_text(history)
    return path


def write(home):
    save(home, kiln(home, delegates=False))
