"""OpenCode 1.1: a JSON file for each session, message and part."""

import os
from typing import TYPE_CHECKING

from maestro.sources.api import Unit
from maestro.sources.formats import layouts

if TYPE_CHECKING:
    from maestro.sources.opencode.reader import OpenCodeReader


def _folder_of(kind: str, owner: str) -> str:
    """Return the folder with a session's messages or a message's parts, given the owner's file."""
    folder, name = os.path.split(owner)
    storage = os.path.dirname(os.path.dirname(folder))
    return os.path.join(storage, kind, name.removesuffix(".json"))


def _files_in(folder: str) -> list[str]:
    """Return the records in a folder. Their ids ascend with time."""
    try:
        names = sorted(os.listdir(folder))
    except (FileNotFoundError, NotADirectoryError):
        return []
    return [folder + os.sep + name for name in names if name.endswith(".json")]


def unit_of(path: str, source: str) -> Unit:
    """Return a session's unit. Only its last message is still rewritten, so only that is watched."""
    messages = _folder_of("message", path)
    watched = [messages]
    for last in _files_in(messages)[-1:]:
        watched += [last, _folder_of("part", last)]
    return layouts.unit_of(path, source, *watched)


def read(path: str, reader: "OpenCodeReader") -> None:
    """Tell a reader the session that a file describes."""
    from maestro.sources.formats import lines
    from maestro.sources.formats.conversation import fields_of
    from maestro.sources.formats.documents import read_bytes
    from maestro.sources.opencode.rows import part_in

    session = lines.load_file(path)
    if not session:
        reader.warn("the session's own file is damaged; its messages were read")
    columns = {
        "id": os.path.basename(path).removesuffix(".json"),
        "parent_id": session.get("parentID"),
        "time_created": fields_of(session.get("time")).get("created"),
    }
    messages = (
        (
            read_bytes(message),
            [part_in(read_bytes(part)) for part in _files_in(_folder_of("part", message))],
        )
        for message in _files_in(_folder_of("message", path))
    )
    reader.version_1(session | columns, messages)
