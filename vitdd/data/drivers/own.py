"""A user's own footage: a table of paths, or a folder for each class."""

import posixpath
import re
from collections.abc import Iterable
from unicodedata import normalize

from vitdd.data.listing import Listing
from vitdd.data.tables import NoHeader, Row, clean, read_rows
from vitdd.data.tree import Tree, split_name, split_of
from vitdd.errors import UserError
from vitdd.labels import ACTIVITIES

REQUIRED = {
    "path": ["path", "file", "file name", "file path", "image", "image path", "img"],
    "class": ["class", "label", "activity", "class name"],
}
OPTIONAL = {"driver": ["driver", "driver id", "subject", "subject id", "person"], "split": ["split"]}


def read_table(tree: Tree) -> Listing | None:
    tables: dict[str, list[Row]] = {}
    refusals: list[NoHeader] = []
    for table in tree.named(r"[^/]+\.(?:csv|tsv|parquet)"):
        try:
            tables[table] = list(read_rows(tree.root / table, REQUIRED, OPTIONAL))
        except NoHeader as error:
            refusals.append(error)
    if not tables:
        # Reading the folders instead would ignore the labels that the user meant.
        if refusals:
            raise UserError(f"{refusals[0]} If it holds no labels, move it out of the folder.")
        return None
    splits = {
        table: split_name(posixpath.splitext(posixpath.basename(table))[0]) or split_of(table) for table in tables
    }
    if len(tables) > 1 and not all(splits.values()):
        first, second, *_ = tables
        raise UserError(
            f"{tree.root} holds both {first} and {second}. Keep one table, or name them train, val and test."
        )

    listing = Listing("table", [])
    for table, rows in tables.items():
        with_drivers, with_splits = (any(row[name] for row in rows) for name in ("driver", "split"))
        for row in rows:
            split = splits[table] if len(tables) > 1 else None
            if with_splits and not (split := split_name(row.required("split"))):
                raise UserError(f"{row.where} has the split {row['split']!r}. Use train, val or test.")
            label, driver = row.required("class"), row.required("driver") if with_drivers else None
            if path := tree.locate(listing, row, [posixpath.dirname(table)], row.required("path")):
                listing.add(path, label, driver, split)
    return _name_classes(listing)


def read_folders(tree: Tree) -> Listing | None:
    """[split/][driver/]class/image, under any number of folders that all images share."""
    folders = {path: [clean(part) for part in path.split("/")[:-1]] for path in tree.images}
    shared = len(posixpath.commonprefix(list(folders.values())))
    listing = Listing("folders", [])
    depths: dict[int, str] = {}
    for path, parts in folders.items():
        names = [part for part in parts[shared:] if not split_name(part)]
        if names:
            depths.setdefault(len(names), path)
            listing.add(
                path, names[-1], names[0] if len(names) > 1 else None, split_of("/".join([*parts[shared:], ""]))
            )
    if not depths:
        return None
    if len(depths) > 1 or max(depths) > 2:
        raise UserError(
            f"Cannot tell driver from class in {' and '.join(depths.values())} in {tree.root}. "
            "Use class/image or driver/class/image throughout, or add a table of path, class and driver."
        )
    if loose := len(folders) - len(listing.rows):
        listing.notes.append(f"{loose} images lie in no class folder and are left out.")
    if 2 in depths:
        outer, inner = ({row[key].lower() for row in listing.rows} for key in ("driver", "label"))
        if outer & set(ACTIVITIES) and not inner & set(ACTIVITIES):
            raise UserError(
                f"{depths[2]} in {tree.root} looks like class/driver/image. Arrange it as driver/class/image."
            )
        listing.notes.append(f"Folders are read as driver/class, as in {depths[2]}. A table can say otherwise.")
    return _name_classes(listing)


def _name_classes(listing: Listing) -> Listing:
    """`Text Left` and `text_left` are one class. The standard activities come first, in their order."""
    names = {row["label"]: _class_name(row["label"]) for row in listing.rows}
    if set(names.values()) == {f"c{i}" for i in range(10)}:
        names = {raw: ACTIVITIES[int(name[1])] for raw, name in names.items()}
        listing.notes.append("Classes c0..c9 are read in State Farm's order. If yours differs, give them names.")
    for row in listing.rows:
        row["label"] = names[row["label"]]
    listing.classes = _ordered(names.values())
    return listing


def _class_name(text: str) -> str:
    name = re.sub(r"[\s_-]+", "_", normalize("NFKC", text).casefold().rstrip("."))
    if name in ("blocked", "unfamiliar", "unreadable"):
        raise UserError(f"The class {text!r} has the name of a status, and events would confuse the two. Rename it.")
    return name


def _ordered(names: Iterable[str]) -> list[str]:
    present = set(names)
    return [name for name in ACTIVITIES if name in present] + sorted(present - set(ACTIVITIES))
