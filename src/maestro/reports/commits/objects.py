"""The lines of commits and of files, asked of git once and then taken from the cache."""

import os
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
_MOST_PROCESSES = 4
_SMALLEST_BATCH, _LARGEST_BATCH = 100, 1000  # commits for one run of git


def diffs_of(repository: Repository, commits: list[Commit], progress: Progress | None) -> Diffs:
    """Return what each of some commits added. A merge adds nothing."""

    def read(shas: list[str]) -> Iterator[tuple[str, list[FileDiff]]]:
        from concurrent.futures import ThreadPoolExecutor

        processes = min(os.cpu_count() or 1, _MOST_PROCESSES)
        size = min(max(len(shas) // processes + 1, _SMALLEST_BATCH), _LARGEST_BATCH)
        batches = [shas[start : start + size] for start in range(0, len(shas), size)]
        with ThreadPoolExecutor(processes) as pool:
            read_batches = pool.map(lambda batch: dict(diffs.read(repository, batch)), batches)
            for done, (batch, found) in enumerate(zip(batches, read_batches, strict=True), 1):
                yield from ((sha, found.get(sha, [])) for sha in batch)
                if progress:
                    progress(done, len(batches))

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
