"""Finding copies among fingerprints (see `media/fingerprints.py`), with a fixed amount of work for each."""

import hashlib
from collections.abc import Iterable

import numpy as np

WORDS = 8  # of 64 bits
# Saving again moves a few bits, and 30% more light about 20. Two drivers of State Farm lie over 100 apart.
NEAR = 30
# A copy shares the first bits of some orderings with its original, so it sorts close to it in one of them.
ORDERINGS = 32
WINDOW = 2


def as_words(fingerprints: Iterable[str]) -> np.ndarray:
    """(frames, 8) uint64, from hex digits."""
    return np.frombuffer(bytes.fromhex("".join(fingerprints)), np.uint64).reshape(-1, WORDS)


def find_copies(queries: np.ndarray, originals: np.ndarray) -> np.ndarray:
    """For each of `queries`, the row of `originals` that it copies or mirrors, or -1. Both are (frames, 8).

    An answer depends only on its query and on the set of originals. So asking again, in another order or among
    other queries, never finds a copy that was missed.
    """
    if not len(queries) or not len(originals):
        return np.full(len(queries), -1)
    unique, rows = np.unique(originals, axis=0, return_index=True)
    mirrors = np.hstack([unique[:, : WORDS // 2], ~unique[:, WORDS // 2 :]])
    candidates, rows = np.vstack([unique, mirrors]), np.tile(rows, 2)

    found, least = np.full(len(queries), -1), np.full(len(queries), NEAR + 1)
    for ordering in range(ORDERINGS):
        keys = _sort_keys(candidates, ordering)
        order = np.argsort(keys, kind="stable")
        places = np.searchsorted(keys[order], _sort_keys(queries, ordering))
        for offset in range(-WINDOW, WINDOW):
            neighbours = order[(places + offset).clip(0, len(order) - 1)]
            distances = np.bitwise_count(queries ^ candidates[neighbours]).sum(1)
            closer = distances < least
            found[closer], least[closer] = rows[neighbours[closer]], distances[closer]
    return found


def _sort_keys(words: np.ndarray, ordering: int) -> np.ndarray:
    """One number for each fingerprint, of eight of its bytes."""
    chosen = sorted(range(8 * WORDS), key=lambda byte: hashlib.sha256(bytes([ordering, byte])).digest())[:8]
    picked = np.ascontiguousarray(words.view(np.uint8)[:, chosen])
    return picked.view(">u8").ravel().astype(np.uint64)
