"""A data folder's files, listed once for all the readers that look at it."""

import posixpath
import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from vitdd.data.listing import Listing
from vitdd.data.tables import Row, clean, inside, plain
from vitdd.errors import UserError
from vitdd.images import SUFFIXES, find_files

TABLES = {".csv", ".tsv", ".txt", ".parquet", ".yaml", ".json"}
SPLITS = {
    **dict.fromkeys(("train", "training", "trainset"), "train"),
    **dict.fromkeys(("val", "valid", "validation", "valset", "dev"), "val"),
    **dict.fromkeys(("test", "testing", "testset"), "test"),
}


class Tree:
    """Readers match the ends of paths, so it does not matter how many folders lie above the data set."""

    def __init__(self, root: Path) -> None:
        if not root.is_dir():
            raise UserError(f"{root} is not a folder. Give the folder that the data set was unpacked into.")
        self.root = root
        self.files = find_files(root, SUFFIXES | TABLES)
        self.images = [path for path in self.files if posixpath.splitext(path)[1].lower() in SUFFIXES]
        if not self.images:
            raise UserError(f"{root} holds no images. Unpack any archives in it first.")

    def matching(self, pattern: str) -> Iterator[re.Match[str]]:
        """Images whose path ends in `pattern`, in any letter case."""
        return filter(None, map(re.compile(f"(?:^|/){pattern}$", re.IGNORECASE).search, self.images))

    def named(self, pattern: str) -> list[str]:
        """Files other than images whose name is `pattern`."""
        name = re.compile(f"(?:^|/){pattern}$", re.IGNORECASE)
        return [path for path in self._others if name.search(path)]

    def one(self, pattern: str) -> str | None:
        found = self.named(pattern)
        if len(found) > 1:
            raise UserError(f"{self.root} holds both {found[0]} and {found[1]}. Point at the folder of one data set.")
        return found[0] if found else None

    @cached_property
    def _others(self) -> list[str]:
        images = set(self.images)
        return [path for path in self.files if path not in images]

    @cached_property
    def _spellings(self) -> dict[str, str]:
        return {clean(path).casefold(): path for path in self.images} | {path: path for path in self.images}

    def locate(self, listing: Listing, row: Row, folders: list[str], listed: str) -> str | None:
        """The image that a table's row means, in the first of `folders` that has it; else it is skipped.

        Only files found under the data folder are ever returned.
        """
        paths = [inside(self.root, folder, listed, row.where) for folder in folders]
        for path in paths:
            if found := self._spellings.get(path) or self._spellings.get(clean(path).casefold()):
                return found
        listing.skip(paths[0], "file is missing")
        return None


def split_name(text: str) -> str | None:
    return SPLITS.get(plain(text))


def split_of(path: str) -> str | None:
    """The split named by the innermost folder that names one."""
    return next(filter(None, map(split_name, reversed(path.split("/")[:-1]))), None)
