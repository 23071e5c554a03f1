"""Spreading work over the machine's cores."""

import contextlib
import gc
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import Any

Map = Callable[[Callable[[Any], Any], Iterable[Any]], Iterator[Any]]


def cores() -> int:
    """Return how many cores this process may use."""
    affinity = getattr(os, "sched_getaffinity", None)
    return len(affinity(0)) if affinity else os.cpu_count() or 1


@contextlib.contextmanager
def pool(wanted: bool) -> Iterator[Map]:
    """Give an ordered ``map`` that runs in other processes, if that is wanted and can help."""
    if not wanted or (count := cores()) < 2:
        yield map
        return
    import multiprocessing
    from concurrent.futures import Future, ProcessPoolExecutor

    forks = sys.platform == "linux" and threading.active_count() == 1
    context = multiprocessing.get_context("fork" if forks else "spawn")
    try:
        executor = ProcessPoolExecutor(count, context, _start_worker)
    except (OSError, NotImplementedError):  # no semaphores, as in some sandboxes
        yield map
        return

    def spread(function: Callable[[Any], Any], batches: Iterable[Any]) -> Iterator[Any]:
        running: deque[Future[Any]] = deque()
        for batch in batches:
            running.append(executor.submit(function, batch))
            if len(running) > 24 * count:  # bounds the memory that results wait in
                yield running.popleft().result()
        while running:
            yield running.popleft().result()

    try:
        yield spread
    finally:
        executor.shutdown(cancel_futures=True)


def _start_worker() -> None:
    import multiprocessing

    def follow_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    gc.freeze()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=follow_parent, daemon=True).start()


def batched(items: Iterable[tuple[Any, int]], weight: int) -> Iterator[list[Any]]:
    """Gather items, given with their weights, into lists of about one weight."""
    batch, load = [], 0
    for item, size in items:
        batch.append(item)
        load += size
        if load >= weight:
            yield batch
            batch, load = [], 0
    if batch:
        yield batch
