"""Scout-AI chats and jobs. A unit is a chat, or a job with its logs and result. Nothing is run."""

import os
import re
from collections import deque
from typing import Any

from maestro import clock
from maestro.model import Edge, Facts, Message, Node
from maestro.sources.api import Unit
from maestro.sources.formats import lines
from maestro.sources.formats.line_reader import note
from maestro.sources.scout import chat_syntax, job_store, ruby_marshal
from maestro.sources.scout.turns import SOURCE, Turns, job_label, refer


def read(path: str, text: bool) -> Facts:
    """Read a job or a chat, always whole."""
    facts = Facts()
    if job_store.is_job(path):
        _job(facts, path, text)
    else:
        _chat(facts, path, text)
    return facts


def behind(path: str) -> list[Unit]:
    """Read a job or chat and all that it leads to, and return the units with their facts."""
    stores, found = job_store.stores_near(path), list[Unit]()
    queue, paths, wanted = deque([path]), {path}, set[str]()
    while queue:
        facts = read(here := queue.popleft(), text=False)
        found.append(Unit(here, SOURCE, "read", facts=facts))
        for node in facts.nodes.values():
            if node.absent and node.path and node.id not in wanted:
                wanted.add(node.id)
                copies = (
                    job_store.find_job(node.path, stores) if node.kind == "job" else [node.path]
                )
                if len(copies) > 1:  # links to one copy are not mirrors
                    copies = list({os.path.realpath(copy): copy for copy in copies}.values())
                queue += (copy for copy in copies if copy not in paths)
                paths.update(copies)
    return found


def _bytes(facts: Facts, path: str) -> tuple[bytes, int] | None:
    try:
        with open(path, "rb", buffering=0) as file:
            status = os.fstat(file.fileno())
            if status.st_size <= lines.MAX_LINE:
                return file.read(), status.st_mtime_ns // 1_000_000
        note(facts, f"{os.path.basename(path)} is over {lines.MAX_LINE >> 20} MB and was skipped")
    except OSError as error:
        note(facts, f"{os.path.basename(path)} cannot be read: {error.strerror}")
    return None


def _talk(
    facts: Facts, node: Node, text: bool, time: int = 0, job: str = "", given: str = ""
) -> str:
    data, modified = _bytes(facts, node.path) or (b"", 0)
    # Scout-AI keeps a BOM, and so misses a header on the first line.
    content = chat_syntax.decode(data.removeprefix(b"\xef\xbb\xbf"))
    Turns(facts, node, text, job, given).read(content, time or modified)
    return content


def _add_logs(facts: Facts, owner: Node) -> list[Node]:
    added = []
    for name, path in job_store.logs(owner.path):
        node = Node(owner.id + path[len(owner.path) :], SOURCE, "chat", name, path=path)
        node.hidden = name in ("agent.chat", os.path.basename(owner.path))
        facts.nodes[node.id] = node
        facts.edges.append(Edge(owner.id, node.id, "log"))
        added.append(node)
    return added


def _chat(facts: Facts, path: str, text: bool) -> None:
    folder, name = os.path.split(path)
    node = facts.nodes[path] = Node(path, SOURCE, "chat", name, project=folder, path=path)
    for one in [node, *_add_logs(facts, node)]:
        one.project = folder
        _talk(facts, one, text)


def _job(facts: Facts, path: str, text: bool) -> None:
    id_, info = job_store.job_id(path), _info(facts, path + ".info")
    job = facts.nodes[id_] = Node(id_, SOURCE, "job", job_label(id_), path=path)
    job.agent, job.status = id_.rpartition("/")[0], _word(info.get("status"))
    job.started = clock.parse(
        _word(info.get("start") or info.get("issued")).replace(" +", "+").replace(" -", "-")
    )
    for entry in _items(info.get("dependencies")):
        if reference := _word(entry[-1] if isinstance(entry, list) and entry else entry):
            facts.edges.append(Edge(id_, refer(facts, reference), "dependency"))
    chats = _add_logs(facts, job)
    if info.get("type", "chat" if path.endswith(".chat") else "") == "chat" and os.path.isfile(
        path
    ):
        result = Node(
            f"{id_}#result", SOURCE, "chat", f"result of {job.label}", hidden=True, path=path
        )
        facts.edges.append(Edge(id_, facts.nodes.setdefault(result.id, result).id, "result"))
        chats.append(result)
    given = "\n".join(filter(None, map(_word, _items(info.get("inputs")))))
    for chat in chats:
        content = _talk(facts, chat, text, job.started, id_, given)
        if folder := re.search(
            r"^Your current working directory is (/.*)\.$", content[:2000], re.MULTILINE
        ):
            job.project = job.project or folder[1]
    for chat in chats:
        chat.project, chat.agent = job.project, job.agent
    job.started = job.started or min((chat.started for chat in chats), default=0)
    job.ended = max([job.started, *(chat.ended for chat in chats)])
    if text and job.status in ("error", "aborted") and (why := _why_failed(info)):
        facts.messages.append(Message(id_, "error", why, job.ended))


def _why_failed(info: dict[str, Any]) -> str:
    """Return a failed job's exception where that is readable, else its last message."""
    exception = info.get("exception")
    said = _word(exception.get("message") if isinstance(exception, dict) else exception)
    is_marshalled = said.startswith("BAh")  # how base64 spells the first bytes of Marshal data
    if said and not is_marshalled:
        return said
    return next(filter(None, map(_word, reversed(_items(info.get("messages"))))), "")


def _info(facts: Facts, path: str) -> dict[str, Any]:
    if not os.path.isfile(path) or not (found := _bytes(facts, path)):
        return {}
    try:
        data = found[0]
        info = (
            ruby_marshal.loads(data) if data.startswith(ruby_marshal.MAGIC) else lines.loads(data)
        )
    except ValueError:
        info = None
    if isinstance(info, dict):
        return info
    note(facts, "the job's .info is neither JSON nor Marshal, so its dependencies are unknown")
    return {}


def _word(value: Any) -> str:
    return value if isinstance(value, str) else ""


def _items(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []
