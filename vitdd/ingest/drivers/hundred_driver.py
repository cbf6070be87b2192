"""100-Driver: 22 classes, with the driver in each file's name."""

import re

from vitdd.base.errors import UserError
from vitdd.ingest.label_tables import read_text
from vitdd.ingest.tree import Tree
from vitdd.store.listing import Listing

IMAGE = r"(C(\d+)_([^/]+))/((P\d+)_[^/]+)"
LINE = re.compile(rf"\d+\s+(?:\S.*/)?{IMAGE}\s+(\d+)", re.IGNORECASE)


def read(tree: Tree) -> Listing | None:
    """With one setting's lists it has their split; without, all images are listed."""
    images = list(tree.matching(IMAGE))
    if not images:
        return None
    names = {int(match[2]): "safe" if match[2] == "1" else match[3].lower() for match in images}
    listing = Listing("100-driver", [names[number] for number in sorted(names)])
    tables = {split: tree.named(rf"[^/]*_{split}\.txt") for split in ("train", "val", "test")}
    if any(len(found) > 1 for found in tables.values()):
        raise UserError(f"{tree.root} holds the lists of several 100-Driver settings. Keep one setting's lists in it.")
    if not any(tables.values()):
        for image in images:
            listing.add(image.string, names[int(image[2])], image[5])
        return listing

    paths: dict[tuple[str, str], list[str]] = {}
    for image in images:
        paths.setdefault((image[1].lower(), image[4].lower()), []).append(image.string)
    for split, table in ((split, found[0]) for split, found in tables.items() if found):
        for number, line in enumerate(read_text(tree.root / table).replace("\\", "/").splitlines(), 1):
            if not line.strip():
                continue
            if not (row := LINE.fullmatch(line.strip())):
                raise UserError(f"{tree.root / table} line {number} is not an index, an image and a label. Repair it.")
            found = paths.get((row[1].lower(), row[4].lower()), [])
            if len(found) > 1:
                raise UserError(
                    f"{table} could mean {found[0]} or {found[1]}. Keep one camera's folder in {tree.root}."
                )
            if not found:
                listing.skip(f"{row[1]}/{row[4]}", "file is missing")
            elif int(row[6]) != int(row[2]) - 1:
                listing.disagree(found[0], f"the list says {row[6]}, the folder {int(row[2]) - 1}")
            else:
                listing.add(found[0], names[int(row[2])], row[5], split)
    return listing
