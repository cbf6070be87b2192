"""Ordered work on all cores, in bounded memory."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor


def cores() -> int:
    """The cores that this process may use, which in a container are fewer than the machine's."""
    return os.process_cpu_count() or 1


def ordered_map[T, R](work: Callable[[T], R], items: Iterable[T], threads: int | None = None) -> Iterator[R]:
    """`map` on threads, which suffice since decoding and inference release the GIL. It reads only a few items ahead."""
    threads = threads or cores()
    with ThreadPoolExecutor(threads) as pool:
        yield from pool.map(work, items, buffersize=2 * threads)
