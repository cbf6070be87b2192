"""A user's own frames, in a folder for each class: [split/][driver/]class/image."""

import posixpath

from vitdd.base.errors import UserError
from vitdd.base.labels import ACTIVITIES
from vitdd.ingest.drivers.classes import UNLABELLED_NAMES, name_classes
from vitdd.ingest.label_tables import clean, plain
from vitdd.ingest.tree import Tree, split_name
from vitdd.store.listing import Listing

# These may name a split or a person.
ALSO_NAMES = {"val", "dev"}


def read(tree: Tree) -> Listing | None:
    """Any number of folders that all images share may lie above."""
    folders = _own_folders(tree)
    level = _split_level(tree, folders)
    listing = Listing("folders", [])
    example_by_depth: dict[int, str] = {}
    for path, parts in folders.items():
        names, split = list(parts), None
        if level is not None and level < len(names):
            split = split_name(names.pop(level))
        if marker := next((name for name in names if plain(name) in UNLABELLED_NAMES), None):
            listing.add(path, marker)
        elif names:
            example_by_depth.setdefault(len(names), path)
            driver = names[0] if len(names) > 1 else None
            listing.add(path, names[-1], driver, split)
    if not example_by_depth:
        return None
    if len(example_by_depth) > 1 or max(example_by_depth) > 2:
        raise UserError(
            f"Cannot tell driver from class in {' and '.join(example_by_depth.values())} in {tree.root}. "
            "Use class/image or driver/class/image throughout, or add a table of path, class and driver."
        )
    if example := example_by_depth.get(2):
        _check_order(tree, listing, example)
        listing.notes.append(f"Folders are read as driver/class, as in {example}. A table can say otherwise.")
    return name_classes(listing)


def _own_folders(tree: Tree) -> dict[str, list[str]]:
    """Each image's folders, below those that all images share."""
    folders = {path: [clean(part) for part in path.split("/")[:-1]] for path in tree.images}
    shared = len(posixpath.commonprefix(list(folders.values())))
    return {path: parts[shared:] for path, parts in folders.items()}


def _split_level(tree: Tree, folders: dict[str, list[str]]) -> int | None:
    """The depth at which the folders are splits. A whole level is judged at once, since Val may be a driver."""
    for level in range(max(map(len, folders.values()))):
        names = {parts[level] for parts in folders.values() if level < len(parts)}
        names = {name for name in names if plain(name) not in UNLABELLED_NAMES}
        certain = {name for name in names if split_name(name) and plain(name) not in ALSO_NAMES}
        others = {name for name in names if not split_name(name)}
        if certain and others:
            raise UserError(
                f"{tree.root} has a folder {min(certain)!r}, like a split, beside {min(others)!r}, which is none. "
                "Put all images under train, val and test, or rename that folder."
            )
        if certain:
            return level
    return None


def _check_order(tree: Tree, listing: Listing, example: str) -> None:
    outer = {entry.driver.lower() for entry in listing.entries if entry.driver}
    inner = {entry.label.lower() for entry in listing.entries}
    if outer & set(ACTIVITIES) and not inner & set(ACTIVITIES):
        raise UserError(f"{example} in {tree.root} looks like class/driver/image. Arrange it as driver/class/image.")
