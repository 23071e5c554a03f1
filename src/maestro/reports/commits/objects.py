"""The lines of commits and of files, asked of git once and then taken from the cache."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

import msgspec
from msgspec import msgpack

from maestro.git import diffs, fingerprints
from maestro.git.diffs import FileDiff
from maestro.git.log import Commit
from maestro.git.repository import Repository
from maestro.index import git_cache

T = TypeVar("T")
Progress = Callable[[int, int], None]
Diffs = dict[str, list[FileDiff]]  # by the SHA of their commit


def diffs_of(repository: Repository, commits: list[Commit], progress: Progress | None) -> Diffs:
    """Return what each of some commits added. A merge adds nothing."""

    def read(shas: list[str]) -> Iterator[tuple[str, list[FileDiff]]]:
        found: Diffs = {sha: [] for sha in shas}
        for done, (sha, files) in enumerate(diffs.read(repository, shas)):
            found[sha] = files
            if progress:
                progress(done, len(shas))
        if progress:
            progress(len(shas), len(shas))
        yield from found.items()

    return _cached([commit.sha for commit in commits if not commit.is_merge], list[FileDiff], read)


def lines_in_head(repository: Repository, paths: set[str]) -> dict[str, list[int]]:
    """Return the fingerprints of those of some files that ``HEAD`` has."""

    def read(ids: list[str]) -> Iterator[tuple[str, list[int]]]:
        for id_, content in zip(ids, repository.files(ids), strict=True):
            yield id_, fingerprints.of_bytes(content or b"")

    tree = diffs.tree(repository, "HEAD") if paths else {}
    ids = {path: tree[path] for path in paths & tree.keys()}
    lines = _cached(sorted(set(ids.values())), list[int], read)
    return {path: lines[id_] for path, id_ in ids.items()}


def _cached(
    ids: list[str], kind: type[T], read: Callable[[list[str]], Iterable[tuple[str, T]]]
) -> dict[str, T]:
    decoder = msgpack.Decoder(kind)
    try:
        found = {id_: decoder.decode(data) for id_, data in git_cache.get(ids).items()}
    except (msgspec.DecodeError, TypeError, UnicodeDecodeError):
        found = {}
    if missing := [id_ for id_ in ids if id_ not in found]:
        fresh = dict(read(missing))
        git_cache.put({id_: msgpack.encode(value) for id_, value in fresh.items()})
        found |= fresh
    return found
