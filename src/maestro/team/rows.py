"""Records as rows of the team database."""

import hashlib
from collections.abc import Iterable
from typing import Any

import msgspec
from msgspec import structs

from maestro.graph.catalog import Catalog
from maestro.model import Ledger, Node, Step, ToolCall, named

_LONGEST_KEY = 400  # an index entry holds 2,700 bytes
_ESCAPES = str.maketrans({"\\": "\\\\", "\t": "\\t", "\n": "\\n", "\r": "\\r", "\0": "\ufffd"})
_NULL = "\\N"


def handle(id_: str) -> int:
    """Return the number by which rows refer to a node."""
    return int.from_bytes(hashlib.blake2b(id_.encode(), digest_size=8).digest(), signed=True)


def _field(text: str) -> str:
    return text if text.isprintable() and "\\" not in text else text.translate(_ESCAPES)


def _key(key: str) -> str:
    return _field(key) if len(key) <= _LONGEST_KEY else hashlib.sha256(key.encode()).hexdigest()


def line(*values: Any) -> str:
    """Return a row in COPY's text format."""
    return "\t".join(_NULL if value is None else _field(str(value)) for value in values) + "\n"


class _Memo(dict[str, str]):
    def __init__(self, work: Any) -> None:
        self.work = work

    def __missing__(self, key: str) -> str:
        return self.setdefault(key, str(self.work(key)))


class Rows:
    """Writes one sender's records in COPY's text format. Calls are many, so they go the short way."""

    def __init__(self, sender: int) -> None:
        self.sender, self.handles, self.fields = sender, _Memo(handle), _Memo(_field)

    def calls(self, steps: Iterable[Step]) -> str:
        """Return rows of ``call_records``."""
        node, text, sender = self.handles, self.fields, str(self.sender)
        return "".join(
            [
                f"{node[s.node]}\t{s.time}\t{sender}\t{s.position}\t{s.input}\t{s.output}\t{s.cache_read}\t"
                f"{s.cache_write}\t{s.cache_write_1h}\t{_NULL if s.cost is None else s.cost}\t{s.rank}\t"
                f"{'ft'[s.estimated]}\t{'ft'[s.inferred]}\t{_key(s.key)}\t{text[s.model]}\t{text[s.branch]}\t"
                f"{text[s.basis]}\n"
                for s in steps
            ]
        )

    def tools(self, tools: Iterable[ToolCall]) -> str:
        """Return rows of ``tool_records``."""
        node, text, sender = self.handles, self.fields, str(self.sender)
        return "".join(
            [
                f"{node[t.node]}\t{t.time}\t{sender}\t{t.position}\t{t.rank}\t{t.status}\t{_key(t.key)}\t"
                f"{text[t.model]}\t{text[t.branch]}\t{text[t.name]}\n"
                for t in tools
            ]
        )

    def copies(self, ledger: Ledger) -> str:
        """Return rows of ``copies``."""
        held = (copy for copy in ledger.copies if copy.owner != copy.node)
        return "".join(f"{self.handles[copy.node]}\t{_key(copy.key)}\tf\n" for copy in held)

    def prompts(self, ledger: Ledger) -> str:
        """Return rows of ``prompt_records``."""
        return "".join(
            line(self.handles[p.node], p.time, p.position, p.text) for p in ledger.prompts
        )

    def node(self, catalog: Catalog, node: Node, text: bool) -> tuple[str, str]:
        """Return a node's rows of ``nodes`` and ``accounts``, with or without what was asked."""
        edges = {
            id(e): e for kind in (catalog.edges, catalog.delegations) for e in kind.get(node.id, ())
        }
        links = [e if text else structs.replace(e, label="", task="") for e in edges.values()]
        logs, caller = catalog.logs(node.id), catalog.callers.get(node.id)
        # Another machine's sessions are not this command's children, whatever their folder and time.
        node = structs.replace(node, adopts=(), records=node.records or int(bool(node.request)))
        if not text:
            node.request, node.label = "", node.label * (node.kind != "session")
        notices = [*dict.fromkeys(said for log in logs for said in log.notices)]
        account = {"node": named(node), "edges": [*map(named, links)], "notices": notices}
        words = (node.agent, node.project, catalog.entity_of[node.id], node.label or node.request)
        row = line(
            self.handles[node.id],
            node.id,
            caller and caller.start,
            catalog.task_of[node.id],
            node.source,
            node.kind,
            *(word or None for word in words),
            node.started,
            node.ended,
            min((log.began for log in logs), default=0),
            node.absent,
            self.sender,
        )
        # jsonb cannot hold a NUL. An escaped backslash is set aside first, since "u0000" may follow it.
        pieces = msgspec.json.encode(account).decode().split("\\\\")
        json = "\\\\".join(piece.replace("\\u0000", "\ufffd") for piece in pieces)
        return row, line(self.handles[node.id], self.sender, json)
