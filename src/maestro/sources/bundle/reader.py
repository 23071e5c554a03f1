"""Bundles, shared or archived. A unit is one zip, and its sessions are breadcrumbs."""

from collections.abc import Callable
from typing import Any

import msgspec

from maestro import clock
from maestro.breadcrumbs.breadcrumb import dict_to_breadcrumb
from maestro.errors import BundleError
from maestro.model import HEARSAY, Edge, Facts, Message, Node, R, as_text, from_named
from maestro.sources.breadcrumbs.reader import Trail
from maestro.sources.bundle import container
from maestro.sources.bundle.container import EDGES, SESSIONS, Bundle, Entry
from maestro.sources.formats.line_reader import MISSHAPEN


def read(path: str, text: bool) -> Facts:
    """Read a bundle, always whole.

    Raises:
        BundleError: It is damaged, unsafe, or not as its manifest says.
    """
    with container.opened(path) as bundle:
        return facts_of(bundle, bundle.read, text)


def facts_of(bundle: Bundle, member: Callable[[str], bytes], text: bool) -> Facts:
    """Read an open bundle, getting each member from a function. Its root comes first."""
    facts = Facts()
    try:
        for entry in bundle.decode(SESSIONS, member(SESSIONS), list[Entry]):
            _session(facts, entry, member, text)
        edges = bundle.decode(EDGES, member(EDGES), list[dict[str, Any]])
        facts.edges = [_record(Edge("", ""), edge, "time", "until") for edge in edges]
        facts.edges = [edge for edge in facts.edges if edge.start in facts.nodes]
        facts.nodes = {bundle.manifest.root: facts.nodes[bundle.manifest.root]} | facts.nodes
    except BundleError:
        raise
    except (*MISSHAPEN, OverflowError) as error:
        raise bundle.refusal(f"a record in it is damaged ({str(error)[:100]})") from None
    facts.began = clock.LATEST  # any log is senior to it
    return facts


def _record(blank: R, fields: dict[str, Any], *times: str) -> R:
    record = from_named(blank, fields)
    if not all(0 <= getattr(record, name) < clock.LATEST for name in times):
        raise ValueError("a time is out of range")
    return record


def _session(facts: Facts, entry: Entry, member: Callable[[str], bytes], text: bool) -> None:
    node = _record(Node("", ""), entry.node, "started", "ended")
    facts.nodes[node.id] = node
    facts.holds += ((node.id, key) for key in entry.holds)
    facts.notices += entry.notices
    trail, records, first = Trail(facts, node, text, HEARSAY), node.records, len(facts.messages)
    for line in member(entry.breadcrumbs).splitlines() if entry.breadcrumbs else ():
        fields = msgspec.json.decode(line)
        crumb, key = dict_to_breadcrumb(fields), as_text(fields.get("step"))
        facts.records += 1
        before = len(facts.messages)
        trail.add(crumb, facts.records, key)
        for inferred in fields.get("inferred", ()):
            facts.steps[inferred].inferred = True
        if text:
            time = facts.messages[-1].time
            notes = (Message(node.id, "system", as_text(n), time) for n in fields.get("notes", ()))
            facts.messages[before:before] = notes
            if thinking := as_text(fields.get("thinking")):
                facts.messages.append(Message(node.id, "thinking", thinking, time, key))
    node.records = records
    if entry.messages and (data := member(entry.messages)) and text:
        facts.messages[first:] = msgspec.json.Decoder(Message).decode_lines(data)
