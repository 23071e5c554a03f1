"""The records that every reader yields. Nothing after a reader knows a log format.

The index stores these by position, so a new field goes last, with a default that never changes.
Times are those of ``maestro.clock``. Money is whole nanodollars, so that sums are exact.
"""

from typing import Any, Literal, NamedTuple, TypeVar

from msgspec import Raw, Struct, convert, field, json, structs

NANO = 1_000_000_000

# How directly a file witnessed a call. The lowest rank owns it.
FIRST_HAND = 0
COPY = 1
HEARSAY = 2  # a receipt or an archive: its figures count only when nothing better exists

# How a tool call ended. Copies are merged by taking the highest.
PENDING = 0
SUCCEEDED = 1
FAILED = 2

NodeKind = Literal["session", "chat", "job"]
EdgeKind = Literal["call", "import", "result", "dependency", "log"]


class Notice(Struct, frozen=True, order=True):
    """A warning: something was skipped, missing or in doubt."""

    message: str
    path: str | None = None


class Record(Struct, array_like=True, omit_defaults=True, gc=False):
    """The base of records that the index stores in bulk."""


R = TypeVar("R", bound=Record)


class Node(Record):
    """A session, sub-agent, chat or job, as far as one file describes it."""

    id: str
    source: str
    kind: NodeKind = "session"
    label: str = ""
    agent: str = ""  # the kind of sub-agent, or a session's type
    project: str = ""
    started: int = 0
    ended: int = 0
    parent: str = ""  # who it says started it; the catalog may find a nearer one
    via: str = ""  # the key of the tool call that started it
    entity: str = ""
    status: str = ""
    hidden: bool = False  # counted, but left out of trees and pictures
    absent: bool = False  # known only because another file names it
    secondhand: bool = False  # this file only repeats what the node's own file says
    receipt: bool = False  # a delegate known only from what a tool's output says it cost
    adopts: tuple[str, ...] = ()  # sources whose sessions in its folder and time are its children
    records: int = 0  # breadcrumbs, whether or not they are model calls
    stated: tuple[int, int, int] = (0, 0, 0)  # their input, output and cost, as they are stored
    path: str = ""
    request: str = ""  # the start of the prompt that led to its first call


class Edge(Record):
    """A link that points away from the root: from whoever asked to whoever did the work."""

    start: str
    end: str  # empty for a delegation whose agent the log does not name
    kind: EdgeKind = "call"
    time: int = 0
    via: str = ""  # the key of the delegating tool call
    label: str = ""
    agent: str = ""
    task: str = ""  # what was asked
    until: int = 0  # a fork takes over only what happened up to this time
    borrowed: bool = False  # the start took the work over and did not cause it
    inferred: bool = False
    refused: bool = False  # the delegation failed before any agent started


class Step(Record):
    """One model call. The token figures are disjoint, and output includes reasoning."""

    key: str
    node: str
    time: int
    model: str
    branch: str = ""
    position: int = 0  # the number of its record in the file, from 1
    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0
    cache_write_1h: int = 0  # the part of cache_write that is kept for an hour
    estimated: bool = False  # the tokens are an estimate or a lower bound
    cost: int | None = None
    basis: str = ""  # of the cost: list, logged (by the agent), stored, or off (never priced)
    rank: int = FIRST_HAND
    origin: str = ""  # for a copy, the node it names as the producer
    inferred: bool = False  # the key comes from content, for want of an id

    @property
    def total(self) -> int:
        """Return all tokens of the call."""
        return self.input + self.output + self.cache_read + self.cache_write

    def complete(self, other: "Step") -> None:
        """Take the usage of another sighting of this call, if that one is further along."""
        gain = other.total - self.total
        if gain > 0 or (gain == 0 and self.estimated and not other.estimated):
            self.input, self.output, self.estimated = other.input, other.output, other.estimated
            self.cache_read, self.cache_write = other.cache_read, other.cache_write
            self.cache_write_1h = other.cache_write_1h
            self.cost, self.basis = other.cost, other.basis


class Exchange(Struct):
    """What went into a tool and what came out."""

    id: str = ""  # as the log has it
    step: str = ""  # the key of the call that asked for it
    args: Any = None
    result: Any = None
    error: str = ""
    exit_status: int | None = None


class ToolCall(Record):
    """A tool call, paired with its result."""

    key: str
    node: str
    time: int
    model: str
    branch: str
    position: int
    name: str
    status: int = PENDING
    result_position: int = 0
    rank: int = FIRST_HAND
    origin: str = ""
    text: Any = None  # an Exchange, in a reading with text

    @property
    def exchange(self) -> Exchange:
        """Return the arguments and the result, which are empty unless the text was read."""
        return self.text or Exchange()


class Hunk(Record):
    """A run of diff lines, each led by a space, ``+`` or ``-``."""

    lines: list[str]
    start: int | None = None  # first line in the old file, where the log gives it


class Edit(Struct):
    """What an edit did, in as many of these forms as the log gives."""

    hunks: list[Hunk] = []
    before: str | None = None
    after: str | None = None
    replacements: list[tuple[str, str, bool]] = []  # old, new, everywhere; may split lines


class FileChange(Record):
    """A successful edit. One that no tool call made has a ``tool`` that starts with ``~``."""

    tool: str
    node: str
    time: int
    path: str
    operation: str  # create, modify or delete
    start: int = 0  # the records from start to position are enough to read it again
    position: int = 0
    moved_from: str = ""
    edit: Edit | None = None  # in a reading with text

    @property
    def observed(self) -> bool:
        """Tell whether it was only seen in a work tree, so that anyone may have made it."""
        return self.tool.startswith("~~")


class Prompt(Record):
    """A request made of a node, by a person or by the agent above it."""

    node: str
    time: int
    position: int
    text: str


class Bill(Record):
    """An agent's own running total for one model, sub-agents included."""

    node: str
    run: int  # when the count began; forks carry on their parent's
    time: int
    model: str
    input: int
    output: int
    cache_read: int
    cache_write: int
    cost: int | None = None


class Message(Struct):
    """One entry of a transcript. Only a reading with text yields these."""

    node: str
    role: str  # user, assistant, thinking, system, error, function_call[_output], or a chat's own
    text: str
    time: int = 0
    step: str = ""
    tool: str = ""
    meta: dict[str, Any] | None = None


class Facts(Struct, omit_defaults=True):
    """All that one file says, before it is compared with any other."""

    nodes: dict[str, Node] = {}
    edges: list[Edge] = []
    steps: dict[str, Step] = {}
    tools: dict[str, ToolCall] = {}
    changes: list[FileChange] = []
    prompts: list[Prompt] = []
    bills: list[Bill] = []
    holds: list[tuple[str, str]] = []  # node and key of each copy that carries no figures
    messages: list[Message] = []
    literal: dict[str, list[tuple[str, str]]] = {}  # of chats that Scout-AI reads otherwise
    notices: list[str] = []
    unknown: dict[str, int] = {}  # record types that the reader does not know
    began: int = 0  # the first time in the file, which for a fork may be later than its copies
    offset: int = 0  # where reading goes on
    records: int = 0  # how many lie before that
    marks: list[tuple[int, int]] = []  # earlier pairs of records and offset, to read a part from
    checksum: int = 0  # of the bytes at the start and before the offset
    state: bytes = b""  # whatever else the reader needs to go on


class Copy(Record):
    """A sighting of a call or tool call that is counted elsewhere."""

    key: str
    node: str
    owner: str
    position: int = 0


class Outline(Struct, array_like=True):
    """The part of the graph that one file describes."""

    path: str = ""
    source: str = ""
    present: bool = True  # the file still exists
    nodes: list[Node] = []
    edges: list[Edge] = []
    notices: list[str] = []
    began: int = 0


class Ledger(Struct, array_like=True):
    """What is counted in one file, credited to its owners and priced, and what is only copied."""

    steps: list[Step] = []
    tools: list[ToolCall] = []
    changes: list[FileChange] = []
    prompts: list[Prompt] = []
    copies: list[Copy] = []
    marks: list[tuple[int, int]] = []


class Edits(Struct, array_like=True):
    """A ledger, read only as far as is needed to find its edits in the file."""

    steps: Raw
    tools: Raw
    changes: list[FileChange]
    prompts: Raw
    copies: Raw
    marks: list[tuple[int, int]]


class Tally(NamedTuple):
    """Sums over distinct calls and tool calls."""

    calls: int = 0
    input: int = 0
    cache_read: int = 0
    cache_write: int = 0
    output: int = 0
    cost: int = 0
    unpriced_calls: int = 0
    estimated_calls: int = 0
    logged_cost_calls: int = 0
    tool_calls: int = 0
    tool_failures: int = 0


class Bucket(NamedTuple):
    """The sums of one node, model and branch in one quarter of an hour."""

    node: str
    quarter: int
    model: str
    branch: str
    tally: Tally
    user: str = ""  # in a team's database


class Report(Struct, kw_only=True):
    """The base of every answer that a command gives."""

    schema: int = 1
    warnings: list[Notice] = field(default_factory=list)


def as_text(value: Any) -> str:
    """Return a string as it is, None as nothing, and anything else as JSON."""
    if value is None or isinstance(value, str):
        return value or ""
    return json.encode(value).decode()


def named(record: Node | Edge) -> dict[str, Any]:
    """Return a record by its field names, without the empty ones, for formats that others read."""
    fields = structs.asdict(record)
    return {name: value for name, value in fields.items() if value and value != (0, 0, 0)}


def from_named(blank: R, fields: dict[str, Any]) -> R:
    """Return a record like a blank one, with some fields given by name.

    Raises:
        msgspec.ValidationError: A field is of the wrong type.
    """
    values = [fields.get(name, getattr(blank, name)) for name in blank.__struct_fields__]
    return convert(values, type(blank))
