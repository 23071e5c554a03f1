"""Where each source keeps its files. This runs on every command, so it imports no reader."""

import os
import time
from collections.abc import Iterator
from typing import NamedTuple

from maestro import paths, store
from maestro.model import Facts, Notice

AGENTS = ("claude", "codex", "gemini", "qwen")
PACKED = (".zst", ".gz")
_LINE_LOGS = tuple(".jsonl" + suffix for suffix in ("", ".record", *PACKED))
_DOCUMENTS = tuple(".json" + suffix for suffix in ("", *PACKED))


class Unit(NamedTuple):
    """What one reader reads in one go: usually a file."""

    path: str
    source: str
    stamp: str  # changes when the content may have
    facts: Facts | None = None  # if it had to be read to be found


def roots(source: str) -> list[str]:
    """Return the folders in which a coding agent may keep logs."""
    home = os.path.expanduser("~")
    if source == "claude":
        config = os.path.join(paths.from_env("XDG_CONFIG_HOME", "~/.config"), "claude")
        named = [p.strip() for p in os.environ.get("CLAUDE_CONFIG_DIR", "").split(",") if p.strip()]
        found = [f"{os.path.expanduser(p)}/projects" for p in named or ["~/.claude", config]]
    elif source == "codex":
        base = paths.from_env("CODEX_HOME", "~/.codex")
        found = [f"{base}/sessions", f"{base}/archived_sessions"]
    elif source == "gemini":
        found = [f"{paths.from_env('GEMINI_CLI_HOME', home)}/.gemini/tmp"]
    else:
        base = paths.from_env("QWEN_HOME", "~/.qwen")
        found = [f"{base}/projects", f"{paths.from_env('QWEN_RUNTIME_DIR', base)}/projects"]
    return list(dict.fromkeys(map(os.path.abspath, found)))


def walk(root: str, problems: list[Notice]) -> Iterator[tuple[str, list[str], list[str]]]:
    """Yield each folder with its subfolders and regular files; prune by editing the subfolders."""
    pending, linked = [root], set()
    while pending:
        folder = pending.pop()
        folders, files = [], []
        try:
            with os.scandir(folder) as entries:
                for entry in entries:
                    if entry.is_symlink():
                        real = os.path.realpath(entry.path)
                        if real in linked or paths.is_within(os.path.realpath(folder), real):
                            continue
                        linked.add(real)
                    if entry.is_file():
                        files.append(entry.name)
                    elif entry.is_dir():
                        folders.append(entry.name)
        except (FileNotFoundError, NotADirectoryError):
            continue
        except OSError as error:
            problems.append(Notice(f"cannot list this folder: {error.strerror}", folder))
        yield folder, folders, files
        pending += [folder + os.sep + name for name in folders]


def logs(source: str, root: str, problems: list[Notice]) -> Iterator[Unit]:
    """Yield a coding agent's logs below a folder."""
    for folder, _, names in walk(root, problems):
        if source == "gemini" and "chats" not in folder.split(os.sep)[-4:]:
            continue
        suffixes = _LINE_LOGS + _DOCUMENTS if source == "gemini" else _LINE_LOGS
        sidecars = {name for name in names if name.endswith(".meta.json")}
        for name in names:
            if name.endswith(suffixes) and name != "journal.jsonl":
                path = folder + os.sep + name
                described = bool(sidecars) and sidecar(name) in sidecars
                yield Unit(path, source, paths.stamp(path) + "+" * described)


def sidecar(path: str) -> str:
    """Return the name of the file that describes a sub-agent's log."""
    return path.rpartition(".jsonl")[0] + ".meta.json"


def recorded(root: str) -> Iterator[Unit]:
    """Yield the sessions of a breadcrumb store, and their folders of breadcrumbs."""
    for path in store.session_files(root):
        yield Unit(path, "breadcrumbs", paths.stamp(path))
    for entry in store.entries(root):
        yield from depth_folders(entry.path)


def depth_folders(session_folder: str) -> Iterator[Unit]:
    """Yield a session's folders of breadcrumbs, each stamped by its own time of change."""
    for folder in store.depth_folders(session_folder):
        if stamp := paths.stamp(folder):
            # A file added within the clock's resolution would leave that time as it is.
            changed = int(stamp.split(":")[1])
            resolution = 30_000_000 if changed % 10**9 else 2 * 10**9
            unsettled = 0 <= time.time_ns() - changed < resolution
            yield Unit(folder, "breadcrumbs", stamp + f"?{time.time_ns()}" * unsettled)
