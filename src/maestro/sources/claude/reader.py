"""Claude Code logs, from 1.0 on."""

import os
import re
from typing import Any

import msgspec

from maestro import clock
from maestro.model import (
    COPY,
    FAILED,
    NANO,
    SUCCEEDED,
    Bill,
    Edge,
    Facts,
    FileChange,
    Step,
    ToolCall,
    as_text,
)
from maestro.sources.claude.rows import (
    IGNORED,
    READ,
    Block,
    Row,
    Target,
    Usage,
    edit_of,
    object_of,
    step_of,
    typed_text,
)
from maestro.sources.formats import patches
from maestro.sources.formats.line_reader import LineReader, text_of
from maestro.sources.formats.lines import loads

_EDITS = frozenset(("Edit", "Write", "MultiEdit", "NotebookEdit"))
_SPAWNS = frozenset(("Task", "Agent"))
_NOTABLE = _EDITS | _SPAWNS
_CALLS = frozenset(("tool_use", "server_tool_use", "mcp_tool_use"))
_UNIQUE = 20  # ids shorter than this come from relays and local models, which repeat them
_PLACEHOLDER_OUTPUT = 40  # a response that never stopped, with less output, lacks its last figure
_decode_target = msgspec.json.Decoder(Target).decode


class Thread(msgspec.Struct, array_like=True, gc=False):
    """The response that a session or sub-agent is in the middle of."""

    node: str
    id: str = ""
    request: str | None = None
    prompt_tokens: int = 0
    key: str = ""
    open: bool = False  # no prompt has come since
    repeats_ids: bool = False
    time: int = 0  # of its latest prompt or response


class State(msgspec.Struct):
    """What must be remembered from one line to the next."""

    session: str = ""
    threads: dict[str, Thread] = {}
    sidechains: dict[str, str] = {}  # 1.0: row uuid to the sub-agent it belongs to
    waiting: dict[str, tuple[str, str]] = {}  # tool id to key and edited file, if need be
    side_model: str = "unknown"


class ClaudeReader(LineReader[Row, State]):
    """Reads a session's log, a sub-agent's log or the record of side calls."""

    source = "claude"
    decoder = msgspec.json.Decoder(Row)
    state_type = State
    known = READ

    def __init__(self, path: str, facts: Facts, text: bool = False) -> None:
        super().__init__(path, facts, text)
        self.stem = os.path.basename(path).partition(".")[0]
        self.agent = self.stem[6:] if self.stem.startswith("agent-") else ""
        self.current: Thread | None = None  # of the last row, which had the two ids below
        self.session = self.member = ""

    @staticmethod
    def is_record(value: dict[str, Any]) -> bool:
        """Tell a whole record from an object inside a torn one."""
        return "type" in value and "sessionId" in value

    def feed(self, row: Row, position: int) -> None:
        """Take in one record. The common cases come first, since this runs for every line."""
        kind, body, thread = row.type, row.message, self.current
        if body is None or thread is None or row.session_id != self.session:
            idle = kind in IGNORED or (row.data and row.data.type == "hook_progress")
            if not (idle and self.facts.began):
                self._route(row, position)
        elif row.agent_id != self.member or (row.is_sidechain and not self.member):
            self._route(row, position)
        elif kind == "assistant":
            self._assistant(row, thread, position)
        elif kind == "user":
            self._user(row, thread, position)
        else:
            self._route(row, position)

    def _route(self, row: Row, position: int) -> None:
        kind = row.type
        if not self.facts.began:
            # A fork's log opens with rows of its own time, before the copies.
            self.facts.began = clock.parse(row.timestamp)
        if kind == "progress":
            if row.data and row.data.type == "agent_progress":
                self._progress(row, position)
        elif kind == "assistant":
            self._assistant(row, self._thread(row), position)
        elif kind == "user":
            self._user(row, self._thread(row), position)
        elif kind in READ:
            self._other(row, position)
        elif kind not in IGNORED:
            self.unknown(kind)

    def _time(self, row: Row, thread: Thread) -> int:
        thread.time = clock.parse(row.timestamp, thread.time)
        return thread.time

    def _thread(self, row: Row) -> Thread:
        state = self.state
        session = row.session_id or state.session or self.stem
        agent = row.agent_id or self.agent
        if row.is_sidechain and not agent:
            agent = state.sidechains.get(row.parent_uuid or "") or row.uuid[:8] or "side"
            state.sidechains[row.uuid] = agent
        id_ = f"{session}:{agent}" if agent else session
        node = self.node(id_, parent=session if agent else "")
        node.project = node.project or row.cwd
        if id_ not in state.threads and not agent and state.session in state.threads:
            # Old versions resume by copying rows, under their old session id, into a new log.
            until = state.threads[state.session].time or 1
            self.facts.edges.append(Edge(id_, state.session, "import", until=until, borrowed=True))
        state.session = session
        thread = state.threads.setdefault(id_, Thread(id_))
        node.started = node.started or clock.parse(row.timestamp)
        self.current = thread if node.project and node.started else None
        self.session, self.member = row.session_id, agent
        return thread

    def _assistant(self, row: Row, thread: Thread, position: int, rank: int = 0) -> None:
        """Merge a row into its response, which is written as one row per content block."""
        body, origin = row.message, ""
        if body is None or body.model == "<synthetic>" or row.is_api_error_message:
            self._synthetic(row, thread)
            return
        if (row.request_session_id or row.forked_from) and (origin := self._origin(row)):
            rank = COPY
        if usage := body.usage:
            key, request = body.id, row.request_id
            if request and request == thread.request and key == thread.id:
                key = thread.key
            elif request and key != thread.id and len(key) >= _UNIQUE and not thread.repeats_ids:
                thread.id, thread.request, thread.key = key, request, key
            else:
                key = self._key(row, thread, key, usage)
            step, output = self.facts.steps.get(key), usage.output_tokens
            unfinished = not body.stop_reason and output < _PLACEHOLDER_OUTPUT
            if step is None:
                time = thread.time = clock.parse(row.timestamp, thread.time)
                step = step_of(key, thread.node, time, body.model, row, position, usage, unfinished)
                self.facts.steps[key] = step
                if rank or not row.uuid:
                    step.rank, step.origin = rank, origin
                    step.inferred = key != body.id and not row.uuid
            elif output > step.output or (step.estimated and not unfinished):
                step.complete(step_of(key, "", 0, "", row, 0, usage, unfinished))
            if usage.iterations:
                self._advisors(step, row, usage.iterations)
            time = step.time
        else:
            key, time = row.uuid, self._time(row, thread)
        if isinstance(body.content, str):
            self.say(thread.node, "assistant", body.content, time, key)
            return
        for block in body.content:
            if block.type in _CALLS:
                own = block.id if len(block.id) >= _UNIQUE else f"{key}/{block.id}"
                name = block.name
                tool = ToolCall(own, thread.node, time, body.model, row.git_branch, position, name)
                if rank:
                    tool.rank, tool.origin = rank, origin
                is_new = self.facts.tools.setdefault(own, tool) is tool
                if is_new and (name in _NOTABLE or self.text or own is not block.id):
                    self._call(tool, block, key)
            elif block.tool_use_id:  # a server-side tool answers inside the response
                self._result(row, block, position)
            elif self.text:
                self.say(thread.node, "assistant", text_of(loads(block.text)), time, key)
                self.say(thread.node, "thinking", text_of(loads(block.thinking)), time, key)

    def _synthetic(self, row: Row, thread: Thread) -> None:
        """Add a row that the CLI made up, which is no model call."""
        if self.text and row.message:
            blocks = row.message.content
            said = blocks if isinstance(blocks, str) else text_of([loads(b.text) for b in blocks])
            failed = row.is_api_error_message or said.startswith("API Error")
            self.say(thread.node, "error" if failed else "system", said, self._time(row, thread))

    def _origin(self, row: Row) -> str:
        origin = row.request_session_id or (row.forked_from.session_id if row.forked_from else "")
        if not origin or origin == row.session_id:
            return ""
        return self.node(origin, project=row.cwd, absent=True).id

    def _key(self, row: Row, thread: Thread, id_: str, usage: Usage) -> str:
        """Choose a response's identity: its id, unless a relay gives every response the same."""
        tokens = (
            usage.input_tokens + usage.cache_read_input_tokens + usage.cache_creation_input_tokens
        )
        if id_ == thread.id and thread.key:
            if thread.open and not row.request_id and tokens == thread.prompt_tokens:
                return thread.key
            thread.repeats_ids = True
        if len(id_) < _UNIQUE or thread.repeats_ids:
            place = row.forked_from.message_uuid if row.forked_from else row.uuid
            key = f"{id_}/{tokens}/{place or row.timestamp}"
        else:
            key = id_ if row.request_id or id_.startswith("msg_") else f"{id_}/{tokens}"
        thread.id, thread.request, thread.prompt_tokens = id_, row.request_id, tokens
        thread.key, thread.open = key, True
        return key

    def _advisors(self, step: Step, row: Row, iterations: tuple[Usage, ...]) -> None:
        """Add the calls to an advisor model, which the top-level figures leave out."""
        advice = (usage for usage in iterations if usage.type == "advisor_message")
        for number, usage in enumerate(advice, 1):
            key, model = f"{step.key}/advisor{number}", usage.model or "unknown"
            extra = step_of(key, step.node, step.time, model, row, step.position, usage)
            extra.rank, extra.origin = step.rank, step.origin
            self.add_step(extra)

    def _call(self, tool: ToolCall, block: Block, step: str) -> None:
        path = ""
        if block.name in _EDITS:
            try:
                target = _decode_target(block.input)
                path = target.file_path or target.notebook_path
            except (msgspec.DecodeError, UnicodeError):
                path = patches.string(object_of(block.input).get("file_path")) or ""
        elif block.name in _SPAWNS:
            args = object_of(block.input)
            label, agent, task = (
                as_text(args.get(name)) for name in ("description", "subagent_type", "prompt")
            )
            self.facts.edges.append(
                Edge(tool.node, "", "call", tool.time, tool.key, label, agent, task)
            )
        self.state.waiting[block.id] = (tool.key, path)
        if self.text:
            self.describe(tool, block.id, loads(block.input), step)

    def _user(self, row: Row, thread: Thread, position: int) -> None:
        content = row.message.content if row.message else ""
        if isinstance(content, str):
            parts: list[Any] = [content]
        else:
            answered = False
            for block in content:
                if id_ := block.tool_use_id:
                    answered = True
                    if id_ in self.state.waiting or (tool := self.facts.tools.get(id_)) is None:
                        self._result(row, block, position)
                    elif not tool.status:  # nothing more is wanted of an ordinary tool
                        tool.status = FAILED if block.is_error else SUCCEEDED
                        tool.result_position = position
            if answered:
                if thread.open and not thread.prompt_tokens:  # nothing else tells its calls apart
                    thread.open = False
                return
            parts = [loads(block.text) for block in content]
        typed = "" if row.is_meta or row.is_compact_summary else typed_text(parts)
        if typed:
            thread.open = False
            self.prompt(thread.node, typed, self._time(row, thread), position)
        else:
            self.say(thread.node, "system", text_of(parts), self._time(row, thread))

    def _result(self, row: Row, block: Block, position: int) -> None:
        id_ = block.tool_use_id
        key, path = self.state.waiting.pop(id_, (id_, ""))
        tool = self.facts.tools.get(key)
        if tool is None or tool.status:
            return
        failed, code, result, time = block.is_error is True, None, None, tool.time
        if self.text or row.type == "assistant":
            content, time = loads(block.content), clock.parse(row.timestamp, time)
            result = text_of(content) or as_text(content or None)
            failed = failed or (isinstance(content, dict) and "error_code" in content)
            if exited := re.match(r"(?:Error: )?Exit code (\d{1,9})", result):
                code = int(exited[1])
        self.answer(tool, (failed, code, result), time, position)
        if path and not failed:
            created = tool.name == "Write" and (
                bytes(block.content).startswith(b'"File created')
                or bytes(row.tool_use_result).startswith(b'{"type":"create"')
            )
            operation, path = "create" if created else "modify", patches.absolute(path, row.cwd)
            edit = edit_of(tool.text.args, object_of(row.tool_use_result)) if self.text else None
            if edit and created:
                edit.before = ""
            self.facts.changes.append(
                FileChange(key, tool.node, time, path, operation, tool.position, position, "", edit)
            )
        elif tool.name in _SPAWNS:
            self._spawned(tool, object_of(row.tool_use_result).get("agentId"), failed)

    def _spawned(self, tool: ToolCall, agent: Any, failed: bool) -> None:
        for edge in reversed(self.facts.edges):
            if edge.via == tool.key:
                if agent:
                    edge.end = f"{tool.node.partition(':')[0]}:{agent}"
                elif failed:
                    edge.refused = True
                return

    def _progress(self, row: Row, position: int) -> None:
        assert row.data is not None
        inner: Row = self.decoder.decode(row.data.message) if row.data.agent_id else Row()
        if inner.type not in ("assistant", "user"):
            return
        inner.session_id, inner.agent_id = row.session_id, row.data.agent_id
        inner.cwd, inner.git_branch = row.cwd, row.git_branch
        thread = self._thread(inner)
        node = self.facts.nodes[thread.node]
        node.via, node.secondhand = node.via or row.parentToolUseID, True
        if inner.type == "assistant":
            self._assistant(inner, thread, position, COPY)
        else:
            self._user(inner, thread, position)

    def _other(self, row: Row, position: int) -> None:
        if row.is_sidechain and not row.agent_id:
            self._thread(row)  # keeps a 1.0 sub-agent's chain of rows unbroken
        if row.model_usage:
            self._bills(row)
        elif row.attachment and row.attachment.type == "model_call":
            self._side_call(row, position)
        elif row.attachment and row.attachment.type == "queued_command":
            if typed := typed_text([text_of(loads(row.attachment.prompt))]):
                thread = self._thread(row)
                self.prompt(thread.node, typed, self._time(row, thread), position)
        elif row.subtype == "api_error" and self.text:
            said = f"API error: {as_text(loads(row.error))[:2000]}"
            self.say(self._thread(row).node, "error", said, clock.parse(row.timestamp))

    def _bills(self, row: Row) -> None:
        thread = self._thread(row)
        for model, spent in (row.model_usage or {}).items():
            known = spent.costUSD and 0 < spent.costUSD < 1e6 and not row.has_unknown_model_cost
            self.facts.bills.append(
                Bill(
                    thread.node,
                    row.start_time,
                    thread.time,
                    model.partition("[")[0],
                    spent.input_tokens,
                    spent.output_tokens,
                    spent.cache_read_input_tokens,
                    spent.cache_creation_input_tokens,
                    round((spent.costUSD or 0) * NANO) if known else None,
                )
            )

    def _side_call(self, row: Row, position: int) -> None:
        """2.1.358 writes a compaction as two rows: what was sent, then what came."""
        assert row.attachment is not None
        sent, came = row.attachment.sent, row.attachment.came
        if sent:
            self.state.side_model = sent.model or "unknown"
        if came and came.usage:
            thread = self._thread(row)
            purpose = as_text(loads(row.attachment.source)) or "side call"
            self.facts.nodes[thread.node].label = "Compaction" if purpose == "compact" else purpose
            key, model = came.request_id or row.uuid, came.model or self.state.side_model
            time = self._time(row, thread)
            self.add_step(step_of(key, thread.node, time, model, row, position, came.usage))

    def finish(self) -> None:
        """Close each node's span, and name a sub-agent from the file beside its log."""
        for thread in self.state.threads.values():
            node = self.facts.nodes[thread.node]
            node.ended = max(node.started, thread.time)
            if ":acompact-" in node.id:
                node.label = "Compaction"
            elif self.agent and node.parent:
                self.apply_sidecar(node)
