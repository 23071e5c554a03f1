"""Codex CLI rollouts, from 0.66 on."""

import os
import re
from typing import Any

import msgspec

from maestro import clock, redact
from maestro.model import COPY, Bill, Edge, Facts, FileChange, Step, ToolCall, as_text
from maestro.sources.codex import tool_output
from maestro.sources.formats import patches
from maestro.sources.formats.line_reader import Count, LineReader, text_of, touch
from maestro.sources.formats.lines import loads

_CALLS = ("function_call", "custom_tool_call", "local_shell_call", "tool_search_call")
_IGNORED = frozenset(
    """compacted world_state inter_agent_communication_metadata additional_tools ghost_snapshot
    compaction context_compacted task_complete turn_aborted thread_settings_applied agent_reasoning
    agent_reasoning_raw_content exec_command_end web_search_end mcp_tool_call_end item_started
    collab_waiting_end collab_close_end collab_agent_interaction_end entered_review_mode
    exited_review_mode thread_rolled_back view_image_tool_call agent_message""".split()  # noqa: SIM905
)
_V7 = re.compile(r"([0-9a-f]{8})-([0-9a-f]{4})-7[0-9a-f]{3}-")


class Row(msgspec.Struct, gc=False):
    """One line of a rollout."""

    timestamp: str = ""
    ordinal: int | None = None
    type: str = ""
    payload: dict[str, Any] = {}


class Usage(msgspec.Struct, gc=False, frozen=True):
    """Tokens as Codex counts them: input includes the cache."""

    input_tokens: Count = 0
    cached_input_tokens: Count | None = 0
    cache_write_input_tokens: Count | None = 0
    output_tokens: Count = 0


class Waiting(msgspec.Struct):
    """A tool call whose output has not come."""

    key: str
    patch: list[FileChange] = []  # as asked for; used if no event reports what was done
    reported: bool = False
    failed: bool = False


class State(msgspec.Struct):
    """What must be remembered from one line to the next."""

    thread: str = ""
    family: str = ""  # the oldest known ancestor
    forked_from: str = ""
    created: int = 0
    first_own: int = 0  # 0.177: rows with a lower ordinal are copied context
    cwd: str = ""
    branch: str = ""
    model: str = "unknown"
    turn: str = ""
    total: Usage = Usage()
    has_records: bool = False  # per-call records exist, so running totals are not counted
    counted: str = ""  # the last step taken from a running total in this turn
    unechoed: tuple[str, int, int] | None = None  # a user-role message that may be the prompt
    waiting: dict[str, Waiting] = {}


class CodexReader(LineReader[Row, State]):
    """Reads one thread's rollout."""

    source = "codex"
    decoder = msgspec.json.Decoder(Row)
    state_type = State
    known = frozenset(
        ("session_meta", "turn_context", "event_msg", "response_item", "token_usage_record")
    )

    def __init__(self, path: str, facts: Facts, text: bool = False) -> None:
        super().__init__(path, facts, text)
        self.time = self.position = self.bound = 0
        self.copied = False

    @staticmethod
    def is_record(value: dict[str, Any]) -> bool:
        """Tell a whole record from an object inside a torn one."""
        return "type" in value and "payload" in value

    def feed(self, row: Row, position: int) -> None:
        """Take in one record."""
        state, body = self.state, row.payload
        self.time, self.position = clock.parse(row.timestamp, self.time), position
        if row.type == "session_meta":
            self._meta(body)
            return
        if not state.thread:  # the first line was lost; the name ends in the thread's id
            self._meta({"id": os.path.basename(self.path).partition(".")[0][-36:]})
        if row.ordinal is not None and row.ordinal < state.first_own:
            return
        kind = str(body.get("type")) if row.type in ("event_msg", "response_item") else row.type
        if kind in ("task_started", "turn_context"):
            self._turn(body)
        self._place()
        if row.type == "response_item":
            self._item(kind, body)
        elif kind == "token_usage_record":
            self._record(body)
        elif kind == "token_count":
            self._count(body.get("info") or {})
        elif kind not in ("task_started", "turn_context"):
            self._event(kind, body)

    def _meta(self, body: dict[str, Any]) -> None:
        state, id_ = self.state, as_text(body.get("id"))
        state.family = as_text(body.get("forked_from_id")) or id_
        if state.thread:  # a copy of an ancestor's
            return
        state.thread, state.forked_from = id_ or self.path, as_text(body.get("forked_from_id"))
        state.created = self.facts.began = clock.parse(body.get("timestamp"), self.time)
        state.cwd = as_text(body.get("cwd"))
        state.branch = as_text((body.get("git") or {}).get("branch"))
        state.first_own = int(body.get("subagent_history_start_ordinal") or 0)
        state.has_records = bool(body.get("history_base"))
        role = body["source"].get("subagent") if isinstance(body.get("source"), dict) else None
        spawn = role.get("thread_spawn") or {} if isinstance(role, dict) else {}
        node = self.node(state.thread, project=state.cwd)
        node.parent = as_text(spawn.get("parent_thread_id") or body.get("parent_thread_id"))
        node.agent = as_text(spawn.get("agent_role") or patches.string(role))
        touch(node, state.created)
        if state.forked_from and not node.parent and (base := body.get("history_base")):
            parent = as_text(base.get("thread_id")) or state.forked_from
            self.facts.edges.append(
                Edge(node.id, parent, "import", until=state.created, borrowed=True)
            )

    def _turn(self, body: dict[str, Any]) -> None:
        state = self.state
        if (turn := as_text(body.get("turn_id"))) and turn != state.turn:
            state.turn, state.counted = turn, ""
        state.model = as_text(body.get("model")) or state.model
        state.cwd = as_text(body.get("cwd")) or state.cwd

    def _place(self) -> None:
        """Work out whether this row is replayed from an ancestor, which gives it a new time."""
        state, self.copied = self.state, False
        if state.forked_from:
            turn, thread = _minted(state.turn), _minted(state.thread)
            if turn and thread:  # these ids begin with the time they were made
                self.copied = turn < thread
                self.time = turn if self.copied else self.time
            else:
                self.copied = self.time <= state.created
        if not self.copied:
            touch(self.facts.nodes[state.thread], self.time)

    def _scope(self) -> str:
        """Return a prefix for keys that replays keep and unrelated threads do not share."""
        state = self.state
        return state.turn if _minted(state.turn) else f"{state.family}/{state.turn}"

    def _credit(self, record: Step | ToolCall) -> None:
        if self.copied:
            origin = self.node(self.state.forked_from, project=self.state.cwd, absent=True)
            record.rank, record.origin = COPY, origin.id
            touch(origin, self.time)

    def _step(self, key: str, usage: Usage, model: str) -> None:
        state = self.state
        if state.unechoed and not self.facts.prompts:
            self.prompt(state.thread, *state.unechoed)
        step = Step(key, state.thread, self.time, model, state.branch, self.position)
        step.cache_read = min(usage.cached_input_tokens or 0, usage.input_tokens)
        rest = usage.input_tokens - step.cache_read
        step.cache_write = min(usage.cache_write_input_tokens or 0, rest)
        step.input, step.output = rest - step.cache_write, usage.output_tokens
        self._credit(step)
        self.add_step(step)
        # Usage is written after what it paid for.
        for message in self.facts.messages[self.bound :]:
            if message.role in ("assistant", "thinking", "function_call"):
                message.step = key
                if message.tool:
                    self.facts.tools[message.tool].text.step = key
        self.bound = len(self.facts.messages)

    def _record(self, body: dict[str, Any]) -> None:
        state, usage = self.state, msgspec.convert(body.get("usage") or {}, Usage)
        twin = self.facts.steps.get(state.counted)
        if twin and twin.total == usage.input_tokens + usage.output_tokens:
            del self.facts.steps[state.counted]  # the running total got in first
        state.has_records, state.counted = True, ""
        key = as_text(body.get("response_id"))
        if len(key) < 20:  # a short id is a local counter
            key = f"{state.family}/{key or self.position}"
        self._step(key, usage, as_text(body.get("model")) or state.model)

    def _count(self, info: dict[str, Any]) -> None:
        state = self.state
        if not info.get("total_token_usage"):
            return
        total, before = msgspec.convert(info["total_token_usage"], Usage), state.total
        state.total = total
        if total == before:
            return
        if state.forked_from == "":
            cached = total.cached_input_tokens or 0
            figures = (total.input_tokens - cached, total.output_tokens, cached, 0)
            self.facts.bills[:] = [Bill(state.thread, state.created, self.time, "", *figures)]
        last = msgspec.convert(info.get("last_token_usage") or {}, Usage)
        if not state.has_records and last.input_tokens + last.output_tokens:
            state.counted = f"{self._scope()}/{total.input_tokens}+{total.output_tokens}"
            self._step(state.counted, last, state.model)

    def _event(self, kind: str, body: dict[str, Any]) -> None:
        item = body.get("item") or {} if kind == "item_completed" else body
        kind = str(item.get("type", kind))
        thread = self.state.thread
        if kind in ("user_message", "UserMessage"):
            text = text_of(item.get("message") or item.get("content"))
            self.prompt(thread, text, self.time, self.position)
        elif kind in ("patch_apply_end", "FileChange", "CommandExecution"):
            self._effect(kind, item)
        elif kind in ("collab_agent_spawn_end", "SubAgentActivity"):
            waiting = self.state.waiting.get(as_text(item.get("call_id") or item.get("id")))
            if waiting:
                self._spawned(waiting.key, item.get("new_thread_id") or item.get("agent_thread_id"))
        elif kind in ("error", "stream_error"):
            self.say(thread, "error", as_text(item.get("message")), self.time)
        elif kind not in _IGNORED and item is body:
            self.unknown(kind)

    def _effect(self, kind: str, item: dict[str, Any]) -> None:
        """Give a patch or a command to its call, or else to the ``exec`` script that is running."""
        tools, pending = self.facts.tools, self.state.waiting
        direct = pending.get(as_text(item.get("call_id") or item.get("id")))
        scripts = (w for w in reversed(pending.values()) if w.key in tools)
        waiting = direct or next(
            (w for w in scripts if tools[w.key].name in ("exec", "wait")), None
        )
        if waiting is None or waiting.key not in tools:
            return
        failed = item.get("success") is False or item.get("status") in ("failed", "declined")
        if kind == "CommandExecution":
            waiting.failed |= not direct and (failed or bool(item.get("exit_code")))
        elif failed:
            waiting.failed = True
        else:
            waiting.reported = True
            changes = tool_output.reported(item.get("changes"), self.state.cwd)
            self.changed(tools[waiting.key], changes, self.time, self.position)

    def _item(self, kind: str, body: dict[str, Any]) -> None:
        thread = self.state.thread
        if kind in _CALLS or kind == "web_search_call":
            self._call(kind, body)
        elif kind.endswith("_output"):
            self._output(body)
        elif kind == "message" and body.get("role") == "user":
            text = text_of(body.get("content"))
            if not self.facts.prompts and not text.startswith(("<", "# AGENTS.md")):
                masked = redact.current().text(text)  # the state is stored
                self.state.unechoed = (masked, self.time, self.position)
        elif kind in ("message", "agent_message"):
            role = "assistant" if body.get("role") == "assistant" else "system"
            self.say(thread, role, text_of(body.get("content")), self.time)
        elif kind == "reasoning":
            self.say(thread, "thinking", text_of(body.get("summary")), self.time)
        elif kind not in _IGNORED:
            self.unknown(kind)

    def _call(self, kind: str, body: dict[str, Any]) -> None:
        state = self.state
        name = as_text(body.get("name")) or kind.removesuffix("_call")
        args = body.get("arguments", body.get("input", body.get("action")))
        if kind == "function_call" and isinstance(args, str):
            args = loads(args) or args
        # A web search has no id, so its place in the running total stands in.
        id_ = as_text(body.get("call_id"))
        place = id_ or f"{name}/{state.total.input_tokens}/{self._searches()}"
        key = id_ if len(id_) >= 20 else f"{self._scope()}/{place}"
        tool = ToolCall(
            key, state.thread, self.time, state.model, state.branch, self.position, name
        )
        self._credit(tool)
        if self.facts.tools.setdefault(key, tool) is not tool:
            return
        self.describe(tool, id_, args, "")
        if kind == "web_search_call":
            self.answer(tool, (body.get("status") == "failed", None, ""), self.time, self.position)
            return
        folder = patches.absolute(as_text(_field(args, "workdir")), state.cwd) or state.cwd
        state.waiting[id_] = Waiting(
            key, [*patches.patch(tool_output.patch_in(name, args), folder)]
        )
        for change in () if self.text else state.waiting[id_].patch:
            change.edit = None  # the state is stored, and this text is not redacted
        if name == "spawn_agent" and not self.copied:
            task, label = text_of(_field(args, "message")), as_text(_field(args, "task_name"))
            if task.startswith("gAAAA") and " " not in task:  # encrypted
                task = label
            agent = as_text(_field(args, "agent_type"))
            edge = Edge(
                state.thread, "", "call", self.time, key, "" if task else label, agent, task
            )
            self.facts.edges.append(edge)

    def _searches(self) -> int:
        """Count the searches that directly precede this one."""
        count = 0
        for tool in reversed(self.facts.tools.values()):
            if f"/web_search/{self.state.total.input_tokens}/" not in tool.key:
                break
            count += 1
        return count

    def _output(self, body: dict[str, Any]) -> None:
        waiting = self.state.waiting.pop(as_text(body.get("call_id")), None)
        if waiting is None or (tool := self.facts.tools.get(waiting.key)) is None:
            return
        raw = body.get("output")
        failed, code, text = tool_output.outcome(text_of(raw) or as_text(raw))
        failed = failed or waiting.failed or _field(raw, "success") is False
        self.answer(tool, (failed, code, text), self.time, self.position)
        if not failed and not waiting.reported:
            self.changed(tool, waiting.patch, self.time, self.position)
        if tool.name == "spawn_agent":
            answer = loads(text)
            self._spawned(tool.key, _field(answer, "agent_id"), not isinstance(answer, dict))

    def _spawned(self, key: str, child: Any, refused: bool = False) -> None:
        for edge in self.facts.edges:
            if edge.via == key:
                edge.end = as_text(child) or edge.end
                edge.refused = refused and not edge.end


def _field(value: Any, name: str) -> Any:
    return value.get(name) if isinstance(value, dict) else None


def _minted(uuid: str) -> int:
    """Return the time inside a version 7 UUID, or 0 for any other id."""
    match = _V7.match(uuid)
    time = int(match[1] + match[2], 16) if match else 0
    return time if time < 1 << 43 else 0
