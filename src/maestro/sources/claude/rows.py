"""The parts of Claude Code's records that Maestro reads. The rest is skipped unparsed."""

import re
from typing import Any

from msgspec import Raw, Struct

from maestro.model import Edit, Hunk, Step
from maestro.sources.formats import patches
from maestro.sources.formats.line_reader import Count
from maestro.sources.formats.lines import loads

READ = frozenset(("user", "assistant", "progress", "attachment", "system", "cost-state"))
IGNORED = frozenset(
    """summary file-history-snapshot queue-operation last-prompt ai-title custom-title tag mode
    permission-mode pr-link agent-name agent-color agent-setting tools-used atis-latch call-started
    api-request api-request-shape api-request-blob api-request-route worktree-state""".split()  # noqa: SIM905
)
_NOT_TYPED = (
    "<local-command-",
    "<bash-",
    "<task-notification",
    "<user-prompt-submit-hook",
    "[Request interrupted",
    "Caveat: The messages below",
)
_CONTEXT = ("<system-reminder>", "<ide_opened_file>", "<ide_selection>")
_NOTHING = Raw(b"null")


class CacheWrites(Struct, gc=False):
    """The split of cache writes by lifetime."""

    ephemeral_1h_input_tokens: Count = 0


class Usage(Struct, gc=False):
    """The tokens of a response, or of one of its iterations."""

    input_tokens: Count = 0
    output_tokens: Count = 0
    cache_read_input_tokens: Count = 0
    cache_creation_input_tokens: Count = 0
    cache_creation: CacheWrites | None = None
    iterations: "tuple[Usage, ...] | None" = None
    type: str = ""
    model: str | None = None


class Block(Struct, gc=False):
    """One block of a message's content."""

    type: str = ""
    id: str = ""
    name: str = ""
    tool_use_id: str = ""
    is_error: bool | None = False
    input: Raw = _NOTHING
    text: Raw = _NOTHING
    thinking: Raw = _NOTHING
    content: Raw = _NOTHING


class Body(Struct, gc=False):
    """An API message."""

    id: str = ""
    model: str = "unknown"
    content: list[Block] | str = ""
    usage: Usage | None = None
    stop_reason: str | None = None


class Progress(Struct, gc=False, rename="camel"):
    """Early 2.1 repeats a sub-agent's rows in its parent's log."""

    type: str = ""
    agent_id: str = ""
    message: Raw = _NOTHING


class Outcome(Struct, gc=False, rename="camel"):
    """What came back from a side call."""

    request_id: str | None = None
    usage: Usage | None = None
    model: str = ""


class Attachment(Struct, gc=False, rename="camel"):
    """Context for the model; in 2.1.358 also a side call, or a prompt typed in mid-turn."""

    type: str = ""
    source: Raw = _NOTHING
    sent: Outcome | None = None
    came: Outcome | None = None
    prompt: Raw = _NOTHING


class Origin(Struct, gc=False, rename="camel"):
    """Where a fork's copy came from."""

    session_id: str = ""
    message_uuid: str = ""


class Spent(Struct, gc=False, rename="camel"):
    """The CLI's own running total for one model."""

    input_tokens: Count = 0
    output_tokens: Count = 0
    cache_read_input_tokens: Count = 0
    cache_creation_input_tokens: Count = 0
    costUSD: float | None = None


class Row(Struct, gc=False, rename="camel"):
    """One line of a log. Fields are in the order they are written, which decodes fastest."""

    parent_uuid: str | None = None
    is_sidechain: bool = False
    cwd: str = ""
    session_id: str = ""
    git_branch: str = ""
    agent_id: str = ""
    type: str = ""
    request_id: str | None = None
    message: Body | None = None
    tool_use_result: Raw = _NOTHING
    uuid: str = ""
    timestamp: str = ""
    data: Progress | None = None
    parentToolUseID: str = ""
    attachment: Attachment | None = None
    subtype: str = ""
    error: Raw = _NOTHING
    is_meta: bool = False
    is_compact_summary: bool = False
    is_api_error_message: bool = False
    request_session_id: str = ""
    forked_from: Origin | None = None
    start_time: int = 0
    model_usage: dict[str, Spent] | None = None
    has_unknown_model_cost: bool = False


class Target(Struct, gc=False):
    """The file that an edit tool was given."""

    file_path: str = ""
    notebook_path: str = ""


def typed_text(parts: list[Any]) -> str:
    """Return what a person typed in a user row, without what the CLI put around it."""
    kept = []
    for part in parts:
        part = part.strip() if isinstance(part, str) else ""
        while part.startswith(_CONTEXT):
            part = part.partition("</" + part[1 : part.index(">") + 1])[2].lstrip()
        if part.startswith("<command-"):
            tags = (re.search(rf"<command-{tag}>([^<]*)", part) for tag in ("name", "args"))
            part = " ".join(tag[1].strip() for tag in tags if tag).strip()
        if part and not part.startswith(_NOT_TYPED):
            kept.append(part)
    return "\n".join(kept)


def edit_of(args: dict[str, Any], detail: dict[str, Any]) -> Edit:
    """Read an edit. Sub-agents' rows may have no structured result; then the input is all."""
    hunks = [
        Hunk([line for line in hunk["lines"] if line[:1] != "\\"], hunk.get("oldStart"))
        for hunk in detail.get("structuredPatch") or ()
    ]
    before = patches.string(detail.get("originalFile", detail.get("originalFileContents")))
    after = patches.string(detail.get("content", args.get("content")))
    cell = patches.string(args.get("new_source"))
    return Edit(hunks, before, after, [("", cell, False)] if cell else patches.replacements(args))


def object_of(raw: Raw) -> dict[str, Any]:
    """Decode a part that was left raw, if it is an object."""
    value = loads(raw)
    return value if isinstance(value, dict) else {}


def step_of(
    key: str,
    node: str,
    time: int,
    model: str,
    row: Row,
    at: int,
    used: Usage,
    partial: bool = False,
) -> Step:
    """Make a call from its usage. ``partial`` says that the figures are a lower bound."""
    written = used.cache_creation_input_tokens
    hour = used.cache_creation.ephemeral_1h_input_tokens if used.cache_creation else 0
    return Step(
        key,
        node,
        time,
        model,
        row.git_branch,
        at,
        used.input_tokens,
        used.output_tokens,
        used.cache_read_input_tokens,
        written,
        hour if hour < written else written,
        partial,
    )
