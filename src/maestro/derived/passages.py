"""What search can find in a node's work: requests, replies, commands, paths and errors."""

from collections.abc import Iterator

from maestro.derived.table import Stretch
from maestro.graph.moments import Moment
from maestro.graph.tool_gist import gist
from maestro.index.words import Passage
from maestro.redact import Redactor

_LONGEST = 200_000  # characters of one passage that can be found
_PATH_ARGUMENTS = ("file_path", "path", "absolute_path", "notebook_path")


def derive(stretch: Stretch) -> list[Passage]:
    """Return the passages of some moments. A moment has each text once."""
    passages = []
    for moment in stretch.moments:
        for text, kind in dict(_texts(moment, stretch.redactor)).items():
            if text.strip():
                time = moment.asked if kind == "prompt" and moment.asked else moment.time
                stored = text[:_LONGEST].replace("\0", " ")
                passages.append(Passage(time, moment.anchor, kind, stored))
    return passages


def _texts(moment: Moment, redactor: Redactor) -> Iterator[tuple[str, str]]:
    """Yield each text, redacted, with its kind. Of equal texts, the last one's kind holds."""
    for tool in moment.tools:
        args, _ = redactor.tool_call(tool.exchange.args, None)
        yield gist(args), "command"
        if isinstance(args, dict):
            values = (args.get(name) for name in _PATH_ARGUMENTS)
            yield from ((value, "path") for value in values if isinstance(value, str))
    for change in moment.changes:
        yield redactor.text(change.path), "path"
        yield redactor.text(change.moved_from), "path"
    yield redactor.text(moment.response), "reply"
    yield redactor.text(moment.prompt), "prompt"
