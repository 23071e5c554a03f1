"""Aider, which has no central store: its history lies in the project."""

import contextlib
import os

import msgspec

from maestro import paths
from maestro.model import Facts, Notice
from maestro.sources.api import Environment, Traits, Unit
from maestro.sources.formats import finding, layouts

HISTORY = ".aider.chat.history.md"
SESSION_MARK = "# aider chat started at "
_SEEN = "aider.json"
_SEEN_VERSION = 1
_HEAD = 200


def _seen() -> list[str]:
    """Return the histories that earlier commands found, wherever those were run."""
    try:
        with open(paths.home(_SEEN), "rb") as file:
            stored = msgspec.json.decode(file.read())
        return list(map(str, stored["histories"])) if stored["version"] == _SEEN_VERSION else []
    except (OSError, msgspec.DecodeError, KeyError, TypeError):
        return []


def _remember(history: str) -> None:
    seen = _seen()
    if history not in seen:
        stored = {"version": _SEEN_VERSION, "histories": [*seen, history]}
        with contextlib.suppress(OSError, UnicodeError):
            paths.make_private(paths.home())
            with paths.replacing(paths.home(_SEEN)) as file:
                file.write(msgspec.json.encode(stored))


def _nearby_folders() -> list[str]:
    """Return the working folder and the root of its repository."""
    try:
        here = os.getcwd()
    except OSError:
        return []
    roots = (folder for folder in paths.ancestors(here) if os.path.exists(f"{folder}/.git"))
    return [next(roots, here), here]


class AiderSource(layouts.WholeUnitSource):
    """Finds and reads Aider's chat histories. A root is one such file."""

    name = "aider"
    version = 1
    traits = Traits(label="Aider", variable="AIDER_CHAT_HISTORY_FILE")

    def roots(self, env: Environment) -> list[str]:
        """Return the histories of this project, and those that were found before."""
        nearby = [os.path.join(folder, HISTORY) for folder in _nearby_folders()]
        return [*finding.folders(env, self.traits.variable), *nearby, *_seen()]

    def discover(self, root: str, problems: list[Notice]) -> list[Unit]:
        """Return a history, if it exists."""
        if not os.path.isfile(root):
            return []
        _remember(root)
        return [finding.file_unit(root, self.name)]

    def identify(self, target: str) -> list[Unit]:
        """Return a history, which is known by its first heading."""
        path = finding.absolute(target)
        if not path.endswith(".md") or not os.path.isfile(path):
            return []
        with contextlib.suppress(OSError), open(path, "rb") as file:
            if SESSION_MARK.encode() in file.read(_HEAD):
                return [finding.file_unit(path, self.name)]
        return []

    def facts_of(self, unit: Unit, text: bool) -> Facts:
        """Read every session of a history."""
        from maestro.sources.aider.reader import read

        return read(unit.path, self.name, text)


SOURCE = AiderSource()
