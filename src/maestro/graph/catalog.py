"""Every node and edge, merged from what each file says of them."""

import os
from bisect import bisect_left, bisect_right
from collections import defaultdict, deque
from collections.abc import Iterable
from functools import cached_property

from msgspec import structs

from maestro import paths, sources
from maestro.errors import TargetError
from maestro.model import Edge, Node, Outline

_DESCRIBING = ("label", "agent", "project", "parent", "via", "entity", "status", "path", "request")
_GRACE = 60_000  # a command that is still running says so twice in this time
_ORDER = {"dependency": 0, "log": 1, "call": 2, "result": 2, "import": 3}


class Catalog:
    """The shape of all recorded work, without its calls.

    Attributes:
        nodes: By id.
        edges: The links out of each node, in the order they are shown.
        files: The files that mention each node.
        delegations: For each node, every time that it asked another agent.
        unanswered: For each node, its delegations to agents of which there is no record.
    """

    def __init__(self, outlines: dict[int, Outline]) -> None:
        self.outlines = outlines
        self.nodes: dict[str, Node] = {}
        self.files: dict[str, list[int]] = defaultdict(list)
        self.edges: dict[str, list[Edge]] = defaultdict(list)
        self.delegations: dict[str, list[Edge]] = defaultdict(list)
        self.unanswered: dict[str, list[Edge]] = defaultdict(list)
        parts: dict[str, list[Node]] = defaultdict(list)
        # Archives go last, so that a live log's account comes first.
        for file, outline in (ordered := sorted(outlines.items(), key=_precedence)):
            for node in outline.nodes:
                parts[node.id].append(node)
                self.files[node.id].append(file)
        self.nodes = {id_: _merge(some) for id_, some in parts.items()}
        self._link([edge for _, outline in ordered for edge in outline.edges])

    def _link(self, stated: list[Edge]) -> None:
        links: dict[tuple[str, str, str], Edge] = {}
        open_: dict[tuple[str, str], Edge] = {}
        for edge in stated:
            if edge.end in self.nodes:
                known = links.setdefault((edge.start, edge.end, edge.kind), edge)
                known.until = max(known.until, edge.until)
                known.borrowed = known.borrowed and edge.borrowed
            elif edge.kind == "call" and not edge.refused:
                open_.setdefault((edge.start, edge.via or edge.end), edge)
        answered = [
            edge
            for edge in stated
            if edge.kind == "call" and (edge.refused or edge.end in self.nodes)
        ]
        for edge in answered:
            open_.pop((edge.start, edge.via), None)
        called = {edge.end for edge in links.values() if edge.kind == "call"}
        orphans = [n for n in self.nodes.values() if n.parent and n.id not in called]
        for edge in self._match(orphans, open_):
            answered.append(links.setdefault((edge.start, edge.end, "call"), edge))
        # An archive repeats what its logs say.
        distinct: dict[tuple[str, str, str], Edge] = {}
        for edge in (*answered, *open_.values()):
            distinct.setdefault((edge.start, edge.via, edge.end), edge)
        for edge in sorted(distinct.values(), key=lambda edge: edge.time):
            self.delegations[edge.start].append(edge)
        for edge in open_.values():
            self.unanswered[edge.start].append(edge)
        for edge in sorted(links.values(), key=lambda e: (_ORDER[e.kind], e.time)):
            if edge.start != edge.end and edge.start in self.nodes:
                self._attach(edge)
        self._adopt()

    def _attach(self, edge: Edge) -> None:
        self.edges[edge.start].append(edge)
        if edge.kind == "call":
            child = self.nodes[edge.end]
            child.label, child.agent = child.label or edge.label, child.agent or edge.agent
            child.request = child.request or " ".join(edge.task[:300].split())
            child.project = child.project or self.nodes[edge.start].project

    def _match(self, orphans: list[Node], open_: dict[tuple[str, str], Edge]) -> Iterable[Edge]:
        """Join each sub-agent to the call that started it: by id, else by what it was asked."""
        by_family: dict[str, list[Edge]] = defaultdict(list)
        for edge in open_.values():
            by_family[edge.start].append(edge)
            if parent := self.nodes[edge.start].parent:
                by_family[parent].append(edge)
        for node in sorted(orphans, key=lambda node: (not node.via, node.started, node.id)):
            if node.parent not in self.nodes:
                lost = Node(node.parent, node.source, project=node.project, absent=True)
                lost.started = lost.ended = node.started
                self.nodes[lost.id] = lost
            free = by_family[node.parent]
            if call := next(
                (e for e in free if (e.start, e.via) in open_ and _fits(e, node)), None
            ):
                del open_[call.start, call.via]
                yield structs.replace(call, end=node.id)
            else:
                yield Edge(node.parent, node.id, "call", node.started)

    def _adopt(self) -> None:
        """Give each recorded command the sessions that began in its folder while it ran."""
        runs = [node for node in self.nodes.values() if node.adopts]
        if not runs:
            return
        runs.sort(key=lambda run: (-run.started, run.id))  # the innermost first
        called = {e.end for edges in self.edges.values() for e in edges if not e.borrowed}
        # A command whose output named one of an agent's sessions would have named the others.
        shown = (edge for run in runs for edge in self.edges[run.id] if not edge.inferred)
        named = {(edge.start, self.nodes[edge.end].source) for edge in shown}
        starts = [-run.started for run in runs]
        longest = max(run.ended - run.started for run in runs) + _GRACE
        for node in sorted(self.nodes.values(), key=lambda node: (node.started, node.id)):
            if node.id in called or node.absent:
                continue
            first, last = (
                bisect_left(starts, -node.started),
                bisect_right(starts, longest - node.started),
            )
            for run in runs[first:last]:
                if (
                    node.started <= run.ended + _GRACE * (run.status == "running")
                    and is_adopted(node, run)
                    and (run.id, node.source) not in named
                    and paths.is_within(node.project, run.project)
                ):
                    self._attach(edge := Edge(run.id, node.id, "call", node.started, inferred=True))
                    self.delegations[run.id].append(edge)
                    break

    @cached_property
    def callers(self) -> dict[str, Edge]:
        """Return for each node the one link through which it belongs to a task.

        A node that several tasks reach belongs to the one that started first, so that lists add up.
        """
        caused = {e.end for edges in self.edges.values() for e in edges if not e.borrowed}
        callers: dict[str, Edge] = {}
        seen: set[str] = set()
        for top in sorted(self.nodes.values(), key=lambda n: (n.id in caused, n.started, n.id)):
            queue = deque([top.id] * (top.id not in seen))
            seen.add(top.id)
            while queue:
                for edge in self.edges.get(queue.popleft(), ()):
                    if not edge.borrowed and edge.end not in seen:
                        seen.add(edge.end)
                        callers[edge.end] = edge
                        queue.append(edge.end)
        return callers

    @cached_property
    def task_of(self) -> dict[str, str]:
        """Return the top-level session, chat or job that each node belongs to."""
        tasks = {id_: id_ for id_ in self.nodes if id_ not in self.callers}
        for id_, edge in self.callers.items():  # parents come before their children
            tasks[id_] = tasks[edge.start]
        return tasks

    @cached_property
    def members(self) -> dict[str, list[Node]]:
        """Return the nodes of each task, its top first."""
        members: dict[str, list[Node]] = defaultdict(list)
        for id_, task in self.task_of.items():
            members[task].append(self.nodes[id_])
        return dict(members)

    @cached_property
    def entity_of(self) -> dict[str, str]:
        """Return each node's entity, which is its nearest ancestor's if it has none."""
        entities = {id_: node.entity for id_, node in self.nodes.items()}
        for id_, edge in self.callers.items():
            entities[id_] = entities[id_] or entities[edge.start]
        return entities

    @cached_property
    def depth_of(self) -> dict[str, int]:
        """Return how far each node is below its task's top."""
        depths = dict.fromkeys(self.nodes, 0)
        for id_, edge in self.callers.items():
            depths[id_] = depths[edge.start] + 1
        return depths

    def logs(self, id_: str) -> list[Outline]:
        """Return the outlines of a node's own files, the best first."""
        return [self.outlines[file] for file in self.own_files(id_)]

    def own_files(self, id_: str) -> list[int]:
        """Return the files that are a node's own record, or else those that repeat it."""
        files = self.files.get(id_, [])
        if len(files) == 1:
            return [] if self.nodes[id_].absent else files
        parts = {
            f: n for f in files for n in self.outlines[f].nodes if n.id == id_ and not n.absent
        }
        return [file for file, part in parts.items() if not part.secondhand] or list(parts)

    def last_active(self, task: str) -> int:
        """Return when any part of a task last did something."""
        return max(node.ended for node in self.members[task])

    def label(self, id_: str) -> str:
        """Return a short name that a person would recognise."""
        node = self.nodes[id_]
        about = f"{node.agent} {node.entity}".strip() or short_id(id_)
        fallback = short_id(id_) if node.absent else about
        return " ".join((node.label or node.request or fallback).split())

    def find(self, name: str) -> str:
        """Return the id that a name stands for: itself, or the only one that it begins."""
        if name in self.nodes:
            return name
        for wanted in (name, name.lower()):
            starts = [id_ for id_ in self.nodes if id_.startswith(wanted)]
            tails = (i for i in self.nodes if _tail(i).startswith(wanted.removeprefix("agent-")))
            found = [i for i in starts if not _within(i, starts)] or list(tails)
            found = [i for i in found if not self.nodes[i].hidden] or found
            if len(found) == 1 and name:
                return found[0]
            if found:
                listed = ", ".join(sorted(found)[:3])
                raise TargetError(
                    f"{name!r} fits {len(found)} sessions ({listed}): give more of it"
                )
        raise TargetError(f"no session, job or file is called {name!r}: see maestro wsession list")


def is_adopted(node: Node, caller: Node) -> bool:
    """Tell whether a caller is a recorded command, and a node an agent that it may have started."""
    return bool(caller.adopts) and sources.traits(node.source).is_agent


def _precedence(entry: tuple[int, Outline]) -> tuple[bool, bool, str]:
    outline = entry[1]
    return sources.traits(outline.source).is_archive, not outline.present, outline.path


def _merge(parts: list[Node]) -> Node:
    if len(parts) == 1:
        return parts[0]
    parts.sort(key=lambda part: (part.absent, part.secondhand, not part.status))
    real = [part for part in parts if not part.absent] or parts
    if len(real) == 1 and real[0].kind == "job":
        return real[0]
    node = structs.replace(parts[0])
    for name in _DESCRIBING:
        setattr(node, name, next(filter(None, (getattr(part, name) for part in parts)), ""))
    node.started = min((part.started for part in real if part.started), default=0)
    node.ended = max(part.ended for part in real)
    node.adopts = max(part.adopts for part in parts)
    node.hidden = all(part.hidden for part in real)
    node.records = max(part.records for part in parts)
    return node


def _fits(edge: Edge, node: Node) -> bool:
    if edge.start == node.id:
        return False
    if node.via:
        return edge.via == node.via or edge.via.endswith("/" + node.via)
    asked = " ".join(edge.task[:1200].split())[: len(node.request)]
    return bool(asked) and asked == node.request


def _within(id_: str, others: list[str]) -> bool:
    """Tell whether an id only extends another, as a sub-agent's does its session's."""
    return any(id_.partition(mark)[0] in others for mark in (":", ".files/", "#") if mark in id_)


def _tail(id_: str) -> str:
    return os.path.basename(id_.rpartition(":")[2]).removeprefix("Default_")


def short_id(id_: str) -> str:
    """Return enough of an id to type. Ids that begin with a time need more than others."""
    tail = _tail(id_)
    if len(tail) == 36 and tail[14] == "7":
        return tail[:13]
    return tail[:8] if len(tail) > 16 and tail[1:8].isalnum() and tail[:8] != "general-" else tail


def handle(key: str) -> str:
    """Return a short, lasting name for a step, given its key or that of one of its tool calls."""
    import hashlib

    return hashlib.blake2b(key.encode(), digest_size=5).hexdigest()
