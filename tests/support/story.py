"""Sample work, in no agent's format. Each ``tests.sources.samples`` module can save it as its own."""

from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

from maestro import sources
from tests.support import logs

MODEL = "claude-sonnet-4-5"
LOCAL_MODEL = "kiln-coder"  # which no price list has
CONES = "SIX = 1222\nTEN = 1285\n"
RAMP = "def ramp(hours):\n    return 60 * hours\n"


@dataclass
class Tool:
    action: str  # write, edit, run or delegate
    args: tuple  # path and content; path, old and new; command; task
    failed: bool = False
    output: str = "Done."
    child: "Session | None" = None
    id: str = "call_0"  # as some providers name the first of every reply

    def named(self, table):
        """Return its name and arguments, given each action's name and those of its arguments."""
        name, *keys = table[self.action]
        return name, dict(zip(keys, self.args, strict=True))


@dataclass
class Request:
    text: str
    time: int
    id: str = field(default_factory=logs.new_uuid)


@dataclass
class Call:
    text: str
    time: int
    model: str
    tools: list[Tool]
    input: int
    output: int
    cache_read: int = 3000
    cache_write: int = 200
    reasoning: int = 10
    dollars: float = 0.25
    id: str = field(default_factory=logs.new_uuid)

    @property
    def prompt(self):
        return self.input + self.cache_read + self.cache_write

    def figures(self, *names, cache_in_input=False):
        first = self.prompt if cache_in_input else self.input
        values = (first, self.output, self.cache_read, self.cache_write, self.reasoning)
        return dict(zip(names, values, strict=False))


class Session:
    def __init__(self, story, parent=None, origin=None):
        self.story, self.parent, self.origin = story, parent, origin
        self.id, self.started, self.title = logs.new_uuid(), story.tick(), ""
        self.events = list(origin.events) if origin else []
        self.copied = len(self.events)
        story.sessions.append(self)

    @property
    def calls(self):
        """Return the calls that it made itself."""
        return [event for event in self.events[self.copied :] if isinstance(event, Call)]

    @property
    def children(self):
        calls = (event for event in self.events if isinstance(event, Call))
        return [tool.child for call in calls for tool in call.tools if tool.child]

    def ask(self, text):
        self.events.append(Request(text, self.story.tick()))
        return self

    def reply(self, text="Done.", *tools, model=MODEL):
        for number, tool in enumerate(tools):
            tool.id = f"call_{number}"
        size = next(self.story.sizes)
        self.events.append(Call(text, self.story.tick(), model, list(tools), 100 + size, 50 + size))
        return self

    def write(self, name, content):
        path = self.story.project / name
        path.write_text(content)
        return self.reply("Writing it.", Tool("write", (str(path), content)))

    def edit(self, name, old, new):
        path = self.story.project / name
        failed = old not in path.read_text()
        path.write_text(path.read_text().replace(old, new))
        tool = Tool("edit", (str(path), old, new), failed, "No match." if failed else "Edited.")
        return self.reply("Changing it.", tool)

    def run(self, command, failed=False):
        output = "ImportError: No module named glaze" if failed else "Error: none. All passed."
        return self.reply("Checking.", Tool("run", (command,), failed, output))

    def delegate(self, task):
        self.reply("Asking for help.", tool := Tool("delegate", (task,)))
        tool.child = Session(self.story, parent=self).ask(task)
        return tool.child

    def fork(self):
        return Session(self.story, origin=self)


class Story:
    def __init__(self, home, start=logs.START, pace=2000):
        self.project = Path(home) / "project"
        self.sessions, self.sizes = [], count()
        self._times = count(int(start * 1000), pace)

    def tick(self):
        return next(self._times)

    def session(self):
        return Session(self)

    def bill(self):
        calls = [call for session in self.sessions for call in session.calls]
        tools = [tool for call in calls for tool in call.tools]
        kinds = ("input", "output", "cache_read", "cache_write")
        return {kind: sum(getattr(call, kind) for call in calls) for kind in kinds} | {
            "calls": len(calls),
            "tool_calls": len(tools),
            "tool_failures": sum(tool.failed for tool in tools),
        }


def kiln(home, delegates=True):
    """Return one session with two requests, two failures and, if wanted, a sub-agent."""
    story = Story(home)
    session = story.session().ask("Add a cone table")
    session.title = "Cone table"
    session.write("cones.py", CONES).run("pytest -q", failed=True).run("ruff check")
    if delegates:
        session.delegate("Write the ramp").write("ramp.py", RAMP).reply()
    session.reply("The pyrometer agrees.").ask("Correct cone ten")
    session.edit("cones.py", "ELEVEN = 0\n", "").edit("cones.py", "TEN = 1285\n", "TEN = 1305\n")
    session.reply()
    return story


def iso(milliseconds):
    return logs.iso(milliseconds / 1000)


def tool_uses(call, table):
    """Return a reply as Anthropic's API gives it."""
    uses = [(tool.id, *tool.named(table)) for tool in call.tools]
    blocks = [
        {"type": "tool_use", "id": id_, "name": name, "input": args} for id_, name, args in uses
    ]
    return [{"type": "text", "text": call.text}, *blocks]


def write_json(path, value):
    return logs.write(path, [value])


def scanned(text=False):
    """Return the facts of every unit on the machine, with their text if that is wanted."""
    units = sources.discover([])
    return [sources.read(unit) if text else sources.scan(unit, None) for unit in units]
