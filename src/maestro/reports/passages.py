"""Keeping the text index up to date with what every node said and did."""

from collections.abc import Iterator

from maestro import paths, redact
from maestro.graph.task_graph import Graph
from maestro.graph.tool_gist import gist
from maestro.graph.transcript import Moment, Transcripts
from maestro.graph.workspace import Workspace
from maestro.index import database
from maestro.index.text import Passage, TextIndex
from maestro.index.update import Progress
from maestro.model import Notice

_LONGEST = 200_000  # characters of one passage that can be found
_PATHS = ("file_path", "path", "absolute_path", "notebook_path")
_COMMIT_EVERY = 200  # tasks, so that an interrupted first search need not start again


def refresh(space: Workspace, texts: TextIndex, progress: Progress | None) -> list[Notice]:
    """Read the nodes whose files have changed since the last search, and return any warnings."""
    index, patterns = space.index, paths.stamp(paths.home("redact.txt"))
    identity, revision = f"{index.identity()} {patterns}", index.revision()
    if (texts.get("identity"), texts.get("revision")) == (identity, str(revision)):
        return []
    done = int(texts.get("revision") or 0) if texts.get("identity") == identity else 0
    catalog, warnings = space.catalog, []
    changed = (catalog.outlines[file] for file, at in index.revisions().items() if at > done)
    tasks = sorted({catalog.task_of[node.id] for outline in changed for node in outline.nodes})
    for start in range(0, len(tasks), _COMMIT_EVERY):
        with database.writing(texts.db):
            states = texts.states()
            for number, task in enumerate(tasks[start : start + _COMMIT_EVERY], start + 1):
                graph = Graph(space.store, catalog, task)
                reader = Transcripts(space, graph)
                for node in (member.id for member in catalog.members[task]):
                    stamps = [space.units[file].fingerprint for file in reader.files(node)]
                    state = f"{patterns} {len(graph.own_steps(node))} {stamps}"
                    if states.get(node) != state:
                        said = (p for m in reader.raw(node) for p in _passages(m, reader.redactor))
                        texts.put(node, state, said)
                warnings += reader.warnings
                if progress:
                    progress(number, len(tasks))
    with database.writing(texts.db):
        for node in texts.states().keys() - catalog.nodes.keys():
            texts.drop(node)
        texts.set("identity", identity)
        texts.set("revision", str(revision))
    return warnings


def _passages(moment: Moment, redactor: redact.Redactor) -> Iterator[Passage]:
    found = {redactor.text(moment.response): "reply", redactor.text(moment.prompt): "prompt"}
    for tool in moment.tools:
        args = redactor.tool_call(tool.exchange.args, None)[0]
        found.setdefault(gist(args), "command")
        for name in _PATHS if isinstance(args, dict) else ():
            if isinstance(args.get(name), str):
                found[args[name]] = "path"
    for change in moment.changes:
        found.update(dict.fromkeys(map(redactor.text, (change.path, change.moved_from)), "path"))
    for text, kind in found.items():
        if text.strip():
            time = (moment.asked if kind == "prompt" else 0) or moment.time
            yield Passage(
                moment.node, time, moment.anchor, kind, text[:_LONGEST].replace("\0", " ")
            )
