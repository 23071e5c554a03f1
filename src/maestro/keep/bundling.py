"""Turning nodes of a graph into the members of a bundle."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import IO, Any

import msgspec
from msgspec import structs

from maestro.graph.messages import Corpus
from maestro.graph.totals import totals
from maestro.graph.transcript import Moment, masked
from maestro.index import sums
from maestro.model import Edge, Message, Node, Step, ToolCall, named
from maestro.reports import timeline
from maestro.sources.bundle.container import EDGES, SESSIONS, Entry, Manifest, Writer

Record = dict[str, Any]
# Given the kind of a record (session, edge, breadcrumb or message), returns what to write of it.
Filter = Callable[[str, Record], Record | None]


class Packer:
    """Writes some of a graph's nodes, redacted, as a bundle.

    Args:
        corpus: The graph and its text.
        file: Where to write.
        keep: Passes every record last.
    """

    def __init__(
        self, corpus: Corpus, file: IO[bytes], keep: Filter = lambda _, record: record
    ) -> None:
        self.corpus, self.graph, self.keep = corpus, corpus.graph, keep
        self.writer = Writer(file)
        self._sessions: list[Record] = []
        self._edges: list[Record] = []
        self._steps: list[Step] = []
        self._tools: list[ToolCall] = []

    def node(self, id_: str, edges: Iterable[Edge], notices: Iterable[str] = ()) -> None:
        """Add a node with all that it did. A forked one ends where it was forked."""
        node, until = self.graph.nodes[id_], self.graph.cutoffs.get(id_)
        moments, messages = self.corpus.texts.raw(id_), []
        if until is not None:
            moments = [m for m in moments if m.steps or m.tools or m.time <= until]
            node = structs.replace(node, ended=min(node.ended, until))
        if node.kind == "chat":
            messages = [
                Message(id_, m.role, self.corpus.content(sheet, m), m.time, m.step, m.tool)
                for sheet in self.corpus.sheets_of(id_)
                for _, m in sheet.messages
            ]
        copies = sorted({c.key for c in self.graph.copies(id_) if c.owner != id_})
        self._entry(Entry(named(node), holds=copies, notices=list(notices)), moments, messages)
        self._edges += self._kept("edge", map(named, {id(edge): edge for edge in edges}.values()))

    def strangers(self) -> None:
        """Add the calls that the graph has only as copies, under stand-ins for their makers."""
        graph, moments = self.graph, defaultdict(list)
        changes = defaultdict(list)
        for change in graph.changes():
            changes[change.tool].append(change)
        for step in (step for step in graph.steps.values() if step.node not in graph.nodes):
            moments[step.node].append(Moment(step.node, step.key, step.time, steps=[step]))
        for tool in (tool for tool in graph.tools.values() if tool.node not in graph.nodes):
            moments[tool.node].append(
                Moment(tool.node, time=tool.time, tools=[tool], changes=changes[tool.key])
            )
        for id_, some in moments.items():
            real = graph.catalog.nodes[id_]
            self._entry(Entry(named(Node(id_, real.source, real.kind, absent=True))), some, [])

    def stand_in(self, node: Node) -> None:
        """Add a node that was never found, so that it is still missed."""
        self._entry(Entry(named(node)), [], [])

    def _kept(self, kind: str, records: Iterable[Record]) -> list[Record]:
        return [kept for record in records if (kept := self.keep(kind, record)) is not None]

    def _lines(self, kind: str, records: Iterable[Record]) -> str:
        """Write records as a member, and return its name, or nothing if there were none."""
        if not (kept := self._kept(kind, records)):
            return ""
        name = f"{kind}s/{len(self._sessions) + 1:04}.jsonl"
        self.writer.add(name, msgspec.json.Encoder().encode_lines(kept))
        return name

    def _entry(self, entry: Entry, moments: list[Moment], messages: list[Message]) -> None:
        entry.breadcrumbs = self._lines("breadcrumb", map(self._breadcrumb, moments))
        entry.messages = self._lines("message", map(msgspec.to_builtins, messages))
        self._sessions += self._kept("session", [msgspec.to_builtins(entry)])

    def _breadcrumb(self, moment: Moment) -> Record:
        self._steps += moment.steps
        self._tools += (structs.replace(tool, text=None) for tool in moment.tools)
        moment = masked(moment, self.corpus.redactor)
        crumb = timeline.breadcrumb(self.graph.catalog, moment, diffs=False)
        for entry, change in zip(crumb.files_modified, moment.changes, strict=True):
            entry["edit"] = msgspec.to_builtins(change.edit) or {}
        inferred = [step.key for step in moment.steps if step.inferred]
        more = {"step": moment.anchor, "thinking": moment.thinking, "notes": moment.notes}
        fields = vars(crumb) | more | {"inferred": inferred}
        return {name: value for name, value in fields.items() if value or value == 0}

    def finish(self) -> dict[str, Any]:
        """Write the sessions and the edges, and return the totals of all that was added."""
        for name, records in ((SESSIONS, self._sessions), (EDGES, self._edges)):
            self.writer.add(name, msgspec.json.format(msgspec.json.encode(records), indent=1))
        return structs.asdict(totals(sums.tally(self._steps, self._tools)))

    def close(self, **about: Any) -> str:
        """Finish the bundle, and return its digest."""
        root = str(self._sessions[0]["node"]["id"])
        return self.writer.close(Manifest(root=root, **about))
