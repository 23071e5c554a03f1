"""The calls, tool calls, receipts and links in one Scout-AI chat."""

import hashlib
import os
from collections import Counter, defaultdict, deque
from typing import Any

from maestro import clock
from maestro.model import (
    COPY,
    FAILED,
    FIRST_HAND,
    HEARSAY,
    SUCCEEDED,
    Edge,
    Exchange,
    Facts,
    Message,
    Node,
    Prompt,
    Step,
    ToolCall,
    as_text,
)
from maestro.sources.formats.line_reader import note, touch
from maestro.sources.formats.lines import loads
from maestro.sources.scout import job_store
from maestro.sources.scout.chat_syntax import USAGE_KEYS, Parser, integer, parse_meta

SOURCE = "scout"
_CALLS = ("function_call", "mcp_call")


def refer(facts: Facts, reference: str) -> str:
    """Add a stand-in for a job, until its own files are read, and return its id."""
    id_ = job_store.job_id(reference)
    facts.nodes.setdefault(
        id_, Node(id_, SOURCE, "job", job_label(id_), absent=True, path=reference)
    )
    return id_


def job_label(id_: str) -> str:
    """Name a job as Scout-AI does: workflow, task and the start of its name."""
    task, _, name = id_.rpartition("/")
    name = name.removeprefix("Default_").removesuffix(".chat")
    return f"{task} {name[:8] if len(name) >= 32 else name}".strip()


class Turns:
    """Adds one chat to some facts.

    Args:
        facts: Where to add it. The chat's node, and those of the logs beside it, are there.
        node: The chat's node.
        text: Whether to keep the messages.
        job: The id of the job that it belongs to, if any.
        given: The history that the job was started with, which its log only repeats.
    """

    def __init__(
        self, facts: Facts, node: Node, text: bool, job: str = "", given: str = ""
    ) -> None:
        self.facts, self.node, self.text, self.job = facts, node, text, job
        self.given = {line[6:].strip() for line in given.split("\n") if line.startswith("meta: ")}
        self.seen: Counter[str] = Counter()
        self.time = self.rank = 0

    def read(self, content: str, time: int) -> None:
        """Read the chat's text. ``time`` is for what has no time of its own."""
        literal = parsed = Parser(content)
        if literal.swallowed and (repaired := Parser(content, repair=True)).repaired:
            parsed = repaired
            said = "has a block that is never closed, so Scout-AI misses the calls after it"
            note(self.facts, f"{self.node.label} {said}; they are counted here")
        self.time, messages, step = time, parsed.messages, ""
        outputs = _outputs(messages)
        last_ask = max((i for i, m in enumerate(messages) if m[0] == "user" and m[1]), default=0)
        kept = [Message(self.node.id, role, text) for role, text in messages] if self.text else []
        for index, (role, text) in enumerate(messages):
            tool = None
            if role == "meta":
                meta = parse_meta(text)
                repeated = text in self.given or (
                    self.node.hidden and not self.given and index < last_ask
                )
                step = self._meta(meta, messages, index, repeated)
            elif role in ("user", "system"):
                step, self.rank = "", FIRST_HAND
                if role == "user" and text:
                    self.facts.prompts.append(Prompt(self.node.id, self.time, index, text))
            elif role in _CALLS:
                tool = self._call(text, index, outputs, step)
            elif role in ("import", "continue", "last"):
                self._import(text)
            if kept:
                kept[index].time, kept[index].step = self.time, step
                if tool:
                    kept[index].tool = tool.key
                    if tool.status:
                        kept[tool.result_position].tool = tool.key
        self.facts.messages += kept
        if self.text and parsed is not literal:
            self.facts.literal[self.node.id] = literal.messages
        touch(self.node, self.node.ended or time)

    def _identity(self, *content: str) -> str:
        """Make a key from content, for want of an id. A repeat within one chat is another call."""
        digest = hashlib.md5("\0".join(content).encode(), usedforsecurity=False).hexdigest()
        self.seen[digest] += 1
        return f"{digest}-{self.seen[digest]}"

    def _meta(
        self, meta: dict[str, Any], messages: list[tuple[str, str]], index: int, repeated: bool
    ) -> str:
        self.rank = COPY if repeated or "job" in meta else FIRST_HAND
        if "job" in meta:  # a projection of that job's answer: it costs nothing here
            if meta["job"] and (job := refer(self.facts, str(meta["job"]))) != self.job:
                self.facts.edges.append(Edge(self.node.id, job, "result", borrowed=repeated))
            return ""
        if not meta.keys() & USAGE_KEYS:
            return ""
        self.time = clock.parse(meta.get("timestamp"), self.time)
        touch(self.node, self.time)
        # A copy may stand behind another prefix, but keeps the messages on either side.
        around = [text for _, text in messages[max(index - 1, 0) : index + 2]]
        return self._step(meta, self.node.id, index, self.rank, around)

    def _step(
        self, meta: dict[str, Any], node: str, index: int, rank: int, content: list[str]
    ) -> str:
        id_ = (
            as_text(meta.get("inference_id")).strip()
            or as_text(meta.get("provider_response_id")).strip()
        )
        step = Step(id_ or self._identity(*content), node, self.time, "unknown", "", index)
        prompt, output, total, read, written = (
            min(max(integer(meta.get(k)), 0), 10**11) for k in USAGE_KEYS[:5]
        )
        step.cache_read = min(read, prompt)
        step.cache_write = min(written, prompt - step.cache_read)
        step.input, step.output = prompt - step.cache_read - step.cache_write, output
        step.estimated, step.rank, step.inferred = total > step.total, rank, not id_
        known = self.facts.steps.setdefault(step.key, step)
        if known is not step:
            if known.total != step.total:
                note(self.facts, f"two records of call {step.key} disagree; it is counted once")
            if step.rank < known.rank:
                self.facts.steps[step.key], step = step, known
            self.facts.holds.append((step.node, step.key))
        return step.key

    def _call(
        self, text: str, index: int, outputs: dict[str, deque[Any]], step: str
    ) -> ToolCall | None:
        call = loads(text)
        if not isinstance(call, dict):
            return None
        inner = call["function"] if isinstance(call.get("function"), dict) else {}
        name, id_ = as_text(call.get("name") or inner.get("name")), _call_id(call)
        args = call.get("arguments", inner.get("arguments"))
        args = loads(args) or args if isinstance(args, str) else args
        at, output = outputs[id_].popleft() if outputs.get(id_) else (0, None)
        key = self._identity(text, as_text(output and output.get("timestamp")))
        tool = ToolCall(key, self.node.id, self.time, "unknown", "", index, name, rank=self.rank)
        said = Exchange(id_, step, args)
        if output is not None:
            said.result, tool.result_position = output.get("content"), at
            tool.status = FAILED if _failure(said) else SUCCEEDED
        tool.text = said if self.text else None
        known = self.facts.tools.setdefault(key, tool)
        if known is not tool:
            self.facts.holds.append((tool.node, key))
        elif not self._receipts(tool, output or {}, args) and not self.rank:
            self._delegation(tool, args)
        return tool

    def _receipts(self, tool: ToolCall, output: dict[str, Any], args: Any) -> bool:
        """Follow what a tool's output says that it cost, and tell whether it said anything."""
        later = isinstance(output.get("meta"), list)  # later releases write them already parsed
        entries, found = output.get("meta") if later else output.get("agent_meta", []), False
        for number, entry in enumerate(entries if isinstance(entries, list) else [None]):
            meta = _receipt(entry)
            edge = self._edge(tool, args)
            if not meta:
                note(self.facts, f"a receipt of call {_call_id(output)} is damaged and was skipped")
            elif meta.get("job"):
                edge.end = refer(self.facts, str(meta["job"]))
            elif meta.keys() & USAGE_KEYS:
                edge.end = f"receipt:{tool.key}"
                node = Node(
                    edge.end, SOURCE, "chat", f"{edge.agent or tool.name} (receipt)", edge.agent
                )
                node.started, node.ended, node.path = self.time, self.time, self.node.path
                self.facts.nodes.setdefault(edge.end, node).receipt = True
                self._step(meta, edge.end, tool.result_position, HEARSAY, [tool.key, str(number)])
            if edge.end and edge.end != self.job:
                self.facts.edges.append(edge)
                found = True
        return found

    def _edge(self, tool: ToolCall, args: Any) -> Edge:
        args = args if isinstance(args, dict) else {}
        agent = tool.name.partition("hand_off_to_")[2] or as_text(args.get("agent"))
        task = as_text(args.get("prompt") or args.get("message"))
        return Edge(self.node.id, "", "call", self.time, tool.key, "", agent, task)

    def _delegation(self, tool: ToolCall, args: Any) -> None:
        """Link a delegation with no receipt to the log of that conversation, if there is one."""
        if tool.name != "ask" and not tool.name.startswith("hand_off_to_"):
            return
        edge = self._edge(tool, args)
        talk = as_text(args.get("conversation")) if isinstance(args, dict) else ""
        logs = [
            n
            for n in self.facts.nodes.values()
            if f"/{edge.agent}/" in f"/{n.label}" and n.kind == "chat"
        ]
        named = [node for node in logs if not talk or f"/{edge.agent}/{talk}" in f"/{node.label}"]
        edge.end = next((node.id for node in named if node is not self.node), "")
        edge.refused = tool.status == FAILED and not edge.end
        self.facts.edges.append(edge)

    def _import(self, name: str) -> None:
        path = job_store.find_chat(name, os.path.dirname(self.node.path))
        if path and job_store.is_job(path):
            id_ = refer(self.facts, path)
        else:
            id_ = path or name[:200]
            stand_in = Node(
                id_, SOURCE, "chat", os.path.basename(id_), absent=True, path=path or ""
            )
            self.facts.nodes.setdefault(id_, stand_in)
        self.facts.edges.append(Edge(self.node.id, id_, "import", borrowed=True))


def _call_id(call: dict[str, Any]) -> str:
    ids = (call.get(name) for name in ("id", "call_id", "tool_call_id"))
    return as_text(next((id_ for id_ in ids if id_ is not None), None))


def _outputs(messages: list[tuple[str, str]]) -> dict[str, deque[Any]]:
    """Queue the outputs by id: the nth call with an id pairs with the nth output that has it."""
    found: dict[str, deque[Any]] = defaultdict(deque)
    for index, (role, text) in enumerate(messages):
        if role == "function_call_output" and isinstance(output := loads(text), dict):
            found[_call_id(output)].append((index, output))
    return found


def _failure(said: Exchange) -> bool:
    """Read the exception or exit status in a result, and tell whether it is a failure."""
    result = said.result
    result = loads(result) if isinstance(result, str) and result.lstrip()[:1] == "{" else result
    if not isinstance(result, dict):
        return False
    if result.get("exception") is not None and result["exception"] is not False:
        said.error = as_text(result["exception"]) or "exception"
    elif "exit_status" in result:
        said.exit_status = integer(result["exit_status"])
    return bool(said.error or said.exit_status)


def _receipt(entry: Any) -> dict[str, Any]:
    if not isinstance(entry, dict):
        return {}
    if "role" not in entry and "content" not in entry:
        return entry
    content = entry.get("content")
    return parse_meta(content) if entry.get("role") == "meta" and isinstance(content, str) else {}
