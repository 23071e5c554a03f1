"""The names of threads, which newer versions keep beside the rollouts and not in them."""

import functools
import os

from maestro import paths

_INDEX = "session_index.jsonl"
_FOLDERS = (f"{os.sep}sessions{os.sep}", f"{os.sep}archived_sessions{os.sep}")
_UUID_LENGTH = 36


def thread_in_name(path: str) -> str:
    """Return the thread of ``rollout-TIME-THREAD.jsonl``. A later page adds ``_PAGE`` to that."""
    stem = os.path.basename(path).partition(".")[0]
    return stem.partition("_")[0][-_UUID_LENGTH:]


def is_later_page(path: str) -> bool:
    """Tell whether a rollout goes on from an earlier file of the same thread."""
    return "_" in os.path.basename(path)


def in_home(home: str) -> dict[str, str]:
    """Return the title of each thread that has one in a Codex home."""
    path = os.path.join(home, _INDEX)
    return _load(path, paths.stamp(path)) if os.path.isfile(path) else {}


def beside(rollout: str) -> dict[str, str]:
    """Return the titles in the home that a rollout lies in."""
    home = max((rollout.rpartition(folder)[0] for folder in _FOLDERS), key=len)
    return in_home(home) if home else {}


@functools.lru_cache(maxsize=4)
def _load(path: str, stamp: str) -> dict[str, str]:
    """Read the file, in which a thread's last line holds. ``stamp`` only keys the cache."""
    from maestro.sources.formats.lines import object_in

    try:
        with open(path, "rb") as file:
            rows = [object_in(line) for line in file]
    except OSError:
        return {}
    named = (row for row in rows if isinstance(row.get("thread_name"), str))
    return {str(row.get("id")): row["thread_name"].strip() for row in named}
