"""Breadcrumb stores, of this and the earlier Maestro. A unit is a session file or a depth folder."""

import math
import os
import zlib
from typing import Any

import msgspec

from maestro import clock
from maestro.breadcrumbs import storage
from maestro.breadcrumbs.breadcrumb import Breadcrumb, load_breadcrumb, moment
from maestro.errors import BreadcrumbError
from maestro.model import (
    FAILED,
    NANO,
    PENDING,
    SUCCEEDED,
    Edge,
    Edit,
    Exchange,
    Facts,
    FileChange,
    Message,
    Node,
    Prompt,
    Step,
    ToolCall,
    as_text,
)
from maestro.sources import registry
from maestro.sources.formats import patches
from maestro.sources.formats.line_reader import MISSHAPEN, note
from maestro.sources.formats.lines import load_file

SOURCE = "breadcrumbs"
_COUNTS = ("input", "output", "cache_read", "cache_write", "cache_write_1h")
_BRIEF = 500  # characters kept in the index of a prompt that led to no tool call and no edit
_KEPT = ("breadcrumb_id", "kind", "tags", "payload", "error", "model_used", "depth_level")


def read(path: str, earlier: Facts | None, text: bool, stop: int | None = None) -> Facts:
    """Read a session's description, or one folder of its breadcrumbs."""
    return _session(path) if path.endswith("session.json") else _folder(path, earlier, text, stop)


def _session(path: str) -> Facts:
    data, facts = load_file(path), Facts()
    id_ = data.get("session_id")
    if not isinstance(id_, str) or not id_:
        note(facts, "this session file is damaged; its breadcrumbs are still read")
        return facts
    node = facts.nodes[id_] = Node(id_, SOURCE, agent=as_text(data.get("session_type")))
    entity, meta = (
        v if isinstance(v := data.get(k), dict) else {} for k in ("related_entity", "metadata")
    )
    node.entity = ",".join(f"{k}={as_text(v)}" for k, v in sorted(entity.items()) if v is not None)
    node.label, node.status = as_text(data.get("purpose")), as_text(data.get("status")) or "running"
    node.parent = as_text(data.get("parent_session_id") or data.get("parent_wsession_id"))
    node.started = clock.parse(data.get("created"))
    node.ended = clock.parse(data.get("closed_at") or data.get("modified"), node.started)
    node.project = _project(path) or as_text(data.get("cwd"))
    if isinstance(started := meta.get("agent_sessions"), list):  # a recorded command
        node.adopts, node.project = registry.agents(), as_text(data.get("cwd")) or node.project
        facts.edges = [Edge(id_, as_text(agent), "call", node.started) for agent in started]
    return facts


def _project(path: str) -> str:
    return path.rpartition(f"{os.sep}docs{os.sep}sessions{os.sep}")[0]


def _folder(path: str, earlier: Facts | None, text: bool, stop: int | None) -> Facts:
    names = sorted(storage.breadcrumb_names(path))[:stop]

    def checksum(count: int) -> int:
        return zlib.crc32(os.fsencode("/".join(names[:count])))

    # Breadcrumbs never change, so the names alone tell whether the folder has only grown.
    grew = earlier and earlier.checksum == checksum(earlier.records) and not earlier.notices
    facts = earlier if earlier and grew else Facts()
    id_ = os.path.basename(os.path.dirname(os.path.dirname(path)))
    node = facts.nodes.setdefault(id_, Node(id_, SOURCE))
    trail = Trail(facts, node, text)
    for position, name in enumerate(names[facts.records :], facts.records + 1):
        try:
            crumb = load_breadcrumb(os.path.join(path, name))
            trail.add(crumb, position)
            node.project = node.project or _project(path) or crumb.cwd or ""
        except (BreadcrumbError, OSError, *MISSHAPEN) as error:
            cause = str(error).rpartition("readable breadcrumb: ")[2]
            note(facts, f"{name} is damaged and was skipped: {cause}")
    facts.records, facts.checksum = len(names), checksum(len(names))
    steps = facts.steps.values()
    node.stated = (
        sum(s.input for s in steps),
        sum(s.output for s in steps),
        sum(s.cost or 0 for s in steps),
    )
    return facts


class Trail:
    """Adds one session's breadcrumbs, in order, to some facts."""

    def __init__(self, facts: Facts, node: Node, text: bool, rank: int = 0) -> None:
        self.facts, self.node, self.text, self.rank = facts, node, text, rank
        earlier = {} if rank else facts.tools  # a bundle's results are already with their calls
        self.by_id = {key.rpartition("/")[2]: tool for key, tool in earlier.items()}

    def add(self, crumb: Breadcrumb, position: int, key: str = "") -> None:
        """Add a breadcrumb's calls, tool calls, changes and text, under a key if it has one."""
        node, recorded = self.node, round(moment(crumb.timestamp).timestamp() * 1000)
        time = clock.parse(crumb.original_timestamp, recorded)
        own = [vars(crumb) | {"timestamp": None}] * (crumb.usage != "none")
        steps = [
            self._step(crumb, call, n, time, position) for n, call in enumerate(crumb.calls or own)
        ]
        if not self.rank:
            node.started, node.ended = (
                min(node.started or recorded, recorded),
                max(node.ended, recorded),
            )
        node.records += 1
        for step in steps:
            self.facts.steps.setdefault(step.key, step).complete(step)
        key = key or (steps[0].key if steps else crumb.breadcrumb_id)
        if crumb.prompt:
            whole = self.rank or crumb.files_modified or crumb.tools_called
            asked = clock.parse(crumb.prompt_timestamp, time)
            self.facts.prompts.append(
                Prompt(node.id, asked, position, crumb.prompt[: None if whole else _BRIEF])
            )
        if self.text:
            meta = {name: getattr(crumb, name) for name in _KEPT} | {
                "calls": [s.key for s in steps]
            }
            if crumb.prompt:
                self.facts.messages.append(Message(node.id, "user", crumb.prompt, asked))
            self.facts.messages.append(
                Message(node.id, "assistant", crumb.response, time, key, "", meta)
            )
        for number, entry in enumerate(crumb.tools_called):
            self._tool(crumb, entry, number, key, time, position)
        for entry in crumb.files_modified:
            self._change(crumb, entry, key, time, position)

    def _step(
        self, crumb: Breadcrumb, call: dict[str, Any], n: int, time: int, position: int
    ) -> Step:
        id_ = as_text(call.get("call_id"))
        # A short id is a local server's counter or constant, and identifies nothing.
        unique = len(id_) >= 16 or (self.rank and id_)
        key = id_ if unique else crumb.breadcrumb_id + f"/{n}" * bool(n)
        model, branch = as_text(call.get("model_used")), as_text(call.get("branch"))
        step = Step(
            key, self.node.id, clock.parse(call.get("timestamp"), time), model, branch, position
        )
        for name in _COUNTS:
            setattr(step, name, min(max(int(call["token_count"].get(name) or 0), 0), 10**11))
        step.cache_write_1h = min(step.cache_write_1h, step.cache_write)
        step.estimated, step.rank = call.get("usage") == "estimated", self.rank
        cost, basis = call.get("cost"), as_text(call.get("cost_basis"))
        if cost is not None and math.isfinite(cost) and 0 <= cost < 1e6:
            step.cost, step.basis = round(cost * NANO), basis or "stored"
        elif basis == "off":
            step.basis = basis
        return step

    def _tool(
        self,
        crumb: Breadcrumb,
        entry: dict[str, Any],
        number: int,
        step: str,
        time: int,
        position: int,
    ) -> None:
        id_, name = as_text(entry.get("id")), as_text(entry.get("tool") or entry.get("name"))
        tool = self.by_id.get(id_) if entry.get("late") else None
        if tool is None:
            key = as_text(entry.get("key")) or (
                id_ if len(id_) >= 20 else f"{crumb.breadcrumb_id}/{number}/{id_}"
            )
            model = as_text(entry.get("model")) or crumb.model_used
            when = clock.parse(entry.get("timestamp"), time) if "key" in entry else time
            tool = ToolCall(
                key, self.node.id, when, model, crumb.branch or "", position, name, rank=self.rank
            )
            tool = self.by_id[id_ or key] = self.facts.tools.setdefault(key, tool)
            if self.text:
                tool.text = Exchange(id_, step, entry.get("args"))
                self.facts.messages.append(Message(tool.node, "function_call", "", time, step, key))
        status = FAILED if entry.get("error") else PENDING if entry.get("pending") else SUCCEEDED
        if status and not tool.status and self.text:
            self.facts.messages.append(
                Message(tool.node, "function_call_output", "", time, step, tool.key)
            )
        tool.status, tool.result_position = max(tool.status, status), position
        if self.text and tool.text:
            tool.text.result = tool.text.result if entry.get("result") is None else entry["result"]
            tool.text.error = as_text(entry.get("error")) or tool.text.error
            tool.text.exit_status = (
                code if isinstance(code := entry.get("exit_status"), int) else None
            )

    def _change(
        self, crumb: Breadcrumb, entry: dict[str, Any], step: str, time: int, position: int
    ) -> None:
        if not (path := patches.string(entry.get("path"))):
            return
        path = patches.absolute(path, crumb.cwd or ("" if self.rank else self.node.project))
        id_ = as_text(entry.get("tool_id"))
        tool = self.facts.tools.get(as_text(entry.get("tool_key"))) or self.by_id.get(id_ or "?")
        if tool and tool.status == FAILED and not self.rank:
            return
        of_step = FileChange.key_for_step(step, observed=bool(entry.get("observed")))
        key = tool.key if tool else as_text(entry.get("tool_key")) or of_step
        change = FileChange(
            key,
            self.node.id,
            time,
            path,
            as_text(entry.get("operation")) or "modify",
            position,
            position,
        )
        change.moved_from = as_text(entry.get("moved_from"))
        if self.text and "edit" in entry:
            change.edit = msgspec.convert(entry["edit"], Edit)
        elif self.text:
            change.edit = Edit(patches.unified(entry.get("diff"), path))
            for hunk in change.edit.hunks if entry.get("fragment") else ():
                hunk.start = None  # made from an edit's two strings, not from the file
        self.facts.changes.append(change)
