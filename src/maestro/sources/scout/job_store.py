"""Where Scout-AI keeps jobs and chats, and how a reference to one is found."""

import os
from collections.abc import Iterator

from maestro import paths
from maestro.breadcrumbs import storage
from maestro.sources.api import Unit
from maestro.sources.formats.finding import walk

ROOTS_VARIABLE = "MAESTRO_SCOUT_ROOTS"
_WITHIN_A_ROOT = (".scout/var/jobs", ".rbbt/var/jobs", "var/jobs", "")
_RARER = ("~/var/scout/jobs", "/usr/local/var/scout/jobs", "/var/scout/jobs")


def stores() -> list[str]:
    """Return the job stores that are indexed: the user's two, and those under any given root."""
    found = [os.path.expanduser(f"~/{tail}") for tail in _WITHIN_A_ROOT[:2]]
    for root in filter(None, os.environ.get(ROOTS_VARIABLE, "").split(os.pathsep)):
        inside = [os.path.abspath(os.path.expanduser(f"{root}/{tail}")) for tail in _WITHIN_A_ROOT]
        found += [folder for folder in inside[:-1] if os.path.isdir(folder)] or inside[-1:]
    return list(dict.fromkeys(found))


def stores_near(path: str) -> list[str]:
    """Return the stores that exist for a target, which may have been moved along with its home."""
    near = [f"{folder}/{tail}" for folder in paths.ancestors(path) for tail in _WITHIN_A_ROOT[:2]]
    own = [path.rsplit(os.sep, 3)[0]] if is_job(path) else []
    found = [*stores(), *own, *near, os.path.abspath("var/jobs"), *map(os.path.expanduser, _RARER)]
    return list(
        dict.fromkeys(os.path.realpath(folder) for folder in found if os.path.isdir(folder))
    )


def job_id(reference: str) -> str:
    """Return ``Workflow/task/NAME``, which a job keeps when it is moved or mirrored."""
    return "/".join(reference.replace(os.sep, "/").rstrip("/").split("/")[-3:])


def is_job(path: str) -> bool:
    """Tell a job from a chat. In later releases a plain chat can have a ``.files`` folder too."""
    return os.path.isfile(path + ".info") or path.split(os.sep)[-4:-3] == ["jobs"]


def exists(path: str) -> bool:
    """Tell whether any part of a job is at a path."""
    return os.path.exists(path + ".info") or os.path.isfile(path) or os.path.isdir(path + ".files")


def logs(path: str) -> list[tuple[str, str]]:
    """Return the name and the path of each log of a job or chat, in the old layout and the later."""
    top, found = path + ".files", []
    for folder, folders, names in walk(top, []):
        if folder == top:
            folders[:] = [name for name in folders if name == "log" or name.endswith(".society")]
        folders[:] = [name for name in folders if name != "resets"]
        inner = folder[len(top) + 1 :].replace(os.sep, "/") + "/"
        prefix = inner.removeprefix("log/").lstrip("/")
        found += [
            (prefix + name, folder + os.sep + name) for name in names if name.endswith(".chat")
        ]
    return sorted(found)


def unit(path: str) -> Unit:
    """Return the unit of a job or chat. A job's logs stop changing once it has a result."""
    parts = [paths.stamp(path), paths.stamp(path + ".info"), paths.stamp(path + ".files")]
    if not parts[0]:
        parts += (paths.stamp(log) for _, log in logs(path))
    return Unit(path, "scout", "0:" + " ".join(parts))


def units(root: str) -> Iterator[Unit]:
    """Yield the jobs in a store."""
    for workflow in storage.entries(root):
        for task in storage.entries(workflow.path):
            names = (entry.path for entry in storage.entries(task.path))
            jobs = {name.rpartition(".")[0] for name in names if name.endswith((".info", ".files"))}
            yield from map(unit, sorted(jobs))


def find_job(reference: str, among: list[str]) -> list[str]:
    """Return every copy of a job: where the reference points, and in each store."""
    places = [os.path.abspath(os.path.expanduser(reference))] if "\0" not in reference else []
    places += [folder + os.sep + job_id(reference) for folder in among]
    return [path for path in dict.fromkeys(places) if exists(path)]


def find_chat(name: str, beside: str) -> str | None:
    """Return the file that a chat's name stands for. Nothing is fetched."""
    if "\0" in name:
        return None
    homes = (os.getcwd(), os.path.expanduser("~/.scout"), os.path.expanduser("~"))
    for folder in (beside, homes[0], *(os.path.join(home, "chats") for home in homes)):
        for suffix in ("", ".chat"):
            if os.path.isfile(path := os.path.join(folder, os.path.expanduser(name) + suffix)):
                return os.path.realpath(path)
    return None
